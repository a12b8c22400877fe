/* What only SQLite can meet: a bad file, and its own allocations failing. */
#include "vault.h"

#include <sqlite3.h>
#include <unistd.h>

#define HERO(type) "@entity Hero { gold: " type " @persistent, name: str @persistent @unique }"

START_TEST(a_file_that_is_no_database_or_is_cut_short_is_left_alone)
{
    vault *db = vault_start(NULL);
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

static sqlite3_mem_methods usual_memory;
static long calls_until_failure; /* none fails once it is past zero */

static void *failing_malloc(int size)
{
    return --calls_until_failure ? usual_memory.xMalloc(size) : NULL;
}

static void *failing_realloc(void *memory, int size)
{
    return --calls_until_failure ? usual_memory.xRealloc(memory, size) : NULL;
}

static void take_over_memory(void)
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
    UNTIL_OK(ent_store_load(db->store, NULL, 1, &hero));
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

Suite *test_suite(void)
{
    TCase *tests = tcase_create("sqlite");
    tcase_add_test(tests, a_file_that_is_no_database_or_is_cut_short_is_left_alone);
    tcase_add_loop_test(tests, the_default_location_is_a_file, 0, 3);
    tcase_add_test(tests, an_allocation_of_its_own_may_fail);
    Suite *suite = suite_create("sqlite");
    suite_add_tcase(suite, tests);
    return suite;
}
