/* Writes the descriptor. cJSON would round numbers, so they go in as text; and it holds one field
 * or member at a time, so that memory does not grow with the schema. */
#include "emit/descriptor.h"

#include "support/json.h"
#include "tables/tables.h"

#include <entdef/json.h>

/* ---- JSON values ---- */

/* The runtime spells it, so that a default reads back as any other JSON of its type does. */
static cJSON *json_of(const ent_type *type, const void *value)
{
    ent_json_text text = {};
    if (ent_json_write(type, value, nullptr, &text) != ENT_OK)
        arena_exhausted();
    cJSON *node = cJSON_CreateRaw(text.chars);
    ent_json_text_fini(&text);
    return node;
}

static cJSON *json_value(const model_value *value)
{
    arena scratch = {};
    cJSON *node = json_of(&value->type->rt, tables_lay_out_value(&scratch, value));
    arena_fini(&scratch);
    return node;
}

static cJSON *json_float(float value)
{
    return json_of(&(ent_type){.kind = ENT_KIND_F32, .scalar = ENT_KIND_F32, .size = 4}, &value);
}

static cJSON *json_number(ent_number number, unsigned kind)
{
    if (kind == ENT_KIND_F32)
        return json_float((float)number.f);
    uint8_t wide = kind == ENT_KIND_F64       ? ENT_KIND_F64
                   : ent_kind_is_signed(kind) ? ENT_KIND_I64
                                              : ENT_KIND_U64;
    return json_of(&(ent_type){.kind = wide, .scalar = wide, .size = 8}, &number);
}

static void add_alias(cJSON *object, uint16_t alias)
{
    if (alias == ENT_NO_ALIAS)
        json_add_text(object, "alias", nullptr);
    else
        json_add_count(object, "alias", alias);
}

/* ---- Parts of the model ---- */

static cJSON *json_named(const char *name)
{
    cJSON *object = json_new_object();
    json_add_text(object, "name", name);
    return object;
}

static cJSON *with_notes(cJSON *object, model_names was, const char *doc)
{
    if (was.count)
        json_add(object, "was", cJSON_CreateStringArray(was.items, (int)was.count));
    if (doc)
        json_add_text(object, "doc", doc);
    return object;
}

static void add_type(cJSON *object, const model_type *type)
{
    const ent_type *rt = &type->rt;
    json_add_text(object, "type", type->spelling);
    json_add_count(object, "size", rt->size);
    json_add_count(object, "align", rt->align);
    if (rt->flags & ENT_TYPE_RANGED) {
        cJSON *range = json_new_array();
        json_add(range, nullptr, json_number(rt->min, rt->scalar));
        json_add(range, nullptr, json_number(rt->max, rt->scalar));
        json_add(object, "range", range);
    }
    if (rt->flags & ENT_TYPE_CLAMPED)
        json_add_bool(object, "clamp", true);
    if (rt->flags & ENT_TYPE_ANGLE)
        json_add_bool(object, "angle", true);
    if (rt->step != 0)
        json_add(object, "quantize", json_number((ent_number){.f = rt->step}, ENT_KIND_F64));
}

static cJSON *json_offsets(const uint32_t *offsets)
{
    cJSON *object = json_new_object();
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (offsets[body] != MODEL_ABSENT)
            json_add_count(object, model_body_name(body), offsets[body]);
    return object;
}

static cJSON *json_blocks(const model_block *blocks)
{
    uint32_t sizes[MODEL_BODY_COUNT];
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        sizes[body] = blocks[body].size ? blocks[body].size : MODEL_ABSENT;
    return json_offsets(sizes);
}

static cJSON *json_member(const model_type *owner, uint32_t index)
{
    const model_member *member = &owner->members[index];
    cJSON *object = json_named(member->name);
    if (owner->rt.kind == ENT_KIND_ENUM)
        json_add(object, "value", json_number(owner->rt.members[index].value, owner->rt.scalar));
    if (member->type) {
        add_type(object, member->type);
        json_add_count(object, "offset", owner->rt.members[index].offset);
    }
    if (owner->rt.kind == ENT_KIND_STRUCT && owner->rt.name)
        json_add(object, "default", json_value(member->initial.value));
    if (owner->rt.fallbacks && owner->rt.fallbacks[index])
        json_add_text(object, "fallback", owner->members[owner->rt.fallbacks[index] - 1].name);
    return with_notes(object, member->was, member->doc);
}

static cJSON *json_field(const char *name, const model_field *field, const model_default *initial)
{
    cJSON *object = json_named(name);
    add_type(object, field->type);
    json_add(object, "default", json_value(initial->value));
    json_add_text(object, "default_from", initial->is_written ? initial->origin : nullptr);
    json_add_text(object, "audience", model_audience_name(field->flags));
    json_add_bool(object, "persistent", field->flags & ENT_PROPERTY_PERSISTENT);
    json_add_bool(object, "index", field->flags & ENT_PROPERTY_INDEX);
    json_add_bool(object, "unique", field->flags & ENT_PROPERTY_UNIQUE);
    json_add_bool(object, "position", field->flags & ENT_PROPERTY_POSITION);
    json_add_text(object, "detail", field->detail);
    if (field->flags & ENT_PROPERTY_VOLATILE)
        json_add(object, "volatile", json_float(field->threshold));
    if (field->flags & (ENT_PROPERTY_XY | ENT_PROPERTY_XYZ))
        json_add_text(object, "plane", model_plane_name(field->flags));
    if (field->rate)
        json_add_count(object, "rate", field->rate);
    if (field->flags & ENT_PROPERTY_PREDICTED)
        json_add_bool(object, "predicted", true);
    if (field->history)
        json_add_count(object, "history", field->history);
    return object;
}

static void add_property_name(cJSON *object, const char *key, const model_property *property)
{
    if (property)
        json_add_text(object, key, property->name);
}

static cJSON *json_property(const model_entity *entity, const model_property *property)
{
    cJSON *object =
        json_field(property->name, property->field, model_entity_default(entity, property));
    add_property_name(object, "group", model_group_key(entity->layout, property));
    json_add_count(object, "utype", property->utype);
    add_alias(object, property->alias);
    json_add_count(object, "bit", property->bit);
    json_add(object, "offsets", json_offsets(property->offsets));
    return with_notes(object, property->was, property->field->doc);
}

static cJSON *json_method(const char *name, const model_method *method)
{
    cJSON *object = json_named(name), *arguments = json_new_array();
    json_add_text(object, "side", model_side_name(method->side));
    json_add_bool(object, "exposed", method->flags & ENT_METHOD_EXPOSED);
    if (method->flags & ENT_METHOD_VIEWERS)
        json_add_bool(object, "viewers", true);
    json_add_bool(object, "unreliable", method->flags & ENT_METHOD_UNRELIABLE);
    if (method->flags & ENT_METHOD_PERSISTENT)
        json_add_bool(object, "persistent", true);
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++)
        json_add(arguments, nullptr, json_member(method->arguments, i));
    json_add(object, "arguments", arguments);
    if (method->reply)
        json_add(object, "reply", json_member(method->reply, 0));
    return object;
}

static cJSON *json_call(const model_call *call)
{
    cJSON *object = json_method(call->name, call->method);
    json_add_count(object, "utype", call->utype);
    add_alias(object, call->alias);
    return with_notes(object, call->was, call->method->doc);
}

static cJSON *json_instance(const model_instance *instance)
{
    cJSON *object = json_named(instance->name);
    json_add_text(object, "component", instance->component->name);
    json_add_count(object, "first_bit", instance->first_bit);
    json_add(object, "offsets", json_offsets(instance->offsets));
    return with_notes(object, instance->was, instance->doc);
}

static cJSON *json_level(const model_level *level)
{
    cJSON *object = json_named(level->name);
    json_add(object, "radius", json_float(level->radius));
    json_add(object, "hysteresis", json_float(level->hysteresis));
    if (level->rate)
        json_add_count(object, "rate", level->rate);
    return with_notes(object, (model_names){}, level->doc);
}

/* ---- The page: one item a line, so that descriptors diff well ---- */

typedef struct page {
    FILE *out; /* or NULL, and then it goes to `text` */
    buffer *text;
    int depth;
    bool is_first; /* nothing is in the innermost list or object yet */
} page;

static void say(page *to, const char *format, ...) ENT_PRINTF(2, 3);
static void say(page *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (to->out)
        vfprintf(to->out, format, arguments);
    else
        buffer_vformat(to->text, format, arguments);
    va_end(arguments);
}

static void start_line(page *to)
{
    say(to, "%s\n%*s", to->is_first ? "" : ",", 2 * to->depth, "");
    to->is_first = false;
}

static void print(page *to, const cJSON *node)
{
    char *text = cJSON_PrintUnformatted(node);
    if (!text)
        arena_exhausted();
    say(to, "%s", text);
    cJSON_free(text);
}

static void write_item(page *to, cJSON *item)
{
    start_line(to);
    print(to, item);
    cJSON_Delete(item);
}

static void enter(page *to, char bracket)
{
    say(to, "%c", bracket);
    to->depth++;
    to->is_first = true;
}

static void leave(page *to, char bracket)
{
    to->depth--;
    if (!to->is_first)
        say(to, "\n%*s", 2 * to->depth, "");
    say(to, "%c", bracket);
    to->is_first = false;
}

static void enter_list(page *to, const char *key)
{
    start_line(to);
    say(to, "\"%s\": ", key);
    enter(to, '[');
}

/* Starts an object with the keys of `head`, and leaves it open for its lists. */
static void enter_object(page *to, cJSON *head)
{
    if (to->depth)
        start_line(to);
    enter(to, '{');
    for (const cJSON *each = head->child; each; each = each->next) {
        start_line(to);
        say(to, "\"%s\": ", each->string);
        print(to, each);
    }
    cJSON_Delete(head);
}

/* Writes a list of what `item` gives for each `i` below `count`. */
#define WRITE_LIST(to, key, count, item)       \
    do {                                       \
        enter_list(to, key);                   \
        for (uint32_t i = 0; i < (count); i++) \
            write_item(to, item);              \
        leave(to, ']');                        \
    } while (0)

static void write_type(page *to, const model_type *type)
{
    unsigned kind = type->rt.kind;
    cJSON *head = json_named(type->spelling);
    json_add_text(head, "kind",
                  kind == ENT_KIND_ENUM     ? "enum"
                  : kind == ENT_KIND_STRUCT ? "struct"
                                            : "variant");
    if (kind == ENT_KIND_ENUM) {
        char integer[8];
        snprintf(integer, sizeof integer, "%c%u", ent_kind_is_signed(type->rt.scalar) ? 'i' : 'u',
                 type->rt.align * 8U);
        json_add_text(head, "integer", integer);
    }
    json_add_count(head, "size", type->rt.size);
    json_add_count(head, "align", type->rt.align);
    enter_object(to, with_notes(head, (model_names){}, type->doc));
    WRITE_LIST(to, "members", type->rt.member_count, json_member(type, i));
    leave(to, '}');
}

static cJSON *json_component_field(const model_field *field)
{
    cJSON *object = json_field(field->name, field, &field->initial);
    if (field->group.text)
        json_add_text(object, "group", field->group.text);
    json_add(object, "offsets", json_offsets(field->offsets));
    return with_notes(object, field->was, field->doc);
}

static cJSON *json_component_method(const model_method *method)
{
    return with_notes(json_method(method->name, method), method->was, method->doc);
}

static void write_component(page *to, const model_component *component)
{
    cJSON *head = json_named(component->name);
    json_add_text(head, "parent", component->parent ? component->parent->name : nullptr);
    json_add(head, "blocks", json_blocks(component->blocks));
    enter_object(to, with_notes(head, component->was, component->doc));
    WRITE_LIST(to, "fields", component->field_count, json_component_field(component->declared[i]));
    WRITE_LIST(to, "methods", component->method_count,
               json_component_method(component->methods[i]));
    leave(to, '}');
}

static void add_visibility(cJSON *object, const model_visibility *rules)
{
    add_property_name(object, "group", rules->group);
    add_property_name(object, "hidden", rules->hidden);
    add_property_name(object, "shown_to", rules->shown_to);
    if (rules->is_global)
        json_add_bool(object, "global", true);
    if (rules->view > 0)
        json_add(object, "view", json_float(rules->view));
    if (rules->priority > 0)
        json_add(object, "priority", json_float(rules->priority));
}

static void write_entity(page *to, const model_entity *entity)
{
    const model_layout *layout = entity->layout;
    const model_levels *levels = entity->levels;
    cJSON *head = json_named(entity->name);
    json_add_text(head, "parent", entity->parent ? entity->parent->name : nullptr);
    json_add_count(head, "id", entity->id);
    add_alias(head, entity->alias);
    json_add_bool(head, "prefab", entity->is_prefab);
    json_add_text(head, "layout", layout->owner->name);
    json_add(head, "blocks", json_blocks(layout->blocks));
    add_visibility(head, &entity->visibility);
    enter_object(to, with_notes(head, entity->was, entity->doc));
    WRITE_LIST(to, "levels", levels ? levels->count : 0, json_level(&levels->items[i]));
    WRITE_LIST(to, "components", layout->instance_count, json_instance(layout->instances[i]));
    WRITE_LIST(to, "fields", layout->property_count, json_property(entity, layout->declared[i]));
    WRITE_LIST(to, "methods", layout->method_count, json_call(layout->methods[i]));
    leave(to, '}');
}

static cJSON *json_constant(const model_constant *constant)
{
    cJSON *object = json_named(constant->name);
    if (constant->value) {
        json_add_text(object, "type", constant->value->type->spelling);
        json_add(object, "value", json_value(constant->value));
    }
    return with_notes(object, (model_names){}, constant->doc);
}

static cJSON *json_type_alias(const model_alias *alias)
{
    cJSON *object = json_named(alias->name);
    json_add_text(object, "type", alias->type->spelling);
    return with_notes(object, (model_names){}, alias->doc);
}

static void write_schema(page to, const model *schema)
{
    cJSON *head = json_new_object();
    json_add_count(head, "format", DESCRIPTOR_FORMAT);
    enter_object(&to, head);
    WRITE_LIST(&to, "constants", schema->constant_count, json_constant(schema->constants[i]));
    WRITE_LIST(&to, "aliases", schema->alias_count, json_type_alias(schema->aliases[i]));
    enter_list(&to, "types");
    for (uint32_t i = 0; i < schema->type_count; i++)
        if (model_type_is_declared(schema->types[i]))
            write_type(&to, schema->types[i]);
    leave(&to, ']');
    enter_list(&to, "components");
    for (uint32_t i = 0; i < schema->component_count; i++)
        write_component(&to, schema->components[i]);
    leave(&to, ']');
    enter_list(&to, "entities");
    for (uint32_t i = 0; i < schema->entity_count; i++)
        write_entity(&to, schema->entities[i]);
    leave(&to, ']');
    leave(&to, '}');
    say(&to, "\n");
}

void descriptor_write(const model *schema, FILE *out)
{
    write_schema((page){.out = out}, schema);
}

void descriptor_add(const model *schema, buffer *text)
{
    write_schema((page){.text = text}, schema);
}
