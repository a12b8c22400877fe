dungeon_exe = executable(
  'dungeon',
  'main.c',
  gen_server.process('dungeon.def'),
  dependencies: [entdef_scene_dep, entdef_systems_dep, cc.find_library('m', required: false)],
)
