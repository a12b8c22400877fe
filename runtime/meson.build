entdef_include = include_directories('include')

entdef_sources = files(
  'client/bundle_decoder.c',
  'client/call_adapter.c',
  'client/replica.c',
  'client/replica_calls.c',
  'client/schema_adapter.c',
  'client/view_state.c',
  'codec/check.c',
  'codec/codec.c',
  'codec/decoder.c',
  'codec/encoder.c',
  'codec/plan.c',
  'codec/stage.c',
  'core/arena.c',
  'core/base.c',
  'core/call.c',
  'core/convert.c',
  'core/convert_patch.c',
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
  'core/names.c',
  'core/quantize.c',
  'core/reflect.c',
  'core/registry.c',
  'core/scalar.c',
  'core/sort.c',
  'core/table.c',
  'core/timer.c',
  'core/value.c',
  'core/value_codec.c',
  'core/wire_size.c',
  'core/world.c',
  'server/build.c',
  'server/entity/delta.c',
  'server/entity/publish.c',
  'server/entity/published.c',
  'server/entity/sync_table.c',
  'server/entity/sync_type.c',
  'server/entity/update.c',
  'server/prefetch.c',
  'server/send/bundle.c',
  'server/send/call_inbox.c',
  'server/send/call_outbox.c',
  'server/send/call_sender.c',
  'server/send/catch_up.c',
  'server/send/copy.c',
  'server/send/irregular.c',
  'server/send/large_message.c',
  'server/send/outbox.c',
  'server/send/priority.c',
  'server/send/record.c',
  'server/send/sent_packet.c',
  'server/send/shared_value.c',
  'server/sleep.c',
  'server/sync.c',
  'server/traffic.c',
  'server/view/aoi.c',
  'server/view/override.c',
  'server/view/view.c',
  'server/view/view_entry.c',
  'server/view/view_page.c',
  'server/witness.c',
  'server/worker.c',
  'space/grid.c',
  'space/scan.c',
  'sync/call_wire.c',
  'sync/capture.c',
  'value/difference.c',
  'value/history.c',
  'value/patch_reader.c',
  'value/patch_steps.c',
  'value/patch_writer.c',
  'value/slot.c',
  'value/stamp_set.c',
  'value/stamps.c',
  'world/pool.c',
  'world/slot_set.c',
  'world/storage.c',
)

entdef_headers = [
  'base.h',
  'call.h',
  'capture.h',
  'codec.h',
  'edit.h',
  'entdef.h',
  'entity.h',
  'lifecycle.h',
  'packet.h',
  'replica.h',
  'schema.h',
  'witness.h',
  'world.h',
]

# Each folder below adds its modules, after those that they use. The module NAME becomes
# libentdef-NAME, the pkg-config file entdef-NAME, the CMake target entdef::NAME and, in this
# build, entdef_NAME_dep. Only the first two keys are required.
#
#   summary              a phrase for its pkg-config file
#   sources
#   headers              its public ones, in include/entdef; by default, NAME.h
#   uses                 the modules that it builds on, besides the core
#   dependencies         other libraries that it links
#   public_dependencies  those that its headers include
#   c_args
#   sees_internals       false keeps "core/heap.h" and the like out of its reach
modules = {'core': {
  'summary': 'entities, serializers and sync',
  'sources': entdef_sources,
  'headers': entdef_headers,
}}
math_dep = cc.find_library('m', required: false)

subdir('cluster')
subdir('systems')

cjson_dep = dependency('libcjson', required: get_option('json'))
subdir('json')
if cjson_dep.found()
  subdir('scene')
endif
subdir('net')
subdir('sim')
subdir('script')

sqlite_dep = dependency(
  'sqlite3',
  version: '>= 3.32', # before it, a statement takes only 999 parameters
  required: get_option('sqlite').require(cjson_dep.found(), error_message: 'it needs cJSON too'),
)
libpq_dep = dependency(
  'libpq',
  version: '>= 14',
  required: get_option('postgres').require(cjson_dep.found(), error_message: 'it needs cJSON too'),
)
if sqlite_dep.found() or libpq_dep.found()
  subdir('store')
endif

subdir('libraries')
