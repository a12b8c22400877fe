/* Records of moves: a bitmap of a page's aliases, and then the bits of each one's move. */
#ifndef ENT_MOVES_H
#define ENT_MOVES_H

#include "sender.h"

enum {
    ENT_MAX_MOVES_HEAD_BYTES = 13 /* with the bitmap */
};

/* The moves of some entries of one page, joined. */
typedef struct ent_moves {
    uint64_t entries;
    uint32_t size; /* of the bytes */
    uint8_t bytes[ENT_PAGE_ENTRIES * ENT_MAX_MOVE_BITS / 8 + ENT_COPY_BYTES];
} ent_moves;

/* Chooses the sender's lag, and asks for its moves in the ticks to come. */
void ent_moves_choose_lag(ent_sender *sender);
/* Joins the moves of those of `entries` that have one, for as long as their record takes at most
 * `room` bytes. Returns the entries that it did not come to. */
uint64_t ent_moves_join(ent_moves *moves, const ent_sender *sender, const ent_view_page *page,
                        uint64_t entries, uint32_t room);
/* Adds their record to the open bundle. */
void ent_moves_add(ent_sender *sender, uint32_t number, const ent_moves *moves);

#endif
