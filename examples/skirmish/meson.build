skirmish_def = files('../../schemas/skirmish.def')

skirmish_rules = files('game.c')
skirmish_bot = files('bot.c')

skirmish_server_exe = executable(
  'skirmish-server',
  skirmish_rules,
  files('launch.c', 'main.c', 'options.c', 'report.c', 'saves.c', 'server.c'),
  gen_server.process(skirmish_def),
  dependencies: [demo_dep, autosave_dep],
)

skirmish_client_exe = executable(
  'skirmish-client',
  skirmish_bot,
  files('client.c', 'draw.c'),
  gen_client.process(skirmish_def),
  dependencies: demo_dep,
)
