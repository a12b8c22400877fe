/* A tree that says in which version each part of a value last changed, and where each of its lists
 * has had items inserted or removed. It holds no values. Parts that never changed are not in it.
 *
 * Nothing here fails. What cannot be noted, for want of memory or because too much has changed,
 * counts as a replacement of whatever holds it. */
#ifndef ENT_STAMPS_H
#define ENT_STAMPS_H

#include "stamp_set.h"

enum {
    ENT_MAX_PARTS = 4096,  /* of one node, and so the steps in one map's patch */
    ENT_MAX_SPLICES = 1024 /* likewise, of one list */
};

typedef struct ent_splice {
    uint64_t version;
    uint32_t index; /* as the list was then */
    uint32_t count : 31;
    uint32_t is_insert : 1;
} ent_splice;

/* What has changed inside a composite part. */
typedef struct ent_stamp_node {
    uint64_t replaced;             /* a receiver from before this needs it whole */
    ENT_ARRAY(ent_splice) splices; /* oldest first */
    ent_stamp_set parts;
} ent_stamp_node;

typedef struct ent_stamper {
    ent_heap *heap;
    uint64_t version; /* no earlier than any in the tree */
} ent_stamper;

/* Each of these does nothing when `stamp` is NULL. */

void ent_stamp_replace(const ent_stamper *stamper, ent_stamp *stamp);
/* The stamp of the child at `index`, which is about to change; in a map, of that entry's value.
 * NULL when the value goes whole anyway. It holds until the next call for that value. */
ent_stamp *ent_stamp_child(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                           const ent_children *children, uint32_t index);
/* The same by key, in a map of `count` entries. */
ent_stamp *ent_stamp_entry(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                           ent_key key, uint32_t count);
/* Items have been inserted into a list, or removed from it, which leaves it `total` of them. */
void ent_stamp_insert(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total);
void ent_stamp_remove(const ent_stamper *stamper, ent_stamp *stamp, uint32_t index, uint32_t count,
                      uint32_t total);
/* Compares two values that differ, and stamps what makes one into the other. */
void ent_stamp_difference(const ent_stamper *stamper, ent_stamp *stamp, const ent_type *type,
                          const void *had, const void *has);

#endif
