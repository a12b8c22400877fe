fuzz_deps = [compiler_dep, entdef_cluster_dep, entdef_store_dep, entdef_websocket_dep, sqlite_dep]
fuzz_dep = declare_dependency(
  link_with: static_library(
    'fuzz-targets',
    files(
      'compiling.c',
      'fuzz.c',
      'game.c',
      'libfuzzer.c',
      'round_trip.c',
      'scratch.c',
      'session.c',
      'table.c',
      'targets/capture.c',
      'targets/cluster.c',
      'targets/decode.c',
      'targets/descriptor.c',
      'targets/import.c',
      'targets/language.c',
      'targets/lsp.c',
      'targets/patch.c',
      'targets/prefabs.c',
      'targets/scene.c',
      'targets/store.c',
      'targets/sync.c',
      'targets/websocket.c',
    ),
    dependencies: fuzz_deps,
  ),
  dependencies: fuzz_deps,
)

# `./run fuzz` instruments the whole tree.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('entdef-fuzz', link_args: '-fsanitize=fuzzer', dependencies: fuzz_dep)
endif

test(
  'fuzz-replay',
  executable('fuzz_replay_test', 'replay_test.c', dependencies: [fuzz_dep, check_main_dep]),
  env: check_env,
  workdir: meson.project_source_root(),
  protocol: 'tap',
  timeout: 600,
)

test(
  'fuzz-properties',
  python,
  args: [
    '-B',
    files('property_test.py'),
    entdef_exe,
    executable(
      'fuzz_properties',
      'properties.c',
      dependencies: [fuzz_dep, cc.find_library('dl', required: false)],
    ),
  ],
  env: {'PYTHONPATH': meson.project_source_root() / 'tests/emit'},
  protocol: 'tap',
  timeout: 900,
)
