/* One entity as one client knows it: its alias, and what the client is owed. */
#include "witness.h"

uint32_t ent_pair_find(const ent_witness *witness, uint32_t slot)
{
    const ent_u32_array *seats = &witness->sync->seats;
    uint32_t seat = slot < seats->count ? seats->items[slot] : 0;
    for (uint32_t number = 0; seat && number < witness->pages.count; number++) {
        const ent_pair *pairs = witness->pages.items[number]->pairs;
        for (uint32_t i = 0; i < ENT_PAGE_PAIRS; i++) {
            if (pairs[i].seat == seat)
                return number * ENT_PAGE_PAIRS + i;
        }
    }
    return ENT_NO_ALIAS;
}

/* The lowest, so that aliases take one byte whenever they can. */
static bool take_alias(ent_build *build, uint32_t *alias)
{
    ent_witness *witness = build->witness;
    uint32_t number = *alias / ENT_PAGE_PAIRS;
    while (number < witness->pages.count && witness->pages.items[number]->taken == UINT64_MAX)
        number++;
    if (number == witness->pages.count && !ent_page_add(witness, build->worker))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_page *page = witness->pages.items[number];
    *alias = number * ENT_PAGE_PAIRS + ent_lowest_bit(~page->taken);
    if (*alias > ENT_MAX_ALIAS)
        return ent_witness_fail(witness, ENT_ERR_LIMIT);
    page->taken |= ent_alias_bit(*alias);
    return true;
}

static bool add_rest(ent_witness *witness, uint32_t alias, uint32_t words)
{
    if (!ENT_RESERVE(&witness->heap, &witness->rests, alias + 1u))
        return false;
    while (witness->rests.count <= alias)
        witness->rests.items[witness->rests.count++] = (ent_pair_rest){0};
    ent_pair_rest *rest = &witness->rests.items[alias];
    rest->size_bytes = words * (uint32_t)sizeof(uint64_t);
    rest->words = ent_heap_take(&witness->heap, rest->size_bytes);
    return rest->words != NULL;
}

void ent_pair_free_rest(ent_witness *witness, uint32_t alias)
{
    if (alias >= witness->rests.count)
        return;
    ent_pair_rest *rest = &witness->rests.items[alias];
    ent_heap_give(&witness->heap, rest->words, rest->size_bytes);
    *rest = (ent_pair_rest){0};
}

void ent_pair_owe_enter(ent_witness *witness, uint32_t alias)
{
    ent_pair *pair = ent_pair_of(witness, alias);
    const ent_shape *shape = ent_pair_shape(witness, pair);
    ent_pair_clear(pair, ENT_PAIR_UNCONFIRMED);
    pair->flags |= ENT_PAIR_ENTER_DUE;
    /* An entity enters at its last level, unless the client has it already. */
    if (!(pair->flags & ENT_PAIR_OWNED) &&
        (pair->flags & ENT_PAIR_TOLD || pair->level + 1 < shape->type->level_count))
        pair->flags |= ENT_PAIR_LEVEL_DUE;
    for (uint32_t i = 0; i < shape->words; i++)
        *ent_pair_pending(witness, alias, shape, i) = UINT64_MAX;
    for (uint32_t i = 0; i < shape->history_count; i++)
        ent_pair_baselines(witness, alias)[i] = 0;
}

bool ent_pair_add(ent_build *build, uint32_t seat, uint32_t *alias)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    const ent_shape *shape = build->sync->subjects[seat].shape;
    uint32_t rest_words = shape->history_count + shape->words - 1;
    if (!take_alias(build, alias))
        return false;
    if ((rest_words && !add_rest(witness, *alias, rest_words)) ||
        !ENT_RESERVE_MORE(&worker->heap, &worker->gained, 1))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    worker->gained.items[worker->gained.count++] = (ent_watch){witness, seat};

    ent_pair pair = {.seat = seat & ENT_MAX_SEAT, .flags = ENT_PAIR_WAITING};
    if (seat == witness->owned_seat) {
        pair.flags |= ENT_PAIR_OWNED;
        witness->owned_alias = *alias;
    } else {
        pair.level = (shape->type->level_count - 1u) & ENT_MAX_LEVELS;
    }
    ent_pair_stamp(&pair, build->tick);
    *ent_pair_of(witness, *alias) = pair;
    ent_page_of(witness, *alias)->paired |= ent_alias_bit(*alias);
    ent_pair_owe_enter(witness, *alias);
    return true;
}

void ent_pair_owe_leave(ent_witness *witness, uint32_t alias)
{
    ent_page_of(witness, alias)->leaving |= ent_alias_bit(alias);
    witness->leaving_count++;
}

void ent_pair_remove(ent_build *build, uint32_t alias)
{
    ent_witness *witness = build->witness;
    ent_worker *worker = build->worker;
    ent_page *page = ent_page_of(witness, alias);
    ent_pair *pair = ent_pair_of(witness, alias);
    if (!ENT_RESERVE_MORE(&worker->heap, &worker->lost, 1)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
        return;
    }
    worker->lost.items[worker->lost.count++] = pair->seat;
    if (pair->flags & ENT_PAIR_TRANSFER)
        ent_transfer_restrict(witness, alias, NULL);
    ent_pair_free_rest(witness, alias);
    if (pair->flags & ENT_PAIR_TOLD)
        ent_pair_owe_leave(witness, alias);
    else
        page->taken &= ~ent_alias_bit(alias);
    if (alias == witness->owned_alias)
        witness->owned_alias = ENT_NO_ALIAS;
    page->paired &= ~ent_alias_bit(alias);
    *pair = (ent_pair){0};
}

void ent_pair_wait(ent_witness *witness, uint32_t alias, uint64_t tick)
{
    ent_pair *pair = ent_pair_of(witness, alias);
    if (pair->flags & ENT_PAIR_WAITING)
        return;
    const ent_shape *shape = ent_pair_shape(witness, pair);
    *ent_pair_pending(witness, alias, shape, 0) &= ~ent_pair_allowed(pair, shape)[0];
    pair->flags |= ENT_PAIR_WAITING;
    ent_pair_stamp(pair, tick);
}

void ent_pair_confirm(ent_witness *witness, uint32_t alias, uint32_t word, uint64_t mask,
                      uint64_t tick)
{
    const ent_shape *shape = ent_pair_shape(witness, ent_pair_of(witness, alias));
    for (uint64_t rest = mask & shape->composite[word]; rest; rest &= rest - 1) {
        const ent_shape_field *field = &shape->fields[word * 64 + ent_lowest_bit(rest)];
        uint64_t *baseline = &ent_pair_baselines(witness, alias)[field->history];
        *baseline = tick > *baseline ? tick : *baseline;
    }
}
