/* The entries of a view, 64 to a page, and the stock that pages come from. */
#ifndef ENT_VIEW_PAGE_H
#define ENT_VIEW_PAGE_H

#include "server/entity/sync_table.h"

/* ent_view_entry.flags */
enum {
    ENT_ENTRY_TOLD = 1,        /* the client may know its alias, so must hear of it leaving */
    ENT_ENTRY_ENTER_DUE = 2,   /* the client has yet to be sent its creation, or must be again */
    ENT_ENTRY_LEVEL_DUE = 4,   /* the client is to be told its level byte again */
    ENT_ENTRY_LARGE_ENTER = 8, /* its creation is a large message that has not arrived */
    ENT_ENTRY_EXTRA = 16,      /* it has an ent_view_entry_extra */
    ENT_ENTRY_NOT_MAIN = 32    /* the client owns it, and looks from another */
};

/* The client has been sent the properties of `held_class` up to the entry's tick. If `best_class`
 * is nearer, it also has the rest of that class's as they were at `best_tick`. The two are of the
 * same groups. */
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

enum {
    ENT_ROW_COUNT_BITS = 3
};

/* The entries of 64 aliases in a row. Ticks here are the low 32 bits of the world's. */
typedef struct ent_view_page {
    union {
        uint64_t taken; /* by an entry, or by one whose leaving the client may not have heard of */
        struct ent_view_page *next_spare;
    };
    uint64_t present;
    uint64_t leaving; /* yet to be sent */
    uint64_t behind;
    uint64_t irregular;   /* of those: its class is not the held one, or a flag asks for more */
    uint64_t unconfirmed; /* its creation was sent, and is not yet acknowledged */
    uint64_t paced;       /* see send/pace.h */
    uint64_t row_counts[ENT_ROW_COUNT_BITS]; /* a bit of each entry's in each: see baseline.h */
    ent_scan_entries scan;            /* the top byte of a band is the entry's visibility class */
    uint32_t since[ENT_PAGE_ENTRIES]; /* the tick of an entry that is behind */
    ent_view_entry entries[ENT_PAGE_ENTRIES];
} ent_view_page;

/* Pages for views. One that is taken from a worker may go back to another. */
typedef struct ent_page_stock {
    ent_allocator allocator;
    ent_view_page *spare;
    uint32_t spare_count;
    uint32_t used_count; /* by its views, in the last tick */
    bool has_run_out;
} ent_page_stock;

static inline uint64_t ent_alias_bit(uint32_t alias)
{
    return (uint64_t)1 << (alias % ENT_PAGE_ENTRIES);
}

static inline uint32_t ent_page_class(const ent_view_page *page, size_t nth)
{
    return page->scan.bands[nth] >> ENT_BAND_BITS;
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

struct ent_view;

bool ent_page_add(struct ent_view *view, ent_page_stock *stock);
void ent_page_remove_last(struct ent_view *view, ent_page_stock *stock);
/* At the end of a tick: a stock that ran out gets a margin, and a trim takes most of any excess. */
void ent_page_restock(ent_page_stock *stock, bool is_trimming);
void ent_page_stock_limit(ent_page_stock *stock, uint32_t most);

#endif
