test(
  'script-annotations',
  python,
  args: ['-B', files('annotations_test.py'), entdef_exe],
  protocol: 'tap',
  timeout: 300,
)

if not (lua_dep.found() or cpython_dep.found()) or not sqlite_dep.found()
  subdir_done()
endif

script_host = static_library('script_host', 'host.c', dependencies: [rig_dep, entdef_store_dep])
foreach language : ['lua', 'python']
  if is_variable('entdef_@0@_dep'.format(language))
    test(
      'script-' + language,
      executable(
        'script_@0@_test'.format(language),
        language + '_test.c',
        link_with: script_host,
        dependencies: [mesh_dep, entdef_store_dep, get_variable('entdef_@0@_dep'.format(language))],
      ),
      env: check_env,
      workdir: meson.current_source_dir(),
      protocol: 'tap',
      timeout: 300,
    )
  endif
endforeach

foreach language, program : hunt_programs
  test(
    'script-example-' + language,
    python,
    args: ['-B', files('example_test.py'), program],
    env: {'PYTHONMALLOC': 'malloc'}, # LeakSanitizer cannot follow pointers in CPython's own pools
    protocol: 'tap',
    timeout: 300,
  )
endforeach
