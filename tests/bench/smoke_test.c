/* Plays the benchmark's tick workloads on a small scene, and shows that their checks can fail. */
#include "check_main.h"
#include "match.h"

enum {
    ROUNDS = 2,
    FIELD_SIZE = 400,
    CROWD_SIZE = 40
};

static const server_def servers[] = {
    {0}, {.idle_per_entity = 2}, {.worker_count = 2}, {.is_lossy = true}, {.budget_bytes = 128},
};

static void check_timed_run(const match_def *def)
{
    rehearsal checked = match_rehearse(def, ROUNDS);
    match *game = match_create(def, checked.replies);
    for (int i = 0; i < ROUNDS; i++)
        match_play_round(game);
    ck_assert_uint_eq(game->digest, checked.digest);
    ck_assert_double_gt(game->bytes, 0);
    match_destroy(game);
}

START_TEST(entdef_sends_what_was_checked)
{
    scene_def world =
        servers[_i].budget_bytes ? scene_crowd(CROWD_SIZE) : scene_open_field(FIELD_SIZE);
    check_timed_run(&(match_def){"entdef", &entdef_server, world, servers[_i]});
}
END_TEST

START_TEST(the_baseline_sends_what_was_checked)
{
    check_timed_run(&(match_def){"baseline", &baseline_server, scene_open_field(FIELD_SIZE), {0}});
}
END_TEST

START_TEST(a_wrong_view_is_found)
{
    scene *world = scene_create(scene_crowd(2));
    world->units[1].pose = world->units[0].pose;
    sighting view[] = {{0, LEVEL_OWNER, world->units[0]}, {1, LEVEL_NEAR, world->units[1]}};
    ck_assert_ptr_null(scene_view_fault(world, 0, view, 2));
    ck_assert_pstr_eq(scene_view_fault(world, 0, view, 1), "the number of entities in range");
    view[1].values.i5 ^= 1;
    ck_assert_pstr_eq(scene_view_fault(world, 0, view, 2), "i5");
    view[1].values.pose.x += 1.0f / STEPS_PER_METRE;
    ck_assert_pstr_eq(scene_view_fault(world, 0, view, 2), "a position");
    view[1].level = LEVEL_FAR;
    ck_assert_pstr_eq(scene_view_fault(world, 0, view, 2), "a detail level");
    world->units[1].pose.z += 2 * VIEW_RADIUS;
    ck_assert_pstr_eq(scene_view_fault(world, 0, view, 2), "an entity that is out of range");
    scene_destroy(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bench");
    TCase *cases = tcase_create("smoke");
    tcase_add_loop_test(cases, entdef_sends_what_was_checked, 0, COUNT_OF(servers));
    tcase_add_test(cases, the_baseline_sends_what_was_checked);
    tcase_add_test(cases, a_wrong_view_is_found);
    suite_add_tcase(suite, cases);
    return suite;
}
