<root> <CARD> UINT8 </CARD> </root>
