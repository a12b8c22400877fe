/* The entities that a client owns, and the main one among them, which it looks from.
 *
 * A destroyed entity stays owned until the end of its tick, so that its owner gets that tick. */
#ifndef ENT_OWNED_H
#define ENT_OWNED_H

#include "view.h"

/* Walks the live ones, oldest first. Start the cursor at zero. */
ent_entity *ent_owned_next(const ent_view *view, const ent_sync_table *table, uint32_t *cursor);
/* The slot of the one that was chosen. If that has been destroyed or none was, of the oldest that
 * is alive. Zero if it owns none. */
uint32_t ent_owned_main_slot(const ent_view *view, const ent_sync_table *table);
/* The slot must have no owner, and the view must have room in its list. */
void ent_owned_add(ent_view *view, ent_sync_table *table, uint32_t slot, uint32_t epoch);
/* Takes the slot from the view that owns it. */
void ent_owned_remove(ent_sync_table *table, uint32_t slot);
/* At a refresh: gives just the owned entities entries in the owner's class. */
ent_status ent_owned_follow(ent_view *view, ent_viewer *viewer);

#endif
