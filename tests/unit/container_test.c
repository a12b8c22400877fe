/* Composite values send what changed. */
#include "rig.h"

#include <entdef/random.h>

static const char schema[] =
    "@struct Item { id: u32 = 77, count: u16 = 1, gems: list<u32, 3> = [1, 2, 3] }\n"
    "@struct Stats { motto: str = 'a long motto that stays', level: u8 }\n"
    "@variant Pose { idle, busy: Stats }\n"
    "@component Bag @all_clients {\n"
    "  items: list<Item, 200>, quests: map<str, Stats, 60>, grid: array<u16, 500>\n"
    "  stats: Stats, pose: Pose = busy(level=1)\n"
    "}\n"
    "@struct Slot { id: u64, count: u32, wear: u32 }\n"
    "@entity Hero { Bag, slots: list<Slot> @all_clients, rows: list<list<u16>> @all_clients }";

typedef struct slot {
    uint64_t id;
    uint32_t count, wear;
} slot;

static rig *game;
static ent_entity *hero;
static client *peers[2]; /* its owner, and another */

static ent_cursor at(const char *name)
{
    return ent_edit_named(hero, name);
}

static ent_status put_quest(int number)
{
    ent_text key = ent_text_of(arena_format(&game->memory, "q%d", number));
    return ent_map_put(at("Bag.quests"), &key, nullptr);
}

static ent_status remove_quest(int number)
{
    ent_text key = ent_text_of(arena_format(&game->memory, "q%d", number));
    return ent_map_remove(at("Bag.quests"), &key);
}

static void start(bool is_unreliable)
{
    game = rig_start(schema);
    hero = rig_create(game, "Hero");
    for (int i = 0; i < 200; i++)
        ck_assert_ok(ent_list_push(at("Bag.items"), nullptr));
    for (int i = 0; i < 60; i++)
        ck_assert_ok(put_quest(i));
    for (int i = 0; i < 2; i++)
        peers[i] = rig_join(game, (ent_witness_def){.unreliable = is_unreliable});
    ck_assert_ok(ent_witness_set_owned(peers[0]->witness, hero));
    ck_assert_ok(ent_witness_show(peers[1]->witness, hero, 0));
    rig_play(game, 3);
}

/* Plays a tick, in which each client gets at most that many bytes beyond an empty bundle's. */
static void expect_within(size_t bytes, bool is_unreliable)
{
    rig_play(game, 1);
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_le(peers[i]->tick_bytes, bytes + (is_unreliable ? 6 : 4) +
                                                    (ent_world_tick_count(game->world) > 127));
        ck_assert(
            packets_equal(rig_snapshot(game, hero, ENT_AUDIENCE_OWNER),
                          rig_snapshot(game, client_copy(peers[i], hero), ENT_AUDIENCE_OWNER)));
    }
}

static void set_count(size_t index, int count)
{
    ck_assert_ok(write_number(ent_edit_member(ent_edit_item(at("Bag.items"), index), 1), count));
}

START_TEST(one_count_in_a_200_item_inventory_adds_at_most_12_bytes)
{
    start(_i);
    for (size_t index = 0; index < 200; index++) {
        set_count(index, 60000);
        expect_within(12, _i);
    }
    rig_stop(game);
}
END_TEST

START_TEST(each_kind_of_container_sends_its_changed_part)
{
    start(_i);
    ck_assert_ok(write_number(ent_edit_item(at("Bag.grid"), 499), 5));
    expect_within(9, _i);
    ck_assert_ok(write_number(ent_edit_member(at("Bag.stats"), 1), 5));
    expect_within(7, _i);
    ck_assert_ok(write_number(ent_edit_member(ent_edit_member(at("Bag.pose"), 1), 1), 5));
    expect_within(8, _i);
    ck_assert_ok(ent_set_arm(at("Bag.pose"), 0, nullptr));
    expect_within(6, _i);
    ck_assert_ok(ent_list_remove(at("Bag.items"), 199));
    expect_within(8, _i);
    ck_assert_ok(ent_list_push(at("Bag.items"), nullptr));
    expect_within(11 + 19, _i);
    ck_assert_ok(write_number(ent_edit_member(ent_edit_item(at("Bag.quests"), 0), 1), 5));
    expect_within(11, _i);
    ck_assert_ok(remove_quest(59));
    ck_assert_ok(put_quest(100));
    expect_within(17 + 25, _i);
    rig_stop(game);
}
END_TEST

START_TEST(replacing_a_value_sends_the_difference_and_the_same_value_nothing)
{
    start(false);
    uint16_t grid[500] = {[250] = 9};
    ck_assert_ok(ent_set_items(at("Bag.grid"), grid, 500));
    expect_within(9, false);
    ck_assert_ok(ent_set_items(at("Bag.grid"), grid, 500));
    rig_play(game, 1);
    ck_assert_uint_eq(peers[0]->tick_bytes + peers[1]->tick_bytes, 0);
    rig_stop(game);
}
END_TEST

static void expect_packet_within_40_bytes()
{
    expect_within(40 - 7, true);
}

/* First by the list's own edits, then by writing all of it back. */
START_TEST(an_insert_or_removal_anywhere_in_a_long_list_is_a_packet_of_at_most_40_bytes)
{
    static const size_t places[] = {0, 1, 5000, 9999, 10000};
    static slot slots[10001], edited[10001];
    start(true);
    for (uint32_t i = 0; i < 10000; i++)
        slots[i] = (slot){i, i, i};
    ck_assert_ok(ent_set_items(at("slots"), slots, 10000));
    rig_play(game, 10);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        size_t index = places[i];
        memcpy(edited, slots, index * sizeof *slots);
        memcpy(edited + index + 1, slots + index, (10000 - index) * sizeof *slots);
        edited[index] = (slot){UINT64_MAX, 1, 2};
        ck_assert_ok(_i ? ent_set_items(at("slots"), edited, 10001)
                        : ent_list_insert(at("slots"), index, &edited[index]));
        expect_packet_within_40_bytes();
        edited[index].wear++;
        ck_assert_ok(_i ? ent_set_items(at("slots"), edited, 10001)
                        : ent_set(ent_edit_item(at("slots"), index), &edited[index]));
        expect_within(13, true);
        ck_assert_ok(_i ? ent_set_items(at("slots"), slots, 10000)
                        : ent_list_remove(at("slots"), index));
        expect_within(9, true);
    }
    rig_stop(game);
}
END_TEST

/* Plays a few ticks with no loss, in none of which a client gets more than that. */
static void expect_recovery_within(size_t bytes)
{
    for (int tick = 0; tick < 3; tick++) {
        rig_play(game, 1);
        ck_assert_uint_le(peers[0]->tick_bytes, bytes);
        ck_assert_uint_le(peers[1]->tick_bytes, bytes);
    }
    expect_within(0, true);
}

START_TEST(a_lost_patch_is_made_good_by_another_and_never_by_the_whole)
{
    start(true);
    set_count(3, 30);
    ck_assert_ok(ent_list_remove(at("Bag.items"), 0));
    rig_build(game);
    set_count(150, 31);
    expect_recovery_within(30);
    set_count(7, 32);
    rig_build(game);
    expect_recovery_within(20);
    rig_stop(game);
}
END_TEST

static void insert_or_remove(ent_random *random, ent_cursor list, const void *item)
{
    uint32_t count = ((const ent_list *)list.value)->count;
    if (count && ent_random_chance(random, 50))
        ck_assert_ok(ent_list_remove(list, ent_random_below(random, count)));
    else
        ck_assert_ok(ent_list_insert(list, ent_random_below(random, count + 1), item));
}

START_TEST(lists_within_lists_converge_under_loss_by_patches_alone)
{
    ent_random random = {.state = (uint64_t)_i};
    uint16_t numbers[20] = {};
    ent_list row = {.items = numbers, .count = 20};
    start(true);
    for (int i = 0; i < 150; i++)
        ck_assert_ok(ent_list_push(at("rows"), &row));
    rig_play(game, 5);
    for (uint16_t tick = 0; tick < 200; tick++) {
        numbers[0] = tick;
        insert_or_remove(&random, at("rows"), &row);
        insert_or_remove(&random, ent_edit_item(at("rows"), ent_random_below(&random, 60)), &tick);
        rig_build(game);
        for (int i = 0; i < 2; i++) {
            ck_assert_uint_le(peers[i]->tick_bytes, 1000);
            (ent_random_chance(&random, 30) ? client_deliver_reliable : client_deliver)(peers[i]);
        }
    }
    expect_recovery_within(1000);
    rig_stop(game);
}
END_TEST

START_TEST(a_map_whose_keys_keep_changing_stays_small_and_a_lagging_client_catches_up)
{
    start(true);
    size_t held = 0;
    for (int tick = 0; tick < 500; tick++) {
        ck_assert_ok(remove_quest(tick));
        ck_assert_ok(put_quest(tick + 60));
        rig_build(game);
        client_deliver(peers[0]);
        client_deliver_reliable(peers[1]);
        ck_assert_uint_le(peers[0]->tick_bytes, 52);
        held = tick == 200 ? ent_world_memory_use(game->world).values.bytes : held;
    }
    ck_assert_uint_le(ent_world_memory_use(game->world).values.bytes, held + 1000);
    rig_play(game, 3);
    expect_within(0, true);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("container");
    tcase_add_loop_test(tests, one_count_in_a_200_item_inventory_adds_at_most_12_bytes, 0, 2);
    tcase_add_loop_test(tests, each_kind_of_container_sends_its_changed_part, 0, 2);
    tcase_add_test(tests, replacing_a_value_sends_the_difference_and_the_same_value_nothing);
    tcase_add_loop_test(
        tests, an_insert_or_removal_anywhere_in_a_long_list_is_a_packet_of_at_most_40_bytes, 0, 2);
    tcase_add_test(tests, a_lost_patch_is_made_good_by_another_and_never_by_the_whole);
    tcase_add_loop_test(tests, lists_within_lists_converge_under_loss_by_patches_alone, 0, 4);
    tcase_add_test(tests,
                   a_map_whose_keys_keep_changing_stays_small_and_a_lagging_client_catches_up);
    Suite *suite = suite_create("container");
    suite_add_tcase(suite, tests);
    return suite;
}
