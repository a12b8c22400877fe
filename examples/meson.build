# Each program gets its own copy of the generated code, in its private build folder.
gen_arguments = ['gen', '@INPUT@', '-o', '@BUILD_DIR@', '--depfile', '@DEPFILE@']
gen_server = generator(
  entdef_exe,
  output: ['@BASENAME@.h', '@BASENAME@.c'],
  depfile: '@BASENAME@.d',
  arguments: gen_arguments,
)
gen_client = generator(
  entdef_exe,
  output: ['@BASENAME@.h', '@BASENAME@.c'],
  depfile: '@BASENAME@.d',
  arguments: gen_arguments + ['--client'],
)

subdir('hello')
if cjson_dep.found()
  subdir('dungeon')
endif
if enet_dep.found() and sqlite_dep.found() and host_machine.system() != 'windows'
  subdir('skirmish')
endif
