/* Attaches replication to a world, and runs the stages of its tick. */
#include "core/sort.h"
#include "witness.h"

#include <math.h>

#define DEFAULT_GRID_SIZE 128.0f

enum {
    MAX_WORKERS = 256,
    ORDER_TICKS = 32,     /* between two sortings of the witnesses */
    JUMPS_PER_SQUARE = 16 /* a move longer than this part of a square is a jump */
};

bool ent_sync_cover_slots(ent_sync *sync)
{
    uint32_t total = sync->world->slots.count;
    if (!ENT_RESERVE(&sync->heap, &sync->beacons, total) ||
        !ENT_RESERVE(&sync->heap, &sync->subjects, total))
        return false;
    for (uint32_t slot = sync->subjects.count; slot < total; slot++) {
        sync->beacons.items[slot] = (ent_beacon){NAN, 0, 0};
        sync->subjects.items[slot] = (ent_subject){0};
    }
    sync->beacons.count = sync->subjects.count = total;
    return true;
}

void ent_sync_run(ent_sync *sync, void (*task)(void *sync, uint32_t index))
{
    const ent_workers *workers = &sync->world->def.workers;
    if (sync->worker_count > 1)
        workers->run(workers->context, task, sync, sync->worker_count);
    else
        task(sync, 0);
}

/* Interleaves the bits of a square's column and row, so that near squares have near numbers. */
static uint32_t spatial_order(const ent_sync *sync, const ent_witness *witness)
{
    if (isnan(witness->eye.x))
        return 0;
    uint64_t key = ent_grid_key_at(&sync->grid, 0, witness->eye.x, witness->eye.z);
    uint32_t order = witness->space << 24;
    for (uint32_t bit = 0; bit < 12; bit++)
        order |= (uint32_t)((key >> bit & 1) | (key >> (15 + bit) & 2)) << (2 * bit);
    return order;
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
    for (uint32_t i = 0; i < count; i++)
        worker->keys.items[i] = (uint64_t)spatial_order(sync, witnesses[i]) << 32 | i;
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

static void build_share(void *context, uint32_t index)
{
    ent_sync *sync = context;
    ent_worker *worker = &sync->workers[index];
    ent_witness *const *witnesses = sync->witnesses.items;
    size_t end = ent_share(sync, index + 1, sync->witnesses.count);
    for (size_t i = ent_share(sync, index, sync->witnesses.count); i < end; i++) {
        ent_witness *witness = witnesses[i];
        if (i + 2 < end)
            ent_prefetch(witnesses[i + 2], offsetof(ent_witness, heap.classes) + 64);
        ent_witness_build(witness, worker, i + 1 < end ? witnesses[i + 1] : NULL);
        worker->witness_bytes += sizeof *witness + witness->heap.use.bytes;
        worker->has_stopped_witness |= witness->status && !witness->is_released;
    }
}

static void watch(ent_sync *sync, ent_watch gained)
{
    ent_subject *subject = &sync->subjects.items[gained.slot];
    subject->watchers++;
    if (!subject->published)
        subject->published =
            ent_published_create(sync, subject->shape, ent_sync_entity(sync, gained.slot));
    if (!subject->published) {
        ent_witness_fail(gained.witness, ENT_ERR_MEMORY);
        sync->workers->has_stopped_witness = true;
    }
}

void ent_sync_unwatch(ent_sync *sync, uint32_t slot)
{
    ent_subject *subject = &sync->subjects.items[slot];
    if (--subject->watchers == 0 && subject->published) {
        ent_published_destroy(sync, subject->shape, subject->published);
        subject->published = NULL;
    }
}

/* Gains come first, so that an entity passing from one witness to another keeps its history. */
static void count_watchers(ent_sync *sync)
{
    ent_worker *end = sync->workers + sync->worker_count;
    for (ent_worker *worker = sync->workers; worker < end; worker++) {
        for (uint32_t i = 0; i < worker->gained.count; i++)
            watch(sync, worker->gained.items[i]);
    }
    for (ent_worker *worker = sync->workers; worker < end; worker++) {
        for (uint32_t i = 0; i < worker->lost.count; i++)
            ent_sync_unwatch(sync, worker->lost.items[i]);
        worker->gained.count = worker->lost.count = 0;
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
    for (ent_worker *worker = sync->workers; worker < sync->workers + sync->worker_count;
         worker++) {
        bytes += worker->witness_bytes;
        has_stopped |= worker->has_stopped_witness;
        unsure_ticks =
            worker->most_unsure_ticks > unsure_ticks ? worker->most_unsure_ticks : unsure_ticks;
        worker->witness_bytes = worker->most_unsure_ticks = 0;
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
        ent_subject *subject = &sync->subjects.items[entity->slot];
        if (entity->state != ENT_STATE_DESTROYED)
            continue;
        if (subject->owner)
            ent_witness_own(subject->owner, NULL);
        *subject = (ent_subject){.generation = subject->generation + 1};
    }
    worker->announced.count = worker->postponed.count = 0;
}

static void trim(ent_sync *sync)
{
    for (uint32_t i = 0; i < sync->witnesses.count; i++) {
        ent_witness *witness = sync->witnesses.items[i];
        ent_heap *heap = &witness->heap;
        ENT_SHRINK(heap, &witness->probes, witness->probes.count + ENT_LANES);
        ENT_SHRINK(heap, &witness->fringe, witness->fringe.count);
        ENT_SHRINK(heap, &witness->pairs, witness->pairs.count);
        ENT_SHRINK(heap, &witness->flights.sent,
                   witness->flights.sent.count + witness->pairs.count);
        ENT_SHRINK(heap, &witness->transfers.bytes, witness->transfers.bytes.count);
        ent_outbox_trim(&witness->outbox, heap);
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
    ent_status published = ent_publish(sync);
    /* An entity left out for want of memory is found when the tick is tried again. */
    for (uint32_t i = 0; i < sync->witnesses.count && sync->missed_entities; i++)
        sync->witnesses.items[i]->needs_refresh = true;
    sync->missed_entities = published != ENT_OK;

    ent_sync_run(sync, build_share);
    count_watchers(sync);
    ent_status built = settle_witnesses(sync);
    for (uint32_t i = 0; i < sync->worker_count; i++)
        forget_news(sync, &sync->workers[i]);
    ent_post_clear(sync);
    if (sync->tick % ORDER_TICKS == 2)
        order_witnesses(sync);
    if (sync->tick % ENT_TRIM_TICKS == 0)
        trim(sync);
    return published ? published : built;
}

static void measure(const ent_sync_hooks *hooks, ent_world_memory *memory)
{
    const ent_sync *sync = (const ent_sync *)hooks;
    memory->sync = sync->heap.use;
    for (uint32_t i = 0; i < sync->worker_count; i++) {
        memory->sync.bytes += sync->workers[i].heap.use.bytes;
        memory->sync.peak_bytes += sync->workers[i].heap.use.peak_bytes;
    }
    size_t bytes = 0, peak = sync->witness_peak_bytes;
    for (uint32_t i = 0; i < sync->witnesses.count; i++)
        bytes += sizeof(ent_witness) + sync->witnesses.items[i]->heap.use.bytes;
    memory->witnesses = (ent_memory_use){bytes, bytes > peak ? bytes : peak};
}

static void free_worker(ent_worker *worker)
{
    ent_heap *heap = &worker->heap;
    ENT_RELEASE(heap, &worker->postponed);
    ENT_RELEASE(heap, &worker->restless);
    ENT_RELEASE(heap, &worker->gained);
    ENT_RELEASE(heap, &worker->lost);
    ENT_RELEASE(heap, &worker->keys);
    ENT_RELEASE(heap, &worker->sorted);
    ENT_RELEASE(heap, &worker->announced);
    ENT_RELEASE(heap, &worker->findings);
    ENT_RELEASE(heap, &worker->reviews);
    ENT_RELEASE(heap, &worker->record);
    ENT_RELEASE(heap, &worker->traffic);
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
    ENT_RELEASE(heap, &sync->beacons);
    ENT_RELEASE(heap, &sync->subjects);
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
