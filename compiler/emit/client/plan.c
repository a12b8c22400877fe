/* Sorts a client's tables into classes, and names them. */
#include "emit/client/client.h"

#include "client/packed_schema.h"
#include "emit/script/script.h"

#include <entdef/entity.h>

typedef struct planner {
    client_plan plan;
    const client_language *language;
    client_class **by_component; /* by index in the model */
} planner;

const char *client_take_name(map *taken, const char *name, const char *reserved)
{
    while (script_word_is_in(name, reserved) || map_get(taken, name))
        name = arena_format(taken->memory, "%s_", name);
    map_add(taken, name, name);
    return name;
}

static const char *declare(planner *self, const char *name)
{
    const char *spelt =
        client_take_name(&self->plan.taken, self->language->spell(self->plan.memory, name),
                         self->language->reserved_declarations);
    map_add(&self->plan.spellings, name, spelt);
    return spelt;
}

static bool is_inherited(const client_class *class, const char *name)
{
    while ((class = class->parent) && !map_get(&class->taken, name))
        continue;
    return class != nullptr;
}

static const char *name_member(planner *self, client_class *class, const char *name)
{
    const char *spelt = self->language->spell(self->plan.memory, name);
    while (is_inherited(class, spelt) || map_get(&class->taken, spelt) ||
           script_word_is_in(spelt, self->language->reserved_members) ||
           (self->language->names_differ_from_class && strcmp(spelt, class->name) == 0))
        spelt = arena_format(self->plan.memory, "%s_", spelt);
    map_add(&class->taken, spelt, spelt);
    return spelt;
}

static client_class *add_class(planner *self, const char *name, const char *doc,
                               const client_class *parent)
{
    client_class *class = &self->plan.classes[self->plan.class_count++];
    *class = (client_class){declare(self, name), doc, parent, .taken.memory = self->plan.memory};
    return class;
}

static const ent_type *table_of(const planner *self, const model_type *type)
{
    return type ? &self->plan.all->type_by_index[type->index]->rt : nullptr;
}

static void add_field(planner *self, client_class *class, const model_field *field, uint32_t index,
                      uint32_t offset)
{
    client_field made = {name_member(self, class, field->name),
                         field->doc,
                         table_of(self, field->type),
                         index,
                         offset,
                         field->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE)};
    VEC_PUSH(self->plan.memory, class->fields, made);
}

/* One that is handled has a name apart from the members, so that of another side may be the same.
 */
static void add_method(planner *self, client_class *class, const model_method *method,
                       uint32_t index)
{
    bool is_handled = method->side == ENT_SIDE_CLIENT;
    client_method made = {is_handled ? method->name : name_member(self, class, method->name),
                          method->doc,
                          table_of(self, method->arguments),
                          table_of(self, model_reply_type(method)),
                          index,
                          is_handled};
    VEC_PUSH(self->plan.memory, class->methods, made);
}

/* A parent that no entity has for itself may have types that the tables lack. */
static const client_class *plan_component(planner *self, const model_component *component)
{
    tables *all = (tables *)self->plan.all;
    if (!component || self->by_component[component->index])
        return component ? self->by_component[component->index] : nullptr;
    const model_component *parent = tables_component_parent(all, component);
    client_class *class =
        add_class(self, component->name, component->doc, plan_component(self, parent));
    for (uint32_t i = 0, index = 0; i < component->field_count; i++) {
        const model_field *field = &component->fields[i];
        if (!tables_has_field(all, field))
            continue;
        tables_lower_type(all, field->type);
        if (!parent || i >= parent->field_count)
            add_field(self, class, field, index, field->offsets[MODEL_CLIENT]);
        index++;
    }
    for (uint32_t i = 0, index = 0; i < component->method_count; i++) {
        if (!tables_has_method(all, component->methods[i]))
            continue;
        if (!parent || i >= parent->method_count)
            add_method(self, class, component->methods[i], index);
        index++;
    }
    return self->by_component[component->index] = class;
}

static void plan_entity(planner *self, const model_entity *entity, const ent_entity_type *type)
{
    static const ent_layout nothing;
    const tables *all = self->plan.all;
    const model_layout *layout = tables_layout_of(all, entity);
    const ent_layout *inherited = type->parent ? type->parent->layout : &nothing;
    const client_class *entities = self->plan.classes + all->schema.component_count;
    client_class *class = add_class(self, entity->name, entity->doc,
                                    type->parent ? &entities[type->parent->index] : nullptr);
    class->type = type;
    if (inherited == type->layout)
        return;
    for (uint32_t i = 0; i < layout->property_count; i++) {
        const model_property *each = layout->properties[i];
        if (!each->instance && each->alias != ENT_NO_ALIAS &&
            each->alias >= inherited->property_count)
            add_field(self, class, each->field, each->alias,
                      (uint32_t)type->layout->properties[each->alias].at);
    }
    for (uint32_t i = 0, index = 0; i < layout->instance_count; i++) {
        const model_instance *each = layout->instances[i];
        if (!tables_has_component(all, each->component) || index++ < inherited->instance_count)
            continue;
        client_part part = {name_member(self, class, each->name), each->doc,
                            self->by_component[each->component->index],
                            &type->layout->instances[index - 1], index - 1};
        VEC_PUSH(self->plan.memory, class->parts, part);
    }
    for (uint32_t i = 0; i < layout->method_count; i++) {
        const model_call *each = layout->methods[i];
        if (!each->instance && each->alias != ENT_NO_ALIAS &&
            each->alias >= inherited->method_count)
            add_method(self, class, each->method, each->alias);
    }
}

client_plan client_plan_of(const tables *all, const client_language *language)
{
    arena *memory = all->memory;
    const ent_schema *schema = &all->schema;
    uint32_t most_index = 0;
    for (uint32_t i = 0; i < schema->component_count; i++)
        most_index =
            all->components[i]->index > most_index ? all->components[i]->index : most_index;
    planner self = {
        {all, memory,
         ARENA_ARRAY(memory, client_class, schema->component_count + schema->type_count),
         .spellings.memory = memory, .taken.memory = memory},
        language,
        ARENA_ARRAY(memory, client_class *, most_index + 1u)};
    for (uint32_t i = 0; i < schema->component_count; i++)
        plan_component(&self, all->components[i]);
    for (uint32_t i = 0; i < schema->type_count; i++)
        plan_entity(&self, all->entities[i], schema->types[i]);
    for (size_t i = 0; i < all->types.count; i++) {
        if (client_type_is_declared(&all->types.items[i]->rt))
            declare(&self, all->types.items[i]->rt.name);
    }
    return self.plan;
}

/* ---- The schema's bytes ---- */

buffer client_schema_bytes(const tables *all)
{
    buffer text = {.memory = all->memory};
    ent_buffer bytes = {};
    ent_heap heap;
    ent_heap_init(&heap, &(ent_allocator){});
    if (ent_pack_schema(&all->schema, &heap, &bytes))
        arena_exhausted();
    buffer_add_bytes(&text, bytes.items, bytes.count);
    ENT_RELEASE(&heap, &bytes);
    ent_heap_fini(&heap);
    return text;
}

const char *client_schema_text(const tables *all)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum {
        BYTES_PER_LINE = 72
    };
    buffer bytes = client_schema_bytes(all), text = {.memory = all->memory};
    for (size_t at = 0; at < bytes.size; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < bytes.size ? (uint8_t)bytes.bytes[i] : 0u);
        buffer_add(&text, at && at % BYTES_PER_LINE == 0 ? "\n" : "");
        for (size_t i = 0; i < 4; i++)
            buffer_add_char(
                &text, (char)(at + i <= bytes.size ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
    return buffer_text(&text);
}
