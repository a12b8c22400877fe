/* The update of an entry that has changed level, or has values too large for a bundle. */
#ifndef ENT_IRREGULAR_H
#define ENT_IRREGULAR_H

#include "sender.h"

void ent_irregular_send(ent_sender *sender, uint32_t alias);

#endif
