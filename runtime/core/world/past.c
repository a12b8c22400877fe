/* An entity's past is a ring with a row for each tick. The rows of ticks in which it did not change
 * are filled in when it next does. */
#include "past.h"

#include "entity.h"
#include "value/blend.h"

typedef struct past_field {
    const ent_property *property;
    uint32_t bit, row_at;
} past_field;

/* A row starts with a word that says whether the entity teleported in that tick. */
typedef struct ent_past_type {
    uint32_t count, row_bytes, row_count;
    past_field fields[];
} ent_past_type;

typedef struct ent_past {
    uint64_t first_tick, last_tick;
    uint32_t space;
    ENT_ALIGN8 uint64_t rows[];
} ent_past;

static uint32_t count_fields(const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        count += layout->properties[bit].history != 0;
    return count;
}

bool ent_schema_has_history(const ent_schema *schema)
{
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        if ((!type->parent || type->layout != type->parent->layout) && count_fields(type->layout))
            return true;
    }
    return false;
}

static size_t type_bytes(uint32_t count)
{
    return sizeof(ent_past_type) + count * sizeof(past_field);
}

static size_t past_bytes(const ent_past_type *type)
{
    return sizeof(ent_past) + (size_t)type->row_count * type->row_bytes;
}

static ent_past_type *make_type(ent_heap *heap, const ent_layout *layout)
{
    ent_past_type *type = ent_heap_alloc(heap, type_bytes(count_fields(layout)));
    if (!type)
        return NULL;
    type->row_bytes = sizeof(uint64_t);
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!property->history)
            continue;
        type->fields[type->count++] = (past_field){property, bit, type->row_bytes};
        type->row_bytes += (uint32_t)ent_round8(property->type->size);
        if (property->history >= type->row_count)
            type->row_count = property->history + 1u;
    }
    return type;
}

static uint64_t *row_of(const ent_past_type *type, const ent_past *past, uint64_t tick)
{
    return ent_at(past->rows, (int64_t)(tick % type->row_count * type->row_bytes));
}

static void add_row(const ent_past_type *type, ent_past *past, const ent_entity *entity)
{
    uint64_t now = entity->world->tick_count, last = past->last_tick;
    /* In a cluster, an entity that was in no space held nothing of its cell. */
    if (past->space == ENT_NO_SPACE)
        past->first_tick = last = now;
    for (uint64_t tick = last + 1; tick < now && tick < last + type->row_count; tick++)
        *(uint64_t *)memcpy(row_of(type, past, tick), row_of(type, past, last), type->row_bytes) =
            0;
    if (now - last > type->row_count)
        *row_of(type, past, last) = 0;
    uint64_t *row = row_of(type, past, now);
    *row = entity->is_changed & ENT_CHANGED_TELEPORT || past->space != ent_entity_space(entity);
    for (const past_field *field = type->fields; field < type->fields + type->count; field++)
        memcpy(ent_at(row, field->row_at), ent_get(entity, field->property),
               field->property->type->size);
    past->last_tick = now;
    past->space = ent_entity_space(entity);
}

static bool record(ent_world *world, const ent_entity *entity)
{
    ent_pasts *pasts = &world->pasts;
    ent_past_type **type = &pasts->types.items[entity->type->index];
    ent_past **past = &pasts->entities.items[entity->slot];
    if (!*type && !(*type = make_type(&world->entities, entity->type->layout)))
        return false;
    if (!(*type)->count)
        return true;
    if (!*past) {
        if (!(*past = ent_heap_take(&world->entities, past_bytes(*type))))
            return false;
        (*past)->space = ENT_NO_SPACE;
        (*past)->last_tick = 0;
    }
    add_row(*type, *past, entity);
    return true;
}

ent_status ent_pasts_record(ent_world *world, ent_entity *const *changes, size_t count)
{
    ent_pasts *pasts = &world->pasts;
    bool has_room = true;
    if (!ENT_RESERVE(&world->entities, &pasts->types, world->def.schema->type_count) ||
        !ENT_RESERVE(&world->entities, &pasts->entities, world->slots.count))
        return ENT_ERR_MEMORY;
    while (pasts->types.count < world->def.schema->type_count)
        pasts->types.items[pasts->types.count++] = NULL;
    while (pasts->entities.count < world->slots.count)
        pasts->entities.items[pasts->entities.count++] = NULL;
    for (size_t i = 0; i < count; i++)
        has_room &= changes[i]->state == ENT_STATE_DESTROYED || record(world, changes[i]);
    return has_room ? ENT_OK : ENT_ERR_MEMORY;
}

static ent_past *past_of(const ent_entity *entity)
{
    const ent_pasts *pasts = &entity->world->pasts;
    return entity->slot < pasts->entities.count ? pasts->entities.items[entity->slot] : NULL;
}

void ent_past_release(const ent_entity *entity)
{
    ent_pasts *pasts = &entity->world->pasts;
    if (!past_of(entity))
        return;
    ent_heap_give(&entity->world->entities, past_of(entity),
                  past_bytes(pasts->types.items[entity->type->index]));
    pasts->entities.items[entity->slot] = NULL;
}

void ent_pasts_fini(ent_world *world)
{
    ent_pasts *pasts = &world->pasts;
    for (uint32_t i = 0; i < pasts->types.count; i++) {
        if (pasts->types.items[i])
            ent_heap_free(&world->entities, pasts->types.items[i],
                          type_bytes(pasts->types.items[i]->count));
    }
    ENT_RELEASE(&world->entities, &pasts->types);
    ENT_RELEASE(&world->entities, &pasts->entities);
}

ent_status ent_entity_past(const ent_entity *entity, uint32_t bit, double tick, void *value)
{
    const ent_layout *layout = entity ? entity->type->layout : NULL;
    if (!layout || bit >= layout->property_count || !layout->properties[bit].history)
        return ENT_ERR_NOT_FOUND;
    const ent_property *property = &layout->properties[bit];
    const ent_past *past = past_of(entity);
    if (!past) {
        memcpy(value, ent_get(entity, property), property->type->size);
        return ENT_OK;
    }
    const ent_past_type *type = entity->world->pasts.types.items[entity->type->index];
    const past_field *field = type->fields;
    while (field->bit != bit)
        field++;
    uint64_t now = entity->world->tick_count;
    uint64_t oldest =
        now - past->first_tick > property->history ? now - property->history : past->first_tick;
    tick = tick < (double)oldest ? (double)oldest : tick;
    uint64_t before = tick < (double)past->last_tick ? (uint64_t)tick : past->last_tick;
    const uint64_t *from = row_of(type, past, before), *to = row_of(type, past, before + 1);
    if (before < past->last_tick && !*to && ent_type_may_blend(property->type))
        ent_value_blend(property->type, value, ent_at(from, field->row_at),
                        ent_at(to, field->row_at), tick - (double)before);
    else
        memcpy(value, ent_at(from, field->row_at), property->type->size);
    return ENT_OK;
}
