/* The table entdef_edits, where a database that cannot tell which entities are loaded logs each
 * edit that an operator makes. Edits are numbered from one, and the log starts afresh at each
 * opening. */
#ifndef ENT_STORE_EDITS_H
#define ENT_STORE_EDITS_H

#include "store/schema/catalog.h"

ent_status ent_edits_create_table(ent_database *db);
/* Makes the triggers that fill it. */
ent_status ent_edits_guard(ent_database *db, const ent_saved_layout *layout,
                           const ent_saved_table *table);

/* Zero if there is none. */
ent_status ent_edits_latest(ent_database *db, uint64_t *number);
ent_status ent_edits_forget_after(ent_database *db, uint64_t number);
/* Sets the bit of each of the entity's fields that has been edited after that edit. */
ent_status ent_edits_find(ent_database *db, const ent_saved_layout *layout, ent_id id,
                          uint64_t after, uint64_t *mask);

#endif
