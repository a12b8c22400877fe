/* One batch of loads, as the world's thread hands it to the thread that reads.
 *
 * The world plays on meanwhile, so what has been read counts only for an entity that has no record
 * and has had none since the load began. For any other, the record is used, or it is read again. */
#ifndef ENT_STORE_LOAD_H
#define ENT_STORE_LOAD_H

#include "find.h"
#include "sharing.h"
#include "sql/calls.h"
#include "sql/refused.h"
#include "sql/tables.h"

#include <stdatomic.h>

/* A request on its way. */
typedef struct ent_wanted {
    ent_load_request request; /* its `field` and `key` are not used */
    ent_criteria criteria;    /* in the queue, its key's text is from the store's heap */
    ent_id id;     /* for a key, the first that the thread that reads has found, or zero */
    ent_id passed; /* the last that had the key on the disk, and no longer has */
    uint8_t tries;
    bool only_holds; /* it gets a record, and is not loaded */
    bool must_read, is_answered;
} ent_wanted;

typedef ENT_ARRAY(ent_wanted) ent_wanted_array;

/* What has been learnt of one entity. */
typedef struct ent_fetched {
    ent_row_read read;
    /* ENT_ERR_NOT_FOUND until it is found, and then as for an ent_hold_hook. */
    ent_status status;
    uint16_t process;
    uint32_t last_layout; /* the last that was asked for it, from one */
} ent_fetched;

struct ent_load {
    /* These are not for the thread that reads. */
    ent_load *next;
    ent_table outdated;   /* the ids whose records have gone since it began */
    ent_table saved_keys; /* the hashes of the indexed values that have been saved since then */
    bool is_all_outdated, is_finishing;

    const ent_catalog *catalog;
    ent_database *db;
    ent_wanted *wanted;
    uint32_t wanted_count;
    ent_lease_turn turn;
    bool is_needless;

    /* What the thread that reads has found, in memory from its database's heap. */
    ENT_ARRAY(ent_fetched) fetched;
    ent_table fetched_by_id; /* its index, from one */
    ent_arena arena;
    ent_call_rows calls;
    ent_cell_array refused_ids;
    ENT_ARRAY(ent_refused) refused; /* those of them that it holds */
    bool has_listed_refused;
    uint64_t last_edit;
    ent_status status;
    ent_store_error failure; /* set only with that */
    atomic_bool is_read;
};

/* ---- fetch.c ---- */

/* NULL if it was not looked for. */
ent_fetched *ent_load_fetched(const ent_load *load, ent_id id);

/* ---- adoption.c ---- */

/* On the thread that reads, after the holds are taken. The first is for sharing a round trip. */
ent_status ent_load_list_refused(ent_load *load);
ent_status ent_load_read_refused(ent_load *load);
/* On the world's, before any answer. False when out of memory. */
bool ent_load_adopt_refused(ent_store *store, ent_load *load);

/* ---- load.c ---- */

/* The two ends of a load of those requests. The first is false when out of memory. */
bool ent_load_begin(ent_store *store, ent_load *load, ent_database *db, ent_wanted *wanted,
                    uint32_t count);
void ent_load_end(ent_store *store, ent_load *load);
/* Between them, once it has been read. False if the request must be tried again. */
bool ent_load_answer(ent_store *store, ent_load *load, ent_wanted *wanted, ent_load_result *result);
/* The record of that id is going. */
void ent_loads_outdate(ent_store *store, ent_id id);
/* The row, which may be NULL, is no longer pending; but a search may have come before its commit.
 */
void ent_loads_note_saved(ent_store *store, const ent_row *row);

/* ---- requests.c ---- */

/* A load of nothing, for what it adopts. */
ent_status ent_store_adopt_refused(ent_store *store);
void ent_store_load_now(ent_store *store, const ent_load_request *request, ent_load_result *result);
/* Gives a saved entity of that type a record, which the caller must make one of a deletion. */
ent_status ent_store_hold(ent_store *store, const ent_saved_type *type, ent_id id);
void ent_store_silence(ent_store *store, bool (*picks)(const ent_load_request *, const void *),
                       const void *context);
/* Answers every request with ENT_ERR_STATE. */
void ent_store_end_requests(ent_store *store);

#endif
