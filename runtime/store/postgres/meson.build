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
  ) + custom_target(
    input: ['additions.sql', 'guard.sql', 'tables.sql'],
    output: 'sql_files.h',
    command: [python, files('../../../tools/embed.py'), '@OUTPUT@', '@INPUT@'],
  ).to_list(),
  'uses': ['store'],
  'dependencies': [libpq_dep],
}}
