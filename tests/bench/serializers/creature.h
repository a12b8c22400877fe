/* What other clients see of game.def's Creature, as a game without entdef would hold it; and the
 * peers of the message workload, which send it. */
#ifndef BENCH_CREATURE_H
#define BENCH_CREATURE_H

#include "support.h"

#include <string.h>

/* X(component, name, type) */
// clang-format off
#define CREATURE_NUMBERS(X) \
    X(Identity, guild, uint64_t) X(Identity, model, uint32_t) X(Identity, scale, float) \
    X(Identity, level, uint16_t) X(Identity, faction, uint8_t) \
    X(Health, hp, int32_t) X(Health, max_hp, int32_t) X(Health, shield, int32_t) \
    X(Health, mana, int32_t) X(Health, max_mana, int32_t) X(Health, wounds, uint8_t) \
    X(Combat, target, uint64_t) X(Combat, speed, float) X(Combat, threat, uint16_t) \
    X(Combat, stance, uint8_t) X(Combat, is_flagged, uint8_t) \
    X(Looks, head, uint32_t) X(Looks, chest, uint32_t) X(Looks, legs, uint32_t) \
    X(Looks, main_hand, uint32_t) X(Looks, off_hand, uint32_t) X(Looks, hair, uint16_t) \
    X(Looks, dye, uint16_t) X(Looks, skin, uint8_t) X(Looks, emote, uint8_t)
// clang-format on
#define CREATURE_MEMBER(component, name, type) type name;

enum {
    CREATURE_NAME_SIZE = 16
};

typedef struct creature_buff {
    uint32_t ends_at;
    uint16_t key;
    int16_t power;
    uint8_t stacks;
} creature_buff;

/* The title and the buffs have no bound, so they are on the heap, and keep their room. */
typedef struct creature {
    CREATURE_NUMBERS(CREATURE_MEMBER)
    uint32_t casting_ends_at;
    uint16_t casting_spell;
    uint8_t casting_rank;
    float position[3], rotation[4];
    char name[CREATURE_NAME_SIZE + 1];
    char *title;
    creature_buff *buffs;
    size_t title_size, title_capacity, buff_count, buff_capacity;
} creature;

static inline void creature_set_name(creature *self, const char *chars, size_t size)
{
    if (size > CREATURE_NAME_SIZE)
        die("a name of %zu bytes arrived", size);
    memcpy(self->name, chars, size);
    self->name[size] = 0;
}

static inline void creature_set_title(creature *self, const char *chars, size_t size)
{
    if (size >= self->title_capacity)
        self->title = (char *)reserve(self->title, &self->title_capacity, size + 1, 1);
    memcpy(self->title, chars, size);
    self->title[size] = 0;
    self->title_size = size;
}

/* Returns the buffs, to be filled in. */
static inline creature_buff *creature_resize_buffs(creature *self, size_t count)
{
    if (count > self->buff_capacity)
        self->buffs =
            (creature_buff *)reserve(self->buffs, &self->buff_capacity, count, sizeof *self->buffs);
    self->buff_count = count;
    return self->buffs;
}

/* Each encodes one message for each source, decodes it into its replica, and returns the bytes. */
typedef size_t creature_sender(const creature *sources, creature *replicas, size_t count);
creature_sender creature_send_protobuf, creature_send_flatbuffers,
    creature_send_flatbuffers_verified;

#endif
