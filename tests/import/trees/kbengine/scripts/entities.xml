<root>
  <!-- The one that a player steers. -->
  <Diver hasClient="true"/>
  <Shark hasClient="true"/>
  <Reef hasClient="false" hasCell="true"/>
  <Harbour/>
</root>
