modules += {'postgres': {
  'summary': 'PostgreSQL behind a store',
  'sources': files(
    'dialect.c',
    'formats.c',
    'holds.c',
    'leases.c',
    'location.c',
    'results.c',
    'session.c',
    'statements.c',
  ),
  'uses': ['store'],
  'dependencies': [libpq_dep],
}}
