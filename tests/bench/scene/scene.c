/* Makes the tick workloads' operations. */
#include "scene.h"

#include "bench.h"
#include "grid.h"
#include "value.h"

#include <math.h>
#include <stdlib.h>

#define PI 3.14159265f
#define STRIDE 0.5f
/* Observers near an edge see fewer, which brings the mean to 100. */
#define ENTITIES_PER_VIEW 105
#define TOWN_RADIUS 110.0f

enum {
    MAX_TURN_STEPS = 8,
    WRITES_AT_ONCE = 3,
    ENTITIES_PER_TOWN = 500,
    TOWN_PERCENT = 39, /* of the entities, which start in one */
    HIDDEN_SLOT = 1
};

/* Shifts the field into the range of every position, and shrinks it if it must. */
static void fit_field(scene *self)
{
    double low = -INFINITY, high = INFINITY, least, greatest;
    for (const role *each = self->roles.items; each < self->roles.items + self->roles.count;
         each++) {
        value_limits(role_property(each, each->position)->type, &least, &greatest);
        low = fmax(low, least);
        high = fmin(high, greatest);
    }
    if (!(low < high))
        die("the ranges of the schema's positions leave no room to play in");
    self->origin = low <= 0 && high >= self->side ? 0 : (float)fmax(low, high - self->side);
    self->scale = (float)fmin(1, (high - self->origin) / self->side);
}

scene *scene_create(const scene_def *def)
{
    scene *self = allocate(1, sizeof *self);
    self->def = *def;
    self->roles = roles_find(&def->roles);
    self->observer_count = def->entity_count / (def->is_crowd || def->is_still ? 1 : 10);
    self->slot_count = def->entity_count * (1 + def->idle_per_entity);
    self->side = VIEW_RADIUS * sqrtf(PI * (float)def->entity_count / ENTITIES_PER_VIEW);
    if (def->is_crowd)
        self->side = VIEW_RADIUS * 0.7f;
    fit_field(self);
    self->actors = allocate(self->slot_count, sizeof *self->actors);
    rng seeds = {BENCH_SEED};
    self->random.places.state = rng_next(&seeds);
    self->random.moves.state = rng_next(&seeds);
    self->random.writes.state = rng_next(&seeds);
    self->random.edits.state = rng_next(&seeds);
    self->random.churn.state = rng_next(&seeds);
    self->random.idle.state = rng_next(&seeds);
    self->random.calls.state = rng_next(&seeds);
    self->random.teams.state = rng_next(&seeds);
    return self;
}

void scene_destroy(scene *self)
{
    for (scene_tick *tick = self->ticks; tick < self->ticks + ROUND_TICKS; tick++) {
        free(tick->writes.items);
        free(tick->requests.items);
        free(tick->views.starts);
        free(tick->views.slots);
    }
    roles_destroy(&self->roles);
    free(self->actors);
    free(self);
}

static void add(scene *self, operation_kind kind, uint32_t slot, uint32_t index, uint64_t seed)
{
    operations *list = kind >= OP_JOIN ? &self->last->requests : &self->last->writes;
    const actor *subject = &self->actors[slot];
    list->items = reserve(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (operation){.kind = (uint8_t)kind,
                                             .heading = subject->heading,
                                             .index = (uint16_t)index,
                                             .slot = slot,
                                             .seed = (uint32_t)seed,
                                             .at = subject->at};
}

static point place_in_town(const scene *self, rng *random)
{
    uint32_t town_count = (self->def.entity_count + ENTITIES_PER_TOWN - 1) / ENTITIES_PER_TOWN;
    rng town = {rng_below(random, town_count)};
    float room = self->side - 2 * TOWN_RADIUS;
    point centre = {TOWN_RADIUS, TOWN_RADIUS};
    centre.x += rng_fraction(&town) * room;
    centre.z += rng_fraction(&town) * room;
    float distance = TOWN_RADIUS * sqrtf(rng_fraction(random));
    float angle = 2 * PI * rng_fraction(random);
    return (point){centre.x + distance * sinf(angle), centre.z + distance * cosf(angle)};
}

/* The idle ones lie beside the field, as densely as those on it. */
static point starting_place(const scene *self, uint32_t slot, rng *random)
{
    if (self->def.has_towns && rng_below(random, 100) < TOWN_PERCENT)
        return place_in_town(self, random);
    point at;
    at.x = rng_fraction(random) * self->side;
    at.z = rng_fraction(random) * self->side;
    if (slot >= self->def.entity_count)
        at.x = self->side + 2 * VIEW_RADIUS + at.x * (float)self->def.idle_per_entity;
    return at;
}

static void spawn(scene *self, uint32_t slot, rng *random)
{
    actor *born = &self->actors[slot];
    uint32_t any_role = rng_below(random, self->roles.count);
    born->role = scene_is_owned(self, slot) ? 0 : (uint16_t)any_role;
    born->at = starting_place(self, slot, random);
    born->heading = (uint8_t)rng_below(random, STEPS_PER_TURN);
    add(self, OP_SPAWN, slot, born->role, rng_next(random));
}

/* Idle entities are made at random among the others, so they share memory with them. */
static void populate(scene *self)
{
    const scene_def *def = &self->def;
    uint32_t due = def->entity_count;
    if (self->tick_count < def->opening_ticks)
        due = (uint32_t)((uint64_t)due * (self->tick_count + 1) / def->opening_ticks);
    uint32_t wanted = due - self->spawned;
    uint32_t idle_slot = def->entity_count + self->spawned * def->idle_per_entity;
    for (uint32_t left = wanted * (1 + def->idle_per_entity); left; left--) {
        if (rng_pick(&self->random.idle, &wanted, left))
            spawn(self, self->spawned++, &self->random.places);
        else
            spawn(self, idle_slot++, &self->random.idle);
    }
    while (self->tick_count >= def->join_tick && scene_owned(self, self->joined) < self->spawned)
        add(self, OP_JOIN, scene_owned(self, self->joined++), 0, 0);
}

/* Players stay. */
static void replace_some(scene *self)
{
    uint32_t wanted = self->spawned / 50;
    uint32_t left = self->spawned - 1 - (self->spawned - 1) / scene_owned(self, 1);
    for (uint32_t slot = 0; slot < self->spawned; slot++) {
        if (!scene_is_owned(self, slot) && rng_pick(&self->random.churn, &wanted, left--))
            spawn(self, slot, &self->random.churn);
    }
}

/* Turns a little and steps ahead, so that paths are long and views change. At an edge it turns
 * about. */
static void walk(actor *self, float side, rng *random)
{
    uint32_t turn = 1 + rng_below(random, MAX_TURN_STEPS);
    uint32_t heading = self->heading + (rng_below(random, 2) ? turn : STEPS_PER_TURN - turn);
    for (;; heading += STEPS_PER_TURN / 2 + 1) {
        heading %= STEPS_PER_TURN;
        float angle = 2 * PI * (float)heading / (float)STEPS_PER_TURN;
        point to = {self->at.x + STRIDE * sinf(angle), self->at.z + STRIDE * cosf(angle)};
        if (to.x >= 0 && to.x < side && to.z >= 0 && to.z < side && heading != self->heading) {
            *self = (actor){to, self->role, (uint8_t)heading};
            return;
        }
    }
}

static void move_some(scene *self, uint32_t wanted)
{
    for (uint32_t slot = 0; slot < self->spawned; slot++) {
        if (!rng_pick(&self->random.moves, &wanted, self->spawned - slot))
            continue;
        walk(&self->actors[slot], self->side, &self->random.moves);
        add(self, OP_MOVE, slot, 0, 0);
    }
}

static void write_among(scene *self, uint32_t slot, bit_list choices, uint32_t wanted, rng *random)
{
    for (uint32_t i = 0; i < choices.count && wanted; i++) {
        if (rng_pick(random, &wanted, choices.count - i))
            add(self, OP_WRITE, slot, choices.bits[i], rng_next(random));
    }
}

static void write_some(scene *self)
{
    for (uint32_t slot = 0, wanted = self->spawned / 5; slot < self->spawned; slot++) {
        if (!rng_pick(&self->random.writes, &wanted, self->spawned - slot))
            continue;
        rng random = {rng_next(&self->random.writes)};
        const role *part = &self->roles.items[self->actors[slot].role];
        uint32_t composite_count = part->composites.count != 0;
        write_among(self, slot, part->composites, composite_count, &random);
        write_among(self, slot, part->written, WRITES_AT_ONCE - composite_count, &random);
    }
}

static void edit_containers(scene *self)
{
    rng *random = &self->random.edits;
    for (uint32_t slot = 0, wanted = self->spawned / 20; slot < self->spawned; slot++) {
        if (rng_pick(random, &wanted, self->spawned - slot))
            add(self, OP_EDIT_BUFFS, slot, 0, rng_next(random));
    }
    for (uint32_t i = 0, wanted = self->joined / 10; i < self->joined; i++) {
        if (rng_pick(random, &wanted, self->joined - i))
            add(self, OP_EDIT_BAG, scene_owned(self, i), 0, rng_next(random));
    }
}

static void change_teams(scene *self)
{
    rng *random = &self->random.teams;
    for (uint32_t slot = 0, wanted = self->spawned / 100; slot < self->spawned; slot++) {
        if (rng_pick(random, &wanted, self->spawned - slot))
            add(self, OP_CHANGE_TEAM, slot, 0, rng_next(random));
    }
}

static void make_tick(scene *self, scene_tick *tick)
{
    view_lists before = self->last ? self->last->views : (view_lists){};
    self->last = tick;
    tick->writes.count = tick->requests.count = 0;
    populate(self);
    if (self->def.has_churn)
        replace_some(self);
    move_some(self, self->def.is_still ? self->def.mover_count : self->spawned / 2);
    if (!self->def.is_still)
        write_some(self);
    if (self->def.roles.edits_containers)
        edit_containers(self);
    if (self->def.roles.team)
        change_teams(self);
    for (uint32_t i = 0; i < self->def.calls_per_tick; i++) {
        uint32_t slot = rng_below(&self->random.calls, self->spawned);
        add(self, OP_CALL, slot, 0, rng_next(&self->random.calls));
    }
    if (self->def.hides)
        add(self, self->tick_count % 2 ? OP_UNHIDE : OP_HIDE, HIDDEN_SLOT, 0, 0);
    if (self->def.lists_views)
        grid_list_views(self, &before, &tick->views);
    self->tick_count++;
}

void scene_make_round(scene *self)
{
    bool is_short = self->def.timed_ticks && self->tick_count >= self->def.opening_ticks;
    self->round_ticks = is_short ? ROUND_LEAD_TICKS + self->def.timed_ticks : ROUND_TICKS;
    for (size_t i = 0; i < self->round_ticks; i++)
        make_tick(self, &self->ticks[i]);
}
