/* Who may see whom, and what: every client against every entity, from the documented rules. */
#include "simulation.h"

#include <math.h>
#include <stdio.h>

/* The runtime measures with floats, so this near an edge either side of it is right. */
#define RELATIVE_TOLERANCE 1e-6
#define ABSOLUTE_TOLERANCE 1e-18

ent_viewpoint ent_sim_viewpoint(const sim_client *client)
{
    const sim_actor *owned = client->main;
    ent_viewpoint center = {ENT_NO_SPACE, .x = NAN};
    if (client->has_viewpoint)
        center = client->viewpoint;
    else if (owned)
        center = ent_sim_locate(owned->info, owned->entity);
    if (!isfinite(center.x) || !isfinite(center.z))
        center.x = NAN;
    return center;
}

static bool is_inside(double distance, double radius, double hysteresis, bool was_inside)
{
    return distance <= radius + (was_inside ? hysteresis : 0);
}

/* For an entity that others see and this client does not own. NaN is no distance. */
static int level_at(const sim_client *client, const ent_entity_type *type,
                    const sim_view_entry *entry, bool is_unbounded, double distance)
{
    int last = type->level_count - 1;
    int given = entry->shown != SIM_NOT_GIVEN ? entry->shown : entry->listed;
    bool was_seen = entry->now.level != ENT_LEVEL_UNSEEN && !entry->now.is_owned;
    float radius = type->visibility.view > 0 ? type->visibility.view : client->def.radius;
    bool is_in_reach = is_unbounded || (radius > 0 && is_inside(distance, radius,
                                                                client->def.hysteresis, was_seen));
    if (given == ENT_LEVEL_UNSEEN || (given == SIM_NOT_GIVEN && !is_in_reach))
        return ENT_LEVEL_UNSEEN;
    if (given >= 0)
        return given < last ? given : last;
    for (int level = 0; level < last; level++) {
        if (is_inside(distance, type->levels[level].radius, type->levels[level].hysteresis,
                      was_seen && entry->now.level <= level))
            return level;
    }
    return last;
}

/* At an edge either side is right; and a view that has moved to another process starts afresh. */
static bool could_be(const sim_client *client, const ent_entity_type *type, sim_view_entry entry,
                     bool is_unbounded, double distance, int claimed)
{
    double doubt = distance * RELATIVE_TOLERANCE + ABSOLUTE_TOLERANCE;
    if (level_at(client, type, &entry, is_unbounded, distance - doubt) == claimed ||
        level_at(client, type, &entry, is_unbounded, distance + doubt) == claimed)
        return true;
    if (!sim_is_cluster(client->sim))
        return false;
    int nearest = level_at(client, type, &entry, is_unbounded, distance - doubt);
    entry.now.level = ENT_LEVEL_UNSEEN;
    int farthest = level_at(client, type, &entry, is_unbounded, distance + doubt);
    if (claimed == ENT_LEVEL_UNSEEN || nearest == ENT_LEVEL_UNSEEN)
        return claimed == farthest;
    return claimed >= nearest && (farthest == ENT_LEVEL_UNSEEN || claimed <= farthest);
}

/* `claimed` only settles what the model cannot know. */
static sim_view view_of(const sim_client *client, const ent_viewpoint *center,
                        const sim_actor *actor, const ent_entity *entity, int claimed)
{
    const sim_type_info *info = actor->info;
    sim_view unseen = {.level = ENT_LEVEL_UNSEEN};
    if (!entity || !client->is_playing || !info->client_type)
        return unseen;
    if (sim_owns(client, actor))
        return (sim_view){.is_owned = true};
    sim_rules rules = ent_sim_rules_of(info, entity);
    sim_standing standing = ent_sim_standing(client, &rules);
    if (!info->is_seen_by_others || standing.is_barred)
        return unseen;

    const sim_view_entry *entry = &client->entries[sim_index(client->sim, actor)];
    ent_viewpoint spot = ent_sim_locate(info, entity);
    double dx = (double)spot.x - center->x, dz = (double)spot.z - center->z;
    double dy = isnan(spot.y) || isnan(center->y) ? 0 : (double)spot.y - center->y;
    bool is_here = spot.space == center->space;
    double distance = is_here ? sqrt(dx * dx + dy * dy + dz * dz) : NAN;
    bool is_unbounded = standing.is_shown || (is_here && info->type->visibility.is_global);
    int level = level_at(client, info->type, entry, is_unbounded, distance);
    if (level != claimed && could_be(client, info->type, *entry, is_unbounded, distance, claimed))
        level = claimed;
    return level == ENT_LEVEL_UNSEEN ? unseen : (sim_view){(int8_t)level, false, standing.groups};
}

static void describe_view(const sim_actor *actor, sim_view view, char *text, size_t size)
{
    const ent_entity_type *type = actor->info->type;
    if (view.is_owned || view.level == ENT_LEVEL_UNSEEN)
        snprintf(text, size, "%s", view.is_owned ? "owned" : "not in view");
    else if (view.level >= 0 && view.level + 1 < type->level_count)
        snprintf(text, size, "in view at level %d, %s", view.level, type->levels[view.level].name);
    else
        snprintf(text, size, "in view at level %d", view.level);
}

void ent_sim_fail_view(simulation *sim, ent_sim_verdict verdict, sim_place place,
                       const char *problem, sim_view expected, sim_view found)
{
    ent_sim_report *report = sim->report;
    if (!ent_sim_fail(sim, verdict, place, problem))
        return;
    describe_view(place.actor, expected, report->expected, sizeof report->expected);
    describe_view(place.actor, found, report->found, sizeof report->found);
}

void ent_sim_look(sim_client *client)
{
    simulation *sim = client->sim;
    ent_viewpoint center = ent_sim_viewpoint(client);
    const ent_witness *viewer = ent_sim_viewer(client);
    uint64_t count = 0, *most = &sim->report->counts.most_in_view;
    for (const sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        const ent_entity *entity = ent_sim_viewed(client, actor);
        int claimed = ent_witness_level(viewer, entity);
        sim_view view = view_of(client, &center, actor, entity, claimed);
        sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
        if (!client->is_prompt || view.level != entry->now.level ||
            view.groups != entry->now.groups || view.is_owned != entry->now.is_owned)
            entry->steady_since = sim->tick + 1;
        entry->now = view;
        if (entry->has_just_ended)
            ent_sim_follow_end(client, actor);
        count += view.level != ENT_LEVEL_UNSEEN;
        if (view.level != claimed)
            ent_sim_fail_view(sim, ENT_SIM_WRONG_VIEW,
                              (sim_place){client, actor, .process = ent_sim_view_process(client)},
                              "the witness has the wrong view of an entity", view,
                              (sim_view){.level = (int8_t)claimed});
    }
    *most = count > *most ? count : *most;
    uint32_t in_view = ent_witness_get_stats(viewer).in_view;
    if (in_view != count)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VIEW, (sim_place){.client = client},
                           "the witness has the wrong number in view", count, in_view);
    if (ent_witness_owned(client->witness) != ent_sim_base(sim, client->main) ||
        ent_witness_list_owned(client->witness, nullptr, 0) != client->owned_count)
        ent_sim_fail(sim, ENT_SIM_WRONG_VIEW, (sim_place){.client = client, .actor = client->main},
                     "the witness owns the wrong entity");
}

/* The tables say which level a property has only through the levels' masks. */
bool ent_sim_may_see(const sim_type_info *info, sim_view view, const ent_property *property)
{
    if (view.is_owned)
        return property->flags & ENT_PROPERTY_OWNER;
    return view.level != ENT_LEVEL_UNSEEN && property->flags & ENT_PROPERTY_OTHERS &&
           (!property->group || view.groups >> (property->group - 1) & 1) &&
           ent_mask_has(info->type->levels[view.level].mask, sim_bit(info, property));
}

uint32_t ent_sim_rate(const sim_type_info *info, sim_view view, const ent_property *property)
{
    if (view.is_owned || view.level == ENT_LEVEL_UNSEEN)
        return 0;
    uint32_t rate = info->type->levels[view.level].rate;
    return rate ? rate : property->rate;
}
