/* Values of any type, by reflection: making ordinary ones from a seed, and comparing two. */
#ifndef BENCH_VALUE_H
#define BENCH_VALUE_H

#include "random.h"

#include <entdef/entdef.h>

/* The memory of the value that was made last. */
typedef struct scratch {
    char *bytes;
    size_t used;
} scratch;

scratch scratch_create();
void scratch_destroy(scratch *self);

/* A value laid out for ent_set, which holds until the next is made. Text and bytes have 12
 * characters, and a list or a map up to four items. It is not `old`, unless that is NULL or the
 * type has hardly any other. */
void *value_make(scratch *room, const ent_type *type, uint64_t seed, const void *old);

/* Whether `seen` is `truth` as a client must get it: within half a step, or else exactly. */
bool value_matches(const ent_type *type, const void *truth, const void *seen);

/* One number of a vector, or the number itself. Storing keeps it within the type's range. */
double value_number(const ent_type *type, const void *value, uint32_t lane);
void value_store_number(const ent_type *type, void *value, uint32_t lane, double number);
/* Of a number's type. Without a @range, a float's are infinite. */
void value_limits(const ent_type *type, double *least, double *greatest);

/* The content of any text or bytes. */
ent_bytes value_content(const ent_type *type, const void *value);
/* The items of an array, a list or a map. */
ent_list value_items(const ent_type *type, const void *value);

static inline const void *value_item(const ent_type *type, ent_list list, size_t index)
{
    return (const char *)list.items + index * type->item->size;
}

#endif
