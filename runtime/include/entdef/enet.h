/* Serves and joins a world over ENet. Link libentdef-enet. */
#ifndef ENTDEF_ENET_H
#define ENTDEF_ENET_H

#include <entdef/host.h>
#include <entdef/replica.h>

#include <enet/enet.h>

ENT_BEGIN_DECLS

/* ENT_ERR_ARGUMENT for a bad def or address, and ENT_ERR_IO, with errno, if it cannot listen. */
ENT_API ent_status ent_enet_listen(const ent_host_def *def, ent_host **host);

/* A replica's connection to such a host. */
typedef struct ent_enet_client ent_enet_client;

/* Starts to connect and to log in. The address may be a name, and finding that can block.
 * ENT_ERR_NOT_FOUND if there is no such name. The replica must outlive the connection. */
ENT_API ent_status ent_enet_connect(ent_replica *replica, const char *address, uint16_t port,
                                    ent_bytes token, ent_enet_client **client);
/* Receives for `wait_ms`, and sends. Call it in each frame, until it returns why the connection has
 * ended: the host's reason, ENT_ERR_PEER if that gave none, ENT_ERR_TIMEOUT, or the replica's. */
ENT_API ent_status ent_enet_update(ent_enet_client *client, uint32_t wait_ms);
/* Sends what waits, and frees it. It waits up to 0.5 s for the host to hear. NULL is allowed. */
ENT_API void ent_enet_disconnect(ent_enet_client *client);

/* ---- For a game that owns its ENetHost, its event loop and every ENetPacket that it receives ----
 *
 * When a call here returns anything but ENT_OK, disconnect the peer. */

/* Where one connection's packets go. It holds no state, and only `peer` is required.
 * The two channels may be the same one; the game's own messages need others. */
typedef struct ent_enet_link {
    ENetPeer *peer;
    uint8_t reliable_channel;
    uint8_t unreliable_channel;
    uint32_t max_queued_bytes; /* a witness waits while this much is unacknowledged: 128 KiB */
} ent_enet_link;

/* The most that a connected peer's MTU carries unfragmented. Give it to the witness as its
 * `max_packet_bytes`. */
ENT_API uint32_t ent_enet_max_packet_bytes(const ENetPeer *peer);
/* Reliable bytes, the game's too, that the peer has yet to send or to have acknowledged. */
ENT_API size_t ent_enet_queued_bytes(const ENetPeer *peer);

/* Whether the event is a packet from this link's peer on one of its channels. */
ENT_API bool ent_enet_carries(const ent_enet_link *link, const ENetEvent *event);

/* Queues the witness's packets in the peer, for the next enet_host_flush or enet_host_service, and
 * returns ent_witness_status. Call it after each tick. At `max_queued_bytes` it leaves the rest in
 * the witness, which is no failure.
 *
 * It takes nothing from a peer that is not connected (ENT_ERR_STATE) or that lacks the channels
 * (ENT_ERR_ARGUMENT). It refuses an unreliable packet past ent_enet_max_packet_bytes
 * (ENT_ERR_TOO_LONG), which ENet would send reliably. */
ENT_API ent_status ent_enet_witness_send(const ent_enet_link *link, ent_witness *witness);
/* A late call is dropped with ENT_OK. */
ENT_API ent_status ent_enet_witness_receive(ent_witness *witness, const ENetPacket *packet);

/* The same for a replica, whose few packets never wait. Call it on connecting, and after each batch
 * of received packets or calls, even one that failed: a refusal may be owed. */
ENT_API ent_status ent_enet_replica_send(const ent_enet_link *link, ent_replica *replica);
/* A late or repeated bundle is dropped with ENT_OK. */
ENT_API ent_status ent_enet_replica_receive(ent_replica *replica, const ENetPacket *packet);

ENT_END_DECLS

#endif
