/* A hash table from text or bytes to pointers. It has no iteration, so that no output can depend
 * on the order of hashes: keep a VEC beside it. */
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include "support/arena.h"

#include <stdint.h>

/* Starts as {.memory = memory}. */
typedef struct map {
    arena *memory;
    struct map_slot *slots;
    size_t count;
    size_t capacity;
} map;

/* NULL when the key is absent. */
void *map_get(const map *table, const char *key);
void *map_get_bytes(const map *table, const void *key, size_t size);

/* Adds the key and returns NULL; or, if it is there, changes nothing and returns its value.
 * `value` is not NULL. map_add keeps `key`, which must outlive the table; map_add_bytes copies. */
void *map_add(map *table, const char *key, const void *value);
void *map_add_bytes(map *table, const void *key, size_t size, const void *value);

/* Adds or replaces. Keeps `key`. */
void map_set(map *table, const char *key, const void *value);

/* Forgets every key, in time that follows their number. */
void map_clear(map *table);

/* Makes room for `count` keys in all, which saves growing by steps. */
void map_reserve(map *table, size_t count);

#endif
