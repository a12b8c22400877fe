/* Writes the descriptor. cJSON would round numbers, so they go in as text; and it holds one field
 * or member at a time, so that memory does not grow with the schema. */
#include "emit/descriptor.h"

#include "support/text.h"

#include <cJSON.h>
#include <inttypes.h>
#include <math.h>

/* ---- JSON values ---- */

static cJSON *made(cJSON *node)
{
    if (!node)
        arena_exhausted();
    return node;
}

/* `key` outlives the object. */
static void put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_AddItemToObjectCS(object, key, made(value));
}

static void push(cJSON *array, cJSON *value)
{
    cJSON_AddItemToArray(array, made(value));
}

static cJSON *json_text(const char *text)
{
    return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

static cJSON *json_number(ent_number number, unsigned kind)
{
    char digits[24];
    if (model_kind_is_float(kind)) {
        arena scratch = {0};
        const char *text = text_of_float(&scratch, number.f, kind == ENT_KIND_F32);
        cJSON *node = isfinite(number.f) ? cJSON_CreateRaw(text) : cJSON_CreateString(text);
        arena_fini(&scratch);
        return node;
    }
    if (model_kind_is_signed(kind))
        snprintf(digits, sizeof digits, "%" PRId64, number.i);
    else
        snprintf(digits, sizeof digits, "%" PRIu64, number.u);
    return cJSON_CreateRaw(digits);
}

static cJSON *json_count(uint32_t count)
{
    return json_number((ent_number){.u = count}, ENT_KIND_U32);
}

static cJSON *json_float(float value)
{
    return json_number((ent_number){.f = value}, ENT_KIND_F32);
}

static cJSON *json_alias(uint16_t alias)
{
    return alias == ENT_NO_ALIAS ? cJSON_CreateNull() : json_count(alias);
}

static cJSON *json_hex(const model_value *value)
{
    arena scratch = {0};
    buffer hex = {.memory = &scratch};
    for (uint32_t i = 0; i < value->count; i++)
        buffer_format(&hex, "%02x", (unsigned char)value->bytes[i]);
    cJSON *node = cJSON_CreateString(buffer_text(&hex));
    arena_fini(&scratch);
    return node;
}

static cJSON *json_value(const model_value *value);

static cJSON *json_array(const model_value *value)
{
    cJSON *array = made(cJSON_CreateArray());
    for (uint32_t i = 0; i < value->count; i++) {
        if (value->lanes)
            push(array, json_float(value->lanes[i]));
        else if (value->type->rt.kind == ENT_KIND_MAP)
            push(array, json_array(value->items[i]));
        else
            push(array, json_value(model_value_item(value, i)));
    }
    return array;
}

/* A struct, a variant, or a map with text for keys. */
static cJSON *json_object(const model_value *value)
{
    const model_type *type = value->type;
    cJSON *object = made(cJSON_CreateObject());
    if (type->rt.kind == ENT_KIND_VARIANT && !value->count)
        put(object, type->members[value->index].name, cJSON_CreateNull());
    for (uint32_t i = 0; i < value->count; i++) {
        const model_value *item = value->items[i];
        if (type->rt.kind == ENT_KIND_MAP)
            put(object, item->items[0]->bytes, json_value(item->items[1]));
        else
            put(object, type->members[value->index + i].name, json_value(item));
    }
    return object;
}

static cJSON *json_value(const model_value *value)
{
    const model_type *type = value->type;
    switch (type->rt.kind) {
    case ENT_KIND_BOOL:
        return cJSON_CreateBool(value->number.u != 0);
    case ENT_KIND_ENUM:
        return json_text(type->members[value->index].name);
    case ENT_KIND_REF:
    case ENT_KIND_OPTIONAL:
        return value->count ? json_value(value->items[0]) : cJSON_CreateNull();
    case ENT_KIND_STR:
        return json_text(value->bytes);
    case ENT_KIND_BYTES:
        return json_hex(value);
    case ENT_KIND_VECTOR:
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
        return json_array(value);
    case ENT_KIND_MAP:
        return type->item->members[0].type->rt.kind == ENT_KIND_STR ? json_object(value)
                                                                    : json_array(value);
    case ENT_KIND_STRUCT:
    case ENT_KIND_VARIANT:
        return json_object(value);
    default:
        return json_number(value->number, type->rt.kind);
    }
}

/* ---- Parts of the model ---- */

static cJSON *json_named(const char *name)
{
    cJSON *object = made(cJSON_CreateObject());
    put(object, "name", json_text(name));
    return object;
}

static cJSON *with_notes(cJSON *object, model_names was, const char *doc)
{
    if (was.count)
        put(object, "was", cJSON_CreateStringArray(was.items, (int)was.count));
    if (doc)
        put(object, "doc", json_text(doc));
    return object;
}

static void put_type(cJSON *object, const model_type *type)
{
    const ent_type *rt = &type->rt;
    put(object, "type", json_text(type->spelling));
    put(object, "size", json_count(rt->size));
    put(object, "align", json_count(rt->align));
    if (rt->flags & ENT_TYPE_RANGED) {
        cJSON *range = made(cJSON_CreateArray());
        push(range, json_number(rt->min, rt->scalar));
        push(range, json_number(rt->max, rt->scalar));
        put(object, "range", range);
    }
    if (rt->step != 0)
        put(object, "quantize", json_number((ent_number){.f = rt->step}, ENT_KIND_F64));
}

static cJSON *json_offsets(const uint32_t *offsets)
{
    cJSON *object = made(cJSON_CreateObject());
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (offsets[body] != MODEL_ABSENT)
            put(object, model_body_name(body), json_count(offsets[body]));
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
        put(object, "value", json_number(owner->rt.members[index].value, owner->rt.scalar));
    if (member->type) {
        put_type(object, member->type);
        put(object, "offset", json_count(owner->rt.members[index].offset));
    }
    if (owner->rt.kind == ENT_KIND_STRUCT && owner->rt.name)
        put(object, "default", json_value(member->initial.value));
    return with_notes(object, member->was, member->doc);
}

static cJSON *json_field(const char *name, const model_field *field, const model_default *initial)
{
    cJSON *object = json_named(name);
    put_type(object, field->type);
    put(object, "default", json_value(initial->value));
    put(object, "default_from", json_text(initial->is_written ? initial->origin : NULL));
    put(object, "audience", json_text(model_audience_name(field->flags)));
    put(object, "persistent", cJSON_CreateBool(field->flags & ENT_PROPERTY_PERSISTENT));
    put(object, "index", cJSON_CreateBool(field->flags & ENT_PROPERTY_INDEX));
    put(object, "unique", cJSON_CreateBool(field->flags & ENT_PROPERTY_UNIQUE));
    put(object, "position", cJSON_CreateBool(field->flags & ENT_PROPERTY_POSITION));
    put(object, "detail", json_text(field->detail));
    if (field->flags & ENT_PROPERTY_VOLATILE)
        put(object, "volatile", json_float(field->threshold));
    return object;
}

static cJSON *json_property(const model_entity *entity, const model_property *property)
{
    cJSON *object =
        json_field(property->name, property->field, model_entity_default(entity, property));
    put(object, "utype", json_count(property->utype));
    put(object, "alias", json_alias(property->alias));
    put(object, "bit", json_count(property->bit));
    put(object, "offsets", json_offsets(property->offsets));
    return with_notes(object, property->was, property->field->doc);
}

static cJSON *json_method(const char *name, const model_method *method)
{
    cJSON *object = json_named(name), *arguments = made(cJSON_CreateArray());
    put(object, "side", json_text(model_side_name(method->side)));
    put(object, "exposed", cJSON_CreateBool(method->flags & ENT_METHOD_EXPOSED));
    put(object, "unreliable", cJSON_CreateBool(method->flags & ENT_METHOD_UNRELIABLE));
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++)
        push(arguments, json_member(method->arguments, i));
    put(object, "arguments", arguments);
    return object;
}

static cJSON *json_call(const model_call *call)
{
    cJSON *object = json_method(call->name, call->method);
    put(object, "utype", json_count(call->utype));
    put(object, "alias", json_alias(call->alias));
    return with_notes(object, call->was, call->method->doc);
}

static cJSON *json_instance(const model_instance *instance)
{
    cJSON *object = json_named(instance->name);
    put(object, "component", json_text(instance->component->name));
    put(object, "first_bit", json_count(instance->first_bit));
    put(object, "offsets", json_offsets(instance->offsets));
    return with_notes(object, instance->was, instance->doc);
}

static cJSON *json_level(const model_level *level)
{
    cJSON *object = json_named(level->name);
    put(object, "radius", json_float(level->radius));
    put(object, "hysteresis", json_float(level->hysteresis));
    return with_notes(object, (model_names){0}, level->doc);
}

/* ---- The page: one item a line, so that descriptors diff well ---- */

typedef struct page {
    FILE *out; /* or NULL, and then it goes to `text` */
    buffer *text;
    int depth;
    bool is_first; /* nothing is in the innermost list or object yet */
} page;

static void say(page *to, const char *format, ...) PRINTF_LIKE(2, 3);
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
    put(head, "kind",
        json_text(kind == ENT_KIND_ENUM     ? "enum"
                  : kind == ENT_KIND_STRUCT ? "struct"
                                            : "variant"));
    if (kind == ENT_KIND_ENUM) {
        char integer[8];
        snprintf(integer, sizeof integer, "%c%u", model_kind_is_signed(type->rt.scalar) ? 'i' : 'u',
                 type->rt.align * 8U);
        put(head, "integer", json_text(integer));
    }
    put(head, "size", json_count(type->rt.size));
    put(head, "align", json_count(type->rt.align));
    enter_object(to, with_notes(head, (model_names){0}, type->doc));
    WRITE_LIST(to, "members", type->rt.member_count, json_member(type, i));
    leave(to, '}');
}

static cJSON *json_component_field(const model_field *field)
{
    cJSON *object = json_field(field->name, field, &field->initial);
    put(object, "offsets", json_offsets(field->offsets));
    return with_notes(object, field->was, field->doc);
}

static cJSON *json_component_method(const model_method *method)
{
    return with_notes(json_method(method->name, method), method->was, method->doc);
}

static void write_component(page *to, const model_component *component)
{
    cJSON *head = json_named(component->name);
    put(head, "parent", json_text(component->parent ? component->parent->name : NULL));
    put(head, "blocks", json_blocks(component->blocks));
    enter_object(to, with_notes(head, component->was, component->doc));
    WRITE_LIST(to, "fields", component->field_count, json_component_field(component->declared[i]));
    WRITE_LIST(to, "methods", component->method_count,
               json_component_method(component->methods[i]));
    leave(to, '}');
}

static void write_entity(page *to, const model_entity *entity)
{
    const model_layout *layout = entity->layout;
    const model_levels *levels = entity->levels;
    cJSON *head = json_named(entity->name);
    put(head, "parent", json_text(entity->parent ? entity->parent->name : NULL));
    put(head, "id", json_count(entity->id));
    put(head, "alias", json_alias(entity->alias));
    put(head, "prefab", cJSON_CreateBool(entity->is_prefab));
    put(head, "layout", json_text(layout->owner->name));
    put(head, "blocks", json_blocks(layout->blocks));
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
        put(object, "type", json_text(constant->value->type->spelling));
        put(object, "value", json_value(constant->value));
    }
    return with_notes(object, (model_names){0}, constant->doc);
}

static cJSON *json_type_alias(const model_alias *alias)
{
    cJSON *object = json_named(alias->name);
    put(object, "type", json_text(alias->type->spelling));
    return with_notes(object, (model_names){0}, alias->doc);
}

static void write_schema(page to, const model *schema)
{
    cJSON *head = made(cJSON_CreateObject());
    put(head, "format", json_count(DESCRIPTOR_FORMAT));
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
