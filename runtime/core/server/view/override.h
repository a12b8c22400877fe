/* What the caller has shown, hidden or listed in a view, whatever the distance. */
#ifndef ENT_OVERRIDE_H
#define ENT_OVERRIDE_H

#include "view_page.h"

/* ent_override.kind */
enum {
    ENT_OVERRIDE_RESET,
    ENT_OVERRIDE_SHOWN,
    ENT_OVERRIDE_HIDDEN
};

typedef struct ent_override {
    uint64_t tick; /* when it was made: the slot may since have passed to another entity */
    uint32_t slot;
    int8_t level;
    uint8_t kind;
    bool is_new; /* the view has yet to follow it */
} ent_override;

/* The caller's own say in a view. */
typedef struct ent_overrides {
    bool has_new, has_new_list;
    uint32_t pruned_count;
    ENT_ARRAY(ent_override) items; /* in slot order */
    ent_u32_array listed_slots;    /* from ent_witness_set_view */
    ent_buffer listed_levels;
    uint64_t listed_tick;
} ent_overrides;

enum {
    ENT_NOT_OVERRIDDEN = -3
};

struct ent_viewer;

/* The level at which the caller has shown the slot's entity, ENT_LEVEL_UNSEEN if it has hidden it,
 * or else ENT_NOT_OVERRIDDEN. */
int ent_override_level(const struct ent_view *view, const ent_sync_table *table, uint32_t slot);
/* The same for the caller's list. */
int ent_override_listed_level(const ent_view_page *page, uint32_t nth);
ent_status ent_override_set(struct ent_view *view, const ent_sync_table *table,
                            const ent_entity *entity, uint8_t kind, int level);
ent_status ent_override_set_list(struct ent_view *view, const ent_sync_table *table,
                                 const ent_sight *sights, size_t count);
/* Admits what has been shown, has what has been hidden reviewed, and puts in the viewer's `found`
 * what has been reset. */
ent_status ent_overrides_follow(struct ent_view *view, struct ent_viewer *viewer);
/* Admits what has joined the list, and has what has changed in it reviewed. */
ent_status ent_overrides_follow_list(struct ent_view *view, struct ent_viewer *viewer);
/* Whether any entity may be in view from beyond the radius. */
bool ent_overrides_reach_far(const ent_overrides *overrides);
void ent_overrides_fini(ent_overrides *overrides, ent_heap *heap);

#endif
