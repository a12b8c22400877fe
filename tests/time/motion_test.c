/* Smooth motion, prediction and lag compensation, as docs/time.md builds them. */
#include "link.h"

#include <math.h>

enum {
    TICKS_PER_SECOND = 20,
    DELAY_TICKS = 3, /* 150 ms, each way */
    MOST_INPUTS = 16,
    INPUTS = 600
};

static void place(duel_runner *runner, float x, float z)
{
    ck_assert_ok(duel_runner_set_at(runner, (ent_vec3){x, 0, z}));
}

static double now(const duel *game)
{
    return (double)ent_world_tick_count(game->world);
}

/* The tick that the client draws in this frame. */
static double drawn_tick(const duel *game)
{
    ent_replica_time time = ent_replica_clock(
        game->replica, 1000 + now(game) / (double)TICKS_PER_SECOND, TICKS_PER_SECOND);
    return time.tick - time.delay;
}

START_TEST(a_walker_is_drawn_where_it_was_across_loss)
{
    duel *game = duel_start(DELAY_TICKS, _i ? 20 : 0);
    double start = now(game), last = 0;
    int stalls = 0;
    for (int i = 1; i <= 400; i++) {
        place(game->rival, 0.25f * (float)i, 0);
        duel_play(game, 1);
        double tick = drawn_tick(game);
        float x = duel_client_runner_sample_at(duel_copy(game, game->rival), game->replica, tick).x;
        if (i > 100 && tick > (double)ent_replica_tick(game->replica))
            stalls++;
        else if (i > 100)
            ck_assert_double_eq_tol(x, 0.25 * (tick - start), 0.011);
        ck_assert(i <= 100 ||
                  (tick > last && tick > now(game) - (double)DELAY_TICKS - (_i ? 8 : 3)));
        last = tick;
    }
    ck_assert_int_le(stalls, _i ? 9 : 0);
    ck_assert_double_eq_tol(ent_witness_get_stats(game->witness).round_trip, 2 * DELAY_TICKS, 1.5);
    duel_stop(game);
}
END_TEST

START_TEST(an_angle_goes_the_short_way_and_a_rotation_along_its_arc)
{
    duel *game = duel_start(0, 0);
    ck_assert_ok(duel_runner_set_yaw(game->rival, 350));
    duel_play(game, 1);
    ck_assert_ok(duel_runner_set_yaw(game->rival, 30));
    ck_assert_ok(duel_runner_set_turn(game->rival, (ent_quat){0, -0.866f, 0, -0.5f}));
    duel_play(game, 1);
    const duel_client_runner *copy = duel_copy(game, game->rival);
    ck_assert_float_eq_tol(duel_client_runner_sample_yaw(copy, game->replica, now(game) - 0.5), 10,
                           0.01f);
    ent_quat turn = duel_client_runner_sample_turn(copy, game->replica, now(game) - 0.75);
    ck_assert_float_eq_tol(turn.y * copysignf(1, turn.w), 0.2588f, 0.002f); /* 30 of 120 degrees */
    ck_assert_float_eq_tol(fabsf(turn.w), 0.9659f, 0.002f);

    ck_assert_ok(duel_runner_set_turn(game->rival, (ent_quat){2, -3, 0, 0.25f}));
    duel_play(game, 1);
    turn = duel_client_runner_get_turn(copy);
    ck_assert(turn.x == 2 && turn.y == -3 && turn.z == 0 && turn.w == 0.25f);
    duel_stop(game);
}
END_TEST

START_TEST(nothing_slides_out_of_a_rest_or_across_a_teleport)
{
    duel *game = duel_start(0, 0);
    duel_runner *runner = _i ? game->own : game->rival;
    const duel_client_runner *copy = duel_copy(game, runner);
    place(runner, 1, 0);
    duel_play(game, 1);
    ck_assert_ok(ent_entity_teleport(duel_runner_entity(runner), 0, &(ent_vec3){2, 0, 0}));
    duel_play(game, 1);
    static const double samples[][2] = {{-9, 0}, {-2, 0}, {-1.5, 0.5}, {-0.1, 1}, {0, 2}, {5, 2}};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        ck_assert_double_eq(
            duel_client_runner_sample_at(copy, game->replica, now(game) + samples[i][0]).x,
            samples[i][1]);
    duel_stop(game);
}
END_TEST

/* ---- Prediction ---- */

/* The game's rule, which both ends run. Its results are no multiples of the field's step. */
static ent_vec3 walk(ent_vec3 at, ent_vec2 way)
{
    return (ent_vec3){at.x + way.x * 0.137f, 0, at.z + way.y * 0.137f};
}

/* Each call repeats the inputs that the server may not have had, so a lost one costs nothing. */
static void steer(duel_runner *self, const duel_runner_cell_steer_args *args, const ent_call *call)
{
    uint32_t *done = call->context;
    for (uint32_t i = 0; i < args->ways.count; i++) {
        if (args->first + i > *done)
            ck_assert_ok(
                duel_runner_set_at(self, walk(duel_runner_get_at(self), args->ways.items[i])));
    }
    *done = duel_runner_get_last_call(self);
}

START_TEST(a_predicting_client_is_corrected_only_when_something_hits_it)
{
    static const duel_runner_handlers handlers = {.cell_steer = steer};
    static ent_vec2 ways[INPUTS + 1];
    static ent_vec3 predicted[INPUTS + 1];
    duel *game = duel_start(DELAY_TICKS, 20);
    duel_client_runner *self = duel_copy(game, game->own);
    uint32_t done = 0, corrections = 0, confirmed = 0;
    ck_assert_ok(duel_runner_handle(game->world, &handlers, &done));
    for (uint32_t number = 1; number <= INPUTS; number++) {
        ways[number] = (ent_vec2){sinf((float)number / 7), cosf((float)number / 11)};
        predicted[number] = walk(predicted[number - 1], ways[number]);
        uint32_t first = number > MOST_INPUTS ? number - MOST_INPUTS + 1 : 1;
        duel_list_of_vec2 recent = {.items = ways + first, .count = number - first + 1};
        ck_assert_ok(duel_client_runner_call_cell_steer(self, first, &recent));
        ck_assert_uint_eq(ent_replica_last_call(game->replica, duel_client_runner_entity(self)),
                          number);
        if (_i && number == INPUTS / 2)
            place(game->own, 3, 3);
        duel_play(game, 1);

        confirmed = duel_client_runner_get_last_call(self);
        ent_vec3 at = duel_client_runner_get_at(self);
        if (at.x == predicted[confirmed].x && at.z == predicted[confirmed].z)
            continue;
        corrections++;
        predicted[confirmed] = at;
        for (uint32_t later = confirmed + 1; later <= number; later++)
            predicted[later] = walk(predicted[later - 1], ways[later]);
    }
    ck_assert_uint_ge(confirmed, INPUTS - 4 * DELAY_TICKS);
    ck_assert_uint_eq(corrections, (uint32_t)_i);
    duel_stop(game);
}
END_TEST

/* ---- Lag compensation ---- */

typedef struct score {
    int hits, plain_hits; /* the second are those of a server that does not look back */
} score;

static bool is_on(ent_vec3 aim, ent_vec3 at)
{
    return hypotf(aim.x - at.x, aim.z - at.z) < 0.05f;
}

static void shoot(duel_runner *self, const duel_runner_cell_shoot_args *args, const ent_call *call)
{
    const duel_runner *target = duel_runner_find(call->entity->world, args->target);
    double tick = ent_witness_world_tick(call->witness, args->tick);
    ((score *)call->context)->plain_hits += is_on(args->aim, duel_runner_get_at(target));
    ck_assert_ok(duel_runner_answer_cell_shoot(
        self, call->ticket, is_on(args->aim, duel_runner_past_at(target, tick))));
}

static void count_hit(const bool *is_hit, const ent_reply *reply)
{
    ck_assert_ok(reply->status);
    ((score *)reply->context)->hits += *is_hit;
}

START_TEST(a_shot_lands_where_the_shooter_saw_the_target)
{
    static const duel_runner_handlers handlers = {.cell_shoot = shoot};
    duel *game = duel_start(DELAY_TICKS, _i ? 20 : 0);
    score result = {};
    int shots = 0;
    ck_assert_ok(duel_runner_handle(game->world, &handlers, &result));
    for (int i = 0; i < 400; i++) {
        place(game->rival, 40 * cosf((float)i / 100), 40 * sinf((float)i / 100));
        duel_play(game, 1);
        double tick = fmin(drawn_tick(game) - 0.3, (double)ent_replica_tick(game->replica));
        if (i < 50 || i >= 350 || i % 3)
            continue;
        ent_vec3 aim =
            duel_client_runner_sample_at(duel_copy(game, game->rival), game->replica, tick);
        ck_assert_ok(duel_client_runner_ask_cell_shoot(duel_copy(game, game->own),
                                                       duel_runner_id(game->rival), aim, tick,
                                                       count_hit, &result));
        shots++;
    }
    ck_assert_int_eq(shots, 100);
    ck_assert_int_eq(result.hits, shots);
    ck_assert_int_eq(result.plain_hits, 0);
    duel_stop(game);
}
END_TEST

START_TEST(the_past_goes_no_further_than_its_history)
{
    duel *game = duel_start(0, 0);
    for (int i = 1; i <= 100; i++) {
        place(game->rival, (float)i, 0);
        duel_play(game, 1);
    }
    static const double samples[][2] = {{9, 100}, {-0.5, 99.5}, {-30, 70}, {-90, 70}};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        ck_assert_double_eq(duel_runner_past_at(game->rival, now(game) + samples[i][0]).x,
                            samples[i][1]);
    ck_assert(isfinite(duel_runner_past_at(game->rival, NAN).x));
    duel_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("motion");
    TCase *tests = tcase_create("motion");
    tcase_add_loop_test(tests, a_walker_is_drawn_where_it_was_across_loss, 0, 2);
    tcase_add_test(tests, an_angle_goes_the_short_way_and_a_rotation_along_its_arc);
    tcase_add_loop_test(tests, nothing_slides_out_of_a_rest_or_across_a_teleport, 0, 2);
    tcase_add_loop_test(tests, a_predicting_client_is_corrected_only_when_something_hits_it, 0, 2);
    tcase_add_loop_test(tests, a_shot_lands_where_the_shooter_saw_the_target, 0, 2);
    tcase_add_test(tests, the_past_goes_no_further_than_its_history);
    suite_add_tcase(suite, tests);
    return suite;
}
