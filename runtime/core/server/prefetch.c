/* Loads ahead for witnesses whose turn is coming. Nothing here changes any result. */
#include "prefetch.h"

enum {
    LOADED_PAGES = 4,
    /* Of a list that is read in order. The processor's own prefetcher takes over after that. */
    LIST_START_BYTES = 2 * ENT_LINE_BYTES,
    USUAL_DELTA_BYTES = 2 * ENT_LINE_BYTES
};

ENT_INLINE void load(const void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += ENT_LINE_BYTES)
        ENT_PREFETCH_FAR((const char *)memory + at);
}

void ent_prefetch_witnesses(ent_witness *const *next, size_t count)
{
    if (count < 3)
        return;
    const ent_witness *witness = next[2];
    load(witness, offsetof(ent_witness, calls.promised_tick));
    ENT_PREFETCH_FAR(&witness->heap.use);
    witness = next[1];
    const ent_view *view = &witness->view;
    const ent_sync_table *table = &witness->sync->table;
    ENT_PREFETCH_FAR(view->pages.items);
    load(view->aoi.candidates.items, view->aoi.candidates.count ? LIST_START_BYTES : 0);
    ENT_PREFETCH_FAR(&table->entities[view->main_index]);
    ENT_PREFETCH_FAR(&table->hots.items[view->main_index]);
    if (witness->sent.words.items) {
        load(witness->sent.packets.items, LIST_START_BYTES);
        load(witness->sent.words.items + witness->sent.first_word, LIST_START_BYTES);
        ENT_PREFETCH_FAR(witness->sent.words.items + witness->sent.words.count);
    }
    load(view->partings.items, view->partings.count * sizeof(ent_parting));
    if (view->overrides.has_new)
        ENT_PREFETCH_FAR(view->overrides.items.items);
    if (view->overrides.has_new_list) {
        load(view->overrides.listed_slots.items,
             view->overrides.listed_slots.count * sizeof(uint32_t));
        load(view->overrides.listed_levels.items, view->overrides.listed_levels.count);
    }
    view = &next[0]->view;
    for (uint32_t i = 0; i < view->pages.count && i < LOADED_PAGES; i++) {
        ENT_PREFETCH_FAR(view->pages.items[i]);
        ENT_PREFETCH_FAR(view->pages.items[i]->scan.indexes);
    }
}

void ent_prefetch_found(const ent_witness *witness, const ent_scan_masks *found)
{
    const ent_sync_table *table = &witness->sync->table;
    const ent_view *view = &witness->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        uint64_t to_copy = table->has_many_deltas ? found[number].shared & ~page->behind : 0;
        for (uint64_t rest = to_copy; rest; rest &= rest - 1) {
            uint32_t index = page->scan.indexes[ent_lowest_bit(rest)];
            load(ent_delta_of(table->hots.items[index].delta), USUAL_DELTA_BYTES);
        }
        if (witness->priority.was_full)
            load(page->since, sizeof page->since);
        /* Under a tight budget most of those that are behind stay so, and loading them all would
         * only push others out. */
        uint64_t to_encode = found[number].due | (witness->priority.was_full ? 0 : page->behind);
        for (uint64_t rest = to_encode; rest; rest &= rest - 1) {
            uint32_t nth = ent_lowest_bit(rest);
            ENT_PREFETCH_FAR(&page->since[nth]);
            ENT_PREFETCH_FAR(&page->entries[nth]);
            ENT_PREFETCH_FAR(&table->entities[page->scan.indexes[nth]]);
        }
    }
}

void ent_prefetch_entities(const ent_witness *witness)
{
    const ent_view *view = &witness->view;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const uint32_t *indexes = view->pages.items[number]->scan.indexes;
        for (uint64_t rest = view->pages.items[number]->irregular; rest; rest &= rest - 1) {
            const ent_sync_entity *source =
                &witness->sync->table.entities[indexes[ent_lowest_bit(rest)]];
            ent_prefetch_values(ent_sync_type_of(&witness->sync->table, source), source, true);
        }
    }
}
