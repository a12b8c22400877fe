test(
  'errors',
  python,
  args: [files('run.py'), entdef_exe],
  protocol: 'tap',
  suite: 'expected',
  timeout: 300,
)
