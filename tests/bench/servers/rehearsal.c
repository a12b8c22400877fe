/* Carries packets between a match and its clients, and checks what the clients make of them. */
#include "rehearsal.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_CHECKED = 1000,
    LOSS_SEED = 3,
    LOSS_PERCENT = 2, /* each way */
    DOWN_TICKS = 1,
    UP_TICKS = 2,
    /* When changes stop, loss and a budget must be made up for in this many ticks. That is done
     * once the server has been silent for a few. */
    MAX_SETTLING_TICKS = 200,
    SILENT_TICKS = 16,
    NOTICE_BYTES = 4 /* that a view has moved, and is complete; they are outside the budget */
};

typedef struct client {
    void *state; /* NULL for an observer that has none */
    uint64_t calls_due;
    tape downlink;
} client;

struct session {
    match *match;
    checker checker;
    client *clients;
    uint32_t stride;       /* between the observers that are checked */
    uint32_t longest_wait; /* of any role */
    bool lags;             /* or opens slowly, so that clients are checked only at rest */
    sightings view;
    rng random;
    uint64_t tick;
    double server_time;
};

session *session_create(const match_def *def)
{
    session *self = allocate(1, sizeof *self);
    self->match = match_create(def, (tape){});
    const scene *source = self->match->scene;
    self->checker = checker_create(source);
    self->clients = allocate(source->observer_count, sizeof *self->clients);
    self->stride = (source->observer_count + MAX_CHECKED - 1) / MAX_CHECKED;
    self->random = (rng){LOSS_SEED};
    self->lags = def->server.is_lossy || def->server.budget_bytes || def->scene.opening_ticks;
    for (const role *each = source->roles.items; each < source->roles.items + source->roles.count;
         each++) {
        self->lags |= each->has_threshold || each->longest_wait;
        if (each->longest_wait > self->longest_wait)
            self->longest_wait = each->longest_wait;
    }
    for (uint32_t i = 0; i < source->observer_count; i += def->server.is_lossy ? 1 : self->stride)
        self->clients[i].state = def->kind->connect(source);
    return self;
}

static bool is_lost(session *self, ent_packet packet)
{
    return packet.lane == ENT_LANE_UNRELIABLE && rng_below(&self->random, 100) < LOSS_PERCENT;
}

static void carry_down(session *self)
{
    const match *game = self->match;
    uint64_t arrival = self->tick + (game->def.server.is_lossy ? DOWN_TICKS : 0);
    for (size_t i = 0; i < game->sent.count; i++) {
        parcel sent = game->sent.items[i];
        client *receiver = &self->clients[sent.observer];
        if (receiver->state && !is_lost(self, sent.packet))
            tape_record(&receiver->downlink, arrival, sent.observer, sent.packet);
    }
}

/* Has the client apply what has arrived by that tick. */
static void deliver(const session *self, client *receiver, uint64_t tick)
{
    for (parcel next; tape_play(&receiver->downlink, tick, &next);)
        self->match->def.kind->receive(receiver->state, next.packet);
}

/* Each client has a machine of its own, so it applies a whole round before the next one starts. */
static double time_deliveries(session *self)
{
    elapsed time = {};
    uint32_t count = scene_timed_ticks(self->match->scene);
    for (uint32_t i = 0; i < self->match->scene->observer_count; i++) {
        deliver(self, &self->clients[i], self->tick - 1 - count);
        elapsed start = stopwatch_start();
        deliver(self, &self->clients[i], self->tick - 1);
        stopwatch_stop(start, &time);
        tape_discard(&self->clients[i].downlink);
    }
    return time.cpu / count;
}

static void carry_up(session *self)
{
    match *game = self->match;
    for (uint32_t i = 0; i < game->scene->observer_count; i++) {
        void *state = self->clients[i].state;
        for (ent_packet packet; state && game->def.kind->reply(state, &packet);) {
            if (!is_lost(self, packet))
                tape_record(&game->replies, self->tick + UP_TICKS, i, packet);
        }
    }
}

static void check_budget(const match *game)
{
    const parcel *sent = game->sent.items;
    for (size_t i = 0, bytes = 0; i < game->sent.count && game->def.server.budget_bytes; i++) {
        bytes = (i && sent[i].observer == sent[i - 1].observer ? bytes : 0) + sent[i].packet.size;
        if (bytes > game->def.server.budget_bytes + (game->def.server.process ? NOTICE_BYTES : 0))
            die("%s: observer %u was sent %zu bytes in a tick", game->def.name, sent[i].observer,
                bytes);
    }
}

static const sightings *view_of(session *self, uint32_t observer)
{
    self->view.count = 0;
    self->match->def.kind->look(self->clients[observer].state, &self->view);
    return &self->view;
}

static void require_right(const session *self, uint32_t observer, const char *fault)
{
    if (fault)
        die("%s: after %lu ticks, observer %u's replica is wrong about %s", self->match->def.name,
            (unsigned long)self->tick, observer, fault);
}

static void check_views(session *self)
{
    for (uint32_t i = 0; i < self->match->scene->observer_count; i += self->stride)
        require_right(self, i, checker_view_fault(&self->checker, i, view_of(self, i)));
}

/* On a stream with no budget, a call arrives with its tick. */
static void check_calls(session *self)
{
    for (uint32_t i = 0; i < self->match->scene->observer_count; i += self->stride) {
        client *each = &self->clients[i];
        each->calls_due += checker_calls_due(&self->checker, view_of(self, i));
        if (self->match->def.kind->calls_heard(each->state) != each->calls_due)
            require_right(self, i, "the calls");
    }
}

static void serve_tick(session *self, const scene_tick *tick)
{
    checker_follow(&self->checker, tick);
    self->server_time += match_play_tick(self->match, tick).cpu;
    check_budget(self->match);
    carry_down(self);
}

static void rehearse_tick(session *self, const scene_tick *tick)
{
    serve_tick(self, tick);
    for (uint32_t i = 0; i < self->match->scene->observer_count; i++) {
        deliver(self, &self->clients[i], self->tick);
        tape_discard(&self->clients[i].downlink);
    }
    carry_up(self);
    self->tick++;
    if (self->match->def.scene.calls_per_tick)
        check_calls(self);
    /* Two ticks in a row, for what takes turns. */
    if (!self->lags && (self->tick == ROUND_TICKS - 1 || self->tick == ROUND_TICKS))
        check_views(self);
}

void session_play_round(session *self)
{
    scene_make_round(self->match->scene);
    for (size_t i = 0; i < self->match->scene->round_ticks; i++)
        rehearse_tick(self, &self->match->scene->ticks[i]);
}

double session_server_time(const session *self)
{
    return self->server_time;
}

double session_time_round(session *self)
{
    scene_make_round(self->match->scene);
    for (size_t i = 0; i < self->match->scene->round_ticks; i++, self->tick++)
        serve_tick(self, &self->match->scene->ticks[i]);
    return time_deliveries(self);
}

static void settle(session *self)
{
    size_t wait = self->longest_wait;
    for (size_t i = 0, silent = 0;
         i < MAX_SETTLING_TICKS + 2 * wait && silent < SILENT_TICKS + wait; i++) {
        rehearse_tick(self, &(scene_tick){});
        silent = self->match->sent.count ? 0 : silent + 1;
    }
}

rehearsal session_finish(session *self)
{
    match *game = self->match;
    rehearsal result = {.digest = game->digest};
    if (self->lags)
        settle(self);
    check_views(self);
    result.replies = game->replies;

    for (uint32_t i = 0; i < game->scene->observer_count; i++) {
        if (self->clients[i].state)
            game->def.kind->disconnect(self->clients[i].state);
        free(self->clients[i].downlink.bytes);
    }
    checker_destroy(&self->checker);
    match_destroy(game);
    free(self->clients);
    free(self->view.items);
    free(self);
    return result;
}

static bool rehearse_into(FILE *file, const match_def *def, uint32_t rounds)
{
    session *self = session_create(def);
    for (uint32_t i = 0; i < rounds; i++)
        session_play_round(self);
    rehearsal result = session_finish(self);
    size_t size = result.replies.size;
    return fwrite(&result, sizeof result, 1, file) == 1 &&
           (!size || fwrite(result.replies.bytes, size, 1, file) == 1) && fflush(file) == 0;
}

rehearser rehearser_start(const match_def *def, uint32_t rounds)
{
    FILE *file = tmpfile();
    fflush(stdout);
    pid_t child = file ? fork() : -1;
    if (child < 0)
        die("%s: cannot start the checked run", def->name);
    if (child == 0)
        _exit(!rehearse_into(file, def, rounds));
    return (rehearser){def->name, child, file};
}

rehearsal rehearser_finish(rehearser self)
{
    int status;
    rehearsal result;
    if (waitpid(self.child, &status, 0) != self.child || status != 0 ||
        fseek(self.file, 0, SEEK_SET) != 0 || fread(&result, sizeof result, 1, self.file) != 1)
        die("%s: the checked run failed", self.name);
    size_t size = result.replies.size;
    result.replies = (tape){allocate(size, 1), size, size, 0};
    if (fread(result.replies.bytes, 1, size, self.file) != size || fclose(self.file) != 0)
        die("%s: cannot read the checked run's replies", self.name);
    return result;
}
