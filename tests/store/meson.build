# Each test runs once on every back end that was built: see engine.h.
engines = {}
if sqlite_dep.found()
  engines += {'sqlite': {'library': sqlite_dep, 'module': 'store', 'runner': []}}
endif
if libpq_dep.found()
  engines += {'postgres': {
    'library': libpq_dep,
    'module': 'postgres',
    'runner': ['python3', '-B', files('with_postgres.py')],
  }}
endif

store_includes = [include_directories('.'), internals_include]
store_test_deps = [rig_dep, entdef_store_dep, entdef_sim_dep]
libvault = static_library('vault', 'drift.c', 'post.c', 'vault.c', include_directories: internals_include, dependencies: store_test_deps)
store_tests = {}
foreach name : ['saving', 'loading', 'scaling', 'values', 'migration', 'drift', 'crash', 'calls', 'refused']
  store_tests += {name: static_library(
    'store-' + name,
    name + '_test.c',
    include_directories: store_includes,
    dependencies: store_test_deps,
  )}
endforeach

bank_sources = custom_target(
  input: 'bank.def',
  output: ['bank.h', 'bank.c'],
  command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
)
if has_tsan
  store_tsan = static_library(
    'entdef-store-tsan',
    modules['json']['sources'],
    modules['store']['sources'],
    libpq_dep.found() ? modules['postgres']['sources'] : [],
    '../support/check_main.c',
    c_args: modules['store']['c_args'],
    dependencies: [tsan_dep, check_dep, cjson_dep, sqlite_dep, libpq_dep],
    override_options: tsan_options,
  )
endif

foreach engine, about : engines
  engine_sources = files('engine_' + engine + '.c', 'engine_text.c')
  engine_deps = [store_test_deps, get_variable('entdef_' + about['module'] + '_dep'), about['library']]
  engine_dep = declare_dependency(
    link_with: libvault,
    link_whole: static_library('engine-' + engine, engine_sources, dependencies: engine_deps),
    include_directories: store_includes,
    dependencies: engine_deps,
  )
  set_variable('vault_' + engine + '_dep', engine_dep)

  commands = {}
  if engine == 'sqlite'
    commands += {'only': [executable('sqlite_test', 'sqlite_test.c', dependencies: engine_dep)]}
  else
    subdir('postgres')
  endif
  foreach name, library : store_tests
    commands += {name: [
      executable(engine + '_' + name + '_test', link_whole: library, dependencies: engine_dep),
    ]}
  endforeach
  if has_tsan
    commands += {'threads': ['python3', '-B', files('under_tsan.py'), executable(
      engine + '_threads_test',
      ['threads_test.c', bank_sources, engine_sources],
      c_args: '-D_XOPEN_SOURCE=700',
      link_with: store_tsan,
      dependencies: [tsan_dep, check_dep, about['library']],
      override_options: tsan_options,
    )]}
  endif

  foreach name, command : commands
    test(
      'store-' + engine + '-' + name,
      find_program('env'),
      args: about['runner'] + command,
      suite: engine,
      env: check_env,
      workdir: meson.current_source_dir(),
      protocol: 'tap',
      timeout: 600,
    )
  endforeach
endforeach
