/* Timers: when they fire, in what order, and what their hooks may do. */
#include "rig.h"

enum {
    MOST_FIRINGS = 4096
};

typedef struct firing {
    uint64_t tick, data;
    uint32_t tag;
} firing;

typedef struct watch {
    rig *game;
    firing firings[MOST_FIRINGS];
    int count;
    void (*then)(ent_entity *entity, uint32_t tag);
} watch;

static void note(void *context, ent_entity *entity, uint32_t tag, uint64_t data)
{
    watch *self = context;
    if (self->count < MOST_FIRINGS)
        self->firings[self->count++] = (firing){ent_world_tick_count(entity->world) + 1, data, tag};
    if (self->then)
        self->then(entity, tag);
}

static watch *start()
{
    rig *game =
        rig_start("@entity Bomb { at: vec3 @position @all_clients, lit: bool @all_clients }");
    watch *self = ARENA_NEW(&game->memory, watch);
    self->game = game;
    ck_assert_ok(ent_world_add_hooks(game->world, &(ent_hooks){.on_timer = note, .context = self}));
    return self;
}

static const char *story(const watch *self)
{
    const char *text = "";
    for (int i = 0; i < self->count; i++)
        text = arena_format(&self->game->memory, "%s%s%u@%u", text, i ? " " : "",
                            self->firings[i].tag, (unsigned)self->firings[i].tick);
    return text;
}

START_TEST(timers_fire_once_or_repeat_in_the_order_of_their_starts)
{
    watch *seen = start();
    ent_entity *bomb = rig_create(seen->game, "Bomb");
    ck_assert_ok(ent_timer_start(bomb, (ent_timer){9, 3, 0, UINT64_MAX}));
    ck_assert_ok(ent_timer_start(bomb, (ent_timer){.tag = 1, .ticks = 1, .period_ticks = 2}));
    ck_assert_ok(ent_timer_start(bomb, (ent_timer){.tag = 2, .ticks = 1}));
    ck_assert_ok(ent_timer_start(bomb, (ent_timer){.tag = 2, .ticks = 4}));
    ck_assert_status(ent_timer_start(bomb, (ent_timer){.tag = 2}), ENT_ERR_RANGE);
    rig_play(seen->game, 5);
    ck_assert_str_eq(story(seen), "1@1 9@3 1@3 2@4 1@5");
    ck_assert(seen->firings[1].data == UINT64_MAX);
    ck_assert_uint_eq(ent_timer_ticks_left(bomb, 1), 2);
    ck_assert_uint_eq(ent_timer_ticks_left(bomb, 2), 0);
    ck_assert_status(ent_timer_stop(bomb, 2), ENT_ERR_NOT_FOUND);
    ck_assert_ok(ent_timer_stop(bomb, 1));
    rig_play(seen->game, 5);
    ck_assert_int_eq(seen->count, 5);
    rig_stop(seen->game);
}
END_TEST

static void light(ent_entity *entity, uint32_t tag)
{
    set_number(entity, "lit", 1);
    ck_assert_ok(ent_timer_start(entity, (ent_timer){.tag = tag, .ticks = 1}));
    ck_assert_status(ent_world_tick(entity->world), ENT_ERR_STATE);
}

START_TEST(a_hook_writes_into_its_own_tick_and_may_restart_its_timer)
{
    watch *seen = start();
    client *peer = rig_join(seen->game, (ent_witness_def){.radius = 10});
    ent_entity *bomb = rig_create(seen->game, "Bomb");
    seen->then = light;
    ck_assert_ok(ent_timer_start(bomb, (ent_timer){.tag = 7, .ticks = 2}));
    rig_play(seen->game, 2);
    ck_assert_double_eq(number_of(client_copy(peer, bomb), "lit"), 1);
    rig_play(seen->game, 1);
    ck_assert_str_eq(story(seen), "7@3 7@4");
    rig_stop(seen->game);
}
END_TEST

static void blow_up(ent_entity *entity, uint32_t tag)
{
    ck_assert_ok(ent_entity_destroy(entity));
    ck_assert_status(ent_timer_start(entity, (ent_timer){.tag = tag, .ticks = 1}), ENT_ERR_STATE);
}

START_TEST(timers_go_with_their_entity)
{
    watch *seen = start();
    ent_entity *bomb = rig_create(seen->game, "Bomb");
    seen->then = blow_up;
    for (uint32_t tag = 1; tag <= 3; tag++)
        ck_assert_ok(ent_timer_start(bomb, (ent_timer){tag, 1, 1, 0}));
    rig_play(seen->game, 1);
    ck_assert_uint_eq(ent_entity_timers(rig_create(seen->game, "Bomb"), nullptr, 0), 0);
    rig_play(seen->game, 3);
    ck_assert_str_eq(story(seen), "1@1");
    rig_stop(seen->game);
}
END_TEST

START_TEST(random_starts_and_stops_agree_with_a_plain_table)
{
    enum {
        TAGS = 200
    };
    watch *seen = start();
    ent_entity *bombs[] = {rig_create(seen->game, "Bomb"), rig_create(seen->game, "Bomb")};
    uint64_t due[TAGS] = {};
    uint32_t random = 1;
    int wrong = 0, fired = 0;
    for (uint64_t tick = 1; tick <= 400; tick++) {
        for (int i = 0; i < 10; i++) {
            random = random * 1664525 + 1013904223;
            uint32_t tag = (random >> 8) % TAGS, ticks = (random >> 24) % 40;
            if (ticks)
                ent_timer_start(bombs[tag % 2], (ent_timer){.tag = tag, .ticks = ticks});
            else
                ent_timer_stop(bombs[tag % 2], tag);
            due[tag] = ticks ? tick + ticks - 1 : 0;
        }
        seen->count = 0;
        rig_play(seen->game, 1);
        fired += seen->count;
        for (int i = 0; i < seen->count; i++) {
            wrong += due[seen->firings[i].tag] != tick;
            due[seen->firings[i].tag] = 0;
        }
        for (uint32_t tag = 0; tag < TAGS; tag++)
            wrong += ent_timer_ticks_left(bombs[tag % 2], tag) != (due[tag] ? due[tag] - tick : 0);
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_gt(fired, 1000);
    rig_stop(seen->game);
}
END_TEST

START_TEST(a_timer_that_finds_no_memory_changes_nothing)
{
    watch *seen = start();
    ent_entity *bomb = rig_create(seen->game, "Bomb");
    seen->game->book.fail_at = seen->game->book.calls + (size_t)_i;
    size_t started = 0;
    for (uint32_t tag = 0; tag < 40; tag++)
        started += ent_timer_start(bomb, (ent_timer){.tag = tag, .ticks = 1}) == ENT_OK;
    ck_assert_uint_eq(started, 39);
    rig_play(seen->game, 1);
    ck_assert_int_eq(seen->count, 39);
    rig_stop(seen->game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("timer");
    tcase_add_test(tests, timers_fire_once_or_repeat_in_the_order_of_their_starts);
    tcase_add_test(tests, a_hook_writes_into_its_own_tick_and_may_restart_its_timer);
    tcase_add_test(tests, timers_go_with_their_entity);
    tcase_add_test(tests, random_starts_and_stops_agree_with_a_plain_table);
    tcase_add_loop_test(tests, a_timer_that_finds_no_memory_changes_nothing, 1, 9);
    Suite *suite = suite_create("timer");
    suite_add_tcase(suite, tests);
    return suite;
}
