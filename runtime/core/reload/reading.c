/* Reads a file of prefabs, and names the first thing in it that only new code could bring. */
#include "reading.h"

#include "evolve/description.h"
#include "prefab_file.h"
#include "value/value_codec.h"

#include <stdio.h>

enum {
    MAX_NAME_BYTES = 1024, /* of a member, in full */
    SHOWN_NAME_BYTES = 80
};

static ent_bytes name_of(const char *name)
{
    return ent_bytes_of(name, strlen(name));
}

static bool is_named(ent_bytes name, const char *text)
{
    return strlen(text) == name.size && memcmp(text, name.data, name.size) == 0;
}

static ent_bytes read_name(ent_reader *in)
{
    uint32_t size = ent_read_count(in, MAX_NAME_BYTES);
    const uint8_t *chars = ent_read_bytes(in, size);
    return chars ? ent_bytes_of(chars, size) : name_of("");
}

static int shown_size(ent_bytes name)
{
    return name.size < SHOWN_NAME_BYTES ? (int)name.size : SHOWN_NAME_BYTES;
}

/* `member` may be empty. */
static void refuse(ent_prefab_reading *self, ent_bytes type, ent_bytes member, const char *change)
{
    if (self->in.status)
        return;
    ent_read_fail(&self->in, ENT_ERR_INCOMPATIBLE);
    snprintf(self->report->message, sizeof self->report->message,
             "%.*s%s%.*s %s, which needs a new build of the server", shown_size(type),
             (const char *)type.data, member.size ? "." : "", shown_size(member),
             (const char *)member.data, change);
}

static void refuse_type(ent_prefab_reading *self, ent_bytes type, const char *change)
{
    refuse(self, type, name_of(""), change);
}

/* ---- Members ---- */

/* The reader is a copy, which stands before `count` members. */
static bool lists_member(ent_reader in, uint32_t count, const char *name)
{
    for (; count && !in.status; count--) {
        if (is_named(read_name(&in), name))
            return true;
        ent_read_bytes(&in, ENT_PREFAB_HASH_BYTES);
    }
    return false;
}

static bool has_member(const ent_layout *layout, ent_bytes name)
{
    for (uint32_t i = 0; i < ent_member_count(layout); i++) {
        if (is_named(name, ent_member_name(layout, i)))
            return true;
    }
    return false;
}

/* The members are not the same, in the same order. A new type can move one, as can an attribute. */
static void refuse_members(ent_prefab_reading *self, const ent_listed_type *type, ent_reader start,
                           uint32_t count, ent_bytes first_to_differ)
{
    const ent_layout *layout = type->built->layout;
    for (uint32_t i = 0; i < ent_member_count(layout) && !self->in.status; i++) {
        if (!lists_member(start, count, ent_member_name(layout, i)))
            refuse(self, type->name, name_of(ent_member_name(layout, i)), "is gone");
    }
    for (uint32_t i = 0; i < count && !start.status && !self->in.status; i++) {
        ent_bytes name = read_name(&start);
        uint64_t hash = ent_read_uint(&start, ENT_PREFAB_HASH_BYTES);
        uint32_t at = 0;
        while (at < ent_member_count(layout) &&
               !(is_named(name, ent_member_name(layout, at)) &&
                 hash == ent_member_fingerprint(layout, at, &self->world->values)))
            at++;
        if (at == ent_member_count(layout) && !start.status)
            refuse(self, type->name, name,
                   has_member(layout, name) ? "has another type or other attributes" : "is new");
    }
    refuse(self, type->name, first_to_differ, "has moved");
}

static void check_members(ent_prefab_reading *self, const ent_listed_type *type)
{
    ent_reader *in = &self->in;
    const ent_layout *layout = type->built->layout;
    uint32_t count = ent_read_count(in, 2 * ENT_MAX_PROPERTIES), same = 0;
    ent_reader start = *in;
    ent_bytes name = name_of("");
    for (; same < count && same < ent_member_count(layout) && !in->status; same++) {
        uint64_t hash = ent_member_fingerprint(layout, same, &self->world->values);
        name = read_name(in);
        if (!ent_require(in, hash != 0, ENT_ERR_MEMORY) ||
            !is_named(name, ent_member_name(layout, same)) ||
            hash != ent_read_uint(in, ENT_PREFAB_HASH_BYTES))
            break;
    }
    if (same < count || same < ent_member_count(layout))
        refuse_members(self, type, start, count, name);
}

/* ---- Types ---- */

static void read_defaults(ent_prefab_reading *self, ent_listed_type *type, bool is_prefab)
{
    ent_reader *in = &self->in;
    ent_world *world = self->world;
    const ent_layout *layout = type->built->layout;
    type->defaults = ent_defaults_create(world, type->built);
    if (!ent_require(in, type->defaults != NULL, ENT_ERR_MEMORY))
        return;
    uint32_t given = ent_read_at_most(in, layout->property_count);
    for (uint32_t bit = 0; bit < layout->property_count && !in->status; bit++) {
        const ent_property *property = &layout->properties[bit];
        void *value = (void *)ent_entity_type_default(&type->defaults->images, property);
        if (given == bit + 1) {
            ent_decoder decoder = ent_decoder_of(in, &world->values, false);
            ent_read_value(&decoder, property->type, value);
            given = ent_read_at_most(in, layout->property_count);
        } else if (ent_require(in, is_prefab, ENT_ERR_MALFORMED)) {
            const void *inherited =
                ent_entity_type_default(&type->parent->defaults->images, property);
            ent_require(in, !ent_value_clone(&world->values, property->type, value, inherited),
                        ENT_ERR_MEMORY);
        }
    }
    if (!in->status && ent_require(in, !given, ENT_ERR_MALFORMED))
        ent_require(in,
                    ent_storage_plan_init(&type->defaults->storage, &world->entities,
                                          &type->defaults->images),
                    ENT_ERR_MEMORY);
}

/* Finds its built type, and sees that it stands where it did. */
static void place_type(ent_prefab_reading *self, ent_listed_type *type, bool is_prefab)
{
    const ent_schema *schema = self->world->def.schema;
    uint32_t index =
        ent_table_get(&self->built_by_name, ent_fnv1a(type->name.data, type->name.size));
    const ent_listed_type *parent = type->parent;
    type->is_added = !index || !is_named(type->name, schema->types[index - 1]->name);
    if (type->is_added && !is_prefab) {
        refuse_type(self, type->name, "is new, and is no prefab");
        return;
    }
    type->built = type->is_added ? parent->built : schema->types[index - 1];
    if (type->is_added)
        return;
    if ((parent && parent->is_added) || type->built->parent != (parent ? parent->built : NULL))
        refuse_type(self, type->name, "has another parent");
    else if (is_prefab && !ent_type_is_prefab(type->built))
        refuse_type(self, type->name, "has lost its own fields and methods");
}

static void read_type(ent_prefab_reading *self)
{
    ent_reader *in = &self->in;
    ent_bytes name = read_name(in);
    uint32_t parent = ent_read_at_most(in, self->types.count);
    uint64_t rules = ent_read_uint(in, ENT_PREFAB_HASH_BYTES),
             key = ent_fnv1a(name.data, name.size);
    bool is_prefab = ent_read_at_most(in, parent != 0);
    if (in->status ||
        !ent_require(in, ent_is_type_name(name) && !ent_table_get(&self->listed_by_name, key),
                     ENT_ERR_MALFORMED))
        return;
    ent_listed_type *type = &self->types.items[self->types.count++];
    *type = (ent_listed_type){name, .parent = parent ? &self->types.items[parent - 1] : NULL};
    ent_table_put(&self->listed_by_name, key, self->types.count);
    uint32_t depth = 0;
    for (const ent_listed_type *above = type->parent; above; above = above->parent)
        depth++;
    if (ent_require(in, depth <= ENT_MAX_DEPTH, ENT_ERR_MALFORMED))
        place_type(self, type, is_prefab);
    if (!in->status && !is_prefab)
        check_members(self, type);
    if (!in->status && rules != ent_rules_fingerprint(type->built))
        refuse_type(self, name,
                    type->is_added ? "is new, and has its own levels or rules on who sees it"
                                   : "has other levels, or other rules on who sees it");
    if (!in->status)
        read_defaults(self, type, is_prefab);
}

/* ---- The file ---- */

static ent_status check_whole(ent_prefab_reading *self, ent_bytes file)
{
    size_t mark_size = strlen(ENT_PREFAB_FILE_MARK), body_size = file.size - ENT_PREFAB_HASH_BYTES;
    const char *fault = "this is not a file that 'entdef prefabs' wrote";
    ent_status status = ENT_ERR_MALFORMED;
    if (file.size > mark_size && memcmp(file.data, ENT_PREFAB_FILE_MARK, mark_size) == 0) {
        bool is_same_form = file.data[mark_size] == ENT_PREFAB_FILE_FORM;
        ent_reader tail = ent_reader_of(file.data + body_size, ENT_PREFAB_HASH_BYTES);
        if (is_same_form && body_size > mark_size &&
            ent_read_uint(&tail, ENT_PREFAB_HASH_BYTES) == ent_fnv1a(file.data, body_size)) {
            self->in = ent_reader_of(file.data + mark_size + 1, body_size - mark_size - 1);
            return ENT_OK;
        }
        fault = is_same_form ? "the file of prefabs is cut short or damaged"
                             : "the file of prefabs is from another version of entdef";
        status = is_same_form ? status : ENT_ERR_VERSION;
    }
    snprintf(self->report->message, sizeof self->report->message, "%s", fault);
    return status;
}

ent_status ent_read_prefabs(ent_prefab_reading *self, ent_bytes file)
{
    const ent_schema *schema = self->world->def.schema;
    ent_heap *heap = &self->world->entities;
    ent_status status = check_whole(self, file);
    if (status)
        return status;
    uint32_t count = ent_read_count(&self->in, ENT_MAX_ENTITY_TYPES);
    if (!ENT_RESERVE(heap, &self->types, count) ||
        !ent_table_reserve(&self->listed_by_name, heap, count) ||
        !ent_table_reserve(&self->built_by_name, heap, schema->type_count))
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->type_count; i++)
        ent_table_put(&self->built_by_name,
                      ent_fnv1a(schema->types[i]->name, strlen(schema->types[i]->name)), i + 1);
    while (self->types.count < count && !self->in.status)
        read_type(self);
    for (uint32_t i = 0; i < schema->type_count && !self->in.status; i++) {
        ent_bytes name = name_of(schema->types[i]->name);
        uint32_t place = ent_table_get(&self->listed_by_name, ent_fnv1a(name.data, name.size));
        if (!place || self->types.items[place - 1].is_added ||
            self->types.items[place - 1].built != schema->types[i])
            refuse_type(self, name, "is gone");
    }
    ent_read_end(&self->in);
    return self->in.status;
}

void ent_prefab_reading_fini(ent_prefab_reading *self)
{
    ent_heap *heap = &self->world->entities;
    for (uint32_t i = 0; i < self->types.count; i++)
        ent_defaults_destroy(self->world, self->types.items[i].defaults);
    ENT_RELEASE(heap, &self->types);
    ent_table_fini(&self->built_by_name, heap);
    ent_table_fini(&self->listed_by_name, heap);
}
