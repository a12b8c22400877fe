/* What a client reads for an enum's member or a variant's arm that it lacks. */
#include "call_rig.h"

#include "sema/load.h"

#define HERO(members) "\n@entity Hero { hp: u8 @all_clients, " members " }"

#define OLDEST "@enum E: u8 { ok, no_gold }"
#define OLDER "@enum E: u8 { ok, no_gold, sold_out @fallback(no_gold) }"
#define NEWEST "@enum E: u8 { ok, no_gold, sold_out @fallback(no_gold), held @fallback(sold_out) }"

#define OLD_ARMS "@variant E { stand, walk: list<u8>, sit: u8 }"
#define NEW_ARMS                                                                        \
    "@variant E { run: list<u8> @fallback(walk), dance: u8 @fallback(stand), lie: u16 " \
    "@fallback(sit), bolt: list<u8> @fallback(lie), stand, walk: list<u8>, sit: u8 }"

/* A server and its client, whose Hero has the one field `x`. */
static client *join(rig **game, const char *server, const char *own, const char *field)
{
    arena memory = {};
    *game = rig_start(arena_format(&memory, "%s" HERO("x: %s @all_clients"), server, field));
    const char *text = arena_format(&memory, "%s\n@entity Hero { x: %.*s @all_clients }", own,
                                    (int)strcspn(field, "="), field);
    client *peer = rig_connect(*game, (ent_witness_def){}, text);
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(*game, "Hero")));
    arena_fini(&memory);
    return peer;
}

static const char *shown_to(client *peer)
{
    rig_play(peer->rig, 3);
    const ent_entity *hero = ent_replica_owned(peer->replica);
    return rig_hex(peer->rig, rig_snapshot(peer->rig, hero, ENT_AUDIENCE_OWNER));
}

/* The last is the client's value as bytes, or its error. */
typedef const char *const example[4];

static example values[] = {
    {NEWEST, OLDEST, "E = sold_out", "01"},
    {NEWEST, OLDEST, "E = held", "01"},
    {NEWEST, OLDER, "E = held", "02"},
    {NEWEST, OLDEST, "list<optional<E>> = [held, ok]", "02 01 01 01 00"},
    {"@enum E: u8 { ok, poor @was(no_gold), held @fallback(poor) }", OLDEST, "E = held", "01"},
    {NEWEST, OLDEST, "map<E, u8> = {held: 7}", "01 01 07"},
    {NEWEST, OLDEST, "map<E, u8> = {ok: 5, sold_out: 6, held: 7}", "02 00 05 01 06"},
    {NEWEST, OLDEST, "map<E, u8> = {no_gold: 5, held: 7}", "01 01 05"},
    {NEW_ARMS, OLD_ARMS, "E = run([4, 5])", "01 02 04 05"},
    {NEW_ARMS, OLD_ARMS, "E = dance(4)", "00"},
    {NEW_ARMS, OLD_ARMS, "E = lie(4)", "02 00"},
    {NEW_ARMS, OLD_ARMS, "E = bolt([4])", "02 00"},
    {"@struct S { a: u8 } @variant E { a, b: S, c @fallback(b) }",
     "@struct S { a: u8 = 9 } @variant E { a, b: S }", "E = c", "01 09"},
};

START_TEST(a_client_reads_the_first_fallback_that_it_has)
{
    rig *game;
    client *peer = join(&game, values[_i][0], values[_i][1], values[_i][2]);
    ck_assert_str_eq(shown_to(peer), values[_i][3]);
    rig_stop(game);
}
END_TEST

static example refusals[] = {
    {"@enum E: u8 { ok, no_gold, sold_out }", OLDEST, "E",
     "Hero.x: the server's type has changed: sold_out is unknown, and has no @fallback"},
    {"@enum E: u8 { ok, no_gold, held @fallback(sold_out), sold_out }", OLDEST, "map<E, u8>",
     "Hero.x[key]: the server's type has changed: held is unknown, and so is its @fallback"},
    {"@variant E { stand, fly }", OLD_ARMS, "list<E>",
     "Hero.x[]: the server's type has changed: fly is unknown, and has no @fallback"},
};

START_TEST(without_one_the_handshake_refuses_by_name)
{
    rig *game;
    client *peer = join(&game, refusals[_i][0], refusals[_i][1], refusals[_i][2]);
    rig_build(game);
    for (size_t i = 0; i < peer->packets.count; i++)
        receive_exactly(peer->replica, peer->packets.items[i].bytes, peer->packets.items[i].size);
    ck_assert_status(ent_replica_status(peer->replica), ENT_ERR_INCOMPATIBLE);
    ck_assert_str_eq(ent_replica_error(peer->replica), refusals[_i][3]);
    rig_stop(game);
}
END_TEST

static const char *chain_of(arena *memory, int steps)
{
    const char *members = "ok, no_gold, m1 @fallback(no_gold)";
    for (int i = 2; i <= steps; i++)
        members = arena_format(memory, "%s, m%d @fallback(m%d)", members, i, i - 1);
    return arena_format(memory, "@enum E: u8 { %s }", members);
}

START_TEST(the_longest_chain_that_compiles_is_followed)
{
    arena memory = {};
    rig *game;
    client *peer = join(&game, chain_of(&memory, 64), OLDEST, "E = m64");
    ck_assert_str_eq(shown_to(peer), "01");
    rig_stop(game);

    diagnostics errors;
    diag_init(&errors, &memory);
    const char *text = chain_of(&memory, 65);
    ck_assert_ptr_null(model_load_text("long.def", text, strlen(text), &errors));
    ck_assert_str_eq(errors.kept.items[0]->message,
                     "'m65' starts a chain of more than 64 fallbacks");
    arena_fini(&memory);
}
END_TEST

START_TEST(a_patch_changes_which_entry_has_a_shared_key)
{
    static const struct {
        uint8_t key, value; /* zero erases it */
        const char *shown;
    } edits[] = {
        {3, 7, "02 00 04 01 07"}, {3, 8, "02 00 04 01 08"}, {1, 5, "02 00 04 01 05"},
        {2, 6, "02 00 04 01 05"}, {1, 0, "02 00 04 01 06"}, {2, 0, "02 00 04 01 08"},
        {3, 0, "01 00 04"},
    };
    rig *game;
    client *peer = join(&game, NEWEST, OLDEST, "map<E, u8> = {ok: 4}");
    ck_assert_str_eq(shown_to(peer), "01 00 04");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ent_cursor at = ent_edit_named(ent_witness_owned(peer->witness), "x");
        ck_assert_ok(edits[i].value ? ent_map_put(at, &edits[i].key, &edits[i].value)
                                    : ent_map_remove(at, &edits[i].key));
        ck_assert_str_eq(shown_to(peer), edits[i].shown);
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_patch_reaches_inside_an_arm_that_falls_back)
{
    rig *game;
    client *peer = join(&game, NEW_ARMS, OLD_ARMS, "E = run([4, 5, 6])");
    ck_assert_str_eq(shown_to(peer), "01 03 04 05 06");
    ent_cursor gait = ent_edit_named(ent_witness_owned(peer->witness), "x");
    ck_assert_ok(ent_list_push(ent_edit_member(gait, 0), &(uint8_t){7}));
    ck_assert_str_eq(shown_to(peer), "01 04 04 05 06 07");
    rig_stop(game);
}
END_TEST

#define OLD_NUMBERS "@enum E: u32 { ok, no_gold }"
#define NEW_NUMBERS "@enum E: u32 { ok, no_gold, sold_out @fallback(no_gold) }"
#define METHODS HERO("@method tell(n: E) @client, @method order(n: E) @cell @exposed")

START_TEST(a_call_to_a_client_has_the_fallback)
{
    rig *game = rig_start(NEW_NUMBERS METHODS);
    client *peer = join_as_hero(game, (ent_witness_def){}, OLD_NUMBERS METHODS);
    ear *screen = ear_on_client(peer);
    ck_assert_ok(CALL(ent_witness_owned(peer->witness), "tell", 2));
    rig_play(game, 2);
    ear_expect(screen, "tell(1)");
    rig_stop(game);
}
END_TEST

START_TEST(a_call_to_the_server_does_not)
{
    rig *game = rig_start(OLD_NUMBERS METHODS);
    client *peer = join_as_hero(game, (ent_witness_def){}, NEW_NUMBERS METHODS);
    ck_assert_status(CALL(ent_replica_owned(peer->replica), "order", 2), ENT_ERR_INCOMPATIBLE);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("fallback");
    tcase_add_loop_test(tests, a_client_reads_the_first_fallback_that_it_has, 0,
                        (int)COUNT_OF(values));
    tcase_add_loop_test(tests, without_one_the_handshake_refuses_by_name, 0,
                        (int)COUNT_OF(refusals));
    tcase_add_test(tests, the_longest_chain_that_compiles_is_followed);
    tcase_add_test(tests, a_patch_changes_which_entry_has_a_shared_key);
    tcase_add_test(tests, a_patch_reaches_inside_an_arm_that_falls_back);
    tcase_add_test(tests, a_call_to_a_client_has_the_fallback);
    tcase_add_test(tests, a_call_to_the_server_does_not);
    Suite *suite = suite_create("fallback");
    suite_add_tcase(suite, tests);
    return suite;
}
