compiler_packages += 'expat'

compiler_sources += files(
  'decode.c',
  'dialect.c',
  'folders.c',
  'import.c',
  'literal.c',
  'load.c',
  'members.c',
  'merge.c',
  'names.c',
  'place.c',
  'repair.c',
  'report.c',
  'types.c',
  'values.c',
  'write.c',
  'xml.c',
  'xml_parse.c',
)
