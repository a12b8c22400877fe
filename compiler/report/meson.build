compiler_sources += files('page.c', 'report.c', 'text.c')
compiler_sources += custom_target(
  input: ['page.html', 'page.css', 'page.js'],
  output: 'page_files.h',
  command: [python, files('../../tools/embed.py'), '@OUTPUT@', '@INPUT@'],
)
