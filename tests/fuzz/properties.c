/* Usage: fuzz_properties SCHEMA [LIBRARY]
 *
 * Aborts unless all that entdef promises of a valid schema holds for this one. LIBRARY is its
 * generated C, compiled under the name `game`. property_test.py runs this on random schemas. */
#include "compiling.h"
#include "round_trip.h"
#include "scratch.h"

#include "tables/tables.h"

#include <entdef/random.h>
#include <entdef/sim.h>
#include <entdef/store.h>

#include <dlfcn.h>

enum {
    ENTITIES = 12,
    SIMULATED_TICKS = 12
};

static ent_world *create_world(const ent_schema *schema)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = schema});
    REQUIRE(world);
    return world;
}

static ent_store *open_storage(ent_world *world, const char *path)
{
    ent_store_error error;
    ent_store *storage = ent_store_open(&(ent_store_def){.world = world, .location = path}, &error);
    if (!storage)
        FAIL("%s", error.message);
    return storage;
}

static void require_saves_load(arena *memory, const ent_schema *schema, uint64_t seed)
{
    const char *path = arena_format(memory, "%s/game.db", scratch_folder());
    ent_world *first = create_world(schema), *second = create_world(schema);
    ent_store *storage = open_storage(first, path);
    REQUIRE_OK(ent_random_populate(&(ent_random){.state = seed}, first, ENTITIES, 70));
    for (ent_entity *each = nullptr; (each = ent_world_next(first, nullptr, each)) != nullptr;)
        if (ent_store_add(storage, each) == ENT_ERR_ARGUMENT)
            ent_entity_destroy(each); /* it has nothing to save */
    REQUIRE_OK(ent_store_close(storage));

    storage = open_storage(second, path);
    for (ent_entity *each = nullptr, *loaded;
         (each = ent_world_next(first, nullptr, each)) != nullptr;) {
        if (ent_store_load(storage, nullptr, each->id, &loaded) != ENT_OK)
            FAIL("%s", ent_store_message(storage));
        REQUIRE(loaded->type == each->type);
        REQUIRE_SAME(encoding_of(memory, loaded, ENT_AUDIENCE_SAVED),
                     encoding_of(memory, each, ENT_AUDIENCE_SAVED));
    }
    REQUIRE_OK(ent_store_close(storage));
    ent_world_destroy(first);
    ent_world_destroy(second);
}

static void require_clients_converge(const ent_schema *server, const ent_schema *client,
                                     uint64_t seed)
{
    ent_sim_report report;
    ent_sim_def def = {.schema = server,
                       .client_schema = client,
                       .seed = seed,
                       .loss_percent = 20,
                       .ticks = SIMULATED_TICKS};
    if (ent_simulate(&def, &report) != ENT_SIM_PASSED)
        FAIL("%s: %s is %s, not %s (%s)", report.problem, report.property, report.found,
             report.expected, report.connection);
}

/* An entity of each type with its defaults, and then some with random values. */
static fuzz_bytes sample_of(arena *memory, const ent_schema *schema, uint64_t seed)
{
    ent_world *world = create_world(schema);
    for (uint32_t i = 0; i < schema->type_count; i++)
        REQUIRE(ent_entity_create(world, schema->types[i]));
    REQUIRE_OK(ent_random_populate(&(ent_random){.state = seed}, world, ENTITIES, 50));
    fuzz_bytes sample = snapshot_of(memory, world);
    ent_world_destroy(world);
    return sample;
}

static const ent_schema *compiled_like(arena *memory, const ent_schema *built, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        FAIL("%s", dlerror());
    const ent_schema *compiled =
        dlsym(library, built->is_client ? "game_client_schema" : "game_schema");
    REQUIRE(compiled && compiled->fingerprint == built->fingerprint);
    REQUIRE_SAME(sample_of(memory, compiled, 1), sample_of(memory, built, 1));
    return compiled;
}

int main(int count, char **words)
{
    REQUIRE(count == 2 || count == 3);
    arena memory = {};
    fuzz_bytes text = fuzz_read_file(&memory, words[1]);
    REQUIRE(require_sound_compiler(&memory, text));
    const model *schema = require_model(&memory, text);
    const ent_schema *server = &tables_build(&memory, schema, "game", false)->schema;
    const ent_schema *client = &tables_build(&memory, schema, "game", true)->schema;
    if (count == 3) {
        server = compiled_like(&memory, server, words[2]);
        client = compiled_like(&memory, client, words[2]);
        require_round_trips(&memory, server, client, text.size);
    }
    require_saves_load(&memory, server, text.size);
    require_clients_converge(server, client, text.size);
    arena_fini(&memory);
    return 0;
}
