/* The manual's samples that need a peer or a server. These are compiled and linked, and not run:
 * tests/net and tests/store use the same calls against real ones. */
#include <entdef/enet.h>
#include <entdef/nats.h>
#include <entdef/postgres.h>

#include "skirmish.h"

typedef struct connected {
    ent_enet_link link;
    ent_witness *witness;
} connected;

ent_status serve(ent_world *world, connected *client, ENetEvent event);
ent_status follow(ENetHost *host, ENetPeer *peer, ent_enet_link link, ent_replica *replica);
ent_status relay(ent_world *world, ent_cluster *cluster, natsConnection *connection,
                 void (*update)(ent_world *), uint32_t (*ms_until_next_tick)());
ent_store *open_store(ent_world *world);

ent_status serve(ent_world *world, connected *client, ENetEvent event)
{
    ent_status status = ENT_OK;
    switch (event.type) {
#include "networking-1.inc"
    default:
        break;
    }
    return status;
}

ent_status follow(ENetHost *host, ENetPeer *peer, ent_enet_link link, ent_replica *replica)
{
    ent_status status = ENT_OK;
    ENetEvent event;
#include "networking-2.inc"
#include "networking-3.inc"
    return sent;
}

ent_status relay(ent_world *world, ent_cluster *cluster, natsConnection *connection,
                 void (*update)(ent_world *), uint32_t (*ms_until_next_tick)())
{
#include "networking-4.inc"
    return status;
}

ent_store *open_store(ent_world *world)
{
    ent_store_error error;
#include "postgres-1.inc"
    return store;
}
