/* A loop over a map keeps a copy of its keys, so that the script may change the map on the way.
 * Each key is eight bytes: a number as it lies in memory, or the size of the text that follows. */
#include "reads.h"

static size_t keys_bytes(ent_script_held map)
{
    const ent_type *key_type = ent_map_key_type(map.type);
    const ent_slot *entries = map.memory;
    size_t bytes = entries->count * sizeof(uint64_t);
    for (uint32_t i = 0; key_type->kind == ENT_KIND_STR && i < entries->count; i++)
        bytes += ent_round8(ent_string_view(key_type, ent_slot_item(map.type, entries, i)).size);
    return bytes;
}

static void copy_keys(ent_script_held map, uint8_t *at)
{
    const ent_type *key_type = ent_map_key_type(map.type);
    const ent_slot *entries = map.memory;
    for (uint32_t i = 0; i < entries->count; i++, at += sizeof(uint64_t)) {
        const uint8_t *entry = ent_slot_item(map.type, entries, i);
        if (key_type->kind != ENT_KIND_STR) {
            memcpy(at, entry, key_type->size);
            continue;
        }
        ent_bytes text = ent_string_view(key_type, entry);
        ent_store_le(at, text.size, sizeof(uint64_t));
        if (text.size)
            memcpy(at + sizeof(uint64_t), text.data, text.size);
        at += ent_round8(text.size);
    }
}

size_t ent_loop_start(ent_run *run, const ent_proxy *proxy, ent_loop *loop, size_t room)
{
    uint32_t count;
    ent_script_held held;
    if (!ent_proxy_items(run, proxy, &held, &count))
        return 0;
    bool is_map = held.type->kind == ENT_KIND_MAP;
    size_t needed = sizeof *loop + (is_map ? keys_bytes(held) : 0);
    if (needed > room)
        return needed;
    *loop = (ent_loop){.count = count};
    if (is_map) {
        copy_keys(held, loop->keys);
        loop->next_key = loop->keys;
    }
    return needed;
}

bool ent_loop_next_key(ent_run *run, const ent_proxy *proxy, ent_loop *loop, ent_script_step *step,
                       ent_datum *key)
{
    if (!ent_script_is_open(run, proxy->script))
        return false;
    const ent_type *key_type = ent_map_key_type(proxy->type);
    const uint8_t *at = loop->next_key;
    loop->next_key += sizeof(uint64_t);
    *step = (ent_script_step){.likely = ++loop->done};
    if (key_type->kind != ENT_KIND_STR) {
        step->index = ent_scalar_load(at, key_type->size);
        ent_script_load_into(proxy->script, key_type, at, key);
        return true;
    }
    size_t size = (size_t)ent_load_le(at, sizeof(uint64_t));
    step->index = size;
    step->key = (const char *)loop->next_key;
    *key = (ent_datum){.form = ENT_FORM_TEXT, .text = {step->key, size}};
    loop->next_key += ent_round8(size);
    return true;
}
