/* Keeps the list of bases, and asks them where entities are. */
#include "locator.h"

#include "routing.h"

enum {
    ANY_ID = 1 /* for a message that is about no entity */
};

typedef struct base_search {
    ent_id id;
    uint64_t serial, deadline;
    uint32_t unanswered;
    uint32_t early_count; /* of the calls, those that were made before it asked */
    ent_held_calls held;
} base_search;

typedef struct heard_base {
    uint16_t from, process;
} heard_base;

struct ent_locator {
    ENT_ARRAY(heard_base) heard;
    ENT_ARRAY(uint16_t) bases; /* those, and the store's, each once */
    uint64_t store_hash;       /* of the store's list when `bases` was made */
    uint64_t version;          /* counts the changes to `bases` */
    ENT_ARRAY(base_search) searches;
    ent_table search_by_id; /* its index, from one */
    ent_table base_by_id;   /* what has been found */
    ent_table found_here;   /* by others */
};

ent_locator *ent_locator_create(ent_heap *heap)
{
    return ent_heap_alloc(heap, sizeof(ent_locator));
}

void ent_locator_destroy(ent_cluster *cluster)
{
    ent_locator *self = cluster->locator;
    ent_heap *heap = &cluster->heap;
    if (!self)
        return;
    for (uint32_t i = 0; i < self->searches.count; i++)
        ent_call_queue_fini(&self->searches.items[i].held.calls, heap);
    ENT_RELEASE(heap, &self->heard);
    ENT_RELEASE(heap, &self->bases);
    ENT_RELEASE(heap, &self->searches);
    ent_table_fini(&self->search_by_id, heap);
    ent_table_fini(&self->base_by_id, heap);
    ent_table_fini(&self->found_here, heap);
    ent_heap_free(heap, self, sizeof *self);
}

/* ---- The bases ---- */

static bool is_base(const ent_locator *self, uint16_t process)
{
    for (uint32_t i = 0; i < self->bases.count; i++) {
        if (self->bases.items[i] == process)
            return true;
    }
    return false;
}

static void add_base(ent_locator *self, uint16_t process)
{
    if (process && !is_base(self, process))
        self->bases.items[self->bases.count++] = process;
}

/* A process with a store believes another only about itself, or two would keep a third alive. */
static bool list_bases(ent_cluster *cluster)
{
    ent_locator *self = cluster->locator;
    const ent_store_hooks *store = cluster->world->store;
    uint32_t stored = store ? store->bases.count : 0, count = self->bases.count;
    uint64_t before = ent_fnv1a(self->bases.items, count * sizeof(uint16_t));
    if (!ENT_RESERVE(&cluster->heap, &self->bases, stored + self->heard.count))
        return false;
    self->bases.count = 0;
    for (uint32_t i = 0; i < stored; i++)
        add_base(self, store->bases.items[i]);
    for (uint32_t i = 0; i < self->heard.count; i++)
        add_base(self, stored ? self->heard.items[i].from : self->heard.items[i].process);
    self->version += before != ent_fnv1a(self->bases.items, self->bases.count * sizeof(uint16_t));
    return true;
}

static void forget_heard(ent_locator *self, uint16_t from)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->heard.count; i++) {
        if (self->heard.items[i].from != from)
            self->heard.items[kept++] = self->heard.items[i];
    }
    self->heard.count = kept;
}

void ent_cluster_on_bases(ent_cluster *cluster, ent_message *message)
{
    ent_locator *self = cluster->locator;
    forget_heard(self, message->from);
    while (ent_reader_left(&message->in)) {
        uint16_t process = ent_read_process(&message->in);
        if (process && ent_require(&message->in, self->heard.count < 1 << 20, ENT_ERR_LIMIT) &&
            ent_require(&message->in, ENT_RESERVE_MORE(&cluster->heap, &self->heard, 1),
                        ENT_ERR_MEMORY))
            self->heard.items[self->heard.count++] = (heard_base){message->from, process};
    }
    ent_require(&message->in, list_bases(cluster), ENT_ERR_MEMORY);
}

/* A new base makes itself known to the others at once. */
static void follow_store(ent_cluster *cluster)
{
    ent_locator *self = cluster->locator;
    const ent_store_hooks *store = cluster->world->store;
    uint64_t hash = store && store->bases.count
                        ? ent_fnv1a(store->bases.items, store->bases.count * sizeof(uint16_t))
                        : 0;
    if (hash == self->store_hash || !list_bases(cluster))
        return;
    self->store_hash = hash;
    for (uint32_t i = 0; i < self->bases.count; i++) {
        if (self->bases.items[i] != cluster->process)
            ent_cluster_connect(cluster, self->bases.items[i]);
    }
}

static void announce(ent_cluster *cluster)
{
    const ent_locator *self = cluster->locator;
    for (uint32_t i = 1; self->store_hash && i < cluster->links.count; i++) {
        ent_link *link = cluster->links.items[i];
        if (!link->is_confirmed || link->told_bases == self->version)
            continue;
        link->told_bases = self->version;
        ent_growing_writer *out = ent_cluster_begin(cluster, ENT_CLUSTER_BASES, ANY_ID, 0);
        for (uint32_t j = 0; j < self->bases.count; j++)
            ent_append_varint(out, self->bases.items[j]);
        ent_cluster_send(cluster, link->process);
    }
}

/* ---- Searching ---- */

bool ent_locator_is_needed(ent_cluster *cluster, ent_id id)
{
    const ent_locator *self = cluster->locator;
    follow_store(cluster);
    return !cluster->def.find_base && !ent_id_is_process_address(id) &&
           self->bases.count > is_base(self, ent_id_maker(id));
}

uint16_t ent_locator_base_of(const ent_cluster *cluster, ent_id id)
{
    return (uint16_t)ent_table_get(&cluster->locator->base_by_id, id);
}

uint16_t ent_locator_any_base(const ent_cluster *cluster)
{
    const ent_locator *self = cluster->locator;
    for (uint32_t i = 0; i < self->bases.count; i++) {
        if (self->bases.items[i] != cluster->process)
            return self->bases.items[i];
    }
    return 0;
}

static base_search *search_for(const ent_locator *self, ent_id id)
{
    uint32_t number = ent_table_get(&self->search_by_id, id);
    return number ? &self->searches.items[number - 1] : nullptr;
}

bool ent_locator_is_searching(const ent_cluster *cluster, ent_id id)
{
    return search_for(cluster->locator, id) != nullptr;
}

void ent_locator_take(ent_cluster *cluster, const ent_pending_call *pending,
                      const uint8_t *arguments)
{
    ent_locator *self = cluster->locator;
    ent_id id = pending->call.id;
    base_search *search = search_for(self, id);
    if (!search && ENT_RESERVE_MORE(&cluster->heap, &self->searches, 1) &&
        ent_table_reserve(&self->search_by_id, &cluster->heap, self->searches.count + 1)) {
        search = &self->searches.items[self->searches.count++];
        *search = (base_search){.id = id};
        ent_table_put(&self->search_by_id, id, self->searches.count);
    }
    if (search)
        ent_held_calls_add(cluster, &search->held, pending, arguments);
    else
        ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_MEMORY);
}

static void ask_one(ent_cluster *cluster, base_search *search, uint16_t process)
{
    if (!process || process == cluster->process)
        return;
    ent_cluster_tell(cluster, process, ENT_CLUSTER_WHERE, search->id, search->serial);
    search->unanswered++;
}

static void ask_all(ent_cluster *cluster, base_search *search)
{
    const ent_locator *self = cluster->locator;
    search->serial = ++cluster->serial;
    search->deadline = ent_cluster_now(cluster) + cluster->def.timeout_ticks;
    for (const void *at = nullptr; (at = ent_call_queue_next(&search->held.calls, at));)
        search->early_count++;
    for (uint32_t i = 0; i < self->bases.count; i++)
        ask_one(cluster, search, self->bases.items[i]);
    if (!is_base(self, ent_id_maker(search->id)))
        ask_one(cluster, search, ent_id_maker(search->id));
}

/* With no base, the calls that were made after it asked get a search of their own. */
static void end_search(ent_cluster *cluster, base_search *search, uint16_t base)
{
    ent_locator *self = cluster->locator;
    base_search ended = *search, *last = &self->searches.items[--self->searches.count];
    ent_table_remove(&self->search_by_id, ended.id);
    if (search != last) {
        *search = *last;
        ent_table_put(&self->search_by_id, search->id,
                      (uint32_t)(search - self->searches.items) + 1);
    }
    if (base && ent_table_reserve(&self->base_by_id, &cluster->heap, self->base_by_id.count + 1))
        ent_table_put(&self->base_by_id, ended.id, base);
    ent_held_calls_send(cluster, &ended.held, base, base ? UINT32_MAX : ended.early_count);
}

void ent_locator_play(ent_cluster *cluster)
{
    ent_locator *self = cluster->locator;
    follow_store(cluster);
    announce(cluster);
    for (uint32_t i = self->searches.count; i--;) {
        base_search *search = &self->searches.items[i];
        if (search->serial && (!search->unanswered || ent_cluster_now(cluster) >= search->deadline))
            end_search(cluster, search, 0);
    }
}

void ent_cluster_on_where(ent_cluster *cluster, ent_message *message)
{
    ent_table *found = &cluster->locator->found_here;
    const ent_entity *entity = ent_world_find(cluster->world, message->id);
    bool is_here = entity && ent_has_body(entity, ENT_SIDE_BASE);
    if (!ent_read_end(&message->in) ||
        !ent_require(&message->in, ent_table_reserve(found, &cluster->heap, found->count + 1),
                     ENT_ERR_MEMORY))
        return;
    if (is_here)
        ent_table_put(found, message->id, 1);
    ent_append_varint(
        ent_cluster_begin(cluster, ENT_CLUSTER_WHEREABOUTS, message->id, message->epoch), is_here);
    ent_cluster_send(cluster, message->from);
}

void ent_cluster_on_whereabouts(ent_cluster *cluster, ent_message *message)
{
    ent_locator *self = cluster->locator;
    bool is_there = ent_read_at_most(&message->in, 1);
    base_search *search = search_for(self, message->id);
    if (!ent_read_end(&message->in))
        return;
    if (!is_there && ent_locator_base_of(cluster, message->id) == message->from)
        ent_table_remove(&self->base_by_id, message->id);
    if (!search || !search->unanswered || search->serial != message->epoch)
        return;
    if (is_there || !--search->unanswered)
        end_search(cluster, search, is_there ? message->from : 0);
}

static void tell_if_gone(ent_cluster *cluster, ent_id id)
{
    ent_table *found = &cluster->locator->found_here;
    if (!ent_table_get(found, id) || ent_world_find(cluster->world, id))
        return;
    ent_table_remove(found, id);
    ent_append_varint(ent_cluster_begin(cluster, ENT_CLUSTER_WHEREABOUTS, id, 0), false);
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        if (cluster->links.items[i]->is_wanted)
            ent_cluster_send(cluster, cluster->links.items[i]->process);
    }
}

void ent_locator_end_tick(ent_cluster *cluster, ent_entity *const *changes, size_t count)
{
    ent_locator *self = cluster->locator;
    for (size_t i = 0; i < count && self->found_here.count; i++) {
        if (!ent_entity_is_alive(changes[i]))
            tell_if_gone(cluster, changes[i]->id);
    }
    for (uint32_t i = 0; i < self->searches.count; i++) {
        if (!self->searches.items[i].serial)
            ask_all(cluster, &self->searches.items[i]);
    }
}

/* The last base's word on the others is kept, since it may be all that this process knows of them.
 */
void ent_locator_lose(ent_cluster *cluster, uint16_t process)
{
    ent_locator *self = cluster->locator;
    bool has_other_word = self->store_hash != 0;
    for (uint32_t i = 0; i < self->heard.count; i++)
        has_other_word |= self->heard.items[i].from != process;
    if (has_other_word)
        forget_heard(self, process);
    list_bases(cluster);
    ent_table_fini(&self->base_by_id, &cluster->heap);
}
