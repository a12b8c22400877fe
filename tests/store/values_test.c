/* Every value comes back, columns hold what the manual says, and a bad database is named. */
#include "vault.h"

#include "store/backend.h"
#include "support/buffer.h"

#include <math.h>

static const char *kinds(vault *db)
{
    return vault_read_file(db, "kinds.def");
}

static vault *start_kinds()
{
    vault *db = vault_start(nullptr);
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
        REQUIRE(!ent_store_add(db->store, ent_world_find(db->game->world, id)));
    for (int round = 0; round < 2; round++) {
        for (ent_id id = 1; id <= count; id++) {
            REQUIRE(!ent_random_fill(&random, vault_load(db, id), percent));
            expected[id - 1] = snapshot(db, vault_load(db, id));
        }
        vault_open(db, nullptr);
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
    ent_store_backend narrow = *engine_backend();
    narrow.max_columns = 18;
    narrow.max_name_bytes = 12;
    vault *db = vault_start(nullptr);
    db->backend = &narrow;
    vault_open(db, kinds(db));
    assert_round_trips(db, 40, 30, 2);
    ck_assert_str_eq(
        vault_sql(db, BY_ENGINE("SELECT max(length(name)) FROM pragma_table_info('Thing')",
                                "SELECT max(length(attname)) FROM pg_attribute WHERE attrelid = "
                                "'\"Thing\"'::regclass")),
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
    vault *db = vault_start(nullptr);
    vault_open(db, wide_schema(db, ENT_MAX_PROPERTIES - 1, ""));
    assert_round_trips(db, 2, 30, 3);
    set_number(vault_load(db, 2), "Wide.f4094", 42);
    vault_open(db, wide_schema(db, ENT_MAX_PROPERTIES - 1, "first: u64 = 9 @index\n"));
    ck_assert(number_of(vault_load(db, 2), "Wide.f4094") == 42);
    ck_assert_str_eq(vault_find(db, "Giant", "Wide.first", &(uint64_t){9}), "1 2");
    ck_assert_ok(ent_store_delete(db->store, 1));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id FROM \"Giant+4\""), "2");
    vault_stop(db);
}
END_TEST

START_TEST(more_sets_of_changed_fields_than_are_cached)
{
    vault *db = vault_start(nullptr);
    vault_open(db, wide_schema(db, 16, "a: optional<u8>\nb: ref\nc: optional<str<4>>\n"));
    assert_round_trips(db, 1400, 50, 4);
    vault_stop(db);
}
END_TEST

typedef struct form {
    const char *expression, *expected;
} form;

static const struct {
    const char *field, *json;
    form sqlite, postgres; /* the second is left out where they agree */
} forms[] = {
    {"huge",
     "9223372036854775807",
     {"typeof(huge), huge", "integer|9223372036854775807"},
     {"pg_typeof(huge), huge", "numeric|9223372036854775807"}},
    {"huge",
     "9223372036854775808",
     {"huge, huge > 9223372036854775807", "09223372036854775808|1"},
     {"huge, huge > 9223372036854775807", "9223372036854775808|t"}},
    {"huge", "18446744073709551615", .sqlite = {"huge", "18446744073709551615"}},
    {"huge", "10000000000000000000", .sqlite = {"huge", "10000000000000000000"}},
    {"long", "-9223372036854775808", .sqlite = {"long", "-9223372036854775808"}},
    {"double", "-0", {"typeof(double), double = 0", "real|1"}, {"double", "-0"}},
    {"double", "\"-inf\"", {"double < -1e308", "1"}, {"double", "-Infinity"}},
    {"double", "\"nan\"", {"double", "nan"}, {"double", "NaN"}},
    {"real",
     "\"nan:0xff800001\"",
     {"real", "nan:0xfff0000020000000"},
     {"float8send(\"real\")", "\\xfff0000020000000"}},
    {"at",
     "[1,2.5,3]",
     {"\"at.x\", \"at.y\", \"at.z\"", "1.0|2.5|3.0"},
     {"\"at.x\", \"at.y\", \"at.z\"", "1|2.5|3"}},
    {"color", "\"Red\"", .sqlite = {"color", "Red"}},
    {"text", "\"'); DROP TABLE Thing; -- \\\"é😀\"",
     .sqlite = {"text", "'); DROP TABLE Thing; -- \"é😀"}},
    {"select", "\"12\"", {"typeof(\"select\")", "text"}, {"pg_typeof(\"select\")", "text"}},
    {"blob", "\"AP8A\"", {"hex(blob), typeof(key)", "00FF00|blob"}, {"blob, key", "\\x00ff00|\\x"}},
    {"entity_id", "200", .sqlite = {"entity_id, \"entity_id~2\"", "1|200"}},
    {"Stats.hp", "77", .sqlite = {"\"Stats.HP\", \"Stats.hp~2\"", "0|77"}},
    {"owner", "null", .sqlite = {"owner, maybe, maybe_at", "NULL|NULL|NULL"}},
    {"by_name",
     "{\"a\":null}",
     {"json_type(by_name, '$.a'), item ->> 'weight'", "null|1.5"},
     {"json_typeof(by_name::json -> 'a'), item::json ->> 'weight'", "null|1.5"}},
};

static const char *table_names(vault *db)
{
    return vault_sql(db,
                     BY_ENGINE("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1",
                               "SELECT tablename FROM pg_tables WHERE schemaname = "
                               "current_schema() AND tablename <> 'entdef_openings' ORDER BY 1"));
}

START_TEST(columns_hold_what_an_operator_can_query)
{
    vault *db = start_kinds();
    ent_entity *thing = vault_add(db, "Thing");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        vault_set(thing, forms[i].field, forms[i].json);
        ent_packet before = snapshot(db, thing);
        ent_entity_destroy(thing);
        ck_assert_ok(vault_save(db));
        form wanted = engine_is_postgres && forms[i].postgres.expression ? forms[i].postgres
                                                                         : forms[i].sqlite;
        const char *sql = arena_format(&db->memory, "SELECT %s FROM \"Thing\"", wanted.expression);
        ck_assert_str_eq(vault_sql(db, sql), wanted.expected);
        ck_assert(packets_equal(before, snapshot(db, thing = vault_load(db, 1))));
    }
    ck_assert_mentions(
        table_names(db),
        BY_ENGINE(
            "Thing entdef_edits entdef_ids entdef_kept entdef_refused entdef_schemas entdef_state ",
            "Thing entdef_bases entdef_holds entdef_ids entdef_kept entdef_leases "
            "entdef_refused entdef_schemas entdef_state "));
    ck_assert_mentions(table_names(db), BY_ENGINE("state thing~2 ~entdef_state ~sqlite_master",
                                                  "state sqlite_master thing~2 ~entdef_state"));
    const char *plan =
        arena_format(&db->memory, "%s SELECT * FROM \"Thing\" WHERE huge = 1",
                     BY_ENGINE("EXPLAIN QUERY PLAN", "SET LOCAL enable_seqscan = off; EXPLAIN"));
    ck_assert_mentions(vault_sql(db, plan), " entdef_1_0_");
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
        ck_assert_str_eq(vault_find(db, "Thing", "blob", &(ent_bytes){}), "1");
        ck_assert_str_eq(vault_find(db, "Thing", "owner", &(ent_id){1}), "2");
        ck_assert_str_eq(vault_find(db, "Thing", "owner", &(ent_id){}), "");
        vault_open(db, nullptr);
    }
    vault_stop(db);
}
END_TEST

static const struct {
    bool needs_loose_types; /* PostgreSQL would refuse the edit itself */
    const char *sql, *words;
} bad_edits[] = {
    {false, "tiny = 128", "tiny: it is out of range"},
    {false, "word = -1", "word: it is out of range"},
    {true, "word = 1.5", "word: it is not a whole number"},
    {false, "word = NULL", "word: it is NULL"},
    {false, "flag = 2", "flag: it is out of range"},
    {false, "huge = -1", "huge: it is not a whole number that fits u64"},
    {false, "huge = '18446744073709551616'", "huge: it is not a whole number that fits u64"},
    {false, "real = 1e39", "real: it is out of range"},
    {true, "\"at.y\" = 'far'", "at: it is not a number"},
    {false, "\"Stats.hp~2\" = 5001", "Stats.hp: it is out of range"},
    {false, "color = 'blue'", "color: it is no member of Color"},
    {false, "\"select\" = '0123456789'", "select: "},
    {true, "text = CAST(x'ff' AS TEXT)", "text: "},
    {true, "text = 'a' || char(0)", "text: "},
    {false, "bag = '[[{\"id\":1,\"lable\":\"x\"}]]'", "lable"},
    {false, "grid = '[[1,2],[3'", "grid: "},
    {false, "entity_type = 'thing'", "entity_type: it is not a type that this table holds"},
};

START_TEST(an_invalid_edit_is_named_and_loads_nothing)
{
    vault *db = start_kinds();
    for (size_t i = 0; i <= COUNT_OF(bad_edits); i++)
        vault_add(db, "Thing");
    vault_open(db, nullptr);
    ent_entity *entity;
    for (size_t i = 0; i < COUNT_OF(bad_edits); i++) {
        if (engine_is_postgres && bad_edits[i].needs_loose_types)
            continue;
        vault_sql(db, arena_format(&db->memory, "UPDATE \"Thing\" SET %s WHERE entity_id = %zu",
                                   bad_edits[i].sql, i + 1));
        ck_assert_status(ent_store_load(db->store, nullptr, i + 1, &entity), ENT_ERR_MALFORMED);
        ck_assert_mentions(ent_store_message(db->store), bad_edits[i].words);
        ck_assert_mentions(ent_store_message(db->store),
                           arena_format(&db->memory, "Thing %zu: ", i + 1));
    }
    ck_assert_uint_eq(ent_world_entity_count(db->game->world), 0);
    ck_assert_ok(vault_save(db)); /* which lets go of them, so that they can be mended */
    vault_sql(db, "UPDATE \"Thing\" SET real = 2, word = '3', bag = ' [ [ ] ] '");
    entity = vault_load(db, COUNT_OF(bad_edits) + 1);
    ck_assert(number_of(entity, "real") == 2 && number_of(entity, "word") == 3);
    vault_stop(db);
}
END_TEST

START_TEST(a_database_that_is_not_ours_or_is_damaged_is_left_alone)
{
    vault *db = vault_start(nullptr);
    const char *schema = kinds(db);
    vault_sql(db, "CREATE TABLE invoices (total int)");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "not entdef's");
    vault_sql(db, "DROP TABLE invoices");
    vault_open(db, schema);
    vault_close(db);
    vault_sql(db, "UPDATE entdef_state SET format = 3");
    vault_assert_refused(db, schema, ENT_ERR_VERSION, "in format 3");
    vault_sql(db, "DELETE FROM entdef_state");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "entdef_state is damaged");
    vault_sql(db, "INSERT INTO entdef_state VALUES (2); DROP TABLE entdef_ids");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "entdef_ids");
    vault_sql(db, "UPDATE entdef_schemas SET definition = substr(definition, 1, 300)");
    vault_assert_refused(db, schema, ENT_ERR_MALFORMED, "entdef_schemas is damaged");
    vault_stop(db);
}
END_TEST

START_TEST(long_and_reserved_names_stay_apart)
{
#define LONG "a_name_that_is_longer_than_the_sixty_three_bytes_of_an_identifier_"
#define NAMES(extra)                                                                               \
    "@entity " LONG "1 { " extra LONG "1: vec3 @persistent, " LONG "2: u64 @persistent @index }\n" \
    "@entity " LONG "2 { xmin: u8 @persistent, ctid: u8 @persistent, oid: u8 @persistent }\n"      \
    "@entity pg_class { relname: str @persistent }\n@entity Hero { user: u8 @persistent }\n"       \
    "@entity Hero_pkey { x: u8 @persistent }\n@entity text { x: str @persistent }\n"
    vault *db = vault_start(NAMES(""));
    assert_round_trips(db, 30, 90, 5);
    ent_entity *first = vault_add(db, LONG "1");
    ent_id id = first->id;
    vault_set(first, LONG "1", "[1,2,3]");
    vault_set(first, LONG "2", "4");
    /* The new field sorts first, and so takes the shortened name of another. */
    vault_open(db, NAMES(LONG "0: u8 = 5 @persistent, "));
    ck_assert_str_eq(vault_get(db, vault_load(db, id), LONG "0"), "5");
    ck_assert_str_eq(vault_get(db, vault_load(db, id), LONG "1"), "[1,2,3]");
    ck_assert_str_eq(vault_get(db, vault_load(db, id), LONG "2"), "4");
    vault_stop(db);
}
END_TEST

/* Text that does not compress. */
static const char *noise(vault *db, size_t size, uint64_t seed)
{
    ent_random random = {.state = seed};
    char *text = ARENA_ARRAY(&db->memory, char, size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)('#' + ent_random_below(&random, '\\' - '#'));
    return text;
}

START_TEST(a_key_may_be_long_or_not_be_text)
{
    vault *db = vault_start(
        "@entity Book { title: str @persistent @unique,"
        "  body: optional<str<9000>> @persistent @index, head: str<2000> @persistent @unique }");
    ent_text key = ent_text_of(noise(db, 9000, 1));
    ent_entity *book = vault_add(db, "Book");
    set_text(book, "title", key.chars);
    set_text(book, "head", noise(db, 2000, 2));
    vault_set(book, "body", arena_format(&db->memory, "\"%s\"", noise(db, 9000, 1)));
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_find(db, "Book", "title", &key), "1");
    ck_assert_str_eq(vault_find(db, "Book", "body", &key), "1");
    ck_assert_str_eq(vault_find(db, "Book", "title", &(ent_text){.chars = "\xff", .size = 1}), "");
    ck_assert_str_eq(vault_find(db, "Book", "title", &(ent_text){.chars = "a\0b", .size = 3}), "");
    set_text(vault_add(db, "Book"), "title", key.chars);
    ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
    ck_assert_ok(ent_store_delete(db->store, 2));
    vault_stop(db);
}
END_TEST

/* These are the longest that PostgreSQL cannot move out of a row's page. */
START_TEST(a_row_of_many_short_texts_fits)
{
    buffer text = {.memory = &(arena){}};
    buffer_add(&text, "@entity Form {");
    for (int i = 0; i < 500; i++)
        buffer_format(&text, "f%d: str @persistent\n", i);
    buffer_add(&text, "}");
    vault *db = vault_start(buffer_text(&text));
    ent_entity *entity = vault_add(db, "Form");
    for (int i = 0; i < 500; i++)
        set_text(entity, arena_format(&db->memory, "f%d", i), noise(db, 23, (uint64_t)i));
    vault_open(db, nullptr);
    ck_assert_str_eq(text_of(vault_load(db, 1), "f499"), noise(db, 23, 499));
    vault_stop(db);
    arena_fini(text.memory);
}
END_TEST

/* Each format has a fixture that the version which introduced it wrote, and that is never written
 * again. Its text file has a line for each value, as it must load. */
static void assert_holds_values(vault *db, const char *lines)
{
    size_t size = 0;
    ent_store_ids ids;
    ck_assert_ok(ent_store_list(db->store, nullptr, &ids));
    for (size_t i = 0; i < ids.count; i++) {
        const ent_entity *entity = vault_load(db, ids.items[i]);
        const ent_layout *layout = entity->type->layout;
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            const char *name = layout->properties[bit].name;
            const char *line = arena_format(&db->memory, "%s %zu %s %s\n", entity->type->name,
                                            (size_t)entity->id, name, vault_get(db, entity, name));
            ck_assert_msg(strstr(lines, line) != nullptr, "it loaded %s", line);
            size += strlen(line);
        }
    }
    ck_assert_uint_eq(size, strlen(lines));
}

START_TEST(the_fixture_of_format_1_opens_and_migrates)
{
    static const char smaller[] = "@entity Thing { tiny: i8 @persistent }";
    vault *db = vault_start(nullptr);
    const char *schema = vault_read_file(db, "format-1/schema.def");
    const char *expected = vault_read_file(db, "format-1/values.txt");
    engine_load_fixture(db->location, "format-1");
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

/* The schema that it was last opened with needs no migration, so the tables are upgraded in place.
 */
START_TEST(format_1_gains_its_spaces_and_guards_where_it_lies)
{
    vault *db =
        vault_start("@entity Hero { gold: u8 @persistent, at: vec2 @persistent @position }");
    set_number(vault_add(db, "Hero"), "gold", 5);
    const char *schema = arena_format(&db->memory, "%s", db->game->text);
    vault_close(db);
    vault_sql(db, BY_ENGINE("DROP TRIGGER \"entdef_guard INSERT Hero\"; DROP TRIGGER "
                            "\"entdef_guard UPDATE Hero\"; DROP TABLE entdef_edits",
                            "DROP FUNCTION entdef_guard CASCADE; DROP TABLE entdef_bases, "
                            "entdef_leases, entdef_holds;"
                            "CREATE TABLE entdef_openings AS SELECT 1::bigint AS count"));
    vault_sql(db, "ALTER TABLE \"Hero\" DROP \"@space\"; UPDATE entdef_state SET format = 1;"
                  "CREATE TABLE notes (who bigint REFERENCES \"Hero\")");
    vault_open(db, schema);
    ck_assert(number_of(vault_load(db, 1), "gold") == 5 &&
              !ent_entity_set_space(vault_load(db, 1), 3));
    vault_open(db, nullptr);
    ck_assert_uint_eq(ent_entity_space(vault_load(db, 1)), 3);
    ck_assert_str_eq(vault_sql(db, "SELECT format, version FROM entdef_state, entdef_schemas"),
                     "2|1");
    ck_assert_str_eq(
        vault_sql(db, BY_ENGINE("SELECT count(*) / 2 FROM sqlite_master WHERE type = 'trigger'",
                                "SELECT count(*) FROM pg_trigger WHERE tgrelid = "
                                "'\"Hero\"'::regclass AND NOT tgisinternal")),
        "1");
    vault_stop(db);
}
END_TEST

/* It was last opened without Pet. In PostgreSQL that store never closed, and in SQLite an edit came
 * after it. */
START_TEST(the_fixture_of_format_2_opens_and_migrates)
{
    static const uint32_t spaces[] = {0, 4000000000, 14, 9};
    vault *db = vault_start(nullptr);
    engine_load_fixture(db->location, "format-2");
    vault_open(db, vault_read_file(db, "format-2/schema.def"));
    assert_holds_values(db, vault_read_file(db, "format-2/values.txt"));
    for (ent_id id = 1; id <= COUNT_OF(spaces); id++)
        ck_assert_uint_eq(ent_entity_space(vault_load(db, id)), spaces[id - 1]);
    set_number(vault_load(db, 1), "gold", 12);
    vault_stop(db);
}
END_TEST

/* What the first fixture has no example of. A change to any of this needs a new format. */
START_TEST(format_1_records_former_names_and_unique_fields)
{
    vault *db = vault_start(
        "@enum Mood: i8 { sad = -1 @was(low, blue) } @struct Gem { cut: f32 @range(0, 1) "
        "@was(size) }"
        "@entity Hero @was(Knight) { name: str<8> @persistent @unique @was(login) }"
        "@entity Mage(Hero) { gems: map<Mood, Gem> @persistent } @entity Boss(Mage) @was(King) {}");
    ck_assert_str_eq(vault_sql(db, "SELECT definition FROM entdef_schemas"),
                     "schema 2 1\n"
                     "entity Hero 1 was Knight\n"
                     "  field name str 8 unique Hero was login\n"
                     "entity Mage 2\n"
                     "  field name str 8 unique Hero was login\n"
                     "  enum Mood 1 i8\n"
                     "    sad 18446744073709551615 was low blue\n"
                     "  struct Gem 1\n"
                     "    cut f32 range 0 4607182418800017408 was size\n"
                     "  field gems map 0 enum 1 struct 2\n"
                     "prefab Boss 2 was King\n");
    vault_stop(db);
}
END_TEST

START_TEST(format_1_splits_tables_and_cuts_names)
{
    vault *db = vault_start(nullptr);
    buffer text = {.memory = &db->memory};
    buffer_add(&text, "@entity Wide {");
    for (int i = 0; i < 63; i++)
        buffer_format(&text, "m%d: mat4 @persistent\n", i);
    buffer_add(&text, "} @entity pg_x { xmin: u8 @persistent, " LONG "b: u8 = 1 @persistent, " LONG
                      "a: u8 = 2 @persistent }");
    vault_open(db, buffer_text(&text));
    vault_add(db, "Wide");
    vault_add(db, "pg_x");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(
        vault_sql(db, BY_ENGINE("SELECT w.\"m61.15\", n.\"m62.0\" FROM Wide w, \"Wide+1\" n",
                                "SELECT w.\"m14.15\", n.\"m15.0\" FROM \"Wide\" w, \"Wide+1\" n")),
        BY_ENGINE("0.0|0.0", "0|0"));
    ck_assert_str_eq(
        vault_sql(db, engine_is_postgres
                          ? arena_format(&db->memory,
                                         "SELECT \"xmin~2\", \"%.56s\", \"%.56s~2\" FROM \"~pg_x\"",
                                         LONG, LONG)
                          : "SELECT xmin, " LONG "a, " LONG "b FROM pg_x"),
        "0|2|1");
    vault_open(db, nullptr);
    vault_sql(db, "DELETE FROM \"Wide+1\"");
    ck_assert_status(ent_store_load(db->store, nullptr, 1, &(ent_entity *){}), ENT_ERR_MALFORMED);
    ck_assert_mentions(ent_store_message(db->store), "no row in the table \"Wide+1\"");
    vault_stop(db);
}
END_TEST

START_TEST(its_own_tables_may_gain_columns)
{
    static const char *const tables[] = {"state", "ids", "schemas", "kept"};
    vault *db = vault_start("@entity A { x: u8 @persistent, y: u8 = 7 @persistent }");
    vault_add(db, "A");
    vault_close(db);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        vault_sql(db, arena_format(&db->memory, "ALTER TABLE entdef_%s ADD note text", tables[i]));
    vault_open(db, "@entity A { x: u8 @persistent }");
    vault_open(db, "@entity A { x: u8 @persistent, y: u8 @persistent }");
    ck_assert(number_of(vault_load(db, 1), "y") == 7);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("values");
    tcase_add_test(tests, random_values_come_back_bit_for_bit);
    tcase_add_test(tests, a_narrow_database_gets_more_tables_and_shorter_names);
    tcase_add_test(tests, the_most_properties_fit_and_migrate);
    tcase_add_test(tests, more_sets_of_changed_fields_than_are_cached);
    tcase_add_test(tests, columns_hold_what_an_operator_can_query);
    tcase_add_test(tests, every_kind_of_key_finds_the_same_before_and_after_a_save);
    tcase_add_test(tests, an_invalid_edit_is_named_and_loads_nothing);
    tcase_add_test(tests, a_database_that_is_not_ours_or_is_damaged_is_left_alone);
    tcase_add_test(tests, long_and_reserved_names_stay_apart);
    tcase_add_test(tests, a_key_may_be_long_or_not_be_text);
    tcase_add_test(tests, a_row_of_many_short_texts_fits);
    tcase_add_test(tests, the_fixture_of_format_1_opens_and_migrates);
    tcase_add_test(tests, format_1_gains_its_spaces_and_guards_where_it_lies);
    tcase_add_test(tests, the_fixture_of_format_2_opens_and_migrates);
    tcase_add_test(tests, format_1_records_former_names_and_unique_fields);
    tcase_add_test(tests, format_1_splits_tables_and_cuts_names);
    tcase_add_test(tests, its_own_tables_may_gain_columns);
    Suite *suite = suite_create("values");
    suite_add_tcase(suite, tests);
    return suite;
}
