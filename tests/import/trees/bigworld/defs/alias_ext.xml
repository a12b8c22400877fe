<root> <TRIM> TUPLE <of> FLOAT64 </of> <size> 2 </size> </TRIM> </root>
