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
subdir('scripted')
if cjson_dep.found()
  subdir('dungeon')
endif
if enet_dep.found() and 'store' in modules and host_machine.system() != 'windows'
  subdir('common')
  if sqlite_dep.found()
    subdir('skirmish')
    subdir('web')
  endif
  if nats_dep.found() and libpq_dep.found()
    subdir('bazaar')
  endif
endif
