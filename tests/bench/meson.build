# The benchmark, which bench.py drives, and a test of the part of it that needs no peer.
if not get_option('bench').allowed() and not check_dep.found()
  subdir_done()
endif

bench_args = ['-D_POSIX_C_SOURCE=200809L']
bench_schemas = []
bench_headers = []
foreach name : ['game', 'odd', 'units', 'units_older', 'variants']
  bench_schema = custom_target(
    input: 'schemas' / name + '.def',
    output: [name + '.h', name + '.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
    depend_files: ['schemas/units.def', 'schemas/game_values.def'],
  )
  bench_schemas += bench_schema
  bench_headers += bench_schema[0]
endforeach
bench_deps = [entdef_dep, dependency('threads'), cc.find_library('m', required: false)]
bench_dep = declare_dependency(
  link_with: static_library(
    'bench',
    'servers/baseline.c',
    'servers/baseline_client.c',
    'servers/cases.c',
    'scene/cast.c',
    'scene/checker.c',
    'scene/grid.c',
    'servers/match.c',
    'servers/party.c',
    'servers/pool.c',
    'servers/rehearsal.c',
    'scene/roles.c',
    'scene/scene.c',
    'servers/server.c',
    'servers/server_entdef.c',
    'support.c',
    'scene/unit.c',
    'scene/unit_entdef.c',
    'scene/value.c',
    bench_schemas,
    c_args: bench_args,
    dependencies: bench_deps,
  ),
  sources: bench_headers,
  compile_args: bench_args,
  dependencies: bench_deps,
)

if check_dep.found()
  test(
    'bench-smoke',
    executable('bench_smoke_test', 'smoke_test.c', dependencies: [check_main_dep, bench_dep]),
    env: check_env,
    protocol: 'tap',
    timeout: 300,
  )
endif

bench_protoc = find_program('protoc-c', required: get_option('bench'))
bench_flatc = find_program('flatc', required: get_option('bench'))
bench_protobuf = dependency('libprotobuf-c', static: true, required: get_option('bench'))
bench_flatbuffers = dependency('flatbuffers', required: get_option('bench'))
get_option('bench').require(lua_dep.found() and cpython_dep.found(), error_message: 'it needs the features lua and python')
get_option('bench').require(cjson_dep.found(), error_message: 'it needs the feature json')
foreach need : [cjson_dep, bench_protoc, bench_flatc, bench_protobuf, bench_flatbuffers, cpython_dep, lua_dep, sqlite_dep, libpq_dep, nats_dep]
  if not need.found()
    subdir_done()
  endif
endforeach
add_languages('cpp', native: false)

bench_messages = []
foreach name : ['creature', 'unit']
  bench_messages += custom_target(
    input: 'serializers' / name + '.proto',
    output: [name + '.pb-c.h', name + '.pb-c.c'],
    command: [bench_protoc, '-I@CURRENT_SOURCE_DIR@/serializers', '--c_out=@OUTDIR@', name + '.proto'],
  )
  bench_messages += custom_target(
    input: 'serializers' / name + '.fbs',
    output: name + '_generated.h',
    command: [bench_flatc, '--cpp', '-o', '@OUTDIR@', '@INPUT@'],
  )
endforeach

executable(
  'entdef-bench',
  'native/access.c',
  'native/access_cpython.c',
  'native/bytes.c',
  'native/cluster.c',
  'serializers/creature_flatbuffers.cpp',
  'serializers/creature_protobuf.c',
  'native/edit.c',
  'native/export.c',
  'native/hero.c',
  'native/load.c',
  'native/loops.c',
  'main.c',
  'native/memory.c',
  'native/near.c',
  'serializers/message.c',
  'native/packets.c',
  'native/postgres.c',
  'native/rocks.c',
  'native/script.c',
  'serializers/serialize.c',
  'serializers/serializer_entdef.c',
  'serializers/serializer_flatbuffers.cpp',
  'serializers/serializer_plain.c',
  'serializers/serializer_protobuf.c',
  'servers/spread.c',
  'native/stalls.c',
  'native/store.c',
  'summary.c',
  'native/tick.c',
  custom_target(
    input: 'schemas/heroes.def',
    output: ['heroes.h', 'heroes.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  custom_target(
    input: 'schemas/fighters.def',
    output: ['fighters.h', 'fighters.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  custom_target(
    input: 'schemas/rocks.def',
    output: ['rocks.h', 'rocks.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  custom_target(
    input: 'schemas/town.def',
    output: ['town.h', 'town.c'],
    command: [entdef_exe, 'gen', '@INPUT@', '-o', '@OUTDIR@'],
  ),
  bench_messages,
  dependencies: [
    bench_dep,
    entdef_scene_dep,
    bench_protobuf,
    bench_flatbuffers.partial_dependency(compile_args: true, includes: true),
    entdef_lua_dep,
    entdef_nats_dep,
    entdef_postgres_dep,
    entdef_python_dep,
    entdef_store_dep,
    entdef_systems_dep,
    libpq_dep,
    sqlite_dep,
    cc.find_library('dl', required: false),
  ],
  cpp_args: '-std=c++23', # which Debian's Meson does not know
)
