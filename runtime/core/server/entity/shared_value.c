/* Makes, finds and frees shared values. */
#include "shared_value.h"

enum {
    MAX_FRAME_HEAD = 4 /* its kind, and a varint */
};

static uint64_t hash_of(const ent_value_key *key)
{
    uint64_t hash = ent_hash_step(ent_hash_step(ENT_HASH_START, key->id), key->since);
    return ent_hash_step(hash, (uint64_t)key->slot << 32 | (uint32_t)key->alias << 16 |
                                   key->packet_bytes);
}

static ent_shared_value *find(const ent_value_set *set, const ent_value_key *key)
{
    uint32_t place = ent_table_get(&set->place_by_hash, hash_of(key));
    ent_shared_value *value = place ? set->values.items[place - 1] : NULL;
    return value && memcmp(&value->key, key, sizeof *key) == 0 ? value : NULL;
}

static bool reserve(ent_value_set *set, size_t more)
{
    return ENT_RESERVE_MORE(set->heap, &set->values, more) &&
           ent_table_reserve(&set->place_by_hash, set->heap, set->values.count + more);
}

static void add(ent_value_set *set, ent_shared_value *value)
{
    set->values.items[set->values.count++] = value;
    ent_table_put(&set->place_by_hash, hash_of(&value->key), set->values.count);
    set->use.bytes += value->allocated_bytes;
    if (set->use.bytes > set->use.peak_bytes)
        set->use.peak_bytes = set->use.bytes;
}

/* Empties the set, and returns how many values lie in its array still. */
static uint32_t take_all(ent_value_set *set)
{
    uint32_t count = set->values.count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = hash_of(&set->values.items[i]->key);
        if (ent_table_get(&set->place_by_hash, hash))
            ent_table_remove(&set->place_by_hash, hash);
    }
    set->values.count = 0;
    set->use.bytes = 0;
    return count;
}

static void free_value(const ent_value_set *set, ent_shared_value *value)
{
    ent_object_free(set->heap->allocator, value, value->allocated_bytes);
}

static uint32_t chunk_of(const ent_value_key *key)
{
    return key->packet_bytes - MAX_FRAME_HEAD;
}

ent_value_frame ent_value_frame_at(const ent_shared_value *value, uint32_t offset)
{
    uint32_t chunk = chunk_of(&value->key), nth = offset / chunk, left = value->size - nth * chunk;
    uint32_t size = left < chunk ? left : chunk, head_size = 1 + ent_varint_size(size);
    size_t stride = (size_t)1 + ent_varint_size(chunk) + chunk;
    return (ent_value_frame){value->frames + nth * stride, head_size + size, head_size,
                             offset % chunk};
}

static ent_shared_value *make(ent_value_sharer *sharer, const ent_value_key *key, ent_bytes bytes,
                              uint64_t tick)
{
    uint32_t chunk = chunk_of(key);
    size_t room = bytes.size + ((size_t)bytes.size / chunk + 1) * MAX_FRAME_HEAD;
    ent_shared_value *value =
        reserve(&sharer->made, 1)
            ? ent_object_alloc(&sharer->made.heap->allocator, sizeof *value + room)
            : NULL;
    if (!value)
        return NULL;
    *value = (ent_shared_value){*key, tick, tick, sizeof *value + room, bytes.size};
    ent_writer out = ent_writer_of(value->frames, room);
    for (uint32_t at = 0; at < bytes.size; at += chunk) {
        uint32_t size = bytes.size - at < chunk ? bytes.size - at : chunk;
        ent_write_byte(&out, ENT_MESSAGE_FRAGMENT);
        ent_write_varint(&out, size);
        ent_write_bytes(&out, bytes.data + at, size);
    }
    ENT_ASSERT(!out.status);
    add(&sharer->made, value);
    return value;
}

void ent_value_is_needed(ent_value_sharer *sharer, ent_shared_value *value)
{
    if (ENT_RESERVE_MORE(sharer->made.heap, &sharer->needed, 1))
        sharer->needed.items[sharer->needed.count++] = value;
    else
        sharer->has_unlisted = true;
}

/* An entity that no view holds has no stamps, and one that has come back has new ones. What only
 * an owner sees is not stamped while there is none. */
static bool is_current(const ent_shared_value *value, const ent_update *update)
{
    const ent_tick_stamp *stamps = update->source->published;
    uint64_t age = update->tick - value->made_tick;
    return stamps && age < UINT16_MAX &&
           ent_mask_has(ent_widest_class(update->type)->mask, value->key.alias) &&
           !ent_changed_within(stamps[value->key.alias], update->tick, (uint32_t)age);
}

bool ent_sharer_encode(ent_value_sharer *sharer, const ent_update *update, uint32_t alias)
{
    ent_growing_writer *out = &sharer->scratch;
    out->status = ENT_OK;
    out->bytes.count = 0;
    for (ent_writer attempt = {0}; ent_append_attempt(out, &attempt);)
        ent_write_update_value(&attempt, update, alias);
    return !out->status;
}

ent_shared_value *ent_share_property(ent_value_sharer *sharer, const ent_update *update,
                                     uint32_t alias, uint32_t packet_bytes)
{
    uint32_t wait = ent_update_wait(update, alias);
    const ent_sync_field *field = &update->type->fields[alias];
    ent_value_key key = {
        update->source->entity->id,
        field->is_patched ? ent_patch_base(field, update->tick, wait, update->ignores_rates) : 0,
        update->source->entity->slot, (uint16_t)alias, (uint16_t)packet_bytes};
    ent_shared_value *value = find(sharer->common, &key);
    if (value && is_current(value, update)) {
        ent_value_is_needed(sharer, value);
        return value;
    }
    value = find(&sharer->made, &key);
    if (value && value->made_tick == update->tick)
        return value;
    if (!ent_sharer_encode(sharer, update, alias))
        return NULL;
    return make(
        sharer, &key,
        (ent_bytes){.data = sharer->scratch.bytes.items, .size = sharer->scratch.bytes.count},
        update->tick);
}

ent_shared_value *ent_share_description(ent_value_sharer *sharer, ent_bytes description,
                                        uint32_t packet_bytes, uint64_t tick)
{
    ent_value_key key = {.packet_bytes = (uint16_t)packet_bytes};
    ent_shared_value *value = find(sharer->common, &key);
    value = value ? value : find(&sharer->made, &key);
    if (!value)
        return make(sharer, &key, description, tick);
    ent_value_is_needed(sharer, value);
    return value;
}

/* Without the memory to move them, the worker's values stay with it until the next time. */
bool ent_values_merge(ent_value_set *common, ent_value_sharer *sharer, uint64_t tick)
{
    bool is_whole = !sharer->has_unlisted;
    for (uint32_t i = 0; i < sharer->needed.count; i++)
        sharer->needed.items[i]->needed_tick = tick;
    sharer->needed.count = 0;
    sharer->has_unlisted = false;
    if (sharer->made.values.count && reserve(common, sharer->made.values.count)) {
        for (uint32_t i = 0, count = take_all(&sharer->made); i < count; i++)
            add(common, sharer->made.values.items[i]);
    }
    return is_whole;
}

void ent_values_sweep(ent_value_set *common, uint64_t tick)
{
    for (uint32_t i = 0, count = take_all(common); i < count; i++) {
        ent_shared_value *value = common->values.items[i];
        if (value->needed_tick == tick)
            add(common, value);
        else
            free_value(common, value);
    }
}

void ent_value_set_fini(ent_value_set *set)
{
    for (uint32_t i = 0; i < set->values.count; i++)
        free_value(set, set->values.items[i]);
    ENT_RELEASE(set->heap, &set->values);
    ent_table_fini(&set->place_by_hash, set->heap);
}

void ent_value_sharer_fini(ent_value_sharer *sharer)
{
    ENT_RELEASE(sharer->made.heap, &sharer->needed);
    ENT_RELEASE(sharer->made.heap, &sharer->scratch.bytes);
    ent_value_set_fini(&sharer->made);
}
