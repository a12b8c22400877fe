/* Patches: the changed parts of a composite value, written from its history and read into a copy.
 * Every part is absolute, so a patch also suits a receiver that already has some of it. */
#include "history.h"
#include "protocol.h"

static uint32_t mode_of(const ent_node *node, uint64_t since)
{
    if (node->replaced > since)
        return ENT_PATCH_WHOLE;
    return node->resized > since ? ENT_PATCH_RESIZE : ENT_PATCH_STEPS;
}

static uint32_t next_changed(const ent_node *node, uint32_t index, uint64_t since)
{
    while (index < node->count && node->parts[index].changed <= since)
        index++;
    return index;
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

static void write_node(ent_writer *out, const ent_node *node, const ent_type *type,
                       const void *value, ent_baseline base);

static void write_entry(ent_writer *out, const ent_node *part, const ent_type *type,
                        const ent_slot *map, ent_baseline base, uint32_t more)
{
    uint32_t index;
    bool is_present = ent_map_search(type, map, part->key, &index);
    ent_write_byte(out, more | (is_present ? mode_of(part, base.tick) : ENT_PATCH_ERASE));
    write_key(out, type, part->key);
    const ent_member *member = ent_map_value(type);
    if (is_present)
        write_node(out, part, member->type, ent_slot_item(type, map, index) + member->offset, base);
}

static void write_node(ent_writer *out, const ent_node *node, const ent_type *type,
                       const void *value, ent_baseline base)
{
    if (mode_of(node, base.tick) == ENT_PATCH_WHOLE) {
        ent_write_value(out, type, value, base.is_quantized);
        return;
    }
    ent_children children = ent_children_of(type, value);
    uint32_t next = next_changed(node, 0, base.tick);
    if (mode_of(node, base.tick) == ENT_PATCH_RESIZE)
        ent_write_varint(out, (uint64_t)children.count * 2 + (next < node->count));
    for (uint32_t least = 0; next < node->count && !out->status;) {
        const ent_node *part = &node->parts[next];
        next = next_changed(node, next + 1, base.tick);
        uint32_t more = next < node->count ? ENT_PATCH_MORE : 0, index = (uint32_t)part->key.rank;
        if (type->kind == ENT_KIND_MAP) {
            write_entry(out, part, type, value, base, more);
            continue;
        }
        ent_write_varint(out,
                         (index - least) << ENT_PATCH_GAP_SHIFT | more | mode_of(part, base.tick));
        write_node(out, part, ent_child_type(&children, index), ent_child(&children, index), base);
        least = index + 1;
    }
}

void ent_write_patch(ent_writer *out, const ent_history *history, const ent_type *type,
                     const void *value, ent_baseline base)
{
    if (!history || !base.tick || history->root.changed <= base.tick) {
        ent_write_byte(out, ENT_PATCH_WHOLE);
        ent_write_value(out, type, value, base.is_quantized);
        return;
    }
    ent_write_byte(out, mode_of(&history->root, base.tick));
    write_node(out, &history->root, type, value, base);
}

static bool require(ent_decoder *decoder, bool condition)
{
    return ent_require(decoder->in, condition, ENT_ERR_MALFORMED);
}

static void read_node(ent_decoder *decoder, const ent_type *type, void *value, uint32_t mode);

/* Earlier steps have passed the entries before `*least`. */
static void read_entry(ent_decoder *decoder, const ent_type *type, ent_slot *map, uint32_t mode,
                       ent_temporary *key, uint32_t *least)
{
    const ent_member *member = ent_map_value(type);
    uint32_t index;
    bool is_present = ent_map_search(type, map, ent_entry_key(type, key->value), &index);
    if (!require(decoder, index >= *least))
        return;
    *least = index + (mode != ENT_PATCH_ERASE);
    if (mode == ENT_PATCH_ERASE) {
        ent_slot_close(decoder->heap, type, map, index, is_present);
        return;
    }
    if (!is_present) {
        if (!require(decoder, mode == ENT_PATCH_WHOLE) ||
            !ent_decoder_open(decoder, type, map, index, 1))
            return;
        ent_temporary_swap(key, ent_slot_item(type, map, index));
    }
    read_node(decoder, member->type, ent_slot_item(type, map, index) + member->offset, mode);
}

/* A step may move every later entry. Being few and in order, they cannot make that quadratic. */
static void read_entries(ent_decoder *decoder, const ent_type *type, ent_slot *map)
{
    ent_type roomy = *type; /* an entry may arrive before the one that it displaces has gone */
    roomy.count = 0;
    uint32_t step = ENT_PATCH_MORE, least = 0;
    for (uint32_t count = 0;
         step & ENT_PATCH_MORE && ent_require(decoder->in, count < ENT_MAX_PARTS, ENT_ERR_LIMIT);
         count++) {
        step = ent_read_at_most(decoder->in, ENT_PATCH_MORE | ENT_PATCH_MODE);
        ent_temporary key;
        if (ent_temporary_init(&key, decoder->heap, ent_map_key_type(type)) != ENT_OK)
            ent_read_fail(decoder->in, ENT_ERR_MEMORY);
        else
            ent_read_value(decoder, key.type, key.value);
        if (!decoder->in->status)
            read_entry(decoder, &roomy, map, step & ENT_PATCH_MODE, &key, &least);
        ent_temporary_fini(&key, decoder->heap);
    }
    require(decoder, map->count <= ent_type_bound(type));
}

/* Items from `known` on are new, so each must be sent whole. */
static void read_items(ent_decoder *decoder, const ent_type *type, void *value, uint32_t known,
                       bool has_steps)
{
    ent_children children = ent_children_of(type, value);
    uint64_t step = has_steps ? ENT_PATCH_MORE : 0, index = 0;
    for (; step & ENT_PATCH_MORE; index++) {
        step = ent_read_varint(decoder->in);
        index += step >> ENT_PATCH_GAP_SHIFT;
        uint32_t mode = step & ENT_PATCH_MODE, nth = (uint32_t)index;
        bool is_next_new = index == known && mode == ENT_PATCH_WHOLE;
        if (!require(decoder, index < children.count && (index < known || is_next_new)))
            return;
        known += is_next_new;
        read_node(decoder, ent_child_type(&children, nth), ent_child(&children, nth), mode);
    }
    require(decoder, known >= children.count);
}

static void read_resized(ent_decoder *decoder, const ent_type *type, ent_slot *list)
{
    uint32_t code = ent_read_at_most(decoder->in, ent_type_bound(type) * 2 + 1);
    uint32_t count = code / 2, known = list->count;
    if (count < known)
        ent_slot_close(decoder->heap, type, list, count, known - count);
    else if (count - known > ent_reader_left(decoder->in))
        ent_read_fail(decoder->in, ENT_ERR_TRUNCATED);
    else
        ent_decoder_open(decoder, type, list, known, count - known);
    read_items(decoder, type, list, known, code % 2);
}

static void read_node(ent_decoder *decoder, const ent_type *type, void *value, uint32_t mode)
{
    if (mode == ENT_PATCH_WHOLE) {
        ent_value_free(decoder->heap, type, value);
        ent_read_value(decoder, type, memset(value, 0, type->size));
    } else if (mode == ENT_PATCH_RESIZE && type->kind == ENT_KIND_LIST) {
        read_resized(decoder, type, value);
    } else if (require(decoder, mode == ENT_PATCH_STEPS && ent_type_is_composite(type))) {
        if (type->kind == ENT_KIND_MAP)
            read_entries(decoder, type, value);
        else
            read_items(decoder, type, value, UINT32_MAX, true);
    }
}

void ent_read_patch(ent_decoder *decoder, const ent_type *type, void *value, const void *current)
{
    uint32_t mode = ent_read_byte(decoder->in);
    ent_status status =
        mode == ENT_PATCH_WHOLE ? ENT_OK : ent_value_clone(decoder->heap, type, value, current);
    if (status)
        ent_read_fail(decoder->in, status == ENT_ERR_MEMORY ? status : ENT_ERR_MALFORMED);
    else
        read_node(decoder, type, value, mode);
}
