/* The rules of the game. They set properties, and know nothing of clients or packets. */
#ifndef SKIRMISH_GAME_H
#define SKIRMISH_GAME_H

#include "skirmish.h"

struct game {
    ent_world *world;
    uint64_t dice;
};

/* Ends the program, with the reason, if a write was refused. */
void must(ent_status status);

void game_init(struct game *game, uint64_t seed);
void game_fini(struct game *game);

/* A new player at the camp. Even numbers are red, and odd ones blue. */
skirmish_player *game_add_player(struct game *game, uint32_t number);
/* Gives every player, monster and pickup its turn. */
void game_step(struct game *game);

#endif
