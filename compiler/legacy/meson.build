# iconv is part of glibc and musl, and a library of its own elsewhere.
compiler_packages += ['expat', 'iconv']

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
