foreach name : ['codec', 'vectors', 'damage']
  test(
    'wire-' + name,
    executable(
      name + '_test',
      name + '_test.c',
      include_directories: '../../runtime',
      dependencies: rig_dep,
    ),
    env: check_env,
    workdir: meson.project_source_root(),
    protocol: 'tap',
    timeout: 300,
  )
endforeach
