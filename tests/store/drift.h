/* A schema that changes at random, for the tests of the migration and of `entdef diff`.
 * Every name is a letter, a number that stands for the thing for good, "_" and a count of its
 * renames. So a test can tell what is what without asking the code that it tests. */
#ifndef DRIFT_H
#define DRIFT_H

#include <entdef/random.h>

#include "support/arena.h"

enum {
    DRIFT_MOST_ITEMS = 160
};

/* An entity, a component, a field, or a member of the one struct or the one enum. */
typedef struct drift_item {
    uint32_t number, renames;
    uint32_t home; /* what holds it */
    uint32_t base, shape, bound;
    uint32_t audience, range;
    bool is_removed, is_transient, is_unique;
} drift_item;

typedef struct drift {
    ent_random random;
    drift_item items[DRIFT_MOST_ITEMS];
    uint32_t count;
} drift;

void drift_start(drift *schema, uint64_t seed);
/* One edit that a migration must accept, with every value kept or carried over. */
void drift_edit(drift *schema);
/* One edit of any kind. */
void drift_edit_freely(drift *schema);
const char *drift_text(const drift *schema, arena *memory);

/* The number in a name; for a full name, in its last part. */
uint32_t drift_number(const char *name);

#endif
