/* Loads ahead for a witness's part of a tick. Nothing here changes any result. */
#include "witness.h"

enum {
    LOADED_PAGES = 4 /* the processor follows a longer view by itself */
};

void ent_load_lists(const ent_witness *witness)
{
    ENT_PREFETCH(witness->pages.items);
    ent_prefetch(witness->fringe.items, 128);
    ENT_PREFETCH(&witness->sync->subjects[witness->owned_seat]);
    ENT_PREFETCH(&witness->sync->beacons.items[witness->owned_seat]);
}

void ent_load_page(const ent_witness *next, uint32_t number)
{
    if (!next || number >= next->pages.count || number >= LOADED_PAGES)
        return;
    const char *page = (const char *)next->pages.items[number];
#pragma GCC unroll 9
    for (size_t at = 0; at < offsetof(ent_page, pending); at += 64)
        ENT_PREFETCH(page + at);
}

void ent_load_due_pairs(const ent_build *build, uint32_t number)
{
    const ent_sync *sync = build->sync;
    const ent_page *page = build->witness->pages.items[number];
    for (uint64_t due = build->findings[number].due; due; due &= due - 1) {
        uint32_t index = ent_lowest_bit(due), seat = page->pairs[index].seat;
        ENT_PREFETCH(&page->pending[index]);
        ENT_PREFETCH(&sync->subjects[seat]);
        ENT_PREFETCH(&sync->world->slots.items[sync->slots.items[seat]]);
    }
}

void ent_load_due_entities(const ent_build *build, uint32_t number)
{
    const ent_page *page = build->witness->pages.items[number];
    for (uint64_t due = build->findings[number].due; due; due &= due - 1)
        ent_entity_prefetch(ent_seat_entity(build->sync, page->pairs[ent_lowest_bit(due)].seat));
}
