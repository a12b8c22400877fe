/* A model as the classes that scripts see, whatever their language. */
#include "emit/script/script.h"

#include "support/text.h"

#include <string.h>

static script_class class_of_type(arena *memory, const model_type *type)
{
    script_class class = {.kind = type->rt.kind == ENT_KIND_STRUCT ? SCRIPT_STRUCT : SCRIPT_VARIANT,
                          .name = type->rt.name,
                          .doc = type->doc};
    for (uint32_t i = 0; i < type->rt.member_count; i++) {
        const model_member *member = &type->members[i];
        VEC_PUSH(memory, class.fields,
                 (script_field){member->name, member->doc, member->type, nullptr});
    }
    return class;
}

static void add_field(arena *memory, script_class *class, const model_field *field)
{
    VEC_PUSH(memory, class->fields, (script_field){field->name, field->doc, field->type, nullptr});
}

static void add_method(arena *memory, script_class *class, script_method added)
{
    VEC_PUSH(memory, class->methods, added);
    class->adds_calls[added.method->side] |= !added.is_of_part;
}

static script_class class_of_component(arena *memory, const model_component *component,
                                       const script_class *components)
{
    const model_component *parent = component->parent;
    script_class class = {.kind = SCRIPT_COMPONENT,
                          .name = component->name,
                          .doc = component->doc,
                          .parent = parent ? &components[parent->index] : nullptr};
    for (uint32_t i = parent ? parent->field_count : 0; i < component->field_count; i++)
        add_field(memory, &class, component->declared[i]);
    for (uint32_t i = parent ? parent->method_count : 0; i < component->method_count; i++) {
        const model_method *method = component->methods[i];
        add_method(memory, &class, (script_method){method->name, method, false});
    }
    return class;
}

static script_class class_of_entity(arena *memory, const model_entity *entity,
                                    const script_class *entities)
{
    const model_layout *layout = entity->layout;
    const model_layout *inherited = entity->parent ? entity->parent->layout : &(model_layout){};
    script_class class = {.kind = SCRIPT_ENTITY,
                          .name = entity->name,
                          .doc = entity->doc,
                          .parent = entity->parent ? &entities[entity->parent->index] : nullptr};
    for (uint32_t i = inherited->instance_count; i < layout->instance_count; i++) {
        const model_instance *part = layout->instances[i];
        VEC_PUSH(memory, class.fields,
                 (script_field){part->name, part->doc, nullptr, part->component});
    }
    for (uint32_t i = inherited->property_count; i < layout->property_count; i++) {
        if (!layout->declared[i]->instance)
            add_field(memory, &class, layout->declared[i]->field);
    }
    for (uint32_t i = inherited->method_count; i < layout->method_count; i++) {
        const model_call *call = layout->methods[i];
        add_method(memory, &class,
                   (script_method){call->name, call->method, call->instance != nullptr});
    }
    return class;
}

script_classes script_classes_of(arena *memory, const model *schema)
{
    size_t most = (size_t)schema->type_count + schema->component_count + schema->entity_count;
    script_class *items = ARENA_ARRAY(memory, script_class, most), *next = items;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const model_type *type = schema->types[i];
        if (model_type_is_declared(type) && type->rt.kind != ENT_KIND_ENUM)
            *next++ = class_of_type(memory, type);
    }
    const script_class *components = next, *entities = next + schema->component_count;
    for (uint32_t i = 0; i < schema->component_count; i++)
        *next++ = class_of_component(memory, schema->components[i], components);
    for (uint32_t i = 0; i < schema->entity_count; i++)
        *next++ = class_of_entity(memory, schema->entities[i], entities);
    return (script_classes){items, (size_t)(next - items)};
}

bool script_is_call(const script_method *each, ent_side side)
{
    return !each->is_of_part && each->method->side == side;
}

const script_class *script_caller(const script_class *class, ent_side side)
{
    while (class && !class->adds_calls[side])
        class = class->parent;
    return class;
}

const char *script_choices(arena *memory, const model_type *type, const char *separator)
{
    buffer text = {.memory = memory};
    for (uint32_t i = 0; i < type->rt.member_count; i++)
        buffer_format(&text, "%s\"%s\"", i ? separator : "", type->members[i].name);
    return buffer_text(&text);
}

bool script_word_is_in(const char *word, const char *words)
{
    size_t size = strlen(word);
    for (const char *at = words; (at = strstr(at + 1, word)) != nullptr;) {
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    }
    return false;
}

const char *script_doc_line(arena *memory, const char **doc)
{
    const char *at = *doc;
    if (!at)
        return nullptr;
    const char *end = at + strcspn(at, "\n");
    buffer line = {.memory = memory};
    while (at < end) {
        uint32_t code;
        at += ent_utf8_decode(at, (size_t)(end - at), &code);
        utf8_encode(&line, unicode_is_printable(code) ? code : ' ');
    }
    *doc = *end ? end + 1 : nullptr;
    return buffer_text(&line);
}
