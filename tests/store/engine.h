/* The database under the storage tests, as an operator reaches it. Each test program is linked once
 * with engine_sqlite.c and once with engine_postgres.c. Whatever goes wrong fails the test, and the
 * caller frees any text that comes back. */
#ifndef ENGINE_H
#define ENGINE_H

#include <entdef/store.h>

/* Check writes to a pipe at every assertion that passes, which is too slow for long loops. */
#define REQUIRE(condition)                  \
    do {                                    \
        if (!(condition))                   \
            ck_abort_msg("%s", #condition); \
    } while (0)

extern const bool engine_is_postgres;

/* For what the two spell differently. */
#define BY_ENGINE(sqlite, postgres) (engine_is_postgres ? (postgres) : (sqlite))

const ent_store_backend *engine_backend();

/* The location of a new, empty database; and its end, which frees the location. */
char *engine_create();
void engine_destroy(char *location);
/* Makes `to` a copy of `from`. No store may have either open. */
void engine_copy(const char *from, const char *to);
/* Fills an empty database from the fixture in that folder. */
void engine_load_fixture(const char *location, const char *folder);
/* Text that changes with any change to the database. No store may have it open. */
char *engine_fingerprint(const char *location);

/* The result has "|" between columns and " " between rows. */
char *engine_sql(const char *location, const char *sql);
/* Holds up every save, as an operator might, and lets go. NULL is no lock. */
void *engine_lock(const char *location);
void engine_unlock(void *lock);
/* While it is full, the database has no room for an "Account" row of 2 MiB. */
void engine_set_disk_full(const char *location, bool is_full);

/* PostgreSQL only: has with_postgres.py do something to the server, and returns its answer. */
long engine_order(const char *order);

#endif
