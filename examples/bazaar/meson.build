bazaar_def = files('bazaar.def')

bazaar_server_exe = executable(
  'bazaar-server',
  files('broker.c', 'console.c', 'door.c', 'game.c', 'server.c'),
  gen_server.process(bazaar_def),
  dependencies: [demo_dep, autosave_dep, entdef_nats_dep, entdef_postgres_dep],
)

bazaar_bot_exe = executable(
  'bazaar-bot',
  'bot.c',
  gen_client.process(bazaar_def),
  dependencies: demo_dep,
)
