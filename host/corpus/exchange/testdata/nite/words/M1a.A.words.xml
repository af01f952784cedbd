<?xml version="1.0" encoding="ISO-8859-1"?>
<nite:root xmlns:nite="http://nite.sourceforge.net/">
  <w nite:id="w0" starttime="1" endtime="1.5">Caf&#233;</w>
  <w nite:id="w1" starttime="1.5" endtime="1.5" punc="true">?</w>
  <w nite:id="w2">untimed</w>
</nite:root>
