/* The stalls workload: rare events that could hold one tick up. Each round has a new world. */
#include "bench.h"
#include "servers/party.h"
#include "variants.h"

#include <math.h>
#include <stdlib.h>

constexpr int LARGE_BYTES = 1 << 20;
constexpr int LARGE_CLIENTS = 500;
constexpr int DEATHS = 1000000;
constexpr int DEATHS_FIELD = 17000; /* in metres, which makes them as dense as plain's entities */
constexpr int TICKS_AFTER_DEATHS = 2000;

static double timed_tick(party *self)
{
    elapsed time = {}, start = stopwatch_start();
    party_serve(self);
    stopwatch_stop(start, &time);
    party_deliver(self);
    return time.cpu;
}

static double bytes_held(const ent_world *world)
{
    ent_world_memory use = ent_world_memory_use(world);
    return (double)(use.entities.bytes + use.values.bytes + use.sync.bytes + use.witnesses.bytes);
}

static void write_blob(party *self)
{
    rng random = {BENCH_SEED};
    uint64_t *words = allocate(LARGE_BYTES, 1);
    for (size_t i = 0; i < LARGE_BYTES / sizeof *words; i++)
        words[i] = rng_next(&random);
    require_ok(variants_hoard_set_blob(variants_hoard_from(self->hoard), words, LARGE_BYTES),
               "write a large value");
    free(words);
}

static void send_large_value(const bench *run)
{
    party self = party_create(LARGE_CLIENTS);
    double total = 0, worst = 0, most_held = 0;
    write_blob(&self);
    do {
        double seconds = timed_tick(&self);
        total += seconds;
        worst = fmax(worst, seconds);
        most_held = fmax(most_held, bytes_held(self.world));
    } while (self.sent.count);
    party_check(&self);
    party_destroy(&self);
    bench_report(run, "large", total);
    bench_report(run, "large_worst", worst);
    bench_report(run, "large_bytes", most_held);
}

static size_t count_seen(const party *self)
{
    return ent_world_entity_count(ent_replica_world(self->replicas[0]));
}

static void populate(party *self)
{
    rng random = {BENCH_SEED};
    for (uint32_t i = 0; i < DEATHS; i++) {
        variants_unit *born = present(variants_unit_create(self->world));
        ent_vec3 at = {};
        at.x = (rng_fraction(&random) - 0.5f) * DEATHS_FIELD;
        at.z = (rng_fraction(&random) - 0.5f) * DEATHS_FIELD;
        require_ok(variants_unit_set_position(born, at), "move");
    }
    party_settle(self);
}

static void destroy_a_million(const bench *run)
{
    party self = party_create(1);
    populate(&self);
    size_t seen_before = count_seen(&self);
    for (variants_unit *next = nullptr; (next = variants_unit_next(self.world, next)) != nullptr;)
        require_ok(variants_unit_destroy(next), "destroy an entity");
    double first = timed_tick(&self), later = 0;
    for (uint32_t i = 0; i < TICKS_AFTER_DEATHS; i++)
        later = fmax(later, timed_tick(&self));
    if (seen_before <= 1 || count_seen(&self) != 1)
        die("a client saw %zu entities, and has %zu left", seen_before, count_seen(&self));
    bench_report(run, "deaths_worst", fmax(first, later));
    bench_report(run, "deaths_later_worst", later);
    bench_report(run, "deaths_bytes", bytes_held(self.world));
    party_destroy(&self);
}

void run_stalls(const bench *self)
{
    for (uint32_t round = 0; round < self->rounds; round++) {
        if (bench_wants(self, "large"))
            send_large_value(self);
        if (bench_wants(self, "deaths"))
            destroy_a_million(self);
    }
}
