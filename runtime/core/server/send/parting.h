/* How a destroyed entity leaves a view. Its entry stays, in the class that it had, until the client
 * has had its creation, its last values and its calls. Meanwhile the world keeps its memory. */
#ifndef ENT_PARTING_H
#define ENT_PARTING_H

#include "sender.h"

/* Both remove the entries that are owed nothing more: the first once the view has been reviewed,
 * and the second when state and calls have been sent. */
void ent_partings_prepare(ent_sender *sender, ent_viewer *viewer);
void ent_partings_finish(ent_sender *sender, ent_viewer *viewer);

/* Whether the entry's creation must wait. A client has one entity of each id and looks from one, so
 * the creation would take the place of a parting entity. */
bool ent_partings_block(const ent_sender *sender, uint32_t alias);

#endif
