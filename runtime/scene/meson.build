modules += {'scene': {
  'summary': 'scenes in JSON',
  'sources': files('blocks.c', 'kinds.c', 'load.c', 'nodes.c', 'records.c', 'save.c', 'scene.c'),
  'uses': ['json'],
  'dependencies': [cjson_dep],
}}
