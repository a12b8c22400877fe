<root> <Table/> <Lobby/> </root>
