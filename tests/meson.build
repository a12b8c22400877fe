# Every test speaks TAP, so that tools/count_tests.py can add up the cases.
check_env = {'CK_TAP_LOG_FILE_NAME': '-', 'CK_VERBOSITY': 'silent', 'CK_DEFAULT_TIMEOUT': '120'}
python = find_program('python3')

# Supplies main() to a Check program, which defines test_suite().
check_main_dep = declare_dependency(
  link_with: static_library('check_main', 'support/check_main.c', dependencies: check_dep),
  include_directories: include_directories('support'),
  dependencies: check_dep,
)

# A world on a schema given as text, with clients: see support/rig.h.
rig_dep = declare_dependency(
  link_with: static_library('rig', 'support/rig.c', dependencies: [check_main_dep, compiler_dep]),
  dependencies: [check_main_dep, compiler_dep],
)

subdir('unit')
subdir('wire')
subdir('simulation')

subdir('emit')

subdir('compiler')
subdir('designer')
subdir('errors')
subdir('import')

if cjson_dep.found()
  subdir('scene')
endif
subdir('net')

if sqlite_dep.found()
  subdir('store')
endif
subdir('diff')
