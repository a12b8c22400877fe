/* The JSON form of every type, what else is read as the same, and every kind of fault. */
#include <entdef/json.h>

#include "rig.h"

#include <cJSON.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const char declarations[] =
    "@enum Mood: i8 { sad = -2, calm = 3 @was(still) }\n"
    "@struct Gem { cut: u8 = 2 @range(1, 5), tag: str = 'raw' @was(label) }\n"
    "@struct Glow { power: f32 = 1 }\n"
    "@struct Beam { power: f32 = 1, angle: f32 = 45 }\n"
    "@struct Odd { odd: u8, rest: u8 }\n"
    "@variant Light { off, point: Glow, spot: Beam, level: u8 }\n"
    "@variant Prop { light: Light, gem: Gem, odd: Odd }\n"
    "@variant Twice { off, again: Light }\n";

/* The compiler, unlike the runtime, runs in the C locale alone. */
static rig *start_with(const char *type)
{
    static char text[1024];
    snprintf(text, sizeof text, "%s@entity E { v: %s }", declarations, type);
    rig *game = rig_start(text);
    const char *locale = getenv("TEST_LOCALE");
    if (locale)
        ck_assert(setlocale(LC_ALL, locale) && strcmp(localeconv()->decimal_point, ",") == 0);
    return game;
}

/* The compact form of what `text` reads as; or the error. */
static const char *reread(const ent_type *type, const char *text, size_t size)
{
    static char result[1024];
    ent_json_value value;
    ent_json_error error;
    ent_json_text out = {};
    char *exact = memcpy(malloc(size + !size), text, size);
    if (ent_json_read(type, exact, size, nullptr, &value, &error)) {
        ck_assert_ptr_null(value.value);
        ent_json_error_format(&error, nullptr, nullptr, result, sizeof result);
    } else {
        ck_assert_ok(ent_json_write(type, value.value, nullptr, &out));
        snprintf(result, sizeof result, "%s", out.chars);
    }
    free(exact);
    ent_json_text_fini(&out);
    ent_json_value_fini(&value);
    return result;
}

static const ent_type *type_of(const rig *game)
{
    return game->schema->types[0]->layout->properties[0].type;
}

/* The tests write ` for ". */
static const char *quoted(rig *game, const char *text)
{
    char *copy = memcpy(arena_alloc(&game->memory, 1, strlen(text) + 1), text, strlen(text) + 1);
    for (char *c = copy; (c = strchr(c, '`'));)
        *c = '"';
    return copy;
}

/* A type, a text, and what it reads as if that differs. */
static const char *const forms[][3] = {
    {"list<bool>", "[true,false]"},
    {"list<i64>", "[-9223372036854775808,9223372036854775807,9007199254740993]"},
    {"list<u64>", "[`18446744073709551615`, 1.8446744073709551615e19, -0]",
     "[18446744073709551615,18446744073709551615,0]"},
    {"list<i8>", "[-128, 1.0, 12e1, 500e-2, 0e999999999999999999999]", "[-128,1,120,5,0]"},
    {"list<f32>", "[1,0.1,-0.0,16777216,3.4028235e38,1e-45,0.0001,1e-5,`inf`,`-inf`,`nan`]"},
    {"list<f32>", "[`nan:0xffc00000`,`nan:0x7f800001`]"},
    {"list<f32>",
     "[1.0, -0, 1E2, 1e-999, 1.00000005960464477539062500000000000000000000000000000"
     "0000000000000000000001]",
     "[1,-0.0,100,0,1.0000001]"},
    {"list<f64>", "[0.30000000000000004,5e-324,1.7976931348623157e308,5000000000000001,1e16,1e23,"
                  "5.684341886080802e-14,`nan:0x7ff0000000000001`]"},
    {"list<Mood>", "[`sad`, `still`]", "[`sad`,`calm`]"},
    {"list<ref>", "[null, 0, 18446744073709551614]", "[null,null,18446744073709551614]"},
    {"vec3", "[1,-2.5,`nan`]"},
    {"mat3", "[[1,2,3],[4,5,6],[7,8,9]]", "[1,2,3,4,5,6,7,8,9]"},
    {"str", "`\\`\\\\\\b\\f\\n\\r\\t\\u0001\x7f/é😀`"},
    {"str<6>", "`\\u00e9\\ud83d\\ude00`", "`é😀`"},
    {"list<bytes>", "[``,`AA==`,`/+8=`,`AQID`]"},
    {"bytes<2>", "`/+8`", "`/+8=`"},
    {"array<list<u8>, 2>", "[[],[1]]"},
    {"map<str, u8>", "{`b`: 1, ``: 2, `B`: 3}", "{``:2,`B`:3,`b`:1}"},
    {"map<i16, u8>", "{`10`: 1, `-1`: 2, `9`: 3}", "{`-1`:2,`9`:3,`10`:1}"},
    {"map<Mood, u8>", "{`sad`:1,`calm`:2}"},
    {"list<optional<u8>>", "[null,0]"},
    {"list<optional<ref>>", "[null,0,7]"},
    {"list<Gem>", "[{}, {`label`: `x`, `cut`: 5}]", "[{`cut`:2,`tag`:`raw`},{`cut`:5,`tag`:`x`}]"},
    {"list<Light>", "[{`off`:0},{`power`:2,`point`:0},{`level`:7}]"},
    {"Light", "{`spot`: 0, `angle`: 30}", "{`power`:1,`angle`:30,`spot`:0}"},
    {"Light", "{`angle`: 30}", "{`power`:1,`angle`:30,`spot`:0}"},
    {"Light", "{`spot`: {`angle`: 30}}", "{`power`:1,`angle`:30,`spot`:0}"},
    {"Prop", "{`power`:1,`angle`:30,`spot`:0,`light`:0}"},
    {"list<Prop>", "[{`angle`: 9}, {`off`: 0}, {`light`: 0}, {`cut`: 1}]",
     "[{`power`:1,`angle`:9,`spot`:0,`light`:0},{`off`:0,`light`:0},{`off`:0,`light`:0},"
     "{`cut`:1,`tag`:`raw`,`gem`:0}]"},
    {"Prop", "{`odd`:{`odd`:1,`rest`:2}}"},
    {"list<Twice>", "[{`off`:0},{`again`:{`off`:0}},{`level`:1,`again`:0}]"},
    {"u8", "\xef\xbb\xbf\r\n\t7\r\n", "7"},
};

static const char *const faults[][3] = {
    {"u8", "256", "1:1: 256 is out of range; use 0 to 255"},
    {"u8", "-1", "1:1: -1 is out of range; use 0 to 255"},
    {"i8", "-129", "1:1: -129 is out of range; use -128 to 127"},
    {"u64", "18446744073709551616",
     "1:1: 18446744073709551616 is out of range; use 0 to 18446744073709551615"},
    {"u8", "1.5", "1:1: 1.5 is not a whole number; round it"},
    {"u8", "`7`", "1:1: expected a whole number, found `7`; write it like 7, without quotes"},
    {"f32", "1e39", "1:1: 1e39 is out of range; use -3.4028235e38 to 3.4028235e38"},
    {"f32 @range(0, 0.1)", "`nan`", "1:1: nan is out of range; use 0 to 0.1"},
    {"f32", "`nan:0x3f800000`",
     "1:1: expected a number, found `nan:0x3f800000`; write it like 1.5 without quotes,"
     " or `inf`, `-inf` or `nan`"},
    {"bool", "1", "1:1: expected a bool, found 1; write it like true or false"},
    {"vec3", "[1, 2]", "1:1: expected 3 numbers, found 2; write it like [0, 0, 0]"},
    {"vec2", "{}", "1:1: expected an array of numbers, found an object; write it like [0, 0]"},
    {"Mood", "`clam`", "1:1: Mood has no member 'clam'; did you mean 'calm'?"},
    {"Mood", "`furious`", "1:1: Mood has no member 'furious'; use one of sad, calm"},
    {"Mood", "3", "1:1: expected a member's name, found 3; write it like `sad`"},
    {"str<2>", "`né`", "1:1: 3 bytes are too many; shorten it to 2"},
    {"bytes", "`hello`", "1:1: expected base64, found `hello`; write it like `AQID`"},
    {"array<u8, 2>", "[1]", "1:1: 1 item is too few; give exactly 2"},
    {"list<u8, 1>", "[1, 2]", "1:1: 2 items are too many; give at most 1"},
    {"map<u8, u8>", "{`1`: 1, `2`: 1, `1.0`: 1}", "1:18: '1.0' is given twice; remove one"},
    {"map<str, u8>", "{`b`: 1, `a`: 1, `b`: 1}", "1:18: 'b' is given twice; remove one"},
    {"map<u8, u8>", "{`x`: 1}", "1:2: the key 'x' is not a number; write it like `7`"},
    {"map<str, list<Gem>>", "{`é`: [{},\r\n {`tag`: `é`, `cut`: 6}]}",
     "2:22: é[1].cut: 6 is out of range; use 1 to 5"},
    {"list<Gem>", "[\r{`Cut`: 1}]", "2:2: [0]: Gem has no field 'Cut'; did you mean 'cut'?"},
    {"Gem", "{`tag`: ``, `label`: ``}", "1:13: 'label' is given twice; remove one"},
    {"Light", "{`power`: 1}",
     "1:1: this Light is ambiguous: it could be 'point' or 'spot'; add a "
     "marker, such as `point`: 0"},
    {"Light", "{`angel`: 1}", "1:2: Light has no arm or field 'angel'; did you mean 'angle'?"},
    {"Light", "{`angle`: 1, `point`: 0}", "1:2: Glow has no field 'angle'; use one of power"},
    {"Light", "{`off`: 0, `point`: 0}",
     "1:1: no one arm of Light has all these keys; give one "
     "arm's marker, and that arm's fields alone"},
    {"Light", "{`off`: 0, `power`: 0}", "1:12: off has no field 'power'; remove it"},
    {"Light", "{`spot`: false}", "1:10: spot: expected a marker, found false; write it like 0"},
    {"Light", "`off`", "1:1: expected an object, found `off`; write it like {`off`: 0}"},
    {"list<u8>", "7", "1:1: expected an array, found 7; write it like [...]"},
    {"bytes", "`A?==`", "1:1: expected base64, found `A?==`; write it like `AQID`"},
    {"str", "`é\t`",
     "1:3: a string cannot hold a control character as it is; write an escape, such as \\t"},
    {"u8", "", "1:1: there is no JSON here; write a value"},
    {"u8", "01", "1:1: 01 is not JSON; write a number like 7, -0.5 or 1e3; or `inf` or `-inf`"},
    {"f32", "NaN", "1:1: NaN is not JSON; write `nan`, as a string"},
    {"u8", "1 2", "1:3: there is more after the end of the value; remove it"},
    {"u8", "// one\n1", "1:1: JSON has no comments; remove this one"},
    {"str", "'a'", "1:1: 'a' is not JSON; use straight double quotes and plain spaces"},
    {"str", "`a\\u0000`", "1:3: text cannot hold a NUL; remove the \\u0000"},
    {"str", "`\\uZZZZ`", "1:2: this is not an escape; write a backslash as \\\\"},
    {"str", "`\\ud83d`", "1:2: this is half of a surrogate pair; write the whole character"},
    {"str", "`caf\xe9`", "1:1: this string is not UTF-8; save the file as UTF-8"},
    {"str", "`a\nb`", "1:1: this string is not closed; end it with ` on the same line"},
    {"list<u8>", "[1,\n]", "1:3: nothing follows this ','; remove it"},
    {"list<u8>", "[1 2]", "1:4: a ',' or ':' is missing before this; add it"},
    {"list<u8>", "[1}",
     "1:3: this bracket does not match the one that is open; close the array with ']'"},
    {"list<u8>", "[1",
     "1:1: this bracket is never closed; close it, or see whether the file was "
     "cut short"},
    {"Gem", "{`cut`, 1}",
     "1:7: the JSON is malformed here; write an object as {`key`: 1, "
     "`other`: 2} and an array as [1, 2]"},
};

START_TEST(each_type_has_its_form)
{
    rig *game = start_with(forms[_i][0]);
    const char *text = quoted(game, forms[_i][1]);
    const char *normal = forms[_i][2] ? quoted(game, forms[_i][2]) : text;
    ck_assert_str_eq(reread(type_of(game), text, strlen(text)), normal);
    ck_assert_str_eq(reread(type_of(game), normal, strlen(normal)), normal);
    for (size_t size = 0; size < strlen(normal) && !strchr("0123456789", *normal); size++)
        ck_assert_msg(strncmp(reread(type_of(game), normal, size), "1:", 2) == 0, "%zu", size);
    rig_stop(game);
}

START_TEST(each_fault_is_named)
{
    rig *game = start_with(faults[_i][0]);
    const char *text = quoted(game, faults[_i][1]);
    ck_assert_str_eq(reread(type_of(game), text, strlen(text)), quoted(game, faults[_i][2]));
    rig_stop(game);
}

START_TEST(an_argument_may_have_a_range_that_leaves_out_zero)
{
    rig *game = rig_start("@entity E { @method hit(force: u8 @range(1, 9), note: str) @cell }");
    const ent_type *arguments = game->schema->types[0]->layout->methods[0].arguments;
    ck_assert_str_eq(reread(arguments, "{\"force\":3}", 11), "{\"force\":3,\"note\":\"\"}");
    ck_assert_str_eq(reread(arguments, "{}", 2),
                     "1:1: 'force' is missing; give it, since zero is outside its range");
    rig_stop(game);
}
END_TEST

START_TEST(utf16_is_read_and_depth_is_bounded)
{
    rig *game = start_with("str");
    ck_assert_str_eq(reread(type_of(game), "\xff\xfe\"\0\xe9\0\x3d\xd8\0\xde\"\0", 12), "\"é😀\"");
    ck_assert_str_eq(reread(type_of(game), "\xfe\xff\0\"\0\xe9\xd8\x3d\xde\0\0\"", 12), "\"é😀\"");
    ck_assert_str_eq(reread(type_of(game), "\xff\xfe\"\0\x3d\xd8\"\0", 8),
                     "1:1: this string is not UTF-8; save the file as UTF-8");
    ck_assert_str_eq(reread(type_of(game), rig_text(game, '[', 5000), 5000),
                     "1:201: this is nested more than 200 deep");
    rig_stop(game);
}

START_TEST(a_huge_text_is_named_before_it_is_parsed)
{
    enum {
        MOST_BYTES = 128 << 20
    };
    rig *game = start_with("list<u8>");
    char *text = malloc(MOST_BYTES + 1);
    ent_json_value value;
    ent_json_error error;
    ck_assert_ptr_nonnull(text);
    memset(text, ' ', MOST_BYTES + 1);
    for (size_t i = 0; i <= 10000000; i++)
        text[i] = (char)(i ? "0,"[(i - 1) % 2] : '[');
    static const char *const messages[] = {"the text has more than 2097152 keys and values",
                                           "the text is longer than 128 MiB"};
    for (size_t i = 0; i < 2; i++) {
        ck_assert_status(
            ent_json_read(type_of(game), text, MOST_BYTES + i, nullptr, &value, &error),
            ENT_ERR_LIMIT);
        ck_assert_str_eq(error.message, messages[i]);
    }
    /* A trusted text is read on to its fault, which lies past the other limit. */
    text[10000001] = ']';
    ent_json_read(type_of(game), text, MOST_BYTES + 1, &(ent_json_options){.allow_huge = true},
                  &value, &error);
    ck_assert_str_eq(error.message, "nothing follows this ','");
    free(text);
    rig_stop(game);
}

/* Each level doubles the ways to reach the innermost arms. */
START_TEST(the_search_for_an_arm_is_bounded)
{
    char schema[4096] = "@variant V0 { x: u8 } @entity E { v: V40 }";
    for (int i = 1; i <= 40; i++)
        snprintf(schema + strlen(schema), sizeof schema - strlen(schema),
                 " @variant V%d { a%d: V%d, b%d: V%d }", i, i, i - 1, i, i - 1);
    rig *game = rig_start(schema);
    ck_assert_str_eq(reread(type_of(game), "{\"y\":1}", 7),
                     "1:1: V40 has too many arms to try; add a marker for each variant");
    rig_stop(game);
}

START_TEST(every_float_survives)
{
    rig *game = start_with(_i ? "f64" : "f32");
    const ent_type *type = type_of(game);
    ent_json_text text = {};
    uint64_t state = 1;
    for (uint32_t i = 0; i < 20000; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint64_t wide = i < 4096 ? (uint64_t)i << 52 : state ^ state >> 29;
        uint32_t narrow = i < 512 ? i << 23 : (uint32_t)(state >> 32);
        const void *bits = _i ? (const void *)&wide : &narrow;
        ent_json_value back;
        if (ent_json_write(type, bits, nullptr, &text) ||
            ent_json_read(type, text.chars, text.size, nullptr, &back, nullptr) ||
            memcmp(back.value, bits, type->size) != 0)
            ck_abort_msg("%s", text.chars);
        ent_json_value_fini(&back);
    }
    ent_json_text_fini(&text);
    rig_stop(game);
}

static const char hero_schema[] =
    "@component Health @was(Life) { hp: i32 = 100 @range(0, 999) @persistent, title: str = 'sir' "
    "}\n"
    "@component Marker {}\n"
    "@component Gear { tags: list<str> @base }\n"
    "@entity Being { age: u8 = 1 }\n"
    "@entity Hero(Being) { Marker, Health(hp=50), left: Gear, at: vec2, friend: ref }";

static const char *written(const ent_entity *entity, ent_json_options options)
{
    static char result[1024];
    ent_json_text text = {};
    ck_assert_ok(ent_json_write_entity(entity, &options, &text));
    snprintf(result, sizeof result, "%s", text.chars);
    ent_json_text_fini(&text);
    for (char *c = result; (c = strchr(c, '"'));)
        *c = '`';
    return result;
}

static ent_status read_hero(rig *game, ent_entity *hero, const char *text, ent_json_options options,
                            ent_json_error *error)
{
    return ent_json_read_entity(hero, quoted(game, text), strlen(text), &options, error);
}

START_TEST(entities_are_written_and_read)
{
    rig *game = rig_start(hero_schema);
    ent_entity *hero = rig_create(game, "Hero");
    ent_json_options plain = {.is_pretty = false}, lean = {.omit_defaults = true};
    ck_assert_str_eq(written(hero, plain), "{`age`:1,`Health`:{`title`:`sir`,`hp`:50},"
                                           "`left`:{`tags`:[]},`friend`:null,`at`:[0,0]}");
    ck_assert_str_eq(written(hero, lean), "{}");
    ck_assert_str_eq(written(hero, (ent_json_options){.audience = ENT_AUDIENCE_SAVED}),
                     "{`Health`:{`hp`:50}}");
    ent_world_tick(game->world);

    const char *text = "{`Life`: {`hp`: 7}, `left.tags`: [`a`], `Marker`: {}, `at`: [1, 2]}";
    ck_assert_ok(read_hero(game, hero, text, plain, nullptr));
    ck_assert(ent_is_dirty(hero, ent_edit_named(hero, "Health.hp").bit));
    ck_assert(!ent_is_dirty(hero, ent_edit_named(hero, "Health.title").bit));
    ck_assert_str_eq(written(hero, (ent_json_options){.is_pretty = true, .omit_defaults = true}),
                     "{\n  `Health`: {\n    `hp`: 7\n  },\n  `left`: {\n    `tags`: [\n      `a`\n"
                     "    ]\n  },\n  `at`: [1, 2]\n}");
    ck_assert_ok(read_hero(game, hero, "{`at`: [0, 0], `left`: {`tags`: []}}",
                           (ent_json_options){.keep_omitted = true}, nullptr));
    ck_assert_str_eq(written(hero, lean), "{`Health`:{`hp`:7}}");
    ck_assert_ok(read_hero(game, hero, "{`age`: 3}", plain, nullptr));
    ck_assert_str_eq(written(hero, lean), "{`age`:3}");

    ent_json_error error;
    ck_assert_status(read_hero(game, hero, "{`age`: 4, `hp`: 1}", plain, &error),
                     ENT_ERR_NOT_FOUND);
    ck_assert_str_eq(error.suggestion, "did you mean 'Health.hp'?");
    ck_assert_status(read_hero(game, hero, "{`Health.hp`: 1, `Health`: {`hp`: 1}}", plain, nullptr),
                     ENT_ERR_DUPLICATE);
    ck_assert_str_eq(written(hero, lean), "{`age`:3}");
    rig_stop(game);
}

START_TEST(components_and_cursors_are_written_and_read)
{
    rig *game = rig_start(hero_schema);
    ent_entity *hero = rig_create(game, "Hero");
    ent_part health = ent_entity_part(hero, game->schema->components[0], 0);
    ent_json_text text = {};
    set_number(hero, "age", 9);
    set_text(hero, "Health.title", "dame");
    ck_assert_ok(ent_json_read_part(health, "{\"hp\": 8}", 9, nullptr, nullptr));
    ck_assert_ok(ent_json_write_part(health, nullptr, &text));
    ck_assert_str_eq(text.chars, "{\"title\":\"sir\",\"hp\":8}");
    ck_assert_double_eq(number_of(hero, "age"), 9);
    ck_assert_ok(ent_json_read_at(ent_edit_named(hero, "age"), "12", 2, nullptr, nullptr));
    ck_assert_double_eq(number_of(hero, "age"), 12);
    ck_assert_status(ent_json_read_at(ent_edit_named(hero, "x"), "1", 1, nullptr, nullptr),
                     ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_json_write_part((ent_part){}, nullptr, &text), ENT_ERR_ARGUMENT);
    ent_json_text_fini(&text);
    rig_stop(game);
}

/* Every row of up to five tokens: entdef's own pass refuses exactly those that cJSON would. */
START_TEST(bad_grammar_is_never_taken_for_a_lack_of_memory)
{
    static const char *const tokens[] = {"", "{", "}", "[", "]", ",", ":", "\"a\"", "1 "};
    static const char *const frames[] = {"%s", "{\"k\":%s", "[{\"k\":1%s]"};
    rig *game = start_with("u8");
    const ent_type *type = ent_edit(rig_create(game, game->schema->types[0]->name), 0).type;
    for (uint32_t row = 0; row < 9 * 9 * 9 * 9 * 9; row++) {
        char inner[32] = "", text[64];
        for (uint32_t rest = row, size = 0; rest; rest /= 9)
            size += (uint32_t)sprintf(inner + size, "%s", tokens[rest % 9]);
        const char *gap = strchr(frames[_i], '%');
        sprintf(text, "%.*s%s%s", (int)(gap - frames[_i]), frames[_i], inner, gap + 2);
        cJSON *tree = cJSON_ParseWithOpts(text, nullptr, true);
        ent_json_value value;
        ent_json_error error;
        ent_status status = ent_json_read(type, text, strlen(text), nullptr, &value, &error);
        if (status == ENT_ERR_MEMORY || (!tree && !status) ||
            (tree && strstr(error.message, "malformed here")))
            ck_abort_msg("%s gave %s", text, ent_status_text(status));
        if (!status)
            ent_json_value_fini(&value);
        cJSON_Delete(tree);
    }
    rig_stop(game);
}

static size_t tree_allocations_left;

static void *scarce_malloc(size_t size)
{
    return tree_allocations_left && tree_allocations_left-- ? malloc(size) : nullptr;
}

/* First the allocator runs out, then cJSON's. */
START_TEST(a_read_without_memory_changes_nothing)
{
    rig *game = rig_start(hero_schema);
    ent_entity *hero = rig_create(game, "Hero");
    ent_json_options options = {.allocator = ledger_allocator(&game->book), .omit_defaults = true};
    const char *text = "{`age`:5,`Health`:{`title`:`a rather long title`},`left`:{`tags`:[`a`]}}";
    ent_world_tick(game->world);
    cJSON_InitHooks(&(cJSON_Hooks){scarce_malloc, free});
    size_t failures = 0, changes;
    for (;; failures++) {
        game->book.fail_at = _i ? 0 : game->book.calls + failures + 1;
        tree_allocations_left = _i ? failures : SIZE_MAX;
        ent_status status = read_hero(game, hero, text, options, nullptr);
        if (!status)
            break;
        ck_assert_status(status, ENT_ERR_MEMORY);
        ck_assert_str_eq(written(hero, options), "{}");
        ent_world_changes(game->world, &changes);
        ck_assert_uint_eq(changes, 0);
    }
    game->book.fail_at = 0;
    cJSON_InitHooks(nullptr);
    ck_assert_uint_gt(failures, 5);
    ck_assert_str_eq(written(hero, options), text);
    rig_stop(game);
}

Suite *test_suite()
{
    Suite *suite = suite_create("json");
    TCase *cases = tcase_create("json");
    TCase *numbers = tcase_create("forms");
    tcase_add_loop_test(numbers, each_type_has_its_form, 0, COUNT(forms));
    tcase_add_loop_test(numbers, every_float_survives, 0, 2);
    suite_add_tcase(suite, numbers);
    tcase_add_loop_test(cases, each_fault_is_named, 0, COUNT(faults));
    tcase_add_test(cases, a_huge_text_is_named_before_it_is_parsed);
    tcase_add_test(cases, the_search_for_an_arm_is_bounded);
    tcase_add_test(cases, an_argument_may_have_a_range_that_leaves_out_zero);
    tcase_add_test(cases, utf16_is_read_and_depth_is_bounded);
    tcase_add_test(cases, entities_are_written_and_read);
    tcase_add_test(cases, components_and_cursors_are_written_and_read);
    tcase_add_loop_test(cases, a_read_without_memory_changes_nothing, 0, 2);
    tcase_add_loop_test(cases, bad_grammar_is_never_taken_for_a_lack_of_memory, 0, 3);
    suite_add_tcase(suite, cases);
    return suite;
}
