foreach name : [
  'edit', 'world', 'view', 'loss', 'budget', 'container', 'patch', 'handshake', 'memory', 'refusal',
  'size', 'sleep', 'search', 'reload',
]
  test(
    'unit-' + name,
    executable(name + '_test', name + '_test.c', dependencies: [rig_dep, entdef_sim_dep]),
    env: check_env,
    protocol: 'tap',
    timeout: 300,
  )
endforeach

call_rig = static_library('call_rig', 'call_rig.c', dependencies: rig_dep)
foreach name : [
  'lifecycle', 'timer', 'call', 'client_call', 'parting', 'quat', 'fallback', 'visibility',
  'ownership',
]
  test(
    'unit-' + name,
    executable(name + '_test', name + '_test.c', link_with: call_rig, dependencies: rig_dep),
    env: check_env,
    protocol: 'tap',
    timeout: 300,
  )
endforeach
