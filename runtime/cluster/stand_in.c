/* The witness that builds a client's view beside its cell, and sends it by way of the gate. */
#include "tie.h"

enum {
    /* While the gate holds this much that the game has not taken, the witness waits. */
    WINDOW_BYTES = 256 << 10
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
    return !ent_is_answer(bytes[0]);
}

/* Unless the cluster has dismissed it, the client's connection goes with it. */
static void destroy(ent_relay *relay)
{
    ent_tie *tie = (ent_tie *)relay;
    ent_status why = tie->witness->status;
    ent_resident_find(tie->cluster, tie->id)->stand_in = NULL;
    if (tie->process) {
        ent_put_number(ent_begin(tie->cluster, ENT_NOTE_VIEW_STOPPED, tie->id, tie->view),
                       why ? why : ENT_ERR_PEER);
        ent_send(tie->cluster, tie->process);
    }
    ent_tie_free(tie);
}

void ent_stand_in_dismiss(ent_tie *tie)
{
    if (!tie)
        return;
    tie->process = 0;
    ent_witness_destroy(tie->witness);
}

static ent_tie *create(ent_cluster *cluster, ent_resident *resident, const ent_witness_def *def)
{
    ent_relay relay = {take_nothing, take_answers_only, .destroy = destroy, .is_stand_in = true};
    ent_witness *witness = ent_witness_create(cluster->world, def);
    ent_tie *tie = witness && ent_witness_own(witness, resident->entity) == ENT_OK
                       ? ent_tie_create(cluster, witness, relay)
                       : NULL;
    if (!tie) {
        ent_witness_destroy(witness);
        return NULL;
    }
    tie->id = resident->id;
    return resident->stand_in = tie;
}

void ent_stand_in_read(ent_cluster *cluster, ent_message *message, ent_resident *resident)
{
    ent_reader *in = &message->in;
    uint64_t view = ent_read_varint(in);
    if (!view)
        return;
    ent_witness_def def = {.max_packet_bytes = ent_read_at_most(in, ENT_MAX_PACKET_BYTES)};
    def.timeout_ticks = ent_read_at_most(in, UINT32_MAX);
    def.max_outgoing_call_bytes = ent_read_at_most(in, UINT32_MAX);
    def.unreliable = ent_read_at_most(in, 1);
    bool is_started = ent_read_at_most(in, 1);
    uint16_t bundle_number = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    uint16_t call_number = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    uint32_t owner_epoch = ent_read_at_most(in, UINT32_MAX);
    ent_reader baggage = ent_read_sized(in);
    if (!ent_require(in, def.max_packet_bytes >= ENT_MIN_PACKET_BYTES, ENT_ERR_MALFORMED))
        return;
    ent_stand_in_dismiss(resident->stand_in);
    ent_tie *tie = create(cluster, resident, &def);
    if (!ent_require(in, tie != NULL, ENT_ERR_MEMORY) || !tie)
        return;
    tie->view = view;
    tie->process = message->from;
    tie->witness->calls.owner_epoch = owner_epoch;
    tie->witness->phase = is_started ? ENT_PHASE_PLAYING : ENT_PHASE_SILENT;
    ent_tie_start_view(tie, bundle_number, call_number, is_started);
    ent_baggage_unpack(tie, &baggage);
    ent_require(in, !baggage.status, baggage.status);
}

void ent_on_view(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_base(cluster, message);
    if (!resident)
        return;
    ent_stand_in_read(cluster, message, resident);
    ent_read_end(&message->in);
}

/* ---- Packets ---- */

static void send_packet(ent_tie *tie, ent_packet packet)
{
    ent_scribe *out = ent_begin(tie->cluster, ENT_NOTE_VIEW_PACKET, tie->id, tie->view);
    ent_put_number(out, packet.lane);
    ent_put_raw(out, packet.bytes, packet.size);
    ent_send(tie->cluster, tie->process);
    tie->window_bytes += packet.size;
}

/* Returns whether it has sent them all. */
static bool send_packets(ent_tie *tie, uint64_t window_bytes)
{
    for (ent_packet packet; tie->window_bytes < window_bytes; send_packet(tie, packet)) {
        if (!ent_witness_take(tie->witness, &packet))
            return true;
    }
    return false;
}

void ent_stand_in_relay(ent_tie *tie)
{
    static const uint8_t complete[] = {ENT_MESSAGE_VIEW_COMPLETE};
    if (tie->witness->status)
        ent_witness_destroy(tie->witness);
    else if (send_packets(tie, WINDOW_BYTES) && ent_tie_completes_view(tie))
        send_packet(tie, (ent_packet){complete, sizeof complete, ENT_LANE_RELIABLE});
}

void ent_stand_in_drain(ent_resident *resident)
{
    ent_tie *tie = resident->stand_in;
    if (tie && tie->witness->status)
        ent_witness_destroy(tie->witness);
    else if (tie)
        send_packets(tie, UINT64_MAX);
}

void ent_stand_in_leave(ent_cluster *cluster, ent_resident *resident)
{
    ent_tie *tie = resident->stand_in;
    ent_scribe *out = &cluster->out;
    ent_put_number(out, tie ? tie->view : 0);
    if (!tie)
        return;
    ent_baggage_pack(cluster, tie->witness, &tie->baggage);
    out->status = out->status ? out->status : tie->baggage.status;
    ent_put_sized(out, tie->baggage.bytes.items, tie->baggage.bytes.count);
    ent_stand_in_dismiss(tie);
}

/* ---- From the gate ---- */

static ent_tie *stand_in_for(const ent_cluster *cluster, const ent_message *message)
{
    const ent_resident *resident = ent_resident_find(cluster, message->id);
    ent_tie *tie = resident ? resident->stand_in : NULL;
    return tie && tie->process == message->from && tie->view == message->epoch ? tie : NULL;
}

void ent_on_view_start(ent_cluster *cluster, ent_message *message)
{
    ent_tie *tie = stand_in_for(cluster, message);
    if (tie && ent_read_end(&message->in))
        tie->witness->phase = ENT_PHASE_PLAYING;
}

/* These are the client's bytes, so a fault in them is no fault of the link's. */
void ent_on_view_answer(ent_cluster *cluster, ent_message *message)
{
    ent_tie *tie = stand_in_for(cluster, message);
    if (tie)
        ent_witness_receive(tie->witness, message->in.at, ent_reader_left(&message->in));
}

void ent_on_view_taken(ent_cluster *cluster, ent_message *message)
{
    ent_tie *tie = stand_in_for(cluster, message);
    uint64_t bytes = ent_read_varint(&message->in);
    if (tie && ent_require(&message->in, bytes <= tie->window_bytes, ENT_ERR_MALFORMED) &&
        ent_read_end(&message->in))
        tie->window_bytes -= bytes;
}

void ent_on_view_end(ent_cluster *cluster, ent_message *message)
{
    if (ent_read_end(&message->in))
        ent_stand_in_dismiss(stand_in_for(cluster, message));
}
