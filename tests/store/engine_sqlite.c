/* SQLite under the storage tests: a file in a folder of its own. See engine.h. */
#include "engine.h"

#include "engine_text.h"

#include <check.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

const bool engine_is_postgres = false;

const ent_store_backend *engine_backend()
{
    return ent_store_sqlite();
}

char *engine_create()
{
    /* In memory where it can be, since the tests commit thousands of times. */
    const char *parent = getenv("TMPDIR");
    if (!parent)
        parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    char *folder = mkdtemp(text_format("%s/entdef-XXXXXX", parent));
    ck_assert_ptr_nonnull(folder);
    char *path = text_format("%s/game.db", folder);
    free(folder);
    return path;
}

static void remove_files(const char *location)
{
    static const char *const suffixes[] = {"", "-lock", "-wal", "-shm"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *path = text_format("%s%s", location, suffixes[i]);
        unlink(path);
        free(path);
    }
}

void engine_destroy(char *location)
{
    remove_files(location);
    *strrchr(location, '/') = 0;
    ck_assert_int_eq(rmdir(location), 0);
    free(location);
}

void engine_copy(const char *from, const char *to)
{
    size_t size;
    char *bytes = text_of_file(from, &size);
    remove_files(to);
    FILE *file = fopen(to, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    free(bytes);
}

void engine_load_fixture(const char *location, const char *folder)
{
    char *path = text_format("%s/game.db", folder);
    engine_copy(path, location);
    free(path);
}

char *engine_fingerprint(const char *location)
{
    size_t size;
    char *bytes = text_of_file(location, &size);
    unsigned long long hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + (unsigned char)bytes[i];
    free(bytes);
    return text_format("%zu bytes, hash %llx", size, hash);
}

static int add_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        text_add_cell(text, i, values[i]);
    return 0;
}

static sqlite3 *open_and_run(const char *location, const char *sql, char **text)
{
    sqlite3 *db;
    if (sqlite3_open(location, &db) || sqlite3_exec(db, sql, add_row, text, nullptr))
        ck_abort_msg("%s: %s", sql, sqlite3_errmsg(db));
    return db;
}

char *engine_sql(const char *location, const char *sql)
{
    char *text = calloc(1, 1);
    sqlite3_close(open_and_run(location, sql, &text));
    return text;
}

void *engine_lock(const char *location)
{
    return open_and_run(location, "BEGIN IMMEDIATE", nullptr);
}

void engine_unlock(void *lock)
{
    sqlite3_close(lock);
}

void engine_set_disk_full(const char *location, bool is_full)
{
    struct rlimit limit;
    (void)location;
    signal(SIGXFSZ, SIG_IGN);
    bool is_read = getrlimit(RLIMIT_FSIZE, &limit) == 0;
    limit.rlim_cur = is_full ? 1 << 20 : limit.rlim_max;
    ck_assert(is_read && setrlimit(RLIMIT_FSIZE, &limit) == 0);
}
