entdef_include = include_directories('include')
internals_include = include_directories('.', 'core')

subdir('core')

# Each folder below adds its modules, after those that they use. The module NAME becomes
# libentdef-NAME, the pkg-config file entdef-NAME, the CMake target entdef::NAME and, in this
# build, entdef_NAME_dep. Only the first two keys are required.
#
#   summary              a phrase for its pkg-config file
#   sources
#   headers              its public ones, in include/entdef; by default, NAME.h
#   uses                 the modules that it builds on, besides the core
#   dependencies         other libraries that it links
#   public_dependencies  those that its headers include
#   c_args
#   c_std                c11 for what is in the amalgamation, which engines' own compilers build
#   sees_internals       false keeps "base/heap.h" and the like out of its reach
modules = {'core': {
  'summary': 'entities, serializers and sync',
  'sources': entdef_sources,
  'headers': entdef_headers,
  'c_std': 'c11',
}}
math_dep = cc.find_library('m', required: false)
# Those that a module may need, and that pkg-config does not know.
plain_libraries = {'m': math_dep}

subdir('client')
subdir('cluster')
subdir('systems')

cjson_dep = dependency('libcjson', required: get_option('json'))
subdir('text')
subdir('json')
if cjson_dep.found()
  subdir('scene')
endif
subdir('net')
subdir('sim')
subdir('script')

sqlite_dep = dependency(
  'sqlite3',
  version: '>= 3.32', # before it, a statement takes only 999 parameters
  required: get_option('sqlite').require(cjson_dep.found(), error_message: 'it needs cJSON too'),
)
libpq_dep = dependency(
  'libpq',
  version: '>= 14',
  required: get_option('postgres').require(cjson_dep.found(), error_message: 'it needs cJSON too'),
)
if sqlite_dep.found() or libpq_dep.found()
  subdir('store')
endif

subdir('libraries')
