/* What ent_read_patch reads. The input is a byte that picks a container and fills it, and then
 * patches, one after another. Each goes to a ghost, which passes it on to a client by its own
 * history; and that client's steps are converted for one with an older schema. */
#include "game.h"
#include "round_trip.h"

#include "evolve/convert.h"
#include "evolve/convert_patch.h"
#include "world/entity.h"

enum {
    MOST_PATCHES = 16,
    SEED_PATCHES = 6,
    SEED_COUNT = 32,
    ROOM_BYTES = 1 << 20
};

static const char *const containers[] = {"Bag.gems", "Bag.prices", "Bag.ranks", "Bag.marks"};

/* A Hero in a world of its own. */
typedef struct holder {
    ent_entity *hero;
    ent_cursor at;
    ent_patches patches;
} holder;

static holder hold(const ent_schema *schema, budget *account, unsigned number)
{
    ent_world *world = game_world(schema, account);
    ent_entity *hero = ent_entity_create(world, ent_schema_find_type(schema, "Hero"));
    REQUIRE(hero != nullptr);
    if (schema->is_client)
        ent_world_make_replica(world);
    return (holder){hero,
                    ent_edit_named(hero, containers[number % COUNT_OF(containers)]),
                    {.heap = &world->values}};
}

static holder hold_filled(budget *account, unsigned number)
{
    holder self = hold(game_of(false)->server, account, number);
    ent_random random = {.state = number};
    for (int i = 0; i < 40; i++)
        REQUIRE_OK(ent_random_edit(&random, self.at));
    REQUIRE_OK(ent_world_tick(self.hero->world));
    ent_history_start(self.hero);
    return self;
}

static void let_go(holder *self)
{
    ent_patches_fini(&self->patches);
    ent_world_destroy(self->hero->world);
}

static void cross(const holder *client, holder *older)
{
    if (older->at.status)
        return;
    REQUIRE_OK(ent_patch_convert(nullptr, &older->patches, older->hero, older->at.bit,
                                 &client->patches, client->patches.list.items));
    ent_patches_commit(&older->patches);
    ent_patches_clear(&older->patches);
    ent_temporary whole;
    ent_heap *heap = older->patches.heap;
    REQUIRE_OK(ent_temporary_init(&whole, heap, older->at.type));
    REQUIRE_OK(ent_value_convert(nullptr, heap, whole.type, whole.value, client->at.type,
                                 client->at.value));
    REQUIRE(ent_value_equal(whole.type, whole.value, older->at.value));
    ent_temporary_fini(&whole, heap);
}

static void pass_on(const holder *ghost, uint64_t since, holder *client, holder *older)
{
    static uint8_t room[ROOM_BYTES];
    ent_writer out = ent_writer_of(room, sizeof room);
    ent_write_patch(&out, ghost->hero, ghost->at.bit, since, false);
    REQUIRE_OK(out.status);
    ent_reader in = ent_reader_of(room, ent_writer_size(&out));
    ent_read_patch(&client->patches, &in, client->hero, client->at.bit, false);
    REQUIRE(!in.status && in.at == in.end && client->patches.list.count == 1);
    ent_patches_commit(&client->patches);
    REQUIRE(ent_value_equal(ghost->at.type, ghost->at.value, client->at.value));
    cross(client, older);
    ent_patches_clear(&client->patches);
}

static void take_patch(arena *memory, holder *ghost, ent_reader *in)
{
    fuzz_bytes before = snapshot_of(memory, ghost->hero->world);
    ent_read_patch(&ghost->patches, in, ghost->hero, ghost->at.bit, false);
    REQUIRE_SAME(snapshot_of(memory, ghost->hero->world), before);
    if (!in->status)
        ent_patches_commit(&ghost->patches);
    ent_patches_clear(&ghost->patches);
    if (!ent_is_dirty(ghost->hero, ghost->at.bit))
        REQUIRE_SAME(snapshot_of(memory, ghost->hero->world), before);
    REQUIRE_OK(ent_world_tick(ghost->hero->world));
}

static bool run(arena *memory, fuzz_bytes input)
{
    budget account = budget_for(input);
    unsigned number = fuzz_take_byte(&input);
    holder ghost = hold_filled(&account, number);
    holder client = hold(game_of(false)->client, &account, number);
    holder older = hold(game_of(true)->client, &account, number);
    pass_on(&ghost, 0, &client, &older);
    ent_reader in = ent_reader_of(input.data, input.size);
    for (uint64_t tick = 1; tick <= MOST_PATCHES && in.at < in.end; tick++) {
        take_patch(memory, &ghost, &in);
        pass_on(&ghost, tick > 2 ? tick - tick % 3 : 1, &client, &older);
    }
    require_valid_entity(memory, ghost.hero);
    let_go(&ghost);
    let_go(&client);
    let_go(&older);
    REQUIRE(account.bytes == 0);
    return !in.status;
}

static void seed(fuzz_seeds *seeds)
{
    for (unsigned number = 0; number < SEED_COUNT; number++) {
        uint8_t bytes[8192] = {(uint8_t)number};
        ent_writer out = ent_writer_of(bytes + 1, sizeof bytes - 1);
        budget account = budget_for((fuzz_bytes){bytes, sizeof bytes});
        holder real = hold_filled(&account, number);
        ent_random random = {.state = number + SEED_COUNT};
        for (int i = 0; i < SEED_PATCHES; i++) {
            uint64_t since = ent_world_tick_count(real.hero->world);
            for (int edits = 0; edits <= i % 3; edits++) {
                REQUIRE_OK(ent_random_edit(&random, real.at));
                REQUIRE_OK(ent_world_tick(real.hero->world));
            }
            ent_write_patch(&out, real.hero, real.at.bit, since, false);
        }
        REQUIRE_OK(out.status);
        fuzz_add_seed(seeds, (fuzz_bytes){bytes, 1 + ent_writer_size(&out)});
        let_go(&real);
    }
}

const fuzz_target patch_target = {"patch", run, seed};
