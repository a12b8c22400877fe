/* What ent_decode and ent_decode_dirty read. The input is a byte that picks the entity type, the
 * audience and the function, and then the bytes. */
#include "game.h"
#include "round_trip.h"

#include <entdef/random.h>

#define SEED_BYTES 8192

typedef struct choice {
    bool is_dirty;
    ent_audience audience;
    const ent_entity_type *type;
} choice;

static choice choose(unsigned number)
{
    const ent_schema *schema = game_of(false)->server;
    return (choice){number & 1, (ent_audience)(number / 2 % ENT_AUDIENCE_COUNT),
                    schema->types[number / 2 / ENT_AUDIENCE_COUNT % schema->type_count]};
}

static bool run(arena *memory, fuzz_bytes input)
{
    budget account = budget_for(input);
    choice chosen = choose(fuzz_take_byte(&input));
    ent_world *world = game_world(game_of(false)->server, &account);
    ent_entity *entity = ent_entity_create(world, chosen.type);
    REQUIRE_OK(ent_random_fill(&(ent_random){.state = 1}, entity, 30));
    REQUIRE_OK(ent_world_tick(world));
    fuzz_bytes before = snapshot_of(memory, world);

    ent_reader in = ent_reader_of(input.data, input.size);
    ent_status status =
        (chosen.is_dirty ? ent_decode_dirty : ent_decode)(entity, chosen.audience, &in);
    const uint64_t *allowed = ent_layout_mask(chosen.type->layout, chosen.audience);
    for (uint32_t bit = 0; bit < chosen.type->layout->property_count; bit++)
        REQUIRE(!ent_is_dirty(entity, bit) || (!status && ent_mask_has(allowed, bit)));
    if (status)
        REQUIRE_SAME(snapshot_of(memory, world), before);
    else
        require_valid_entity(memory, entity);
    ent_world_destroy(world);
    REQUIRE(account.bytes == 0);
    return !status;
}

static void seed(fuzz_seeds *seeds)
{
    const ent_schema *schema = game_of(false)->server;
    ent_world *world = ent_world_create(&(ent_world_def){.schema = schema});
    ent_random random = {.state = 1};
    for (unsigned number = 0; number < 2 * ENT_AUDIENCE_COUNT * schema->type_count; number++) {
        choice chosen = choose(number);
        ent_entity *entity = ent_entity_create(world, chosen.type);
        REQUIRE_OK(ent_random_fill(&random, entity, 40));
        uint8_t bytes[SEED_BYTES] = {(uint8_t)number};
        ent_writer out = ent_writer_of(bytes + 1, sizeof bytes - 1);
        REQUIRE_OK(
            (chosen.is_dirty ? ent_encode_dirty : ent_encode)(entity, chosen.audience, &out));
        fuzz_add_seed(seeds, (fuzz_bytes){bytes, 1 + ent_writer_size(&out)});
    }
    ent_world_destroy(world);
}

const fuzz_target decode_target = {"decode", run, seed};
