/* The spatial index: squares in a hash table, so the world needs no bounds and an empty square
 * costs nothing. Square numbers wrap at 65,536; that only puts far-apart entities in one square,
 * and every distance is still measured. */
#ifndef ENT_GRID_H
#define ENT_GRID_H

#include "base/table.h"
#include "scan.h"

/* A square is a list of these, all full but the first. An unused place's x is NaN. */
typedef struct ent_group {
    uint64_t key;
    uint32_t count, next;
    ent_places places;
    uint32_t items[ENT_PLACES];
} ent_group;

typedef struct ent_grid {
    ent_heap *heap;
    double squares_per_unit;
    ent_table first_by_key;
    ENT_ARRAY(ent_group) groups; /* numbered from one */
    uint32_t free_group;
} ent_grid;

void ent_grid_fini(ent_grid *grid);
/* Removes everything, and keeps the memory. */
void ent_grid_clear(ent_grid *grid);

/* The number of the row or column that holds a coordinate, before it wraps. */
static inline int64_t ent_grid_line(const ent_grid *grid, double coordinate)
{
    const double limit = 1e18;
    double exact = coordinate * grid->squares_per_unit;
    exact = exact < limit ? exact : limit;
    exact = exact > -limit ? exact : -limit;
    int64_t line = (int64_t)exact;
    return line - ((double)line > exact);
}

static inline uint64_t ent_grid_key(uint32_t space, int64_t column, int64_t row)
{
    return (uint64_t)space << 32 | (uint64_t)(uint16_t)column << 16 | (uint16_t)row;
}

static inline uint64_t ent_grid_key_at(const ent_grid *grid, uint32_t space, float x, float z)
{
    return ent_grid_key(space, ent_grid_line(grid, x), ent_grid_line(grid, z));
}

/* A place says where an item is in the grid. Zero is none. */
static inline ent_group *ent_grid_group(const ent_grid *grid, uint32_t place)
{
    return &grid->groups.items[place / ENT_PLACES - 1];
}

static inline void ent_grid_move(const ent_grid *grid, uint32_t place, float x, float z)
{
    ent_places *places = &ent_grid_group(grid, place)->places;
    places->x[place % ENT_PLACES] = x;
    places->z[place % ENT_PLACES] = z;
}

/* Starts loading what moving there needs. */
ENT_INLINE void ent_grid_prefetch(const ent_grid *grid, uint32_t place)
{
    const ent_group *group = ent_grid_group(grid, place);
    ENT_PREFETCH_FAR(&group->key);
    ENT_PREFETCH_FAR(&group->places.x[place % ENT_PLACES]);
    ENT_PREFETCH_FAR(&group->places.z[place % ENT_PLACES]);
}

/* An item is any number but zero. Returns its place, or zero if out of memory. */
uint32_t ent_grid_add(ent_grid *grid, uint32_t space, float x, float z, uint32_t item);
/* Returns the item that has moved into the place, or zero. */
uint32_t ent_grid_remove(ent_grid *grid, uint32_t place);

/* A number that is mostly near for points that are, as the upper half of a sort key. */
uint64_t ent_grid_order(const ent_grid *grid, uint32_t space, float x, float z);

typedef struct ent_grid_query {
    ent_aoi_center center;
    uint32_t space;
    float radius;
    float inner_radius; /* if it is positive, what is no farther than this is left out */
} ent_grid_query;

/* Appends the items that it finds. False when out of memory. */
bool ent_grid_find(const ent_grid *grid, const ent_scanner *scanner, const ent_grid_query *query,
                   ent_heap *heap, ent_u32_array *found);

#endif
