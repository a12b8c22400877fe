/* The verdicts of `entdef diff` are what the migration and the handshake really do. */
#include "drift.h"
#include "vault.h"

#include "diff/diff.h"
#include "sema/load.h"

typedef struct tally {
    uint32_t saves[GRADE_REFUSED + 1], clients[GRADE_REFUSED + 1];
} tally;

static outline *outline_of_text(arena *memory, const char *text)
{
    diagnostics *errors = ARENA_NEW(memory, diagnostics);
    diag_init(errors, memory);
    const model *schema = model_load_text("test.def", text, strlen(text), errors);
    outline *side = schema ? outline_of_model(schema, errors) : nullptr;
    if (!side)
        diag_print(errors, stderr);
    REQUIRE(side);
    return side;
}

/* Saves one entity of each type, with values that differ from the others' where they must. */
static void populate(vault *db, ent_random *random)
{
    for (uint32_t i = 0; i < db->game->schema->type_count; i++) {
        ent_entity *entity = vault_add(db, db->game->schema->types[i]->name);
        do
            REQUIRE(!ent_random_fill(random, entity, 100));
        while (vault_save(db) == ENT_ERR_DUPLICATE);
    }
}

static diff_grade migrate(vault *db, const char *after)
{
    ent_status status = vault_try_open(db, after);
    REQUIRE(!status || status == ENT_ERR_INCOMPATIBLE || status == ENT_ERR_DUPLICATE);
    if (status)
        return strstr(db->error.message, "could lose") ? GRADE_REFUSED : GRADE_REFUSED_IF;
    return *vault_sql(db, "SELECT 1 FROM entdef_kept LIMIT 1") ? GRADE_STRANDED : GRADE_ACCEPTED;
}

static bool is_client_refused(const char *before, const char *after)
{
    rig *game = rig_start(after);
    client *peer = rig_connect(game, (ent_witness_def){}, before);
    for (int tick = 0; tick < 3; tick++) {
        rig_build(game);
        for (size_t i = 0; i < peer->packets.count; i++)
            ent_replica_receive(peer->replica, peer->packets.items[i].bytes,
                                peer->packets.items[i].size);
    }
    ent_status status = ent_replica_status(peer->replica);
    rig_stop(game);
    REQUIRE(!status || status == ENT_ERR_INCOMPATIBLE);
    return status != ENT_OK;
}

/* What depends on the saved values may go either way, and may be met before a sure refusal. */
static bool agrees(diff_grade verdict, diff_grade outcome)
{
    if (verdict == GRADE_REFUSED_IF)
        return outcome != GRADE_REFUSED;
    if (verdict == GRADE_REFUSED)
        return outcome >= GRADE_REFUSED_IF;
    return outcome == (verdict == GRADE_STRANDED ? verdict : GRADE_ACCEPTED);
}

static void check(const char *before, const char *after, ent_random *random, tally *seen)
{
    vault *db = vault_start(before);
    outline *sides[] = {outline_of_text(&db->memory, before), outline_of_text(&db->memory, after)};
    const diff *result = diff_schemas(&db->memory, sides[0], sides[1]);
    populate(db, random);
    diff_grade outcome = migrate(db, after);
    bool is_refused = is_client_refused(before, after);
    if (!agrees(result->saves, outcome) || is_refused != (result->clients == GRADE_REFUSED)) {
        fprintf(stderr, "%s\n%s\n", before, after);
        diff_print(result, stderr);
        ck_abort_msg("the migration gave %d (%s), and the handshake %d", outcome, db->error.message,
                     is_refused);
    }
    seen->saves[result->saves]++;
    seen->clients[result->clients]++;
    outline_fini(sides[0]);
    outline_fini(sides[1]);
    vault_stop(db);
}

START_TEST(random_changes_get_the_verdicts_that_they_earn)
{
    tally seen = {};
    for (uint64_t seed = 1; seed <= 150; seed++) {
        arena memory = {};
        drift schema;
        drift_start(&schema, seed);
        for (int i = 0; i < 20; i++)
            drift_edit_freely(&schema);
        const char *before = drift_text(&schema, &memory);
        for (int i = 0; i < 3; i++)
            drift_edit_freely(&schema);
        check(before, drift_text(&schema, &memory), &schema.random, &seen);
        arena_fini(&memory);
    }
    for (diff_grade grade = GRADE_ACCEPTED; grade <= GRADE_REFUSED; grade++)
        ck_assert_uint_ge(seen.saves[grade], 3);
    ck_assert(seen.clients[GRADE_ACCEPTED] >= 3 && seen.clients[GRADE_REFUSED] >= 3);
}
END_TEST

#define KEEP "id: u8 @persistent @all_clients"
#define CALL(rest) "@entity A { " KEEP ", @method f(x: " rest " }"

static const struct {
    const char *before, *after;
    diff_grade saves, clients;
} corners[] = {
    /* A new type shows as its parent, whose old field it has taken over. */
    {"@entity A { " KEEP ", x: u8 @all_clients }",
     "@entity A { " KEEP " }\n@entity B(A) { x: u16 @all_clients }", GRADE_UNAFFECTED,
     GRADE_REFUSED},
    /* A saved field takes the name of one that was not saved. */
    {"@entity A { x: u8 @persistent, y: str }", "@entity A { y: u8 @persistent @was(x) }",
     GRADE_ACCEPTED, GRADE_UNAFFECTED},
    /* A visible field takes the name of one that was hidden. */
    {"@entity A { " KEEP ", x: u8 @all_clients, y: u16 }",
     "@entity A { " KEEP ", y: u16 @all_clients @was(x) }", GRADE_UNAFFECTED, GRADE_REFUSED},
    /* Arguments may widen on their way to the server, and narrow on their way to the client. */
    {CALL("u8) @cell @exposed"), CALL("u16) @cell @exposed"), GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {CALL("u16) @cell @exposed"), CALL("u8) @cell @exposed"), GRADE_UNAFFECTED, GRADE_REFUSED},
    {CALL("u16) @cell @exposed"), CALL("u8) @cell"), GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {CALL("u16) @client"), CALL("u8, y: str) @client"), GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {CALL("u8) @client"), CALL("u16) @client"), GRADE_UNAFFECTED, GRADE_REFUSED},
    {CALL("u8) @client"),
     "@entity A { " KEEP " }\n@entity B(A) { @method g(x: u16) @client @was(f) }", GRADE_UNAFFECTED,
     GRADE_REFUSED},
    /* A new member needs a fallback only on its way to a client, and a save never takes one. */
    {"@enum E { a }" CALL("E) @client"), "@enum E { a, b }" CALL("E) @client"), GRADE_UNAFFECTED,
     GRADE_REFUSED},
    {"@enum E { a }" CALL("E) @client"), "@enum E { a, b @fallback(a) }" CALL("E) @client"),
     GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {"@enum E { a }" CALL("E) @cell @exposed"), "@enum E { a, b }" CALL("E) @cell @exposed"),
     GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {"@enum E { a, b }" CALL("E) @cell @exposed"), "@enum E { a }" CALL("E) @cell @exposed"),
     GRADE_UNAFFECTED, GRADE_ACCEPTED},
    {"@enum E { a, b @fallback(a) } @entity A { x: E @persistent }",
     "@enum E { a } @entity A { x: E @persistent }", GRADE_REFUSED_IF, GRADE_UNAFFECTED},
    /* Two unique fields become one. */
    {"@entity A { x: u8 @persistent @unique }\n@entity B { x: u8 @persistent @unique }",
     "@entity A { x: u8 @persistent @unique }\n@entity B(A) { }", GRADE_REFUSED_IF,
     GRADE_UNAFFECTED},
    /* The ranges differ by less than a double can tell. */
    {"@entity A { x: u64 @persistent @range(0, 18446744073709551615) }",
     "@entity A { x: u64 @persistent @range(0, 18446744073709551614) }", GRADE_REFUSED_IF,
     GRADE_UNAFFECTED},
    {"@entity A { x: f32 @persistent @range(0, 0.1) }",
     "@entity A { x: f64 @persistent @range(0, 0.1) }", GRADE_REFUSED_IF, GRADE_UNAFFECTED},
    {"@entity A { x: u8 @persistent }", "@entity A { x: u8 }", GRADE_STRANDED, GRADE_UNAFFECTED},
};

START_TEST(so_do_the_corners)
{
    tally seen = {};
    check(corners[_i].before, corners[_i].after, &(ent_random){.state = 1}, &seen);
    ck_assert_uint_eq(seen.saves[corners[_i].saves], 1);
    ck_assert_uint_eq(seen.clients[corners[_i].clients], 1);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("verdicts");
    tcase_add_test(tests, random_changes_get_the_verdicts_that_they_earn);
    tcase_add_loop_test(tests, so_do_the_corners, 0, COUNT_OF(corners));
    Suite *suite = suite_create("verdicts");
    suite_add_tcase(suite, tests);
    return suite;
}
