/* See link.h. */
#include "link.h"

#include <stdlib.h>

static void launch(duel *self, ent_packet packet, bool is_up)
{
    self->random = self->random * 6364136223846793005u + 1442695040888963407u;
    if (packet.lane == ENT_LANE_UNRELIABLE && (self->random >> 33) % 100 < self->loss_percent)
        return;
    packet.bytes =
        (const uint8_t *)arena_copy(&self->memory, (const char *)packet.bytes, packet.size);
    delayed sent = {packet, ent_world_tick_count(self->world) + self->delay_ticks, is_up};
    VEC_PUSH(&self->memory, self->packets, sent);
}

static void land(duel *self, bool is_up)
{
    for (size_t i = 0; i < self->packets.count; i++) {
        delayed each = self->packets.items[i];
        if (each.due != ent_world_tick_count(self->world) || each.is_up != is_up)
            continue;
        ent_status status =
            is_up ? ent_witness_receive(self->witness, each.packet.bytes, each.packet.size)
                  : ent_replica_receive(self->replica, each.packet.bytes, each.packet.size);
        ck_assert_msg(!status || status == ENT_ERR_STALE, "%s", ent_status_text(status));
    }
}

void duel_play(duel *self, int ticks)
{
    for (ent_packet packet; ticks--;) {
        while (ent_replica_next_packet(self->replica, &packet))
            launch(self, packet, true);
        land(self, true);
        ck_assert_ok(ent_world_tick(self->world));
        while (ent_witness_next_packet(self->witness, &packet))
            launch(self, packet, false);
        land(self, false);
    }
}

duel *duel_start(uint32_t delay_ticks, uint32_t loss_percent)
{
    duel *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    *self = (duel){
        .world = ent_world_create(&(ent_world_def){.schema = &duel_schema, .reply_ticks = 100}),
        .replica = ent_replica_create(&(ent_replica_def){.schema = &duel_client_schema}),
        .delay_ticks = delay_ticks,
        .loss_percent = loss_percent};
    self->witness = ent_witness_create(
        self->world, &(ent_witness_def){.radius = 1000, .unreliable = loss_percent > 0});
    self->own = duel_runner_create(self->world);
    self->rival = duel_runner_create(self->world);
    ck_assert_ok(ent_witness_set_owned(self->witness, duel_runner_entity(self->own)));
    duel_play(self, 40);
    ck_assert(duel_copy(self, self->own) && duel_copy(self, self->rival));
    return self;
}

void duel_stop(duel *self)
{
    ent_replica_destroy(self->replica);
    ent_world_destroy(self->world);
    arena_fini(&self->memory);
    free(self);
}

duel_client_runner *duel_copy(const duel *self, const duel_runner *runner)
{
    return duel_client_runner_find(ent_replica_world(self->replica), duel_runner_id(runner));
}
