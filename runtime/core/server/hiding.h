/* What the game has hidden from whom, by id.
 *
 * A view's override lasts only while the entity has its slot. But a ghost may come again, a saved
 * entity may be loaded again, and a view may be built elsewhere. So each hide is kept here too, and
 * becomes an override whenever its entity and its view are in one world. */
#ifndef ENT_HIDING_H
#define ENT_HIDING_H

#include "base/table.h"

#include <entdef/witness.h>

typedef struct ent_hidden_entity {
    ent_id id;
    ENT_ARRAY(ent_witness *) witnesses;
} ent_hidden_entity;

/* A world's. Each witness has a table of its place, from one, in the list for each id. */
typedef struct ent_hiding {
    ENT_ARRAY(ent_hidden_entity) entities;
    ent_table by_id; /* its index, from one */
} ent_hiding;

struct ent_sync;

/* These two tell a relay of any change. The first is false when out of memory. */
bool ent_hiding_add(ent_witness *witness, ent_id id);
void ent_hiding_remove(ent_witness *witness, ent_id id);
/* Hides the entity in the view, if both are here. Without memory, the witness stops. */
void ent_hiding_apply(ent_witness *witness, ent_id id);
/* Walks a witness's ids, and gives zero at the end. Start the cursor at zero. */
ent_id ent_hiding_next(const ent_witness *witness, uint32_t *cursor);
void ent_hiding_clear(ent_witness *witness);
/* Before a tick, for the entities that have come or gone. */
void ent_hiding_follow(struct ent_sync *sync);

#endif
