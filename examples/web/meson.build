if 'websocket' not in modules or not is_variable('npm_package')
  subdir_done()
endif

web_server_exe = executable(
  'web-server',
  'server.c',
  skirmish_rules,
  skirmish_bot,
  gen_server.process(skirmish_def),
  include_directories: '../skirmish',
  dependencies: [demo_dep, entdef_websocket_dep],
)

web_site = custom_target(
  'web-site',
  input: [npm_package, skirmish_def],
  output: 'site',
  command: [python, files('build_site.py'), '@OUTPUT@', '@INPUT@', entdef_exe, tsc],
  depend_files: files('draw.ts', 'hero.ts', 'index.html', 'main.ts', 'panel.ts', 'style.css', 'wire.ts'),
  build_by_default: true,
)
