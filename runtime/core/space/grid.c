/* Keeps items packed in their squares, and searches the squares around a point. */
#include "grid.h"

#include <math.h>

enum {
    BATCH_SQUARES = 16, /* that a search starts loading before it reads any */
    ORDER_PARTS = 4     /* of a square's side */
};

void ent_grid_fini(ent_grid *grid)
{
    ent_table_fini(&grid->first_by_key, grid->heap);
    ENT_RELEASE(grid->heap, &grid->groups);
}

static ent_group *group_of(const ent_grid *grid, uint32_t number)
{
    return &grid->groups.items[number - 1];
}

void ent_grid_clear(ent_grid *grid)
{
    for (uint32_t i = 0; i < grid->groups.count; i++) {
        const ent_group *group = &grid->groups.items[i];
        if (group->count && !group->next)
            ent_table_remove(&grid->first_by_key, group->key);
    }
    grid->groups.count = grid->free_group = 0;
}

/* Puts an empty group before `next`, which is its square's first or zero. */
static uint32_t add_group(ent_grid *grid, uint64_t key, uint32_t next)
{
    if (!ent_table_reserve(&grid->first_by_key, grid->heap, grid->first_by_key.count + 1u) ||
        !ENT_RESERVE_MORE(grid->heap, &grid->groups, !grid->free_group))
        return 0;
    uint32_t number = grid->free_group ? grid->free_group : ++grid->groups.count;
    ent_group *group = group_of(grid, number);
    grid->free_group = grid->free_group ? group->next : 0;
    *group = (ent_group){.key = key, .next = next};
    for (uint32_t i = 0; i < ENT_PLACES; i++)
        group->places.x[i] = NAN;
    ent_table_put(&grid->first_by_key, key, number);
    return number;
}

uint32_t ent_grid_add(ent_grid *grid, uint32_t space, float x, float z, uint32_t item)
{
    uint64_t key = ent_grid_key_at(grid, space, x, z);
    uint32_t number = ent_table_get(&grid->first_by_key, key);
    if (!number || group_of(grid, number)->count == ENT_PLACES)
        number = add_group(grid, key, number);
    if (!number)
        return 0;
    ent_group *group = group_of(grid, number);
    group->items[group->count] = item;
    group->places.x[group->count] = x;
    group->places.z[group->count] = z;
    return number * ENT_PLACES + group->count++;
}

uint32_t ent_grid_remove(ent_grid *grid, uint32_t place)
{
    ent_group *group = ent_grid_group(grid, place);
    uint32_t number = ent_table_get(&grid->first_by_key, group->key);
    ent_group *first = group_of(grid, number);
    uint32_t last = --first->count, moved = first->items[last];
    group->items[place % ENT_PLACES] = moved;
    ent_grid_move(grid, place, first->places.x[last], first->places.z[last]);
    first->places.x[last] = NAN;
    if (!last) {
        ent_table_remove(&grid->first_by_key, first->key);
        if (first->next)
            ent_table_put(&grid->first_by_key, first->key, first->next);
        first->next = grid->free_group;
        grid->free_group = number;
    }
    return place == number * ENT_PLACES + last ? 0 : moved;
}

/* Puts a zero before each of the low 12 bits. */
static uint32_t spread(int64_t line)
{
    uint32_t bits = (uint32_t)line & 0xfff;
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

uint64_t ent_grid_order(const ent_grid *grid, uint32_t space, float x, float z)
{
    uint32_t column = spread(ent_grid_line(grid, (double)x * (double)ORDER_PARTS));
    uint32_t row = spread(ent_grid_line(grid, (double)z * (double)ORDER_PARTS));
    return (uint64_t)(space << 24 | column << 1 | row) << 32;
}

static bool search(const ent_group *group, const ent_scanner *scanner, const ent_grid_query *query,
                   ent_heap *heap, ent_u32_array *found)
{
    if (!ENT_RESERVE_MORE(heap, found, ENT_PLACES))
        return false;
    float inner2 = query->inner_radius > 0 ? ent_square_of(query->inner_radius) : -1;
    uint32_t hits =
        scanner->ring(&query->center, inner2, query->radius * query->radius, &group->places);
    uint32_t count = found->count;
    for (; hits; hits &= hits - 1)
        found->items[count++] = group->items[ent_lowest_bit(hits)];
    found->count = count;
    return true;
}

/* Takes the first group of each square, and loads the next groups meanwhile. */
static bool search_squares(const ent_grid *grid, uint32_t *numbers, uint32_t count,
                           const ent_scanner *scanner, const ent_grid_query *query, ent_heap *heap,
                           ent_u32_array *found)
{
    for (uint32_t kept = 0; count; count = kept, kept = 0) {
        for (uint32_t i = 0; i < count; i++) {
            const ent_group *group = group_of(grid, numbers[i]);
            if (group->next) {
                ent_prefetch(group_of(grid, group->next), sizeof(ent_group));
                numbers[kept++] = group->next;
            }
            if (!search(group, scanner, query, heap, found))
                return false;
        }
    }
    return true;
}

bool ent_grid_find(const ent_grid *grid, const ent_scanner *scanner, const ent_grid_query *query,
                   ent_heap *heap, ent_u32_array *found)
{
    /* A little over the radius, since distances are rounded. */
    double reach = query->radius * 1.001, x = query->center.x, z = query->center.z;
    int64_t left = ent_grid_line(grid, x - reach), right = ent_grid_line(grid, x + reach);
    int64_t top = ent_grid_line(grid, z - reach), bottom = ent_grid_line(grid, z + reach);
    int64_t width = right - left + 1, height = bottom - top + 1;
    bool has_room = true;

    if (width > UINT16_MAX || height > UINT16_MAX ||
        width * height > 2 * (int64_t)grid->groups.count) {
        for (uint32_t i = 0; i < grid->groups.count && has_room; i++) {
            const ent_group *group = &grid->groups.items[i];
            if (group->count && group->key >> 32 == query->space)
                has_room = search(group, scanner, query, heap, found);
        }
        return has_room;
    }
    uint32_t firsts[BATCH_SQUARES], count = 0;
    for (int64_t column = left; column <= right; column++) {
        for (int64_t row = top; row <= bottom; row++) {
            uint32_t first =
                ent_table_get(&grid->first_by_key, ent_grid_key(query->space, column, row));
            if (!first)
                continue;
            ent_prefetch(group_of(grid, first), sizeof(ent_group));
            firsts[count++] = first;
            if (count < BATCH_SQUARES)
                continue;
            has_room &= search_squares(grid, firsts, count, scanner, query, heap, found);
            count = 0;
        }
    }
    return has_room && search_squares(grid, firsts, count, scanner, query, heap, found);
}
