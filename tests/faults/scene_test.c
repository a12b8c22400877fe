/* JSON, a scene and a query over its blocks, with each allocation failing in turn. */
#include <entdef/scene.h>
#include <entdef/systems.h>

#include "all_kinds_schema.h"
#include "turns.h"

static const char *kept(rig *tools, const ent_json_text *text)
{
    return arena_copy(&tools->memory, text->chars, text->size);
}

static const char *json_script(rig *tools, ledger *book, int variant)
{
    ent_json_options options = {.allocator = ledger_allocator(book), .is_pretty = variant / 2};
    ent_json_text text = {.allocator = options.allocator};
    ent_world_def def = {.schema = tools->schema, .allocator = options.allocator};
    ent_world *world;
    ent_entity *empty, *full;
    INSIST(book, MADE(world = ent_world_create(&def)));
    INSIST(book, MADE(empty = ent_entity_create(world, tools->schema->types[0])));
    INSIST(book, MADE(full = ent_entity_create(world, tools->schema->types[1])));

    ent_cursor moods = ent_edit_named(full, "All.moods");
    ent_json_value value;
    INSIST_IF(book, ent_json_write(moods.type, moods.value, &options, &text), !text.size);
    INSIST_IF(book, ent_json_read(moods.type, text.chars, text.size, &options, &value, nullptr),
              !value.value);
    ent_json_value_fini(&value);
    ent_packet before = rig_snapshot(tools, empty, ENT_AUDIENCE_OWNER);
    INSIST_IF(book,
              ent_json_read_at(ent_edit_named(empty, "All.moods"), text.chars, text.size, &options,
                               nullptr),
              packets_equal(before, rig_snapshot(tools, empty, ENT_AUDIENCE_OWNER)));

    INSIST_IF(book, ent_json_write_entity(full, &options, &text), !text.size);
    before = rig_snapshot(tools, empty, ENT_AUDIENCE_OWNER);
    INSIST_IF(book, ent_json_read_entity(empty, text.chars, text.size, &options, nullptr),
              packets_equal(before, rig_snapshot(tools, empty, ENT_AUDIENCE_OWNER)));
    const char *original = kept(tools, &text);
    INSIST(book, ent_json_write_entity(empty, &options, &text));
    ck_assert_str_eq(text.chars, original);
    ent_json_text_fini(&text);
    ent_world_destroy(world);
    return original;
}

static void furnish(ledger *book, ent_scene *scene, ent_world *world)
{
    static const char records[] =
        "[{\"entity\": \"/a/b\", \"type\": \"Full\", \"serialized\": {\"All\": {\"who\": \"/c\"}}},"
        " {\"entity\": \"/c\", \"type\": \"Light\", \"serialized\": {\"lamp\": {\"id\": 3}}}]";
    const ent_component *all = ent_scene_component(scene, "All");
    ent_node *node;
    ent_entity *entity;
    INSIST_IF(book, ent_scene_load(scene, records, strlen(records), nullptr),
              !ent_scene_find(scene, "/a") && !ent_world_entity_count(world));
    INSIST_IF(book, ent_scene_add(scene, "/d/e/f/g/h/i/j/k/l/m/n", &node),
              !ent_scene_find(scene, "/d"));
    INSIST_IF(book, ent_node_attach(node, all, nullptr), !ent_node_part(node, all).entity);
    INSIST(book, MADE(entity = ent_entity_create(world, ent_world_schema(world)->types[0])));
    node = ent_node_parent(node);
    INSIST_IF(book, ent_node_set_entity(node, entity), !ent_node_entity(node));
    ran_out(book, ent_world_tick(world));
}

static const char *scene_script(rig *tools, ledger *book, int variant)
{
    ent_allocator allocator = ledger_allocator(book);
    ent_world *world;
    ent_scene *scene;
    ent_query *query;
    INSIST(book, MADE(world = ent_world_create(
                          &(ent_world_def){.schema = tools->schema, .allocator = allocator})));
    INSIST(book, MADE(scene = ent_scene_create(
                          &(ent_scene_def){.world = world, .allocator = allocator})));
    ent_query_def def = {.world = ent_scene_blocks(scene),
                         .component = ent_scene_component(scene, "All"),
                         .only_changed = variant / 2,
                         .allocator = allocator};
    INSIST(book, MADE(query = ent_query_create(&def)));
    furnish(book, scene, world);

    const ent_part *parts;
    size_t count;
    INSIST(book, ent_query_look(query, &parts, &count));
    ck_assert_uint_eq(count, 1);
    ent_json_text text = {.allocator = allocator};
    INSIST_IF(book, ent_scene_save(scene, 0, &text, nullptr), !text.size);
    const char *saved = kept(tools, &text);
    ent_node_remove(ent_scene_find(scene, "/"));
    ran_out(book, ent_world_tick(world));
    ck_assert_uint_eq(ent_world_entity_count(world), 0);
    ent_json_text_fini(&text);
    ent_query_destroy(query);
    ent_scene_destroy(scene);
    ent_world_destroy(world);
    return saved;
}

START_TEST(json_is_written_and_read_whole_or_not_at_all)
{
    ck_assert_uint_gt(fail_in_turn(all_kinds_schema, json_script, _i), 30);
}
END_TEST

START_TEST(a_scene_is_built_and_saved_the_same)
{
    ck_assert_uint_gt(fail_in_turn(all_kinds_schema, scene_script, _i), 50);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("scene");
    tcase_add_loop_test(tests, json_is_written_and_read_whole_or_not_at_all, 0, 4);
    tcase_add_loop_test(tests, a_scene_is_built_and_saved_the_same, 0, 4);
    Suite *suite = suite_create("scene");
    suite_add_tcase(suite, tests);
    return suite;
}
