/* What only a base has: the clients' connections, and the database that their traders come from.
 * A client gives its account's number as it connects; a real game would want proof of it. */
#ifndef BAZAAR_DOOR_H
#define BAZAAR_DOOR_H

#include "autosave.h"
#include "game.h"
#include "net.h"

struct door {
    struct game *game;
    ENetHost *host; /* a peer's `data` is its witness, whose user is the peer */
    struct autosave saves;
    bool is_shut;
};

/* Call it before the world has entities. These two return false, having said why, on failure. */
bool door_open(struct door *door, struct game *game, const char *database);
/* Saves what is left. */
bool door_close(struct door *door);

/* Before each tick, and after it. A client that fails or misbehaves is logged out. */
void door_receive(struct door *door);
void door_send(struct door *door);
/* Logs everybody out, and lets nobody in. */
void door_shut(struct door *door);

#endif
