/* Starts, moves and ends the feed to an owner's view. Each start sends every field whole. */
#include "cluster/view/view_link.h"
#include "cluster_entity.h"

void ent_owner_place_put(ent_growing_writer *out, ent_owner_place place)
{
    ent_append_varint(out, place.view);
    ent_append_varint(out, place.epoch);
    ent_append_varint(out, place.process);
    ent_append_varint(out, place.lineage);
}

ent_owner_place ent_owner_place_read(ent_reader *in)
{
    ent_owner_place place = {.view = ent_read_varint(in)};
    place.epoch = ent_read_at_most(in, UINT32_MAX);
    place.process = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    place.lineage = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    return place;
}

/* ---- At the cell ---- */

uint16_t ent_feed_process(const ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    const ent_owner_feed *feed = &tracked->feed;
    bool is_feeding = ent_cluster_has_cell(tracked) && feed->owner.process != cluster->process &&
                      ent_owner_places_match(feed->fed, feed->owner);
    return is_feeding ? feed->owner.process : 0;
}

ent_subset ent_feed_subset(const ent_cluster_entity *tracked, uint16_t process)
{
    return process == tracked->home ? ENT_SUBSET_FOR_OWNER_AT_BASE : ENT_SUBSET_FOR_OWNER;
}

void ent_feed_set_owner(ent_cluster_entity *tracked, ent_owner_place owner)
{
    ent_entity *entity = tracked->entity;
    ent_witness *viewer = ent_entity_witness(entity);
    if (viewer && !ent_has_body(entity, ENT_SIDE_BASE) &&
        ent_handoff_owner_epoch(entity) != owner.epoch) {
        tracked->feed.is_pinned = false;
        ent_handoff_disown(entity);
    }
    tracked->feed.owner = owner;
    ent_owner_calls_keep_for(&tracked->feed.calls, owner.epoch);
}

/* Without the memory for it, the feed is left to be started by a later change. */
static bool add_haunt(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    if (ent_haunts_have(tracked, process))
        return true;
    if (!ent_cluster_link_to(cluster, process) ||
        !ENT_RESERVE_MORE(&cluster->heap, &tracked->haunts, 1)) {
        cluster->drop_status = ENT_ERR_MEMORY;
        return false;
    }
    tracked->haunts.items[tracked->haunts.count++] = tracked->feed.extra_haunt = process;
    return true;
}

void ent_feed_start(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_owner_feed *feed = &tracked->feed;
    ENT_ASSERT(tracked->role == ENT_ROLE_REAL);
    feed->fed = (ent_owner_place){};
    ent_cluster_flush(cluster, tracked);
    uint16_t process = feed->owner.process != cluster->process ? feed->owner.process : 0;
    uint16_t needless = feed->extra_haunt != process ? feed->extra_haunt : 0;
    if (needless)
        feed->extra_haunt = 0;
    if (!process || add_haunt(cluster, tracked, process))
        feed->fed = feed->owner;
    /* A ghost obeys only a source that has announced itself. */
    ent_haunts_announce(cluster, tracked);
    ent_haunts_drop(cluster, tracked, needless);
    ent_feed_settle(cluster, tracked);
}

void ent_feed_put(ent_cluster *cluster, const ent_cluster_entity *tracked)
{
    ent_owner_place_put(&cluster->out, tracked->feed.fed);
    ent_cluster_put_fields(&cluster->out, tracked->entity,
                           ent_feed_subset(tracked, tracked->feed.fed.process));
    ent_owner_calls_put(cluster, &tracked->feed.calls);
}

void ent_feed_follow(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (tracked->role == ENT_ROLE_REAL &&
        !ent_owner_places_match(tracked->feed.fed, tracked->feed.owner))
        ent_feed_start(cluster, tracked);
}

void ent_cluster_on_owner(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_base(cluster, message);
    ent_owner_place owner = ent_owner_place_read(&message->in);
    if (!tracked || !ent_read_end(&message->in))
        return;
    ent_feed_set_owner(tracked, owner);
    ent_feed_follow(cluster, tracked);
}

/* ---- At the view ---- */

ent_owner_place ent_feed_read(ent_cluster *cluster, ent_message *message,
                              ent_cluster_entity *tracked)
{
    ent_reader *in = &message->in;
    if (!ent_reader_left(in))
        return (ent_owner_place){};
    ent_owner_place fed = ent_owner_place_read(in);
    if (ent_cluster_read_fields(in, tracked->entity, ent_feed_subset(tracked, cluster->process)))
        ent_owner_calls_read(cluster, message, tracked);
    return fed;
}

ent_view_link *ent_feed_view(const ent_cluster_entity *tracked)
{
    const ent_witness *witness = ent_entity_witness(tracked->entity);
    if (!witness || !ent_handoff_builds_view(witness))
        return nullptr;
    ent_view_link *link = (ent_view_link *)ent_handoff_relay(witness);
    ent_owner_place fed = tracked->feed.fed;
    bool is_fed = link && fed.view == link->view_count &&
                  fed.epoch == ent_handoff_owner_epoch(tracked->entity);
    return is_fed || ent_cluster_has_cell(tracked) ? link : nullptr;
}

void ent_feed_settle(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_entity *entity = tracked->entity;
    if (!ent_entity_witness(entity))
        return;
    bool is_fed = ent_cluster_has_cell(tracked) || ent_feed_view(tracked);
    if (!is_fed && !tracked->feed.is_pinned && !ent_cluster_is_home(cluster, tracked))
        ent_handoff_disown(entity);
    else
        ent_handoff_await(entity, !is_fed);
    ent_owner_calls_deliver(cluster, tracked);
}

void ent_feed_receive(ent_cluster *cluster, ent_cluster_entity *tracked, ent_owner_place fed)
{
    bool may_hold_more = tracked->feed.has_owner_fields;
    tracked->feed.fed = fed;
    tracked->feed.has_owner_fields = fed.epoch != 0;
    ent_feed_settle(cluster, tracked);
    if (!fed.epoch && may_hold_more && !ent_cluster_is_home(cluster, tracked))
        ent_cluster_keep_fields(tracked->entity, ENT_PROPERTY_GHOSTS);
}
