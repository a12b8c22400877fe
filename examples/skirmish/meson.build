skirmish_def = files('../../schemas/skirmish.def')
skirmish_args = ['-D_POSIX_C_SOURCE=200809L']
skirmish_deps = [entdef_enet_dep, cc.find_library('m', required: false)]

skirmish_compare_dep = declare_dependency(
  link_with: static_library(
    'compare',
    'compare.c',
    c_args: skirmish_args,
    dependencies: skirmish_deps,
  ),
  include_directories: include_directories('.'),
  dependencies: skirmish_deps,
)

skirmish_server_exe = executable(
  'skirmish-server',
  files('game.c', 'launch.c', 'main.c', 'options.c', 'report.c', 'saves.c', 'server.c'),
  gen_server.process(skirmish_def),
  c_args: skirmish_args,
  dependencies: [skirmish_compare_dep, entdef_store_dep, dependency('threads')],
)

skirmish_client_exe = executable(
  'skirmish-client',
  files('bot.c', 'client.c', 'draw.c'),
  gen_client.process(skirmish_def),
  c_args: skirmish_args,
  dependencies: skirmish_compare_dep,
)
