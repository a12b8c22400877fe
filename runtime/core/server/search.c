/* The game's searches, in the grids that views use. A grid only proposes: each entity that it gives
 * is measured where it now is. */
#include <entdef/search.h>

#include "base/sort.h"
#include "sync.h"

#include <math.h>

enum {
    GROWTH = 4,       /* of the radius, in a search for the nearest */
    FIRST_PART = 8,   /* which starts with this part of a square, */
    MOST_SQUARES = 64 /* and past this many takes all that is left */
};

#define ROUNDING 1.001f

typedef struct shape {
    float radius; /* for a box, of a circle around it */
    bool is_box;
    float half_x, half_z, half_y;
} shape;

typedef struct finder {
    ent_sync *sync;
    ent_viewer *scratch;
    ent_search *search;
    shape shape;
    bool is_sorting; /* so it lists distances and slots in the scratch keys */
} finder;

ent_viewpoint ent_entity_viewpoint(const ent_entity *entity)
{
    ent_sync_type type = {0};
    if (!entity)
        return (ent_viewpoint){ENT_NO_SPACE, NAN, 0, NAN};
    ent_find_position(&type, entity->type->layout);
    return ent_locate(&type, entity);
}

static bool is_wanted(const ent_search *search, const ent_entity *entity)
{
    return entity != search->except && entity->flags & ENT_ENTITY_LISTED &&
           (!search->type || ent_entity_type_is(entity->type, search->type)) &&
           (!search->component || ent_entity_part(entity, search->component, 0).entity);
}

static void offer(const finder *self, ent_entity *entity)
{
    ent_search *search = self->search;
    const shape *area = &self->shape;
    ent_viewpoint spot = ent_locate(self->sync->table.types[entity->type->index + 1], entity);
    double x = (double)spot.x - search->center.x, z = (double)spot.z - search->center.z;
    double y = isnan(spot.y) || isnan(search->center.y) ? 0 : (double)spot.y - search->center.y;
    double distance2 = x * x + z * z + y * y;
    bool is_inside =
        area->is_box ? fabs(x) <= area->half_x && fabs(z) <= area->half_z && fabs(y) <= area->half_y
                     : distance2 <= (double)area->radius * area->radius;
    if (!is_inside || !is_wanted(search, entity))
        return;
    if (self->is_sorting) {
        /* The high bits of a double that is not negative are in its order. */
        uint64_t order = (ent_number){.f = distance2}.u >> 31;
        self->scratch->keys.items[search->count] = order << 32 | entity->slot;
    } else if (search->count < search->capacity) {
        search->found[search->count] = entity;
    }
    search->count++;
}

/* Adds to the scratch `found`. */
static bool propose(const finder *self, const ent_grid *grid, float slack)
{
    const ent_viewpoint *center = &self->search->center;
    ent_grid_query query = {{.x = center->x, .z = center->z},
                            center->space,
                            (self->shape.radius + slack) * ROUNDING,
                            0};
    return !grid->first_by_key.count || ent_grid_find(grid, &self->sync->table.scanner, &query,
                                                      self->scratch->heap, &self->scratch->found);
}

static bool find(const finder *self)
{
    const ent_sync_table *table = &self->sync->table;
    const ent_strays *strays = &self->sync->strays;
    ent_u32_array *found = &self->scratch->found;
    float slack = (table->world->reviewed_count ? 2.0f : 1.0f) * table->slack;
    found->count = 0;
    self->search->count = 0;
    bool has_room = propose(self, &table->grid, slack) && propose(self, &table->unsearched, slack);
    for (uint32_t i = 0; table->has_view_radii && i < ENT_RANGED_GRIDS; i++)
        has_room &= propose(self, &table->ranged[i].grid, slack);
    uint32_t index_count = found->count;
    if (!has_room || !propose(self, &strays->grid, 0) ||
        (self->is_sorting && !ENT_RESERVE(self->scratch->heap, &self->scratch->keys, found->count)))
        return false;
    for (uint32_t i = 0; i < index_count; i++) {
        ent_entity *entity = table->entities[found->items[i]].entity;
        if (!ent_is_stray(strays, entity->slot))
            offer(self, entity);
    }
    for (uint32_t i = index_count; i < found->count; i++)
        offer(self, ent_slot_entity(table, found->items[i]));
    return true;
}

static bool find_nearest(finder *self)
{
    ent_search *search = self->search;
    ent_viewer *scratch = self->scratch;
    float most = self->shape.radius, square = (float)(1 / self->sync->table.grid.squares_per_unit);
    float radius = square / (float)FIRST_PART;
    do {
        self->shape.radius = radius < most && radius < square * (float)MOST_SQUARES ? radius : most;
        if (!find(self))
            return false;
        radius *= (float)GROWTH;
    } while (search->count < search->capacity && self->shape.radius < most);
    if (!ENT_RESERVE(scratch->heap, &scratch->sorted, search->count))
        return false;
    ent_sort(scratch->keys.items, scratch->sorted.items, (uint32_t)search->count);
    search->count = search->count < search->capacity ? search->count : search->capacity;
    for (size_t i = 0; i < search->count; i++)
        search->found[i] = ent_slot_entity(&self->sync->table, (uint32_t)scratch->keys.items[i]);
    return true;
}

static ent_status run(ent_world *world, ent_search *search, shape area, bool is_sorting)
{
    search->count = 0;
    if (!(area.radius >= 0 && area.half_x >= 0 && area.half_z >= 0 && area.half_y >= 0))
        return ENT_ERR_RANGE;
    if (world->def.schema->is_client || (search->type && !ent_world_has_type(world, search->type)))
        return ENT_ERR_ARGUMENT;
    if (world->is_ticking)
        return ENT_ERR_STATE;
    if (!isfinite(search->center.x) || !isfinite(search->center.z) || isinf(search->center.y))
        return ENT_OK;
    ent_sync *sync = ent_sync_of(world);
    if (!sync || !ent_strays_follow(&sync->strays, &sync->table))
        return ENT_ERR_MEMORY;
    finder self = {sync, &sync->workers->viewer, search, area, is_sorting};
    if (is_sorting ? find_nearest(&self) : find(&self))
        return ENT_OK;
    search->count = 0;
    return ENT_ERR_MEMORY;
}

ent_status ent_search_radius(ent_world *world, ent_search *search, float radius)
{
    return run(world, search, (shape){.radius = radius}, false);
}

ent_status ent_search_box(ent_world *world, ent_search *search, float half_x, float half_z,
                          float half_y)
{
    return run(world, search, (shape){half_x + half_z, true, half_x, half_z, half_y}, false);
}

ent_status ent_search_nearest(ent_world *world, ent_search *search, float radius)
{
    return run(world, search, (shape){.radius = radius}, true);
}
