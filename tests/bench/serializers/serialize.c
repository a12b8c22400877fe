/* The delta and snapshot workloads. Values are written between the timed parts, so that each pass
 * has something new to carry, and every replica is compared after each round. */
#include "bench.h"
#include "serializer.h"

#include <stdlib.h>

enum {
    COUNT = BENCH_ENTITY_COUNT,
    MAX_SERIALIZERS = 5,
    LEAD_PASSES = 2, /* not timed: they bring the contender's data back into the caches */
    DELTA_PASSES = 32,
    SNAPSHOT_PASSES = 6
};

typedef struct exchange {
    const serializer *kind;
    void *state;
    size_t (*send)(void *state);
    rng random;
    unit *truth;
    unit_write *writes; /* of a whole round */
    size_t bytes;
    uint32_t passes;
    bool is_unchecked;
} exchange;

static void check_replicas(const exchange *self)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        unit replica = self->kind->read_replica(self->state, i);
        unit_pose got = replica.pose, want = self->truth[i].pose;
        const char *fault = unit_difference(&replica, &self->truth[i], UINT32_MAX);
        if (got.x != want.x || got.y != want.y || got.z != want.z || got.yaw != want.yaw)
            fault = "the pose";
        if (fault)
            die("%s: the replica of entity %u is wrong about %s", self->kind->name, i, fault);
    }
}

static double play(void *state)
{
    exchange *self = state;
    uint32_t write_count = unit_write_count(COUNT);
    elapsed lead = {}, time = {};
    for (size_t i = 0; i < LEAD_PASSES + self->passes; i++)
        unit_make_writes(self->truth, COUNT, &self->random, self->writes + i * write_count);
    for (size_t i = 0; i < LEAD_PASSES + self->passes; i++) {
        self->kind->write(self->state, self->writes + i * write_count, write_count);
        elapsed start = stopwatch_start();
        self->bytes = self->send(self->state);
        stopwatch_stop(start, i < LEAD_PASSES ? &lead : &time);
    }
    if (!self->is_unchecked)
        check_replicas(self);
    return time.cpu / self->passes;
}

static exchange open_exchange(const bench *run, const serializer *kind, bool is_delta)
{
    exchange self = {.kind = kind,
                     .send = is_delta ? kind->send_delta : kind->send_snapshot,
                     .passes = is_delta ? DELTA_PASSES : SNAPSHOT_PASSES,
                     .random = {BENCH_SEED},
                     .truth = allocate(COUNT, sizeof(unit)),
                     .is_unchecked = run->is_unchecked};
    for (unit *next = self.truth; next < self.truth + COUNT; next++) {
        unit_randomize(next, &self.random);
        next->pose.x = rng_fraction(&self.random) * 1000;
        next->pose.z = rng_fraction(&self.random) * 1000;
        next->pose.yaw = (float)rng_below(&self.random, 256) / 256;
    }
    self.writes =
        allocate((size_t)(LEAD_PASSES + self.passes) * unit_write_count(COUNT), sizeof(unit_write));
    self.state = kind->create(self.truth, COUNT);
    kind->send_snapshot(self.state);
    return self;
}

static void close_exchange(const bench *run, exchange *self)
{
    bench_report_as(run, self->kind->name, "bytes", (double)self->bytes);
    self->kind->destroy(self->state);
    free(self->truth);
    free(self->writes);
}

static void compete(const bench *self, bool is_delta)
{
    const serializer *const kinds[MAX_SERIALIZERS] = {&entdef_serializer, &memcpy_serializer,
                                                      &protobuf_serializer, &flatbuffers_serializer,
                                                      &verified_flatbuffers_serializer};
    exchange exchanges[MAX_SERIALIZERS];
    contender contenders[MAX_SERIALIZERS];
    size_t count = 0;
    for (size_t i = 0; i < MAX_SERIALIZERS; i++) {
        if (!bench_wants(self, kinds[i]->name) || (is_delta && !kinds[i]->send_delta))
            continue;
        exchanges[count] = open_exchange(self, kinds[i], is_delta);
        contenders[count] = (contender){kinds[i]->name, play, &exchanges[count]};
        count++;
    }
    bench_interleave(self, contenders, count);
    for (size_t i = 0; i < count; i++)
        close_exchange(self, &exchanges[i]);
}

void run_delta(const bench *self)
{
    compete(self, true);
}

void run_snapshot(const bench *self)
{
    compete(self, false);
}
