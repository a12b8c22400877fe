/* The inside of a store.
 *
 * An entity that is loaded, or has changes that the database lacks, has a record. While it is
 * loaded the entity holds the truth, and the record only says which fields differ from the disk.
 * Once it is unloaded, `waiting` holds them, with all those of the save that is under way. So a
 * failed save is undone without allocating: nothing in it is newer than what the record has. */
#ifndef ENT_STORE_STORE_H
#define ENT_STORE_STORE_H

#include "row.h"

#include "flag.h"

typedef struct ent_row_change ent_row_change;

typedef struct ent_record {
    ent_id id;
    const ent_saved_type *type; /* NULL when deleting an entity whose type has left the schema */
    ent_entity *entity;         /* NULL unless it is loaded */
    ent_row *waiting;           /* NULL while it is loaded */
    ent_row_change *writing;    /* its part of the save that is under way, or NULL */
    struct ent_record *next_queued;
    uint32_t index; /* in ent_store.records */
    bool is_queued;
    bool deletes, inserts; /* at the next save; with both, in that order */
    bool was_refused;
    uint64_t dirty[]; /* by bit, while it is loaded */
} ent_record;

/* One entity's part of a save. The thread that writes changes `refusal` alone. */
struct ent_row_change {
    ent_record *record; /* not for the thread that writes */
    const ent_saved_type *type;
    ent_row *row; /* or NULL */
    bool deletes, inserts;
    bool was_refused;          /* by the last save, and so probably by this one */
    ent_store_refusal refusal; /* always has the id */
};

struct ent_save {
    const ent_catalog *catalog;
    ent_database db; /* the writer's connection */
    ENT_ARRAY(ent_row_change) changes;
    ent_id next_id;
    bool is_needless;
    bool is_doubtful; /* the commit failed, and may have taken effect even so */
    ent_store_error outcome, first_refusal;
    atomic_bool is_written;
};

struct ent_store {
    ent_world *world;
    ent_listener listener;
    ent_heap heap;
    ent_catalog catalog;
    ent_database reader;
    ENT_ARRAY(ent_record *) records;
    ENT_ARRAY(ent_record *) by_slot; /* of the loaded entities */
    ent_table record_by_id;          /* its index, from one */
    ent_record *queue, **queue_end;  /* those with something for the next save, oldest first */
    size_t queued_count;
    ent_id first_id;      /* the lowest that this run gives out */
    ent_id saved_next_id; /* what the database holds */
    ENT_ARRAY(ent_id) found;
    ENT_ARRAY(ent_store_refusal) refusals;
    bool is_saving;
    ent_save save;
};

/* Errors of the world's thread are kept in the reader. */
static inline ent_store_error *ent_store_error_of(ent_store *store)
{
    return &store->reader.error;
}

/* ---- Records ---- */

ent_record *ent_record_find(const ent_store *store, ent_id id);
/* NULL when out of memory. */
ent_record *ent_record_create(ent_store *store, ent_id id, const ent_saved_type *type);
void ent_record_destroy(ent_store *store, ent_record *record);
/* Destroys it if it no longer stands for anything. */
void ent_record_tidy(ent_store *store, ent_record *record);
void ent_record_queue(ent_store *store, ent_record *record);
/* Names its entity in the store's error, and returns `status`. */
ent_status ent_record_fail(ent_store *store, const ent_record *record, ent_status status);

/* Ties it to a loaded entity; false when out of memory. And the reverse, with no copy. */
bool ent_record_attach(ent_store *store, ent_record *record, ent_entity *entity);
void ent_record_detach(ent_store *store, ent_record *record);

/* Whether the entity has been deleted, and not added again. */
bool ent_record_is_deleted(const ent_record *record);
/* An unloaded entity's values that the database may lack, or NULL. */
const ent_row *ent_record_unsaved(const ent_record *record);

/* Takes note of what the world has changed, as the listener does and as it has so far this tick. */
ent_status ent_store_hear(void *context, ent_entity *const *changes, size_t count);
ent_status ent_store_catch_up(ent_store *store);
/* The record of an id, or NULL, once any destruction of its entity in this tick has been noted. */
ent_status ent_store_record_of(ent_store *store, ent_id id, ent_record **record);

/* A save of all that is pending, which leaves the database with that next id. */
ent_status ent_store_save_with(ent_store *store, ent_id next_id);

#endif
