modules += {'host': {
  'summary': 'what the ENet and WebSocket hosts share',
  'sources': files('host.c'),
}}

websocket_option = get_option('websocket').require(
  host_machine.system() != 'windows',
  error_message: 'it needs POSIX sockets',
)
websocket_deps = [
  cc.find_library('wslay', has_headers: 'wslay/wslay.h', required: websocket_option),
  cc.find_library('http_parser', has_headers: 'http_parser.h', required: websocket_option),
  dependency('nettle', required: websocket_option),
]

plain_libraries += {'wslay': websocket_deps[0], 'http_parser': websocket_deps[1]}

if websocket_deps[0].found() and websocket_deps[1].found() and websocket_deps[2].found()
  modules += {'websocket': {
    'summary': 'a host for WebSocket clients',
    'sources': files('upgrade.c', 'websocket.c'),
    'uses': ['host'],
    'c_args': ['-D_POSIX_C_SOURCE=200809L'],
    'dependencies': websocket_deps,
  }}
endif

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
    'summary': 'a host, a client and an adapter for ENet',
    'sources': files('enet.c', 'enet_client.c', 'enet_host.c'),
    'uses': ['host'],
    'c_args': enet_has_reliable_queue ? ['-DENT_ENET_HAS_RELIABLE_QUEUE'] : [],
    'public_dependencies': [enet_dep],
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
