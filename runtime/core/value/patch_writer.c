/* Writes a patch from a history. Every value in it is the present one, and every splice has its
 * version, so it also suits a receiver that already has some of it. */
#include "patch.h"

enum {
    SHORT_PATCH_BYTES = 24 /* a patch this short is not compared with the whole value */
};

typedef struct patcher {
    ent_writer *out;
    uint64_t base, version;
    bool is_quantized;
} patcher;

/* What of a node is newer than the base. */
typedef struct changes {
    const ent_stamp_node *node;
    uint32_t mode;
    uint32_t first_splice;
    const ent_stamp *part; /* the next such part, or NULL; */
    ent_stamp_place place; /* and where it is */
} changes;

static changes changes_of(const patcher *self, const ent_stamp *stamp)
{
    const ent_stamp_node *node = stamp->inner;
    if (!node || node->replaced > self->base)
        return (changes){.mode = ENT_PATCH_WHOLE};
    changes found = {node, ENT_PATCH_WHOLE, node->splices.count, NULL, {0, 0}};
    found.part = ent_stamp_set_next(&node->parts, &found.place, self->base);
    while (found.first_splice && node->splices.items[found.first_splice - 1].version > self->base)
        found.first_splice--;
    if (found.first_splice < node->splices.count)
        found.mode = ENT_PATCH_SPLICES;
    else if (found.part)
        found.mode = ENT_PATCH_STEPS;
    return found;
}

static void write_splices(const patcher *self, const changes *found)
{
    const ent_stamp_node *node = found->node;
    uint32_t count = node->splices.count - found->first_splice;
    ent_write_varint(self->out, count * 2 + (found->part != NULL));
    for (uint32_t i = found->first_splice; i < node->splices.count; i++) {
        ent_splice splice = node->splices.items[i];
        uint32_t flags = splice.is_insert | (splice.count > 1 ? ENT_SPLICE_SEVERAL : 0u);
        ent_write_varint(self->out, splice.index << ENT_SPLICE_SHIFT | flags);
        if (splice.count > 1)
            ent_write_varint(self->out, splice.count);
        if (self->version - self->base > 1)
            ent_write_varint(self->out, self->version - splice.version);
    }
}

static void write_key(ent_writer *out, const ent_type *map, ent_key key)
{
    const ent_type *type = ent_map_key_type(map);
    if (type->kind == ENT_KIND_STR) {
        ent_write_varint(out, key.text.size);
        ent_write_bytes(out, key.text.data, key.text.size);
    } else {
        uint64_t bias = ent_kind_is_signed(type->scalar) ? (uint64_t)1 << 63 : 0;
        ent_write_uint(out, key.rank ^ bias, type->size);
    }
}

static void write_part(const patcher *self, changes found, const ent_type *type, const void *value);

static void write_entry(const patcher *self, const ent_stamp *part, ent_key key,
                        const ent_type *type, const ent_slot *map, uint32_t more)
{
    uint32_t index;
    bool is_present = ent_map_search(type, map, key, &index);
    changes inner = changes_of(self, part);
    ent_write_byte(self->out, more | (is_present ? inner.mode : ENT_PATCH_ERASE));
    write_key(self->out, type, key);
    const ent_member *member = ent_map_value(type);
    if (is_present)
        write_part(self, inner, member->type, ent_slot_item(type, map, index) + member->offset);
}

static void write_part(const patcher *self, changes found, const ent_type *type, const void *value)
{
    if (found.mode == ENT_PATCH_WHOLE) {
        ent_write_value(self->out, type, value, self->is_quantized);
        return;
    }
    if (found.mode == ENT_PATCH_SPLICES)
        write_splices(self, &found);
    ent_children children = ent_children_of(type, value);
    for (uint32_t least = 0; found.part && !self->out->status;) {
        const ent_stamp *part = found.part;
        ent_key key = ent_stamp_set_key(&found.node->parts, found.place);
        found.place.item++;
        found.part = ent_stamp_set_next(&found.node->parts, &found.place, self->base);
        uint32_t more = found.part ? ENT_PATCH_MORE : 0, index = (uint32_t)key.rank;
        if (type->kind == ENT_KIND_MAP) {
            write_entry(self, part, key, type, value, more);
            continue;
        }
        changes inner = changes_of(self, part);
        ent_write_varint(self->out, (index - least) << ENT_PATCH_SHIFT | more | inner.mode);
        write_part(self, inner, ent_child_type(&children, index), ent_child(&children, index));
        least = index + 1;
    }
}

/* About how many bytes the value takes on the wire. It stops counting at `limit`. */
static size_t estimate_size(const ent_type *type, const void *value, size_t limit)
{
    if (ent_type_is_string(type))
        return (size_t)ent_string_view(type, value).size + 1;
    if (!ent_type_is_composite(type))
        return type->size;
    ent_children children = ent_children_of(type, value);
    size_t size = type->kind != ENT_KIND_STRUCT && type->kind != ENT_KIND_ARRAY;
    if (children.count >= limit)
        return limit;
    for (uint32_t i = 0; i < children.count && size < limit; i++)
        size += estimate_size(ent_child_type(&children, i), ent_child(&children, i), limit - size);
    return size;
}

/* Puts the head and the versions before the body, which runs from `start` to the writer's place. */
static void put_head_before(const patcher *self, uint8_t *start, uint32_t mode)
{
    uint8_t bytes[3 * ENT_MAX_VARINT_BYTES];
    ent_writer head = {bytes, bytes, bytes + sizeof bytes, ENT_OK};
    uint64_t size = (uint64_t)(self->out->at - start), span = self->version - self->base;
    ent_write_varint(&head, size << ENT_PATCH_SHIFT | ENT_PATCH_VERSIONED | mode);
    ent_write_varint(&head, self->version * 2 + (span != 1));
    if (span != 1)
        ent_write_varint(&head, span);
    size_t head_size = (size_t)(head.at - bytes);
    if (self->out->status || !ent_write_space(self->out, head_size))
        return;
    memmove(start + head_size, start, (size_t)size);
    memcpy(start, bytes, head_size);
}

/* False, having written nothing, if the value should go whole. A patch that overflows the writer is
 * longer than any value that fits, so the choice does not depend on the room. */
static bool write_changes(const patcher *self, const ent_history *history, const ent_type *type,
                          const void *value)
{
    ent_writer *out = self->out;
    uint8_t *start = out->at;
    if (!history || history->root.changed <= self->base) {
        put_head_before(self, start, ENT_PATCH_STEPS);
        return true;
    }
    changes found = changes_of(self, &history->root);
    if (found.mode == ENT_PATCH_WHOLE)
        return false;
    write_part(self, found, type, value);
    size_t size = (size_t)(out->at - start);
    if (size > SHORT_PATCH_BYTES && estimate_size(type, value, size) < size) {
        out->at = start;
        out->status = ENT_OK;
        return false;
    }
    put_head_before(self, start, found.mode);
    return true;
}

static void write_whole_head(ent_writer *out, uint64_t version)
{
    ent_write_byte(out, version ? ENT_PATCH_VERSIONED : ENT_PATCH_WHOLE);
    if (version)
        ent_write_varint(out, version);
}

static void write_property(patcher *self, const ent_entity *entity, uint32_t bit,
                           const ent_history *history, bool has_base)
{
    const ent_property *property = &entity->type->layout->properties[bit];
    const void *value = ent_get(entity, property);
    if (self->out->status)
        return;
    self->version = history ? history->latest.number : 0;
    if (has_base && (history || ent_history_is_complete(entity, bit)) &&
        write_changes(self, history, property->type, value))
        return;
    write_whole_head(self->out, self->version);
    ent_write_value(self->out, property->type, value, self->is_quantized);
}

static const ent_history *history_of(const ent_entity *entity, uint32_t bit)
{
    return ent_history_is_kept(entity, bit) ? ent_history_find(entity, bit) : NULL;
}

void ent_write_patch(ent_writer *out, const ent_entity *entity, uint32_t bit, uint64_t since,
                     bool is_quantized)
{
    const ent_history *history = history_of(entity, bit);
    patcher self = {out, .is_quantized = is_quantized};
    if (history && since)
        self.base = ent_history_version_at(history, since);
    write_property(&self, entity, bit, history, since != 0);
}

void ent_write_whole_head(ent_writer *out, const ent_entity *entity, uint32_t bit)
{
    const ent_history *history = history_of(entity, bit);
    write_whole_head(out, history ? history->latest.number : 0);
}

void ent_write_patch_from(ent_writer *out, const ent_entity *entity, uint32_t bit, uint64_t version)
{
    write_property(&(patcher){out, .base = version}, entity, bit, history_of(entity, bit), true);
}
