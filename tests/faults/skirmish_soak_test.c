/* The demo's game and bots for a long time, with clients coming and going: memory stays flat.
 * One case is small and has no sockets. The other has the demo's size, ENet and the database. */
#include "bot.h"
#include "gauge.h"
#include "saves.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    VISIT_TICKS = 100, /* each seat's client stays this long, and is then away for a while */
    AWAY_TICKS = 25,
    LOSS_PERCENT = 10
};

typedef struct visitor {
    ent_witness *witness;
    ent_replica *replica;
    struct bot bot;
    ENetHost *host;
    ENetPeer *peer; /* the server's end */
} visitor;

typedef struct soak {
    ledger book;
    struct game game;
    struct saves saves;
    ENetHost *host; /* NULL without sockets */
    visitor visitors[MAX_CLIENTS];
    uint32_t seats;
    uint64_t dice, visits;
} soak;

static void admit(soak *self, uint32_t seat)
{
    visitor *guest = &self->visitors[seat];
    ent_witness_def def = {.radius = roll(&self->dice, 4) ? 60 : 200,
                           .hysteresis = 5,
                           .budget_bytes = 600,
                           .unreliable = true};
    guest->witness = ent_witness_create(self->game.world, &def);
    skirmish_player *player = saves_log_in(&self->saves, &self->game, seat + 1);
    must(game_hand_over(player, guest->witness));
    self->visits++;
}

static void dismiss(visitor *guest)
{
    if (guest->peer)
        guest->peer->data = nullptr;
    if (guest->witness)
        must(ent_entity_destroy(ent_witness_owned(guest->witness)));
    ent_witness_destroy(guest->witness);
    guest->witness = nullptr;
    guest->peer = nullptr;
}

static void arrive(soak *self, uint32_t seat)
{
    visitor *guest = &self->visitors[seat];
    guest->replica = ent_replica_create(&(ent_replica_def){
        .schema = &skirmish_client_schema, .allocator = ledger_allocator(&self->book)});
    must(bot_start(&guest->bot, guest->replica));
    if (!self->host) {
        admit(self, seat);
        return;
    }
    guest->host = open_host(1);
    ck_assert(guest->host &&
              enet_host_connect(guest->host, &self->host->address, CHANNEL_COUNT, seat));
}

static void leave(visitor *guest)
{
    if (guest->host) {
        enet_peer_disconnect_now(guest->host->peers, 0);
        close_host(guest->host);
    } else {
        dismiss(guest);
    }
    ent_replica_destroy(guest->replica);
    guest->replica = nullptr;
    guest->host = nullptr;
}

static void must_or_stale(ent_status status)
{
    must(status == ENT_ERR_STALE ? ENT_OK : status);
}

static bool gets_through(soak *self, ent_packet packet)
{
    return packet.lane == ENT_LANE_RELIABLE || roll(&self->dice, 100) >= LOSS_PERCENT;
}

static void exchange_by_hand(soak *self, visitor *guest)
{
    ent_packet packet;
    while (ent_witness_next_packet(guest->witness, &packet))
        if (gets_through(self, packet))
            must_or_stale(ent_replica_receive(guest->replica, packet.bytes, packet.size));
    must(bot_think(&guest->bot));
    while (ent_replica_next_packet(guest->replica, &packet))
        if (gets_through(self, packet))
            must_or_stale(ent_witness_receive(guest->witness, packet.bytes, packet.size));
    must(ent_witness_status(guest->witness));
}

static void exchange_by_enet(soak *self, visitor *guest)
{
    ent_enet_link down = link_to(guest->peer), up = link_to(guest->host->peers);
    if (guest->peer && guest->peer->state == ENET_PEER_STATE_CONNECTED)
        must(ent_enet_witness_send(&down, guest->witness));
    enet_host_flush(self->host);
    for (ENetEvent event; service(guest->host, &event, 0) > 0; enet_packet_destroy(event.packet))
        if (event.packet && !is_lost(event.packet, LOSS_PERCENT, &self->dice))
            must(ent_enet_replica_receive(guest->replica, event.packet));
    must(bot_think(&guest->bot));
    if (up.peer->state == ENET_PEER_STATE_CONNECTED)
        must(ent_enet_replica_send(&up, guest->replica));
    enet_host_flush(guest->host);
}

static void serve(soak *self)
{
    for (ENetEvent event; service(self->host, &event, 0) > 0; enet_packet_destroy(event.packet)) {
        visitor *guest = event.peer->data;
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            guest = &self->visitors[event.data];
            dismiss(guest);
            guest->peer = event.peer;
            event.peer->data = guest;
            admit(self, event.data);
        } else if (guest && event.type == ENET_EVENT_TYPE_DISCONNECT) {
            dismiss(guest);
        } else if (guest && !is_lost(event.packet, LOSS_PERCENT, &self->dice)) {
            must(ent_enet_witness_receive(guest->witness, event.packet));
        }
    }
}

static void play_tick(soak *self, uint64_t tick)
{
    if (self->host)
        serve(self);
    game_step(&self->game);
    must(ent_world_tick(self->game.world));
    autosave_tick(&self->saves.autosave, self->game.world);
    for (uint32_t seat = 0; seat < self->seats; seat++) {
        visitor *guest = &self->visitors[seat];
        uint64_t phase = (tick + (uint64_t)seat * 37) % (VISIT_TICKS + AWAY_TICKS);
        if (phase == 0)
            arrive(self, seat);
        if (phase == VISIT_TICKS)
            leave(guest);
        if (guest->replica)
            (self->host ? exchange_by_enet : exchange_by_hand)(self, guest);
    }
}

static void print_resident(uint64_t tick)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("# by tick %u: %ld KiB resident at most\n", (unsigned)tick, usage.ru_maxrss);
}

static void play(soak *self, gauge *meter, int monsters, const char *database)
{
    game_init(&self->game, 1, ledger_allocator(&self->book));
    ck_assert(saves_open(&self->saves, self->game.world, database));
    game_add_monsters(&self->game, monsters);
    for (uint64_t tick = 0; tick < meter->ticks; tick++) {
        play_tick(self, tick);
        gauge_read(meter, tick, &self->book);
        if (self->host && (tick + 1) % (meter->ticks / GAUGE_STRETCHES) == 0)
            print_resident(tick + 1);
    }
    printf("# %u visits, %u entities, %u calls from clients\n", (unsigned)self->visits,
           (unsigned)ent_world_next_id(self->game.world), (unsigned)self->game.call_count);
    ck_assert_uint_ge(self->visits, (meter->ticks / (VISIT_TICKS + AWAY_TICKS) - 1) * self->seats);
    ck_assert_uint_gt(self->game.call_count, self->visits);
    for (uint32_t seat = 0; seat < self->seats; seat++)
        leave(&self->visitors[seat]);
    ck_assert(autosave_close(&self->saves.autosave));
    game_fini(&self->game);
    ck_assert_uint_eq(self->book.bytes, 0);
}

START_TEST(a_small_field_without_sockets)
{
    gauge meter = {.ticks = gauge_ticks(100000)};
    play(&(soak){.seats = 3}, &meter, 30, nullptr);
    gauge_expect_flat(&meter, 8192);
}
END_TEST

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

START_TEST(the_whole_field_over_enet_with_saves)
{
    gauge meter = {.ticks = gauge_ticks(5000)};
    char folder[] = "soak-XXXXXX", path[64];
    ck_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/players.db", folder);
    soak self = {.seats = 6, .host = open_host(MAX_CLIENTS)};
    play(&self, &meter, 90, path);
    close_host(self.host);
    ck_assert_int_eq(nftw(folder, remove_entry, 1, FTW_DEPTH), 0);
    gauge_expect_flat(&meter, 131072); /* the mean of a stretch swings with the visitors */
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("skirmish soak");
    TCase *small = tcase_create("small"), *whole = tcase_create("whole");
    tcase_set_timeout(small, 600);
    tcase_set_timeout(whole, 600);
    tcase_add_test(small, a_small_field_without_sockets);
    tcase_add_test(whole, the_whole_field_over_enet_with_saves);
    suite_add_tcase(suite, small);
    suite_add_tcase(suite, whole);
    return suite;
}
