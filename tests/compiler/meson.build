compiler_fixture = static_library('fixture', 'fixture.c', dependencies: [compiler_dep, check_dep])

foreach name : ['support', 'syntax', 'values', 'layout', 'identity', 'limits']
  test(
    'compiler-' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: compiler_fixture,
      dependencies: [compiler_dep, check_main_dep],
    ),
    env: check_env,
    protocol: 'tap',
    timeout: 600,
  )
endforeach

test(
  'compiler-commands',
  python,
  args: [files('test_commands.py'), entdef_exe, files('../../docs/language.md')],
  protocol: 'tap',
  timeout: 600,
)
