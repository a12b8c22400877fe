/* The demo's comparison: it finds each kind of difference, and none in what a client may not see.
 */
#include "check_main.h"
#include "compare.h"
#include "skirmish.h"

#include <stdlib.h>

typedef struct scene {
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    skirmish_player *hero, *other;
    skirmish_wolf *near_wolf, *far_wolf;
    char log[4096];
} scene;

static void tick(scene *s)
{
    ent_packet packet;
    while (ent_replica_next_packet(s->replica, &packet))
        ck_assert_int_eq(ent_witness_receive(s->witness, packet.bytes, packet.size), ENT_OK);
    ck_assert_int_eq(ent_world_tick(s->world), ENT_OK);
    while (ent_witness_next_packet(s->witness, &packet))
        ck_assert_int_eq(ent_replica_receive(s->replica, packet.bytes, packet.size), ENT_OK);
}

/* The ids are 1 to 4, in the order of the struct. */
static void open_scene(scene *s)
{
    s->world = ent_world_create(&(ent_world_def){.schema = &skirmish_schema});
    s->witness = ent_witness_create(s->world, &(ent_witness_def){.radius = 60, .hysteresis = 5});
    s->replica = ent_replica_create(&(ent_replica_def){.schema = &skirmish_client_schema});
    s->hero = skirmish_player_create(s->world);
    s->other = skirmish_player_create(s->world);
    s->near_wolf = skirmish_wolf_create(s->world);
    s->far_wolf = skirmish_wolf_create(s->world);
    skirmish_player_set_name(s->hero, "a = b\n\\");
    skirmish_monster_set_body_position(s->near_wolf, (ent_vec3){3.01f, 0, -0.01f});
    skirmish_monster_set_body_position(s->far_wolf, (ent_vec3){50, 0, 0});
    ent_witness_set_owned(s->witness, skirmish_player_entity(s->hero));
    tick(s);
}

static void close_scene(scene *s)
{
    ent_replica_destroy(s->replica);
    ent_world_destroy(s->world);
}

/* Compares, with `cut` bytes taken from the end of the list. */
static int compare(scene *s, size_t cut)
{
    char *text;
    size_t size;
    FILE *list = open_memstream(&text, &size);
    ck_assert_uint_gt(compare_list(list, skirmish_player_entity(s->hero), s->witness, 60, 5), 20);
    fclose(list);
    list = fmemopen(text, size - cut, "r");
    FILE *log = fmemopen(s->log, sizeof s->log, "w");
    int differences = compare_check(list, s->replica, "c", log);
    fclose(log);
    fclose(list);
    free(text);
    return differences;
}

/* Changes the server, and returns a line that the comparison must then write. */
static const char *change(scene *s, int which)
{
    switch (which) {
    case 0:
        skirmish_monster_set_health_hp(s->near_wolf, 39);
        return "c: value 3 Health.hp: the server has 39, the replica 40\n";
    case 1:
        skirmish_monster_set_body_position(s->near_wolf, (ent_vec3){3.07f, 0, 0});
        return "value 3 Body.position: the server has 3.0625 0 0, the replica 3 0 0\n";
    case 2:
        skirmish_stack_set_count(skirmish_player_edit_inventory_stacks_at(s->hero, 0), 4);
        return "the server has [goods=0 count=4], the replica [goods=0 count=3]\n";
    case 3:
        skirmish_player_put_kills(s->hero, "Wolf", 1);
        return "value 1 kills: the server has [key=Wolf value=1], the replica []\n";
    case 4:
        skirmish_monster_destroy(s->far_wolf);
        return "entities: the server has 3, the replica 4\n";
    case 5:
        skirmish_troll_create(s->world);
        return "seen 5: the server has Troll, level 0, the replica nothing\n";
    case 6:
        skirmish_player_set_is_sneaking(s->other, true);
        return "entities: the server has 3, the replica 4\n";
    case 7:
        skirmish_player_set_team(s->hero, SKIRMISH_TEAM_RED);
        skirmish_player_set_team(s->other, SKIRMISH_TEAM_RED);
        return "value 2 stamina: the server has 100, the replica withheld\n";
    case 8:
        skirmish_monster_set_body_position(skirmish_dragon_create(s->world), (ent_vec3){200, 0, 0});
        return "seen 5: the server has Dragon, level 2, the replica nothing\n";
    default:
        skirmish_monster_set_body_position(s->far_wolf, (ent_vec3){30, 0, 0});
        return "seen 4: the server has Wolf, level 1, the replica Wolf, level 2\n";
    }
}

START_TEST(a_change_differs_until_it_is_sent)
{
    scene s;
    open_scene(&s);
    ck_assert_int_eq(compare(&s, 0), 0);
    const char *line = change(&s, _i);
    ck_assert_int_gt(compare(&s, 0), 0);
    ck_assert_msg(strstr(s.log, line), "%s", s.log);
    tick(&s);
    ck_assert_msg(compare(&s, 0) == 0, "%s", s.log);
    close_scene(&s);
}
END_TEST

START_TEST(the_witness_is_not_believed_about_the_view)
{
    scene s;
    open_scene(&s);
    ent_witness_hide(s.witness, skirmish_monster_entity(s.far_wolf));
    tick(&s);
    ck_assert_int_gt(compare(&s, 0), 0);
    ent_witness_show(s.witness, skirmish_monster_entity(s.far_wolf), 0);
    tick(&s);
    ck_assert_int_eq(compare(&s, 0), 1);
    close_scene(&s);
}
END_TEST

START_TEST(what_the_client_may_not_see_is_not_compared)
{
    scene s;
    open_scene(&s);
    skirmish_monster_set_health_hp(s.far_wolf, 1);
    skirmish_monster_set_bite(s.near_wolf, 1);
    skirmish_player_set_inventory_coins(s.other, 1);
    ck_assert_int_eq(compare(&s, 0), 0);
    close_scene(&s);
}
END_TEST

START_TEST(a_list_that_stops_short_is_no_match)
{
    scene s;
    open_scene(&s);
    for (size_t cut = 2; cut < 60; cut++)
        ck_assert_int_ne(compare(&s, cut), 0);
    close_scene(&s);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("compare");
    TCase *tests = tcase_create("compare");
    tcase_add_loop_test(tests, a_change_differs_until_it_is_sent, 0, 10);
    tcase_add_test(tests, the_witness_is_not_believed_about_the_view);
    tcase_add_test(tests, what_the_client_may_not_see_is_not_compared);
    tcase_add_test(tests, a_list_that_stops_short_is_no_match);
    suite_add_tcase(suite, tests);
    return suite;
}
