enet_dep = dependency('libenet', version: '>= 1.3.17', required: get_option('enet'))

if enet_dep.found()
  # Later versions of ENet keep reliable data in a queue of its own.
  enet_has_reliable_queue = cc.has_member(
    'ENetPeer',
    'outgoingSendReliableCommands',
    prefix: '#include <enet/enet.h>',
    dependencies: enet_dep,
  )
  modules += {'enet': {
    'summary': 'the ENet adapter',
    'sources': files('enet.c'),
    'c_args': enet_has_reliable_queue ? ['-DENT_ENET_HAS_RELIABLE_QUEUE'] : [],
    'public_dependencies': [enet_dep],
    'sees_internals': false,
  }}
endif

nats_dep = dependency(
  'libnats',
  version: '>= 3.4',
  required: get_option('nats').require(
    host_machine.system() != 'windows',
    error_message: 'it needs POSIX threads',
  ),
)

if nats_dep.found()
  modules += {'nats': {
    'summary': 'the NATS adapter',
    'sources': files('nats.c'),
    'uses': ['cluster'],
    'dependencies': [dependency('threads')],
    'public_dependencies': [nats_dep],
    'sees_internals': false,
  }}
endif
