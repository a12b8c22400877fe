/* Keys: the game's writes to them, and the model of which client is in which group. The model goes
 * by the names of fields, as the manual does. */
#include "simulation.h"

enum {
    GROUP_COUNT = 3 /* of each kind, so that clients often share one */
};

static const char *last_name(const ent_property *property)
{
    const char *dot = strchr(property->name, '.');
    return dot ? dot + 1 : property->name;
}

static const ent_key_kind *kind_of(const ent_schema *schema, const ent_property *property)
{
    const ent_type *type = property->type;
    bool is_integer = type->kind >= ENT_KIND_I8 && type->kind <= ENT_KIND_U64;
    if (!(property->flags & ENT_PROPERTY_GHOSTS) ||
        (!is_integer && type->kind != ENT_KIND_ENUM && type->kind != ENT_KIND_REF))
        return nullptr;
    for (uint32_t i = 0; i < schema->key_kind_count; i++) {
        if (strcmp(schema->key_kinds[i].name, last_name(property)) == 0)
            return &schema->key_kinds[i];
    }
    return nullptr;
}

void ent_sim_study_keys(simulation *sim, sim_type_info *info)
{
    const ent_layout *layout = info->type->layout;
    info->kinds = ent_sim_allocate(sim, layout->property_count, sizeof(const ent_key_kind *));
    for (uint32_t bit = 0; bit < layout->property_count && info->kinds; bit++) {
        info->kinds[bit] = kind_of(sim->def.schema, &layout->properties[bit]);
        info->has_keys |= info->kinds[bit] != nullptr;
    }
}

/* ---- The model ---- */

static sim_group group_at(const sim_type_info *info, const ent_entity *entity, uint32_t bit)
{
    const ent_property *key = &info->type->layout->properties[bit];
    return (sim_group){info->kinds[bit],
                       ent_sim_integer((sim_value){key->type, ent_get(entity, key)})};
}

/* `number` counts the layout's keys from one. */
static sim_group numbered_group(const sim_type_info *info, const ent_entity *entity,
                                uint32_t number)
{
    return number ? group_at(info, entity, info->type->layout->keys[number - 1].bit)
                  : (sim_group){};
}

sim_rules ent_sim_rules_of(const sim_type_info *info, const ent_entity *entity)
{
    const ent_visibility *visibility = &info->type->visibility;
    const ent_property *properties = info->type->layout->properties;
    sim_rules rules = {numbered_group(info, entity, visibility->group),
                       numbered_group(info, entity, visibility->shown_to),
                       .is_hidden =
                           visibility->hidden &&
                           *(const bool *)ent_get(entity, &properties[visibility->hidden - 1])};
    for (uint32_t alias = 0; info->has_keys && alias < info->visible_count; alias++) {
        uint32_t number = info->visible[alias]->group;
        if (number)
            rules.fields[number - 1] = numbered_group(info, entity, number);
    }
    return rules;
}

static bool is_same(sim_group a, sim_group b)
{
    return a.kind == b.kind && a.value == b.value;
}

static bool puts_in(const sim_actor *owned, sim_group group)
{
    if (group.kind->is_ref)
        return owned->entity->id == group.value;
    for (uint32_t bit = 0; bit < owned->info->type->layout->property_count; bit++) {
        if (owned->info->kinds[bit] == group.kind &&
            group_at(owned->info, owned->entity, bit).value == group.value)
            return true;
    }
    return false;
}

static bool is_in(const sim_client *client, sim_group group)
{
    if (!group.kind || !group.value)
        return false;
    for (uint32_t i = 0; i < SIM_JOINABLE; i++) {
        if (client->has_joined >> i & 1 && is_same(client->joinable[i], group))
            return true;
    }
    for (uint32_t i = 0; i < client->owned_count; i++) {
        /* In a cluster, the view goes by its own copy. */
        sim_actor copy = *client->all_owned[i];
        if ((copy.entity = ent_sim_viewed(client, client->all_owned[i])) && puts_in(&copy, group))
            return true;
    }
    return false;
}

sim_standing ent_sim_standing(const sim_client *client, const sim_rules *rules)
{
    sim_standing standing = {.is_shown = is_in(client, rules->shown_to)};
    standing.is_barred = (rules->group.kind && !is_in(client, rules->group)) ||
                         (rules->is_hidden && !standing.is_shown);
    for (uint32_t i = 0; i < ENT_MAX_FIELD_GROUPS; i++)
        standing.groups |= (uint8_t)(is_in(client, rules->fields[i]) << i);
    return standing;
}

/* ---- The game ---- */

static uint64_t any_value(simulation *sim, const ent_key_kind *kind)
{
    if (!kind->is_ref)
        return ent_random_below(&sim->random, GROUP_COUNT + 1);
    const sim_actor *named = ent_sim_any_owned(sim);
    return sim->scenario.first_id +
           (named ? sim_index(sim, named) : ent_random_below(&sim->random, sim->actor_limit));
}

/* A value that the type does not allow leaves the key as it is. */
static void write_key(simulation *sim, sim_actor *actor, uint32_t bit)
{
    const ent_property *key = &actor->info->type->layout->properties[bit];
    ent_entity *cell = ent_sim_cell(sim, actor);
    sim_number value;
    ent_sim_store_integer(key->type, &value,
                          actor->info->kinds[bit] ? any_value(sim, actor->info->kinds[bit])
                                                  : ent_random_chance(&sim->random, 40));
    if (ent_set(ent_edit(actor->entity, bit), &value) == ENT_OK && cell && cell != actor->entity)
        ent_sim_expect_ok(sim, (sim_place){.actor = actor, .property = key},
                          "a valid write was refused", ent_set(ent_edit(cell, bit), &value));
    ent_sim_record(sim, actor, key);
}

void ent_sim_write_keys(simulation *sim, sim_actor *actor, uint32_t percent)
{
    const sim_type_info *info = actor->info;
    uint32_t hidden = info->type->visibility.hidden;
    for (uint32_t bit = 0; (info->has_keys || hidden) && bit < info->type->layout->property_count;
         bit++) {
        if ((info->kinds[bit] || bit + 1 == hidden) && ent_random_chance(&sim->random, percent))
            write_key(sim, actor, bit);
    }
}

void ent_sim_choose_joinable(sim_client *client)
{
    simulation *sim = client->sim;
    const ent_schema *schema = sim->def.schema;
    for (uint32_t i = 0; i < SIM_JOINABLE && schema->key_kind_count; i++) {
        const ent_key_kind *kind =
            &schema->key_kinds[ent_random_below(&sim->random, schema->key_kind_count)];
        sim_group group = {kind, any_value(sim, kind)};
        for (uint32_t earlier = 0; earlier < i; earlier++)
            group.value = is_same(client->joinable[earlier], group) ? 0 : group.value;
        client->joinable[i] = group;
    }
}
