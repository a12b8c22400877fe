/* Reads of composite values, and writes to them through properties and cursors. */
#include "suite.h"

START_TEST(composites_start_at_their_defaults)
{
    fixture f = fixture_create();
    const kinds_thing *t = f.thing;
    const kinds_list_of_item *items = kinds_thing_get_items(t);
    ck_assert_uint_eq(items->count, 2);
    ck_assert(items->items[0].id == 7 && items->items[0].count == 1 && !items->items[1].count);
    ck_assert_int_eq(items->items[0].gems.items[1].cut, 4);
    ck_assert_str_eq(items->items[0].gems.items[1].tag.chars, "raw");
    ck_assert_int_eq(kinds_thing_get_grid(t)->items[1].items[0], 3);
    ck_assert_str_eq(kinds_thing_get_lines(t)->items[1].chars, "");
    ck_assert_str_eq(kinds_thing_get_words(t)->items[1], "abc");
    ck_assert_uint_eq(kinds_thing_get_table(t)->items[1].items[1], 2);
    ck_assert_uint_eq(kinds_thing_get_quests(t)->items[0].key, 2);
    ck_assert(kinds_thing_get_home(t)->present && kinds_thing_get_home(t)->value.y == 5);
    ck_assert(!kinds_thing_get_relic(t)->present);
    ck_assert(kinds_thing_get_light(t)->arm == KINDS_LIGHT_GEM);
    ck_assert_int_eq(kinds_thing_get_light(t)->gem.cut, 3);
    ck_assert(kinds_thing_get_power(t)->arm == KINDS_SWITCH_OFF);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(lists)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    const uint32_t bit = KINDS_THING_BIT_ITEMS;
    kinds_item item = kinds_item_default;
    item.id = 30;
    ASSERT_MARKS(t, bit, kinds_thing_push_items(t, &item));
    ASSERT_MARKS(t, bit, kinds_thing_insert_items(t, 0, nullptr));
    ASSERT_CLEAN(t, ENT_ERR_FULL, kinds_thing_push_items(t, &item));
    ASSERT_MARKS(t, bit, kinds_thing_remove_items(t, 1));
    ASSERT_MARKS(t, bit, kinds_thing_replace_items(t, 1, &item));
    ASSERT_CLEAN(t, ENT_ERR_NOT_FOUND, kinds_thing_remove_items(t, 3));
    const kinds_list_of_item *items = kinds_thing_get_items(t);
    ck_assert(items->count == 3 && !items->items[0].id && items->items[1].id == 30);
    ASSERT_MARKS(t, bit, kinds_thing_set_items(t, &item, 1));
    ck_assert(items->count == 1 && items->items[0].id == 30 && items->items[0].count == 1);
    ASSERT_MARKS(t, bit, kinds_thing_clear_items(t));
    ck_assert_uint_eq(items->count, 0);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(lists_of_text_and_bytes)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ASSERT_MARKS(t, KINDS_THING_BIT_WORDS, kinds_thing_push_words(t, "xyz"));
    ASSERT_CLEAN(t, ENT_ERR_TOO_LONG, kinds_thing_push_words(t, "four"));
    ASSERT_MARKS(t, KINDS_THING_BIT_WORDS, kinds_thing_replace_words(t, 0, "a"));
    ck_assert_str_eq(kinds_thing_get_words(t)->items[0], "a");
    ck_assert_str_eq(kinds_thing_get_words(t)->items[2], "xyz");
    ASSERT_MARKS(t, KINDS_THING_BIT_CHUNKS, kinds_thing_push_chunks(t, "\1\2", 2));
    ASSERT_MARKS(t, KINDS_THING_BIT_CHUNKS, kinds_thing_replace_chunks(t, 0, "\3", 1));
    const kinds_bytes2 *chunk = &kinds_thing_get_chunks(t)->items[0];
    ck_assert(chunk->size == 1 && chunk->data[0] == 3);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(cursors_reach_inside)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    const uint32_t bit = KINDS_THING_BIT_ITEMS;
    kinds_item_cursor first = kinds_thing_edit_items_at(t, 0);
    ASSERT_MARKS(t, bit, kinds_item_set_count(first, 5));
    ASSERT_CLEAN(t, ENT_OK, kinds_item_set_count(first, 5));
    ASSERT_MARKS(t, bit, kinds_item_set_note(first, "dented"));
    ASSERT_MARKS(t, bit, kinds_gem_set_cut(kinds_item_edit_gems_at(first, 1), 5));
    ASSERT_CLEAN(t, ENT_ERR_RANGE, kinds_gem_set_cut(kinds_item_edit_gems_at(first, 1), 6));
    ASSERT_MARKS(t, bit, kinds_item_push_gems(first, &kinds_gem_default));
    ASSERT_MARKS(t, bit, kinds_list_of_gem_remove(kinds_item_edit_gems(first), 0));
    ASSERT_CLEAN(t, ENT_ERR_NOT_FOUND,
                 kinds_gem_set_cut(kinds_item_edit_gems_at(kinds_thing_edit_items_at(t, 9), 0), 1));
    const kinds_item *item = &kinds_thing_get_items(t)->items[0];
    ck_assert(item->count == 5 && item->gems.count == 2 && item->gems.items[0].cut == 5);
    ck_assert_str_eq(item->note, "dented");
    ASSERT_MARKS(t, bit, kinds_item_assign(first, &kinds_item_default));
    ck_assert_uint_eq(item->gems.count, 0);
    ASSERT_MARKS(t, KINDS_THING_BIT_TABLE,
                 kinds_list_of_u64_push(kinds_thing_edit_table_at(t, 0), 8));
    ck_assert_uint_eq(kinds_thing_get_table(t)->items[0].items[0], 8);
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(arrays_and_structs)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ASSERT_MARKS(t, KINDS_THING_BIT_GRID,
                 kinds_array_of_2_i16_replace(kinds_thing_edit_grid_at(t, 0), 1, -6));
    ASSERT_MARKS(t, KINDS_THING_BIT_GRID,
                 kinds_thing_replace_grid(t, 1, &(kinds_array_of_2_i16){{8, 9}}));
    const kinds_array_of_2_i16 *rows = kinds_thing_get_grid(t)->items;
    ck_assert(rows[0].items[0] == 0 && rows[0].items[1] == -6);
    ck_assert(rows[1].items[0] == 8 && rows[1].items[1] == 9);
    ASSERT_CLEAN(t, ENT_ERR_NOT_FOUND, kinds_thing_replace_lines(t, 2, "past the end"));
    ASSERT_MARKS(t, KINDS_THING_BIT_GEM,
                 kinds_thing_set_gem(t, &(kinds_gem){.cut = 1, .tag = ent_text_of("cut")}));
    ck_assert_str_eq(kinds_thing_get_gem(t)->tag.chars, "cut");
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(maps)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ck_assert_str_eq(kinds_thing_find_quests(t, 9), "last");
    ASSERT_MARKS(t, KINDS_THING_BIT_QUESTS, kinds_thing_put_quests(t, 4, "new"));
    ASSERT_MARKS(t, KINDS_THING_BIT_QUESTS, kinds_thing_remove_quests(t, 9));
    ck_assert_str_eq(kinds_thing_find_quests(t, 4), "new");
    ck_assert_ptr_null(kinds_thing_find_quests(t, 9));
    ASSERT_MARKS(t, KINDS_THING_BIT_STOCK, kinds_thing_put_stock(t, "ruby", nullptr));
    ASSERT_MARKS(t, KINDS_THING_BIT_STOCK,
                 kinds_gem_set_cut(kinds_thing_edit_stock_at(t, "ruby"), 4));
    ck_assert_int_eq(kinds_map_of_str8_to_gem_find(kinds_thing_get_stock(t), "ruby")->cut, 4);
    ck_assert_ptr_null(kinds_thing_find_stock(t, "opal"));
    ASSERT_MARKS(t, KINDS_THING_BIT_STOCK, kinds_thing_clear_stock(t));
    const kinds_entry_of_mood_to_str4 moods[] = {{KINDS_MOOD_CALM, "ok"}, {KINDS_MOOD_SAD, "low"}};
    ASSERT_MARKS(t, KINDS_THING_BIT_MOODS, kinds_thing_set_moods(t, moods, 2));
    ck_assert_str_eq(kinds_thing_find_moods(t, KINDS_MOOD_SAD), "low");
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(optionals)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    ASSERT_MARKS(t, KINDS_THING_BIT_HOME, kinds_thing_clear_home(t));
    ck_assert(!kinds_thing_get_home(t)->present);
    ASSERT_MARKS(t, KINDS_THING_BIT_HOME, kinds_thing_set_home(t, (ent_vec2){6, 7}));
    ck_assert(kinds_thing_get_home(t)->present && kinds_thing_get_home(t)->value.x == 6);
    ASSERT_CLEAN(t, ENT_ERR_NOT_FOUND, kinds_gem_set_cut(kinds_thing_edit_relic_value(t), 1));
    ASSERT_MARKS(t, KINDS_THING_BIT_RELIC, kinds_thing_set_relic(t, &kinds_gem_default));
    ASSERT_MARKS(t, KINDS_THING_BIT_RELIC, kinds_gem_set_cut(kinds_thing_edit_relic_value(t), 1));
    ck_assert_int_eq(kinds_thing_get_relic(t)->value.cut, 1);
    ASSERT_MARKS(t, KINDS_THING_BIT_ALIAS, kinds_thing_set_alias(t, "Red"));
    ck_assert_str_eq(kinds_thing_get_alias(t)->value.chars, "Red");
    ent_world_destroy(f.world);
}
END_TEST

START_TEST(variants)
{
    fixture f = fixture_create();
    kinds_thing *t = f.thing;
    const uint32_t bit = KINDS_THING_BIT_LIGHT;
    const kinds_light *light = kinds_thing_get_light(t);
    kinds_light_cursor at = kinds_thing_edit_light(t);
    ASSERT_MARKS(t, bit, kinds_gem_set_tag(kinds_light_edit_gem(at), "lit"));
    ck_assert_str_eq(light->gem.tag.chars, "lit");
    ASSERT_MARKS(t, bit, kinds_light_set_label(at, "dim"));
    ck_assert_str_eq(light->label, "dim");
    ASSERT_CLEAN(t, ENT_ERR_NOT_FOUND, kinds_gem_set_cut(kinds_light_edit_gem(at), 1));
    ASSERT_MARKS(t, bit, kinds_light_set_data(at, "12", 2));
    ck_assert(light->arm == KINDS_LIGHT_DATA && light->data.size == 2);
    ASSERT_MARKS(t, bit, kinds_light_set_off(at));
    ck_assert(light->arm == KINDS_LIGHT_OFF);
    ASSERT_MARKS(t, bit,
                 kinds_thing_set_light(t, &(kinds_light){.arm = KINDS_LIGHT_WIDE, .wide = 2}));
    ck_assert(light->wide == 2);
    ent_world_destroy(f.world);
}
END_TEST

TCase *edits_case()
{
    TCase *tests = tcase_create("edits");
    tcase_add_test(tests, composites_start_at_their_defaults);
    tcase_add_test(tests, lists);
    tcase_add_test(tests, lists_of_text_and_bytes);
    tcase_add_test(tests, cursors_reach_inside);
    tcase_add_test(tests, arrays_and_structs);
    tcase_add_test(tests, maps);
    tcase_add_test(tests, optionals);
    tcase_add_test(tests, variants);
    return tests;
}
