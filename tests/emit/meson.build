emit_generated = []
foreach schema : ['kinds.def', 'awkward.def', 'calls.def', '../../schemas/skirmish.def']
  emit_generated += custom_target(
    input: schema,
    output: ['@BASENAME@.h', '@BASENAME@.c'],
    depfile: '@BASENAME@.d',
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  )
endforeach

test(
  'emit-code',
  executable(
    'emit_code_test',
    'accessors_test.c',
    'calls_test.c',
    'edits_test.c',
    'suite.c',
    'tables_test.c',
    emit_generated,
    dependencies: [check_main_dep, front_end_dep],
    c_args: host_machine.cpu_family() == 'x86' ? ['-mfpmath=387'] : [], # as a game's code may be
  ),
  env: check_env,
  workdir: meson.project_source_root(),
  protocol: 'tap',
  timeout: 300,
)

if meson.is_cross_build()
  subdir_done()
endif

foreach name : ['command', 'replacing', 'compile', 'client', 'expected']
  test(
    'emit-' + name,
    python,
    args: ['-B', files(name + '_test.py'), entdef_exe],
    suite: name == 'expected' ? ['expected'] : [],
    protocol: 'tap',
    timeout: 600,
  )
endforeach
