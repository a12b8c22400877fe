# What the two demos share.
demo_args = ['-D_POSIX_C_SOURCE=200809L']

demo_deps = [entdef_enet_dep, math_dep]
demo_dep = declare_dependency(
  link_with: static_library(
    'demo',
    files('compare.c', 'connection.c'),
    c_args: demo_args,
    dependencies: demo_deps,
  ),
  compile_args: demo_args,
  include_directories: include_directories('.'),
  dependencies: demo_deps,
)

autosave_deps = [entdef_store_dep, dependency('threads')]
autosave_dep = declare_dependency(
  link_with: static_library('autosave', 'autosave.c', dependencies: autosave_deps),
  dependencies: autosave_deps,
)
