/* Records a witness's packets, in both directions, as a capture. */
#include "protocol/capture.h"
#include "witness.h"

ent_status ent_witness_record(ent_witness *witness, ent_recorder recorder)
{
    if (recorder.write && witness->outbox.total_packets)
        return ENT_ERR_STATE;
    witness->recorder = recorder;
    if (recorder.write)
        ent_capture_write_header(&recorder, witness->sync->table.world->def.schema->fingerprint);
    return ENT_OK;
}

void ent_capture_packet(const ent_witness *witness, ent_packet packet, bool is_from_client)
{
    ent_capture_frame frame = {witness->sync->table.world->tick_count, packet, is_from_client};
    ent_capture_write_frame(&witness->recorder, &frame);
}
