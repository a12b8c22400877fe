/* What client proxies and remote witnesses have in common. */
#include "client_proxy.h"
#include "cluster/entity/cluster_entity.h"
#include "remote_witness.h"

ent_growing_writer *ent_view_link_begin(const ent_view_link *link, ent_message_kind kind)
{
    return ent_cluster_begin(link->cluster, kind, link->id, link->view);
}

uint32_t ent_view_link_note(ent_view_link *link, ent_delivery delivery, uint32_t unknown)
{
    ent_heap *heap = ent_handoff_heap(link->witness);
    uint32_t place = ent_table_get(&link->delivery_by_key, delivery.key);
    link->has_unsettled_deliveries |= !delivery.is_settled;
    if (place) {
        ent_delivery last = link->deliveries.items[place - 1];
        delivery.is_settled &= last.is_settled;
        if (ent_broadcast_is_after(delivery.number, last.number))
            link->deliveries.items[place - 1] = delivery;
        return last.number;
    }
    if (ENT_RESERVE_MORE(heap, &link->deliveries, 1) &&
        ent_table_reserve(&link->delivery_by_key, heap, link->deliveries.count + 1)) {
        link->deliveries.items[link->deliveries.count++] = delivery;
        ent_table_put(&link->delivery_by_key, delivery.key, link->deliveries.count);
    } else {
        ent_handoff_fail(link->witness, ENT_ERR_MEMORY);
    }
    return unknown;
}

void ent_view_link_put_delivery(ent_growing_writer *out, const ent_view_link *link,
                                const ent_delivery *delivery)
{
    ent_append_varint(out, delivery->key);
    ent_append_varint(out, delivery->number);
    ent_append_varint(out, (uint32_t)ent_cluster_now(link->cluster) - delivery->tick);
    ent_append_varint(out, delivery->is_for_owner);
}

void ent_view_link_read_delivery(ent_reader *in, ent_view_link *link)
{
    ent_delivery delivery = {.key = ent_read_varint(in)};
    delivery.number = ent_read_at_most(in, UINT32_MAX);
    delivery.tick = (uint32_t)ent_cluster_now(link->cluster) - ent_read_at_most(in, UINT32_MAX);
    delivery.is_for_owner = ent_read_at_most(in, 1);
    if (!in->status)
        ent_view_link_note(link, delivery, 0);
}

/* No other process hears the calls of a cell that has no ghost. */
static bool is_heard_only_here(const ent_cluster *cluster, ent_id id)
{
    const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, id);
    return tracked && tracked->role == ENT_ROLE_REAL && !tracked->haunts.count;
}

static bool has_had(ent_relay *relay, ent_id id, ent_broadcast_id call)
{
    ent_view_link *link = (ent_view_link *)relay;
    ent_delivery delivery = {ent_delivery_key(id, call.life), call.number,
                             .tick = (uint32_t)ent_cluster_now(link->cluster),
                             .is_settled =
                                 !relay->is_remote || is_heard_only_here(link->cluster, id)};
    return !ent_broadcast_is_after(call.number,
                                   ent_view_link_note(link, delivery, call.number - 1));
}

/* A call is kept for a timeout, and no ghost lags by more, so older calls cannot come again. But an
 * owner's calls move with their cell, and do not age on the way, which may each time take a
 * timeout. */
static void forget_old_calls(ent_view_link *link)
{
    uint32_t now = (uint32_t)ent_cluster_now(link->cluster), kept = 0;
    for (uint32_t i = 0; i < link->deliveries.count; i++) {
        ent_delivery delivery = link->deliveries.items[i];
        ent_table_remove(&link->delivery_by_key, delivery.key);
        uint32_t timeout = link->cluster->def.timeout_ticks;
        if ((now - delivery.tick) / (delivery.is_for_owner ? timeout + 2 : 2) > timeout)
            continue;
        link->deliveries.items[kept++] = delivery;
        ent_table_put(&link->delivery_by_key, delivery.key, kept);
    }
    link->deliveries.count = kept;
}

void *ent_view_link_create(ent_cluster *cluster, ent_witness *witness, ent_relay relay,
                           uint32_t size)
{
    ent_heap *heap = &cluster->heap;
    if (!ENT_RESERVE_MORE(heap, &cluster->view_links, 1) ||
        !ent_table_reserve(&cluster->proxy_by_view, heap, cluster->view_links.count + 1))
        return nullptr;
    ent_view_link *link = ent_heap_take(heap, size);
    if (!link)
        return nullptr;
    relay.has_had = has_had;
    memset(link, 0, size);
    *link = (ent_view_link){relay,        cluster,          witness, cluster->view_links.count,
                            .size = size, .seen.heap = heap};
    cluster->view_links.items[cluster->view_links.count++] = link;
    ent_handoff_set_relay(witness, &link->relay);
    return link;
}

void ent_view_link_free(ent_view_link *link)
{
    ent_cluster *cluster = link->cluster;
    ent_heap *witness_heap = ent_handoff_heap(link->witness);
    if (!link->relay.is_remote)
        ent_client_proxy_fini((ent_client_proxy *)link);
    ent_view_link *last = cluster->view_links.items[--cluster->view_links.count];
    last->index = link->index;
    cluster->view_links.items[last->index] = last;
    if (last != link && last->view && !last->relay.is_remote)
        ent_table_put(&cluster->proxy_by_view, last->view, last->index + 1);
    ent_handoff_set_relay(link->witness, nullptr);
    ENT_RELEASE(&cluster->heap, &link->seen.bytes);
    ENT_RELEASE(witness_heap, &link->deliveries);
    ent_table_fini(&link->delivery_by_key, witness_heap);
    ent_heap_give(&cluster->heap, link, link->size);
}

/* In a view that never stops gaining entities, the time is up sooner than all are known. */
bool ent_view_link_completes(ent_view_link *link, ent_packet *packet)
{
    static const uint8_t complete[] = {ENT_MESSAGE_VIEW_COMPLETE};
    bool is_overdue = ent_cluster_now(link->cluster) >= link->complete_by;
    if (!link->complete_by || !ent_handoff_is_complete(link->witness, is_overdue))
        return false;
    link->complete_by = 0;
    *packet = (ent_packet){complete, sizeof complete, ENT_LANE_RELIABLE};
    return true;
}

/* From the last, since a remote witness that has stopped is removed. */
static void relay(ent_cluster *cluster, uint32_t first, uint32_t end)
{
    for (uint32_t i = end; i-- > first;) {
        ent_view_link *link = cluster->view_links.items[i];
        if (i >= 2) {
            ENT_PREFETCH(&cluster->view_links.items[i - 2]->witness);
            ENT_PREFETCH(&cluster->view_links.items[i - 2]->complete_by);
            ent_handoff_prefetch(cluster->view_links.items[i - 1]->witness);
        }
        if ((ent_cluster_now(cluster) + i) % cluster->def.timeout_ticks == 0)
            forget_old_calls(link);
        if (link->relay.is_remote)
            ent_remote_witness_relay((ent_remote_witness *)link);
        else
            ent_client_proxy_relay((ent_client_proxy *)link);
    }
}

/* When there is not room for all, each tick starts at another place, as evenly as can be. */
void ent_view_links_relay(ent_cluster *cluster)
{
    uint64_t turn = (uint32_t)(ent_cluster_now(cluster) * 0x9e3779b9u);
    uint32_t count = cluster->view_links.count;
    uint32_t first = cluster->has_waiting_view ? (uint32_t)(turn * count >> 32) : 0;
    cluster->has_waiting_view = false;
    relay(cluster, first, count);
    relay(cluster, 0, first);
}

void ent_view_links_send_fences(ent_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->view_links.count; i++) {
        if (!cluster->view_links.items[i]->relay.is_remote)
            ent_client_proxy_send_fences((ent_client_proxy *)cluster->view_links.items[i]);
    }
}

void ent_view_links_lose(ent_cluster *cluster, uint16_t process)
{
    for (uint32_t i = cluster->view_links.count; i--;) {
        ent_view_link *link = cluster->view_links.items[i];
        if (link->process == process && link->relay.is_remote)
            ent_remote_witness_dismiss((ent_remote_witness *)link);
        else if (link->process == process)
            ent_client_proxy_part((ent_client_proxy *)link);
    }
}
