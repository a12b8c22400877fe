/* The tables of components, layouts and entity types. A client's are made by walking the
 * client-visible entities alone, so nothing server-only can reach them or change their order. */
#include "value/tables.h"
#include "tables/tables.h"

#include "evolve/names.h"
#include "support/buffer.h"

#include <entdef/entity.h>

/* ---- What a side sees ---- */

bool tables_has_field(const tables *all, const model_field *field)
{
    return !all->schema.is_client || model_field_in_body(field, MODEL_CLIENT);
}

bool tables_has_method(const tables *all, const model_method *method)
{
    return !all->schema.is_client || model_method_is_client_visible(method);
}

bool tables_has_component(const tables *all, const model_component *component)
{
    bool has = !all->schema.is_client || component->client_field_count;
    for (uint32_t i = 0; !has && i < component->method_count; i++)
        has = tables_has_method(all, component->methods[i]);
    return has;
}

const model_layout *tables_layout_of(const tables *all, const model_entity *entity)
{
    if (!entity)
        return nullptr;
    return all->schema.is_client ? entity->client_layout : entity->layout;
}

const model_component *tables_component_parent(const tables *all, const model_component *component)
{
    if (!component->parent || (all->schema.is_client && component->has_flat_client))
        return nullptr;
    return tables_has_component(all, component->parent) ? component->parent : nullptr;
}

model_body tables_body_of(const tables *all, const model_field *field)
{
    if (all->schema.is_client)
        return MODEL_CLIENT;
    return field->flags & ENT_PROPERTY_BASE ? MODEL_BASE : MODEL_CELL;
}

const char *tables_former_names(const tables *all, model_names was)
{
    if (!all->schema.is_client || !was.count)
        return model_names_join(all->memory, was);
    char *text = arena_alloc(all->memory, was.count, ENT_HASHED_NAME_BYTES + 1);
    for (size_t i = 0; i < was.count; i++) {
        char *word = text + i * (ENT_HASHED_NAME_BYTES + 1);
        ent_hash_name(was.items[i], strlen(was.items[i]), word);
        word[ENT_HASHED_NAME_BYTES] = i + 1 < was.count ? ' ' : 0;
    }
    return text;
}

/* The block that follows the ent_entity. */
static model_body main_body(const tables *all)
{
    return all->schema.is_client ? MODEL_CLIENT : MODEL_CELL;
}

/* ---- Layouts ---- */

static const ent_component *lower_component(tables *all, const model_component *component)
{
    if (!component)
        return nullptr;
    ent_component **made = &all->component_by_index[component->index];
    if (!*made) {
        *made = ARENA_NEW(all->memory, ent_component);
        (*made)->name = component->name;
        (*made)->parent = lower_component(all, tables_component_parent(all, component));
        (*made)->property_count =
            all->schema.is_client ? component->client_field_count : component->field_count;
        all->components[all->schema.component_count++] = component;
    }
    return *made;
}

/* Bytes from the ent_entity to that offset in a block; zero for what the block does not hold. */
static int32_t place_of(const model_layout *layout, model_body body, uint32_t offset)
{
    if (offset == MODEL_ABSENT)
        return 0;
    return (body == MODEL_BASE ? layout->base_at : ENT_BLOCK_AT) + (int32_t)offset;
}

static ent_property lower_property(tables *all, const model_layout *layout,
                                   const model_property *property)
{
    const model_field *field = property->field;
    model_body body = tables_body_of(all, field);
    ent_property made = {
        .name = property->name,
        .was = tables_former_names(all, property->was),
        .type = tables_lower_type(all, field->type),
        .at = place_of(layout, body, property->offsets[body]),
        .alias = property->alias,
        .flags = field->flags,
        .group = property->group,
        .rate = field->flags & ENT_PROPERTY_OTHERS ? field->rate : 0,
    };
    if (all->schema.is_client) {
        made.flags &= ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS | ENT_PROPERTY_POSITION |
                      ENT_PROPERTY_VOLATILE | ENT_PROPERTY_PREDICTED | ENT_PROPERTY_LAST_CALL;
        made.rate = made.flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE) ? made.rate : 0;
    } else {
        made.utype = property->utype;
        made.threshold = field->threshold;
        made.history = field->history;
    }
    return made;
}

static void lower_properties(tables *all, const model_layout *layout, ent_layout *made)
{
    uint32_t count = all->schema.is_client ? layout->client_property_count : layout->property_count;
    made->mask_words = count ? (count + 63) / 64 : 1;
    ent_property *rows = count ? ARENA_ARRAY(all->memory, ent_property, count) : nullptr;
    uint64_t *masks =
        ARENA_ARRAY(all->memory, uint64_t, (size_t)ENT_AUDIENCE_COUNT * made->mask_words);
    for (uint32_t i = 0; rows && i < layout->property_count; i++) {
        if (!tables_has_field(all, layout->properties[i]->field))
            continue;
        uint32_t bit = made->property_count++;
        rows[bit] = lower_property(all, layout, layout->properties[i]);
        model_field seen = {.flags = rows[bit].flags};
        for (uint32_t audience = 0; audience < ENT_AUDIENCE_COUNT; audience++)
            if (model_field_in_audience(&seen, (ent_audience)audience))
                masks[audience * made->mask_words + bit / 64] |= (uint64_t)1 << (bit % 64);
    }
    made->properties = rows;
    made->audiences = masks;
}

static void lower_methods(tables *all, const model_layout *layout, ent_layout *made)
{
    ent_method *rows = ARENA_ARRAY(all->memory, ent_method, layout->method_count);
    bool has_last_call = false;
    for (uint32_t i = 0; layout->method_count && i < layout->property_count; i++)
        has_last_call |= (layout->properties[i]->field->flags & ENT_PROPERTY_LAST_CALL) != 0;
    for (uint32_t i = 0; i < layout->method_count; i++) {
        const model_call *call = layout->methods[i];
        const model_method *method = call->method;
        if (!tables_has_method(all, method))
            continue;
        int hidden_flags = all->schema.is_client ? ENT_METHOD_PERSISTENT : 0;
        bool is_numbered =
            has_last_call && method->side == ENT_SIDE_CELL && method->flags & ENT_METHOD_EXPOSED;
        rows[made->method_count++] = (ent_method){
            .name = call->name,
            .was = tables_former_names(all, call->was),
            .arguments = method->arguments ? tables_lower_type(all, method->arguments) : nullptr,
            .utype = all->schema.is_client ? 0 : call->utype,
            .alias = call->alias,
            .side = (uint8_t)method->side,
            .flags = (uint8_t)((method->flags & ~hidden_flags) |
                               (is_numbered ? ENT_METHOD_NUMBERED : 0)),
            .reply = method->reply ? tables_lower_type(all, method->reply) : nullptr,
        };
    }
    made->methods = made->method_count ? rows : nullptr;
}

/* How many of these methods the side sees. */
static uint16_t count_methods(const tables *all, const model_call *const *calls, uint32_t count)
{
    uint16_t seen = 0;
    for (uint32_t i = 0; i < count; i++)
        seen += tables_has_method(all, calls[i]->method);
    return seen;
}

static void lower_instances(tables *all, const model_layout *layout, ent_layout *made)
{
    bool is_client = all->schema.is_client;
    ent_instance *rows = ARENA_ARRAY(all->memory, ent_instance, layout->instance_count);
    uint16_t first_method = 0;
    for (uint32_t i = 0, passed = 0; i < layout->instance_count; i++) {
        const model_instance *instance = layout->instances[i];
        if (!tables_has_component(all, instance->component))
            continue;
        const model_call *const *calls = layout->methods;
        uint32_t first = instance->first_method, count = instance->component->method_count;
        if (first > passed)
            first_method += count_methods(all, calls + passed, first - passed);
        passed = first;
        rows[made->instance_count++] = (ent_instance){
            .name = instance->name,
            .component = lower_component(all, instance->component),
            .block_at = place_of(layout, main_body(all), instance->offsets[main_body(all)]),
            .base_at = is_client ? 0 : place_of(layout, MODEL_BASE, instance->offsets[MODEL_BASE]),
            .first_bit = is_client ? instance->first_alias : instance->first_bit,
            .first_method = first_method,
            .method_count = count ? count_methods(all, calls + first, count) : 0,
        };
    }
    made->instances = made->instance_count ? rows : nullptr;
}

static void lower_keys(const tables *all, const model_layout *layout, ent_layout *made)
{
    ent_key_field *rows = ARENA_ARRAY(all->memory, ent_key_field, layout->key_count);
    for (uint32_t i = 0; i < layout->key_count; i++)
        rows[i] = (ent_key_field){(uint16_t)layout->keys[i].property->bit, layout->keys[i].kind};
    made->key_count = layout->key_count;
    made->keys = layout->key_count ? rows : nullptr;
}

static const ent_layout *lower_layout(tables *all, const model_layout *layout)
{
    ent_layout *made = ARENA_NEW(all->memory, ent_layout);
    made->name = layout->owner->name;
    made->block_size = layout->blocks[main_body(all)].size;
    if (!all->schema.is_client) {
        made->base_size = layout->blocks[MODEL_BASE].size;
        made->base_at = layout->base_at;
        lower_keys(all, layout, made);
    }
    lower_properties(all, layout, made);
    lower_methods(all, layout, made);
    lower_instances(all, layout, made);
    return made;
}

/* ---- Entity types ---- */

static bool overrides_body(const model_entity *entity, model_body body)
{
    for (uint32_t i = 0; i < entity->override_count; i++)
        if (model_field_in_body(entity->layout->properties[entity->overrides[i].bit]->field, body))
            return true;
    return false;
}

/* A prefab that sets nothing in a block shares its parent's image of it. */
static const void *lower_image(tables *all, const model_entity *entity, model_body body)
{
    const model_layout *layout = tables_layout_of(all, entity);
    if (!layout->blocks[body].size)
        return nullptr;
    if (entity->parent && layout->owner != entity && !overrides_body(entity, body)) {
        const ent_entity_type *parent = all->entity_by_index[entity->parent->index];
        return body == MODEL_BASE ? parent->base_defaults : parent->block_defaults;
    }
    char *image = arena_alloc(all->memory, 1, layout->blocks[body].size);
    for (uint32_t i = 0; i < entity->filled_count; i++) {
        const model_property *property = entity->layout->properties[entity->filled_bits[i]];
        if (model_field_in_body(property->field, body))
            tables_store_value(all, model_entity_default(entity, property)->value,
                               image + property->offsets[body]);
    }
    return image;
}

/* The mask of each level, one after another. */
static const uint64_t *level_masks(const tables *all, const model_entity *entity,
                                   const ent_entity_type *made)
{
    size_t words = made->layout->mask_words;
    uint64_t *masks = ARENA_ARRAY(all->memory, uint64_t, made->level_count *words);
    for (uint32_t i = 0; i < entity->layout->property_count; i++) {
        const model_property *property = entity->layout->properties[i];
        const model_field *field = property->field;
        uint32_t bit = all->schema.is_client ? property->alias : i;
        uint32_t within =
            field->flags & ENT_PROPERTY_OTHERS ? model_entity_level(entity, field) + 1 : 0;
        for (uint32_t level = 0; level < within; level++)
            masks[level * words + bit / 64] |= (uint64_t)1 << (bit % 64);
    }
    return masks;
}

static const ent_level *make_levels(const tables *all, const model_entity *entity,
                                    const ent_entity_type *made)
{
    uint32_t count = made->level_count;
    ent_level *rows = ARENA_ARRAY(all->memory, ent_level, count);
    const uint64_t *masks = level_masks(all, entity, made);
    uint16_t rate = 0;
    for (uint32_t i = 0; i < count; i++) {
        const model_level level =
            entity->levels && i + 1 < count ? entity->levels->items[i] : (model_level){.name = ""};
        rows[i].name = level.name;
        rows[i].mask = masks + (size_t)i * made->layout->mask_words;
        if (all->schema.is_client)
            continue;
        rows[i].radius = level.radius;
        rows[i].hysteresis = level.hysteresis;
        rows[i].rate = rate = level.rate > rate ? level.rate : rate;
    }
    return rows;
}

static void lower_levels(tables *all, const model_entity *entity, ent_entity_type *made)
{
    const void *key[] = {made->layout, entity->levels};
    made->level_count = (uint16_t)((entity->levels ? entity->levels->count : 0) + 1);
    made->levels = map_get_bytes(&all->levels, key, sizeof key);
    if (!made->levels) {
        made->levels = make_levels(all, entity, made);
        map_add_bytes(&all->levels, key, sizeof key, made->levels);
    }
}

/* One more than the index of a key in the layout's; zero for NULL. */
static uint16_t key_number(const model_layout *layout, const model_property *key)
{
    for (uint32_t i = 0; key && i < layout->key_count; i++)
        if (layout->keys[i].property == key)
            return (uint16_t)(i + 1);
    return 0;
}

static ent_visibility lower_visibility(const model_entity *entity)
{
    const model_visibility *rules = &entity->visibility;
    return (ent_visibility){.group = key_number(entity->layout, rules->group),
                            .shown_to = key_number(entity->layout, rules->shown_to),
                            .hidden = rules->hidden ? (uint16_t)(rules->hidden->bit + 1) : 0,
                            .is_global = rules->is_global,
                            .view = rules->view,
                            .priority = rules->priority};
}

static const ent_entity_type *lower_entity(tables *all, const model_entity *entity)
{
    const model_layout *layout = tables_layout_of(all, entity);
    ent_entity_type *made = ARENA_NEW(all->memory, ent_entity_type);
    all->entity_by_index[entity->index] = made;
    made->name = entity->name;
    made->was = tables_former_names(all, entity->was);
    made->parent = entity->parent ? all->entity_by_index[entity->parent->index] : nullptr;
    made->layout = layout->owner == entity ? lower_layout(all, layout)
                                           : all->entity_by_index[layout->owner->index]->layout;
    made->block_defaults = lower_image(all, entity, main_body(all));
    if (!all->schema.is_client) {
        made->base_defaults = lower_image(all, entity, MODEL_BASE);
        made->id = entity->id;
        made->visibility = lower_visibility(entity);
    }
    made->index = (uint16_t)all->schema.type_count;
    made->alias = entity->alias;
    lower_levels(all, entity, made);
    return made;
}

static void lower_entities(tables *all, const model *schema)
{
    const ent_entity_type **types =
        ARENA_ARRAY(all->memory, const ent_entity_type *, schema->entity_count);
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        if (!tables_layout_of(all, schema->entities[i]))
            continue;
        types[all->schema.type_count] = lower_entity(all, schema->entities[i]);
        all->entities[all->schema.type_count++] = schema->entities[i];
    }
    all->schema.types = all->schema.type_count ? types : nullptr;
}

static void list_components(tables *all)
{
    uint32_t count = all->schema.component_count;
    const ent_component **components = ARENA_ARRAY(all->memory, const ent_component *, count);
    for (uint32_t i = 0; i < count; i++)
        components[i] = all->component_by_index[all->components[i]->index];
    all->schema.components = count ? components : nullptr;
}

/* ---- Components and variants apart from any entity ---- */

/* A move from another component means nothing here. */
static const char *former_names(const tables *all, const model_component *component,
                                const model_field *field)
{
    buffer text = {.memory = all->memory};
    for (uint32_t i = 0; i < field->was.count; i++)
        if (!strchr(field->was.items[i], '.'))
            buffer_add(&text, arena_format(all->memory, "%s%s.%s", text.bytes ? " " : "",
                                           component->name, field->was.items[i]));
    return text.bytes;
}

static void describe_component(tables *all, const model_component *component)
{
    ent_component *made = all->component_by_index[component->index];
    ent_property *rows = ARENA_ARRAY(all->memory, ent_property, component->field_count);
    char *images[MODEL_BODY_COUNT] = {};
    for (uint32_t i = 0; i < component->field_count; i++) {
        const model_field *field = &component->fields[i];
        model_body body = tables_body_of(all, field);
        rows[i] = (ent_property){
            .name = arena_format(all->memory, "%s.%s", component->name, field->name),
            .was = former_names(all, component, field),
            .type = tables_lower_type(all, field->type),
            .at = (int32_t)field->offsets[body],
            .alias = ENT_NO_ALIAS,
            .flags = field->flags & (ENT_PROPERTY_BASE | ENT_PROPERTY_PERSISTENT),
        };
        if (!images[body])
            images[body] = arena_alloc(all->memory, 1, component->blocks[body].size);
        tables_store_value(all, field->initial.value, images[body] + field->offsets[body]);
    }
    made->was = model_names_join(all->memory, component->was);
    made->properties = component->field_count ? rows : nullptr;
    made->block_size = component->blocks[MODEL_CELL].size;
    made->base_size = component->blocks[MODEL_BASE].size;
    made->block_defaults = images[MODEL_CELL];
    made->base_defaults = images[MODEL_BASE];
}

static void list_variants(tables *all, const model *schema)
{
    VEC(const ent_type *) variants = {};
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const model_type *type = schema->types[i];
        if (type->rt.kind == ENT_KIND_VARIANT && type->bare == type)
            VEC_PUSH(all->memory, variants, tables_lower_type(all, type));
    }
    all->schema.variants = variants.items;
    all->schema.variant_count = (uint32_t)variants.count;
}

static void list_key_kinds(tables *all, const model *schema)
{
    ent_key_kind *rows = ARENA_ARRAY(all->memory, ent_key_kind, schema->key_kind_count);
    for (uint32_t i = 0; i < schema->key_kind_count; i++) {
        const model_key_kind *kind = schema->key_kinds[i];
        rows[i] = (ent_key_kind){kind->name, kind->first->field->type->rt.kind == ENT_KIND_REF};
    }
    all->schema.key_kind_count = schema->key_kind_count;
    all->schema.key_kinds = schema->key_kind_count ? rows : nullptr;
}

static tables *lower_schema(arena *memory, const model *schema, const char *name, bool is_client)
{
    tables *all = ARENA_NEW(memory, tables);
    *all = (tables){
        .schema = {.tables_version = ENT_TABLES_VERSION, .is_client = is_client, .name = name},
        .entities = ARENA_ARRAY(memory, const model_entity *, schema->entity_count),
        .components = ARENA_ARRAY(memory, const model_component *, schema->component_count),
        .memory = memory,
        .type_by_index = ARENA_ARRAY(memory, tables_type *, schema->type_count),
        .component_by_index = ARENA_ARRAY(memory, ent_component *, schema->component_count),
        .entity_by_index = ARENA_ARRAY(memory, ent_entity_type *, schema->entity_count),
        .pooled.memory = memory,
        .levels.memory = memory,
    };
    for (uint32_t i = 0; !is_client && i < schema->component_count; i++)
        lower_component(all, schema->components[i]);
    lower_entities(all, schema);
    list_components(all);
    for (uint32_t i = 0; !is_client && i < schema->component_count; i++)
        describe_component(all, schema->components[i]);
    if (!is_client) {
        list_variants(all, schema);
        list_key_kinds(all, schema);
    }
    return all;
}

tables *tables_build_server(const tables *client, const model *schema)
{
    tables *all = lower_schema(client->memory, schema, client->schema.name, false);
    all->schema.fingerprint = client->schema.fingerprint;
    return all;
}

tables *tables_build(arena *memory, const model *schema, const char *name, bool is_client)
{
    tables *all = lower_schema(memory, schema, name, is_client);
    all->schema.fingerprint = ent_schema_fingerprint(&all->schema, &(ent_allocator){});
    if (!all->schema.fingerprint)
        arena_exhausted();
    return all;
}
