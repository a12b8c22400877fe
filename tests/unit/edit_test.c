/* Checked writes: what they accept, what they refuse, and when they mark. */
#include "rig.h"

#include <math.h>
#include <stdio.h>

static const char schema[] =
    "@enum Mood: i8 { calm = -2, wild = 7 }\n"
    "@struct Item { id: u32, count: u16 = 1 @range(1, 99), tags: list<str, 2> }\n"
    "@variant Light { off, lamp: Item }\n"
    "@entity Thing {\n"
    "  hp: i64 @range(-5, 5), speed: f32 @range(0, 1), mood: Mood, name: str<4>, story: str\n"
    "  key: bytes<2>, items: list<Item, 3>, scores: map<i16, str>, names: map<str<3>, u8, 2>\n"
    "  light: Light, home: optional<str>, grid: array<u8, 3>, huge: list<array<u8, 1000000>>\n"
    "}";

typedef struct item {
    uint32_t id;
    uint16_t count;
    ent_list tags;
} item;

typedef struct score {
    int16_t key;
    ent_text value;
} score;

static rig *game;
static ent_entity *thing;

static ent_cursor at(const char *name)
{
    return ent_edit_named(thing, name);
}

static void start()
{
    game = rig_start(schema);
    thing = rig_create(game, "Thing");
    rig_play(game, 1);
}

static size_t changed_count()
{
    size_t count;
    ent_world_changes(game->world, &count);
    return count;
}

START_TEST(a_refused_write_names_its_cause_and_changes_nothing)
{
    start();
    ent_packet before = rig_snapshot(game, thing, ENT_AUDIENCE_ALL);
    ent_text tags[] = {ent_text_of("a"), ent_text_of("\xff"), ent_text_of("c")};
    score twins[] = {{3, ent_text_of("a")}, {3, ent_text_of("b")}};
    ent_text four = ent_text_of("four");
    ck_assert_status(write_number(at("hp"), 6), ENT_ERR_RANGE);
    ck_assert_status(write_number(at("hp"), -6), ENT_ERR_RANGE);
    ck_assert_status(write_number(at("speed"), NAN), ENT_ERR_RANGE);
    ck_assert_status(write_number(at("mood"), 0), ENT_ERR_RANGE);
    ck_assert_status(ent_set_text(at("name"), "fives"), ENT_ERR_TOO_LONG);
    ck_assert_status(ent_set_bytes(at("key"), "abc", 3), ENT_ERR_TOO_LONG);
    ck_assert_status(ent_set_text(at("story"), rig_text(game, 'x', ENT_MAX_VALUE_BYTES + 1)),
                     ENT_ERR_TOO_LONG);
    ck_assert_status(ent_list_push(at("items"), &(item){.count = 0}), ENT_ERR_RANGE);
    ck_assert_status(ent_list_push(at("items"), &(item){1, 1, {.items = tags, .count = 2}}),
                     ENT_ERR_TEXT);
    ck_assert_status(ent_list_push(at("items"), &(item){1, 1, {.items = tags, .count = 3}}),
                     ENT_ERR_FULL);
    ck_assert_status(ent_list_insert(at("items"), 1, nullptr), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_list_remove(at("items"), 0), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_list_push(at("hp"), nullptr), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_set_items(at("scores"), twins, 2), ENT_ERR_DUPLICATE);
    ck_assert_status(ent_set_items(at("scores"), nullptr, 2), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_set_items(at("grid"), "ab", 2), ENT_ERR_RANGE);
    ck_assert_status(ent_set_items(at("huge"), "", 17), ENT_ERR_FULL);
    ck_assert_status(ent_map_put(at("names"), &four, nullptr), ENT_ERR_TOO_LONG);
    ck_assert_status(ent_map_remove(at("names"), &four), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_set_arm(at("light"), 2, nullptr), ENT_ERR_RANGE);
    ck_assert_status(write_number(ent_edit_member(ent_edit_member(at("light"), 1), 0), 1),
                     ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_set_text(ent_edit_item(at("home"), 0), "x"), ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_set_text(at("nothing"), "x"), ENT_ERR_NOT_FOUND);
    ck_assert(packets_equal(before, rig_snapshot(game, thing, ENT_AUDIENCE_ALL)));
    ck_assert_uint_eq(changed_count(), 0);
    rig_stop(game);
}
END_TEST

static const struct {
    const char *text;
    ent_status status;
} texts[] = {
    {"\xc3\xa9\xe4\xb8\xad\xf0\x9f\x99\x82", ENT_OK},
    {"\xf4\x8f\xbf\xbf", ENT_OK},
    {"\xc0\x80", ENT_ERR_TEXT},
    {"\xe0\x9f\xbf", ENT_ERR_TEXT},
    {"\xed\xa0\x80", ENT_ERR_TEXT},
    {"\xf4\x90\x80\x80", ENT_ERR_TEXT},
    {"\xe4\xb8", ENT_ERR_TEXT},
    {"\x80", ENT_ERR_TEXT},
    {"eight by\xffte", ENT_ERR_TEXT},
};

START_TEST(text_is_utf8)
{
    start();
    ck_assert_status(ent_set_text(at("story"), texts[_i].text), texts[_i].status);
    ck_assert_str_eq(text_of(thing, "story"), texts[_i].status ? "" : texts[_i].text);
    ck_assert_status(ent_set(at("story"), &(ent_text){.chars = "a\0b", .size = 3}), ENT_ERR_TEXT);
    rig_stop(game);
}
END_TEST

START_TEST(a_bad_byte_is_found_wherever_it_is_in_a_text)
{
    start();
    for (size_t size = 2; size <= 40; size++) {
        for (size_t place = 0; place + 1 < size; place++) {
            char chars[41] = {};
            ent_text text = {.chars = memset(chars, 'a', size), .size = (uint32_t)size};
            chars[place + 1] = 0;
            ck_assert_status(ent_set(at("story"), &text), ENT_ERR_TEXT);
            chars[place + 1] = '\xa9';
            ck_assert_status(ent_set(at("story"), &text), ENT_ERR_TEXT);
            chars[place] = '\xc3';
            ck_assert_ok(ent_set(at("story"), &text));
            chars[place + 1] = 'a';
            ck_assert_status(ent_set(at("story"), &text), ENT_ERR_TEXT);
        }
    }
    rig_stop(game);
}
END_TEST

START_TEST(text_may_be_cut_down_to_each_of_its_own_endings)
{
    static const char story[] = "a story that is long enough to fill blocks of several sizes";
    start();
    set_text(thing, "story", story);
    for (size_t cut = 1; cut < sizeof story; cut++) {
        set_text(thing, "story", text_of(thing, "story") + 1);
        ck_assert_str_eq(text_of(thing, "story"), story + cut);
    }
    set_text(thing, "name", "abcd");
    set_text(thing, "name", text_of(thing, "name") + 2);
    ck_assert_mem_eq(at("name").value, "cd\0\0", 5);
    rig_stop(game);
}
END_TEST

START_TEST(an_equal_value_marks_nothing_whatever_its_padding)
{
    start();
    item clean = {.id = 4, .count = 2}, dirty;
    memset(&dirty, 0xee, sizeof dirty);
    dirty.id = 4;
    dirty.count = 2;
    dirty.tags = (ent_list){.capacity = 99};
    ck_assert_ok(ent_list_push(at("items"), &clean));
    set_text(thing, "name", "abcd");
    set_text(thing, "name", "ab");
    rig_play(game, 1);

    ck_assert_ok(ent_set_items(at("items"), &dirty, 1));
    ck_assert_ok(ent_set(at("name"), "ab\0zz"));
    set_number(thing, "speed", 0);
    ck_assert_uint_eq(changed_count(), 0);
    set_number(thing, "speed", -0.0);
    ck_assert(ent_is_dirty(thing, at("speed").bit));
    rig_stop(game);
}
END_TEST

START_TEST(a_write_deep_inside_marks_its_property_alone)
{
    start();
    ck_assert_ok(ent_list_push(at("items"), nullptr));
    rig_play(game, 1);
    ent_text tag = ent_text_of("rare");
    ck_assert_ok(ent_list_push(ent_edit_member(ent_edit_item(at("items"), 0), 2), &tag));
    ck_assert_uint_eq(*ent_dirty_word(thing, 0), (uint64_t)1 << at("items").bit);
    const item *first = ((const ent_list *)value_of(thing, "items"))->items;
    ck_assert_int_eq(first->count, 1);
    ck_assert_str_eq(((const ent_text *)first->tags.items)->chars, "rare");
    rig_stop(game);
}
END_TEST

START_TEST(a_value_may_be_written_from_itself)
{
    start();
    const ent_list *items = value_of(thing, "items");
    ent_text tag = ent_text_of("old");
    ck_assert_ok(ent_list_push(at("items"), &(item){7, 1, {.items = &tag, .count = 1}}));
    ck_assert_ok(ent_list_insert(at("items"), 0, items->items));
    ck_assert_ok(ent_set_items(at("items"), (const item *)items->items + 1, 1));
    set_text(thing, "story", "once upon a time");
    set_text(thing, "story", text_of(thing, "story") + 5);
    ck_assert_str_eq(text_of(thing, "story"), "upon a time");
    ck_assert_int_eq(items->count, 1);
    ck_assert_str_eq(((const ent_text *)((const item *)items->items)->tags.items)->chars, "old");
    rig_stop(game);
}
END_TEST

START_TEST(a_map_is_sorted_however_it_is_filled)
{
    start();
    score shuffled[101];
    for (int i = 0; i < 101; i++)
        shuffled[i] = (score){(int16_t)(i * 37 % 101 * 2 - 100), ent_text_of("even")};
    ck_assert_ok(ent_set_items(at("scores"), shuffled, 101));
    ent_text odd = ent_text_of("odd");
    for (int key = 99; key > -100; key -= 2)
        ck_assert_ok(ent_map_put(at("scores"), &(int16_t){(int16_t)key}, &odd));
    ck_assert_ok(ent_map_remove(at("scores"), &(int16_t){100}));

    const ent_list *map = value_of(thing, "scores");
    ck_assert_int_eq(map->count, 200);
    for (int i = 0; i < 200; i++)
        ck_assert_int_eq(((const score *)map->items)[i].key, i - 100);
    const ent_text *found = ent_map_find(at("scores").type, map, &(int16_t){-7});
    ck_assert_str_eq(found->chars, "odd");
    ck_assert_ptr_null(ent_map_find(at("scores").type, map, &(int16_t){100}));
    rig_stop(game);
}
END_TEST

START_TEST(a_full_map_still_takes_a_key_that_it_has)
{
    start();
    ent_text keys[] = {ent_text_of("b"), ent_text_of("ab"), ent_text_of("c")};
    ck_assert_ok(ent_map_put(at("names"), &keys[0], nullptr));
    ck_assert_ok(ent_map_put(at("names"), &keys[1], nullptr));
    ck_assert_status(ent_map_put(at("names"), &keys[2], nullptr), ENT_ERR_FULL);
    ck_assert_ok(ent_map_put(at("names"), &keys[0], &(uint8_t){9}));
    ck_assert_int_eq(*(const uint8_t *)ent_edit_item(at("names"), 1).value, 9);
    rig_stop(game);
}
END_TEST

static const int enum_values[][5] = {
    {1, 2, 3, 4, 5}, {-90, -3, 0, 17, 100}, {100, 17, 0, -3, -90}, {4, -7, 5, 127, -128}};

START_TEST(an_enum_takes_just_its_members_in_whatever_order_they_come)
{
    const int *values = enum_values[_i];
    char text[128];
    snprintf(text, sizeof text,
             "@enum E: i8 { a = %d, b = %d, c = %d, d = %d, e = %d }\n@entity Thing { e: E }",
             values[0], values[1], values[2], values[3], values[4]);
    game = rig_start(text);
    thing = rig_create(game, "Thing");
    for (int value = INT8_MIN; value <= INT8_MAX; value++) {
        bool is_member = false;
        for (size_t i = 0; i < COUNT_OF(enum_values[0]); i++)
            is_member |= values[i] == value;
        ck_assert_status(ent_set(at("e"), &(int8_t){(int8_t)value}),
                         is_member ? ENT_OK : ENT_ERR_RANGE);
    }
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("edit");
    tcase_add_test(tests, a_refused_write_names_its_cause_and_changes_nothing);
    tcase_add_loop_test(tests, text_is_utf8, 0, (int)COUNT_OF(texts));
    tcase_add_test(tests, a_bad_byte_is_found_wherever_it_is_in_a_text);
    tcase_add_test(tests, text_may_be_cut_down_to_each_of_its_own_endings);
    tcase_add_test(tests, an_equal_value_marks_nothing_whatever_its_padding);
    tcase_add_test(tests, a_write_deep_inside_marks_its_property_alone);
    tcase_add_test(tests, a_value_may_be_written_from_itself);
    tcase_add_test(tests, a_map_is_sorted_however_it_is_filled);
    tcase_add_test(tests, a_full_map_still_takes_a_key_that_it_has);
    tcase_add_loop_test(tests, an_enum_takes_just_its_members_in_whatever_order_they_come, 0,
                        (int)COUNT_OF(enum_values));
    Suite *suite = suite_create("edit");
    suite_add_tcase(suite, tests);
    return suite;
}
