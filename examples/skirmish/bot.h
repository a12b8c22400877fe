/* Plays a client's player, from what its replica shows and through calls alone. */
#ifndef SKIRMISH_BOT_H
#define SKIRMISH_BOT_H

#include <entdef/entdef.h>

struct bot {
    ent_replica *replica;
    ent_id foe; /* the last that it asked to strike */
};

ent_status bot_start(struct bot *bot, ent_replica *replica);
/* Call it when news has arrived. */
ent_status bot_think(struct bot *bot);

#endif
