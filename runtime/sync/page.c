/* The pages that views are made of. All are one size, so what one view gives up suits another, and
 * views come and go from a worker's stock with no call to the allocator. */
#include "witness.h"

enum {
    PAGES_PER_SPARE = 8
};

static ent_page *allocate(const ent_worker *worker)
{
    return ent_object_alloc(&worker->heap.allocator, sizeof(ent_page));
}

static ent_page *pop(ent_page_stock *stock)
{
    ent_page *page = stock->spare;
    stock->spare = page->next_spare;
    stock->spare_count--;
    return page;
}

static void push(ent_page_stock *stock, ent_page *page)
{
    page->next_spare = stock->spare;
    stock->spare = page;
    stock->spare_count++;
}

bool ent_page_add(ent_witness *witness, ent_worker *worker)
{
    if (!ENT_RESERVE_MORE(&witness->heap, &witness->pages, 1))
        return false;
    worker->stock.has_run_out |= !worker->stock.spare;
    ent_page *page = worker->stock.spare ? pop(&worker->stock) : allocate(worker);
    if (page)
        witness->pages.items[witness->pages.count++] = memset(page, 0, offsetof(ent_page, pending));
    return page != NULL;
}

void ent_page_remove_last(ent_witness *witness, ent_worker *worker)
{
    push(&worker->stock, witness->pages.items[--witness->pages.count]);
}

void ent_page_stock_limit(ent_worker *worker, uint32_t most)
{
    while (worker->stock.spare_count > most)
        ent_object_free(worker->heap.allocator, pop(&worker->stock), sizeof(ent_page));
}

void ent_page_restock(ent_worker *worker, bool is_trimming)
{
    ent_page_stock *stock = &worker->stock;
    uint32_t wanted = stock->used_count / PAGES_PER_SPARE + 1;
    for (ent_page *page;
         stock->has_run_out && stock->spare_count < wanted && (page = allocate(worker));)
        push(stock, page);
    if (is_trimming)
        ent_page_stock_limit(worker, stock->spare_count / 4 + 2 * wanted);
    stock->has_run_out = false;
    stock->used_count = 0;
}
