/* Timers. A tick costs nothing for one that is not due. */
#include "lifecycle.h"

static ent_timer_node *node_of(const ent_timers *timers, uint32_t number)
{
    return &timers->nodes.items[number - 1];
}

static uint64_t key_of(uint32_t slot, uint32_t tag)
{
    return (uint64_t)slot << 32 | tag;
}

void ent_timers_fini(ent_timers *timers, ent_heap *heap)
{
    ENT_RELEASE(heap, &timers->nodes);
    ENT_RELEASE(heap, &timers->heap);
    ent_table_fini(&timers->by_tag, heap);
}

/* ---- The heap ---- */

/* Four children to a parent make it half as deep as two would, and they lie side by side. */
enum {
    BRANCHES = 4
};

/* It has no branch, since a processor could not predict one. */
static bool is_sooner(const ent_timer_entry *a, const ent_timer_entry *b)
{
    return a->due < b->due + (a->serial < b->serial);
}

static void put(ent_timers *timers, uint32_t index, const ent_timer_entry *entry)
{
    timers->heap.items[index] = *entry;
    node_of(timers, entry->number)->place = index + 1;
}

static uint32_t soonest_child(const ent_timers *timers, uint32_t first)
{
    const ent_timer_entry *entries = timers->heap.items;
    uint32_t soonest = first;
    for (uint32_t child = first + 1; child < first + BRANCHES && child < timers->heap.count;
         child++)
        soonest +=
            (child - soonest) & (0 - (uint32_t)is_sooner(&entries[child], &entries[soonest]));
    return soonest;
}

/* Puts an entry in the heap, starting from an index that is vacant. */
static void sift(ent_timers *timers, uint32_t index, ent_timer_entry entry)
{
    const ent_timer_entry *entries = timers->heap.items;
    for (; index && is_sooner(&entry, &entries[(index - 1) / BRANCHES]);
         index = (index - 1) / BRANCHES)
        put(timers, index, &entries[(index - 1) / BRANCHES]);
    while (index * BRANCHES + 1 < timers->heap.count) {
        uint32_t child = soonest_child(timers, index * BRANCHES + 1);
        if (!is_sooner(&entries[child], &entry))
            break;
        put(timers, index, &entries[child]);
        index = child;
    }
    put(timers, index, &entry);
}

static void schedule(ent_timers *timers, uint32_t number, uint64_t ticks)
{
    ent_timer_node *node = node_of(timers, number);
    node->due = timers->now + ticks;
    ENT_ASSERT(node->place || timers->heap.count < timers->heap.capacity);
    uint32_t index = node->place ? node->place - 1 : timers->heap.count++;
    sift(timers, index, (ent_timer_entry){node->due, node->serial, number});
}

static void unschedule(ent_timers *timers, ent_timer_node *node)
{
    uint32_t place = node->place;
    if (!place)
        return;
    ent_timer_entry last = timers->heap.items[--timers->heap.count];
    node->place = 0;
    if (place <= timers->heap.count)
        sift(timers, place - 1, last);
}

/* ---- An entity's ring ---- */

static uint32_t next_of(const ent_entity *entity, uint32_t number)
{
    uint32_t next = node_of(&entity->world->timers, number)->next;
    return next == ent_entity_slot(entity)->first_timer ? 0 : next;
}

static bool reserve_node(ent_timers *timers, ent_heap *heap)
{
    size_t total = (size_t)timers->nodes.count + 1;
    if (timers->free_node)
        return true;
    if (!ENT_RESERVE(heap, &timers->nodes, total) || !ENT_RESERVE(heap, &timers->heap, total) ||
        !ent_table_reserve(&timers->by_tag, heap, total))
        return false;
    timers->free_node = ++timers->nodes.count;
    node_of(timers, timers->free_node)->next = 0;
    return true;
}

static uint32_t add_node(ent_entity *entity, uint32_t tag)
{
    ent_timers *timers = &entity->world->timers;
    uint32_t *first = &ent_entity_slot(entity)->first_timer, number = timers->free_node;
    ent_timer_node *node = node_of(timers, number);
    timers->free_node = node->next;
    *node = (ent_timer_node){.tag = tag, .slot = entity->slot, .previous = number};
    *first = *first ? *first : number;
    node->next = *first;
    node->previous = node_of(timers, *first)->previous;
    node_of(timers, node->previous)->next = node_of(timers, *first)->previous = number;
    ent_table_put(&timers->by_tag, key_of(entity->slot, tag), number);
    return number;
}

static void remove_node(ent_entity *entity, uint32_t number)
{
    ent_timers *timers = &entity->world->timers;
    ent_timer_node *node = node_of(timers, number);
    uint32_t *first = &ent_entity_slot(entity)->first_timer;
    unschedule(timers, node);
    ent_table_remove(&timers->by_tag, key_of(entity->slot, node->tag));
    node_of(timers, node->previous)->next = node->next;
    node_of(timers, node->next)->previous = node->previous;
    if (*first == number)
        *first = node->next == number ? 0 : node->next;
    node->next = timers->free_node;
    timers->free_node = number;
}

static uint32_t find_node(const ent_entity *entity, uint32_t tag)
{
    return entity ? ent_table_get(&entity->world->timers.by_tag, key_of(entity->slot, tag)) : 0;
}

/* One that is due in the tick that is under way, and has yet to fire, has one left. */
static uint32_t ticks_left(const ent_timers *timers, const ent_timer_node *node)
{
    uint64_t left = node->place ? node->due - timers->now : node->due;
    return left ? (uint32_t)left : 1;
}

/* ---- The API ---- */

static bool may_change(const ent_entity *entity)
{
    return ent_entity_may_act(entity) && entity->state != ENT_STATE_MIGRATING;
}

ent_status ent_timer_start(ent_entity *entity, ent_timer timer)
{
    if (!may_change(entity))
        return ENT_ERR_STATE;
    if (!timer.ticks)
        return ENT_ERR_RANGE;
    ent_timers *timers = &entity->world->timers;
    uint32_t number = find_node(entity, timer.tag);
    if (!number && !reserve_node(timers, &entity->world->entities))
        return ENT_ERR_MEMORY;
    number = number ? number : add_node(entity, timer.tag);
    ent_timer_node *node = node_of(timers, number);
    node->serial = timers->serial++;
    node->period_ticks = timer.period_ticks;
    node->data = timer.data;
    schedule(timers, number, timer.ticks);
    return ENT_OK;
}

ent_status ent_timer_stop(ent_entity *entity, uint32_t tag)
{
    uint32_t number = find_node(entity, tag);
    if (!number)
        return ENT_ERR_NOT_FOUND;
    if (!may_change(entity))
        return ENT_ERR_STATE;
    remove_node(entity, number);
    return ENT_OK;
}

uint32_t ent_timer_ticks_left(const ent_entity *entity, uint32_t tag)
{
    uint32_t number = find_node(entity, tag);
    return number ? ticks_left(&entity->world->timers, node_of(&entity->world->timers, number)) : 0;
}

size_t ent_entity_timers(const ent_entity *entity, ent_timer *timers, size_t capacity)
{
    size_t count = 0;
    for (uint32_t at = entity ? ent_entity_slot(entity)->first_timer : 0; at;
         at = next_of(entity, at), count++) {
        const ent_timer_node *node = node_of(&entity->world->timers, at);
        if (count < capacity)
            timers[count] = (ent_timer){node->tag, ticks_left(&entity->world->timers, node),
                                        node->period_ticks, node->data};
    }
    return count;
}

void ent_timers_stop(ent_entity *entity)
{
    for (uint32_t first; (first = ent_entity_slot(entity)->first_timer);)
        remove_node(entity, first);
}

void ent_timers_pause(ent_entity *entity)
{
    ent_timers *timers = &entity->world->timers;
    for (uint32_t at = ent_entity_slot(entity)->first_timer; at; at = next_of(entity, at)) {
        ent_timer_node *node = node_of(timers, at);
        uint32_t left = ticks_left(timers, node);
        unschedule(timers, node);
        node->due = left;
    }
}

void ent_timers_resume(ent_entity *entity)
{
    ent_timers *timers = &entity->world->timers;
    for (uint32_t at = ent_entity_slot(entity)->first_timer; at; at = next_of(entity, at))
        schedule(timers, at, node_of(timers, at)->due);
}

/* A timer is moved on or removed before it fires, so its hook may start or stop it. */
void ent_timers_advance(ent_world *world)
{
    ent_timers *timers = &world->timers;
    timers->now++;
    while (timers->heap.count && timers->heap.items[0].due <= timers->now) {
        uint32_t number = timers->heap.items[0].number;
        const ent_timer_node *node = node_of(timers, number);
        ent_entity *entity = world->slots.items[node->slot].entity;
        ENT_PREFETCH(entity);
        ent_timer fired = {.tag = node->tag, .data = node->data};
        if (node->period_ticks)
            schedule(timers, number, node->period_ticks);
        else
            remove_node(entity, number);
        ent_run_hooks(entity, ENT_ON_TIMER, &fired);
    }
}
