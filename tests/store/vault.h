/* A store on a database of its own, which a test can reopen with any schema and edit as an operator
 * would. All that depends on the kind of database is in vault.c. */
#ifndef VAULT_H
#define VAULT_H

#include <entdef/random.h>
#include <entdef/store.h>

#include "rig.h"

/* Check writes to a pipe at every assertion that passes, which is too slow for long loops. */
#define REQUIRE(condition)                  \
    do {                                    \
        if (!(condition))                   \
            ck_abort_msg("%s", #condition); \
    } while (0)

#define ck_assert_mentions(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)

typedef struct vault {
    arena memory;
    const char *directory, *path;
    const ent_storage_backend *backend;
    ledger book;
    rig *game; /* these two are NULL while it is closed */
    ent_storage *store;
    ent_storage_error error;
} vault;

/* With `schema_text` NULL it is left closed. */
vault *vault_start(const char *schema_text);
/* Closes it, and removes its files. */
void vault_stop(vault *self);

/* Closes it if it is open, which must save everything, and opens it in a new world. */
ent_status vault_try_open(vault *self, const char *schema_text);
/* The same, and it must succeed. NULL is the schema that it is open with. */
void vault_open(vault *self, const char *schema_text);
void vault_close(vault *self);
/* Opening must fail in this way, say `words`, and leave every byte as it was. */
void vault_assert_refused(vault *self, const char *schema_text, ent_status status,
                          const char *words);

const ent_entity_type *vault_type(const vault *self, const char *name);
ent_entity *vault_add(vault *self, const char *type);
ent_entity *vault_load(vault *self, ent_id id);
/* Ticks, then saves. */
ent_status vault_save(vault *self);
/* Text in JSON, for any property. */
void vault_set(ent_entity *entity, const char *name, const char *json);
const char *vault_get(vault *self, const ent_entity *entity, const char *name);
/* Such as "1 4". With `field` NULL it lists. */
const char *vault_find(vault *self, const char *type, const char *field, const void *key);

/* Runs SQL on a connection of its own. The result has "|" between columns and " " between rows. */
const char *vault_sql(vault *self, const char *sql);
/* Takes the database's write lock, as an operator might, and lets it go. */
void *vault_lock(vault *self);
void vault_unlock(void *lock);
/* The bytes of any file. */
ent_packet vault_read_file(vault *self, const char *path);
void vault_write_file(const char *path, ent_packet contents);

#endif
