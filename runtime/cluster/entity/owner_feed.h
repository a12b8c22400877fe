/* How a cell reaches a client that owns several entities, and so may look from another process.
 *
 * The base tells the cell where its owner's view is. The cell keeps a ghost there, and feeds it the
 * owner's fields besides the ghosted ones. The view shows that ghost to its client as owned, but
 * only once it is fed for that same owner and view. */
#ifndef ENT_OWNER_FEED_H
#define ENT_OWNER_FEED_H

#include "cluster/calls/owner_calls.h"
#include "fields.h"

/* All zero for an entity with no owner, or whose owner has never had several. */
typedef struct ent_owner_place {
    uint64_t view;    /* differs for each view that the owner has had */
    uint32_t epoch;   /* of the owner */
    uint16_t process; /* that builds the view; zero between two */
    uint16_t lineage; /* the view link's */
} ent_owner_place;

typedef struct ent_owner_feed {
    ent_owner_place owner; /* at the cell: as the base last said */
    ent_owner_place fed;   /* what the feed was started for */
    uint16_t extra_haunt;  /* the process that has a ghost for this reason alone, or zero */
    bool is_pinned;        /* a view here owns the entity, so it stays even with no role */
    bool has_owner_fields; /* a ghost here may hold some, whether or not it is fed */
    ent_owner_calls calls;
} ent_owner_feed;

static inline bool ent_owner_places_match(ent_owner_place a, ent_owner_place b)
{
    return a.view == b.view && a.epoch == b.epoch && a.process == b.process;
}

void ent_owner_place_put(ent_growing_writer *out, ent_owner_place place);
ent_owner_place ent_owner_place_read(ent_reader *in);

/* The other process that a cell is feeding, or zero; and the fields that it adds for it. */
uint16_t ent_feed_process(const ent_cluster *cluster, const ent_cluster_entity *tracked);
ent_subset ent_feed_subset(const ent_cluster_entity *tracked, uint16_t process);

void ent_feed_set_owner(ent_cluster_entity *tracked, ent_owner_place owner);
/* For a cell that is not leaving. The first announces it to all its ghosts, and starts the feed.
 * The second does so if the feed is not what the owner needs. */
void ent_feed_start(ent_cluster *cluster, ent_cluster_entity *tracked);
void ent_feed_follow(ent_cluster *cluster, ent_cluster_entity *tracked);
/* The rest of the announcement to the ghost that is fed. Reading it gives zero if there is none. */
void ent_feed_put(ent_cluster *cluster, const ent_cluster_entity *tracked);
ent_owner_place ent_feed_read(ent_cluster *cluster, ent_message *message,
                              ent_cluster_entity *tracked);
/* For a ghost that has been announced with that. */
void ent_feed_receive(ent_cluster *cluster, ent_cluster_entity *tracked, ent_owner_place fed);
/* The link of the view here that owns the entity, if that has its cell or is fed; or NULL. */
struct ent_view_link *ent_feed_view(const ent_cluster_entity *tracked);
/* Has the view here that owns the entity, if there is one, show it or wait for it. */
void ent_feed_settle(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_owner;

#endif
