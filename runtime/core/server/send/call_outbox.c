/* Encodes each call once, and finds a witness's calls through its scan. */
#include "call_outbox.h"

#include "sender.h"

enum {
    MAX_ENCODED_BYTES = 256 /* a larger call is put together for each client */
};

static bool reserve(ent_call_outbox *outbox, ent_heap *heap, uint32_t slot)
{
    if (!ENT_RESERVE(heap, &outbox->latest, slot + 1) ||
        !ENT_RESERVE_MORE(heap, &outbox->entries, 1) ||
        !ENT_RESERVE_MORE(heap, &outbox->wire, MAX_ENCODED_BYTES + ENT_COPY_BYTES))
        return false;
    while (outbox->latest.count <= slot)
        outbox->latest.items[outbox->latest.count++] = 0;
    return true;
}

bool ent_call_outbox_push(ent_call_outbox *outbox, ent_heap *heap, const ent_outbox_call *added,
                          uint32_t owner_serial, const uint8_t *arguments)
{
    uint32_t place = outbox->queue.bytes.count, slot = added->slot;
    ENT_ASSERT(!outbox->queue.head);
    if (!reserve(outbox, heap, slot) ||
        !ent_call_queue_push(&outbox->queue, heap, added, arguments))
        return false;
    ent_writer out = ent_writer_of(outbox->wire.items + outbox->wire.count, MAX_ENCODED_BYTES);
    ent_write_call(&out, &added->call, arguments);
    uint16_t size = out.status ? 0 : (uint16_t)ent_writer_size(&out);
    bool is_droppable = added->call.flags & ENT_CALL_DROPPABLE;
    outbox->entries.items[outbox->entries.count++] = (ent_outbox_entry){
        place, outbox->latest.items[slot], owner_serial, outbox->wire.count, size, is_droppable};
    outbox->latest.items[slot] = outbox->entries.count;
    outbox->wire.count += size;
    return true;
}

void ent_call_outbox_flag(const ent_call_outbox *outbox, const ent_sync_table *table, bool is_set)
{
    for (uint32_t i = 0; i < outbox->entries.count; i++) {
        uint32_t slot = ent_call_outbox_at(outbox, i)->slot;
        uint64_t *word = &table->hots.items[table->indexes.items[slot]].delta;
        *word = is_set ? *word | ENT_HOT_CALLS : 0;
    }
}

void ent_call_outbox_clear(ent_call_outbox *outbox, ent_heap *heap, bool is_trimming)
{
    for (const ent_outbox_call *first; (first = ent_call_queue_next(&outbox->queue, NULL));) {
        outbox->latest.items[first->slot] = 0;
        ent_call_queue_pop(&outbox->queue);
    }
    outbox->entries.count = outbox->wire.count = 0;
    if (!is_trimming)
        return;
    size_t peak_bytes = outbox->queue.peak_bytes;
    ENT_SHRINK(heap, &outbox->entries, peak_bytes / ENT_CALL_ENTRY_BYTES);
    ENT_SHRINK(heap, &outbox->wire, peak_bytes);
    ent_call_queue_trim(&outbox->queue, heap);
}

void ent_call_outbox_fini(ent_call_outbox *outbox, ent_heap *heap)
{
    ent_call_queue_fini(&outbox->queue, heap);
    ENT_RELEASE(heap, &outbox->entries);
    ENT_RELEASE(heap, &outbox->wire);
    ENT_RELEASE(heap, &outbox->latest);
}

/* ---- One witness's calls. A bit for each puts them in order, with no sort. ---- */

void ent_call_sorter_fini(ent_call_sorter *sorter, ent_heap *heap)
{
    ENT_RELEASE(heap, &sorter->bits);
    ENT_RELEASE(heap, &sorter->aliases);
    ENT_RELEASE(heap, &sorter->calls);
}

static bool reserve_sorter(ent_call_sorter *sorter, ent_heap *heap, uint32_t count)
{
    uint32_t words = ent_mask_words(count), total = words + ent_mask_words(words);
    if (!ENT_RESERVE(heap, &sorter->bits, total) || !ENT_RESERVE(heap, &sorter->aliases, count) ||
        !ENT_RESERVE(heap, &sorter->calls, count))
        return false;
    while (sorter->bits.count < total)
        sorter->bits.items[sorter->bits.count++] = 0;
    return true;
}

ENT_INLINE void mark_calls(const ent_sender *sender, uint64_t *summary, uint32_t slot,
                           uint32_t alias)
{
    const ent_call_outbox *outbox = sender->call_outbox;
    const ent_call_sorter *sorter = &sender->call_sorter;
    for (uint32_t number = outbox->latest.items[slot]; number;) {
        const ent_outbox_entry *call = &outbox->entries.items[--number];
        if (call->owner_serial ? call->owner_serial == sender->calls->serial &&
                                     ent_view_owns(sender->view, sender->table, slot, alias)
                               : alias != ENT_NO_ALIAS) {
            ent_mask_add(sorter->bits.items, number);
            ent_mask_add(summary, number / 64);
            sorter->aliases.items[number] = (uint16_t)alias;
        }
        number = call->earlier;
    }
}

static void take_marked(ent_call_sorter *sorter, uint64_t *summary, uint32_t summary_words)
{
    uint32_t *calls = sorter->calls.items, count = 0;
    for (ent_bits it = ent_bits_of(summary, summary_words); ent_bits_next(&it);) {
        for (uint64_t rest = sorter->bits.items[it.bit]; rest; rest &= rest - 1)
            calls[count++] = it.bit * 64 + ent_lowest_bit(rest);
        sorter->bits.items[it.bit] = 0;
    }
    memset(summary, 0, summary_words * sizeof *summary);
    sorter->calls.count = count;
}

/* The scan does not find the calls of an owned entity that has no entry. */
static void mark_unscanned(const ent_sender *sender, uint64_t *summary)
{
    const ent_view *view = sender->view;
    const ent_u32_array *latest = &sender->call_outbox->latest;
    for (uint32_t i = 0; i < view->owned_slots.count; i++) {
        uint32_t slot = view->owned_slots.items[i];
        if (slot < latest->count && latest->items[slot] &&
            (!sender->found ||
             ent_entry_find(view, ent_slot_index(sender->table, slot)) == ENT_NO_ALIAS))
            mark_calls(sender, summary, slot, ENT_NO_ALIAS);
    }
}

bool ent_call_outbox_find(ent_sender *sender)
{
    const ent_call_outbox *outbox = sender->call_outbox;
    const ent_sync_table *table = sender->table;
    const ent_view *view = sender->view;
    ent_call_sorter *sorter = &sender->call_sorter;
    uint32_t page_count = sender->found ? view->pages.count : 0;
    bool has_unscanned = !sender->found || view->lacks_owned;
    uint64_t any = has_unscanned;
    for (uint32_t number = 0; number < page_count; number++)
        any |= sender->found[number].called;
    if (!any)
        return true;
    if (!reserve_sorter(sorter, sender->scratch_heap, outbox->entries.count))
        return false;
    ENT_ASSERT(!sorter->calls.count && !ent_mask_any(sorter->bits.items, sorter->bits.count));
    uint32_t words = ent_mask_words(outbox->entries.count);
    uint64_t *summary = sorter->bits.items + words;
    for (uint32_t number = 0; number < page_count; number++) {
        const uint32_t *indexes = view->pages.items[number]->scan.indexes;
        for (uint64_t rest = sender->found[number].called; rest; rest &= rest - 1) {
            uint32_t nth = ent_lowest_bit(rest);
            mark_calls(sender, summary, table->slots.items[indexes[nth]],
                       number * ENT_PAGE_ENTRIES + nth);
        }
    }
    if (has_unscanned)
        mark_unscanned(sender, summary);
    take_marked(sorter, summary, ent_mask_words(words));
    return true;
}
