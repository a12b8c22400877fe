/* What each kind of change to a schema does to a database. */
#include "vault.h"

#define HERO(fields) "@entity Hero { id: u8 @persistent, " fields " }\n"
#define ONE(type) HERO("x: " type " @persistent")

static const struct {
    const char *before, *value, *after, *field, *expected;
} accepted[] = {
    {ONE("u8"), "200", ONE("i16"), "x", "200"},
    {ONE("i32"), "-7", ONE("f64"), "x", "-7"},
    {ONE("f32"), "0.5", ONE("optional<f64>"), "x", "0.5"},
    {ONE("f32"), "\"-inf\"", ONE("f64"), "x", "\"-inf\""},
    {ONE("u32"), "4294967295", ONE("f64"), "x", "4294967295"},
    {ONE("map<u8, str<1>, 1>"), "{\"7\":\"a\"}", ONE("map<i64, optional<str>>"), "x",
     "{\"7\":\"a\"}"},
    {ONE("str<2>"), "\"ab\"", ONE("str"), "x", "\"ab\""},
    {ONE("array<u8, 2>"), "[1,2]", ONE("array<u16, 3>"), "x", "[1,2,0]"},
    {ONE("array<u8, 2>"), "[1,2]", ONE("list<u8, 2>"), "x", "[1,2]"},
    {ONE("u8"), "5", ONE("u8 = 1 @range(1, 5)"), "x", "5"},
    {ONE("u8"), "5", HERO("x: u8 @persistent, y: quat @persistent"), "y", "[0,0,0,1]"},
    {ONE("array<quat, 1>"), "[[0,0,0,0]]", ONE("array<quat, 2>"), "x", "[[0,0,0,0],[0,0,0,1]]"},
    {"@variant V { a }\n" ONE("V"), "{\"a\":0}", "@variant V { a: quat }\n" ONE("V"), "x",
     "{\"a\":[0,0,0,1]}"},
    {ONE("u8"), "5", HERO("x: u8 @persistent, y: list<u8> = [4] @persistent @base"), "y", "[4]"},
    {ONE("u8"), "5", HERO("X: u8 @persistent @was(x)"), "X", "5"},
    {ONE("u8"), "5", "@component Bag { y: u8 @persistent @was(Hero.x) }\n" HERO("Bag"), "Bag.y",
     "5"},
    {ONE("u8"), "5", "@entity Knight @was(Hero) { x: u8 @persistent }", "x", "5"},
    {"@enum E: u8 { a, b, c }\n" ONE("E"), "\"b\"", "@enum E: i32 { z = 1, B @was(b) }\n" ONE("E"),
     "x", "\"B\""},
    {"@struct S { a: u8, b: u8 }\n" ONE("list<S>"), "[{\"a\":1,\"b\":2}]",
     "@struct T { n: u8 = 9, B: u32 @was(b), a: u8 }\n" ONE("list<T>"), "x",
     "[{\"n\":9,\"B\":2,\"a\":1}]"},
};

START_TEST(a_compatible_change_carries_the_value_over)
{
    vault *db = vault_start(accepted[_i].before);
    vault_set(vault_add(db, "Hero"), "x", accepted[_i].value);
    vault_open(db, accepted[_i].after);
    ck_assert_str_eq(vault_get(db, vault_load(db, 1), accepted[_i].field), accepted[_i].expected);
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, "SELECT version FROM entdef_schemas ORDER BY 1"), "1 2");
    /* And the server can be rolled back. */
    vault_open(db, accepted[_i].before);
    ck_assert_str_eq(vault_get(db, vault_load(db, 1), "x"), accepted[_i].value);
    vault_stop(db);
}
END_TEST

static const struct {
    const char *before, *value, *after, *words;
} refused[] = {
    {ONE("i8"), "1", ONE("u64"), "Hero.x could lose saved data: i8 does not fit u64"},
    {ONE("i32"), "1", ONE("f32"), "i32 does not fit f32"},
    {ONE("i64"), "2147483648", ONE("i32"), "entity 1: the value does not fit i32"},
    {ONE("i16"), "-1", ONE("u8"), "the value does not fit u8"},
    {ONE("u64"), "18446744073709551615", ONE("u32"), "the value does not fit u32"},
    {ONE("f64"), "0.1", ONE("f32"), "the value does not fit f32"},
    {ONE("f64"), "1e300", ONE("f32"), "the value does not fit f32"},
    {ONE("f64"), "0.5", ONE("i32"), "the value does not fit i32"},
    {ONE("f64"), "1e30", ONE("u32"), "the value does not fit u32"},
    {ONE("f32"), "\"nan\"", ONE("i16"), "the value does not fit i16"},
    {ONE("str"), "\"abc\"", ONE("str<2>"), "a length of 3 does not fit 2"},
    {ONE("list<u8>"), "[1]", ONE("array<u8, 2>"), "a length of 1 does not fit 2"},
    {ONE("array<u8, 4>"), "[1,2,3,0]", ONE("array<u8, 2>"), "a length of 3 does not fit 2"},
    {ONE("map<u16, u8>"), "{\"1\":1,\"2\":2}", ONE("map<u16, u8, 1>"), "a length of 2"},
    {ONE("map<u16, u8>"), "{\"256\":1}", ONE("map<u8, u8>"), "Hero.x[key] would lose"},
    {ONE("optional<u8>"), "null", ONE("u8"), "none does not fit u8"},
    {"@struct S { a: u16 }\n" ONE("list<S>"), "[{\"a\":256}]",
     "@struct S { a: u8 }\n" ONE("list<S>"), "Hero.x[].a would lose"},
    {ONE("u8"), "6", ONE("u8 @range(0, 5)"), "Hero.x would lose the saved data of entity 1"},
    {"@enum E: u8 { a, b }\n" ONE("map<E, u8>"), "{\"b\":1}",
     "@enum E: u8 { a }\n" ONE("map<E, u8>"),
     "Hero.x[key] would lose the saved data of entity 1: b is unknown"},
    {"@variant V { a, b }\n" ONE("list<V>"), "[{\"b\":0}]", "@variant V { a, c }\n" ONE("list<V>"),
     "Hero.x[] would lose the saved data of entity 1: b is unknown"},
};

START_TEST(a_lossy_change_is_refused_by_name)
{
    vault *db = vault_start(refused[_i].before);
    ent_entity *hero = vault_add(db, "Hero");
    vault_set(hero, "x", refused[_i].value);
    const char *value = vault_get(db, hero, "x");
    vault_assert_refused(db, refused[_i].after, ENT_ERR_INCOMPATIBLE, refused[_i].words);
    vault_open(db, refused[_i].before);
    ck_assert_str_eq(vault_get(db, vault_load(db, 1), "x"), value);
    ck_assert_ok(ent_store_delete(db->store, 1));
    vault_open(db, refused[_i].after);
    vault_stop(db);
}
END_TEST

START_TEST(renames_chain_swap_and_roll_back)
{
    static const char first[] = HERO("a: u8 @persistent, b: u8 @persistent");
    vault *db = vault_start(first);
    ent_entity *hero = vault_add(db, "Hero");
    set_number(hero, "a", 1);
    set_number(hero, "b", 2);
    vault_open(db, HERO("z: u8 @persistent @was(a, y), b: u8 @persistent"));
    ck_assert_str_eq(vault_sql(db, "SELECT z, b FROM \"Hero\""), "1|2");
    vault_open(db, first);
    ck_assert_str_eq(vault_sql(db, "SELECT a, b FROM \"Hero\""), "1|2");
    vault_open(db, HERO("t: u8 @persistent @was(a), b: u8 @persistent"));
    vault_open(db, HERO("t: u8 @persistent, a: u8 @persistent @was(b)"));
    vault_open(db, HERO("b: u8 @persistent @was(t), a: u8 @persistent"));
    ck_assert_str_eq(vault_sql(db, "SELECT a, b FROM \"Hero\""), "2|1");
    /* Two claims on `t`: the new schema's own @was wins, and the other value is kept. */
    vault_open(db, HERO("t: u8 @persistent @was(a)"));
    ck_assert_str_eq(vault_sql(db, "SELECT t, field, value FROM \"Hero\", entdef_kept"), "2|b|1");
    vault_stop(db);
}
END_TEST

START_TEST(a_removed_field_comes_back_with_its_latest_value)
{
    vault *db = vault_start(ONE("i16"));
    set_number(vault_add(db, "Hero"), "x", 300);
    vault_open(db, HERO("x: i16"));
    ck_assert_str_eq(vault_sql(db, "SELECT * FROM entdef_kept"), "1|1|Hero|x|300");
    vault_add(db, "Hero");
    vault_open(db, HERO("y: i32 = 8 @persistent @was(x)"));
    ck_assert_str_eq(
        vault_sql(db, "SELECT y FROM \"Hero\" ORDER BY entity_id; SELECT * FROM entdef_kept"),
        "300 8");
    set_number(vault_load(db, 1), "y", 301);
    vault_open(db, HERO(""));
    /* A value that no longer fits stays where it is, and its field starts afresh. */
    vault_open(db, HERO("y: u8 @persistent"));
    ck_assert_str_eq(
        vault_sql(db, "SELECT y FROM \"Hero\" ORDER BY entity_id; SELECT value FROM entdef_kept"),
        "0 8 301");
    ck_assert_ok(ent_store_delete(db->store, 1));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT value FROM entdef_kept"), "");
    vault_stop(db);
}
END_TEST

START_TEST(a_removed_member_finds_its_way_back_into_edited_values)
{
#define BAGS HERO("one: S @persistent, bag: list<S> @persistent, named: map<str, S> @persistent")
    static const char whole[] = "@struct S { a: u8, b: u8 = 9 }\n" BAGS;
    vault *db = vault_start(whole);
    ent_entity *hero = vault_add(db, "Hero");
    vault_set(hero, "one", "{\"a\":1,\"b\":2}");
    vault_set(hero, "bag", "[{\"a\":1,\"b\":1},{\"a\":2,\"b\":2},{\"a\":2,\"b\":3}]");
    vault_set(hero, "named", "{\"k\":{\"a\":1,\"b\":4}}");
    vault_open(db, "@struct S { a: u8 }\n" BAGS);
    hero = vault_load(db, 1);
    vault_set(hero, "one", "{\"a\":5}");
    vault_set(hero, "bag", "[{\"a\":2},{\"a\":7},{\"a\":2}]");
    vault_set(hero, "named", "{\"j\":{\"a\":1},\"k\":{\"a\":6}}");
    vault_open(db, whole);
    hero = vault_load(db, 1);
    ck_assert_str_eq(vault_get(db, hero, "one"), "{\"a\":5,\"b\":2}");
    ck_assert_str_eq(vault_get(db, hero, "bag"),
                     "[{\"a\":2,\"b\":2},{\"a\":7,\"b\":9},{\"a\":2,\"b\":3}]");
    ck_assert_str_eq(vault_get(db, hero, "named"),
                     "{\"j\":{\"a\":1,\"b\":9},\"k\":{\"a\":6,\"b\":4}}");
    /* What has been written since is not overwritten by a later migration. */
    vault_set(hero, "one", "{\"a\":5,\"b\":8}");
    vault_open(db, "@struct S { a: u8, b: u8, c: u8 }\n" BAGS);
    ck_assert_str_eq(vault_get(db, vault_load(db, 1), "one"), "{\"a\":5,\"b\":8,\"c\":0}");
    vault_stop(db);
}
END_TEST

START_TEST(rows_follow_their_type_between_tables_and_out_of_the_schema)
{
    static const char prefab[] = ONE("u8") "@entity Elf(Hero) { x = 4 }";
    vault *db = vault_start(prefab);
    vault_add(db, "Hero");
    vault_add(db, "Elf");
    vault_add(db, "Elf");
    vault_open(db, HERO("x: u8 @persistent, w: u8 = 1 @persistent") "@entity Elf(Hero) { w = 2, "
                                                                    "ears: u8 = 3 @persistent }");
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id, w FROM \"Hero\""), "1|1");
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id, x, w, ears FROM \"Elf\" ORDER BY 1"),
                     "2|4|2|3 3|4|2|3");
    vault_open(db, ONE("u8"));
    ck_assert_str_eq(vault_find(db, nullptr, nullptr, nullptr), "1");
    ck_assert_ok(ent_store_delete(db->store, 3));
    vault_open(db, ONE("u8") "@entity Fairy(Hero) @was(Elf) { x = 0 }");
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id, entity_type, x FROM \"Hero\" ORDER BY 1"),
                     "1|Hero|0 2|Fairy|4");
    vault_stop(db);
}
END_TEST

START_TEST(a_new_unique_is_checked_across_tables)
{
#define ELF "@entity Elf(Hero) { ears: u8 @persistent }"
    vault *db = vault_start(ONE("u8") ELF);
    vault_add(db, "Hero");
    vault_add(db, "Elf");
    vault_assert_refused(db, ONE("u8 @unique") ELF, ENT_ERR_DUPLICATE,
                         "Hero.x is @unique, but entities 1 and 2");
    vault_sql(db, "UPDATE \"Elf\" SET x = 1");
    vault_open(db, HERO("x: u8 @persistent @unique, y: optional<u8> @persistent @unique") ELF);
    ck_assert_str_eq(vault_find(db, "Hero", "x", &(uint8_t){1}), "2");
    vault_stop(db);
}
END_TEST

START_TEST(what_an_operator_made_is_left_alone_or_named)
{
#define PET "@entity Pet { legs: u8 @persistent @range(0, 8) }\n"
    vault *db = vault_start(ONE("u8") PET);
    vault_add(db, "Hero");
    vault_add(db, "Pet");
    vault_close(db);
    vault_sql(db,
              "CREATE VIEW rich AS SELECT x FROM \"Hero\"; UPDATE \"Hero\" SET x = 300;"
              "ALTER TABLE \"Hero\" ADD remark text; ALTER TABLE \"Pet\" ADD age int DEFAULT 3");
    vault_assert_refused(db, ONE("u16") PET, ENT_ERR_INCOMPATIBLE, "a column that is not entdef's");
    vault_sql(db, "ALTER TABLE \"Hero\" DROP COLUMN remark");
    vault_assert_refused(db, ONE("u16") PET, ENT_ERR_MALFORMED, "Hero 1: x: it is out of range");
    vault_sql(db, "UPDATE \"Hero\" SET x = 9");
    vault_open(db, ONE("u16") PET "@entity Cat(Pet) { legs = 4 }");
    ck_assert_str_eq(vault_sql(db, "SELECT * FROM rich; SELECT age FROM \"Pet\""), "9 3");
    vault_stop(db);
}
END_TEST

static const char *indexes_of_operator(vault *db)
{
    return vault_sql(db,
                     BY_ENGINE("SELECT name FROM sqlite_master WHERE name LIKE 'by%' ORDER BY 1",
                               "SELECT indexname FROM pg_indexes WHERE indexname LIKE 'by%' "
                               "AND schemaname = current_schema() ORDER BY 1"));
}

START_TEST(an_index_of_an_operator_lasts_as_long_as_its_columns)
{
    vault *db = vault_start(HERO(
        "x: u8 @persistent @index, y: u8 @persistent") "@entity Elf(Hero) { z: u8 @persistent }");
    vault_add(db, "Hero");
    vault_add(db, "Elf");
    vault_close(db);
    vault_sql(db, "CREATE INDEX \"by x?\" ON \"Hero\" (x, id) WHERE x > 1;"
                  "CREATE INDEX by_y ON \"Hero\" (\"y\"); CREATE INDEX by_z ON \"Elf\" (z);"
                  "CREATE UNIQUE INDEX by_id ON \"Hero\" (id)");
    vault_assert_refused(db, ONE("u8") "@entity Elf(Hero) { x = 1 }", ENT_ERR_INCOMPATIBLE,
                         "the index \"by_id\" is not entdef's, and cannot follow the migration");
    vault_open(db, ONE("u16"));
    ck_assert_str_eq(indexes_of_operator(db), "by x? by_id");
    vault_open(db, HERO(""));
    ck_assert_str_eq(indexes_of_operator(db), "by_id");
    vault_stop(db);
}
END_TEST

#define PETS(more) "@entity Pet { age: u8 @persistent, speed: u8" more " }\n@entity Wolf(Pet) {}\n"
#define WINTER "@entity Winter(Wolf) { age = 9, speed = 3 }"

START_TEST(an_added_prefab_is_saved_under_its_label_and_loads_in_any_later_server)
{
    vault *db = vault_start(PETS(""));
    ck_assert_ok(rig_reload(db->game, db->game->world, PETS("") WINTER, nullptr, nullptr));
    ent_entity *pet = rig_create(db->game, "Winter");
    ent_store_ids ids;
    ck_assert_ok(ent_store_add(db->store, pet));
    ck_assert_status(ent_store_list(db->store, pet->type, &ids), ENT_ERR_ARGUMENT);
    ent_entity_destroy(pet);
    ck_assert_ok(ent_world_tick(db->game->world));
    ck_assert_str_eq(vault_load(db, 1)->type->name, "Winter");

    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, "SELECT entity_type FROM \"Pet\""), "Wolf/Winter");
    ck_assert_str_eq(vault_find(db, "Wolf", nullptr, nullptr), "1");
    pet = vault_load(db, 1);
    ck_assert(strcmp(pet->type->name, "Winter") == 0 && number_of(pet, "age") == 9);
    ck_assert_ok(rig_reload(db->game, db->game->world, PETS("") WINTER, "Pet", nullptr));
    ck_assert(pet->type == ent_world_find_type(db->game->world, "Winter") &&
              number_of(pet, "speed") == 3);

    /* Through a migration, a time with no Wolf, and a build that has the prefab. */
    vault_open(db, PETS(", fleas: u8 @persistent"));
    vault_open(db, "@entity Pet { age: u8 @persistent }");
    vault_open(db, PETS(""));
    ck_assert_str_eq(vault_load(db, 1)->type->name, "Winter");
    vault_open(db, PETS("") WINTER);
    ck_assert_str_eq(vault_find(db, "Winter", nullptr, nullptr), "1");
    pet = vault_load(db, 1);
    ck_assert(pet->type == vault_type(db, "Winter") && number_of(pet, "age") == 9);
    vault_open(db, PETS(", ticks: u8 @persistent") WINTER);
    ck_assert_str_eq(vault_sql(db, "SELECT entity_type FROM \"Pet\""), "Winter");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("migration");
    tcase_add_test(tests, an_added_prefab_is_saved_under_its_label_and_loads_in_any_later_server);
    tcase_add_loop_test(tests, a_compatible_change_carries_the_value_over, 0, COUNT_OF(accepted));
    tcase_add_loop_test(tests, a_lossy_change_is_refused_by_name, 0, COUNT_OF(refused));
    tcase_add_test(tests, renames_chain_swap_and_roll_back);
    tcase_add_test(tests, a_removed_field_comes_back_with_its_latest_value);
    tcase_add_test(tests, a_removed_member_finds_its_way_back_into_edited_values);
    tcase_add_test(tests, rows_follow_their_type_between_tables_and_out_of_the_schema);
    tcase_add_test(tests, a_new_unique_is_checked_across_tables);
    tcase_add_test(tests, what_an_operator_made_is_left_alone_or_named);
    tcase_add_test(tests, an_index_of_an_operator_lasts_as_long_as_its_columns);
    Suite *suite = suite_create("migration");
    suite_add_tcase(suite, tests);
    return suite;
}
