/* Serves browsers and other clients over WebSocket, without TLS. Link libentdef-websocket. */
#ifndef ENTDEF_WEBSOCKET_H
#define ENTDEF_WEBSOCKET_H

#include <entdef/host.h>

ENT_BEGIN_DECLS

/* ENT_ERR_ARGUMENT for a bad def or address, and ENT_ERR_IO, with errno, if it cannot listen. */
ENT_API ent_status ent_websocket_listen(const ent_host_def *def, ent_host **host);

ENT_END_DECLS

#endif
