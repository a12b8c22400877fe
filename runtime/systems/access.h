/* Which systems may run at the same time, judged from what they declare.
 *
 * A write touches its value, its entity's dirty mask, the world's list of changes, and for some
 * types the world's pooled storage. The schedule guards the list; the rest is kept apart here. */
#ifndef ENT_SYSTEMS_ACCESS_H
#define ENT_SYSTEMS_ACCESS_H

#include <entdef/systems.h>

#include "world/entity.h"

/* Whether its writes may take or give pooled storage. */
bool ent_system_uses_pool(const ent_schedule_def *worlds, const ent_system_def *def);
bool ent_systems_conflict(const ent_schedule_def *worlds, const ent_system_def *a,
                          const ent_system_def *b);

#endif
