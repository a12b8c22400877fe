/* Maps: arrays of entries in ascending key order. An entry starts with its key. */
#ifndef ENT_MAP_H
#define ENT_MAP_H

#include "value.h"

/* A key of any type, in a form that compares: integers have no bytes, and text has rank zero. */
typedef struct ent_key {
    uint64_t rank;
    ent_bytes text;
} ent_key;

static inline const ent_type *ent_map_key_type(const ent_type *map)
{
    return map->item->members[0].type;
}

static inline const ent_member *ent_map_value(const ent_type *map)
{
    return &map->item->members[1];
}

static inline uint8_t *ent_slot_item(const ent_type *type, const ent_slot *slot, uint32_t index)
{
    return slot->items + (size_t)index * type->item->size;
}

/* The rank of a key that is not text, from its bits as ent_scalar_load gives them. */
static inline uint64_t ent_key_rank(const ent_type *key, uint64_t bits)
{
    if (!ent_kind_is_signed(key->scalar))
        return bits;
    uint64_t sign = (uint64_t)1 << (key->size * 8 - 1);
    return (bits ^ sign) - sign + ((uint64_t)1 << 63);
}

ent_key ent_entry_key(const ent_type *map, const void *entry);
int ent_key_compare(ent_key a, ent_key b);

/* Whether there is an entry at `index`, and it has that key. */
bool ent_map_has_at(const ent_type *map, const ent_slot *slot, ent_key key, uint32_t index);
/* Whether the key is there. `index` is where it is, or where it would go. */
bool ent_map_search(const ent_type *map, const ent_slot *slot, ent_key key, uint32_t *index);
bool ent_map_is_sorted(const ent_type *map, const ent_slot *slot);
/* ENT_ERR_DUPLICATE when two keys are equal. */
ent_status ent_map_sort(const ent_type *map, ent_slot *slot);

#endif
