foreach name : ['codec', 'plan', 'vectors', 'damage']
  test(
    'wire-' + name,
    executable(
      name + '_test',
      name + '_test.c',
      include_directories: internals_include,
      dependencies: [rig_dep, entdef_sim_dep],
    ),
    env: check_env,
    workdir: meson.project_source_root(),
    protocol: 'tap',
    timeout: 300,
  )
endforeach
