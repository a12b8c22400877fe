/* What a write accepts, a client with the default limits can take. */
#include "rig.h"
#include "world/value_limit.h"

enum {
    LINE_BYTES = 1000,
    MOST_LINES = ENT_MAX_VALUE_BYTES / (LINE_BYTES + sizeof(ent_text)),
    SPARE_BYTES = ENT_MAX_VALUE_BYTES % (LINE_BYTES + sizeof(ent_text)),
    HALF_BYTES = ENT_MAX_VALUE_BYTES / 2
};

static const char schema[] = "@struct Pair { a: str, b: str }\n"
                             "@entity Book {\n"
                             "  at: vec3 @position @all_clients,\n"
                             "  lines: list<str> @all_clients,\n"
                             "  notes: map<u32, str> @all_clients,\n"
                             "  pair: Pair @all_clients,\n"
                             "  drafts: list<str>,\n"
                             "}\n"
                             "@entity Shelf { at: vec3 @position @all_clients,\n"
                             "  a: str @all_clients, b: str @all_clients, c: str @all_clients,\n"
                             "  d: str @all_clients, e: str @all_clients }\n";

/* Returns how many of 17,000 lines were taken. */
static uint32_t fill(rig *game, ent_entity *book, const char *name)
{
    ent_text line = ent_text_of(rig_text(game, 'l', LINE_BYTES));
    uint32_t count = 0;
    while (count < 17000 && ent_list_push(ent_edit_named(book, name), &line) == ENT_OK)
        count++;
    return count;
}

static ent_cursor half(ent_entity *book, uint32_t which)
{
    return ent_edit_member(ent_edit_named(book, "pair"), which);
}

START_TEST(a_list_of_text_is_full_exactly_where_a_client_would_refuse_it)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){50, .max_packet_bytes = 60000});
    ent_entity *book = rig_create(game, "Book");
    rig_play(game, _i);
    ck_assert_uint_eq(fill(game, book, "lines"), MOST_LINES);
    ent_cursor lines = ent_edit_named(book, "lines"), first = ent_edit_item(lines, 0);
    ck_assert_status(ent_set_text(first, rig_text(game, 'x', LINE_BYTES + SPARE_BYTES + 1)),
                     ENT_ERR_FULL);
    ck_assert_ok(ent_set_text(first, rig_text(game, 'x', LINE_BYTES + SPARE_BYTES)));
    ck_assert_status(ent_list_push(lines, nullptr), ENT_ERR_FULL);
    rig_play(game, 2);
    ck_assert(ent_value_equal(lines.type, lines.value, value_of(client_copy(peer, book), "lines")));

    ck_assert_ok(ent_list_remove(lines, 1));
    ck_assert_uint_eq(fill(game, book, "lines"), 1);
    ck_assert_uint_eq(fill(game, book, "drafts"), 17000);
    rig_stop(game);
}
END_TEST

START_TEST(every_kind_of_write_counts)
{
    rig *game = rig_start(schema);
    ent_entity *book = rig_create(game, "Book");
    ent_text most = ent_text_of(rig_text(game, 'm', HALF_BYTES + 1)), both[] = {most, most};
    ent_cursor notes = ent_edit_named(book, "notes");
    ck_assert_status(ent_set(ent_edit_named(book, "pair"), both), ENT_ERR_FULL);
    ck_assert_status(ent_set_items(ent_edit_named(book, "lines"), both, 2), ENT_ERR_FULL);
    ck_assert_status(ent_set_all((ent_write[]){{half(book, 0), &most}, {half(book, 1), &most}}, 2),
                     ENT_ERR_FULL);
    ck_assert_uint_eq(((const ent_text *)value_of(book, "pair"))->size, 0);
    ck_assert_ok(ent_set(half(book, 0), &most));
    ck_assert_ok(ent_map_put(notes, &(uint32_t){1}, &most));
    ck_assert_status(ent_set(half(book, 1), &most), ENT_ERR_FULL);
    ck_assert_status(ent_map_put(notes, &(uint32_t){2}, &most), ENT_ERR_FULL);
    ck_assert_ok(ent_map_put(notes, &(uint32_t){2}, nullptr));
    ck_assert_status(ent_map_put(notes, &(uint32_t){2}, &most), ENT_ERR_FULL);
    rig_stop(game);
}
END_TEST

START_TEST(what_a_decoder_wrote_counts_too)
{
    rig *game = rig_start(schema);
    ent_entity *source = rig_create(game, "Book"), *book = rig_create(game, "Book");
    const char *most = rig_text(game, 'm', HALF_BYTES + 1);
    ck_assert_ok(ent_set_text(half(source, 0), most));
    ck_assert_ok(ent_set_text(half(book, 0), "short"));
    ent_writer out = ent_writer_of(ARENA_ARRAY(&game->memory, uint8_t, ENT_MAX_VALUE_BYTES),
                                   ENT_MAX_VALUE_BYTES);
    ck_assert_ok(ent_encode(source, ENT_AUDIENCE_OTHERS, &out));
    ent_reader in = ent_reader_of(out.start, ent_writer_size(&out));
    ck_assert_ok(ent_decode(book, ENT_AUDIENCE_OTHERS, &in));
    ck_assert_status(ent_set_text(half(book, 1), most), ENT_ERR_FULL);
    rig_stop(game);
}
END_TEST

START_TEST(a_saved_value_past_the_limit_loads_and_can_only_shrink)
{
    rig *game = rig_start(schema);
    ent_entity *book = rig_create(game, "Book");
    ent_text most = ent_text_of(rig_text(game, 'm', HALF_BYTES + 2)), both[] = {most, most};
    ck_assert_ok(ent_set_text(half(book, 0), "short"));
    ck_assert_ok(ent_set_saved(ent_edit_named(book, "pair"), both));
    ck_assert_status(ent_set_text(half(book, 0), rig_text(game, 'm', HALF_BYTES + 3)),
                     ENT_ERR_FULL);
    ck_assert_ok(ent_set_text(half(book, 0), most.chars + 1));
    rig_stop(game);
}
END_TEST

START_TEST(an_entity_enters_with_every_property_at_its_largest)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){50, .max_packet_bytes = 60000});
    ent_entity *shelf = rig_create(game, "Shelf");
    const char *largest = rig_text(game, 's', ENT_MAX_VALUE_BYTES);
    for (char name[] = "a"; name[0] <= 'e'; name[0]++)
        set_text(shelf, name, largest);
    rig_play(game, 2);
    ck_assert(strcmp(text_of(client_copy(peer, shelf), "e"), largest) == 0);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("size");
    tcase_add_loop_test(tests, a_list_of_text_is_full_exactly_where_a_client_would_refuse_it, 0, 2);
    tcase_add_test(tests, every_kind_of_write_counts);
    tcase_add_test(tests, what_a_decoder_wrote_counts_too);
    tcase_add_test(tests, a_saved_value_past_the_limit_loads_and_can_only_shrink);
    tcase_add_test(tests, an_entity_enters_with_every_property_at_its_largest);
    Suite *suite = suite_create("size");
    suite_add_tcase(suite, tests);
    return suite;
}
