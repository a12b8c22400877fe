/* Sleepers have a grid of their own, in which each change looks for them. */
#include "witness.h"

#include "base/sort.h"

#include <math.h>

enum {
    /* Looking for the sleepers near this many changes costs as much as building for one. */
    CHANGES_PER_BUILD = 3,
    FAR_SQUARES = 4 /* a sleeper with a longer reach would make every search slow */
};

static size_t count_changes(const ent_sync *sync)
{
    size_t count;
    ent_world_changes(sync->table.world, &count);
    return count + sync->calls.entries.count;
}

void ent_witness_rouse(ent_witness *witness)
{
    ent_sync *sync = witness->sync;
    ent_sleepers *sleepers = &sync->sleepers;
    if (witness->sleep.grid_place) {
        uint32_t moved = ent_grid_remove(&sleepers->grid, witness->sleep.grid_place);
        if (moved)
            sync->witnesses.items[moved - 1]->sleep.grid_place = witness->sleep.grid_place;
    }
    sleepers->far_count -= witness->sleep.is_light;
    sleepers->bytes -= witness->sleep.bytes;
    if (!--sleepers->count)
        sleepers->reach = sleepers->hysteresis = 0;
    witness->sleep.grid_place = 0;
    witness->sleep.quiet_ticks = 0;
    witness->sleep.is_light = false;
    ENT_ASSERT(sync->awake.count < sync->awake.capacity);
    sync->awake.items[sync->awake.count++] = witness;
    witness->sleep.awake_place = sync->awake.count;
}

static void wake_all(ent_sync *sync)
{
    for (uint32_t i = 0; i < sync->witnesses.count && sync->sleepers.count; i++)
        ent_witness_wake(sync->witnesses.items[i]);
}

static float reach_of(const ent_sync *sync, uint32_t index)
{
    const ent_sync_table *table = &sync->table;
    const ent_sync_type *type = ent_sync_type_of(table, &table->entities[index]);
    if (!type || !(type->view_radius > 0))
        return sync->sleepers.reach;
    return (type->view_radius + sync->sleepers.hysteresis + ent_ranged_margin(table)) * 1.01f;
}

static void wake_near(ent_sync *sync, uint32_t slot)
{
    const ent_sync_table *table = &sync->table;
    ent_viewer *viewer = &sync->workers->viewer;
    uint32_t index = table->indexes.items[slot];
    const ent_sync_hot *hot = &table->hots.items[index];
    if (table->owners.items[slot].owner)
        ent_witness_wake(ent_witness_of_view(table->owners.items[slot].owner));
    if (ent_always_seen_has(&table->globals, index) || ent_always_seen_has(&table->shown, index))
        wake_all(sync);
    if (isnan(hot->x))
        return;
    ent_grid_query query = {
        {.x = hot->x, .z = hot->z}, table->entities[index].space, reach_of(sync, index), 0};
    viewer->found.count = 0;
    if (!ent_grid_find(&sync->sleepers.grid, &table->scanner, &query, viewer->heap, &viewer->found))
        wake_all(sync);
    for (uint32_t i = 0; i < viewer->found.count; i++)
        ent_witness_wake(sync->witnesses.items[viewer->found.items[i] - 1]);
}

void ent_sleepers_wake(ent_sync *sync)
{
    const ent_sleepers *sleepers = &sync->sleepers;
    const ent_call_outbox *calls = &sync->calls;
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->table.world, &count);
    if (count_changes(sync) > (size_t)CHANGES_PER_BUILD * sleepers->count)
        wake_all(sync);
    for (uint32_t i = 0; count_changes(sync) && sleepers->far_count; i++) {
        if (sync->witnesses.items[i]->sleep.is_light)
            ent_witness_rouse(sync->witnesses.items[i]);
    }
    for (size_t i = 0; i < count && sleepers->count; i++)
        wake_near(sync, changes[i]->slot);
    for (uint32_t i = 0; i < calls->entries.count && sleepers->count; i++)
        wake_near(sync, ent_call_outbox_at(calls, i)->slot);
}

/* Finds it a place from which a change will wake it. False if it had better stay awake. */
static bool find_bed(ent_sync *sync, ent_witness *witness, bool is_still)
{
    ent_sleepers *sleepers = &sync->sleepers;
    const ent_aoi *aoi = &witness->view.aoi;
    float reach = ent_aoi_reach(aoi);
    bool has_area = (aoi->radius > 0 || sync->table.has_view_radii) && !isnan(aoi->center.x);
    if (ent_overrides_reach_far(&witness->view.overrides) ||
        (has_area && reach * sleepers->grid.squares_per_unit > (float)FAR_SQUARES)) {
        sleepers->far_count += witness->sleep.is_light = is_still;
        return is_still;
    }
    if (!has_area)
        return true;
    witness->sleep.grid_place =
        ent_grid_add(&sleepers->grid, aoi->space, aoi->center.x, aoi->center.z, witness->place + 1);
    sleepers->reach = reach > sleepers->reach ? reach : sleepers->reach;
    if (aoi->hysteresis > sleepers->hysteresis)
        sleepers->hysteresis = aoi->hysteresis;
    return witness->sleep.grid_place != 0;
}

static void put_to_sleep(ent_sync *sync, ent_witness *witness)
{
    ent_witness *last = sync->awake.items[--sync->awake.count];
    last->sleep.awake_place = witness->sleep.awake_place;
    sync->awake.items[last->sleep.awake_place - 1] = last;
    witness->sleep.awake_place = 0;
    sync->sleepers.count++;
    sync->sleepers.bytes += witness->sleep.bytes = ent_witness_bytes(witness);
}

void ent_sleepers_add_drowsy(ent_sync *sync)
{
    ent_worker *end = sync->workers + sync->worker_count;
    size_t changes = count_changes(sync), total = sync->sleepers.count;
    for (const ent_worker *worker = sync->workers; worker < end; worker++)
        total += worker->drowsy.count;
    for (ent_worker *worker = sync->workers; worker < end; worker++) {
        for (uint32_t i = 0; i < worker->drowsy.count && changes <= CHANGES_PER_BUILD * total;
             i++) {
            if (find_bed(sync, worker->drowsy.items[i], !changes))
                put_to_sleep(sync, worker->drowsy.items[i]);
        }
        worker->drowsy.count = 0;
    }
}

/* Neighbours look at the same entities, which are then still in the cache. */
void ent_order_witnesses(ent_sync *sync)
{
    const ent_sync_table *table = &sync->table;
    ent_viewer *viewer = &sync->workers->viewer;
    ent_witness **awake = sync->awake.items;
    uint32_t count = sync->awake.count;
    if (!ENT_RESERVE(viewer->heap, &viewer->keys, count) ||
        !ENT_RESERVE(viewer->heap, &viewer->sorted, count))
        return;
    uint64_t *keys = viewer->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        const ent_view *view = &awake[i]->view;
        ent_viewpoint from = ent_view_viewpoint(view, table, table->indexes.items[view->main_slot]);
        keys[i] = ent_grid_order(&table->grid, from.space, from.x, from.z) | awake[i]->place;
    }
    ent_sort(keys, viewer->sorted.items, count);
    for (uint32_t i = 0; i < count; i++) {
        awake[i] = sync->witnesses.items[(uint32_t)keys[i]];
        awake[i]->sleep.awake_place = i + 1;
    }
}
