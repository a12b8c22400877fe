/* Which client owns which entity. */
#ifndef ENT_OWNERSHIP_H
#define ENT_OWNERSHIP_H

#include "witness.h"

/* ent_witness_add_owned, whoever has the entity's base. */
ent_status ent_witness_own(ent_witness *witness, ent_entity *entity);
/* Leaves the slot's entity with no owner. */
void ent_disown(ent_sync_table *table, uint32_t slot);
/* Numbers its owner's time as that, the same in every process. Zero with no owner. */
uint32_t ent_owner_epoch(const ent_entity *entity);

#endif
