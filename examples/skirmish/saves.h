/* Keeps the players in a database from one run to the next. Monsters and pickups are not saved. */
#ifndef SKIRMISH_SAVES_H
#define SKIRMISH_SAVES_H

#include "autosave.h"
#include "game.h"

struct saves {
    struct autosave autosave; /* named by its path */
    uint32_t loaded_players;
    uint64_t loaded_coins;
};

/* With `path` NULL nothing is saved. Call it before the world has entities. False, having said
 * why, on failure. */
bool saves_open(struct saves *saves, ent_world *world, const char *path);

/* The player with that number as an earlier run left them, or else a new one. NULL, having said
 * why, on failure. */
skirmish_player *saves_log_in(struct saves *saves, struct game *game, uint32_t number);
void saves_report(const struct saves *saves, const ent_world *world);

#endif
