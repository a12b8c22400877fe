/* Composite values send what changed. */
#include "rig.h"

static const char schema[] =
    "@struct Item { id: u32 = 77, count: u16 = 1, gems: list<u32, 3> = [1, 2, 3] }\n"
    "@struct Stats { motto: str = 'a long motto that stays', level: u8 }\n"
    "@variant Pose { idle, busy: Stats }\n"
    "@component Bag @all_clients {\n"
    "  items: list<Item, 200>, quests: map<str, Stats, 60>, grid: array<u16, 500>\n"
    "  stats: Stats, pose: Pose = busy(level=1)\n"
    "}\n"
    "@entity Hero { Bag }";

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
    return ent_map_put(at("Bag.quests"), &key, NULL);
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
        ck_assert_ok(ent_list_push(at("Bag.items"), NULL));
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
        ck_assert_uint_le(peers[i]->tick_bytes, bytes + (is_unreliable ? 5 : 3));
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
        expect_within(9, _i);
    }
    rig_stop(game);
}
END_TEST

START_TEST(each_kind_of_container_sends_its_changed_part)
{
    start(_i);
    ck_assert_ok(write_number(ent_edit_item(at("Bag.grid"), 499), 5));
    expect_within(8, _i);
    ck_assert_ok(write_number(ent_edit_member(at("Bag.stats"), 1), 5));
    expect_within(6, _i);
    ck_assert_ok(write_number(ent_edit_member(ent_edit_member(at("Bag.pose"), 1), 1), 5));
    expect_within(7, _i);
    ck_assert_ok(ent_set_arm(at("Bag.pose"), 0, NULL));
    expect_within(5, _i);
    ck_assert_ok(ent_list_remove(at("Bag.items"), 199));
    expect_within(6, _i);
    ck_assert_ok(ent_list_push(at("Bag.items"), NULL));
    expect_within(8 + 19, _i);
    ck_assert_ok(write_number(ent_edit_member(ent_edit_item(at("Bag.quests"), 0), 1), 5));
    expect_within(10, _i);
    ck_assert_ok(remove_quest(59));
    ck_assert_ok(put_quest(100));
    expect_within(15 + 25, _i);
    rig_stop(game);
}
END_TEST

START_TEST(replacing_a_value_sends_the_difference_and_undoing_sends_nothing)
{
    start(false);
    uint16_t grid[500] = {[250] = 9};
    ck_assert_ok(ent_set_items(at("Bag.grid"), grid, 500));
    expect_within(8, false);
    set_count(5, 2);
    set_count(5, 1);
    rig_play(game, 1);
    ck_assert_uint_eq(peers[0]->tick_bytes + peers[1]->tick_bytes, 0);
    rig_stop(game);
}
END_TEST

START_TEST(a_lost_patch_is_covered_by_the_next_and_never_by_the_whole)
{
    start(true);
    set_count(3, 30);
    ck_assert_ok(ent_list_remove(at("Bag.items"), 199));
    rig_build(game);
    set_count(150, 31);
    expect_within(16, true);
    expect_within(0, true);
    set_count(7, 32);
    rig_build(game);
    rig_play(game, 1);
    expect_within(8, true);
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
        ck_assert_uint_le(peers[0]->tick_bytes, 50);
        held = tick == 200 ? ent_world_memory_use(game->world).sync.bytes : held;
    }
    ck_assert_uint_le(ent_world_memory_use(game->world).sync.bytes, held + 1000);
    rig_play(game, 3);
    expect_within(0, true);
    rig_stop(game);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("container");
    tcase_add_loop_test(tests, one_count_in_a_200_item_inventory_adds_at_most_12_bytes, 0, 2);
    tcase_add_loop_test(tests, each_kind_of_container_sends_its_changed_part, 0, 2);
    tcase_add_test(tests, replacing_a_value_sends_the_difference_and_undoing_sends_nothing);
    tcase_add_test(tests, a_lost_patch_is_covered_by_the_next_and_never_by_the_whole);
    tcase_add_test(tests,
                   a_map_whose_keys_keep_changing_stays_small_and_a_lagging_client_catches_up);
    Suite *suite = suite_create("container");
    suite_add_tcase(suite, tests);
    return suite;
}
