json_sources = files(
  'error.c',
  'read.c',
  'read_entity.c',
  'read_scalar.c',
  'read_variant.c',
  'reader.c',
  'write.c',
  'write_entity.c',
  'writer.c',
)

if cjson_dep.found()
  modules += {'json': {
    'summary': 'values and entities to and from JSON',
    'sources': json_sources + text_sources,
    'dependencies': [cjson_dep, iconv_dep],
    'c_args': text_args,
  }}
endif
