/* Plays a random game for one client: recorder SERVER.def CLIENT.def SEED LOSS TRANSCRIPT
 *
 * It prints the steps that another client must take to write the same transcript. Each is a packet
 * to receive, in hex, or "dump SECONDS". After each, a client prints the packets that it sends. */
#include "transcript.h"

#include "sema/load.h"
#include "tables/tables.h"

#include <entdef/random.h>

#include <stdlib.h>

enum {
    ENTITIES = 8,
    TICKS = 150
};

typedef struct game {
    ent_random random;
    ent_world *world;
    ent_witness *witness;
    ent_entity *entities[ENTITIES];
    transcript client;
    uint32_t loss_percent;
} game;

static const ent_schema *load(arena *memory, const char *path, bool is_client)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *loaded = model_load(&(load_request){.paths = &path, .path_count = 1}, &errors);
    if (!loaded)
        abort();
    return &tables_build(memory, loaded, path, is_client)->schema;
}

static bool answer(const void *table, const ent_call *call)
{
    game *self = (game *)table;
    const ent_type *type = call->method->reply;
    void *value = type ? ent_random_value(&self->random, type) : nullptr;
    const void *pointer = nullptr;
    ent_bytes view;
    transcript_point(type, value, &pointer, &view);
    if (value)
        ent_entity_answer(call->entity, call->index, call->ticket, pointer);
    ent_random_value_free(value);
    return true;
}

/* Whatever is refused, as a call to no owner is, does not happen. */
static void call_client(game *self, const ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    uint32_t index = ent_random_below(&self->random, layout->method_count);
    if (!layout->method_count || layout->methods[index].side != ENT_SIDE_CLIENT)
        return;
    const ent_type *type = layout->methods[index].arguments;
    const void *pointers[MOST_ARGUMENTS];
    ent_bytes views[MOST_ARGUMENTS];
    self->random.finite_only = ent_random_chance(&self->random, 90);
    void *arguments = type ? ent_random_value(&self->random, type) : nullptr;
    transcript_point(type, arguments, pointers, views);
    ent_entity_call(entity, index, ENT_REACH_ALL, pointers);
    ent_random_value_free(arguments);
}

static void act(game *self, ent_entity **entity)
{
    ent_random *random = &self->random;
    const ent_schema *schema = ent_world_schema(self->world);
    uint32_t pick = ent_random_below(random, 100);
    if (!*entity) {
        *entity = ent_entity_create(self->world,
                                    schema->types[ent_random_below(random, schema->type_count)]);
        ent_random_fill(random, *entity, 40);
        ent_witness_show(self->witness, *entity, 0);
    } else if (pick < 2) {
        ent_entity_destroy(*entity);
        *entity = nullptr;
    } else if (pick < 5) {
        ent_witness_add_owned(self->witness, *entity);
    } else if (pick < 6) {
        ent_witness_remove_owned(self->witness, *entity);
    } else if (pick < 11) {
        ent_witness_show(self->witness, *entity, (int)ent_random_below(random, 4));
    } else if (pick < 13) {
        ent_entity_set_space(*entity, ent_random_below(random, 3));
    } else if (pick < 35) {
        call_client(self, *entity);
    } else if ((*entity)->type->layout->property_count) {
        ent_random_edit(
            random,
            ent_edit(*entity, ent_random_below(random, (*entity)->type->layout->property_count)));
    }
}

static bool is_lost(game *self, const ent_packet *packet)
{
    return packet->lane == ENT_LANE_UNRELIABLE &&
           ent_random_chance(&self->random, self->loss_percent);
}

static void send_up(game *self)
{
    for (ent_packet packet; ent_replica_next_packet(self->client.replica, &packet);) {
        fprintf(self->client.out, "send %d ", packet.lane);
        transcript_hex(self->client.out, packet.bytes, packet.size);
        fputc('\n', self->client.out);
        if (!is_lost(self, &packet))
            ent_witness_receive(self->witness, packet.bytes, packet.size);
    }
}

static void dump(game *self, uint32_t tick)
{
    printf("dump %u\n", tick / 30);
    transcript_dump(&self->client, (uint32_t)(tick / 30));
    send_up(self);
}

static void play(game *self)
{
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t i = 0; i < 12; i++)
            act(self, &self->entities[ent_random_below(&self->random, ENTITIES)]);
        if (tick % 10 == 0)
            dump(self, tick);
        if (ent_world_tick(self->world) || ent_witness_status(self->witness))
            abort();
        for (ent_packet packet; ent_witness_next_packet(self->witness, &packet);) {
            if (is_lost(self, &packet))
                continue;
            transcript_hex(stdout, packet.bytes, packet.size);
            putchar('\n');
            ent_status status =
                ent_replica_receive(self->client.replica, packet.bytes, packet.size);
            if (status && status != ENT_ERR_STALE)
                abort();
            send_up(self);
        }
    }
}

int main(int argc, char **argv)
{
    arena memory = {};
    game self = {.client.out = argc == 6 ? fopen(argv[5], "w") : nullptr};
    if (!self.client.out)
        return 2;
    self.random = (ent_random){strtoul(argv[3], nullptr, 10), .large_bytes = 2000};
    self.loss_percent = (uint32_t)strtoul(argv[4], nullptr, 10);
    self.world = ent_world_create(&(ent_world_def){.schema = load(&memory, argv[1], false),
                                                   .first_id = ((ent_id)1 << 60) + 1});
    self.witness =
        ent_witness_create(self.world, &(ent_witness_def){.unreliable = self.loss_percent});
    ent_world_add_handler(self.world, &(ent_handler){.run = answer, .table = &self});
    transcript_start(&self.client, load(&memory, argv[2], true));
    play(&self);
    ent_replica_destroy(self.client.replica); /* which fails the replies that are awaited */
    ent_world_destroy(self.world);
    arena_fini(&memory);
    return fclose(self.client.out) != 0;
}
