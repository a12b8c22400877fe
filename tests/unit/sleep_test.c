/* A witness with nothing to send is left out of ticks. Whatever concerns it must still reach it. */
#include "field_schema.h"
#include "rig.h"

enum {
    QUIET_TICKS = 20, /* more than it takes to fall asleep */
    BYSTANDERS = 8,   /* so that one change does not wake everyone */
    FAR_AWAY = 9000
};

typedef struct scene {
    rig *game;
    client *peer;
    ent_entity *hero, *near, *far, *guild;
} scene;

static scene start_asleep(bool unreliable)
{
    const ent_witness_def def = {.radius = 50, .unreliable = unreliable};
    rig *game = rig_start(field_schema);
    for (int i = 0; i < BYSTANDERS; i++)
        ent_witness_set_viewpoint(rig_connect(game, def, nullptr)->witness,
                                  &(ent_viewpoint){.x = -FAR_AWAY});
    scene self = {.game = game, .peer = rig_connect(game, def, nullptr)};
    self.hero = rig_create(game, "Unit");
    self.near = rig_create_at(game, "Unit", 20, 0);
    self.far = rig_create_at(game, "Unit", FAR_AWAY, 0);
    self.guild = rig_create(game, "Guild");
    ck_assert_ok(ent_witness_set_owned(self.peer->witness, self.hero));
    rig_play(game, QUIET_TICKS);
    ck_assert(self.peer->enters == 2 && !self.peer->tick_bytes);
    return self;
}

/* Plays one tick, and says whether the client then has the entity. It is asleep again after. */
static bool shows_at_once(const scene *self, const ent_entity *entity)
{
    rig_play(self->game, 1);
    bool is_shown = client_copy(self->peer, entity) != nullptr;
    rig_play(self->game, QUIET_TICKS);
    return is_shown;
}

START_TEST(a_write_in_view_arrives_at_once)
{
    scene self = start_asleep(_i);
    set_number(self.near, "hp", 3);
    rig_play(self.game, 1);
    ck_assert_double_eq(number_of(client_copy(self.peer, self.near), "hp"), 3);
    rig_play(self.game, QUIET_TICKS);
    set_number(self.hero, "gold", 4);
    rig_play(self.game, 1);
    ck_assert_double_eq(number_of(client_copy(self.peer, self.hero), "gold"), 4);
    rig_stop(self.game);
}
END_TEST

START_TEST(entities_come_and_go_at_once)
{
    scene self = start_asleep(_i);
    move_to(self.far, 49, 0);
    ck_assert(shows_at_once(&self, self.far));
    move_to(self.far, FAR_AWAY, 0);
    ck_assert(!shows_at_once(&self, self.far));
    ck_assert_ok(ent_entity_set_space(self.near, 1));
    ck_assert(!shows_at_once(&self, self.near));
    ent_entity *born = rig_create_at(self.game, "Unit", 0, 30);
    ck_assert(shows_at_once(&self, born));
    int leaves = self.peer->leaves;
    ent_entity_destroy(born);
    rig_play(self.game, 1);
    ck_assert_int_eq(self.peer->leaves, leaves + 1);
    rig_stop(self.game);
}
END_TEST

START_TEST(an_entity_that_crept_up_out_of_reach_is_seen_when_it_arrives)
{
    scene self = start_asleep(_i);
    for (int x = 400; x > 50; x--) {
        move_to(self.far, (float)x, 0);
        rig_play(self.game, 1);
    }
    ck_assert(!shows_at_once(&self, self.far));
    move_to(self.far, 50, 0);
    ck_assert(shows_at_once(&self, self.far));
    rig_stop(self.game);
}
END_TEST

START_TEST(the_view_follows_its_owner_and_its_settings_at_once)
{
    scene self = start_asleep(_i);
    ent_witness *witness = self.peer->witness;
    ck_assert_ok(ent_witness_set_radius(witness, 10, 0));
    ck_assert(!shows_at_once(&self, self.near));
    move_to(self.hero, FAR_AWAY, 1);
    ck_assert(shows_at_once(&self, self.far));
    ent_witness_set_viewpoint(witness, &(ent_viewpoint){.x = 20});
    ck_assert(shows_at_once(&self, self.near));
    ck_assert_ok(ent_witness_hide(witness, self.near));
    ck_assert(!shows_at_once(&self, self.near));
    ck_assert_ok(ent_witness_reset(witness, self.near));
    ck_assert(shows_at_once(&self, self.near));
    ck_assert_ok(ent_witness_set_owned(witness, self.guild));
    ck_assert(shows_at_once(&self, self.guild));
    rig_stop(self.game);
}
END_TEST

START_TEST(what_is_shown_or_listed_stays_fresh_wherever_it_is)
{
    scene self = start_asleep(_i);
    ck_assert_ok(ent_witness_show(self.peer->witness, self.far, 0));
    ck_assert(shows_at_once(&self, self.far));
    ck_assert_ok(ent_witness_set_view(self.peer->witness, &(ent_sight){self.guild, 0}, 1));
    ck_assert(shows_at_once(&self, self.guild));
    set_number(self.far, "hp", 5);
    rig_play(self.game, 1);
    ck_assert_double_eq(number_of(client_copy(self.peer, self.far), "hp"), 5);
    rig_play(self.game, QUIET_TICKS);
    set_text(self.guild, "motto", "onward");
    rig_play(self.game, 1);
    ck_assert_str_eq(text_of(client_copy(self.peer, self.guild), "motto"), "onward");
    rig_stop(self.game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("sleep");
    tcase_add_loop_test(tests, a_write_in_view_arrives_at_once, 0, 2);
    tcase_add_loop_test(tests, entities_come_and_go_at_once, 0, 2);
    tcase_add_loop_test(tests, an_entity_that_crept_up_out_of_reach_is_seen_when_it_arrives, 0, 2);
    tcase_add_loop_test(tests, the_view_follows_its_owner_and_its_settings_at_once, 0, 2);
    tcase_add_loop_test(tests, what_is_shown_or_listed_stays_fresh_wherever_it_is, 0, 2);
    Suite *suite = suite_create("sleep");
    suite_add_tcase(suite, tests);
    return suite;
}
