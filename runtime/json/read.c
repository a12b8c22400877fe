/* Reads values that hold others: arrays, lists, maps, optionals and structs. */
#include "reader.h"

#include "value/map.h"

const ent_member *ent_json_find_member(ent_names *names, const ent_type *type, const char *name,
                                       uint32_t first)
{
    if (first < type->member_count && strcmp(type->members[first].name, name) == 0)
        return &type->members[first];
    ent_name_list members = ent_name_list_of_members(type);
    uint32_t index = ent_names_find(names, &members, name, false);
    if (index == members.count)
        index = ent_names_find(names, &members, name, true);
    return index < members.count ? &type->members[index] : nullptr;
}

static ent_status unknown_field(ent_json_reader *in, const cJSON *key, const ent_type *type)
{
    ent_json_guess guess = {.wanted = key->string};
    ent_json_offer_members(in, &guess, type);
    return ent_json_unknown(in, ent_json_key_at(key), type->name, "field", &guess);
}

/* A method's argument has no default, so its range may leave out the zero that stands for one. */
static ent_status fill_omitted(ent_json_reader *in, const cJSON *object, const ent_type *type,
                               const ent_member *member, uint8_t *value)
{
    ent_status status = ent_field_init(&in->heap, type, member, value);
    if (status || !(member->type->flags & ENT_TYPE_RANGED) ||
        ent_scalar_is_valid(member->type, value + member->offset))
        return status;
    ent_json_fail(in, ent_json_at(object), ENT_ERR_RANGE, "'%s' is missing", member->name);
    return ent_json_suggest(in, "give it, since zero is outside its range");
}

ent_status ent_json_read_struct(ent_json_reader *in, const cJSON *object,
                                const ent_json_markers *markers, const ent_type *type, void *value)
{
    if (type->member_count > ENT_MAX_PROPERTIES)
        return ENT_ERR_LIMIT;
    uint64_t seen[ENT_MAX_MASK_WORDS];
    memset(seen, 0, ent_mask_words(type->member_count) * sizeof *seen);
    uint32_t index = 0;
    ent_status status = ENT_OK;
    for (const cJSON *key = object->child; !status && (key = ent_json_skip_markers(key, markers));
         key = key->next) {
        const ent_member *member = ent_json_find_member(&in->names, type, key->string, index);
        if (!member)
            return unknown_field(in, key, type);
        index = (uint32_t)(member - type->members);
        if (ent_mask_has(seen, index))
            return ent_json_repeated(in, key);
        ent_mask_add(seen, index++);
        status = ent_json_read_value(in, key, member->type, (uint8_t *)value + member->offset);
    }
    for (uint32_t i = 0; i < type->member_count && !status; i++) {
        if (!ent_mask_has(seen, i))
            status = fill_omitted(in, object, type, &type->members[i], value);
    }
    return status;
}

/* Gives an array, list or map as many items as the node has. */
static ent_status shape_like(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value)
{
    uint32_t count = (uint32_t)cJSON_GetArraySize(node);
    ent_status status = ent_value_shape(&in->heap, type, value, count);
    if (!status || status == ENT_ERR_MEMORY)
        return status;
    bool is_fixed = type->kind == ENT_KIND_ARRAY;
    ent_json_fail(in, ent_json_at(node), status, "%u %s too %s", (unsigned)count,
                  count == 1 ? "item is" : "items are",
                  count < type->count && is_fixed ? "few" : "many");
    return ent_json_suggest(in, "give %s %u", is_fixed ? "exactly" : "at most",
                            (unsigned)ent_type_bound(type));
}

static ent_status read_items(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value)
{
    if (!cJSON_IsArray(node))
        return ent_json_expected(in, node, "an array", "[...]");
    ent_status status = shape_like(in, node, type, value);
    ent_children items = ent_children_of(type, value);
    uint32_t index = 0;
    for (const cJSON *item = node->child; item && !status; item = item->next)
        status = ent_json_read_value(in, item, type->item, ent_child(&items, index++));
    return status;
}

/* Finds, in the text, the second use of a key that the sorted map has twice. */
static ent_status repeated_key(ent_json_reader *in, const cJSON *object, const ent_type *type,
                               const ent_slot *map)
{
    ent_key twice = ent_entry_key(type, map->items);
    for (uint32_t i = 1; i < map->count; i++) {
        ent_key next = ent_entry_key(type, ent_slot_item(type, map, i));
        if (ent_key_compare(twice, next) == 0)
            break;
        twice = next;
    }
    uint32_t uses = 0;
    for (const cJSON *node = object->child; node; node = node->next) {
        uint64_t number = 0;
        ent_key key = {.text = ent_bytes_of(node->string, strlen(node->string))};
        if (ent_map_key_type(type)->kind != ENT_KIND_STR) {
            ent_json_read_key(in, node, ent_map_key_type(type), &number);
            key = ent_entry_key(type, &number);
        }
        if (ent_key_compare(key, twice) == 0 && ++uses == 2)
            return ent_json_repeated(in, node);
    }
    return ENT_ERR_DUPLICATE;
}

static ent_status read_map(ent_json_reader *in, const cJSON *node, const ent_type *type,
                           ent_slot *map)
{
    if (!cJSON_IsObject(node))
        return ent_json_expected(in, node, "an object", "{\"key\": value}");
    const ent_member *held = ent_map_value(type);
    ent_status status = shape_like(in, node, type, map);
    uint32_t index = 0;
    for (const cJSON *item = node->child; item && !status; item = item->next) {
        uint8_t *entry = ent_slot_item(type, map, index++);
        status = ent_json_read_key(in, item, ent_map_key_type(type), entry);
        if (!status)
            status = ent_json_read_value(in, item, held->type, entry + held->offset);
    }
    if (!status && ent_map_sort(type, map))
        return repeated_key(in, node, type, map);
    return status;
}

static ent_status read_optional(ent_json_reader *in, const cJSON *node, const ent_type *type,
                                void *value)
{
    if (cJSON_IsNull(node))
        return ENT_OK;
    ent_value_shape(&in->heap, type, value, 1);
    return ent_json_read_value(in, node, type->item, ent_children_of(type, value).memory);
}

ent_status ent_json_read_value(ent_json_reader *in, const cJSON *node, const ent_type *type,
                               void *value)
{
    char example[96];
    switch (type->kind) {
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
        return read_items(in, node, type, value);
    case ENT_KIND_MAP:
        return read_map(in, node, type, value);
    case ENT_KIND_OPTIONAL:
        return read_optional(in, node, type, value);
    case ENT_KIND_STRUCT:
    case ENT_KIND_VARIANT:
        if (cJSON_IsObject(node) && type->kind == ENT_KIND_STRUCT)
            return ent_json_read_struct(in, node, nullptr, type, value);
        if (cJSON_IsObject(node))
            return ent_json_read_variant(in, node, nullptr, type, value);
        ent_json_print(example, sizeof example, "{\"%s\": %s}", type->members[0].name,
                       type->members[0].type ? "..." : "0");
        return ent_json_expected(in, node, "an object", example);
    default:
        return ent_json_read_scalar(in, node, type, value);
    }
}

ent_status ent_json_read(const ent_type *type, const char *text, size_t size,
                         const ent_json_options *options, ent_json_value *out,
                         ent_json_error *error)
{
    ent_json_reader in;
    ent_status status = ent_json_open(&in, text, size, options);
    *out = (ent_json_value){.type = type, .allocator = in.options.allocator};
    if (status || !type)
        return ent_json_close(&in, status ? status : ENT_ERR_ARGUMENT, error);
    out->value = ent_object_alloc(&out->allocator, type->size);
    status = out->value ? ent_json_read_value(&in, in.root, type, out->value) : ENT_ERR_MEMORY;
    if (status)
        ent_json_value_fini(out);
    return ent_json_close(&in, status, error);
}

/* Each pooled block is one allocation, so any heap on the same allocator can take it back. */
void ent_json_value_fini(ent_json_value *value)
{
    if (!value->value)
        return;
    ent_heap heap;
    ent_heap_init(&heap, &value->allocator);
    ent_value_free(&heap, value->type, value->value);
    ent_heap_fini(&heap);
    ent_object_free(value->allocator, value->value, value->type->size);
    value->value = nullptr;
}
