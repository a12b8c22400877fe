/* The groups that a client is in, and what they let it see of an entity that it does not own. */
#ifndef ENT_MEMBERSHIP_H
#define ENT_MEMBERSHIP_H

#include "server/entity/sync_table.h"

typedef struct ent_membership {
    uint64_t value;
    uint32_t kind;
} ent_membership;

/* In ascending order, with no repeat and no value of zero. */
typedef ENT_ARRAY(ent_membership) ent_memberships;

typedef struct ent_view_groups {
    bool is_stale;          /* a key of an owned entity may have changed */
    bool have_changed;      /* in this tick */
    ent_memberships all;    /* as of the last tick */
    ent_memberships joined; /* those that the server has added */
} ent_view_groups;

struct ent_view;
struct ent_viewer;

/* False when out of memory. */
bool ent_memberships_add(ent_memberships *set, ent_heap *heap, ent_membership group);
void ent_memberships_remove(ent_memberships *set, ent_membership group);

/* Works the view's groups out afresh. If they have changed, the view needs a refresh. False when
 * out of memory. */
bool ent_view_follow_groups(struct ent_view *view, struct ent_viewer *viewer);

/* Starts loading what the functions below read of the entity with that sync index. */
void ent_prefetch_keys(const ent_sync_table *table, uint32_t index);
/* Whether the entity's @group or @hidden keeps it from the client. */
bool ent_groups_bar(const ent_view_groups *groups, const ent_entity *entity);
/* Whether the client is in the entity's @shown_to group. */
bool ent_groups_are_shown(const ent_view_groups *groups, const ent_entity *entity);
/* A bit for each group of the entity's fields that the client is in. */
uint32_t ent_groups_of_fields(const ent_view_groups *groups, const ent_sync_type *type,
                              const ent_entity *entity);

#endif
