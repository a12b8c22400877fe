libentdef_json = static_library(
  'entdef-json',
  files(
    'error.c',
    'number.c',
    'read.c',
    'read_entity.c',
    'read_scalar.c',
    'read_variant.c',
    'reader.c',
    'write.c',
    'write_entity.c',
    'writer.c',
  ),
  include_directories: include_directories('..'),
  dependencies: [entdef_dep, cjson_dep],
)
entdef_json_dep = declare_dependency(link_with: libentdef_json, dependencies: entdef_dep)
