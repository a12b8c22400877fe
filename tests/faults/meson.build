turns_library = static_library('turns', 'turns.c', 'gauge.c', dependencies: rig_dep)
fault_tests = {'session': [], 'features': [], 'cluster': [mesh_dep], 'cluster_soak': [mesh_dep]}
if is_variable('skirmish_server_exe')
  skirmish_folder = '../../examples/skirmish'
  fault_tests += {'skirmish_soak': declare_dependency(
    sources: [
      files(skirmish_folder / 'bot.c', skirmish_folder / 'game.c', skirmish_folder / 'saves.c'),
      gen_server.process(skirmish_def),
    ],
    include_directories: include_directories(skirmish_folder),
    dependencies: [demo_dep, autosave_dep],
  )}
endif
if cc.has_link_argument('-Wl,--wrap=realloc')
  fault_tests += {'flat': declare_dependency(link_args: '-Wl,--wrap=realloc')}
endif
if cjson_dep.found()
  fault_tests += {'scene': [entdef_scene_dep, entdef_systems_dep]}
endif
foreach name, needs : fault_tests
  test(
    'faults-' + name.replace('_', '-'),
    executable(
      'faults_' + name,
      name + '_test.c',
      include_directories: internals_include,
      link_with: turns_library,
      dependencies: [rig_dep, needs],
    ),
    env: check_env,
    protocol: 'tap',
    timeout: 600,
  )
endforeach

if cjson_dep.found() and cc.has_function('__libc_malloc')
  # It runs before a sanitizer has started.
  scarce_malloc = static_library(
    'scarce_malloc',
    'scarce_malloc.c',
    override_options: ['b_sanitize=none'],
  )
  scarce_entdef_exe = executable(
    'scarce_entdef',
    '../../compiler/main.c',
    link_whole: scarce_malloc,
    dependencies: compiler_dep,
  )
  test(
    'faults-commands',
    python,
    args: ['-B', files('command_test.py'), scarce_entdef_exe, record_exe],
    env: consumer_env,
    protocol: 'tap',
    timeout: 900,
  )
endif
