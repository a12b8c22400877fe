/* What one client sees, and how much of it the client has been sent.
 *
 * Each entity in view has an entry, whose place is its alias. An entry is current when the client
 * has been sent all that it may see up to the last tick, and then a tick only copies the entity's
 * delta to it. Any other is behind, and keeps just the tick up to which it was current: the
 * entity's stamps say what it is owed. Over budget, lost on the way and newly in view all come to
 * that one state, and waiting in it costs nothing. */
#ifndef ENT_VIEW_H
#define ENT_VIEW_H

#include "server/entity/publish.h"

/* ent_view_entry.flags */
enum {
    ENT_ENTRY_TOLD = 1,        /* the client may know its alias, so must hear of it leaving */
    ENT_ENTRY_ENTER_DUE = 2,   /* the client has yet to be sent its creation, or must be again */
    ENT_ENTRY_LEVEL_DUE = 4,   /* the client may have another level than that of `held_class` */
    ENT_ENTRY_LARGE_ENTER = 8, /* its creation is a large message that has not arrived */
    ENT_ENTRY_EXTRA = 16       /* it has an ent_view_entry_extra */
};

/* The client has been sent the properties of `held_class` up to the entry's tick. If `best_class`
 * is nearer, it also has the rest of that class's as they were at `best_tick`. */
typedef struct ent_view_entry {
    uint32_t best_tick;
    uint8_t held_class, best_class;
    uint8_t flags;
    uint8_t listed; /* see override.c */
} ent_view_entry;

/* For an entry with values that are too large for a bundle, and so lag behind the rest. */
#define ENT_NOT_DEFERRED UINT64_MAX

typedef struct ent_view_entry_extra {
    uint64_t deferred_tick; /* the last in which a value was added */
    size_t size_bytes;
    /* By aliasID: the tick up to which it has been sent, zero for never, or ENT_NOT_DEFERRED. */
    uint64_t since[];
} ent_view_entry_extra;

/* The entries of 64 aliases in a row. Ticks here are the low 32 bits of the world's. */
typedef struct ent_view_page {
    union {
        uint64_t taken; /* by an entry, or by one whose leaving the client may not have heard of */
        struct ent_view_page *next_spare;
    };
    uint64_t present;
    uint64_t leaving; /* yet to be sent */
    uint64_t behind;
    uint64_t irregular;    /* of those: its class is not the held one, or it has a flag past TOLD */
    uint64_t unconfirmed;  /* its creation was sent, and is not yet acknowledged */
    ent_scan_entries scan; /* the top byte of a band is the entry's visibility class */
    uint32_t since[ENT_PAGE_ENTRIES]; /* the tick of an entry that is behind */
    ent_view_entry entries[ENT_PAGE_ENTRIES];
} ent_view_page;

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

typedef struct ent_aoi {
    ent_aoi_center center; /* as of the last tick; x is NaN when it has no place */
    uint32_t space;
    float radius, hysteresis;
    ent_u32_array candidates; /* the indexes that could come within the radius next */
    float travel;             /* how much closer anything can have come since they were listed */
    uint32_t candidate_limit; /* past this many, they are listed afresh */
} ent_aoi;

/* What every tick reads comes first. */
typedef struct ent_view {
    ENT_ARRAY(ent_view_page *) pages;
    ent_aoi aoi;
    uint32_t owned_slot;
    uint32_t owned_index, owned_alias; /* as of the last tick */
    uint32_t leaving_count;
    bool has_viewpoint;
    bool needs_refresh; /* every entry is to be reviewed, and the grid searched afresh */
    ent_overrides overrides;
    ent_heap *heap;
    ent_viewpoint viewpoint;
    ENT_ARRAY(ent_view_entry_extra *) extras; /* by alias */
} ent_view;

/* Pages for views. One that is taken from a worker may go back to another. */
typedef struct ent_page_stock {
    ent_allocator allocator;
    ent_view_page *spare;
    uint32_t spare_count;
    uint32_t used_count; /* by its views, in the last tick */
    bool has_run_out;
} ent_page_stock;

typedef struct ent_watch {
    ent_view *view;
    uint32_t index;
} ent_watch;

typedef ENT_ARRAY(ent_scan_masks) ent_scan_results;

/* One worker's means of updating views. */
typedef struct ent_viewer {
    const ent_sync_table *table;
    ent_heap *heap;
    ENT_ARRAY(ent_watch) gained; /* entries added in this tick, ... */
    ent_u32_array lost;          /* ... and the indexes of those removed */
    ent_u32_array found;
    ent_buffer marks; /* a byte for each index, which is zero between uses */
    ent_keys keys, sorted;
    ent_page_stock stock;
} ent_viewer;

void ent_viewer_fini(ent_viewer *viewer);

static inline ent_view_page *ent_page_of(const ent_view *view, uint32_t alias)
{
    return view->pages.items[alias / ENT_PAGE_ENTRIES];
}

static inline uint64_t ent_alias_bit(uint32_t alias)
{
    return (uint64_t)1 << (alias % ENT_PAGE_ENTRIES);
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

static inline uint32_t ent_page_class(const ent_view_page *page, size_t nth)
{
    return page->scan.bands[nth] >> ENT_BAND_BITS;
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

/* Has those of a page's entries that are current fall behind, from that tick on. */
ENT_INLINE void ent_page_fall_behind(ent_view_page *page, uint64_t entries, uint64_t since)
{
    for (uint64_t rest = entries & ~page->behind; rest; rest &= rest - 1)
        page->since[ent_lowest_bit(rest)] = (uint32_t)since;
    page->behind |= entries;
}

/* The entry has been sent all that it was owed. */
static inline void ent_page_catch_up(ent_view_page *page, uint32_t alias)
{
    page->behind &= ~ent_alias_bit(alias);
    page->irregular &= ~ent_alias_bit(alias);
}

/* Has the next scan find the entry due. */
static inline void ent_page_unsettle(ent_view_page *page, uint32_t nth)
{
    page->scan.bands[nth] = ent_page_class(page, nth) << ENT_BAND_BITS | ENT_EMPTY_BAND;
}

static inline ent_viewpoint ent_view_viewpoint(const ent_view *view, const ent_sync_table *table,
                                               uint32_t owned_index)
{
    const ent_sync_hot *hot = &table->hots.items[owned_index];
    return view->has_viewpoint
               ? view->viewpoint
               : (ent_viewpoint){table->entities[owned_index].space, hot->x, hot->z};
}

/* view.c */

void ent_view_init(ent_view *view, ent_heap *heap, float radius, float hysteresis);
/* Forgets every entry and override, and keeps the settings. It is not for workers. */
void ent_view_clear(ent_view *view, ent_sync_table *table, ent_page_stock *stock);
void ent_view_trim(ent_view *view);

/* Adds an entry for each entity that has come into view, and scans them all: `results` gets one
 * item for each page. Meanwhile it starts loading the entries of `next`. */
ent_status ent_view_scan(ent_view *view, ent_viewer *viewer, ent_scan_results *results,
                         const ent_view *next);
/* Decides whether each entry that is due stays, and in what class. False when out of memory. */
bool ent_view_review(ent_view *view, ent_viewer *viewer, const ent_scan_masks *results);
/* Gives an entity that has no entry one, if it may be seen: see ent_entry_add. */
ent_status ent_view_admit(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t *alias);

/* view_page.c */

bool ent_page_add(ent_view *view, ent_page_stock *stock);
void ent_page_remove_last(ent_view *view, ent_page_stock *stock);
/* At the end of a tick: a stock that ran out gets a margin, and a trim takes most of any excess. */
void ent_page_restock(ent_page_stock *stock, bool is_trimming);
void ent_page_stock_limit(ent_page_stock *stock, uint32_t most);

/* view_entry.c */

/* The alias of the index's entry, or ENT_NO_ALIAS. It searches the whole view. */
uint32_t ent_entry_find(const ent_view *view, uint32_t index);
/* Gives the index the lowest free alias, none being below `*alias`, and owes it everything. */
ent_status ent_entry_add(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t *alias);
/* Owes the client its leaving, if it may know of it. False when out of memory. */
bool ent_entry_remove(ent_view *view, ent_viewer *viewer, uint32_t alias);
void ent_entry_owe_enter(ent_view *view, uint32_t alias, uint64_t tick);
void ent_entry_owe_leave(ent_view *view, uint32_t alias);
/* What was sent at `tick`, to bring the entry up from `since`, has been lost. */
void ent_entry_rewind(ent_view *view, uint32_t alias, uint64_t since, uint64_t tick);
/* The entry's extra, made if need be. NULL when out of memory. */
ent_view_entry_extra *ent_entry_extra(ent_view *view, uint32_t alias, uint32_t field_count);
void ent_entry_drop_extra(ent_view *view, uint32_t alias);

/* aoi.c */

/* Moves the center. To the viewer's `found` it adds what may have come within the radius, and then
 * keeps only what has. Those may repeat, or have an entry already, unless `*are_new` is set. */
bool ent_aoi_search(ent_view *view, ent_viewer *viewer, bool *are_new);
/* For an entity that has left the view, and could come back. */
bool ent_aoi_add_candidate(ent_view *view, uint32_t index);
/* How far from the center a change can matter to the view. */
float ent_aoi_reach(const ent_aoi *aoi);

/* Squared; or negative, when the grid is off. */
static inline float ent_aoi_leave_distance2(const ent_aoi *aoi)
{
    return aoi->radius > 0 ? ent_square_of(aoi->radius + aoi->hysteresis) : -1;
}

/* override.c */

enum {
    ENT_NOT_OVERRIDDEN = -3
};

/* The level at which the caller has shown the slot's entity, ENT_LEVEL_UNSEEN if it has hidden it,
 * or else ENT_NOT_OVERRIDDEN. */
int ent_override_level(const ent_view *view, const ent_sync_table *table, uint32_t slot);
/* The same for the caller's list. */
int ent_override_listed_level(const ent_view_page *page, uint32_t nth);
ent_status ent_override_set(ent_view *view, const ent_sync_table *table, const ent_entity *entity,
                            uint8_t kind, int level);
ent_status ent_override_set_list(ent_view *view, const ent_sync_table *table,
                                 const ent_sight *sights, size_t count);
/* Admits what has been shown, has what has been hidden reviewed, and puts in the viewer's `found`
 * what has been reset. */
ent_status ent_overrides_follow(ent_view *view, ent_viewer *viewer);
/* Admits what has joined the list, and has what has changed in it reviewed. */
ent_status ent_overrides_follow_list(ent_view *view, ent_viewer *viewer);
/* Whether any entity may be in view from beyond the radius. */
bool ent_overrides_reach_far(const ent_overrides *overrides);
void ent_overrides_fini(ent_overrides *overrides, ent_heap *heap);

#endif
