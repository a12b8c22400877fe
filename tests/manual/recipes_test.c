/* Plays the recipes, and checks what the page says of each. */
#include <entdef/store.h>

#include "manual.h"
#include "recipes.h"

#include "recipes-1.inc"
#include "recipes-2.inc"
#include "recipes-3.inc"
#include "recipes-4.inc"
#include "recipes-5.inc"

static connection join(ent_entity *owned)
{
    connection link = {ent_witness_create(owned->world, &(ent_witness_def){.radius = 50}),
                       ent_replica_create(&(ent_replica_def){.schema = &recipes_client_schema})};
    ck_assert_ok(ent_witness_set_owned(link.witness, owned));
    return link;
}

static void play_ticks(ent_world *world, const connection *links, size_t count)
{
    for (size_t i = 0; i < 3 * count; i++)
        exchange(world, links[i % count]);
}

static const recipes_client_hero *hero_seen(connection link, const ent_entity *hero)
{
    return recipes_client_hero_find(ent_replica_world(link.replica), hero->id);
}

static recipes_client_chest *chest_seen(connection link)
{
    return recipes_client_chest_next(ent_replica_world(link.replica), nullptr);
}

START_TEST(a_party_a_hand_a_dungeon_and_its_chest)
{
    static const recipes_chest_handlers handlers = {.cell_open = open_chest};
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &recipes_schema});
    ck_assert_ok(recipes_chest_handle(world, &handlers, nullptr));
    ent_entity *heroes[3];
    connection links[3];
    for (size_t i = 0; i < 3; i++) {
        recipes_hero *hero = recipes_hero_create(world);
        ck_assert_ok(recipes_hero_set_party_party(hero, i < 2 ? 7 : 0));
        ck_assert_ok(recipes_hero_set_party_mana(hero, 30));
        deal(recipes_hero_part_hand(hero), 12);
        links[i] = join(heroes[i] = recipes_hero_entity(hero));
    }
    play_ticks(world, links, 3);
    ck_assert_uint_eq(recipes_client_hero_get_party_mana(hero_seen(links[1], heroes[0])), 30);
    ck_assert_uint_eq(recipes_client_hero_get_party_mana(hero_seen(links[2], heroes[0])), 0);
    ck_assert_uint_eq(recipes_client_hero_get_hand_cards(hero_seen(links[0], heroes[0]))->count, 1);
    ck_assert_uint_eq(recipes_client_hero_get_hand_cards(hero_seen(links[1], heroes[0]))->count, 0);
    ck_assert_uint_eq(recipes_client_hero_get_hand_count(hero_seen(links[1], heroes[0])), 1);

    enter_dungeon(heroes, 2, 9);
    play_ticks(world, links, 3);
    ck_assert(!hero_seen(links[2], heroes[0]) && !chest_seen(links[2]));
    for (size_t i = 0; i < 2; i++) {
        ck_assert_ok(recipes_client_chest_call_cell_open(chest_seen(links[i])));
        play_ticks(world, links, 3);
        ck_assert_uint_eq(ent_replica_holds(links[i].replica,
                                            recipes_client_chest_entity(chest_seen(links[i])),
                                            RECIPES_CLIENT_CHEST_ALIAS_GOLD),
                          i == 0);
    }
    for (size_t i = 0; i < 3; i++)
        ent_replica_destroy(links[i].replica);
    ent_world_destroy(world);
}
END_TEST

/* Logs in, and chooses the account's first hero. */
static connection choose(ent_world *world, ent_store *store, ent_id account_id)
{
    ent_entity *account;
    ck_assert_ok(ent_store_load(store, nullptr, account_id, &account));
    connection link = join(account);
    play_ticks(world, &link, 1);
    recipes_client_account *own = recipes_client_account_from(ent_replica_owned(link.replica));
    ck_assert_ok(recipes_client_account_call_base_play(own, 1));
    ck_assert_ok(recipes_client_account_call_base_play(own, 0));
    play_ticks(world, &link, 1);
    ck_assert(recipes_client_hero_from(ent_replica_owned(link.replica)) &&
              !ent_world_find(world, account_id));
    return link;
}

static void hang_up(connection link)
{
    linger(nullptr, link.witness, ENT_ERR_TIMEOUT);
    ent_witness_destroy(link.witness);
    ent_replica_destroy(link.replica);
}

static void wait_ticks(ent_world *world, int count)
{
    while (count--)
        ck_assert_ok(ent_world_tick(world));
}

START_TEST(choosing_a_hero_and_reconnecting)
{
    static const recipes_account_handlers handlers = {.base_play = play};
    remove("recipes.db");
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &recipes_schema});
    ent_store *store =
        ent_store_open(&(ent_store_def){.world = world, .location = "recipes.db"}, nullptr);
    ck_assert_ok(recipes_account_handle(world, &handlers, store));
    ck_assert_ok(
        ent_world_add_hooks(world, &(ent_hooks){&recipes_hero_entity_type, .on_timer = give_up}));
    recipes_hero *hero = recipes_hero_create(world);
    recipes_account *account = recipes_account_create(world);
    ent_id hero_id = recipes_hero_id(hero), account_id = recipes_account_id(account);
    ck_assert_ok(recipes_account_push_heroes(account, &(recipes_choice){hero_id, "Ann"}));
    ck_assert_ok(ent_store_add(store, recipes_hero_entity(hero)));
    ck_assert_ok(ent_store_add(store, recipes_account_entity(account)));
    recipes_hero_destroy(hero);
    wait_ticks(world, 1);

    hang_up(choose(world, store, account_id));
    ck_assert_ok(recipes_hero_set_party_mana(recipes_hero_find(world, hero_id), 5));
    wait_ticks(world, 880);
    connection again = choose(world, store, account_id);
    wait_ticks(world, 100);
    ck_assert_uint_eq(recipes_hero_get_party_mana(recipes_hero_find(world, hero_id)), 5);
    hang_up(again);
    wait_ticks(world, 900);
    ck_assert_ptr_null(ent_world_find(world, hero_id));
    ck_assert_ok(ent_store_close(store));
    ent_world_destroy(world);
}
END_TEST

void add_recipe_tests(TCase *tests)
{
    tcase_add_test(tests, a_party_a_hand_a_dungeon_and_its_chest);
    tcase_add_test(tests, choosing_a_hero_and_reconnecting);
}
