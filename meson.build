project(
  'entdef',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized', 'default_library=both'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wvla',
    '-Wformat=2',
    # A fused multiply-add rounds differently, and the wire must not depend on the processor.
    '-ffp-contract=off',
  ),
  language: 'c',
)

python = find_program('python3')

# A subproject is linked statically into its parent, and installs nothing.
installs = not meson.is_subproject()
installs_static = installs and get_option('default_library') != 'shared'
installs_shared = installs and get_option('default_library') != 'static'
# Option structs may grow from one minor version to the next, and programs must then be rebuilt.
version_parts = meson.project_version().split('.')
abi_version = version_parts[0] + '.' + version_parts[1]

subdir('runtime')
subdir('compiler')
if not meson.is_subproject()
  subdir('examples')
endif

check_dep = dependency('check', required: get_option('tests'))
if check_dep.found()
  subdir('tests')
endif
subdir('tests/bench')
