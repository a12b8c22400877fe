# Tests of portability. ./run test portable makes a cross build for each file in targets/.
digest_code = []
foreach schema : ['../simulation/everything.def', '../simulation/containers.def']
  digest_code += custom_target(
    input: schema,
    output: ['@BASENAME@.h', '@BASENAME@.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  )
endforeach
digests_exe = executable(
  'digests',
  'digests.c',
  digest_code,
  emit_generated[3],
  dependencies: entdef_sim_dep,
)

# Every target's compiler builds the amalgamation, and a program on it alone.
amalgamated = {
  'override_options': ['c_std=c11', 'optimization=0', 'debug=false', 'b_sanitize=none'],
  'include_directories': '../../clients',
}
executable('amalgamated_client', '../layout/client.c', amalgamation['entdef_client'], kwargs: amalgamated)
amalgamated_hello = executable(
  'amalgamated_hello',
  '../../examples/hello/main.c',
  amalgamation['entdef'],
  custom_target(
    input: '../../examples/hello/hello.def',
    output: ['hello.h', 'hello.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  kwargs: amalgamated,
)
test(
  'portable-amalgamation',
  python,
  args: ['-B', files('../net/hello_test.py'), amalgamated_hello],
  protocol: 'tap',
  timeout: 120,
)

if meson.is_cross_build()
  test(
    'portable-target',
    python,
    args: [
      ['-B', files('target_test.py'), entdef_exe.full_path()],
      [meson.project_build_root(), digests_exe.full_path()],
    ],
    depends: digests_exe,
    env: consumer_env,
    protocol: 'tap',
    priority: 1,
    timeout: 1200,
  )
  subdir_done()
endif

# What target_test.py takes from a native build: the digests, and all that is installed.
reference = [digests_exe, entdef_exe, manual, amalgamation['entdef'], amalgamation['entdef_client']]
foreach name, library : libraries
  reference += [library['static'], library['shared']]
endforeach
alias_target('portable-reference', reference)

test(
  'portable-source',
  python,
  args: [
    ['-B', files('source_test.py'), entdef_exe],
    executable('mixed_results', 'check/mixed_results.c', '../support/check_main.c',
               include_directories: '../support', dependencies: bare_check_dep),
  ],
  env: consumer_env,
  protocol: 'tap',
  timeout: 300,
)
