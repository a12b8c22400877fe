/* Plays a crowded world on WORKERS threads, and prints a digest of every packet, their total size,
 * and how many threads ran. Half the clients are on the unreliable lane, and lose packets. */
#include "herd.h"
#include "task_threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BEASTS = 2500,
    CLIENTS = 24,
    TICKS = 20,
    SIDE = 400
};

typedef struct game {
    ent_world *world;
    herd_beast *beasts[BEASTS];
    ent_witness *witnesses[CLIENTS];
    ent_replica *replicas[CLIENTS];
    uint64_t random, digest, size;
} game;

static uint32_t pick(game *self, uint32_t count)
{
    self->random = self->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(self->random >> 33) % count;
}

static herd_beast *spawn(game *self)
{
    herd_beast *beast = herd_beast_create(self->world);
    float x = (float)pick(self, SIDE);
    herd_beast_set_at(beast, (ent_vec2){x, (float)pick(self, SIDE)});
    return beast;
}

static void stir(game *self, herd_beast **beast)
{
    ent_vec2 at = herd_beast_get_at(*beast);
    at.x += (float)pick(self, 5) / 2 - 0.75f;
    herd_beast_set_at(*beast, at);
    uint32_t event = pick(self, 40);
    if (event < 8) {
        herd_beast_set_hp(*beast, pick(self, 1000));
    } else if (event == 8) {
        herd_beast_push_scars(*beast, 1);
    } else if (event == 9) {
        herd_beast_call_clients_bellow(*beast, 3);
    } else if (event == 10 && beast >= self->beasts + CLIENTS) {
        herd_beast_destroy(*beast);
        *beast = spawn(self);
    }
}

static void exchange(game *self, ent_witness *witness, ent_replica *replica)
{
    ent_packet packet;
    while (ent_witness_next_packet(witness, &packet)) {
        for (size_t i = 0; i < packet.size; i++)
            self->digest = self->digest * 1000003 + packet.bytes[i];
        self->size += packet.size;
        if (packet.lane == ENT_LANE_UNRELIABLE && pick(self, 5) == 0)
            continue;
        ent_status status = ent_replica_receive(replica, packet.bytes, packet.size);
        if (status && status != ENT_ERR_STALE)
            abort();
    }
    while (ent_replica_next_packet(replica, &packet))
        ent_witness_receive(witness, packet.bytes, packet.size);
}

static void join(game *self, uint32_t index)
{
    char story[2000] = {};
    ent_witness_def def = {
        .radius = 50, .budget_bytes = index % 3 ? 0 : 600, .unreliable = index % 2};
    self->witnesses[index] = ent_witness_create(self->world, &def);
    self->replicas[index] = ent_replica_create(&(ent_replica_def){.schema = &herd_client_schema});
    ent_witness_set_owned(self->witnesses[index], herd_beast_entity(self->beasts[index]));
    herd_beast_set_story(self->beasts[index], memset(story, 's', sizeof story - 1));
}

int main(int argc, char **argv)
{
    uint32_t threads = 0, workers = argc > 1 ? (uint32_t)strtoul(argv[1], nullptr, 10) : 1;
    ent_world_def def = {.schema = &herd_schema, .workers = {run_on_threads, &threads, workers}};
    game self = {.world = ent_world_create(&def)};
    for (uint32_t i = 0; i < BEASTS; i++)
        self.beasts[i] = spawn(&self);
    for (uint32_t i = 0; i < CLIENTS; i++)
        join(&self, i);

    for (uint32_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t i = 0; i < BEASTS; i++)
            stir(&self, &self.beasts[i]);
        if (ent_world_tick(self.world) != ENT_OK)
            abort();
        for (uint32_t i = 0; i < CLIENTS; i++)
            exchange(&self, self.witnesses[i], self.replicas[i]);
    }
    printf("%" PRIx64 " %" PRIu64 " %" PRIu32 "\n", self.digest, self.size, threads);
    for (uint32_t i = 0; i < CLIENTS; i++)
        ent_replica_destroy(self.replicas[i]);
    ent_world_destroy(self.world);
    return 0;
}
