/* An index of the values that records have in their @index and @unique fields, so that a search
 * need not look at every entity with unsaved changes. It is built by the first search after a save.
 */
#ifndef ENT_STORE_PENDING_H
#define ENT_STORE_PENDING_H

#include "schema/catalog.h"

struct ent_record;

/* It is never removed, so the entity may have had another value since. */
typedef struct ent_pending_entry {
    ent_id id;
    uint32_t next; /* with the same hash; numbered from one */
} ent_pending_entry;

typedef struct ent_pending_index {
    bool is_built;
    uint32_t built_count; /* of entries, just after that */
    ENT_ARRAY(ent_pending_entry) entries;
    ent_table first_by_hash;
    ENT_ARRAY(ent_id) unindexed; /* written since the last search */
} ent_pending_index;

/* Its values may have changed. */
void ent_pending_note(ent_store *store, struct ent_record *record);
/* Frees the index. */
void ent_pending_forget(ent_store *store);
/* Visits every record with unsaved changes that has the key in the field, and perhaps others, and
 * some more than once. With no field it visits all of them. */
ent_status ent_pending_visit(ent_store *store, const ent_saved_field *field, const ent_cell *key,
                             ent_status (*visit)(void *context, struct ent_record *record),
                             void *context);

#endif
