foreach name : ['edit', 'world', 'view', 'loss', 'budget', 'container', 'handshake', 'memory']
  test(
    'unit-' + name,
    executable(name + '_test', name + '_test.c', dependencies: rig_dep),
    env: check_env,
    protocol: 'tap',
    timeout: 300,
  )
endforeach
