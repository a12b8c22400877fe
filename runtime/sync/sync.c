/* Attaches replication to a world, and runs the stages of its tick. */
#include "core/sort.h"
#include "witness.h"

#include <math.h>

#define DEFAULT_GRID_SIZE 128.0f

enum {
    MAX_WORKERS = 256,
    ORDER_TICKS = 32, /* between two sortings of the witnesses */
    KEPT_BYTES = 16384,
    JUMPS_PER_SQUARE = 16 /* a move longer than this part of a square is a jump */
};

void ent_sync_run(ent_sync *sync, void (*task)(void *sync, uint32_t index))
{
    const ent_workers *workers = &sync->world->def.workers;
    if (sync->worker_count > 1)
        workers->run(workers->context, task, sync, sync->worker_count);
    else
        task(sync, 0);
}

/* Neighbours look at the same entities, which are then still in the cache. */
static void order_witnesses(ent_sync *sync)
{
    ent_worker *worker = sync->workers;
    ent_witness **witnesses = sync->witnesses.items;
    uint32_t count = sync->witnesses.count;
    if (!ENT_RESERVE(&worker->heap, &worker->keys, count) ||
        !ENT_RESERVE(&worker->heap, &worker->sorted, count))
        return;
    for (uint32_t i = 0; i < count; i++) {
        ent_viewpoint from =
            ent_witness_viewpoint(witnesses[i], sync->seats.items[witnesses[i]->owned_slot]);
        worker->keys.items[i] = ent_grid_order(&sync->grid, from.space, from.x, from.z) | i;
    }
    ent_sort(worker->keys.items, worker->sorted.items, count);
    for (uint32_t i = 0; i < count; i++)
        witnesses[(uint32_t)worker->keys.items[i]]->index = i;
    for (uint32_t i = 0; i < count; i++) {
        while (witnesses[i]->index != i) {
            ent_witness *displaced = witnesses[witnesses[i]->index];
            witnesses[witnesses[i]->index] = witnesses[i];
            witnesses[i] = displaced;
        }
    }
}

/* Empties one of a worker's arrays. The tick in which a crowd comes into view needs far more than
 * those after it, so now and then the array shrinks to half again the peak since the last time. */
static void recycle(const ent_sync *sync, ent_heap *heap, void *items, uint32_t *count,
                    uint32_t *capacity, uint32_t *peak, size_t item_size)
{
    *peak = *count > *peak ? *count : *peak;
    *count = 0;
    if (sync->tick % ORDER_TICKS)
        return;
    ent_heap_shrink(heap, items, capacity, (size_t)*peak / 4 * 3 + KEPT_BYTES / item_size,
                    item_size);
    *peak = 0;
}

#define RECYCLE(sync, worker, array)                                               \
    recycle(sync, &(worker)->heap, &(worker)->array.items, &(worker)->array.count, \
            &(worker)->array.capacity, &(worker)->array##_peak, ENT_ITEM_SIZE(&(worker)->array))

/* Frees the workers' buffers for this tick's packets. */
static void recycle_packets(ent_sync *sync)
{
    for (uint32_t i = 0; i < sync->witnesses.count && sync->sending_count; i++) {
        ent_witness *witness = sync->witnesses.items[i];
        if (!ent_outbox_keep(&witness->outbox, &witness->kept_packets, &witness->heap))
            ent_witness_fail(witness, ENT_ERR_MEMORY);
    }
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        RECYCLE(sync, worker, packets);
    }
}

static void build_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    size_t first = ent_share(sync, index, sync->witnesses.count);
    size_t end = ent_share(sync, index + 1, sync->witnesses.count);
    if (first < end)
        ent_build_all(&sync->workers[index], sync->witnesses.items + first, end - first);
}

static void watch(ent_sync *sync, ent_watch gained)
{
    if (ent_subject_watch(sync, gained.seat))
        return;
    ent_witness_fail(gained.witness, ENT_ERR_MEMORY);
    sync->workers->has_stopped_witness = true;
}

/* Gains come first, so that an entity passing from one witness to another keeps its history. */
static void count_watchers(ent_sync *sync)
{
    ent_worker *end = sync->workers + sync->worker_count;
    for (ent_worker *worker = sync->workers; worker < end; worker++) {
        const ent_watch *gained = worker->gained.items;
        for (uint32_t i = 0; i < worker->gained.count; i++) {
            if (i + ENT_LOOK_AHEAD < worker->gained.count)
                ENT_PREFETCH_FAR(&sync->subjects[gained[i + ENT_LOOK_AHEAD].seat]);
            watch(sync, gained[i]);
        }
    }
    for (ent_worker *worker = sync->workers; worker < end; worker++) {
        for (uint32_t i = 0; i < worker->lost.count; i++)
            ent_subject_unwatch(sync, worker->lost.items[i]);
        RECYCLE(sync, worker, gained);
        RECYCLE(sync, worker, lost);
        ent_arena_clear(&worker->news);
    }
}

static ent_status release_stopped(ent_sync *sync)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < sync->witnesses.count; i++) {
        ent_witness *witness = sync->witnesses.items[i];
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
    size_t bytes = 0;
    uint32_t unsure_ticks = 0;
    bool has_stopped = false;
    sync->sending_count = 0;
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        bytes += worker->witness_bytes;
        has_stopped |= worker->has_stopped_witness;
        unsure_ticks =
            worker->most_unsure_ticks > unsure_ticks ? worker->most_unsure_ticks : unsure_ticks;
        sync->sending_count += worker->sending_count;
        ent_page_restock(worker, sync->tick % ENT_TRIM_TICKS == 0);
        worker->witness_bytes = worker->most_unsure_ticks = worker->sending_count = 0;
        worker->has_stopped_witness = false;
    }
    sync->witness_peak_bytes = bytes > sync->witness_peak_bytes ? bytes : sync->witness_peak_bytes;
    sync->most_unsure_ticks = unsure_ticks;
    return has_stopped ? release_stopped(sync) : ENT_OK;
}

/* Destroyed entities are among those that were postponed. */
static void forget_news(ent_sync *sync, ent_worker *worker)
{
    size_t count;
    ent_entity *const *changes = ent_world_changes(sync->world, &count);
    for (uint32_t i = 0; i < worker->announced.count; i++)
        sync->beacons.items[worker->announced.items[i]].news = 0;
    for (uint32_t i = 0; i < worker->postponed.count; i++) {
        const ent_entity *entity = changes[worker->postponed.items[i]];
        if (entity->state != ENT_STATE_DESTROYED)
            continue;
        ent_witness *owner = sync->tenants.items[entity->slot].owner;
        if (owner)
            ent_witness_own(owner, NULL);
        ent_seat_vacate(sync, entity->slot);
    }
    worker->announced.count = worker->postponed.count = 0;
}

static void trim(ent_sync *sync)
{
    for (uint32_t i = 0; i < sync->witnesses.count; i++) {
        ent_witness *witness = sync->witnesses.items[i];
        ent_heap *heap = &witness->heap;
        uint32_t aliases = witness->pages.count * ENT_PAGE_PAIRS;
        witness->rests.count = witness->rests.count < aliases ? witness->rests.count : aliases;
        ENT_SHRINK(heap, &witness->rests, aliases);
        ENT_SHRINK(heap, &witness->fringe, witness->fringe.count + ENT_LANES);
        ENT_SHRINK(heap, &witness->flights.sent, witness->flights.sent.count + aliases);
        ENT_SHRINK(heap, &witness->transfers.bytes, witness->transfers.bytes.count);
        if (witness->outbox.bytes != &witness->kept_packets)
            ENT_SHRINK(heap, &witness->kept_packets, 0);
        ent_heap_trim(heap);
    }
    for (uint32_t i = 0; i < sync->worker_count; i++)
        ent_heap_trim(&sync->workers[i].heap);
    ent_heap_trim(&sync->heap);
}

static ent_status tick(ent_sync_hooks *hooks)
{
    ent_sync *sync = (ent_sync *)hooks;
    if (!ent_publish_reserve(sync))
        return ENT_ERR_MEMORY;
    /* Bundles that await an answer are older by the ticks since the last one. */
    sync->most_unsure_ticks =
        !sync->unreliable_count
            ? 1
            : sync->most_unsure_ticks + (uint32_t)(sync->world->tick_count - sync->tick);
    sync->tick = sync->world->tick_count;
    recycle_packets(sync);
    ent_status published = ent_publish(sync);
    /* An entity left out for want of memory is found when the tick is tried again. */
    for (uint32_t i = 0; i < sync->witnesses.count && sync->missed_entities; i++)
        sync->witnesses.items[i]->needs_refresh = true;
    sync->missed_entities = published != ENT_OK;

    if (sync->tick % ORDER_TICKS == 1)
        order_witnesses(sync);
    ent_sync_run(sync, build_share);
    count_watchers(sync);
    ent_status built = settle_witnesses(sync);
    for (uint32_t i = 0; i < sync->worker_count; i++)
        forget_news(sync, &sync->workers[i]);
    ent_post_clear(sync);
    if (sync->tick % ENT_TRIM_TICKS == 0)
        trim(sync);
    return published ? published : built;
}

static void measure(const ent_sync_hooks *hooks, ent_world_memory *memory)
{
    const ent_sync *sync = (const ent_sync *)hooks;
    memory->sync = sync->heap.use;
    for (uint32_t i = 0; i < sync->worker_count; i++) {
        const ent_worker *worker = &sync->workers[i];
        size_t spare = worker->stock.spare_count * sizeof(ent_page);
        memory->sync.bytes += worker->heap.use.bytes + spare;
        memory->sync.peak_bytes += worker->heap.use.peak_bytes + spare;
    }
    size_t bytes = 0, peak = sync->witness_peak_bytes;
    for (uint32_t i = 0; i < sync->witnesses.count; i++)
        bytes += ent_witness_bytes(sync->witnesses.items[i]);
    memory->witnesses = (ent_memory_use){bytes, bytes > peak ? bytes : peak};
}

static void free_worker(ent_worker *worker)
{
    ent_heap *heap = &worker->heap;
    ENT_RELEASE(heap, &worker->postponed);
    ENT_RELEASE(heap, &worker->restless);
    ENT_RELEASE(heap, &worker->gained);
    ENT_RELEASE(heap, &worker->lost);
    ENT_RELEASE(heap, &worker->found);
    ENT_RELEASE(heap, &worker->marks);
    ENT_RELEASE(heap, &worker->packets);
    ENT_RELEASE(heap, &worker->keys);
    ENT_RELEASE(heap, &worker->sorted);
    ENT_RELEASE(heap, &worker->announced);
    ENT_RELEASE(heap, &worker->findings[0]);
    ENT_RELEASE(heap, &worker->findings[1]);
    ENT_RELEASE(heap, &worker->reviews);
    ENT_RELEASE(heap, &worker->record);
    ENT_RELEASE(heap, &worker->traffic);
    ent_page_stock_limit(worker, 0);
    ent_heap_fini(heap);
}

static void destroy(ent_sync_hooks *hooks)
{
    ent_sync *sync = (ent_sync *)hooks;
    ent_heap *heap = &sync->heap;
    uint32_t type_count = sync->world->def.schema->type_count;
    while (sync->witnesses.count)
        ent_witness_destroy(sync->witnesses.items[0]);
    for (uint32_t i = 0; i < type_count && sync->shapes; i++)
        ent_shape_destroy(sync->shapes[i], heap);
    for (uint32_t i = 0; i < sync->worker_count && sync->workers; i++)
        free_worker(&sync->workers[i]);
    ent_heap_free(heap, sync->shapes, type_count * sizeof(ent_shape *));
    ent_heap_free(heap, sync->workers, sync->worker_count * sizeof *sync->workers);
    ent_grid_fini(&sync->grid);
    ent_post_fini(sync);
    ent_seats_fini(sync);
    ENT_RELEASE(heap, &sync->witnesses);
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
    float grid_size =
        def->grid_size > 0 && isfinite(def->grid_size) ? def->grid_size : DEFAULT_GRID_SIZE;
    uint32_t workers = def->workers.run && def->workers.count ? def->workers.count : 1;
    ent_heap_init(&sync->heap, &def->allocator);
    sync->hooks = (ent_sync_hooks){tick, measure, destroy};
    sync->world = world;
    sync->tick = world->tick_count;
    sync->grid = (ent_grid){.heap = &sync->heap, .squares_per_unit = 1.0 / grid_size};
    sync->jump_distance = grid_size / JUMPS_PER_SQUARE;
    sync->slack = sync->jump_distance / 2;
    sync->scanner = ent_scanner_choose(def->no_simd);
    sync->worker_count = workers < MAX_WORKERS ? workers : MAX_WORKERS;
    sync->workers = ent_heap_alloc(&sync->heap, sync->worker_count * sizeof *sync->workers);
    sync->shapes = ent_heap_alloc(&sync->heap, def->schema->type_count * sizeof(ent_shape *));
    if (!sync->workers || !sync->shapes) {
        destroy(&sync->hooks);
        return NULL;
    }
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        ent_heap_init(&worker->heap, &def->allocator);
        worker->news.heap = &worker->heap;
    }
    /* The next tick meets the entities that are already there. */
    for (ent_entity *entity = NULL; (entity = ent_world_next(world, NULL, entity));)
        ent_mark_entity(entity);
    world->sync = &sync->hooks;
    return sync;
}
