# The runtime again, with a call in every basic block. Linked whole, it stands in for libentdef.
counted_runtime = static_library(
  'entdef-counted',
  entdef_sources,
  c_args: '-fsanitize-coverage=trace-pc',
  include_directories: [entdef_include, internals_include],
  override_options: ['optimization=0', 'b_sanitize=none'],
)

foreach name : ['seeds', 'found', 'random', 'command', 'work']
  test(
    'simulation-' + name,
    executable(
      'simulation_' + name + '_test',
      name + '_test.c',
      dependencies: name == 'work' ? mesh_dep : rig_dep,
      link_whole: name == 'work' ? counted_runtime : [],
    ),
    env: check_env,
    workdir: meson.project_source_root(),
    protocol: 'tap',
    timeout: 600,
  )
endforeach
