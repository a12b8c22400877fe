/* Asks evolve.h which thing on one side is which on the other. */
#include "diff/diff.h"

static ent_naming entity_naming(const void *items, uint32_t index)
{
    const outline_entity *entity = ((const outline_entity *const *)items)[index];
    return (ent_naming){entity->name, entity->was, 0};
}

static ent_naming field_naming(const void *items, uint32_t index)
{
    const outline_field *field = ((const outline_field *const *)items)[index];
    return (ent_naming){field->name, field->was, 0};
}

static ent_name_list name_list_of_entities(const outline_entities *entities)
{
    return (ent_name_list){entity_naming, entities->items, (uint32_t)entities->count, 0};
}

static ent_name_list name_list_of_fields(const outline_fields *fields)
{
    return (ent_name_list){field_naming, fields->items, fields->count, 0};
}

const outline_entity *diff_match_entity(diff *state, const outline *from,
                                        const outline_entity *entity, outline_view view)
{
    if (!entity || !entity->is_in[view])
        return nullptr;
    const outline *other = from == state->before ? state->after : state->before;
    const outline_entities *to = &other->entities[view];
    uint32_t match = ent_match(&state->names, name_list_of_entities(&from->entities[view]),
                               entity->index[view], name_list_of_entities(to));
    return match < to->count ? to->items[match] : nullptr;
}

const outline_field *diff_match(diff *state, const outline_fields *from, uint32_t index,
                                const outline_fields *to)
{
    uint32_t match =
        ent_match(&state->field_names, name_list_of_fields(from), index, name_list_of_fields(to));
    return match < to->count ? to->items[match] : nullptr;
}

const outline_field *diff_match_field(diff *state, const outline_entity *from,
                                      const outline_field *field, const outline_entity *to,
                                      outline_view view)
{
    if (!to || !outline_is_in(field, view))
        return nullptr;
    return diff_match(state, &from->fields[view], field->index[view], &to->fields[view]);
}

const outline_field **diff_sources(diff *state, arena *memory, const outline_fields *from,
                                   const outline_fields *to)
{
    const outline_field **sources = ARENA_ARRAY(memory, const outline_field *, to->count);
    for (uint32_t i = 0; i < from->count; i++) {
        const outline_field *match = diff_match(state, from, i, to);
        if (match)
            sources[match->index[VIEW_CLIENT]] = from->items[i];
    }
    return sources;
}
