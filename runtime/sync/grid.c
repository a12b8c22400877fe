/* Keeps entities packed in their squares, and searches the squares around a witness. */
#include "grid.h"

#include <math.h>

static void free_places(ent_grid *grid, ent_square *square)
{
    ent_heap_give(grid->heap, square->places, square->capacity * sizeof *square->places);
}

void ent_grid_fini(ent_grid *grid)
{
    for (uint32_t i = 0; i < grid->squares.count; i++)
        free_places(grid, &grid->squares.items[i]);
    ent_table_fini(&grid->square_by_key, grid->heap);
    ENT_RELEASE(grid->heap, &grid->squares);
    ENT_RELEASE(grid->heap, &grid->free_squares);
}

static bool grow(ent_grid *grid, ent_square *square)
{
    uint32_t capacity = square->capacity ? 2 * square->capacity : 1;
    ent_places *places = ent_heap_take(grid->heap, capacity * sizeof *places);
    if (!places)
        return false;
    if (square->capacity)
        memcpy(places, square->places, square->capacity * sizeof *places);
    for (uint32_t i = square->capacity; i < capacity; i++)
        places[i] = (ent_places){.x = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
    free_places(grid, square);
    square->places = places;
    square->capacity = capacity;
    return true;
}

static uint32_t add_square(ent_grid *grid, uint64_t key)
{
    ent_square square = {.key = key};
    size_t total = (size_t)grid->square_by_key.count + 1;
    if (!ent_table_reserve(&grid->square_by_key, grid->heap, total) ||
        !ENT_RESERVE(grid->heap, &grid->squares, total) ||
        !ENT_RESERVE(grid->heap, &grid->free_squares, total) || !grow(grid, &square))
        return 0;
    ent_u32_array *free = &grid->free_squares;
    uint32_t number = free->count ? free->items[--free->count] : ++grid->squares.count;
    grid->squares.items[number - 1] = square;
    ent_table_put(&grid->square_by_key, key, number);
    return number;
}

ent_grid_place ent_grid_add(ent_grid *grid, uint64_t key, uint32_t slot)
{
    ent_grid_place place = {ent_table_get(&grid->square_by_key, key), 0};
    if (!place.square && !(place.square = add_square(grid, key)))
        return place;
    ent_square *square = ent_grid_square(grid, place);
    if (square->count == square->capacity * ENT_LANES && !grow(grid, square))
        return (ent_grid_place){0};
    place.index = square->count++;
    square->places[place.index / ENT_LANES].slots[place.index % ENT_LANES] = slot;
    return place;
}

uint32_t ent_grid_remove(ent_grid *grid, ent_grid_place place)
{
    ent_square *square = ent_grid_square(grid, place);
    uint32_t last = --square->count, lane = last % ENT_LANES;
    ent_places *group = &square->places[last / ENT_LANES];
    uint32_t moved = group->slots[lane];
    square->places[place.index / ENT_LANES].slots[place.index % ENT_LANES] = moved;
    ent_grid_move(grid, place, group->x[lane], group->z[lane]);
    group->x[lane] = NAN;
    if (!square->count) {
        ent_table_remove(&grid->square_by_key, square->key);
        free_places(grid, square);
        *square = (ent_square){0};
        grid->free_squares.items[grid->free_squares.count++] = place.square;
    }
    return last == place.index ? 0 : moved;
}

static bool search(const ent_square *square, const ent_scanner *scanner,
                   const ent_grid_query *query, ent_heap *heap, ent_keys *found)
{
    uint32_t groups = (square->count + ENT_LANES - 1) / ENT_LANES;
    bool is_ring = query->inner_radius > 0 && square->jump_tick != query->tick;
    if (is_ring && query->inner_radius >= query->radius)
        return true;
    if (!ENT_RESERVE_MORE(heap, found, (size_t)groups * ENT_LANES + 1))
        return false;
    float inner2 = is_ring ? query->inner_radius * query->inner_radius : -1;
    uint64_t *end = scanner->ring(&query->eye, inner2, query->radius * query->radius,
                                  square->places, groups, found->items + found->count);
    found->count = (uint32_t)(end - found->items);
    return true;
}

bool ent_grid_find(const ent_grid *grid, const ent_scanner *scanner, const ent_grid_query *query,
                   ent_heap *heap, ent_keys *found)
{
    /* A little over the radius, since distances are rounded. */
    double reach = query->radius * 1.001, x = query->eye.x, z = query->eye.z;
    int64_t left = ent_grid_line(grid, x - reach), right = ent_grid_line(grid, x + reach);
    int64_t top = ent_grid_line(grid, z - reach), bottom = ent_grid_line(grid, z + reach);
    int64_t width = right - left + 1, height = bottom - top + 1;
    bool has_room = true;

    if (width > UINT16_MAX || height > UINT16_MAX ||
        width * height > 2 * (int64_t)grid->squares.count) {
        for (uint32_t i = 0; i < grid->squares.count && has_room; i++) {
            const ent_square *square = &grid->squares.items[i];
            if (square->count && square->key >> 32 == query->space)
                has_room = search(square, scanner, query, heap, found);
        }
        return has_room;
    }
    for (int64_t column = left; column <= right; column++) {
        for (int64_t row = top; row <= bottom && has_room; row++) {
            uint32_t number =
                ent_table_get(&grid->square_by_key, ent_grid_key(query->space, column, row));
            if (number)
                has_room = search(&grid->squares.items[number - 1], scanner, query, heap, found);
        }
    }
    return has_room;
}
