# The CMake package, which is told here what each module is made of.
fs = import('fs')

facts = []
foreach name, library : libraries
  title = library['title']
  module = {
    'uses': library['uses'],
    'static': installs_static ? [fs.name(library['static'].full_path())] : [],
    'shared': installs_shared ? [fs.name(library['shared'][0].full_path())] : [],
  }
  if installs_shared and host_machine.system() == 'windows'
    module += {'import': [cc.get_argument_syntax() == 'msvc' ? f'@title@.lib' : f'lib@title@.dll.a']}
  endif
  foreach reach : ['public', 'private']
    foreach dep : library[reach + '_deps']
      if not dep.found() or dep.type_name() == 'builtin'
        continue
      elif dep.type_name() == 'library'
        need = [] # Meson cannot name one
        foreach plain_name, plain_dep : plain_libraries
          need += plain_dep == dep ? ['_libraries', plain_name] : []
        endforeach
        assert(need != [], f'@title@ needs a library that is not among plain_libraries')
      elif dep.name() == 'iconv'
        need = ['_libraries', 'iconv']
      elif dep.name() == 'threads'
        need = ['_libraries', '-pthread']
      else
        need = ['_packages', dep.name()]
      endif
      module += {reach + need[0]: module.get(reach + need[0], []) + need[1]}
    endforeach
  endforeach
  foreach key, values : module
    facts += 'set(_entdef_@0@_@1@ "@2@")'.format(name, key, ';'.join(values))
  endforeach
endforeach

prefix = get_option('prefix')
cmake_dir = get_option('libdir') / 'cmake/entdef'
settings = {
  'VERSION': meson.project_version(),
  'POINTER_BYTES': cc.sizeof('void *'),
  'PROGRAM': builds_compiler ? program_name : '',
  'MODULES': ';'.join(libraries.keys()),
  'FACTS': '\n'.join(facts),
  'CMAKEDIR': prefix / cmake_dir,
  'BINDIR': prefix / get_option('bindir'),
  'LIBDIR': prefix / get_option('libdir'),
  'INCLUDEDIR': prefix / get_option('includedir'),
}
foreach file : ['entdef-config.cmake', 'entdef-config-version.cmake']
  configure_file(input: file + '.in', output: file, configuration: settings, install_dir: cmake_dir)
endforeach
install_data('entdef-generate.cmake', install_dir: cmake_dir)
