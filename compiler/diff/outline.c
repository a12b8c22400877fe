/* Reads a descriptor's entities into the three views. */
#include "diff/outline.h"

#include "emit/descriptor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool outline_is_in(const outline_field *field, outline_view view)
{
    if (view == VIEW_SAVED)
        return field->rt.flags & ENT_PROPERTY_PERSISTENT;
    return view == VIEW_ALL || field->rt.flags & (ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS);
}

static void start_fields(outline_reader *in, outline_fields *list, const cJSON *nodes)
{
    size_t count = (size_t)cJSON_GetArraySize(nodes) + 1;
    list->rt.properties = ARENA_ARRAY(in->memory, ent_property, count);
    list->items = ARENA_ARRAY(in->memory, const outline_field *, count);
}

static uint32_t add_field(outline_fields *list, const outline_field *field)
{
    ((ent_property *)list->rt.properties)[list->rt.property_count] = field->rt;
    list->items[list->rt.property_count] = field;
    return list->rt.property_count++;
}

static outline_field *read_named(outline_reader *in, const outline_entity *entity,
                                 const cJSON *node)
{
    outline_field *field = ARENA_NEW(in->memory, outline_field);
    in->subject = entity->name;
    field->node = node;
    field->rt.name = outline_text(in, node, "name");
    in->subject = arena_format(in->memory, "%s.%s", entity->name, field->rt.name);
    field->rt.was = outline_was(in, node);
    return field;
}

static uint16_t read_flags(outline_reader *in, const cJSON *node)
{
    static const struct {
        const char *key;
        uint16_t flag;
    } switches[] = {{"persistent", ENT_PROPERTY_PERSISTENT},
                    {"index", ENT_PROPERTY_INDEX},
                    {"unique", ENT_PROPERTY_UNIQUE},
                    {"position", ENT_PROPERTY_POSITION}};
    uint16_t flags = 0;
    const char *audience = outline_text(in, node, "audience");
    if (!model_audience_flags(audience, &flags))
        outline_fail(in, "'%s' is no audience", audience);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const cJSON *value = outline_key(node, switches[i].key);
        if (!cJSON_IsBool(value))
            outline_fail(in, "'%s' is missing, or is not true or false", switches[i].key);
        flags |= cJSON_IsTrue(value) ? switches[i].flag : 0;
    }
    return flags;
}

static double read_reach(outline_reader *in, const outline_entity *entity, const cJSON *node)
{
    const char *detail = cJSON_GetStringValue(outline_key(node, "detail"));
    const cJSON *levels = detail ? outline_list(in, entity->node, "levels") : NULL;
    for (const cJSON *level = levels ? levels->child : NULL; level; level = level->next) {
        if (strcmp(outline_text(in, level, "name"), detail) == 0)
            return cJSON_GetNumberValue(outline_key(level, "radius")) +
                   cJSON_GetNumberValue(outline_key(level, "hysteresis"));
    }
    return INFINITY;
}

static void read_fields(outline_reader *in, outline_entity *entity)
{
    const cJSON *nodes = outline_list(in, entity->node, "fields");
    for (outline_view view = 0; view < VIEW_COUNT; view++)
        start_fields(in, &entity->fields[view], nodes);
    if (cJSON_GetArraySize(nodes) > ENT_MAX_PROPERTIES)
        outline_fail(in, "it has more than %d fields", ENT_MAX_PROPERTIES);
    for (const cJSON *node = nodes ? nodes->child : NULL; node; node = node->next) {
        outline_field *field = read_named(in, entity, node);
        field->rt.type = outline_read_type(in, node);
        field->rt.flags = read_flags(in, node);
        field->reach = read_reach(in, entity, node);
        for (outline_view view = 0; view < VIEW_COUNT; view++) {
            if (outline_is_in(field, view))
                field->index[view] = add_field(&entity->fields[view], field);
        }
    }
}

static void read_methods(outline_reader *in, outline_entity *entity)
{
    in->subject = entity->name;
    const cJSON *nodes = outline_list(in, entity->node, "methods");
    for (ent_side side = 0; side <= ENT_SIDE_CLIENT; side++)
        start_fields(in, &entity->methods[side], nodes);
    ent_layout *client = &entity->fields[VIEW_CLIENT].rt;
    ent_method *calls = ARENA_ARRAY(in->memory, ent_method, (size_t)cJSON_GetArraySize(nodes) + 1);
    client->methods = calls;
    for (const cJSON *node = nodes ? nodes->child : NULL; node; node = node->next) {
        outline_field *method = read_named(in, entity, node);
        const char *name = outline_text(in, node, "side");
        ent_side side = 0;
        while (side < ENT_SIDE_CLIENT && strcmp(model_side_name(side), name) != 0)
            side++;
        if (strcmp(model_side_name(side), name) != 0)
            outline_fail(in, "'%s' is no side", name);
        method->rt.type = outline_read_arguments(in, node);
        if (side == ENT_SIDE_CLIENT || cJSON_IsTrue(outline_key(node, "exposed"))) {
            method->call = &calls[client->method_count];
            calls[client->method_count++] = (ent_method){method->rt.name, method->rt.was,
                                                         method->rt.type, .side = (uint8_t)side};
        }
        method->index[VIEW_ALL] = add_field(&entity->methods[side], method);
    }
}

static void join_view(outline *side, outline_entity *entity, outline_view view, const char *was)
{
    ent_schema *schema = &side->rt[view];
    const outline_entity *parent = entity->parent;
    entity->rt[view] = (ent_entity_type){
        .name = entity->name,
        .was = was,
        .parent = parent && parent->rt[view].layout ? &parent->rt[view] : NULL,
        .layout = &entity->fields[view].rt,
        .index = (uint16_t)schema->type_count,
    };
    ((const ent_entity_type **)schema->types)[schema->type_count] = &entity->rt[view];
    side->entities[view][schema->type_count++] = entity;
}

static void read_entity(outline_reader *in, outline *side, const cJSON *node)
{
    outline_entity *entity = ARENA_NEW(in->memory, outline_entity);
    in->subject = "entities";
    entity->node = node;
    in->subject = entity->name = outline_text(in, node, "name");
    const char *was = outline_was(in, node);
    const char *parent = cJSON_GetStringValue(outline_key(node, "parent"));
    if (parent && !(entity->parent = map_get(&in->entities, parent)))
        outline_fail(in, "its parent '%s' does not come before it", parent);
    if (map_add(&in->entities, entity->name, entity))
        outline_fail(in, "it is declared twice");
    read_fields(in, entity);
    read_methods(in, entity);
    join_view(side, entity, VIEW_ALL, was);
    outline_index_names(side, entity);
    if (entity->fields[VIEW_SAVED].rt.property_count)
        join_view(side, entity, VIEW_SAVED, was);
    if (entity->fields[VIEW_CLIENT].rt.property_count || cJSON_IsNumber(outline_key(node, "alias")))
        join_view(side, entity, VIEW_CLIENT, was);
}

static void read_outline(outline_reader *in, outline *side)
{
    const cJSON *format = outline_key(side->root, "format");
    if (!cJSON_IsNumber(format))
        outline_fail(in, "'format' is missing, or is not a number");
    else if (format->valuedouble != DESCRIPTOR_FORMAT)
        outline_fail(in, "its format is %g, and this entdef reads format %d", format->valuedouble,
                     DESCRIPTOR_FORMAT);
    const cJSON *types = outline_list(in, side->root, "types");
    const cJSON *entities = outline_list(in, side->root, "entities");
    size_t count = (size_t)cJSON_GetArraySize(entities);
    if (count > ENT_MAX_ENTITY_TYPES)
        outline_fail(in, "it has more than %d entities", ENT_MAX_ENTITY_TYPES);
    if (in->has_failed || !types || !entities)
        return;
    for (outline_view view = 0; view < VIEW_COUNT; view++) {
        side->rt[view].types = ARENA_ARRAY(in->memory, const ent_entity_type *, count + 1);
        side->entities[view] = ARENA_ARRAY(in->memory, const outline_entity *, count + 1);
    }
    for (const cJSON *node = types->child; node && !in->has_failed; node = node->next)
        outline_declare_type(in, node);
    for (const cJSON *node = entities->child; node && !in->has_failed; node = node->next)
        read_entity(in, side, node);
}

outline *outline_of_descriptor(const source *text, diagnostics *errors)
{
    arena *memory = errors->memory;
    outline *side = ARENA_NEW(memory, outline);
    side->by_any_name.memory = memory;
    outline_reader in = {memory,
                         errors,
                         text->path,
                         "the descriptor",
                         .types.memory = memory,
                         .entities.memory = memory};
    if (!(side->root = outline_parse(text, errors)))
        return NULL;
    read_outline(&in, side);
    if (in.has_failed)
        outline_fini(side);
    return in.has_failed ? NULL : side;
}

outline *outline_of_model(const model *schema, diagnostics *errors)
{
    buffer json = {.memory = errors->memory};
    descriptor_add(schema, &json);
    if (json.size > UINT32_MAX)
        arena_exhausted();
    source text = {.path = schema->files[0]->path,
                   .text = buffer_text(&json),
                   .size = (uint32_t)json.size,
                   .memory = errors->memory};
    return outline_of_descriptor(memcpy(ARENA_NEW(errors->memory, source), &text, sizeof text),
                                 errors);
}

void outline_fini(outline *side)
{
    if (side)
        cJSON_Delete(side->root);
}
