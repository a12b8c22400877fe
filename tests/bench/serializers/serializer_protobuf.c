/* protobuf-c: a message for each entity, packed straight into the buffer with no sizing pass, and
 * unpacked with a bump allocator. */
#include "bump.h"
#include "serializer.h"
#include "unit.pb-c.h"

#define FILL_NUMBER(bit, name, kind) \
    case bit:                        \
        message->has_##name = true;  \
        message->name = from->name;  \
        break;
#define FILL_TEXT(bit, name, kind)                                                        \
    case bit:                                                                             \
        message->has_##name = true;                                                       \
        message->name = (ProtobufCBinaryData){strlen(from->name), (uint8_t *)from->name}; \
        break;

static void fill(Pb__Unit *message, unit *from, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        switch (__builtin_ctz(mask)) {
            UNIT_NUMBERS(FILL_NUMBER)
            UNIT_TEXTS(FILL_TEXT)
        default:
            break;
        }
    }
}

/* A byte in front holds its size. */
static uint8_t *pack(const Pb__Unit *message, uint8_t *out)
{
    size_t size = pb__unit__pack(message, out + 1);
    *out = (uint8_t)size;
    return out + 1 + size;
}

#define STORE_NUMBER(bit, name, kind) \
    if (message->has_##name)          \
        to->name = (__typeof__(to->name))message->name;
#define STORE_TEXT(bit, name, kind) \
    if (message->has_##name)        \
        plain_store_text(to->name, (const char *)message->name.data, message->name.len);

static void store(unit *to, const Pb__Unit *message)
{
    UNIT_NUMBERS(STORE_NUMBER)
    UNIT_TEXTS(STORE_TEXT)
    if (message->has_pose && message->pose.len == sizeof to->pose)
        memcpy(&to->pose, message->pose.data, sizeof to->pose);
}

static size_t unpack_all(plain_world *self, const uint8_t *end)
{
    bump memory;
    ProtobufCAllocator allocator = {bump_allocate, bump_free, &memory};
    uint32_t next = 0;
    for (const uint8_t *in = self->buffer; in < end; in += 1 + *in, next++) {
        memory.used = 0;
        const Pb__Unit *message = pb__unit__unpack(&allocator, *in, in + 1);
        if (!message)
            die("protobuf-c could not unpack a message");
        store(plain_replica(self, message->has_entity ? message->entity : next), message);
    }
    return (size_t)(end - self->buffer);
}

static size_t send_delta(void *world)
{
    plain_world *self = world;
    uint8_t *out = self->buffer;
    for (uint32_t i = 0; i < self->changed_count; i++) {
        Pb__Unit message = PB__UNIT__INIT;
        message.has_entity = true;
        message.entity = self->changed[i];
        fill(&message, &self->sources[message.entity], self->dirty[message.entity]);
        self->dirty[message.entity] = 0;
        out = pack(&message, out);
    }
    self->changed_count = 0;
    return unpack_all(self, out);
}

static size_t send_snapshot(void *world)
{
    plain_world *self = world;
    uint8_t *out = self->buffer;
    Pb__Unit message = PB__UNIT__INIT;
    message.has_pose = true;
    for (unit *from = self->sources; from < self->sources + self->count; from++) {
        fill(&message, from, UINT32_MAX);
        message.pose = (ProtobufCBinaryData){sizeof from->pose, (uint8_t *)&from->pose};
        out = pack(&message, out);
    }
    return unpack_all(self, out);
}

const serializer protobuf_serializer = {"protobuf", plain_create,  plain_destroy,     plain_write,
                                        send_delta, send_snapshot, plain_read_replica};
