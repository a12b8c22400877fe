<root>
  <LOAD> ARRAY <of> SACK </of> </LOAD>
</root>
