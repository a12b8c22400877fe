/* One table holds every list's names, and every fact. A key starts from the address of what it is
 * about, and each step of the hash is one to one. So where the keys and the names are equal, the
 * lists are too. */
#include "names.h"

static ent_naming member_naming(const void *items, uint32_t index)
{
    const ent_member *member = (const ent_member *)items + index;
    return (ent_naming){member->name, member->was, 0};
}

static ent_naming property_naming(const void *items, uint32_t index)
{
    const ent_property *property = (const ent_property *)items + index;
    return (ent_naming){property->name, property->was, 0};
}

static ent_naming type_naming(const void *items, uint32_t index)
{
    const ent_entity_type *type = ((const ent_entity_type *const *)items)[index];
    return (ent_naming){type->name, type->was, 0};
}

static ent_naming method_naming(const void *items, uint32_t index)
{
    const ent_method *method = (const ent_method *)items + index;
    return (ent_naming){method->name, method->was, method->side};
}

ent_name_list ent_name_list_of_types(const ent_schema *schema)
{
    return (ent_name_list){type_naming, schema->types, schema->type_count, 0};
}

ent_name_list ent_name_list_of_methods(const ent_layout *layout, ent_side side)
{
    return (ent_name_list){method_naming, layout->methods, layout->method_count, (uint8_t)side};
}

ent_name_list ent_name_list_of_members(const ent_type *type)
{
    return (ent_name_list){member_naming, type->members, type->member_count, 0};
}

ent_name_list ent_name_list_of_properties(const ent_layout *layout)
{
    return (ent_name_list){property_naming, layout->properties, layout->property_count, 0};
}

void ent_names_clear(ent_names *names)
{
    if (!names->entries.items)
        return;
    ent_table_fini(&names->by_key, names->heap);
    ENT_RELEASE(names->heap, &names->entries);
}

static const char hex_digits[] = "0123456789abcdef";

static bool is_hashed(const char *name, size_t size)
{
    return size == ENT_HASHED_NAME_BYTES && name[0] == '#';
}

void ent_hash_name(const char *name, size_t size, char hashed[ENT_HASHED_NAME_BYTES])
{
    if (is_hashed(name, size)) {
        memcpy(hashed, name, size);
        return;
    }
    uint64_t hash = ent_fnv1a(name, size);
    hashed[0] = '#';
    for (size_t i = ENT_HASHED_NAME_BYTES - 1; i > 0; i--, hash /= 16)
        hashed[i] = hex_digits[hash % 16];
}

static bool is_same_name(const char *a, size_t a_size, const char *b, size_t b_size)
{
    if (is_hashed(a, a_size) == is_hashed(b, b_size))
        return a_size == b_size && memcmp(a, b, a_size) == 0;
    char a_hashed[ENT_HASHED_NAME_BYTES], b_hashed[ENT_HASHED_NAME_BYTES];
    ent_hash_name(a, a_size, a_hashed);
    ent_hash_name(b, b_size, b_hashed);
    return memcmp(a_hashed, b_hashed, sizeof a_hashed) == 0;
}

/* A name and its hashed form have one key. */
static uint64_t name_hash(const char *name, size_t size)
{
    if (!is_hashed(name, size))
        return ent_fnv1a(name, size);
    uint64_t hash = 0;
    for (size_t i = 1; i < size; i++)
        hash = hash * 16 + (uint64_t)(name[i] <= '9' ? name[i] - '0' : name[i] - 'a' + 10);
    return hash;
}

static uint64_t name_key(const void *items, uint8_t side, bool is_former, const char *name,
                         size_t size)
{
    uint64_t key = ent_hash_step(0, (uintptr_t)items + (uintptr_t)(2 * side + is_former));
    return ent_hash_step(key, name_hash(name, size));
}

static uint64_t fact_key(const void *a, const void *b)
{
    return ent_hash_step(ent_hash_step(0, (uintptr_t)a), (uintptr_t)b);
}

static bool reserve(ent_names *names, size_t more)
{
    return ENT_RESERVE_MORE(names->heap, &names->entries, more) &&
           ent_table_reserve(&names->by_key, names->heap, names->entries.count + more);
}

static void add(ent_names *names, uint64_t key, const void *about, size_t size, uint32_t value)
{
    names->entries.items[names->entries.count++] =
        (ent_names_entry){about, (uint32_t)size, value, ent_table_get(&names->by_key, key)};
    ent_table_put(&names->by_key, key, names->entries.count);
}

void ent_names_remember(ent_names *names, const void *a, const void *b, uint32_t value)
{
    if (names && reserve(names, 1))
        add(names, fact_key(a, b), b, 0, value);
}

bool ent_names_recall(const ent_names *names, const void *a, const void *b, uint32_t *value)
{
    uint32_t number = names ? ent_table_get(&names->by_key, fact_key(a, b)) : 0;
    if (!number || names->entries.items[number - 1].about != b)
        return false;
    *value = names->entries.items[number - 1].value;
    return true;
}

static bool index_list(ent_names *names, const ent_name_list *list)
{
    const char *word;
    size_t count = (size_t)list->count + 1;
    for (uint32_t i = 0; i < list->count; i++) {
        for (const char *was = list->get(list->items, i).was; ent_next_former_name(&was, &word);)
            count++;
    }
    if (!reserve(names, count))
        return false;
    for (uint32_t i = list->count; i--;) {
        ent_naming item = list->get(list->items, i);
        size_t size = strlen(item.name);
        add(names, name_key(list->items, item.side, false, item.name, size), item.name, size, i);
        while ((size = ent_next_former_name(&item.was, &word)))
            add(names, name_key(list->items, item.side, true, word, size), word, size, i);
    }
    add(names, fact_key(list->items, NULL), NULL, 0, true);
    return true;
}

static bool has_index(ent_names *names, const ent_name_list *list)
{
    return names && list->count > ENT_MAX_SEARCHED_NAMES &&
           (ent_names_recall(names, list->items, NULL, &(uint32_t){0}) || index_list(names, list));
}

static bool has_name(const ent_name_search *each, ent_naming item)
{
    if (item.side != each->list->side)
        return false;
    if (!each->is_former)
        return is_same_name(item.name, strlen(item.name), each->name, each->size);
    const char *word;
    for (size_t size; (size = ent_next_former_name(&item.was, &word));) {
        if (is_same_name(word, size, each->name, each->size))
            return true;
    }
    return false;
}

bool ent_name_search_next(ent_names *names, ent_name_search *each)
{
    const ent_name_list *list = each->list;
    if (!each->is_started && (each->is_indexed = has_index(names, list)))
        each->next =
            ent_table_get(&names->by_key, name_key(list->items, list->side, each->is_former,
                                                   each->name, each->size));
    each->is_started = true;
    while (!each->is_indexed && each->next < list->count) {
        if (has_name(each, list->get(list->items, each->index = each->next++)))
            return true;
    }
    while (each->is_indexed && each->next) {
        const ent_names_entry *entry = &names->entries.items[each->next - 1];
        each->next = entry->next;
        each->index = entry->value;
        if (is_same_name(entry->about, entry->size, each->name, each->size))
            return true;
    }
    return false;
}

uint32_t ent_names_find(ent_names *names, const ent_name_list *list, const char *name,
                        bool is_former)
{
    ent_name_search each = {list, name, strlen(name), .is_former = is_former};
    return ent_name_search_next(names, &each) ? each.index : list->count;
}
