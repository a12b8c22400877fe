/* The rules of the bazaar. Every process runs all of them, on the bodies that it has, and nothing
 * here knows how many processes there are. */
#ifndef BAZAAR_GAME_H
#define BAZAAR_GAME_H

#include "bazaar.h"

#include <entdef/cluster.h>

enum {
    TICK_MS = 10,
    VIEW_RADIUS = 20,
    VIEW_HYSTERESIS = 2,
    KEPT_FREEZES = 256
};

/* The caller fills in the first three. */
struct game {
    uint16_t process;
    uint16_t cells[2]; /* the process for each bazaar_side; any of the three may be the same */
    uint32_t timeout_ticks;

    ent_world *world;
    ent_cluster *cluster;
    /* How long the latest cells that arrived here were frozen, as a ring. */
    uint64_t freezes_us[KEPT_FREEZES];
    size_t freeze_count;
};

/* For what fails only without memory: says so, and exits. The other processes carry on. */
void must(ent_status status);

/* Makes the world and its cluster, which ent_world_destroy frees. */
void game_init(struct game *game);
/* Call it before each tick. */
void game_update(struct game *game);

/* These are for a base's process. */
bazaar_trader *game_add_trader(struct game *game, uint32_t account);
/* Call it once a witness owns the trader. Destroying the trader logs it out. */
void game_log_in(struct game *game, bazaar_trader *trader);

#endif
