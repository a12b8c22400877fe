skirmish_def = files('../../schemas/skirmish.def')

skirmish_server_exe = executable(
  'skirmish-server',
  files('game.c', 'launch.c', 'main.c', 'options.c', 'report.c', 'saves.c', 'server.c'),
  gen_server.process(skirmish_def),
  dependencies: [demo_dep, autosave_dep],
)

skirmish_client_exe = executable(
  'skirmish-client',
  files('bot.c', 'client.c', 'draw.c'),
  gen_client.process(skirmish_def),
  dependencies: demo_dep,
)
