/* The baseline of `tick`: a careful server in plain C for this one entity. It keeps a scalar grid,
 * checks every pair's level at every tick, and encodes again for each observer. */
#include "baseline.h"

#include "scene/cast.h"

#include <stdlib.h>

#define CELL_SIZE (VIEW_RADIUS / 3)
#define LEAVE_RADIUS (VIEW_RADIUS + HYSTERESIS)

enum {
    COPY_SIZE = 16, /* a value is copied at this width, whatever its own */
    MAX_RECORD_SIZE = 4 + 1 + sizeof(baseline_pose) + 4 + sizeof(unit) + COPY_SIZE
};

/* What every pair reads, packed apart from the properties. */
typedef struct beacon {
    unit_pose pose;
    uint32_t dirty;
    uint32_t moved;   /* RECORD_MOVE, or zero */
    uint32_t seen_by; /* the last `visit` that found it in view */
} beacon;

typedef struct resident {
    float x, z;
    uint32_t entity;
} resident;

typedef struct pair {
    uint32_t entity;
    uint32_t pending; /* changed while it was too far to be sent */
    unit_level level;
} pair;

typedef struct observer {
    pair *pairs;
    size_t count, capacity;
    size_t bundle_at, bundle_size;
} observer;

typedef struct server {
    const scene *scene;
    unit_bits bits;
    scratch room;
    unit *units;
    beacon *beacons;
    observer *observers;
    uint32_t columns, visit;
    uint32_t *cell_starts;
    resident *residents; /* by cell, row after row */
    uint8_t *out;
    size_t out_size, out_capacity;
} server;

static void *create(const scene *start, const server_def *def, tape *replies)
{
    (void)def;
    (void)replies;
    server *self = allocate(1, sizeof *self);
    uint32_t count = start->def.entity_count;
    self->scene = start;
    self->bits = unit_bits_find();
    self->room = scratch_create();
    self->units = allocate(count, sizeof *self->units);
    self->beacons = allocate(count, sizeof *self->beacons);
    self->observers = allocate(start->observer_count, sizeof *self->observers);
    self->columns = (uint32_t)(start->side / CELL_SIZE) + 1;
    self->cell_starts = allocate((size_t)self->columns * self->columns + 1, sizeof(uint32_t));
    self->residents = allocate(count, sizeof *self->residents);
    return self;
}

static void destroy(void *state)
{
    server *self = state;
    for (uint32_t i = 0; i < self->scene->observer_count; i++)
        free(self->observers[i].pairs);
    scratch_destroy(&self->room);
    free(self->units);
    free(self->beacons);
    free(self->observers);
    free(self->cell_starts);
    free(self->residents);
    free(self->out);
    free(self);
}

static void write_field(server *self, const operation *write, uint32_t schema_bit)
{
    uint32_t bit = self->bits.of[schema_bit];
    const ent_type *type = role_property(self->scene->roles.items, schema_bit)->type;
    char *field = (char *)&self->units[write->slot] + unit_fields[bit].offset;
    const void *value = write->kind == OP_SPAWN
                            ? value_make(&self->room, type, spawn_seed(write, schema_bit), nullptr)
                            : value_make(&self->room, type, write->seed, field);
    memcpy(field, value, unit_fields[bit].size);
    self->beacons[write->slot].dirty |= 1u << bit;
}

static void apply(void *state, const scene_tick *tick)
{
    server *self = state;
    bit_list filled = self->scene->roles.items->filled;
    for (size_t i = 0; i < tick->writes.count; i++) {
        const operation *write = &tick->writes.items[i];
        if (write->kind == OP_WRITE) {
            write_field(self, write, write->index);
            continue;
        }
        for (uint32_t field = 0; field < filled.count && write->kind == OP_SPAWN; field++)
            write_field(self, write, filled.bits[field]);
        self->beacons[write->slot].pose = unit_pose_after(write);
        self->beacons[write->slot].moved = RECORD_MOVE;
    }
}

static uint32_t column_of(const server *self, float coordinate)
{
    int32_t column = (int32_t)(coordinate * (1 / CELL_SIZE)), last = (int32_t)self->columns - 1;
    return (uint32_t)(column < 0 ? 0 : column > last ? last : column);
}

static uint32_t cell_of(const server *self, const unit_pose *pose)
{
    return column_of(self, pose->z) * self->columns + column_of(self, pose->x);
}

/* A counting sort, after which the cells of one row are one run of memory. */
static void fill_grid(server *self)
{
    size_t cells = (size_t)self->columns * self->columns;
    memset(self->cell_starts, 0, (cells + 1) * sizeof *self->cell_starts);
    for (uint32_t i = 0; i < self->scene->def.entity_count; i++)
        self->cell_starts[cell_of(self, &self->beacons[i].pose)]++;
    for (size_t cell = 0; cell < cells; cell++)
        self->cell_starts[cell + 1] += self->cell_starts[cell];
    for (uint32_t i = 0; i < self->scene->def.entity_count; i++) {
        const unit_pose *pose = &self->beacons[i].pose;
        self->residents[--self->cell_starts[cell_of(self, pose)]] = (resident){pose->x, pose->z, i};
    }
}

static inline uint8_t *put(uint8_t *out, const void *bytes, size_t size)
{
    memcpy(out, bytes, size);
    return out + size;
}

static inline int32_t to_steps(float metres)
{
    return (int32_t)(metres * STEPS_PER_METRE + __builtin_copysignf(0.5f, metres));
}

static inline uint8_t *put_record(const server *self, uint8_t *out, uint32_t entity, uint32_t flags,
                                  uint32_t mask)
{
    out = put(out, &entity, sizeof entity);
    *out++ = (uint8_t)(flags | (mask ? RECORD_VALUES : 0));
    if (flags & (RECORD_ENTER | RECORD_MOVE)) {
        const unit_pose *pose = &self->beacons[entity].pose;
        *(baseline_pose *)out =
            (baseline_pose){to_steps(pose->x), to_steps(pose->y), to_steps(pose->z),
                            (uint8_t)(pose->yaw * (float)STEPS_PER_TURN + 0.5f)};
        out += sizeof(baseline_pose);
    }
    if (mask)
        out = put(out, &mask, sizeof mask);
    for (const char *values = (const char *)&self->units[entity]; mask; mask &= mask - 1) {
        const unit_field *field = &unit_fields[__builtin_ctz(mask)];
        memcpy(out, values + field->offset, COPY_SIZE);
        out += field->size;
    }
    return out;
}

static uint8_t *room_for(server *self, size_t records)
{
    size_t size = self->out_size + records * MAX_RECORD_SIZE;
    self->out = reserve(self->out, &self->out_capacity, size, 1);
    return self->out + self->out_size;
}

/* Those in view leave, change level, catch up, or report what has changed. */
static void update_pairs(server *self, observer *viewer, unit_pose eye)
{
    uint8_t *out = room_for(self, viewer->count);
    beacon *beacons = self->beacons;
    pair *end = viewer->pairs + viewer->count;
    for (pair *seen = viewer->pairs; seen < end;) {
        beacon *subject = &beacons[seen->entity];
        float distance2 = unit_distance2(&eye, &subject->pose);
        if (distance2 > LEAVE_RADIUS * LEAVE_RADIUS) {
            out = put_record(self, out, seen->entity, RECORD_LEAVE, 0);
            *seen = *--end;
            continue;
        }
        subject->seen_by = self->visit;
        unit_level was = seen->level;
        unit_level level = was == LEVEL_OWNER ? was : unit_level_at(was, distance2);
        uint32_t pending = seen->pending | subject->dirty, due = pending & unit_level_mask(level);
        seen->pending = pending ^ due;
        seen->level = level;
        if (due | subject->moved | (level ^ was))
            out = put_record(self, out, seen->entity, level | subject->moved, due);
        seen++;
    }
    viewer->count = (size_t)(end - viewer->pairs);
    self->out_size = (size_t)(out - self->out);
}

static void enter(server *self, observer *viewer, uint32_t entity, unit_level level)
{
    uint32_t mask = unit_level_mask(level);
    viewer->pairs = reserve(viewer->pairs, &viewer->capacity, viewer->count + 1, sizeof(pair));
    viewer->pairs[viewer->count++] = (pair){entity, ~mask, level};
    uint8_t *out = put_record(self, room_for(self, 1), entity, level | RECORD_ENTER, mask);
    self->out_size = (size_t)(out - self->out);
}

static void find_newcomers(server *self, observer *viewer, uint32_t owned, unit_pose eye)
{
    uint32_t left = column_of(self, eye.x - VIEW_RADIUS), visit = self->visit;
    uint32_t right = column_of(self, eye.x + VIEW_RADIUS);
    uint32_t last_row = column_of(self, eye.z + VIEW_RADIUS);
    const beacon *beacons = self->beacons;
    for (size_t row = column_of(self, eye.z - VIEW_RADIUS); row <= last_row; row++) {
        const uint32_t *starts = self->cell_starts + row * self->columns;
        const resident *end = self->residents + starts[right + 1];
        for (const resident *next = self->residents + starts[left]; next < end; next++) {
            float distance2 = unit_distance2(&eye, &(unit_pose){.x = next->x, .z = next->z});
            /* One branch, which is rarely taken, in place of two that are hard to predict. */
            int is_in_range = distance2 <= VIEW_RADIUS * VIEW_RADIUS;
            int is_new = beacons[next->entity].seen_by != visit;
            if (is_in_range + is_new == 2)
                enter(self, viewer, next->entity,
                      next->entity == owned ? LEVEL_OWNER : unit_level_at(LEVEL_FAR, distance2));
        }
    }
}

static void build_bundle(server *self, observer *viewer, uint32_t owned)
{
    self->visit++;
    viewer->bundle_at = self->out_size;
    update_pairs(self, viewer, self->beacons[owned].pose);
    find_newcomers(self, viewer, owned, self->beacons[owned].pose);
    viewer->bundle_size = self->out_size - viewer->bundle_at;
}

static void tick(void *state, const scene_tick *requests, parcels *out)
{
    (void)requests;
    server *self = state;
    uint32_t stride = scene_owned(self->scene, 1);
    fill_grid(self);
    self->out_size = 0;
    /* In the grid's order, so that neighbours find the same entities in the cache. */
    for (uint32_t i = 0; i < self->scene->def.entity_count; i++) {
        uint32_t entity = self->residents[i].entity;
        if (entity % stride == 0)
            build_bundle(self, &self->observers[entity / stride], entity);
    }
    for (uint32_t i = 0; i < self->scene->def.entity_count; i++)
        self->beacons[i].dirty = self->beacons[i].moved = 0;
    for (uint32_t i = 0; i < self->scene->observer_count; i++) {
        const observer *viewer = &self->observers[i];
        ent_packet bundle = {self->out + viewer->bundle_at, viewer->bundle_size, ENT_LANE_RELIABLE};
        if (bundle.size)
            parcels_add(out, i, bundle);
    }
}

const server_kind baseline_server = {
    create,           destroy,        apply,         tick,   baseline_connect, baseline_disconnect,
    baseline_receive, baseline_reply, baseline_look, nullptr};
