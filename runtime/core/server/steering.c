/* The game's say in a view: where it looks from, how far, at what, and in which groups. */
#include "witness.h"

#include <math.h>

/* Whether the view is built here. If so, the next tick looks at it. */
static bool may_steer(ent_witness *witness)
{
    if (!witness->is_view_away)
        ent_witness_wake(witness);
    return !witness->is_view_away;
}

ent_status ent_witness_set_viewpoint(ent_witness *witness, const ent_viewpoint *viewpoint)
{
    ent_view *view = &witness->view;
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    view->has_viewpoint = viewpoint != NULL;
    if (!viewpoint)
        return ENT_OK;
    view->viewpoint = *viewpoint;
    if (!isfinite(viewpoint->x) || !isfinite(viewpoint->z) ||
        (witness->sync->table.has_heights && !isfinite(viewpoint->y)))
        view->viewpoint.x = NAN;
    return ENT_OK;
}

ent_status ent_witness_set_radius(ent_witness *witness, float radius, float hysteresis)
{
    ent_aoi *aoi = &witness->view.aoi;
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    if (!ent_is_distance(radius, hysteresis))
        return ENT_ERR_RANGE;
    witness->view.needs_refresh |= radius != aoi->radius || hysteresis != aoi->hysteresis;
    aoi->radius = radius;
    aoi->hysteresis = hysteresis;
    return ENT_OK;
}

ent_status ent_witness_set_budget(ent_witness *witness, uint32_t budget_bytes)
{
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    if (!ent_is_budget(budget_bytes))
        return ENT_ERR_RANGE;
    witness->sync->table.lagging_count -= ent_witness_may_lag(witness);
    witness->def.budget_bytes = budget_bytes;
    witness->sync->table.lagging_count += ent_witness_may_lag(witness);
    return ENT_OK;
}

static ent_status override(ent_witness *witness, const ent_entity *entity, uint8_t kind, int level)
{
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    ent_status status =
        ent_override_set(&witness->view, &witness->sync->table, entity, kind, level);
    if (!status && kind != ENT_OVERRIDE_HIDDEN)
        ent_hiding_remove(witness, entity->id);
    else if (!status && !ent_hiding_add(witness, entity->id))
        return ENT_ERR_MEMORY;
    return status;
}

ent_status ent_witness_show(ent_witness *witness, ent_entity *entity, int level)
{
    return override(witness, entity, ENT_OVERRIDE_SHOWN, level);
}

ent_status ent_witness_hide(ent_witness *witness, ent_entity *entity)
{
    return override(witness, entity, ENT_OVERRIDE_HIDDEN, 0);
}

ent_status ent_witness_reset(ent_witness *witness, ent_entity *entity)
{
    return override(witness, entity, ENT_OVERRIDE_RESET, 0);
}

ent_status ent_witness_set_view(ent_witness *witness, const ent_sight *sights, size_t count)
{
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    return ent_override_set_list(&witness->view, &witness->sync->table, sights, count);
}

static ent_status find_group(ent_witness *witness, const char *key, uint64_t value,
                             ent_membership *group)
{
    const ent_schema *schema = witness->sync->table.world->def.schema;
    if (!may_steer(witness))
        return ENT_ERR_READ_ONLY;
    for (uint32_t kind = 0; key && kind < schema->key_kind_count; kind++) {
        *group = (ent_membership){value, kind};
        if (strcmp(schema->key_kinds[kind].name, key) == 0)
            return value ? ENT_OK : ENT_ERR_RANGE;
    }
    return ENT_ERR_NOT_FOUND;
}

ent_status ent_witness_join_group(ent_witness *witness, const char *key, uint64_t value)
{
    ent_view_groups *groups = &witness->view.groups;
    ent_membership group;
    ent_status status = find_group(witness, key, value, &group);
    if (status)
        return status;
    groups->is_stale = true;
    return ent_memberships_add(&groups->joined, &witness->heap, group) ? ENT_OK : ENT_ERR_MEMORY;
}

ent_status ent_witness_leave_group(ent_witness *witness, const char *key, uint64_t value)
{
    ent_view_groups *groups = &witness->view.groups;
    ent_membership group;
    ent_status status = find_group(witness, key, value, &group);
    if (status)
        return status;
    groups->is_stale = true;
    ent_memberships_remove(&groups->joined, group);
    return ENT_OK;
}
