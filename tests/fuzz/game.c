/* Compiles the targets' schemas, and counts their memory. */
#include "game.h"

#include "compiling.h"
#include "tables/tables.h"

#include <stdlib.h>

/* A replica's table reaches to the highest alias that it has heard, which may come first. */
#define BYTES_TO_START ((size_t)4 << 20)
/* The dearest input is a list of empty JSON objects, or a scene of short paths. */
#define BYTES_PER_INPUT_BYTE 1024

#define MOST_ARGUMENTS 4

const game *game_of(bool is_older)
{
    static arena memory;
    static game versions[2];
    game *self = &versions[is_older];
    if (!self->model) {
        const char *path = is_older ? "tests/fuzz/older.def" : "tests/fuzz/game.def";
        self->model = require_model(&memory, fuzz_read_file(&memory, path));
        self->server = &tables_build(&memory, self->model, "game", false)->schema;
        self->client = &tables_build(&memory, self->model, "game", true)->schema;
    }
    return self;
}

budget budget_for(fuzz_bytes input)
{
    return (budget){.most_bytes = BYTES_TO_START + BYTES_PER_INPUT_BYTE * input.size};
}

static void *resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    budget *account = context;
    REQUIRE(old_size <= account->bytes);
    account->bytes += new_size - old_size;
    if (account->bytes > account->most_bytes)
        FAIL("a request for %zu bytes makes %zu in all", new_size, account->bytes);
    if (new_size)
        return realloc(memory, new_size);
    free(memory);
    return nullptr;
}

ent_allocator budget_allocator(budget *account)
{
    return (ent_allocator){resize, account};
}

ent_world *game_world(const ent_schema *schema, budget *account)
{
    ent_world *world = ent_world_create(
        &(ent_world_def){.schema = schema, .allocator = budget_allocator(account)});
    REQUIRE(world);
    return world;
}

static void hear(const ent_reply *reply)
{
    REQUIRE(!reply->status == (reply->value != nullptr));
}

void game_call_any(ent_random *random, const ent_entity *entity)
{
    if (!entity || !entity->type->layout->method_count)
        return;
    uint32_t index = ent_random_below(random, entity->type->layout->method_count);
    const ent_method *method = &entity->type->layout->methods[index];
    bool is_for_all = method->side == ENT_SIDE_CLIENT && ent_random_chance(random, 70);
    void *values[MOST_ARGUMENTS] = {};
    for (uint32_t i = 0; method->arguments && i < method->arguments->member_count; i++) {
        const ent_type *type = method->arguments->members[i].type;
        bool is_in_place = type->kind == ENT_KIND_STR && type->count;
        values[i] = is_in_place ? nullptr : ent_random_value(random, type);
    }
    if (method->reply)
        ent_entity_ask(entity, index, (const void *const *)values, (ent_asker){.run = hear});
    else
        ent_entity_call(entity, index, is_for_all ? ENT_REACH_ALL : ENT_REACH_ONE,
                        (const void *const *)values);
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        if (values[i])
            ent_random_value_free(values[i]);
}
