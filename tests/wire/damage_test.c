/* Packets that are cut short or forged, in both directions. */
#include "all_kinds_schema.h"
#include "rig.h"

typedef VEC(ent_packet) recording;

static void record_tick(rig *game, client *peer, recording *packets)
{
    rig_play(game, 1);
    for (size_t i = 0; i < peer->packets.count; i++)
        VEC_PUSH(&game->memory, *packets, peer->packets.items[i]);
}

static void edit_everything(ent_entity *entity, int round)
{
    ent_cursor items = ent_edit_named(entity, "All.items"),
               names = ent_edit_named(entity, "All.names");
    ent_text key = ent_text_of(round % 2 ? "a" : "c");
    move_to(entity, (float)round * 3, 0);
    set_number(entity, "All.yaw", round);
    set_number(entity, "All.tens", round * 100);
    set_number(entity, "All.h", round);
    ck_assert_ok(ent_set_text(ent_edit_member(ent_edit_item(items, 0), 1), key.chars));
    ck_assert_ok(round % 2 ? ent_list_push(items, nullptr) : ent_list_remove(items, 1));
    ck_assert_ok(ent_list_push(ent_edit_item(names, 1), nullptr));
    ent_status removed = ent_map_remove(names, &key);
    ck_assert_ok(removed ? ent_map_put(names, &key, nullptr)
                         : ent_map_put(names, &(ent_text){.chars = "z", .size = 1}, nullptr));
}

/* A game with every kind of packet and record. Bit 0 of `mode` is the lane, and bit 1 a schema. */
static recording record_game(rig *game, int mode, const char **client_text)
{
    recording packets = {};
    *client_text = mode & 2 ? arena_format(&game->memory, "%s\n@entity More { a: u8 @all_clients }",
                                           all_kinds_schema)
                            : all_kinds_schema;
    client *peer =
        rig_connect(game, (ent_witness_def){.radius = 50, .unreliable = mode & 1}, *client_text);
    ent_entity *hero = rig_create(game, "Full"), *other = rig_create(game, "Full");
    ck_assert_ok(ent_witness_set_owned(peer->witness, hero));
    for (int round = 0; round < 6; round++) {
        if (round == 2)
            ent_entity_destroy(other);
        if (round == 3)
            other = rig_create(game, "Full");
        if (round == 5)
            set_text(hero, "All.story", rig_text(game, 's', 1250));
        if (round > 0 && round < 5)
            edit_everything(round == 4 ? other : hero, round);
        record_tick(game, peer, &packets);
    }
    return packets;
}

static uint64_t hash_of(rig *game, const ent_replica *replica)
{
    uint64_t hash = 0;
    for (ent_entity *entity = nullptr;
         (entity = ent_world_next(ent_replica_world(replica), nullptr, entity));) {
        ent_packet bytes = rig_snapshot(game, entity, ENT_AUDIENCE_ALL);
        for (size_t i = 0; i < bytes.size; i++)
            hash = hash * 1000003 + bytes.bytes[i] + entity->id;
    }
    return hash;
}

static void count_callback(void *count, ent_entity *entity)
{
    *(int *)count += entity != nullptr;
}

static ent_replica *replay(const ent_schema *schema, const recording *packets, size_t count,
                           int *callbacks)
{
    ent_replica *replica = ent_replica_create(&(ent_replica_def){.schema = schema,
                                                                 .on_enter = count_callback,
                                                                 .on_leave = count_callback,
                                                                 .on_change = count_callback,
                                                                 .context = callbacks});
    ent_packet hello;
    ent_replica_next_packet(replica, &hello);
    for (size_t i = 0; i < count; i++) {
        if (ent_replica_receive(replica, packets->items[i].bytes, packets->items[i].size))
            ck_abort_msg("packet %zu was refused", i);
    }
    *callbacks = 0;
    return replica;
}

START_TEST(every_truncation_of_every_packet_is_refused_and_changes_nothing)
{
    rig *game = rig_start(all_kinds_schema);
    const char *client_text;
    recording packets = record_game(game, _i, &client_text);
    int callbacks = 0;
    ent_replica *replica = replay(rig_schema(game, client_text, true), &packets, 0, &callbacks);
    for (size_t i = 0; i < packets.count; i++) {
        ent_packet packet = packets.items[i];
        uint64_t before = hash_of(game, replica);
        callbacks = 0;
        for (size_t size = 0; size < packet.size; size++) {
            if (receive_exactly(replica, packet.bytes, size) == ENT_OK || callbacks ||
                hash_of(game, replica) != before)
                ck_abort_msg("%zu bytes of %s had an effect", size, rig_hex(game, packet));
        }
        ck_assert_status(receive_exactly(replica, packet.bytes, packet.size + 1),
                         ENT_ERR_MALFORMED);
        ck_assert_ok(receive_exactly(replica, packet.bytes, packet.size));
    }
    ck_assert_uint_ge(packets.count, 8);
    ck_assert_uint_eq(strlen(text_of(ent_replica_owned(replica), "All.story")), 1250);
    ent_replica_destroy(replica);
    rig_stop(game);
}
END_TEST

START_TEST(a_forged_byte_is_applied_whole_or_not_at_all)
{
    static const uint8_t flips[] = {0x01, 0x04, 0x80, 0xff};
    rig *game = rig_start(all_kinds_schema);
    const char *client_text;
    recording packets = record_game(game, _i, &client_text);
    const ent_schema *schema = rig_schema(game, client_text, true);
    int callbacks = 0, refused = 0;
    for (size_t i = 0; i < packets.count; i++) {
        ent_packet packet = packets.items[i];
        uint8_t *forged = (uint8_t *)arena_copy(&game->memory, packet.bytes, packet.size);
        for (size_t at = 0; at < packet.size; at++) {
            if (at && forged[at] == 's' && forged[at - 1] == 's')
                continue;
            ent_replica *replica = replay(schema, &packets, i, &callbacks);
            uint64_t before = hash_of(game, replica);
            forged[at] ^= flips[(at + (size_t)_i) % COUNT_OF(flips)];
            bool is_refused = receive_exactly(replica, forged, packet.size) != ENT_OK;
            forged[at] = packet.bytes[at];
            if (is_refused && (callbacks || hash_of(game, replica) != before))
                ck_abort_msg("byte %zu of %s was half applied", at, rig_hex(game, packet));
            refused += is_refused;
            for (size_t later = i + 1; later < packets.count; later++)
                ent_replica_receive(replica, packets.items[later].bytes, packets.items[later].size);
            ent_replica_destroy(replica);
        }
    }
    ck_assert_int_gt(refused, 100);
    rig_stop(game);
}
END_TEST

static const struct {
    const char *hex;
    ent_status status;
} answers[] = {
    {"", ENT_ERR_TRUNCATED},
    {"11", ENT_ERR_TRUNCATED},
    {"11 01", ENT_ERR_TRUNCATED},
    {"11 01 00", ENT_ERR_TRUNCATED},
    {"11 01 00 02 ff", ENT_ERR_TRUNCATED},
    {"11 01 00 01 ff 00", ENT_ERR_MALFORMED},
    {"11 02 00 01 ff", ENT_ERR_MALFORMED}, /* not sent yet */
    {"11 ff ff 01 ff", ENT_ERR_MALFORMED}, /* before the first */
    {"11 01 00 ff ff ff 7f", ENT_ERR_MALFORMED},
    {"12 01", ENT_ERR_MALFORMED},
    {"12 00", ENT_ERR_MALFORMED},
    {"13", ENT_ERR_MALFORMED},
    {"10 01 00 00 00 00 00 00 00 00", ENT_ERR_MALFORMED},
    {"01 ff 00", ENT_ERR_MALFORMED},
};

START_TEST(a_forged_acknowledgement_is_refused_and_harms_nobody)
{
    rig *game = rig_start(all_kinds_schema);
    ent_witness_def def = {.radius = 50, .unreliable = true};
    client *forger = rig_join(game, def), *honest = rig_join(game, def);
    ent_entity *full = rig_create(game, "Full");
    rig_build(game);
    ent_packet forged = rig_unhex(game, answers[_i].hex);
    ck_assert_status(ent_witness_receive(forger->witness, forged.bytes, forged.size),
                     answers[_i].status);
    ck_assert_uint_eq(ent_witness_get_stats(forger->witness).in_flight, 1);
    rig_play(game, 2);
    ck_assert(client_copy(forger, full) && client_copy(honest, full));
    rig_stop(game);
}
END_TEST

START_TEST(a_client_that_lies_in_valid_acknowledgements_misleads_only_itself)
{
    rig *game = rig_start(all_kinds_schema);
    ent_witness_def def = {.radius = 50, .max_packet_bytes = 100, .unreliable = true};
    client *liar = rig_join(game, def), *honest = rig_join(game, def);
    ent_entity *entities[4] = {};
    uint32_t random = 1;
    for (int tick = 0; tick < 400; tick++) {
        random = random * 1664525 + 1013904223;
        ent_entity **entity = &entities[random >> 30];
        if (!*entity || random >> 20 & 1) {
            ent_entity_destroy(*entity);
            *entity = rig_create(game, "Full");
        }
        set_number(*entity, "All.h", tick);
        rig_build(game);
        client_deliver(honest);
        for (size_t i = 0; i < liar->packets.count; i++) {
            const uint8_t *bytes = liar->packets.items[i].bytes;
            uint8_t ack[] = {0x11, bytes[1], bytes[2], 1, (uint8_t)(random >> 8)};
            ent_witness_receive(liar->witness, ack, sizeof ack);
            ent_witness_receive(liar->witness, (uint8_t[]){0x12, random >> 16 & 3}, 2);
        }
    }
    ck_assert_uint_gt(ent_witness_get_stats(liar->witness).lost_packets, 10);
    ent_witness_destroy(liar->witness);
    liar->witness = nullptr;
    rig_play(game, 3);
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        ck_assert(packets_equal(
            rig_snapshot(game, entities[i], ENT_AUDIENCE_OTHERS),
            rig_snapshot(game, client_copy(honest, entities[i]), ENT_AUDIENCE_OTHERS)));
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("damage");
    tcase_add_loop_test(tests, every_truncation_of_every_packet_is_refused_and_changes_nothing, 0,
                        4);
    tcase_add_loop_test(tests, a_forged_byte_is_applied_whole_or_not_at_all, 0, 4);
    tcase_add_loop_test(tests, a_forged_acknowledgement_is_refused_and_harms_nobody, 0,
                        (int)COUNT_OF(answers));
    tcase_add_test(tests, a_client_that_lies_in_valid_acknowledgements_misleads_only_itself);
    Suite *suite = suite_create("damage");
    suite_add_tcase(suite, tests);
    return suite;
}
