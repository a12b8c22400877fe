/* A few bytes that claim a huge length, or would take a huge time, are refused. They take no memory
 * on the strength of the claim. */
#include "client/trace.h"
#include "protocol/protocol.h"
#include "rig.h"
#include "value/patch.h"

#include <entdef/capture.h>

#define MOST_BYTES 65536

/* Varints: just within every limit on a length, then 2^32 - 1, and 2^63. */
static const char *const lengths[] = {"ff ff 3f", "ff ff ff ff 0f",
                                      "80 80 80 80 80 80 80 80 80 01"};

static const char schema[] = "@entity Box {\n"
                             "  items: list<u64> @all_clients, pairs: map<u32, u32> @all_clients\n"
                             "  text: str @all_clients\n"
                             "  @method tell(items: list<u64>) @client\n"
                             "  @method ask(items: list<u64>) @cell @exposed\n"
                             "}";

/* The packet is `before`, a length, and `after`. The client owns Box 1, under alias 0. */
static const struct {
    const char *before, *true_length, *after;
    bool is_to_server;
    bool may_wait; /* it is a first fragment, so the rest may yet come */
} packets[] = {
    {"02 40 00 09 00 20 00 00", "01", "01 02 03 04 05 06 07 08 ff 00", false, false}, /* a list */
    {"02 40 00 09 00 20 00 02", "00", "ff 00", false, false},                         /* resized */
    {"02 40 00 09 00 20 01 00", "01", "01 02 03 04 05 06 07 08 ff 00", false, false}, /* a map */
    {"02 40 00 09 00 20 02", "01", "61 ff 00", false, false},                         /* text */
    {"02 40 00 09 ff 04 09", "01", "00 ff 00", false, false}, /* a tentative update */
    {"03", "09", "00 00 01 01", false, true},                 /* a message in fragments */
    {"20 01 00 00", "01", "00 00", false, false},             /* a call's arguments */
    {"22 01 00 00", "09", "01 01", false, true},              /* the same in fragments */
    {"20 01 00 01", "01", "00 00", true, false},
    {"22 01 00 01", "09", "01 01", true, true},
    {"11 01 00", "01", "01", true, false}, /* an acknowledgement's bitmap */
};

static size_t peak_bytes(const ent_world *world)
{
    ent_world_memory use = ent_world_memory_use(world);
    return use.entities.peak_bytes + use.values.peak_bytes + use.sync.peak_bytes +
           use.witnesses.peak_bytes;
}

static ent_packet spliced(rig *game, const char *before, const char *length, const char *after)
{
    const char *hex = arena_format(&game->memory, "%s %s %s", before, length, after);
    return rig_unhex(game, hex + !*before);
}

static ent_status receive_claim(size_t kind, const char *length)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){.unreliable = true});
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Box")));
    rig_play(game, 2);
    bool is_to_server = packets[kind].is_to_server;
    const ent_world *world = is_to_server ? game->world : ent_replica_world(peer->replica);
    size_t before = peak_bytes(world);
    ent_packet packet = spliced(game, packets[kind].before, length, packets[kind].after);
    ent_status status = is_to_server ? ent_witness_receive(peer->witness, packet.bytes, packet.size)
                                     : receive_exactly(peer->replica, packet.bytes, packet.size);
    ck_assert_uint_le(peak_bytes(world), before + MOST_BYTES);
    rig_stop(game);
    return status;
}

START_TEST(in_a_packet)
{
    ck_assert_ok(receive_claim((size_t)_i, packets[_i].true_length));
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        ent_status status = receive_claim((size_t)_i, lengths[i]);
        ck_assert_msg(status == ENT_ERR_TRUNCATED || status == ENT_ERR_MALFORMED ||
                          status == ENT_ERR_LIMIT || (!status && packets[_i].may_wait && !i),
                      "%s: %s", lengths[i], ent_status_text(status));
    }
}
END_TEST

START_TEST(in_an_encoded_entity_or_a_capture)
{
    rig *game = rig_start(schema);
    ent_entity *box = rig_create(game, "Box");
    size_t before = peak_bytes(game->world);
    static const char *const earlier[] = {"", "00", "00 00"};
    for (size_t i = 0; i < COUNT_OF(earlier); i++) {
        ent_packet bytes = spliced(game, earlier[i], lengths[_i], "00 00 00");
        ent_reader in = ent_reader_of(bytes.bytes, bytes.size);
        ck_assert_int_ne(ent_decode(box, ENT_AUDIENCE_ALL, &in), ENT_OK);
    }
    ck_assert_uint_le(peak_bytes(game->world), before + MOST_BYTES);

    ent_packet frame = spliced(game, "00 01", lengths[_i], "01");
    ent_reader in = ent_reader_of(frame.bytes, frame.size);
    ck_assert_int_ne(ent_capture_read_frame(&in, &(ent_capture_frame){}), ENT_OK);
    rig_stop(game);
}
END_TEST

/* A bundle that puts `count` keys in Box.pairs, `stride` apart. */
static ent_status receive_steps(uint32_t count, uint32_t stride)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){});
    ck_assert_ok(ent_witness_set_owned(peer->witness, rig_create(game, "Box")));
    rig_play(game, 2);
    static uint8_t bytes[MOST_BYTES];
    ent_writer out = ent_writer_of(bytes, sizeof bytes);
    ent_write_bytes(&out, "\x01\x09\x00\x20\x01\x01", 6);
    for (uint32_t i = 0; i < count; i++) {
        ent_write_byte(&out, i + 1 < count ? ENT_PATCH_MORE : 0);
        ent_write_uint(&out, 10 + i * stride, 4);
        ent_write_uint(&out, i, 4);
    }
    ent_write_bytes(&out, "\xff\x00", 2);
    ent_status status = receive_exactly(peer->replica, bytes, ent_writer_size(&out));
    const ent_list *pairs = ent_edit_named(ent_replica_owned(peer->replica), "pairs").value;
    ck_assert_uint_eq(pairs->count, status ? 0 : count);
    rig_stop(game);
    return status;
}

START_TEST(a_patch_cannot_shuffle_a_map_without_end)
{
    ck_assert_ok(receive_steps(4096, 1));
    ck_assert_int_eq(receive_steps(4097, 1), ENT_ERR_LIMIT);
    ck_assert_int_eq(receive_steps(2, 0), ENT_ERR_MALFORMED);
    ck_assert_int_eq(receive_steps(2, UINT32_MAX), ENT_ERR_MALFORMED);
}
END_TEST

/* The server keeps within that limit, by sending a map whole. */
START_TEST(any_number_of_new_keys_arrives)
{
    rig *game = rig_start(schema);
    client *peer = rig_join(game, (ent_witness_def){});
    ent_entity *box = rig_create(game, "Box");
    ck_assert_ok(ent_witness_set_owned(peer->witness, box));
    uint32_t key = 0;
    for (uint32_t added = 4095; added <= 4098; added++) {
        for (uint32_t i = 0; i < added; i++, key++)
            ck_assert_ok(ent_map_put(ent_edit_named(box, "pairs"), &key, &key));
        rig_play(game, 2);
        const ent_list *pairs = ent_edit_named(ent_replica_owned(peer->replica), "pairs").value;
        ck_assert_uint_eq(pairs->count, key);
    }
    rig_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("claims");
    TCase *cases = tcase_create("claims");
    tcase_add_loop_test(cases, in_a_packet, 0, COUNT_OF(packets));
    tcase_add_loop_test(cases, in_an_encoded_entity_or_a_capture, 0, COUNT_OF(lengths));
    tcase_add_test(cases, a_patch_cannot_shuffle_a_map_without_end);
    tcase_add_test(cases, any_number_of_new_keys_arrives);
    suite_add_tcase(suite, cases);
    return suite;
}
