/* The short ways of a plan must give what the value codec gives, for any value and any bytes. */
#include <entdef/random.h>

#include "codec/encoder.h"
#include "rig.h"
#include "value/history.h"
#include "value/value_codec.h"
#include "world/entity.h"

#include <stdlib.h>

enum {
    ROOM = 1 << 16,
    ROUNDS = 12
};

static const char declarations[] =
    "@enum Gaps: i16 { low = -3, high = 700 }\n"
    "@enum Mood: u8 { calm, cross }\n"
    "@struct Padded { a: u8, b: u32, on: bool, turn: f32 @range(-1, 1) @quantize(0.01) }\n"
    "@struct Gappy { a: u8, b: u32, c: u8, d: u64, e: u16, f: vec3, g: vec4, h: u8, i: vec3 }\n"
    "@struct Named { first: str, n: u16 @range(0, 300), tags: list<u8>, last: str, who: ref }\n"
    "@struct Nested { inner: Padded, word: str<5>, some: optional<array<Padded, 2>> }\n";

static const char *const types[] = {
    "bool",
    "i16 @range(-3, 300)",
    "f64 @range(-2, 5)",
    "Gaps",
    "Mood",
    "ref",
    "vec3 @range(-1, 1)",
    "mat4",
    "quat @range(-1, 1) @quantize(0.001)",
    "quat @quantize(0.001)",
    "vec3 @range(-100000, 100000) @quantize(0.01)",
    "vec2 @range(0, 1) @quantize(0.25)",
    "vec4 @range(-9, 9) @quantize(0.0000001)",
    "f32 = 0.5 @range(0.1, 0.9) @quantize(0.25)",
    "f64 @quantize(0.5)",
    "f64 @range(-1e12, 1e12) @quantize(0.25)",
    "i32 @quantize(7)",
    "u8 @range(0, 250) @quantize(4)",
    "str",
    "str<1>",
    "str<7>",
    "str<8>",
    "str<16>",
    "str<21>",
    "str<127>",
    "str<128>",
    "bytes",
    "bytes<5>",
    "Padded",
    "Named",
    "Nested",
    "array<u16, 21>",
    "array<Mood, 3>",
    "optional<Padded>",
    "optional<str>",
    "list<u8>",
    "list<Padded, 6>",
    "list<Gappy>",
    "Gappy",
    "list<Nested>",
    "list<str>",
    "list<optional<array<optional<array<bool, 2>>, 2>>>",
    "map<i8, Padded>",
    "map<u64, u8>",
    "map<str<4>, u8>",
};

/* The value comes twice, with and without something after it, beside some that only ghosts get. */
static rig *start(int index)
{
    rig *names = rig_start("");
    rig *game = rig_start(arena_format(&names->memory,
                                       "%s@component Last { held: %s @all_clients }\n"
                                       "@entity Box { Last, a: u8 @all_clients, b: u8 @cell_public,"
                                       " held: %s @all_clients, c: u64 @cell_public }",
                                       declarations, types[index], types[index]));
    rig_stop(names);
    return game;
}

static bool is_for_clients(const ent_property *property)
{
    return property->alias != ENT_NO_ALIAS;
}

static ent_packet encode_plainly(rig *game, const ent_entity *box)
{
    const ent_layout *layout = box->type->layout;
    static uint8_t bytes[ROOM];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (is_for_clients(property))
            ent_write_value(&out, property->type, ent_get(box, property), true);
    }
    size_t size = ent_writer_size(&out);
    ck_assert_ok(out.status);
    return (ent_packet){memcpy(arena_alloc(&game->memory, size, 1), bytes, size), size, 0};
}

START_TEST(any_value_gives_the_same_bytes_in_any_room)
{
    rig *game = start(_i);
    ent_entity *box = rig_create(game, "Box");
    ent_random random = {.state = (uint64_t)_i};
    for (int round = 0; round < 20 * ROUNDS; round++) {
        ck_assert_ok(ent_random_fill(&random, box, 100));
        ent_packet expected = encode_plainly(game, box);
        size_t spare = round % 2 ? 200 : ent_random_below(&random, 24);
        size_t room = expected.size - 1 + spare;
        ent_writer out = ent_writer_of(malloc(room), room);
        ck_assert_status(ent_encode(box, ENT_AUDIENCE_OTHERS, &out), spare ? ENT_OK : ENT_ERR_FULL);
        ck_assert(!spare ||
                  packets_equal((ent_packet){out.start, ent_writer_size(&out), 0}, expected));
        free(out.start);
    }
    rig_stop(game);
}
END_TEST

/* Returns the reader as the value codec leaves it. If that is sound, `box` has the values. */
static ent_reader decode_plainly(ent_entity *box, ent_reader in)
{
    const ent_layout *layout = box->type->layout;
    ent_stage *stage = &box->world->stage;
    for (uint32_t bit = 0; bit < layout->property_count && !in.status; bit++) {
        const ent_property *property = &layout->properties[bit];
        ent_decoder decoder = ent_decoder_of(&in, stage->heap, true);
        if (is_for_clients(property))
            ent_read_value(&decoder, property->type,
                           ent_stage_value(stage, &in, property->type, ent_at(box, property->at)));
    }
    if (in.status)
        ent_stage_discard(stage);
    else
        ent_stage_commit(stage);
    return in;
}

/* With `is_dirty` the message is given a set of all its properties, and read field by field. */
static void compare_decoders(ent_entity *fast, ent_entity *plain, ent_packet message,
                             uint32_t max_value_bytes, bool is_dirty)
{
    size_t head = is_dirty ? 2 : 0;
    uint8_t *exact = malloc(head + message.size + !message.size);
    memcpy(exact, (uint8_t[]){ENT_SET_BITMAP, 7}, head);
    memcpy(exact + head, message.bytes, message.size);
    ent_reader in = ent_reader_of(exact, head + message.size);
    in.max_value_bytes = max_value_bytes;
    ent_reader expected = in;
    expected.at += head;
    expected = decode_plainly(plain, expected);
    ent_status status = (is_dirty ? ent_decode_dirty : ent_decode)(fast, ENT_AUDIENCE_OTHERS, &in);
    bool is_same = status == expected.status && in.at == expected.at;
    free(exact);
    const ent_layout *layout = fast->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        is_same &=
            ent_value_equal(property->type, ent_get(fast, property), ent_get(plain, property));
    }
    if (!is_same)
        ck_abort_msg("%s, where the value codec says %s", ent_status_text(status),
                     ent_status_text(expected.status));
}

START_TEST(any_bytes_give_the_same_values_or_the_same_failure)
{
    rig *game = start(_i / 2);
    ent_entity *source = rig_create(game, "Box");
    ent_entity *fast = rig_create(game, "Box"), *plain = rig_create(game, "Box");
    ent_random random = {.state = (uint64_t)_i}, twin = random;
    ck_assert_ok(ent_random_fill(&random, fast, 100));
    ck_assert_ok(ent_random_fill(&twin, plain, 100));
    for (int round = 0; round < ROUNDS; round++) {
        ck_assert_ok(ent_random_fill(&random, source, 100));
        ent_packet message = encode_plainly(game, source);
        uint8_t *bytes = (uint8_t *)message.bytes;
        for (size_t at = 0; at < message.size; at += 1 + at / 64)
            compare_decoders(fast, plain, (ent_packet){bytes, at, 0}, UINT32_MAX, _i % 2);
        for (uint32_t most = 0; most < 40; most++)
            compare_decoders(fast, plain, message, most, _i % 2);
        for (size_t at = 0; at < message.size; at += 1 + at / 64) {
            uint8_t held = bytes[at];
            const uint8_t damages[] = {0, 2, 0x80, 0xff, (uint8_t)(held + 1), held};
            for (size_t i = 0; i < sizeof damages; i++) {
                bytes[at] = damages[i];
                compare_decoders(fast, plain, message, UINT32_MAX, _i % 2);
            }
        }
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_varint_of_each_length_fits_a_word)
{
    uint64_t edge = (uint64_t)1 << _i;
    for (uint64_t number = edge - 1; number <= edge && number < ENT_WORD_VARINT_LIMIT; number++) {
        uint8_t plain[8], word[8];
        ent_writer out = ent_writer_of(memset(plain, 0xff, 8), 8);
        ent_write_varint(&out, number);
        size_t size = ent_writer_size(&out);
        ck_assert(ent_put_varint(word, number) == word + size);
        ck_assert_mem_eq(word, plain, size);
        uint64_t read = 0;
        ck_assert_uint_eq(ent_take_varint(ent_load_le(plain, 8), &read), size);
        ck_assert_uint_eq(read, number);
    }
}
END_TEST

START_TEST(runs_hold_the_chosen_properties_in_the_chosen_form)
{
    static const char *const expected[] = {
        [ENT_FORM_EXACT] = "00 00 20 40 01 02 61 00 00",
        [ENT_FORM_QUANTIZED] = "0b 01 02 01 61",
        [ENT_FORM_UPDATE] = "0b 00 01 02 01 61",
    };
    rig *game = rig_start("@struct Pair { a: u8, b: u8 }\n"
                          "@entity Box { x: f32 = 2.5 @quantize(0.5), left_out: u16 = 9,"
                          " pair: Pair = Pair(1, 2), word: str<2> = 'a' }");
    ent_entity *box = rig_create(game, "Box");
    uint64_t bits = 15 & ~((uint64_t)1 << ent_edit_named(box, "left_out").bit);
    ent_runs runs;
    ck_assert_ok(
        ent_runs_init(&runs, &game->world->entities, box->type->layout, &bits, (ent_form)_i));
    uint8_t bytes[64];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ent_write_runs(&out, &runs, box);
    ck_assert_str_eq(rig_hex(game, (ent_packet){bytes, ent_writer_size(&out), 0}), expected[_i]);
    ent_runs_fini(&runs, &game->world->entities);
    rig_stop(game);
}
END_TEST

START_TEST(runs_for_an_update_give_a_container_its_version)
{
    rig *game = rig_start("@entity Box { held: list<u8> @all_clients }");
    ent_entity *box = rig_create(game, "Box");
    ent_history_start(box);
    ck_assert_ok(ent_list_push(ent_edit(box, 0), &(uint8_t){7}));
    ent_runs runs;
    ent_heap *heap = &game->world->entities;
    ck_assert_ok(ent_runs_init(&runs, heap, box->type->layout, &(uint64_t){1}, ENT_FORM_UPDATE));
    uint8_t bytes[64];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ent_write_runs(&out, &runs, box);
    ck_assert_str_eq(rig_hex(game, (ent_packet){bytes, ent_writer_size(&out), 0}), "04 01 01 07");
    ent_runs_fini(&runs, heap);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("plan");
    tcase_add_loop_test(tests, any_value_gives_the_same_bytes_in_any_room, 0, (int)COUNT_OF(types));
    tcase_add_loop_test(tests, any_bytes_give_the_same_values_or_the_same_failure, 0,
                        2 * (int)COUNT_OF(types));
    tcase_add_loop_test(tests, a_varint_of_each_length_fits_a_word, 0, 57);
    tcase_add_loop_test(tests, runs_hold_the_chosen_properties_in_the_chosen_form, 0, 3);
    tcase_add_test(tests, runs_for_an_update_give_a_container_its_version);
    Suite *suite = suite_create("plan");
    suite_add_tcase(suite, tests);
    return suite;
}
