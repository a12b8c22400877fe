/* Keeps the players in a database from one run to the next. Monsters and pickups are not saved. */
#ifndef SKIRMISH_SAVES_H
#define SKIRMISH_SAVES_H

#include "game.h"

#include <entdef/store.h>
#include <pthread.h>

struct saves {
    const char *path;
    ent_storage *storage; /* NULL if there is no database */
    ent_save *save;       /* the one that `writer` has, or NULL */
    pthread_t writer;
    uint32_t loaded_players;
    uint64_t loaded_coins;
};

/* With `path` NULL nothing is saved. Call it before the world has entities. These two return false,
 * having said why, on failure. */
bool saves_open(struct saves *saves, ent_world *world, const char *path);
/* Saves what is left, and closes the database. */
bool saves_close(struct saves *saves);

/* The player with that number as an earlier run left them, or else a new one. NULL, having said
 * why, on failure. */
skirmish_player *saves_log_in(struct saves *saves, struct game *game, uint32_t number);
/* Call it after each tick. Every so often it starts a save on another thread. */
void saves_tick(struct saves *saves, const ent_world *world);
void saves_report(const struct saves *saves, const ent_world *world);

#endif
