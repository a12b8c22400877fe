/* What arrives is marked dirty, so the marks say what is held. A field is reset whenever the server
 * names groups that leave it out, and not only when those change, since packets may be lost. */
#include "holdings.h"

ent_holdings ent_holdings_for(ent_world *shown)
{
    const ent_schema *schema = shown->def.schema;
    ent_holdings holdings = {&shown->entities, .words = 1};
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (schema->types[i]->layout->mask_words > holdings.words)
            holdings.words = schema->types[i]->layout->mask_words;
    }
    return holdings;
}

void ent_holdings_fini(ent_holdings *holdings)
{
    ENT_RELEASE(holdings->heap, &holdings->masks);
}

bool ent_holdings_reserve(ent_holdings *holdings, const ent_entity *shown)
{
    return ENT_RESERVE(holdings->heap, &holdings->masks,
                       ((size_t)shown->slot + 1) * holdings->words);
}

/* What one of the held entity's properties is in the shown one, or NULL. */
static const ent_property *shown_property(const ent_schema_adapter *adapter, const ent_entity *held,
                                          uint32_t bit)
{
    if (!adapter)
        return &held->type->layout->properties[bit];
    return adapter->mappings[held->type->index].layout->properties[bit];
}

static bool is_in_groups(const ent_property *property, const ent_view_slot *slot)
{
    return !property->group || slot->groups >> (property->group - 1) & 1;
}

static ent_status reset(ent_entity *shown, const ent_property *property)
{
    ent_heap *heap = &shown->world->values;
    const void *given = ent_entity_type_default(shown->type, property);
    ent_temporary fresh;
    ent_status status = ent_temporary_init(&fresh, heap, property->type);
    if (!status && given)
        status = ent_value_clone(heap, property->type, fresh.value, given);
    if (!status) {
        ent_temporary_swap(&fresh, ent_at(shown, property->at));
        ent_mark_dirty(shown, property->alias);
    }
    ent_temporary_fini(&fresh, heap);
    return status;
}

static ent_status reset_lost_groups(uint64_t *mask, const ent_view_slot *slot,
                                    const ent_schema_adapter *adapter, ent_event *event)
{
    const ent_entity *held = event->twins.held;
    const ent_layout *layout = held->type->layout;
    ent_status status = ENT_OK;
    for (uint32_t bit = 0; bit < layout->property_count && !status; bit++) {
        if (is_in_groups(&layout->properties[bit], slot))
            continue;
        const ent_property *property = shown_property(adapter, held, bit);
        if (!property || !ent_mask_has(mask, property->alias))
            continue;
        ent_history *history = ent_history_find(held, bit);
        if (history)
            history->held.has_version = false;
        ent_mask_remove(mask, property->alias);
        event->kinds |= ENT_EVENT_CHANGE;
        status = reset(event->twins.shown, property);
    }
    return status;
}

ent_status ent_holdings_follow(ent_holdings *holdings, ent_view_state *view,
                               const ent_schema_adapter *adapter)
{
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < view->events.count && !status; i++) {
        ent_event *event = &view->events.items[i];
        const ent_entity *shown = event->twins.shown;
        if (!shown)
            continue;
        uint64_t *mask = ent_holdings_of(holdings, shown);
        uint64_t kept = event->kinds & ENT_EVENT_ENTER ? 0 : UINT64_MAX;
        uint32_t words = holdings->words == 1 ? 1 : shown->type->layout->mask_words;
        for (uint32_t word = 0; word < words; word++)
            mask[word] = (mask[word] & kept) | *ent_dirty_word(shown, word);
        if (!(event->kinds & ENT_EVENT_CLASS) || !event->has_groups || !kept)
            continue;
        const ent_view_slot *slot = ent_view_slot_of(view, event->twins.held);
        if (!slot->is_owned)
            status = reset_lost_groups(mask, slot, adapter, event);
    }
    return status;
}

bool ent_is_being_sent(const ent_view_state *view, const ent_schema_adapter *adapter,
                       const ent_entity *held, uint32_t alias)
{
    const ent_view_slot *slot = ent_view_slot_of(view, held);
    const ent_layout *layout = held->type->layout;
    for (uint32_t bit = adapter ? 0 : alias; bit < layout->property_count; bit++) {
        const ent_property *property = shown_property(adapter, held, bit);
        if (property && property->alias == alias)
            return slot->is_owned || (ent_mask_has(held->type->levels[slot->level].mask, bit) &&
                                      is_in_groups(&layout->properties[bit], slot));
    }
    return false;
}
