/* The records of a bundle, for entries that get one of their own. */
#ifndef ENT_RECORD_H
#define ENT_RECORD_H

#include "sender.h"

/* Serves the entries whose aliases are the low halves of the keys, in that order, until the budget
 * is spent. They must be behind. Returns how many it came to. */
uint32_t ent_record_send_each(ent_sender *sender, const uint64_t *keys, uint32_t count);
void ent_record_send_leaves(ent_sender *sender);
/* Adds an update to the bundle, unless it is empty. False if it is too large or has no room. */
bool ent_record_try(ent_sender *sender, uint32_t alias, const ent_update *update,
                    ent_sent_record record, bool *is_too_large);

/* In irregular.c: the update of an entry that has changed level, or has values too large for a
 * bundle. */
void ent_irregular_send(ent_sender *sender, uint32_t alias);

#endif
