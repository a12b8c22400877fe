/* A world's timers: a heap by due tick, and for each entity a list. */
#ifndef ENT_TIMER_H
#define ENT_TIMER_H

#include <entdef/lifecycle.h>

#include "base/table.h"

/* Nodes count from one, and zero is none. */
typedef struct ent_timer_node {
    uint64_t due;    /* while it stands still, the ticks that are left */
    uint64_t serial; /* timers that are due together fire in the order of their starts */
    uint64_t data;
    uint32_t tag, period_ticks;
    uint32_t slot;
    uint32_t place;          /* in the heap, from one; zero while it stands still */
    uint32_t previous, next; /* in its entity's ring; `next` also links the free nodes */
} ent_timer_node;

/* It repeats what orders its node, so that the heap compares without loading any. */
typedef struct ent_timer_entry {
    uint64_t due, serial;
    uint32_t number;
} ent_timer_entry;

typedef struct ent_timers {
    ENT_ARRAY(ent_timer_node) nodes;
    ENT_ARRAY(ent_timer_entry) heap; /* with room for every node */
    ent_table by_tag;                /* by slot and tag */
    uint32_t free_node;
    uint64_t now, serial;
} ent_timers;

void ent_timers_fini(ent_timers *timers, ent_heap *heap);
/* Moves time on by one tick, and fires what is due. */
void ent_timers_advance(ent_world *world);
/* For all of one entity's. */
void ent_timers_stop(ent_entity *entity);
void ent_timers_pause(ent_entity *entity);
void ent_timers_resume(ent_entity *entity);

#endif
