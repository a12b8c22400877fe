/* Searches by place. The simulator compares many more with a scan. */
#include "rig.h"

#include <math.h>
#include <stdlib.h>

static const char schema[] = "@component Health { hp: u8 }\n"
                             "@component Armour(Health) { plates: u8 }\n"
                             "@entity Beast { Health, at: vec3 @all_clients @position }\n"
                             "@entity Wolf(Beast) {}\n"
                             "@entity Boss @view(400) { Armour, at: vec3 @all_clients @position }\n"
                             "@entity Trap { at: vec3 @position }\n"
                             "@entity Bird { at: vec3 @all_clients @position(xyz) }\n"
                             "@entity Guild { motto: str @all_clients }";

static int by_id(const void *a, const void *b)
{
    return (int)(*(ent_entity *const *)a)->id - (int)(*(ent_entity *const *)b)->id;
}

static ent_entity *found[16];

static ent_search around(float x, float z)
{
    return (ent_search){{0, x, z, NAN}, .found = found, .capacity = COUNT_OF(found)};
}

static const char *ids_of(rig *game, const ent_search *search)
{
    const char *text = "";
    for (size_t i = 0; i < search->count; i++)
        text = arena_format(&game->memory, "%s%s%d", text, i ? " " : "", (int)found[i]->id);
    return text;
}

static const char *within(rig *game, ent_search search, float radius)
{
    ck_assert_ok(ent_search_radius(game->world, &search, radius));
    qsort(found, search.count, sizeof(ent_entity *), by_id);
    return ids_of(game, &search);
}

static const char *nearest(rig *game, ent_search search, size_t count, float radius)
{
    search.capacity = count;
    ck_assert_ok(ent_search_nearest(game->world, &search, radius));
    return ids_of(game, &search);
}

/* The cases have no tick, a tick with no witness, and a tick with one. */
START_TEST(a_search_is_exact_after_every_write)
{
    rig *game = rig_start(schema);
    ent_entity *wolf = rig_create_at(game, "Wolf", 3, 4);
    ent_entity *trap = rig_create_at(game, "Trap", 0, 1), *boss = rig_create_at(game, "Boss", 2, 0);
    rig_create(game, "Guild");
    if (_i == 2)
        rig_join(game, (ent_witness_def){.radius = 50});
    rig_play(game, _i);
    ck_assert_str_eq(within(game, around(0, 0), 5), "1 2 3");
    ck_assert_str_eq(within(game, around(0, 0), 4.999f), "2 3");
    for (int step = 1; step < 6; step++) {
        float x = 900.0f * (float)step;
        move_to(wolf, x, 0);
        ck_assert_str_eq(within(game, around(x, 0), 1), "1");
        ck_assert_str_eq(within(game, around(x - 900, 0), 10), step == 1 ? "2 3" : "");
        rig_play(game, step == 3 ? _i : 0);
    }
    move_to(wolf, 3, 4);
    ck_assert_ok(ent_entity_set_space(trap, 7));
    ck_assert_ok(ent_entity_destroy(boss));
    ck_assert_str_eq(within(game, around(0, 0), 5), "1");
    ent_search elsewhere = around(0, 0);
    elsewhere.center.space = 7;
    ck_assert_str_eq(within(game, elsewhere, INFINITY), "2");
    move_to(wolf, NAN, 0);
    ck_assert_str_eq(within(game, around(0, 0), INFINITY), "");
    rig_stop(game);
}
END_TEST

START_TEST(a_search_is_narrowed_by_type_component_and_exception)
{
    rig *game = rig_start(schema);
    const char *types[] = {"Beast", "Wolf", "Boss", "Trap"};
    ent_entity *made[COUNT_OF(types)];
    for (size_t i = 0; i < COUNT_OF(types); i++)
        made[i] = rig_create_at(game, types[i], (float)i, 0);
    ent_search search = around(0, 0);
    search.type = made[0]->type;
    ck_assert_str_eq(within(game, search, 9), "1 2");
    search.type = nullptr;
    search.component = made[0]->type->layout->instances[0].component;
    ck_assert_str_eq(within(game, search, 9), "1 2 3");
    search.except = made[1];
    ck_assert_str_eq(within(game, search, 9), "1 3");

    search = around(0, 0);
    search.capacity = 1;
    found[1] = nullptr;
    ck_assert_ok(ent_search_radius(game->world, &search, 9));
    ck_assert_msg(search.count == 4 && !found[1], "it counts those that it has no room for");
    rig_stop(game);
}
END_TEST

START_TEST(a_box_and_a_height_count_as_the_position_says)
{
    rig *game = rig_start(schema);
    ent_entity *bird = rig_create(game, "Bird"), *wolf = rig_create(game, "Wolf");
    ck_assert_ok(ent_set(ent_edit_named(bird, "at"), &(ent_vec3){1, 30, 2}));
    ck_assert_ok(ent_set(ent_edit_named(wolf, "at"), &(ent_vec3){4, 30, 2}));
    ent_search search = around(0, 0);
    ck_assert_str_eq(within(game, search, 5), "1 2");
    search.center.y = 0;
    ck_assert_str_eq(within(game, search, 5), "2");
    const struct {
        float x, z, y;
        size_t count;
    } boxes[] = {{4, 2, 30, 2}, {4, 2, 29, 1}, {3, 2, 30, 1}, {4, 1.9f, 30, 0}};
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        ck_assert_ok(ent_search_box(game->world, &search, boxes[i].x, boxes[i].z, boxes[i].y));
        ck_assert_uint_eq(search.count, boxes[i].count);
    }
    ck_assert(ent_entity_viewpoint(bird).y == 30 && isnan(ent_entity_viewpoint(wolf).y));
    ck_assert(isnan(ent_entity_viewpoint(rig_create(game, "Guild")).x));
    rig_stop(game);
}
END_TEST

START_TEST(the_nearest_come_in_order_from_any_distance)
{
    rig *game = rig_start(schema);
    const float places[] = {1e6f, 40, -3, 900, 7};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        rig_create_at(game, i % 2 ? "Trap" : "Wolf", places[i], 0);
    rig_play(game, _i);
    ck_assert_str_eq(nearest(game, around(0, 0), 2, INFINITY), "3 5");
    ck_assert_str_eq(nearest(game, around(0, 0), 9, INFINITY), "3 5 2 4 1");
    ck_assert_str_eq(nearest(game, around(0, 0), 9, 40), "3 5 2");
    ck_assert_str_eq(nearest(game, around(0, 0), 0, 40), "");
    rig_stop(game);
}
END_TEST

START_TEST(a_bad_search_is_refused)
{
    rig *game = rig_start(schema);
    rig_create_at(game, "Wolf", 0, 0);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ent_search search = around(0, 0);
    ck_assert_status(ent_search_radius(game->world, &search, -1), ENT_ERR_RANGE);
    ck_assert_status(ent_search_nearest(game->world, &search, NAN), ENT_ERR_RANGE);
    ck_assert_status(ent_search_box(game->world, &search, 2, -1, 1), ENT_ERR_RANGE);
    ck_assert_status(ent_search_radius((ent_world *)ent_replica_world(peer->replica), &search, 1),
                     ENT_ERR_ARGUMENT);
    ck_assert_str_eq(within(game, around(NAN, 0), INFINITY), "");
    rig_stop(game);
}
END_TEST

START_TEST(a_search_that_runs_out_of_memory_can_be_made_again)
{
    for (size_t nth = 1;; nth++) {
        rig *game = rig_start(schema);
        for (int i = 0; i < 3; i++)
            rig_create_at(game, "Wolf", 100.0f * (float)i, 0);
        game->book.fail_at = game->book.calls + nth;
        ent_search search = around(210, 0);
        ent_status status = ent_search_nearest(game->world, &search, INFINITY);
        bool has_refused = ledger_has_refused(&game->book);
        game->book.fail_at = 0;
        ck_assert(status ? status == ENT_ERR_MEMORY && has_refused && !search.count
                         : search.count == 3);
        ck_assert_str_eq(nearest(game, around(210, 0), 9, INFINITY), "3 2 1");
        rig_stop(game);
        if (!has_refused) {
            ck_assert_uint_gt(nth, 3);
            break;
        }
    }
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("search");
    tcase_add_loop_test(tests, a_search_is_exact_after_every_write, 0, 3);
    tcase_add_test(tests, a_search_is_narrowed_by_type_component_and_exception);
    tcase_add_test(tests, a_box_and_a_height_count_as_the_position_says);
    tcase_add_loop_test(tests, the_nearest_come_in_order_from_any_distance, 0, 2);
    tcase_add_test(tests, a_bad_search_is_refused);
    tcase_add_test(tests, a_search_that_runs_out_of_memory_can_be_made_again);
    Suite *suite = suite_create("search");
    suite_add_tcase(suite, tests);
    return suite;
}
