# Sees the runtime's public headers alone, so that its oracle can share no code with the encoder.
entdef_sim_deps = [entdef_dep, cc.find_library('m', required: false)]

libentdef_sim = static_library(
  'entdef-sim',
  files(
    'arrivals.c',
    'audit.c',
    'clients.c',
    'explain.c',
    'link.c',
    'movement.c',
    'play.c',
    'random.c',
    'random_edit.c',
    'random_value.c',
    'scenario.c',
    'sight.c',
    'simulate.c',
    'steering.c',
    'truth.c',
    'values.c',
  ),
  dependencies: entdef_sim_deps,
)
entdef_sim_dep = declare_dependency(link_with: libentdef_sim, dependencies: entdef_sim_deps)
