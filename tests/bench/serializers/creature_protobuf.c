/* protobuf-c in the message workload: packed with no sizing pass, and unpacked with a bump
 * allocator. */
#include "bump.h"
#include "creature.h"
#include "creature.pb-c.h"

enum {
    MAX_BUFFS = 16,
    MAX_TITLE_SIZE = 256,
    MAX_MESSAGE_BYTES = 1024 /* enough for that much */
};

/* Set up once, and filled for each creature. */
typedef struct draft {
    Pb__Creature message;
    Pb__Buff buffs[MAX_BUFFS], *pointers[MAX_BUFFS];
} draft;

#define FILL(component, name, type) message->name = from->name;
#define STORE(component, name, type) to->name = (type)message->name;

static void fill(draft *self, const creature *from)
{
    Pb__Creature *message = &self->message;
    if (from->buff_count > MAX_BUFFS || from->title_size > MAX_TITLE_SIZE)
        die("a creature is too large for protobuf-c's buffer");
    CREATURE_NUMBERS(FILL)
    message->casting_ends_at = from->casting_ends_at;
    message->casting_spell = from->casting_spell;
    message->casting_rank = from->casting_rank;
    message->name = (ProtobufCBinaryData){strlen(from->name), (uint8_t *)from->name};
    message->title = (ProtobufCBinaryData){from->title_size, (uint8_t *)from->title};
    message->position = (float *)from->position;
    message->rotation = (float *)from->rotation;
    message->n_buffs = from->buff_count;
    for (size_t i = 0; i < from->buff_count; i++) {
        self->buffs[i].key = from->buffs[i].key;
        self->buffs[i].stacks = from->buffs[i].stacks;
        self->buffs[i].power = from->buffs[i].power;
        self->buffs[i].ends_at = from->buffs[i].ends_at;
    }
}

static void store(creature *to, const Pb__Creature *message)
{
    if (!message || message->n_position != 3 || message->n_rotation != 4)
        die("protobuf-c could not unpack a creature");
    CREATURE_NUMBERS(STORE)
    to->casting_ends_at = message->casting_ends_at;
    to->casting_spell = (uint16_t)message->casting_spell;
    to->casting_rank = (uint8_t)message->casting_rank;
    creature_set_name(to, (const char *)message->name.data, message->name.len);
    creature_set_title(to, (const char *)message->title.data, message->title.len);
    memcpy(to->position, message->position, sizeof to->position);
    memcpy(to->rotation, message->rotation, sizeof to->rotation);
    creature_buff *out = creature_resize_buffs(to, message->n_buffs);
    for (size_t i = 0; i < message->n_buffs; i++) {
        const Pb__Buff *buff = message->buffs[i];
        out[i] = (creature_buff){buff->ends_at, (uint16_t)buff->key, (int16_t)buff->power,
                                 (uint8_t)buff->stacks};
    }
}

size_t creature_send_protobuf(const creature *sources, creature *replicas, size_t count)
{
    draft next = {.message = PB__CREATURE__INIT};
    for (size_t i = 0; i < MAX_BUFFS; i++)
        pb__buff__init(next.pointers[i] = &next.buffs[i]);
    next.message.buffs = next.pointers;
    next.message.n_position = 3;
    next.message.n_rotation = 4;
    bump memory;
    ProtobufCAllocator allocator = {bump_allocate, bump_free, &memory};
    uint8_t buffer[MAX_MESSAGE_BYTES];
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        fill(&next, &sources[i]);
        size_t size = pb__creature__pack(&next.message, buffer);
        memory.used = 0;
        store(&replicas[i], pb__creature__unpack(&allocator, size, buffer));
        bytes += size;
    }
    return bytes;
}
