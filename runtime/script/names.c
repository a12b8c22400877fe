/* A script's names, looked up in the tables. */
#include "quick.h"

#include "reload/added.h"

bool ent_datum_says(const ent_datum *datum, const char *text)
{
    return datum->form == ENT_FORM_TEXT && strlen(text) == datum->text.size &&
           memcmp(text, datum->text.chars, datum->text.size) == 0;
}

const char *ent_script_method_kind(ent_side side)
{
    static const char *const kinds[] = {"base method", "cell method", "client method"};
    return kinds[side];
}

/* A full name as an instance has it; as it is, for NULL. */
static const char *short_name(const ent_instance *instance, const char *name)
{
    return instance ? name + strlen(instance->name) + 1 : name;
}

/* NULL past the last. */
static const char *nth_name(ent_scope_kind kind, const void *scope, const ent_layout *layout,
                            uint32_t nth)
{
    if (kind == ENT_SCOPE_TYPE) {
        const ent_type *type = scope;
        return nth < type->member_count ? type->members[nth].name : nullptr;
    }
    if (kind == ENT_SCOPE_INSTANCE) {
        const ent_instance *instance = scope;
        if (nth - instance->first_bit >= instance->component->property_count)
            return nullptr;
        return short_name(instance, layout->properties[nth].name);
    }
    if (kind == ENT_SCOPE_LAYOUT) {
        layout = scope;
        if (nth < layout->property_count)
            return layout->properties[nth].name;
        nth -= layout->property_count;
        return nth < layout->instance_count ? layout->instances[nth].name : nullptr;
    }
    const ent_schema *schema = scope;
    if (nth < schema->type_count)
        return schema->types[nth]->name;
    nth -= schema->type_count;
    return nth < schema->component_count ? schema->components[nth]->name : nullptr;
}

static uint32_t search(ent_known_name *known, ent_scope_kind kind, const void *scope,
                       const ent_layout *layout, const ent_datum *name)
{
    ent_datum text = {.form = ENT_FORM_TEXT, .text = name->text};
    uint32_t nth = kind == ENT_SCOPE_INSTANCE ? ((const ent_instance *)scope)->first_bit : 0;
    for (const char *each; (each = nth_name(kind, scope, layout, nth)); nth++) {
        if (ent_datum_says(&text, each)) {
            *known = (ent_known_name){scope, each, (uint32_t)name->text.size, nth};
            return nth;
        }
    }
    return ENT_NO_NAME;
}

uint32_t ent_script_look_up(ent_script *script, ent_scope_kind kind, const void *scope,
                            const ent_layout *layout, const ent_datum *name)
{
    const char *chars = name->text.chars;
    uint32_t index = ent_script_recall(script, scope, chars, name->text.size);
    if (index != ENT_NO_NAME)
        return index;
    return search(ent_script_name_slot(script, scope, chars), kind, scope, layout, name);
}

uint32_t ent_script_find_method(const ent_layout *layout, const ent_instance *instance,
                                ent_side side, const ent_datum *name)
{
    uint32_t first = instance ? instance->first_method : 0;
    uint32_t end = instance ? first + instance->method_count : layout->method_count;
    for (uint32_t i = first; i < end; i++) {
        const ent_method *method = &layout->methods[i];
        if (method->side == side && ent_datum_says(name, short_name(instance, method->name)))
            return i;
    }
    return ENT_NO_METHOD;
}

uint32_t ent_script_look_up_method(ent_script *script, const ent_layout *layout,
                                   const ent_instance *instance, ent_side side,
                                   const ent_datum *name)
{
    /* An address inside the instance or the layout is a scope that nothing else has. */
    const char *scope = (instance ? (const char *)instance : (const char *)layout) + 1 + side;
    uint32_t index = ent_script_recall(script, scope, name->text.chars, name->text.size);
    if (index != ENT_NO_NAME)
        return index;
    index = ent_script_find_method(layout, instance, side, name);
    if (index != ENT_NO_METHOD)
        *ent_script_name_slot(script, scope, name->text.chars) =
            (ent_known_name){scope, short_name(instance, layout->methods[index].name),
                             (uint32_t)name->text.size, index};
    return index;
}

bool ent_script_find_class(ent_run *run, const ent_datum *name, ent_script_class *subject)
{
    const ent_schema *schema = run->script->def.world->def.schema;
    *subject = (ent_script_class){};
    if (name->form != ENT_FORM_TEXT && name->form != ENT_FORM_CLASS)
        return ent_script_expected(run, nullptr, "an entity type or a component", name);
    uint32_t index = ent_script_look_up(run->script, ENT_SCOPE_SCHEMA, schema, nullptr, name);
    if (index == ENT_NO_NAME) {
        const ent_added_prefab *added = ent_world_added_prefab(
            run->script->def.world, nullptr, ent_bytes_of(name->text.chars, name->text.size));
        subject->type = added ? &added->type : nullptr;
        return added || ent_script_fail(run, nullptr, ENT_FAULT_VALUE,
                                        "'%.*s' is no entity type or component",
                                        ent_script_quotable(name), name->text.chars);
    }
    if (index < schema->type_count)
        subject->type = schema->types[index];
    else
        subject->component = schema->components[index - schema->type_count];
    return true;
}

bool ent_script_entity_type(ent_run *run, const ent_datum *name, const ent_entity_type **type)
{
    ent_script_class subject;
    bool is_known = ent_script_find_class(run, name, &subject);
    *type = subject.type;
    if (!subject.component)
        return is_known;
    return ent_script_fail(run, nullptr, ENT_FAULT_TYPE,
                           "%s is a component, and not an entity type", subject.component->name);
}
