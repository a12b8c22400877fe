/* Reads properties. Every value is built aside first, and all are written together. */
#include "reader.h"

#include <entdef/prefabs.h>

enum {
    FULL_NAME_BYTES = 512 /* two names, a dot and a NUL */
};

typedef struct target {
    ent_json_reader *in;
    ent_entity *entity;
    const ent_layout *layout;
    uint32_t next_bit; /* where the next key most likely is */
    uint64_t seen[ENT_MAX_MASK_WORDS];
} target;

/* Zeroed room for the value of a new write, or NULL. */
static void *add_write(ent_json_reader *in, ent_cursor at)
{
    void *value = ent_arena_alloc(&in->arena, at.type->size);
    if (!value || !ENT_RESERVE_MORE(&in->heap, &in->writes, 1))
        return nullptr;
    in->writes.items[in->writes.count++] = (ent_write){at, value};
    return value;
}

ent_status ent_json_stage(ent_json_reader *in, const cJSON *node, ent_cursor at)
{
    if (at.status || !at.type)
        return at.status ? at.status : ENT_ERR_ARGUMENT;
    if (!ent_is_writable(at.entity, at.bit))
        return ent_json_fail(in, ent_json_at(node), ENT_ERR_READ_ONLY, "this is %s",
                             ent_status_text(ENT_ERR_READ_ONLY));
    void *value = add_write(in, at);
    return value ? ent_json_read_value(in, node, at.type, value) : ENT_ERR_MEMORY;
}

ent_status ent_json_commit(ent_json_reader *in)
{
    return ent_set_all(in->writes.items, in->writes.count);
}

static bool is_in_audience(const target *to, uint32_t bit)
{
    return ent_mask_has(ent_layout_mask(to->layout, to->in->options.audience), bit);
}

/* What follows "GROUP." in a full name, or NULL. With no group it is the whole name. */
static const char *within(const char *full_name, const char *group)
{
    size_t size = group ? strlen(group) : 0;
    if (!group)
        return full_name;
    return strncmp(full_name, group, size) == 0 && full_name[size] == '.' ? full_name + size + 1
                                                                          : nullptr;
}

static const ent_property *find_by_full_name(const target *to, const char *name, size_t size)
{
    ent_name_list properties = ent_name_list_of_properties(to->layout);
    for (int is_former = 0; is_former < 2; is_former++) {
        ent_name_search each = {&properties, name, size, .is_former = is_former};
        while (ent_name_search_next(&to->in->names, &each)) {
            if (is_in_audience(to, each.index))
                return &to->layout->properties[each.index];
        }
    }
    return nullptr;
}

/* The property that is, or else was, GROUP.NAME; or with no group, NAME. */
static const ent_property *find_property(const target *to, const char *group, const char *name)
{
    const ent_property *next =
        to->next_bit < to->layout->property_count ? &to->layout->properties[to->next_bit] : nullptr;
    const char *rest = next ? within(next->name, group) : nullptr;
    if (rest && strcmp(rest, name) == 0 && is_in_audience(to, to->next_bit))
        return next;
    size_t head = group ? strlen(group) + 1 : 0, size = strlen(name);
    char full_name[FULL_NAME_BYTES];
    if (head >= sizeof full_name || size >= sizeof full_name - head)
        return nullptr;
    if (group)
        ((char *)memcpy(full_name, group, head))[head - 1] = '.';
    memcpy(full_name + head, name, size + 1);
    return find_by_full_name(to, full_name, head + size);
}

static ent_naming instance_naming(const void *items, uint32_t index)
{
    return (ent_naming){.name = ((const ent_instance *)items)[index].name};
}

static bool names_instance(const target *to, const cJSON *key)
{
    ent_name_list instances = {instance_naming, to->layout->instances, to->layout->instance_count,
                               0};
    return ent_names_find(&to->in->names, &instances, key->string, false) < instances.count;
}

/* Whether the key is a former name of a component or slot. Its first field mostly shows that. */
static bool names_former_group(const target *to, const cJSON *key)
{
    if (cJSON_IsObject(key) && key->child && find_property(to, key->string, key->child->string))
        return true;
    for (uint32_t bit = 0; bit < to->layout->property_count; bit++) {
        const char *was = to->layout->properties[bit].was, *word;
        while (is_in_audience(to, bit) && ent_next_former_name(&was, &word)) {
            const char *rest = within(word, key->string);
            if (rest && rest <= was)
                return true;
        }
    }
    return false;
}

static ent_status unknown_key(const target *to, const char *group, const cJSON *key)
{
    const ent_layout *layout = to->layout;
    ent_json_guess guess = {.wanted = key->string};
    const char *inside = nullptr; /* a component's field of that name */
    for (uint32_t i = 0; !group && i < layout->instance_count; i++)
        ent_json_offer(to->in, &guess, layout->instances[i].name);
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const char *name = layout->properties[bit].name, *dot = strchr(name, '.');
        if (!is_in_audience(to, bit))
            continue;
        if (group && within(name, group))
            ent_json_offer(to->in, &guess, dot + 1);
        else if (!group && (!dot || strchr(key->string, '.')))
            ent_json_offer(to->in, &guess, name);
        else if (!group && strcmp(dot + 1, key->string) == 0)
            inside = name;
    }
    guess.best = inside ? inside : guess.best;
    return ent_json_unknown(to->in, ent_json_key_at(key), group ? group : to->entity->type->name,
                            "field", &guess);
}

static ent_status stage_property(target *to, const cJSON *key, const ent_property *property)
{
    uint32_t bit = (uint32_t)(property - to->layout->properties);
    if (ent_mask_has(to->seen, bit))
        return ent_json_repeated(to->in, key);
    ent_mask_add(to->seen, bit);
    to->next_bit = bit + 1;
    return ent_json_stage(to->in, key, ent_edit(to->entity, bit));
}

/* Reads the keys of the component or slot named `group`, or if that is NULL of the entity. */
static ent_status stage_keys(target *to, const cJSON *object, const char *group)
{
    if (!cJSON_IsObject(object))
        return ent_json_expected(to->in, object, "an object", "{\"field\": value}");
    ent_status status = ENT_OK;
    for (const cJSON *key = object->child; key && !status; key = key->next) {
        bool is_group = !group && names_instance(to, key);
        const ent_property *property = is_group ? nullptr : find_property(to, group, key->string);
        if (property)
            status = stage_property(to, key, property);
        else if (is_group || (!group && names_former_group(to, key)))
            status = stage_keys(to, key, key->string);
        else
            status = unknown_key(to, group, key);
    }
    return status;
}

static ent_status stage_default(const target *to, const cJSON *object, uint32_t bit)
{
    if (!ent_is_writable(to->entity, bit)) {
        ent_json_fail(to->in, ent_json_at(object), ENT_ERR_READ_ONLY,
                      "'%s' is left out, which resets it, and it is %s",
                      to->layout->properties[bit].name, ent_status_text(ENT_ERR_READ_ONLY));
        return ent_json_suggest(to->in, "read with keep_omitted, or with the audience of one body");
    }
    ent_cursor at = ent_edit(to->entity, bit);
    void *value = at.status ? nullptr : add_write(to->in, at);
    if (!value)
        return at.status ? at.status : ENT_ERR_MEMORY;
    const void *initial =
        ent_world_default(to->entity->world, to->entity->type, &to->layout->properties[bit]);
    return initial ? ent_value_clone(&to->in->heap, at.type, value, initial)
                   : ent_value_init(&to->in->heap, at.type, value);
}

ent_status ent_json_stage_properties(ent_json_reader *in, const cJSON *object, ent_entity *entity,
                                     const ent_instance *instance)
{
    const ent_layout *layout = entity->type->layout;
    uint32_t first = instance ? instance->first_bit : 0;
    uint32_t end = instance ? first + instance->component->property_count : layout->property_count;
    target to = {.in = in, .entity = entity, .layout = layout, .next_bit = first};
    ent_status status = stage_keys(&to, object, instance ? instance->name : nullptr);
    for (uint32_t bit = first; bit < end && !status && !in->options.keep_omitted; bit++) {
        if (!ent_mask_has(to.seen, bit) && is_in_audience(&to, bit))
            status = stage_default(&to, object, bit);
    }
    return status;
}

ent_status ent_json_read_at(ent_cursor at, const char *text, size_t size,
                            const ent_json_options *options, ent_json_error *error)
{
    ent_json_reader in;
    ent_status status = ent_json_open(&in, text, size, options);
    status = status ? status : ent_json_stage(&in, in.root, at);
    return ent_json_close(&in, status ? status : ent_json_commit(&in), error);
}

static ent_status read_properties(ent_entity *entity, const ent_instance *instance,
                                  const char *text, size_t size, const ent_json_options *options,
                                  ent_json_error *error)
{
    ent_json_reader in;
    ent_status status = ent_json_open(&in, text, size, options);
    if (!status)
        status =
            entity ? ent_json_stage_properties(&in, in.root, entity, instance) : ENT_ERR_ARGUMENT;
    return ent_json_close(&in, status ? status : ent_json_commit(&in), error);
}

ent_status ent_json_read_entity(ent_entity *entity, const char *text, size_t size,
                                const ent_json_options *options, ent_json_error *error)
{
    return read_properties(entity, nullptr, text, size, options, error);
}

ent_status ent_json_read_part(ent_part part, const char *text, size_t size,
                              const ent_json_options *options, ent_json_error *error)
{
    const ent_instance *instance = ent_part_instance(part);
    return read_properties(instance ? part.entity : nullptr, instance, text, size, options, error);
}
