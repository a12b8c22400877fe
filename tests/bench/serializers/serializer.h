/* What a contender in the delta and snapshot workloads provides: source entities, replicas of them,
 * and a reused buffer between the two. */
#ifndef BENCH_SERIALIZER_H
#define BENCH_SERIALIZER_H

#include "scene/unit.h"
#include "support.h"

#include <string.h>

enum {
    MAX_ENCODED_UNIT_SIZE = 256
};

typedef struct serializer {
    const char *name;
    /* The replicas start out blank. */
    void *(*create)(const unit *units, uint32_t count);
    void (*destroy)(void *state);
    /* Not timed. Stores the values, and marks them. */
    void (*write)(void *state, const unit_write *writes, uint32_t count);
    /* Timed. Each encodes, decodes into the replicas, and returns the bytes between. A delta also
     * clears the source's marks. */
    size_t (*send_delta)(void *state);
    size_t (*send_snapshot)(void *state);
    unit (*read_replica)(void *state, uint32_t entity);
} serializer;

extern const serializer entdef_serializer;
extern const serializer memcpy_serializer;
extern const serializer protobuf_serializer;
extern const serializer flatbuffers_serializer;
extern const serializer verified_flatbuffers_serializer;

/* The state of a peer that only serializes: plain structs, and change tracking written by hand. */
typedef struct plain_world {
    unit *sources, *replicas;
    uint32_t *dirty, *changed;
    uint32_t count, changed_count;
    uint8_t *buffer; /* MAX_ENCODED_UNIT_SIZE for each entity */
} plain_world;

void *plain_create(const unit *units, uint32_t count);
void plain_destroy(void *world);
void plain_write(void *world, const unit_write *writes, uint32_t count);
unit plain_read_replica(void *world, uint32_t entity);

/* These two fail on what does not fit, as a decoder must. */
static inline unit *plain_replica(plain_world *self, uint32_t entity)
{
    if (entity >= self->count)
        die("a delta names entity %u", entity);
    return &self->replicas[entity];
}

static inline void plain_store_text(char *field, const char *text, size_t size)
{
    if (size > UNIT_TEXT_SIZE)
        die("a text of %zu bytes arrived", size);
    memcpy(field, text, size);
    field[size] = 0;
}

#endif
