/* Entities, ids, reflection and listeners. */
#include "rig.h"

#include "value/value.h"

static const char schema[] =
    "@component Gear { power: u16 = 3, owner: u32 @base }\n"
    "@component Sword(Gear) { edge: u8 }\n"
    "@entity Unit @id(7) { hp: i32 = 10 @id(900), tags: list<str> = ['a'] }\n"
    "@entity Grunt(Unit) { hp = 4 }\n"
    "@entity Hero(Unit) { left: Gear, right: Sword(power=9, owner=5) }\n"
    "@entity Rock {}";

START_TEST(an_id_is_never_given_twice_and_a_stale_one_finds_nothing)
{
    rig *game = rig_start(schema);
    ent_entity *entities[3000];
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        entities[i] = rig_create(game, i % 2 ? "Grunt" : "Hero");
    for (size_t i = 0; i < COUNT_OF(entities); i += 3)
        ent_entity_destroy(entities[i]);
    ent_entity_destroy(entities[0]);
    ck_assert(!ent_entity_is_alive(entities[0]));
    ck_assert_double_eq(number_of(entities[0], "hp"), 10);
    rig_play(game, 1);

    ck_assert_uint_eq(rig_create(game, "Hero")->id, 3001);
    ck_assert_uint_eq(ent_world_entity_count(game->world), 2001);
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        ck_assert_ptr_eq(ent_world_find(game->world, i + 1), i % 3 ? entities[i] : nullptr);
    ck_assert_ptr_null(ent_world_find(game->world, 0));
    rig_stop(game);
}
END_TEST

START_TEST(a_restored_entity_keeps_its_id_and_later_ids_are_higher)
{
    rig *game = rig_start(schema);
    const ent_entity_type *rock = ent_schema_find_type(game->schema, "Rock");
    const ent_id high = (ent_id)1 << 63;
    ent_entity *entity, *twin;
    ck_assert_ok(ent_entity_restore(game->world, rock, high, &entity));
    ck_assert_status(ent_entity_restore(game->world, rock, high, &twin), ENT_ERR_DUPLICATE);
    ck_assert_ptr_eq(ent_world_find(game->world, high), entity);
    ck_assert(rig_create(game, "Rock")->id == high + 1);
    const ent_entity_type *foreign = ent_schema_find_type(rig_schema(game, schema, false), "Rock");
    ck_assert_ptr_null(ent_entity_create(game->world, foreign));
    rig_stop(game);
}
END_TEST

START_TEST(a_new_entity_has_its_own_defaults_in_used_memory)
{
    rig *game = rig_start(schema);
    ent_entity *first = rig_create(game, "Unit");
    set_number(first, "hp", 99);
    ck_assert_ok(ent_set_text(ent_edit_item(ent_edit_named(first, "tags"), 0), "changed"));
    ent_entity_set_user(first, game);
    ent_entity_set_space(first, 4);
    ent_entity_destroy(first);
    rig_play(game, 1);

    ent_entity *second = rig_create(game, "Grunt");
    ck_assert_ptr_eq(second, first);
    ck_assert_double_eq(number_of(second, "hp"), 4);
    ck_assert_str_eq(((const ent_text *)((const ent_list *)value_of(second, "tags"))->items)->chars,
                     "a");
    ck_assert(!ent_entity_user(second) && !ent_entity_space(second) && !*ent_dirty_word(second, 0));
    rig_stop(game);
}
END_TEST

static const char *wide_schema(rig *game, int count)
{
    const char *text = "@struct Note { text: str, marks: list<u8> }\n"
                       "@entity Wide { secret: u8 @base, name: str, blob: bytes, tags: list<str>\n"
                       "  note: Note, maybe: optional<str>, motto: str = 'onward'\n";
    for (int i = 0; i < count; i++)
        text = arena_format(&game->memory, "%s p%d: u16 = 7\n", text, i);
    return arena_format(&game->memory, "%s}\n@entity Named(Wide) { name = 'Ada', motto = '' }",
                        text);
}

static void write_all_over(ent_entity *wide)
{
    const ent_layout *layout = wide->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (ent_kind_is_integer(layout->properties[bit].type->kind))
            ck_assert_ok(write_number(ent_edit(wide, bit), 9));
    }
    set_text(wide, "name", "a name of its own");
    ck_assert_ok(ent_list_push(ent_edit_named(wide, "tags"), nullptr));
    ck_assert_ok(ent_set_text(ent_edit_member(ent_edit_named(wide, "note"), 0), "inside"));
}

static bool has_marks(const ent_entity *entity)
{
    uint64_t marks = 0;
    for (uint32_t i = 0; i < entity->type->layout->mask_words; i++)
        marks |= *ent_dirty_word(entity, i);
    return marks != 0;
}

START_TEST(an_entity_of_any_width_starts_and_ends_a_tick_clean)
{
    static const int widths[] = {1, 100, 185, 186, 600};
    rig *tools = rig_start(schema), *game = rig_start(wide_schema(tools, widths[_i]));
    ent_entity *wide = rig_create(game, "Wide");
    ent_packet fresh = rig_snapshot(game, wide, ENT_AUDIENCE_ALL);
    write_all_over(wide);
    rig_play(game, 1);
    ck_assert(!has_marks(wide));
    set_number(wide, "p0", 1);
    ck_assert_ok(ent_entity_destroy(wide));
    ent_entity *named = rig_create(game, "Named");
    write_all_over(named);
    ck_assert_ok(ent_entity_destroy(named));
    rig_play(game, 1);

    ck_assert_ptr_eq(rig_create(game, "Wide"), wide);
    ck_assert(!has_marks(wide));
    ck_assert(packets_equal(rig_snapshot(game, wide, ENT_AUDIENCE_ALL), fresh));
    ck_assert_str_eq(text_of(wide, "name"), "");
    ck_assert_ptr_nonnull(((const ent_bytes *)value_of(wide, "blob"))->data);
    named = rig_create(game, "Named");
    ck_assert_str_eq(text_of(named, "name"), "Ada");
    ck_assert_str_eq(text_of(named, "motto"), "");
    rig_stop(game);
    rig_stop(tools);
}
END_TEST

START_TEST(a_pooled_block_is_the_smallest_class_that_holds_its_size)
{
    size_t below = 0;
    for (size_t class = 16; class <= 1 << 20; class += class % 3 ? class / 2 : class / 3) {
        ck_assert_uint_eq(ent_heap_block_size(below + 1), class);
        ck_assert_uint_eq(ent_heap_block_size(class), class);
        below = class;
    }
}
END_TEST

START_TEST(iteration_takes_children_and_survives_destruction)
{
    rig *game = rig_start(schema);
    const char *types[] = {"Hero", "Rock", "Grunt", "Unit", "Rock"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        rig_create(game, types[i]);
    const ent_entity_type *unit = ent_schema_find_type_id(game->schema, 7);
    for (ent_entity *entity = nullptr; (entity = ent_world_next(game->world, unit, entity));)
        ent_entity_destroy(entity);
    ck_assert_uint_eq(ent_world_entity_count(game->world), 2);
    ck_assert_uint_eq(ent_world_next(game->world, nullptr, nullptr)->id, 2);
    ck_assert_str_eq(ent_layout_find_utype(unit->layout, 900)->name, "hp");
    rig_stop(game);
}
END_TEST

/* The loop for a type gives what the loop over everything has of that type, in the same order. */
static void expect_each_type_listed(const rig *game)
{
    for (uint32_t i = 0; i < game->schema->type_count; i++) {
        const ent_entity_type *type = game->schema->types[i];
        ent_entity *typed = nullptr;
        size_t count = 0;
        for (ent_entity *any = nullptr; (any = ent_world_next(game->world, nullptr, any));
             count++) {
            if (ent_world_find(game->world, any->id) != any)
                ck_abort_msg("entity %d is not alive", (int)any->id);
            if (ent_entity_type_is(any->type, type) &&
                (typed = ent_world_next(game->world, type, typed)) != any)
                ck_abort_msg("%s misses entity %d", type->name, (int)any->id);
        }
        ck_assert_ptr_null(ent_world_next(game->world, type, typed));
        ck_assert_uint_eq(count, ent_world_entity_count(game->world));
    }
}

START_TEST(iteration_by_type_follows_a_world_that_fills_and_thins)
{
    rig *game = rig_start(schema);
    uint32_t random = 1;
    for (uint32_t round = 0; round < 8; round++) {
        for (int i = 0; i < 5000; i++) {
            random = random * 1664525 + 1013904223;
            const char *common = random >> 28 ? "Rock" : "Grunt";
            rig_create(game, random >> 21 ? common : "Hero");
        }
        expect_each_type_listed(game);
        for (ent_entity *each = nullptr; (each = ent_world_next(game->world, nullptr, each));) {
            random = random * 1664525 + 1013904223;
            if ((random >> 24) < (round % 4 == 3 ? 254 : 30))
                ent_entity_destroy(each);
        }
        expect_each_type_listed(game);
        rig_play(game, 1);
    }
    const ent_entity_type *foreign = ent_schema_find_type(rig_schema(game, schema, false), "Rock");
    ck_assert_ptr_null(ent_world_next(game->world, foreign, nullptr));
    rig_stop(game);
}
END_TEST

/* The others are wiped for the loop, so one that looked at them would crash. */
START_TEST(iteration_by_type_looks_at_no_other_entity)
{
    rig *game = rig_start(schema);
    ent_entity *others[300];
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        others[i] = rig_create(game, "Unit");
        if (i % 100 == 50)
            rig_create(game, "Grunt");
    }
    const ent_entity_type *unit = others[0]->type;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        memset(&others[i]->type, 0xff, sizeof(void *));
    const ent_entity_type *grunt = ent_schema_find_type(game->schema, "Grunt");
    int count = 0;
    for (ent_entity *each = nullptr; (each = ent_world_next(game->world, grunt, each));)
        count++;
    ck_assert_int_eq(count, 3);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        others[i]->type = unit;
    rig_stop(game);
}
END_TEST

START_TEST(a_creation_that_runs_out_of_memory_is_in_no_loop)
{
    int failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed) {
        rig *game = rig_start(schema);
        game->book.fail_at = game->book.calls + (size_t)failures + 1;
        has_failed = !ent_entity_create(game->world, ent_schema_find_type(game->schema, "Hero"));
        game->book.fail_at = 0;
        expect_each_type_listed(game);
        rig_create(game, "Rock");
        expect_each_type_listed(game);
        rig_stop(game);
    }
    ck_assert_int_gt(failures, 8);
}
END_TEST

START_TEST(a_part_is_found_in_slots_and_child_components)
{
    rig *game = rig_start(schema);
    ent_entity *hero = rig_create(game, "Hero");
    const ent_component *gear = hero->type->layout->instances[0].component;
    ent_part second = ent_entity_part(hero, gear, 1);
    ck_assert_int_eq(*(const uint16_t *)ent_entity_part(hero, gear, 0).block, 3);
    ck_assert_int_eq(*(const uint16_t *)second.block, 9);
    ck_assert_int_eq(*(const uint32_t *)second.base, 5);
    ck_assert_ptr_null(ent_entity_part(hero, gear, 2).entity);
    rig_stop(game);
}
END_TEST

typedef struct ear {
    ent_world *world;
    ent_status answer, nested_tick;
    size_t dirty_count;
} ear;

static ent_status hear(void *context, ent_entity *const *changes, size_t count)
{
    ear *state = context;
    for (size_t i = 0; i < count; i++)
        state->dirty_count += *ent_dirty_word(changes[i], 0) != 0;
    state->nested_tick = ent_world_tick(state->world);
    return state->answer;
}

START_TEST(a_listener_that_fails_hears_the_changes_again)
{
    rig *game = rig_start(schema);
    ear state = {game->world, ENT_ERR_MEMORY, ENT_OK, 0};
    ent_listener listener = {hear, &state, nullptr};
    ent_world_listen(game->world, &listener);
    set_number(rig_create(game, "Unit"), "hp", 1);
    ck_assert_status(ent_world_tick(game->world), ENT_ERR_MEMORY);
    state.answer = ENT_OK;
    rig_play(game, 2);
    ck_assert_uint_eq(state.dirty_count, 2);
    ck_assert_status(state.nested_tick, ENT_ERR_STATE);
    ent_world_unlisten(game->world, &listener);
    set_number(rig_create(game, "Unit"), "hp", 1);
    rig_play(game, 1);
    ck_assert_uint_eq(state.dirty_count, 2);
    rig_stop(game);
}
END_TEST

static void run_backwards(void *context, void (*task)(void *argument, uint32_t index),
                          void *argument, uint32_t count)
{
    ++*(int *)context;
    while (count--)
        task(argument, count);
}

START_TEST(workers_share_the_clearing_of_many_marks)
{
    rig *game = rig_start("@entity Unit { hp: i32 }");
    int runs = 0;
    ent_world *world = ent_world_create(
        &(ent_world_def){.schema = game->schema, .workers = {run_backwards, &runs, 7}});
    for (int i = 0; i < 5000; i++) {
        ent_entity *unit = ent_entity_create(world, game->schema->types[0]);
        set_number(unit, "hp", 1);
        if (i % 5 == 0)
            ck_assert_ok(ent_entity_destroy(unit));
    }
    ck_assert_ok(ent_world_tick(world));
    ck_assert_int_eq(runs, 1);
    for (ent_entity *unit = nullptr; (unit = ent_world_next(world, nullptr, unit));) {
        ck_assert(!ent_is_dirty(unit, 0));
        set_number(unit, "hp", 2);
    }
    size_t count;
    ent_world_changes(world, &count);
    ck_assert_uint_eq(count, 4000);
    ent_world_destroy(world);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("world");
    tcase_add_test(tests, an_id_is_never_given_twice_and_a_stale_one_finds_nothing);
    tcase_add_test(tests, a_restored_entity_keeps_its_id_and_later_ids_are_higher);
    tcase_add_test(tests, a_new_entity_has_its_own_defaults_in_used_memory);
    tcase_add_loop_test(tests, an_entity_of_any_width_starts_and_ends_a_tick_clean, 0, 5);
    tcase_add_test(tests, a_pooled_block_is_the_smallest_class_that_holds_its_size);
    tcase_add_test(tests, iteration_takes_children_and_survives_destruction);
    tcase_add_test(tests, iteration_by_type_follows_a_world_that_fills_and_thins);
    tcase_add_test(tests, iteration_by_type_looks_at_no_other_entity);
    tcase_add_test(tests, a_creation_that_runs_out_of_memory_is_in_no_loop);
    tcase_add_test(tests, a_part_is_found_in_slots_and_child_components);
    tcase_add_test(tests, a_listener_that_fails_hears_the_changes_again);
    tcase_add_test(tests, workers_share_the_clearing_of_many_marks);
    Suite *suite = suite_create("world");
    suite_add_tcase(suite, tests);
    return suite;
}
