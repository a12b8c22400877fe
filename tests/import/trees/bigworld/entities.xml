<root>
  <ClientServerEntities> <Airship/> <Freighter/> <Derelict/> <Mast/> </ClientServerEntities>
  <ServerOnlyEntities> <Weather/> </ServerOnlyEntities>
</root>
