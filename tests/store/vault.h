/* A store on a database of its own, which a test can reopen with any schema and edit as an operator
 * would. All that depends on the kind of database is behind engine.h. */
#ifndef VAULT_H
#define VAULT_H

#include <entdef/random.h>
#include <entdef/store.h>

#include "engine.h"
#include "rig.h"

/* Whatever fails for want of memory is done again, and must then give the usual result.
 * It counts in the caller's `failures`. */
#define UNTIL_OK(call)                                                 \
    for (ent_status status_; (status_ = (call)) != ENT_OK; failures++) \
    REQUIRE(status_ == ENT_ERR_MEMORY && failures == 0)

typedef struct vault {
    arena memory;
    char *location;
    const ent_store_backend *backend;
    uint32_t lock_wait_ms; /* 1 at first */
    bool is_guest;
    uint16_t process;
    const char *postgres_schema;
    uint32_t timeout_ms, lease_ms;
    ledger book;
    rig *game; /* these two are NULL while it is closed */
    ent_store *store;
    ent_store_error error;
} vault;

/* With `schema_text` NULL it is left closed. */
vault *vault_start(const char *schema_text);
/* Closes it, and removes the database. */
void vault_stop(vault *self);

/* Another process on the same database, which is closed at first. Stopping it leaves the database.
 */
vault *vault_share(const vault *owner, uint16_t process);

/* What it opens a store with. */
ent_store_def vault_def(vault *self, ent_world *world);
/* Closes it if it is open, which must save everything, and opens it in a new world. */
ent_status vault_try_open(vault *self, const char *schema_text);
/* The same, and it must succeed. NULL is the schema that it is open with. */
void vault_open(vault *self, const char *schema_text);
void vault_close(vault *self);
/* Opening must fail in this way, say `words`, and leave the database as it was. */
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

/* See engine_sql. */
const char *vault_sql(vault *self, const char *sql);
/* The same, past the guard that keeps an operator from editing what is loaded. */
void vault_force(vault *self, const char *sql);
/* The text of any file. */
const char *vault_read_file(vault *self, const char *path);

#endif
