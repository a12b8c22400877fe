/* The serializers, and bundles, for every kind of value and every width of mask. */
#include "all_kinds_schema.h"
#include "rig.h"
#include "world/entity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

START_TEST(every_kind_makes_the_round_trip_and_no_truncation_writes_anything)
{
    rig *game = rig_start(all_kinds_schema);
    ent_entity *full = rig_create(game, "Full"), *target = rig_create(game, "Empty");
    ck_assert_ok(ent_set(ent_edit_named(full, "All.who"), &(ent_id){UINT64_MAX}));
    ent_packet whole = rig_snapshot(game, full, ENT_AUDIENCE_ALL);
    ent_packet empty = rig_snapshot(game, target, ENT_AUDIENCE_ALL);
    for (size_t size = 0; size <= whole.size; size++) {
        ck_assert(packets_equal(rig_snapshot(game, target, ENT_AUDIENCE_ALL), empty));
        uint8_t *exact = malloc(size + !size);
        ent_writer out = ent_writer_of(exact, size);
        ent_status written = ent_encode(full, ENT_AUDIENCE_ALL, &out);
        ent_reader in = ent_reader_of(memcpy(exact, whole.bytes, size), size);
        ent_status read = ent_decode(target, ENT_AUDIENCE_ALL, &in);
        size_t kept = ent_writer_size(&out);
        free(exact);
        ck_assert_status(written, size < whole.size ? ENT_ERR_FULL : ENT_OK);
        ck_assert_status(read, size < whole.size ? ENT_ERR_TRUNCATED : ENT_OK);
        ck_assert_uint_eq(kept, size < whole.size ? 0 : size);
    }
    ck_assert(packets_equal(rig_snapshot(game, target, ENT_AUDIENCE_ALL), whole));
    ck_assert_str_eq(text_of(target, "All.story"), "a story");
    ck_assert(isnan(number_of(target, "All.x")) &&
              *(const int64_t *)value_of(target, "All.d") == INT64_MIN);
    ck_assert(ent_is_dirty(target, ent_edit_named(target, "All.story").bit));
    rig_stop(game);
}
END_TEST

static const struct {
    const char *type, *hex;
    ent_status status;
} forgeries[] = {
    {"bool", "02", ENT_ERR_MALFORMED},
    {"u8 @range(0, 9)", "0a", ENT_ERR_MALFORMED},
    {"f32 @range(0, 1)", "00 00 c0 7f", ENT_ERR_MALFORMED},
    {"f32 @range(0, 1) @quantize(0.25)", "05", ENT_ERR_MALFORMED},
    {"Mood", "03", ENT_ERR_MALFORMED},
    {"ref", "80 00", ENT_ERR_MALFORMED},
    {"ref", "ff ff ff ff ff ff ff ff ff 02", ENT_ERR_MALFORMED},
    {"str<2>", "03 61 62 63", ENT_ERR_MALFORMED},
    {"str<20>", "02 61 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00",
     ENT_ERR_MALFORMED},
    {"str<20>", "09 61 61 61 61 61 61 61 61 ff 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00",
     ENT_ERR_MALFORMED},
    {"str", "ff ff ff 07", ENT_ERR_TRUNCATED},
    {"list<u8, 2>", "03 01 02 03", ENT_ERR_MALFORMED},
    {"list<u64>", "80 80 40", ENT_ERR_TRUNCATED},
    {"map<u8, u8>", "02 05 00 05 00", ENT_ERR_MALFORMED},
    {"map<u8, u8>", "02 05 00 04 00", ENT_ERR_MALFORMED},
    {"optional<u8>", "02 00", ENT_ERR_MALFORMED},
    {"list<list<optional<array<u8, 1000000>>>>", "02 09 0 0 0 0 0 0 0 0 0 09 0 0 0 0 0 0 0 0 0",
     ENT_ERR_LIMIT},
};

START_TEST(a_value_that_its_type_forbids_is_refused)
{
    rig *names = rig_start("");
    rig *game = rig_start(arena_format(
        &names->memory, "@enum Mood: u8 { calm }\n@entity Box { held: %s @own_client }",
        forgeries[_i].type));
    ent_packet forged = rig_unhex(game, forgeries[_i].hex);
    ent_reader in = ent_reader_of(forged.bytes, forged.size);
    ck_assert_status(ent_decode(rig_create(game, "Box"), ENT_AUDIENCE_OWNER, &in),
                     forgeries[_i].status);
    rig_stop(game);
    rig_stop(names);
}
END_TEST

static const struct {
    const char *type, *hex;
    bool is_valid;
} exact_values[] = {
    {"str<2>", "61 62 00", true},
    {"str<2>", "61 62 63", false},
    {"str<8>", "61 c3 a9 00 00 00 00 00 00", true},
    {"str<8>", "61 c3 00 00 00 00 00 00 00", false},
    {"str<8>", "61 61 61 61 61 61 61 61 61", false},
    {"str<8>", "00 61 00 00 00 00 00 00 00", false},
    {"str<14>", "61 61 61 61 61 61 61 00 61 00 00 00 00 00 00", false},
    {"str<15>", "61 61 61 61 61 61 61 00 61 00 00 00 00 00 00 00", false},
    {"str<16>", "61 61 61 61 61 61 61 61 61 61 61 61 61 61 61 61 00", true},
    {"str<16>", "61 61 61 61 61 61 61 61 61 61 61 61 61 61 00 61 00", false},
    {"bool", "02", false},
    {"i16 @range(-3, 3)", "fd ff", true},
    {"i16 @range(-3, 3)", "fc ff", false},
    {"f32 @range(0, 1)", "00 00 00 80", true},
    {"f32 @range(0, 1)", "01 00 00 80", false},
    {"f32 @range(-2, 0)", "00 00 00 c0", true},
    {"f32 @range(-2, 0)", "01 00 00 c0", false},
    {"f32 @range(-2, 0)", "00 00 c0 ff", false},
    {"vec2 @range(0, 1)", "00 00 80 3f 01 00 80 3f", false},
};

/* A decoder loads whole words when bytes follow the message, and must judge it the same. */
START_TEST(an_exact_value_is_checked_wherever_it_lies)
{
    rig *names = rig_start("");
    rig *game = rig_start(
        arena_format(&names->memory, "@entity Box { held: %s }", exact_values[_i / 4].type));
    ent_entity *box = rig_create(game, "Box");
    bool is_dirty = _i & 1, is_valid = exact_values[_i / 4].is_valid;
    ent_packet value = rig_unhex(game, exact_values[_i / 4].hex);
    ent_packet before = rig_snapshot(game, box, ENT_AUDIENCE_ALL);
    uint8_t message[256] = {1};
    size_t head = is_dirty;
    memcpy(message + head, value.bytes, value.size);
    ent_reader in = ent_reader_of(message, _i & 2 ? sizeof message : head + value.size);
    ent_status status = (is_dirty ? ent_decode_dirty : ent_decode)(box, ENT_AUDIENCE_ALL, &in);
    ck_assert_status(status, is_valid ? ENT_OK : ENT_ERR_MALFORMED);
    ck_assert(packets_equal(rig_snapshot(game, box, ENT_AUDIENCE_ALL), is_valid ? value : before));
    ck_assert(!is_valid || in.at == message + head + value.size);
    rig_stop(game);
    rig_stop(names);
}
END_TEST

static const struct {
    const char *type;
    double sent, received;
} roundings[] = {
    {"f32 @quantize(0.25)", -0.125, -0.25},
    {"f32 @quantize(0.25)", 0.12, 0},
    {"f32 @quantize(0.25)", -INFINITY, -INFINITY},
    {"f64 @quantize(0.25)", 1e300, 1e300},
    {"f64 @quantize(0.25) @range(-1e12, 1e12)", -123456789012.3, -123456789012.25},
    {"f64 = 1 @quantize(1) @range(0.25, 2.75)", 0.25, 0.25},
    {"f64 = 1 @quantize(1) @range(0.25, 2.75)", 2.5, 2.75},
    {"u8 @quantize(10)", 255, 255},
    {"i8 @quantize(10)", -124, -120},
    {"i32 @quantize(2) @range(-2147483648, 2147483647)", 2147483647, 2147483647},
};

START_TEST(clients_get_a_number_rounded_then_clamped_and_ghosts_get_it_exact)
{
    rig *names = rig_start("");
    rig *game = rig_start(
        arena_format(&names->memory, "@entity Box { held: %s @all_clients }", roundings[_i].type));
    ent_entity *source = rig_create(game, "Box"), *target = rig_create(game, "Box");
    set_number(source, "held", roundings[_i].sent);
    for (ent_audience audience = ENT_AUDIENCE_GHOSTS; audience <= ENT_AUDIENCE_OTHERS; audience++) {
        ent_packet bytes = rig_snapshot(game, source, audience);
        ent_reader in = ent_reader_of(bytes.bytes, bytes.size);
        ck_assert_ok(ent_decode(target, audience, &in));
        size_t set_size = audience == ENT_AUDIENCE_GHOSTS ? 1 : 2;
        ck_assert_uint_le(bytes.size + set_size,
                          ent_layout_max_wire_size(source->type->layout, audience));
        ck_assert_double_eq(number_of(target, "held"), audience == ENT_AUDIENCE_GHOSTS
                                                           ? number_of(source, "held")
                                                           : roundings[_i].received);
    }
    rig_stop(game);
    rig_stop(names);
}
END_TEST

static const uint32_t widths[] = {1, 63, 64, 65, 254, 255, 256, 300, 4096};

/* With `hidden`, a server-only property follows each visible one, so bits are not aliasIDs. */
static rig *start_wide(uint32_t count, bool hidden)
{
    rig *names = rig_start("");
    size_t room = 100 * (size_t)count + 100, size = 0;
    char *text = arena_alloc(&names->memory, room, 1);
    size += (size_t)snprintf(text, room, "@entity Wide {\n");
    for (uint32_t i = 0; i < count; i++) {
        size += (size_t)snprintf(text + size, room - size, "p%u: u16 @all_clients\n", i);
        if (hidden && count < ENT_MAX_PROPERTIES / 2)
            size += (size_t)snprintf(text + size, room - size, "s%u: u16 @base\n", i);
    }
    text[size] = '}';
    rig *game = rig_start(text);
    rig_stop(names);
    return game;
}

/* Writes the last property, and every `stride`th before it. */
static void write_some(ent_entity *entity, uint32_t stride, int round)
{
    for (int64_t bit = entity->type->layout->property_count - 1; bit >= 0; bit -= stride)
        ent_set(ent_edit(entity, (uint32_t)bit), &(uint16_t){(uint16_t)(bit * 7 + round + 1)});
}

static const uint32_t strides[] = {1, 5000, 2, 63, 37, 17, 19, 8};

START_TEST(any_number_of_properties_goes_through_a_bundle)
{
    rig *game = start_wide(widths[_i / 4], _i & 2);
    ent_witness_def def = {.unreliable = _i & 1};
    client *peers[] = {rig_join(game, def), rig_join(game, def)};
    ent_entity *wide = rig_create(game, "Wide");
    ck_assert_ok(ent_witness_set_owned(peers[0]->witness, wide));
    ck_assert_ok(ent_witness_show(peers[1]->witness, wide, 0));
    for (int round = 0; round < 2 * (int)COUNT_OF(strides); round++) {
        write_some(wide, strides[round / 2], round);
        if (def.unreliable && round % 2) {
            rig_build(game);
            client_deliver_reliable(peers[0]);
            client_deliver_reliable(peers[1]);
            rig_play(game, 1);
        }
        rig_play(game, 1);
        for (int i = 0; i < 2; i++)
            ck_assert(
                packets_equal(rig_snapshot(game, wide, ENT_AUDIENCE_OWNER),
                              rig_snapshot(game, client_copy(peers[i], wide), ENT_AUDIENCE_OWNER)));
    }
    set_number(wide, "p0", 65535);
    rig_play(game, 1);
    ck_assert_uint_eq(peers[1]->tick_bytes,
                      (def.unreliable ? 6u : 4u) + 4 + (widths[_i / 4] < 255 ? 1u : 2u));
    rig_stop(game);
}
END_TEST

START_TEST(any_number_of_properties_goes_through_the_dirty_serializer)
{
    rig *game = start_wide(widths[_i / 2], true);
    ent_audience audience = _i % 2 ? ENT_AUDIENCE_OTHERS : ENT_AUDIENCE_ALL;
    ent_world *far =
        ent_world_create(&(ent_world_def){.schema = rig_schema(game, game->text, _i % 2)});
    ent_entity *wide = rig_create(game, "Wide"),
               *copy = ent_entity_create(far, ent_world_schema(far)->types[0]);
    size_t most = (size_t)ent_layout_max_wire_size(wide->type->layout, audience);
    for (int round = 0; round < (int)COUNT_OF(strides); round++) {
        write_some(wide, strides[round], round);
        ent_writer out = ent_writer_of(arena_alloc(&game->memory, most, 1), most);
        ck_assert_ok(ent_encode_dirty(wide, audience, &out));
        ck_assert(round > 0 || ent_writer_size(&out) == most);
        ent_reader cut = ent_reader_of(out.start, ent_writer_size(&out) - 1);
        ent_reader in = ent_reader_of(out.start, ent_writer_size(&out));
        ck_assert_status(ent_decode_dirty(copy, audience, &cut), ENT_ERR_TRUNCATED);
        ck_assert_ok(ent_decode_dirty(copy, audience, &in));
        ck_assert(in.at == in.end && packets_equal(rig_snapshot(game, wide, audience),
                                                   rig_snapshot(game, copy, audience)));
        rig_play(game, 1);
    }
    ent_world_destroy(far);
    rig_stop(game);
}
END_TEST

START_TEST(a_few_dirty_fields_give_the_same_bytes_in_any_buffer)
{
    rig *game = rig_start(all_kinds_schema);
    ent_entity *full = rig_create(game, "Full"), *copy = rig_create(game, "Empty");
    uint32_t count = full->type->layout->property_count;
    for (uint32_t bit = 0; bit < count; bit++) {
        uint8_t roomy[1024] = {}, tight[256];
        ent_mark(full, bit);
        ent_mark(full, (bit + 3) % count);
        ent_writer first = ent_writer_of(roomy, sizeof roomy);
        ck_assert_ok(ent_encode_dirty(full, ENT_AUDIENCE_CELL, &first));
        ent_writer second = ent_writer_of(tight, ent_writer_size(&first));
        ck_assert_ok(ent_encode_dirty(full, ENT_AUDIENCE_CELL, &second));
        ck_assert_mem_eq(roomy, tight, ent_writer_size(&first));
        ent_reader in = ent_reader_of(roomy, sizeof roomy);
        ck_assert_ok(ent_decode_dirty(copy, ENT_AUDIENCE_CELL, &in));
        ck_assert(in.at == first.at && *ent_dirty_word(copy, 0) == *ent_dirty_word(full, 0));
        rig_play(game, 1);
    }
    ck_assert(packets_equal(rig_snapshot(game, full, ENT_AUDIENCE_ALL),
                            rig_snapshot(game, copy, ENT_AUDIENCE_ALL)));
    rig_stop(game);
}
END_TEST

START_TEST(many_entities_of_mixed_types_go_in_one_call_and_a_failure_stops_it)
{
    rig *game = rig_start("@entity A { n: u8 @range(0, 99) }\n@entity B { pad: u64, n: i32 }\n"
                          "@entity C { n: u16, story: str = 'long' }");
    bool is_dirty = _i;
    ent_entity *sources[40], *targets[40];
    for (int i = 0; i < 40; i++) {
        const char *type = i % 3 ? "A" : i % 2 ? "B" : "C";
        sources[i] = rig_create(game, type);
        targets[i] = rig_create(game, type);
        set_number(sources[i], "n", i + 1);
    }
    uint8_t bytes[1000];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ck_assert_ok(
        (is_dirty ? ent_encode_dirty_each : ent_encode_each)(sources, 40, ENT_AUDIENCE_ALL, &out));
    out.at[is_dirty ? -6 : -13] = 100; /* the value of the last A */
    ent_reader in = ent_reader_of(bytes, sizeof bytes);
    ck_assert_status(
        (is_dirty ? ent_decode_dirty_each : ent_decode_each)(targets, 40, ENT_AUDIENCE_ALL, &in),
        ENT_ERR_MALFORMED);
    for (int i = 0; i < 40; i++)
        ck_assert_double_eq(number_of(targets[i], "n"), i < 38 ? i + 1 : 0);
    rig_stop(game);
}
END_TEST

START_TEST(many_entities_stop_at_the_end_of_the_buffer)
{
    rig *game = rig_start("@entity Box { n: u64 }");
    ent_entity *boxes[10];
    for (int i = 0; i < 10; i++)
        boxes[i] = rig_create(game, "Box");
    uint8_t bytes[9 * 8 + 7];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ck_assert_status(ent_encode_each(boxes, 10, ENT_AUDIENCE_COUNT, &out), ENT_ERR_ARGUMENT);
    ck_assert_status(ent_encode_each(boxes, 10, ENT_AUDIENCE_ALL, &out), ENT_ERR_FULL);
    ck_assert_uint_eq(ent_writer_size(&out), sizeof bytes - 7);
    ent_reader in = ent_reader_of(memset(bytes, 1, sizeof bytes), sizeof bytes);
    ck_assert_status(ent_decode_each(boxes, 10, ENT_AUDIENCE_ALL, &in), ENT_ERR_TRUNCATED);
    for (int i = 0; i < 10; i++)
        ck_assert((number_of(boxes[i], "n") != 0) == (i < 9));
    rig_stop(game);
}
END_TEST

/* A case's bits are: 1 a single entity, and not the same one twice; 2 dirty messages; 4 the test's
 * own. Returns the size of one message. */
static size_t encode_for_case(ent_entity *entity, int index, uint8_t *bytes, size_t room)
{
    size_t count = index & 1 ? 1 : 2;
    ent_writer out = ent_writer_of(bytes, room);
    ck_assert_ok((index & 2 ? ent_encode_dirty_each : ent_encode_each)(
        (ent_entity *[]){entity, entity}, count, ENT_AUDIENCE_GHOSTS, &out));
    return ent_writer_size(&out) / count;
}

static ent_status decode_for_case(ent_entity *entity, int index, const uint8_t *bytes, size_t size,
                                  bool has_slack)
{
    size_t count = index & 1 ? 1 : 2;
    uint8_t copies[8192] = {};
    for (size_t i = 0; i < count; i++)
        memcpy(copies + i * size, bytes, size);
    ent_reader in = ent_reader_of(copies, has_slack ? sizeof copies : count * size);
    return (index & 2 ? ent_decode_dirty_each : ent_decode_each)((ent_entity *[]){entity, entity},
                                                                 count, ENT_AUDIENCE_GHOSTS, &in);
}

/* Ghosts get `count` bytes, with a private one before and after; and one more that stands apart. */
static rig *start_run(uint32_t count, bool is_split)
{
    char text[8192];
    size_t size = (size_t)snprintf(text, sizeof text, "@entity Run { before: u8\n");
    for (uint32_t i = 0; i < count; i++)
        size += (size_t)snprintf(text + size, sizeof text - size, "p%u: u8 @cell_public\n", i);
    snprintf(text + size, sizeof text - size, "after: u8, apart: u8 %s }",
             is_split ? "@cell_public" : "");
    return rig_start(text);
}

static void copy_run_between(ent_entity *source, ent_entity *target, int index)
{
    const ent_layout *layout = source->type->layout;
    const uint64_t *sent = ent_layout_mask(layout, ENT_AUDIENCE_GHOSTS);
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        ck_assert_ok(write_number(ent_edit(source, bit), bit + 1));
    uint8_t bytes[8192];
    size_t size = encode_for_case(source, index, bytes, sizeof bytes);
    ck_assert_ok(decode_for_case(target, index, bytes, size, true));
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        bool is_sent = ent_mask_has(sent, bit);
        if (*(const uint8_t *)ent_get(target, &layout->properties[bit]) != is_sent * (bit + 1) ||
            ent_is_dirty(target, bit) != is_sent)
            ck_abort_msg("bit %u of %u", bit, layout->property_count);
    }
}

START_TEST(a_run_of_any_length_is_copied_and_marked_and_nothing_beside_it)
{
    for (uint32_t count = 1; count < 150; count += count < 66 ? 1 : 5) {
        rig *game = start_run(count, _i & 4);
        const ent_entity_type *type = game->schema->types[0];
        copy_run_between(ent_entity_create(game->world, type), ent_entity_create(game->world, type),
                         _i);
        rig_stop(game);
    }
}
END_TEST

/* Texts shorter and longer than a word, in one run. The last is not ASCII. */
static const char limited_schema[] =
    "@component Limited @cell_public {\n"
    "  a: str<3> = 'abc', on: bool, b: str<12> = 'twelve bytes', c: str<13> = 'thirteen long'\n"
    "  n: u8 @range(0, 9), d: str<31> = 'all of its thirty-one bytes ...', e: str<4> = 'éé'\n"
    "}\n@entity Box { Limited() }";

/* Each byte of that is a character of a full text, or else a zero that may not become `x`. */
static bool survives(const uint8_t *byte, uint8_t damage)
{
    if (!*byte)
        return !damage;
    return *byte < 0x80 && (damage ? damage < 0x80 : !byte[1]);
}

START_TEST(damage_to_any_byte_of_neighbouring_texts_is_caught)
{
    rig *game = rig_start(limited_schema);
    ent_entity *box = ent_entity_create(game->world, game->schema->types[0]);
    if (_i & 4)
        set_text(box, "Limited.e", "four");
    for (uint32_t bit = 0; bit < box->type->layout->property_count; bit++)
        ent_mark(box, bit);
    uint8_t bytes[1024] = {};
    size_t size = encode_for_case(box, _i, bytes, sizeof bytes);
    ck_assert_uint_eq(size, _i & 2 ? 71 : 70);
    for (uint8_t *byte = bytes + size - 70; byte < bytes + size; byte++) {
        for (int i = 0; i < 3; i++) {
            uint8_t held = *byte, damage = (uint8_t[]){0, 'x', 0xff}[i];
            ent_status expected = survives(byte, damage) ? ENT_OK : ENT_ERR_MALFORMED;
            *byte = damage;
            ck_assert_status(decode_for_case(box, _i, bytes, size, true), expected);
            ck_assert_status(decode_for_case(box, _i, bytes, size, false), expected);
            *byte = held;
        }
    }
    rig_stop(game);
}
END_TEST

START_TEST(a_decoder_refuses_an_entity_that_is_partly_elsewhere)
{
    rig *game = rig_start("@entity Box { n: u8 @cell_public }");
    ent_entity *box = ent_entity_create(game->world, game->schema->types[0]);
    const uint8_t bytes[] = {1, 1};
    size_t size = _i & 2 ? 2 : 1;
    box->flags |= _i & 4 ? ENT_ENTITY_BASE_AWAY : ENT_ENTITY_CELL_AWAY;
    ck_assert_status(decode_for_case(box, _i, bytes, size, true), ENT_ERR_READ_ONLY);
    ck_assert(number_of(box, "n") == 0 && !ent_is_dirty(box, 0));
    box->flags = 0;
    ck_assert_ok(decode_for_case(box, _i, bytes, size, true));
    ck_assert(number_of(box, "n") == 1);
    rig_stop(game);
}
END_TEST

START_TEST(a_decoder_refuses_a_property_outside_its_audience)
{
    rig *game = rig_start("@entity Box { open: u8 @cell_public, shut: u8 }");
    ent_entity *box = rig_create(game, "Box");
    const uint8_t messages[][256] = {{2, 7}, {1, 7}, {5, 7, 7}};
    ent_reader forged = ent_reader_of(messages[0], 256), fair = ent_reader_of(messages[1], 256);
    ck_assert_status(ent_decode_dirty(box, ENT_AUDIENCE_GHOSTS, &forged), ENT_ERR_MALFORMED);
    forged = ent_reader_of(messages[2], 256); /* one that the entity does not have */
    ck_assert_status(ent_decode_dirty(box, ENT_AUDIENCE_ALL, &forged), ENT_ERR_MALFORMED);
    ck_assert_ok(ent_decode_dirty(box, ENT_AUDIENCE_GHOSTS, &fair));
    ck_assert(number_of(box, "open") == 7 && number_of(box, "shut") == 0);
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("codec");
    tcase_add_test(tests, every_kind_makes_the_round_trip_and_no_truncation_writes_anything);
    tcase_add_loop_test(tests, a_value_that_its_type_forbids_is_refused, 0,
                        (int)COUNT_OF(forgeries));
    tcase_add_loop_test(tests, an_exact_value_is_checked_wherever_it_lies, 0,
                        4 * (int)COUNT_OF(exact_values));
    tcase_add_loop_test(tests, clients_get_a_number_rounded_then_clamped_and_ghosts_get_it_exact, 0,
                        (int)COUNT_OF(roundings));
    tcase_add_loop_test(tests, any_number_of_properties_goes_through_a_bundle, 0,
                        4 * (int)COUNT_OF(widths));
    tcase_add_loop_test(tests, any_number_of_properties_goes_through_the_dirty_serializer, 0,
                        2 * (int)COUNT_OF(widths));
    tcase_add_test(tests, a_few_dirty_fields_give_the_same_bytes_in_any_buffer);
    tcase_add_loop_test(tests, many_entities_of_mixed_types_go_in_one_call_and_a_failure_stops_it,
                        0, 2);
    tcase_add_test(tests, many_entities_stop_at_the_end_of_the_buffer);
    tcase_add_loop_test(tests, a_run_of_any_length_is_copied_and_marked_and_nothing_beside_it, 0,
                        8);
    tcase_add_loop_test(tests, damage_to_any_byte_of_neighbouring_texts_is_caught, 0, 8);
    tcase_add_loop_test(tests, a_decoder_refuses_an_entity_that_is_partly_elsewhere, 0, 8);
    tcase_add_test(tests, a_decoder_refuses_a_property_outside_its_audience);
    Suite *suite = suite_create("codec");
    suite_add_tcase(suite, tests);
    return suite;
}
