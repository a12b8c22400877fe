modules += {'sim': {
  'summary': 'the simulator, and random values for tests',
  'headers': ['random.h', 'sim.h'],
  'sources': files(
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
  'dependencies': [math_dep],
  'sees_internals': false, # so that its oracle can share no code with the encoder
}}
