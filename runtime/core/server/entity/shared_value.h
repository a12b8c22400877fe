/* Large values, encoded once and cut into fragments, for all the clients that get them.
 *
 * A worker only reads the world's set, and adds to its own. In each tick it lists the values that
 * its witnesses still need; afterwards the sets are merged, and a value on no list is freed. So one
 * is held once, or at worst once for each worker that first needed it in the same tick. */
#ifndef ENT_SHARED_VALUE_H
#define ENT_SHARED_VALUE_H

#include "base/growing_writer.h"
#include "update.h"

/* Zeros, but for `packet_bytes`, name the schema's description. */
typedef struct ent_value_key {
    ent_id id;
    uint64_t since; /* of a patch */
    uint32_t slot;  /* a destroyed entity and a restored one may both be in view */
    uint16_t alias;
    uint16_t packet_bytes;
} ent_value_key;

typedef struct ent_shared_value {
    ent_value_key key;
    uint64_t made_tick, needed_tick;
    size_t allocated_bytes;
    uint32_t size;    /* of the value */
    uint8_t frames[]; /* whole fragment packets, one after another */
} ent_shared_value;

typedef struct ent_value_set {
    ent_heap *heap;
    ENT_ARRAY(ent_shared_value *) values;
    ent_table place_by_hash; /* of the newest with that hash, from one */
    ent_memory_use use;
} ent_value_set;

/* One worker's. */
typedef struct ent_value_sharer {
    const ent_value_set *common;
    ent_value_set made;
    ENT_ARRAY(ent_shared_value *) needed;
    bool has_unlisted; /* for want of memory */
    ent_growing_writer scratch;
} ent_value_sharer;

/* These find or make a value, and list it as needed. NULL when out of memory. */
ent_shared_value *ent_share_property(ent_value_sharer *sharer, const ent_update *update,
                                     uint32_t alias, uint32_t packet_bytes);
ent_shared_value *ent_share_description(ent_value_sharer *sharer, ent_bytes description,
                                        uint32_t packet_bytes, uint64_t tick);
void ent_value_is_needed(ent_value_sharer *sharer, ent_shared_value *value);

/* Leaves one property, however large, in `scratch`. False when out of memory. */
bool ent_sharer_encode(ent_value_sharer *sharer, const ent_update *update, uint32_t alias);

/* The fragment that holds the value's byte at `offset`. */
typedef struct ent_value_frame {
    const uint8_t *packet;
    uint32_t packet_size;
    uint32_t head_size; /* before the value's bytes */
    uint32_t skipped;   /* of those, before `offset` */
} ent_value_frame;

ent_value_frame ent_value_frame_at(const ent_shared_value *value, uint32_t offset);

/* At the end of a tick: this for each worker, and then if all return true the sweep. */
bool ent_values_merge(ent_value_set *common, ent_value_sharer *sharer, uint64_t tick);
void ent_values_sweep(ent_value_set *common, uint64_t tick);

void ent_value_set_fini(ent_value_set *set);
void ent_value_sharer_fini(ent_value_sharer *sharer);

#endif
