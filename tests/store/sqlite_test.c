/* What only SQLite can meet: a bad file, other defaults, and its own allocations failing. */
#include "vault.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#define HERO(type) "@entity Hero { gold: " type " @persistent, name: str @persistent @unique }"

START_TEST(a_file_that_is_no_database_or_is_cut_short_is_left_alone)
{
    vault *db = vault_start(nullptr);
    engine_copy("kinds.def", db->location);
    vault_assert_refused(db, HERO("u8"), ENT_ERR_MALFORMED, "not a database");
    engine_load_fixture(db->location, "format-1");
    ck_assert_int_eq(truncate(db->location, 8192), 0);
    vault_assert_refused(db, HERO("u8"), ENT_ERR_MALFORMED, "malformed");
    vault_stop(db);
}
END_TEST

START_TEST(the_default_location_is_a_file)
{
    static const char *const nowhere[] = {"", ":memory:", "/no/such/folder/game.db"};
    rig *game = rig_start(HERO("u8"));
    ent_store_error error;
    ck_assert(!ent_store_open(&(ent_store_def){game->world, .location = nowhere[_i]}, &error));
    ck_assert_mentions(error.message, _i < 2 ? "must be a file" : "No such file or directory");
    rig_stop(game);
}
END_TEST

START_TEST(a_location_is_never_a_uri)
{
    char home[4096];
    REQUIRE(!sqlite3_shutdown() && !sqlite3_config(SQLITE_CONFIG_URI, 1) &&
            getcwd(home, sizeof home));
    vault *db = vault_start(nullptr);
    char *path = db->location, *slash = strrchr(path, '/');
    REQUIRE(chdir(arena_copy(&db->memory, path, (size_t)(slash - path))) == 0);
    db->location = arena_format(&db->memory, "file:game.db?mode=memory");
    vault_open(db, HERO("u8"));
    vault_close(db);
    ck_assert_int_eq(unlink(db->location), 0);
    ck_assert_int_eq(unlink("file:game.db?mode=memory-lock"), 0);
    db->location = path;
    REQUIRE(chdir(home) == 0);
    vault_stop(db);
}
END_TEST

START_TEST(a_database_in_utf16_is_refused)
{
    vault *db = vault_start(nullptr);
    vault_sql(db, "PRAGMA encoding = 'UTF-16'; CREATE TABLE t (a); DROP TABLE t");
    vault_assert_refused(db, HERO("u8"), ENT_ERR_ARGUMENT, "must be UTF-8");
    vault_stop(db);
}
END_TEST

static int enforce_foreign_keys(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message, (void)api;
    return sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
}

START_TEST(a_migration_deletes_nothing_where_foreign_keys_start_on)
{
    REQUIRE(!sqlite3_auto_extension((void (*)())enforce_foreign_keys));
    vault *db = vault_start(HERO("u8"));
    vault_add(db, "Hero");
    vault_close(db);
    vault_sql(db, "CREATE TABLE notes (who REFERENCES Hero ON DELETE CASCADE);"
                  "INSERT INTO notes VALUES (1)");
    vault_open(db, HERO("u16"));
    ck_assert_str_eq(vault_sql(db, "SELECT who FROM notes"), "1");
    ck_assert_str_eq(vault_sql(db, "SELECT \"table\" FROM pragma_foreign_key_list('notes')"),
                     "Hero");
    vault_stop(db);
    sqlite3_reset_auto_extension();
}
END_TEST

static int shorten_rows(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message, (void)api;
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 10000);
    return SQLITE_OK;
}

/* One value is too long to bind, and two are too long together. */
START_TEST(a_row_that_is_too_large_is_refused_alone)
{
    REQUIRE(!sqlite3_auto_extension((void (*)())shorten_rows));
    vault *db = vault_start("@entity Book { a: str @persistent, b: str @persistent }");
    ent_entity *book = vault_add(db, "Book");
    vault_add(db, "Book");
    set_text(book, "a", rig_text(db->game, 'a', _i ? 6000 : 12000));
    set_text(book, "b", rig_text(db->game, 'b', 6000));
    ck_assert_status(vault_save(db), ENT_ERR_LIMIT);
    ck_assert_mentions(ent_store_message(db->store),
                       "Book 1 was not saved: string or blob too big");
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id FROM Book"), "2");
    set_text(book, "a", "");
    vault_stop(db);
    sqlite3_reset_auto_extension();
}
END_TEST

START_TEST(a_load_does_not_wait_where_caches_are_shared)
{
    REQUIRE(!sqlite3_enable_shared_cache(1));
    vault *db = vault_start(HERO("u8"));
    ent_entity_destroy(vault_add(db, "Hero"));
    ck_assert_ok(vault_save(db));
    sqlite3 *other;
    REQUIRE(!sqlite3_open(db->location, &other) &&
            !sqlite3_exec(other, "BEGIN; UPDATE Hero SET gold = 9", nullptr, nullptr, nullptr));
    ck_assert(number_of(vault_load(db, 1), "gold") == 0);
    sqlite3_close(other);
    vault_stop(db);
    sqlite3_enable_shared_cache(0);
}
END_TEST

static off_t log_bytes(vault *db)
{
    struct stat facts;
    REQUIRE(stat(arena_format(&db->memory, "%s-wal", db->location), &facts) == 0);
    return facts.st_size;
}

START_TEST(the_log_shrinks_after_a_large_save)
{
    vault *db = vault_start("@entity Book { text: str @persistent }");
    const char *text = rig_text(db->game, 'a', 6 << 20);
    for (int i = 0; i < 3; i++)
        set_text(vault_add(db, "Book"), "text", text);
    ck_assert_ok(vault_save(db));
    ck_assert_int_gt(log_bytes(db), 16 << 20);
    vault_add(db, "Book");
    ck_assert_ok(vault_save(db));
    ck_assert_int_le(log_bytes(db), 16 << 20);
    vault_stop(db);
}
END_TEST

/* The fault lies past the limit, and spares the test a tree of that size. */
START_TEST(a_row_may_pass_the_usual_limit_of_json)
{
    vault *db = vault_start("@entity Map { tiles: list<u8> @persistent }");
    ent_entity *map = vault_add(db, "Map");
    vault_open(db, nullptr);
    vault_sql(db,
              "UPDATE Map SET tiles = '[' || replace(hex(zeroblob(4200000)), '00', '0,') || ']'");
    ck_assert_status(ent_store_load(db->store, nullptr, 1, &map), ENT_ERR_MALFORMED);
    ck_assert_mentions(ent_store_message(db->store), "nothing follows this ','");
    vault_stop(db);
}
END_TEST

#define PURSE "SELECT gold, name FROM Hero"

START_TEST(a_save_does_not_overwrite_an_edit_to_a_loaded_entity)
{
    static const char *const refunds[] = {
        "UPDATE Hero SET gold = gold + 100",
        "REPLACE INTO Hero (entity_id, entity_type, gold, name) VALUES (1, 'Hero', 110, '')"};
    vault *db = vault_start(HERO("u32"));
    ent_entity *hero = vault_add(db, "Hero");
    /* Beside an operator's trigger, the store's own writes pass through the guards. */
    if (_i & 2)
        vault_sql(db, "CREATE TRIGGER watch AFTER UPDATE ON Hero BEGIN SELECT 1; END");
    for (int gold = 9; gold <= 10; gold++) {
        set_number(hero, "gold", gold);
        ck_assert_ok(vault_save(db));
    }
    vault_sql(db, refunds[_i & 1]);
    set_number(hero, "gold", 5);
    set_text(hero, "name", "ann");
    ent_entity_destroy(hero);
    for (int round = 0; round < 2; round++) {
        size_t count;
        const char *first = _i & 1 ? "name" : "gold";
        ck_assert_status(vault_save(db), ENT_ERR_STALE);
        ck_assert_str_eq(
            ent_store_message(db->store),
            arena_format(
                &db->memory,
                "Hero 1 was not wholly saved: %s was edited in the database while it was loaded",
                first));
        const ent_store_refusal *refusal = ent_store_refusals(db->store, &count);
        ck_assert(count == 1 && refusal->is_partial && strcmp(refusal->property->name, first) == 0);
        ck_assert_str_eq(vault_sql(db, PURSE), _i & 1 ? "110|" : "110|ann");
    }
    ck_assert_ok(ent_store_take_edits(db->store, hero = vault_load(db, 1)));
    ck_assert_double_eq(number_of(hero, "gold"), 110);
    set_number(hero, "gold", 105);
    ent_entity_destroy(hero);
    ck_assert_ok(vault_save(db));
    /* An edit before the load is no conflict. */
    vault_sql(db, "UPDATE Hero SET gold = gold + 1, name = 'bob'");
    set_number(vault_load(db, 1), "gold", number_of(vault_load(db, 1), "gold") + 1);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, PURSE), "107|bob");
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, "SELECT count(*) FROM entdef_edits"), "0");
    vault_stop(db);
}
END_TEST

START_TEST(an_edit_of_the_space_is_one_of_the_position)
{
    vault *db = vault_start("@entity Hero { at: vec2 @persistent @position }");
    ent_entity *hero = vault_add(db, "Hero");
    ck_assert_ok(vault_save(db));
    vault_sql(db, "UPDATE Hero SET \"@space\" = 9");
    vault_set(hero, "at", "[1,1]");
    ck_assert_status(vault_save(db), ENT_ERR_STALE);
    ck_assert_ok(ent_store_take_edits(db->store, hero));
    ck_assert_uint_eq(ent_entity_space(hero), 9);
    ck_assert_str_eq(vault_get(db, hero, "at"), "[0,0]");
    ck_assert_status(ent_store_take_edits(db->store, rig_create(db->game, "Hero")),
                     ENT_ERR_ARGUMENT);
    vault_stop(db);
}
END_TEST

START_TEST(an_edit_cannot_pass_changes_that_were_refused)
{
    vault *db = vault_start("@entity Hero { gold: u32 @persistent }");
    ent_entity *hero = vault_add(db, "Hero");
    ck_assert_ok(vault_save(db));
    vault_sql(db, "CREATE TRIGGER cap BEFORE UPDATE ON Hero WHEN new.gold > 99 "
                  "BEGIN SELECT raise(ABORT, 'too rich'); END");
    set_number(hero, "gold", 100);
    ck_assert_status(vault_save(db), ENT_ERR_RANGE);
    sqlite3 *link;
    ck_assert_int_eq(sqlite3_open(db->location, &link), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(link, "UPDATE Hero SET gold = 5", nullptr, nullptr, nullptr),
                     SQLITE_CONSTRAINT);
    ck_assert_mentions(sqlite3_errmsg(link), "has changes in entdef_refused");
    sqlite3_close(link);
    set_number(hero, "gold", 99);
    vault_stop(db);
}
END_TEST

START_TEST(a_trigger_follows_a_migration_or_stops_it)
{
    vault *db = vault_start(HERO("u8"));
    vault_add(db, "Hero");
    vault_close(db);
    vault_sql(db,
              "CREATE TABLE audit (amount); CREATE TRIGGER watch AFTER UPDATE OF gold ON hero"
              " BEGIN INSERT INTO audit VALUES (new.GOLD); END;"
              "CREATE TRIGGER greet AFTER INSERT ON Hero BEGIN INSERT INTO audit VALUES (0); END");
    vault_assert_refused(db, "@entity Hero { coins: u8 @persistent @was(gold) }",
                         ENT_ERR_INCOMPATIBLE,
                         "the trigger \"watch\" is not entdef's, and cannot follow the migration: "
                         "it names the column \"gold\"");
    vault_assert_refused(db, "@entity Pet { legs: u8 @persistent }", ENT_ERR_INCOMPATIBLE,
                         "the trigger \"watch\"");
    vault_open(db, HERO("u16"));
    set_number(vault_load(db, 1), "gold", 300);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT amount FROM audit"), "300");
    vault_stop(db);
}
END_TEST

static int pay_everyone(void *context)
{
    vault *db = context;
    for (ent_entity *each = nullptr; (each = ent_world_next(db->game->world, nullptr, each));)
        set_number(each, "gold", number_of(each, "gold") + 1);
    return vault_save(db) != ENT_OK;
}

/* The manual's command, with a save between every few of its steps. */
START_TEST(a_backup_ends_under_frequent_saves_and_holds_one_of_them)
{
    vault *db = vault_start(HERO("u32")), *copy = vault_start(nullptr);
    for (int i = 0; i < 200; i++)
        set_text(vault_add(db, "Hero"), "name", arena_format(&db->memory, "%0500d", i));
    ck_assert_ok(vault_save(db));
    sqlite3 *other;
    REQUIRE(!sqlite3_open(db->location, &other));
    sqlite3_progress_handler(other, 20, pay_everyone, db);
    REQUIRE(!sqlite3_exec(other, arena_format(&db->memory, "VACUUM INTO '%s'", copy->location),
                          nullptr, nullptr, nullptr));
    sqlite3_close(other);
    vault_open(copy, HERO("u32"));
    ck_assert_str_eq(vault_sql(copy, "SELECT count(*), count(DISTINCT gold) FROM Hero"), "200|1");
    ck_assert_double_gt(number_of(vault_load(db, 1), "gold"),
                        number_of(vault_load(copy, 1), "gold") + 10);
    vault_stop(copy);
    vault_stop(db);
}
END_TEST

static sqlite3_mem_methods usual_memory;
static long calls_until_failure; /* none fails once it is past zero */

static void *failing_malloc(int size)
{
    return --calls_until_failure ? usual_memory.xMalloc(size) : nullptr;
}

static void *failing_realloc(void *memory, int size)
{
    return --calls_until_failure ? usual_memory.xRealloc(memory, size) : nullptr;
}

static void take_over_memory()
{
    REQUIRE(!sqlite3_shutdown() && !sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual_memory));
    sqlite3_mem_methods failing = usual_memory;
    failing.xMalloc = failing_malloc;
    failing.xRealloc = failing_realloc;
    REQUIRE(!sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) && !sqlite3_initialize());
}

static int migrate_load_and_save(vault *db)
{
    int failures = 0;
    ent_entity *hero;
    UNTIL_OK(vault_try_open(db, HERO("u16")));
    UNTIL_OK(ent_store_load(db->store, nullptr, 1, &hero));
    REQUIRE(strcmp(text_of(hero, "name"), "ann") == 0);
    set_number(hero, "gold", 300);
    UNTIL_OK(vault_save(db));
    return failures;
}

START_TEST(an_allocation_of_its_own_may_fail)
{
    take_over_memory();
    vault *db = vault_start(HERO("u8"));
    set_text(vault_add(db, "Hero"), "name", "ann");
    vault_close(db);
    vault_sql(db, "CREATE INDEX mine ON Hero (gold)");
    char *backup = engine_create();
    engine_copy(db->location, backup);
    int failed_runs = 0;
    /* There are thousands, and neighbours mostly fail alike. */
    for (long call = 1, spare = 0; spare <= 0; call += 11) {
        engine_copy(backup, db->location);
        calls_until_failure = call;
        failed_runs += migrate_load_and_save(db);
        spare = calls_until_failure;
        calls_until_failure = 0;
        vault_close(db);
        REQUIRE(strcmp(vault_sql(db, "SELECT gold FROM Hero INDEXED BY mine"), "300") == 0);
    }
    ck_assert_int_gt(failed_runs, 100);
    engine_destroy(backup);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("sqlite");
    tcase_add_test(tests, a_file_that_is_no_database_or_is_cut_short_is_left_alone);
    tcase_add_loop_test(tests, the_default_location_is_a_file, 0, 3);
    tcase_add_test(tests, a_location_is_never_a_uri);
    tcase_add_test(tests, a_database_in_utf16_is_refused);
    tcase_add_test(tests, a_migration_deletes_nothing_where_foreign_keys_start_on);
    tcase_add_loop_test(tests, a_row_that_is_too_large_is_refused_alone, 0, 2);
    tcase_add_test(tests, a_load_does_not_wait_where_caches_are_shared);
    tcase_add_test(tests, the_log_shrinks_after_a_large_save);
    tcase_add_test(tests, a_row_may_pass_the_usual_limit_of_json);
    tcase_add_loop_test(tests, a_save_does_not_overwrite_an_edit_to_a_loaded_entity, 0, 4);
    tcase_add_test(tests, an_edit_of_the_space_is_one_of_the_position);
    tcase_add_test(tests, an_edit_cannot_pass_changes_that_were_refused);
    tcase_add_test(tests, a_trigger_follows_a_migration_or_stops_it);
    tcase_add_test(tests, a_backup_ends_under_frequent_saves_and_holds_one_of_them);
    tcase_add_test(tests, an_allocation_of_its_own_may_fail);
    Suite *suite = suite_create("sqlite");
    suite_add_tcase(suite, tests);
    return suite;
}
