modules += {'store': {
  'summary': 'saving entities to a database',
  'sources': files(
    'additions.c',
    'catalog.c',
    'catalog_reader.c',
    'catalog_writer.c',
    'cells.c',
    'database.c',
    'failures.c',
    'kept.c',
    'load.c',
    'merge.c',
    'migration.c',
    'migration_rows.c',
    'names.c',
    'record.c',
    'row.c',
    'save.c',
    'state.c',
    'store.c',
    'tables.c',
    'write.c',
  ) + (sqlite_dep.found() ? files('sqlite.c') : []),
  'uses': ['json'],
  'dependencies': sqlite_dep.found() ? [sqlite_dep] : [],
  'c_args': sqlite_dep.found() ? [] : ['-DENT_WITHOUT_SQLITE'],
}}

if libpq_dep.found()
  subdir('postgres')
endif
