entdef_include = include_directories('include')

libentdef = static_library(
  'entdef',
  files(
    'core/layout.c',
  ),
  include_directories: entdef_include,
)
entdef_dep = declare_dependency(link_with: libentdef, include_directories: entdef_include)
