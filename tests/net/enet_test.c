/* The ENet adapter, between a real server and a real client on loopback. */
#include <entdef/enet.h>

#include "check_main.h"
#include "link.h"
#include "net.h"

#include <stdlib.h>

enum {
    GAME_CHANNEL,
    RELIABLE_CHANNEL,
    UNRELIABLE_CHANNEL,
    CHANNELS,
    MAX_ROUNDS = 60000, /* of a millisecond or more */
    CRATE_COUNT = 200
};

typedef struct side {
    ENetHost *host;
    ent_enet_link link;
    uint32_t loss_percent, dice, dropped;
    uint32_t reliable, unreliable, others; /* packets received */
    size_t largest_unreliable;
} side;

typedef struct rig {
    side server, client;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
} rig;

static int ENET_CALLBACK lose_datagrams(ENetHost *host, ENetEvent *event)
{
    (void)event;
    side *end = host->peers[0].data;
    end->dice = end->dice * 1664525u + 1013904223u;
    bool is_lost = (end->dice >> 16) % 100 < end->loss_percent;
    end->dropped += is_lost;
    return is_lost;
}

static void open_side(side *end, uint32_t seed)
{
    ENetAddress address = {ENET_HOST_TO_NET_32(INADDR_LOOPBACK), 0};
    end->host = enet_host_create(&address, 1, CHANNELS, 0, 0);
    ck_assert_ptr_nonnull(end->host);
    end->host->peers[0].data = end;
    end->host->intercept = lose_datagrams;
    end->dice = seed;
    end->link = (ent_enet_link){end->host->peers, RELIABLE_CHANNEL, UNRELIABLE_CHANNEL, 0};
}

static void open_rig(rig *r)
{
    *r = (rig){};
    ck_assert_int_eq(enet_initialize(), 0);
    open_side(&r->server, 1);
    open_side(&r->client, 2);
    r->world = ent_world_create(&(ent_world_def){.schema = &link_schema});
    r->replica = ent_replica_create(&(ent_replica_def){.schema = &link_client_schema});
}

static void close_rig(rig *r)
{
    enet_host_destroy(r->server.host);
    enet_host_destroy(r->client.host);
    enet_deinitialize();
    ent_replica_destroy(r->replica);
    ent_world_destroy(r->world);
}

static void connect_rig(rig *r, size_t channel_count)
{
    enet_host_connect(r->client.host, &r->server.host->address, channel_count, 0);
    ENetPeer *peer = r->server.link.peer;
    for (int round = 0; peer->state != ENET_PEER_STATE_CONNECTED; round++) {
        ck_assert_int_lt(round, MAX_ROUNDS);
        ENetEvent event;
        enet_host_service(r->client.host, &event, 1);
        enet_host_service(r->server.host, &event, 1);
    }
    /* ENet must not give up on a run of bad luck, nor drop what a test has not asked it to. */
    enet_peer_timeout(peer, 1024, 100000, 100000);
    enet_peer_timeout(r->client.link.peer, 1024, 100000, 100000);
    peer->packetThrottleDeceleration = r->client.link.peer->packetThrottleDeceleration = 0;
}

static void watch(rig *r, ent_witness_def def)
{
    def.radius = 100;
    def.timeout_ticks = def.timeout_ticks ? def.timeout_ticks : MAX_ROUNDS;
    r->witness = ent_witness_create(r->world, &def);
    ent_witness_set_viewpoint(r->witness, &(ent_viewpoint){});
}

static void start(rig *r, ent_witness_def def)
{
    open_rig(r);
    connect_rig(r, CHANNELS);
    watch(r, def);
}

/* Counts the packet, and checks that its channel and its flags agree. */
static bool take(side *end, const ENetEvent *event)
{
    ck_assert_int_eq(event->type, ENET_EVENT_TYPE_RECEIVE);
    if (!ent_enet_carries(&end->link, event)) {
        end->others++;
        return false;
    }
    bool is_reliable = event->packet->flags & ENET_PACKET_FLAG_RELIABLE;
    ck_assert_int_eq(event->channelID,
                     is_reliable ? end->link.reliable_channel : end->link.unreliable_channel);
    ++*(is_reliable ? &end->reliable : &end->unreliable);
    if (!is_reliable && event->packet->dataLength > end->largest_unreliable)
        end->largest_unreliable = event->packet->dataLength;
    return true;
}

static void serve_client(rig *r)
{
    for (ENetEvent event; enet_host_service(r->client.host, &event, 0) > 0;) {
        if (take(&r->client, &event))
            ck_assert_int_eq(ent_enet_replica_receive(r->replica, event.packet), ENT_OK);
        enet_packet_destroy(event.packet);
    }
    ck_assert_int_eq(ent_enet_replica_send(&r->client.link, r->replica), ENT_OK);
    enet_host_flush(r->client.host);
}

static ent_status tick_server(rig *r)
{
    for (ENetEvent event; enet_host_service(r->server.host, &event, 1) > 0;) {
        if (take(&r->server, &event))
            ck_assert_int_eq(ent_enet_witness_receive(r->witness, event.packet), ENT_OK);
        enet_packet_destroy(event.packet);
    }
    ck_assert_int_eq(ent_world_tick(r->world), ENT_OK);
    ent_status status = ent_enet_witness_send(&r->server.link, r->witness);
    enet_host_flush(r->server.host);
    return status;
}

static void step(rig *r)
{
    ck_assert_int_eq(tick_server(r), ENT_OK);
    serve_client(r);
}

static bool replica_matches(const rig *r)
{
    const ent_world *copy = ent_replica_world(r->replica);
    for (link_crate *crate = nullptr; (crate = link_crate_next(r->world, crate)) != nullptr;) {
        const link_client_crate *seen = link_client_crate_find(copy, link_crate_id(crate));
        if (!seen || link_client_crate_get_count(seen) != link_crate_get_count(crate))
            return false;
        ent_bytes sent = link_crate_get_cargo(crate), got = link_client_crate_get_cargo(seen);
        if (sent.size != got.size || (sent.size && memcmp(sent.data, got.data, sent.size) != 0))
            return false;
    }
    return ent_world_entity_count(copy) == ent_world_entity_count(r->world);
}

static void converge(rig *r)
{
    for (int round = 0; !replica_matches(r); round++) {
        ck_assert_int_lt(round, MAX_ROUNDS);
        step(r);
    }
}

static void add_crates(rig *r)
{
    for (uint32_t i = 0; i < CRATE_COUNT; i++)
        link_crate_set_count(link_crate_create(r->world), i + 1);
}

static void churn(rig *r, int ticks)
{
    for (int tick = 0; tick < ticks; tick++) {
        link_crate_destroy(link_crate_next(r->world, nullptr));
        link_crate_create(r->world);
        for (link_crate *crate = nullptr; (crate = link_crate_next(r->world, crate)) != nullptr;)
            link_crate_set_count(crate, link_crate_get_count(crate) * 31 + 7);
        step(r);
    }
}

static void load(link_crate *crate, size_t size)
{
    uint8_t *cargo = malloc(size);
    ck_assert_ptr_nonnull(cargo);
    for (size_t i = 0; i < size; i++)
        cargo[i] = (uint8_t)(i % 251);
    ck_assert_int_eq(link_crate_set_cargo(crate, cargo, size), ENT_OK);
    free(cargo);
}

START_TEST(converges_under_loss)
{
    const uint32_t loss_percent[] = {0, 20, 60};
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    add_crates(&r);
    converge(&r);
    r.server.loss_percent = r.client.loss_percent = loss_percent[_i];
    churn(&r, 100);
    converge(&r);
    ck_assert_uint_eq(r.client.reliable, 1); /* the welcome */
    ck_assert_uint_gt(r.server.unreliable, 0);
    ck_assert_int_eq(ent_witness_get_stats(r.witness).lost_packets > 0, _i > 0);
    close_rig(&r);
}
END_TEST

START_TEST(a_reliable_witness_uses_one_lane)
{
    rig r;
    start(&r, (ent_witness_def){});
    add_crates(&r);
    converge(&r);
    r.client.loss_percent = 10;
    churn(&r, 50);
    converge(&r);
    ck_assert_uint_gt(r.client.dropped, 0);
    ck_assert_uint_eq(r.client.unreliable + r.server.unreliable, 0);
    close_rig(&r);
}
END_TEST

START_TEST(a_value_larger_than_a_packet_arrives_under_loss)
{
    const uint8_t channels[][2] = {{RELIABLE_CHANNEL, UNRELIABLE_CHANNEL}, {0, 0}};
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    r.server.link.reliable_channel = r.client.link.reliable_channel = channels[_i][0];
    r.server.link.unreliable_channel = r.client.link.unreliable_channel = channels[_i][1];
    add_crates(&r);
    converge(&r);
    r.server.loss_percent = r.client.loss_percent = 10;
    load(link_crate_create(r.world), 50000);
    converge(&r);
    ck_assert_uint_gt(r.client.dropped, 0);
    ck_assert_uint_gt(r.client.reliable, 50000 / 1200);
    close_rig(&r);
}
END_TEST

static bool arrives_as_reliable(rig *r, size_t size)
{
    ENetPacket *packet = enet_packet_create(nullptr, size, ENET_PACKET_FLAG_UNSEQUENCED);
    memset(packet->data, 0, size);
    ck_assert_int_eq(enet_peer_send(r->server.link.peer, GAME_CHANNEL, packet), 0);
    ENetEvent event = {};
    for (int round = 0; event.type != ENET_EVENT_TYPE_RECEIVE; round++) {
        ck_assert_int_lt(round, MAX_ROUNDS);
        enet_host_flush(r->server.host);
        enet_host_service(r->client.host, &event, 1);
    }
    bool is_reliable = event.packet->flags & ENET_PACKET_FLAG_RELIABLE;
    enet_packet_destroy(event.packet);
    return is_reliable;
}

/* ENet itself is the oracle: one byte more, and it changes the packet's kind. */
START_TEST(max_packet_bytes_is_exactly_what_enet_leaves_whole)
{
    const uint32_t mtus[] = {1300, ENET_PROTOCOL_MINIMUM_MTU, 1300};
    rig r;
    open_rig(&r);
    r.client.host->mtu = r.client.link.peer->mtu = mtus[_i];
    r.server.host->checksum = r.client.host->checksum = _i == 2 ? enet_crc32 : nullptr;
    connect_rig(&r, CHANNELS);
    uint32_t most = ent_enet_max_packet_bytes(r.server.link.peer);
    ck_assert_uint_eq(most, mtus[_i] - (_i == 2 ? 32 : 28));
    ck_assert(!arrives_as_reliable(&r, most));
    ck_assert(arrives_as_reliable(&r, most + 1));

    watch(&r, (ent_witness_def){.unreliable = true, .max_packet_bytes = most});
    add_crates(&r);
    converge(&r);
    ck_assert_uint_eq(r.client.reliable, 1);
    ck_assert_uint_gt(r.client.largest_unreliable, most - 40);
    close_rig(&r);
}
END_TEST

START_TEST(an_oversized_packet_is_refused_on_the_unreliable_lane_alone)
{
    rig r;
    start(&r, (ent_witness_def){.unreliable = true, .max_packet_bytes = 4000});
    add_crates(&r);
    serve_client(&r);
    ent_status status = ENT_OK;
    for (int round = 0; round < MAX_ROUNDS && !status; round++)
        status = tick_server(&r);
    ck_assert_int_eq(status, ENT_ERR_TOO_LONG);
    ck_assert_uint_le(ent_enet_queued_bytes(r.server.link.peer), 3); /* the welcome */
    close_rig(&r);

    start(&r, (ent_witness_def){.max_packet_bytes = 4000});
    add_crates(&r);
    converge(&r);
    close_rig(&r);
}
END_TEST

START_TEST(the_end_of_enets_unreliable_numbers_makes_nothing_reliable)
{
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    r.server.link.peer->channels[UNRELIABLE_CHANNEL].outgoingUnreliableSequenceNumber = 0xfffe;
    add_crates(&r);
    converge(&r);
    ck_assert_uint_gt(r.client.unreliable, 2);
    ck_assert_uint_eq(r.client.reliable, 1);
    close_rig(&r);
}
END_TEST

START_TEST(what_the_throttle_drops_is_sent_again)
{
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    add_crates(&r);
    converge(&r);
    for (int tick = 0; tick < 30; tick++) {
        r.server.link.peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE / 2;
        churn(&r, 1);
    }
    converge(&r);
    ck_assert_uint_eq(r.client.dropped, 0);
    ck_assert_uint_gt(ent_witness_get_stats(r.witness).lost_packets, 0);
    close_rig(&r);
}
END_TEST

START_TEST(a_stalled_client_costs_a_bounded_queue)
{
    const uint32_t limits[][2] = {{8000, 8000}, {0, 128 * 1024}};
    rig r;
    start(&r, (ent_witness_def){.unreliable = _i});
    link_crate *crate = link_crate_create(r.world);
    converge(&r);
    r.server.link.max_queued_bytes = limits[_i][0];
    load(crate, 300000);
    ck_assert_int_eq(tick_server(&r), ENT_OK);
    uint64_t built = ent_witness_get_stats(r.witness).bytes;
    for (uint32_t tick = 0; tick < 50; tick++) {
        link_crate_set_count(crate, tick);
        ck_assert_int_eq(tick_server(&r), ENT_OK);
        size_t queued = ent_enet_queued_bytes(r.server.link.peer);
        ck_assert_uint_ge(queued, limits[_i][1]);
        ck_assert_uint_lt(queued, limits[_i][1] + 1200);
    }
    ck_assert_uint_eq(ent_witness_get_stats(r.witness).bytes, built);
    converge(&r);
    close_rig(&r);
}
END_TEST

/* The library may be 1.3.18 when the headers were 1.3.17's, so this queues as the former does. */
START_TEST(reliable_data_counts_in_the_list_that_a_later_enet_keeps_it_in)
{
    ENetPeer peer = {};
    ENetList *third_list = (ENetList *)((char *)&peer + offsetof(ENetPeer, acknowledgements)) + 2;
    enet_list_clear(third_list);
    enet_list_clear(&peer.outgoingCommands);
    ENetOutgoingCommand reliable = {.fragmentLength = 1000}, unreliable = {.fragmentLength = 7};
    reliable.command.header.command =
        ENET_PROTOCOL_COMMAND_SEND_RELIABLE | (unsigned)ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
    enet_list_insert(enet_list_end(third_list), &reliable);
    enet_list_insert(enet_list_end(third_list), &unreliable);
    ck_assert_uint_eq(ent_enet_queued_bytes(&peer), 1000);
}
END_TEST

START_TEST(the_games_own_packets_are_left_to_it)
{
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    enet_peer_send(r.server.link.peer, GAME_CHANNEL,
                   enet_packet_create("hello", 5, ENET_PACKET_FLAG_RELIABLE));
    ck_assert_uint_eq(ent_enet_queued_bytes(r.server.link.peer), 5);
    add_crates(&r);
    converge(&r);
    ck_assert_uint_eq(r.client.others, 1);
    ENetEvent event = {ENET_EVENT_TYPE_RECEIVE, r.client.link.peer, RELIABLE_CHANNEL, 0, nullptr};
    ck_assert(!ent_enet_carries(&r.server.link, &event));
    event.type = ENET_EVENT_TYPE_DISCONNECT;
    ck_assert(!ent_enet_carries(&r.client.link, &event));
    close_rig(&r);
}
END_TEST

START_TEST(an_unusable_peer_is_reported_and_takes_nothing)
{
    rig r;
    open_rig(&r);
    watch(&r, (ent_witness_def){});
    ck_assert_int_eq(ent_enet_replica_send(&r.client.link, r.replica), ENT_ERR_STATE);
    ck_assert_int_eq(ent_enet_witness_send(&(ent_enet_link){}, r.witness), ENT_ERR_STATE);
    connect_rig(&r, CHANNELS - 1);
    ck_assert_int_eq(ent_enet_replica_send(&r.client.link, r.replica), ENT_ERR_ARGUMENT);
    ck_assert_int_eq(ent_enet_witness_send(&r.server.link, r.witness), ENT_ERR_ARGUMENT);
    r.server.link.unreliable_channel = r.client.link.unreliable_channel = GAME_CHANNEL;
    add_crates(&r);
    converge(&r);
    r.server.host->maximumPacketSize = 10;
    add_crates(&r);
    ck_assert_int_eq(tick_server(&r), ENT_ERR_IO);
    close_rig(&r);
}
END_TEST

START_TEST(a_silent_client_is_reported)
{
    rig r;
    start(&r, (ent_witness_def){.timeout_ticks = 5});
    for (int tick = 0; tick < 4; tick++)
        ck_assert_int_eq(tick_server(&r), ENT_OK);
    for (int tick = 0; tick < 4; tick++)
        tick_server(&r);
    ck_assert_int_eq(tick_server(&r), ENT_ERR_TIMEOUT);
    close_rig(&r);
}
END_TEST

START_TEST(a_repeat_is_no_failure_and_junk_is)
{
    rig r;
    start(&r, (ent_witness_def){.unreliable = true});
    link_crate *crate = link_crate_create(r.world);
    converge(&r);
    link_crate_set_count(crate, 9);
    ent_world_tick(r.world);
    ent_packet bundle;
    ck_assert(ent_witness_next_packet(r.witness, &bundle));
    ENetPacket *packet = enet_packet_create(bundle.bytes, bundle.size, 0);
    ck_assert_int_eq(ent_enet_replica_receive(r.replica, packet), ENT_OK);
    ck_assert(replica_matches(&r));
    ck_assert_int_eq(ent_replica_receive(r.replica, bundle.bytes, bundle.size), ENT_ERR_STALE);
    ck_assert_int_eq(ent_enet_replica_receive(r.replica, packet), ENT_OK);
    packet->data[0] = 0xee;
    ck_assert_int_eq(ent_enet_replica_receive(r.replica, packet), ENT_ERR_MALFORMED);
    ck_assert_int_eq(ent_enet_witness_receive(r.witness, packet), ENT_ERR_MALFORMED);
    enet_packet_destroy(packet);
    close_rig(&r);
}
END_TEST

START_TEST(a_stray_datagram_does_not_stop_the_demos)
{
    static char junk[ENET_PROTOCOL_MAXIMUM_MTU + 1];
    rig r;
    start(&r, (ent_witness_def){});
    ENetHost *host = r.server.host;
    ENetBuffer datagram = {.data = junk, .dataLength = sizeof junk};
    ck_assert_int_eq(enet_socket_send(r.client.host->socket, &host->address, &datagram, 1),
                     sizeof junk);
    ck_assert_int_eq(service(host, &(ENetEvent){}, 10), 0);
    ENetSocket good = host->socket;
    host->socket = ENET_SOCKET_NULL;
    ck_assert_int_eq(service(host, &(ENetEvent){}, 0), -1);
    host->socket = good;
    add_crates(&r);
    converge(&r);
    close_rig(&r);
}
END_TEST

static size_t enet_allocations_left, enet_blocks;

static void *ENET_CALLBACK scarce_malloc(size_t size)
{
    if (enet_allocations_left-- == 0)
        return nullptr;
    enet_blocks++;
    return malloc(size);
}

static void ENET_CALLBACK counted_free(void *memory)
{
    enet_blocks -= memory != nullptr;
    free(memory);
}

static void ENET_CALLBACK carry_on()
{
}

/* For the packet, for its bytes, and for its place in the queue. */
START_TEST(a_send_for_which_enet_has_no_memory_says_so)
{
    enet_allocations_left = SIZE_MAX;
    enet_initialize_with_callbacks(ENET_VERSION,
                                   &(ENetCallbacks){scarce_malloc, counted_free, carry_on});
    rig r;
    start(&r, (ent_witness_def){});
    size_t blocks = enet_blocks;
    enet_allocations_left = (size_t)_i;
    ck_assert_int_eq(ent_enet_replica_send(&r.client.link, r.replica), ENT_ERR_MEMORY);
    ck_assert_uint_eq(enet_blocks, blocks);
    close_rig(&r);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("enet");
    TCase *tests = tcase_create("enet");
    tcase_add_loop_test(tests, converges_under_loss, 0, 3);
    tcase_add_test(tests, a_reliable_witness_uses_one_lane);
    tcase_add_loop_test(tests, a_value_larger_than_a_packet_arrives_under_loss, 0, 2);
    tcase_add_loop_test(tests, max_packet_bytes_is_exactly_what_enet_leaves_whole, 0, 3);
    tcase_add_test(tests, an_oversized_packet_is_refused_on_the_unreliable_lane_alone);
    tcase_add_test(tests, the_end_of_enets_unreliable_numbers_makes_nothing_reliable);
    tcase_add_test(tests, what_the_throttle_drops_is_sent_again);
    tcase_add_loop_test(tests, a_stalled_client_costs_a_bounded_queue, 0, 2);
    tcase_add_test(tests, reliable_data_counts_in_the_list_that_a_later_enet_keeps_it_in);
    tcase_add_test(tests, the_games_own_packets_are_left_to_it);
    tcase_add_test(tests, an_unusable_peer_is_reported_and_takes_nothing);
    tcase_add_test(tests, a_silent_client_is_reported);
    tcase_add_test(tests, a_repeat_is_no_failure_and_junk_is);
    tcase_add_loop_test(tests, a_send_for_which_enet_has_no_memory_says_so, 0, 3);
    tcase_add_test(tests, a_stray_datagram_does_not_stop_the_demos);
    suite_add_tcase(suite, tests);
    return suite;
}
