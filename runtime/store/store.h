/* The inside of a store.
 *
 * An entity has a record while it is loaded, and afterwards until a save has written its last
 * changes. The entity holds the truth, or else the record's `waiting` does, and the record says
 * which fields differ from the disk. So a failed save is undone without allocating. In a shared
 * database the store holds every entity that has a record. */
#ifndef ENT_STORE_STORE_H
#define ENT_STORE_STORE_H

#include "calls.h"
#include "load.h"
#include "pending.h"
#include "save.h"

#include <stdatomic.h>

typedef struct ent_record {
    ent_id id;
    const ent_saved_type *type; /* NULL when deleting an entity whose type has left the schema */
    ent_entity *entity;         /* NULL unless it is loaded */
    ent_row *waiting;           /* whole; NULL while it is loaded, and once it is deleted */
    ent_row_change *writing;    /* its part of the save that is under way, or NULL */
    struct ent_record *next_queued;
    uint64_t last_edit; /* the latest of the operators' edits when its row was read */
    uint32_t index;     /* in ent_store.records */
    uint32_t space;
    bool is_queued;
    bool deletes, inserts;          /* at the next save; with both, in that order */
    bool may_lack_row;              /* the database has gone back, perhaps to before it had one */
    bool was_refused, was_withheld; /* by the last save: all of it, or some fields */
    bool is_set_aside;              /* entdef_refused may have changes of its */
    bool awaits_index;              /* it is in the pending index's `unindexed` */
    uint64_t dirty[];               /* by bit */
} ent_record;

/* What the world's thread knows of the lease. See sharing.h. */
typedef struct ent_lease {
    uint64_t epoch, serial, last_save;
    uint64_t expires_ms;
    uint64_t retry_ms; /* after a turn that failed to renew it, when a tick may try */
    uint32_t length_ms;
    uint64_t sweep_serial; /* zero, or the last turn that may have left a hold with no record */
    uint64_t resweep_ms;   /* zero, or when to sweep again after a load that failed */
    bool must_rejoin, must_renew, is_revoked;
} ent_lease;

struct ent_store {
    ent_store_hooks hooks; /* first, for the world */
    ent_world *world;
    ent_listener listener;
    ent_reviewer reviewer;
    ent_heap heap;
    ent_catalog catalog;
    ent_database reader, loader;
    ent_lease lease;

    ENT_ARRAY(ent_record *) records;
    ENT_ARRAY(ent_record *) by_slot; /* of the loaded entities */
    ent_table record_by_id;          /* its index, from one */
    ent_record *queue, **queue_end;  /* those with something for the next save, oldest first */
    size_t queued_count;
    ent_pending_index pending;
    ent_saved_calls calls;
    ent_id first_id;      /* the lowest that this run gives out */
    ent_id saved_next_id; /* what the database holds */
    ENT_ARRAY(ent_id) found;

    ent_wanted_array requests;
    ent_load *loads;        /* those under way, newest first */
    ent_load load;          /* the one in three steps */
    ent_wanted_array batch; /* its requests */
    bool is_loading, is_closing;

    ENT_ARRAY(ent_store_refusal) refusals;
    bool is_saving;
    ent_save save;
};

/* Errors of the world's thread are kept in the reader. */
static inline ent_store_error *ent_store_error_of(ent_store *store)
{
    return &store->reader.error;
}

static inline const ent_sharing *ent_store_sharing(const ent_store *store)
{
    return store->reader.backend->sharing;
}

/* ---- record.c ---- */

ent_record *ent_record_find(const ent_store *store, ent_id id);
/* NULL when out of memory. */
ent_record *ent_record_create(ent_store *store, ent_id id, const ent_saved_type *type);
void ent_record_destroy(ent_store *store, ent_record *record);
/* Destroys it if it no longer stands for anything. */
void ent_record_tidy(ent_store *store, ent_record *record);
void ent_record_queue(ent_store *store, ent_record *record);
/* Has the next save write every field. */
void ent_record_queue_whole(ent_store *store, ent_record *record);
/* Names its entity in the store's error, and returns `status`. */
ent_status ent_record_fail(ent_store *store, const ent_record *record, ent_status status);

/* Ties it to a loaded entity; false when out of memory. And the reverse, with no copy. */
bool ent_record_attach(ent_store *store, ent_record *record, ent_entity *entity);
void ent_record_detach(ent_store *store, ent_record *record);
/* Keeps the save that is under way from letting go of it. If that is too late, the database has all
 * that the record had, so it is destroyed, and the result is false. */
bool ent_record_retain(ent_store *store, ent_record *record);

/* Whether the entity has been deleted, and not added again. */
static inline bool ent_record_is_deleted(const ent_record *record)
{
    return !record->entity && !record->waiting;
}

/* Of one that is not deleted. */
const void *ent_record_value(const ent_record *record, const ent_saved_field *field);

/* Takes note of what the world has changed, as the listener does and as it has so far this tick. */
ent_status ent_store_hear(void *context, ent_entity *const *changes, size_t count);
ent_status ent_store_catch_up(ent_store *store);
/* The record of an id, or NULL, once any destruction of its entity in this tick has been noted. It
 * has been retained. */
ent_status ent_store_record_of(ent_store *store, ent_id id, ent_record **record);

/* ---- lease.c ---- */

/* The two ends of a turn, on the world's thread. The first is false when out of memory. */
bool ent_lease_begin_turn(ent_store *store, ent_database *db, ent_lease_turn *turn, bool sweeps);
void ent_lease_end_turn(ent_store *store, ent_database *db, ent_lease_turn *turn);
/* Rejoins and renews where the turn must, on the thread that takes it. */
ent_status ent_lease_keep(ent_database *db, ent_lease_turn *turn);
/* The same before a tick, if saves and loads have not been doing so. Fails without a lease. */
ent_status ent_lease_keep_for_tick(ent_store_hooks *hooks);
/* Has the next save give up any hold that has no record. */
void ent_lease_sweep_later(ent_store *store);
/* The same, and again a lease later: a connection that was given up may yet take some. */
void ent_lease_sweep_twice(ent_store *store);
/* ENT_ERR_STATE once the lease has been revoked. */
ent_status ent_lease_check(ent_store *store);

#endif
