project(
  'entdef',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  default_options: [
    'c_std=c2x', # C23, by the only name that Debian's Meson has for it
    'warning_level=3',
    'buildtype=debugoptimized',
    'default_library=both',
  ],
)

cc = meson.get_compiler('c')
python = find_program('python3', native: true)

oldest_compilers = {'gcc': '16', 'clang': '22'}
if cc.version().version_compare('< ' + oldest_compilers.get(cc.get_id(), '0'))
  error(
    'entdef is C23, and needs GCC 16 or clang 22, but this is @0@ @1@. Set CC to one of them.'.format(
      cc.get_id(),
      cc.version(),
    ),
  )
endif

# The wire must not depend on the processor, so each operation rounds once, to its own type: no fused
# multiply-add, no 80-bit x87 registers, and no floats computed as doubles.
exact_args = ['-ffp-contract=off']
exact_args_by_cpu = {'x86': ['-msse2', '-mfpmath=sse'], 's390x': ['-fexcess-precision=fast']}

add_project_arguments(
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wvla',
    # mingw-w64 checks against an older printf than it links, and its isnan narrows in a dead branch.
    host_machine.system() == 'windows' ? ['-Wno-format', '-Wno-float-conversion'] : '-Wformat=2',
    exact_args + exact_args_by_cpu.get(host_machine.cpu_family(), []),
  ),
  language: 'c',
)

# Apple's headers hide MAP_ANONYMOUS and INADDR_LOOPBACK once a POSIX level is named, unless this is.
system_args = {'darwin': ['-D_DARWIN_C_SOURCE']}
add_project_arguments(system_args.get(host_machine.system(), []), language: 'c')

# A build that checks memory checks the runtime's own invariants too.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DENT_ASSERTS', language: 'c')
endif

# A subproject is linked statically into its parent, builds only what that uses, and installs nothing.
installs = not meson.is_subproject()
installs_static = installs and get_option('default_library') != 'shared'
installs_shared = installs and get_option('default_library') != 'static'
# Option structs may grow from one minor version to the next, and programs must then be rebuilt.
version_parts = meson.project_version().split('.')
abi_version = version_parts[0] + '.' + version_parts[1]

subdir('runtime')

builds_compiler = get_option('compiler').allowed() and (installs or not meson.is_cross_build())
builds_native = meson.is_cross_build() and get_option('native_compiler') == ''
tests_cross = meson.is_cross_build() and installs and get_option('tests').enabled()
if builds_compiler or tests_cross or (builds_native and not installs)
  subdir('compiler')
endif

# From here on, entdef_exe is a compiler that runs on the build machine, if one is needed.
if get_option('native_compiler') != ''
  entdef_exe = find_program(
    get_option('native_compiler'),
    native: true,
    version: '== ' + meson.project_version(),
  )
elif builds_native and (builds_compiler or tests_cross or not installs)
  subdir('compiler/native')
endif

subdir('packaging')
if installs
  subdir('clients')
endif

if tests_cross
  subdir('tests')
elif installs and builds_compiler and not meson.is_cross_build()
  subdir('examples')
  check_dep = dependency('check', required: get_option('tests'))
  if check_dep.found()
    subdir('tests')
  endif
  subdir('tests/bench')
endif
