<root>
  <int> INT16 </int>
  <Hero> UINT8 </Hero>
  <HERO_STATE> FIXED_DICT
    <Properties>
      <default> <Type> int </Type> </default>
      <Default> <Type> Hero </Type> </Default>
      <time-left> <Type> FLOAT </Type> </time-left>
    </Properties>
  </HERO_STATE>
</root>
