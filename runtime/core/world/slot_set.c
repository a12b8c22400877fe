/* A page's `words` are in order, and none of them is zero. */
#include "slot_set.h"

#include "base/invariant.h"

void ent_slot_set_fini(ent_slot_set *set, ent_heap *heap)
{
    for (uint32_t i = 0; i < set->pages.count; i++)
        ENT_RELEASE(heap, &set->pages.items[i].words);
    ENT_RELEASE(heap, &set->pages);
}

/* The slot's bit in its word, and that word's bit in its page's `present`. */
static uint64_t slot_bit(uint32_t slot)
{
    return (uint64_t)1 << (slot % 64);
}

static uint64_t word_bit(uint32_t slot)
{
    return slot_bit(slot / 64);
}

/* Where the slot's word is in `words`, or where it would go. */
static uint32_t word_index(const ent_slot_page *page, uint32_t slot)
{
    uint64_t below = word_bit(slot) - 1;
    if ((page->present & below) == below)
        return slot / 64 % 64;
    return ent_bit_count(page->present & below);
}

static ENT_NOINLINE bool open_word(ent_slot_set *set, ent_heap *heap, uint32_t slot)
{
    uint32_t number = slot / ENT_SLOT_PAGE_SLOTS;
    if (!ENT_RESERVE(heap, &set->pages, number + 1))
        return false;
    while (set->pages.count <= number)
        set->pages.items[set->pages.count++] = (ent_slot_page){0};
    ent_slot_page *page = &set->pages.items[number];
    if (!ENT_RESERVE_MORE(heap, &page->words, 1))
        return false;
    uint32_t index = word_index(page, slot);
    uint64_t *word = &page->words.items[index];
    memmove(word + 1, word, (page->words.count++ - index) * sizeof *word);
    *word = slot_bit(slot);
    page->present |= word_bit(slot);
    return true;
}

bool ent_slot_set_add(ent_slot_set *set, ent_heap *heap, uint32_t slot)
{
    uint32_t number = slot / ENT_SLOT_PAGE_SLOTS;
    if (number >= set->pages.count || !(set->pages.items[number].present & word_bit(slot)))
        return open_word(set, heap, slot);
    ent_slot_page *page = &set->pages.items[number];
    page->words.items[word_index(page, slot)] |= slot_bit(slot);
    return true;
}

void ent_slot_set_remove(ent_slot_set *set, uint32_t slot)
{
    ent_slot_page *page = &set->pages.items[slot / ENT_SLOT_PAGE_SLOTS];
    uint32_t index = word_index(page, slot);
    uint64_t *word = &page->words.items[index];
    ENT_ASSERT(page->present & word_bit(slot) && *word & slot_bit(slot));
    *word &= ~slot_bit(slot);
    if (*word)
        return;
    memmove(word, word + 1, (--page->words.count - index) * sizeof *word);
    page->present &= ~word_bit(slot);
}

/* The lowest in the page from `from` on, or zero. */
static uint32_t lowest_in(const ent_slot_page *page, uint32_t from)
{
    uint64_t words = page->present & (0 - word_bit(from));
    if (!words)
        return 0;
    const uint64_t *word = &page->words.items[word_index(page, from)];
    if (words & word_bit(from)) {
        uint64_t rest = *word++ >> (from % 64);
        if (rest & 1)
            return from; /* a branch, so that a processor can run ahead through neighbours */
        if (rest)
            return from + ent_lowest_bit(rest);
        words &= words - 1;
    }
    uint32_t start = from - from % ENT_SLOT_PAGE_SLOTS;
    return words ? start + ent_lowest_bit(words) * 64 + ent_lowest_bit(*word) : 0;
}

uint32_t ent_slot_set_next(const ent_slot_set *set, uint32_t slot)
{
    uint32_t from = slot + 1;
    for (uint32_t number = from / ENT_SLOT_PAGE_SLOTS; number < set->pages.count;) {
        uint32_t found = lowest_in(&set->pages.items[number], from);
        if (found)
            return found;
        from = ++number * ENT_SLOT_PAGE_SLOTS;
    }
    return 0;
}
