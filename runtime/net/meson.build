enet_dep = dependency('libenet', version: '>= 1.3.17', required: get_option('enet'))

if enet_dep.found()
  # Later versions of ENet keep reliable data in a queue of its own.
  enet_has_reliable_queue = cc.has_member(
    'ENetPeer',
    'outgoingSendReliableCommands',
    prefix: '#include <enet/enet.h>',
    dependencies: enet_dep,
  )
  libentdef_net = static_library(
    'entdef-net',
    'enet.c',
    c_args: enet_has_reliable_queue ? ['-DENT_ENET_HAS_RELIABLE_QUEUE'] : [],
    dependencies: [entdef_dep, enet_dep],
  )
  entdef_net_dep = declare_dependency(
    link_with: libentdef_net,
    dependencies: [entdef_dep, enet_dep],
  )
endif
