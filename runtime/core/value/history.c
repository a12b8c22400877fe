/* An entity's histories, and the version that each edit belongs to. */
#include "history.h"

enum {
    MOST_EARLIER = 64, /* versions whose ticks a history knows */
    THINNED_EARLIER = 48,
    EXACT_VERSIONS = 16 /* the newest, which are never dropped */
};

/* ---- The table ---- */

static size_t table_bytes(uint32_t capacity)
{
    return sizeof(ent_histories) + capacity * sizeof(ent_history);
}

static uint32_t place_of(const ent_histories *table, uint32_t bit)
{
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->items[middle].bit < bit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ent_history *ent_history_find(const ent_entity *entity, uint32_t bit)
{
    ent_histories *table = ent_history_slot_of(entity)->table;
    if (!table)
        return NULL;
    uint32_t place = place_of(table, bit);
    return place < table->count && table->items[place].bit == bit ? &table->items[place] : NULL;
}

static ent_histories *grow_table(ent_heap *heap, ent_histories *had)
{
    uint32_t capacity = had ? 2 * had->capacity : 1;
    ent_histories *table = ent_heap_take(heap, table_bytes(capacity));
    if (!table)
        return NULL;
    table->count = 0;
    if (had) {
        memcpy(table, had, table_bytes(had->count));
        ent_heap_give(heap, had, table_bytes(had->capacity));
    }
    table->capacity = capacity;
    return table;
}

ent_history *ent_history_add(ent_entity *entity, uint32_t bit)
{
    ent_history *history = ent_history_find(entity, bit);
    if (history)
        return history;
    ENT_ASSERT(entity->flags & ENT_ENTITY_HAS_HISTORY || ent_history_store_of(entity)->is_replica);
    ent_histories *table = ent_history_slot_of(entity)->table;
    if (!table || table->count == table->capacity) {
        table = grow_table(ent_history_store_of(entity)->heap, table);
        if (!table)
            return NULL;
        ent_history_slot_of(entity)->table = table;
    }
    uint32_t place = place_of(table, bit);
    history = &table->items[place];
    memmove(history + 1, history, (table->count++ - place) * sizeof *history);
    memset(history, 0, sizeof *history);
    history->bit = bit;
    return history;
}

void ent_history_release(ent_entity *entity)
{
    ent_heap *heap = ent_history_store_of(entity)->heap;
    ent_histories *table = ent_history_slot_of(entity)->table;
    *ent_history_slot_of(entity) = (ent_history_slot){0};
    if (!table)
        return;
    for (uint32_t i = 0; i < table->count && !ent_history_store_of(entity)->is_replica; i++) {
        ent_history *history = &table->items[i];
        ent_stamp_fini(&history->root, heap);
        ENT_GIVE_POOLED(heap, &history->earlier);
    }
    ent_heap_give(heap, table, table_bytes(table->capacity));
}

void ent_history_start(ent_entity *entity)
{
    ENT_ASSERT(!ent_history_store_of(entity)->is_replica);
    ent_history_slot_of(entity)->user_count++;
    entity->flags |= ENT_ENTITY_HAS_HISTORY;
}

void ent_history_stop(ent_entity *entity)
{
    ENT_ASSERT(ent_history_slot_of(entity)->user_count);
    if (--ent_history_slot_of(entity)->user_count)
        return;
    ent_history_release(entity);
    entity->flags &= (uint8_t)~ENT_ENTITY_HAS_HISTORY;
}

/* ---- Versions ---- */

/* A receiver at a version that is dropped gets a patch from the one before. That is at most half as
 * far back again, except at the oldest end, which goes if room is still short. */
static void thin_earlier(ent_history *history)
{
    ent_version *versions = history->earlier.items;
    uint32_t count = history->earlier.count, kept = 1;
    for (uint32_t i = 1; i < count; i++) {
        uint64_t next = i + 1 < count ? versions[i + 1].number : history->latest.number;
        uint64_t age = history->latest.number - next;
        if (age < EXACT_VERSIONS || next - versions[kept - 1].number > age / 2)
            versions[kept++] = versions[i];
    }
    history->earlier.count = kept < THINNED_EARLIER ? kept : THINNED_EARLIER;
    memmove(versions, versions + kept - history->earlier.count,
            history->earlier.count * sizeof *versions);
}

/* Without the memory for it, a receiver at that tick is sent changes from further back. */
static void keep_latest(ent_history *history, ent_heap *heap)
{
    if (history->earlier.count == MOST_EARLIER)
        thin_earlier(history);
    if (history->earlier.count < history->earlier.capacity ||
        ENT_DOUBLE_POOLED(heap, &history->earlier))
        history->earlier.items[history->earlier.count++] = history->latest;
}

static void advance(ent_history *history, const ent_history_store *store)
{
    uint64_t tick = *store->tick_count + 1;
    if (history->latest.tick == tick && history->latest.number != history->flushed)
        return;
    if (history->latest.number && history->latest.tick != tick)
        keep_latest(history, store->heap);
    history->latest = (ent_version){history->latest.number + 1, tick};
}

uint64_t ent_history_version_at(const ent_history *history, uint64_t tick)
{
    if (history->latest.tick <= tick)
        return history->latest.number;
    for (uint32_t i = history->earlier.count; i--;) {
        if (history->earlier.items[i].tick <= tick)
            return history->earlier.items[i].number;
    }
    return 0;
}

bool ent_history_is_complete(const ent_entity *entity, uint32_t bit)
{
    return ent_history_is_kept(entity, bit) &&
           (!ent_history_slot_of(entity)->has_lost_edit || ent_history_find(entity, bit));
}

bool ent_history_is_unflushed(const ent_entity *entity, uint32_t bit)
{
    if (!ent_history_is_complete(entity, bit))
        return true;
    const ent_history *history = ent_history_find(entity, bit);
    return history && history->flushed != history->latest.number;
}

uint64_t ent_history_flushed(const ent_entity *entity, uint32_t bit)
{
    const ent_history *history =
        ent_history_is_kept(entity, bit) ? ent_history_find(entity, bit) : NULL;
    return history ? history->flushed : 0;
}

void ent_history_flush(ent_entity *entity)
{
    ent_histories *table = ent_history_slot_of(entity)->table;
    for (uint32_t i = 0; table && i < table->count; i++)
        table->items[i].flushed = table->items[i].latest.number;
}

/* ---- Noting edits ---- */

/* After an edit for which no history could be made, version zero may mean any of several values.
 * So properties at that version go whole, and the first edit to each replaces it. */
ent_stamp *ent_history_open(ent_entity *entity, uint32_t bit, ent_stamper *stamper)
{
    if (!ent_history_is_kept(entity, bit))
        return NULL;
    ent_history *history = ent_history_add(entity, bit);
    if (!history) {
        ent_history_slot_of(entity)->has_lost_edit = true;
        return NULL;
    }
    bool is_first = !history->latest.number;
    advance(history, ent_history_store_of(entity));
    *stamper = (ent_stamper){ent_history_store_of(entity)->heap, history->latest.number};
    if (is_first && ent_history_slot_of(entity)->has_lost_edit)
        ent_stamp_replace(stamper, &history->root);
    return &history->root;
}

/* No type holds itself, so the path has ended when it comes to the cursor's. */
ent_stamp *ent_history_open_at(const ent_cursor *at, ent_stamper *stamper)
{
    ent_stamp *stamp = ent_history_open(at->entity, at->bit, stamper);
    if (!stamp)
        return NULL;
    const ent_property *property = &at->entity->type->layout->properties[at->bit];
    const ent_type *type = property->type;
    const uint8_t *value = ent_get(at->entity, property);
    for (uint32_t used = 0; stamp && type != at->type;) {
        ent_children children = {0};
        if (ent_type_is_composite(type))
            children = ent_children_of(type, value);
        uint32_t width = ent_path_width(children.count);
        uint32_t index = (uint32_t)(at->path >> used & (((uint64_t)1 << width) - 1));
        used += width;
        if (!at->path || used > ENT_PATH_BITS || index >= children.count) {
            ent_stamp_replace(stamper, stamp);
            return NULL;
        }
        stamp = ent_stamp_child(stamper, stamp, type, &children, index);
        value = ent_child(&children, index);
        if (type->kind == ENT_KIND_MAP) {
            value += ent_map_value(type)->offset;
            type = ent_map_value(type)->type;
        } else {
            type = ent_child_type(&children, index);
        }
    }
    return stamp;
}

void ent_note_replaced(ent_entity *entity, uint32_t bit)
{
    ent_stamper stamper;
    ent_stamp *stamp = ent_history_open(entity, bit, &stamper);
    ent_stamp_replace(&stamper, stamp);
}

void ent_history_replace_all(ent_entity *entity, const uint64_t *bits, uint32_t words)
{
    for (ent_bits it = ent_bits_of(bits, words); ent_bits_next(&it);)
        ent_note_replaced(entity, it.bit);
}
