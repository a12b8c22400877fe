/* An array of parts with those of one entity together, in which an entity comes or goes at little
 * cost. An entity's width is how many parts it has. Entities of one width form a run, so any of
 * them fits the gap that another leaves. */
#ifndef ENT_SYSTEMS_PART_LIST_H
#define ENT_SYSTEMS_PART_LIST_H

#include "base/heap.h"

typedef struct ent_part_run {
    uint32_t width;
    uint32_t first, count; /* in parts */
    uint32_t expected;     /* parts that are to be added */
    uint32_t next_first;   /* while the list is being arranged */
    uint32_t drift;        /* an entity's index less its place, so that a whole run can move */
} ent_part_run;

/* An entity's place is a number that finds its parts. `on_move` hears of each new one. */
typedef struct ent_part_list {
    ENT_ARRAY(ent_part) parts;
    ENT_ARRAY(ent_part_run) runs; /* widest first */
    void (*on_move)(void *context, const ent_entity *entity, uint32_t place);
    void *context;
} ent_part_list;

void ent_part_list_fini(ent_part_list *list, ent_heap *heap);
/* For each width, before the list is used. False when out of memory. */
bool ent_part_list_allow(ent_part_list *list, ent_heap *heap, uint32_t width);

/* Leaves a gap, until the list is next arranged. */
void ent_part_list_remove(ent_part_list *list, uint32_t width, uint32_t place);

/* To add entities: expect each, arrange the list, and then add each. Arranging closes the gaps.
 * When it is out of memory it returns false, and nothing is expected any longer. */
void ent_part_list_expect(ent_part_list *list, uint32_t width);
bool ent_part_list_arrange(ent_part_list *list, ent_heap *heap);
/* Where to write the entity's parts. */
ent_part *ent_part_list_add(ent_part_list *list, uint32_t width, uint32_t *place);

#endif
