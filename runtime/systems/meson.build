entdef_systems_sources = files('access.c', 'query.c', 'schedule.c')
libentdef_systems = static_library(
  'entdef-systems',
  entdef_systems_sources,
  include_directories: include_directories('..'),
  dependencies: entdef_dep,
)
entdef_systems_dep = declare_dependency(link_with: libentdef_systems, dependencies: entdef_dep)
