<nite:root xmlns:nite="http://nite.sourceforge.net/">
  <head starttime="0" endtime="2" type="no_comm_head"/>
  <head starttime="2" endtime="3" type="concord_signal" form="nod"/>
</nite:root>
