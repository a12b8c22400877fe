/* A sort that allocates nothing, which qsort does not promise. */
#ifndef ENT_SORT_H
#define ENT_SORT_H

#include <stdint.h>

/* Sorts by the upper 32 bits, and keeps the order of equals. `scratch` is as long as `keys`. */
void ent_sort(uint64_t *keys, uint64_t *scratch, uint32_t count);

#endif
