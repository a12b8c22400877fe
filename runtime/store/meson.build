modules += {'store': {
  'summary': 'saving entities to a database',
  'sources': files(
    'cells.c',
    'database.c',
    'failures.c',
    'load.c',
    'record.c',
    'row.c',
    'save.c',
    'schema/additions.c',
    'schema/catalog.c',
    'schema/catalog_reader.c',
    'schema/catalog_writer.c',
    'schema/kept.c',
    'schema/merge.c',
    'schema/migration.c',
    'schema/migration_rows.c',
    'schema/names.c',
    'schema/state.c',
    'store.c',
    'tables.c',
    'write.c',
  ) + (sqlite_dep.found() ? files('sqlite/sqlite.c') : []),
  'uses': ['json'],
  'dependencies': sqlite_dep.found() ? [sqlite_dep] : [],
  'c_args': sqlite_dep.found() ? [] : ['-DENT_WITHOUT_SQLITE'],
}}

if libpq_dep.found()
  subdir('postgres')
endif
