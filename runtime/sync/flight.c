/* What becomes of numbered bundles. An acknowledged one moves baselines and frees aliases; a lost
 * one makes its properties pending again, so that their latest values go. */
#include "witness.h"

bool ent_flight_note(ent_witness *witness, ent_sent sent)
{
    ent_flights *flights = &witness->flights;
    if (!ENT_RESERVE_MORE(&witness->heap, &flights->sent, 1))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_flight *flight = &flights->bundles.items[flights->bundles.count - 1];
    flights->sent.items[flights->sent.count++] = sent;
    flight->sent_count++;
    flight->kinds |= sent.kind;
    return true;
}

void ent_sent_arrived(ent_witness *witness, const ent_sent *sent, uint64_t tick)
{
    if (sent->kind & ENT_SENT_LEAVE) {
        /* Every bundle that meant the old entity is older than this one, so it would be dropped. */
        ent_page_of(witness, sent->alias)->taken &= ~ent_alias_bit(sent->alias);
    } else if (sent->kind & (ENT_SENT_ENTER | ENT_SENT_HISTORY) &&
               ent_alias_is_paired(witness, sent->alias)) {
        if (sent->kind & ENT_SENT_ENTER)
            ent_pair_clear(ent_pair_of(witness, sent->alias), ENT_PAIR_UNCONFIRMED);
        if (sent->kind & ENT_SENT_HISTORY)
            ent_pair_confirm(witness, sent->alias, sent->word, sent->mask, tick);
    }
}

static void lose_values(ent_witness *witness, const ent_sent *sent, uint32_t alias)
{
    if (!ent_alias_is_paired(witness, alias))
        return;
    ent_pair *pair = ent_pair_of(witness, alias);
    const ent_shape *shape = ent_pair_shape(witness, pair);
    ent_pair_wait(witness, alias, witness->sync->tick);
    *ent_pair_pending(witness, alias, shape, sent->word) |=
        sent->kind & ENT_SENT_MOVES ? shape->move_bits : sent->mask;
    if (sent->kind & ENT_SENT_LEVEL)
        pair->flags |= ENT_PAIR_LEVEL_DUE;
    if (sent->kind & ENT_SENT_ENTER)
        ent_pair_owe_enter(witness, alias);
}

static void lose(ent_witness *witness, const ent_sent *sent)
{
    if (sent->kind & ENT_SENT_LEAVE) {
        ent_pair_owe_leave(witness, sent->alias);
    } else if (sent->kind & ENT_SENT_MOVES) {
        for (uint64_t rest = sent->mask; rest; rest &= rest - 1)
            lose_values(witness, sent, sent->alias + ent_lowest_bit(rest));
    } else {
        lose_values(witness, sent, sent->alias);
    }
}

/* Settles the oldest `count`, the newest of which is bit zero of the bitmap. */
static void settle(ent_witness *witness, uint32_t count, const uint8_t *bitmap, uint32_t size)
{
    ent_flights *flights = &witness->flights;
    uint32_t done = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ent_flight *flight = &flights->bundles.items[i];
        uint32_t age = count - 1 - i;
        bool has_arrived = age / 8 < size && bitmap[age / 8] >> (age % 8) & 1;
        flights->lost_count += !has_arrived && flight->sent_count;
        for (uint32_t k = 0; k < flight->sent_count && (!has_arrived || flight->kinds); k++) {
            const ent_sent *sent = &flights->sent.items[done + k];
            if (!has_arrived)
                lose(witness, sent);
            else if (sent->kind)
                ent_sent_arrived(witness, sent, flight->tick);
        }
        done += flight->sent_count;
    }
    flights->bundles.count -= count;
    flights->sent.count -= done;
    memmove(flights->bundles.items, flights->bundles.items + count,
            flights->bundles.count * sizeof(ent_flight));
    if (done)
        memmove(flights->sent.items, flights->sent.items + done,
                flights->sent.count * sizeof(ent_sent));
    witness->heard_tick = witness->sync->tick;
}

ent_status ent_flight_read_ack(ent_witness *witness, ent_reader *in)
{
    const ent_flights *flights = &witness->flights;
    uint32_t age = (uint16_t)(flights->last_number - ent_read_uint(in, 2));
    uint32_t size = ent_read_at_most(in, ENT_WINDOW / 8);
    const uint8_t *bitmap = ent_read_bytes(in, size);
    if (in->status)
        return in->status;
    /* Half the numbers are of bundles not yet sent; so are any from before the first. */
    if (ent_reader_left(in) || !witness->def.unreliable || age > INT16_MAX ||
        age > flights->last_number)
        return ENT_ERR_MALFORMED;
    if (age < flights->bundles.count)
        settle(witness, flights->bundles.count - age, bitmap, size);
    return ENT_OK;
}
