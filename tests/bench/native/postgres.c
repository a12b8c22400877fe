/* Loading 10,000 heroes from the PostgreSQL in ENTDEF_BENCH_POSTGRES: with libentdef-postgres, and
 * with one hand-written SELECT of the same table into plain structs. The server's work counts, so
 * the time is the wall clock's. */
#include "bench.h"
#include "hero.h"

#include <entdef/postgres.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int SINGLE_LOADS = 1000;

typedef struct loader {
    const bench *options;
    ent_world *world;
    ent_store *storage;
    PGconn *link;
    hero *heroes;
    uint32_t round;
} loader;

static void check_hero(const hero *found, uint32_t index)
{
    hero wanted = hero_at(index, 0);
    if (strcmp(found->login, wanted.login) != 0 || found->level != wanted.level ||
        found->hp != wanted.hp || found->gold != wanted.gold || found->xp != wanted.xp ||
        found->position.x != wanted.position.x ||
        memcmp(found->bag, wanted.bag, sizeof wanted.bag) != 0)
        die("hero %u was loaded wrongly", index);
}

/* ---- entdef ---- */

/* Autovacuum would do the last step in time. */
static void unload_all(loader *self, uint32_t count)
{
    if (ent_world_entity_count(self->world) != count)
        die("%s", ent_store_message(self->storage));
    for (heroes_hero *each = nullptr; (each = heroes_hero_next(self->world, each));) {
        ent_entity *entity = heroes_hero_entity(each);
        hero found = {.level = heroes_hero_get_level(each),
                      .hp = heroes_hero_get_hp(each),
                      .gold = heroes_hero_get_gold(each),
                      .xp = heroes_hero_get_xp(each),
                      .position = heroes_hero_get_position(each)};
        snprintf(found.login, sizeof found.login, "%s", heroes_hero_get_login(each));
        memcpy(found.bag, heroes_hero_get_bag(each)->items, sizeof found.bag);
        check_hero(&found, (uint32_t)entity->id - 1);
        require_ok(ent_entity_destroy(entity), "unload");
    }
    require_ok(ent_world_tick(self->world), "tick");
    require_ok(ent_store_save(self->storage), "save");
    PQclear(PQexec(self->link, "VACUUM"));
}

static double load_batch(void *state)
{
    loader *self = state;
    ent_load *load;
    elapsed pause = {}, reading = {}, start = stopwatch_start();
    for (ent_id id = 1; id <= BENCH_ENTITY_COUNT; id++)
        require_ok(ent_store_request(self->storage, &(ent_load_request){.id = id}), "load");
    require_ok(ent_store_begin_load(self->storage, &load), "load");
    stopwatch_stop(start, &pause);
    start = stopwatch_start();
    ent_load_read(load);
    stopwatch_stop(start, &reading);
    start = stopwatch_start();
    require_ok(ent_store_finish_load(self->storage, load), "load");
    stopwatch_stop(start, &pause);
    unload_all(self, BENCH_ENTITY_COUNT);
    if (self->round++)
        bench_report(self->options, "pause", pause.wall);
    return pause.wall + reading.wall;
}

static double load_singly(void *state)
{
    loader *self = state;
    elapsed total = {}, start = stopwatch_start();
    for (ent_id id = 1; id <= SINGLE_LOADS; id++)
        require_ok(ent_store_load(self->storage, nullptr, id, &(ent_entity *){}), "load");
    stopwatch_stop(start, &total);
    unload_all(self, SINGLE_LOADS);
    return total.wall / SINGLE_LOADS;
}

/* ---- By hand ---- */

static uint64_t integer_at(const PGresult *result, int row, int column)
{
    const uint8_t *bytes = (const uint8_t *)PQgetvalue(result, row, column);
    uint64_t number = 0;
    for (int i = 0; i < 8; i++)
        number = number << 8 | bytes[i];
    return number;
}

static float float_at(const PGresult *result, int row, int column)
{
    return (float)(ent_number){.u = integer_at(result, row, column)}.f;
}

/* It trusts the bag's JSON to be as it was written. */
static void read_hero(const PGresult *result, int row, hero *out)
{
    *out = (hero){
        .level = (uint8_t)integer_at(result, row, 2),
        .hp = (int32_t)integer_at(result, row, 3),
        .gold = (uint32_t)integer_at(result, row, 4),
        .xp = (int64_t)integer_at(result, row, 5),
        .position = {float_at(result, row, 6), float_at(result, row, 7), float_at(result, row, 8)}};
    strncpy(out->login, PQgetvalue(result, row, 1), sizeof out->login - 1);
    char *at = PQgetvalue(result, row, 9);
    for (int i = 0; i < BAG_SLOTS; i++) {
        out->bag[i].item = (uint16_t)strtoul(strchr(at, ':') + 1, &at, 10);
        out->bag[i].count = (uint16_t)strtoul(strchr(at, ':') + 1, &at, 10);
    }
}

static double select_by_hand(void *state)
{
    loader *self = state;
    elapsed total = {}, start = stopwatch_start();
    PGresult *result =
        PQexecParams(self->link,
                     "SELECT entity_id, login, level, hp, gold, xp, \"position.x\", \"position.y\","
                     " \"position.z\", bag FROM \"Hero\"",
                     0, nullptr, nullptr, nullptr, nullptr, 1);
    if (PQntuples(result) != BENCH_ENTITY_COUNT)
        die("%s", PQerrorMessage(self->link));
    for (int row = 0; row < BENCH_ENTITY_COUNT; row++)
        read_hero(result, row, &self->heroes[integer_at(result, row, 0) - 1]);
    PQclear(result);
    stopwatch_stop(start, &total);
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        check_hero(&self->heroes[i], i);
    return total.wall;
}

void run_postgres(const bench *self)
{
    const char *location = getenv("ENTDEF_BENCH_POSTGRES");
    if (!location)
        die("ENTDEF_BENCH_POSTGRES must be the location of an empty database");
    ent_store_error error;
    loader state = {self, present(ent_world_create(&(ent_world_def){.schema = &heroes_schema})),
                    .link = PQconnectdb(location),
                    .heroes = allocate(BENCH_ENTITY_COUNT, sizeof(hero))};
    state.storage = ent_store_open(
        &(ent_store_def){state.world, location, .backend = ent_store_postgres()}, &error);
    if (!state.storage)
        die("%s", error.message);
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++) {
        heroes_hero *entity = present(heroes_hero_create(state.world));
        hero_write(entity, hero_at(i, 0));
        require_ok(ent_store_add(state.storage, heroes_hero_entity(entity)), "save");
    }
    unload_all(&state, BENCH_ENTITY_COUNT);
    const contender contenders[] = {{"batch", load_batch, &state},
                                    {"single", load_singly, &state},
                                    {"select", select_by_hand, &state}};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    require_ok(ent_store_close(state.storage), "save");
    ent_world_destroy(state.world);
    PQfinish(state.link);
    free(state.heroes);
}
