/* Plays every tick case on a small scene, and shows that the checks can fail. */
#include "check_main.h"
#include "odd.h"
#include "servers/cases.h"
#include "servers/party.h"
#include "servers/rehearsal.h"

#include <stdlib.h>

enum {
    FIELD_SIZE = 200,
    CROWD_SIZE = 40,
    SMALL_BUDGET_BYTES = 128
};

static match_def shrunk(match_def def)
{
    def.scene.entity_count = def.scene.is_crowd ? CROWD_SIZE : FIELD_SIZE;
    def.scene.calls_per_tick = (def.scene.calls_per_tick + 49) / 50;
    if (def.scene.is_crowd && def.server.budget_bytes)
        def.server.budget_bytes = SMALL_BUDGET_BYTES;
    return def;
}

static rehearsal rehearse(const match_def *def)
{
    session *clients = session_create(def);
    for (uint32_t i = 0; i < def->early_rounds; i++)
        session_play_round(clients);
    if (def->times_clients)
        session_time_round(clients);
    else
        session_play_round(clients);
    return session_finish(clients);
}

static match *play_checked(const match_def *def)
{
    rehearsal checked = rehearse(def);
    match *game = match_create(def, checked.replies);
    for (uint32_t i = 0; i <= def->early_rounds; i++)
        match_play_round(game);
    ck_assert_uint_eq(game->digest, checked.digest);
    return game;
}

START_TEST(a_case_sends_what_was_checked)
{
    match_def def = shrunk(case_at((size_t)_i));
    match *game = play_checked(&def);
    ck_assert_int_eq(game->bytes > 0, !def.scene.is_still || def.scene.mover_count);
    free(game->replies.bytes);
    match_destroy(game);
}
END_TEST

START_TEST(any_schema_is_played)
{
    match_def def = shrunk(case_named("plain"));
    def.scene.roles = (roles_def){.schema = &odd_schema, .client_schema = &odd_client_schema};
    match *game = play_checked(&def);
    ck_assert_uint_eq(game->scene->roles.count, 4);
    ck_assert_str_eq(game->scene->roles.items[0].type->name, "Ant");
    ck_assert_float_lt(game->scene->scale, 1);
    free(game->replies.bytes);
    match_destroy(game);
}
END_TEST

START_TEST(a_child_rehearses_the_same)
{
    match_def def = shrunk(case_named("lossy"));
    rehearsal here = rehearse(&def);
    rehearsal there = rehearser_finish(rehearser_start(&def, def.early_rounds + 1));
    ck_assert_uint_eq(there.digest, here.digest);
    ck_assert_uint_gt(there.replies.size, 0);
    ck_assert_uint_eq(there.replies.size, here.replies.size);
    ck_assert_mem_eq(there.replies.bytes, here.replies.bytes, here.replies.size);
    free(here.replies.bytes);
    free(there.replies.bytes);
}
END_TEST

/* Servers that leave out one part of each tick after the first. */

static void apply_too_little(void *server, const scene_tick *tick)
{
    scene_tick less = *tick;
    if (less.writes.count && less.writes.items->kind != OP_SPAWN)
        less.writes.count -= FIELD_SIZE / 20;
    entdef_server.apply(server, &less);
}

static void ignore_requests(void *server, const scene_tick *tick, parcels *out)
{
    scene_tick less = *tick;
    if (less.requests.count && less.requests.items->kind != OP_JOIN)
        less.requests.count = 0;
    entdef_server.tick(server, &less, out);
}

START_TEST(a_missed_write_ends_the_run)
{
    server_kind careless = entdef_server;
    careless.apply = apply_too_little;
    match_def def =
        shrunk(case_named((const char *[]){"plain", "containers", "lossy", "groups"}[_i]));
    def.kind = &careless;
    rehearse(&def);
}
END_TEST

START_TEST(a_missed_request_ends_the_run)
{
    server_kind careless = entdef_server;
    careless.tick = ignore_requests;
    match_def def = shrunk(case_named((const char *[]){"hide", "calls", "one_call"}[_i]));
    def.kind = &careless;
    rehearse(&def);
}
END_TEST

/* Two players of the game, a metre apart, and the first one's view of them. */
static struct {
    scene *source;
    checker check;
    cast copy;
    sighting seen[2];
} pair;

static void set_up_pair()
{
    operation spawns[] = {{.kind = OP_SPAWN, .slot = 0, .seed = 1},
                          {.kind = OP_SPAWN, .slot = 1, .seed = 3, .at.x = 1}};
    scene_tick tick = {.writes = {spawns, COUNT_OF(spawns), 0}};
    pair.source = scene_create(
        &(scene_def){.roles = case_named("game").scene.roles, .entity_count = 2, .is_crowd = true});
    pair.check = checker_create(pair.source);
    pair.copy = cast_create(pair.source, (ent_world_def){});
    checker_follow(&pair.check, &tick);
    cast_apply_all(&pair.copy, &tick);
    for (size_t i = 0; i < COUNT_OF(pair.seen); i++) {
        const ent_entity *entity = pair.copy.members[i].entity;
        pair.seen[i] = (sighting){entity->id, i == 0, 0, entity};
    }
}

static void tear_down_pair()
{
    cast_destroy(&pair.copy);
    checker_destroy(&pair.check);
    scene_destroy(pair.source);
}

static const char *fault_of(size_t count)
{
    return checker_view_fault(&pair.check, 0, &(sightings){pair.seen, count, 0});
}

START_TEST(a_wrong_view_is_found)
{
    ck_assert_ptr_null(fault_of(2));
    ck_assert_pstr_eq(fault_of(1), "the number of entities in range");
    pair.seen[1].level = 1;
    ck_assert_pstr_eq(fault_of(2), "a detail level");
    pair.check.places[1].z += 2 * VIEW_RADIUS;
    ck_assert_pstr_eq(fault_of(2), "an entity that is out of range");
    pair.check.hidden_slot = 1;
    ck_assert_pstr_eq(fault_of(2), "a hidden entity");
    pair.seen[1].is_owned = true;
    ck_assert_pstr_eq(fault_of(2), "the owned entity");
    pair.seen[1].id = 3;
    ck_assert_pstr_eq(fault_of(2), "an entity that is not in the scene");
}
END_TEST

static const char *const changed_properties[] = {
    "Attributes.gold", "Identity.name",      "Identity.title",     "Combat.target", "buffs",
    "Combat.casting",  "Transform.position", "Transform.rotation", "Looks.dye",     "bag"};

START_TEST(a_wrong_value_is_found)
{
    const char *name = changed_properties[_i];
    ent_cursor at = ent_edit_named(pair.copy.members[0].entity, name);
    if (at.type->kind == ENT_KIND_LIST || at.type->kind == ENT_KIND_MAP)
        at = ent_edit_item(at, value_items(at.type, at.value).count - 1);
    ck_assert_int_eq(ent_set(at, value_make(&pair.copy.room, at.type, 1, at.value)), ENT_OK);
    ck_assert_pstr_eq(fault_of(2), name);
}
END_TEST

START_TEST(a_value_that_has_not_arrived_is_found)
{
    party two = party_create(2);
    ck_assert_int_eq(ent_list_push(ent_edit_named(two.hoard, "items"), nullptr), ENT_OK);
    ck_assert_pstr_eq(party_fault(&two), "items");
    party_settle(&two);
    ck_assert_ptr_null(party_fault(&two));
    party_destroy(&two);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("bench");
    TCase *cases = tcase_create("cases"), *checks = tcase_create("checks");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, a_case_sends_what_was_checked, 0, (int)case_count());
    tcase_add_test(cases, any_schema_is_played);
    tcase_add_test(cases, a_child_rehearses_the_same);
    tcase_add_loop_exit_test(cases, a_missed_write_ends_the_run, EXIT_CHECK_FAILED, 0, 4);
    tcase_add_loop_exit_test(cases, a_missed_request_ends_the_run, EXIT_CHECK_FAILED, 0, 3);
    tcase_add_test(cases, a_value_that_has_not_arrived_is_found);
    tcase_add_checked_fixture(checks, set_up_pair, tear_down_pair);
    tcase_add_test(checks, a_wrong_view_is_found);
    tcase_add_loop_test(checks, a_wrong_value_is_found, 0, COUNT_OF(changed_properties));
    suite_add_tcase(suite, cases);
    suite_add_tcase(suite, checks);
    return suite;
}
