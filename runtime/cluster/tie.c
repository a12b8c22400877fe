/* What gates and stand-ins have in common: a place in the cluster, and building a new view. */
#include "tie.h"

uint32_t ent_tie_hear(ent_tie *tie, ent_heard heard, uint32_t unknown)
{
    ent_heap *heap = &tie->witness->heap;
    uint32_t place = ent_table_get(&tie->heard_by_key, heard.key);
    if (place) {
        uint32_t last = tie->heard.items[place - 1].number;
        if (ent_is_after(heard.number, last))
            tie->heard.items[place - 1] = heard;
        return last;
    }
    if (ENT_RESERVE_MORE(heap, &tie->heard, 1) &&
        ent_table_reserve(&tie->heard_by_key, heap, tie->heard.count + 1)) {
        tie->heard.items[tie->heard.count++] = heard;
        ent_table_put(&tie->heard_by_key, heard.key, tie->heard.count);
    } else {
        ent_witness_fail(tie->witness, ENT_ERR_MEMORY);
    }
    return unknown;
}

static bool has_had(ent_relay *relay, const ent_queued_call *letter)
{
    ent_tie *tie = (ent_tie *)relay;
    ent_heard heard = {ent_heard_key(letter->id, letter->alias), letter->owner,
                       (uint32_t)ent_cluster_now(tie->cluster)};
    return letter->flags & ENT_CALL_TO_ALL && letter->owner &&
           !ent_is_after(letter->owner, ent_tie_hear(tie, heard, letter->owner - 1));
}

/* No ghost lags by more than a timeout, so older calls cannot come again. */
static void forget_old_calls(ent_tie *tie)
{
    uint32_t now = (uint32_t)ent_cluster_now(tie->cluster), kept = 0;
    for (uint32_t i = 0; i < tie->heard.count; i++) {
        ent_heard heard = tie->heard.items[i];
        ent_table_remove(&tie->heard_by_key, heard.key);
        if (now - heard.tick > tie->cluster->def.timeout_ticks)
            continue;
        tie->heard.items[kept++] = heard;
        ent_table_put(&tie->heard_by_key, heard.key, kept);
    }
    tie->heard.count = kept;
}

ent_tie *ent_tie_create(ent_cluster *cluster, ent_witness *witness, ent_relay relay)
{
    ent_heap *heap = &cluster->heap;
    if (!ENT_RESERVE_MORE(heap, &cluster->ties, 1) ||
        !ent_table_reserve(&cluster->gate_by_view, heap, cluster->ties.count + 1))
        return NULL;
    ent_tie *tie = ent_heap_take(heap, sizeof *tie);
    if (!tie)
        return NULL;
    relay.has_had = has_had;
    *tie = (ent_tie){relay, cluster, witness, cluster->ties.count, .baggage = {.heap = heap}};
    tie->parcels_end = &tie->parcels;
    cluster->ties.items[cluster->ties.count++] = tie;
    witness->relay = &tie->relay;
    return tie;
}

static void free_parcels(ent_tie *tie, const ent_parcel *end)
{
    while (tie->parcels != end) {
        ent_parcel *first = tie->parcels;
        tie->parcels = first->next;
        ent_heap_give(&tie->cluster->heap, first, sizeof *first + first->size);
    }
    if (!tie->parcels)
        tie->parcels_end = &tie->parcels;
}

void ent_tie_free(ent_tie *tie)
{
    ent_cluster *cluster = tie->cluster;
    if (!tie->relay.is_stand_in)
        ent_gate_part(tie);
    ent_tie *last = cluster->ties.items[--cluster->ties.count];
    last->index = tie->index;
    cluster->ties.items[last->index] = last;
    if (last != tie && last->view && !last->relay.is_stand_in)
        ent_table_put(&cluster->gate_by_view, last->view, last->index + 1);
    tie->witness->relay = NULL;
    free_parcels(tie, NULL);
    ent_scribe_fini(&tie->baggage);
    ENT_RELEASE(&tie->witness->heap, &tie->heard);
    ent_table_fini(&tie->heard_by_key, &tie->witness->heap);
    ent_heap_give(&cluster->heap, tie, sizeof *tie);
}

void ent_tie_start_view(ent_tie *tie, uint16_t bundle_number, uint16_t call_number, bool is_new)
{
    uint64_t deadline = ent_cluster_now(tie->cluster) + tie->cluster->def.timeout_ticks;
    /* A turn ahead, so that a late answer to an earlier view is not one to a bundle never sent. */
    tie->witness->sent.last_number = (uint64_t)bundle_number + UINT16_MAX + 1;
    tie->witness->calls.number = call_number;
    tie->complete_by = is_new ? deadline : 0;
}

/* In a view that never stops gaining entities, the time is up sooner than all are known. */
bool ent_tie_completes_view(ent_tie *tie)
{
    const ent_view *view = &tie->witness->view;
    if (!tie->complete_by || view->needs_refresh)
        return false;
    for (uint32_t alias = 0; alias < view->pages.count * ENT_PAGE_ENTRIES; alias++) {
        if (ent_alias_is_present(view, alias) && !ent_alias_is_known(view, alias) &&
            ent_cluster_now(tie->cluster) < tie->complete_by)
            return false;
    }
    tie->complete_by = 0;
    return true;
}

/* From the last, since a stand-in that has stopped is removed. */
void ent_ties_relay(ent_cluster *cluster)
{
    for (uint32_t i = cluster->ties.count; i--;) {
        ent_tie *tie = cluster->ties.items[i];
        free_parcels(tie, tie->untaken);
        if ((ent_cluster_now(cluster) + i) % cluster->def.timeout_ticks == 0)
            forget_old_calls(tie);
        if (tie->relay.is_stand_in)
            ent_stand_in_relay(tie);
        else
            ent_gate_relay(tie);
    }
}

void ent_ties_lose(ent_cluster *cluster, uint16_t process)
{
    for (uint32_t i = cluster->ties.count; i--;) {
        ent_tie *tie = cluster->ties.items[i];
        if (tie->process == process && tie->relay.is_stand_in)
            ent_stand_in_dismiss(tie);
        else if (tie->process == process)
            ent_gate_part(tie);
    }
}
