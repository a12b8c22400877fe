/* The entities that the grids do not have where they now are. The grids are brought up to date only
 * by a tick, so between two a search needs these too. */
#ifndef ENT_STRAYS_H
#define ENT_STRAYS_H

#include "sync_table.h"

typedef struct ent_strays {
    ent_reviewer reviewer; /* first */
    ent_grid grid;         /* of slots */
    ent_u32_array places;  /* by slot: zero for what is no stray */
    ent_u32_array slots;   /* that have such a place */
} ent_strays;

/* Looks at each entity that has been written since the last call. Afterwards any with a position is
 * a stray, or is within twice the table's slack of where its grid has it. False when out of memory.
 */
bool ent_strays_follow(ent_strays *strays, ent_sync_table *table);
void ent_strays_fini(ent_strays *strays, ent_heap *heap);

static inline bool ent_is_stray(const ent_strays *strays, uint32_t slot)
{
    return slot < strays->places.count && strays->places.items[slot];
}

#endif
