/* The cell's side of its base: keeping the base's fields for the owner, and ending. */
#include "tie.h"

void ent_cell_refuse(ent_cluster *cluster, const ent_message *message)
{
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_GONE, message->id, message->epoch);
    ent_put_number(out, ENT_ENDING_REFUSED);
    ent_put_number(out, 0);
    ent_send(cluster, message->from);
}

void ent_cell_report_end(ent_cluster *cluster, ent_resident *resident)
{
    ent_stand_in_drain(resident);
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_GONE, resident->id, resident->epoch);
    ent_put_number(out, resident->has_yielded ? ENT_ENDING_RECALLED : ENT_ENDING_DESTROYED);
    ent_stand_in_leave(cluster, resident);
    ent_send(cluster, resident->home);
}

void ent_cell_abandon(ent_cluster *cluster, ent_resident *resident)
{
    ent_departure_give_up(cluster, resident, ENT_OK);
    ent_stand_in_dismiss(resident->stand_in);
    ent_end_haunts(cluster, resident);
    resident->home = 0;
    ent_entity_destroy(resident->entity);
}

void ent_on_base_state(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_base(cluster, message);
    if (resident && ent_read_fields(&message->in, resident->entity, ENT_SUBSET_FOR_CELL))
        ent_read_end(&message->in);
}

/* The calls that came before it have yet to run, so the cell ends in the next tick. */
void ent_on_recall(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_base(cluster, message);
    if (!resident || !ent_read_end(&message->in))
        return;
    resident->is_recalled = true;
    ent_resident_watch(cluster, resident);
    ent_departure_give_up(cluster, resident, ENT_ERR_PEER);
}
