compiler_sources += files('page.c', 'report.c', 'text.c')
compiler_sources += custom_target(
  input: [
    'page.html', 'page.css', 'schema.js', 'elements.js', 'entity.js', 'prefabs.js', 'overview.js',
    'traffic.js', 'search.js', 'navigation.js',
  ],
  output: 'page_files.h',
  command: [python, files('../../tools/embed.py'), '@OUTPUT@', '@INPUT@'],
)
