/* Reloading prefabs in one process: what changes, what follows, and what is refused. */
#include "rig.h"

#include <stdlib.h>

#define TYPES                                                                                   \
    "@struct Drop { count: u8 = 1 }\n"                                                          \
    "@entity Monster { at: vec3 @position @all_clients, hp: u16 = 10 @all_clients,\n"           \
    "  name: str = 'thing' @all_clients, loot: list<Drop> @base, @method bite(n: u8) @cell }\n" \
    "@entity Player { gold: u32 = 5 }\n"
#define BUILT TYPES "@entity Wolf(Monster) { hp = 40, name = 'Wolf' }\n"
#define EDITED TYPES "@entity Wolf(Monster) { hp = 55, name = 'Grey', loot = [Drop(2)] }\n"
#define WINTER "@entity Winter(Wolf) { hp = 90 }\n"

static ent_reload_report reload(rig *game, const char *text, const char *following)
{
    ent_reload_report report;
    ent_status status = rig_reload(game, game->world, text, following, &report);
    ck_assert_msg(!status && !*report.message, "%s", report.message);
    return report;
}

static uint32_t loot_count(const ent_entity *entity)
{
    return ((const ent_list *)value_of(entity, "loot"))->count;
}

START_TEST(new_entities_get_the_new_values_and_living_ones_keep_theirs)
{
    rig *game = rig_start(BUILT);
    ent_entity *old = rig_create(game, "Wolf");
    ent_reload_report report = reload(game, EDITED, nullptr);
    ck_assert(report.changed_defaults == 3 && !report.new_prefabs && !report.followed_fields);
    ent_entity *young = rig_create(game, "Wolf");
    ck_assert(number_of(old, "hp") == 40 && number_of(young, "hp") == 55 && loot_count(young) == 1);
    ck_assert_str_eq(text_of(young, "name"), "Grey");
    ck_assert_double_eq(number_of(rig_create(game, "Monster"), "hp"), 10);

    /* An entity owns its values, so they outlive the defaults that they came from. */
    ck_assert_uint_eq(reload(game, BUILT, nullptr).changed_defaults, 3);
    ck_assert_str_eq(text_of(young, "name"), "Grey");
    ck_assert_double_eq(number_of(rig_create(game, "Wolf"), "hp"), 40);
    ck_assert_uint_eq(reload(game, BUILT, "Monster").changed_defaults, 0);
    rig_stop(game);
}
END_TEST

START_TEST(a_field_follows_if_it_holds_the_old_default_and_a_client_plays_on)
{
    rig *game = rig_start(BUILT);
    ent_entity *whole = rig_create(game, "Wolf"), *hurt = rig_create(game, "Wolf");
    ent_entity *player = rig_create(game, "Player");
    set_number(hurt, "hp", 7);
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    rig_play(game, 2);
    char *richer = arena_format(&game->memory, "%s", EDITED);
    *strstr(richer, "5 }") = '9';
    ck_assert_uint_eq(reload(game, richer, "Monster").followed_fields, 5);
    rig_play(game, 2);
    ck_assert(number_of(client_copy(peer, whole), "hp") == 55 && loot_count(whole) == 1);
    ck_assert_double_eq(number_of(client_copy(peer, hurt), "hp"), 7);
    ck_assert_str_eq(text_of(client_copy(peer, hurt), "name"), "Grey");
    ck_assert(number_of(player, "gold") == 5 && number_of(rig_create(game, "Player"), "gold") == 9);
    ck_assert_uint_eq(reload(game, BUILT, "Wolf").followed_fields, 5);
    ck_assert(number_of(whole, "hp") == 40 && !loot_count(whole));
    rig_stop(game);
}
END_TEST

static void count_creation(void *count, ent_entity *entity)
{
    (void)entity;
    ++*(int *)count;
}

START_TEST(an_added_prefab_is_a_type_like_any_other_and_a_client_sees_its_ancestor)
{
    rig *game = rig_start(BUILT);
    const ent_entity_type *wolf = ent_world_find_type(game->world, "Wolf");
    client *peer = rig_join(game, (ent_witness_def){.radius = 50});
    int wolves = 0, winters = 0;
    ent_world_add_hooks(game->world,
                        &(ent_hooks){wolf, .on_create = count_creation, .context = &wolves});
    ck_assert_ptr_null(ent_world_find_type(game->world, "Winter"));
    ck_assert_uint_eq(
        reload(game, BUILT WINTER "@entity Frost(Winter) { name = 'Frost' }", nullptr).new_prefabs,
        2);
    const ent_entity_type *winter = ent_world_find_type(game->world, "Winter");
    ck_assert(ent_world_type_at(game->world, 3) == winter && !ent_world_type_at(game->world, 5));
    ck_assert_ok(ent_world_add_hooks(
        game->world, &(ent_hooks){winter, .on_create = count_creation, .context = &winters}));
    ent_entity *frost = rig_create(game, "Frost"), *plain = rig_create(game, "Wolf");
    ck_assert(wolves == 2 && winters == 1 && number_of(plain, "hp") == 40);
    ck_assert_str_eq(frost->type->name, "Frost");
    ck_assert(ent_world_next(game->world, winter, nullptr) == frost &&
              !ent_world_next(game->world, winter, frost));
    ck_assert_ptr_eq(ent_world_next(game->world, wolf, frost), plain);
    ent_entity *found[4];
    ent_search search = {.type = winter, .found = found, .capacity = 4};
    ck_assert_ok(ent_search_radius(game->world, &search, 1));
    ck_assert(search.count == 1 && found[0] == frost);

    rig_play(game, 2);
    const ent_entity *seen = client_copy(peer, frost);
    ck_assert_str_eq(seen->type->name, "Wolf");
    ck_assert(number_of(seen, "hp") == 90 && strcmp(text_of(seen, "name"), "Frost") == 0);

    ent_world *other = ent_world_create(&(ent_world_def){.schema = game->schema});
    ck_assert_ptr_null(ent_entity_create(other, winter));
    ent_world_destroy(other);
    rig_stop(game);
}
END_TEST

START_TEST(an_added_prefab_may_change_move_go_and_come_back)
{
    rig *game = rig_start(BUILT);
    reload(game, BUILT WINTER, nullptr);
    ent_entity *first = rig_create(game, "Winter");
    reload(game, BUILT "@entity Pale(Wolf) { hp = 70 }\n@entity Winter(Pale) {}", "Wolf");
    ck_assert(first->type == ent_world_find_type(game->world, "Winter") &&
              number_of(first, "hp") == 70);
    ck_assert_str_eq(first->type->parent->name, "Pale");
    reload(game, BUILT, "Wolf");
    ck_assert(!ent_world_find_type(game->world, "Winter") && !ent_world_type_at(game->world, 3));
    ck_assert(number_of(first, "hp") == 70 && strcmp(first->type->name, "Winter") == 0);
    reload(game, BUILT "@entity Winter(Player) { gold = 3 }", "Wolf");
    ck_assert(number_of(rig_create(game, "Winter"), "gold") == 3 && number_of(first, "hp") == 70);
    ck_assert_uint_eq(reload(game, BUILT WINTER, "Wolf").new_prefabs, 1);
    ck_assert(first->type == ent_world_find_type(game->world, "Winter") &&
              number_of(first, "hp") == 90);
    rig_play(game, 1);
    rig_stop(game);
}
END_TEST

static const struct {
    const char *before, *after, *words;
} refused[] = {
    {"gold: u32 = 5", "gold: u32 = 5, gems: u8", "Player.gems is new"},
    {"gold: u32 = 5", "coins: u32 = 5", "Player.gold is gone"},
    {"hp: u16", "hp: u32", "Monster.hp has another type or other attributes"},
    {"gold: u32 = 5", "gold: u32 = 5 @own_client", "Player.gold has another type or other"},
    {"gold: u32 = 5", "gold: u32 = 5 @range(0, 9)", "Player.gold has another type or other"},
    {"count: u8 = 1", "count: u8 = 2", "Monster.loot has another type"},
    {"n: u8", "n: u16", "Monster.bite has another type"},
    {"Wolf(Monster) {", "Wolf(Monster) { fur: u8,", "Wolf.fur is new"},
    {"Wolf(Monster)", "Wolf(Monster) @view(9)", "Wolf has other levels, or other rules"},
    {"Wolf(Monster)", "Cur(Monster)", "Wolf is gone"},
    {"Wolf(Monster)", "Cur(Monster) {}\n@entity Wolf(Cur)", "Wolf has another parent"},
    {"@entity Player", "@entity Tree { age: u8 }\n@entity Player", "Tree is new, and is no prefab"},
    {"@entity Player", "@entity Boss(Monster) @global {}\n@entity Player",
     "Boss is new, and has its own"},
};

START_TEST(a_change_that_needs_new_code_is_refused_by_name_and_changes_nothing)
{
    rig *game = rig_start(BUILT);
    ent_entity *wolf = rig_create(game, "Wolf");
    const char *all = EDITED "@entity Bat(Monster) {}", *at = strstr(all, refused[_i].before);
    const char *text = arena_format(&game->memory, "%.*s%s%s", (int)(at - all), all,
                                    refused[_i].after, at + strlen(refused[_i].before));
    ent_reload_report report;
    ck_assert_status(rig_reload(game, game->world, text, "Wolf", &report), ENT_ERR_INCOMPATIBLE);
    ck_assert_mentions(report.message, refused[_i].words);
    ck_assert(number_of(wolf, "hp") == 40 && number_of(rig_create(game, "Wolf"), "hp") == 40);
    ck_assert(!ent_world_find_type(game->world, "Bat") && !report.new_prefabs);
    rig_stop(game);
}
END_TEST

START_TEST(a_file_that_is_cut_short_or_damaged_is_refused)
{
    rig *game = rig_start(BUILT);
    ent_bytes file = rig_prefabs(game, EDITED);
    ent_reload_report report;
    for (uint32_t at = 0; at < file.size; at++) {
        uint8_t *copy = memcpy(malloc(file.size), file.data, file.size);
        copy[at] ^= 4;
        ck_assert(ent_world_reload(
            game->world, &(ent_reload_def){.file = ent_bytes_of(copy, file.size)}, nullptr));
        free(copy);
        ck_assert_status(ent_world_reload(game->world,
                                          &(ent_reload_def){.file = ent_bytes_of(file.data, at)},
                                          &report),
                         ENT_ERR_MALFORMED);
    }
    ck_assert_mentions(report.message, "cut short");
    ck_assert_status(ent_world_reload(game->world, &(ent_reload_def){}, &report),
                     ENT_ERR_MALFORMED);
    ck_assert_mentions(report.message, "not a file that 'entdef prefabs' wrote");
    ck_assert_double_eq(number_of(rig_create(game, "Wolf"), "hp"), 40);
    rig_stop(game);
}
END_TEST

START_TEST(a_reload_that_finds_no_memory_changes_nothing)
{
    for (size_t nth = 1;; nth++) {
        rig *game = rig_start(BUILT);
        ent_entity *first = rig_create(game, "Wolf"), *second = rig_create(game, "Wolf");
        game->book.fail_at = game->book.calls + nth;
        ent_status status = rig_reload(game, game->world, EDITED WINTER, "Wolf", nullptr);
        bool has_failed = ledger_has_refused(&game->book);
        game->book.fail_at = 0;
        ck_assert_status(status, has_failed ? ENT_ERR_MEMORY : ENT_OK);
        double hp = status ? 40 : 55;
        ck_assert(number_of(first, "hp") == hp && loot_count(second) == !status);
        ck_assert_double_eq(number_of(rig_create(game, "Wolf"), "hp"), hp);
        ck_assert_int_eq(!ent_world_find_type(game->world, "Winter"), status != ENT_OK);
        reload(game, EDITED WINTER, "Wolf");
        ck_assert(number_of(second, "hp") == 55 &&
                  number_of(rig_create(game, "Winter"), "hp") == 90);
        rig_stop(game);
        ck_assert(has_failed || nth > 20);
        if (!has_failed)
            break;
    }
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("reload");
    tcase_add_test(tests, new_entities_get_the_new_values_and_living_ones_keep_theirs);
    tcase_add_test(tests, a_field_follows_if_it_holds_the_old_default_and_a_client_plays_on);
    tcase_add_test(tests, an_added_prefab_is_a_type_like_any_other_and_a_client_sees_its_ancestor);
    tcase_add_test(tests, an_added_prefab_may_change_move_go_and_come_back);
    tcase_add_loop_test(tests, a_change_that_needs_new_code_is_refused_by_name_and_changes_nothing,
                        0, COUNT_OF(refused));
    tcase_add_test(tests, a_file_that_is_cut_short_or_damaged_is_refused);
    tcase_add_test(tests, a_reload_that_finds_no_memory_changes_nothing);
    Suite *suite = suite_create("reload");
    suite_add_tcase(suite, tests);
    return suite;
}
