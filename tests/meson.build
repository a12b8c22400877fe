# Every test speaks TAP, so that tools/count_tests.py can add up the cases.
check_env = {'CK_TAP_LOG_FILE_NAME': '-', 'CK_VERBOSITY': 'silent', 'CK_DEFAULT_TIMEOUT': '120'}

# Defines bare_check_dep, which stands in for Check where that is not built for the target.
subdir('portable/check')
if meson.is_cross_build()
  check_dep = bare_check_dep
endif

# Supplies main() to a Check program, which defines test_suite().
check_main_dep = declare_dependency(
  link_with: static_library('check_main', 'support/check_main.c', dependencies: check_dep),
  include_directories: include_directories('support'),
  dependencies: check_dep,
)

# A world on a schema given as text, with clients: see support/rig.h.
rig_dep = declare_dependency(
  link_with: static_library('rig', 'support/rig.c', dependencies: [check_main_dep, front_end_dep]),
  dependencies: [check_main_dep, meson.is_cross_build() ? front_end_dep : compiler_dep],
)

# For scripts that import emit/harness.py and consumer/recipes.py.
consumer_env = environment()
consumer_env.prepend('PYTHONPATH', meson.current_source_dir() / 'emit', meson.current_source_dir() / 'consumer')

# These run on every target, so their C needs nothing but libc, the runtime and the front end.
subdir('unit')
subdir('wire')
subdir('emit')
subdir('cluster')
subdir('portable')
if meson.is_cross_build()
  subdir_done()
endif

# The runtime again, under ThreadSanitizer, which cannot be mixed with AddressSanitizer.
has_tsan = cc.links('int main(void) { return 0; }', args: '-fsanitize=thread', name: 'ThreadSanitizer')
tsan_options = ['b_sanitize=thread', 'b_lundef=false', 'optimization=0']
if has_tsan
  tsan_includes = [entdef_include, internals_include, include_directories('support')]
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

subdir('simulation')
subdir('time')
subdir('compiler')
subdir('designer')
subdir('consumer')
subdir('errors')
subdir('tools')
subdir('layout')
subdir('import')

if cjson_dep.found()
  subdir('scene')
endif
subdir('net')
subdir('script')
subdir('clients')

if 'store' in modules
  subdir('store')
endif
subdir('diff')
subdir('manual')
subdir('faults')
if sqlite_dep.found()
  if 'websocket' in modules
    subdir('fuzz')
  endif
  subdir('limits')
endif
