/* The rules of the game. They set properties and handle calls, and know nothing of packets. */
#ifndef SKIRMISH_GAME_H
#define SKIRMISH_GAME_H

#include "common.h"
#include "skirmish.h"

/* What a player's client last asked for. */
struct orders {
    ent_id foe;
    ent_vec2 heading;
    uint32_t steps_left;
    uint32_t saved_steps; /* one comes with each tick, and each call to step takes one */
};

struct game {
    ent_world *world;
    uint64_t dice;
    uint64_t call_count; /* from clients */
    struct orders orders[MAX_CLIENTS];
};

/* Ends the program, with the reason, if a write was refused. */
void must(ent_status status);

/* A zeroed allocator stands for the C library's. */
void game_init(struct game *game, uint64_t seed, ent_allocator allocator);
/* One of them is the boss, and chests come with them. */
void game_add_monsters(struct game *game, int count);
void game_add_monster(struct game *game, const ent_entity_type *type);
void game_fini(struct game *game);

/* A new player at the camp. */
skirmish_player *game_add_player(struct game *game, const char *name);
/* Readies a player, new or loaded. They count from one; even ones are red, and odd ones blue. */
void game_seat_player(struct game *game, skirmish_player *player, uint32_t number);
/* Makes the client the owner of the player, and of a new hound. */
ent_status game_hand_over(skirmish_player *player, ent_witness *witness);
/* Gives every entity its turn. */
void game_step(struct game *game);

#endif
