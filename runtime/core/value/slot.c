/* The storage of a list or map: one block, with its items side by side somewhere in it. An edit
 * moves the items on its shorter side, so either end of a long list is cheap to change.
 *
 * Where there is a gap before the first item, the capacity has HAS_GAP, and the gap ends with its
 * own length in items: one byte, or four and then LONG_GAP. */
#include "value.h"

#define HAS_GAP 0x80000000u

enum {
    LONG_GAP = 255,
    SHORT_MOVE_BYTES = 512, /* a move this short is not worth a gap */
    SPARE_PART = 8          /* of a long list, which is kept free so that it seldom moves whole */
};

static uint32_t capacity_of(const ent_slot *slot)
{
    return slot->capacity & ~HAS_GAP;
}

static size_t gap_of(const ent_slot *slot)
{
    if (!(slot->capacity & HAS_GAP))
        return 0;
    if (slot->items[-1] != LONG_GAP)
        return slot->items[-1];
    return (size_t)ent_load_le(slot->items - 5, 4);
}

static void set_gap(ent_slot *slot, uint8_t *block, size_t gap, size_t item_size)
{
    slot->items = block + gap * item_size;
    slot->capacity = capacity_of(slot);
    if (!gap)
        return;
    slot->capacity |= HAS_GAP;
    slot->items[-1] = (uint8_t)(gap < LONG_GAP ? gap : LONG_GAP);
    if (gap >= LONG_GAP)
        ent_store_le(slot->items - 5, gap, 4);
}

void ent_slot_release(ent_heap *heap, const ent_type *type, ent_slot *slot)
{
    size_t item_size = type->item ? type->item->size : 1;
    if (slot->capacity)
        ent_heap_give(heap, slot->items - gap_of(slot) * item_size, capacity_of(slot) * item_size);
}

bool ent_slot_reserve(ent_heap *heap, const ent_type *type, const ent_slot *slot, size_t more,
                      ent_slot *spare)
{
    size_t item_size = type->item->size, wanted = slot->count + more;
    if (slot->count * item_size > SHORT_MOVE_BYTES)
        wanted += wanted / SPARE_PART;
    *spare = (ent_slot){0};
    if (!more || wanted <= capacity_of(slot))
        return true;
    size_t roomy = (size_t)capacity_of(slot) + capacity_of(slot) / 2;
    size_t capacity =
        ent_heap_block_size((wanted > roomy ? wanted : roomy) * item_size) / item_size;
    spare->items = ent_heap_take(heap, capacity * item_size);
    if (spare->items)
        spare->capacity = (uint32_t)capacity;
    return spare->items != NULL;
}

void ent_slot_adopt(ent_heap *heap, const ent_type *type, ent_slot *slot, ent_slot *spare)
{
    if (!spare->capacity)
        return;
    if (slot->count)
        memcpy(spare->items, slot->items, (size_t)slot->count * type->item->size);
    ent_slot_release(heap, type, slot);
    slot->items = spare->items;
    slot->capacity = spare->capacity;
    *spare = (ent_slot){0};
}

static bool is_front_shorter(size_t front_bytes, size_t back_bytes)
{
    return back_bytes > front_bytes + SHORT_MOVE_BYTES;
}

static void move_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size && to != from)
        memmove(to, from, size);
}

void ent_slot_widen(const ent_type *type, ent_slot *slot, uint32_t index, uint32_t count)
{
    ENT_ASSERT(count && count <= capacity_of(slot) - slot->count);
    size_t item_size = type->item->size, gap = gap_of(slot);
    size_t front_bytes = index * item_size, back_bytes = (slot->count - index) * item_size;
    size_t spare = capacity_of(slot) - slot->count - count;
    size_t new_gap = spare / 2; /* for when the shorter side has no room to move into */
    if (!is_front_shorter(front_bytes, back_bytes))
        new_gap = gap <= spare ? gap : new_gap;
    else if (gap >= count)
        new_gap = gap - count;

    uint8_t *front = slot->items, *block = front - gap * item_size;
    uint8_t *new_front = block + new_gap * item_size, *opened = new_front + front_bytes;
    if (new_gap < gap)
        move_bytes(new_front, front, front_bytes);
    move_bytes(opened + count * item_size, front + front_bytes, back_bytes);
    if (new_gap > gap)
        move_bytes(new_front, front, front_bytes);
    memset(opened, 0, count * item_size);
    set_gap(slot, block, new_gap, item_size);
    slot->count += count;
}

ent_status ent_slot_open(ent_heap *heap, const ent_type *type, ent_slot *slot, uint32_t index,
                         size_t count)
{
    ent_slot spare;
    if (!count)
        return ENT_OK;
    if (count > ent_type_bound(type) - slot->count)
        return ENT_ERR_FULL;
    if (!ent_slot_reserve(heap, type, slot, count, &spare))
        return ENT_ERR_MEMORY;
    ent_slot_adopt(heap, type, slot, &spare);
    ent_slot_widen(type, slot, index, (uint32_t)count);
    return ENT_OK;
}

void ent_slot_close(ent_heap *heap, const ent_type *type, ent_slot *slot, uint32_t index,
                    uint32_t count)
{
    if (!count)
        return;
    size_t item_size = type->item->size, front_bytes = index * item_size;
    uint8_t *closed = slot->items + front_bytes;
    for (uint32_t i = 0; i < count && ent_type_is_pooled(type->item); i++)
        ent_value_free(heap, type->item, closed + i * item_size);
    slot->count -= count;
    size_t back_bytes = (slot->count - index) * item_size;
    if (!slot->capacity || !is_front_shorter(front_bytes, back_bytes)) {
        move_bytes(closed, closed + count * item_size, back_bytes);
        return;
    }
    size_t gap = gap_of(slot);
    move_bytes(slot->items + count * item_size, slot->items, front_bytes);
    set_gap(slot, slot->items - gap * item_size, gap + count, item_size);
}
