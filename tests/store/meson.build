vault_deps = [rig_dep, entdef_store_dep, entdef_sim_dep, sqlite_dep]
vault_dep = declare_dependency(
  link_with: static_library('vault', 'drift.c', 'vault.c', dependencies: vault_deps),
  include_directories: include_directories('.', '../../runtime'),
  dependencies: vault_deps,
)

foreach name : ['saving', 'values', 'migration', 'drift', 'crash', 'threads']
  test(
    'store-' + name,
    executable(
      'store_' + name + '_test',
      name + '_test.c',
      dependencies: [vault_dep, dependency('threads')],
    ),
    env: check_env,
    workdir: meson.current_source_dir(),
    protocol: 'tap',
    timeout: 600,
  )
endforeach
