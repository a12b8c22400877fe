/* Plays a scene on a server, and times it. */
#include "match.h"

#include <math.h>
#include <stdlib.h>

match *match_create(const match_def *def, tape replies)
{
    match *self = allocate(1, sizeof *self);
    self->def = *def;
    self->scene = scene_create(&def->scene);
    self->replies = replies;
    self->replies.played = 0;
    self->server = def->kind->create(self->scene, &def->server, &self->replies);
    return self;
}

void match_destroy(match *self)
{
    self->def.kind->destroy(self->server);
    scene_destroy(self->scene);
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

elapsed match_play_tick(match *self, const scene_tick *tick)
{
    elapsed time = {};
    self->def.kind->apply(self->server, tick);
    self->sent.count = 0;
    elapsed start = stopwatch_start();
    self->def.kind->tick(self->server, tick, &self->sent);
    stopwatch_stop(start, &time);
    self->sent_bytes = digest_sent(self);
    return time;
}

void match_play_round(match *self)
{
    scene_make_round(self->scene);
    for (size_t i = 0; i < ROUND_LEAD_TICKS; i++)
        match_play_tick(self, &self->scene->ticks[i]);
    double count = scene_timed_ticks(self->scene);
    self->time = (elapsed){};
    self->worst = self->bytes = 0;
    for (size_t i = ROUND_LEAD_TICKS; i < self->scene->round_ticks; i++) {
        elapsed time = match_play_tick(self, &self->scene->ticks[i]);
        self->time.cpu += time.cpu / count;
        self->time.wall += time.wall / count;
        self->worst = fmax(self->worst, time.cpu);
        self->bytes += (double)self->sent_bytes / count;
    }
}

void match_compare(const match *self, uint64_t digest)
{
    if (self->digest != digest)
        die("%s: the timed run did not send the bytes that the checked run did", self->def.name);
}
