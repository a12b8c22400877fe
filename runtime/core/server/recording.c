/* A capture that starts in the middle of a game opens as if the client had just come, and as if its
 * view had moved. Every entity then enters again, which the client itself takes as an update. */
#include "witness.h"

#include "view/view_entry.h"

void ent_record_packet(ent_witness *witness, ent_packet packet, bool is_from_client)
{
    ent_recording *self = &witness->recording;
    uint32_t kind = is_from_client ? 0 : packet.bytes[0];
    if (self->phase == ENT_RECORDING_AWAITS_DRAIN && ent_outbox_is_empty(&witness->outbox))
        ent_handoff_begin_capture(witness, (uint16_t)witness->sent.last_number);
    else if (self->phase == ENT_RECORDING_ON) {
        self->skips_fragments &= kind != ENT_MESSAGE_FIRST_FRAGMENT;
        self->skips_call_fragments &= kind != ENT_MESSAGE_FIRST_CALL_FRAGMENT;
        ent_capture_frame frame = {witness->sync->table.world->tick_count, packet, is_from_client};
        if (!(self->skips_fragments && kind == ENT_MESSAGE_FRAGMENT) &&
            !(self->skips_call_fragments && kind == ENT_MESSAGE_CALL_FRAGMENT))
            ent_capture_write_frame(&self->recorder, &frame);
    }
}

void ent_handoff_begin_capture(ent_witness *witness, uint16_t last_bundle)
{
    ent_recording *self = &witness->recording;
    uint8_t welcome[] = {ENT_MESSAGE_WELCOME, ENT_WIRE_VERSION, witness->def.unreliable};
    uint8_t new_view[3] = {ENT_MESSAGE_NEW_VIEW};
    if (!self->recorder.write || self->phase == ENT_RECORDING_ON)
        return;
    ent_store_le(new_view + 1, last_bundle, 2);
    *self = (ent_recording){self->recorder, ENT_RECORDING_ON, true, true};
    ent_record_packet(witness, (ent_packet){welcome, sizeof welcome, ENT_LANE_RELIABLE}, false);
    ent_record_packet(witness, (ent_packet){new_view, sizeof new_view, ENT_LANE_RELIABLE}, false);
}

uint16_t ent_handoff_restate(ent_witness *witness)
{
    ent_view *view = &witness->view;
    ent_witness_wake(witness);
    for (uint32_t alias = 0; alias < view->pages.count * ENT_PAGE_ENTRIES; alias++) {
        if (ent_alias_is_present(view, alias))
            ent_entry_owe_enter(view, alias, witness->sync->table.tick + 1);
    }
    return (uint16_t)witness->sent.last_number;
}

ent_status ent_witness_record(ent_witness *witness, ent_recorder recorder)
{
    bool is_late = witness->phase == ENT_PHASE_PLAYING;
    if (recorder.write &&
        (witness->phase == ENT_PHASE_DESCRIBING || (witness->relay && witness->relay->is_remote)))
        return ENT_ERR_STATE;
    witness->recording = (ent_recording){.recorder = recorder};
    if (!recorder.write)
        return ENT_OK;
    ent_capture_write_header(&recorder, witness->sync->table.world->def.schema->fingerprint);
    if (is_late && witness->relay) {
        witness->recording.phase = ENT_RECORDING_AWAITS_RELAY;
        witness->relay->restate(witness->relay);
    } else if (is_late) {
        uint16_t last_bundle = ent_handoff_restate(witness);
        witness->recording.phase = ENT_RECORDING_AWAITS_DRAIN;
        if (ent_outbox_is_empty(&witness->outbox))
            ent_handoff_begin_capture(witness, last_bundle);
    }
    return ENT_OK;
}
