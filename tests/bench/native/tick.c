/* The tick workload: the wanted cases take turns, round by round. */
#include "bench.h"
#include "servers/cases.h"
#include "servers/rehearsal.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct entrant {
    const bench *bench;
    match_def def;
    rehearser rehearser; /* while it runs */
    rehearsal checked;
    match *match;     /* when the server is timed */
    session *session; /* when the clients are */
    uint32_t rounds_played;
} entrant;

typedef struct copier {
    char *from, *to;
    size_t size;
} copier;

/* With loss, the timed run needs the rehearsal's acknowledgements. */
static bool needs_rehearsal(const entrant *self)
{
    return !self->def.times_clients && (!self->bench->is_unchecked || self->def.server.is_lossy);
}

/* Players join only once in a match, so such a case has a new one for each round. */
static bool starts_anew(const entrant *self)
{
    return self->def.scene.join_tick != 0;
}

static void begin(entrant *self)
{
    if (self->def.times_clients)
        self->session = session_create(&self->def);
    else
        self->match = match_create(&self->def, self->checked.replies);
    for (uint32_t i = 0; i < self->def.early_rounds; i++) {
        if (self->session)
            session_play_round(self->session);
        else
            match_play_round(self->match);
    }
}

static void end(entrant *self)
{
    if (self->session) {
        free(session_finish(self->session).replies.bytes);
        return;
    }
    if (needs_rehearsal(self))
        match_compare(self->match, self->checked.digest);
    match_destroy(self->match);
}

static void report_round(const entrant *self)
{
    const match *game = self->match;
    bench_report_as(self->bench, self->def.name, "wall", game->time.wall);
    bench_report_as(self->bench, self->def.name, "worst", game->worst);
    bench_report_as(self->bench, self->def.name, "bytes", game->bytes);
    if (self->def.kind == &entdef_server) {
        server_usage usage = entdef_server_usage(game->server);
        bench_report_as(self->bench, self->def.name, "in_view",
                        (double)usage.pairs / (double)usage.witnesses);
    }
}

static double play(void *state)
{
    entrant *self = state;
    if (self->session)
        return session_time_round(self->session);
    if (self->rounds_played && starts_anew(self)) {
        end(self);
        begin(self);
    }
    match_play_round(self->match);
    if (self->rounds_played++)
        report_round(self);
    return self->match->time.cpu;
}

static double copy(void *state)
{
    copier *self = state;
    elapsed time = {};
    memcpy(self->to, self->from, self->size);
    elapsed start = stopwatch_start();
    for (size_t i = 0; i < ROUND_TIMED_TICKS; i++)
        keep(memcpy(self->to, self->from, self->size));
    stopwatch_stop(start, &time);
    return time.cpu / ROUND_TIMED_TICKS;
}

/* Two buffers the size of plain's output. */
static copier copier_create()
{
    match_def def = case_named("plain");
    match *game = match_create(&def, (tape){});
    match_play_round(game);
    size_t size = (size_t)game->bytes;
    match_destroy(game);
    return (copier){memset(allocate(size, 1), 1, size), allocate(size, 1), size};
}

static void start_rehearsal(entrant *self)
{
    uint32_t rounds = self->def.early_rounds + 1 + (starts_anew(self) ? 0 : self->bench->rounds);
    self->rehearser = rehearser_start(&self->def, rounds);
}

/* Two at a time, and all before anything is timed. */
static void rehearse_all(entrant *entrants, size_t count)
{
    for (size_t i = 0; i <= count; i++) {
        if (i < count && needs_rehearsal(&entrants[i]))
            start_rehearsal(&entrants[i]);
        if (i && needs_rehearsal(&entrants[i - 1]))
            entrants[i - 1].checked = rehearser_finish(entrants[i - 1].rehearser);
    }
}

/* Plain, with the schema of a library that holds the output of `entdef gen --name played`. */
static match_def case_of_library(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        die("%s", dlerror());
    match_def def = case_named("plain");
    def.name = "schema";
    def.scene.roles.schema = dlsym(library, "played_schema");
    def.scene.roles.client_schema = dlsym(library, "played_client_schema");
    if (!def.scene.roles.schema || !def.scene.roles.client_schema)
        die("%s has no schema called played", path);
    return def;
}

/* Returns how many there are. */
static size_t enter_wanted(const bench *self, entrant *entrants)
{
    size_t count = 0;
    for (size_t i = 0; i < case_count(); i++) {
        match_def def = case_at(i);
        if (bench_wants(self, def.name))
            entrants[count++] = (entrant){.bench = self, .def = def};
    }
    if (self->only && bench_wants(self, "schema") && !self->schema_library)
        die("the case called schema needs --schema");
    if (self->schema_library && bench_wants(self, "schema"))
        entrants[count++] = (entrant){.bench = self, .def = case_of_library(self->schema_library)};
    for (size_t i = 0; i < count; i++)
        entrants[i].def.scene.timed_ticks = self->ticks;
    return count;
}

void run_tick(const bench *self)
{
    entrant *entrants = allocate(case_count() + 1, sizeof *entrants);
    contender *contenders = allocate(case_count() + 2, sizeof *contenders);
    size_t count = enter_wanted(self, entrants);
    rehearse_all(entrants, count);
    for (size_t i = 0; i < count; i++) {
        begin(&entrants[i]);
        contenders[i] = (contender){entrants[i].def.name, play, &entrants[i]};
    }
    copier output = bench_wants(self, "memcpy") ? copier_create() : (copier){};
    contenders[count] = (contender){"memcpy", copy, &output};
    bench_interleave(self, contenders, count + 1);
    for (size_t i = 0; i < count; i++) {
        end(&entrants[i]);
        free(entrants[i].checked.replies.bytes);
    }
    free(entrants);
    free(contenders);
    free(output.from);
    free(output.to);
}
