/* Logging in and out, and the base's ENet loop. */
#include "door.h"

#include <entdef/postgres.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_PEERS = 128,
    BUDGET_BYTES = 1200,        /* for each client and tick */
    MAX_EVENTS = 32 * MAX_PEERS /* before a tick, so that a flood cannot put it off */
};

bool door_open(struct door *door, struct game *game, const char *database)
{
    ent_store_error error;
    ent_store_def def = {.world = game->world,
                         .location = database,
                         .backend = ent_store_postgres(),
                         .lease_ms = 2 * game->timeout_ticks * TICK_MS};
    *door = (struct door){.game = game, .saves.name = "bazaar"};
    door->saves.storage = ent_store_open(&def, &error);
    if (!door->saves.storage)
        fprintf(stderr, "bazaar: %s\n", error.message);
    else if ((door->host = open_host(MAX_PEERS)) == nullptr)
        perror("bazaar: cannot open a UDP socket on 127.0.0.1");
    return door->host != nullptr;
}

bool door_close(struct door *door)
{
    close_host(door->host);
    return autosave_close(&door->saves);
}

/* The client is told `why`. The trader stays only for a later login that takes its place. */
static void log_out(ENetPeer *peer, ent_status why)
{
    ent_witness *witness = peer->data;
    bazaar_trader *trader = witness ? bazaar_trader_from(ent_witness_owned(witness)) : nullptr;
    peer->data = nullptr;
    ent_witness_destroy(witness);
    enet_peer_disconnect_later(peer, why);
    if (trader && why != ENT_OK)
        fprintf(stderr, "bazaar: dropped account %" PRIu32 ": %s\n",
                bazaar_trader_get_account(trader), ent_status_text(why));
    if (trader && why != ENT_ERR_DUPLICATE)
        must(ent_entity_destroy(bazaar_trader_entity(trader)));
}

/* The one that is still in the world, or a saved one, or a new one. ENT_ERR_ELSEWHERE says that the
 * other base has it, or that it is still on its way out. */
static ent_status find_trader(struct door *door, uint32_t account, bazaar_trader **trader)
{
    ent_store *storage = door->saves.storage;
    ent_entity *entity = nullptr;
    ent_status status =
        ent_store_load_by(storage, &bazaar_trader_entity_type, "account", &account, &entity);
    if (status == ENT_ERR_NOT_FOUND) {
        entity = bazaar_trader_entity(game_add_trader(door->game, account));
        if ((status = ent_store_add(storage, entity)) != ENT_OK)
            must(ent_entity_destroy(entity));
    }
    if (status != ENT_ERR_ELSEWHERE)
        autosave_check(&door->saves, status);
    *trader = bazaar_trader_from(entity);
    return status;
}

/* The later of two logins wins, since the earlier may be a connection that has died. */
static ent_status log_in(struct door *door, ENetPeer *peer, uint32_t account)
{
    bazaar_trader *trader = nullptr;
    ent_status status = door->is_shut ? ENT_ERR_IO : find_trader(door, account, &trader);
    if (status != ENT_OK)
        return status;
    const ent_witness *earlier = ent_entity_witness(bazaar_trader_entity(trader));
    if (earlier)
        log_out(ent_witness_user(earlier), ENT_ERR_DUPLICATE);
    be_patient_with(peer);
    stop_throttling(peer);
    ent_witness_def def = {.radius = VIEW_RADIUS,
                           .hysteresis = VIEW_HYSTERESIS,
                           .max_packet_bytes = ent_enet_max_packet_bytes(peer),
                           .budget_bytes = BUDGET_BYTES,
                           .timeout_ticks = ENET_PEER_TIMEOUT_MAXIMUM / TICK_MS,
                           .unreliable = true,
                           .user = peer};
    peer->data = ent_witness_create(door->game->world, &def);
    must(peer->data ? ent_witness_set_owned(peer->data, bazaar_trader_entity(trader))
                    : ENT_ERR_MEMORY);
    game_log_in(door->game, trader);
    return ENT_OK;
}

static void handle(struct door *door, const ENetEvent *event)
{
    ENetPeer *peer = event->peer;
    ent_status status = ENT_OK;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        status = log_in(door, peer, event->data);
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        status = peer->data ? ent_enet_witness_receive(peer->data, event->packet) : ENT_OK;
        enet_packet_destroy(event->packet);
    }
    if (status != ENT_OK || event->type == ENET_EVENT_TYPE_DISCONNECT)
        log_out(peer, status);
}

void door_receive(struct door *door)
{
    ENetEvent event;
    for (int i = 0; i < MAX_EVENTS && enet_host_service(door->host, &event, 0) > 0; i++)
        handle(door, &event);
}

/* A peer that has just closed is not connected, and its event is yet to be handled. */
void door_send(struct door *door)
{
    for (ENetPeer *peer = door->host->peers; peer < door->host->peers + MAX_PEERS; peer++) {
        ent_enet_link link = link_to(peer);
        bool is_playing = peer->data && peer->state == ENET_PEER_STATE_CONNECTED;
        ent_status status = is_playing ? ent_enet_witness_send(&link, peer->data) : ENT_OK;
        if (status != ENT_OK)
            log_out(peer, status);
    }
    enet_host_flush(door->host);
    autosave_tick(&door->saves, door->game->world);
}

void door_shut(struct door *door)
{
    door->is_shut = true;
    for (ENetPeer *peer = door->host->peers; peer < door->host->peers + MAX_PEERS; peer++) {
        if (peer->data)
            log_out(peer, ENT_OK);
    }
}
