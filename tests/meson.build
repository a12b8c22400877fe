# Every test speaks TAP, so that tools/count_tests.py can add up the cases.
check_env = {'CK_TAP_LOG_FILE_NAME': '-', 'CK_VERBOSITY': 'silent', 'CK_DEFAULT_TIMEOUT': '120'}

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

# The runtime again, under ThreadSanitizer, which cannot be mixed with AddressSanitizer.
has_tsan = cc.links('int main(void) { return 0; }', args: '-fsanitize=thread', name: 'ThreadSanitizer')
tsan_options = ['b_sanitize=thread', 'b_lundef=false', 'optimization=0']
if has_tsan
  tsan_includes = [entdef_include, include_directories('../runtime', 'support')]
  tsan_dep = declare_dependency(
    link_with: static_library(
      'entdef-tsan',
      entdef_sources,
      'support/task_threads.c',
      include_directories: tsan_includes,
      override_options: tsan_options,
    ),
    include_directories: tsan_includes,
    dependencies: dependency('threads'),
  )
  subdir('workers')
endif

subdir('unit')
subdir('wire')
subdir('simulation')
subdir('cluster')

subdir('emit')

subdir('compiler')
subdir('designer')
subdir('errors')
subdir('tools')
subdir('import')

if cjson_dep.found()
  subdir('scene')
endif
subdir('net')

if 'store' in modules
  subdir('store')
endif
subdir('diff')
if sqlite_dep.found()
  subdir('fuzz')
endif
