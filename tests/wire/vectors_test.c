/* The examples in runtime/core/protocol/README.md, read from the page and compared with what the
 * runtime says.
 */
#include "rig.h"
#include "value/patch.h"

#include <stdio.h>

/* The page from the first `marker` on. */
static const char *page_from(rig *game, const char *marker)
{
    enum {
        ROOM = 64 * 1024
    };
    char *page = arena_alloc(&game->memory, ROOM, 1);
    FILE *file = fopen("runtime/core/protocol/README.md", "rb");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(page, 1, ROOM - 1, file);
    fclose(file);
    const char *found = size ? strstr(page, marker) : nullptr;
    ck_assert_ptr_nonnull(found);
    return found + strlen(marker);
}

/* The text in the next pair of backquotes. */
static const char *next_code(rig *game, const char **page)
{
    const char *start = *page + strcspn(*page, "`") + 1;
    size_t size = strcspn(start, "`");
    *page = start + size + 1;
    return arena_copy(&game->memory, start, size);
}

START_TEST(values)
{
    rig *tools = rig_start("");
    const char *page = page_from(tools, "| type | value | bytes |");
    int count = 0;
    for (; strncmp(page, " |\n\n", 4) != 0; count++) {
        const char *type = next_code(tools, &page), *value = next_code(tools, &page);
        int size = (int)strcspn(type, "@");
        rig *game =
            rig_start(arena_format(&tools->memory, "@entity Box { held: %.*s = %s %s @own_client }",
                                   size, type, value, type + size));
        ent_packet bytes = rig_snapshot(game, rig_create(game, "Box"), ENT_AUDIENCE_OWNER);
        const char *expected = next_code(tools, &page);
        ck_assert_str_eq(rig_hex(game, bytes), expected);
        rig_stop(game);
    }
    ck_assert_int_eq(count, 8);
    rig_stop(tools);
}
END_TEST

static rig *start_example(rig *tools)
{
    const char *page = page_from(tools, "## An example\n\n``");
    return rig_start(next_code(tools, &page));
}

static void expect_packet(rig *game, ent_packet packet, const char **page)
{
    const char *expected = next_code(game, page);
    ck_assert_str_eq(rig_hex(game, packet), expected);
}

static void expect_tick(rig *game, client *peer, const char **page)
{
    rig_play(game, 1);
    ck_assert_uint_eq(peer->packets.count, 1);
    expect_packet(game, peer->packets.items[0], page);
}

START_TEST(a_conversation)
{
    rig *tools = rig_start(""), *game = start_example(tools);
    const char *page = page_from(tools, "| event | packet |");
    client *peer = rig_connect(game, (ent_witness_def){.radius = 50, .unreliable = true}, nullptr);
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){});
    expect_tick(game, peer, &page);

    ent_entity *hero = rig_create_at(game, "Hero", 20, 0);
    rig_build(game);
    ent_packet enter = peer->packets.items[0], ack;
    expect_packet(game, enter, &page);
    ck_assert_ok(ent_replica_receive(peer->replica, enter.bytes, enter.size));
    ck_assert(ent_replica_next_packet(peer->replica, &ack));
    expect_packet(game, ack, &page);
    ck_assert_ok(ent_witness_receive(peer->witness, ack.bytes, ack.size));

    move_to(hero, 19, -1);
    expect_tick(game, peer, &page);
    move_to(hero, 5, -1);
    expect_tick(game, peer, &page);
    ck_assert_ok(
        write_number(ent_edit_member(ent_edit_item(ent_edit_named(hero, "bag"), 0), 1), 9));
    set_number(hero, "hp", 3);
    expect_tick(game, peer, &page);
    ent_entity_destroy(hero);
    expect_tick(game, peer, &page);
    rig_stop(game);
    rig_stop(tools);
}
END_TEST

static void expect_patch(rig *game, ent_entity *box, uint64_t since, const char **page)
{
    uint8_t bytes[64];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    rig_build(game);
    ent_write_patch(&out, box, 0, since, true);
    expect_packet(game, (ent_packet){bytes, ent_writer_size(&out), ENT_LANE_RELIABLE}, page);
}

START_TEST(patches)
{
    rig *game = rig_start("@entity Box { numbers: list<u8> = [10, 11, 12, 13] @all_clients }");
    const char *page = page_from(game, "| edit | patch |");
    ent_entity *box = rig_create(game, "Box");
    ent_cursor numbers = ent_edit(box, 0);
    expect_patch(game, box, 0, &page);
    ent_history_start(box);
    ck_assert_ok(write_number(ent_edit_item(numbers, 2), 7));
    expect_patch(game, box, 1, &page);
    ck_assert_ok(ent_list_insert(numbers, 1, &(uint8_t){8}));
    expect_patch(game, box, 2, &page);
    ck_assert_ok(ent_list_remove(numbers, 0));
    expect_patch(game, box, 3, &page);
    expect_patch(game, box, 1, &page);
    expect_patch(game, box, 0, &page);
    rig_stop(game);
}
END_TEST

START_TEST(rotations)
{
    rig *game = rig_start("@entity Top { turn: quat @all_clients @volatile @quantize(0.001) }");
    const char *page = page_from(game, "| rotation |");
    client *peer = rig_join(game, (ent_witness_def){});
    ent_entity *top = rig_create(game, "Top");
    ck_assert_ok(ent_witness_set_owned(peer->witness, top));
    rig_play(game, 1);
    static const ent_quat turns[] = {{0, 0.6f, 0, 0.8f}, {0, 2, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        ck_assert_ok(ent_set(ent_edit(top, 0), &turns[i]));
        rig_play(game, 1);
        ent_packet sent = peer->packets.items[0];
        next_code(game, &page);
        expect_packet(game, (ent_packet){sent.bytes + 4, sent.size - 7, sent.lane}, &page);
    }
    rig_stop(game);
}
END_TEST

START_TEST(moves)
{
    rig *game = rig_start("@entity Dot { at: vec2 @all_clients @position @quantize(1) }");
    const char *page = page_from(game, "| it then moves to | packet |");
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ent_entity *dot = rig_create(game, "Dot");
    for (int x = 0; x <= 14; x += 2) {
        ck_assert_ok(
            ent_set(ent_edit(dot, 0), x < 14 ? &(ent_vec2){(float)x, 0} : &(ent_vec2){15, -5}));
        if (x < 12)
            rig_play(game, 1);
        else
            expect_tick(game, peer, &page);
    }
    ck_assert_mem_eq(value_of(client_copy(peer, dot), "at"), value_of(dot, "at"), sizeof(ent_vec2));
    rig_stop(game);
}
END_TEST

static bool weigh(const void *table, const ent_call *call)
{
    (void)table;
    return !ent_entity_answer(call->entity, call->index, call->ticket, &(uint16_t){300});
}

static void hear(const ent_reply *reply)
{
    ck_assert_ok(reply->status);
    ck_assert_uint_eq(*(const uint16_t *)reply->value, 300);
}

START_TEST(calls)
{
    rig *tools = rig_start("");
    const char *page = page_from(tools, "and state is unreliable:\n\n``");
    rig *game = rig_start(next_code(tools, &page));
    page = page_from(tools, "| call | packet |");
    client *peer = rig_connect(game, (ent_witness_def){.unreliable = true}, nullptr);
    ent_entity *bell = rig_create(game, "Bell");
    ck_assert_ok(ent_witness_set_owned(peer->witness, bell));
    rig_play(game, 1);
    ck_assert_ok(ent_entity_call(bell, 0, ENT_REACH_ONE, (const void *[]){&(uint16_t){3}}));
    rig_build(game);
    ent_packet packet = peer->packets.items[0];
    expect_packet(game, packet, &page);
    ck_assert_ok(ent_replica_receive(peer->replica, packet.bytes, packet.size));
    ent_text word = ent_text_of("hi");
    ck_assert_ok(
        ent_entity_call(client_copy(peer, bell), 1, ENT_REACH_ONE, (const void *[]){&word}));
    for (int i = 0; i < 2; i++) {
        ck_assert(ent_replica_next_packet(peer->replica, &packet));
        expect_packet(game, packet, &page);
    }
    ck_assert_ok(ent_world_add_handler(game->world, &(ent_handler){.run = weigh}));
    ck_assert_ok(ent_entity_ask(client_copy(peer, bell), 2, nullptr, (ent_asker){.run = hear}));
    ck_assert(ent_replica_next_packet(peer->replica, &packet));
    expect_packet(game, packet, &page);
    ck_assert_ok(ent_witness_receive(peer->witness, packet.bytes, packet.size));
    for (int i = 0; i < 3 && (!i || !peer->packets.count); i++)
        rig_play(game, 1);
    ck_assert_uint_eq(peer->packets.count, 1);
    expect_packet(game, peer->packets.items[0], &page);
    rig_stop(game);
    rig_stop(tools);
}
END_TEST

START_TEST(the_schema_and_its_fingerprint)
{
    rig *tools = rig_start(""), *game = start_example(tools);
    const char *page = page_from(tools, "The example's schema is");
    ent_packet expected = rig_unhex(game, next_code(game, &page));
    client *peer = rig_connect(game, (ent_witness_def){}, "@entity Other { a: u8 @all_clients }");
    rig_play(game, 1);
    ent_packet sent = peer->packets.items[1];
    ck_assert_str_eq(rig_hex(game, (ent_packet){sent.bytes + 6, sent.size - 6, sent.lane}),
                     rig_hex(game, expected));

    uint64_t hash = 14695981039346656037u;
    for (size_t i = 0; i < expected.size; i++)
        hash = (hash ^ expected.bytes[i]) * 1099511628211u;
    ck_assert(hash == game->schema->fingerprint);
    rig_stop(game);
    rig_stop(tools);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("vectors");
    tcase_add_test(tests, values);
    tcase_add_test(tests, a_conversation);
    tcase_add_test(tests, patches);
    tcase_add_test(tests, calls);
    tcase_add_test(tests, rotations);
    tcase_add_test(tests, moves);
    tcase_add_test(tests, the_schema_and_its_fingerprint);
    Suite *suite = suite_create("vectors");
    suite_add_tcase(suite, tests);
    return suite;
}
