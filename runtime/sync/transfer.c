/* Messages too large for a packet, sent in fragments on the reliable lane, one at a time. */
#include "witness.h"

enum {
    MAX_TRANSFERS = 64, /* sent, and not yet confirmed */
    MAX_FRAGMENT_HEAD = 11,
    YIELD_TICKS = 4 /* that the owned entity holds back after another had to wait */
};

static bool is_sending(const ent_transfers *transfers)
{
    return transfers->bytes.count > 0;
}

static void remove_transfer(ent_witness *witness, uint32_t index)
{
    ent_transfers *transfers = &witness->transfers;
    ent_transfer *transfer = &transfers->list.items[index];
    ent_heap_give(&witness->heap, transfer->mask, transfer->words * sizeof(uint64_t));
    memmove(transfer, transfer + 1, (--transfers->list.count - index) * sizeof *transfer);
}

void ent_transfers_fini(ent_witness *witness)
{
    while (witness->transfers.list.count)
        remove_transfer(witness, 0);
    ENT_RELEASE(&witness->heap, &witness->transfers.list);
    ENT_RELEASE(&witness->heap, &witness->transfers.bytes);
}

bool ent_transfer_may_start(ent_build *build, bool is_owned)
{
    ent_transfers *transfers = &build->witness->transfers;
    bool is_free = !is_sending(transfers) && transfers->list.count < MAX_TRANSFERS;
    if (is_owned)
        return is_free && (!transfers->contested_tick ||
                           build->tick - transfers->contested_tick > YIELD_TICKS);
    transfers->contested_tick = is_free ? 0 : build->tick;
    return is_free;
}

bool ent_transfer_start(ent_build *build, ent_transfer transfer, const uint64_t *mask)
{
    ent_witness *witness = build->witness;
    ent_transfers *transfers = &witness->transfers;
    size_t mask_bytes = transfer.words * sizeof(uint64_t);
    if (!ENT_RESERVE_MORE(&witness->heap, &transfers->list, 1) ||
        (mask && !(transfer.mask = ent_heap_take(&witness->heap, mask_bytes))))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    if (mask)
        memcpy(transfer.mask, mask, mask_bytes);
    transfers->list.items[transfers->list.count++] = transfer;
    transfers->sent_bytes = 0;
    transfers->number_before = build->number_before;
    if (transfers->bytes.count <= witness->outbox.budget / 2)
        ent_transfer_continue(build);
    return true;
}

static bool send_fragment(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_transfers *transfers = &witness->transfers;
    uint32_t room = ent_outbox_next_size(&witness->outbox, 0);
    uint32_t left = transfers->bytes.count - transfers->sent_bytes;
    if (room <= 2 * MAX_FRAGMENT_HEAD)
        return false;
    uint32_t size = left < room - MAX_FRAGMENT_HEAD ? left : room - MAX_FRAGMENT_HEAD;

    uint8_t head[MAX_FRAGMENT_HEAD];
    ent_writer out = ent_writer_of(head, sizeof head);
    ent_write_byte(&out, transfers->sent_bytes ? ENT_MESSAGE_FRAGMENT : ENT_MESSAGE_FIRST_FRAGMENT);
    if (!transfers->sent_bytes) {
        ent_write_varint(&out, transfers->bytes.count);
        ent_write_uint(&out, transfers->number_before, 2);
    }
    ent_write_varint(&out, size);
    if (!ent_outbox_open(&witness->outbox, &build->worker->heap, ENT_LANE_RELIABLE, 0))
        return ent_witness_fail(witness, ENT_ERR_MEMORY);
    ent_outbox_append(&witness->outbox, head, ent_writer_size(&out));
    ent_outbox_append(&witness->outbox, transfers->bytes.items + transfers->sent_bytes, size);
    ent_outbox_close(&witness->outbox);
    transfers->sent_bytes += size;
    return true;
}

void ent_transfer_continue(ent_build *build)
{
    ent_witness *witness = build->witness;
    ent_transfers *transfers = &witness->transfers;
    if (!is_sending(transfers))
        return;
    ent_bundle_close(build);
    while (transfers->sent_bytes < transfers->bytes.count) {
        if (witness->status || !send_fragment(build))
            return;
    }
    transfers->bytes.count = 0;
    const ent_transfer *transfer = &transfers->list.items[transfers->list.count - 1];
    if (ent_alias_is_paired(witness, transfer->alias))
        ent_pair_of(witness, transfer->alias)->flags |= ENT_PAIR_TOLD;
    if (!witness->def.unreliable)
        ent_transfer_arrived(witness, 1);
}

void ent_transfer_restrict(ent_witness *witness, uint32_t alias, const uint64_t *allowed)
{
    ent_transfers *transfers = &witness->transfers;
    uint32_t newest = transfers->list.count - 1;
    const ent_transfer *transfer = &transfers->list.items[newest];
    if (!is_sending(transfers) || transfer->alias != alias)
        return;
    bool is_allowed = allowed != NULL;
    for (uint32_t i = 0; i < transfer->words && is_allowed; i++)
        is_allowed = !(transfer->mask[i] & ~allowed[i]);
    if (is_allowed)
        return;
    ent_pair *pair = ent_pair_of(witness, alias);
    for (uint32_t i = 0; i < transfer->words; i++)
        *ent_pair_pending(witness, alias, ent_pair_shape(witness, pair), i) |= transfer->mask[i];
    if (transfer->is_enter)
        ent_pair_owe_enter(witness, alias);
    ent_pair_clear(pair, ENT_PAIR_TRANSFER);
    transfers->bytes.count = 0;
    remove_transfer(witness, newest);
}

const ent_transfer *ent_transfer_of_alias(const ent_witness *witness, uint32_t alias)
{
    for (uint32_t i = 0; i < witness->transfers.list.count; i++) {
        if (witness->transfers.list.items[i].alias == alias)
            return &witness->transfers.list.items[i];
    }
    return NULL;
}

bool ent_transfer_may_undo(const ent_witness *witness, ent_id id, bool is_owned)
{
    for (uint32_t i = 0; i < witness->transfers.list.count; i++) {
        const ent_transfer *transfer = &witness->transfers.list.items[i];
        if (transfer->id == id || (is_owned && transfer->is_owned && transfer->is_enter))
            return true;
    }
    return false;
}

static void confirm(ent_witness *witness, const ent_transfer *transfer)
{
    if (transfer->alias == ENT_NO_ALIAS) {
        witness->phase = ENT_PHASE_PLAYING;
    } else if (ent_alias_is_paired(witness, transfer->alias)) {
        ent_pair_clear(ent_pair_of(witness, transfer->alias),
                       ENT_PAIR_TRANSFER | ENT_PAIR_UNCONFIRMED);
        for (uint32_t i = 0; i < transfer->words; i++)
            ent_pair_confirm(witness, transfer->alias, i, transfer->mask[i], transfer->tick);
    }
}

ent_status ent_transfer_arrived(ent_witness *witness, uint32_t count)
{
    ent_transfers *transfers = &witness->transfers;
    if (!count || count > transfers->list.count - is_sending(transfers))
        return ENT_ERR_MALFORMED;
    while (count--) {
        confirm(witness, &transfers->list.items[0]);
        remove_transfer(witness, 0);
    }
    witness->heard_tick = witness->sync->tick;
    return ENT_OK;
}
