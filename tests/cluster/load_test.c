/* A cluster at the size that is its reason to exist, with default settings. */
#include <entdef/cluster.h>

#include "rig.h"

#include <stdlib.h>

enum {
    BASE = 1,
    FIRST_CELL,
    MOST_CELLS = 16,
    PACKET_BYTES = 60000,
    CHECKED_CLIENTS = 8 /* these have replicas. The others' packets are thrown away */
};

static const char schema[] =
    "@entity Walker {\n"
    "  at: vec3 @position @all_clients @persistent,\n"
    "  name: str = 'a name that is about as long as a real one' @all_clients,\n"
    "  steps: list<u32> @all_clients @persistent,\n"
    "}\n";

typedef struct packet {
    uint8_t *bytes;
    size_t size;
    uint16_t to;
} packet;

typedef struct realm {
    rig *rig;
    uint16_t end; /* of the processes' numbers */
    ent_world *worlds[FIRST_CELL + MOST_CELLS];
    ent_cluster *clusters[FIRST_CELL + MOST_CELLS];
    VEC(packet) flying;
    VEC(ent_witness *) witnesses;
    ent_replica *replicas[CHECKED_CLIENTS];
    ent_packet hello;
    uint32_t loss_percent, swap_percent, packet_bytes;
    uint64_t random, most_queued;
} realm;

static uint32_t roll(realm *self, uint32_t sides)
{
    self->random = self->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((self->random >> 32) * sides >> 32);
}

static void on_cell_gone(void *context, ent_entity *entity, ent_status why)
{
    ck_abort_msg("a cell was lost: %s", context && entity ? ent_status_text(why) : "");
}

static void on_link_lost(void *context, uint16_t process, ent_status why)
{
    ck_abort_msg("the link to %d was lost: %s", process, context ? ent_status_text(why) : "");
}

static realm *start(uint16_t cell_count)
{
    realm *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    *self = (realm){rig_start(schema), (uint16_t)(FIRST_CELL + cell_count),
                    .packet_bytes = PACKET_BYTES};
    for (uint16_t process = BASE; process < self->end; process++) {
        self->worlds[process] =
            ent_world_create(&(ent_world_def){self->rig->schema, .process = process});
        self->clusters[process] = ent_cluster_create(
            &(ent_cluster_def){self->worlds[process], 1, .on_cell_gone = on_cell_gone,
                               .on_link_lost = on_link_lost, .context = self});
    }
    return self;
}

static void stop(realm *self)
{
    for (size_t i = 0; i < self->flying.count; i++)
        free(self->flying.items[i].bytes);
    for (uint16_t process = BASE; process < self->end; process++)
        ent_world_destroy(self->worlds[process]);
    for (int i = 0; i < CHECKED_CLIENTS; i++)
        ent_replica_destroy(self->replicas[i]);
    rig_stop(self->rig);
    free(self);
}

/* Check writes down where it is at each assertion, which these loops have no time for. */
static void require(ent_status status)
{
    if (status)
        ck_abort_msg("%s", ent_status_text(status));
}

/* ---- A tick ---- */

static void collect(realm *self, uint16_t from)
{
    static uint8_t bytes[PACKET_BYTES];
    for (packet next; (next.size = ent_cluster_next_packet(self->clusters[from], bytes,
                                                           self->packet_bytes, &next.to));) {
        if (roll(self, 100) < self->loss_percent)
            continue;
        next.bytes = malloc(next.size);
        require(next.bytes ? ENT_OK : ENT_ERR_MEMORY);
        memcpy(next.bytes, bytes, next.size);
        VEC_PUSH(&self->rig->memory, self->flying, next);
        packet *last = &self->flying.items[self->flying.count - 1];
        if (self->flying.count > 1 && roll(self, 100) < self->swap_percent) {
            *last = last[-1];
            last[-1] = next;
        }
    }
}

static void serve_clients(realm *self)
{
    for (size_t i = 0; i < self->witnesses.count; i++) {
        ent_witness *witness = self->witnesses.items[i];
        require(ent_witness_status(witness));
        for (ent_packet next; ent_witness_next_packet(witness, &next);) {
            if (i < CHECKED_CLIENTS)
                require(ent_replica_receive(self->replicas[i], next.bytes, next.size));
        }
    }
}

/* A packet takes a tick. */
static void play(realm *self, int ticks, void (*update)(realm *self, ent_entity *cell))
{
    while (ticks--) {
        for (size_t i = 0; i < self->flying.count; i++) {
            packet each = self->flying.items[i];
            require(ent_cluster_receive(self->clusters[each.to], each.bytes, each.size));
            free(each.bytes);
        }
        self->flying.count = 0;
        for (uint16_t process = BASE; process < self->end; process++) {
            ent_world *world = self->worlds[process];
            for (ent_entity *each = nullptr;
                 update && process != BASE && (each = ent_world_next(world, nullptr, each));) {
                if (ent_has_body(each, ENT_SIDE_CELL))
                    update(self, each);
            }
            require(ent_world_tick(world));
            uint64_t queued = ent_cluster_get_stats(self->clusters[process]).queued_bytes;
            self->most_queued = queued > self->most_queued ? queued : self->most_queued;
            collect(self, process);
        }
        serve_clients(self);
    }
}

/* ---- The game ---- */

static ent_entity *add_walker(realm *self, ent_vec3 at, uint16_t process)
{
    ent_entity *walker = ent_entity_create(self->worlds[BASE], self->rig->schema->types[0]);
    require(ent_set(ent_edit_named(walker, "at"), &at));
    require(ent_entity_create_cell(walker, process));
    return walker;
}

static void log_in(realm *self, ent_vec3 at, uint16_t process, float radius)
{
    size_t number = self->witnesses.count;
    ent_witness *witness =
        ent_witness_create(self->worlds[BASE], &(ent_witness_def){.radius = radius});
    if (number < CHECKED_CLIENTS) {
        self->replicas[number] =
            ent_replica_create(&(ent_replica_def){.schema = rig_schema(self->rig, schema, true)});
        ck_assert(ent_replica_next_packet(self->replicas[number], &self->hello));
    }
    require(ent_witness_receive(witness, self->hello.bytes, self->hello.size));
    require(ent_witness_set_owned(witness, add_walker(self, at, process)));
    VEC_PUSH(&self->rig->memory, self->witnesses, witness);
}

static ent_vec3 place_of(const ent_entity *walker)
{
    return *(const ent_vec3 *)value_of(walker, "at");
}

static void walk(realm *self, ent_entity *walker)
{
    ent_vec3 at = place_of(walker);
    ent_cursor steps = ent_edit_named(walker, "steps");
    at.x += (float)roll(self, 1000) / 1000 - 0.5f;
    at.z += (float)roll(self, 1000) / 1000 - 0.5f;
    require(ent_set(ent_edit_named(walker, "at"), &at));
    if (!roll(self, 20))
        require(((const ent_list *)steps.value)->count > 8
                    ? ent_list_remove(steps, roll(self, 8))
                    : ent_list_push(steps, &(uint32_t){roll(self, 1000)}));
}

static bool is_copy_of(const ent_entity *copy, const ent_entity *real)
{
    const ent_list *a = copy ? value_of(copy, "steps") : nullptr, *b = value_of(real, "steps");
    return a && place_of(copy).x == place_of(real).x && a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof(uint32_t)) == 0);
}

/* Returns how many entities the checked clients hold. */
static size_t check_copies(const realm *self, size_t walker_count)
{
    size_t cell_count = 0, held = 0;
    for (int process = BASE; process < self->end + CHECKED_CLIENTS; process++) {
        const ent_replica *replica =
            process < self->end ? nullptr : self->replicas[process - self->end];
        const ent_world *world = replica               ? ent_replica_world(replica)
                                 : process < self->end ? self->worlds[process]
                                                       : nullptr;
        for (const ent_entity *each = nullptr;
             world && (each = ent_world_next(world, nullptr, each));) {
            uint16_t home =
                ent_entity_process(ent_world_find(self->worlds[BASE], each->id), ENT_SIDE_CELL);
            const ent_entity *real = ent_world_find(self->worlds[home], each->id);
            if (!real || !ent_has_body(real, ENT_SIDE_CELL) || !is_copy_of(each, real))
                ck_abort_msg("a copy in %d differs from its cell", process);
            cell_count += each == real;
            held += replica != nullptr;
        }
    }
    ck_assert_uint_eq(cell_count, walker_count);
    return held;
}

/* ---- Tests ---- */

START_TEST(a_crowd_logs_in_within_sight_of_each_other)
{
    realm *self = start(1);
    for (int i = 0; i < 1500; i++)
        log_in(self, (ent_vec3){(float)roll(self, 30), 0, (float)roll(self, 30)}, FIRST_CELL, 100);
    play(self, 70, nullptr);
    ck_assert_uint_eq(check_copies(self, 1500), (size_t)CHECKED_CLIENTS * 1500);
    ck_assert_uint_gt(ent_cluster_get_stats(self->clusters[FIRST_CELL]).bytes, 128 << 20);
    ck_assert_uint_lt(self->most_queued, 24 << 20);
    stop(self);
}
END_TEST

START_TEST(a_million_cells_are_created_at_once)
{
    realm *self = start(1);
    for (int i = 0; i < 1000000; i++)
        add_walker(self, (ent_vec3){(float)i, 0, 0}, FIRST_CELL);
    for (int tick = 0; tick < 8 || ent_cluster_get_stats(self->clusters[BASE]).queued_bytes; tick++)
        play(self, 1, nullptr);
    check_copies(self, 1000000);
    ck_assert_uint_lt(self->most_queued, 32 << 20);
    stop(self);
}
END_TEST

static void walk_with_ghost(realm *self, ent_entity *walker)
{
    walk(self, walker);
    require(ent_entity_set_ghosts(walker, &(uint16_t){FIRST_CELL + 1}, 1));
}

START_TEST(loss_and_reordering_cost_only_what_was_lost)
{
    realm *self = start(2);
    self->packet_bytes = _i & 2 ? PACKET_BYTES : 1200;
    for (int i = 0; i < 5000; i++)
        add_walker(self, (ent_vec3){(float)i, 0, 0}, FIRST_CELL);
    *(_i & 1 ? &self->loss_percent : &self->swap_percent) = 1;
    play(self, 100, walk_with_ghost);
    ent_cluster_stats stats = ent_cluster_get_stats(self->clusters[FIRST_CELL]);
    ck_assert_uint_le(stats.resent_bytes, _i & 1 ? stats.bytes / 40 : 0);
    play(self, 8, nullptr);
    ck_assert_uint_eq(ent_world_entity_count(self->worlds[FIRST_CELL + 1]), 5000);
    check_copies(self, 5000);
    stop(self);
}
END_TEST

enum {
    STRIP = 100, /* the width of one cell's process's part of the map */
    RADIUS = 20
};

static uint16_t process_at(float x)
{
    return (uint16_t)(FIRST_CELL + (x < 0                    ? 0
                                    : x < STRIP * MOST_CELLS ? (int)x / STRIP
                                                             : MOST_CELLS - 1));
}

static void walk_across_strips(realm *self, ent_entity *walker)
{
    walk(self, walker);
    float x = place_of(walker).x;
    uint16_t near[] = {process_at(x - (float)RADIUS - 5), process_at(x + (float)RADIUS + 5)};
    require(ent_entity_set_ghosts(walker, near, 2));
    if (process_at(x - 2) == process_at(x + 2))
        require(ent_entity_migrate(walker, process_at(x)));
}

START_TEST(sixteen_cells_take_ten_thousand_logins_an_outage_and_loss)
{
    realm *self = start(MOST_CELLS);
    for (int i = 0; i < 10000; i++) {
        ent_vec3 at = {(float)roll(self, STRIP * MOST_CELLS), 0, (float)roll(self, 400)};
        log_in(self, at, process_at(at.x), RADIUS);
    }
    self->loss_percent = 5;
    play(self, 20, walk_across_strips);
    self->loss_percent = 100;
    play(self, 80, walk_across_strips);
    self->loss_percent = 5;
    play(self, 40, walk_across_strips);
    play(self, 40, nullptr);
    ck_assert_uint_gt(check_copies(self, 10000), (size_t)CHECKED_CLIENTS * 10);
    ck_assert_uint_gt(ent_cluster_get_stats(self->clusters[FIRST_CELL + 8]).arrivals, 0);
    ck_assert_uint_lt(self->most_queued, 24 << 20);
    stop(self);
}
END_TEST

START_TEST(an_outage_under_heavy_traffic_takes_no_more_room_than_the_backlog)
{
    realm *self = start(1);
    for (int i = 0; i < 1000; i++)
        log_in(self, (ent_vec3){(float)roll(self, 200), 0, (float)roll(self, 200)}, FIRST_CELL, 45);
    play(self, 10, walk);
    self->loss_percent = 100;
    play(self, 95, walk);
    ck_assert_uint_gt(self->most_queued, 8 << 20);
    self->loss_percent = 0;
    play(self, 15, nullptr);
    ck_assert_uint_gt(check_copies(self, 1000), (size_t)CHECKED_CLIENTS * 40);
    ck_assert_uint_lt(self->most_queued, 24 << 20);
    stop(self);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("load");
    TCase *tests = tcase_create("load");
    tcase_set_timeout(tests, 600);
    tcase_add_test(tests, a_crowd_logs_in_within_sight_of_each_other);
    tcase_add_test(tests, a_million_cells_are_created_at_once);
    tcase_add_loop_test(tests, loss_and_reordering_cost_only_what_was_lost, 0, 4);
    tcase_add_test(tests, sixteen_cells_take_ten_thousand_logins_an_outage_and_loss);
    tcase_add_test(tests, an_outage_under_heavy_traffic_takes_no_more_room_than_the_backlog);
    suite_add_tcase(suite, tests);
    return suite;
}
