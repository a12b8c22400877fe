/* Serving the entries that are behind. */
#ifndef ENT_PRIORITY_H
#define ENT_PRIORITY_H

#include "sender.h"

/* What a witness remembers of its last tick. */
typedef struct ent_priority {
    int32_t cutoff; /* an order a little past the one at which the budget ran out */
    bool was_full;  /* it had no room for something */
} ent_priority;

/* The rank at which an entity of the usual weight would have the same priority. */
uint32_t ent_weighted_rank(uint32_t rank, float weight);
/* Goes on until the sender is full. */
void ent_send_behind(ent_sender *sender, ent_priority *priority);

#endif
