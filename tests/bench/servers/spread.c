/* The base is this process, and gives the two that it forks their orders through pipes. */
#define _DEFAULT_SOURCE /* NOLINT: for MAP_ANONYMOUS */

#include "spread.h"

#include "support.h"

#include <entdef/nats.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OVERSHOOT 5.0f /* metres past the border, at which a cell migrates */
#define GHOST_MARGIN (VIEW_RADIUS + HYSTERESIS + 2 * OVERSHOOT)

/* An order is one of these, or the place in its round of a tick to apply. */
enum {
    APPLY_NOTHING = ROUND_TICKS,
    PLAY_TICK
};

/* In memory that all three share. */
typedef struct board {
    atomic_uint_fast64_t quiet_looks[SPREAD_NATS]; /* in a row, since its tick */
    atomic_uint_fast64_t bytes[SPREAD_NATS], arrivals[SPREAD_NATS];
    atomic_bool is_over;
} board;

typedef struct move {
    ent_entity *entity; /* which stays readable until the next tick ends */
    float past;         /* the border */
} move;

/* One process's part. */
typedef struct node {
    cast *cast;
    ent_cluster *cluster;
    natsConnection *connection;
    ent_nats *nats;
    board *board;
    uint16_t process;
    ent_id *ids, last_id; /* by slot */
    move *moved;
    size_t moved_count, moved_capacity;
} node;

static struct {
    void *server;
    node node;
    pid_t pids[SPREAD_END];
    int orders[SPREAD_NATS], answers[SPREAD_NATS];
    spread_costs costs;
} base;

/* ---- What every process does ---- */

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value || !*value)
        die("%s is not set", name);
    return value;
}

static float past_border(const scene *source, float x)
{
    return x - source->side / 2;
}

static void note_moved(node *self, ent_entity *entity, float x)
{
    self->moved = reserve(self->moved, &self->moved_capacity, self->moved_count + 1, sizeof(move));
    self->moved[self->moved_count++] = (move){entity, past_border(self->cast->scene, x)};
}

/* The first role is the players'. */
static void on_create(void *context, ent_entity *entity)
{
    node *self = context;
    const scene *source = self->cast->scene;
    if (ent_has_body(entity, ENT_SIDE_BASE))
        return;
    const float *at =
        ent_get(entity, role_property(source->roles.items, source->roles.items->position));
    note_moved(self, entity, (*at - source->origin) / source->scale);
}

static void on_link_lost(void *context, uint16_t process, ent_status why)
{
    die("process %d lost its link to %d: %s", ((node *)context)->process, process,
        ent_status_text(why));
}

static void join(node *self, cast *members, board *shared, uint16_t process)
{
    *self = (node){members, .board = shared, .process = process,
                   .ids = allocate(members->scene->slot_count, sizeof(ent_id))};
    self->cluster = present(ent_cluster_create(
        &(ent_cluster_def){members->world, 1, .on_link_lost = on_link_lost, .context = self}));
    require_ok(
        ent_world_add_hooks(members->world, &(ent_hooks){.on_create = on_create, .context = self}),
        "add hooks");
    natsOptions *options = nullptr;
    if (natsOptions_Create(&options) || natsOptions_SetURL(options, setting("ENTDEF_BENCH_NATS")) ||
        natsOptions_SetSendAsap(options, true) ||
        natsConnection_Connect(&self->connection, options))
        die("cannot connect to NATS");
    natsOptions_Destroy(options);
    require_ok(
        ent_nats_create(&(ent_nats_def){self->cluster, self->connection, "bench"}, &self->nats),
        "subscribe");
    if (natsConnection_Flush(self->connection))
        die("cannot reach NATS");
}

static uint16_t side_of(float past)
{
    return past < 0 ? SPREAD_WEST : SPREAD_EAST;
}

static void apply_one(node *self, const operation *write)
{
    cast *members = self->cast;
    ent_entity *entity = ent_world_find(members->world, self->ids[write->slot]);
    member *subject = &members->members[write->slot];
    subject->entity = entity && ent_has_body(entity, ENT_SIDE_CELL) ? entity : nullptr;
    if (write->kind != OP_SPAWN) {
        if (subject->entity)
            cast_apply(members, write);
        if (subject->entity && write->kind == OP_MOVE)
            note_moved(self, entity, write->at.x);
        return;
    }
    subject->role = &members->scene->roles.items[write->index];
    members->next_id = self->ids[write->slot] = ++self->last_id;
    uint16_t maker = scene_is_owned(members->scene, write->slot)
                         ? SPREAD_BASE
                         : side_of(past_border(members->scene, write->at.x));
    if (maker == self->process) {
        cast_apply(members, write);
        note_moved(self, subject->entity, write->at.x);
    } else if (subject->entity) {
        require_ok(ent_entity_destroy(subject->entity), "destroy an entity");
    }
}

static void apply_all(node *self, const scene_tick *tick)
{
    for (size_t i = 0; i < tick->writes.count; i++)
        apply_one(self, &tick->writes.items[i]);
}

static void place(const node *self, ent_entity *entity, float past)
{
    uint16_t beyond = self->process == SPREAD_WEST ? SPREAD_EAST : SPREAD_WEST;
    if (self->process == SPREAD_BASE) {
        require_ok(ent_entity_create_cell(entity, side_of(past)), "create a cell");
        return;
    }
    require_ok(ent_entity_set_ghosts(entity, &beyond, fabsf(past) < GHOST_MARGIN), "set ghosts");
    if (side_of(past) == beyond && fabsf(past) > OVERSHOOT)
        require_ok(ent_entity_migrate(entity, beyond), "migrate");
}

static void place_all(node *self)
{
    for (size_t i = 0; i < self->moved_count; i++) {
        ent_entity *entity = self->moved[i].entity;
        if (ent_entity_is_alive(entity) && ent_has_body(entity, ENT_SIDE_CELL))
            place(self, entity, self->moved[i].past);
    }
    self->moved_count = 0;
}

static void exchange(node *self)
{
    require_ok(ent_nats_receive(self->nats, 1), "receive");
    ent_cluster_stats stats = ent_cluster_get_stats(self->cluster);
    board *shared = self->board;
    shared->bytes[self->process] = stats.bytes;
    shared->arrivals[self->process] = stats.arrivals;
    shared->quiet_looks[self->process] =
        stats.queued_bytes ? 0 : shared->quiet_looks[self->process] + 1;
}

/* ---- A cell's process ---- */

static void obey(const scene_def *def, board *shared, uint16_t process, int orders, int answers)
{
    scene *source = scene_create(def);
    cast members = cast_create(source, (ent_world_def){.process = process});
    node self;
    join(&self, &members, shared, process);
    for (uint8_t order = 0; write(answers, &order, 1) == 1 && read(orders, &order, 1) == 1;) {
        if (!order)
            scene_make_round(source);
        if (order < APPLY_NOTHING)
            apply_all(&self, &source->ticks[order]);
        if (order != PLAY_TICK)
            continue;
        place_all(&self);
        require_ok(ent_world_tick(members.world), "tick");
        require_ok(ent_nats_send(self.nats), "send");
        while (!shared->is_over)
            exchange(&self);
    }
    _exit(0);
}

/* ---- The base ---- */

static void give_order(uint8_t order)
{
    for (int cell = SPREAD_WEST; cell <= SPREAD_EAST; cell++) {
        if (write(base.orders[cell], &order, 1) != 1)
            die("a cell's process has ended");
    }
}

static void await_cells()
{
    for (int cell = SPREAD_WEST; cell <= SPREAD_EAST; cell++) {
        if (read(base.answers[cell], &(uint8_t){}, 1) != 1)
            die("a cell's process has ended");
    }
}

static void start_cell(const scene_def *def, board *shared, uint16_t process)
{
    int orders[2], answers[2];
    if (pipe(orders) || pipe(answers) || (base.pids[process] = fork()) < 0)
        die("cannot start a cell's process");
    base.orders[process] = orders[1];
    base.answers[process] = answers[0];
    if (!base.pids[process]) {
        for (int cell = SPREAD_WEST; cell <= process; cell++)
            close(base.orders[cell]);
        obey(def, shared, process, orders[0], answers[1]);
    }
    close(orders[0]);
    close(answers[1]);
}

static void *create(const scene *start, const server_def *def, tape *replies)
{
    board *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        die("cannot share memory");
    base.pids[SPREAD_BASE] = getpid();
    base.pids[SPREAD_NATS] = (pid_t)strtol(setting("ENTDEF_BENCH_NATS_PID"), nullptr, 10);
    start_cell(&start->def, shared, SPREAD_WEST);
    start_cell(&start->def, shared, SPREAD_EAST);
    base.server = entdef_server.create(start, def, replies);
    join(&base.node, entdef_server_cast(base.server), shared, SPREAD_BASE);
    await_cells();
    return &base;
}

static void destroy(void *state)
{
    (void)state;
    for (int cell = SPREAD_WEST; cell <= SPREAD_EAST; cell++)
        close(base.orders[cell]);
    for (int cell = SPREAD_WEST; cell <= SPREAD_EAST; cell++)
        waitpid(base.pids[cell], nullptr, 0);
    ent_nats_destroy(base.node.nats);
    natsConnection_Destroy(base.node.connection);
    entdef_server.destroy(base.server);
    free(base.node.ids);
    free(base.node.moved);
}

/* A player that joins is found through its member, which its base is then not. */
static void apply(void *state, const scene_tick *tick)
{
    const scene *source = base.node.cast->scene;
    uint8_t order = 0;
    (void)state;
    while (order < APPLY_NOTHING && tick != &source->ticks[order])
        order++;
    give_order(order);
    apply_all(&base.node, tick);
    entdef_server.apply(base.server, &(scene_tick){.requests = tick->requests});
    for (size_t i = 0; i < tick->requests.count; i++) {
        uint32_t slot = tick->requests.items[i].slot;
        base.node.cast->members[slot].entity =
            ent_world_find(base.node.cast->world, base.node.ids[slot]);
    }
    await_cells();
}

static void add_times(double sign)
{
    for (int part = SPREAD_BASE; part < SPREAD_END; part++) {
        clockid_t clock;
        struct timespec time;
        if (clock_getcpuclockid(base.pids[part], &clock) || clock_gettime(clock, &time))
            die("cannot read the processor time of process %d", (int)base.pids[part]);
        base.costs.seconds[part] += sign * ((double)time.tv_sec + (double)time.tv_nsec / 1e9);
    }
}

/* One that has just acknowledged a message may have yet to say that it has answered it. So each
 * must look again, and still be quiet, after all have been seen to be. */
static void exchange_until_quiet(const board *shared)
{
    uint64_t marks[SPREAD_NATS] = {};
    for (bool is_over = false; !is_over;) {
        exchange(&base.node);
        uint64_t looks[SPREAD_NATS] = {};
        bool is_quiet = true, was_quiet = true;
        is_over = true;
        for (int part = SPREAD_BASE; part < SPREAD_NATS; part++) {
            looks[part] = shared->quiet_looks[part];
            is_quiet &= looks[part] > 0;
            was_quiet &= marks[part] && looks[part] >= marks[part];
            is_over &= marks[part] && looks[part] > marks[part];
        }
        for (int part = SPREAD_BASE; part < SPREAD_NATS && !was_quiet; part++)
            marks[part] = is_quiet ? looks[part] : 0;
    }
}

static void play_tick(void *state, const scene_tick *tick, parcels *out)
{
    board *shared = base.node.board;
    (void)state;
    shared->is_over = false;
    for (int part = SPREAD_BASE; part < SPREAD_NATS; part++)
        shared->quiet_looks[part] = 0;
    add_times(-1);
    give_order(PLAY_TICK);
    place_all(&base.node);
    entdef_server_step(base.server, tick);
    require_ok(ent_nats_send(base.node.nats), "send");
    exchange_until_quiet(shared);
    shared->is_over = true;
    entdef_server_collect(base.server, out);
    await_cells();
    add_times(1);
}

server_kind spread_server()
{
    server_kind kind = entdef_server;
    kind.create = create;
    kind.destroy = destroy;
    kind.apply = apply;
    kind.tick = play_tick;
    return kind;
}

spread_costs spread_costs_so_far()
{
    spread_costs costs = base.costs;
    for (int part = SPREAD_BASE; part < SPREAD_NATS; part++) {
        costs.bytes += base.node.board->bytes[part];
        costs.migrations += base.node.board->arrivals[part];
    }
    return costs;
}
