/* The game's witnesses, whose views may be built in other processes. */
#include "tie.h"

enum {
    REPORTED_BYTES = 32 << 10, /* taken by the game before the stand-in is told */
    /* Each view has a window of its own, so a client that reads nothing would hold ever more. */
    MAX_OVERDUE_BYTES = 4 << 20,
    /* What one client may have passed on to its cell's process. */
    MAX_ANSWER_BYTES = 8 + ENT_WINDOW / 8,
    MAX_ACKS_PER_TICK = 64,
    MAX_ANSWERS_PER_TICK = 1024
};

/* ---- To the client ---- */

static void add_parcel(ent_tie *gate, ent_packet packet, uint64_t view)
{
    ent_parcel *parcel = ent_heap_take(&gate->cluster->heap, sizeof *parcel + packet.size);
    if (!parcel) {
        ent_witness_fail(gate->witness, ENT_ERR_MEMORY);
        return;
    }
    *parcel = (ent_parcel){NULL, view, (uint32_t)packet.size, packet.lane};
    memcpy(parcel->bytes, packet.bytes, packet.size);
    *gate->parcels_end = parcel;
    gate->parcels_end = &parcel->next;
    gate->untaken = gate->untaken ? gate->untaken : parcel;
    gate->untaken_bytes += parcel->size;
}

/* Behind all that the witness itself has built. */
static void queue_packet(ent_tie *gate, ent_packet packet, uint64_t view)
{
    for (ent_packet built; ent_witness_take(gate->witness, &built);)
        add_parcel(gate, built, 0);
    if (!gate->witness->status)
        add_parcel(gate, packet, view);
}

static bool take(ent_relay *relay, ent_packet *packet)
{
    ent_tie *gate = (ent_tie *)relay;
    const ent_parcel *parcel = gate->untaken;
    if (!parcel)
        return ent_witness_take(gate->witness, packet);
    gate->untaken = parcel->next;
    gate->untaken_bytes -= parcel->size;
    gate->overdue_bytes -= gate->overdue_bytes ? parcel->size : 0;
    gate->window_bytes += parcel->view == gate->view ? parcel->size : 0;
    *packet = (ent_packet){parcel->bytes, parcel->size, parcel->lane};
    return true;
}

static ent_tie *gate_for(const ent_cluster *cluster, uint16_t from, uint64_t view)
{
    uint32_t number = ent_table_get(&cluster->gate_by_view, view);
    ent_tie *gate = number ? cluster->ties.items[number - 1] : NULL;
    return gate && gate->process == from ? gate : NULL;
}

void ent_on_view_packet(ent_cluster *cluster, ent_message *message)
{
    ent_tie *gate = gate_for(cluster, message->from, message->epoch);
    ent_reader *in = &message->in;
    ent_packet packet = {.lane = (ent_lane)ent_read_at_most(in, ENT_LANE_UNRELIABLE)};
    packet.bytes = in->at;
    packet.size = ent_reader_left(in);
    /* The view of an entity that the client has lost is ended only by the next tick. */
    if (!gate || gate->owner_epoch != gate->witness->calls.owner_epoch ||
        !ent_require(in, packet.size && packet.size <= gate->witness->def.max_packet_bytes,
                     ENT_ERR_MALFORMED))
        return;
    uint32_t kind = ent_read_byte(in);
    if (kind == ENT_MESSAGE_NUMBERED_BUNDLE)
        gate->bundle_number = (uint16_t)ent_read_uint(in, 2);
    else if (kind == ENT_MESSAGE_NUMBERED_CALLS)
        gate->call_number = (uint16_t)ent_read_uint(in, 2);
    queue_packet(gate, packet, gate->view);
}

void ent_on_view_stopped(ent_cluster *cluster, ent_message *message)
{
    ent_tie *gate = gate_for(cluster, message->from, message->epoch);
    ent_status why = (ent_status)ent_read_at_most(&message->in, ENT_ERR_PEER);
    if (!gate || !ent_require(&message->in, why, ENT_ERR_MALFORMED) || !ent_read_end(&message->in))
        return;
    ent_witness_fail(gate->witness, why);
    ent_gate_part(gate);
}

void ent_gate_relay(ent_tie *gate)
{
    static const uint8_t complete[] = {ENT_MESSAGE_VIEW_COMPLETE};
    ent_cluster *cluster = gate->cluster;
    gate->answer_count = 0;
    if (!gate->witness->is_view_away && ent_tie_completes_view(gate))
        queue_packet(gate, (ent_packet){complete, sizeof complete, ENT_LANE_RELIABLE}, 0);
    if (!gate->view)
        return;
    if (!gate->is_started && gate->witness->phase == ENT_PHASE_PLAYING) {
        gate->is_started = true;
        ent_tell(cluster, gate->process, ENT_NOTE_VIEW_START, gate->id, gate->view);
    }
    if (gate->window_bytes >= REPORTED_BYTES) {
        ent_put_number(ent_begin(cluster, ENT_NOTE_VIEW_TAKEN, gate->id, gate->view),
                       gate->window_bytes);
        ent_send(cluster, gate->process);
        gate->window_bytes = 0;
    }
}

/* ---- From the client ---- */

static ent_status pass_on(ent_tie *gate, const uint8_t *bytes, size_t size)
{
    if (size > MAX_ANSWER_BYTES)
        return ENT_ERR_MALFORMED;
    if (bytes[0] == ENT_MESSAGE_ACK && gate->answer_count >= MAX_ACKS_PER_TICK)
        return ENT_ERR_STALE;
    if (++gate->answer_count > MAX_ANSWERS_PER_TICK) {
        ent_witness_fail(gate->witness, ENT_ERR_LIMIT);
        return ENT_ERR_LIMIT;
    }
    ent_put_raw(ent_begin(gate->cluster, ENT_NOTE_VIEW_ANSWER, gate->id, gate->view), bytes, size);
    ent_send(gate->cluster, gate->process);
    return ENT_OK;
}

/* Until the client has heard of the latest view, its answers are to an earlier one. */
static bool intercept(ent_relay *relay, const uint8_t *bytes, size_t size, ent_status *status)
{
    ent_tie *gate = (ent_tie *)relay;
    *status = ENT_OK;
    if (bytes[0] == ENT_MESSAGE_NEW_VIEW_ACK && size == 1 && gate->unacked_views) {
        gate->unacked_views--;
        return true;
    }
    if (!ent_is_answer(bytes[0]) || gate->witness->phase != ENT_PHASE_PLAYING)
        return false;
    if (!gate->unacked_views && gate->view)
        *status = pass_on(gate, bytes, size);
    return gate->unacked_views || gate->witness->is_view_away;
}

/* ---- Moving the view ---- */

void ent_gate_part(ent_tie *gate)
{
    if (gate->view)
        ent_table_remove(&gate->cluster->gate_by_view, gate->view);
    gate->view = gate->process = 0;
}

static void dismiss_stand_in(ent_tie *gate)
{
    ent_tell(gate->cluster, gate->process, ENT_NOTE_VIEW_END, gate->id, gate->view);
    ent_gate_part(gate);
}

static void destroy(ent_relay *relay)
{
    dismiss_stand_in((ent_tie *)relay);
    ent_tie_free((ent_tie *)relay);
}

void ent_gate_take_back(ent_cluster *cluster, ent_message *message)
{
    uint64_t view = ent_read_varint(&message->in);
    if (!view)
        return;
    ent_reader baggage = ent_read_sized(&message->in);
    ent_tie *gate = gate_for(cluster, message->from, view);
    if (!gate || message->in.status)
        return;
    ent_gate_part(gate);
    ent_put_raw(&gate->baggage, baggage.at, ent_reader_left(&baggage));
}

/* Leaves in the gate's baggage all that the next view is to start from, and tells the client. */
static void end_view(ent_tie *gate)
{
    ent_witness *witness = gate->witness;
    if (gate->view)
        dismiss_stand_in(gate);
    if (gate->baggage.bytes.count)
        ent_baggage_add_calls(witness, &gate->baggage);
    else
        ent_baggage_pack(gate->cluster, witness, &gate->baggage);
    if (gate->baggage.status)
        ent_witness_fail(witness, gate->baggage.status);
    if (gate->overdue_bytes > MAX_OVERDUE_BYTES)
        ent_witness_fail(witness, ENT_ERR_LIMIT);
    gate->overdue_bytes = gate->untaken_bytes;
    if (!witness->is_view_away) {
        gate->bundle_number = (uint16_t)witness->sent.last_number;
        gate->call_number = witness->calls.number;
    }
    ent_witness_forget_view(witness);
    gate->is_started = witness->phase == ENT_PHASE_PLAYING;
    gate->window_bytes = 0;
    if (!gate->is_started || gate->is_between_views)
        return;
    gate->is_between_views = true;
    gate->bundle_number = (uint16_t)(gate->bundle_number + ENT_WINDOW);
    gate->unacked_views++;
    uint8_t news[3] = {ENT_MESSAGE_NEW_VIEW};
    ent_store_le(news + 1, gate->bundle_number, 2);
    queue_packet(gate, (ent_packet){news, sizeof news, ENT_LANE_RELIABLE}, 0);
}

static void build_here(ent_tie *gate)
{
    ent_witness *witness = gate->witness;
    witness->is_view_away = gate->is_between_views = false;
    if (!witness->status) {
        ent_reader in = ent_reader_of(gate->baggage.bytes.items, gate->baggage.bytes.count);
        ent_tie_start_view(gate, gate->bundle_number, gate->call_number, gate->is_started);
        ent_baggage_unpack(gate, &in);
        if (in.status)
            ent_witness_fail(witness, in.status);
    }
    ent_scribe_fini(&gate->baggage);
}

/* The owned entity's resident, if its cell is not in this process. */
static const ent_resident *away_owned(const ent_cluster *cluster, const ent_witness *witness)
{
    const ent_entity *owned = ent_witness_owned(witness);
    const ent_resident *resident =
        owned && !ent_has_body(owned, ENT_SIDE_CELL) ? ent_resident_peek(owned) : NULL;
    return resident && resident->cell.process != cluster->process ? resident : NULL;
}

ent_tie *ent_gate_move(ent_cluster *cluster, ent_witness *witness)
{
    ent_tie *gate = ent_tie_of(witness);
    if (!witness || (gate && gate->relay.is_stand_in))
        return NULL;
    if (witness->status) {
        if (gate && gate->view)
            dismiss_stand_in(gate);
        return NULL;
    }
    if (!gate && !(gate = ent_tie_create(cluster, witness,
                                         (ent_relay){take, intercept, .destroy = destroy}))) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return NULL;
    }
    const ent_resident *away = away_owned(cluster, witness);
    bool is_same =
        away && gate->epoch == away->cell.epoch && gate->owner_epoch == witness->calls.owner_epoch;
    if (witness->is_view_away ? is_same : !away)
        return NULL;
    end_view(gate);
    if (!away) {
        build_here(gate);
        return NULL;
    }
    witness->is_view_away = true;
    gate->id = away->id;
    gate->epoch = away->cell.epoch;
    gate->owner_epoch = witness->calls.owner_epoch;
    if (!away->cell.process || away->cell.is_offered || witness->status)
        return NULL;
    gate->process = away->cell.process;
    gate->view = ++cluster->serial;
    gate->is_between_views = false;
    ent_table_put(&cluster->gate_by_view, gate->view, gate->index + 1);
    return gate;
}

void ent_put_view(ent_scribe *out, ent_tie *gate)
{
    ent_put_number(out, gate ? gate->view : 0);
    if (!gate)
        return;
    const ent_witness_def *def = &gate->witness->def;
    const uint32_t numbers[] = {
        def->max_packet_bytes, def->timeout_ticks, def->max_outgoing_call_bytes,
        def->unreliable,       gate->is_started,   gate->bundle_number,
        gate->call_number,     gate->owner_epoch};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        ent_put_number(out, numbers[i]);
    ent_put_sized(out, gate->baggage.bytes.items, gate->baggage.bytes.count);
    ent_scribe_fini(&gate->baggage);
}

void ent_gate_follow(ent_cluster *cluster, ent_witness *witness)
{
    ent_tie *gate = ent_gate_move(cluster, witness);
    if (!gate)
        return;
    /* A new owner must not find the values that the base had for the last one. */
    ent_flush(cluster, ent_resident_find(cluster, gate->id));
    ent_put_view(ent_begin(cluster, ENT_NOTE_VIEW, gate->id, gate->epoch), gate);
    ent_send(cluster, gate->process);
}
