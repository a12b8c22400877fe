/* Finds the warnings in a finished model. Each cause is reported once, where it can be mended. */
#include "sema/warnings.h"

#include "model/cost.h"
#include "support/text.h"
#include "value/value.h"

#include <inttypes.h>

typedef struct inspector {
    const warning_options *options;
    diagnostics *errors;
    cost_table costs;
    uint32_t packet_bytes;
    map key_kinds;                        /* by name */
    const model_property *first_position; /* of those that are a vec3 */
} inspector;

const char *warning_name(warning_id id)
{
    static const char *const names[WARNING_COUNT] = {
        "unbounded",         "large-creation", "unused",   "needless-detail", "zero-quat",
        "needless-rule",     "ignored-key",    "zero-key", "far-level",       "mixed-planes",
        "unbounded-argument"};
    return names[id];
}

ENT_PRINTF(4, 5)
static diagnostic *warn(const inspector *in, warning_id id, span where, const char *format, ...)
{
    if (in->options->is_off[id])
        return nullptr;
    va_list arguments;
    va_start(arguments, format);
    diagnostic *entry = diag_vreport(in->errors, DIAG_WARNING, where, format, arguments);
    va_end(arguments);
    if (entry)
        entry->name = warning_name(id);
    return entry;
}

/* ---- Fields ---- */

static bool is_unbounded(const inspector *in, const model_type *type)
{
    return type && in->costs.types[type->index].most == ENT_UNBOUNDED;
}

static bool lacks_bound(const model_type *type)
{
    unsigned kind = type->rt.kind;
    return !type->rt.count && (kind == ENT_KIND_STR || kind == ENT_KIND_BYTES ||
                               kind == ENT_KIND_LIST || kind == ENT_KIND_MAP);
}

/* Says which part of the type needs a bound, which may lie deep in a struct. */
static void explain_unbounded(const inspector *in, diagnostic *entry, const model_type *type,
                              const char *or_else)
{
    const model_member *holder = nullptr;
    while (type && !lacks_bound(type)) {
        const model_type *inner = type->item;
        for (uint32_t i = 0; !inner && i < type->rt.member_count; i++) {
            if (!is_unbounded(in, type->members[i].type))
                continue;
            inner = type->members[i].type;
            holder = model_type_is_declared(type) ? &type->members[i] : holder;
        }
        type = inner;
    }
    if (!type)
        return;
    static const char *const examples[] = {[ENT_KIND_STR] = "str<64>",
                                           [ENT_KIND_BYTES] = "bytes<64>",
                                           [ENT_KIND_LIST] = "list<T, 16>",
                                           [ENT_KIND_MAP] = "map<K, V, 16>"};
    diag_help(entry, "give '%s' a bound, as in %s%s", type->spelling, examples[type->rt.kind],
              or_else);
    if (holder)
        diag_note(entry, holder->where, "'%s' is the part with no bound", holder->name);
}

static bool is_same_place(span a, span b)
{
    return a.file == b.file && a.start == b.start;
}

static bool is_zero_quat(const model_default *initial)
{
    return !initial->is_written && initial->value->is_zero &&
           ent_type_is_quat(&initial->value->type->rt);
}

static void warn_of_zero_quat(const inspector *in, const char *name, span where)
{
    diag_help(
        warn(
            in, WARNING_ZERO_QUAT, where,
            "'%s' starts at (0, 0, 0, 0), which is no rotation: its @range leaves out the identity",
            name),
        "give it a default, or @range(-1, 1)");
}

static void inspect_struct(const inspector *in, const model_type *type)
{
    for (uint32_t i = 0; i < type->rt.member_count; i++)
        if (is_zero_quat(&type->members[i].initial))
            warn_of_zero_quat(in, type->members[i].name, type->members[i].where);
}

static void warn_of_needless(const inspector *in, warning_id id, const char *attribute, span where,
                             const model_field *field)
{
    diag_help(warn(in, id, where, "%s does nothing here: '%s' is @%s, so no other client sees it",
                   attribute, field->name, model_audience_name(field->flags)),
              "remove %s, or make the field @all_clients or @other_clients", attribute);
}

static void inspect_unseen(const inspector *in, const model_field *field, const model_field *above)
{
    if (field->detail && !is_same_place(above->detail_where, field->detail_where))
        warn_of_needless(in, WARNING_NEEDLESS_DETAIL, "@detail", field->detail_where, field);
    if (field->group.text && !is_same_place(above->group.where, field->group.where))
        warn_of_needless(in, WARNING_NEEDLESS_RULE, "@group", field->group.where, field);
    if (field->rate && !is_same_place(above->rate_where, field->rate_where))
        warn_of_needless(in, WARNING_NEEDLESS_RULE, "@rate", field->rate_where, field);
}

/* `inherited` is the field as the parent component has it, or NULL. */
static void inspect_field(const inspector *in, const model_field *field,
                          const model_field *inherited)
{
    if (is_zero_quat(&field->initial) && !(inherited && is_zero_quat(&inherited->initial)))
        warn_of_zero_quat(in, field->name, field->where);

    bool goes_to_others = field->flags & ENT_PROPERTY_OTHERS;
    bool went_to_others = inherited && inherited->flags & ENT_PROPERTY_OTHERS;
    if (goes_to_others && !went_to_others && is_unbounded(in, field->type))
        explain_unbounded(in,
                          warn(in, WARNING_UNBOUNDED, field->where,
                               "'%s' goes to every client in view, and its size has no bound",
                               field->name),
                          field->type, ", or show the field to its owner alone");

    if (!goes_to_others)
        inspect_unseen(in, field, inherited ? inherited : &(model_field){});
}

static void inspect_method(const inspector *in, const model_method *method)
{
    const model_type *arguments = method->flags & ENT_METHOD_EXPOSED ? method->arguments : nullptr;
    for (uint32_t i = 0; arguments && i < arguments->rt.member_count; i++) {
        const model_member *argument = &arguments->members[i];
        if (is_unbounded(in, argument->type))
            explain_unbounded(in,
                              warn(in, WARNING_UNBOUNDED_ARGUMENT, argument->where,
                                   "clients may call '%s', and the size of '%s' has no bound",
                                   method->name, argument->name),
                              argument->type, "");
    }
}

static void inspect_component(const inspector *in, const model_component *component)
{
    const model_component *parent = component->parent;
    for (uint32_t i = 0; i < component->field_count; i++)
        inspect_field(in, &component->fields[i],
                      parent && i < parent->field_count ? &parent->fields[i] : nullptr);
    for (uint32_t i = parent ? parent->method_count : 0; i < component->method_count; i++)
        inspect_method(in, component->methods[i]);
}

/* ---- Creation ---- */

/* One owner can wait for a full bag, so only its least counts. Other clients are many. */
static uint64_t bytes_that_count(cost bytes, ent_audience audience)
{
    return audience == ENT_AUDIENCE_OWNER ? bytes.least : bytes.most_bounded;
}

static uint64_t creation_bytes(const inspector *in, const model_entity *entity,
                               ent_audience audience)
{
    cost bytes = audience == ENT_AUDIENCE_OWNER ? cost_of_own_creation(in->costs, entity)
                                                : cost_of_creation(in->costs, entity, 0);
    return bytes_that_count(bytes, audience);
}

static bool is_too_large(const inspector *in, const model_entity *entity, ent_audience audience)
{
    return entity && creation_bytes(in, entity, audience) > in->packet_bytes - COST_BUNDLE_BYTES;
}

static void note_largest_field(const inspector *in, diagnostic *entry, const model_layout *layout,
                               ent_audience audience)
{
    const model_property *largest = nullptr;
    uint64_t most = 0;
    for (uint32_t i = 0; i < layout->property_count; i++) {
        const model_field *field = layout->declared[i]->field;
        uint64_t bytes = bytes_that_count(cost_of_field(in->costs, field), audience);
        if (model_field_in_audience(field, audience) && bytes > most) {
            largest = layout->declared[i];
            most = bytes;
        }
    }
    if (largest)
        diag_note(entry, largest->field->where, "'%s' is the largest part, at %" PRIu64 " bytes",
                  largest->name, most);
}

static void inspect_creation(const inspector *in, const model_entity *entity)
{
    ent_audience audience =
        is_too_large(in, entity, ENT_AUDIENCE_OTHERS) ? ENT_AUDIENCE_OTHERS : ENT_AUDIENCE_OWNER;
    if (!is_too_large(in, entity, audience) || is_too_large(in, entity->parent, audience))
        return;
    diagnostic *entry = warn(
        in, WARNING_LARGE_CREATION, entity->where,
        "creating '%s' on %s %" PRIu64 " bytes, which does not fit a packet of %u", entity->name,
        audience == ENT_AUDIENCE_OWNER ? "its own client takes at least"
                                       : "another client can take",
        creation_bytes(in, entity, audience), in->packet_bytes);
    diag_help(entry, "it would go in several pieces, and appear late; lower a bound, or show "
                     "clients less");
    note_largest_field(in, entry, entity->layout, audience);
}

/* ---- Who sees what ---- */

static void inspect_key(const inspector *in, const model_field *field)
{
    const model_key_kind *kind = map_get(&in->key_kinds, field->name);
    const model_type *type = field->type;
    if (!kind || !model_type_can_be_key(type) || type->rt.kind == ENT_KIND_REF)
        return;
    if (!model_field_can_be_key(field)) {
        diagnostic *entry = warn(in, WARNING_IGNORED_KEY, field->where,
                                 "'%s' is @%s, so it is no key, and puts its owner in no group",
                                 field->name, model_audience_name(field->flags));
        diag_help(entry, "make it @%s, or rename it", model_audience_with_ghosts(field->flags));
        diag_note(entry, kind->first->field->where, "a key of that name is declared here");
    } else if (type->rt.kind == ENT_KIND_ENUM && !type->rt.members[0].value.u &&
               !type->members[0].initial.is_written) {
        const char *name = type->members[0].name;
        diag_help(warn(in, WARNING_ZERO_KEY, type->members[0].where,
                       "'%s' is zero, which is no group, and '%s' is the type of a key", name,
                       type->spelling),
                  "write %s = 1 if it is a group, or %s = 0 if it is none", name, name);
    }
}

static void inspect_plane(inspector *in, const model_property *position)
{
    if (position->field->type->rt.count != 3)
        return;
    const model_field *field = position->field;
    if (!in->first_position)
        in->first_position = position;
    const model_field *first = in->first_position->field;
    if (!((first->flags ^ field->flags) & ENT_PROPERTY_XY))
        return;
    diagnostic *entry = warn(in, WARNING_MIXED_PLANES, field->where,
                             "'%s' is measured in %s, but another position is in %s", field->name,
                             model_plane_name(field->flags), model_plane_name(first->flags));
    diag_help(entry, "distances between the two would mix y and z, so give them the same plane");
    diag_note(entry, first->where, "the other is declared here");
}

static void inspect_reach(const inspector *in, const model_entity *entity)
{
    const model_visibility *rules = &entity->visibility;
    float view = rules->view > 0 ? rules->view : in->options->radius;
    if (!entity->levels || view == 0 || rules->is_global || rules->shown_to ||
        (entity->parent && entity->parent->levels == entity->levels &&
         entity->parent->visibility.view == rules->view))
        return;
    const model_level *level = &entity->levels->items[entity->levels->count - 1];
    if (level->radius <= view)
        return;
    arena *memory = in->errors->memory;
    const char *radius = text_of_float(memory, level->radius, true);
    diagnostic *entry = warn(in, WARNING_FAR_LEVEL, entity->where,
                             "'%s' is seen only from within %s, but its level '%s' reaches %s",
                             entity->name, text_of_float(memory, view, true), level->name, radius);
    diag_help(entry, "give it @view(%s) to be seen from that far", radius);
    diag_note(entry, level->where, "the level is declared here");
}

/* ---- The schema ---- */

static void inspect_entity(inspector *in, const model_entity *entity)
{
    for (uint32_t i = 0; i < entity->layout->property_count; i++) {
        const model_property *property = entity->layout->declared[i];
        if (property->owner == entity && !property->instance)
            inspect_field(in, property->field, nullptr);
        if (property->owner == entity)
            inspect_key(in, property->field);
    }
    for (uint32_t i = 0; i < entity->layout->method_count; i++) {
        const model_call *call = entity->layout->methods[i];
        if (call->owner == entity && !call->instance)
            inspect_method(in, call->method);
    }
    if (entity->layout->position)
        inspect_plane(in, entity->layout->position);
    inspect_creation(in, entity);
}

void warnings_report(const model *schema, const warning_options *options, diagnostics *errors)
{
    inspector in = {options, errors, cost_table_of(errors->memory, schema),
                    options->packet_bytes ? options->packet_bytes : COST_DEFAULT_PACKET_BYTES,
                    .key_kinds.memory = errors->memory};
    for (uint32_t i = 0; i < schema->key_kind_count; i++)
        map_add(&in.key_kinds, schema->key_kinds[i]->name, schema->key_kinds[i]);
    for (uint32_t i = 0; i < schema->type_count; i++)
        if (schema->types[i]->rt.kind == ENT_KIND_STRUCT &&
            model_type_is_declared(schema->types[i]))
            inspect_struct(&in, schema->types[i]);
    for (uint32_t i = 0; i < schema->component_count; i++)
        inspect_component(&in, schema->components[i]);
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        if (!schema->entities[i]->is_prefab)
            inspect_entity(&in, schema->entities[i]);
        inspect_reach(&in, schema->entities[i]);
    }
    /* A schema with no entity is a library, whose users are elsewhere. */
    for (uint32_t i = 0; schema->entity_count && i < schema->unused_count; i++) {
        const model_unused *unused = &schema->unused[i];
        warn(&in, WARNING_UNUSED, unused->where, "%s '%s' is never used", unused->kind,
             unused->name);
    }
}
