test(
  'layout',
  python,
  args: [
    ['-B', files('layout_test.py'), entdef_exe],
    executable('least_client', 'client.c', dependencies: entdef_dep),
    executable('least_server', 'server.c', dependencies: entdef_dep),
  ],
  env: consumer_env,
  protocol: 'tap',
  timeout: 300,
)
