/* Random values and edits: always valid, the same for a seed, and reaching the extremes. */
#include <entdef/random.h>

#include "all_kinds_schema.h"
#include "rig.h"

#include <math.h>

enum {
    DRAWS = 3000
};

static const char extremes_schema[] = "@entity Probe {\n"
                                      "  ratio: f64\n"
                                      "  level: i16 @range(-300, 700)\n"
                                      "  story: str\n"
                                      "  marks: map<u8, bool, 3>\n"
                                      "}\n";

static ent_packet edited_entity(rig *game, uint64_t seed)
{
    ent_random random = {.state = seed, .large_bytes = 2000};
    ck_assert_ok(ent_random_populate(&random, game->world, 1, 50));
    ent_entity *entity = ent_world_next(game->world, nullptr, nullptr);
    for (int i = 0; i < DRAWS; i++) {
        uint32_t bit = ent_random_below(&random, entity->type->layout->property_count);
        ck_assert_ok(ent_random_edit(&random, ent_edit(entity, bit)));
    }
    ent_packet bytes = rig_snapshot(game, entity, ENT_AUDIENCE_ALL);
    ent_entity_destroy(entity);
    return bytes;
}

START_TEST(edits_are_valid_and_a_seed_repeats_them)
{
    rig *game = rig_start(all_kinds_schema);
    ent_packet first = edited_entity(game, 1);
    ck_assert(packets_equal(first, edited_entity(game, 1)));
    ck_assert(!packets_equal(first, edited_entity(game, 2)));
    rig_stop(game);
}
END_TEST

START_TEST(values_reach_the_extremes_that_are_asked_for)
{
    rig *game = rig_start(extremes_schema);
    ent_entity *probe = rig_create(game, "Probe");
    ent_random random = {.large_bytes = _i ? 0 : 5000, .finite_only = _i};
    bool nan = false, infinite = false, minus_zero = false, least = false, greatest = false;
    bool large = false, full = false;
    for (int i = 0; i < DRAWS; i++) {
        ck_assert_ok(ent_random_fill(&random, probe, 100));
        double ratio = number_of(probe, "ratio");
        nan |= isnan(ratio) != 0;
        infinite |= isinf(ratio) != 0;
        minus_zero |= ratio == 0 && signbit(ratio);
        least |= number_of(probe, "level") == -300;
        greatest |= number_of(probe, "level") == 700;
        large |= strlen(text_of(probe, "story")) > 2000;
        full |= ((const ent_list *)value_of(probe, "marks"))->count == 3;
    }
    ck_assert(minus_zero && least && greatest && full);
    ck_assert(nan == !_i && infinite == !_i && large == !_i);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("random");
    tcase_add_test(tests, edits_are_valid_and_a_seed_repeats_them);
    tcase_add_loop_test(tests, values_reach_the_extremes_that_are_asked_for, 0, 2);
    Suite *suite = suite_create("random");
    suite_add_tcase(suite, tests);
    return suite;
}
