/* One entity as one client knows it: its alias, and what the client is owed. */
#include "witness.h"

bool ent_pair_find(const ent_witness *witness, uint32_t slot, uint32_t *index)
{
    const ent_probe *probes = witness->probes.items;
    uint32_t first = 0, count = witness->probes.count;
    if (!count) {
        *index = 0;
        return false;
    }
    for (; count > 1; count -= count / 2)
        first += ent_probe_slot(probes[first + count / 2]) <= slot ? count / 2 : 0;
    *index = first + (ent_probe_slot(probes[first]) < slot);
    return ent_probe_slot(probes[first]) == slot;
}

bool ent_pair_find_sent(const ent_witness *witness, uint32_t slot, uint16_t alias, uint32_t *index)
{
    return ent_pair_find(witness, slot, index) && witness->pairs.items[*index].alias == alias;
}

/* The lowest, so that aliases take one byte whenever they can. */
static bool take_alias(ent_witness *witness, uint16_t *alias)
{
    uint32_t word = 0;
    while (word < witness->used_aliases.count && witness->used_aliases.items[word] == UINT64_MAX)
        word++;
    if (word == witness->used_aliases.count) {
        if (!ENT_RESERVE_MORE(&witness->heap, &witness->used_aliases, 1))
            return ent_witness_fail(witness, ENT_ERR_MEMORY);
        witness->used_aliases.items[witness->used_aliases.count++] = 0;
    }
    uint32_t lowest = word * 64 + ent_lowest_bit(~witness->used_aliases.items[word]);
    if (lowest > ENT_MAX_ALIAS)
        return ent_witness_fail(witness, ENT_ERR_LIMIT);
    ent_mask_add(witness->used_aliases.items, lowest);
    *alias = (uint16_t)lowest;
    return true;
}

static bool add_rest(ent_witness *witness, uint16_t alias, uint32_t words)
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

void ent_pair_free_rest(ent_witness *witness, uint16_t alias)
{
    if (alias >= witness->rests.count)
        return;
    ent_pair_rest *rest = &witness->rests.items[alias];
    ent_heap_give(&witness->heap, rest->words, rest->size_bytes);
    *rest = (ent_pair_rest){0};
}

void ent_pair_owe_enter(ent_witness *witness, ent_pair *pair, const ent_shape *shape)
{
    pair->flags = (uint8_t)((pair->flags & ~ENT_PAIR_UNCONFIRMED) | ENT_PAIR_ENTER_DUE);
    /* An entity enters at its last level, unless the client has it already. */
    if (!(pair->flags & ENT_PAIR_OWNED) &&
        (pair->flags & ENT_PAIR_TOLD || pair->level + 1 < shape->type->level_count))
        pair->flags |= ENT_PAIR_LEVEL_DUE;
    for (uint32_t i = 0; i < shape->words; i++)
        *ent_pair_pending(witness, pair, shape, i) = UINT64_MAX;
    for (uint32_t i = 0; i < shape->history_count; i++)
        ent_pair_baselines(witness, pair)[i] = 0;
}

bool ent_pair_init(ent_witness *witness, ent_pair *pair, const ent_shape *shape, bool is_owned)
{
    *pair = (ent_pair){.tick = (uint32_t)witness->sync->tick,
                       .level = is_owned ? 0 : (uint8_t)(shape->type->level_count - 1),
                       .flags = ENT_PAIR_WAITING | (is_owned ? ENT_PAIR_OWNED : 0)};
    uint32_t rest_words = shape->history_count + shape->words - 1;
    if (!take_alias(witness, &pair->alias))
        return false;
    if (rest_words && !add_rest(witness, pair->alias, rest_words))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_pair_owe_enter(witness, pair, shape);
    return true;
}

bool ent_pair_fini(ent_witness *witness, const ent_pair *pair)
{
    ent_pair_free_rest(witness, pair->alias);
    if (!(pair->flags & ENT_PAIR_TOLD)) {
        ent_mask_remove(witness->used_aliases.items, pair->alias);
        return true;
    }
    if (!ENT_RESERVE_MORE(&witness->heap, &witness->leaving, 1))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    witness->leaving.items[witness->leaving.count++] = pair->alias;
    return true;
}

void ent_pair_wait(ent_witness *witness, uint32_t index, uint64_t tick)
{
    ent_pair *pair = &witness->pairs.items[index];
    ent_probe_unsettle(&witness->probes.items[index]);
    if (pair->flags & ENT_PAIR_WAITING)
        return;
    pair->pending &= ~ent_pair_allowed(pair, ent_pair_subject(witness, index)->shape)[0];
    pair->flags |= ENT_PAIR_WAITING;
    pair->tick = (uint32_t)tick;
}

void ent_pair_confirm(ent_witness *witness, const ent_pair *pair, const ent_shape *shape,
                      uint32_t word, uint64_t mask, uint64_t tick)
{
    for (uint64_t rest = mask & shape->composite[word]; rest; rest &= rest - 1) {
        const ent_shape_field *field = &shape->fields[word * 64 + ent_lowest_bit(rest)];
        uint64_t *baseline = &ent_pair_baselines(witness, pair)[field->history];
        *baseline = tick > *baseline ? tick : *baseline;
    }
}
