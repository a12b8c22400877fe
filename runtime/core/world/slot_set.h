/* A set of slots that is walked in ascending order. It is a mask that keeps only its words that are
 * not zero, so a type with few entities costs little time and memory in a large world. */
#ifndef ENT_SLOT_SET_H
#define ENT_SLOT_SET_H

#include "base/bits.h"
#include "base/heap.h"

enum {
    ENT_SLOT_PAGE_SLOTS = 64 * 64
};

typedef struct ent_slot_page {
    uint64_t present; /* which of its 64 words are in `words` */
    ENT_ARRAY(uint64_t) words;
} ent_slot_page;

/* Zeroed memory is an empty set. */
typedef struct ent_slot_set {
    ENT_ARRAY(ent_slot_page) pages;
} ent_slot_set;

void ent_slot_set_fini(ent_slot_set *set, ent_heap *heap);
/* False when out of memory, and then the set holds what it held. */
bool ent_slot_set_add(ent_slot_set *set, ent_heap *heap, uint32_t slot);
/* The slot must be in it. */
void ent_slot_set_remove(ent_slot_set *set, uint32_t slot);
/* The lowest one above `slot`, or zero. */
uint32_t ent_slot_set_next(const ent_slot_set *set, uint32_t slot);

#endif
