/* How demo.py looks into a server: an order on standard input, and its answer on standard output.
 * A game needs none of this.
 *
 *     status      one line of JSON, with every trader that this process has any part of
 *     view ID     what that trader's client should hold, as compare.h lists it
 *     desync ID   adds a coin without marking it, so that nobody is told
 *     trip        stands still in the middle of the next migration, and says "tripped"
 */
#ifndef BAZAAR_CONSOLE_H
#define BAZAAR_CONSOLE_H

#include "game.h"
#include "net.h"

#include <entdef/store.h>

struct console {
    const struct game *game;
    ent_listener listener;
    ent_store *store;
    uint16_t port;
    uint64_t busy_tick; /* the last in which something changed or was on its way */
    bool will_trip;
};

/* The last two are a base's, and `port` is the one for clients. */
void console_open(struct console *console, const struct game *game, ent_store *store,
                  uint16_t port);
/* Call it after each tick. False once standard input has closed. */
bool console_serve(struct console *console);

#endif
