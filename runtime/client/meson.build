modules += {'client': {
  'summary': 'a client for any schema, for other languages',
  'sources': files('client.c', 'packed_schema.c'),
  'c_std': 'c11',
}}
