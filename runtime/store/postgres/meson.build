modules += {'postgres': {
  'summary': 'PostgreSQL behind a store',
  'sources': files('dialect.c', 'formats.c', 'location.c', 'session.c', 'statements.c'),
  'uses': ['store'],
  'dependencies': [libpq_dep],
}}
