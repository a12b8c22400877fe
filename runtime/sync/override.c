/* The caller's say in a view: entities that it shows, hides or lists. */
#include "core/sort.h"
#include "witness.h"

static uint32_t place_of(const ent_witness *witness, uint32_t slot)
{
    uint32_t low = 0, high = witness->overrides.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (witness->overrides.items[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A slot that no tick has covered yet is in its first. */
static uint64_t generation_of(const ent_witness *witness, uint32_t slot)
{
    const ent_sync *sync = witness->sync;
    return slot < sync->tenants.count ? sync->tenants.items[slot].generation : 0;
}

static bool is_about(const ent_witness *witness, const ent_override *override, uint32_t slot)
{
    return override->slot == slot && override->generation == generation_of(witness, slot);
}

int ent_override_level(const ent_witness *witness, const ent_entity *entity)
{
    uint32_t place = place_of(witness, entity->slot);
    if (place == witness->overrides.count ||
        !is_about(witness, &witness->overrides.items[place], entity->slot))
        return ENT_NOT_OVERRIDDEN;
    const ent_override *override = &witness->overrides.items[place];
    if (override->flags & ENT_OVERRIDE_HIDDEN)
        return ENT_LEVEL_UNSEEN;
    if (override->flags & ENT_OVERRIDE_SHOWN)
        return override->shown_level;
    return override->flags ? override->listed_level : ENT_NOT_OVERRIDDEN;
}

void ent_override_prune(ent_witness *witness)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < witness->overrides.count; i++) {
        ent_override override = witness->overrides.items[i];
        const ent_entity *entity = ent_sync_entity(witness->sync, override.slot);
        /* A hidden entity's last calls must not reach the client either. */
        bool matters = ent_entity_is_alive(entity) || override.flags & ENT_OVERRIDE_HIDDEN;
        if (override.flags && matters && is_about(witness, &override, override.slot))
            witness->overrides.items[kept++] = override;
    }
    witness->overrides.count = kept;
}

static bool is_valid(const ent_witness *witness, const ent_entity *entity, int level)
{
    return ent_entity_is_alive(entity) && entity->world == witness->sync->world &&
           level >= ENT_LEVEL_BY_DISTANCE;
}

static int8_t narrow(int level)
{
    return (int8_t)(level < ENT_MAX_LEVELS ? level : ENT_MAX_LEVELS);
}

/* The entity's override, made if need be. There must be room for one more. */
static ent_override *override_of(ent_witness *witness, const ent_entity *entity)
{
    uint32_t place = place_of(witness, entity->slot), after = witness->overrides.count - place;
    ent_override *override = &witness->overrides.items[place];
    if (!after || override->slot != entity->slot) {
        memmove(override + 1, override, after * sizeof *override);
        witness->overrides.count++;
    } else if (is_about(witness, override, entity->slot)) {
        return override;
    }
    *override = (ent_override){generation_of(witness, entity->slot), .slot = entity->slot};
    return override;
}

static ent_status set(ent_witness *witness, const ent_entity *entity, uint8_t flag, int level)
{
    if (witness->is_view_away)
        return ENT_ERR_READ_ONLY;
    if (!is_valid(witness, entity, level))
        return ENT_ERR_ARGUMENT;
    if (!ENT_RESERVE_MORE(&witness->heap, &witness->overrides, 1))
        return ENT_ERR_MEMORY;
    ent_override *override = override_of(witness, entity);
    override->flags = (override->flags & ENT_OVERRIDE_LISTED) | flag;
    override->shown_level = narrow(level);
    witness->needs_refresh = true;
    return ENT_OK;
}

ent_status ent_witness_show(ent_witness *witness, ent_entity *entity, int level)
{
    return set(witness, entity, ENT_OVERRIDE_SHOWN, level);
}

ent_status ent_witness_hide(ent_witness *witness, ent_entity *entity)
{
    return set(witness, entity, ENT_OVERRIDE_HIDDEN, 0);
}

ent_status ent_witness_reset(ent_witness *witness, ent_entity *entity)
{
    return set(witness, entity, 0, 0);
}

ent_status ent_witness_set_view(ent_witness *witness, const ent_sight *sights, size_t count)
{
    if (witness->is_view_away)
        return ENT_ERR_READ_ONLY;
    if (count > ENT_MAX_IN_VIEW)
        return ENT_ERR_LIMIT;
    for (size_t i = 0; i < count; i++) {
        if (!is_valid(witness, sights[i].entity, sights[i].level))
            return ENT_ERR_ARGUMENT;
    }
    size_t key_bytes = 2 * count * sizeof(uint64_t);
    uint64_t *keys = ent_heap_take(&witness->heap, key_bytes);
    bool has_room = keys && ENT_RESERVE_MORE(&witness->heap, &witness->overrides, count);
    if (has_room) {
        for (uint32_t i = 0; i < witness->overrides.count; i++)
            witness->overrides.items[i].flags &= (uint8_t)~ENT_OVERRIDE_LISTED;
        ent_override_prune(witness);
        /* In slot order, each one is added at or near the end. */
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)sights[i].entity->slot << 32 | i;
        ent_sort(keys, keys + count, (uint32_t)count);
        for (size_t i = 0; i < count; i++) {
            const ent_sight *sight = &sights[(uint32_t)keys[i]];
            ent_override *override = override_of(witness, sight->entity);
            override->flags |= ENT_OVERRIDE_LISTED;
            override->listed_level = narrow(sight->level);
        }
        witness->needs_refresh = true;
    }
    ent_heap_give(&witness->heap, keys, key_bytes);
    return has_room ? ENT_OK : ENT_ERR_MEMORY;
}
