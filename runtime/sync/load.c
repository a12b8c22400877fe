/* Loads ahead for witnesses whose turn is coming. Nothing here changes any result. */
#include "witness.h"

enum {
    LOADED_PAGES = 4
};

ENT_INLINE void load(const void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        ENT_PREFETCH_FAR((const char *)memory + at);
}

void ent_load_witnesses(ent_witness *const *next, size_t count)
{
    if (count < 3)
        return;
    const ent_witness *witness = next[2];
    load(witness, offsetof(ent_witness, calls.incoming) + 48);
    ENT_PREFETCH_FAR(&witness->heap.use);
    witness = next[1];
    ENT_PREFETCH_FAR(witness->pages.items);
    load(witness->fringe.items, witness->fringe.count ? 128 : 0);
    ENT_PREFETCH_FAR(&witness->sync->subjects[witness->owned_seat]);
    ENT_PREFETCH_FAR(&witness->sync->beacons.items[witness->owned_seat]);
    witness = next[0];
    for (uint32_t i = 0; i < witness->pages.count && i < LOADED_PAGES; i++) {
        const ent_page *page = witness->pages.items[i];
        ENT_PREFETCH_FAR(page);
        ENT_PREFETCH_FAR(page->pairs);
    }
}

void ent_load_findings(const ent_build *build, const ent_page *page, const ent_findings *found)
{
    const ent_sync *sync = build->sync;
    for (uint64_t rest = found->shared; rest; rest &= rest - 1) {
        uint32_t index = ent_lowest_bit(rest);
        load(ent_news_of(ent_pair_beacon(sync->beacons.items, &page->pairs[index])->news), 128);
    }
    for (uint64_t rest = found->shared & page->withholding; rest; rest &= rest - 1)
        ENT_PREFETCH_FAR(&page->pending[ent_lowest_bit(rest)]);
    for (uint64_t rest = found->due; rest; rest &= rest - 1) {
        uint32_t index = ent_lowest_bit(rest), seat = page->pairs[index].seat;
        ENT_PREFETCH_FAR(&page->pending[index]);
        ENT_PREFETCH_FAR(&sync->subjects[seat]);
        ENT_PREFETCH_FAR(&sync->entities.items[seat]);
    }
}

void ent_load_entities(const ent_build *build)
{
    for (uint32_t number = 0; number < build->witness->pages.count; number++) {
        const ent_pair *pairs = build->witness->pages.items[number]->pairs;
        for (uint64_t rest = build->findings[number].due; rest; rest &= rest - 1) {
            const ent_entity *entity =
                ent_seat_entity(build->sync, pairs[ent_lowest_bit(rest)].seat);
            ent_entity_load(entity);
        }
    }
}
