test(
  'diff-command',
  python,
  args: ['-B', files('command_test.py'), entdef_exe],
  suite: 'expected',
  protocol: 'tap',
  timeout: 300,
)

if sqlite_dep.found()
  test(
    'diff-verdicts',
    executable('diff_verdicts_test', 'verdicts_test.c', dependencies: vault_sqlite_dep),
    env: check_env,
    protocol: 'tap',
    timeout: 600,
  )
endif
