/* What the workloads of storage save and load. */
#ifndef BENCH_HERO_H
#define BENCH_HERO_H

#include "heroes.h"

enum {
    BAG_SLOTS = 8,
    RICH_STRIDE = 10
};

typedef struct hero {
    char login[25];
    uint8_t level;
    int32_t hp;
    uint32_t gold;
    int64_t xp;
    ent_vec3 position;
    heroes_slot bag[BAG_SLOTS];
} hero;

/* Each round changes the position and hp of all, and the gold and bag of one in RICH_STRIDE. */
hero hero_at(uint32_t index, uint32_t round);
void hero_write(heroes_hero *entity, hero next);

#endif
