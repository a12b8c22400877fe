/* Sending this tick's deltas to the entries that are current. */
#ifndef ENT_COPY_H
#define ENT_COPY_H

#include "sender.h"

/* If the budget does not cover them all, it sends none and returns false. */
bool ent_copy_deltas(ent_sender *sender);

/* When the budget is tight: sends the moves alone, which are small, in up to half of it. */
void ent_copy_moves(ent_sender *sender);

#endif
