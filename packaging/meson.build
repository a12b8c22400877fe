# How other builds find entdef: as a subproject, or installed, through pkg-config and CMake.
if not installs
  # `entdef` names the program to find, as the pkg-config variable does, so one recipe serves both.
  variables = {'entdef': 'entdef'}
  foreach name, library : libraries
    meson.override_dependency(
      library['title'],
      declare_dependency(dependencies: library['dependency'], variables: variables),
    )
  endforeach
  if meson.is_cross_build()
    meson.override_dependency('entdef', declare_dependency(variables: variables), native: true)
  endif
  if is_variable('entdef_exe')
    meson.override_find_program('entdef', entdef_exe)
  endif
  subdir_done()
endif

program_name = host_machine.system() == 'windows' ? 'entdef.exe' : 'entdef'
program_path = get_option('prefix') / get_option('bindir') / program_name
# ${bindir} can move with the prefix, but would be printed with a backslash before each space.
program_variable = 'entdef=' + (' ' in program_path ? program_path : '${bindir}/' + program_name)
pkgconfig = import('pkgconfig')

foreach name, library : libraries
  install_headers(library['headers'], subdir: 'entdef')

  # Modules share internal structs, so all must come from one release.
  requires = []
  foreach used : library['uses']
    requires += libraries[used]['title'] + ' = ' + meson.project_version()
  endforeach
  pkgconfig.generate(
    name: library['title'],
    description: 'entdef: ' + library['summary'],
    requires: requires,
    libraries: [
      '-L${libdir}',
      '-l' + library['title'],
      library['public_deps'],
      installs_shared ? [] : library['private_deps'],
    ],
    libraries_private: library['private_deps'],
    unescaped_variables: name == 'core' and builds_compiler ? [program_variable] : [],
  )
endforeach

subdir('cmake')

if builds_compiler
  datadir = get_option('datadir')
  manual = custom_target(
    'manual',
    output: ['entdef.1', 'entdef', '_entdef', 'entdef.fish'],
    command: [python, files('manual.py'), entdef_exe, '@OUTPUT@'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      datadir / 'bash-completion/completions',
      datadir / 'zsh/site-functions',
      datadir / 'fish/vendor_completions.d',
    ],
    install_mode: 'rw-r--r--',
  )
endif
