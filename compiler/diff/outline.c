/* Reads a descriptor's entities into the three views. */
#include "diff/outline.h"

#include "emit/descriptor.h"
#include "support/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of a schema, with each entity written out. A descriptor's file is too short to hold so many. */
#define MAX_FIELDS 4194304U

const outline_switch outline_field_switches[] = {
    {"persistent", ENT_PROPERTY_PERSISTENT, false}, {"index", ENT_PROPERTY_INDEX, false},
    {"unique", ENT_PROPERTY_UNIQUE, false},         {"position", ENT_PROPERTY_POSITION, false},
    {"predicted", ENT_PROPERTY_PREDICTED, true},    {}};
const outline_switch outline_method_switches[] = {{"exposed", ENT_METHOD_EXPOSED, false},
                                                  {"viewers", ENT_METHOD_VIEWERS, true},
                                                  {"unreliable", ENT_METHOD_UNRELIABLE, false},
                                                  {"persistent", ENT_METHOD_PERSISTENT, true},
                                                  {}};

bool outline_is_in(const outline_field *field, outline_view view)
{
    if (view == VIEW_SAVED)
        return field->flags & ENT_PROPERTY_PERSISTENT;
    return view == VIEW_ALL || field->flags & (ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS);
}

static void start_lists(outline_reader *in, outline_fields *lists, size_t count, const cJSON *nodes)
{
    size_t room = (size_t)cJSON_GetArraySize(nodes);
    for (size_t i = 0; i < count; i++)
        lists[i].items = ARENA_ARRAY(in->memory, const outline_field *, room);
}

static uint32_t add_field(outline_fields *list, const outline_field *field)
{
    list->items[list->count] = field;
    return list->count++;
}

static outline_field *read_named(outline_reader *in, const cJSON *node,
                                 const outline_switch *switches)
{
    outline_field *field = ARENA_NEW(in->memory, outline_field);
    in->member = nullptr;
    in->member = field->name = outline_name(in, node);
    field->was = outline_was(in, node);
    for (const outline_switch *each = switches; each->key; each++) {
        const cJSON *value = outline_key(node, each->key);
        if (!cJSON_IsBool(value) && (value || !each->is_optional))
            outline_fail(in, "'%s' is missing, or is not true or false", each->key);
        field->flags |= cJSON_IsTrue(value) ? each->flag : 0;
    }
    return field;
}

static uint16_t read_audience(outline_reader *in, const cJSON *node)
{
    uint16_t flags = 0;
    const char *audience = outline_text(in, node, "audience");
    if (!model_audience_flags(audience, &flags))
        outline_fail(in, "'%s' is no audience", audience);
    return flags;
}

static double read_reach(outline_reader *in, const outline_entity *entity, const cJSON *detail)
{
    const cJSON *level = detail && entity->levels ? entity->levels->child : nullptr;
    for (; level; level = level->next) {
        if (strcmp(outline_text(in, level, "name"), detail->valuestring) == 0)
            return cJSON_GetNumberValue(outline_key(level, "radius")) +
                   cJSON_GetNumberValue(outline_key(level, "hysteresis"));
    }
    return INFINITY;
}

static void read_fields(outline_reader *in, outline_entity *entity, const cJSON *nodes)
{
    start_lists(in, entity->fields, VIEW_COUNT, nodes);
    if (cJSON_GetArraySize(nodes) > ENT_MAX_PROPERTIES)
        outline_fail(in, "it has more than %d fields", ENT_MAX_PROPERTIES);
    for (const cJSON *node = nodes ? nodes->child : nullptr; node; node = node->next) {
        outline_field *field = read_named(in, node, outline_field_switches);
        field->type = outline_read_type(in, node);
        field->flags |= read_audience(in, node);
        field->initial = outline_keep(in, node, "default");
        field->threshold = outline_keep(in, node, "volatile");
        field->group = outline_keep(in, node, "group");
        field->rate = outline_keep(in, node, "rate");
        field->history = outline_keep(in, node, "history");
        field->plane = outline_keep(in, node, "plane");
        if (cJSON_IsString(outline_key(node, "detail")))
            field->detail = outline_keep(in, node, "detail");
        field->reach = read_reach(in, entity, field->detail);
        for (outline_view view = 0; view < VIEW_COUNT; view++) {
            if (outline_is_in(field, view))
                field->index[view] = add_field(&entity->fields[view], field);
        }
    }
    in->member = nullptr;
}

static void read_methods(outline_reader *in, outline_entity *entity, const cJSON *nodes)
{
    start_lists(in, entity->methods, COUNT_OF(entity->methods), nodes);
    start_lists(in, entity->calls, COUNT_OF(entity->calls), nodes);
    for (const cJSON *node = nodes ? nodes->child : nullptr; node; node = node->next) {
        outline_field *method = read_named(in, node, outline_method_switches);
        const char *name = outline_text(in, node, "side");
        ent_side side = 0;
        while (side < ENT_SIDE_CLIENT && strcmp(model_side_name(side), name) != 0)
            side++;
        if (strcmp(model_side_name(side), name) != 0)
            outline_fail(in, "'%s' is no side", name);
        method->type = outline_read_arguments(in, node);
        method->reply = outline_read_reply(in, node);
        method->index[VIEW_ALL] = add_field(&entity->methods[side], method);
        method->is_call = side == ENT_SIDE_CLIENT || method->flags & ENT_METHOD_EXPOSED;
        if (method->is_call)
            method->index[VIEW_CLIENT] = add_field(&entity->calls[side], method);
    }
    in->member = nullptr;
}

static void join_view(outline_reader *in, outline_entity *entity, outline_view view)
{
    entity->is_in[view] = true;
    entity->index[view] = (uint32_t)in->side->entities[view].count;
    VEC_PUSH(in->memory, in->side->entities[view], entity);
}

static void read_entity(outline_reader *in, const cJSON *node)
{
    outline_entity *entity = ARENA_NEW(in->memory, outline_entity);
    in->subject = "entities";
    in->subject = entity->name = outline_name(in, node);
    entity->was = outline_was(in, node);
    const char *parent = cJSON_GetStringValue(outline_key(node, "parent"));
    if (parent && !(entity->parent = map_get(&in->entities, parent)))
        outline_fail(in, "its parent '%s' does not come before it", parent);
    if (map_add(&in->entities, entity->name, entity))
        outline_fail(in, "it is declared twice");
    if (outline_list(in, node, "levels"))
        entity->levels = outline_keep(in, node, "levels");
    if (cJSON_GetArraySize(entity->levels) > ENT_MAX_LEVELS)
        outline_fail(in, "it has more than %d levels", ENT_MAX_LEVELS);
    entity->group = outline_keep(in, node, "group");
    entity->hidden = outline_keep(in, node, "hidden");
    entity->shown_to = outline_keep(in, node, "shown_to");
    entity->view = outline_keep(in, node, "view");
    entity->priority = outline_keep(in, node, "priority");
    entity->is_global = cJSON_IsTrue(outline_key(node, "global"));
    read_fields(in, entity, outline_list(in, node, "fields"));
    read_methods(in, entity, outline_list(in, node, "methods"));
    join_view(in, entity, VIEW_ALL);
    if (entity->fields[VIEW_SAVED].count)
        join_view(in, entity, VIEW_SAVED);
    if (entity->fields[VIEW_CLIENT].count || cJSON_IsNumber(outline_key(node, "alias")))
        join_view(in, entity, VIEW_CLIENT);
}

static void read_root(outline_reader *in, const cJSON *root)
{
    in->subject = "the descriptor";
    const cJSON *format = outline_key(root, "format");
    if (!cJSON_IsNumber(format))
        outline_fail(in, "'format' is missing, or is not a number");
    else if (format->valuedouble != DESCRIPTOR_FORMAT)
        outline_fail(in, "its format is %g, and this entdef reads format %d", format->valuedouble,
                     DESCRIPTOR_FORMAT);
    const cJSON *types = outline_list(in, root, "types");
    const cJSON *entities = outline_list(in, root, "entities");
    if (cJSON_GetArraySize(entities) > ENT_MAX_ENTITY_TYPES)
        outline_fail(in, "it has more than %d entities", ENT_MAX_ENTITY_TYPES);
    if (!types || !entities)
        return;
    for (const cJSON *node = types->child; node && !in->has_failed; node = node->next)
        outline_declare_type(in, node);
    for (const cJSON *node = entities->child; node && !in->has_failed; node = node->next)
        read_entity(in, node);
}

/* Adds what a descriptor holds to the outline. */
static void read_text(outline_reader *in, const source *text)
{
    arena scratch = {};
    cJSON *root = outline_parse(text, in->errors);
    in->scratch = &scratch;
    in->has_failed |= !root;
    if (root)
        read_root(in, root);
    in->scratch = nullptr;
    cJSON_Delete(root);
    arena_fini(&scratch);
}

static outline_reader start_reading(const char *path, diagnostics *errors)
{
    arena *memory = errors->memory;
    outline *side = ARENA_NEW(memory, outline);
    side->kept = json_new_array();
    side->types.heap = &side->heap;
    return (outline_reader){.memory = memory,
                            .side = side,
                            .errors = errors,
                            .path = path,
                            .types.memory = memory,
                            .limited.memory = memory,
                            .entities.memory = memory};
}

static outline *finish_reading(const outline_reader *in)
{
    if (in->has_failed)
        outline_fini(in->side);
    return in->has_failed ? nullptr : in->side;
}

outline *outline_of_descriptor(const source *text, diagnostics *errors)
{
    outline_reader in = start_reading(text->path, errors);
    read_text(&in, text);
    return finish_reading(&in);
}

static void read_part(outline_reader *in, const model *part, buffer *json)
{
    buffer_truncate(json, 0);
    descriptor_add(part, json);
    if (json->size > UINT32_MAX)
        arena_exhausted();
    read_text(in, &(source){.path = in->path, .text = json->bytes, .size = (uint32_t)json->size});
}

static bool is_within_limit(const model *schema, diagnostics *errors)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        const model_entity *entity = schema->entities[i];
        count += entity->layout->property_count + entity->layout->method_count;
        if (count > MAX_FIELDS) {
            diag_help(diag_error(errors, entity->where,
                                 "the schema passes diff's limit of %u properties and methods",
                                 MAX_FIELDS),
                      "each entity counts all that it has, and so does each prefab");
            return false;
        }
    }
    return true;
}

/* The JSON is many times the size of the outline, so it is made an entity at a time. */
outline *outline_of_model(const model *schema, diagnostics *errors)
{
    if (!is_within_limit(schema, errors))
        return nullptr;
    outline_reader in = start_reading(schema->files[0]->path, errors);
    buffer json = {.memory = errors->memory};
    read_part(&in, &(model){.types = schema->types, .type_count = schema->type_count}, &json);
    for (uint32_t i = 0; i < schema->entity_count && !in.has_failed; i++)
        read_part(&in, &(model){.entities = &schema->entities[i], .entity_count = 1}, &json);
    return finish_reading(&in);
}

void outline_fini(outline *side)
{
    if (!side)
        return;
    cJSON_Delete(side->kept);
    ent_arena_clear(&side->types);
    ent_heap_fini(&side->heap);
}
