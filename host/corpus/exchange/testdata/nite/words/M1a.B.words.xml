<nite:root xmlns:nite="http://nite.sourceforge.net/"/>
