/* Sending this tick's deltas to the entries that are current. */
#ifndef ENT_COPY_H
#define ENT_COPY_H

#include "sender.h"

/* If the budget does not cover them all, it sends none and returns false. */
bool ent_copy_deltas(ent_sender *sender);

#endif
