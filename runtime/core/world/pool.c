/* Slabs of entities. A slab is on the `with_room` list exactly while it has a free place. */
#include "pool.h"

enum {
    MAX_SLAB_BYTES = 256 * 1024,
    LINE_MASK_WORDS = (ENT_LINE_BYTES - ENT_BLOCK_AT) / 8, /* the most that fit beside the header */
    MAX_PADDING_PART = 4 /* of an entity, to make it fill whole cache lines */
};

struct ent_slab {
    ent_pool *pool;
    ent_slab *older;
    ent_slab *next_with_room, **room_link; /* the second is what points to it on that list */
    uint8_t *free;                         /* places that were given back, each holding the next */
    uint32_t capacity;
    uint32_t fresh; /* places from here on have never been used */
    uint32_t live;
    bool was_used;   /* since the last trim */
    uint8_t skipped; /* bytes of `memory` before the first place */
    ENT_ALIGN8 uint8_t memory[];
};

static size_t slab_bytes(const ent_pool *pool, uint32_t capacity)
{
    return sizeof(ent_slab) + ENT_LINE_BYTES + (size_t)capacity * pool->stride;
}

ent_status ent_pool_init(ent_pool *pool, ent_heap *heap, ent_slabs *slabs, const ent_layout *layout)
{
    *pool = (ent_pool){.slabs = slabs};
    pool->lead_bytes = layout->base_at ? (uint32_t)-layout->base_at : layout->mask_words * 8;
    pool->stride = pool->lead_bytes + ENT_BLOCK_AT + (uint32_t)ent_round8(layout->block_size);
    uint32_t padding = (0 - pool->stride) % ENT_LINE_BYTES;
    pool->stride += padding <= pool->stride / MAX_PADDING_PART ? padding : 0;
    return ent_plan_init(&pool->plan, heap, layout);
}

void ent_pool_fini(ent_pool *pool, ent_heap *heap)
{
    ENT_ASSERT(!pool->capacity);
    ent_plan_fini(&pool->plan, heap);
}

/* It is then the first to be used. */
static void offer_room(ent_slab *slab)
{
    ent_pool *pool = slab->pool;
    slab->next_with_room = pool->with_room;
    if (pool->with_room)
        pool->with_room->room_link = &slab->next_with_room;
    slab->room_link = &pool->with_room;
    pool->with_room = slab;
}

static void withdraw_room(ent_slab *slab)
{
    *slab->room_link = slab->next_with_room;
    if (slab->next_with_room)
        slab->next_with_room->room_link = slab->room_link;
}

/* Each slab doubles the pool, up to a size, so a type with few entities costs little. */
static bool add_slab(ent_pool *pool, ent_heap *heap)
{
    uint32_t most = MAX_SLAB_BYTES / pool->stride + 1;
    uint32_t capacity = pool->capacity + 1 < most ? pool->capacity + 1 : most;
    ent_slab *slab = ent_heap_alloc(heap, slab_bytes(pool, capacity));
    if (!slab)
        return false;
    slab->capacity = capacity;
    /* The dirty mask starts a cache line, which then holds all else that marking touches. */
    uint32_t words = pool->plan.layout->mask_words;
    size_t mask_bytes = (words < LINE_MASK_WORDS ? words : LINE_MASK_WORDS) * sizeof(uint64_t);
    uintptr_t mask = (uintptr_t)slab->memory + pool->lead_bytes - mask_bytes;
    slab->skipped = (uint8_t)((0 - mask) % ENT_LINE_BYTES);
    slab->pool = pool;
    slab->older = pool->slabs->newest;
    pool->slabs->newest = slab;
    offer_room(slab);
    pool->capacity += capacity;
    return true;
}

ent_entity *ent_pool_take(ent_pool *pool, ent_heap *heap, ent_slab **slab)
{
    if (!pool->with_room && !add_slab(pool, heap))
        return NULL;
    ent_slab *home = *slab = pool->with_room;
    uint8_t *place = home->free;
    if (place) {
        memcpy(&home->free, place, sizeof home->free);
        memset(place, 0, sizeof(void *));
    } else {
        place = home->memory + home->skipped + (size_t)home->fresh++ * pool->stride;
    }
    home->was_used = true;
    if (++home->live == home->capacity)
        withdraw_room(home);
    return ent_at(place, pool->lead_bytes);
}

void ent_pool_give(ent_slab *slab, ent_entity *entity)
{
    uint8_t *place = (uint8_t *)entity - slab->pool->lead_bytes;
    memcpy(place, &slab->free, sizeof slab->free);
    slab->free = place;
    if (slab->live-- == slab->capacity)
        offer_room(slab);
}

/* Frees the empty slab that `link` points to, and returns its size. */
static size_t free_slab(ent_slab **link, ent_heap *heap)
{
    ent_slab *slab = *link;
    size_t bytes = slab_bytes(slab->pool, slab->capacity);
    ENT_ASSERT(!slab->live);
    *link = slab->older;
    withdraw_room(slab);
    slab->pool->capacity -= slab->capacity;
    ent_heap_free(heap, slab, bytes);
    return bytes;
}

/* A trim comes to the oldest slabs last, so they are used first, and the newest can empty. */
static void keep_slab(ent_slab *slab)
{
    slab->was_used = false;
    if (slab->live < slab->capacity) {
        withdraw_room(slab);
        offer_room(slab);
    }
}

void ent_slabs_trim_step(ent_slabs *slabs, ent_heap *heap, bool starts)
{
    if (starts && !slabs->trim_at)
        slabs->trim_at = &slabs->newest;
    for (size_t work = 0; slabs->trim_at && work < ENT_TRIM_STEP_BYTES;) {
        ent_slab *slab = *slabs->trim_at;
        size_t freed_bytes = 0;
        if (!slab) {
            slabs->trim_at = NULL;
        } else if (slab->live || slab->was_used) {
            keep_slab(slab);
            slabs->trim_at = &slab->older;
        } else {
            freed_bytes = free_slab(slabs->trim_at, heap);
        }
        work += ent_trim_cost(freed_bytes);
    }
}

void ent_slabs_fini(ent_slabs *slabs, ent_heap *heap)
{
    while (slabs->newest)
        free_slab(&slabs->newest, heap);
    slabs->trim_at = NULL;
}
