<root>
  <BOOL> UINT8 </BOOL>
  <Depth> FLOAT </Depth> <!-- metres below the surface -->
  <Depth> DOUBLE </Depth>
  <GRID> ARRAY <of> ARRAY <of> INT16 </of> </of> </GRID>

  <!-- Something brought up from the sea bed. -->
  <FIND> FIXED_DICT
    <implementedBy> finds.converter </implementedBy>
    <Properties>
      <kind> <Type> UINT16 </Type> <Default> 7 </Default> </kind>
      <label> <Type> UNICODE </Type> <DatabaseLength> 40 </DatabaseLength> </label>
      <wet> <Type> BOOL </Type> <Persistent> false </Persistent> </wet>
    </Properties>
  </FIND>
  <FINDS> ARRAY <of> FIND </of> </FINDS>
</root>
