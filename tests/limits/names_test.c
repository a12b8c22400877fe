/* Matching two schemas costs in proportion to them, and gives the same with an index as without. */
#include "client/replica.h"

#include "rig.h"
#include "support/buffer.h"

#include <entdef/random.h>

enum {
    MEMBERS = 60,
    NAMES = 100
};

/* As a peer might describe it: any name may come twice, or be anyone's former name. */
static ent_type random_enum(arena *memory, ent_random *random)
{
    ent_member *members = ARENA_ARRAY(memory, ent_member, MEMBERS);
    for (uint32_t i = 0; i < MEMBERS; i++) {
        buffer was = {.memory = memory};
        for (uint64_t count = ent_random_below(random, 4); count--;)
            buffer_format(&was, "n%d%s", (int)ent_random_below(random, NAMES), count ? " " : "");
        members[i].name = arena_format(memory, "n%d", (int)ent_random_below(random, NAMES));
        members[i].was = buffer_text(&was);
    }
    return (ent_type){.kind = ENT_KIND_ENUM, .members = members, .member_count = MEMBERS};
}

START_TEST(an_index_changes_no_answer_even_when_memory_runs_out)
{
    arena memory = {};
    ent_random random = {.state = 1};
    int renames = 0;
    for (size_t round = 0; round < 30; round++) {
        ledger book = {.fail_at = round % 10, .stays_out = round % 3 == 0};
        ent_heap heap = {.allocator = ledger_allocator(&book)};
        ent_names names = {.heap = &heap};
        ent_type types[] = {random_enum(&memory, &random), random_enum(&memory, &random)};
        for (uint32_t i = 0; i < 4 * MEMBERS; i++) {
            const ent_type *from = &types[i / MEMBERS % 2], *to = &types[1 - i / MEMBERS % 2];
            const ent_member *had = &from->members[i % MEMBERS];
            const ent_member *has = ent_match_member(&names, from, had, to);
            ck_assert_ptr_eq(has, ent_match_member(nullptr, from, had, to));
            renames += has && strcmp(has->name, had->name) != 0;
        }
        ck_assert_uint_gt(book.calls, 0);
        ent_names_clear(&names);
        ck_assert_uint_eq(book.bytes, 0);
    }
    ck_assert_int_gt(renames, 300);
    arena_fini(&memory);
}
END_TEST

/* Each of the client's names is the former name of one of the server's, in the opposite order. */
static const char *wide_schema(arena *memory, bool is_client, int members, int fields, int prefabs)
{
    buffer text = {.memory = memory};
    buffer_add(&text, "@enum N: u16 {\n");
    for (int i = 0; i < members; i++)
        buffer_format(&text, is_client ? "m%d\n" : "n%d @was(m%d)\n", i, members - 1 - i);
    buffer_add(&text, "}\n@entity E {\n");
    for (int i = 0; i < fields; i++)
        buffer_format(&text,
                      is_client ? "f%d: N @all_clients\n" : "g%d: N @all_clients @was(f%d)\n", i,
                      fields - 1 - i);
    buffer_add(&text, "}\n");
    for (int i = 0; i < prefabs; i++)
        buffer_format(&text, is_client ? "@entity P%d(E) {}\n" : "@entity Q%d(E) @was(P%d) {}\n", i,
                      prefabs - 1 - i);
    return buffer_text(&text);
}

/* By searching, this would take far longer than the test is given. */
START_TEST(a_handshake_matches_long_lists_that_were_all_renamed_and_moved)
{
    arena memory = {};
    rig *game = rig_start(wide_schema(&memory, false, 10000, 1000, 1000));
    client *peer =
        rig_connect(game, (ent_witness_def){}, wide_schema(&memory, true, 10000, 1000, 1000));
    ent_entity *entity = rig_create(game, "Q1");
    set_number(entity, "g2", 3);
    ck_assert_ok(ent_witness_set_owned(peer->witness, entity));
    rig_play(game, 3);
    const ent_entity *copy = client_copy(peer, entity);
    ck_assert_str_eq(copy->type->name, "P998");
    ck_assert(number_of(copy, "f997") == 9996);
    /* A table for each prefab would take 8 MB more. */
    ck_assert_uint_lt(peer->replica->adapter.arena.bytes, 4 << 20);
    rig_stop(game);
    arena_fini(&memory);
}
END_TEST

START_TEST(a_refusal_that_is_remembered_still_has_its_reason)
{
    rig *game = rig_start("@struct A { x: i64 } @struct B { x: i32 } @entity E { a: A, b: B }");
    const ent_layout *layout = game->schema->types[0]->layout;
    ent_heap heap = {};
    ent_names names = {.heap = &heap};
    for (int round = 0; round < 2; round++) {
        ent_mismatch found = ent_type_mismatch(&names, ent_layout_find_property(layout, "a")->type,
                                               ent_layout_find_property(layout, "b")->type);
        ck_assert_str_eq(found.path, ".x");
        ck_assert_str_eq(found.reason, "i64 does not fit i32");
    }
    ent_names_clear(&names);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("names");
    TCase *cases = tcase_create("names");
    tcase_add_test(cases, an_index_changes_no_answer_even_when_memory_runs_out);
    tcase_add_test(cases, a_handshake_matches_long_lists_that_were_all_renamed_and_moved);
    tcase_add_test(cases, a_refusal_that_is_remembered_still_has_its_reason);
    suite_add_tcase(suite, cases);
    return suite;
}
