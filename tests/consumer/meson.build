test(
  'consumer',
  python,
  args: ['-B', files('consumer_test.py'), entdef_exe, libraries.keys()],
  env: consumer_env,
  protocol: 'tap',
  priority: 1, # it is the longest
  suite: 'long',
  timeout: 1200,
)

# The test builds this game in its own ways. This target holds it to the project's warnings.
executable(
  'consumer_game',
  'game/main.c',
  custom_target(
    input: ['game/game.def', 'game/creature.def'],
    output: ['game.h', 'game.c'],
    command: [entdef_exe, 'gen', '@INPUT0@', '-o', '@OUTDIR@'],
  ),
  dependencies: entdef_dep,
)
