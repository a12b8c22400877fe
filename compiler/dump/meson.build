compiler_sources += files('json.c', 'replay.c', 'text.c', 'traffic.c')
