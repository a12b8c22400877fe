level_code = custom_target(
  input: 'level.def',
  output: ['level.h', 'level.c'],
  command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
)

if has_tsan
  parallel_exe = executable(
    'parallel',
    'parallel.c',
    level_code,
    entdef_systems_sources,
    dependencies: tsan_dep,
    override_options: tsan_options,
  )
  test(
    'scene-parallel',
    python,
    args: ['-B', files('parallel_test.py'), parallel_exe],
    protocol: 'tap',
    timeout: 300,
  )
endif

stage_library = static_library('stage', 'stage.c', level_code, dependencies: rig_dep)
scene_tests = {}
foreach name : ['json', 'scene', 'systems']
  program = executable(
    name + '_test',
    name + '_test.c',
    level_code[0],
    link_with: stage_library,
    dependencies: [rig_dep, entdef_scene_dep, entdef_systems_dep],
  )
  scene_tests += {name: program}
  test(
    'scene-' + name,
    program,
    env: check_env,
    workdir: meson.project_source_root(),
    protocol: 'tap',
    timeout: 300,
  )
endforeach

test(
  'scene-ghosts',
  executable('ghosts_test', 'ghosts_test.c', dependencies: [mesh_dep, entdef_scene_dep, entdef_systems_dep]),
  env: check_env,
  protocol: 'tap',
  timeout: 300,
)

test(
  'scene-locale',
  python,
  args: ['-B', files('locale_test.py'), scene_tests['json']],
  protocol: 'tap',
  timeout: 300,
)

if is_variable('dungeon_exe')
  test(
    'scene-command',
    python,
    args: ['-B', files('command_test.py'), entdef_exe, dungeon_exe],
    protocol: 'tap',
    timeout: 300,
  )
endif
