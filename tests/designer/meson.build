test(
  'designer-cost',
  executable('cost_test', 'cost_test.c', dependencies: rig_dep),
  env: check_env,
  protocol: 'tap',
  timeout: 300,
)

foreach name : ['warnings', 'fmt', 'report', 'lsp', 'guide', 'sheet']
  test(
    'designer-' + name,
    python,
    args: ['-B', files(name + '_test.py'), entdef_exe],
    protocol: 'tap',
    timeout: 600,
  )
endforeach

if cjson_dep.found()
  record_exe = executable('record', 'record.c', dependencies: compiler_dep)
  test(
    'designer-dump',
    python,
    args: ['-B', files('dump_test.py'), entdef_exe, record_exe],
    protocol: 'tap',
    timeout: 600,
  )
endif
