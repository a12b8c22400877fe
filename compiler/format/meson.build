compiler_sources += files('compare.c', 'format.c', 'layout.c')
