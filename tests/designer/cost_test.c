/* The costs that the tools show are the bytes that the runtime sends. */
#include "rig.h"

#include "model/cost.h"
#include "sema/load.h"

enum {
    RELIABLE_BUNDLE_BYTES = 4,
    SPARE_ALIAS_BYTES = 2 /* a test's aliases take one byte of the three */
};

/* Every default here is the smallest value of its type. */
static const char *schema_with(arena *memory, int extra_fields, int hidden_fields)
{
    buffer text = {.memory = memory};
    buffer_add(&text, "@levels Sight { near(radius=10), far(radius=50) }\n"
                      "@struct Pair { a: u8, b: optional<u16> }\n"
                      "@entity Thing @levels(Sight) {\n"
                      "  at: vec3 @all_clients @position @quantize(0.5)\n"
                      "  a: f32 @all_clients @volatile(1), b: f32 @own_client @volatile(1)\n"
                      "  c: f32 @all_clients @volatile(1) @range(0, 1) @quantize(0.01)\n"
                      "  name: str<9> @other_clients @detail(far), secret: u64\n"
                      "  pairs: list<Pair> @all_clients @detail(near), pair: Pair @own_client\n");
    for (int i = 0; i < extra_fields + hidden_fields; i++)
        buffer_format(&text, "f%d: u8 @%s\n", i, i < extra_fields ? "all_clients" : "own_client");
    buffer_add(&text, "}\n");
    return text.bytes;
}

static const model *load(arena *memory, const char *text)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *schema = model_load_text("cost.def", text, strlen(text), &errors);
    ck_assert_ptr_nonnull(schema);
    return schema;
}

/* At a level, or to its owner if that is negative. */
static size_t bytes_to_create(rig *game, ent_entity *entity, int level)
{
    client *peer = rig_join(game, (ent_witness_def){});
    ck_assert_ok(level < 0 ? ent_witness_set_owned(peer->witness, entity)
                           : ent_witness_show(peer->witness, entity, level));
    rig_play(game, 1);
    ck_assert_ptr_nonnull(client_copy(peer, entity));
    return peer->tick_bytes - RELIABLE_BUNDLE_BYTES;
}

/* A short list, a bitmap, a list with a length, the ties between them, and wide aliasIDs. */
static const int shapes[][2] = {{0, 0},  {0, 30}, {20, 0},  {5, 90},
                                {3, 34}, {3, 42}, {4, 300}, {300, 0}};

START_TEST(least_creation_is_what_is_sent)
{
    arena memory = {};
    const char *text = schema_with(&memory, shapes[_i][0], shapes[_i][1]);
    const model *schema = load(&memory, text);
    cost_table costs = cost_table_of(&memory, schema);
    rig *game = rig_start(text);
    ent_entity *thing = rig_create(game, "Thing");
    for (uint32_t level = 0; level < 3; level++)
        ck_assert_uint_eq(cost_of_creation(costs, schema->entities[0], level).least,
                          bytes_to_create(game, thing, (int)level));
    ck_assert_uint_eq(cost_of_own_creation(costs, schema->entities[0]).least,
                      bytes_to_create(game, thing, -1));
    rig_stop(game);
    arena_fini(&memory);
}
END_TEST

START_TEST(greatest_creation_is_what_is_sent)
{
    const char *text = "@entity Thing { name: str<200> @all_clients\n"
                       "  bag: list<u16, 2> = [1, 2] @all_clients }";
    rig *game = rig_start(text);
    const model *schema = load(&game->memory, text);
    cost bytes = cost_of_creation(cost_table_of(&game->memory, schema), schema->entities[0], 0);
    ent_entity *thing;
    ck_assert_ok(ent_entity_restore(game->world, game->schema->types[0], UINT64_MAX - 1, &thing));
    set_text(thing, "name", rig_text(game, 'x', 200));
    ck_assert_uint_eq(bytes.most - SPARE_ALIAS_BYTES, bytes_to_create(game, thing, 0));
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("cost");
    TCase *cases = tcase_create("creation");
    tcase_add_loop_test(cases, least_creation_is_what_is_sent, 0, COUNT_OF(shapes));
    tcase_add_test(cases, greatest_creation_is_what_is_sent);
    suite_add_tcase(suite, cases);
    return suite;
}
