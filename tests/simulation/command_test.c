/* `entdef simulate`: its options, its summary, and how it prints a fault. This program has an
 * ent_simulate of its own in place of the library's, so that a seed can be made to fail. */
#include <entdef/sim.h>

#include "check_main.h"
#include "commands/command.h"

#include <stdlib.h>
#include <string.h>

#define SCHEMA "schemas/skirmish.def"

/* Every seed that ends in 007 fails. The counts show what it was asked. */
ent_sim_verdict ent_simulate(const ent_sim_def *def, ent_sim_report *report)
{
    ck_assert(!def->schema->is_client && def->client_schema->is_client);
    *report = (ent_sim_report){.seed = def->seed};
    report->counts = (ent_sim_counts){
        .ticks = def->ticks, .clients = def->seed, .dropped_packets = def->loss_percent};
    if (def->seed % 1000 == 7)
        *report = (ent_sim_report){.verdict = ENT_SIM_WRONG_VALUE,
                                   .problem = "it is wrong",
                                   .seed = def->seed,
                                   .tick = 31,
                                   .process = 3,
                                   .client = 2,
                                   .connection = "stream",
                                   .entity = 5,
                                   .entity_type = def->schema->types[0],
                                   .property = "Health.hp",
                                   .expected = "4",
                                   .found = "9"};
    return report->verdict;
}

static const struct {
    const char *words[8];
    int status;
    const char *out, *err; /* how each starts */
} cases[] = {
    {{"--seed", "5"}, 0, "1 of 1 seeds passed: 0 ticks, 5 clients, 0 packets sent, 60 lost", ""},
    {{"--seeds", "3"}, 0, "3 of 3 seeds passed: 0 ticks, 6 clients, 0 packets sent, 80 lost", ""},
    {{"--seed=10", "--seeds=2", "--loss=35%", "--ticks=4"},
     0,
     "2 of 2 seeds passed: 8 ticks, 21 clients, 0 packets sent, 70 lost",
     ""},
    {{"-k"}, 1, "99 of 100 seeds passed", "entdef: error: seed 7,"},
    {{"-I", "it's here", "--ticks", "9"},
     1,
     "6 of 7 seeds passed",
     "entdef: error: seed 7, tick 31: it is wrong\n"
     "  process:  3 of the cluster\n"
     "  client:   2 (stream)\n"
     "  entity:   Fighter 5\n"
     "  property: Health.hp\n"
     "  expected: 4\n"
     "  found:    9\n"
     "  replay:   entdef simulate " SCHEMA " -I 'it'\\''s here' --seed 7 --loss 20 --ticks 9\n"},
    {{"--loss", "91"},
     2,
     "",
     "entdef: error: '--loss' needs a whole number from 0 to 90, not '91'"},
    {{"--loss", "0.2"}, 2, "", "entdef: error: '--loss' needs a whole number"},
    {{"--seeds", "0"}, 2, "", "entdef: error: '--seeds' needs a whole number from 1 to"},
    {{"--seed", "-1"}, 2, "", "entdef: error: '--seed' needs a whole number"},
    {{"--seed", "18446744073709551616"}, 2, "", "entdef: error: '--seed' needs a whole number"},
    {{"missing.def"}, 1, "", "entdef: error: cannot read 'missing.def'"},
};

static void expect_start(char *text, const char *start)
{
    ck_assert_msg(strncmp(text, start, *start ? strlen(start) : 1) == 0, "it printed: %s", text);
    free(text);
}

START_TEST(the_command_prints_and_exits_as_documented)
{
    char *words[12] = {"entdef", "simulate", SCHEMA}, *out_text, *err_text;
    int count = 3;
    for (const char *const *word = cases[_i].words; *word; word++)
        words[count++] = (char *)*word;
    size_t out_size, err_size;
    FILE *out = open_memstream(&out_text, &out_size), *err = open_memstream(&err_text, &err_size);
    ck_assert_int_eq(command_main(count, words, out, err), cases[_i].status);
    fclose(out);
    fclose(err);
    expect_start(out_text, cases[_i].out);
    expect_start(err_text, cases[_i].err);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("command");
    tcase_add_loop_test(tests, the_command_prints_and_exits_as_documented, 0, COUNT_OF(cases));
    Suite *suite = suite_create("command");
    suite_add_tcase(suite, tests);
    return suite;
}
