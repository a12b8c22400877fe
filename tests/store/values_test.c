/* Every value comes back, columns hold what the manual says, and a bad file is named. */
#include "vault.h"

#include "store/backend.h"
#include "support/buffer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *kinds(vault *db)
{
    return (const char *)vault_read_file(db, "kinds.def").bytes;
}

static vault *start_kinds(void)
{
    vault *db = vault_start(NULL);
    vault_open(db, kinds(db));
    return db;
}

static ent_packet snapshot(vault *db, const ent_entity *entity)
{
    ent_packet bytes = rig_snapshot(db->game, entity, ENT_AUDIENCE_SAVED);
    bytes.bytes = (const uint8_t *)arena_copy(&db->memory, bytes.bytes, bytes.size);
    return bytes;
}

/* Inserts random entities, then updates random parts of them, and reloads after each. */
static void assert_round_trips(vault *db, uint32_t count, uint32_t percent, uint64_t seed)
{
    ent_random random = {.state = seed, .large_bytes = 300};
    ent_packet *expected = ARENA_ARRAY(&db->memory, ent_packet, count);
    ck_assert_ok(ent_random_populate(&random, db->game->world, count, 90));
    for (ent_id id = 1; id <= count; id++)
        REQUIRE(!ent_storage_add(db->store, ent_world_find(db->game->world, id)));
    for (int round = 0; round < 2; round++) {
        for (ent_id id = 1; id <= count; id++) {
            REQUIRE(!ent_random_fill(&random, vault_load(db, id), percent));
            expected[id - 1] = snapshot(db, vault_load(db, id));
        }
        vault_open(db, NULL);
        for (ent_id id = 1; id <= count; id++)
            REQUIRE(packets_equal(expected[id - 1], snapshot(db, vault_load(db, id))));
    }
}

START_TEST(random_values_come_back_bit_for_bit)
{
    vault *db = start_kinds();
    assert_round_trips(db, 250, 30, 1);
    vault_stop(db);
}
END_TEST

START_TEST(a_narrow_database_gets_more_tables_and_shorter_names)
{
    ent_storage_backend narrow = *ent_storage_sqlite();
    narrow.max_columns = 18;
    narrow.max_name_bytes = 12;
    vault *db = vault_start(NULL);
    db->backend = &narrow;
    vault_open(db, kinds(db));
    assert_round_trips(db, 40, 30, 2);
    ck_assert_str_eq(vault_sql(db, "SELECT max(length(name)) FROM pragma_table_info('Thing')"),
                     "11");
    vault_stop(db);
}
END_TEST

static const char *wide_schema(vault *db, int count, const char *extra)
{
    buffer text = {.memory = &db->memory};
    buffer_format(&text, "@component Wide @persistent {\n%s", extra);
    for (int i = 0; i < count; i++)
        buffer_format(&text, "f%d: %s\n", i, i % 64 ? "i32" : "vec3");
    buffer_add(&text, "}\n@entity Giant { Wide }");
    return buffer_text(&text);
}

START_TEST(the_most_properties_fit_and_migrate)
{
    vault *db = vault_start(NULL);
    vault_open(db, wide_schema(db, ENT_MAX_PROPERTIES - 1, ""));
    assert_round_trips(db, 2, 30, 3);
    set_number(vault_load(db, 2), "Wide.f4094", 42);
    vault_open(db, wide_schema(db, ENT_MAX_PROPERTIES - 1, "first: u64 = 9 @index\n"));
    ck_assert(number_of(vault_load(db, 2), "Wide.f4094") == 42);
    ck_assert_str_eq(vault_find(db, "Giant", "Wide.first", &(uint64_t){9}), "1 2");
    ck_assert_ok(ent_storage_delete(db->store, 1));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id FROM \"Giant+4\""), "2");
    vault_stop(db);
}
END_TEST

START_TEST(more_sets_of_changed_fields_than_are_cached)
{
    vault *db = vault_start(NULL);
    vault_open(db, wide_schema(db, 16, ""));
    assert_round_trips(db, 1400, 50, 4);
    vault_stop(db);
}
END_TEST

static const struct {
    const char *field, *json, *expression, *expected;
} forms[] = {
    {"huge", "9223372036854775807", "typeof(huge), huge", "integer|9223372036854775807"},
    {"huge", "9223372036854775808", "huge, huge > 9223372036854775807", "09223372036854775808|1"},
    {"huge", "18446744073709551615", "huge", "18446744073709551615"},
    {"long", "-9223372036854775808", "long", "-9223372036854775808"},
    {"double", "-0", "typeof(double), double = 0", "real|1"},
    {"double", "\"-inf\"", "double < -1e308", "1"},
    {"double", "\"nan\"", "double", "nan"},
    {"real", "\"nan:0xff800001\"", "real", "nan:0xfff0000020000000"},
    {"at", "[1,2.5,3]", "\"at.x\", \"at.y\", \"at.z\"", "1.0|2.5|3.0"},
    {"color", "\"Red\"", "color", "Red"},
    {"text", "\"'); DROP TABLE Thing; -- \\\"é😀\"", "text", "'); DROP TABLE Thing; -- \"é😀"},
    {"select", "\"12\"", "typeof(\"select\")", "text"},
    {"blob", "\"AP8A\"", "hex(blob), typeof(key)", "00FF00|blob"},
    {"entity_id", "200", "entity_id, \"entity_id~2\"", "1|200"},
    {"Stats.hp", "77", "\"Stats.HP\", \"Stats.hp~2\"", "0|77"},
    {"owner", "null", "owner, maybe, maybe_at", "NULL|NULL|NULL"},
    {"by_name", "{\"a\":null}", "json_type(by_name, '$.a'), item ->> 'weight'", "null|1.5"},
};

START_TEST(columns_hold_what_an_operator_can_query)
{
    vault *db = start_kinds();
    ent_entity *thing = vault_add(db, "Thing");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        vault_set(thing, forms[i].field, forms[i].json);
        ent_packet before = snapshot(db, thing);
        ent_entity_destroy(thing);
        ck_assert_ok(vault_save(db));
        const char *sql = arena_format(&db->memory, "SELECT %s FROM Thing", forms[i].expression);
        ck_assert_str_eq(vault_sql(db, sql), forms[i].expected);
        ck_assert(packets_equal(before, snapshot(db, thing = vault_load(db, 1))));
    }
    ck_assert_str_eq(
        vault_sql(db, "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1"),
        "Thing entdef_ids entdef_kept entdef_schemas entdef_state thing~2 ~entdef_state "
        "~sqlite_master");
    ck_assert_mentions(vault_sql(db, "EXPLAIN QUERY PLAN SELECT * FROM Thing WHERE huge = 1"),
                       "USING INDEX");
    vault_stop(db);
}
END_TEST

START_TEST(every_kind_of_key_finds_the_same_before_and_after_a_save)
{
    vault *db = start_kinds();
    vault_add(db, "Rock");
    ent_entity *thing = vault_add(db, "thing");
    vault_set(thing, "flag", "true");
    vault_set(thing, "huge", "18446744073709551615");
    vault_set(thing, "double", "\"nan\"");
    vault_set(thing, "color", "\"green\"");
    vault_set(thing, "blob", "\"AAE=\"");
    ck_assert_ok(ent_set(ent_edit_named(thing, "owner"), &(ent_id){1}));
    ent_bytes blob = ent_bytes_of("\0\1", 2);
    for (int round = 0; round < 2; round++) {
        ck_assert_str_eq(vault_find(db, "Thing", "flag", &(bool){true}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "huge", &(uint64_t){UINT64_MAX}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "double", &(double){NAN}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "double", &(double){-0.0}), "1");
        ck_assert_str_eq(vault_find(db, "Thing", "color", &(int16_t){-4}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "blob", &blob), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "blob", &(ent_bytes){0}), "1");
        ck_assert_str_eq(vault_find(db, "Thing", "owner", &(ent_id){1}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "owner", &(ent_id){0}), "");
        vault_open(db, NULL);
    }
    vault_stop(db);
}
END_TEST

static const char *const bad_edits[][2] = {
    {"tiny = 128", "tiny: it is out of range"},
    {"word = -1", "word: it is out of range"},
    {"word = 1.5", "word: it is not a whole number"},
    {"word = NULL", "word: it is NULL"},
    {"flag = 2", "flag: it is out of range"},
    {"huge = -1", "huge: it is not a whole number that fits u64"},
    {"huge = '18446744073709551616'", "huge: it is not a whole number that fits u64"},
    {"real = 1e39", "real: it is out of range"},
    {"\"at.y\" = 'far'", "at: it is not a number"},
    {"\"Stats.hp~2\" = 5001", "Stats.hp: it is out of range"},
    {"color = 'blue'", "color: it is no member of Color"},
    {"\"select\" = '0123456789'", "select: "},
    {"text = CAST(x'ff' AS TEXT)", "text: "},
    {"text = 'a' || char(0)", "text: "},
    {"bag = '[[{\"id\":1,\"lable\":\"x\"}]]'", "lable"},
    {"grid = '[[1,2],[3'", "grid: "},
    {"entity_type = 'thing'", "entity_type: it is not a type that this table holds"},
};

START_TEST(an_invalid_edit_is_named_and_loads_nothing)
{
    vault *db = start_kinds();
    for (size_t i = 0; i <= COUNT_OF(bad_edits); i++)
        vault_add(db, "Thing");
    vault_open(db, NULL);
    ent_entity *entity;
    for (size_t i = 0; i < COUNT_OF(bad_edits); i++) {
        vault_sql(db, arena_format(&db->memory, "UPDATE Thing SET %s WHERE entity_id = %zu",
                                   bad_edits[i][0], i + 1));
        ck_assert_status(ent_storage_load(db->store, NULL, i + 1, &entity), ENT_ERR_MALFORMED);
        ck_assert_mentions(ent_storage_message(db->store), bad_edits[i][1]);
        ck_assert_mentions(ent_storage_message(db->store),
                           arena_format(&db->memory, "Thing %zu: ", i + 1));
    }
    ck_assert_uint_eq(ent_world_entity_count(db->game->world), 0);
    vault_sql(db, "UPDATE Thing SET real = 2, word = '3', bag = ' [ [ ] ] '");
    entity = vault_load(db, COUNT_OF(bad_edits) + 1);
    ck_assert(number_of(entity, "real") == 2 && number_of(entity, "word") == 3);
    vault_stop(db);
}
END_TEST

START_TEST(a_file_that_is_not_ours_or_is_damaged_is_left_alone)
{
    vault *db = vault_start(NULL);
    const char *schema = kinds(db);
    vault_write_file(db->path, vault_read_file(db, "kinds.def"));
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "not a database");
    remove(db->path);
    vault_sql(db, "CREATE TABLE invoices (total)");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "not entdef's");
    remove(db->path);

    vault_open(db, schema);
    vault_close(db);
    ent_packet whole = vault_read_file(db, db->path);
    vault_write_file(db->path, (ent_packet){.bytes = whole.bytes, .size = whole.size / 2});
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "malformed");
    vault_write_file(db->path, whole);
    vault_sql(db, "UPDATE entdef_state SET format = 2");
    vault_assert_refused(db, schema, ENT_ERR_VERSION, "in format 2");
    vault_sql(db, "DELETE FROM entdef_state");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "entdef_state is damaged");
    vault_write_file(db->path, whole);
    vault_sql(db, "UPDATE entdef_schemas SET definition = substr(definition, 1, 300)");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "entdef_schemas is damaged");

    static const char *const nowhere[] = {"", ":memory:", "/no/such/folder/game.db"};
    for (size_t i = 0; i < COUNT_OF(nowhere); i++) {
        ent_storage_error error;
        ck_assert(
            !ent_storage_open(&(ent_storage_def){db->game->world, .location = nowhere[i]}, &error));
        ck_assert_mentions(error.message, i < 2 ? "must be a file" : "No such file or directory");
    }
    vault_stop(db);
}
END_TEST

/* Each format has a fixture that the version which introduced it wrote, and that is never written
 * again. Its text file has a line for each value, as it must load. */
static void assert_holds_values(vault *db, const char *lines)
{
    size_t size = 0;
    ent_storage_ids ids;
    ck_assert_ok(ent_storage_list(db->store, NULL, &ids));
    for (size_t i = 0; i < ids.count; i++) {
        const ent_entity *entity = vault_load(db, ids.items[i]);
        const ent_layout *layout = entity->type->layout;
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            const char *name = layout->properties[bit].name;
            const char *line = arena_format(&db->memory, "%s %zu %s %s\n", entity->type->name,
                                            (size_t)entity->id, name, vault_get(db, entity, name));
            ck_assert_msg(strstr(lines, line) != NULL, "it loaded %s", line);
            size += strlen(line);
        }
    }
    ck_assert_uint_eq(size, strlen(lines));
}

START_TEST(the_fixture_of_format_1_opens_and_migrates)
{
    static const char smaller[] = "@entity Thing { tiny: i8 @persistent }";
    vault *db = vault_start(NULL);
    const char *schema = (const char *)vault_read_file(db, "format-1/schema.def").bytes;
    const char *expected = (const char *)vault_read_file(db, "format-1/values.txt").bytes;
    vault_write_file(db->path, vault_read_file(db, "format-1/game.db"));
    /* It was last opened with less than the schema, so it has kept values and a kept entity. */
    ck_assert_str_ne(vault_sql(db, "SELECT 1 FROM entdef_kept WHERE field = ''"), "");
    for (int round = 0; round < 2; round++) {
        vault_open(db, schema);
        assert_holds_values(db, expected);
        vault_open(db, smaller);
    }
    ck_assert_uint_eq(rig_create(db->game, "Thing")->id, 7);
    vault_stop(db);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("values");
    tcase_add_test(tests, random_values_come_back_bit_for_bit);
    tcase_add_test(tests, a_narrow_database_gets_more_tables_and_shorter_names);
    tcase_add_test(tests, the_most_properties_fit_and_migrate);
    tcase_add_test(tests, more_sets_of_changed_fields_than_are_cached);
    tcase_add_test(tests, columns_hold_what_an_operator_can_query);
    tcase_add_test(tests, every_kind_of_key_finds_the_same_before_and_after_a_save);
    tcase_add_test(tests, an_invalid_edit_is_named_and_loads_nothing);
    tcase_add_test(tests, a_file_that_is_not_ours_or_is_damaged_is_left_alone);
    tcase_add_test(tests, the_fixture_of_format_1_opens_and_migrates);
    Suite *suite = suite_create("values");
    suite_add_tcase(suite, tests);
    return suite;
}
