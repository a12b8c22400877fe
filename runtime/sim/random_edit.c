/* Random writes, through every function of edit.h. */
#include <entdef/random.h>

#include "values.h"

#include <math.h>

/* A value as edit.h takes an item, a key or an arm: text and bytes as a view. */
typedef struct argument {
    void *owned;
    ent_bytes view;
    const void *pointer;
} argument;

static void point_at(argument *made, sim_value value)
{
    made->pointer = value.at;
    if (sim_is_string(value.type)) {
        made->view = ent_sim_string(value);
        made->pointer = &made->view;
    }
}

/* With the given chance it is NULL, which stands for the default. */
static ent_status make_argument(ent_random *random, const ent_type *type, uint32_t default_percent,
                                argument *made)
{
    if (!type || ent_random_chance(random, default_percent))
        return ENT_OK;
    made->owned = ent_random_value(random, type);
    if (!made->owned)
        return ENT_ERR_MEMORY;
    point_at(made, (sim_value){type, made->owned});
    return ENT_OK;
}

static sim_value value_of(ent_cursor at)
{
    return (sim_value){at.type, at.value};
}

static ent_status replace(ent_random *random, ent_cursor at)
{
    void *value = ent_random_value(random, at.type);
    if (!value)
        return ENT_ERR_MEMORY;
    ent_status status;
    if (!sim_is_string(at.type) || ent_random_chance(random, 50)) {
        status = ent_set(at, value);
    } else {
        ent_bytes content = ent_sim_string((sim_value){at.type, value});
        status = at.type->kind == ENT_KIND_STR ? ent_set_text(at, (const char *)content.data)
                                               : ent_set_bytes(at, content.data, content.size);
    }
    ent_random_value_free(value);
    return status;
}

/* A small change to a number, such as a threshold or a step may hide. */
static ent_status nudge(ent_random *random, ent_cursor at)
{
    sim_number next;
    uint32_t lane = ent_random_below(random, sim_lane_count(at.type));
    double most = ldexp(4, sim_is_float(at.type) ? -(int)ent_random_below(random, 10) : 0);
    memcpy(&next, at.value, at.type->size);
    ent_sim_store_lane(at.type, &next, lane,
                       ent_sim_lane(value_of(at), lane) + ent_random_between(random, -most, most));
    return ent_set(at, &next);
}

static ent_status choose_arm(ent_random *random, ent_cursor at)
{
    bool is_variant = at.type->kind == ENT_KIND_VARIANT;
    uint32_t arm = ent_random_below(random, is_variant ? at.type->member_count : 2);
    const ent_type *held = is_variant ? at.type->members[arm].type : arm ? at.type->item : nullptr;
    argument value = {};
    ent_status status = make_argument(random, held, 20, &value);
    status = status ? status : ent_set_arm(at, arm, value.pointer);
    ent_random_value_free(value.owned);
    return status;
}

static bool is_full(ent_cursor at, uint32_t count)
{
    return (at.type->count && count == at.type->count) ||
           count >= ENT_MAX_VALUE_BYTES / at.type->item->size;
}

static ent_status edit_list(ent_random *random, ent_cursor at, uint32_t count)
{
    if (is_full(at, count) || (count && ent_random_chance(random, 40)))
        return ent_list_remove(at, ent_random_chance(random, 40) ? count - 1
                                                                 : ent_random_below(random, count));
    argument item = {};
    ent_status status = ENT_OK;
    if (count && ent_random_chance(random, 15))
        point_at(&item, ent_sim_part(value_of(at), ent_random_below(random, count)));
    else
        status = make_argument(random, at.type->item, 10, &item);
    if (!status)
        status = ent_random_chance(random, 60)
                     ? ent_list_push(at, item.pointer)
                     : ent_list_insert(at, ent_random_below(random, count + 1), item.pointer);
    ent_random_value_free(item.owned);
    return status;
}

static sim_value any_key(ent_random *random, ent_cursor at, uint32_t count)
{
    return ent_sim_part(ent_sim_part(value_of(at), ent_random_below(random, count)), 0);
}

static ent_status edit_map(ent_random *random, ent_cursor at, uint32_t count)
{
    const ent_member *members = at.type->item->members;
    argument key = {}, value = {};
    ent_status status = ENT_OK;
    if (is_full(at, count) || (count && ent_random_chance(random, 50))) {
        point_at(&key, any_key(random, at, count));
        if (ent_random_chance(random, 70))
            return ent_map_remove(at, key.pointer);
    } else {
        status = make_argument(random, members[0].type, 0, &key);
    }
    status = status ? status : make_argument(random, members[1].type, 10, &value);
    status = status ? status : ent_map_put(at, key.pointer, value.pointer);
    ent_random_value_free(key.owned);
    ent_random_value_free(value.owned);
    return status;
}

/* Replaces a list or a map by a run of its own items. */
static ent_status keep_run(ent_random *random, ent_cursor at, uint32_t count)
{
    uint32_t first = ent_random_chance(random, 50) ? 0 : ent_random_below(random, count);
    return ent_set_items(at, ent_sim_part(value_of(at), first).at,
                         ent_random_below(random, count - first + 1));
}

static ent_cursor any_part(ent_random *random, ent_cursor at, uint32_t count)
{
    if (at.type->kind == ENT_KIND_MAP && ent_random_chance(random, 50)) {
        argument key = {};
        point_at(&key, any_key(random, at, count));
        return ent_edit_key(at, key.pointer);
    }
    uint32_t index = ent_random_below(random, count);
    if (at.type->kind == ENT_KIND_STRUCT || at.type->kind == ENT_KIND_VARIANT)
        return ent_edit_member(at, index + ent_sim_arm(value_of(at)));
    return ent_edit_item(at, index);
}

ent_status ent_random_edit(ent_random *random, ent_cursor at)
{
    if (at.status)
        return at.status;
    uint32_t count = ent_sim_part_count(value_of(at)), pick = ent_random_below(random, 100);
    if (pick < 2)
        return ent_set(at, at.value);
    if (pick < 14)
        return replace(random, at);
    switch (at.type->kind) {
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        if (count && pick < 19)
            return keep_run(random, at, count);
        if (!count || pick < 60)
            return (at.type->kind == ENT_KIND_MAP ? edit_map : edit_list)(random, at, count);
        break;
    case ENT_KIND_OPTIONAL:
    case ENT_KIND_VARIANT:
        if (!count || pick < 40)
            return choose_arm(random, at);
        break;
    default:
        if (!count)
            return sim_is_number(at.type) && pick < 50 ? nudge(random, at) : replace(random, at);
    }
    return ent_random_edit(random, any_part(random, at, count));
}

ent_status ent_random_fill(ent_random *random, ent_entity *entity, uint32_t percent)
{
    if (!entity)
        return ENT_ERR_NOT_FOUND;
    ent_status status = ENT_OK;
    for (uint32_t bit = 0; bit < entity->type->layout->property_count && !status; bit++) {
        if (ent_random_chance(random, percent))
            status = replace(random, ent_edit(entity, bit));
    }
    return status;
}

ent_status ent_random_populate(ent_random *random, ent_world *world, size_t count, uint32_t percent)
{
    const ent_schema *schema = ent_world_schema(world);
    ent_status status = ENT_OK;
    for (size_t i = 0; i < count && schema->type_count && !status; i++) {
        ent_entity *entity =
            ent_entity_create(world, schema->types[ent_random_below(random, schema->type_count)]);
        status = entity ? ent_random_fill(random, entity, percent) : ENT_ERR_MEMORY;
    }
    return status;
}
