/* The cell's side of its base: keeping the base's fields for the owner, and ending. */
#include "cell.h"
#include "cluster/view/remote_witness.h"
#include "cluster_entity.h"

void ent_cell_refuse(ent_cluster *cluster, const ent_message *message)
{
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_GONE, message->id, message->epoch);
    ent_append_varint(out, ENT_ENDING_REFUSED);
    ent_append_varint(out, 0);
    ent_owner_calls_put(cluster, &(ent_owner_calls){});
    ent_cluster_send(cluster, message->from);
}

void ent_cell_report_end(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_remote_witness_drain(tracked);
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_GONE, tracked->id, tracked->epoch);
    ent_append_varint(out, tracked->has_yielded ? ENT_ENDING_RECALLED : ENT_ENDING_DESTROYED);
    ent_remote_witness_leave(cluster, tracked);
    ent_owner_calls_put(cluster, &tracked->feed.calls);
    ent_cluster_send(cluster, tracked->home);
}

void ent_cell_abandon(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_departure_give_up(cluster, tracked, ENT_OK);
    ent_remote_witness_dismiss(tracked->remote);
    ent_haunts_end(cluster, tracked);
    tracked->home = 0;
    ent_entity_destroy(tracked->entity);
}

void ent_cluster_on_base_state(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_base(cluster, message);
    if (tracked && ent_cluster_read_fields(&message->in, tracked->entity, ENT_SUBSET_FOR_CELL))
        ent_read_end(&message->in);
}

/* The calls that came before it have yet to run, so the cell ends in the next tick. */
void ent_cluster_on_recall(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_base(cluster, message);
    if (!tracked || !ent_read_end(&message->in))
        return;
    tracked->is_recalled = true;
    ent_cluster_entity_watch(cluster, tracked);
    ent_departure_give_up(cluster, tracked, ENT_ERR_PEER);
}
