/* The game's witnesses, whose views may be built in other processes. */
#include "client_proxy.h"
#include "cluster/entity/cluster_entity.h"
#include "cluster/flow.h"
#include "view_handoff.h"

enum {
    REPORTED_BYTES = 32 << 10, /* taken by the game before the remote witness is told */
    /* Each view has a window of its own, so a client that reads nothing would hold ever more. */
    MAX_OVERDUE_BYTES = 4 << 20,
    /* What one client may have passed on to its cell's process. */
    MAX_ANSWER_BYTES = 8 + ENT_WINDOW / 8,
    MAX_ACKS_PER_TICK = 64,
    MAX_ANSWERS_PER_TICK = 1024
};

#define CAPTURE_MARK UINT64_MAX /* in place of a view */

typedef struct relayed_packet {
    struct relayed_packet *next;
    uint64_t view; /* that sent it, or zero for the proxy's own */
    uint32_t size;
    ent_lane lane;
    uint8_t bytes[];
} relayed_packet;

struct ent_client_proxy {
    ent_view_link link;
    bool is_view_away;     /* so the witness is suspended */
    bool is_started;       /* the view has been told that the client is ready */
    bool is_between_views; /* the client has been told of a new one, which is yet to begin */
    bool is_recalling;     /* it has asked for the view back */
    ent_owned_list owned;
    uint64_t epoch;       /* of the cell, and */
    uint32_t owner_epoch; /* of the witness, when the view went away */
    ent_packet_numbers last;
    uint64_t lead; /* of the client's ticks over this world's, if some cell's have run ahead */
    uint32_t fence_serial; /* of the last reply that this view has been given a fence for */
    bool has_fences;
    bool awaits_capture; /* which is to begin with the next view */
    uint32_t mark_count;
    uint32_t unacked_views;
    uint32_t answer_count; /* in this tick */
    ent_growing_writer handoff;
    relayed_packet *packets, *untaken, **packets_end;
    uint64_t untaken_bytes, overdue_bytes; /* and of those, the ones from views that have ended */
    uint64_t unreported_bytes;             /* taken, without the remote witness knowing yet */
};

/* ---- To the client ---- */

static void add_packet(ent_client_proxy *proxy, ent_packet packet, uint64_t view)
{
    relayed_packet *relayed =
        ent_heap_take(&proxy->link.cluster->heap, sizeof *relayed + packet.size);
    if (!relayed) {
        ent_handoff_fail(proxy->link.witness, ENT_ERR_MEMORY);
        return;
    }
    *relayed = (relayed_packet){nullptr, view, (uint32_t)packet.size, packet.lane};
    memcpy(relayed->bytes, packet.bytes, packet.size);
    *proxy->packets_end = relayed;
    proxy->packets_end = &relayed->next;
    proxy->untaken = proxy->untaken ? proxy->untaken : relayed;
    proxy->untaken_bytes += relayed->size;
}

/* Behind all that the witness itself has built. */
static void queue_packet(ent_client_proxy *proxy, ent_packet packet, uint64_t view)
{
    for (ent_packet built; ent_handoff_take_packet(proxy->link.witness, &built);)
        add_packet(proxy, built, 0);
    if (!ent_witness_status(proxy->link.witness))
        add_packet(proxy, packet, view);
}

static bool take(ent_relay *relay, ent_packet *packet)
{
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    const relayed_packet *relayed = proxy->untaken;
    if (!relayed)
        return ent_handoff_take_packet(proxy->link.witness, packet);
    proxy->untaken = relayed->next;
    ENT_ASSERT(proxy->overdue_bytes <= proxy->untaken_bytes);
    proxy->untaken_bytes -= relayed->size;
    proxy->overdue_bytes -= proxy->overdue_bytes ? relayed->size : 0;
    proxy->unreported_bytes += relayed->view == proxy->link.view ? relayed->size : 0;
    *packet = (ent_packet){relayed->bytes, relayed->size, relayed->lane};
    if (relayed->view != CAPTURE_MARK)
        return true;
    if (!--proxy->mark_count && !proxy->awaits_capture)
        ent_handoff_begin_capture(proxy->link.witness, (uint16_t)ent_load_le(relayed->bytes, 2));
    return take(relay, packet);
}

/* The client does not get it. A capture begins there, unless a later one has taken its place. */
static void queue_capture_mark(ent_client_proxy *proxy, uint16_t last_bundle)
{
    uint8_t number[2];
    ent_store_le(number, last_bundle, 2);
    proxy->awaits_capture = false;
    proxy->mark_count++;
    queue_packet(proxy, (ent_packet){number, sizeof number, ENT_LANE_RELIABLE}, CAPTURE_MARK);
}

/* The game may read a packet that it has taken until the next tick. */
static void free_packets(ent_client_proxy *proxy, const relayed_packet *end)
{
    while (proxy->packets != end) {
        relayed_packet *first = proxy->packets;
        proxy->packets = first->next;
        ent_heap_give(&proxy->link.cluster->heap, first, sizeof *first + first->size);
    }
    if (!proxy->packets)
        proxy->packets_end = &proxy->packets;
}

static uint32_t main_epoch(const ent_client_proxy *proxy)
{
    return ent_handoff_owner_epoch(ent_witness_owned(proxy->link.witness));
}

/* The view of an entity that the client has lost is ended only by the next tick. One with several
 * goes on until it is given back, and each cell keeps its own fields from it. */
static bool is_disowned(const ent_client_proxy *proxy)
{
    return proxy->owner_epoch != main_epoch(proxy) && !proxy->owned.has_several;
}

static ent_client_proxy *proxy_for(const ent_cluster *cluster, uint16_t from, uint64_t view)
{
    uint32_t number = ent_table_get(&cluster->proxy_by_view, view);
    ent_view_link *link = number ? cluster->view_links.items[number - 1] : nullptr;
    return link && link->process == from ? (ent_client_proxy *)link : nullptr;
}

/* Each view starts from this process's tick, so that the delays of links do not add up. */
static uint64_t next_view_tick(const ent_client_proxy *proxy)
{
    return ent_world_tick_count(proxy->link.cluster->world) + proxy->lead;
}

static void follow_tick(ent_client_proxy *proxy, ent_reader *in)
{
    uint64_t tick = ent_read_varint(in), own = next_view_tick(proxy);
    if (!ent_require(in, tick <= ENT_MAX_TICK, ENT_ERR_MALFORMED))
        return;
    proxy->lead += tick > own ? tick - own : 0;
    ent_handoff_set_tick(proxy->link.witness, tick);
}

void ent_cluster_on_view_packet(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    ent_reader *in = &message->in;
    ent_packet packet = {.lane = (ent_lane)ent_read_at_most(in, ENT_LANE_UNRELIABLE)};
    packet.bytes = in->at;
    packet.size = ent_reader_left(in);
    if (!proxy || is_disowned(proxy))
        return;
    uint32_t most = ent_handoff_settings(proxy->link.witness).def.max_packet_bytes;
    if (!ent_require(in, packet.size && packet.size <= most, ENT_ERR_MALFORMED))
        return;
    uint32_t kind = ent_read_byte(in);
    if (kind == ENT_MESSAGE_NUMBERED_BUNDLE)
        proxy->last.bundle = (uint16_t)ent_read_uint(in, 2);
    else if (kind == ENT_MESSAGE_NUMBERED_CALLS)
        proxy->last.calls = (uint16_t)ent_read_uint(in, 2);
    if (kind == ENT_MESSAGE_BUNDLE || kind == ENT_MESSAGE_NUMBERED_BUNDLE)
        follow_tick(proxy, in);
    queue_packet(proxy, packet, proxy->link.view);
}

void ent_cluster_on_view_delivered(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    while (proxy && !is_disowned(proxy) && !message->in.status && ent_reader_left(&message->in))
        ent_view_link_read_delivery(&message->in, &proxy->link);
}

void ent_cluster_on_view_stopped(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    ent_status why = (ent_status)ent_read_at_most(&message->in, ENT_ERR_PEER);
    if (!proxy || !ent_require(&message->in, why, ENT_ERR_MALFORMED) || !ent_read_end(&message->in))
        return;
    ent_handoff_fail(proxy->link.witness, why);
    ent_client_proxy_part(proxy);
}

void ent_cluster_on_view_fenced(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    uint32_t serial = ent_read_at_most(&message->in, UINT32_MAX);
    if (proxy && ent_read_end(&message->in))
        ent_handoff_set_fenced(proxy->link.witness, serial);
}

/* The base keeps them, so that they outlast the view's process. */
void ent_cluster_on_view_hidden(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    ent_id id = ent_read_varint(&message->in);
    bool is_hidden = ent_read_at_most(&message->in, 1);
    if (proxy && ent_require(&message->in, id, ENT_ERR_MALFORMED) && ent_read_end(&message->in))
        ent_handoff_set_hidden(proxy->link.witness, id, is_hidden);
}

void ent_client_proxy_send_fences(ent_client_proxy *proxy)
{
    if (!proxy->link.view)
        return;
    uint32_t serial;
    ent_id called;
    for (const void *cursor = nullptr;
         ent_handoff_next_reply(proxy->link.witness, &cursor, &serial, &called);) {
        if (proxy->has_fences && proxy->fence_serial - serial < INT32_MAX)
            continue;
        proxy->has_fences = true;
        ent_append_varint(ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_FENCE),
                          proxy->fence_serial = serial);
        ent_append_varint(&proxy->link.cluster->out, called);
        ent_cluster_send(proxy->link.cluster, proxy->link.process);
    }
}

void ent_client_proxy_relay(ent_client_proxy *proxy)
{
    ent_cluster *cluster = proxy->link.cluster;
    ent_packet packet;
    free_packets(proxy, proxy->untaken);
    proxy->answer_count = 0;
    if (!proxy->is_view_away && ent_view_link_completes(&proxy->link, &packet))
        queue_packet(proxy, packet, 0);
    if (!proxy->link.view)
        return;
    if (!proxy->is_started && ent_handoff_is_playing(proxy->link.witness)) {
        proxy->is_started = true;
        ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_START);
        ent_cluster_send(cluster, proxy->link.process);
    }
    if (proxy->unreported_bytes >= REPORTED_BYTES) {
        ent_append_varint(ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_TAKEN),
                          proxy->unreported_bytes);
        ent_cluster_send(cluster, proxy->link.process);
        proxy->unreported_bytes = 0;
    }
}

/* ---- From the client ---- */

static ent_status pass_on(ent_client_proxy *proxy, const uint8_t *bytes, size_t size)
{
    if (size > MAX_ANSWER_BYTES)
        return ENT_ERR_MALFORMED;
    bool may_drop = bytes[0] == ENT_MESSAGE_ACK || bytes[0] == ENT_MESSAGE_TICK_ECHO;
    if (may_drop && proxy->answer_count >= MAX_ACKS_PER_TICK)
        return ENT_ERR_STALE;
    if (++proxy->answer_count > MAX_ANSWERS_PER_TICK) {
        ent_handoff_fail(proxy->link.witness, ENT_ERR_LIMIT);
        return ENT_ERR_LIMIT;
    }
    ent_append_bytes(ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_ANSWER), bytes, size);
    ent_cluster_send(proxy->link.cluster, proxy->link.process);
    return ENT_OK;
}

/* Until the client has acknowledged the latest view, its answers are to an earlier one. */
static bool intercept(ent_relay *relay, const uint8_t *bytes, size_t size, ent_status *status)
{
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    *status = ENT_OK;
    if (bytes[0] == ENT_MESSAGE_NEW_VIEW_ACK && size == 1 && proxy->unacked_views) {
        proxy->unacked_views--;
        return true;
    }
    if (!ent_message_is_answer(bytes[0]) || !ent_handoff_is_playing(proxy->link.witness))
        return false;
    if (!proxy->unacked_views && proxy->link.view)
        *status = pass_on(proxy, bytes, size);
    return proxy->unacked_views || proxy->is_view_away;
}

/* A cell that may be about to move gets no call, so a view that it takes along misses none. */
static bool pass_call(ent_relay *relay, const ent_pending_call *pending, const uint8_t *arguments)
{
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    ent_cluster *cluster = proxy->link.cluster;
    const ent_cluster_entity *main = ent_cluster_entity_live(cluster, proxy->link.id);
    if (main && main->cell.is_gone) {
        ent_call_abandon(cluster->world, &pending->call, arguments, ENT_ERR_NOT_FOUND);
        return true;
    }
    if (!main || !proxy->link.view || proxy->is_recalling || main->cell.open_questions ||
        main->cell.is_recalled || ent_flow_is_full(cluster, proxy->link.process))
        return false;
    ent_append_varint(ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_CALL), pending->call.id);
    ent_cluster_put_call(&cluster->out, &pending->call, pending->owner_epoch, arguments);
    ent_cluster_send(cluster, proxy->link.process);
    return true;
}

/* ---- Moving the view ---- */

void ent_client_proxy_part(ent_client_proxy *proxy)
{
    if (proxy->link.view)
        ent_table_remove(&proxy->link.cluster->proxy_by_view, proxy->link.view);
    proxy->link.view = proxy->link.process = 0;
    proxy->is_recalling = proxy->has_fences = false;
}

static void dismiss_remote(ent_client_proxy *proxy)
{
    ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_END);
    ent_cluster_send(proxy->link.cluster, proxy->link.process);
    ent_client_proxy_part(proxy);
}

static void destroy(ent_relay *relay)
{
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    dismiss_remote(proxy);
    ent_owned_list_end(&proxy->owned, proxy->link.cluster);
    ent_view_link_free((ent_view_link *)relay);
}

static void drop_handoff(ent_client_proxy *proxy)
{
    ENT_RELEASE(proxy->handoff.heap, &proxy->handoff.bytes);
    proxy->handoff.status = ENT_OK;
}

void ent_client_proxy_fini(ent_client_proxy *proxy)
{
    ent_client_proxy_part(proxy);
    free_packets(proxy, nullptr);
    ENT_RELEASE(&proxy->link.cluster->heap, &proxy->owned.told);
    drop_handoff(proxy);
}

static uint16_t view_process(const ent_relay *relay)
{
    return ((const ent_view_link *)relay)->process;
}

/* It comes back with its handoff, and goes out again as a new one. */
static void recall(ent_client_proxy *proxy)
{
    if (!proxy->is_recalling) {
        ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_RECALL);
        ent_cluster_send(proxy->link.cluster, proxy->link.process);
    }
    proxy->is_recalling = true;
}

static void restate(ent_relay *relay)
{
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    if (proxy->link.view)
        recall(proxy);
    if (proxy->is_view_away && !proxy->is_between_views)
        proxy->awaits_capture = true;
    else
        queue_capture_mark(proxy, proxy->is_view_away ? proxy->last.bundle
                                                      : ent_handoff_restate(proxy->link.witness));
}

static ent_client_proxy *create(ent_cluster *cluster, ent_witness *witness)
{
    ent_relay relay = {take,
                       intercept,
                       pass_call,
                       .view_process = view_process,
                       .restate = restate,
                       .destroy = destroy};
    ent_client_proxy *proxy = ent_view_link_create(cluster, witness, relay, sizeof *proxy);
    if (proxy) {
        proxy->handoff.heap = &cluster->heap;
        proxy->packets_end = &proxy->packets;
    }
    return proxy;
}

void ent_client_proxy_read_handoff(ent_cluster *cluster, ent_message *message)
{
    uint64_t view = ent_read_varint(&message->in);
    if (!view)
        return;
    ent_reader handoff = ent_read_sized(&message->in);
    ent_client_proxy *proxy = proxy_for(cluster, message->from, view);
    if (!proxy || message->in.status)
        return;
    ent_client_proxy_part(proxy);
    ent_append_bytes(&proxy->handoff, handoff.at, ent_reader_left(&handoff));
}

void ent_cluster_on_view_return(ent_cluster *cluster, ent_message *message)
{
    ent_client_proxy *proxy = proxy_for(cluster, message->from, message->epoch);
    bool was_asked_for = proxy && proxy->is_recalling;
    ent_client_proxy_read_handoff(cluster, message);
    if (!proxy || !ent_read_end(&message->in))
        return;
    ent_client_proxy_part(proxy);
    proxy->epoch = 0;
    if (was_asked_for)
        ent_client_proxy_follow(cluster, proxy->link.witness);
}

/* Leaves in the handoff all that the next view is to start from, and tells the client. */
static void end_view(ent_client_proxy *proxy)
{
    ent_witness *witness = proxy->link.witness;
    if (proxy->link.view)
        dismiss_remote(proxy);
    if (proxy->is_view_away && !proxy->handoff.bytes.count)
        proxy->link.lineage++;
    if (proxy->handoff.bytes.count)
        ent_view_handoff_add_calls(&proxy->handoff, &proxy->link);
    else
        ent_view_handoff_write(&proxy->handoff, &proxy->link);
    if (proxy->handoff.status)
        ent_handoff_fail(witness, proxy->handoff.status);
    if (proxy->overdue_bytes > MAX_OVERDUE_BYTES)
        ent_handoff_fail(witness, ENT_ERR_LIMIT);
    proxy->overdue_bytes = proxy->untaken_bytes;
    ent_packet_numbers own = ent_handoff_suspend(witness);
    if (!proxy->is_view_away)
        proxy->last = own;
    proxy->is_view_away = true;
    proxy->link.view_count++;
    proxy->is_started = ent_handoff_is_playing(witness);
    proxy->unreported_bytes = 0;
    if (!proxy->is_started || proxy->is_between_views)
        return;
    proxy->is_between_views = true;
    proxy->last.bundle = (uint16_t)(proxy->last.bundle + ENT_WINDOW);
    proxy->unacked_views++;
    if (proxy->awaits_capture)
        queue_capture_mark(proxy, proxy->last.bundle);
    uint8_t notice[3] = {ENT_MESSAGE_NEW_VIEW};
    ent_store_le(notice + 1, proxy->last.bundle, 2);
    queue_packet(proxy, (ent_packet){notice, sizeof notice, ENT_LANE_RELIABLE}, 0);
}

static void build_here(ent_client_proxy *proxy)
{
    ent_witness *witness = proxy->link.witness;
    proxy->is_view_away = proxy->is_between_views = false;
    proxy->last.tick = next_view_tick(proxy);
    ent_handoff_resume(witness, proxy->last);
    if (!ent_witness_status(witness)) {
        ent_reader in = ent_reader_of(proxy->handoff.bytes.items, proxy->handoff.bytes.count);
        ent_view_handoff_read(&in, &proxy->link, proxy->is_started);
        if (in.status)
            ent_handoff_fail(witness, in.status);
    }
    drop_handoff(proxy);
}

/* The witness's owned entity, if its cell is not in this process. */
static const ent_cluster_entity *away_owned(const ent_cluster *cluster, const ent_witness *witness)
{
    const ent_entity *owned = ent_witness_owned(witness);
    const ent_cluster_entity *tracked =
        owned && !ent_has_body(owned, ENT_SIDE_CELL) ? ent_cluster_entity_peek(owned) : nullptr;
    return tracked && tracked->cell.process != cluster->process ? tracked : nullptr;
}

/* The view that a client goes on with must leave its handoff, so it is asked for that. */
static bool awaits_return(ent_client_proxy *proxy)
{
    if (!proxy->link.view || !(proxy->owned.has_several || proxy->is_recalling))
        return false;
    recall(proxy);
    return true;
}

/* Returns whether it now needs a remote witness. */
static bool move_view(ent_cluster *cluster, ent_client_proxy *proxy)
{
    ent_witness *witness = proxy->link.witness;
    const ent_cluster_entity *away = away_owned(cluster, witness);
    bool is_same =
        away && proxy->epoch == away->cell.epoch && proxy->owner_epoch == main_epoch(proxy);
    if (proxy->is_view_away
            ? is_same || awaits_return(proxy)
            : !away || (proxy->owned.has_several && ent_handoff_needs_tick(witness)))
        return false;
    end_view(proxy);
    if (!away) {
        build_here(proxy);
        return false;
    }
    proxy->link.id = away->id;
    proxy->epoch = away->cell.epoch;
    proxy->owner_epoch = main_epoch(proxy);
    if (!away->cell.process || away->cell.is_offered || ent_witness_status(witness))
        return false;
    proxy->link.process = away->cell.process;
    proxy->link.view = ++cluster->serial;
    proxy->is_between_views = false;
    ent_table_put(&cluster->proxy_by_view, proxy->link.view, proxy->link.index + 1);
    return true;
}

static bool follow_owned(ent_client_proxy *proxy)
{
    uint16_t process = proxy->is_view_away ? proxy->link.process : proxy->link.cluster->process;
    return ent_owned_list_follow(&proxy->owned, &proxy->link,
                                 (ent_owner_place){proxy->link.view_count, .process = process,
                                                   .lineage = proxy->link.lineage});
}

ent_client_proxy *ent_client_proxy_move(ent_cluster *cluster, ent_witness *witness)
{
    ent_relay *relay = witness ? ent_handoff_relay(witness) : nullptr;
    if (!witness || (relay && relay->is_remote))
        return nullptr;
    ent_client_proxy *proxy = (ent_client_proxy *)relay;
    if (ent_witness_status(witness)) {
        if (proxy && proxy->link.view)
            dismiss_remote(proxy);
        if (proxy)
            ent_owned_list_end(&proxy->owned, cluster);
        return nullptr;
    }
    if (!proxy && !(proxy = create(cluster, witness))) {
        ent_handoff_fail(witness, ENT_ERR_MEMORY);
        return nullptr;
    }
    ent_owned_list_count(&proxy->owned, witness);
    bool needs_remote = move_view(cluster, proxy);
    if (follow_owned(proxy) && !needs_remote && proxy->link.view) {
        ent_owned_list_put(ent_view_link_begin(&proxy->link, ENT_CLUSTER_VIEW_OWNED), &proxy->owned,
                           witness);
        ent_cluster_send(cluster, proxy->link.process);
    }
    return needs_remote ? proxy : nullptr;
}

ent_owned_list *ent_client_proxy_owned(const ent_witness *witness)
{
    ent_relay *relay = witness ? ent_handoff_relay(witness) : nullptr;
    return relay && !relay->is_remote ? &((ent_client_proxy *)relay)->owned : nullptr;
}

void ent_client_proxy_renew(const ent_witness *witness)
{
    ent_owned_list *list = ent_client_proxy_owned(witness);
    if (list)
        list->is_stale = true;
}

void ent_client_proxy_put_view(ent_growing_writer *out, ent_client_proxy *proxy)
{
    ent_append_varint(out, proxy ? proxy->link.view : 0);
    if (!proxy)
        return;
    ent_witness_def def = ent_handoff_settings(proxy->link.witness).def;
    const uint32_t numbers[] = {
        def.max_packet_bytes, def.timeout_ticks,  def.max_outgoing_call_bytes, def.unreliable,
        proxy->is_started,    proxy->last.bundle, proxy->last.calls,           proxy->owner_epoch};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        ent_append_varint(out, numbers[i]);
    ent_append_varint(out, next_view_tick(proxy));
    ent_append_sized(out, proxy->handoff.bytes.items, proxy->handoff.bytes.count);
    uint32_t cursor = 0;
    for (ent_id id; (id = ent_handoff_next_hidden(proxy->link.witness, &cursor));)
        ent_append_varint(out, id);
    ent_append_varint(out, 0);
    ent_owned_list_put(out, &proxy->owned, proxy->link.witness);
    drop_handoff(proxy);
}

void ent_client_proxy_follow(ent_cluster *cluster, ent_witness *witness)
{
    ent_client_proxy *proxy = ent_client_proxy_move(cluster, witness);
    if (!proxy)
        return;
    /* A new owner must not find the values that the base had for the last one. */
    ent_cluster_flush(cluster, ent_cluster_entity_find(cluster, proxy->link.id));
    ent_client_proxy_put_view(
        ent_cluster_begin(cluster, ENT_CLUSTER_VIEW, proxy->link.id, proxy->epoch), proxy);
    ent_cluster_send(cluster, proxy->link.process);
}

void ent_client_proxy_follow_owner(ent_cluster *cluster, const ent_entity *entity)
{
    if (!ent_has_body(entity, ENT_SIDE_BASE))
        return;
    ent_witness *owner = ent_entity_witness(entity);
    ent_owned_list *list = ent_client_proxy_owned(owner);
    if (list && ent_owned_list_count(list, owner))
        ent_client_proxy_follow(cluster, owner);
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (tracked)
        ent_owned_list_tell(cluster, tracked);
}
