/* The near workload: a thousand searches of 10 m among plain's entities, beside a scan of them all
 * for each. Every contender must find the same. */
#include "bench.h"
#include "scene/cast.h"
#include "servers/cases.h"
#include "units.h"

#include <math.h>

#define RADIUS 10.0f

enum {
    SEARCH_COUNT = 1000,
    MOST_FOUND = 64
};

/* Each contender has its own, and so plays the same ticks as the others. */
typedef struct field {
    scene *scene;
    cast cast;
    uint64_t (*search)(ent_world *world, ent_search *search);
    bool searches_before_tick; /* so half of the entities have just moved */
    uint64_t digest;
} field;

static uint64_t sum_of_ids(const ent_search *search)
{
    uint64_t sum = 0;
    if (search->count >= search->capacity)
        die("a search had too little room");
    for (size_t i = 0; i < search->count; i++)
        sum += search->found[i]->id;
    return sum;
}

static uint64_t scan(ent_world *world, ent_search *search)
{
    search->count = 0;
    for (units_unit *each = nullptr; (each = units_unit_next(world, each)) != nullptr;) {
        ent_vec3 at = units_unit_get_position(each);
        double x = (double)at.x - search->center.x, z = (double)at.z - search->center.z;
        if (x * x + z * z <= RADIUS * RADIUS && search->count < search->capacity)
            search->found[search->count++] = units_unit_entity(each);
    }
    return sum_of_ids(search);
}

static uint64_t within(ent_world *world, ent_search *search)
{
    require_ok(ent_search_radius(world, search, RADIUS), "search");
    return sum_of_ids(search);
}

static uint64_t nearest(ent_world *world, ent_search *search)
{
    require_ok(ent_search_nearest(world, search, RADIUS), "search");
    return sum_of_ids(search);
}

static void search_from_each(field *self, elapsed *time)
{
    ent_entity *found[MOST_FOUND];
    ent_search search = {.found = found, .capacity = MOST_FOUND};
    elapsed start = stopwatch_start();
    for (uint32_t i = 0; i < SEARCH_COUNT; i++) {
        const ent_entity *from = self->cast.members[scene_owned(self->scene, i)].entity;
        ent_vec3 at = units_unit_get_position(units_unit_from(from));
        search.center = (ent_viewpoint){0, at.x, at.z, NAN};
        self->digest = self->digest * 31 + self->search(self->cast.world, &search);
    }
    stopwatch_stop(start, time);
}

/* Only the last tick of a round has searches. */
static double play(void *state)
{
    field *self = state;
    elapsed time = {};
    scene_make_round(self->scene);
    for (uint32_t i = 0; i < self->scene->round_ticks; i++) {
        bool is_last = i + 1 == self->scene->round_ticks;
        cast_apply_all(&self->cast, &self->scene->ticks[i]);
        if (is_last && self->searches_before_tick)
            search_from_each(self, &time);
        require_ok(ent_world_tick(self->cast.world), "tick");
        if (is_last && !self->searches_before_tick)
            search_from_each(self, &time);
    }
    return time.cpu;
}

void run_near(const bench *self)
{
    field fields[] = {{.search = scan},
                      {.search = within},
                      {.search = nearest},
                      {.search = within, .searches_before_tick = true}};
    const contender contenders[] = {{"scan", play, &fields[0]},
                                    {"radius", play, &fields[1]},
                                    {"nearest", play, &fields[2]},
                                    {"moved", play, &fields[3]}};
    scene_def def = case_named("plain").scene;
    for (field *each = fields; each < fields + COUNT_OF(fields); each++) {
        each->scene = scene_create(&def);
        each->cast = cast_create(each->scene, (ent_world_def){});
    }
    bench_interleave(self, contenders, COUNT_OF(contenders));
    for (field *each = fields; each < fields + COUNT_OF(fields); each++) {
        if (each->digest != fields->digest && !self->only)
            die("a search and the scan found different entities");
        cast_destroy(&each->cast);
        scene_destroy(each->scene);
    }
}
