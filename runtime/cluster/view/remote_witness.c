/* The witness that builds a client's view beside its cell, and sends it to the client proxy. */
#include "remote_witness.h"
#include "cluster/entity/cluster_entity.h"
#include "cluster/flow.h"
#include "owned_list.h"
#include "view_handoff.h"

enum {
    /* While the client proxy holds this much that the game has not taken, the witness waits. */
    WINDOW_BYTES = 256 << 10
};

struct ent_remote_witness {
    ent_view_link link;
    uint64_t untaken_bytes; /* sent, and not yet known to have gone on to the client */
    uint32_t fenced_serial; /* that the proxy has been told of */
    bool has_several;       /* its client owns several entities, or has */
    bool is_recalled;       /* it is given back after the next tick */
};

/* Its packets are the cluster's to move, not the game's. */
static bool take_nothing(ent_relay *relay, ent_packet *packet)
{
    (void)relay;
    (void)packet;
    return false;
}

static bool take_answers_only(ent_relay *relay, const uint8_t *bytes, size_t size,
                              ent_status *status)
{
    (void)relay;
    (void)size;
    *status = ENT_ERR_MALFORMED;
    return !ent_message_is_answer(bytes[0]);
}

/* Those that it starts with have come from the proxy. */
static void note_hidden(ent_relay *relay, ent_id id, bool is_hidden)
{
    const ent_view_link *link = (ent_view_link *)relay;
    if (!link->process)
        return;
    ent_growing_writer *out = ent_view_link_begin(link, ENT_CLUSTER_VIEW_HIDDEN);
    ent_append_varint(out, id);
    ent_append_varint(out, is_hidden);
    ent_cluster_send(link->cluster, link->process);
}

/* Unless the cluster has dismissed it, the client's connection goes with it. */
static void destroy(ent_relay *relay)
{
    ent_view_link *link = (ent_view_link *)relay;
    ent_status why = ent_witness_status(link->witness);
    ent_cluster_entity_find(link->cluster, link->id)->remote = nullptr;
    ent_owned_list_unpin(link);
    if (link->process) {
        ent_append_varint(ent_view_link_begin(link, ENT_CLUSTER_VIEW_STOPPED),
                          why ? why : ENT_ERR_PEER);
        ent_cluster_send(link->cluster, link->process);
    }
    ent_view_link_free(link);
}

void ent_remote_witness_dismiss(ent_remote_witness *remote)
{
    if (!remote)
        return;
    remote->link.process = 0;
    ent_witness_destroy(remote->link.witness);
}

static ent_remote_witness *create(ent_cluster *cluster, ent_entity *cell,
                                  const ent_witness_def *def, uint32_t owner_epoch)
{
    ent_relay relay = {take_nothing, take_answers_only, .note_hidden = note_hidden,
                       .destroy = destroy, .is_remote = true};
    ent_witness *witness = ent_handoff_create(cell, def, owner_epoch);
    ent_remote_witness *remote =
        witness ? ent_view_link_create(cluster, witness, relay, sizeof *remote) : nullptr;
    if (!remote)
        ent_witness_destroy(witness);
    return remote;
}

/* It frees the link, with its witness. */
static void give_back(const ent_view_link *link)
{
    ent_view_link ended = *link;
    ent_cluster_entity *tracked = ent_cluster_entity_find(link->cluster, link->id);
    ent_remote_witness_drain(tracked);
    ent_view_link_begin(&ended, ENT_CLUSTER_VIEW_RETURN);
    ent_remote_witness_leave(ended.cluster, tracked);
    ent_cluster_send(ended.cluster, ended.process);
}

/* What a client proxy asks for, up to the lists of what is hidden and of its client's entities. */
typedef struct view_request {
    uint64_t view; /* zero for none, and after a failure */
    ent_witness_def def;
    bool is_started;
    ent_packet_numbers last;
    uint32_t owner_epoch;
    ent_reader handoff;
} view_request;

/* The proxy has applied the client's rate of calls. */
static view_request read_request(ent_reader *in)
{
    view_request asked = {ent_read_varint(in), .def.calls_per_tick = UINT32_MAX};
    if (!asked.view)
        return asked;
    asked.def.max_packet_bytes = ent_read_at_most(in, ENT_MAX_PACKET_BYTES);
    asked.def.timeout_ticks = ent_read_at_most(in, UINT32_MAX);
    asked.def.max_outgoing_call_bytes = ent_read_at_most(in, UINT32_MAX);
    asked.def.unreliable = ent_read_at_most(in, 1);
    asked.is_started = ent_read_at_most(in, 1);
    asked.last.bundle = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    asked.last.calls = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    asked.owner_epoch = ent_read_at_most(in, UINT32_MAX);
    asked.last.tick = ent_read_varint(in);
    asked.handoff = ent_read_sized(in);
    if (!ent_require(in, asked.def.max_packet_bytes >= ENT_MIN_PACKET_BYTES, ENT_ERR_MALFORMED))
        asked.view = 0;
    return asked;
}

void ent_remote_witness_read(ent_cluster *cluster, ent_message *message,
                             ent_cluster_entity *tracked)
{
    ent_reader *in = &message->in;
    view_request asked = read_request(in);
    if (!asked.view)
        return;
    /* The client of one that is replaced may have other entities to go on with. */
    if (tracked->remote && tracked->remote->has_several)
        give_back(&tracked->remote->link);
    ent_remote_witness_dismiss(tracked->remote);
    ent_remote_witness *remote = tracked->remote =
        create(cluster, tracked->entity, &asked.def, asked.owner_epoch);
    if (!ent_require(in, remote != nullptr, ENT_ERR_MEMORY) || !remote)
        return;
    for (ent_id id; (id = ent_read_varint(in));)
        ent_handoff_set_hidden(remote->link.witness, id, true);
    remote->link.id = tracked->id;
    remote->link.view = asked.view;
    remote->link.process = message->from;
    if (asked.is_started)
        ent_handoff_start_playing(remote->link.witness);
    ent_handoff_resume(remote->link.witness, asked.last);
    remote->has_several = ent_owned_list_read(in, &remote->link);
    ent_view_handoff_read(&asked.handoff, &remote->link, asked.is_started);
    ent_owned_list_deliver(&remote->link);
    ent_require(in, !asked.handoff.status, asked.handoff.status);
}

/* The cell has gone, so the handoff goes back as it came. */
static void refuse(ent_cluster *cluster, ent_message *message)
{
    view_request asked = read_request(&message->in);
    if (!asked.view)
        return;
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_VIEW_RETURN, message->id, asked.view);
    ent_append_varint(out, asked.view);
    ent_append_sized(out, asked.handoff.at, ent_reader_left(&asked.handoff));
    ent_cluster_send(cluster, message->from);
}

void ent_cluster_on_view(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_base(cluster, message);
    if (!tracked) {
        refuse(cluster, message);
        return;
    }
    ent_remote_witness_read(cluster, message, tracked);
    ent_read_end(&message->in);
}

/* ---- Packets ---- */

/* A view may end with no handoff. The next one then has these from the client proxy, and so does
 * not repeat a call that reaches its process late. */
static void send_deliveries(ent_view_link *link)
{
    ent_growing_writer *out = ent_view_link_begin(link, ENT_CLUSTER_VIEW_DELIVERED);
    for (uint32_t i = 0; i < link->deliveries.count; i++) {
        if (!link->deliveries.items[i].is_settled)
            ent_view_link_put_delivery(out, link, &link->deliveries.items[i]);
        link->deliveries.items[i].is_settled = true;
    }
    link->has_unsettled_deliveries = false;
    ent_cluster_send(link->cluster, link->process);
}

static void send_packet(ent_remote_witness *remote, ent_packet packet)
{
    if (remote->link.has_unsettled_deliveries)
        send_deliveries(&remote->link);
    ent_growing_writer *out = ent_view_link_begin(&remote->link, ENT_CLUSTER_VIEW_PACKET);
    ent_append_varint(out, packet.lane);
    ent_append_bytes(out, packet.bytes, packet.size);
    ent_cluster_send(remote->link.cluster, remote->link.process);
    remote->untaken_bytes += packet.size;
}

static bool may_send(const ent_remote_witness *remote)
{
    ent_cluster *cluster = remote->link.cluster;
    bool has_room = ent_flow_has_room(cluster, remote->link.process);
    cluster->has_waiting_view |= !has_room;
    return has_room && remote->untaken_bytes < WINDOW_BYTES;
}

/* Returns whether it has sent them all. Until it has, the witness builds no more. */
static bool send_packets(ent_remote_witness *remote, bool is_leaving)
{
    for (ent_packet packet; is_leaving || may_send(remote); send_packet(remote, packet)) {
        if (!ent_handoff_take_packet(remote->link.witness, &packet))
            return true;
    }
    return false;
}

/* What must follow all that has been built. */
static void send_notices(ent_remote_witness *remote)
{
    ent_packet packet;
    uint32_t serial = ent_handoff_fenced(remote->link.witness);
    if (ent_view_link_completes(&remote->link, &packet))
        send_packet(remote, packet);
    if (serial == remote->fenced_serial)
        return;
    ent_append_varint(ent_view_link_begin(&remote->link, ENT_CLUSTER_VIEW_FENCED),
                      remote->fenced_serial = serial);
    ent_cluster_send(remote->link.cluster, remote->link.process);
}

void ent_remote_witness_relay(ent_remote_witness *remote)
{
    if (ent_witness_status(remote->link.witness))
        ent_witness_destroy(remote->link.witness);
    else if (remote->is_recalled)
        give_back(&remote->link);
    else if (send_packets(remote, false))
        send_notices(remote);
}

void ent_remote_witness_drain(ent_cluster_entity *tracked)
{
    ent_remote_witness *remote = tracked->remote;
    if (remote && ent_witness_status(remote->link.witness))
        ent_witness_destroy(remote->link.witness);
    else if (remote)
        send_packets(remote, true);
}

void ent_remote_witness_leave(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_remote_witness *remote = tracked->remote;
    ent_growing_writer *out = &cluster->out;
    ent_append_varint(out, remote ? remote->link.view : 0);
    if (!remote)
        return;
    ent_growing_writer handoff = {.heap = &cluster->heap};
    ent_view_handoff_write(&handoff, &remote->link);
    out->status = out->status ? out->status : handoff.status;
    ent_append_sized(out, handoff.bytes.items, handoff.bytes.count);
    ENT_RELEASE(&cluster->heap, &handoff.bytes);
    ent_remote_witness_dismiss(remote);
}

/* ---- From the client proxy ---- */

static ent_remote_witness *remote_for(const ent_cluster *cluster, const ent_message *message)
{
    const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, message->id);
    ent_remote_witness *remote = tracked ? tracked->remote : nullptr;
    bool is_sender = remote && remote->link.process == message->from;
    return is_sender && remote->link.view == message->epoch ? remote : nullptr;
}

void ent_cluster_on_view_start(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    if (remote && ent_read_end(&message->in))
        ent_handoff_start_playing(remote->link.witness);
}

/* These are the client's bytes, so a fault in them is no fault of the link's. */
void ent_cluster_on_view_answer(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    if (remote)
        ent_witness_receive(remote->link.witness, message->in.at, ent_reader_left(&message->in));
}

void ent_cluster_on_view_fence(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    uint32_t serial = ent_read_at_most(&message->in, UINT32_MAX);
    ent_id called = ent_read_varint(&message->in);
    if (remote && ent_read_end(&message->in))
        ent_handoff_add_fence(remote->link.witness, serial, called);
}

void ent_cluster_on_view_taken(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    uint64_t bytes = ent_read_varint(&message->in);
    if (remote && ent_require(&message->in, bytes <= remote->untaken_bytes, ENT_ERR_MALFORMED) &&
        ent_read_end(&message->in))
        remote->untaken_bytes -= bytes;
}

void ent_cluster_on_view_owned(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    if (!remote)
        return;
    remote->has_several = ent_owned_list_read(&message->in, &remote->link);
    ent_owned_list_deliver(&remote->link);
    ent_read_end(&message->in);
}

void ent_cluster_on_view_call(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    ent_pending_call pending = {};
    message->id = ent_read_varint(&message->in);
    const uint8_t *arguments =
        ent_cluster_read_call(cluster, message, &pending.call, &pending.owner_epoch);
    if (!arguments || !ent_read_end(&message->in))
        return;
    const ent_method *method = ent_call_method(cluster->world->def.schema, &pending.call);
    if (!ent_require(&message->in, ent_call_has_caller(&pending.call, method), ENT_ERR_MALFORMED))
        return;
    if (remote)
        ent_handoff_accept_call(remote->link.witness, &pending, arguments);
    else
        ent_call_abandon(cluster->world, &pending.call, arguments, ENT_ERR_NOT_FOUND);
}

void ent_cluster_on_view_recall(ent_cluster *cluster, ent_message *message)
{
    ent_remote_witness *remote = remote_for(cluster, message);
    if (!ent_read_end(&message->in))
        return;
    if (!remote) {
        ent_append_varint(
            ent_cluster_begin(cluster, ENT_CLUSTER_VIEW_RETURN, message->id, message->epoch), 0);
        ent_cluster_send(cluster, message->from);
    } else if (ent_handoff_needs_tick(remote->link.witness)) {
        remote->is_recalled = true;
    } else {
        give_back(&remote->link);
    }
}

void ent_cluster_on_view_end(ent_cluster *cluster, ent_message *message)
{
    if (ent_read_end(&message->in))
        ent_remote_witness_dismiss(remote_for(cluster, message));
}
