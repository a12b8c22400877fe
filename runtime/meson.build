entdef_include = include_directories('include')

entdef_sources = files(
  'core/arena.c',
  'core/base.c',
  'core/call.c',
  'core/codec.c',
  'core/convert.c',
  'core/description.c',
  'core/description_reader.c',
  'core/edit.c',
  'core/entity.c',
  'core/heap.c',
  'core/layout.c',
  'core/letter.c',
  'core/lifecycle.c',
  'core/map.c',
  'core/match.c',
  'core/mismatch.c',
  'core/plan.c',
  'core/pool.c',
  'core/quantize.c',
  'core/reflect.c',
  'core/registry.c',
  'core/scalar.c',
  'core/sort.c',
  'core/stage.c',
  'core/table.c',
  'core/timer.c',
  'core/value.c',
  'core/value_codec.c',
  'core/wire_size.c',
  'core/world.c',
  'sync/bridge.c',
  'sync/build.c',
  'sync/bundle.c',
  'sync/call_bridge.c',
  'sync/call_inbox.c',
  'sync/call_outbox.c',
  'sync/call_wire.c',
  'sync/copy.c',
  'sync/capture.c',
  'sync/flight.c',
  'sync/fringe.c',
  'sync/grid.c',
  'sync/history.c',
  'sync/load.c',
  'sync/mirror.c',
  'sync/news.c',
  'sync/outbox.c',
  'sync/override.c',
  'sync/pair.c',
  'sync/patch.c',
  'sync/publish.c',
  'sync/published.c',
  'sync/record.c',
  'sync/replica.c',
  'sync/replica_calls.c',
  'sync/scan.c',
  'sync/shape.c',
  'sync/sync.c',
  'sync/traffic.c',
  'sync/transfer.c',
  'sync/update.c',
  'sync/view.c',
  'sync/witness.c',
)

libentdef = static_library(
  'entdef',
  entdef_sources,
  include_directories: [entdef_include, include_directories('.')],
)
entdef_dep = declare_dependency(link_with: libentdef, include_directories: entdef_include)

subdir('systems')

cjson_dep = dependency('libcjson', required: get_option('json'))
if cjson_dep.found()
  subdir('json')
  subdir('scene')
endif
subdir('net')
subdir('sim')

sqlite_dep = dependency(
  'sqlite3',
  version: '>= 3.29',
  required: get_option('sqlite').require(cjson_dep.found(), error_message: 'it needs cJSON too'),
)
if sqlite_dep.found()
  subdir('store')
endif
