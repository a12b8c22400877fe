/* The arrays that replication keeps for each slot and each sync index, and who has which index.
 * There are never more indexes than slots. */
#include "sync_table.h"

#include <math.h>

#define DEFAULT_GRID_SIZE 128.0f

enum {
    LAG_TICKS = 32,
    JUMPS_PER_SQUARE = 16, /* a move longer than this part of a square is a jump */
    JUMP_COARSENESS = 2    /* jumps are few, so their squares are this many times as wide */
};

ENT_STATIC_ASSERT(sizeof(ent_sync_entity) == ENT_LINE_BYTES);

static size_t types_bytes(const ent_sync_table *table)
{
    return (table->world->def.schema->type_count + (size_t)1) * sizeof(ent_sync_type *);
}

/* Each takes radii up to four times those of the one before. */
static ent_ranged_grid *ranged_grid_for(ent_sync_table *table, float radius)
{
    uint32_t nth = 0;
    double most = 0.25;
    for (; nth + 1 < ENT_RANGED_GRIDS && radius * table->grid.squares_per_unit > most; nth++)
        most *= 4;
    return &table->ranged[nth];
}

static void note_type(ent_sync_table *table, const ent_entity_type *type)
{
    const ent_layout *layout = type->layout;
    const ent_visibility *rules = &type->visibility;
    if (layout->property_count > table->most_fields)
        table->most_fields = layout->property_count;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        table->has_heights |= (layout->properties[bit].flags & ENT_PROPERTY_XYZ) != 0;
    table->has_moves = table->has_moves || ent_motion_form_of(type).lane_count;
    table->has_rules |= rules->view > 0 || rules->is_global || rules->shown_to;
    /* A client that sees an entity at a level with a rate lacks its last few moves. */
    if (type->levels[type->level_count - 1].rate)
        table->lagging_count = 1;
    if (rules->view > 0) {
        ent_ranged_grid *ranged = ranged_grid_for(table, rules->view);
        ranged->radius = rules->view > ranged->radius ? rules->view : ranged->radius;
        table->has_view_radii = true;
    }
}

bool ent_sync_table_init(ent_sync_table *table, ent_world *world, ent_heap *heap)
{
    float size = world->def.grid_size;
    size = size > 0 && isfinite(size) ? size : DEFAULT_GRID_SIZE;
    *table = (ent_sync_table){
        .world = world,
        .heap = heap,
        .tick = world->tick_count,
        .scanner = ent_scanner_choose(world->def.no_simd),
        .grid = {.heap = heap, .squares_per_unit = 1.0 / size},
        .slack = size / (float)JUMPS_PER_SQUARE / 2,
        .jump_distance = size / (float)JUMPS_PER_SQUARE,
        .jumps = {.heap = heap, .squares_per_unit = 1.0 / size / (double)JUMP_COARSENESS}};
    table->most_fields = 1;
    for (uint32_t i = 0; i < world->def.schema->type_count; i++)
        note_type(table, world->def.schema->types[i]);
    table->unsearched = table->grid;
    table->ranged_jumps.grid = table->jumps;
    for (ent_ranged_grid *at = table->ranged; at < table->ranged + ENT_RANGED_GRIDS; at++)
        at->grid = (ent_grid){.heap = heap, .squares_per_unit = 1.0 / (at->radius + size / 4)};
    table->types = ent_heap_alloc(heap, types_bytes(table));
    return table->types != NULL;
}

static bool is_seen_alike(const ent_visibility *a, const ent_visibility *b)
{
    return a->group == b->group && a->shown_to == b->shown_to && a->hidden == b->hidden &&
           a->is_global == b->is_global && a->view == b->view && a->priority == b->priority;
}

static bool shares_parents(const ent_entity_type *type)
{
    const ent_entity_type *parent = type->parent;
    return parent && parent->layout == type->layout && parent->levels == type->levels &&
           parent->level_count == type->level_count &&
           is_seen_alike(&parent->visibility, &type->visibility) &&
           (parent->alias == ENT_NO_ALIAS) == (type->alias == ENT_NO_ALIAS);
}

void ent_sync_table_fini(ent_sync_table *table)
{
    ent_heap *heap = table->heap;
    const ent_schema *schema = table->world->def.schema;
    for (uint32_t i = 0; i < schema->type_count && table->types; i++) {
        if (!shares_parents(schema->types[i]))
            ent_sync_type_destroy(table->types[i + 1], heap);
    }
    ent_heap_free(heap, table->types, types_bytes(table));
    ent_grid_fini(&table->grid);
    ent_grid_fini(&table->jumps);
    ent_grid_fini(&table->unsearched);
    for (uint32_t i = 0; i < ENT_RANGED_GRIDS; i++)
        ent_grid_fini(&table->ranged[i].grid);
    ent_grid_fini(&table->ranged_jumps.grid);
    ent_always_seen_fini(&table->globals, heap);
    ent_always_seen_fini(&table->shown, heap);
    for (uint32_t lag = 0; lag < ENT_LAG_COUNT; lag++)
        ENT_RELEASE(heap, &table->moves[lag]);
    ENT_RELEASE(heap, &table->heights);
    ENT_RELEASE(heap, &table->owners);
    ENT_RELEASE(heap, &table->indexes);
    ENT_RELEASE(heap, &table->slots);
    ENT_RELEASE(heap, &table->watchers);
    ENT_RELEASE(heap, &table->free_indexes);
    ENT_RELEASE(heap, &table->retained);
    ENT_RELEASE(heap, &table->hots);
    ENT_RELEASE(heap, &table->entity_memory);
}

static ent_grid *grid_for(ent_sync_table *table, const ent_sync_type *type)
{
    if (!type->is_seen_by_others || type->type->visibility.is_global)
        return &table->unsearched;
    return type->view_radius > 0 ? &ranged_grid_for(table, type->view_radius)->grid : &table->grid;
}

const ent_sync_type *ent_sync_table_type(ent_sync_table *table, const ent_entity *entity)
{
    const ent_entity_type *type = entity->type;
    ent_sync_type **wanted = &table->types[type->index + 1];
    if (*wanted)
        return *wanted;
    while (shares_parents(type))
        type = type->parent;
    ent_sync_type **shared = &table->types[type->index + 1];
    if (!*shared && (*shared = ent_sync_type_create(table->heap, type, ent_entity_plan(entity))))
        (*shared)->grid = grid_for(table, *shared);
    return *wanted = *shared;
}

static bool reserve_entities(ent_sync_table *table, uint32_t total)
{
    ent_buffer *memory = &table->entity_memory;
    if (!ENT_RESERVE(table->heap, memory, ((size_t)total + 1) * sizeof(ent_sync_entity)))
        return false;
    uint32_t start = (uint32_t)((0 - (uintptr_t)memory->items) % ENT_LINE_BYTES);
    if (start != table->entities_at)
        memmove(memory->items + start, memory->items + table->entities_at,
                table->slots.count * sizeof(ent_sync_entity));
    table->entities_at = start;
    table->entities = ent_at(memory->items, start);
    return true;
}

static void clear_index(ent_sync_table *table, uint32_t index)
{
    table->hots.items[index] = (ent_sync_hot){NAN, 0, 0};
    if (table->has_heights)
        table->heights.items[index] = NAN;
    table->watchers.items[index] = 0;
    memset(&table->entities[index], 0, sizeof(ent_sync_entity));
}

/* Moves are coded for a lag until nobody has wanted it for a while. */
static bool cover_moves(ent_sync_table *table, uint32_t total)
{
    table->lags = table->wanted_lags[0] | table->wanted_lags[1];
    if (table->tick % LAG_TICKS == 0) {
        table->wanted_lags[1] = table->wanted_lags[0];
        table->wanted_lags[0] = 0;
    }
    for (uint32_t rest = table->lags; rest; rest &= rest - 1) {
        if (!ENT_RESERVE(table->heap, &table->moves[ent_lowest_bit(rest)], total))
            return false;
    }
    return true;
}

bool ent_sync_table_cover(ent_sync_table *table)
{
    ent_heap *heap = table->heap;
    uint32_t total = table->world->slots.count;
    if (!ENT_RESERVE(heap, &table->owners, total) || !ENT_RESERVE(heap, &table->indexes, total) ||
        !ENT_RESERVE(heap, &table->slots, total) || !ENT_RESERVE(heap, &table->hots, total) ||
        !ENT_RESERVE(heap, &table->watchers, total) ||
        !ENT_RESERVE(heap, &table->heights, table->has_heights ? total : 0) ||
        !ENT_RESERVE(heap, &table->free_indexes, total) ||
        !ENT_RESERVE(heap, &table->retained, total) || !reserve_entities(table, total) ||
        !cover_moves(table, total))
        return false;
    for (uint32_t slot = table->indexes.count; slot < total; slot++) {
        table->owners.items[slot] = (ent_slot_owner){0};
        table->indexes.items[slot] = 0;
    }
    table->owners.count = table->indexes.count = total;
    if (!table->slots.count)
        ent_sync_table_add(table, 0);
    return true;
}

uint32_t ent_sync_table_add(ent_sync_table *table, uint32_t slot)
{
    ent_u32_array *spare = &table->free_indexes;
    uint32_t index = spare->count ? spare->items[--spare->count] : table->slots.count++;
    ENT_ASSERT(index < table->indexes.count);
    table->slots.items[index] = slot;
    table->indexes.items[slot] = index;
    table->owners.items[slot].teleport_tick = 0;
    table->owners.items[slot].jump_stamp = (ent_tick_stamp)(table->tick - 1);
    clear_index(table, index);
    ent_entity *entity = table->entities[index].entity = ent_slot_entity(table, slot);
    bool is_fresh = !entity || entity->is_changed & ENT_CHANGED_FRESH_ID;
    table->entities[index].id_bits = (is_fresh ? ENT_FRESH_ID_BITS : ent_id_bits(entity->id)) % 64;
    table->entities[index].is_owned = table->owners.items[slot].owner != NULL;
    return index;
}

void ent_sync_table_vacate(ent_sync_table *table, uint32_t slot)
{
    uint32_t index = table->indexes.items[slot];
    table->owners.items[slot].vacated_tick = table->tick;
    if (!index)
        return;
    if (table->watchers.items[index]) {
        table->entities[index].life = ENT_LIFE_ENDED;
        table->hots.items[index].x = NAN;
        return;
    }
    ENT_ASSERT(!table->entities[index].published && !table->entities[index].place);
    clear_index(table, index);
    table->indexes.items[slot] = 0;
    table->slots.items[index] = 0;
    table->free_indexes.items[table->free_indexes.count++] = index;
}

bool ent_sync_table_retain(ent_sync_table *table, const ent_entity *entity)
{
    if (!ent_slot_index(table, entity->slot))
        return false;
    ENT_ASSERT(table->retained.count < table->retained.capacity);
    table->retained.items[table->retained.count++] = entity->slot;
    return true;
}

void ent_sync_table_release_ended(ent_sync_table *table)
{
    ent_u32_array *retained = &table->retained;
    for (uint32_t i = retained->count; i--;) {
        uint32_t slot = retained->items[i];
        if (table->watchers.items[table->indexes.items[slot]])
            continue;
        ent_sync_table_vacate(table, slot);
        ent_entity_release(ent_slot_entity(table, slot));
        retained->items[i] = retained->items[--retained->count];
    }
}

void ent_sync_table_set_owner(ent_sync_table *table, uint32_t slot, struct ent_view *owner,
                              uint32_t epoch)
{
    table->owners.items[slot].owner = owner;
    table->owners.items[slot].epoch = epoch;
    table->owners.items[slot].is_awaited = false;
    table->entities[table->indexes.items[slot]].is_owned = owner != NULL;
}
