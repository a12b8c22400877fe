/* Groups, owners, rates, searches, history, prediction, watchers and replies, with each allocation
 * failing in turn. */
#include "support/buffer.h"
#include "turns.h"

enum {
    UNRELIABLE = 2,
    VARIANTS = 4
};

enum {
    HERO,
    PET,
    ALLY,
    THIEF,
    BOSS,
    UNITS
};

static const char schema[] =
    "@entity Unit @hidden(sneaks) @shown_to(party) {\n"
    "  at: vec3 @all_clients @position @volatile @quantize(0.5) @predicted @history(8)\n"
    "  team: u8 @all_clients, party: u8 @cell_public, sneaks: bool @cell_public\n"
    "  mana: u8 @all_clients @group(team), score: u8 @all_clients @rate(3)\n"
    "  bag: list<str> @all_clients\n"
    "  @method buy(what: str) -> str @cell @exposed }\n"
    "@entity Boss(Unit) @view(900) {}";

typedef struct match {
    ledger *book;
    ent_world *world;
    ent_witness *witness;
    ent_replica *replica;
    ent_entity *units[UNITS];
    int items, asked, replies;
    bool is_broken; /* a status said that the connection cannot go on */
} match;

static bool sell(const void *table, const ent_call *call)
{
    match *m = call->context;
    ent_text receipt = ent_text_of("a receipt");
    (void)table;
    INSIST(m->book, ent_entity_answer(call->entity, call->index, call->ticket, &receipt));
    return true;
}

static void hear_reply(const ent_reply *reply)
{
    ((match *)reply->context)->replies++;
}

static void count_items(const void *table, const ent_change *change)
{
    (void)table;
    ((match *)change->context)->items +=
        (change->kind == ENT_ITEM_INSERTED) - (change->kind == ENT_ITEM_REMOVED);
}

static void note(match *m, ent_status status, ent_lane lane)
{
    if (status != ENT_ERR_STALE && ran_out(m->book, status))
        m->is_broken |= lane == ENT_LANE_RELIABLE;
    m->is_broken |= ent_witness_status(m->witness) || ent_replica_status(m->replica);
}

static void exchange(match *m, int ticks)
{
    for (ent_packet packet; ticks-- && !m->is_broken;) {
        note(m, ent_world_tick(m->world), ENT_LANE_UNRELIABLE);
        while (!m->is_broken && ent_witness_next_packet(m->witness, &packet))
            note(m, ent_replica_receive(m->replica, packet.bytes, packet.size), packet.lane);
        while (!m->is_broken && ent_replica_next_packet(m->replica, &packet))
            note(m, ent_witness_receive(m->witness, packet.bytes, packet.size), packet.lane);
    }
}

static void set_up(match *m, const ent_schema *server, const ent_schema *theirs, bool is_unreliable)
{
    const ent_entity_type *unit = theirs->types[0];
    ent_allocator allocator = ledger_allocator(m->book);
    ent_world_def world = {.schema = server, .allocator = allocator};
    ent_witness_def witness = {.radius = 50, .unreliable = is_unreliable};
    ent_replica_def replica = {.schema = theirs, .allocator = allocator};
    INSIST(m->book, MADE(m->world = ent_world_create(&world)));
    INSIST(m->book, MADE(m->witness = ent_witness_create(m->world, &witness)));
    INSIST(m->book, MADE(m->replica = ent_replica_create(&replica)));
    INSIST(m->book, ent_world_add_handler(m->world, &(ent_handler){.run = sell, .context = m}));
    ent_watcher watcher = {unit, .count = unit->layout->property_count, .run = count_items,
                           .context = m};
    note(m, ent_replica_add_watcher(m->replica, &watcher), ENT_LANE_RELIABLE);
    for (uint32_t i = 0; i < UNITS; i++) {
        INSIST(m->book, MADE(m->units[i] = ent_entity_create(m->world, server->types[i == BOSS])));
        move_to(m->units[i], i == PET || i == BOSS ? 500 : (float)i, 0);
        set_number(m->units[i], "team", i < THIEF ? 1 : i);
        set_number(m->units[i], "mana", 10 + i);
    }
    INSIST(m->book, ent_witness_set_owned(m->witness, m->units[HERO]));
    INSIST(m->book, ent_witness_add_owned(m->witness, m->units[PET]));
}

static void play(match *m)
{
    ent_text rope = ent_text_of("rope");
    exchange(m, 12);
    set_number(m->units[THIEF], "sneaks", 1);
    INSIST(m->book, ent_witness_join_group(m->witness, "team", BOSS));
    for (int round = 1; round <= 4 && !m->is_broken; round++) {
        ent_cursor bag = ent_edit_named(m->units[ALLY], "bag");
        INSIST(m->book, ent_list_push(bag, &rope));
        move_to(m->units[ALLY], (float)round, (float)round);
        set_number(m->units[ALLY], "score", round);
        INSIST(m->book, ent_entity_ask(ent_replica_owned(m->replica), 0, (const void *[]){&rope},
                                       (ent_asker){hear_reply, m, nullptr}));
        m->asked++;
        exchange(m, 1);
    }
    set_number(m->units[ALLY], "team", 9);
    set_number(m->units[HERO], "party", 1);
    set_number(m->units[THIEF], "party", 1);
    exchange(m, 40);
}

static const char *digest(match *m, arena *memory)
{
    buffer text = {.memory = memory};
    ent_entity *found[UNITS];
    ent_search search = {ent_entity_viewpoint(m->units[HERO]), .found = found, .capacity = UNITS};
    INSIST(m->book, ent_search_nearest(m->world, &search, 30));
    buffer_format(&text, "%d items, %d replies, %d near", m->items, m->replies, (int)search.count);
    for (uint32_t i = 0; i < UNITS; i++) {
        const ent_entity *copy = ent_world_find(ent_replica_world(m->replica), m->units[i]->id);
        ck_assert_ptr_nonnull(copy);
        const ent_property *at = ent_layout_find_property(m->units[i]->type->layout, "at");
        uint32_t bit = (uint32_t)(at - m->units[i]->type->layout->properties);
        double tick = (double)ent_world_tick_count(m->world) - 2;
        ent_vec3 past, drawn;
        ck_assert_ok(ent_entity_past(m->units[i], bit, tick, &past));
        ck_assert_ok(ent_replica_sample(m->replica, copy, at->alias, tick, &drawn));
        buffer_format(&text, "; %g %g %g %g", number_of(copy, "mana"), number_of(copy, "score"),
                      past.x, drawn.x);
    }
    return text.bytes;
}

static const char *script(rig *tools, ledger *book, int variant)
{
    static const ent_schema *schema_of_client; /* compiled in the run that has no failure */
    if (!book->fail_at || !schema_of_client)
        schema_of_client = rig_schema(tools, schema, true);
    match m = {.book = book};
    set_up(&m, tools->schema, schema_of_client, variant & UNRELIABLE);
    play(&m);
    const char *made = m.is_broken ? nullptr : digest(&m, &tools->memory);
    if (made)
        ck_assert_str_eq(made, "4 items, 4 replies, 3 near; 10 0 0 0; 11 0 500 500; 0 4 4 4; "
                               "0 0 3 3; 14 0 500 500");
    ent_replica_destroy(m.replica);
    ck_assert_int_eq(m.replies, m.asked);
    ent_world_destroy(m.world);
    return made;
}

START_TEST(a_match_ends_the_same_or_a_status_says_why_not)
{
    ck_assert_uint_gt(fail_in_turn(schema, script, _i), 20);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("features");
    tcase_add_loop_test(tests, a_match_ends_the_same_or_a_status_says_why_not, 0, VARIANTS);
    Suite *suite = suite_create("features");
    suite_add_tcase(suite, tests);
    return suite;
}
