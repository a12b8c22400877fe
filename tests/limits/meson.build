test(
  'limits-commands',
  python,
  args: ['-B', files('command_test.py'), entdef_exe],
  env: {'PYTHONPATH': meson.project_source_root() / 'tests/emit'},
  protocol: 'tap',
  suite: 'long',
  timeout: 900,
)

test(
  'limits-claims',
  executable('limits_claims_test', 'claims_test.c', dependencies: rig_dep),
  env: check_env,
  protocol: 'tap',
  timeout: 300,
)

test(
  'limits-names',
  executable('limits_names_test', 'names_test.c', dependencies: rig_dep),
  env: check_env,
  protocol: 'tap',
  timeout: 300,
)
