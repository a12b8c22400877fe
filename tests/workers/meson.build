ticks_exe = executable(
  'ticks',
  'ticks.c',
  custom_target(
    input: 'herd.def',
    output: ['herd.h', 'herd.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  dependencies: tsan_dep,
  override_options: tsan_options,
)
test('workers', python, args: ['-B', files('ticks_test.py'), ticks_exe], protocol: 'tap', timeout: 300)
