/* libentdef-client from C, where the sanitizers see it. */
#include <entdef/client.h>

#include "emit/client/client.h"
#include "rig.h"
#include "sema/load.h"

static const char schema[] =
    "@struct Note { text: str = 'hi', marks: list<u8> = [1] }"
    "@entity Hero { hp: u16 = 7 @all_clients, notes: list<Note> = [Note()] @all_clients,"
    "  turn: f32 @all_clients @range(0, 360) @angle,"
    "  @method tell(note: Note) @client, @method ask(word: str<4>) -> str @cell @exposed }"
    "@entity Twin(Hero) { notes = [], hp = 0 }";

static buffer bytes_of(arena *memory)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *loaded = model_load_text("game.def", schema, strlen(schema), &errors);
    return client_schema_bytes(tables_build(memory, loaded, "game", true));
}

START_TEST(bytes_that_are_cut_short_or_changed_do_no_harm)
{
    arena memory = {};
    buffer whole = bytes_of(&memory);
    size_t refused = 0;
    for (size_t size = 0; size < whole.size; size++) {
        ck_assert_ptr_null(ent_client_create(whole.bytes, size, 0));
        for (int bit = 0; bit < 8; bit++) {
            whole.bytes[size] = (char)(whole.bytes[size] ^ 1 << bit);
            ent_client *changed = ent_client_create(whole.bytes, whole.size, 0);
            refused += !changed;
            ent_client_destroy(changed);
            whole.bytes[size] = (char)(whole.bytes[size] ^ 1 << bit);
        }
    }
    ck_assert_uint_gt(refused, whole.size);
    arena_fini(&memory);
}
END_TEST

/* Returns the events of the tick's one packet that has any. */
static const ent_client_event *play(rig *game, ent_witness *witness, ent_client *flat,
                                    uint32_t count)
{
    for (const ent_client_packet *up; (up = ent_client_next_packet(flat));)
        ck_assert_ok(ent_witness_receive(witness, up->bytes, up->size));
    ck_assert_ok(ent_world_tick(game->world));
    for (ent_packet down; ent_witness_next_packet(witness, &down);)
        ck_assert_ok(ent_client_receive(flat, down.bytes, down.size));
    ck_assert_uint_eq(ent_client_event_count(flat), count);
    return ent_client_events(flat);
}

START_TEST(events_hold_until_the_next_packet)
{
    rig *game = rig_start(schema);
    buffer bytes = bytes_of(&game->memory);
    ent_client *flat = ent_client_create(bytes.bytes, bytes.size, 0);
    ent_witness *witness = ent_witness_create(game->world, &(ent_witness_def){});
    ent_entity *twin = rig_create(game, "Twin");
    ck_assert_ok(ent_witness_set_owned(witness, twin));
    const ent_entity *copy = play(game, witness, flat, 1)->entity;
    const ent_layout *layout = copy->type->layout;
    const ent_property *notes = ent_layout_find_property(layout, "notes");
    ck_assert(ent_layout_find_property(layout, "turn")->type->flags & ENT_TYPE_ANGLE);
    ck_assert(!ent_client_watch(flat, 1, notes->alias) && !ent_client_watch(flat, 0, notes->alias));

    ck_assert_ok(ent_list_push(ent_edit_named(twin, "notes"), nullptr));
    const ent_client_event *event = play(game, witness, flat, 1);
    ck_assert(event->kind == ENT_CLIENT_ITEM_INSERTED && event->type == 1 && !event->old);
    ck_assert_str_eq(((const ent_text *)event->now)->chars, "hi");
    ck_assert(ent_client_is_dirty(copy, notes->alias));

    uint32_t ask = ent_layout_find_method(layout, "ask", ENT_SIDE_CELL);
    ck_assert_ok(ent_client_call(flat, copy, ask, "word", 9));
    event = play(game, witness, flat, 1);
    ck_assert(event->kind == ENT_CLIENT_REPLY && event->index == 9 &&
              event->status == ENT_ERR_NOT_FOUND);

    ck_assert_ok(ent_client_call(flat, copy, ask, nullptr, 10)); /* which is never sent */
    ent_entity_destroy(twin);
    ck_assert_ok(ent_world_tick(game->world));
    for (ent_packet down; ent_witness_next_packet(witness, &down);)
        ck_assert_ok(ent_client_receive(flat, down.bytes, down.size));
    ck_assert_uint_eq(ent_client_events(flat)->kind, ENT_CLIENT_LEAVE);
    ck_assert_uint_eq(((const ent_list *)ent_get(copy, notes))->count, 1);
    ck_assert_status(ent_client_call(flat, copy, ask, nullptr, 0), ENT_ERR_NOT_FOUND);
    ent_client_destroy(flat);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("flat");
    tcase_add_test(tests, bytes_that_are_cut_short_or_changed_do_no_harm);
    tcase_add_test(tests, events_hold_until_the_next_packet);
    Suite *suite = suite_create("flat");
    suite_add_tcase(suite, tests);
    return suite;
}
