/* Attaches a cluster to its world, and moves messages between links and their handlers. */
#include "cluster/calls/answers.h"
#include "cluster/calls/kept_calls.h"
#include "cluster/calls/locator.h"
#include "cluster/calls/posting.h"
#include "cluster/entity/cell.h"
#include "cluster/entity/cluster_entity.h"
#include "cluster/view/client_proxy.h"
#include "cluster/view/remote_witness.h"
#include "evolve/description.h"
#include "flow.h"
#include "loss.h"

enum {
    DEFAULT_TIMEOUT_TICKS = 100,
    DEFAULT_QUEUED_BYTES = 64 << 20,
    MAX_MESSAGE_VALUE_BYTES = 1 << 30,
    KEPT_MESSAGE_BYTES = 65536
};

/* ---- Sending ---- */

ent_link *ent_cluster_link_to(ent_cluster *cluster, uint16_t process)
{
    ent_heap *heap = &cluster->heap;
    uint32_t number = ent_table_get(&cluster->link_by_process, process);
    if (number)
        return cluster->links.items[number - 1];
    if (!ENT_RESERVE_MORE(heap, &cluster->links, 1) ||
        !ent_table_reserve(&cluster->link_by_process, heap, cluster->links.count + 1))
        return nullptr;
    ent_link *link = ent_heap_alloc(heap, sizeof *link);
    if (!link)
        return nullptr;
    link->process = process;
    ent_link_reset(link, heap, ++cluster->serial);
    cluster->links.items[cluster->links.count++] = link;
    ent_table_put(&cluster->link_by_process, process, cluster->links.count);
    return link;
}

ent_growing_writer *ent_cluster_begin(ent_cluster *cluster, ent_message_kind kind, ent_id id,
                                      uint64_t epoch)
{
    ent_growing_writer *out = &cluster->out;
    out->bytes.count = 0;
    out->status = ENT_OK;
    if (out->bytes.capacity > ENT_MAX_BLOCK_BYTES)
        ENT_SHRINK(out->heap, &out->bytes, KEPT_MESSAGE_BYTES);
    ent_append_varint(out, kind);
    ent_append_varint(out, id);
    ent_append_varint(out, epoch);
    return out;
}

void ent_cluster_send(ent_cluster *cluster, uint16_t process)
{
    ent_link *link = process ? ent_cluster_link_to(cluster, process) : nullptr;
    if (!link)
        return;
    link->failure = link->failure ? link->failure : cluster->out.status;
    ent_link_want(link, ent_cluster_now(cluster));
    ent_link_write(link, &cluster->heap, &cluster->out.bytes);
    cluster->has_unsealed = true;
}

void ent_cluster_tell(ent_cluster *cluster, uint16_t process, ent_message_kind kind, ent_id id,
                      uint64_t epoch)
{
    ent_cluster_begin(cluster, kind, id, epoch);
    ent_cluster_send(cluster, process);
}

size_t ent_cluster_next_packet(ent_cluster *cluster, void *bytes, size_t capacity,
                               uint16_t *process)
{
    if (capacity < ENT_CLUSTER_MIN_PACKET_BYTES)
        return 0;
    ent_flow_seal(cluster);
    ent_link_head head = {.from = cluster->process, .fingerprint = cluster->fingerprint};
    for (uint32_t tried = 1; tried < cluster->links.count; tried++) {
        cluster->next_link = cluster->next_link % (cluster->links.count - 1) + 1;
        ent_link *link = cluster->links.items[cluster->next_link];
        ent_writer out = ent_writer_of(bytes, capacity);
        if (!ent_link_pack(link, head, &out, &cluster->stats.resent_bytes))
            continue;
        *process = link->process;
        cluster->stats.bytes += ent_writer_size(&out);
        return ent_writer_size(&out);
    }
    return 0;
}

uint16_t ent_cluster_process(const ent_cluster *cluster)
{
    return cluster->process;
}

bool ent_cluster_connect(ent_cluster *cluster, uint16_t process)
{
    ent_link *link = process ? ent_cluster_link_to(cluster, process) : nullptr;
    if (link)
        ent_link_want(link, ent_cluster_now(cluster));
    return link && (link->is_confirmed || process == cluster->process);
}

ent_cluster_stats ent_cluster_get_stats(const ent_cluster *cluster)
{
    ent_cluster_stats stats = cluster->stats;
    for (uint32_t i = 0; i < cluster->links.count; i++) {
        const ent_link *link = cluster->links.items[i];
        size_t waiting = (size_t)link->debtors.count + (link->offers.count - link->next_offer);
        stats.queued_bytes += ent_link_queued(link) + waiting * sizeof(ent_id);
    }
    return stats;
}

/* ---- Receiving ---- */

static ent_status handle(ent_cluster *cluster, uint16_t from, ent_reader in)
{
    static ent_message_handler *const handlers[ENT_CLUSTER_KIND_COUNT] = {
        [ENT_CLUSTER_BASE_STATE] = ent_cluster_on_base_state,
        [ENT_CLUSTER_CELL_CALL] = ent_cluster_on_cell_call,
        [ENT_CLUSTER_RECALL] = ent_cluster_on_recall,
        [ENT_CLUSTER_OWNER] = ent_cluster_on_owner,
        [ENT_CLUSTER_CALL] = ent_cluster_on_call,
        [ENT_CLUSTER_KEEP] = ent_cluster_on_keep,
        [ENT_CLUSTER_RAN] = ent_cluster_on_ran,
        [ENT_CLUSTER_CELL_STATE] = ent_cluster_on_cell_state,
        [ENT_CLUSTER_GONE] = ent_cluster_on_gone,
        [ENT_CLUSTER_OFFER] = ent_cluster_on_offer,
        [ENT_CLUSTER_READY] = ent_cluster_on_ready,
        [ENT_CLUSTER_PREPARED] = ent_cluster_on_prepared,
        [ENT_CLUSTER_COMMIT] = ent_cluster_on_commit,
        [ENT_CLUSTER_ACTIVATE] = ent_cluster_on_activate,
        [ENT_CLUSTER_STAY] = ent_cluster_on_stay,
        [ENT_CLUSTER_CANCEL] = ent_cluster_on_cancel,
        [ENT_CLUSTER_GHOST] = ent_cluster_on_ghost,
        [ENT_CLUSTER_GHOST_STATE] = ent_cluster_on_ghost_state,
        [ENT_CLUSTER_GHOST_CALL] = ent_cluster_on_ghost_call,
        [ENT_CLUSTER_GHOST_PASSED] = ent_cluster_on_ghost_passed,
        [ENT_CLUSTER_GHOST_END] = ent_cluster_on_ghost_end,
        [ENT_CLUSTER_OWNER_CALL] = ent_cluster_on_owner_call,
        [ENT_CLUSTER_VIEW] = ent_cluster_on_view,
        [ENT_CLUSTER_VIEW_START] = ent_cluster_on_view_start,
        [ENT_CLUSTER_VIEW_ANSWER] = ent_cluster_on_view_answer,
        [ENT_CLUSTER_VIEW_TAKEN] = ent_cluster_on_view_taken,
        [ENT_CLUSTER_VIEW_END] = ent_cluster_on_view_end,
        [ENT_CLUSTER_VIEW_OWNED] = ent_cluster_on_view_owned,
        [ENT_CLUSTER_VIEW_CALL] = ent_cluster_on_view_call,
        [ENT_CLUSTER_VIEW_FENCE] = ent_cluster_on_view_fence,
        [ENT_CLUSTER_VIEW_FENCED] = ent_cluster_on_view_fenced,
        [ENT_CLUSTER_ANSWER] = ent_cluster_on_answer,
        [ENT_CLUSTER_VIEW_RECALL] = ent_cluster_on_view_recall,
        [ENT_CLUSTER_VIEW_RETURN] = ent_cluster_on_view_return,
        [ENT_CLUSTER_VIEW_PACKET] = ent_cluster_on_view_packet,
        [ENT_CLUSTER_VIEW_STOPPED] = ent_cluster_on_view_stopped,
        [ENT_CLUSTER_VIEW_DELIVERED] = ent_cluster_on_view_delivered,
        [ENT_CLUSTER_VIEW_HIDDEN] = ent_cluster_on_view_hidden,
        [ENT_CLUSTER_BASES] = ent_cluster_on_bases,
        [ENT_CLUSTER_WHERE] = ent_cluster_on_where,
        [ENT_CLUSTER_WHEREABOUTS] = ent_cluster_on_whereabouts,
    };
    ent_message message = {.from = from, .in = in};
    message.in.max_value_bytes = MAX_MESSAGE_VALUE_BYTES;
    uint32_t kind = ent_read_at_most(&message.in, ENT_CLUSTER_KIND_COUNT - 1);
    message.id = ent_read_varint(&message.in);
    message.epoch = ent_read_varint(&message.in);
    /* What waits in the world is older than what a handler would route at once. */
    ent_world_route_all(cluster->world);
    if (ent_require(&message.in, message.id && message.id != UINT64_MAX, ENT_ERR_MALFORMED))
        handlers[kind](cluster, &message);
    return message.in.status;
}

static void handle_own(ent_cluster *cluster);

static void handle_all(ent_cluster *cluster, ent_link *link, ent_reader messages)
{
    for (ent_reader next; !link->failure && ent_link_next_message(&messages, &next);) {
        ent_status status = handle(cluster, link->process, next);
        link->failure = link->failure ? link->failure : status;
        if (link->process != cluster->process)
            handle_own(cluster);
    }
}

/* A base that is also the source or the target of a migration plays both parts. */
static void handle_own(ent_cluster *cluster)
{
    ent_link *self = cluster->links.items[0];
    while (self->out.bytes.count && !self->failure) {
        ent_buffer spare = self->in.bytes;
        self->in.bytes = self->out.bytes;
        self->out.bytes = spare;
        handle_all(cluster, self, ent_reader_of(self->in.bytes.items, self->in.bytes.count));
        self->in.bytes.count = 0;
    }
    if (self->failure)
        ent_cluster_lose_link(cluster, self, self->failure, true);
}

ent_status ent_cluster_receive(ent_cluster *cluster, const void *bytes, size_t size)
{
    if (cluster->world->is_ticking || cluster->world->callback_depth)
        return ENT_ERR_STATE;
    if (!size)
        return ENT_ERR_TRUNCATED;
    ent_reader in = ent_reader_of(bytes, size);
    ent_link_head head;
    ent_status status = ent_link_read_head(&in, &head);
    if (status || head.to != cluster->process)
        return status ? status : ENT_ERR_MALFORMED;
    if (head.fingerprint != cluster->fingerprint)
        return ENT_ERR_INCOMPATIBLE;
    ent_link *link = ent_cluster_link_to(cluster, head.from);
    if (!link)
        return ENT_ERR_MEMORY;
    if (ent_link_is_superseded(link, &head))
        ent_cluster_lose_link(cluster, link, ENT_ERR_PEER, true);
    /* What messages leave behind is cleared by ticks. */
    ent_link_read(link, &cluster->heap, &head, &in, ent_cluster_now(cluster),
                  cluster->def.max_queued_bytes);
    for (ent_reader batch; ent_link_take_batch(link, &batch);)
        handle_all(cluster, link, batch);
    status = link->failure;
    if (status)
        ent_cluster_lose_link(cluster, link, status, false);
    return status;
}

void ent_cluster_run_hook(ent_cluster *cluster, ent_occasion occasion, ent_entity *entity,
                          ent_status why)
{
    const ent_cluster_def *def = &cluster->def;
    ent_hook *const hooks[] = {def->on_arrive, def->on_depart, def->on_ghost_create,
                               def->on_ghost_destroy};
    ent_outcome_hook *const outcomes[] = {def->on_stay, def->on_cell_gone};
    ent_origin outer = ent_world_enter_callback(cluster->world, ent_origin_of(entity));
    if (occasion < ENT_ON_STAY && hooks[occasion - ENT_ON_ARRIVE])
        hooks[occasion - ENT_ON_ARRIVE](def->context, entity);
    else if (occasion >= ENT_ON_STAY && outcomes[occasion - ENT_ON_STAY])
        outcomes[occasion - ENT_ON_STAY](def->context, entity, why);
    ent_world_leave_callback(cluster->world, outer);
    if (ent_entity_is_alive(entity))
        ent_run_cluster_hooks(entity, occasion, why);
}

/* ---- The tick ---- */

static ent_status play(ent_cluster_hooks *hooks)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_cluster_check_links(cluster);
    ent_cluster_check_deadlines(cluster);
    ent_locator_play(cluster);
    ent_witness *witness;
    for (uint32_t i = 0; (witness = ent_handoff_witness(cluster->world, i)); i++)
        ent_client_proxy_follow(cluster, witness);
    ent_status status = cluster->drop_status;
    cluster->drop_status = ENT_OK;
    return status;
}

static void on_change(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    const ent_entity *entity = tracked->entity;
    if (!ent_entity_is_alive(entity)) {
        ent_cluster_entity_finish(cluster, tracked);
        return;
    }
    ent_cluster_flush_or_owe(cluster, tracked);
    if (tracked->role == ENT_ROLE_LEAVING && !tracked->migration.is_offered)
        ent_flow_offer(cluster, tracked);
    if (entity->state == ENT_STATE_DESTROYING && !tracked->cell.is_recalled)
        ent_placement_recall(cluster, tracked);
}

/* Each step needs what the one before has loaded. */
static void prefetch_changes(ent_entity *const *next, size_t count)
{
    if (count <= ENT_LOOK_AHEAD)
        return;
    ENT_PREFETCH(next[ENT_LOOK_AHEAD]);
    const ent_entity *entity = next[ENT_LOOK_AHEAD / 2];
    const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (tracked) {
        for (size_t at = 0; at < sizeof *tracked; at += ENT_LINE_BYTES)
            ENT_PREFETCH((const char *)tracked + at);
        ENT_PREFETCH(ent_entity_slot(entity));
        ENT_PREFETCH(ent_history_slot_of(entity));
    }
    entity = next[ENT_LOOK_AHEAD / 4];
    tracked = ent_cluster_entity_peek(entity);
    if (tracked && tracked->has_history) {
        ENT_PREFETCH(ent_history_slot_of(entity)->table);
        ENT_PREFETCH(tracked->haunts.items);
    }
}

static ent_status on_tick(void *context, ent_entity *const *changes, size_t count)
{
    ent_cluster *cluster = context;
    bool trims = ent_cluster_now(cluster) % ENT_TRIM_TICKS == 0;
    ent_flow_begin(cluster);
    ent_view_links_relay(cluster);
    for (size_t i = 0; i < count && cluster->entities.count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_peek(changes[i]);
        prefetch_changes(changes + i, count - i);
        if (tracked)
            on_change(cluster, tracked);
    }
    ent_flow_gather_calls(cluster);
    ent_locator_end_tick(cluster, changes, count);
    ent_answers_send(cluster);
    ent_view_links_send_fences(cluster);
    ent_broadcast_trim_log(cluster);
    ent_flow_end(cluster);
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        ent_link *link = cluster->links.items[i];
        ent_link_end_tick(link);
        if (trims)
            ent_link_trim(link, &cluster->heap);
    }
    ent_heap_trim_step(&cluster->heap, trims);
    return ENT_OK;
}

/* ---- Making and freeing ---- */

static void forget(ent_cluster_hooks *hooks, ent_entity *entity)
{
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (tracked)
        ent_cluster_entity_finish((ent_cluster *)hooks, tracked);
}

static void destroy(ent_cluster_hooks *hooks)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_heap *heap = &cluster->heap;
    ent_locator_destroy(cluster);
    while (cluster->view_links.count)
        ent_view_link_free(cluster->view_links.items[0]);
    while (cluster->entities.count)
        ent_cluster_entity_free(cluster, cluster->entities.items[0]);
    for (uint32_t i = 0; i < cluster->links.count; i++) {
        ent_link_reset(cluster->links.items[i], heap, 0);
        ent_heap_free(heap, cluster->links.items[i], sizeof(ent_link));
    }
    ENT_RELEASE(heap, &cluster->links);
    ENT_RELEASE(heap, &cluster->entities);
    ENT_RELEASE(heap, &cluster->by_slot);
    ENT_RELEASE(heap, &cluster->watched);
    ENT_RELEASE(heap, &cluster->written);
    ent_posting_fini(cluster);
    ENT_RELEASE(heap, &cluster->log.found);
    ENT_RELEASE(heap, &cluster->log.sorted);
    ENT_RELEASE(heap, &cluster->view_links);
    ent_table_fini(&cluster->link_by_process, heap);
    ent_table_fini(&cluster->entity_by_id, heap);
    ent_table_fini(&cluster->proxy_by_view, heap);
    ENT_RELEASE(heap, &cluster->out.bytes);
    ent_patches_fini(&cluster->patches);
    ent_call_queue_fini(&cluster->log.calls, heap);
    ent_heap_fini(heap);
    ent_object_free(heap->allocator, cluster, sizeof *cluster);
}

/* One id for every four microseconds, from 2026 to 2061. */
static ent_id first_id_at(uint16_t process, uint64_t started_us)
{
    uint64_t count = (started_us - UINT64_C(1767225600000000)) / 4;
    return ent_process_address(process) | (count & (ent_process_address(1) - 1));
}

ent_cluster *ent_cluster_create(const ent_cluster_def *given)
{
    ent_cluster_def def = given ? *given : (ent_cluster_def){};
    def.timeout_ticks = def.timeout_ticks ? def.timeout_ticks : DEFAULT_TIMEOUT_TICKS;
    def.max_queued_bytes = def.max_queued_bytes ? def.max_queued_bytes : DEFAULT_QUEUED_BYTES;
    def.backlog_bytes = def.backlog_bytes ? def.backlog_bytes : (def.max_queued_bytes - 1) / 8 + 1;
    ent_world *world = def.world;
    if (!world || world->cluster || world->is_ticking || world->def.schema->is_client ||
        !world->def.process || !def.started_us)
        return nullptr;
    ent_cluster *cluster = ent_object_alloc(&world->def.allocator, sizeof *cluster);
    if (!cluster)
        return nullptr;
    ent_heap_init(&cluster->heap, &world->def.allocator);
    cluster->patches.heap = &world->values;
    cluster->hooks = (ent_cluster_hooks){ent_cluster_post,
                                         ent_kept_calls_settle,
                                         ent_cluster_route,
                                         ent_cluster_send_to_clients,
                                         ent_cluster_owner_epoch,
                                         ent_placement_space,
                                         play,
                                         forget,
                                         destroy};
    cluster->listener = (ent_listener){.on_tick = on_tick, .context = cluster};
    cluster->def = def;
    cluster->world = world;
    cluster->process = world->def.process;
    cluster->serial = def.started_us;
    /* So that an answer to this process's last life is for none of this one's asks. */
    world->replies.last_number = (uint32_t)(def.started_us * 0x9e3779b97f4a7c15u >> 32);
    cluster->out.heap = &cluster->heap;
    cluster->fingerprint = ent_server_fingerprint(world->def.schema, &world->def.allocator);
    cluster->locator = ent_locator_create(&cluster->heap);
    if (!cluster->fingerprint || !cluster->locator || !ent_posting_init(cluster) ||
        !ent_cluster_link_to(cluster, cluster->process)) {
        destroy(&cluster->hooks);
        return nullptr;
    }
    if (!world->def.first_id && !world->store)
        ent_world_skip_ids(world, first_id_at(cluster->process, def.started_us));
    world->cluster = &cluster->hooks;
    ent_world_listen(world, &cluster->listener);
    return cluster;
}
