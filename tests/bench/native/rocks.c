/* The rocks workload: the bytes for each body and tick that one client gets of 250 tumbling bodies,
 * on a stream and with the game's round trip and loss. Every byte of every packet counts. */
#include "rocks.h"
#include "bench.h"
#include "random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int BODIES = 250;
constexpr int TICKS_PER_SECOND = 30;
constexpr int LEAD_TICKS = 60;
constexpr int ROUND_TICKS = 900;
constexpr int DOWN_TICKS = 1;
constexpr int UP_TICKS = 2;
constexpr int LOSS_PERCENT = 2; /* each way */
constexpr int PACKET_BYTES = 1200;
constexpr int MOST_PACKETS = 32; /* in a tick */

static const double sphere_radius = 31, body_radius = 1, push = 4; /* in metres and seconds */

typedef struct body {
    double at[3], speed[3], turn[4], spin[3];
    rocks_rock *rock;
} body;

/* The packets of one tick, on their way. */
typedef struct flight {
    uint32_t count;
    size_t sizes[MOST_PACKETS];
    uint8_t bytes[MOST_PACKETS][PACKET_BYTES];
} flight;

typedef struct field {
    rng random, loss;
    bool is_lossy;
    uint64_t tick;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    body bodies[BODIES];
    flight down[DOWN_TICKS + 1], up[UP_TICKS + 1];
} field;

/* ---- Physics ---- */

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void any_vector(rng *random, double *vector, double length)
{
    do {
        for (int i = 0; i < 3; i++)
            vector[i] = 2 * rng_fraction(random) - 1;
    } while (dot(vector, vector) > 1 || dot(vector, vector) < 1e-3);
    double scale = length / sqrt(dot(vector, vector));
    for (int i = 0; i < 3; i++)
        vector[i] *= scale;
}

/* By the vector's length in radians, about it. */
static void rotate(double *turn, const double *by, double share)
{
    double angle = sqrt(dot(by, by)), sine = angle > 0 ? sin(angle * share / 2) / angle : 0;
    double axis[3] = {by[0] * sine, by[1] * sine, by[2] * sine}, cosine = cos(angle * share / 2),
           old[4];
    memcpy(old, turn, sizeof old);
    for (int i = 0; i < 3; i++)
        turn[i] = cosine * old[i] + old[3] * axis[i] + axis[(i + 1) % 3] * old[(i + 2) % 3] -
                  axis[(i + 2) % 3] * old[(i + 1) % 3];
    turn[3] = cosine * old[3] - dot(axis, old);
}

static void any_spin(rng *random, body *self)
{
    any_vector(random, self->spin, rng_fraction(random) * atan(1));
}

/* Equal masses, and no loss of energy. Each leaves with a new spin. */
static void collide(rng *random, body *a, body *b)
{
    double apart[3], closing[3];
    for (int i = 0; i < 3; i++) {
        apart[i] = b->at[i] - a->at[i];
        closing[i] = a->speed[i] - b->speed[i];
    }
    if (dot(apart, apart) >= 4 * body_radius * body_radius || dot(closing, apart) <= 0)
        return;
    double share = dot(closing, apart) / dot(apart, apart);
    for (int i = 0; i < 3; i++) {
        a->speed[i] -= share * apart[i];
        b->speed[i] += share * apart[i];
    }
    any_spin(random, a);
    any_spin(random, b);
}

static void step(field *self)
{
    for (body *each = self->bodies; each < self->bodies + BODIES; each++) {
        for (body *other = each + 1; other < self->bodies + BODIES; other++)
            collide(&self->random, each, other);
        double distance = sqrt(dot(each->at, each->at));
        for (int i = 0; i < 3; i++) {
            each->speed[i] -=
                distance > sphere_radius ? push * each->at[i] / distance / TICKS_PER_SECOND : 0;
            each->at[i] += each->speed[i] / TICKS_PER_SECOND;
        }
        rotate(each->turn, each->spin, 1.0 / TICKS_PER_SECOND);
        const double *at = each->at, *turn = each->turn;
        if (rocks_rock_set_at(each->rock, (ent_vec3){(float)at[0], (float)at[1], (float)at[2]}) ||
            rocks_rock_set_turn(each->rock, (ent_quat){(float)turn[0], (float)turn[1],
                                                       (float)turn[2], (float)turn[3]}))
            die("a rock could not be moved");
    }
}

/* ---- The link ---- */

static void launch(field *self, flight *to, ent_packet packet)
{
    if (packet.lane == ENT_LANE_UNRELIABLE && rng_below(&self->loss, 100) < LOSS_PERCENT)
        return;
    if (to->count == MOST_PACKETS)
        die("a tick has too many packets");
    to->sizes[to->count] = packet.size;
    memcpy(to->bytes[to->count++], packet.bytes, packet.size);
}

static void expect_taken(ent_status status)
{
    if (status && status != ENT_ERR_STALE)
        die("a packet was refused: %s", ent_status_text(status));
}

/* Returns the bytes that the server sent. */
static size_t exchange(field *self)
{
    uint64_t tick = self->tick++;
    flight *down = &self->down[tick % (DOWN_TICKS + 1)], *up = &self->up[tick % (UP_TICKS + 1)];
    size_t size = 0;
    ent_packet packet;
    expect_taken(ent_world_tick(self->world));
    for (; ent_witness_next_packet(self->witness, &packet); size += packet.size)
        launch(self, self->is_lossy ? &self->down[(tick + DOWN_TICKS) % (DOWN_TICKS + 1)] : down,
               packet);
    for (uint32_t i = 0; i < down->count; i++)
        expect_taken(ent_replica_receive(self->replica, down->bytes[i], down->sizes[i]));
    while (ent_replica_next_packet(self->replica, &packet))
        launch(self, self->is_lossy ? &self->up[(tick + UP_TICKS) % (UP_TICKS + 1)] : up, packet);
    for (uint32_t i = 0; i < up->count; i++)
        expect_taken(ent_witness_receive(self->witness, up->bytes[i], up->sizes[i]));
    down->count = up->count = 0;
    return size;
}

/* The client holds each body that is as of the tick that `bodies` are from, to half a step. */
static uint32_t count_checked(const field *self, const body *bodies, uint64_t tick)
{
    uint32_t count = 0;
    for (const body *each = bodies; each < bodies + BODIES; each++) {
        const rocks_client_rock *rock =
            rocks_client_rock_find(ent_replica_world(self->replica), rocks_rock_id(each->rock));
        if (!rock || ent_replica_entity_tick(self->replica, rocks_client_rock_entity(rock)) != tick)
            continue;
        ent_vec3 at = rocks_client_rock_get_at(rock);
        ent_quat turn = rocks_client_rock_get_turn(rock);
        const float lanes[] = {at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w};
        for (int i = 0; i < 7; i++) {
            if (!(i < 3 ? fabs(lanes[i] - each->at[i]) < 0.00501
                        : fabs(lanes[i] - each->turn[i - 3]) < 0.000501))
                die("after %llu ticks, the replica is wrong about a rock",
                    (unsigned long long)tick);
        }
        count++;
    }
    return count;
}

static field *field_create(bool is_lossy)
{
    field *self = allocate(1, sizeof *self);
    self->random = self->loss = (rng){BENCH_SEED};
    self->is_lossy = is_lossy;
    self->world = ent_world_create(&(ent_world_def){.schema = &rocks_schema});
    self->replica = ent_replica_create(&(ent_replica_def){.schema = &rocks_client_schema});
    ent_witness_def def = {.radius = 100, .max_packet_bytes = PACKET_BYTES, .unreliable = is_lossy};
    if (!self->world || !self->replica || !(self->witness = ent_witness_create(self->world, &def)))
        die("out of memory");
    ent_witness_set_viewpoint(self->witness, &(ent_viewpoint){});
    for (body *each = self->bodies; each < self->bodies + BODIES; each++) {
        double tilt[3];
        any_vector(&self->random, each->at, sphere_radius * cbrtf(rng_fraction(&self->random)));
        any_vector(&self->random, each->speed, 1 + 3 * rng_fraction(&self->random));
        any_vector(&self->random, tilt, 4 * atan(1) * rng_fraction(&self->random));
        any_spin(&self->random, each);
        each->turn[3] = 1;
        rotate(each->turn, tilt, 1);
        each->rock = rocks_rock_create(self->world);
    }
    return self;
}

static double play(field *self, uint32_t ticks)
{
    static body before[BODIES];
    size_t size = 0, checked = 0;
    for (uint32_t i = 0; i < ticks; i++) {
        memcpy(before, self->bodies, sizeof before);
        step(self);
        size += exchange(self);
        checked += count_checked(self, self->is_lossy ? before : self->bodies,
                                 self->tick - self->is_lossy);
    }
    if (checked < (size_t)ticks * BODIES * 8 / 10)
        die("the replica had news of too few rocks");
    return (double)size / ticks / BODIES;
}

void run_rocks(const bench *self)
{
    for (int is_lossy = 0; is_lossy < 2; is_lossy++) {
        field *game = field_create(is_lossy);
        play(game, LEAD_TICKS);
        for (uint32_t round = 0; round < self->rounds; round++)
            bench_report(self, is_lossy ? "lossy_bytes" : "stream_bytes", play(game, ROUND_TICKS));
        ent_replica_destroy(game->replica);
        ent_world_destroy(game->world);
        free(game);
    }
}
