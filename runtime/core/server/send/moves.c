/* Joins the moves that were coded once for all clients, and heads them with whose they are. */
#include "moves.h"

void ent_moves_choose_lag(ent_sender *sender)
{
    uint32_t lag = ENT_STREAM_LAG;
    if (sender->def->unreliable) {
        for (lag++; lag < ENT_LAG_COUNT && ent_lag_ticks(lag) < sender->unacked.ticks;)
            lag++;
    }
    sender->wanted_lags |= lag < ENT_LAG_COUNT ? 1u << lag : 0;
    sender->lag = sender->table->lags >> lag & 1 ? lag : ENT_LAG_COUNT;
}

/* Returns the entries that it did not come to. It checks the room only if that may run out. */
ENT_INLINE uint64_t join(ent_moves *moves, const uint64_t *words, const uint32_t *indexes,
                         uint64_t entries, uint32_t most_bits)
{
    uint64_t lacking = 0, pending = 0; /* the bits of the byte that is not yet full */
    uint8_t *at = moves->bytes;
    uint32_t count = 0;
    for (; entries; entries &= entries - 1) {
        size_t nth = ent_lowest_bit(entries);
        uint64_t word = words[indexes[nth]];
        uint32_t end = count + (word & ENT_MOVE_WORD_SIZE);
        if (most_bits != UINT32_MAX && 8 * (uint32_t)(at - moves->bytes) + end > most_bits)
            break;
        lacking |= (uint64_t)(end == count) << nth;
        pending |= word >> ENT_MOVE_WORD_SHIFT << count;
        ent_store_le(at, pending, 8);
        pending >>= end & ~7u;
        at += end / 8;
        count = end % 8;
    }
    moves->size = (uint32_t)(at - moves->bytes) + (count != 0);
    moves->entries &= ~(lacking | entries);
    return entries;
}

uint64_t ent_moves_join(ent_moves *moves, const ent_sender *sender, const ent_view_page *page,
                        uint64_t entries, uint32_t room)
{
    const uint64_t *words = sender->table->moves[sender->lag].items;
    const uint32_t *indexes = page->scan.indexes;
    room = room > ENT_MAX_MOVES_HEAD_BYTES ? room - ENT_MAX_MOVES_HEAD_BYTES : 0;
    moves->entries = entries;
    return room >= sizeof moves->bytes ? join(moves, words, indexes, entries, UINT32_MAX)
                                       : join(moves, words, indexes, entries, 8 * room);
}

void ent_moves_add(ent_sender *sender, uint32_t number, const ent_moves *moves)
{
    uint8_t *start = ent_outbox_at(sender->outbox), bitmap[8] = {0};
    uint32_t used = 0, used_count = 0;
    for (uint32_t nth = 0; nth < 8; nth++) {
        bool is_used = (bitmap[used_count] = (uint8_t)(moves->entries >> 8 * nth)) != 0;
        used |= (uint32_t)is_used << nth;
        used_count += is_used;
    }
    bool is_sparse = used_count < 8;
    uint8_t *at = ent_put_record_head(start, ENT_RECORD_MOVES,
                                      number << ENT_MOVES_PAGE_SHIFT | sender->lag |
                                          (is_sparse ? ENT_MOVES_SPARSE : 0));
    *at = (uint8_t)used;
    at += is_sparse;
    memcpy(at, bitmap, sizeof bitmap);
    at += used_count;
    ENT_ASSERT(at - start <= ENT_MAX_MOVES_HEAD_BYTES &&
               (size_t)(at - start) + moves->size <= ent_outbox_room(sender->outbox));
    ent_copy_pieces(at, moves->bytes, moves->size);
    sender->outbox->bytes->count += (uint32_t)(at - start) + moves->size;
}
