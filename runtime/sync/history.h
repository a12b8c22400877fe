/* When each part of a composite value last changed, so that a receiver can be sent just the parts
 * that changed after the tick that it is known to have.
 *
 * Changes are found by comparing the value with a copy, once in each tick that marks it. So every
 * way of writing is covered, and replacing a list with a similar one sends only the difference. */
#ifndef ENT_HISTORY_H
#define ENT_HISTORY_H

#include "core/map.h"
#include "core/value_codec.h"

enum {
    ENT_MAX_PARTS = 4096 /* of one node, and so the steps in one map's patch */
};

/* A part that has changed. Parts that never did have no node. Zero is before every tick. */
typedef struct ent_node {
    ent_key key;            /* a map's key, or else an index in `rank`; text is the node's own */
    uint64_t changed;       /* it, or anything in it */
    uint64_t replaced;      /* a receiver from before this needs it whole */
    uint64_t resized;       /* a list's length */
    struct ent_node *parts; /* in key order; one whose key a map lacks stands for a removal */
    uint32_t count, capacity;
} ent_node;

typedef struct ent_history {
    ent_node root;
    uint64_t changed_before; /* the change before `root.changed` */
    uint8_t *copy;           /* NULL when there was no memory for it */
} ent_history;

/* Neither fails: without memory, a change counts as a replacement. */
void ent_history_init(ent_history *history, ent_heap *heap, const ent_type *type,
                      const void *value);
/* Returns whether the value differs from the last one seen. */
bool ent_history_update(ent_history *history, ent_heap *heap, const ent_type *type,
                        const void *value, uint64_t tick);
void ent_history_fini(ent_history *history, ent_heap *heap, const ent_type *type);

/* What a receiver holds. */
typedef struct ent_baseline {
    uint64_t tick; /* a copy from then or later; zero for none */
    bool is_quantized;
} ent_baseline;

/* Writes what brings that copy up to date. With `history` NULL or no copy, it is the whole value.
 */
void ent_write_patch(ent_writer *out, const ent_history *history, const ent_type *type,
                     const void *value, ent_baseline base);

/* Builds the new value in zeroed memory from the patch and `current`. After a failure, which is
 * left in the reader, it must still be freed. */
void ent_read_patch(ent_decoder *decoder, const ent_type *type, void *value, const void *current);

#endif
