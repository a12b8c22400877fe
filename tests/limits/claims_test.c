/* A few bytes that claim a huge length are refused, and take no memory on the strength of it. */
#include "rig.h"
#include "sync/trace.h"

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
    {"02 40 00 00 20 00 00", "01", "01 02 03 04 05 06 07 08 ff 00", false, false}, /* a list */
    {"02 40 00 00 20 00 02", "00", "ff 00", false, false},                         /* resized */
    {"02 40 00 00 20 01 00", "01", "01 02 03 04 05 06 07 08 ff 00", false, false}, /* a map */
    {"02 40 00 00 20 02", "01", "61 ff 00", false, false},                         /* text */
    {"02 40 00 ff 04 09", "01", "00 ff 00", false, false}, /* a tentative update */
    {"03", "09", "00 00 01 01", false, true},              /* a message in fragments */
    {"20 01 00 00", "01", "00 00", false, false},          /* a call's arguments */
    {"22 01 00 00", "09", "01 01", false, true},           /* the same in fragments */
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
    ck_assert_int_ne(ent_capture_read_frame(&in, &(ent_capture_frame){0}), ENT_OK);
    rig_stop(game);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("claims");
    TCase *cases = tcase_create("claims");
    tcase_add_loop_test(cases, in_a_packet, 0, COUNT_OF(packets));
    tcase_add_loop_test(cases, in_an_encoded_entity_or_a_capture, 0, COUNT_OF(lengths));
    suite_add_tcase(suite, cases);
    return suite;
}
