/* The pages that views are made of. All are one size, so what one view gives up suits another, and
 * views come and go from a worker's stock with no call to the allocator. */
#include "view.h"

enum {
    PAGES_PER_SPARE = 10
};

static ent_view_page *allocate(const ent_page_stock *stock)
{
    return ent_object_alloc(&stock->allocator, sizeof(ent_view_page));
}

static ent_view_page *pop(ent_page_stock *stock)
{
    ent_view_page *page = stock->spare;
    stock->spare = page->next_spare;
    stock->spare_count--;
    return page;
}

static void push(ent_page_stock *stock, ent_view_page *page)
{
    page->next_spare = stock->spare;
    stock->spare = page;
    stock->spare_count++;
}

bool ent_page_add(ent_view *view, ent_page_stock *stock)
{
    if (!ENT_RESERVE_MORE(view->heap, &view->pages, 1))
        return false;
    stock->has_run_out |= !stock->spare;
    ent_view_page *page = stock->spare ? pop(stock) : allocate(stock);
    if (page)
        view->pages.items[view->pages.count++] = memset(page, 0, offsetof(ent_view_page, since));
    return page != NULL;
}

void ent_page_remove_last(ent_view *view, ent_page_stock *stock)
{
    push(stock, view->pages.items[--view->pages.count]);
}

void ent_page_stock_limit(ent_page_stock *stock, uint32_t most)
{
    while (stock->spare_count > most)
        ent_object_free(stock->allocator, pop(stock), sizeof(ent_view_page));
}

void ent_page_restock(ent_page_stock *stock, bool is_trimming)
{
    uint32_t wanted = stock->used_count / PAGES_PER_SPARE + 1;
    for (ent_view_page *page;
         stock->has_run_out && stock->spare_count < wanted && (page = allocate(stock));)
        push(stock, page);
    if (is_trimming)
        ent_page_stock_limit(stock, stock->spare_count / 4 + 2 * wanted);
    stock->has_run_out = false;
    stock->used_count = 0;
}
