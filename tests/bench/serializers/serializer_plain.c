/* Plain structs with hand-written change tracking, and the contender that only copies them. */
#include "serializer.h"

#include <stdlib.h>

void *plain_create(const unit *units, uint32_t count)
{
    plain_world *self = allocate(1, sizeof *self);
    self->count = count;
    self->sources = memcpy(allocate(count, sizeof(unit)), units, count * sizeof(unit));
    self->replicas = allocate(count, sizeof(unit));
    self->dirty = allocate(count, sizeof *self->dirty);
    self->changed = allocate(count, sizeof *self->changed);
    self->buffer = allocate(count, MAX_ENCODED_UNIT_SIZE);
    return self;
}

void plain_destroy(void *world)
{
    plain_world *self = world;
    free(self->sources);
    free(self->replicas);
    free(self->dirty);
    free(self->changed);
    free(self->buffer);
    free(self);
}

void plain_write(void *world, const unit_write *writes, uint32_t count)
{
    plain_world *self = world;
    for (const unit_write *write = writes; write < writes + count; write++) {
        unit_apply(&self->sources[write->entity], write);
        if (!self->dirty[write->entity])
            self->changed[self->changed_count++] = write->entity;
        self->dirty[write->entity] |= 1u << write->bit;
    }
}

unit plain_read_replica(void *world, uint32_t entity)
{
    return *plain_replica(world, entity);
}

/* One call each way, for all the entities. */
static size_t copy_snapshot(void *world)
{
    plain_world *self = world;
    size_t size = self->count * sizeof(unit);
    keep(memcpy(self->buffer, self->sources, size));
    memcpy(self->replicas, self->buffer, size);
    return size;
}

const serializer memcpy_serializer = {"memcpy", plain_create,  plain_destroy,     plain_write,
                                      nullptr,  copy_snapshot, plain_read_replica};
