/* Asks evolve.h which thing on one side is which on the other. */
#include "diff/outline.h"

#include "core/evolve.h"

typedef VEC(const outline_entity *) entity_list;

/* Steps through an entity's name, and then its former names. Starts as {0}. */
typedef struct name_cursor {
    const char *at;
    size_t size;
    bool is_former;
} name_cursor;

static bool next_name(const outline_entity *entity, name_cursor *name)
{
    if (!name->at) {
        *name = (name_cursor){entity->name, strlen(entity->name), false};
        return true;
    }
    const char *rest = name->is_former ? name->at + name->size : entity->rt[VIEW_ALL].was;
    if (!rest || !*rest)
        return false;
    rest += name->is_former;
    *name = (name_cursor){rest, strcspn(rest, " "), true};
    return true;
}

void outline_index_names(outline *side, const outline_entity *entity)
{
    arena *memory = side->by_any_name.memory;
    for (name_cursor name = {0}; next_name(entity, &name);) {
        entity_list *holders = map_get_bytes(&side->by_any_name, name.at, name.size);
        if (!holders) {
            holders = ARENA_NEW(memory, entity_list);
            map_add_bytes(&side->by_any_name, name.at, name.size, holders);
        }
        VEC_PUSH(memory, *holders, entity);
    }
}

/* The entities of `side` that have, or had, any name that one of `group` has or had. */
static entity_list kin_of(arena *memory, entity_list group, const outline *side, outline_view view)
{
    entity_list kin = {0};
    map seen = {.memory = memory};
    for (size_t i = 0; i < group.count; i++) {
        for (name_cursor name = {0}; next_name(group.items[i], &name);) {
            const entity_list *holders = map_get_bytes(&side->by_any_name, name.at, name.size);
            for (size_t k = 0; holders && k < holders->count; k++) {
                const outline_entity *each = holders->items[k];
                if (each->rt[view].layout && !map_add(&seen, each->name, each))
                    VEC_PUSH(memory, kin, each);
            }
        }
    }
    return kin;
}

static ent_schema schema_of(arena *memory, entity_list group, outline_view view)
{
    const ent_entity_type **types = ARENA_ARRAY(memory, const ent_entity_type *, group.count);
    ent_entity_type *copies = ARENA_ARRAY(memory, ent_entity_type, group.count);
    for (size_t i = 0; i < group.count; i++) {
        copies[i] = group.items[i]->rt[view];
        copies[i].index = (uint16_t)i;
        types[i] = &copies[i];
    }
    return (ent_schema){.types = types, .type_count = (uint32_t)group.count};
}

/* The runtime searches both schemas for each match, so it is shown only the entities that can sway
 * this one: the candidates, their other suitors, and whatever has those suitors' names. */
const outline_entity *outline_match_entity(const outline *from, const outline_entity *entity,
                                           const outline *to, outline_view view)
{
    if (!entity || !entity->rt[view].layout)
        return NULL;
    arena scratch = {0};
    entity_list candidates = kin_of(&scratch, (entity_list){&entity, 1, 1}, to, view);
    entity_list suitors = kin_of(&scratch, candidates, from, view);
    candidates = kin_of(&scratch, suitors, to, view);
    ent_schema had = schema_of(&scratch, suitors, view),
               has = schema_of(&scratch, candidates, view);
    const ent_entity_type *match = NULL;
    for (size_t i = 0; i < suitors.count; i++)
        if (suitors.items[i] == entity)
            match = ent_match_entity_type(NULL, &had, had.types[i], &has);
    const outline_entity *found = match ? candidates.items[match->index] : NULL;
    arena_fini(&scratch);
    return found;
}

const outline_field *outline_match(const outline_fields *from, uint32_t index,
                                   const outline_fields *to)
{
    const ent_property *match =
        ent_match_property(NULL, &from->rt, &from->rt.properties[index], &to->rt);
    return match ? to->items[match - to->rt.properties] : NULL;
}

const outline_field *outline_match_field(const outline_entity *from, const outline_field *field,
                                         const outline_entity *to, outline_view view)
{
    if (!from || !field || !to || !outline_is_in(field, view))
        return NULL;
    return outline_match(&from->fields[view], field->index[view], &to->fields[view]);
}
