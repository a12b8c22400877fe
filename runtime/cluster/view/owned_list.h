/* The entities of a client that owns several. Its base tells each of their cells where the view is,
 * and tells a remote witness which they are. */
#ifndef ENT_OWNED_LIST_H
#define ENT_OWNED_LIST_H

#include "cluster/entity/owner_feed.h"
#include "view_link.h"

typedef struct ent_owned_list {
    bool has_several;       /* or has had. Until then the view is always beside its one cell */
    bool is_stale;          /* it is to be told again, though nothing in it has changed */
    uint32_t version;       /* of the witness's list, when it was last told */
    ent_owner_place place;  /* of the view; it has no epoch */
    ENT_ARRAY(ent_id) told; /* the entities whose cells have been told of it */
} ent_owned_list;

/* ---- At the base ---- */

/* Brings `has_several` up to date, and returns it. */
bool ent_owned_list_count(ent_owned_list *list, const ent_witness *witness);
/* Tells the cells what has changed, given where the view is now. Returns whether anything has. */
bool ent_owned_list_follow(ent_owned_list *list, const ent_view_link *link, ent_owner_place place);
/* Tells them that they have no owner. */
void ent_owned_list_end(ent_owned_list *list, ent_cluster *cluster);
void ent_owned_list_put(ent_growing_writer *out, const ent_owned_list *list,
                        const ent_witness *witness);
/* What a cell that begins now is to be told, which the caller does. */
ent_owner_place ent_owned_list_place(ent_cluster_entity *tracked);
/* Tells one cell, if it has not been told who owns it now and where. */
void ent_owned_list_tell(ent_cluster *cluster, ent_cluster_entity *tracked);

/* ---- At a remote witness ---- */

/* Has it own just those entities, and waits for the ones that are not here yet. False if the list
 * says that the client has never had several. Call ent_owned_list_deliver afterwards. */
bool ent_owned_list_read(ent_reader *in, ent_view_link *link);
void ent_owned_list_deliver(const ent_view_link *link);
/* For one that is being destroyed. */
void ent_owned_list_unpin(const ent_view_link *link);

#endif
