/* One walk over the tables both packs and unpacks, so that the two cannot disagree. In unpacking,
 * the tables are those that the description has just made, and the walk fills them in. */
#include "packed_schema.h"

#include "base/growing_writer.h"
#include "base/table.h"
#include "evolve/description.h"
#include "value/map.h"
#include "value/tables.h"
#include "value/value_codec.h"

#include <entdef/entity.h>

enum {
    FORM = 1,
    MARK_BYTES = sizeof ENT_PACKED_SCHEMA_MARK - 1,
    UNDESCRIBED_FLAGS = ENT_TYPE_ANGLE | ENT_TYPE_CLAMPED
};

typedef struct walk {
    ent_heap *heap;
    ent_growing_writer *out; /* NULL in unpacking */
    ent_unpacked_schema *unpacked;
    ent_reader in; /* it has the failure, in packing too */
    ent_table visited;
} walk;

static uint32_t pass_number(walk *self, uint32_t number, uint32_t most)
{
    if (!self->out)
        return ent_read_at_most(&self->in, most);
    ent_append_varint(self->out, number);
    return number;
}

static void *allocate(walk *self, size_t size)
{
    void *memory = self->in.status ? NULL : ent_arena_alloc(&self->unpacked->arena, size);
    ent_require(&self->in, memory != NULL, ENT_ERR_MEMORY);
    return memory;
}

/* ---- Defaults ---- */

static bool is_zero(const uint8_t *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

/* One value of an image, which starts as `inherited`, or with that NULL as zero. */
static void pass_default(walk *self, const ent_type *type, const void *image, uint32_t offset,
                         const void *inherited)
{
    uint8_t *value = ent_at(image, offset);
    bool differs =
        self->out && !(inherited ? ent_value_equal(type, value, ent_at(inherited, offset))
                                 : is_zero(value, type->size));
    if (!pass_number(self, differs, 1))
        return;
    for (ent_writer attempt = {0}; self->out && ent_append_attempt(self->out, &attempt);)
        ent_write_value(&attempt, type, value, false);
    if (self->out ||
        !ent_require(&self->in, ENT_RESERVE_MORE(self->heap, &self->unpacked->defaults, 1),
                     ENT_ERR_MEMORY))
        return;
    ent_decoder decoder = ent_decoder_of(&self->in, self->heap, false);
    ent_read_value(&decoder, type, memset(value, 0, type->size));
    if (ent_type_is_pooled(type))
        self->unpacked->defaults.items[self->unpacked->defaults.count++] =
            (ent_held_value){type, value};
}

/* ---- Types ---- */

static void pass_type(walk *self, const ent_type *type);

static void pass_members(walk *self, const ent_type *type)
{
    for (uint32_t i = 0; type && i < type->member_count; i++)
        pass_type(self, type->members[i].type);
    if (!type || type->kind != ENT_KIND_STRUCT)
        return;
    if (!self->out)
        ((ent_type *)type)->defaults = allocate(self, type->size);
    for (uint32_t i = 0; i < type->member_count && !self->in.status; i++)
        pass_default(self, type->members[i].type, type->defaults, type->members[i].offset, NULL);
}

/* A description shares the types that have members, and no others. */
static void pass_type(walk *self, const ent_type *type)
{
    if (!type || self->in.status || ent_table_get(&self->visited, (uintptr_t)type))
        return;
    if (type->members) {
        if (ent_require(&self->in,
                        ent_table_reserve(&self->visited, self->heap, self->visited.count + 1),
                        ENT_ERR_MEMORY))
            ent_table_put(&self->visited, (uintptr_t)type, 1);
        pass_members(self, type);
    } else if (type->kind == ENT_KIND_MAP) {
        pass_type(self, ent_map_key_type(type));
        pass_type(self, ent_map_value(type)->type);
    } else if (type->item) {
        pass_type(self, type->item);
    } else if (type->flags & ENT_TYPE_RANGED) {
        uint32_t flags = pass_number(self, type->flags & UNDESCRIBED_FLAGS, UNDESCRIBED_FLAGS);
        if (!self->out)
            ((ent_type *)type)->flags |= flags & UNDESCRIBED_FLAGS;
    }
}

/* ---- Entities ---- */

static void pass_layout(walk *self, const ent_layout *layout)
{
    uint32_t size = pass_number(self, layout->block_size, ENT_MAX_BLOCK_BYTES), end = 0;
    if (!self->out)
        ((ent_layout *)layout)->block_size = size;
    for (uint32_t i = 0; i < layout->property_count; i++) {
        ent_property *property = (ent_property *)&layout->properties[i];
        uint32_t offset = pass_number(self, (uint32_t)(property->at - ENT_BLOCK_AT), size);
        uint32_t rate = pass_number(self, property->rate, ENT_MAX_RATE);
        ent_require(&self->in, offset >= end && offset % property->type->align == 0,
                    ENT_ERR_MALFORMED);
        end = offset + property->type->size;
        pass_type(self, property->type);
        if (self->out)
            continue;
        property->at = (int32_t)(ENT_BLOCK_AT + offset);
        property->rate = (uint16_t)rate;
    }
    ent_require(&self->in, end <= size, ENT_ERR_MALFORMED);
    for (uint32_t i = 0; i < layout->method_count; i++) {
        pass_members(self, layout->methods[i].arguments);
        pass_members(self, layout->methods[i].reply);
    }
}

/* A prefab is packed as what it changes. */
static void pass_entity_type(walk *self, const ent_entity_type *type)
{
    const ent_layout *layout = type->layout;
    bool is_prefab = type->parent && type->parent->layout == layout;
    const void *inherited = is_prefab ? type->parent->block_defaults : NULL;
    if (!is_prefab)
        pass_layout(self, layout);
    if (!self->out && !is_prefab)
        ((ent_layout *)layout)->name = type->name;
    void *image = self->out || !layout->block_size ? NULL : allocate(self, layout->block_size);
    if (image)
        ((ent_entity_type *)type)->block_defaults =
            inherited ? memcpy(image, inherited, layout->block_size) : image;
    for (uint32_t i = 0; i < layout->property_count && !self->in.status; i++)
        pass_default(self, layout->properties[i].type, type->block_defaults,
                     (uint32_t)(layout->properties[i].at - ENT_BLOCK_AT), inherited);
}

static ent_status pass_schema(walk *self, const ent_schema *schema)
{
    for (uint32_t i = 0; i < schema->type_count && !self->in.status; i++)
        pass_entity_type(self, schema->types[i]);
    ent_table_fini(&self->visited, self->heap);
    return self->in.status;
}

ent_status ent_pack_schema(const ent_schema *schema, ent_heap *heap, ent_buffer *bytes)
{
    ent_buffer description = {0};
    bytes->count = 0;
    ent_growing_writer out = {heap, *bytes,
                              .status = ent_describe_schema(schema, heap, &description)};
    ent_append_bytes(&out, ENT_PACKED_SCHEMA_MARK, MARK_BYTES);
    ent_append_uint(&out, FORM, 1);
    ent_append_sized(&out, description.items, description.count);
    ENT_RELEASE(heap, &description);
    ent_status status = pass_schema(&(walk){heap, .out = &out}, schema);
    *bytes = out.bytes;
    return status ? status : out.status;
}

ent_status ent_unpack_schema(ent_unpacked_schema *unpacked, const void *bytes, size_t size)
{
    walk self = {unpacked->arena.heap, .unpacked = unpacked, .in = ent_reader_of(bytes, size)};
    const uint8_t *mark = ent_read_bytes(&self.in, MARK_BYTES);
    if (!mark || memcmp(mark, ENT_PACKED_SCHEMA_MARK, MARK_BYTES) != 0)
        return ENT_ERR_MALFORMED;
    ent_require(&self.in, ent_read_byte(&self.in) == FORM, ENT_ERR_VERSION);
    uint32_t described_size = ent_read_count(&self.in, UINT32_MAX);
    const uint8_t *described = ent_read_bytes(&self.in, described_size);
    if (self.in.status)
        return self.in.status;
    ent_reader description = ent_reader_of(described, described_size);
    ent_schema *schema = (ent_schema *)ent_read_description(&description, &unpacked->arena);
    if (!schema)
        return description.status;
    schema->fingerprint = ent_fnv1a(described, described_size);
    if (!pass_schema(&self, schema) && ent_read_end(&self.in))
        unpacked->schema = schema;
    return self.in.status;
}

void ent_unpacked_schema_fini(ent_unpacked_schema *unpacked)
{
    ent_heap *heap = unpacked->arena.heap;
    for (uint32_t i = 0; i < unpacked->defaults.count; i++)
        ent_value_free(heap, unpacked->defaults.items[i].type, unpacked->defaults.items[i].value);
    ENT_RELEASE(heap, &unpacked->defaults);
    ent_arena_clear(&unpacked->arena);
}
