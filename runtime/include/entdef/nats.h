/* Moves a cluster's packets over core NATS. Link libentdef-nats.
 *
 * The game owns the natsConnection; docs/networking.md has the options to give it. These functions
 * belong to the cluster's thread. The adapter publishes from a thread of its own, so a server that
 * is slow, stalled or out of reach never holds up a tick. Like libnats, it takes its memory
 * from malloc. */
#ifndef ENTDEF_NATS_H
#define ENTDEF_NATS_H

#include <entdef/cluster.h>

#include <nats/nats.h>

ENT_BEGIN_DECLS

#define ENT_NATS_MAX_PREFIX_BYTES 200

typedef struct ent_nats ent_nats;

/* All are required. */
typedef struct ent_nats_def {
    ent_cluster *cluster;
    natsConnection *connection; /* it outlives the adapter, and need not be connected yet */
    const char *prefix;         /* with "game.eu", process 7 listens on the subject "game.eu.7" */
} ent_nats_def;

/* Subscribes, which may wait for the connection. On failure `*made` is NULL:
 *   ENT_ERR_ARGUMENT  something is missing, or the prefix is not words of printable ASCII between
 *                     dots, with no space, `*` or `>`
 *   ENT_ERR_TOO_LONG  the prefix is past its limit
 *   ENT_ERR_IO        libnats refused, as for a closed connection; nats_GetLastError says why
 *   ENT_ERR_MEMORY    there is no memory, or no thread */
ENT_API ent_status ent_nats_create(const ent_nats_def *def, ent_nats **made);
/* Waits until libnats has taken or refused what was sent, and unsubscribes. The world may have gone
 * already. NULL is allowed. */
ENT_API void ent_nats_destroy(ent_nats *nats);

/* Sends the cluster's packets, none larger than the server's max_payload. Call it after each tick.
 * It never waits: what there is no room for stays in the cluster, and what an outage loses is sent
 * again by the cluster. ENT_ERR_IO once the connection has closed for good, and ENT_ERR_LIMIT while
 * max_payload is below ENT_CLUSTER_MIN_PACKET_BYTES. */
ENT_API ent_status ent_nats_send(ent_nats *nats);

/* Waits up to `wait_ms` for a packet, gives the cluster all that have come, and sends its answers.
 * Spend the time between ticks in it, so that no step of a migration waits for a tick.
 *
 * It fails as ent_nats_send does; or with the first failure of ent_cluster_receive, which is one to
 * log, since the other packets have still been read. Silence is ENT_OK. */
ENT_API ent_status ent_nats_receive(ent_nats *nats, uint32_t wait_ms);

ENT_END_DECLS

#endif
