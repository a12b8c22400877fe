compiler_sources += files('page.c', 'report.c', 'text.c')
