emit_generated = []
emit_headers = []
foreach schema : [
  'kinds.def', 'awkward.def', 'calls.def', '../../schemas/skirmish.def',
  '../simulation/visibility.def',
]
  emit_generated += custom_target(
    input: schema,
    output: ['@BASENAME@.h', '@BASENAME@.c'],
    depfile: '@BASENAME@.d',
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  )
  emit_headers += emit_generated[-1][0]
endforeach

# It includes the compiler's headers, which need exact floats.
emit_tables_test = static_library(
  'emit_tables_test',
  'tables_test.c',
  emit_headers,
  dependencies: [check_main_dep.partial_dependency(compile_args: true, includes: true), front_end_dep],
)

test(
  'emit-code',
  executable(
    'emit_code_test',
    'accessors_test.c',
    'calls_test.c',
    'edits_test.c',
    'suite.c',
    emit_generated,
    link_with: emit_tables_test,
    dependencies: [check_main_dep, front_end_dep],
    c_args: host_machine.cpu_family() == 'x86' ? ['-mno-sse', '-mfpmath=387'] : [], # as a game's code may be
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
