/* Queries, against a model that compares everything; and the order in which systems run. */
#include <entdef/random.h>
#include <entdef/systems.h>

#include "stage.h"

static ent_query *query_of(stage *set, const ent_component *component, bool only_changed)
{
    return ent_query_create(&(ent_query_def){set->world, ent_scene_blocks(set->scene), component,
                                             only_changed, ledger_allocator(&set->rig->book)});
}

static size_t look(ent_query *query)
{
    const ent_part *parts;
    size_t count;
    ck_assert_ok(ent_query_look(query, &parts, &count));
    return count;
}

START_TEST(a_query_finds_slots_children_and_blocks)
{
    stage *set = stage_start(&level_schema);
    level_hero *hero = level_hero_create(set->world);
    ent_query *health = query_of(set, &level_health_component, false);
    ent_query *gear = query_of(set, &level_gear_component, false);
    ent_query *light = query_of(set, ent_scene_component(set->scene, "Light"), true);
    ck_assert(look(health) == 1 && look(gear) == 2 && look(light) == 0);
    ck_assert_ok(stage_load(set, "[{`entity`:`/t`,`type`:`tank`},{`entity`:`/b`,`type`:`shielded`},"
                                 "{`entity`:`/b`,`type`:`light`}]"));
    ck_assert(look(health) == 3 && look(gear) == 3 && look(light) == 1);
    level_hero_destroy(hero);
    ck_assert(look(health) == 2 && look(gear) == 1 && look(light) == 0);

    ent_node *node = ent_scene_find(set->scene, "/b");
    level_light_cursor lamp = {
        ent_edit(ent_node_part(node, ent_scene_component(set->scene, "Light")).entity, 0)};
    ck_assert_ok(level_light_set_off(lamp));
    ck_assert_ok(ent_node_detach(node, &level_shielded_component));
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert(look(health) == 1 && look(light) == 1);
    ent_query_destroy(health);
    ent_query_destroy(gear);
    ent_query_destroy(light);
    stage_stop(set);
}

static void add_removed_ids(void *sum, const ent_removal *removals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *(ent_id *)sum += removals[i].id;
}

START_TEST(what_was_seen_is_reported_gone_once)
{
    stage *set = stage_start(&level_schema);
    level_hero *first = level_hero_create(set->world), *second = level_hero_create(set->world);
    ent_id ids[] = {level_hero_id(first), level_hero_id(second)}, sum = 0;
    ent_query *gear = query_of(set, &level_gear_component, true);
    ent_schedule *schedule = ent_schedule_create(&(ent_schedule_def){.world = set->world});
    ck_assert_ok(ent_schedule_add(schedule, &(ent_system_def){.component = &level_gear_component,
                                                              .only_changed = true,
                                                              .on_removals = add_removed_ids,
                                                              .context = &sum}));
    ck_assert_ok(ent_schedule_run(schedule));
    ck_assert_uint_eq(look(gear), 4);

    size_t count;
    level_hero_destroy(first);
    level_hero_destroy(level_hero_create(set->world));
    ck_assert_uint_eq(look(gear), 0);
    level_hero_destroy(second);
    ck_assert_ok(ent_world_tick(set->world));
    level_hero_create(set->world);
    for (size_t i = 0; i < 2; i++) {
        const ent_removal *removals = ent_query_removals(gear, &count);
        ck_assert(count == 1 && removals->world == set->world && removals->id == ids[i]);
        ck_assert_uint_eq(look(gear), i ? 0 : 2);
        ck_assert_ok(ent_schedule_run(schedule));
        ck_assert_uint_eq(sum, ids[0] + ids[1]);
    }
    ent_query_removals(gear, &count);
    ck_assert_uint_eq(count, 0);
    ent_schedule_destroy(schedule);
    ent_query_destroy(gear);
    stage_stop(set);
}

START_TEST(writes_in_one_tick_are_told_apart)
{
    stage *set = stage_start(&level_schema);
    level_hero *hero = level_hero_create(set->world);
    ent_query *gear = query_of(set, &level_gear_component, true);
    ck_assert_uint_eq(look(gear), 2);
    level_hero_set_left_power(hero, 2);
    ck_assert_uint_eq(look(gear), 1);
    ck_assert_uint_eq(look(gear), 0);
    level_hero_set_left_power(hero, 3);
    ck_assert_uint_eq(look(gear), 1);
    ck_assert(ent_is_dirty(level_hero_entity(hero), LEVEL_HERO_BIT_LEFT_POWER));
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert_uint_eq(look(gear), 0);
    ent_query_destroy(gear);
    stage_stop(set);
}

static const char gear_schema[] = "@component Gear { power: u8 }\n"
                                  "@entity One { a: Gear }\n"
                                  "@entity Two(One) { b: Gear }\n"
                                  "@entity Three(Two) { c: Gear }\n"
                                  "@entity Four(Three) { d: Gear }\n"
                                  "@entity None { hp: u8 }";

static ent_query *query_all_gear(rig *game)
{
    return ent_query_create(&(ent_query_def){.world = game->world,
                                             .component = game->schema->components[0],
                                             .allocator = ledger_allocator(&game->book)});
}

/* Each entity's user pointer is left at its first part. */
static void expect_all_gear(const rig *game, const ent_part *parts, size_t count)
{
    for (size_t i = count; i--;)
        ent_entity_set_user(parts[i].entity, (void *)&parts[i]);
    for (ent_entity *each = nullptr; (each = ent_world_next(game->world, nullptr, each));) {
        const ent_part *given = ent_entity_user(each);
        for (uint32_t nth = 0; nth < each->type->layout->instance_count; nth++, count--) {
            ent_part part = ent_entity_part(each, game->schema->components[0], nth);
            if (!given || given[nth].entity != each || given[nth].block != part.block)
                ck_abort_msg("entity %d lacks part %u", (int)each->id, nth);
        }
        ent_entity_set_user(each, nullptr);
    }
    ck_assert_uint_eq(count, 0);
}

static ent_status look_in_tick(void *query, ent_entity *const *changes, size_t count)
{
    (void)changes, (void)count;
    const ent_part *parts;
    return ent_query_look(query, &parts, &count);
}

START_TEST(a_query_for_all_follows_entities_of_every_width)
{
    rig *game = rig_start(gear_schema);
    ent_query *query = query_all_gear(game);
    ent_listener listener = {look_in_tick, query, nullptr};
    if (_i)
        ent_world_listen(game->world, &listener);
    uint32_t random = 1;
    for (int step = 0; step < 8000; step++) {
        random = random * 1664525 + 1013904223;
        uint32_t action = random >> 28, choice = random >> 8 & 0xffff;
        ent_id recent = ent_world_next_id(game->world) - 1 - choice % 200;
        const ent_part *parts;
        size_t count;
        if (action < 6)
            ent_entity_create(game->world, game->schema->types[choice % 5]);
        else if (action < 13)
            ent_entity_destroy(ent_world_find(game->world, recent));
        else if (action == 13)
            ck_assert_ok(ent_world_tick(game->world));
        if (action < 14)
            continue;
        game->book.fail_at = game->book.calls + 1;
        ent_status status = ent_query_look(query, &parts, &count);
        game->book.fail_at = 0;
        if (!status)
            expect_all_gear(game, parts, count);
        else
            look(query);
    }
    ent_world_unlisten(game->world, &listener);
    ent_query_destroy(query);
    rig_stop(game);
}
END_TEST

/* A look that wrote every part again would wipe out the stamps. */
static size_t parts_written_by_look(ent_query *query, const ent_part *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((ent_part *)parts)[i].first_method = (uint32_t)i + 1;
    ck_assert_ok(ent_query_look(query, &parts, &count));
    size_t written = 0;
    for (size_t i = 0; i < count; i++)
        written += parts[i].first_method != i + 1;
    return written;
}

START_TEST(a_spawn_or_a_death_moves_few_parts)
{
    rig *game = rig_start(gear_schema);
    static const char *const types[] = {"One", "Two", "Four"};
    for (int i = 0; i < 900; i++)
        rig_create(game, types[i % 3]);
    ent_query *query = query_all_gear(game);
    const ent_part *parts;
    size_t count;
    for (ent_id id = 1; id < 7; id++) {
        ck_assert_ok(ent_query_look(query, &parts, &count));
        if (id < 4)
            ck_assert_ok(ent_entity_destroy(ent_world_find(game->world, id)));
        else
            rig_create(game, types[id % 3]);
        ck_assert_uint_le(parts_written_by_look(query, parts, count), 12);
    }
    ent_query_destroy(query);
    rig_stop(game);
}
END_TEST

START_TEST(a_look_leaves_sync_alone)
{
    rig *game = rig_start("@component Health { hp: u8 @all_clients }\n"
                          "@entity Hero { Health, at: vec3 @position }");
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    ent_query *server = ent_query_create(&(ent_query_def){
        .world = game->world, .component = game->schema->components[0], .only_changed = true});
    ent_entity *hero = rig_create_at(game, "Hero", 1, 1);
    for (int hp = 1; hp < 4; hp++) {
        set_number(hero, "Health.hp", hp);
        ck_assert_uint_eq(look(server), 1);
        rig_play(game, 2);
        ck_assert_double_eq(number_of(client_copy(peer, hero), "Health.hp"), hp);
        ck_assert_uint_eq(look(server), 0);
    }
    ent_query_destroy(server);

    /* A split system's entities are flagged, which must keep what a change of space noted. */
    const ent_component *health = game->schema->components[0];
    ent_schedule *schedule = ent_schedule_create(&(ent_schedule_def){.world = game->world});
    ent_system_def def = {.mode = ENT_SYSTEM_SPLIT, .component = health, .writes = {health}};
    ck_assert_ok(ent_schedule_add(schedule, &def));
    ent_entity_set_space(hero, 2);
    ck_assert_ok(ent_schedule_run(schedule));
    rig_play(game, 2);
    ck_assert_ptr_null(client_copy(peer, hero));
    ent_schedule_destroy(schedule);
    rig_stop(game);
}

/* What a query has been told, by id: a bag as JSON. */
enum {
    MOST_IDS = 1024
};

typedef struct watcher {
    ent_query *query;
    const char *seen[MOST_IDS];
} watcher;

static void check_look(stage *set, watcher *who, size_t fail_in, size_t *reported)
{
    ledger *book = &set->rig->book;
    const ent_part *parts;
    size_t count, expected = 0;
    book->fail_at = fail_in ? book->calls + fail_in : 0;
    ent_status status = ent_query_look(who->query, &parts, &count);
    book->fail_at = 0;
    if (status) {
        ck_assert(status == ENT_ERR_MEMORY && fail_in && !count);
        return;
    }
    ent_json_text text = {};
    for (ent_entity *each = nullptr;
         (each = ent_world_next(set->world, &level_hero_entity_type, each));) {
        ent_json_write_part(level_bag_of(each, 0).part, nullptr, &text);
        if (who->seen[each->id] && strcmp(who->seen[each->id], text.chars) == 0)
            continue;
        who->seen[each->id] = arena_copy(&set->rig->memory, text.chars, text.size);
        size_t at = 0;
        while (at < count && parts[at].entity != each)
            at++;
        ck_assert_uint_lt(at, count);
        expected++;
    }
    ent_json_text_fini(&text);
    ck_assert_uint_eq(count, expected);
    *reported += count;
}

START_TEST(changes_are_exact_whenever_a_query_looks)
{
    stage *set = stage_start(&level_schema);
    ent_random random = {.state = (uint64_t)_i};
    watcher *watchers = ARENA_ARRAY(&set->rig->memory, watcher, 2);
    size_t reported = 0;
    ent_id last = 0;
    for (int i = 0; i < 2; i++)
        watchers[i].query = query_of(set, &level_bag_component, true);
    for (int step = 0; step < 3000; step++) {
        uint32_t roll = ent_random_below(&random, 100);
        level_hero *hero = level_hero_find(set->world, last - ent_random_below(&random, 12));
        if (roll < 6) {
            last = level_hero_id(level_hero_create(set->world));
        } else if (roll < 16) {
            set->rig->book.fail_at = set->rig->book.calls + 1;
            ck_assert_ok(ent_world_tick(set->world));
            set->rig->book.fail_at = 0;
        } else if (roll < 30) {
            check_look(set, &watchers[roll < 18], ent_random_below(&random, 3), &reported);
        } else if (hero && roll < 38) {
            level_hero_destroy(hero);
        } else if (hero && roll < 70) {
            level_hero_set_bag_coins(hero, roll % 2);
        } else if (hero) {
            uint32_t bit = roll < 85 ? LEVEL_HERO_BIT_BAG_WORDS : LEVEL_HERO_BIT_NAME;
            ck_assert_ok(ent_random_edit(&random, ent_edit(level_hero_entity(hero), bit)));
        }
    }
    ck_assert_uint_gt(reported, 500);
    for (int i = 0; i < 2; i++)
        ent_query_destroy(watchers[i].query);
    stage_stop(set);
}

/* ---- Schedules ---- */

typedef struct actor {
    char *log;
    char letter;
    ent_status result;
} actor;

static void append(char *log, char letter)
{
    log[strlen(log)] = letter;
}

static ent_status start(void *context)
{
    actor *self = context;
    append(self->log, (char)(self->letter - 'a' + 'A'));
    return self->result;
}

static ent_status act(void *context, const ent_part *parts, size_t count)
{
    actor *self = context;
    (void)parts;
    append(self->log, self->letter);
    append(self->log, (char)('0' + count));
    return self->result;
}

/* Brackets what would run at the same time. */
static void run_in_brackets(void *log, void (*task)(void *, uint32_t), void *argument,
                            uint32_t count)
{
    append(log, '(');
    for (uint32_t i = 0; i < count; i++)
        task(argument, i);
    append(log, ')');
}

#define SHARED .mode = ENT_SYSTEM_SHARED
#define SPLIT .mode = ENT_SYSTEM_SPLIT
#define OF(name) (&level_##name##_component)

/* clang-format off */
static const struct {
    ent_system_def defs[3];
    const char *log;
} schedules[] = {
    {{{.stage = 2}, {.stage = 1}, {.stage = 2}}, "b0a0c0"},
    {{{SHARED}, {.stage = 0}, {SHARED}}, "a0b0c0"},
    {{{SHARED, .component = OF(health)}, {SHARED, .component = OF(health)}, {SHARED, .stage = 1}}, "(a3b3)c0"},
    /* A reader waits for a writer of a child, and what meets neither does not. */
    {{{SHARED, .writes = {OF(shielded)}}, {SHARED, .reads = {OF(health)}}, {SHARED, .component = OF(gear)}}, "(a0c6)b0"},
    /* A Hero has one mask for Health and Body, and a Torch has its own. */
    {{{SHARED, .writes = {OF(health)}}, {SHARED, .writes = {OF(body)}}, {SHARED, .writes = {OF(fuel)}}}, "(a0c0)b0"},
    /* Lists share the world's pool. */
    {{{SHARED, .writes = {OF(bag)}}, {SHARED, .writes = {OF(diary)}}, {SHARED, .writes = {OF(marker)}}}, "(a0c0)b0"},
    /* A share holds both hands of a Hero, and a system that writes a list is not split. */
    {{{SPLIT, .component = OF(gear), .writes = {OF(gear)}},
      {SPLIT, .stage = 1, .component = OF(bag), .writes = {OF(bag)}},
      {SPLIT, .stage = 2, .component = OF(fuel)}}, "(a4a2)b3c0"},
};
/* clang-format on */

START_TEST(only_systems_that_cannot_meet_run_together)
{
    stage *set = stage_start(&level_schema);
    char log[64] = "";
    actor actors[3];
    ent_schedule *schedule = ent_schedule_create(&(ent_schedule_def){
        set->world, nullptr, {run_in_brackets, log, 2}, ledger_allocator(&set->rig->book)});
    for (int i = 0; i < 3; i++) {
        level_hero_create(set->world);
        ent_system_def def = schedules[_i].defs[i];
        actors[i] = (actor){log, (char)('a' + i), ENT_OK};
        def.update = act;
        def.context = &actors[i];
        ck_assert_ok(ent_schedule_add(schedule, &def));
    }
    ck_assert_ok(ent_world_tick(set->world));
    ck_assert_ok(ent_schedule_run(schedule));
    ck_assert_str_eq(log, schedules[_i].log);
    ck_assert_uint_eq(stage_change_count(set->world), 0);
    ent_schedule_destroy(schedule);
    stage_stop(set);
}

static ent_status run_again(void *context, const ent_part *parts, size_t count)
{
    (void)parts;
    (void)count;
    ck_assert_status(ent_schedule_add(context, &(ent_system_def){}), ENT_ERR_STATE);
    return ent_schedule_run(context);
}

START_TEST(init_runs_once_and_a_failure_stops_the_run)
{
    stage *set = stage_start(&level_schema);
    char log[64] = "";
    actor first = {log, 'a', ENT_OK}, second = {log, 'b', ENT_ERR_IO};
    ent_schedule *schedule = ent_schedule_create(&(ent_schedule_def){.world = set->world});
    ent_schedule_add(
        schedule, &(ent_system_def){.stage = 9, .init = start, .update = act, .context = &second});
    ent_schedule_add(schedule, &(ent_system_def){.init = start, .update = act, .context = &first});
    ck_assert_status(ent_schedule_run(schedule), ENT_ERR_IO);
    second.result = ENT_OK;
    ck_assert_ok(ent_schedule_run(schedule));
    first.result = ENT_ERR_FULL;
    ck_assert_status(ent_schedule_run(schedule), ENT_ERR_FULL);
    ck_assert_str_eq(log, "ABBa0b0a0");

    first.result = ENT_OK;
    ck_assert_status(ent_schedule_add(schedule, &(ent_system_def){.only_changed = true}),
                     ENT_ERR_ARGUMENT);
    ck_assert_ok(
        ent_schedule_add(schedule, &(ent_system_def){.update = run_again, .context = schedule}));
    ck_assert_status(ent_schedule_run(schedule), ENT_ERR_STATE);
    ent_schedule_destroy(schedule);
    stage_stop(set);
}

static ent_status count_parts(void *context, const ent_part *parts, size_t count)
{
    (void)parts;
    *(size_t *)context += count;
    return ENT_OK;
}

START_TEST(no_change_is_lost_when_memory_runs_out)
{
    size_t nth = 1;
    for (bool has_failed = true; has_failed; nth++) {
        stage *set = stage_start(&level_schema);
        ledger book = {.fail_at = nth};
        size_t seen[2] = {};
        ent_schedule *schedule = nullptr;
        level_hero_create(set->world);
        level_torch_create(set->world);
        ck_assert_ok(ent_world_tick(set->world));
        while (!schedule)
            schedule = ent_schedule_create(
                &(ent_schedule_def){.world = set->world, .allocator = ledger_allocator(&book)});
        for (int i = 0; i < 2; i++) {
            const ent_component *component = i ? OF(fuel) : OF(bag);
            ent_system_def def = {SPLIT,
                                  .component = component,
                                  .only_changed = true,
                                  .update = count_parts,
                                  .context = &seen[i],
                                  .writes = {component}};
            ck_assert(!ent_schedule_add(schedule, &def) || !ent_schedule_add(schedule, &def));
        }
        ck_assert(!ent_schedule_run(schedule) || !ent_schedule_run(schedule));
        ck_assert(seen[0] == 1 && seen[1] == 1);
        ent_schedule_destroy(schedule);
        ck_assert_uint_eq(book.bytes, 0);
        has_failed = book.calls >= nth;
        stage_stop(set);
    }
    ck_assert_uint_gt(nth, 20);
}

Suite *test_suite()
{
    Suite *suite = suite_create("systems");
    TCase *cases = tcase_create("systems");
    tcase_add_test(cases, a_query_finds_slots_children_and_blocks);
    tcase_add_test(cases, what_was_seen_is_reported_gone_once);
    tcase_add_test(cases, writes_in_one_tick_are_told_apart);
    tcase_add_loop_test(cases, a_query_for_all_follows_entities_of_every_width, 0, 2);
    tcase_add_test(cases, a_spawn_or_a_death_moves_few_parts);
    tcase_add_test(cases, a_look_leaves_sync_alone);
    tcase_add_loop_test(cases, changes_are_exact_whenever_a_query_looks, 0, 3);
    tcase_add_loop_test(cases, only_systems_that_cannot_meet_run_together, 0, COUNT_OF(schedules));
    tcase_add_test(cases, init_runs_once_and_a_failure_stops_the_run);
    tcase_add_test(cases, no_change_is_lost_when_memory_runs_out);
    suite_add_tcase(suite, cases);
    return suite;
}
