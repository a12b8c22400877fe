# Check's headers are the same on every target. Copies keep the rest of /usr/include out of reach.
check_headers = dependency('check', native: true).get_variable('includedir')
foreach header : ['check.h', 'check_stdint.h']
  configure_file(
    input: check_headers / header,
    output: header,
    command: ['cp', '@INPUT@', '@OUTPUT@'],
  )
endforeach

bare_check_include = include_directories('.', is_system: true)
bare_check_dep = declare_dependency(
  link_with: static_library(
    'bare_check',
    'runner.c',
    include_directories: bare_check_include,
    implicit_include_directories: false,
  ),
  include_directories: bare_check_include,
  dependencies: math_dep,
)
