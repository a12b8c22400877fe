/* Entries that do not go at the usual pace: those at a level with a @rate, those with a @priority,
 * and owned ones that need more than the deltas give. */
#ifndef ENT_PACE_H
#define ENT_PACE_H

#include "sender.h"

/* Of some entries of a page, has those that have a delta fall behind, unless their class sees
 * nothing of it. */
void ent_hold_back(const ent_sender *sender, uint32_t number, uint64_t entries);
/* Before any state is sent: says in the scan's results which entries must rest in this tick, and
 * changes their ranks to suit their weights. */
void ent_pace(const ent_sender *sender);

#endif
