/* Loads ahead for a witness's part of a tick. Nothing here changes any result. */
#include "witness.h"

void ent_load_view(const ent_witness *next)
{
    if (!next)
        return;
    ent_prefetch(next->fringe.items, next->fringe.count * sizeof(uint32_t));
    if (next->probes.count)
        ent_prefetch(next->probes.items, (next->probes.count + ENT_LANES) * sizeof(ent_probe));
}

void ent_load_outbox(const ent_witness *next)
{
    if (!next)
        return;
    ent_prefetch(next->outbox.bytes.items,
                 next->outbox.bytes.count < 2048 ? next->outbox.bytes.count : 2048);
    ENT_PREFETCH(&next->sync->subjects.items[next->owned_slot]);
    ENT_PREFETCH(&next->sync->world->slots.items[next->owned_slot]);
    ENT_PREFETCH(next->used_aliases.items);
}

static void load_entity(const ent_sync *sync, uint32_t slot)
{
    const ent_published *published = sync->subjects.items[slot].published;
    if (published)
        ent_prefetch(published, 128);
    ent_entity_prefetch(ent_sync_entity(sync, slot));
}

void ent_load_owned(const ent_witness *next)
{
    if (!next)
        return;
    const ent_beacon *beacons = next->sync->beacons.items;
    for (uint32_t i = 0; i < next->fringe.count; i++)
        ENT_PREFETCH(&beacons[next->fringe.items[i]]);
    uint64_t news = beacons[next->owned_slot].news;
    if (news && !(news & ENT_NEWS_MOVE && news & ENT_NEWS_FOR_OWNER))
        load_entity(next->sync, next->owned_slot);
}

/* In a crowd nearly all are due, and loading them all at once would only push others out. */
static uint32_t words_to_load(const ent_build *build)
{
    return build->was_behind ? 0 : build->worker->findings.count;
}

void ent_load_due_pairs(const ent_build *build)
{
    const ent_witness *witness = build->witness;
    for (uint32_t word = 0; word < words_to_load(build); word++) {
        for (uint64_t due = build->worker->findings.items[word].due; due; due &= due - 1) {
            uint32_t index = word * 64 + ent_lowest_bit(due);
            uint32_t slot = ent_probe_slot(witness->probes.items[index]);
            ENT_PREFETCH(&witness->pairs.items[index]);
            ENT_PREFETCH(&build->sync->subjects.items[slot]);
            ENT_PREFETCH(&build->sync->world->slots.items[slot]);
        }
    }
}

void ent_load_due_entities(const ent_build *build)
{
    for (uint32_t word = 0; word < words_to_load(build); word++) {
        for (uint64_t due = build->worker->findings.items[word].due; due; due &= due - 1) {
            ent_probe probe = build->witness->probes.items[word * 64 + ent_lowest_bit(due)];
            load_entity(build->sync, ent_probe_slot(probe));
        }
    }
}
