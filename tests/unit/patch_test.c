/* What value/patch.h promises. These tests stand in for the server: they choose what each patch
 * starts from, and which patches arrive. */
#include "rig.h"

#include "value/patch.h"

#include <entdef/random.h>

static const char schema[] =
    "@enum Slot: u8 { head, hand, tail @fallback(hand), foot }\n"
    "@struct Item { id: u16, shine: u8, gems: list<u8, 5>, note: str }\n"
    "@variant Prize { nothing, item: Item, pile: list<Item>,\n"
    "  rare: list<u8> @fallback(nothing), heap: list<Item> @fallback(pile) }\n"
    "@entity Box {\n"
    "  numbers: list<u32> @all_clients, items: list<Item> @all_clients,\n"
    "  rows: list<list<list<i16>>> @all_clients, worn: map<Slot, list<Item>> @all_clients,\n"
    "  named: map<str, map<i8, Prize>> @all_clients, grid: array<list<u8>, 3> @all_clients,\n"
    "  prize: Prize @all_clients, hp: u8 @all_clients,\n"
    "}";

/* Whatever may differ between two schemas does. */
static const char other_schema[] =
    "@enum Slot: u16 { foot, hand, head }\n"
    "@struct Item { note: str, gems: optional<list<u16>>, id: u32, weight: u8 = 3 }\n"
    "@variant Prize { nothing, pile: list<Item>, item: Item }\n"
    "@entity Box {\n"
    "  prize: Prize @all_clients, numbers: optional<list<u64>> @all_clients,\n"
    "  items: list<Item> @all_clients, rows: list<list<list<i32>>> @all_clients,\n"
    "  worn: map<Slot, list<Item>> @all_clients, hp: u8 @all_clients,\n"
    "  named: map<str, map<i16, Prize>> @all_clients, grid: list<list<u8>> @all_clients,\n"
    "}";

enum {
    NUMBERS,
    ITEMS,
    ROWS,
    NAMED = 4,
    PATCHED_COUNT = 7,
    HP = 7
};

static rig *game;
static ent_entity *box;
static uint8_t bytes[1 << 20];

static uint64_t tick()
{
    ck_assert_ok(ent_world_tick(game->world));
    return ent_world_tick_count(game->world);
}

/* A bundle with one record, of that property and then of hp. */
static ent_packet bundle(uint32_t bit, uint64_t since, bool is_enter)
{
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    if (is_enter)
        ent_write_bytes(&out, "\x01\x7f\xff\x01\x00\x01\x00", 7);
    else
        ent_write_bytes(&out, "\x01\x7f\x00", 3);
    bool has_hp = number_of(box, "hp") != 0;
    ent_write_byte(&out, (1u + has_hp) << 5);
    ent_write_byte(&out, bit);
    if (has_hp)
        ent_write_byte(&out, HP);
    ent_write_patch(&out, box, bit, since, true);
    if (has_hp)
        ent_write_byte(&out, (uint32_t)number_of(box, "hp"));
    ent_write_bytes(&out, "\xff\x00", 2);
    ck_assert_ok(out.status);
    return (ent_packet){bytes, ent_writer_size(&out), ENT_LANE_RELIABLE};
}

static ent_status receive(client *peer, ent_packet packet)
{
    return receive_exactly(peer->replica, packet.bytes, packet.size);
}

/* Returns the bundle's size. */
static size_t send(client *peer, uint32_t bit, uint64_t since)
{
    ent_packet packet = bundle(bit, since, false);
    ck_assert_ok(receive(peer, packet));
    return packet.size;
}

static client *join(const char *schema_text)
{
    client *peer = rig_connect(game, (ent_witness_def){}, schema_text);
    rig_play(game, 2);
    ck_assert_ok(receive(peer, bundle(NUMBERS, 0, true)));
    return peer;
}

static void start(uint32_t count)
{
    game = rig_start(schema);
    box = rig_create(game, "Box");
    for (uint32_t i = 0; i < count; i++)
        ck_assert_ok(ent_list_push(ent_edit(box, NUMBERS), &i));
    tick();
    ent_history_start(box);
}

static void insert(size_t index, uint32_t number)
{
    ck_assert_ok(ent_list_insert(ent_edit(box, NUMBERS), index, &number));
}

static const char *name_of(uint32_t bit)
{
    return box->type->layout->properties[bit].name;
}

static bool are_equal(ent_entity *a, ent_entity *b, uint32_t bit)
{
    ent_cursor left = ent_edit_named(a, name_of(bit)), right = ent_edit_named(b, name_of(bit));
    return ent_value_equal(left.type, left.value, right.value);
}

static bool is_current(client *peer, uint32_t bit)
{
    return are_equal(box, client_copy(peer, box), bit);
}

/* Edits for a tick. Now and then the world's allocator refuses. */
static void stir(ent_random *random, bool is_scarce)
{
    if (is_scarce && ent_random_chance(random, 20)) {
        game->book.fail_at = game->book.calls + 1 + ent_random_below(random, 3);
        game->book.stays_out = ent_random_chance(random, 50);
    }
    for (uint32_t edits = ent_random_below(random, 12); edits; edits--) {
        ent_status status =
            ent_random_edit(random, ent_edit(box, ent_random_below(random, PATCHED_COUNT)));
        ck_assert(status == ENT_OK ||
                  (status == ENT_ERR_MEMORY && ledger_has_refused(&game->book)));
    }
    game->book.fail_at = 0;
}

/* `witness` is sent each value whole, and so shows what `peer` should hold. */
static void check_patch(client *peer, client *witness, uint32_t bit, uint64_t since, uint64_t *held)
{
    int changes = peer->changes;
    ent_packet before = rig_snapshot(game, client_copy(peer, box), ENT_AUDIENCE_OWNER);
    send(peer, bit, since);
    if (peer->changes == changes)
        ck_assert(
            packets_equal(before, rig_snapshot(game, client_copy(peer, box), ENT_AUDIENCE_OWNER)));
    if (peer->changes == changes && since > *held)
        return;
    send(witness, bit, 0);
    ck_assert(are_equal(client_copy(peer, box), client_copy(witness, box), bit));
    *held = ent_world_tick_count(game->world);
}

START_TEST(a_patch_suits_whoever_holds_any_tick_since_and_harms_nobody_else)
{
    ent_random random = {.state = (uint64_t)_i, .large_bytes = 300};
    start(300);
    const char *text = _i % 2 ? other_schema : schema;
    client *peer = join(text), *witness = join(text);
    uint64_t held[PATCHED_COUNT] = {}, first = ent_world_tick_count(game->world);
    for (int round = 0; round < 400; round++) {
        stir(&random, _i % 4 >= 2);
        uint64_t now = tick();
        uint32_t bit = ent_random_below(&random, PATCHED_COUNT);
        uint64_t since = now - ent_random_below(&random, 12);
        if (ent_random_chance(&random, 50))
            since = held[bit];
        check_patch(peer, witness, bit, since < first ? 0 : since, &held[bit]);
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_patch_after_a_lost_one_is_skipped_and_the_rest_of_its_bundle_is_not)
{
    start(100);
    client *peer = join(nullptr);
    uint64_t first = tick();
    insert(0, 7);
    uint64_t second = tick();
    insert(50, 8);
    tick();
    send(peer, NUMBERS, second);
    ck_assert_int_eq(peer->changes, 0);
    set_number(box, "hp", 9);
    send(peer, NUMBERS, second);
    ck_assert(number_of(client_copy(peer, box), "hp") == 9);
    ck_assert_uint_eq(((const ent_list *)value_of(client_copy(peer, box), "numbers"))->count, 100);
    for (int repeat = 0; repeat < 2; repeat++) {
        ck_assert_uint_le(send(peer, NUMBERS, first), 30);
        ck_assert(is_current(peer, NUMBERS));
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_value_that_was_never_sent_or_has_entered_again_takes_no_patch)
{
    start(100);
    client *peer = join(nullptr);
    uint64_t since = tick();
    insert(0, 7);
    ck_assert_ok(ent_list_push(ent_edit(box, ITEMS), nullptr));
    tick();
    send(peer, ITEMS, since);
    ck_assert(!is_current(peer, ITEMS));

    ent_packet damaged = bundle(ROWS, 0, true);
    damaged.size--;
    ck_assert_status(receive(peer, damaged), ENT_ERR_TRUNCATED);
    send(peer, NUMBERS, since);
    ck_assert(is_current(peer, NUMBERS));

    since = tick();
    insert(0, 8);
    tick();
    ck_assert_ok(receive(peer, bundle(NUMBERS, since, true)));
    send(peer, NUMBERS, since);
    ck_assert(!is_current(peer, NUMBERS));
    rig_stop(game);
}
END_TEST

START_TEST(a_bundle_that_fails_neither_changes_nor_moves_a_list)
{
    start(1000);
    client *peer = join(nullptr);
    const ent_list *held = value_of(client_copy(peer, box), "numbers"), before = *held;
    uint64_t since = tick();
    for (uint32_t i = 0; i < 900; i++)
        insert(3, i);
    tick();
    ent_packet packet = bundle(NUMBERS, since, false);
    packet.size--;
    ck_assert_status(receive(peer, packet), ENT_ERR_TRUNCATED);
    ck_assert(held->items == before.items && held->count == before.count);
    send(peer, NUMBERS, since);
    ck_assert(is_current(peer, NUMBERS) && held->items != before.items);
    rig_stop(game);
}
END_TEST

static const void *item_of(ent_entity *entity, size_t index)
{
    ent_cursor list = ent_edit_named(entity, "numbers");
    return ent_edit_item(list.type->kind == ENT_KIND_LIST ? list : ent_edit_item(list, 0), index)
        .value;
}

START_TEST(an_edit_near_the_head_of_a_long_list_leaves_the_rest_in_place)
{
    start(10000);
    client *peer = join(_i ? other_schema : nullptr);
    ent_entity *copy = client_copy(peer, box);
    const void *last = nullptr, *last_copy = nullptr;
    for (uint32_t round = 0; round < 1200; round++) {
        uint64_t since = tick();
        if (round / 300 % 2)
            insert(round % 5, round);
        else
            ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), round % 5));
        tick();
        send(peer, NUMBERS, since);
        size_t index = ((const ent_list *)value_of(box, "numbers"))->count - 1;
        if (round > 300) /* the first insert may have wanted more spare room */
            ck_assert(item_of(box, index) == last && item_of(copy, index) == last_copy);
        last = item_of(box, index);
        last_copy = item_of(copy, index);
        ck_assert_uint_eq(*(const uint32_t *)last, 9999);
    }
    ck_assert(_i || is_current(peer, NUMBERS));
    rig_stop(game);
}
END_TEST

START_TEST(a_long_list_keeps_its_order_wherever_it_is_edited)
{
    static uint32_t model[8000];
    ent_random random = {.state = (uint64_t)_i};
    uint32_t count = 0;
    start(0);
    for (uint32_t round = 0; round < 8000; round++) {
        bool is_insert = !count || ent_random_chance(&random, round / 2000 % 2 ? 35 : 80);
        uint32_t places = count + is_insert, index = ent_random_below(&random, places);
        if (_i % 3 == (is_insert ? 1 : 2))
            index /= 100;
        else if (_i)
            index = places - 1 - index / 100;
        uint32_t *at = model + index;
        memmove(at + is_insert, at + !is_insert, (places - 1 - index) * sizeof *at);
        count = is_insert ? count + 1 : count - 1;
        if (is_insert)
            insert(index, *at = round);
        else
            ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), index));
        const ent_list *list = value_of(box, "numbers");
        ck_assert(list->count == count && memcmp(list->items, model, count * sizeof *at) == 0);
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_value_that_has_come_and_gone_is_not_sent)
{
    start(100);
    client *peer = join(nullptr);
    uint64_t since = tick();
    insert(5, 0x51515151);
    ck_assert_ok(ent_set(ent_edit_item(ent_edit(box, NUMBERS), 9), &(uint32_t){0x51515151}));
    tick();
    ck_assert_ok(ent_set(ent_edit_item(ent_edit(box, NUMBERS), 9), &(uint32_t){1}));
    ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), 5));
    tick();
    size_t size = send(peer, NUMBERS, since);
    ck_assert(size < 25 && !memchr(bytes, 0x51, size) && is_current(peer, NUMBERS));
    rig_stop(game);
}
END_TEST

START_TEST(a_receiver_far_behind_gets_what_changed_or_else_the_shorter_whole)
{
    start(100);
    client *peer = join(nullptr);
    uint64_t since = tick();
    for (uint32_t round = 0; round < 2000; round++, tick())
        ck_assert_ok(ent_set(ent_edit_item(ent_edit(box, NUMBERS), round % 2), &round));
    ck_assert_uint_le(send(peer, NUMBERS, since + 1), 30);
    ck_assert(is_current(peer, NUMBERS));

    since = tick();
    for (uint32_t round = 0; round < 100; round++, tick()) {
        ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), 0));
        insert(99, round);
    }
    size_t size = send(peer, NUMBERS, since);
    ck_assert(size == bundle(NUMBERS, 0, false).size && is_current(peer, NUMBERS));
    rig_stop(game);
}
END_TEST

static const char *key_of(int number)
{
    return arena_format(&game->memory, "%05d", number);
}

/* Thousands of changed parts, by index, by number and by text, and receivers of every age. */
START_TEST(large_containers_are_patched_from_far_back)
{
    ent_random random = {.state = (uint64_t)_i};
    start(30000);
    for (int i = 0; i < 3000; i++)
        ck_assert_ok(
            ent_map_put(ent_edit(box, NAMED), &(ent_text){.chars = key_of(i), 5}, nullptr));
    client *peer = join(nullptr);
    uint64_t held = tick();
    send(peer, NUMBERS, 0);
    send(peer, NAMED, 0);
    for (uint32_t round = 1; round <= 1500; round++) {
        ent_cursor numbers = ent_edit(box, NUMBERS), named = ent_edit(box, NAMED);
        uint32_t index = ent_random_below(&random, _i ? 600 : 20000);
        ent_text key = {.chars = key_of((int)ent_random_below(&random, 1000)), 5};
        insert(ent_random_below(&random, _i ? 600 : 20000), round);
        for (uint32_t i = round % 100 ? 1 : 90; i; i--)
            ck_assert_ok(ent_list_remove(numbers, index));
        for (uint32_t i = 0; i < 8; i++)
            ck_assert_ok(ent_set(ent_edit_item(numbers, index + 3 * (size_t)i), &round));
        if (ent_map_remove(named, &key) == ENT_ERR_NOT_FOUND)
            ck_assert_ok(ent_map_put(named, &key, nullptr));
        uint64_t now = tick();
        if (now - held < 150 && !ent_random_chance(&random, 2))
            continue;
        ck_assert_uint_le(send(peer, NUMBERS, held), 15000);
        ck_assert_uint_le(send(peer, NAMED, held), 3000);
        ck_assert(is_current(peer, NUMBERS) && is_current(peer, NAMED));
        held = now;
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_history_stays_small_however_long_it_runs)
{
    start(10000);
    ent_random random = {.state = 1};
    size_t before = ent_world_memory_use(game->world).values.bytes;
    for (uint32_t round = 0; round < 20000; round++, tick()) {
        ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), ent_random_below(&random, 10000)));
        insert(ent_random_below(&random, 10000), round);
    }
    ck_assert_uint_le(ent_world_memory_use(game->world).values.bytes, before + 200000);
    rig_stop(game);
}
END_TEST

START_TEST(writes_that_note_nothing_arrive_beside_those_that_do)
{
    start(100);
    client *peer = join(nullptr);
    ent_packet saved = rig_snapshot(game, box, ENT_AUDIENCE_ALL);
    uint64_t since = tick();
    insert(0, 1);
    if (_i) {
        ent_reader in = ent_reader_of(saved.bytes, saved.size);
        ck_assert_ok(ent_decode(box, ENT_AUDIENCE_ALL, &in));
    } else {
        ((uint32_t *)((const ent_list *)value_of(box, "numbers"))->items)[60] = 5;
        ent_mark(box, NUMBERS);
    }
    insert(90, 2);
    tick();
    send(peer, NUMBERS, since);
    ck_assert(is_current(peer, NUMBERS));
    rig_stop(game);
}
END_TEST

START_TEST(an_edit_with_no_memory_for_a_history_still_arrives)
{
    start(100);
    client *peer = join(nullptr);
    for (uint32_t round = 0; round < 4; round++) {
        uint64_t since = tick();
        game->book.fail_at = round ? 0 : game->book.calls + 1 + (size_t)_i;
        game->book.stays_out = true;
        ck_assert_ok(ent_list_remove(ent_edit(box, NUMBERS), 3));
        ck_assert(round || ledger_has_refused(&game->book));
        game->book.fail_at = 0;
        tick();
        size_t size = send(peer, NUMBERS, since);
        ck_assert(is_current(peer, NUMBERS) && (round < 2 || size < 20));
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_cursor_too_deep_for_its_path_replaces_what_holds_it)
{
    enum {
        DEPTH = 10,
        WIDTH = 130
    };
    game = rig_start("@entity Box { deep: list<list<list<list<list<list<list<list<list<list<u8>>>>>"
                     ">>>>> @all_clients, hp: u8 }");
    box = rig_create(game, "Box");
    ent_cursor at = ent_edit(box, 0);
    for (int depth = 0; depth < DEPTH; depth++, at = ent_edit_item(at, WIDTH - 1)) {
        for (int i = 0; i < WIDTH; i++)
            ck_assert_ok(ent_list_push(at, nullptr));
    }
    tick();
    ent_history_start(box);
    client *peer = join(nullptr);
    uint64_t since = tick();
    ck_assert_ok(ent_set(at, &(uint8_t){5}));
    tick();
    ck_assert_uint_le(send(peer, 0, since), 4 * (size_t)WIDTH);
    ck_assert(is_current(peer, 0));
    rig_stop(game);
}
END_TEST

START_TEST(patches_cannot_grow_a_value_past_the_clients_limit)
{
    start(0);
    client peer = {.replica = ent_replica_create(&(ent_replica_def){rig_schema(game, schema, true),
                                                                    .max_value_bytes = 1000})};
    ck_assert(ent_replica_next_packet(peer.replica, &(ent_packet){}));
    ck_assert_ok(receive(&peer, rig_unhex(game, "05 02 00")));
    ck_assert_ok(receive(&peer, bundle(ITEMS, 0, true)));
    ent_cursor items = ent_edit(box, ITEMS);
    size_t item_bytes = items.type->item->size + 60, most = 1000 / item_bytes;
    for (size_t round = 0; round <= 3 * most; round++) {
        uint64_t since = tick();
        if (round >= most && round < 3 * most)
            ck_assert_ok(ent_list_remove(items, 0));
        ck_assert_ok(ent_list_insert(items, 0, nullptr));
        ck_assert_ok(
            ent_set_text(ent_edit_member(ent_edit_item(items, 0), 3), rig_text(game, 'x', 60)));
        tick();
        ent_packet packet = bundle(ITEMS, since, false);
        ck_assert_uint_le(packet.size, 90);
        ck_assert_status(receive(&peer, packet), round < 3 * most ? ENT_OK : ENT_ERR_LIMIT);
    }
    ent_replica_destroy(peer.replica);
    rig_stop(game);
}
END_TEST

/* Each is for a list of three numbers at version 0. */
START_TEST(splices_that_do_not_add_up_are_refused)
{
    static const struct {
        const char *patch;
        ent_status status;
    } cases[] = {
        {"3e 02 03 0d 18 09 00 00 00", ENT_OK},
        {"3e 02 03 11 20 09 00 00 00", ENT_ERR_MALFORMED}, /* an insert past the end */
        {"3e 02 03 0d 00 09 00 00 00", ENT_ERR_MALFORMED}, /* the new item has no step */
        {"16 02 02 0c", ENT_ERR_MALFORMED},                /* a removal past the end */
        {"1e 02 02 06 03", ENT_ERR_MALFORMED},             /* and of too many */
        {"1e 02 02 02 01", ENT_ERR_MALFORMED},             /* several that are one */
        {"1e 05 02 02 00 02", ENT_ERR_MALFORMED},          /* older than the base */
        {"16 03 02 02 00", ENT_ERR_MALFORMED},             /* a base before version 0 */
        {"1e 02 02 00 00", ENT_ERR_MALFORMED},             /* another size than it says */
        {"2e 02 02 03 80 80 40", ENT_ERR_TRUNCATED},       /* a million items, and no bytes */
        {"16 02 82 10", ENT_ERR_LIMIT},                    /* 1,025 splices */
    };
    start(3);
    client *peer = join(nullptr);
    for (size_t i = sizeof cases / sizeof *cases; i--;) {
        const char *hex = arena_format(&game->memory, "01 7f 00 20 00 %s ff 00", cases[i].patch);
        ck_assert_msg(receive(peer, rig_unhex(game, hex)) == cases[i].status, "%s", hex);
        ck_assert(is_current(peer, NUMBERS) == (cases[i].status != ENT_OK));
    }
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("patch");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_patch_suits_whoever_holds_any_tick_since_and_harms_nobody_else, 0,
                        24);
    tcase_add_test(tests, a_patch_after_a_lost_one_is_skipped_and_the_rest_of_its_bundle_is_not);
    tcase_add_test(tests, a_value_that_was_never_sent_or_has_entered_again_takes_no_patch);
    tcase_add_test(tests, a_bundle_that_fails_neither_changes_nor_moves_a_list);
    tcase_add_loop_test(tests, an_edit_near_the_head_of_a_long_list_leaves_the_rest_in_place, 0, 2);
    tcase_add_loop_test(tests, a_long_list_keeps_its_order_wherever_it_is_edited, 0, 4);
    tcase_add_test(tests, a_value_that_has_come_and_gone_is_not_sent);
    tcase_add_test(tests, a_receiver_far_behind_gets_what_changed_or_else_the_shorter_whole);
    tcase_add_loop_test(tests, large_containers_are_patched_from_far_back, 0, 2);
    tcase_add_test(tests, a_history_stays_small_however_long_it_runs);
    tcase_add_loop_test(tests, writes_that_note_nothing_arrive_beside_those_that_do, 0, 2);
    tcase_add_loop_test(tests, an_edit_with_no_memory_for_a_history_still_arrives, 0, 2);
    tcase_add_test(tests, a_cursor_too_deep_for_its_path_replaces_what_holds_it);
    tcase_add_test(tests, patches_cannot_grow_a_value_past_the_clients_limit);
    tcase_add_test(tests, splices_that_do_not_add_up_are_refused);
    Suite *suite = suite_create("patch");
    suite_add_tcase(suite, tests);
    return suite;
}
