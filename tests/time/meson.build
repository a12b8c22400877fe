duel = custom_target(
  input: 'duel.def',
  output: ['duel.h', 'duel.c'],
  command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
)
duel_link = static_library('duel_link', 'link.c', duel, dependencies: rig_dep)
foreach name : ['motion', 'change', 'reply', 'replay']
  test(
    'time-' + name,
    executable(
      'time_' + name,
      name + '_test.c',
      duel[0],
      link_with: duel_link,
      dependencies: [rig_dep, cc.find_library('m', required: false)],
    ),
    env: check_env,
    protocol: 'tap',
  )
endforeach
