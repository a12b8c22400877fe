/* A tick mostly waits on memory, so each of these starts loading what a later step reads. */
#ifndef ENT_PREFETCH_H
#define ENT_PREFETCH_H

#include "witness.h"

/* For the next three of `count`, each a step further from its turn. A scan loads the entries. */
void ent_prefetch_witnesses(ent_witness *const *next, size_t count);
/* For entries that have a delta or are due, once it has scanned; and later, for the entities of
 * those that are to enter. */
void ent_prefetch_found(const ent_witness *witness, const ent_scan_masks *found);
void ent_prefetch_entities(const ent_witness *witness);

#endif
