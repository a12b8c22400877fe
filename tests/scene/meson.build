test(
  'json',
  executable('json_test', 'json_test.c', dependencies: [rig_dep, entdef_json_dep]),
  env: check_env,
  protocol: 'tap',
  timeout: 300,
)
