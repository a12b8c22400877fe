/* Writes a schema's description, and hashes it. */
#include "description.h"
#include "value/tables.h"

#include "base/growing_writer.h"
#include "names.h"
#include "value/map.h"
#include "value/value_codec.h"

typedef enum description_form {
    FOR_CLIENTS,
    FOR_SERVERS, /* it leaves nothing out */
    FOR_WIRE_VERSION_1,
    FOR_RELOADS /* one member, with all that generated code holds of it but its default */
} description_form;

typedef struct describer {
    ent_growing_writer out;
    ent_table types; /* by address: the number, from one, of each one with members */
    description_form form;
} describer;

static bool is_described(const describer *state, uint16_t alias)
{
    return state->form == FOR_SERVERS || alias != ENT_NO_ALIAS;
}

static void remember(describer *state, const ent_type *type)
{
    uint32_t number = state->types.count + 1;
    if (ent_table_reserve(&state->types, state->out.heap, number))
        ent_table_put(&state->types, (uintptr_t)type, number);
    else
        state->out.status = ENT_ERR_MEMORY;
}

static void write_text(describer *state, const char *text)
{
    ent_append_sized(&state->out, text, text ? strlen(text) : 0);
}

static void write_names(describer *state, const char *name, const char *was)
{
    write_text(state, name);
    if (state->form == FOR_WIRE_VERSION_1) {
        write_text(state, was);
        return;
    }
    const char *word;
    size_t count = 0;
    for (const char *rest = was; ent_next_former_name(&rest, &word);)
        count++;
    ent_append_varint(&state->out, count ? count * (ENT_HASHED_NAME_BYTES + 1) - 1 : 0);
    for (size_t size; (size = ent_next_former_name(&was, &word));) {
        char hashed[ENT_HASHED_NAME_BYTES];
        ent_hash_name(word, size, hashed);
        ent_append_bytes(&state->out, hashed, sizeof hashed);
        if (--count)
            ent_append_uint(&state->out, ' ', 1);
    }
}

static void write_number_type(describer *state, const ent_type *type)
{
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    uint32_t parts = is_ranged ? ENT_DESCRIBED_RANGE : 0;
    if (type->step > 0)
        parts |= ENT_DESCRIBED_STEP;
    /* A client makes the default of an argument that it lacks. */
    if (ent_type_is_quat(type) && state->form != FOR_WIRE_VERSION_1)
        parts |= ENT_DESCRIBED_QUAT;
    ent_append_uint(&state->out, parts, 1);
    if (is_ranged) {
        ent_append_uint(&state->out, type->min.u, 8);
        ent_append_uint(&state->out, type->max.u, 8);
    }
    if (type->step > 0)
        ent_append_uint(&state->out, (ent_number){.f = type->step}.u, 8);
}

static void write_type(describer *state, const ent_type *type);

static void write_members(describer *state, const ent_type *type)
{
    if (type->kind == ENT_KIND_ENUM)
        ent_append_uint(&state->out, type->scalar, 1);
    ent_append_varint(&state->out, type->member_count);
    for (uint32_t i = 0; i < type->member_count && !state->out.status; i++) {
        const ent_member *member = &type->members[i];
        write_names(state, member->name, member->was);
        if (type->kind == ENT_KIND_ENUM)
            ent_append_uint(&state->out, member->value.u, type->size);
        else
            write_type(state, member->type);
    }
}

static void write_what_code_holds(describer *state, const ent_type *type)
{
    ent_append_uint(&state->out, type->flags & (ENT_TYPE_ANGLE | ENT_TYPE_CLAMPED), 1);
    write_text(state, type->name);
    for (ent_writer attempt = {0}; type->defaults && ent_append_attempt(&state->out, &attempt);)
        ent_write_value(&attempt, type, type->defaults, false);
}

static void write_type(describer *state, const ent_type *type)
{
    ent_growing_writer *out = &state->out;
    if (!type) {
        ent_append_uint(out, ENT_DESCRIBED_NOTHING, 1);
        return;
    }
    uint32_t earlier = ent_table_get(&state->types, (uintptr_t)type);
    if (earlier) {
        ent_append_uint(out, ENT_DESCRIBED_EARLIER, 1);
        ent_append_varint(out, earlier - 1);
        return;
    }

    if (state->form == FOR_RELOADS)
        write_what_code_holds(state, type);
    bool has_fallbacks = type->fallbacks && state->form != FOR_WIRE_VERSION_1;
    ent_append_uint(out, type->kind + (has_fallbacks ? (uint32_t)ENT_DESCRIBED_FALLBACKS : 0), 1);
    if (type->kind >= ENT_KIND_VECTOR && type->kind <= ENT_KIND_MAP)
        ent_append_varint(out, type->count);
    if (type->members) {
        write_members(state, type);
        for (uint32_t i = 0; has_fallbacks && i < type->member_count; i++)
            ent_append_varint(out, type->fallbacks[i]);
        remember(state, type);
    } else if (type->kind == ENT_KIND_MAP) {
        write_type(state, ent_map_key_type(type));
        write_type(state, ent_map_value(type)->type);
    } else if (type->item) {
        write_type(state, type->item);
    } else if (type->scalar != ENT_KIND_BOOL) {
        write_number_type(state, type);
    }
}

static uint32_t count_properties(const describer *state, const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->property_count; i++)
        count += is_described(state, layout->properties[i].alias);
    return count;
}

static uint32_t count_methods(const describer *state, const ent_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->method_count; i++)
        count += is_described(state, layout->methods[i].alias);
    return count;
}

/* To its reader it is then a prefab. A child only appends, so the counts tell. */
static bool adds_nothing(const describer *state, const ent_layout *layout, const ent_layout *parent)
{
    return layout == parent ||
           (count_properties(state, layout) == count_properties(state, parent) &&
            count_methods(state, layout) == count_methods(state, parent));
}

static void write_properties(describer *state, const ent_layout *layout)
{
    ent_append_varint(&state->out, count_properties(state, layout));
    for (uint32_t i = 0; i < layout->property_count; i++) {
        const ent_property *property = &layout->properties[i];
        if (!is_described(state, property->alias))
            continue;
        write_names(state, property->name, property->was);
        uint32_t flags = state->form == FOR_SERVERS ? property->flags
                                                    : property->flags & ENT_CLIENT_PROPERTY_FLAGS;
        ent_append_varint(&state->out,
                          flags | (uint32_t)property->group << ENT_DESCRIBED_GROUP_SHIFT);
        write_type(state, property->type);
    }
}

static void write_methods(describer *state, const ent_layout *layout)
{
    ent_append_varint(&state->out, count_methods(state, layout));
    for (uint32_t i = 0; i < layout->method_count; i++) {
        const ent_method *method = &layout->methods[i];
        if (!is_described(state, method->alias))
            continue;
        write_names(state, method->name, method->was);
        ent_append_uint(&state->out, method->side, 1);
        uint32_t flags = method->flags & ~(uint32_t)ENT_METHOD_PERSISTENT;
        if (state->form == FOR_SERVERS && method->flags & ENT_METHOD_PERSISTENT)
            flags |= ENT_DESCRIBED_PERSISTENT;
        ent_append_uint(&state->out, flags | (method->reply ? ENT_DESCRIBED_REPLY : 0u), 1);
        /* Written out each time: two methods may or may not share one struct of arguments. */
        if (method->arguments)
            write_members(state, method->arguments);
        else
            ent_append_varint(&state->out, 0);
        if (method->reply)
            write_members(state, method->reply);
    }
}

static void write_entity_type(describer *state, const ent_entity_type *type)
{
    bool has_parent = type->parent && is_described(state, type->parent->alias);
    uint32_t parent =
        !has_parent ? 0
                    : 1u + (state->form == FOR_SERVERS ? type->parent->index : type->parent->alias);
    write_names(state, type->name, type->was);
    ent_append_varint(&state->out, parent);
    ent_append_varint(&state->out, type->level_count - 1u);
    for (uint32_t i = 0; i + 1 < type->level_count; i++)
        write_text(state, type->levels[i].name);
    bool is_prefab = has_parent && adds_nothing(state, type->layout, type->parent->layout);
    if (has_parent)
        ent_append_uint(&state->out, is_prefab, 1);
    if (is_prefab)
        return;
    write_properties(state, type->layout);
    write_methods(state, type->layout);
}

static bool has_levels_of_parent(const describer *state, const ent_entity_type *type)
{
    const ent_entity_type *parent = type->parent;
    bool has = parent && is_described(state, parent->alias) &&
               parent->level_count == type->level_count &&
               adds_nothing(state, type->layout, parent->layout);
    for (uint32_t i = 0; has && i < type->level_count; i++)
        has = strcmp(type->levels[i].name, parent->levels[i].name) == 0;
    return has;
}

/* For each property, the number of levels that have it. */
static void write_details(describer *state, const ent_entity_type *type)
{
    bool is_as_parent = has_levels_of_parent(state, type);
    ent_append_uint(&state->out, is_as_parent, 1);
    for (uint32_t bit = 0; bit < type->layout->property_count && !is_as_parent; bit++) {
        uint32_t count = 0;
        while (count < type->level_count && ent_mask_has(type->levels[count].mask, bit))
            count++;
        if (is_described(state, type->layout->properties[bit].alias))
            ent_append_uint(&state->out, count, 1);
    }
}

/* Servers that disagreed on these would show a client different things. */
static void write_rules(describer *state, const ent_schema *schema, const ent_entity_type *type)
{
    const ent_layout *layout = type->layout;
    ent_append_varint(&state->out, type->visibility.group);
    ent_append_varint(&state->out, type->visibility.shown_to);
    ent_append_varint(&state->out, type->visibility.hidden);
    for (uint32_t i = 0; i < layout->key_count; i++) {
        ent_append_varint(&state->out, layout->keys[i].bit);
        ent_append_varint(&state->out, layout->keys[i].kind);
        write_text(state, schema->key_kinds[layout->keys[i].kind].name);
    }
}

static ent_status describe(const ent_schema *schema, ent_heap *heap, description_form form,
                           ent_buffer *bytes)
{
    bytes->count = 0;
    describer state = {{heap, *bytes, .status = ENT_OK}, .form = form};
    uint32_t count = 0;
    for (uint32_t i = 0; i < schema->type_count; i++)
        count += is_described(&state, schema->types[i]->alias);
    ent_append_varint(&state.out, count);
    for (uint32_t i = 0; i < schema->type_count && !state.out.status; i++) {
        if (is_described(&state, schema->types[i]->alias))
            write_entity_type(&state, schema->types[i]);
    }
    for (uint32_t i = 0; i < schema->type_count && form != FOR_WIRE_VERSION_1; i++) {
        const ent_entity_type *type = schema->types[i];
        if (is_described(&state, type->alias) && type->level_count > 1)
            write_details(&state, type);
        if (form == FOR_SERVERS)
            write_rules(&state, schema, type);
    }
    ent_table_fini(&state.types, heap);
    *bytes = state.out.bytes;
    return state.out.status;
}

ent_status ent_describe_schema(const ent_schema *schema, ent_heap *heap, ent_buffer *bytes)
{
    return describe(schema, heap, FOR_CLIENTS, bytes);
}

/* It guards against a mistake, not an attacker: a client that lies only misreads. */
static uint64_t fingerprint(const ent_schema *schema, const ent_allocator *allocator,
                            description_form form)
{
    ent_heap heap;
    ent_buffer bytes = {0};
    ent_heap_init(&heap, allocator);
    uint64_t hash = 0;
    if (describe(schema, &heap, form, &bytes) == ENT_OK)
        hash = ent_fnv1a(bytes.items, bytes.count);
    ENT_RELEASE(&heap, &bytes);
    return hash;
}

uint64_t ent_schema_fingerprint(const ent_schema *schema, const ent_allocator *allocator)
{
    return fingerprint(schema, allocator, FOR_CLIENTS);
}

uint64_t ent_server_fingerprint(const ent_schema *schema, const ent_allocator *allocator)
{
    return fingerprint(schema, allocator, FOR_SERVERS);
}

uint64_t ent_version_1_fingerprint(const ent_schema *schema, const ent_allocator *allocator)
{
    return fingerprint(schema, allocator, FOR_WIRE_VERSION_1);
}

uint64_t ent_member_fingerprint(const ent_layout *layout, uint32_t index, ent_heap *heap)
{
    describer state = {{heap, .status = ENT_OK}, .form = FOR_RELOADS};
    if (index < layout->property_count) {
        const ent_property *property = &layout->properties[index];
        const uint32_t rules[] = {property->flags, property->rate, property->group,
                                  property->history};
        for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
            ent_append_varint(&state.out, rules[i]);
        ent_append_uint(&state.out, (ent_number){.f = property->threshold}.u, 8);
        write_text(&state, property->was);
        write_type(&state, property->type);
    } else {
        const ent_method *method = &layout->methods[index - layout->property_count];
        ent_append_uint(&state.out, method->side | (uint32_t)method->flags << 8, 2);
        write_text(&state, method->was);
        write_type(&state, method->arguments);
        write_type(&state, method->reply);
    }
    uint64_t hash = state.out.status ? 0 : ent_fnv1a(state.out.bytes.items, state.out.bytes.count);
    ent_table_fini(&state.types, heap);
    ENT_RELEASE(heap, &state.out.bytes);
    return hash;
}
