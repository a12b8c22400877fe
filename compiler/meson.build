compiler_args = ['-D_XOPEN_SOURCE=700', '-DENTDEF_VERSION="@0@"'.format(meson.project_version())]
compiler_include = [include_directories('.')]
compiler_deps = [entdef_dep, dependency('libcjson'), cc.find_library('m', required: false)]
compiler_deps += entdef_sim_dep

compiler_sources = files(
  'support/arena.c',
  'support/buffer.c',
  'support/columns.c',
  'support/diagnostics.c',
  'support/diagnostics_json.c',
  'support/diagnostics_render.c',
  'support/files.c',
  'support/json.c',
  'support/map.c',
  'support/outputs.c',
  'support/source.c',
  'support/system.c',
  'support/text.c',
  'support/writer.c',
)

subdir('syntax')
subdir('legacy')
subdir('format')
subdir('lsp')
subdir('report')

compiler_sources += files(
  'emit/descriptor.c',
  'sema/attributes.c',
  'sema/blocks.c',
  'sema/check.c',
  'sema/components.c',
  'sema/constants.c',
  'sema/cost.c',
  'sema/entities.c',
  'sema/entity_layout.c',
  'sema/entity_names.c',
  'sema/entity_values.c',
  'sema/fields.c',
  'sema/limits.c',
  'sema/load.c',
  'sema/model.c',
  'sema/numbering.c',
  'sema/numbers.c',
  'sema/records.c',
  'sema/scope.c',
  'sema/spell.c',
  'sema/symbols.c',
  'sema/types.c',
  'sema/value_forms.c',
  'sema/values.c',
  'sema/warnings.c',
)

compiler_sources += files(
  'emit/c.c',
  'emit/c_accessors.c',
  'emit/c_calls.c',
  'emit/c_clashes.c',
  'emit/c_defaults.c',
  'emit/c_header.c',
  'emit/c_literals.c',
  'emit/c_owners.c',
  'emit/c_plan.c',
  'emit/c_plan_owners.c',
  'emit/c_plan_types.c',
  'emit/c_reserved.c',
  'emit/c_source.c',
  'emit/c_spelling.c',
  'emit/c_tables.c',
  'emit/c_types.c',
  'emit/c_writer.c',
  'tables/tables.c',
  'tables/values.c',
)

compiler_sources += files(
  'diff/changes.c',
  'diff/entities.c',
  'diff/fields.c',
  'diff/outline.c',
  'diff/outline_json.c',
  'diff/outline_types.c',
  'diff/type_changes.c',
  'diff/verdicts.c',
)

compiler_sources += files(
  'commands/check.c',
  'commands/choices.c',
  'commands/describe.c',
  'commands/diff.c',
  'commands/dispatch.c',
  'commands/fmt.c',
  'commands/gen.c',
  'commands/import.c',
  'commands/lsp.c',
  'commands/options.c',
  'commands/report.c',
  'commands/schema.c',
  'commands/simulate.c',
  'commands/table.c',
)

if cjson_dep.found()
  compiler_args += '-DENTDEF_HAS_JSON'
  compiler_deps += [entdef_json_dep, entdef_scene_dep]
  compiler_sources += files('commands/dump.c', 'commands/scene.c')
  subdir('dump')
endif

# Everything but main(), for the program, the tests and the fuzzers.
compiler_dep = declare_dependency(
  link_with: static_library(
    'entdef-compiler',
    compiler_sources,
    c_args: compiler_args,
    include_directories: compiler_include,
    dependencies: compiler_deps,
    link_with: grammar_library,
    gnu_symbol_visibility: 'hidden', # or -fPIC forbids inlining a public function in its own file
  ),
  sources: token_header,
  compile_args: compiler_args,
  include_directories: compiler_include,
  dependencies: compiler_deps,
)

entdef_exe = executable('entdef', 'main.c', dependencies: compiler_dep, install: true)
