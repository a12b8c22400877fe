/* JSON, scenes and systems on entities that are read-only in this process. */
#include <entdef/scene.h>
#include <entdef/systems.h>

#include "mesh.h"

#include <string.h>

static const char schema[] =
    "@component Life { hp: u16 = 100 @all_clients, plan: u8 }\n"
    "@entity Hero { Life, at: vec3 @position @all_clients, pin: u8 @base }";

/* With its cell in the west, and a ghost in the east. */
static ent_id haunt(mesh *net)
{
    ent_id id = mesh_hero(net, WEST);
    mesh_play(net, 1);
    ck_assert_ok(mesh_ghosts(mesh_find(net, WEST, id), EAST, 0));
    mesh_play(net, 1);
    return id;
}

static const char *fault_of(ent_entity *entity, const char *text, ent_json_options options)
{
    static char line[512];
    ent_json_error error;
    ent_status status = ent_json_read_entity(entity, text, strlen(text), &options, &error);
    ck_assert(status == ENT_OK || status == ENT_ERR_READ_ONLY);
    ent_json_error_format(&error, nullptr, nullptr, line, sizeof line);
    return status ? line : "";
}

START_TEST(json_names_the_property_that_is_read_only)
{
    mesh *net = mesh_start_on(schema);
    ent_id id = haunt(net);
    ent_entity *cell = mesh_find(net, WEST, id), *ghost = mesh_find(net, EAST, id);
    ck_assert_str_eq(fault_of(cell, "{\"Life.hp\": 7, \"pin\": 1}", (ent_json_options){}),
                     "1:23: pin: this is read-only in this process");
    ck_assert_str_eq(fault_of(cell, "{\"Life.hp\": 7}", (ent_json_options){}),
                     "1:1: 'pin' is left out, which resets it, and it is read-only in this "
                     "process; read with keep_omitted, or with the audience of one body");
    ck_assert_double_eq(number_of(cell, "Life.hp"), 100);
    ck_assert_str_eq(
        fault_of(cell, "{\"Life.hp\": 7}", (ent_json_options){.audience = ENT_AUDIENCE_CELL}), "");
    ck_assert_str_eq(fault_of(ghost, "{\"Life.hp\": 8}", (ent_json_options){.keep_omitted = true}),
                     "1:13: Life.hp: this is read-only in this process");

    mesh_play(net, 1);
    ent_json_text text = {};
    ck_assert_ok(
        ent_json_write_entity(ghost, &(ent_json_options){.audience = ENT_AUDIENCE_GHOSTS}, &text));
    ck_assert_str_eq(text.chars, "{\"Life\":{\"hp\":7},\"at\":[0,0,0]}");
    ent_json_text_fini(&text);
    mesh_stop(net);
}
END_TEST

START_TEST(a_scene_neither_writes_nor_destroys_a_ghost)
{
    static const char patch[] =
        "[{\"entity\": \"/new\", \"type\": \"hero\"},\n"
        " {\"entity\": \"/a\", \"type\": \"life\", \"serialized\": {\"hp\": 1}}]";
    mesh *net = mesh_start_on(schema);
    ent_entity *ghost = mesh_find(net, EAST, haunt(net));
    ent_scene *scene = ent_scene_create(&(ent_scene_def){.world = ghost->world});
    ent_node *place;
    ck_assert_ok(ent_scene_add(scene, "/a", &place));
    ck_assert_ok(ent_node_set_entity(place, ghost));

    ent_json_error error;
    ck_assert_int_eq(ent_scene_load(scene, patch, sizeof patch - 1, &error), ENT_ERR_READ_ONLY);
    ck_assert_uint_eq(error.line, 2);
    ck_assert_str_eq(error.path, "/a: Life.hp");
    ck_assert_uint_eq(ent_world_entity_count(ghost->world), 1);
    ent_node_remove(place);
    mesh_play(net, 1);
    ck_assert(!ent_scene_find(scene, "/a") && ent_entity_is_ghost(ghost));
    ent_scene_destroy(scene);
    mesh_stop(net);
}
END_TEST

static size_t look(ent_query *query)
{
    const ent_part *parts;
    size_t count;
    ck_assert_ok(ent_query_look(query, &parts, &count));
    return count;
}

static ent_query *watch(const mesh *net, uint16_t process)
{
    ent_world *world = net->nodes[process].world;
    return ent_query_create(&(ent_query_def){
        .world = world, .component = ent_world_schema(world)->components[0], .only_changed = true});
}

START_TEST(a_query_sees_what_other_processes_change)
{
    mesh *net = mesh_start_on(schema);
    ent_query *east = watch(net, EAST), *west = watch(net, WEST);
    ent_id id = haunt(net);
    ent_entity *cell = mesh_find(net, WEST, id);
    ck_assert_uint_eq(look(east), 1);
    ck_assert_uint_eq(look(east), 0);
    set_number(cell, "Life.hp", 5);
    mesh_play(net, 2);
    ck_assert_uint_eq(look(east), 1);

    /* A private field changes where the cell arrives, and goes back to its default behind it. */
    set_number(cell, "Life.plan", 3);
    mesh_play(net, 2);
    ck_assert(look(east) == 0 && look(west) == 1);
    ck_assert_ok(ent_entity_migrate(cell, EAST));
    mesh_play(net, 10);
    ck_assert_double_eq(number_of(mesh_find(net, EAST, id), "Life.plan"), 3);
    ck_assert_double_eq(number_of(mesh_find(net, WEST, id), "Life.plan"), 0);
    ck_assert_uint_eq(look(east), 1);
    ck_assert_uint_eq(look(west), 1);

    size_t count;
    ck_assert_ok(mesh_ghosts(mesh_find(net, EAST, id), 0, 0));
    mesh_play(net, 2);
    ck_assert_uint_eq(look(west), 0);
    const ent_removal *gone = ent_query_removals(west, &count);
    ck_assert(count == 1 && gone->id == id);
    ent_query_destroy(east);
    ent_query_destroy(west);
    mesh_stop(net);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("ghosts");
    TCase *cases = tcase_create("ghosts");
    tcase_add_test(cases, json_names_the_property_that_is_read_only);
    tcase_add_test(cases, a_scene_neither_writes_nor_destroys_a_ghost);
    tcase_add_test(cases, a_query_sees_what_other_processes_change);
    suite_add_tcase(suite, cases);
    return suite;
}
