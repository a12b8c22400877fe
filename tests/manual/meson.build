test('manual-pages', python, args: ['-B', files('pages_test.py'), entdef_exe], env: consumer_env, protocol: 'tap')

# The manual has samples for every module, so these need them all.
manual_deps = [check_main_dep, dependency('threads')]
foreach name : ['cluster', 'enet', 'lua', 'nats', 'postgres', 'scene', 'sim', 'store', 'systems']
  if name not in modules or not sqlite_dep.found()
    subdir_done()
  endif
  manual_deps += get_variable('entdef_' + name + '_dep')
endforeach

# How many C samples each page has. The build fails if that is wrong, so none goes untested.
manual_pages = []
manual_samples = ['recipes.def']
foreach page, count : {
  'README': 1,
  'calls': 4,
  'captures': 1,
  'cluster': 3,
  'generated-code': 5,
  'guides/recipes': 5,
  'json': 1,
  'lifecycle': 1,
  'networking': 4,
  'postgres': 1,
  'prefabs': 1,
  'runtime': 4,
  'scenes': 3,
  'scripts': 1,
  'simulator': 2,
  'storage': 2,
  'sync': 2,
  'systems': 2,
  'visibility': 1,
}
  manual_pages += files('../..' / (page == 'README' ? '' : 'docs') / page + '.md')
  foreach number : range(1, count + 1)
    manual_samples += '@0@-@1@.inc'.format(page.split('/')[-1], number)
  endforeach
endforeach

manual_files = custom_target(
  'manual-samples',
  output: manual_samples,
  depend_files: manual_pages,
  command: [python, files('extract.py'), meson.project_source_root(), '@OUTPUT@'],
)

test(
  'manual-samples',
  executable(
    'manual_test',
    'core_test.c',
    'manual.c',
    'modules_test.c',
    'servers.c',
    '../support/task_threads.c',
    'recipes_test.c',
    manual_files,
    gen_server.process(
      '../../schemas/skirmish.def',
      '../../examples/hello/hello.def',
      '../../examples/dungeon/dungeon.def',
      manual_files[0],
    ),
    dependencies: manual_deps,
  ),
  env: check_env,
  workdir: meson.current_build_dir(),
  protocol: 'tap',
  timeout: 300,
)
