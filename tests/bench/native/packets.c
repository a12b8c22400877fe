/* Writes what some of a case's observers are sent, for a client in another language. The rounds are
 * those of export.c. Each line is "OBSERVER IS_TIMED HEX". */
#include "bench.h"
#include "servers/cases.h"

#include <stdio.h>

enum {
    ONE_IN = 10 /* as in colyseus/main.js */
};

static void write_sent(const match *game, bool is_timed)
{
    for (const parcel *each = game->sent.items; each < game->sent.items + game->sent.count;
         each++) {
        if (each->observer % ONE_IN)
            continue;
        printf("%u %d ", each->observer, is_timed);
        for (size_t i = 0; i < each->packet.size; i++)
            printf("%02x", each->packet.bytes[i]);
        putchar('\n');
    }
}

void run_packets(const bench *self)
{
    match_def def = case_named(self->only ? self->only : "plain");
    def.scene.timed_ticks = self->ticks;
    match *game = match_create(&def, (tape){});
    for (uint32_t round = 0; round < def.early_rounds + 1 + self->rounds; round++) {
        scene_make_round(game->scene);
        for (size_t i = 0; i < game->scene->round_ticks; i++) {
            match_play_tick(game, &game->scene->ticks[i]);
            write_sent(game, round > def.early_rounds);
        }
    }
    match_destroy(game);
}
