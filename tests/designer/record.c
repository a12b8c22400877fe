/* Records a random game for dump_test.py: record SERVER.def CLIENT.def CAPTURE SEED LOSS_PERCENT.
 * It prints what the dump should agree with, a line of JSON each: the bytes that the server counted
 * for each property, and the entities that the client ended with. */
#include "sema/load.h"
#include "tables/tables.h"

#include <entdef/call.h>
#include <entdef/capture.h>
#include <entdef/json.h>
#include <entdef/random.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    ENTITY_COUNT = 12,
    BUSY_TICKS = 60,
    QUIET_TICKS = 20
};

typedef struct game {
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    ent_random random;
    ent_entity *entities[ENTITY_COUNT];
} game;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "record: %s failed\n", what);
    abort();
}

static const ent_schema *load(arena *memory, const char *path, bool is_client)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *schema = model_load(&(load_request){.paths = &path, .path_count = 1}, &errors);
    require(schema != nullptr, "loading");
    return &tables_build(memory, schema, "game", is_client)->schema;
}

static void write_to_file(void *file, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, file);
}

static void exchange(game *g, uint32_t loss_percent)
{
    ent_packet packet;
    while (ent_replica_next_packet(g->replica, &packet))
        if (packet.lane == ENT_LANE_RELIABLE || !ent_random_chance(&g->random, loss_percent))
            require(!ent_witness_receive(g->witness, packet.bytes, packet.size), "answering");
    require(!ent_world_tick(g->world), "ticking");
    while (ent_witness_next_packet(g->witness, &packet)) {
        if (packet.lane == ENT_LANE_UNRELIABLE && ent_random_chance(&g->random, loss_percent))
            continue;
        ent_status status = ent_replica_receive(g->replica, packet.bytes, packet.size);
        require(status == ENT_OK || status == ENT_ERR_STALE, "receiving");
    }
}

/* The first entity is the client's own, and stays. */
static void stir(game *g)
{
    const ent_schema *schema = ent_world_schema(g->world);
    for (size_t i = 0; i < ENTITY_COUNT; i++) {
        ent_entity **entity = &g->entities[i];
        if (!*entity || (i && ent_random_chance(&g->random, 5))) {
            ent_entity_destroy(*entity);
            *entity = ent_entity_create(g->world, schema->types[i % schema->type_count]);
            require(*entity != nullptr, "creating");
        }
        const ent_layout *layout = (*entity)->type->layout;
        uint32_t bit = ent_random_below(&g->random, layout->property_count);
        require(!ent_random_edit(&g->random, ent_edit(*entity, bit)), "editing");
        if (ent_random_chance(&g->random, 20))
            ent_witness_show(g->witness, *entity, (int)ent_random_below(&g->random, 3));
    }
}

static void print_truth(const game *g)
{
    const ent_schema *schema = ent_world_schema(g->world);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        for (uint32_t bit = 0; bit < type->layout->property_count; bit++) {
            const ent_property *property = &type->layout->properties[bit];
            printf("[\"traffic\", \"%s\", \"%s\", %" PRIu64 "]\n", type->name, property->name,
                   ent_world_traffic(g->world, type, property));
        }
    }
    ent_json_text text = {};
    const ent_world *seen = ent_replica_world(g->replica);
    for (ent_entity *each = nullptr; (each = ent_world_next(seen, nullptr, each)) != nullptr;) {
        require(!ent_json_write_entity(each, nullptr, &text), "writing JSON");
        printf("[\"entity\", %" PRIu64 ", %s]\n", each->id, text.chars);
    }
    ent_json_text_fini(&text);
}

static void play(game *g, uint32_t loss_percent)
{
    g->entities[0] = ent_entity_create(g->world, ent_world_schema(g->world)->types[0]);
    require(g->entities[0] && !ent_witness_set_owned(g->witness, g->entities[0]), "owning");
    for (int tick = 0; tick < BUSY_TICKS; tick++) {
        exchange(g, loss_percent);
        stir(g);
    }
    uint32_t cheer = ent_layout_find_method(g->entities[0]->type->layout, "cheer", ENT_SIDE_CLIENT);
    const void *arguments[] = {&(uint8_t){3}};
    require(!ent_entity_call(g->entities[0], cheer, ENT_REACH_ONE, arguments), "calling");
    for (int tick = 0; tick < QUIET_TICKS; tick++)
        exchange(g, 0);
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage");
    arena memory = {};
    uint32_t loss_percent = (uint32_t)strtoul(argv[5], nullptr, 10);
    game g = {
        .world = ent_world_create(&(ent_world_def){.schema = load(&memory, argv[1], false)}),
        .replica = ent_replica_create(&(ent_replica_def){.schema = load(&memory, argv[2], true)}),
        .random = {strtoul(argv[4], nullptr, 10), .large_bytes = 600, .finite_only = true},
    };
    g.witness = ent_witness_create(
        g.world, &(ent_witness_def){.max_packet_bytes = 200, .unreliable = loss_percent > 0});
    FILE *file = fopen(argv[3], "wb");
    require(file && g.witness && g.replica, "starting");
    ent_recorder recorder = {write_to_file, file};
    require(!ent_witness_record(g.witness, recorder) && !ent_world_count_traffic(g.world, true),
            "recording");

    play(&g, loss_percent);
    require(!ent_witness_record(g.witness, (ent_recorder){}) && fclose(file) == 0, "stopping");
    print_truth(&g);
    ent_replica_destroy(g.replica);
    ent_world_destroy(g.world);
    arena_fini(&memory);
    return 0;
}
