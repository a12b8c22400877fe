/* Clamped writes, and the typed functions that hear of a client's changes. */
#include "link.h"

#include <math.h>
#include <stdio.h>

START_TEST(too_much_damage_leaves_nothing)
{
    duel *game = duel_start(0, 0);
    ck_assert_ok(duel_runner_set_health_hp(game->own, duel_runner_get_health_hp(game->own) - 130));
    ck_assert_uint_eq(duel_runner_get_health_hp(game->own), 0);
    ck_assert_ok(duel_health_set_hp(duel_runner_part_health(game->own), 256));
    ck_assert_uint_eq(duel_runner_get_health_hp(game->own), 100);

    duel_moth *moth = duel_moth_create(game->world);
    ck_assert_ok(duel_health_set_hp(duel_health_of(duel_moth_entity(moth), 0), -1));
    ck_assert_uint_eq(duel_moth_get_frail_hp(moth), 0);
    ck_assert_ok(duel_health_set_hp(duel_health_of(duel_moth_entity(moth), 0), 50));
    ck_assert_uint_eq(duel_moth_get_frail_hp(moth), 5);
    ck_assert_ok(duel_moth_set_age(moth, 1));
    ck_assert_uint_eq(duel_moth_get_age(moth), INT64_MAX);

    ck_assert_ok(duel_runner_set_charge(game->own, INFINITY));
    ck_assert_status(duel_runner_set_charge(game->own, NAN), ENT_ERR_RANGE);
    ck_assert_float_eq(duel_runner_get_charge(game->own), 1);
    ck_assert_ok(ent_set(ent_edit_named(duel_runner_entity(game->own), "charge"), &(float){-2}));
    ck_assert_float_eq(duel_runner_get_charge(game->own), 0);
    duel_stop(game);
}
END_TEST

static char story[256];
#define SAY(...) snprintf(story + strlen(story), sizeof story - strlen(story), __VA_ARGS__)

static void on_hp(duel_client_health self, const uint8_t *old, const uint8_t *now,
                  const ent_change *change)
{
    ck_assert_ptr_eq(duel_client_health_entity(self), change->entity);
    SAY("hp %u>%u ", *old, *now);
}

static void on_title(duel_client_health self, const char *old, const char *now,
                     const ent_change *change)
{
    (void)change;
    ck_assert_str_eq(duel_client_health_get_title(self), now);
    SAY("'%s'>'%s' ", old, now);
}

static void on_bag(duel_client_runner *self, const duel_slot *old, const duel_slot *now,
                   const ent_change *change)
{
    ck_assert_ptr_eq(self, change->context);
    SAY("[%u] %d>%d ", change->item, old ? old->count : -1, now ? now->count : -1);
}

static void expect(duel *game, const char *told)
{
    duel_play(game, 1);
    ck_assert_str_eq(story, told);
    *story = 0;
}

START_TEST(a_bag_says_which_slot_changed)
{
    static const duel_client_health_field_watchers health = {.on_hp = on_hp, .on_title = on_title};
    static const duel_client_runner_field_watchers runner = {.on_bag = on_bag};
    duel *game = duel_start(0, 0);
    for (int i = 0; i < 200; i++)
        ck_assert_ok(duel_runner_push_bag(game->own, &(duel_slot){1, (uint8_t)i}));
    duel_play(game, 1);
    ck_assert_ok(duel_client_health_watch_fields(game->replica, &health, nullptr));
    ck_assert_ok(
        duel_client_runner_watch_fields(game->replica, &runner, duel_copy(game, game->own)));

    ck_assert_ok(duel_runner_set_health_hp(game->rival, 70));
    ck_assert_ok(duel_runner_set_health_title(game->rival, "Sir"));
    ck_assert_ok(duel_runner_set_gold(game->own, 1));
    duel_play(game, 1);
    ck_assert(strstr(story, "hp 100>70 ") && strstr(story, "''>'Sir' ") && strlen(story) == 19);
    *story = 0;
    ck_assert_ok(duel_runner_insert_bag(game->own, 5, &(duel_slot){2, 222}));
    expect(game, "[5] -1>222 ");
    ck_assert_ok(duel_slot_set_count(duel_runner_edit_bag_at(game->own, 100), 1));
    ck_assert_ok(duel_runner_remove_bag(game->own, 7));
    expect(game, "[7] 6>-1 [99] 99>1 ");
    duel_runner_create(game->world);
    expect(game, "");
    duel_stop(game);
}
END_TEST

enum {
    MOODS = 3,
    MOOD_SETS = 1 << MOODS
};

/* A map<Mood, u8> as its watcher was told it. */
typedef struct told_map {
    uint8_t entries[MOODS][2];
    uint32_t count;
} told_map;

static void follow_entry(const void *, const ent_change *change)
{
    told_map *map = change->context;
    size_t size = sizeof *map->entries;
    uint32_t at = change->item;
    if (change->old) {
        ck_assert_uint_lt(at, map->count);
        ck_assert_mem_eq(change->old, map->entries[at], size);
        memmove(map->entries + at, map->entries + at + 1, (--map->count - at) * size);
    }
    if (change->now) {
        ck_assert(at <= map->count && map->count < MOODS);
        memmove(map->entries + at + 1, map->entries + at, (map->count++ - at) * size);
        memcpy(map->entries[at], change->now, size);
    }
}

/* From each set of keys to each other, with a new value for each key that stays. */
START_TEST(a_map_is_told_rightly_to_a_client_that_has_its_keys_in_another_order)
{
#define PET " @entity Pet { moods: map<Mood, u8> @all_clients }"
    rig *game = rig_start("@enum Mood: u8 { sad, calm, wild }" PET);
    client *peer =
        rig_connect(game, (ent_witness_def){.radius = 1}, "@enum Mood: u8 { wild, calm, sad }" PET);
    ent_entity *pet = rig_create(game, "Pet");
    ck_assert_ok(ent_witness_set_owned(peer->witness, pet));
    rig_play(game, 5);
    told_map told = {};
    ck_assert_ok(ent_replica_add_watcher(peer->replica,
                                         &(ent_watcher){client_copy(peer, pet)->type, .count = 1,
                                                        .run = follow_entry, .context = &told}));
    for (unsigned turn = 0; turn < 2 * MOOD_SETS * MOOD_SETS; turn++) {
        unsigned set = turn % 2 ? turn / 2 % MOOD_SETS : turn / 2 / MOOD_SETS;
        uint8_t value = (uint8_t)turn;
        told_map wanted = {};
        for (uint8_t key = MOODS; key--;) {
            ent_cursor moods = ent_edit_named(pet, "moods");
            if (set >> key & 1) {
                ck_assert_ok(ent_map_put(moods, &key, &value));
                memcpy(wanted.entries[wanted.count++], (uint8_t[]){MOODS - 1 - key, value}, 2);
            } else {
                ent_map_remove(moods, &key);
            }
        }
        rig_play(game, 2);
        ck_assert_uint_eq(told.count, wanted.count);
        ck_assert(!memcmp(told.entries, wanted.entries, told.count * sizeof *told.entries));
    }
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("change");
    TCase *tests = tcase_create("change");
    tcase_add_test(tests, too_much_damage_leaves_nothing);
    tcase_add_test(tests, a_bag_says_which_slot_changed);
    tcase_add_test(tests, a_map_is_told_rightly_to_a_client_that_has_its_keys_in_another_order);
    suite_add_tcase(suite, tests);
    return suite;
}
