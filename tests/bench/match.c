/* Plays a scene on a server: timed, or with clients behind a simulated network. */
#include "match.h"

#include <stdlib.h>

enum {
    MAX_CLIENTS = 1000,
    LOSS_SEED = 3,
    LOSS_PERCENT = 5, /* each way */
    DOWN_TICKS = 1,
    UP_TICKS = 2,
    SETTLING_TICKS = 100 /* quiet ones, in which loss and a budget must be made up for */
};

typedef struct audience {
    match *match;
    void **clients; /* NULL for an observer that has none */
    tape downlink;
    rng random;
    uint64_t tick;
} audience;

match *match_create(const match_def *def, tape replies)
{
    match *self = allocate(1, sizeof *self);
    self->def = *def;
    self->scene = scene_create(def->scene);
    self->replies = replies;
    self->replies.played = 0;
    self->server = def->kind->create(self->scene, &def->server, &self->replies);
    return self;
}

void match_destroy(match *self)
{
    self->def.kind->destroy(self->server);
    scene_destroy(self->scene);
    free(self->replies.bytes);
    free(self->sent.items);
    free(self);
}

static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

/* Reads every byte once, as a transport would, and returns how many there were. */
static size_t digest_sent(match *self)
{
    uint64_t digest = self->digest, word;
    size_t total = 0;
    for (size_t i = 0; i < self->sent.count; i++) {
        ent_packet packet = self->sent.items[i].packet;
        size_t at = 0;
        for (; at + sizeof word <= packet.size; at += sizeof word) {
            memcpy(&word, packet.bytes + at, sizeof word);
            digest = mix(digest, word);
        }
        for (; at < packet.size; at++)
            digest = mix(digest, packet.bytes[at]);
        digest = mix(digest, self->sent.items[i].observer);
        total += packet.size;
    }
    self->digest = digest;
    return total;
}

static size_t play_tick(match *self, const scene_tick *operations, elapsed *time)
{
    self->def.kind->apply(self->server, operations);
    self->sent.count = 0;
    elapsed start = stopwatch_start();
    self->def.kind->tick(self->server, &self->sent);
    stopwatch_stop(start, time);
    return digest_sent(self);
}

void match_play_round(match *self)
{
    elapsed lead = {0}, time = {0};
    size_t bytes = 0;
    scene_make_round(self->scene);
    for (size_t i = 0; i < ROUND_LEAD_TICKS; i++)
        play_tick(self, &self->scene->ticks[i], &lead);
    for (size_t i = ROUND_LEAD_TICKS; i < ROUND_TICKS; i++)
        bytes += play_tick(self, &self->scene->ticks[i], &time);
    self->time = (elapsed){time.cpu / ROUND_TIMED_TICKS, time.wall / ROUND_TIMED_TICKS};
    self->bytes = (double)bytes / ROUND_TIMED_TICKS;
}

void match_compare(const match *self, uint64_t digest)
{
    if (self->digest != digest)
        die("%s: the timed run did not send the bytes that the checked run did", self->def.name);
}

static bool is_lost(audience *self, ent_packet packet)
{
    return packet.lane == ENT_LANE_UNRELIABLE && rng_below(&self->random, 100) < LOSS_PERCENT;
}

static void carry_down(audience *self)
{
    const match *game = self->match;
    uint64_t arrival = self->tick + (game->def.server.is_lossy ? DOWN_TICKS : 0);
    for (size_t i = 0; i < game->sent.count; i++) {
        parcel sent = game->sent.items[i];
        if (self->clients[sent.observer] && !is_lost(self, sent.packet))
            tape_record(&self->downlink, arrival, sent.observer, sent.packet);
    }
    for (parcel next; tape_play(&self->downlink, self->tick, &next);)
        game->def.kind->receive(self->clients[next.observer], next.packet);
    tape_discard(&self->downlink);
}

static void carry_up(audience *self)
{
    match *game = self->match;
    for (uint32_t i = 0; i < game->def.scene.observer_count; i++) {
        for (ent_packet packet;
             self->clients[i] && game->def.kind->reply(self->clients[i], &packet);) {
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
        if (bytes > game->def.server.budget_bytes)
            die("%s: observer %u was sent %zu bytes in a tick", game->def.name, sent[i].observer,
                bytes);
    }
}

static void rehearse_tick(audience *self, const scene_tick *operations)
{
    play_tick(self->match, operations, &(elapsed){0});
    check_budget(self->match);
    carry_down(self);
    carry_up(self);
    self->tick++;
}

static void check_views(const audience *self)
{
    const match *game = self->match;
    sighting *view = allocate(game->def.scene.entity_count, sizeof *view);
    for (uint32_t i = 0; i < game->def.scene.observer_count; i++) {
        if (!self->clients[i])
            continue;
        size_t count = game->def.kind->look(self->clients[i], view);
        const char *fault = scene_view_fault(game->scene, i, view, count);
        if (fault)
            die("%s: after %lu ticks, observer %u's replica is wrong about %s", game->def.name,
                (unsigned long)self->tick, i, fault);
    }
    free(view);
}

static uint64_t rehearse_rounds(audience *self, uint32_t rounds)
{
    match *game = self->match;
    bool lags = game->def.server.is_lossy || game->def.server.budget_bytes;
    for (uint32_t round = 1; round <= rounds; round++) {
        scene_make_round(game->scene);
        for (size_t i = 0; i < ROUND_TICKS; i++)
            rehearse_tick(self, &game->scene->ticks[i]);
        if (!lags && round == 1)
            check_views(self);
    }
    uint64_t digest = game->digest;
    for (size_t i = 0; i < SETTLING_TICKS && lags; i++)
        rehearse_tick(self, &(scene_tick){0});
    check_views(self);
    return digest;
}

rehearsal match_rehearse(const match_def *def, uint32_t rounds)
{
    uint32_t count = def->scene.observer_count, stride = (count + MAX_CLIENTS - 1) / MAX_CLIENTS;
    audience self = {.match = match_create(def, (tape){0}),
                     .clients = allocate(count, sizeof(void *)),
                     .random = {LOSS_SEED}};
    for (uint32_t i = 0; i < count; i += stride)
        self.clients[i] = def->kind->connect(self.match->server, i);

    rehearsal result = {.digest = rehearse_rounds(&self, rounds)};
    result.replies = self.match->replies;
    self.match->replies = (tape){0};

    for (uint32_t i = 0; i < count; i += stride)
        def->kind->disconnect(self.clients[i]);
    match_destroy(self.match);
    free(self.clients);
    free(self.downlink.bytes);
    return result;
}
