/* The server's event loop. A real game would drop a client that fails, and play on; the demo has to
 * compare them all at the end, so it stops. */
#include "server.h"

#include "game.h"

#include <entdef/capture.h>

#include <fcntl.h>
#include <stdio.h>

enum {
    BUDGET_BYTES = 600 /* for each client and tick */
};

static bool check(const struct server *server, const struct seat *seat, ent_status status)
{
    if (status != ENT_OK)
        fprintf(stderr, "skirmish: lost client %d: %s\n", (int)(seat - server->seats) + 1,
                ent_status_text(status));
    return status == ENT_OK;
}

bool server_open(struct server *server)
{
    server->host = open_host(server->seat_count);
    if (!server->host) {
        perror("skirmish: cannot open a UDP socket on 127.0.0.1");
        return false;
    }
    fcntl(server->host->socket, F_SETFD, FD_CLOEXEC); /* the clients are not to inherit it */
    return true;
}

void server_close(struct server *server)
{
    for (uint32_t i = 0; i < server->seat_count; i++)
        ent_witness_destroy(server->seats[i].witness);
    close_host(server->host);
}

static void write_to_file(void *file, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, file);
}

static bool admit(struct server *server, ENetPeer *peer, uint32_t index)
{
    if (index >= server->seat_count || server->seats[index].witness) {
        enet_peer_disconnect_now(peer, 0);
        return true;
    }
    be_patient_with(peer);
    stop_throttling(peer);
    ent_witness_def def = {.radius = VIEW_RADIUS,
                           .hysteresis = VIEW_HYSTERESIS,
                           .max_packet_bytes = ent_enet_max_packet_bytes(peer),
                           .budget_bytes = BUDGET_BYTES,
                           .timeout_ticks = server->timeout_ticks,
                           .unreliable = true};
    struct seat *seat = &server->seats[index];
    peer->data = seat;
    seat->link = link_to(peer);
    seat->witness = ent_witness_create(server->world, &def);
    if (seat->witness && server->capture && index == 0)
        ent_witness_record(seat->witness, (ent_recorder){write_to_file, server->capture});
    skirmish_player *player = skirmish_player_find(server->world, seat->player);
    return check(server, seat,
                 seat->witness ? game_hand_over(player, seat->witness) : ENT_ERR_MEMORY);
}

static bool handle(struct server *server, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        return admit(server, event->peer, event->data);
    struct seat *seat = event->peer->data;
    ent_status status = ENT_OK;
    if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        return !seat || check(server, seat, ENT_ERR_IO);
    if (ent_enet_carries(&seat->link, event) &&
        !is_lost(event->packet, server->loss_percent, &server->dice))
        status = ent_enet_witness_receive(seat->witness, event->packet);
    enet_packet_destroy(event->packet);
    return check(server, seat, status);
}

bool server_listen(struct server *server, uint32_t milliseconds)
{
    uint32_t start = enet_time_get();
    for (uint32_t spent = 0; spent < milliseconds; spent = enet_time_get() - start) {
        ENetEvent event;
        int result = service(server->host, &event, milliseconds - spent);
        if (result < 0) {
            perror("skirmish: the server's socket failed");
            return false;
        }
        if (result > 0 && !handle(server, &event))
            return false;
    }
    return true;
}

bool server_tick(struct server *server)
{
    uint64_t bytes_before[MAX_CLIENTS] = {};
    for (uint32_t i = 0; i < server->seat_count; i++)
        bytes_before[i] = ent_witness_get_stats(server->seats[i].witness).bytes;

    /* A tick that runs out of memory loses no change, and a witness that it stopped says so. */
    (void)ent_world_tick(server->world);

    for (uint32_t i = 0; i < server->seat_count; i++) {
        struct seat *seat = &server->seats[i];
        seat->tick_bytes = ent_witness_get_stats(seat->witness).bytes - bytes_before[i];
        if (!check(server, seat, ent_enet_witness_send(&seat->link, seat->witness)))
            return false;
    }
    enet_host_flush(server->host);
    return true;
}

bool server_is_full(const struct server *server)
{
    for (uint32_t i = 0; i < server->seat_count; i++) {
        if (!server->seats[i].witness)
            return false;
    }
    return true;
}

bool server_is_at_rest(const struct server *server)
{
    for (uint32_t i = 0; i < server->seat_count; i++) {
        ent_witness_stats stats = ent_witness_get_stats(server->seats[i].witness);
        /* A witness has nothing in view until its client's greeting has arrived. */
        if (server->seats[i].tick_bytes || stats.waiting || stats.in_flight || !stats.in_view)
            return false;
    }
    return true;
}
