# The compiler again, with its runtime, for the machine that runs a cross build.
native_cc = meson.get_compiler('c', native: true)
native_sources = [front_end_sources, compiler_sources, files('../main.c')]
foreach name : ['core'] + compiler_modules
  native_sources += modules[name]['sources']
endforeach
native_deps = [native_cc.find_library('m', required: false), native_cc.find_library('csv')]
foreach name : compiler_packages
  native_deps += dependency(name, native: true)
endforeach

entdef_exe = executable(
  'entdef',
  native_sources,
  grammar,
  c_args: compiler_args + system_args.get(build_machine.system(), []) + native_cc.get_supported_arguments(
    exact_args + exact_args_by_cpu.get(build_machine.cpu_family(), []),
  ),
  include_directories: [compiler_include, entdef_include],
  dependencies: native_deps,
  override_options: ['c_std=c2x', 'warning_level=0', 'werror=false'],
  native: true,
)
