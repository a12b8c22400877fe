/* The operations of a tick workload, for any schema. One definition always gives the same ones.
 *
 * An entity is named by its slot, which passes to the one that replaces it. An operation holds a
 * seed in place of a value, and value.h makes the same value of it for every contender. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "random.h"
#include "roles.h"

/* In metres. */
#define VIEW_RADIUS 100.0f
#define HYSTERESIS 5.0f

constexpr int STEPS_PER_TURN = 256;
constexpr int BAG_SLOTS = 200;
constexpr int TEAM_COUNT = 10;
constexpr int BUFF_KEYS = 8; /* an entity starts with half of them */
/* A round starts with ticks that are not timed, which bring the contender's data back into the
 * caches. */
constexpr int ROUND_LEAD_TICKS = 2;
constexpr int ROUND_TIMED_TICKS = 16;
constexpr int ROUND_TICKS = ROUND_LEAD_TICKS + ROUND_TIMED_TICKS;

/* With only its roles and a count, it is plain: a tenth of the entities are observers, who see
 * about 105 each. At each tick half move and turn, and a fifth change three properties. */
typedef struct scene_def {
    roles_def roles;
    uint32_t entity_count;
    uint32_t idle_per_entity; /* this many more entities, which lie still and out of sight */
    uint32_t opening_ticks;   /* the entities are made over this many ticks, and not in the first */
    uint32_t timed_ticks;     /* fewer than ROUND_TIMED_TICKS, in each round after those */
    uint32_t join_tick;       /* no observer joins before it */
    uint32_t calls_per_tick;  /* each to all who see an entity */
    uint32_t mover_count;     /* in a still world */
    bool is_still;            /* all are observers, and nothing is written */
    bool is_crowd;            /* all are observers, and see each other */
    bool has_towns;
    bool has_churn;   /* 2% are replaced at each tick */
    bool hides;       /* one entity is hidden from everyone and shown again, in turns */
    bool lists_views; /* the server is told what each observer sees */
} scene_def;

typedef enum operation_kind {
    OP_SPAWN, /* of role `index`, in place of any entity in the slot */
    OP_MOVE,
    OP_WRITE, /* to the property with bit `index` */
    OP_EDIT_BUFFS,
    OP_EDIT_BAG,
    OP_CHANGE_TEAM,
    /* The rest are requests, which the server is timed on. */
    OP_JOIN, /* the observer that owns the slot */
    OP_CALL,
    OP_HIDE,
    OP_UNHIDE
} operation_kind;

typedef struct point {
    float x, z;
} point;

typedef struct operation {
    uint8_t kind;
    uint8_t heading; /* in steps */
    uint16_t index;
    uint32_t slot;
    uint32_t seed;
    point at;
} operation;

typedef struct operations {
    operation *items;
    size_t count, capacity;
} operations;

/* The slots that each observer sees. Observer i's run from `starts[i]` to `starts[i + 1]`. */
typedef struct view_lists {
    uint32_t *starts, *slots;
    size_t capacity;
} view_lists;

/* The zero value is a tick in which nothing happens. */
typedef struct scene_tick {
    operations writes, requests;
    view_lists views; /* with `lists_views` */
} scene_tick;

typedef struct actor {
    point at;
    uint16_t role;
    uint8_t heading;
} actor;

typedef struct scene {
    scene_def def;
    roles roles;
    uint32_t observer_count;
    uint32_t slot_count; /* with the idle ones, which come last */
    float side;          /* of the square that the others stay in */
    /* A place is at `origin + scale * place` in the world, to fit the range of its positions. */
    float origin, scale;
    scene_tick ticks[ROUND_TICKS];
    uint32_t round_ticks; /* how many of them the last round has */

    /* As of the last tick made. */
    scene_tick *last;
    actor *actors;
    uint32_t tick_count, spawned, joined;
    /* Each feature draws from its own, so that it changes nothing else. */
    struct {
        rng places, moves, writes, edits, churn, idle, calls, teams;
    } random;
} scene;

scene *scene_create(const scene_def *def);
void scene_destroy(scene *self);
/* Fills `ticks` with the next round. */
void scene_make_round(scene *self);

static inline uint32_t scene_timed_ticks(const scene *self)
{
    return self->round_ticks - ROUND_LEAD_TICKS;
}

/* The slot that an observer owns, and looks from. */
static inline uint32_t scene_owned(const scene *self, uint32_t observer)
{
    return observer * (self->def.entity_count / self->observer_count);
}

static inline bool scene_is_owned(const scene *self, uint32_t slot)
{
    return slot < self->def.entity_count && slot % scene_owned(self, 1) == 0;
}

static inline float point_distance2(point a, point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.z - b.z) * (a.z - b.z);
}

#endif
