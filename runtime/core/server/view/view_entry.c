/* One entity as one client knows it: its alias, and how far it has been told. */
#include "view_entry.h"

#include "baseline.h"

/* It has no branch, so that a compiler makes vector instructions of it. */
static bool has_index(const ent_view_page *page, uint32_t index)
{
    uint32_t hits = 0;
    for (uint32_t nth = 0; nth < ENT_PAGE_ENTRIES; nth++)
        hits += page->scan.indexes[nth] == index;
    return hits != 0;
}

uint32_t ent_entry_find(const ent_view *view, uint32_t index)
{
    for (uint32_t number = 0; index && number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        if (!has_index(page, index))
            continue;
        uint32_t alias = number * ENT_PAGE_ENTRIES;
        for (uint32_t nth = 0; nth < ENT_PAGE_ENTRIES; nth++)
            alias += page->scan.indexes[nth] == index ? nth : 0;
        return alias;
    }
    return ENT_NO_ALIAS;
}

/* The lowest, so that aliases take one byte whenever they can. */
static ent_status take_alias(ent_view *view, ent_page_stock *stock, uint32_t *alias)
{
    uint32_t number = *alias / ENT_PAGE_ENTRIES;
    while (number < view->pages.count && view->pages.items[number]->taken == UINT64_MAX)
        number++;
    if (number == view->pages.count && !ent_page_add(view, stock))
        return ENT_ERR_MEMORY;
    ent_view_page *page = view->pages.items[number];
    *alias = number * ENT_PAGE_ENTRIES + ent_lowest_bit(~page->taken);
    if (*alias > ENT_MAX_ALIAS)
        return ENT_ERR_LIMIT;
    page->taken |= ent_alias_bit(*alias);
    return ENT_OK;
}

ent_view_entry_extra *ent_entry_extra(ent_view *view, uint32_t alias, uint32_t field_count)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    if (entry->flags & ENT_ENTRY_EXTRA)
        return view->extras.items[alias];
    size_t size = sizeof(ent_view_entry_extra) + field_count * sizeof(uint64_t);
    ent_view_entry_extra *extra =
        ENT_RESERVE(view->heap, &view->extras, alias + 1u) ? ent_heap_take(view->heap, size) : NULL;
    if (!extra)
        return NULL;
    extra->size_bytes = size;
    extra->deferred_tick = 0;
    for (uint32_t i = 0; i < field_count; i++)
        extra->since[i] = ENT_NOT_DEFERRED;
    entry->flags |= ENT_ENTRY_EXTRA;
    return view->extras.items[alias] = extra;
}

void ent_entry_drop_extra(ent_view *view, uint32_t alias)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    if (!(entry->flags & ENT_ENTRY_EXTRA))
        return;
    ent_heap_give(view->heap, view->extras.items[alias], view->extras.items[alias]->size_bytes);
    entry->flags ^= ENT_ENTRY_EXTRA;
}

static void await_enter(ent_view *view, uint32_t alias, uint64_t tick)
{
    ent_view_page *page = ent_page_of(view, alias);
    ent_baselines_forget(view, alias);
    ent_page_fall_behind(page, ent_alias_bit(alias), tick - 1);
    page->irregular |= ent_alias_bit(alias);
    page->unconfirmed &= ~ent_alias_bit(alias);
}

void ent_entry_owe_enter(ent_view *view, uint32_t alias, uint64_t tick)
{
    ent_view_entry *entry = ent_entry_of(view, alias);
    ent_entry_drop_extra(view, alias);
    entry->flags = (entry->flags & (ENT_ENTRY_TOLD | ENT_ENTRY_NOT_MAIN)) | ENT_ENTRY_ENTER_DUE;
    await_enter(view, alias, tick);
}

void ent_entry_owe_level(ent_view *view, uint32_t alias, uint64_t tick)
{
    ent_view_page *page = ent_page_of(view, alias);
    ent_page_fall_behind(page, ent_alias_bit(alias), tick - 1);
    page->irregular |= ent_alias_bit(alias);
    ent_entry_of(view, alias)->flags |= ENT_ENTRY_LEVEL_DUE;
}

ent_status ent_entry_add(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t class_number,
                         uint32_t *alias)
{
    const ent_sync_table *table = viewer->table;
    ENT_ASSERT(index && ent_entry_find(view, index) == ENT_NO_ALIAS);
    ent_buffer *gained = ent_spool_reserve(&viewer->gained, sizeof(ent_watch));
    ent_status status = gained ? take_alias(view, &viewer->stock, alias) : ENT_ERR_MEMORY;
    if (status)
        return status;
    *(ent_watch *)ent_spool_take(gained, sizeof(ent_watch)) = (ent_watch){view, index};

    const ent_sync_type *type = ent_sync_type_of(table, &table->entities[index]);
    ent_entry_set_paced(view, *alias, type->classes[class_number].is_paced);
    ent_view_page *page = ent_page_of(view, *alias);
    uint32_t nth = *alias % ENT_PAGE_ENTRIES;
    page->present |= ent_alias_bit(*alias);
    page->scan.indexes[nth] = index;
    page->scan.bands[nth] = class_number << ENT_BAND_BITS | ENT_EMPTY_BAND;
    page->entries[nth] = (ent_view_entry){.flags = ENT_ENTRY_ENTER_DUE};
    await_enter(view, *alias, table->tick);
    return ENT_OK;
}

void ent_entry_owe_leave(ent_view *view, uint32_t alias)
{
    ent_page_of(view, alias)->leaving |= ent_alias_bit(alias);
    view->leaving_count++;
}

bool ent_entry_remove(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    ent_view_page *page = ent_page_of(view, alias);
    uint64_t others = ~ent_alias_bit(alias);
    ent_buffer *lost = ent_spool_reserve(&viewer->lost, sizeof(uint32_t));
    if (!lost)
        return false;
    *(uint32_t *)ent_spool_take(lost, sizeof(uint32_t)) = ent_entry_index(view, alias);
    ent_entry_drop_extra(view, alias);
    if (ent_entry_of(view, alias)->flags & ENT_ENTRY_TOLD)
        ent_entry_owe_leave(view, alias);
    else
        page->taken &= others;
    if (alias == view->main_alias)
        view->main_alias = ENT_NO_ALIAS;
    page->present &= others;
    page->behind &= others;
    page->irregular &= others;
    page->scan.indexes[alias % ENT_PAGE_ENTRIES] = 0;
    return true;
}

static void lower(uint32_t *tick, uint64_t since)
{
    if ((uint32_t)since - *tick > INT32_MAX)
        *tick = (uint32_t)since;
}

void ent_entry_rewind(ent_view *view, uint32_t alias, uint64_t since, uint64_t tick)
{
    ent_view_page *page = ent_page_of(view, alias);
    ent_view_entry *entry = ent_entry_of(view, alias);
    ent_page_fall_behind(page, ent_alias_bit(alias), since);
    lower(&page->since[alias % ENT_PAGE_ENTRIES], since);
    lower(&entry->best_tick, since);
    ent_view_entry_extra *extra = entry->flags & ENT_ENTRY_EXTRA ? view->extras.items[alias] : NULL;
    /* What was sent after a value was deferred did not hold it. */
    if (!extra || tick > extra->deferred_tick)
        return;
    for (size_t i = 0; i < (extra->size_bytes - sizeof *extra) / sizeof *extra->since; i++) {
        if (extra->since[i] != ENT_NOT_DEFERRED && extra->since[i] > since)
            extra->since[i] = since;
    }
}
