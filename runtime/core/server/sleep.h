/* Which witnesses a tick builds for, and in what order. One with nothing to send falls asleep, and
 * costs nothing until something calls on it or changes within its reach. */
#ifndef ENT_SLEEP_H
#define ENT_SLEEP_H

#include "space/grid.h"
#include <entdef/witness.h>

/* The witnesses that a tick leaves out, since nothing near them has changed. */
typedef struct ent_sleepers {
    uint32_t count;
    uint32_t far_count; /* of those, the ones that a change anywhere may concern */
    ent_grid grid;      /* of the others: their places in ent_sync.witnesses, from one */
    float reach;        /* the longest of theirs, */
    float hysteresis;   /* and likewise */
    size_t bytes;
} ent_sleepers;

/* One witness's part in that. */
typedef struct ent_sleep {
    uint32_t awake_place; /* in ent_sync.awake, from one; zero while it sleeps */
    uint32_t grid_place;  /* while it sleeps, if it is in the sleepers' grid */
    size_t bytes;         /* that it adds to the sleepers' */
    uint8_t quiet_ticks;
    bool is_light; /* it is counted in ent_sleepers.far_count */
} ent_sleep;

struct ent_sync;

/* Has the next tick build for a witness that sleeps. It cannot fail. */
void ent_witness_rouse(ent_witness *witness);
/* Wakes the witnesses that this tick's changes and calls may concern, going by where the table has
 * the entities. So it is called both before they are published and after. */
void ent_sleepers_wake(struct ent_sync *sync);
/* Puts to sleep those that the workers have found to be quiet, if that is likely to save work. */
void ent_sleepers_add_drowsy(struct ent_sync *sync);
/* Sorts the list of those that are awake. */
void ent_order_witnesses(struct ent_sync *sync);

#endif
