/* A fixed set of seeds on each schema at each rate of loss; and that the simulator sees faults. */
#include <entdef/sim.h>

#include "rig.h"
#include "sema/load.h"
#include "tables/tables.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    SEEDS = 12,
    WIDE_PROPERTIES = 300
};

static const uint32_t losses[] = {0, 20, 60};

static ent_sim_def def_of(arena *memory, const char *path, const char *text)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *loaded =
        text ? model_load_text(path, text, strlen(text), &errors)
             : model_load(&(load_request){.paths = &path, .path_count = 1}, &errors);
    ck_assert_msg(loaded, "%s has errors", path);
    return (ent_sim_def){.schema = &tables_build(memory, loaded, path, false)->schema,
                         .client_schema = &tables_build(memory, loaded, path, true)->schema};
}

static ent_sim_report pass(const ent_sim_def *def)
{
    ent_sim_report report;
    ent_sim_verdict verdict = ent_simulate(def, &report);
    ck_assert_msg(verdict == ENT_SIM_PASSED,
                  "%s --seed %" PRIu64 " --loss %" PRIu32 ", tick %" PRIu64
                  ": %s: %s is %s, not %s",
                  def->schema->name, def->seed, def->loss_percent, report.tick, report.problem,
                  report.property, report.found, report.expected);
    return report;
}

/* Returns how many values were checked. Each rate of loss has seeds of its own. */
static uint64_t pass_seeds(ent_sim_def def, int loss_index, uint64_t count)
{
    uint64_t values = 0, dropped = 0, arrivals = 0, ghosts = 0;
    def.loss_percent = losses[loss_index];
    for (uint64_t i = 1; i <= count; i++) {
        def.seed = i + count * (uint64_t)loss_index;
        ent_sim_counts counts = pass(&def).counts;
        values += counts.values;
        dropped += counts.dropped_packets;
        arrivals += counts.arrivals;
        ghosts += counts.ghosts;
    }
    ck_assert(!values || (dropped > 0) == (def.loss_percent > 0));
    ck_assert(!def.schema->type_count || (arrivals > count && ghosts > count));
    return values;
}

START_TEST(every_example_schema_converges)
{
    arena memory = {};
    glob_t found;
    ck_assert_int_eq(glob("schemas/*.def", 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        ck_assert_uint_gt(pass_seeds(def_of(&memory, found.gl_pathv[i], nullptr), _i, SEEDS), 0);
    globfree(&found);
    arena_fini(&memory);
}
END_TEST

START_TEST(every_type_and_attribute_converges)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/everything.def", nullptr);
    ck_assert_uint_gt(pass_seeds(def, _i, 3 * (uint64_t)SEEDS), 10000);
    arena_fini(&memory);
}
END_TEST

START_TEST(nested_containers_converge)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/containers.def", nullptr);
    ck_assert_uint_gt(pass_seeds(def, _i, 3 * (uint64_t)SEEDS), 10000);
    arena_fini(&memory);
}
END_TEST

/* A migration is cancelled while the owner's view is at its target, and that view then moves on. */
START_TEST(a_ghost_that_was_never_fed_forgets_its_owners_fields)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/visibility.def", nullptr);
    def.seed = 2692;
    def.loss_percent = 20;
    ck_assert_uint_gt(pass(&def).counts.ghosts, 0);
    arena_fini(&memory);
}
END_TEST

START_TEST(every_rule_on_who_sees_what_holds)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/visibility.def", nullptr);
    ck_assert_uint_gt(pass_seeds(def, _i, 3 * (uint64_t)SEEDS), 10000);
    ent_sim_counts counts = pass(&def).counts;
    ck_assert(counts.searches > 0 && counts.reloads > 0);
    arena_fini(&memory);
}
END_TEST

START_TEST(ticks_samples_predictions_and_replies_are_true)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/time.def", nullptr);
    ck_assert_uint_gt(pass_seeds(def, _i, 3 * (uint64_t)SEEDS), 10000);
    ent_sim_counts counts = pass(&def).counts;
    ck_assert(counts.samples && counts.changes && counts.replies);
    arena_fini(&memory);
}
END_TEST

START_TEST(calls_between_servers_take_effect_once_while_cells_die)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/payments.def", nullptr);
    pass_seeds(def, _i, 3 * (uint64_t)SEEDS);
    ent_sim_counts counts = pass(&def).counts;
    def.seed = 1422; /* in which a cell comes back to a base that is being destroyed */
    pass(&def);
    ck_assert(counts.deaths && counts.returned_calls && counts.calls > 100 && counts.reloads);
    arena_fini(&memory);
}
END_TEST

/* More than 255 that clients see, with the position and some of each kind in every mask word. */
static const char *wide_schema(arena *memory)
{
    static const char *const kinds[] = {
        "u8 @all_clients",
        "i32 @all_clients @detail(near)",
        "list<u8, 6> @all_clients",
        "f32 @all_clients @volatile(0.5) @quantize(0.1)",
        "str @own_client",
        "u16 @other_clients @detail(far)",
        "map<u8, bool> @all_clients @detail(near)",
        "bool @base_and_client",
        "u16",
    };
    const char *text =
        "@levels Sight { near(radius=10, hysteresis=1), far(radius=25, hysteresis=2) }"
        "\n@entity Wide @levels(Sight) {\n";
    for (size_t i = 0; i < WIDE_PROPERTIES; i++)
        text = arena_format(memory, "%s p%zu: %s\n", text, i, kinds[i % COUNT_OF(kinds)]);
    return arena_format(memory, "%s at: vec2 @all_clients @position @quantize(0.1)\n}\n", text);
}

START_TEST(three_hundred_properties_converge)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "wide", wide_schema(&memory));
    ck_assert_uint_gt(def.client_schema->types[0]->layout->property_count, 255);
    ck_assert_uint_gt(pass_seeds(def, _i, SEEDS / 2), 10000);
    arena_fini(&memory);
}
END_TEST

static const struct {
    const char *text;
    bool has_values;
} sparse[] = {
    {"", false},
    {"@entity Nothing {}", false},
    {"@entity Secret { at: vec3 @position, plan: list<str> }", true},
    {"@entity Speaker { @method chime() @client }", false},
    {"@entity Guild { motto: str @all_clients }", true},
    {"@entity Account { gold: u32 @base_and_client }", true},
};

START_TEST(a_schema_may_lack_positions_or_anything_to_see)
{
    arena memory = {};
    uint64_t values = pass_seeds(def_of(&memory, "sparse", sparse[_i].text), 1, SEEDS / 2);
    ck_assert(sparse[_i].has_values == (values > 0));
    arena_fini(&memory);
}
END_TEST

START_TEST(the_bytes_depend_on_the_seed_and_not_on_workers_or_simd)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "tests/simulation/everything.def", nullptr);
    uint64_t last_digest = 0, most_in_view = 0, fragments = 0, bridged = 0, stale = 0;
    def.loss_percent = 20;
    /* It goes on until the seeds have been through each of the rarer paths. */
    for (def.seed = 1; def.seed <= SEEDS || most_in_view <= 255 || !fragments || !bridged || !stale;
         def.seed++) {
        ck_assert_uint_lt(def.seed, 100);
        def.worker_count = 1;
        def.simd = ENT_SIM_SIMD_OFF;
        ent_sim_report plain = pass(&def);
        def.worker_count = def.seed % 2 ? 2 : 13;
        ck_assert_uint_eq(pass(&def).wire_digest, plain.wire_digest);
        def.worker_count = 1;
        def.simd = ENT_SIM_SIMD_ON;
        ck_assert_uint_eq(pass(&def).wire_digest, plain.wire_digest);
        ck_assert_uint_ne(plain.wire_digest, last_digest);
        last_digest = plain.wire_digest;
        if (plain.counts.most_in_view > most_in_view)
            most_in_view = plain.counts.most_in_view;
        fragments += plain.counts.fragments;
        bridged += plain.counts.bridged_clients;
        stale += plain.counts.stale_packets;
    }
    arena_fini(&memory);
}
END_TEST

/* The tests below spoil these tables, which makes the runtime misbehave. */
static const char spoilable[] = "@struct Coin { year: u8, mass: f32 @quantize(0.5) }\n"
                                "@entity Unit {\n"
                                "  diary: u8 @own_client\n"
                                "  purse: array<Coin, 1> @all_clients\n"
                                "}\n";

static ent_sim_report first_failure(ent_sim_def def)
{
    ent_sim_report report;
    for (def.seed = 1; ent_simulate(&def, &report) == ENT_SIM_PASSED; def.seed++)
        ck_assert_msg(def.seed < SEEDS, "no seed saw the fault");
    ck_assert_uint_eq(report.seed, def.seed);
    ck_assert_uint_gt(report.client, 0);
    ck_assert_uint_gt(report.entity, 0);
    ck_assert_ptr_eq(report.entity_type, def.schema->types[0]);
    return report;
}

START_TEST(a_leak_is_reported_though_the_link_loses_most_of_it)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "spoilable", spoilable);
    def.loss_percent = ENT_SIM_MAX_LOSS_PERCENT;
    *(uint64_t *)def.schema->types[0]->levels[0].mask = 3;
    ent_sim_report report = first_failure(def);
    ck_assert_int_eq(report.verdict, ENT_SIM_LEAKED);
    ck_assert_str_eq(report.property, "diary");
    ck_assert_str_eq(report.expected, "nothing");
    arena_fini(&memory);
}
END_TEST

START_TEST(a_value_that_is_never_sent_is_reported)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "spoilable", spoilable);
    const ent_layout *layout = def.schema->types[0]->layout;
    *(uint64_t *)ent_layout_mask(layout, ENT_AUDIENCE_OWNER) =
        *ent_layout_mask(layout, ENT_AUDIENCE_OTHERS);
    ent_sim_report report = first_failure(def);
    ck_assert_int_eq(report.verdict, ENT_SIM_WRONG_VALUE);
    ck_assert_str_eq(report.problem, "a value never arrived");
    ck_assert_str_eq(report.property, "diary");
    arena_fini(&memory);
}
END_TEST

START_TEST(a_wrong_value_is_reported_with_its_place_and_both_sides)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "spoilable", spoilable);
    const ent_layout *layout = def.client_schema->types[0]->layout;
    const ent_type *coin = ent_layout_find_property(layout, "purse")->type->item;
    ((ent_type *)coin->members[1].type)->step = 1;
    ent_sim_report report = first_failure(def);
    ck_assert_int_eq(report.verdict, ENT_SIM_WRONG_VALUE);
    ck_assert_str_eq(report.property, "purse[0].mass");
    double expected = strtod(report.expected, nullptr);
    ck_assert(expected != 0 && strtod(report.found, nullptr) == 2 * expected);
    arena_fini(&memory);
}
END_TEST

/* The client takes each method for the other. */
START_TEST(a_call_that_arrives_changed_is_reported)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "spoilable",
                             "@entity Unit { hp: u8 @all_clients, @method wave() @client,"
                             " @method bow() @client }");
    ent_method *methods = (ent_method *)def.client_schema->types[0]->layout->methods;
    const char *first = methods[0].name;
    methods[0].name = methods[1].name;
    methods[1].name = first;
    ent_sim_report report = first_failure(def);
    ck_assert_int_eq(report.verdict, ENT_SIM_WRONG_CALL);
    arena_fini(&memory);
}
END_TEST

/* Only a cluster reads this flag, which has it send the base's field to ghosts. */
START_TEST(a_fault_in_the_cluster_is_reported_with_its_process)
{
    arena memory = {};
    ent_sim_def def = def_of(&memory, "spoilable", "@entity Unit { pin: u32 @base }");
    ((ent_property *)def.schema->types[0]->layout->properties)->flags |= ENT_PROPERTY_GHOSTS;
    ent_sim_report report;
    for (def.seed = 1; ent_simulate(&def, &report) == ENT_SIM_PASSED; def.seed++)
        ck_assert_msg(def.seed < SEEDS, "no seed saw the fault");
    /* It shows in a ghost, or once a ghost's value has come back over the base's. */
    ck_assert_int_eq(report.verdict, report.process == 1 ? ENT_SIM_WRONG_VALUE : ENT_SIM_LEAKED);
    ck_assert_str_eq(report.property, "pin");
    ck_assert_uint_gt(report.process, 0);
    arena_fini(&memory);
}
END_TEST

START_TEST(a_wrong_def_is_not_run)
{
    arena memory = {};
    ent_sim_def good = def_of(&memory, "good", spoilable);
    const ent_schema *other = def_of(&memory, "other", sparse[4].text).client_schema;
    const ent_sim_def wrong[] = {
        {.seed = 1},
        {good.client_schema, good.schema, .seed = 1},
        {good.schema, other, .seed = 1},
        {good.schema, good.client_schema, .loss_percent = ENT_SIM_MAX_LOSS_PERCENT + 1},
        {good.schema, good.client_schema, .worker_count = ENT_SIM_MAX_WORKERS + 1},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ent_sim_report report;
        ck_assert_int_eq(ent_simulate(&wrong[i], &report), ENT_SIM_NOT_RUN);
        ck_assert_uint_eq(report.counts.ticks, 0);
    }
    good.worker_count = ENT_SIM_MAX_WORKERS;
    good.loss_percent = ENT_SIM_MAX_LOSS_PERCENT;
    pass(&good);
    arena_fini(&memory);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("seeds");
    tcase_add_loop_test(tests, every_example_schema_converges, 0, COUNT_OF(losses));
    tcase_add_test(tests, a_ghost_that_was_never_fed_forgets_its_owners_fields);
    tcase_add_loop_test(tests, every_type_and_attribute_converges, 0, COUNT_OF(losses));
    tcase_add_loop_test(tests, nested_containers_converge, 0, COUNT_OF(losses));
    tcase_add_loop_test(tests, every_rule_on_who_sees_what_holds, 0, COUNT_OF(losses));
    tcase_add_loop_test(tests, ticks_samples_predictions_and_replies_are_true, 0, COUNT_OF(losses));
    tcase_add_loop_test(tests, calls_between_servers_take_effect_once_while_cells_die, 0,
                        COUNT_OF(losses));
    tcase_add_loop_test(tests, three_hundred_properties_converge, 0, COUNT_OF(losses));
    tcase_add_loop_test(tests, a_schema_may_lack_positions_or_anything_to_see, 0, COUNT_OF(sparse));
    tcase_add_test(tests, the_bytes_depend_on_the_seed_and_not_on_workers_or_simd);
    tcase_add_test(tests, a_leak_is_reported_though_the_link_loses_most_of_it);
    tcase_add_test(tests, a_value_that_is_never_sent_is_reported);
    tcase_add_test(tests, a_call_that_arrives_changed_is_reported);
    tcase_add_test(tests, a_wrong_value_is_reported_with_its_place_and_both_sides);
    tcase_add_test(tests, a_fault_in_the_cluster_is_reported_with_its_process);
    tcase_add_test(tests, a_wrong_def_is_not_run);
    Suite *suite = suite_create("seeds");
    suite_add_tcase(suite, tests);
    return suite;
}
