/* Handles, defaults, getters and the setters of single values. */
#include "awkward.h"
#include "skirmish.h"
#include "suite.h"

#include <math.h>

START_TEST(numbers_start_at_their_defaults)
{
    fixture f = fixture_create();
    const kinds_thing *thing = f.thing;
    ck_assert(kinds_thing_get_flag(thing));
    ck_assert_int_eq(kinds_thing_get_tiny(thing), -128);
    ck_assert(kinds_thing_get_big(thing) == INT64_MIN);
    ck_assert(kinds_thing_get_top(thing) == UINT64_MAX);
    ck_assert(kinds_thing_get_ratio(thing) == (float)0.1F);
    ck_assert(kinds_thing_get_zero(thing) == 0 && signbit(kinds_thing_get_zero(thing)));
    ck_assert(kinds_thing_get_exact(thing) == (double)1e300);
    ck_assert(kinds_thing_get_huge(thing) == UINT64_MAX && KINDS_HUGE_TOP == UINT64_MAX);
    ck_assert(kinds_thing_get_deep(thing) == INT64_MIN);
    ck_assert_int_eq(kinds_thing_get_health_mood(thing), 3);
    ck_assert(kinds_thing_get_spot(thing).z == 3 && kinds_thing_get_turn(thing).w == 1);
    ck_assert(kinds_thing_get_frame(thing).m[4] == 1 && kinds_thing_get_frame(thing).m[5] == 0);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(constants_are_carried_over)
{
    const ent_vec3 up = KINDS_UP;
    ck_assert(up.x == 0 && up.y == 1);
    ck_assert_int_eq(KINDS_LIMIT - KINDS_LOW, 10);
    ck_assert_double_eq(KINDS_HALF, 0.5);
    ck_assert_str_eq(KINDS_MOTTO, "say \"what?\?!\"");
    ck_assert_int_eq(KINDS_MOOD_FIRE_BALL, 4);
}
END_TEST

START_TEST(integer_setters_check_compare_and_mark)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ASSERT_MARKS(t, KINDS_THING_BIT_HEALTH_HP, kinds_thing_set_health_hp(t, 1000));
    ASSERT_CLEAN(t, ENT_OK, kinds_thing_set_health_hp(t, 1000));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_health_hp(t, 1001));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_health_hp(t, -1));
    ck_assert_int_eq(kinds_thing_get_health_hp(t), 1000);
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_tiny(t, 6));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_top(t, 9));
    ASSERT_MARKS(t, KINDS_THING_BIT_TOP, kinds_thing_set_top(t, 10));
    ASSERT_MARKS(t, KINDS_THING_BIT_WHOLE, kinds_thing_set_whole(t, 255));
    ASSERT_MARKS(t, KINDS_THING_BIT_FLAG, kinds_thing_set_flag(t, false));
    ASSERT_MARKS(t, KINDS_THING_BIT_LEDGER, kinds_thing_set_ledger(t, 77));
    ck_assert_int_eq(kinds_thing_read_base(t)->root.ledger, 77);
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_health_mood(t, 0));
    ASSERT_MARKS(t, KINDS_THING_BIT_HEALTH_MOOD, kinds_thing_set_health_mood(t, KINDS_MOOD_SAD));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_huge(t, UINT32_MAX));
    ASSERT_MARKS(t, KINDS_THING_BIT_FRIEND, kinds_thing_set_friend(t, kinds_thing_id(t)));
    ck_assert_ptr_eq(kinds_thing_find(f.world, kinds_thing_get_friend(t)), t);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(float_setters_compare_bits_and_refuse_nan_in_a_range)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ASSERT_MARKS(t, KINDS_THING_BIT_ZERO, kinds_thing_set_zero(t, 0.0F));
    ASSERT_MARKS(t, KINDS_THING_BIT_ZERO, kinds_thing_set_zero(t, NAN));
    ASSERT_CLEAN(t, ENT_OK, kinds_thing_set_zero(t, NAN));
    ASSERT_MARKS(t, KINDS_THING_BIT_RATIO, kinds_thing_set_ratio(t, 3.1416F));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_ratio(t, nextafterf(3.1416F, 4)));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_ratio(t, NAN));
    ASSERT_MARKS(t, KINDS_THING_BIT_EXACT, kinds_thing_set_exact(t, 0.25));
    ASSERT_MARKS(t, KINDS_THING_BIT_SPOT, kinds_thing_set_spot(t, (ent_vec3){1, 2, -10}));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_spot(t, (ent_vec3){1, 2, 11}));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_thing_set_spot(t, (ent_vec3){1, NAN, 0}));
    ASSERT_MARKS(t, KINDS_THING_BIT_FRAME, kinds_thing_set_frame(t, (ent_mat3){.m[8] = 2}));
    ck_assert(kinds_thing_get_spot(t).z == -10 && kinds_thing_get_frame(t).m[8] == 2);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(a_range_may_be_open_at_either_end)
{
    fixture f = fixture_create();
    kinds_gauge *g = kinds_gauge_create(f.world);
    ck_assert(kinds_gauge_get_debt(g) == -INT64_C(5000000000));
    ck_assert_int_eq(ent_world_tick(f.world), ENT_OK);
    ASSERT_MARKS(g, KINDS_GAUGE_BIT_ABOVE, kinds_gauge_set_above(g, INFINITY));
    ASSERT_CLEAN(g, ENT_ERR_RANGE, kinds_gauge_set_above(g, -1));
    ASSERT_CLEAN(g, ENT_ERR_RANGE, kinds_gauge_set_above(g, NAN));
    ASSERT_MARKS(g, KINDS_GAUGE_BIT_BELOW, kinds_gauge_set_below(g, -INFINITY));
    ASSERT_CLEAN(g, ENT_ERR_RANGE, kinds_gauge_set_below(g, 1));
    ASSERT_MARKS(g, KINDS_GAUGE_BIT_ANY, kinds_gauge_set_any(g, -INFINITY));
    ASSERT_CLEAN(g, ENT_ERR_RANGE, kinds_gauge_set_any(g, NAN));
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(text_and_bytes)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ck_assert_str_eq(kinds_thing_get_name(t), "h\xc3\xa9ro");
    ck_assert_str_eq(kinds_thing_get_story(t), "");
    ck_assert_mem_eq(kinds_thing_get_blob(t).data, "xyz", 3);
    ck_assert_uint_eq(kinds_thing_get_key(t).size, 2);
    ASSERT_CLEAN(t, ENT_ERR_TOO_LONG, kinds_thing_set_name(t, "sixsix"));
    ASSERT_MARKS(t, KINDS_THING_BIT_NAME, kinds_thing_set_name(t, "fives"));
    ASSERT_MARKS(t, KINDS_THING_BIT_STORY, kinds_thing_set_story(t, "once"));
    ASSERT_CLEAN(t, ENT_ERR_TOO_LONG, kinds_thing_set_key(t, "abcd", 4));
    ASSERT_MARKS(t, KINDS_THING_BIT_KEY, kinds_thing_set_key(t, "a\0c", 3));
    ASSERT_MARKS(t, KINDS_THING_BIT_BLOB, kinds_thing_set_blob(t, nullptr, 0));
    ck_assert_str_eq(kinds_thing_get_name(t), "fives");
    ck_assert_str_eq(kinds_thing_get_story(t), "once");
    ck_assert_mem_eq(kinds_thing_get_key(t).data, "a\0c", 3);
    ck_assert_uint_eq(kinds_thing_get_blob(t).size, 0);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(handles_cast_find_and_iterate)
{
    fixture f = fixture_create();
    kinds_squire *squire = kinds_squire_create(f.world);
    ent_entity *entity = kinds_knight_entity(squire);
    ck_assert_ptr_eq(entity->type, &kinds_squire_entity_type);
    ck_assert_uint_eq(entity->type->id, KINDS_SQUIRE_TYPE_ID);
    ck_assert_str_eq(kinds_knight_get_name(squire), "boy");
    ck_assert_ptr_eq(kinds_thing_from(entity), kinds_knight_as_thing(squire));
    ck_assert_ptr_null(kinds_ghost_from(entity));
    ck_assert_ptr_null(kinds_ghost_from(nullptr));
    ck_assert_ptr_null(kinds_squire_find(f.world, kinds_thing_id(f.thing)));
    ck_assert_uint_eq(kinds_thing_id(nullptr), 0);
    ck_assert_ptr_eq(kinds_squire_next(f.world, nullptr), squire);
    ck_assert_ptr_null(kinds_squire_next(f.world, squire));
    int count = 0;
    for (kinds_root *at = nullptr; (at = kinds_root_next(f.world, at)) != nullptr;)
        count++;
    ck_assert_int_eq(count, 2);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(destroy_returns_its_status)
{
    fixture f = fixture_create();
    ent_id id = kinds_thing_id(f.thing);
    ck_assert_int_eq(kinds_thing_destroy(f.thing), ENT_OK);
    ck_assert_ptr_null(kinds_thing_find(f.world, id));
    ck_assert_int_eq(kinds_thing_destroy(f.thing), ENT_ERR_STATE);
    ck_assert_int_eq(kinds_thing_destroy(nullptr), ENT_ERR_STATE);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(code_for_a_parent_runs_on_its_child)
{
    fixture f = fixture_create();
    kinds_knight *knight = kinds_knight_create(f.world);
    kinds_root *root = kinds_knight_as_root(knight);
    ck_assert_int_eq(ent_world_tick(f.world), ENT_OK);
    ASSERT_MARKS(knight, KINDS_KNIGHT_BIT_AGE, kinds_root_set_age(root, 40));
    ASSERT_MARKS(knight, KINDS_KNIGHT_BIT_LEDGER, kinds_root_set_ledger(root, 41));
    ck_assert_int_eq(kinds_knight_get_age(knight), 40);
    ck_assert_int_eq(kinds_knight_get_ledger(knight), 41);
    ck_assert_uint_eq(kinds_knight_get_rank(knight), 3);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(one_component_handle_serves_every_instance)
{
    fixture f = fixture_create();
    kinds_knight *k = kinds_knight_create(f.world);
    ck_assert_int_eq(ent_world_tick(f.world), ENT_OK);
    kinds_health right = kinds_knight_part_right(k);
    kinds_health left = kinds_frail_as_health(kinds_knight_part_left(k));
    ck_assert_int_eq(kinds_health_get_hp(right), 50);
    ck_assert_int_eq(kinds_health_get_hp(left), 5);
    ASSERT_MARKS(k, KINDS_KNIGHT_BIT_RIGHT_HP, kinds_health_set_hp(right, 11));
    ASSERT_CLEAN(k, ENT_ERR_RANGE, kinds_health_set_hp(left, 11));
    ASSERT_MARKS(k, KINDS_KNIGHT_BIT_LEFT_HP, kinds_health_set_hp(left, 10));
    ASSERT_MARKS(k, KINDS_KNIGHT_BIT_LEFT_SAVINGS, kinds_health_set_savings(left, 8));
    ASSERT_MARKS(k, KINDS_KNIGHT_BIT_RIGHT_SCARS, kinds_health_push_scars(right, 6));
    ck_assert_uint_eq(kinds_knight_get_left_savings(k), 8);
    ck_assert_uint_eq(kinds_knight_get_right_savings(k), 4);
    ck_assert_uint_eq(kinds_knight_get_right_scars(k)->items[1], 6);

    const int32_t expected[] = {100, 10, 11, 100};
    for (uint32_t nth = 0; nth < 4; nth++)
        ck_assert_int_eq(kinds_health_get_hp(kinds_health_of(kinds_knight_entity(k), nth)),
                         expected[nth]);
    ck_assert_ptr_null(kinds_health_entity(kinds_health_of(kinds_knight_entity(k), 4)));
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(a_client_reads_what_the_server_encodes)
{
    fixture f = fixture_create();
    kinds_knight *knight = kinds_knight_create(f.world);
    ck_assert_int_eq(kinds_knight_set_left_hp(knight, 9), ENT_OK);
    ck_assert_int_eq(kinds_knight_set_open_secret(knight, 12), ENT_OK);
    ck_assert_int_eq(kinds_knight_put_quests(knight, 5, "middle"), ENT_OK);
    uint8_t bytes[1024];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ck_assert_int_eq(kinds_knight_encode(knight, ENT_AUDIENCE_OWNER, &out), ENT_OK);

    ent_world *world = ent_world_create(&(ent_world_def){.schema = &kinds_client_schema});
    kinds_client_knight *copy =
        kinds_client_knight_from(ent_entity_create(world, &kinds_client_knight_entity_type));
    ent_reader in = ent_reader_of(bytes, ent_writer_size(&out));
    ck_assert_int_eq(kinds_client_knight_decode(copy, ENT_AUDIENCE_OWNER, &in), ENT_OK);
    ck_assert_int_eq(kinds_client_knight_get_left_hp(copy), 9);
    ck_assert_uint_eq(kinds_client_open_get_secret(kinds_client_knight_part_open(copy)), 12);
    ck_assert_str_eq(kinds_client_thing_find_quests(kinds_client_knight_as_thing(copy), 5),
                     "middle");
    kinds_client_health left = kinds_client_frail_as_health(kinds_client_knight_part_left(copy));
    ck_assert_int_eq(kinds_client_health_get_hp(left), 9);
    ck_assert_int_eq(KINDS_CLIENT_KNIGHT_ALIAS_LEFT_HP, KINDS_KNIGHT_ALIAS_LEFT_HP);
    ent_world_destroy(world);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(serializers_fit_their_maximum_sizes)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &skirmish_schema});
    skirmish_monster *wolf = skirmish_wolf_create(world), *copy = skirmish_monster_create(world);
    uint8_t bytes[SKIRMISH_MONSTER_MAX_BYTES_ALL];
    ck_assert_int_eq(skirmish_monster_set_name(wolf, "twenty bytes of name"), ENT_OK);
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ck_assert_int_eq(skirmish_monster_encode(wolf, ENT_AUDIENCE_ALL, &out), ENT_OK);
    ent_reader in = ent_reader_of(bytes, ent_writer_size(&out));
    ck_assert_int_eq(skirmish_monster_decode(copy, ENT_AUDIENCE_ALL, &in), ENT_OK);
    ck_assert_int_eq(skirmish_monster_get_health_hp(copy), 40);

    ck_assert_int_eq(ent_world_tick(world), ENT_OK);
    ck_assert_int_eq(skirmish_monster_set_bite(wolf, 9), ENT_OK);
    out = ent_writer_of(bytes, sizeof bytes);
    ck_assert_int_eq(skirmish_monster_encode_dirty(wolf, ENT_AUDIENCE_CELL, &out), ENT_OK);
    in = ent_reader_of(bytes, ent_writer_size(&out));
    ck_assert_int_eq(skirmish_monster_decode_dirty(copy, ENT_AUDIENCE_CELL, &in), ENT_OK);
    ck_assert_int_eq(skirmish_monster_get_bite(copy), 9);
    ent_world_destroy(world);
}
END_TEST

START_TEST(awkward_names_stay_apart)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &awkward_schema});
    awkward_Npc *npc = awkward_NPC_as_Npc(awkward_NPC_create(world));
    ck_assert_int_eq(ent_world_tick(world), ENT_OK);
    ASSERT_MARKS(npc, AWKWARD_Npc_BIT_ID, awkward_Npc_set_ID(npc, 20));
    ck_assert_int_eq(awkward_Npc_get_id(npc), 8);
    ck_assert_int_eq(awkward_Npc_get_default(npc), 7);
    ck_assert_int_eq(awkward_Npc_get_Stats_id(npc), 1);
    ck_assert_int_eq(awkward_Npc_get_Stats_ID(npc), 2);
    ck_assert_int_eq(awkward_Npc_get_STATS_id(npc), 3);
    ck_assert_int_eq(awkward_Npc_get_case(npc), AWKWARD_CASE_On);
    const awkward_words *words = awkward_Npc_get_words(npc);
    ck_assert(words->default_2 == 1 && words->default_ == 2 && words->class_ == 3);
    ck_assert(words->errno_ == 4 && words->id == 5 && words->ID_ == 6 && words->true_);
    ck_assert_str_eq(awkward_RoomBase_entity_type.name, "RoomBase");
    ck_assert_ptr_eq(awkward_RoomEntity_entity_type.parent, &awkward_room_entity_type);
    ck_assert_str_eq(awkward_client_room_entity_type.name, "Room");
    ck_assert_int_eq(AWKWARD_LIMIT - AWKWARD_limit, 1);
    ent_world_destroy(world);
}
END_TEST

TCase *accessors_case()
{
    TCase *tests = tcase_create("accessors");
    tcase_add_test(tests, numbers_start_at_their_defaults);
    tcase_add_test(tests, constants_are_carried_over);
    tcase_add_test(tests, integer_setters_check_compare_and_mark);
    tcase_add_test(tests, float_setters_compare_bits_and_refuse_nan_in_a_range);
    tcase_add_test(tests, a_range_may_be_open_at_either_end);
    tcase_add_test(tests, text_and_bytes);
    tcase_add_test(tests, handles_cast_find_and_iterate);
    tcase_add_test(tests, destroy_returns_its_status);
    tcase_add_test(tests, code_for_a_parent_runs_on_its_child);
    tcase_add_test(tests, one_component_handle_serves_every_instance);
    tcase_add_test(tests, a_client_reads_what_the_server_encodes);
    tcase_add_test(tests, serializers_fit_their_maximum_sizes);
    tcase_add_test(tests, awkward_names_stay_apart);
    return tests;
}
