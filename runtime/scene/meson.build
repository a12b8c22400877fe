libentdef_scene = static_library(
  'entdef-scene',
  files('blocks.c', 'kinds.c', 'load.c', 'nodes.c', 'records.c', 'save.c', 'scene.c'),
  include_directories: include_directories('..'),
  dependencies: [entdef_json_dep, cjson_dep],
)
entdef_scene_dep = declare_dependency(link_with: libentdef_scene, dependencies: entdef_json_dep)
