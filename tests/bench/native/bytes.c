/* The bytes workload: what entdef sends in the usual tick, beside the size of the messages that
 * KBEngine 2.x has for the same events. Neither side counts its transport's framing.
 *
 * KBEngine gets its smallest forms: aliases, packed movement on the ground, and movement sent once.
 * It never sends a change that was missed at a far level, so catching up costs it nothing. */
#include "bench.h"
#include "scene/unit_entdef.h"
#include "servers/cases.h"
#include "servers/rehearsal.h"

#include <stdlib.h>

enum {
    KBE_PROPERTY = 7,      /* and the value; a text is a STRING, which ends in a NUL */
    KBE_OWN_PROPERTY = 10, /* and the value */
    KBE_MOVE = 9,          /* x, z and yaw */
    KBE_OWN_MOVE = 10,
    KBE_ENTER = 45,
    KBE_ENTER_PROPERTY = 2, /* and the value, for all that other clients see at any level */
    KBE_LEAVE = 5
};

enum {
    UNSEEN = 0xff
};

typedef struct news {
    uint32_t dirty;
    bool has_moved;
} news;

typedef struct model {
    const scene *scene;
    unit_bits bits;
    unit_pose *poses;
    news *news;
    uint8_t *levels; /* for each observer, of each entity */
    size_t pairs;
} model;

static size_t size_of_values(uint32_t mask, size_t overhead)
{
    size_t size = 0;
    for (; mask; mask &= mask - 1)
        size += overhead + unit_fields[__builtin_ctz(mask)].size;
    return size;
}

static size_t size_for_pair(uint8_t *level, float distance2, news changed)
{
    if (*level == UNSEEN) {
        *level = (uint8_t)unit_level_at(LEVEL_FAR, distance2);
        return KBE_ENTER + size_of_values(unit_level_mask(LEVEL_NEAR), KBE_ENTER_PROPERTY);
    }
    if (distance2 > (VIEW_RADIUS + HYSTERESIS) * (VIEW_RADIUS + HYSTERESIS)) {
        *level = UNSEEN;
        return KBE_LEAVE;
    }
    *level = (uint8_t)unit_level_at((unit_level)*level, distance2);
    return size_of_values(changed.dirty & unit_level_mask((unit_level)*level), KBE_PROPERTY) +
           (changed.has_moved ? KBE_MOVE : 0);
}

static size_t size_for_observer(model *self, uint32_t observer)
{
    uint32_t owned = scene_owned(self->scene, observer), count = self->scene->def.entity_count;
    uint8_t *levels = self->levels + (size_t)observer * count;
    unit_pose eye = self->poses[owned];
    size_t size = size_of_values(self->news[owned].dirty, KBE_OWN_PROPERTY) +
                  (self->news[owned].has_moved ? KBE_OWN_MOVE : 0);
    self->pairs++;
    for (uint32_t i = 0; i < count; i++) {
        float distance2 = unit_distance2(&eye, &self->poses[i]);
        if ((levels[i] == UNSEEN && distance2 > VIEW_RADIUS * VIEW_RADIUS) || i == owned)
            continue;
        size += size_for_pair(&levels[i], distance2, self->news[i]);
        self->pairs += levels[i] != UNSEEN;
    }
    return size;
}

static size_t size_for_tick(model *self, const scene_tick *tick)
{
    memset(self->news, 0, self->scene->def.entity_count * sizeof *self->news);
    for (size_t i = 0; i < tick->writes.count; i++) {
        const operation *write = &tick->writes.items[i];
        if (write->kind == OP_WRITE) {
            self->news[write->slot].dirty |= 1u << self->bits.of[write->index];
        } else {
            self->poses[write->slot] = unit_pose_after(write);
            self->news[write->slot].has_moved = true;
        }
    }
    size_t size = self->pairs = 0;
    for (uint32_t i = 0; i < self->scene->observer_count; i++)
        size += size_for_observer(self, i);
    return size;
}

/* The mean of the timed ticks. */
static double size_for_round(model *self, const scene *round)
{
    size_t total = 0;
    for (size_t i = 0; i < ROUND_TICKS; i++) {
        size_t size = size_for_tick(self, &round->ticks[i]);
        total += i < ROUND_LEAD_TICKS ? 0 : size;
    }
    return (double)total / ROUND_TIMED_TICKS;
}

static model model_of(const scene *start)
{
    size_t count = start->def.entity_count, pairs = count * start->observer_count;
    return (model){start,
                   unit_bits_find(),
                   allocate(count, sizeof(unit_pose)),
                   allocate(count, sizeof(news)),
                   memset(allocate(pairs, 1), UNSEEN, pairs),
                   0};
}

void run_bytes(const bench *self)
{
    match_def def = case_named("plain");
    rehearsal checked = rehearser_finish(rehearser_start(&def, 1 + self->rounds));
    match *game = match_create(&def, checked.replies);
    model kbengine = model_of(game->scene);
    for (uint32_t round = 0; round <= self->rounds; round++) {
        match_play_round(game);
        double size = size_for_round(&kbengine, game->scene);
        size_t pairs = entdef_server_usage(game->server).pairs;
        if (pairs != kbengine.pairs)
            die("entdef has %zu pairs in view where the model has %zu", pairs, kbengine.pairs);
        if (!round) /* the first holds creation */
            continue;
        bench_report(self, "entdef", game->bytes);
        bench_report(self, "kbengine", size);
    }
    match_compare(game, checked.digest);
    match_destroy(game);
    free(checked.replies.bytes);
    free(kbengine.poses);
    free(kbengine.news);
    free(kbengine.levels);
}
