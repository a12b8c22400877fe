/* Moves packets between a witness or a replica and an ENet peer. Link libentdef-enet.
 *
 * The game owns the ENetHost, its event loop and every ENetPacket that it receives. When a call
 * here returns anything but ENT_OK, disconnect the peer: docs/networking.md lists the causes. */
#ifndef ENTDEF_ENET_H
#define ENTDEF_ENET_H

#include <entdef/replica.h>
#include <entdef/witness.h>

#include <enet/enet.h>

ENT_BEGIN_DECLS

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
