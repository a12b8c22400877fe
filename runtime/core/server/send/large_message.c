/* Builds a large message from its own bytes and shared values, and sends it in fragments. */
#include "large_message.h"

#include "sender.h"

enum {
    MAX_MESSAGES = 64, /* sent, and not yet confirmed */
    MAX_FRAGMENT_HEAD = 11,
    OWN_VALUE_BYTES = 1024,                       /* a larger value is shared */
    MAX_START_BYTES = 64 + ENT_MAX_PROPERTIES / 8 /* of a record, before its values */
};

static void remove_message(ent_large_messages *large, ent_heap *heap, uint32_t index)
{
    ent_large_message *message = &large->list.items[index];
    ent_heap_give(heap, message->mask, message->words * sizeof(uint64_t));
    memmove(message, message + 1, (--large->list.count - index) * sizeof *message);
}

static void stop_sending(ent_large_messages *large)
{
    large->size = large->bytes.count = 0;
    large->next_part = large->parts.count;
}

void ent_large_clear(ent_large_messages *large, ent_heap *heap)
{
    while (large->list.count)
        remove_message(large, heap, 0);
    stop_sending(large);
    ENT_RELEASE(heap, &large->list);
    ENT_RELEASE(heap, &large->bytes);
}

void ent_large_fini(ent_large_messages *large, ent_heap *heap)
{
    ent_large_clear(large, heap);
    ENT_RELEASE(heap, &large->parts);
}

void ent_large_keep_values(ent_large_messages *large, ent_value_sharer *sharer, bool are_all_taken)
{
    if (are_all_taken) {
        large->parts.count -= large->next_part;
        memmove(large->parts.items, large->parts.items + large->next_part,
                large->parts.count * sizeof(ent_message_part));
        large->next_part = 0;
    }
    for (uint32_t i = 0; i < large->parts.count; i++)
        ent_value_is_needed(sharer, large->parts.items[i].value);
}

/* ---- Starting ---- */

static bool has_better_claim(const ent_sender *sender, uint32_t alias, uint32_t wait)
{
    const ent_large_claim *claim = &sender->large->claim;
    const ent_view *view = sender->view;
    return claim->tick && claim->alias != alias && ent_alias_is_present(view, claim->alias) &&
           ent_page_of(view, claim->alias)->irregular & ent_alias_bit(claim->alias) &&
           claim->wait + (sender->tick - claim->tick) > wait;
}

bool ent_large_take_turn(ent_sender *sender, uint32_t alias, uint32_t wait)
{
    ent_large_messages *large = sender->large;
    bool is_owned = alias == sender->view->main_alias;
    wait = is_owned && !large->was_owned ? UINT32_MAX : wait < INT32_MAX ? wait : INT32_MAX;
    if (has_better_claim(sender, alias, wait))
        return false;
    bool is_free = !large->size && large->list.count < MAX_MESSAGES;
    large->claim = (ent_large_claim){is_free ? 0 : sender->tick, alias, wait};
    large->was_owned = is_free ? is_owned : large->was_owned;
    return is_free;
}

/* Room after the message's own bytes; `keep` adds what was written there. */
static ent_writer open_room(ent_sender *sender, size_t size)
{
    ent_buffer *bytes = &sender->large->bytes;
    if (ENT_RESERVE_MORE(sender->heap, bytes, size))
        return ent_writer_of(bytes->items + bytes->count, size);
    ent_sender_fail(sender, ENT_ERR_MEMORY);
    return (ent_writer){.status = ENT_ERR_MEMORY};
}

static void keep(ent_large_messages *large, const ent_writer *out)
{
    ENT_ASSERT(!out->status);
    large->bytes.count += (uint32_t)ent_writer_size(out);
}

static bool add_part(ent_sender *sender, ent_shared_value *value)
{
    ent_large_messages *large = sender->large;
    if (!value || !ENT_RESERVE_MORE(sender->heap, &large->parts, 1))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    large->parts.items[large->parts.count++] = (ent_message_part){value, large->bytes.count};
    return true;
}

static bool add_value(ent_sender *sender, const ent_update *update, uint32_t alias)
{
    ent_writer out = open_room(sender, OWN_VALUE_BYTES);
    if (out.status)
        return false;
    ent_write_update_value(&out, update, alias);
    if (out.status)
        return add_part(sender, ent_share_property(&sender->sharer, update, alias,
                                                   sender->def->max_packet_bytes));
    keep(sender->large, &out);
    return true;
}

static bool encode_record(ent_sender *sender, const ent_large_message *message,
                          const ent_update *update)
{
    ent_header_values values;
    ent_writer out = open_room(sender, MAX_START_BYTES);
    if (out.status)
        return false;
    ent_encode_header_values(&values, update);
    ent_write_byte(&out, ENT_MESSAGE_BUNDLE);
    ent_write_varint(&out, sender->client_tick);
    if (message->is_enter) {
        out.at = ent_put_enter_head(out.at, message->alias, message->is_owned);
        ent_write_identity(&out, update->source->entity);
    } else {
        out.at = ent_put_alias(out.at, message->alias);
    }
    ent_write_update_start(&out, update, &values);
    keep(sender->large, &out);
    for (uint32_t i = 0; i < update->listed_count; i++) {
        if (!add_value(sender, update, update->listed[i]))
            return false;
    }
    if ((out = open_room(sender, values.size + 2u)).status)
        return false;
    ent_write_bytes(&out, values.bytes, values.size);
    ent_write_byte(&out, ENT_RECORD_ESCAPE);
    ent_write_byte(&out, ENT_RECORD_END);
    keep(sender->large, &out);
    return true;
}

/* The message's bytes and parts are in place. */
static bool start(ent_sender *sender)
{
    ent_large_messages *large = sender->large;
    uint64_t size = large->bytes.count;
    for (uint32_t i = large->next_part; i < large->parts.count; i++)
        size += large->parts.items[i].value->size;
    if (size > INT32_MAX)
        return ent_sender_fail(sender, ENT_ERR_LIMIT);
    large->size = (uint32_t)size;
    large->sent_size = large->next_byte = large->next_value_byte = 0;
    large->number_before = sender->number_before;
    return true;
}

static ent_large_message *add_message(ent_sender *sender, ent_large_message message)
{
    ent_large_messages *large = sender->large;
    size_t mask_bytes = message.words * sizeof(uint64_t);
    if (!ENT_RESERVE_MORE(sender->heap, &large->list, 1) ||
        !(message.mask = ent_heap_take(sender->heap, mask_bytes))) {
        ent_sender_fail(sender, ENT_ERR_MEMORY);
        return NULL;
    }
    memset(message.mask, 0, mask_bytes);
    large->list.items[large->list.count] = message;
    return &large->list.items[large->list.count++];
}

bool ent_large_start_record(ent_sender *sender, uint32_t alias, const ent_update *update)
{
    const ent_sync_type *type = update->type;
    const ent_view_page *page = ent_page_of(sender->view, alias);
    ent_large_message *message = add_message(
        sender, (ent_large_message){.id = update->source->entity->id,
                                    .words = ent_mask_words(type->field_count),
                                    .alias = (uint16_t)alias,
                                    .is_enter = update->wait == ENT_NEVER_SENT,
                                    .is_owned = ent_page_class(page, alias % ENT_PAGE_ENTRIES) ==
                                                ENT_OWNER_CLASS});
    if (!message)
        return false;
    for (uint32_t i = 0; i < update->listed_count; i++)
        ent_mask_add(message->mask, update->listed[i]);
    for (uint32_t rest = update->header_fields; rest; rest &= rest - 1)
        ent_mask_add(message->mask,
                     ent_field_alias(type, type->header_fields[ent_lowest_bit(rest)]));
    if (!encode_record(sender, message, update) || !start(sender))
        return false;
    if (sender->traffic.is_on)
        ent_traffic_count(&sender->traffic, &sender->sharer, update, sender->large->size);
    return true;
}

bool ent_large_start_schema(ent_sender *sender, ent_bytes description)
{
    bool is_shared = description.size > OWN_VALUE_BYTES;
    ent_writer out = open_room(sender, 1 + OWN_VALUE_BYTES);
    if (out.status || !add_message(sender, (ent_large_message){.words = 1, .alias = ENT_NO_ALIAS}))
        return false;
    ent_write_byte(&out, ENT_MESSAGE_SCHEMA);
    ent_write_bytes(&out, description.data, is_shared ? 0 : description.size);
    keep(sender->large, &out);
    if (is_shared &&
        !add_part(sender, ent_share_description(&sender->sharer, description,
                                                sender->def->max_packet_bytes, sender->tick)))
        return false;
    return start(sender);
}

/* ---- Sending ---- */

/* The shared value that the next byte is of, or NULL. */
static const ent_shared_value *next_value(const ent_large_messages *large)
{
    bool is_at_part = large->next_part < large->parts.count &&
                      large->parts.items[large->next_part].at == large->next_byte;
    return is_at_part ? large->parts.items[large->next_part].value : NULL;
}

/* The next bytes that lie together. */
static ent_bytes next_piece(const ent_large_messages *large)
{
    const ent_shared_value *value = next_value(large);
    if (value) {
        ent_value_frame frame = ent_value_frame_at(value, large->next_value_byte);
        uint32_t start = frame.head_size + frame.skipped;
        return ent_bytes_of(frame.packet + start, frame.packet_size - start);
    }
    uint32_t end = large->next_part < large->parts.count ? large->parts.items[large->next_part].at
                                                         : large->bytes.count;
    return ent_bytes_of(large->bytes.items + large->next_byte, end - large->next_byte);
}

static void advance(ent_large_messages *large, uint32_t size)
{
    const ent_shared_value *value = next_value(large);
    large->sent_size += size;
    if (!value) {
        large->next_byte += size;
    } else if ((large->next_value_byte += size) == value->size) {
        large->next_value_byte = 0;
        large->next_part++;
    }
}

/* A fragment of a shared value goes from where it lies, if all of it is next and fits. */
static bool send_shared_fragment(ent_sender *sender, uint32_t room)
{
    ent_large_messages *large = sender->large;
    const ent_shared_value *value = next_value(large);
    if (!value)
        return false;
    ent_value_frame frame = ent_value_frame_at(value, large->next_value_byte);
    if (frame.skipped || frame.packet_size > room)
        return false;
    if (!ent_outbox_add_elsewhere(sender->outbox, sender->scratch_heap, frame.packet,
                                  frame.packet_size))
        ent_sender_fail(sender, ENT_ERR_MEMORY);
    advance(large, frame.packet_size - frame.head_size);
    return true;
}

static bool send_fragment(ent_sender *sender)
{
    ent_large_messages *large = sender->large;
    uint32_t room = ent_outbox_next_size(sender->outbox, 0);
    if (send_shared_fragment(sender, room))
        return true;
    if (room <= 2 * MAX_FRAGMENT_HEAD)
        return false;
    ent_bytes piece = next_piece(large);
    uint32_t size = piece.size < room - MAX_FRAGMENT_HEAD ? piece.size : room - MAX_FRAGMENT_HEAD;

    uint8_t head[MAX_FRAGMENT_HEAD];
    ent_writer out = ent_writer_of(head, sizeof head);
    ent_write_byte(&out, large->sent_size ? ENT_MESSAGE_FRAGMENT : ENT_MESSAGE_FIRST_FRAGMENT);
    if (!large->sent_size) {
        ent_write_varint(&out, large->size);
        ent_write_uint(&out, large->number_before, 2);
    }
    ent_write_varint(&out, size);
    if (!ent_outbox_open(sender->outbox, sender->scratch_heap, ENT_LANE_RELIABLE, 0))
        return ent_sender_fail(sender, ENT_ERR_MEMORY);
    ent_outbox_append(sender->outbox, head, ent_writer_size(&out));
    ent_outbox_append(sender->outbox, piece.data, size);
    ent_outbox_close(sender->outbox);
    advance(large, size);
    return true;
}

void ent_large_continue(ent_sender *sender)
{
    ent_large_messages *large = sender->large;
    if (!large->size || *sender->status)
        return;
    ent_bundle_close(sender);
    while (large->sent_size < large->size) {
        if (*sender->status || !send_fragment(sender))
            return;
    }
    stop_sending(large);
    uint32_t alias = large->list.items[large->list.count - 1].alias;
    if (ent_alias_is_present(sender->view, alias))
        ent_entry_of(sender->view, alias)->flags |= ENT_ENTRY_TOLD;
    if (!sender->def->unreliable)
        ent_large_arrived(large, sender->view, sender->heap, 1);
}

void ent_large_hurry(ent_sender *sender)
{
    if (sender->large->size <= sender->outbox->budget / 2)
        ent_large_continue(sender);
}

/* ---- Ending ---- */

/* Whether the entry for which the message was made is still waiting for it. */
static bool is_awaited(const ent_view *view, const ent_large_message *message)
{
    uint32_t flag = message->is_enter ? ENT_ENTRY_LARGE_ENTER : ENT_ENTRY_EXTRA;
    return ent_alias_is_present(view, message->alias) &&
           ent_entry_of(view, message->alias)->flags & flag;
}

bool ent_large_is_allowed(const ent_sender *sender, const ent_large_message *message)
{
    const ent_view *view = sender->view;
    const ent_sync_table *table = sender->table;
    uint32_t class_number =
        ent_page_class(ent_page_of(view, message->alias), message->alias % ENT_PAGE_ENTRIES);
    const ent_sync_entity *source = &table->entities[ent_entry_index(view, message->alias)];
    const uint64_t *allowed = ent_sync_type_of(table, source)->classes[class_number].mask;
    for (uint32_t i = 0; i < message->words; i++) {
        if (message->mask[i] & ~allowed[i])
            return false;
    }
    return true;
}

static void owe_again(ent_view *view, const ent_large_message *message, uint64_t tick)
{
    if (message->is_enter) {
        ent_entry_owe_enter(view, message->alias, tick);
        return;
    }
    for (ent_bits it = ent_bits_of(message->mask, message->words); ent_bits_next(&it);)
        view->extras.items[message->alias]->since[it.bit] = 0;
}

void ent_large_restrict(ent_sender *sender)
{
    ent_large_messages *large = sender->large;
    uint32_t newest = large->list.count - 1;
    const ent_large_message *message = &large->list.items[newest];
    if (is_awaited(sender->view, message)) {
        if (ent_large_is_allowed(sender, message))
            return;
        owe_again(sender->view, message, sender->tick);
    }
    stop_sending(large);
    remove_message(large, sender->heap, newest);
}

const ent_large_message *ent_large_of_alias(const ent_large_messages *large, uint32_t alias)
{
    for (uint32_t i = 0; i < large->list.count; i++) {
        if (large->list.items[i].alias == alias)
            return &large->list.items[i];
    }
    return NULL;
}

bool ent_large_may_undo(const ent_large_messages *large, ent_id id, bool is_main)
{
    for (uint32_t i = 0; i < large->list.count; i++) {
        const ent_large_message *message = &large->list.items[i];
        if (message->id == id || (is_main && message->is_owned && message->is_enter))
            return true;
    }
    return false;
}

ent_status ent_large_arrived(ent_large_messages *large, ent_view *view, ent_heap *heap,
                             uint32_t count)
{
    if (!count || count > large->list.count - (large->size != 0))
        return ENT_ERR_MALFORMED;
    while (count--) {
        const ent_large_message *message = &large->list.items[0];
        if (message->is_enter && is_awaited(view, message)) {
            ent_entry_of(view, message->alias)->flags ^= ENT_ENTRY_LARGE_ENTER;
            ent_sent_arrived(view, ENT_SENT_ENTER, message->alias);
        }
        remove_message(large, heap, 0);
    }
    return ENT_OK;
}
