compiler_sources += files(
  'channel.c',
  'cursor.c',
  'features.c',
  'hover.c',
  'names.c',
  'places.c',
  'publish.c',
  'roots.c',
  'server.c',
  'words.c',
  'workspace.c',
)
