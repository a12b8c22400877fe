/* Messages too large for a packet, which go in fragments on the reliable lane, one at a time. */
#ifndef ENT_LARGE_MESSAGE_H
#define ENT_LARGE_MESSAGE_H

#include "server/entity/shared_value.h"
#include "server/view/view.h"

/* A record, or with no alias the schema. */
typedef struct ent_large_message {
    ent_id id;
    uint64_t *mask; /* the aliasIDs in it, which go nowhere else until it has arrived */
    uint32_t words;
    uint16_t alias;
    bool is_enter, is_owned;
} ent_large_message;

/* A shared value, and where it goes among the message's own bytes. */
typedef struct ent_message_part {
    ent_shared_value *value;
    uint32_t at;
} ent_message_part;

/* Of the entries that have had to wait their turn, the one that has waited longest. */
typedef struct ent_large_claim {
    uint64_t tick; /* in which it last asked; zero if there is none */
    uint32_t alias;
    uint32_t wait; /* as of that tick */
} ent_large_claim;

typedef struct ent_large_messages {
    ENT_ARRAY(ent_large_message) list; /* oldest first */
    /* Those before `next_part` stay until their packets have been taken. */
    ENT_ARRAY(ent_message_part) parts;

    /* The newest, while some of it is unsent: */
    uint32_t size; /* zero when there is none */
    uint32_t sent_size;
    ent_buffer bytes;
    uint32_t next_byte, next_part, next_value_byte;
    uint16_t number_before; /* of the last bundle before its tick */

    bool was_owned; /* the newest was for the owned entity */
    ent_large_claim claim;
} ent_large_messages;

struct ent_sender;

/* Whether it is the turn of an entry that has waited that long. The longest wait goes first, except
 * that the owned entity may have every other turn. */
bool ent_large_take_turn(struct ent_sender *sender, uint32_t alias, uint32_t wait);

/* For an entry that has just been served. A claim that it did not renew has lapsed. */
static inline void ent_large_settle_claim(ent_large_messages *large, uint32_t alias, uint64_t tick)
{
    if (large->claim.alias == alias && large->claim.tick != tick)
        large->claim.tick = 0;
}

/* Start sending an update as the entry's record, or the schema. False if the witness has stopped.
 */
bool ent_large_start_record(struct ent_sender *sender, uint32_t alias, const ent_update *update);
bool ent_large_start_schema(struct ent_sender *sender, ent_bytes description);
/* Sends as much of it as the budget allows. */
void ent_large_continue(struct ent_sender *sender);
/* The same, if it is small beside the budget. */
void ent_large_hurry(struct ent_sender *sender);
/* Whether the class of its entry, which must be present, sees all of the message. */
bool ent_large_is_allowed(const struct ent_sender *sender, const ent_large_message *message);
/* Abandons it, if the view no longer allows all of it. */
void ent_large_restrict(struct ent_sender *sender);
/* At the start of a witness's turn: keeps the shared values that it has a use for. */
void ent_large_keep_values(ent_large_messages *large, ent_value_sharer *sharer, bool are_all_taken);

const ent_large_message *ent_large_of_alias(const ent_large_messages *large, uint32_t alias);
/* Whether a message could arrive late and undo an enter: one about the same entity under an
 * earlier alias, or one that gives the client another entity to look from. */
bool ent_large_may_undo(const ent_large_messages *large, ent_id id, bool is_main);
/* The client has assembled the oldest `count`. */
ent_status ent_large_arrived(ent_large_messages *large, ent_view *view, ent_heap *heap,
                             uint32_t count);

/* Forgets the messages, but not the values that untaken packets lie in. */
void ent_large_clear(ent_large_messages *large, ent_heap *heap);
void ent_large_fini(ent_large_messages *large, ent_heap *heap);

#endif
