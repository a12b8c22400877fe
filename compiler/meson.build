# The compiler. Its front end, from text to tables, can do without any library but the runtime.
compiler_args = ['-D_XOPEN_SOURCE=700', '-DENTDEF_VERSION="@0@"'.format(meson.project_version())]
compiler_include = [include_directories('.'), internals_include]
compiler_packages = ['libcjson', 'iconv']
compiler_modules = ['client', 'cluster', 'sim']

front_end_sources = text_sources + files(
  'support/arena.c',
  'support/buffer.c',
  'support/columns.c',
  'support/diagnostics.c',
  'support/diagnostics_render.c',
  'support/files.c',
  'support/map.c',
  'support/outputs.c',
  'support/seal.c',
  'support/source.c',
  'support/system.c',
  'support/template.c',
  'support/text.c',
  'support/writer.c',
)
compiler_sources = files('support/diagnostics_json.c', 'support/json.c')

subdir('syntax')
subdir('sheet')
subdir('legacy')
subdir('format')
subdir('lsp')
subdir('report')

front_end_sources += files(
  'model/cost.c',
  'model/model.c',
  'model/spell.c',
  'sema/arguments.c',
  'sema/attributes.c',
  'sema/blocks.c',
  'sema/builtins.c',
  'sema/check.c',
  'sema/components.c',
  'sema/constants.c',
  'sema/entity/entities.c',
  'sema/entity/entity_layout.c',
  'sema/entity/entity_names.c',
  'sema/entity/entity_values.c',
  'sema/entity/numbering.c',
  'sema/entity/rows.c',
  'sema/entity/visibility.c',
  'sema/fields.c',
  'sema/foreign.c',
  'sema/imports.c',
  'sema/limits.c',
  'sema/load.c',
  'sema/numbers.c',
  'sema/records.c',
  'sema/scope.c',
  'sema/symbols.c',
  'sema/totals.c',
  'sema/types.c',
  'sema/value_forms.c',
  'sema/values.c',
  'sema/warnings.c',
  'tables/tables.c',
  'tables/values.c',
)

compiler_sources += files(
  'emit/c/accessors.c',
  'emit/c/c.c',
  'emit/c/calls.c',
  'emit/c/clashes.c',
  'emit/c/defaults.c',
  'emit/c/header.c',
  'emit/c/lines.c',
  'emit/c/literals.c',
  'emit/c/owners.c',
  'emit/c/plan/owners.c',
  'emit/c/plan/plan.c',
  'emit/c/plan/reserved.c',
  'emit/c/plan/spelling.c',
  'emit/c/plan/types.c',
  'emit/c/source.c',
  'emit/c/tables.c',
  'emit/c/types.c',
  'emit/c/watchers.c',
  'emit/c/writer.c',
  'emit/client/csharp.c',
  'emit/client/plan.c',
  'emit/client/typescript.c',
  'emit/descriptor.c',
  'emit/script/classes.c',
  'emit/script/lua.c',
  'emit/script/python.c',
)

compiler_sources += files(
  'diff/changes.c',
  'diff/entities.c',
  'diff/fields.c',
  'diff/matches.c',
  'diff/outline.c',
  'diff/outline_json.c',
  'diff/outline_types.c',
  'diff/type_changes.c',
  'diff/verdicts.c',
  'diff/visibility.c',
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
  'commands/list.c',
  'commands/options.c',
  'commands/prefabs.c',
  'commands/report.c',
  'commands/schema.c',
  'commands/simulate.c',
  'commands/table.c',
)

if cjson_dep.found()
  compiler_args += '-DENTDEF_HAS_JSON'
  compiler_modules += ['json', 'scene']
  compiler_sources += files('commands/dump.c', 'commands/scene.c')
  subdir('dump')
else
  # The descriptor spells its values with these, also where the library is not wanted.
  compiler_sources += json_sources
endif

# Hidden, or -fPIC forbids inlining a public function in its own file.
compiler_settings = {
  'gnu_symbol_visibility': 'hidden',
  'include_directories': compiler_include,
  'override_options': ['c_std=c2x'],
  'build_by_default': false,
}
compiler_usage = {
  'sources': token_header,
  'compile_args': compiler_args,
  'include_directories': compiler_include,
}

front_end_dep = declare_dependency(
  link_with: static_library(
    'entdef-front-end',
    front_end_sources,
    c_args: compiler_args + text_args + (csv_dep.found() ? [] : ['-DENTDEF_WITHOUT_CSV']),
    dependencies: [entdef_dep, math_dep, iconv_dep, csv_dep],
    link_with: static_library(
      'entdef-grammar',
      grammar,
      c_args: compiler_args + cc.get_supported_arguments(grammar_args),
      dependencies: entdef_dep,
      kwargs: compiler_settings,
    ),
    kwargs: compiler_settings,
  ),
  dependencies: [entdef_dep, math_dep],
  kwargs: compiler_usage,
)

# The program, for the machine that the libraries are for. A cross build may lack what it needs.
compiler_deps = [front_end_dep, csv_dep]
builds_compiler = builds_compiler and csv_dep.found()
foreach name : compiler_modules
  compiler_deps += libraries[name]['dependency']
endforeach
foreach name : builds_compiler ? compiler_packages : []
  package = dependency(name, required: meson.is_cross_build() ? get_option('compiler') : true)
  builds_compiler = builds_compiler and package.found()
  compiler_deps += package
endforeach

if builds_compiler
  # Everything but main(), for the program, the tests and the fuzzers.
  compiler_dep = declare_dependency(
    link_with: static_library(
      'entdef-compiler',
      compiler_sources,
      c_args: compiler_args,
      dependencies: compiler_deps,
      kwargs: compiler_settings,
    ),
    dependencies: compiler_deps,
    kwargs: compiler_usage,
  )
  resources = []
  if host_machine.system() == 'windows'
    resources = import('windows').compile_resources('windows.rc', depend_files: 'windows.manifest')
  endif
  entdef_exe = executable('entdef', 'main.c', resources, dependencies: compiler_dep, install: installs)
endif
