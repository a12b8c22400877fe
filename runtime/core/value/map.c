/* Ordering and searching a map's entries. */
#include "map.h"

ent_key ent_entry_key(const ent_type *map, const void *entry)
{
    const ent_type *type = ent_map_key_type(map);
    if (type->kind == ENT_KIND_STR)
        return (ent_key){.text = ent_string_view(type, entry)};
    return (ent_key){.rank = ent_key_rank(type, ent_scalar_load(entry, type->size))};
}

int ent_key_compare(ent_key a, ent_key b)
{
    if (a.rank != b.rank)
        return a.rank < b.rank ? -1 : 1;
    uint32_t common = a.text.size < b.text.size ? a.text.size : b.text.size;
    int order = common ? memcmp(a.text.data, b.text.data, common) : 0;
    return order ? order : (a.text.size > b.text.size) - (a.text.size < b.text.size);
}

static ent_key key_at(const ent_type *map, const ent_slot *slot, uint32_t index)
{
    return ent_entry_key(map, ent_slot_item(map, slot, index));
}

bool ent_map_has_at(const ent_type *map, const ent_slot *slot, ent_key key, uint32_t index)
{
    return index < slot->count && ent_key_compare(key_at(map, slot, index), key) == 0;
}

/* These count the entries that come before a key. */
static uint32_t count_before_text(const ent_type *map, const ent_slot *slot, ent_key key)
{
    uint32_t low = 0, high = slot->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ent_key_compare(key_at(map, slot, middle), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It has no branch that depends on the key, since a processor could not predict one. */
static uint32_t count_before_rank(const ent_type *map, const ent_slot *slot, uint64_t rank)
{
    const ent_type *type = ent_map_key_type(map);
    uint32_t low = 0;
    for (uint32_t left = slot->count; left; left /= 2) {
        uint64_t bits = ent_scalar_load(ent_slot_item(map, slot, low + left / 2), type->size);
        low += (left - left / 2) & (0 - (uint32_t)(ent_key_rank(type, bits) < rank));
    }
    return low;
}

bool ent_map_search(const ent_type *map, const ent_slot *slot, ent_key key, uint32_t *index)
{
    bool is_text = ent_map_key_type(map)->kind == ENT_KIND_STR;
    *index = is_text ? count_before_text(map, slot, key) : count_before_rank(map, slot, key.rank);
    return ent_map_has_at(map, slot, key, *index);
}

static bool is_before(const ent_type *map, const ent_slot *slot, uint32_t a, uint32_t b)
{
    return ent_key_compare(key_at(map, slot, a), key_at(map, slot, b)) < 0;
}

/* Flipping a signed key's top bit puts it in the order of unsigned ones. */
static bool numbers_ascend(const ent_type *map, const ent_slot *slot)
{
    const ent_type *key = ent_map_key_type(map);
    uint64_t bias = (uint64_t)ent_kind_is_signed(key->scalar) << (key->size * 8 - 1), last = 0;
    for (uint32_t i = 0; i < slot->count; i++) {
        uint64_t rank = ent_scalar_load(ent_slot_item(map, slot, i), key->size) ^ bias;
        if (i && rank <= last)
            return false;
        last = rank;
    }
    return true;
}

bool ent_map_is_sorted(const ent_type *map, const ent_slot *slot)
{
    if (ent_map_key_type(map)->kind != ENT_KIND_STR)
        return numbers_ascend(map, slot);
    for (uint32_t i = 1; i < slot->count; i++) {
        if (!is_before(map, slot, i - 1, i))
            return false;
    }
    return true;
}

static void swap_entries(const ent_type *map, ent_slot *slot, uint32_t a, uint32_t b)
{
    ent_swap_bytes(ent_slot_item(map, slot, a), ent_slot_item(map, slot, b), map->item->size);
}

static void sift_down(const ent_type *map, ent_slot *slot, uint32_t parent, uint32_t count)
{
    for (uint32_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && is_before(map, slot, child, child + 1))
            child++;
        if (!is_before(map, slot, parent, child))
            return;
        swap_entries(map, slot, parent, child);
    }
}

/* Heapsort, because C11's qsort cannot carry the key's type to its comparison. */
ent_status ent_map_sort(const ent_type *map, ent_slot *slot)
{
    if (ent_map_is_sorted(map, slot))
        return ENT_OK;
    for (uint32_t i = slot->count / 2; i-- > 0;)
        sift_down(map, slot, i, slot->count);
    for (uint32_t i = slot->count; i-- > 1;) {
        swap_entries(map, slot, 0, i);
        sift_down(map, slot, 0, i);
    }
    return ent_map_is_sorted(map, slot) ? ENT_OK : ENT_ERR_DUPLICATE;
}
