/* Attaches replication to a world, and runs the stages of its tick. */
#include "sync.h"

#include "build.h"
#include "ownership.h"
#include "value/history.h"
#include "witness.h"

enum {
    MAX_WORKERS = 256,
    ORDER_TICKS = 32, /* between two sortings of the witnesses */
    /* The deltas of fewer stay in the cache, and their hot words are cleared sooner than workers
     * wake. */
    MANY_CHANGES = 16384,
    TRIMS_AFTER_WORK = 4 /* so many rounds of trimming leave nothing to give back */
};

static ent_worker *workers_end(const ent_sync *sync)
{
    ENT_ASSERT(sync->workers);
    return sync->workers + sync->worker_count;
}

/* Runs task(sync, worker index) for every worker; on this thread, unless it is worth theirs. */
static void run(ent_sync *sync, void (*task)(void *sync, uint32_t index), bool is_much)
{
    const ent_workers *workers = &sync->table.world->def.workers;
    if (sync->worker_count > 1 && is_much) {
        workers->run(workers->context, task, sync, sync->worker_count);
        return;
    }
    for (uint32_t i = 0; i < sync->worker_count; i++)
        task(sync, i);
}

/* The first of a worker's share of `count` things. */
static size_t share_start(const ent_sync *sync, uint32_t worker, size_t count)
{
    return (size_t)((uint64_t)count * worker / sync->worker_count);
}

static size_t change_count(const ent_sync *sync)
{
    size_t count;
    ent_world_changes(sync->table.world, &count);
    return count;
}

static bool reserve(ent_sync *sync)
{
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        ent_publish_mark_held(&sync->table, &worker->publisher);
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        if (!ent_worker_reserve(worker, change_count(sync) / sync->worker_count + 1,
                                sync->witnesses.count / sync->worker_count))
            return false;
    }
    return ent_sync_table_cover(&sync->table);
}

/* Clients will not get this tick's patches, so a container that was edited in it must go whole. */
static ent_status skip_tick(const ent_sync *sync)
{
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->table.world, &count);
    for (size_t i = 0; i < count; i++) {
        const ent_layout *layout = changes[i]->type->layout;
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            if (changes[i]->state != ENT_STATE_DESTROYED && ent_is_dirty(changes[i], bit))
                ent_note_replaced(changes[i], bit);
        }
    }
    return ENT_ERR_MEMORY;
}

/* Frees the workers' buffers for this tick's packets. A witness that has any is awake. */
static void recycle_packets(ent_sync *sync)
{
    for (uint32_t i = 0; i < sync->awake.count && sync->sending_count; i++) {
        ent_witness *witness = sync->awake.items[i];
        if (!ent_outbox_keep(&witness->outbox, &witness->kept_packets, &witness->heap))
            ent_witness_fail(witness, ENT_ERR_MEMORY);
    }
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        ent_spool_clear(&worker->sender.packets, sync->table.tick);
}

/* ---- Publishing ---- */

static void publish_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    size_t count = change_count(sync);
    ent_publish_share(&sync->table, &sync->workers[index].publisher,
                      share_start(sync, index, count), share_start(sync, index + 1, count));
}

/* An owned entity that is destroyed, or has a new key, is among those that were postponed. */
static void tell_owners(const ent_sync_table *table, const ent_publisher *publisher)
{
    for (uint32_t i = 0; i < publisher->postponed.count; i++) {
        const ent_entity *entity = table->world->changed.items[publisher->postponed.items[i]];
        ent_view *owner = table->owners.items[entity->slot].owner;
        const ent_sync_type *type = owner ? table->types[entity->type->index + 1] : NULL;
        if (owner && entity->state == ENT_STATE_DESTROYED)
            owner->needs_refresh = true;
        else if (type && ent_has_new_key(type, entity))
            owner->groups.is_stale = true;
    }
}

static ent_status publish(ent_sync *sync)
{
    ent_sync_table *table = &sync->table;
    bool has_room = true;
    run(sync, publish_share, change_count(sync) > 0);
    for (const ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        ent_publish_list_newcomers(table, &sync->workers->publisher, &worker->publisher);
    ent_publish_add_newcomers(table, &sync->workers->publisher);
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        has_room &= ent_publish_postponed(table, &worker->publisher, &sync->calls.latest);
        tell_owners(table, &worker->publisher);
    }
    ent_call_outbox_flag(&sync->calls, table, true);
    table->has_many_deltas = change_count(sync) >= MANY_CHANGES;

    /* An entity left out for want of memory is found when the tick is tried again. */
    for (uint32_t i = 0; i < sync->witnesses.count && table->is_retrying; i++) {
        ent_witness_wake(sync->witnesses.items[i]);
        sync->witnesses.items[i]->view.needs_refresh = true;
    }
    table->is_retrying = !has_room;
    return has_room ? ENT_OK : ENT_ERR_MEMORY;
}

/* ---- Building ---- */

static void build_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    size_t first = share_start(sync, index, sync->awake.count);
    size_t end = share_start(sync, index + 1, sync->awake.count);
    if (first < end)
        ent_build_all(&sync->workers[index], sync->awake.items + first, end - first);
}

/* ---- Settling ---- */

static void count_gained(ent_sync *sync, const ent_buffer *bytes)
{
    const ent_watch *gained = (const void *)bytes->items;
    for (size_t i = 0; i < bytes->count / sizeof *gained; i++) {
        if (ent_published_watch(&sync->table, gained[i].index))
            continue;
        ent_witness_fail(ent_witness_of_view(gained[i].view), ENT_ERR_MEMORY);
        sync->workers->has_stopped_witness = true;
    }
}

static void count_lost(ent_sync *sync, const ent_buffer *bytes)
{
    const uint32_t *indexes = (const void *)bytes->items;
    for (size_t i = 0; i < bytes->count / sizeof *indexes; i++)
        ent_published_unwatch(&sync->table, indexes[i]);
}

/* Gains come first, so that an entity passing from one view to another keeps its history. */
static void count_watchers(ent_sync *sync)
{
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        for (const ent_spool_part *part = &worker->viewer.gained.first; part; part = part->next)
            count_gained(sync, &part->bytes);
        ent_spool_clear(&worker->viewer.gained, sync->table.tick);
    }
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        for (const ent_spool_part *part = &worker->viewer.lost.first; part; part = part->next)
            count_lost(sync, &part->bytes);
        ent_spool_clear(&worker->viewer.lost, sync->table.tick);
    }
}

static ent_status release_stopped(ent_sync *sync)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < sync->awake.count; i++) {
        ent_witness *witness = sync->awake.items[i];
        if (witness->status && !witness->is_released) {
            status = witness->status == ENT_ERR_MEMORY ? ENT_ERR_MEMORY : status;
            witness->is_released = true;
            ent_witness_release(witness);
        }
    }
    return status;
}

/* Gathers what the workers learnt about their witnesses. */
static ent_status settle_witnesses(ent_sync *sync)
{
    size_t bytes = sync->sleepers.bytes;
    bool has_stopped = false, knows_values = true;
    sync->sending_count = 0;
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        bytes += worker->witness_bytes;
        has_stopped |= worker->has_stopped_witness;
        sync->table.wanted_lags[0] |= worker->sender.wanted_lags;
        worker->sender.wanted_lags = 0;
        sync->sending_count += worker->sending_count;
        knows_values &= ent_values_merge(&sync->values, &worker->sender.sharer, sync->table.tick);
        ent_page_restock(&worker->viewer.stock, sync->table.tick % ENT_TRIM_TICKS == 0);
        worker->witness_bytes = worker->sending_count = 0;
        worker->has_stopped_witness = false;
    }
    if (knows_values)
        ent_values_sweep(&sync->values, sync->table.tick);
    sync->witness_peak_bytes = bytes > sync->witness_peak_bytes ? bytes : sync->witness_peak_bytes;
    ent_status status = has_stopped ? release_stopped(sync) : ENT_OK;
    ent_sleepers_add_drowsy(sync);
    return status;
}

static void forget_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    ent_publish_forget(&sync->table, &sync->workers[index].publisher);
}

/* Destroyed entities are among those that were postponed. */
static void vacate_destroyed(ent_sync_table *table, ent_publisher *publisher)
{
    for (uint32_t i = 0; i < publisher->postponed.count; i++) {
        const ent_entity *entity = table->world->changed.items[publisher->postponed.items[i]];
        if (entity->state != ENT_STATE_DESTROYED)
            continue;
        ent_disown(table, entity->slot);
        ent_publish_withdraw(table, entity->slot);
        ent_sync_table_vacate(table, entity->slot);
    }
    publisher->postponed.count = 0;
}

static void forget_tick(ent_sync *sync)
{
    run(sync, forget_share, sync->table.has_many_deltas);
    ent_call_outbox_flag(&sync->calls, &sync->table, false);
    ent_call_outbox_clear(&sync->calls, &sync->heap, sync->table.tick % ENT_TRIM_TICKS == 0);
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        vacate_destroyed(&sync->table, &worker->publisher);
    ent_sync_table_release_ended(&sync->table);
}

static bool retains(ent_sync_hooks *hooks, ent_entity *entity)
{
    return ent_sync_table_retain(&((ent_sync *)hooks)->table, entity);
}

/* Witnesses take turns, so that no tick has much to do. */
static void trim(ent_sync *sync)
{
    uint64_t tick = sync->table.tick;
    if (tick - sync->busy_tick <= (uint64_t)TRIMS_AFTER_WORK * ENT_TRIM_TICKS) {
        for (size_t i = tick % ENT_TRIM_TICKS; i < sync->witnesses.count; i += ENT_TRIM_TICKS)
            ent_witness_trim(sync->witnesses.items[i]);
    }
    bool starts = tick % ENT_TRIM_TICKS == 0;
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        ent_worker_trim(worker, starts);
    ent_heap_trim_step(&sync->heap, starts);
}

/* For assertions: what one stage leaves for a later one has been used up. */
static bool is_between_ticks(const ent_sync *sync)
{
    for (const ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        if (worker->publisher.postponed.count || worker->publisher.announced.count ||
            worker->viewer.gained.first.bytes.count || worker->viewer.lost.first.bytes.count ||
            worker->drowsy.count)
            return false;
    }
    return sync->awake.count + sync->sleepers.count == sync->witnesses.count;
}

static ent_status tick(ent_sync_hooks *hooks)
{
    ent_sync *sync = (ent_sync *)hooks;
    ENT_ASSERT(sync->table.world->tick_count > sync->table.tick && is_between_ticks(sync));
    ent_hiding_follow(sync);
    if (!reserve(sync))
        return skip_tick(sync);
    sync->table.tick = sync->table.world->tick_count;
    recycle_packets(sync);
    ent_sleepers_wake(sync);
    ent_status published = publish(sync);
    ent_sleepers_wake(sync);
    if (sync->table.tick % ORDER_TICKS == 1)
        ent_order_witnesses(sync);
    sync->busy_tick = sync->awake.count ? sync->table.tick : sync->busy_tick;
    run(sync, build_share, sync->awake.count > 0);
    count_watchers(sync);
    ent_status built = settle_witnesses(sync);
    forget_tick(sync);
    trim(sync);
    ENT_ASSERT(is_between_ticks(sync) && !sync->calls.entries.count);
    return published ? published : built;
}

static void add_use(ent_memory_use *total, ent_memory_use more)
{
    total->bytes += more.bytes;
    total->peak_bytes += more.peak_bytes;
}

static void measure(const ent_sync_hooks *hooks, ent_world_memory *memory)
{
    const ent_sync *sync = (const ent_sync *)hooks;
    memory->sync = sync->heap.use;
    add_use(&memory->sync, sync->values.use);
    for (const ent_worker *worker = sync->workers; worker < workers_end(sync); worker++) {
        size_t spare = worker->viewer.stock.spare_count * sizeof(ent_view_page);
        add_use(&memory->sync, worker->heap.use);
        add_use(&memory->sync, (ent_memory_use){spare, spare});
    }
    size_t bytes = 0, peak = sync->witness_peak_bytes;
    for (uint32_t i = 0; i < sync->witnesses.count; i++)
        bytes += ent_witness_bytes(sync->witnesses.items[i]);
    memory->witnesses = (ent_memory_use){bytes, bytes > peak ? bytes : peak};
}

static void destroy(ent_sync_hooks *hooks)
{
    ent_sync *sync = (ent_sync *)hooks;
    ent_heap *heap = &sync->heap;
    while (sync->witnesses.count)
        ent_witness_destroy(sync->witnesses.items[0]);
    for (uint32_t i = 0; i < sync->worker_count && sync->workers; i++)
        ent_worker_fini(&sync->workers[i]);
    ent_heap_free(heap, sync->workers, sync->worker_count * sizeof *sync->workers);
    ent_sync_table_fini(&sync->table);
    ent_grid_fini(&sync->sleepers.grid);
    ent_strays_fini(&sync->strays, heap);
    ENT_RELEASE(heap, &sync->hiding.entities);
    ent_table_fini(&sync->hiding.by_id, heap);
    ent_call_outbox_fini(&sync->calls, heap);
    ent_value_set_fini(&sync->values);
    ENT_RELEASE(heap, &sync->witnesses);
    ENT_RELEASE(heap, &sync->awake);
    ENT_RELEASE(heap, &sync->callers);
    ENT_RELEASE(heap, &sync->traffic_at);
    ENT_RELEASE(heap, &sync->description);
    ent_heap_fini(heap);
    ent_object_free(heap->allocator, sync, sizeof *sync);
}

ent_sync *ent_sync_of(ent_world *world)
{
    const ent_world_def *def = &world->def;
    if (world->sync || def->schema->is_client || world->is_ticking)
        return (ent_sync *)world->sync;
    ent_sync *sync = ent_object_alloc(&def->allocator, sizeof *sync);
    if (!sync)
        return NULL;
    uint32_t workers = def->workers.run && def->workers.count ? def->workers.count : 1;
    ent_heap_init(&sync->heap, &def->allocator);
    sync->hooks = (ent_sync_hooks){tick, measure, destroy, retains};
    sync->values.heap = &sync->heap;
    sync->worker_count = workers < MAX_WORKERS ? workers : MAX_WORKERS;
    if (!ent_sync_table_init(&sync->table, world, &sync->heap) ||
        !(sync->workers = ent_heap_alloc(&sync->heap, sync->worker_count * sizeof(ent_worker)))) {
        destroy(&sync->hooks);
        return NULL;
    }
    sync->strays.grid = sync->sleepers.grid =
        (ent_grid){.heap = &sync->heap, .squares_per_unit = sync->table.grid.squares_per_unit};
    for (ent_worker *worker = sync->workers; worker < workers_end(sync); worker++)
        ent_worker_init(worker, sync);
    /* The next tick meets the entities that are already there. */
    for (ent_entity *entity = NULL; (entity = ent_world_next(world, NULL, entity));)
        ent_mark_entity(entity);
    world->sync = &sync->hooks;
    return sync;
}
