lua_dep = dependency(
  'lua5.4',
  'lua-5.4',
  'lua54',
  'lua',
  version: ['>= 5.4', '< 5.5'],
  include_type: 'system',
  required: get_option('lua'),
)
cpython_dep = dependency(
  'python3-embed',
  version: '>= 3.11',
  include_type: 'system',
  required: get_option('python'),
)

# What the languages share has no public function, so it is a part of each library.
script_sources = files(
  'binding.c',
  'builds.c',
  'callbacks.c',
  'calls.c',
  'cells.c',
  'copies.c',
  'edits.c',
  'faults.c',
  'functions.c',
  'loops.c',
  'names.c',
  'places.c',
  'reads.c',
  'reloads.c',
  'saves.c',
  'scalars.c',
  'searches.c',
  'views.c',
)

if lua_dep.found()
  modules += {'lua': {
    'summary': 'entities for Lua 5.4 scripts',
    'sources': script_sources + files('lua/module.c', 'lua/proxies.c', 'lua/values.c'),
    'uses': ['cluster'],
    'headers': ['lua.h', 'script.h'],
    'public_dependencies': [lua_dep],
  }}
endif

if cpython_dep.found()
  modules += {'python': {
    'summary': 'entities for CPython scripts',
    'sources': [
      script_sources,
      files('python/classes.c', 'python/loops.c', 'python/module.c'),
      files('python/proxies.c', 'python/values.c'),
    ],
    'uses': ['cluster'],
    'headers': ['python.h', 'script.h'],
    'public_dependencies': [cpython_dep],
  }}
endif
