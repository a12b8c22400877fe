/* One save, as the world's thread hands it to the thread that writes. */
#ifndef ENT_STORE_SAVE_H
#define ENT_STORE_SAVE_H

#include "row.h"
#include "saved_calls.h"
#include "sharing.h"

#include <stdatomic.h>

/* One entity's part of a save. */
typedef struct ent_row_change {
    /* These two are not for the thread that writes. */
    struct ent_record *record; /* NULL once it has been let go */
    bool is_retained;

    const ent_saved_type *type;
    ent_row *row; /* or NULL */
    uint64_t last_edit;
    bool deletes, inserts, may_lack_row;
    bool was_refused, was_withheld; /* by the last save, and so probably by this one */
    bool was_set_aside;
    /* It is not loaded, so it is let go after the commit, unless the world's thread retains it. The
     * first of the two to set `is_decided` has its way. */
    bool leaves;
    atomic_bool is_decided;

    /* What the thread that writes has found. */
    bool lacks_row, has_left;
    bool fits_nowhere;         /* it has a value that is too large for the database */
    ent_store_refusal refusal; /* always has the id */
} ent_row_change;

struct ent_save {
    const ent_catalog *catalog;
    ent_database db; /* the writer's connection */
    ENT_ARRAY(ent_row_change) changes;
    ent_call_table call_table;
    ent_call_save calls;
    ent_lease_turn turn;
    ent_id next_id;
    uint64_t last_edit;
    bool is_needless;
    bool is_doubtful;     /* the commit failed, and may have taken effect even so */
    bool has_stray_holds; /* it may have failed to give some up */
    ent_store_error outcome, first_refusal;
    const ent_row_change *first_refused;
    atomic_bool is_written;
};

static inline bool ent_change_is_left_out(const ent_row_change *change)
{
    return change->refusal.status && !change->refusal.is_partial;
}

/* It goes to entdef_refused, unless an operator has deleted the entity. */
static inline bool ent_change_is_set_aside(const ent_row_change *change)
{
    return ent_change_is_left_out(change) && change->refusal.status != ENT_ERR_NOT_FOUND &&
           !change->fits_nowhere;
}

static inline bool ent_change_inserts(const ent_row_change *change)
{
    return change->inserts || change->lacks_row;
}

/* write.c. The cause is in the database's error. A change keeps its first partial refusal. */
void ent_save_refuse(ent_save *save, ent_row_change *change, ent_store_refusal refusal);

/* clashes.c. Whether the save sets a @unique field that is in several tables, so that no index
 * guards it. */
bool ent_save_spans_tables(const ent_save *save);
/* Withholds each @unique value that another entity has and will keep, and tells if there are any
 * that had not been. Deletions must have been made. */
ent_status ent_save_settle_clashes(ent_save *save, bool *has_withheld);

/* save.c. A save of all that is pending, which leaves the database with that next id. */
ent_status ent_store_save_with(ent_store *store, ent_id next_id);

#endif
