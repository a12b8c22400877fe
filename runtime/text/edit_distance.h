/* How far apart two names are, for "did you mean". */
#ifndef ENT_EDIT_DISTANCE_H
#define ENT_EDIT_DISTANCE_H

#include <stddef.h>

enum {
    ENT_MAX_COMPARED_BYTES = 64 /* in either name */
};

/* Counts insertions, deletions, replacements and swaps of neighbours. It ignores ASCII case. */
size_t ent_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size);

#endif
