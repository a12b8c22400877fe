/* Saves entities to a database, loads them back, and migrates the database when the schema has
 * changed. Link libentdef-store.
 *
 * A store belongs to its world's thread, and no call may be made from a listener. Only the
 * ent_save_ and ent_load_ functions may run on another thread. */
#ifndef ENTDEF_STORE_H
#define ENTDEF_STORE_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

/* The form of the database. Every later version of entdef opens this one. */
#define ENT_STORE_FORMAT 2

typedef struct ent_store ent_store;
typedef struct ent_save ent_save;
typedef struct ent_load ent_load;
typedef struct ent_store_backend ent_store_backend;

/* `location` is the path of a file, which is made if it is missing. NULL in a build with
 * -Dsqlite=disabled. PostgreSQL is in <entdef/postgres.h>. */
ENT_API const ent_store_backend *ent_store_sqlite(void);

/* `world` and `location` are required. */
typedef struct ent_store_def {
    ent_world *world; /* a server's, with no entities yet; it outlives the store */
    const char *location;
    const ent_store_backend *backend; /* ent_store_sqlite() */
    ent_allocator allocator;          /* also called from the thread that writes */
    uint32_t lock_wait_ms;            /* how long to wait for a lock that is held: 2000 */
    /* The rest are for PostgreSQL. */
    const char *postgres_schema; /* where the tables are; by default, first in the search path */
    uint32_t timeout_ms;         /* the longest wait for a server that says nothing: 30,000 */
    uint32_t lease_ms; /* how long a base that has gone silent keeps its entities: 60,000 */
} ent_store_def;

typedef struct ent_store_error {
    ent_status status;
    char message[1024]; /* names the place and the cause */
} ent_store_error;

/* Opens the database and migrates it to the world's schema, in one transaction. The world's new ids
 * then start above any that an earlier run gave out.
 * On failure it returns NULL, fills `error` unless that is NULL, and has changed nothing; but after
 * ENT_ERR_IO or ENT_ERR_MEMORY, the database may have been wholly migrated.
 *   ENT_ERR_INCOMPATIBLE  the new schema could lose saved data
 *   ENT_ERR_DUPLICATE     saved values break a new @unique
 *   ENT_ERR_VERSION       a later version of entdef wrote it
 *   ENT_ERR_MALFORMED     it is not entdef's, or is damaged
 *   ENT_ERR_STATE         another store is in the way, or the world has entities */
ENT_API ent_store *ent_store_open(const ent_store_def *def, ent_store_error *error);
/* Saves what is pending, then frees the store even if that failed; to keep the chance to try again,
 * call ent_store_save first. No other thread may still be writing or reading. Requests that wait
 * end with ENT_ERR_STATE. NULL is allowed. */
ENT_API ent_status ent_store_close(ent_store *store);

/* Why the latest call that failed did so. Never NULL. */
ENT_API const char *ent_store_message(const ent_store *store);

/* Whether it is certain that no other process has taken this one's entities. The world does not
 * tick without that. Once they have been taken, saves and loads give ENT_ERR_STATE for good. */
ENT_API bool ent_store_has_lease(const ent_store *store);

/* ---- Which entities are saved ----
 * Those that were added or loaded. Destroying one unloads it: its last changes go into the next
 * save, and it can be loaded again at once. */

/* Gives a new entity a row at the next save. Adding it again does nothing.
 * ENT_ERR_ARGUMENT if its type has no @persistent field, and ENT_ERR_DUPLICATE if its id is that of
 * a saved entity. */
ENT_API ent_status ent_store_add(ent_store *store, ent_entity *entity);
/* Deletes the row at the next save, with all that migrations kept aside for it. An entity that is
 * loaded stays in the world, and is no longer saved. ENT_ERR_ELSEWHERE if another base has it. */
ENT_API ent_status ent_store_delete(ent_store *store, ent_id id);

/* ---- Loading ----
 * These see every change, saved or not, and never wait for a write. `type` stands for that type and
 * its children, and NULL for any. */

/* Puts a saved entity in the world, or gives the one that is there. Fields that are not
 * @persistent take their defaults, nothing is marked, and then its on_create hooks run. On failure
 * the world is unchanged: ENT_ERR_NOT_FOUND, ENT_ERR_ELSEWHERE if another base has it or it is
 * being destroyed, or ENT_ERR_MALFORMED for a value that was edited into something invalid. */
ENT_API ent_status ent_store_load(ent_store *store, const ent_entity_type *type, ent_id id,
                                  ent_entity **entity);

/* Ascending. They hold until the next ent_store_list, ent_store_find or ent_store_load_by. */
typedef struct ent_store_ids {
    const ent_id *items;
    size_t count;
} ent_store_ids;

ENT_API ent_status ent_store_list(ent_store *store, const ent_entity_type *type,
                                  ent_store_ids *ids);
/* The entities whose @index or @unique field, given by its full name in `type`, equals `key`.
 * `key` points to an ent_text for any text, an ent_bytes for any bytes, and otherwise to a value of
 * the field's type; for an optional, to what it holds. */
ENT_API ent_status ent_store_find(ent_store *store, const ent_entity_type *type, const char *field,
                                  const void *key, ent_store_ids *ids);
/* Loads one that ent_store_find would give: the holder of a @unique value, or else the first. */
ENT_API ent_status ent_store_load_by(ent_store *store, const ent_entity_type *type,
                                     const char *field, const void *key, ent_entity **entity);

/* ---- Loading many, and without holding the tick ---- */

typedef struct ent_load_result {
    ent_status status;   /* as from ent_store_load */
    uint16_t process;    /* with ENT_ERR_ELSEWHERE, the base that has it */
    ent_entity *entity;  /* NULL on failure */
    ent_id id;           /* zero if no entity has the key */
    const char *message; /* why it failed. It holds until the next call to the store */
} ent_load_result;

/* By `id`, as for ent_store_load; or with a `field`, as for ent_store_load_by. */
typedef struct ent_load_request {
    const ent_entity_type *type;
    ent_id id;
    const char *field;
    const void *key; /* it is copied */
    /* Runs once, after the entity's hooks. It may use the store, but not close it. Or NULL. */
    void (*on_done)(void *context, const ent_load_result *result);
    void *context;
} ent_load_request;

/* Puts a request in the queue, and does no I/O. After a failure `on_done` does not run. */
ENT_API ent_status ent_store_request(ent_store *store, const ent_load_request *request);
/* How many are in the queue. */
ENT_API size_t ent_store_requested(const ent_store *store);
/* Answers all of them on this thread, in a few round trips; those that `on_done` makes wait. It
 * returns a failure of the database, which each request has heard too; what befell one entity goes
 * only to its `on_done`. */
ENT_API ent_status ent_store_load_requested(ent_store *store);

/* The same in three steps, like a save, and one may be under way beside a save. This one takes the
 * queue, and does no I/O. ENT_ERR_STATE while another load is unfinished. */
ENT_API ent_status ent_store_begin_load(ent_store *store, ent_load **load);
/* Reads the rows, once, on any thread. The world and the store carry on meanwhile. */
ENT_API void ent_load_read(ent_load *load);
ENT_API bool ent_load_is_read(const ent_load *load);
/* Puts the entities in the world, and answers the requests. One whose entity has changed hands
 * since the load began goes back in the queue, as all do, with ENT_ERR_STATE, if it was never read.
 */
ENT_API ent_status ent_store_finish_load(ent_store *store, ent_load *load);

/* ---- Saving ----
 * A save is one transaction with every change so far. Whatever it fails to write stays pending, and
 * goes into the next one. */

/* The three steps below, on this thread. */
ENT_API ent_status ent_store_save(ent_store *store);

/* Copies the changed values, and does no I/O. ENT_ERR_STATE while another save is unfinished. */
ENT_API ent_status ent_store_capture(ent_store *store, ent_save **save);
/* Writes them, once, on any thread. The world and the store carry on meanwhile. */
ENT_API void ent_save_write(ent_save *save);
/* Whether the write has ended, well or badly, so that the save can be finished. */
ENT_API bool ent_save_is_written(const ent_save *save);
/* Takes the save back, and returns how it went. ENT_OK means that all of it is on the disk.
 * With refusals, the status is the first one's, and all the rest is on the disk. After any other
 * failure all of it is pending again: ENT_ERR_IO for a full disk, a lock or a lost connection, and
 * ENT_ERR_STATE if never written. None of it is on the disk then, unless the commit itself failed,
 * which leaves all or none. */
ENT_API ent_status ent_store_finish(ent_store *store, ent_save *save);

/* An entity that the database would not take. */
typedef struct ent_store_refusal {
    ent_id id;
    /* ENT_ERR_DUPLICATE for a clash, ENT_ERR_STALE if an operator edited the same field,
     * ENT_ERR_NOT_FOUND if one deleted its row, ENT_ERR_RANGE for an operator's constraint or
     * trigger, and ENT_ERR_LIMIT for its size. */
    ent_status status;
    const ent_property *property; /* the first field that clashed or was edited; or NULL */
    ent_id holder;                /* the entity that has the value that clashed */
    bool is_partial;              /* only such fields were left out */
} ent_store_refusal;

/* Those of the save that was finished last. They hold until the next capture. */
ENT_API const ent_store_refusal *ent_store_refusals(const ent_store *store, size_t *count);

/* Gives a loaded entity the values that an operator has written to its row since it was loaded, in
 * place of its own. That ends a refusal with ENT_ERR_STALE. PostgreSQL allows no such edits. */
ENT_API ent_status ent_store_take_edits(ent_store *store, ent_entity *entity);

/* How many entities have changes that wait for the next capture. */
ENT_API size_t ent_store_pending(ent_store *store);

ENT_END_DECLS

#endif
