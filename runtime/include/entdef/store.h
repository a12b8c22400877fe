/* Saves entities to a database, loads them back, and migrates the database when the schema has
 * changed. Link libentdef-store.
 *
 * A store belongs to its world's thread, and no call may be made from a listener. Only the two
 * ent_save_ functions may run on another thread. */
#ifndef ENTDEF_STORE_H
#define ENTDEF_STORE_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

/* The form of the database. Every later version of entdef opens this one. */
#define ENT_STORE_FORMAT 1

typedef struct ent_store ent_store;
typedef struct ent_save ent_save;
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
 *   ENT_ERR_STATE         another store has it open, or the world has entities */
ENT_API ent_store *ent_store_open(const ent_store_def *def, ent_store_error *error);
/* Saves what is pending, then frees the store even if that failed; to keep the chance to try again,
 * call ent_store_save first. No other thread may still be writing. NULL is allowed. */
ENT_API ent_status ent_store_close(ent_store *store);

/* Why the latest call that failed did so. Never NULL. */
ENT_API const char *ent_store_message(const ent_store *store);

/* ---- Which entities are saved ----
 * Those that were added or loaded. Destroying one unloads it: its last changes go into the next
 * save, and it can be loaded again at once. */

/* Gives a new entity a row at the next save. Adding it again does nothing.
 * ENT_ERR_ARGUMENT if its type has no @persistent field, and ENT_ERR_DUPLICATE if its id is that of
 * a saved entity. */
ENT_API ent_status ent_store_add(ent_store *store, ent_entity *entity);
/* Deletes the row at the next save, with all that migrations kept aside for it. An entity that is
 * loaded stays in the world, and is no longer saved. */
ENT_API ent_status ent_store_delete(ent_store *store, ent_id id);

/* ---- Loading ----
 * These see every change, saved or not, and never wait for a write. `type` stands for that type and
 * its children, and NULL for any. */

/* Puts a saved entity in the world, or gives the one that is there. Fields that are not
 * @persistent take their defaults, nothing is marked, and then its on_create hooks run. On failure
 * the world is unchanged: ENT_ERR_NOT_FOUND, or ENT_ERR_MALFORMED for a value that was edited into
 * something invalid. */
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
    /* ENT_ERR_DUPLICATE for a clash, ENT_ERR_NOT_FOUND if an operator deleted its row,
     * ENT_ERR_RANGE for an operator's constraint or trigger, and ENT_ERR_LIMIT for its size. */
    ent_status status;
    const ent_property *property; /* the @unique field that clashed; or NULL */
    ent_id holder;                /* the entity that has that value */
    bool is_partial;              /* only its @unique fields were left out */
} ent_store_refusal;

/* Those of the save that was finished last. They hold until the next capture. */
ENT_API const ent_store_refusal *ent_store_refusals(const ent_store *store, size_t *count);

/* How many entities have changes that wait for the next capture. */
ENT_API size_t ent_store_pending(ent_store *store);

ENT_END_DECLS

#endif
