/* Serving the entries that are behind. */
#ifndef ENT_PRIORITY_H
#define ENT_PRIORITY_H

#include "sender.h"

/* What a witness remembers of its last tick. */
typedef struct ent_priority {
    int32_t cutoff; /* an order a little past the one at which the budget ran out */
    bool was_full;  /* it had no room for something */
} ent_priority;

/* Goes on until the sender is full. */
void ent_send_behind(ent_sender *sender, ent_priority *priority);

#endif
