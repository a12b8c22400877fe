/* Runs each fuzz target without a fuzzer: on its seeds, on some damaged copies of them, and on
 * every input that once broke it. */
#include "check_main.h"
#include "fuzz.h"

#include <entdef/random.h>

#define DAMAGED_COPIES 40

static fuzz_bytes damage(arena *memory, ent_random *random, fuzz_bytes input)
{
    uint8_t *bytes = (uint8_t *)arena_copy(memory, input.data, input.size);
    size_t at = ent_random_below(random, (uint32_t)input.size);
    bytes[at] ^= (uint8_t)(1 << ent_random_below(random, 8));
    return (fuzz_bytes){bytes, ent_random_chance(random, 25) ? at : input.size};
}

/* A target that refused everything would pass every property, and test nothing. */
START_TEST(seeds_and_damaged_copies)
{
    const fuzz_target *target = fuzz_targets[_i];
    arena memory = {};
    fuzz_seeds seeds = {.memory = &memory};
    target->seed(&seeds);
    size_t accepted = 0, refused = 0;
    for (size_t i = 0; i < seeds.inputs.count; i++)
        accepted += fuzz_run(target, seeds.inputs.items[i]);
    ck_assert_msg(4 * accepted >= seeds.inputs.count && accepted, "%s accepts %zu of %zu seeds",
                  target->name, accepted, seeds.inputs.count);
    ent_random random = {.state = 1};
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        size_t index = ent_random_below(&random, (uint32_t)seeds.inputs.count);
        refused += !fuzz_run(target, damage(&memory, &random, seeds.inputs.items[index]));
    }
    ck_assert_msg(refused, "%s refuses nothing", target->name);
    arena_fini(&memory);
}
END_TEST

START_TEST(regressions)
{
    arena memory = {};
    size_t count = 0;
    for (const fuzz_target *const *each = fuzz_targets; *each; each++) {
        fuzz_seeds found = {.memory = &memory};
        count += fuzz_add_files(
            &found, arena_format(&memory, "tests/fuzz/regressions/%s-*", (*each)->name));
        for (size_t i = 0; i < found.inputs.count; i++)
            fuzz_run(*each, found.inputs.items[i]);
    }
    fuzz_seeds all = {.memory = &memory};
    ck_assert_uint_eq(count, fuzz_add_files(&all, "tests/fuzz/regressions/*"));
    ck_assert_uint_gt(count, 0);
    arena_fini(&memory);
}
END_TEST

Suite *test_suite()
{
    int count = 0;
    while (fuzz_targets[count])
        count++;
    Suite *suite = suite_create("fuzz");
    TCase *cases = tcase_create("replay");
    tcase_add_loop_test(cases, seeds_and_damaged_copies, 0, count);
    tcase_add_test(cases, regressions);
    suite_add_tcase(suite, cases);
    return suite;
}
