/* The two schemas that the runtime's targets play on, and the memory that they are allowed. */
#ifndef GAME_H
#define GAME_H

#include "fuzz.h"

#include "model/model.h"

#include <entdef/random.h>

typedef struct game {
    const model *model;
    const ent_schema *server, *client;
} game;

/* game.def or older.def. Each is compiled once. */
const game *game_of(bool is_older);

/* Counts what is held, and fails the run when that passes `most_bytes`: a length that an input only
 * claims must take no memory. Starts as budget_for(input). */
typedef struct budget {
    size_t bytes, most_bytes;
} budget;

budget budget_for(fuzz_bytes input);
ent_allocator budget_allocator(budget *account);

/* Never NULL. */
ent_world *game_world(const ent_schema *schema, budget *account);

/* Calls a random method with random arguments. One that this world may not call is refused, which
 * is as good as no call. `entity` may be NULL. */
void game_call_any(ent_random *random, const ent_entity *entity);

#endif
