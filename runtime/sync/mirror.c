/* Decodes bundles. */
#include "mirror.h"

#include "codec/decoder.h"

ent_status ent_mirror_init(ent_mirror *mirror, const ent_schema *schema,
                           const ent_allocator *allocator)
{
    *mirror = (ent_mirror){0};
    mirror->world = ent_world_create(&(ent_world_def){.schema = schema, .allocator = *allocator});
    if (!mirror->world ||
        !ENT_RESERVE(&mirror->world->entities, &mirror->headed, schema->type_count))
        return ENT_ERR_MEMORY;
    mirror->world->is_replica = true;
    mirror->patches.heap = &mirror->world->values;
    for (uint32_t i = 0; i < schema->type_count; i++)
        mirror->headed.items[i] = ent_headed_of(schema->types[i]->layout);
    return ENT_OK;
}

void ent_mirror_fini(ent_mirror *mirror)
{
    if (!mirror->world)
        return;
    ent_heap *heap = &mirror->world->entities;
    ENT_RELEASE(heap, &mirror->aliases);
    ENT_RELEASE(heap, &mirror->presences);
    ENT_RELEASE(heap, &mirror->headed);
    ENT_RELEASE(heap, &mirror->events);
    ent_patches_fini(&mirror->patches);
    ent_world_destroy(mirror->world);
    mirror->world = NULL;
}

static void read_property(ent_mirror *mirror, ent_reader *in, ent_entity *entity,
                          const ent_field *field)
{
    if (ent_type_is_composite(field->type)) {
        if (ent_read_patch(&mirror->patches, in, entity, field->bit, true))
            ent_mark_dirty(entity, field->bit);
        return;
    }
    ent_mark_dirty(entity, field->bit);
    in->at = ent_stage_field(&entity->world->stage, in, in->at, field, entity);
}

/* Each coordinate becomes the one nearest to the present one that has the given low byte. */
static void read_near_position(ent_reader *in, ent_entity *entity, const ent_field *field,
                               uint32_t form)
{
    const ent_type *type = field->type;
    float *current = ent_at(entity, field->at);
    if (!ent_require(in, type->step > 0 && (type->count == 3 || form == ENT_POSITION_NEAR_FLAT),
                     ENT_ERR_MALFORMED))
        return;
    float *value = ent_stage_value(&entity->world->stage, in, type, current);
    for (uint32_t lane = 0; value && lane < type->count; lane++) {
        int64_t steps = 0;
        ent_require(in, ent_to_steps(current[lane], type->step, &steps), ENT_ERR_MALFORMED);
        if (lane != 1 || type->count == 2 || form == ENT_POSITION_NEAR)
            steps += (int64_t)((ent_read_byte(in) - (uint64_t)steps + 128) & 0xff) - 128;
        ent_lane_store(type, value, lane, ent_from_steps(&field->steps, steps));
    }
    ent_mark_dirty(entity, field->bit);
}

static void trace_value(const ent_tracer *tracer, const ent_entity *entity, const ent_field *field,
                        size_t bytes)
{
    tracer->on_value(tracer->context, entity, &entity->type->layout->properties[field->bit],
                     (uint32_t)bytes);
}

/* `position` is the form of a position, and ENT_POSITION_WHOLE for anything else. */
ENT_INLINE void read_value(ent_mirror *mirror, ent_reader *in, ent_entity *entity,
                           const ent_field *field, uint32_t position)
{
    const uint8_t *start = in->at;
    if (position >= ENT_POSITION_NEAR_FLAT)
        read_near_position(in, entity, field, position);
    else
        read_property(mirror, in, entity, field);
    if (ENT_UNLIKELY(mirror->tracer))
        trace_value(mirror->tracer, entity, field, (size_t)(in->at - start));
}

static void read_headed(ent_mirror *mirror, ent_reader *in, ent_entity *entity,
                        const ent_headed *headed, uint32_t first, const uint64_t *listed)
{
    const ent_field *fields = ent_entity_plan(entity)->by_alias.items;
    uint32_t position = first & ENT_UPDATE_POSITION;
    uint32_t present = (position != 0) | (first >> ENT_UPDATE_VOLATILE_SHIFT & 3) << 1;
    for (uint32_t i = 0; i < ENT_HEADED_COUNT; i++) {
        uint32_t alias = headed->aliases[i];
        bool is_present = present >> i & 1;
        if (!ent_require(in, alias == ENT_NO_ALIAS ? !is_present : !ent_mask_has(listed, alias),
                         ENT_ERR_MALFORMED))
            return;
        if (is_present)
            read_value(mirror, in, entity, &fields[alias], i == 0 ? position : ENT_POSITION_WHOLE);
    }
}

static void read_update(ent_mirror *mirror, ent_reader *in, ent_event *event)
{
    ent_entity *entity = event->entity;
    ent_fields fields = ent_entity_plan(entity)->by_alias;
    uint32_t first = ent_read_byte(in), form = first >> ENT_UPDATE_COUNT_SHIFT;
    if (first & ENT_UPDATE_LEVEL) {
        uint8_t level = (uint8_t)ent_read_at_most(in, entity->type->level_count - 1u);
        if (level != event->level && !(event->kinds & ENT_EVENT_ENTER))
            event->kinds |= ENT_EVENT_LEVEL;
        event->level = level;
    }
    if (form == ENT_UPDATE_COUNT_FOLLOWS)
        form = ent_read_byte(in);
    else if (form == ENT_UPDATE_BITMAP)
        form = ENT_SET_BITMAP;

    uint64_t listed[ENT_MAX_MASK_WORDS];
    uint32_t words = ent_mask_words(fields.count);
    ent_read_set(in, listed, words, fields.count, form);
    for (ent_bits it = ent_bits_of(listed, words); ent_bits_next(&it);)
        read_value(mirror, in, entity, &fields.items[it.bit], ENT_POSITION_WHOLE);
    read_headed(mirror, in, entity, &mirror->headed.items[entity->type->index], first, listed);
    /* A patch that is skipped marks nothing. */
    if (first & ~(uint32_t)ENT_UPDATE_LEVEL && entity->is_changed &&
        !(event->kinds & ENT_EVENT_ENTER))
        event->kinds |= ENT_EVENT_CHANGE;
}

/* An event for the alias, with the entity that it means, if any. A bundle speaks of each once. */
static ent_event *begin_event(ent_mirror *mirror, ent_reader *in, uint64_t alias)
{
    ent_heap *heap = &mirror->world->entities;
    if (!ent_require(in, alias <= ENT_MAX_ALIAS, ENT_ERR_MALFORMED) ||
        !ent_require(in,
                     ENT_RESERVE(heap, &mirror->aliases, (size_t)alias + 1) &&
                         ENT_RESERVE_MORE(heap, &mirror->events, 1),
                     ENT_ERR_MEMORY))
        return NULL;
    while (mirror->aliases.count <= alias)
        mirror->aliases.items[mirror->aliases.count++] = (ent_alias_entry){0};
    ent_alias_entry *entry = &mirror->aliases.items[alias];
    if (!ent_require(in, entry->bundle != mirror->bundle_count, ENT_ERR_MALFORMED))
        return NULL;
    entry->bundle = mirror->bundle_count;
    ent_event *event = &mirror->events.items[mirror->events.count++];
    *event = (ent_event){.entity = entry->entity, .alias = (uint16_t)alias};
    if (entry->entity)
        event->level = mirror->presences.items[entry->entity->slot].level;
    return event;
}

/* Takes up an entity that an earlier view left, unless this bundle has already. */
static bool claim(ent_mirror *mirror, ent_reader *in, ent_event *event, ent_entity *entity,
                  bool is_owned)
{
    ent_presence had = mirror->presences.items[entity->slot];
    if (had.alias != ENT_NO_ALIAS || entity->is_changed || had.is_owned != is_owned ||
        (is_owned && mirror->owned != entity))
        return false;
    ent_mark_entity(entity);
    ent_patches_forget(&mirror->patches, in, entity);
    event->entity = entity;
    event->level = is_owned ? 0 : (uint8_t)(entity->type->level_count - 1);
    read_update(mirror, in, event);
    event->kinds &= (uint8_t)~ENT_EVENT_LEVEL;
    event->kinds |= event->level != had.level ? ENT_EVENT_LEVEL : 0;
    return true;
}

static void read_enter(ent_mirror *mirror, ent_reader *in, bool is_owned)
{
    const ent_schema *schema = mirror->world->def.schema;
    ent_event *event = begin_event(mirror, in, ent_read_varint(in));
    ent_id id = ent_read_varint(in);
    uint64_t index = ent_read_varint(in);
    if (!ent_require(in, id && index < schema->type_count, ENT_ERR_MALFORMED) || !event)
        return;
    const ent_entity_type *type = schema->types[index];
    if (event->entity) {
        /* The acknowledgement was lost, so the server has said it again. */
        ent_patches_forget(&mirror->patches, in, event->entity);
        if (ent_require(in, event->entity->id == id && event->entity->type == type,
                        ENT_ERR_MALFORMED))
            read_update(mirror, in, event);
        return;
    }
    ent_entity *held = ent_world_find(mirror->world, id);
    if (held && held->type == type && claim(mirror, in, event, held, is_owned))
        return;
    event->entity = ent_entity_draft(mirror->world, type, id);
    event->kinds = ENT_EVENT_ENTER;
    event->is_owned = is_owned;
    event->level = is_owned ? 0 : (uint8_t)(type->level_count - 1);
    ent_heap *heap = &mirror->world->entities;
    if (ent_require(
            in, event->entity && ENT_RESERVE(heap, &mirror->presences, mirror->world->slots.count),
            ENT_ERR_MEMORY) &&
        event->entity)
        read_update(mirror, in, event);
}

static void read_tentative(ent_mirror *mirror, ent_reader *in)
{
    ent_event *event = begin_event(mirror, in, ent_read_varint(in));
    uint32_t size = ent_read_count(in, UINT32_MAX);
    size_t after = ent_reader_left(in) - size;
    if (event && event->entity)
        read_update(mirror, in, event);
    else
        ent_read_bytes(in, size);
    ent_require(in, ent_reader_left(in) == after, ENT_ERR_MALFORMED);
}

/* False at the end mark. */
static bool read_record(ent_mirror *mirror, ent_reader *in)
{
    uint64_t alias = ent_read_byte(in);
    uint32_t code =
        alias == ENT_RECORD_ESCAPE ? ent_read_at_most(in, UINT16_MAX) : ENT_RECORD_WIDE_ALIAS;
    ent_event *event;
    switch (code) {
    case ENT_RECORD_END:
        return false;
    case ENT_RECORD_ENTER:
    case ENT_RECORD_ENTER_OWNED:
        read_enter(mirror, in, code == ENT_RECORD_ENTER_OWNED);
        break;
    case ENT_RECORD_TENTATIVE:
        read_tentative(mirror, in);
        break;
    case ENT_RECORD_LEAVE:
        event = begin_event(mirror, in, ent_read_varint(in));
        if (event && event->entity)
            event->kinds = ENT_EVENT_LEAVE;
        break;
    default:
        ent_require(in, code >= ENT_RECORD_WIDE_ALIAS, ENT_ERR_MALFORMED);
        event = begin_event(mirror, in, alias + code - ENT_RECORD_WIDE_ALIAS);
        if (event && ent_require(in, event->entity != NULL, ENT_ERR_MALFORMED) && event->entity)
            read_update(mirror, in, event);
    }
    return !in->status;
}

static void remove_entity(ent_mirror *mirror, ent_entity *entity)
{
    uint16_t alias = mirror->presences.items[entity->slot].alias;
    if (alias != ENT_NO_ALIAS)
        mirror->aliases.items[alias].entity = NULL;
    if (mirror->owned == entity)
        mirror->owned = NULL;
    ent_entity_retire(entity);
}

static void commit(ent_mirror *mirror, ent_event *event)
{
    ent_entity *entity = event->entity;
    if (event->kinds & ENT_EVENT_ENTER) {
        /* Its leaving, under its old alias, may be late or lost. */
        event->displaced = ent_world_find(mirror->world, entity->id);
        if (event->displaced)
            remove_entity(mirror, event->displaced);
        ent_entity_admit(entity);
        mirror->owned = event->is_owned ? entity : mirror->owned;
    }
    if (!ent_entity_is_alive(entity)) {
        event->kinds = 0;
    } else if (event->kinds & ENT_EVENT_LEAVE) {
        remove_entity(mirror, entity);
    } else {
        mirror->aliases.items[event->alias].entity = entity;
        ent_presence *presence = &mirror->presences.items[entity->slot];
        bool is_owned = event->kinds & ENT_EVENT_ENTER ? event->is_owned : presence->is_owned;
        *presence = (ent_presence){event->alias, event->level, is_owned};
    }
}

static void trace_records(const ent_mirror *mirror)
{
    for (uint32_t i = 0; i < mirror->events.count; i++) {
        const ent_event *event = &mirror->events.items[i];
        ent_record_kind kind = event->kinds & ENT_EVENT_LEAVE   ? ENT_TRACE_LEAVE
                               : event->is_owned                ? ENT_TRACE_ENTER_OWNED
                               : event->kinds & ENT_EVENT_ENTER ? ENT_TRACE_ENTER
                                                                : ENT_TRACE_UPDATE;
        ent_traced_record record = {event->entity, kind, event->bytes, event->level,
                                    (event->kinds & ENT_EVENT_LEVEL) != 0};
        if (event->entity)
            mirror->tracer->on_record(mirror->tracer->context, &record);
    }
}

ent_status ent_mirror_apply(ent_mirror *mirror, ent_reader *in)
{
    mirror->events.count = 0;
    mirror->bundle_count++;
    for (const uint8_t *start = in->at; read_record(mirror, in); start = in->at)
        mirror->events.items[mirror->events.count - 1].bytes = (uint32_t)(in->at - start);
    if (!ent_require(in, ent_reader_left(in) == 0, ENT_ERR_MALFORMED)) {
        ent_stage_discard(&mirror->world->stage);
        mirror->events.count = 0;
        return in->status;
    }
    ent_stage_commit(&mirror->world->stage);
    ent_patches_commit(&mirror->patches);
    for (uint32_t i = 0; i < mirror->events.count; i++)
        commit(mirror, &mirror->events.items[i]);
    if (mirror->tracer)
        trace_records(mirror);
    return ENT_OK;
}

void ent_mirror_start_view(ent_mirror *mirror)
{
    for (uint32_t i = 0; i < mirror->aliases.count; i++) {
        const ent_entity *entity = mirror->aliases.items[i].entity;
        if (entity)
            mirror->presences.items[entity->slot].alias = ENT_NO_ALIAS;
    }
    mirror->aliases.count = 0;
}

ent_status ent_mirror_complete_view(ent_mirror *mirror)
{
    ent_world *world = mirror->world;
    mirror->events.count = 0;
    if (!ENT_RESERVE(&world->entities, &mirror->events, ent_world_entity_count(world)))
        return ENT_ERR_MEMORY;
    for (ent_entity *entity = NULL; (entity = ent_world_next(world, NULL, entity));) {
        if (mirror->presences.items[entity->slot].alias != ENT_NO_ALIAS)
            continue;
        mirror->events.items[mirror->events.count++] =
            (ent_event){.entity = entity, .kinds = ENT_EVENT_LEAVE};
        remove_entity(mirror, entity);
    }
    if (mirror->tracer)
        trace_records(mirror);
    return ENT_OK;
}
