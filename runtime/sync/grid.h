/* The spatial index: squares in a hash table, so the world needs no bounds and an empty square
 * costs nothing. Square numbers wrap at 65,536; that only puts far-apart entities in one square,
 * and every distance is still measured. */
#ifndef ENT_GRID_H
#define ENT_GRID_H

#include "core/table.h"
#include "scan.h"

typedef struct ent_square {
    uint64_t key;
    ent_places *places;
    uint32_t count, capacity; /* entities, and groups of them */
    uint64_t jump_tick;       /* the last in which something appeared here, or moved far */
} ent_square;

typedef struct ent_grid {
    ent_heap *heap;
    double squares_per_unit;
    ent_table square_by_key; /* its index, plus one */
    ENT_ARRAY(ent_square) squares;
    ent_u32_array free_squares;
} ent_grid;

/* Where an entity is in the grid. `square` is an index plus one, or zero when it is not in it. */
typedef struct ent_grid_place {
    uint32_t square, index;
} ent_grid_place;

void ent_grid_fini(ent_grid *grid);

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

static inline ent_square *ent_grid_square(const ent_grid *grid, ent_grid_place place)
{
    return &grid->squares.items[place.square - 1];
}

static inline void ent_grid_move(const ent_grid *grid, ent_grid_place place, float x, float z)
{
    ent_places *group = &ent_grid_square(grid, place)->places[place.index / ENT_LANES];
    group->x[place.index % ENT_LANES] = x;
    group->z[place.index % ENT_LANES] = z;
}

/* Adds a slot, whose coordinates ent_grid_move must then set. Out of memory, the square is zero. */
ent_grid_place ent_grid_add(ent_grid *grid, uint64_t key, uint32_t slot);
/* Returns the slot that has moved into the place, or zero. */
uint32_t ent_grid_remove(ent_grid *grid, ent_grid_place place);

typedef struct ent_grid_query {
    ent_eye eye;
    uint32_t space;
    float radius;
    /* What is nearer than this is left out, except in squares that had a jump at `tick`. With it
     * no less than the radius, only those are searched. */
    float inner_radius;
    uint64_t tick;
} ent_grid_query;

typedef ENT_ARRAY(uint64_t) ent_keys;

/* Appends the slots that it finds, as sort keys. False when out of memory. */
bool ent_grid_find(const ent_grid *grid, const ent_scanner *scanner, const ent_grid_query *query,
                   ent_heap *heap, ent_keys *found);

#endif
