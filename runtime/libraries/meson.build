# Makes each module's libraries. Its sources are compiled once, for the static and the shared one.
#
# A shared library exports what its headers mark ENT_API, and nothing else. So a module that calls
# another's internal helpers takes a hidden copy of them from that one's static library. This is
# sound because the runtime has no mutable global; but never compare an internal function's or
# constant's address between modules.

# Position-independent code must not cost a public function its inlining.
library_args = cc.get_supported_arguments('-fno-semantic-interposition')
# Under `./run fuzz`, tracing each comparison, UBSan's too, takes a third of the time, and the hints
# that it gives do not match numbers that are written as varints or as text.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  library_args += '-fno-sanitize-coverage=trace-cmp'
endif

if host_machine.system() == 'windows'
  exports_format = 'def'
elif host_machine.system() == 'darwin'
  exports_format = 'list'
else
  exports_format = 'map'
endif

libraries = {}
foreach name, module : modules
  title = name == 'core' ? 'entdef' : 'entdef-' + name
  uses = name == 'core' ? [] : module.get('uses', []) + 'core'
  private_deps = module.get('dependencies', [])
  public_deps = module.get('public_dependencies', [])

  headers = []
  foreach header : module.get('headers', [name + '.h'])
    headers += files('../include/entdef' / header)
  endforeach
  used_deps = []
  used_shared = []
  foreach used : uses
    used_deps += libraries[used]['dependency']
    used_shared += libraries[used]['shared']
  endforeach

  static = static_library(
    title,
    module['sources'],
    c_args: library_args + module.get('c_args', []),
    include_directories: [entdef_include, module.get('sees_internals', true) ? internals_include : []],
    dependencies: [used_deps, private_deps, public_deps],
    gnu_symbol_visibility: 'hidden',
    override_options: ['c_std=' + module.get('c_std', 'c2x')],
    build_by_default: installs,
    install: installs_static,
  )
  static_dep = declare_dependency(
    link_with: static,
    include_directories: entdef_include,
    dependencies: [used_deps, public_deps],
  )
  set_variable(title.underscorify() + '_dep', static_dep)

  shared = []
  if installs_shared
    exports = custom_target(
      input: headers,
      output: title + '.' + exports_format,
      command: [python, files('../../tools/exports.py'), '@OUTPUT@', '@INPUT@'],
    )
    exports_arguments = {
      'def': {'vs_module_defs': exports},
      'list': {'link_args': '-Wl,-exported_symbols_list,' + exports.full_path()},
      'map': {'link_args': ['-Xlinker', '--version-script=' + exports.full_path()]},
    }
    shared = [shared_library(
      title,
      objects: static.extract_all_objects(recursive: false),
      # A Windows linker refuses a function that is both imported and copied, so there all is copied.
      link_with: exports_format == 'def' ? [] : used_shared,
      dependencies: [used_deps, private_deps, public_deps],
      link_depends: exports,
      version: meson.project_version(),
      soversion: abi_version,
      install: true,
      # A program's own search path does not serve the libraries that its libraries need.
      install_rpath: {'def': '', 'list': '@loader_path', 'map': '$ORIGIN'}[exports_format],
      kwargs: exports_arguments[exports_format],
    )]
  endif

  libraries += {name: {
    'title': title,
    'summary': module['summary'],
    'headers': headers,
    'uses': uses,
    'private_deps': private_deps,
    'public_deps': public_deps,
    'dependency': static_dep,
    'static': static,
    'shared': shared + used_shared,
  }}
endforeach
