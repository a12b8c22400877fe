/* What one client sees, and how much of it the client has been sent.
 *
 * Each entity in view has an entry, whose place is its alias. An entry is current when the client
 * has been sent all that it may see up to the last tick, and then a tick only copies the entity's
 * delta to it. Any other is behind, and keeps just the tick up to which it was current: the
 * entity's stamps say what it is owed. Over budget, lost on the way and newly in view all come to
 * that one state, and waiting in it costs nothing. */
#ifndef ENT_VIEW_H
#define ENT_VIEW_H

#include "aoi.h"
#include "base/spool.h"
#include "membership.h"
#include "override.h"
#include "reach.h"
#include "server/entity/publish.h"

#include <math.h>

/* The entry of a destroyed entity: see send/parting.h. */
typedef struct ent_parting {
    ent_id id;
    uint64_t tick;      /* in which it was destroyed */
    uint64_t busy_tick; /* the last in which its state may have been sent */
    uint32_t last_call; /* the number of that among the calls of `tick`, or zero */
    uint32_t alias;
} ent_parting;

/* For one page, by tick: see baseline.h. */
typedef struct ent_baseline_log {
    uint64_t right[ENT_TRACK_ROWS];
    uint64_t coded[ENT_TRACK_ROWS]; /* the entries that were sent a move */
} ent_baseline_log;

/* What every tick reads comes first. */
typedef struct ent_view {
    ENT_ARRAY(ent_view_page *) pages;
    ent_aoi aoi;
    uint32_t main_slot;              /* see owned.h */
    uint32_t main_index, main_alias; /* as of the last tick */
    uint32_t leaving_count;
    ENT_ARRAY(ent_parting) partings;
    bool has_viewpoint;
    bool lacks_owned;     /* some entity that the client owns has no entry */
    bool has_paced;       /* some entry is paced, or has been */
    bool needs_refresh;   /* every entry is to be reviewed, and the grid searched afresh */
    uint64_t parting_ids; /* a bit for the ent_id_bits of each of those that are parting */
    ent_overrides overrides;
    ent_view_groups groups;
    ent_u32_array owned_slots; /* oldest first */
    uint32_t owned_version;    /* counts the changes to those */
    bool is_new;               /* it has come from another process, and has yet to be worked out */
    ENT_ARRAY(ent_baseline_log) baselines; /* by page, if the client may lose bundles */
    uint64_t baselines_tick;               /* the last in them */
    ent_ranged_candidates ranged;
    ent_heap *heap;
    ent_viewpoint viewpoint;
    ENT_ARRAY(ent_view_entry_extra *) extras; /* by alias */
} ent_view;

typedef struct ent_watch {
    ent_view *view;
    uint32_t index;
} ent_watch;

typedef ENT_ARRAY(ent_scan_masks) ent_scan_results;

/* One worker's means of updating views. */
typedef struct ent_viewer {
    const ent_sync_table *table;
    ent_heap *heap;
    ent_spool gained; /* an ent_watch for each entry added in this tick, ... */
    ent_spool lost;   /* ... and a uint32_t, the entity's index, for each one removed */
    ent_u32_array found;
    ent_buffer marks; /* a byte for each index, which is zero between uses */
    ent_keys keys, sorted;
    ent_memberships memberships;
    ent_page_stock stock;
} ent_viewer;

void ent_viewer_fini(ent_viewer *viewer);

static inline ent_view_page *ent_page_of(const ent_view *view, uint32_t alias)
{
    return view->pages.items[alias / ENT_PAGE_ENTRIES];
}

static inline ent_view_entry *ent_entry_of(const ent_view *view, uint32_t alias)
{
    return &ent_page_of(view, alias)->entries[alias % ENT_PAGE_ENTRIES];
}

/* Zero where there is no entry. */
static inline uint32_t ent_entry_index(const ent_view *view, uint32_t alias)
{
    return ent_page_of(view, alias)->scan.indexes[alias % ENT_PAGE_ENTRIES];
}

static inline bool ent_alias_is_owned(const ent_view *view, uint32_t alias)
{
    return ent_page_class(ent_page_of(view, alias), alias % ENT_PAGE_ENTRIES) == ENT_OWNER_CLASS;
}

/* Whether the client owns the slot's entity, or did until its end. `alias` may be ENT_NO_ALIAS. */
static inline bool ent_view_owns(const ent_view *view, const ent_sync_table *table, uint32_t slot,
                                 uint32_t alias)
{
    return (alias != ENT_NO_ALIAS && ent_alias_is_owned(view, alias)) ||
           (slot < table->owners.count && table->owners.items[slot].owner == view);
}

/* Whether the client is told that it looks from the entry's entity. */
static inline bool ent_alias_is_main(const ent_view *view, uint32_t alias)
{
    return ent_alias_is_owned(view, alias) &&
           !(ent_entry_of(view, alias)->flags & ENT_ENTRY_NOT_MAIN);
}

static inline int ent_view_override_of(const ent_view *view, const ent_sync_table *table,
                                       uint32_t index)
{
    if (!view->overrides.items.count)
        return ENT_NOT_OVERRIDDEN;
    return ent_override_level(view, table, table->slots.items[index]);
}

/* These two take any number. */

static inline bool ent_alias_is_taken(const ent_view *view, uint32_t alias)
{
    return alias / ENT_PAGE_ENTRIES < view->pages.count &&
           ent_page_of(view, alias)->taken & ent_alias_bit(alias);
}

static inline bool ent_alias_is_present(const ent_view *view, uint32_t alias)
{
    return alias / ENT_PAGE_ENTRIES < view->pages.count &&
           ent_page_of(view, alias)->present & ent_alias_bit(alias);
}

/* Whether the client is known to have the entity that has the alias, or had it last. */
static inline bool ent_alias_is_known(const ent_view *view, uint32_t alias)
{
    return !(ent_page_of(view, alias)->unconfirmed & ent_alias_bit(alias)) &&
           !(ent_entry_of(view, alias)->flags & ENT_ENTRY_ENTER_DUE);
}

static inline ent_viewpoint ent_view_viewpoint(const ent_view *view, const ent_sync_table *table,
                                               uint32_t main_index)
{
    const ent_sync_hot *hot = &table->hots.items[main_index];
    const ent_sync_entity *owned = &table->entities[main_index];
    if (view->has_viewpoint)
        return view->viewpoint;
    return (ent_viewpoint){main_index && owned->life == ENT_LIFE_ALIVE ? owned->space
                                                                       : ENT_NO_SPACE,
                           owned->life == ENT_LIFE_ALIVE ? hot->x : NAN, hot->z,
                           table->has_heights ? table->heights.items[main_index] : NAN};
}

void ent_view_init(ent_view *view, ent_heap *heap, float radius, float hysteresis);
/* Forgets every entry, override and added group, and keeps the settings and what it owns. It is not
 * for workers. */
void ent_view_clear(ent_view *view, ent_sync_table *table, ent_page_stock *stock);
void ent_view_trim(ent_view *view);

/* For assertions: whether the masks and flags of every entry agree, as described above. */
bool ent_view_is_sound(const ent_view *view);

/* Adds an entry for each entity that has come into view, and scans them all: `results` gets one
 * item for each page. Meanwhile it starts loading the entries of `next`. */
ent_status ent_view_scan(ent_view *view, ent_viewer *viewer, ent_scan_results *results,
                         const ent_view *next);
/* Decides whether each entry that is due stays, and in what class. False when out of memory. */
bool ent_view_review(ent_view *view, ent_viewer *viewer, const ent_scan_masks *results);
/* Gives an entity that has no entry one, if it may be seen: see ent_entry_add. */
ent_status ent_view_admit(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t *alias);
/* Removes from the viewer's `found` what repeats, and what has an entry. */
void ent_view_keep_new(const ent_view *view, ent_viewer *viewer);

#endif
