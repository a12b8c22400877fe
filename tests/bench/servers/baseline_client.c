/* Reads the baseline's bundles, to show that they say everything. It is never timed. */
#include "baseline.h"

#include "support.h"

#include <stdlib.h>

typedef struct known {
    uint32_t entity;
    unit_level level;
    unit values;
} known;

typedef struct client {
    ent_world *copies; /* what it held when it was last looked at */
    known *view;       /* sorted by entity */
    size_t count, capacity;
} client;

void *baseline_connect(const scene *source)
{
    (void)source;
    return allocate(1, sizeof(client));
}

void baseline_disconnect(void *state)
{
    client *self = state;
    ent_world_destroy(self->copies);
    free(self->view);
    free(self);
}

static void take(ent_packet *packet, void *value, size_t size)
{
    if (size > packet->size)
        die("a bundle of the baseline's ends too soon");
    memcpy(value, packet->bytes, size);
    packet->bytes += size;
    packet->size -= size;
}

static known *find(client *self, uint32_t entity, bool is_entering)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->view[middle].entity < entity)
            low = middle + 1;
        else
            high = middle;
    }
    if (is_entering == (low < self->count && self->view[low].entity == entity))
        die("the baseline lost track of entity %u", entity);
    if (is_entering) {
        self->view = reserve(self->view, &self->capacity, self->count + 1, sizeof *self->view);
        memmove(self->view + low + 1, self->view + low, (self->count++ - low) * sizeof *self->view);
        self->view[low] = (known){.entity = entity};
    }
    return &self->view[low];
}

static void read_record(client *self, ent_packet *packet)
{
    uint32_t entity, mask = 0;
    uint8_t flags;
    take(packet, &entity, sizeof entity);
    take(packet, &flags, sizeof flags);
    known *seen = find(self, entity, flags & RECORD_ENTER);
    seen->level = (unit_level)(flags & RECORD_LEVEL);
    if (flags & (RECORD_ENTER | RECORD_MOVE)) {
        baseline_pose pose;
        take(packet, &pose, sizeof pose);
        seen->values.pose =
            (unit_pose){(float)pose.x / STEPS_PER_METRE, (float)pose.y / STEPS_PER_METRE,
                        (float)pose.z / STEPS_PER_METRE, (float)pose.yaw / (float)STEPS_PER_TURN};
    }
    if (flags & RECORD_VALUES)
        take(packet, &mask, sizeof mask);
    for (; mask; mask &= mask - 1) {
        const unit_field *field = &unit_fields[__builtin_ctz(mask)];
        take(packet, (char *)&seen->values + field->offset, field->size);
    }
    if (flags & RECORD_LEAVE)
        memmove(seen, seen + 1, (size_t)(self->view + --self->count - seen) * sizeof *seen);
}

void baseline_receive(void *state, ent_packet packet)
{
    while (packet.size)
        read_record(state, &packet);
}

bool baseline_reply(void *state, ent_packet *packet)
{
    (void)state;
    (void)packet;
    return false;
}

/* Nothing is replaced in its scene, so ids follow the slots. */
void baseline_look(void *state, sightings *view)
{
    client *self = state;
    ent_world_destroy(self->copies);
    self->copies = unit_world_create((ent_world_def){});
    for (const known *seen = self->view; seen < self->view + self->count; seen++) {
        bool is_owned = seen->level == LEVEL_OWNER;
        sightings_add(view, (sighting){seen->entity + 1, is_owned, is_owned ? 0 : (int)seen->level,
                                       units_unit_entity(unit_spawn(self->copies, &seen->values))});
    }
}
