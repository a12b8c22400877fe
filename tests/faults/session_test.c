/* A server and a recorded client, on every kind of value, with each allocation failing in turn. */
#include <entdef/capture.h>
#include <entdef/random.h>

#include "all_kinds_schema.h"
#include "client/trace.h"
#include "support/buffer.h"
#include "turns.h"

enum {
    BRIDGED = 2,
    UNRELIABLE = 4,
    VARIANTS = 8,
    UNITS = 3
};

static const char *const pooled[] = {"All.story", "All.blob",  "All.items", "All.names",
                                     "All.moods", "All.light", "All.item"};

typedef struct session {
    rig *tools;
    ledger *book;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    ent_entity *units[UNITS];
    buffer capture;
    size_t packets;
    int heard;      /* calls and timers */
    bool is_broken; /* a status said that the connection cannot go on */
} session;

/* A field that the server lacks makes the bridge convert every Item. */
static const ent_schema *client_schema(rig *tools, bool is_bridged)
{
    const char *text = all_kinds_schema, *place = strstr(text, " }\n@variant");
    const char *more = is_bridged ? ", more: list<str> = ['new']" : "";
    return rig_schema(
        tools, arena_format(&tools->memory, "%.*s%s%s", (int)(place - text), text, more, place),
        true);
}

static bool hear_call(const void *table, const ent_call *call)
{
    (void)table;
    return ++((session *)call->context)->heard;
}

static void hear_timer(void *context, ent_entity *entity, uint32_t tag, uint64_t data)
{
    (void)entity, (void)tag, (void)data;
    ((session *)context)->heard++;
}

static void record(void *capture, const void *bytes, size_t size)
{
    buffer_add_bytes(capture, bytes, size);
}

static void trace_value(void *context, const ent_entity *entity, const ent_property *property,
                        uint32_t bytes)
{
    (void)context, (void)entity, (void)property, (void)bytes;
}

static void trace_record(void *context, const ent_traced_record *traced)
{
    (void)context, (void)traced;
}

static void open_session(session *s, const ent_schema *schema, bool is_unreliable)
{
    static const ent_tracer tracer = {trace_value, trace_record, nullptr};
    ent_allocator allocator = ledger_allocator(s->book);
    ent_world_def world = {.schema = s->tools->schema, .allocator = allocator};
    ent_witness_def witness = {.radius = 50, .max_packet_bytes = 300, .unreliable = is_unreliable};
    ent_replica_def replica = {.schema = schema, .allocator = allocator};
    ent_handler handler = {.run = hear_call, .context = s};
    INSIST(s->book, MADE(s->world = ent_world_create(&world)));
    INSIST(s->book, MADE(s->witness = ent_witness_create(s->world, &witness)));
    INSIST(s->book, MADE(s->replica = ent_replica_create(&replica)));
    INSIST(s->book,
           ent_world_add_hooks(s->world, &(ent_hooks){.on_timer = hear_timer, .context = s}));
    INSIST(s->book, ent_replica_add_handler(s->replica, &handler));
    INSIST(s->book, ent_witness_record(s->witness, (ent_recorder){record, &s->capture}));
    INSIST(s->book, ent_world_count_traffic(s->world, true));
    /* With an older schema, values go straight to the game's entities only where none is traced. */
    ent_replica_trace(s->replica, is_unreliable ? nullptr : &tracer);
}

/* Of a packet, or with none, of a tick. */
static void note(session *s, ent_status status, const ent_packet *packet)
{
    if (status != ENT_ERR_STALE && ran_out(s->book, status))
        s->is_broken |= packet && packet->lane == ENT_LANE_RELIABLE;
    s->is_broken |= ent_witness_status(s->witness) || ent_replica_status(s->replica);
}

static void exchange(session *s, int ticks)
{
    for (ent_packet packet; ticks-- && !s->is_broken;) {
        note(s, ent_world_tick(s->world), nullptr);
        for (; !s->is_broken && ent_witness_next_packet(s->witness, &packet); s->packets++)
            note(s, ent_replica_receive(s->replica, packet.bytes, packet.size), &packet);
        for (; !s->is_broken && ent_replica_next_packet(s->replica, &packet); s->packets++)
            note(s, ent_witness_receive(s->witness, packet.bytes, packet.size), &packet);
    }
}

static ent_packet snapshot(const session *s, const ent_entity *unit)
{
    return rig_snapshot(s->tools, unit, ENT_AUDIENCE_OWNER);
}

static void edit(session *s, ent_entity *unit, uint64_t seed)
{
    for (size_t i = 0; i < COUNT_OF(pooled); i++) {
        ent_packet before = snapshot(s, unit);
        INSIST_IF(
            s->book,
            ent_random_edit(&(ent_random){.state = seed * 16 + i}, ent_edit_named(unit, pooled[i])),
            packets_equal(before, snapshot(s, unit)));
    }
}

static ent_status decode(ent_entity *unit, ent_packet message)
{
    ent_reader in = ent_reader_of(message.bytes, message.size);
    return ent_decode(unit, ENT_AUDIENCE_OWNER, &in);
}

/* The second unit takes the first's values by the codec, and the third some in one write. */
static void copy_values(session *s)
{
    ent_entity **units = s->units;
    ent_packet before = snapshot(s, units[1]), message = snapshot(s, units[0]);
    INSIST_IF(s->book, decode(units[1], message), packets_equal(before, snapshot(s, units[1])));
    ent_write writes[COUNT_OF(pooled)];
    for (size_t i = 0; i < COUNT_OF(pooled); i++)
        writes[i] = (ent_write){ent_edit_named(units[2], pooled[i]), value_of(units[0], pooled[i])};
    before = snapshot(s, units[2]);
    INSIST_IF(s->book, ent_set_all(writes, COUNT_OF(writes)),
              packets_equal(before, snapshot(s, units[2])));
}

static void populate(session *s)
{
    const ent_schema *schema = s->tools->schema;
    for (uint32_t i = 0; i < UNITS; i++)
        INSIST_IF(s->book,
                  ent_entity_restore(s->world, schema->types[i == 0], 10 + i, &s->units[i]),
                  ent_world_entity_count(s->world) == i);
    INSIST(s->book, ent_witness_set_owned(s->witness, s->units[0]));
    INSIST(s->book, ent_witness_show(s->witness, s->units[1], 0));
    INSIST(s->book, ent_witness_set_view(s->witness, &(ent_sight){s->units[2], 0}, 1));
    INSIST(s->book, ent_timer_start(s->units[0], (ent_timer){.tag = 1, .ticks = 2}));
}

static void play(session *s)
{
    populate(s);
    exchange(s, 4);
    copy_values(s);
    for (uint32_t round = 0; round < 4; round++) {
        edit(s, s->units[round % 2], round);
        exchange(s, 1);
    }
    const char *story = rig_text(s->tools, 's', 700);
    INSIST(s->book, ent_set_text(ent_edit_named(s->units[0], "All.story"), story));
    INSIST(s->book, ent_entity_teleport(s->units[1], 1, &(ent_vec3){500, 0, 0}));
    const void *item = value_of(s->units[0], "All.item");
    if (!s->is_broken)
        INSIST(s->book, ent_entity_call(s->units[0], 0, ENT_REACH_ALL, &item));
    ck_assert_ok(ent_entity_destroy(s->units[2]));
    exchange(s, 40);
}

/* However the session ended, the capture is whole, and has every packet. */
static void check_capture(const session *s)
{
    ent_reader in = ent_reader_of(s->capture.bytes, s->capture.size);
    size_t frames = 0;
    ent_status status = ent_capture_read_header(&in, &(uint64_t){});
    for (ent_capture_frame frame; !status && in.at < in.end; frames++)
        status = ent_capture_read_frame(&in, &frame);
    ck_assert(!status && frames == s->packets);
}

static const char *digest(const session *s)
{
    buffer text = {.memory = &s->tools->memory};
    const ent_world *copies = ent_replica_world(s->replica);
    buffer_format(&text, "%d heard, %zu seen", s->heard, ent_world_entity_count(copies));
    for (ent_entity *unit = nullptr; (unit = ent_world_next(s->world, nullptr, unit));) {
        const ent_entity *copy = ent_world_find(copies, unit->id);
        buffer_format(&text, "; %s as %s", rig_hex(s->tools, snapshot(s, unit)),
                      copy ? rig_hex(s->tools, snapshot(s, copy)) : "nothing");
    }
    return text.bytes;
}

static const char *script(rig *tools, ledger *book, int variant)
{
    static const ent_schema *schema_of_client; /* compiled in the run that has no failure */
    if (!book->fail_at)
        schema_of_client = client_schema(tools, variant & BRIDGED);
    session s = {tools, book, .capture.memory = &tools->memory};
    open_session(&s, schema_of_client, variant & UNRELIABLE);
    play(&s);
    check_capture(&s);
    const char *made = s.is_broken ? nullptr : digest(&s);
    ent_replica_destroy(s.replica);
    ent_world_destroy(s.world);
    return made;
}

START_TEST(a_session_ends_the_same_or_a_status_says_why_not)
{
    ck_assert_uint_gt(fail_in_turn(all_kinds_schema, script, _i), 50);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("session");
    tcase_add_loop_test(tests, a_session_ends_the_same_or_a_status_says_why_not, 0, VARIANTS);
    Suite *suite = suite_create("session");
    suite_add_tcase(suite, tests);
    return suite;
}
