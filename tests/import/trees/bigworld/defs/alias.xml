<alias.xml>
  <BOOL> UINT8 </BOOL>
  <Lift> FLOAT32 <Default> 9.5 </Default> </Lift>
  <CRATE> FIXED_DICT
    <Properties>
      <mass> <Type> UINT16 <Default> 10 </Default> </Type> </mass>
      <mark> <Type> WSTRING </Type> <Default> fragile </Default> </mark>
    </Properties>
  </CRATE>
  <SEALED_CRATE> FIXED_DICT
    <Parent> CRATE </Parent>
    <Properties> <seal> <Type> BLOB </Type> </seal> </Properties>
    <AllowNone> true </AllowNone>
  </SEALED_CRATE>
  <ROUTE> USER_TYPE <implementedBy> routes.instance </implementedBy> </ROUTE>
  <NOTHING> FIXED_DICT <Properties/> </NOTHING>
</alias.xml>
