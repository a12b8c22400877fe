entdef_include = include_directories('include')

libentdef = static_library(
  'entdef',
  files(
    'core/base.c',
    'core/codec.c',
    'core/description.c',
    'core/edit.c',
    'core/entity.c',
    'core/heap.c',
    'core/layout.c',
    'core/map.c',
    'core/plan.c',
    'core/pool.c',
    'core/quantize.c',
    'core/reflect.c',
    'core/scalar.c',
    'core/stage.c',
    'core/table.c',
    'core/value.c',
    'core/value_codec.c',
    'core/wire_size.c',
    'core/world.c',
  ),
  include_directories: entdef_include,
)
entdef_dep = declare_dependency(link_with: libentdef, include_directories: entdef_include)
