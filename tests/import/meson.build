import_env = {'PYTHONDONTWRITEBYTECODE': '1'}

foreach name : ['input', 'meaning']
  test(
    'import-' + name,
    python,
    args: [files(name + '.py'), entdef_exe],
    env: import_env,
    protocol: 'tap',
    timeout: 300,
  )
endforeach

test(
  'import-expected',
  python,
  args: [
    files('expected.py'),
    entdef_exe,
    meson.project_source_root() / 'runtime' / 'include',
    cc.cmd_array(),
  ],
  env: import_env,
  protocol: 'tap',
  suite: 'expected',
  timeout: 300,
)
