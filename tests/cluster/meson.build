# Several processes in one program: see mesh.h.
mesh_dep = declare_dependency(
  link_with: static_library(
    'mesh',
    'mesh.c',
    include_directories: internals_include,
    dependencies: [rig_dep, entdef_cluster_dep],
  ),
  include_directories: include_directories('.'),
  dependencies: [rig_dep, entdef_cluster_dep],
)

foreach name : [
  'bodies', 'ghost', 'migration', 'view', 'visibility', 'owner', 'link', 'limits', 'race', 'storm',
  'reply', 'load', 'payment', 'hiding',
]
  test(
    'cluster-' + name,
    executable('cluster_' + name, name + '_test.c', dependencies: mesh_dep),
    env: check_env,
    protocol: 'tap',
    suite: name == 'load' ? 'long' : [],
    timeout: 900,
  )
endforeach
