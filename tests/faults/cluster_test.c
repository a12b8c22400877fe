/* One hero's whole life in a cluster, with each allocation of each process failing in turn. */
#include "mesh.h"
#include "turns.h"

#include <stdio.h>

enum {
    STAYS_OUT = 1,
    UNRELIABLE = 2,
    VARIANTS = 4,
    STEP_TICKS = 5
};

typedef struct life {
    mesh *net;
    ledger *book;
    ent_id id;
    player *peer;
} life;

/* Whether a status or a hook has told of a loss. */
static bool was_told(const life *self)
{
    return self->net->failures || strstr(self->net->story, "lost") ||
           strstr(self->net->story, "stay") || strstr(self->net->story, "gone") ||
           ent_witness_status(self->peer->witness);
}

/* No step runs without memory for longer than its own ticks. */
static void settle(life *self)
{
    for (int tick = 0; tick < STEP_TICKS; tick++) {
        mesh_play(self->net, 1);
        mesh_writer(self->net, self->id);
    }
    if (!ledger_has_refused(self->book))
        return;
    self->book->fail_at = 0;
    mesh_play(self->net, STEP_TICKS);
}

static ent_entity *cell(const life *self)
{
    uint16_t writer = mesh_writer(self->net, self->id);
    if (!writer)
        ck_abort_msg("the cell is nowhere, and nothing said so: %s", self->net->story);
    return mesh_find(self->net, writer, self->id);
}

static ent_entity *base(const life *self)
{
    return mesh_find(self->net, BASE, self->id);
}

static void create_cell(life *self)
{
    INSIST(self->book, ent_entity_create_cell(base(self), WEST));
}

static void take_client(life *self)
{
    INSIST(self->book, ent_witness_set_owned(self->peer->witness, base(self)));
}

static void haunt(life *self)
{
    INSIST(self->book, mesh_ghosts(cell(self), EAST, NORTH));
    INSIST(self->book, ent_timer_start(cell(self), (ent_timer){1, 2 * STEP_TICKS, 0, 7}));
}

static void change(life *self)
{
    ent_text letter = ent_text_of("a letter");
    INSIST(self->book, ent_list_push(ent_edit_named(cell(self), "bag"), &(uint32_t){4}));
    INSIST(self->book, ent_set_text(ent_edit_named(cell(self), "plan"), "to go east"));
    INSIST(self->book, ent_map_put(ent_edit_named(base(self), "mail"), &(uint16_t){1}, &letter));
}

/* The poke chases the cell. */
static void migrate(life *self)
{
    INSIST(self->book, ent_entity_migrate(cell(self), EAST));
    if (!was_told(self))
        INSIST(self->book, call_one(base(self), "poke", 1));
}

static void call(life *self)
{
    ent_entity *own = ent_replica_owned(self->peer->replica);
    ck_assert(!call_one(own, "order", 2) && !call_one(own, "buy", 3));
    INSIST(self->book, call_one(cell(self), "audit", 4));
    INSIST(self->book, call_one(cell(self), "tell", 5));
    INSIST(self->book, call_all(cell(self), "shout", 6));
    INSIST(self->book, call_one(base(self), "note", 7));
    INSIST(self->book, call_id(self->net->nodes[NORTH].world, self->id, "pay", 8));
}

static void teleport(life *self)
{
    INSIST(self->book, ent_entity_teleport_across(cell(self), NORTH, 2, &(ent_vec3){1, 2, 3}));
}

static void check_nothing_lost(const life *self)
{
    static const char *const events[] = {"e:arrive",   "n:arrive",  ":timer(7)",  ":poke(1)",
                                         "e:order(2)", "b:buy(3)",  "b:audit(4)", "c:tell(5)",
                                         "c:shout(6)", "c:note(7)", "e:pay(8)"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const char *first = strstr(self->net->story, events[i]);
        if (!first || strstr(first + 1, events[i]))
            ck_abort_msg("%s is not once in: %s", events[i], self->net->story);
    }
    ck_assert(((const ent_list *)value_of(cell(self), "bag"))->count == 1);
    ck_assert_str_eq(text_of(cell(self), "plan"), "to go east");
}

static void check_copies(const life *self)
{
    const ent_entity *own = ent_replica_owned(self->peer->replica);
    ck_assert(same_values(cell(self), base(self), ENT_PROPERTY_PERSISTENT));
    for (uint16_t process = WEST; process < PROCESS_END; process++) {
        const ent_entity *ghost = mesh_find(self->net, process, self->id);
        ck_assert(!ghost || same_values(cell(self), ghost, ENT_PROPERTY_GHOSTS));
    }
    if (own && !ent_witness_status(self->peer->witness))
        ck_assert(same_values(cell(self), own, ENT_PROPERTY_OWNER) &&
                  same_values(base(self), own, ENT_PROPERTY_OWNER));
}

static void destroy(life *self)
{
    ck_assert_ok(ent_entity_destroy(base(self)));
    settle(self);
    mesh_play(self->net, was_told(self) ? 2 * TIMEOUT_TICKS : 0);
    for (uint16_t process = BASE; process < PROCESS_END; process++)
        if (ent_world_entity_count(self->net->nodes[process].world))
            ck_abort_msg("process %u keeps the hero: %s", process, self->net->story);
}

/* Returns how many allocations it made. Zero fails none. */
static size_t live(size_t fail_in, int variant, size_t *told)
{
    static void (*const steps[])(life *) = {create_cell, take_client, haunt,   change,
                                            migrate,     call,        teleport};
    mesh *net = mesh_start();
    life self = {.net = net, .book = &net->rig->book};
    self.id = ent_entity_create(net->nodes[BASE].world, net->rig->schema->types[0])->id;
    self.peer = mesh_connect(
        net, 0, (ent_witness_def){.radius = 50, .unreliable = variant & UNRELIABLE}, nullptr);
    size_t start = self.book->calls;
    net->expects_failures = fail_in;
    self.book->fail_at = fail_in ? start + fail_in : 0;
    self.book->stays_out = variant & STAYS_OUT;
    for (size_t i = 0; i < COUNT_OF(steps) && !was_told(&self); i++) {
        steps[i](&self);
        settle(&self);
    }
    *told += was_told(&self);
    if (was_told(&self))
        mesh_play(net, 2 * TIMEOUT_TICKS);
    else
        check_nothing_lost(&self);
    check_copies(&self);
    destroy(&self);
    size_t calls = self.book->calls - start;
    mesh_stop(net);
    return calls;
}

START_TEST(nothing_is_lost_unless_a_status_or_a_hook_says_so)
{
    size_t told = 0, calls = live(0, _i, &told);
    ck_assert_uint_eq(told, 0);
    for (size_t nth = 1; nth <= calls; nth++) {
        live(nth, _i, &told);
    }
    printf("# %zu allocations, %zu told of\n", calls, told);
    ck_assert(told > 20 && told < calls);
}
END_TEST

static const char *create_cluster(rig *tools, ledger *book, int variant)
{
    (void)variant;
    ent_world_def def = {
        .schema = tools->schema, .allocator = ledger_allocator(book), .process = 1};
    ent_world *world;
    INSIST(book, MADE(world = ent_world_create(&def)));
    INSIST(book, MADE(ent_cluster_create(&(ent_cluster_def){.world = world, .started_us = 1})));
    ent_world_destroy(world);
    return "";
}

START_TEST(a_world_that_found_no_memory_for_a_cluster_can_still_have_one)
{
    ck_assert_uint_gt(fail_in_turn(mesh_schema, create_cluster, 0), 2);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("cluster");
    tcase_add_loop_test(tests, nothing_is_lost_unless_a_status_or_a_hook_says_so, 0, VARIANTS);
    tcase_add_test(tests, a_world_that_found_no_memory_for_a_cluster_can_still_have_one);
    Suite *suite = suite_create("cluster");
    suite_add_tcase(suite, tests);
    return suite;
}
