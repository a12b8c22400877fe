/* The second stage of a tick: each witness's view and packets. */
#ifndef ENT_BUILD_H
#define ENT_BUILD_H

#include "worker.h"

/* Builds for each in turn. There is at least one. */
void ent_build_all(ent_worker *worker, ent_witness *const *witnesses, size_t count);
/* Points the worker's sender at a witness that is awake, and returns it. */
ent_sender *ent_sender_for(ent_worker *worker, ent_witness *witness);

#endif
