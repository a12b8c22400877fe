libserver = static_library('postgres-server', 'server.c', dependencies: engine_dep)
foreach name : ['connection', 'operator', 'failover', 'bases', 'cluster']
  commands += {name: [executable(
    name + '_test',
    name + '_test.c',
    link_with: libserver,
    dependencies: [engine_dep, name == 'cluster' ? mesh_dep : []],
  )]}
endforeach

test(
  'store-postgres-chaos',
  python,
  args: ['-B', files('chaos_test.py'), executable(
    'chaos_base',
    ['chaos_base.c', bank_sources],
    dependencies: [entdef_postgres_dep, dependency('threads')],
  )],
  suite: engine,
  protocol: 'tap',
  timeout: 600,
)
