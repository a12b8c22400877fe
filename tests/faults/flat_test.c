/* libentdef-client, with each allocation failing in turn. It takes no allocator, so the linker
 * sends its calls of realloc here. */
#include <entdef/client.h>

#include "emit/client/client.h"
#include "rig.h"
#include "sema/load.h"

static const char schema[] =
    "@entity Hero { at: vec3 @all_clients @position, notes: list<str> = ['hi'] @all_clients,"
    "  odds: map<str, u8> = {'a': 1} @all_clients,"
    "  @method tell(note: str) @client, @method ask(word: str<4>) -> str @cell @exposed }";

static size_t calls, fail_at;
static bool is_client_running;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*,readability-*): the names are the linker's */
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);

void *__wrap_realloc(void *memory, size_t size)
{
    return is_client_running && ++calls == fail_at ? nullptr : __real_realloc(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*,readability-*) */

/* Returns how many events the client had, or -1 once a status has said that it cannot go on. */
static int exchange(rig *game, ent_witness *witness, ent_client *flat, int events)
{
    if (events < 0)
        return events;
    for (const ent_client_packet *up; (up = ent_client_next_packet(flat));) {
        is_client_running = false;
        ck_assert_ok(ent_witness_receive(witness, up->bytes, up->size));
        is_client_running = true;
    }
    is_client_running = false;
    ck_assert_ok(ent_world_tick(game->world));
    for (ent_packet down; events >= 0 && ent_witness_next_packet(witness, &down);) {
        is_client_running = true;
        ent_status status = ent_client_receive(flat, down.bytes, down.size);
        is_client_running = false;
        ck_assert(!status || status == ENT_ERR_MEMORY);
        events = status ? -1 : events + (int)ent_client_event_count(flat);
    }
    return ent_replica_status(ent_client_replica(flat)) ? -1 : events;
}

static int play(rig *game, ent_client *flat)
{
    ent_witness *witness = ent_witness_create(game->world, &(ent_witness_def){.radius = 9});
    ent_entity *hero = rig_create(game, "Hero"), *other = rig_create(game, "Hero");
    const ent_layout *layout = hero->type->layout;
    ent_text note = ent_text_of(rig_text(game, 'n', 900));
    ck_assert_ok(ent_witness_set_owned(witness, hero));
    is_client_running = true;
    ent_client_listen(flat, ENT_CLIENT_CHANGE);
    int events = ent_client_watch(flat, 0, ent_layout_find_property(layout, "notes")->alias)
                     ? -1
                     : exchange(game, witness, flat, 0);
    is_client_running = false;
    ck_assert_ok(ent_list_push(ent_edit_named(hero, "notes"), &note));
    ck_assert_ok(ent_entity_call(hero, ent_layout_find_method(layout, "tell", ENT_SIDE_CLIENT),
                                 ENT_REACH_ALL, (const void *[]){&note}));
    ck_assert_ok(ent_entity_destroy(other));
    const ent_entity *copy = ent_replica_owned(ent_client_replica(flat));
    is_client_running = true;
    if (events >= 0 &&
        ent_client_call(flat, copy,
                        ent_layout_find_method(copy->type->layout, "ask", ENT_SIDE_CELL), "word",
                        1))
        events = -1;
    return exchange(game, witness, flat, events);
}

static int play_whole(buffer bytes)
{
    rig *game = rig_start(schema);
    calls = 0;
    is_client_running = true;
    ent_client *flat = ent_client_create(bytes.bytes, bytes.size, 0);
    is_client_running = false;
    int events = flat ? play(game, flat) : -1;
    is_client_running = false;
    ent_client_destroy(flat);
    rig_stop(game);
    return events;
}

START_TEST(a_client_has_every_event_or_a_status_says_why_not)
{
    /* Two enter, one gets an item and so changes, one leaves, and there is a call and a reply. */
    const int expected = 7;
    arena memory = {};
    diagnostics errors;
    diag_init(&errors, &memory);
    const model *loaded = model_load_text("game.def", schema, strlen(schema), &errors);
    buffer bytes = client_schema_bytes(tables_build(&memory, loaded, "game", true));
    ck_assert_int_eq(play_whole(bytes), expected);
    size_t total = calls;
    ck_assert_uint_gt(total, 20);
    for (fail_at = 1; fail_at <= total; fail_at++) {
        int events = play_whole(bytes);
        ck_assert_msg(events == expected || events == -1, "allocation %zu: %d", fail_at, events);
    }
    arena_fini(&memory);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("flat");
    tcase_add_test(tests, a_client_has_every_event_or_a_status_says_why_not);
    Suite *suite = suite_create("flat");
    suite_add_tcase(suite, tests);
    return suite;
}
