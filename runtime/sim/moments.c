/* Judges what a replica says of time: its ticks, its samples, and what comes with `last_call`. */
#include "simulation.h"

#include <math.h>

enum {
    MOST_LEAD_TICKS = 2, /* by which a view in another process may be ahead of the base */
    LAST_BUNDLE_KIND = 2
};

static bool is_bundle(const sim_receiver *receiver)
{
    return receiver->sent->packet.bytes[0] <= LAST_BUNDLE_KIND;
}

void ent_sim_judge_tick(sim_receiver *receiver)
{
    simulation *sim = receiver->client->sim;
    sim_place place = {.client = receiver->client};
    uint64_t tick = ent_replica_tick(receiver->replica), built = receiver->sent->built_tick + 1;
    if (tick < receiver->tick)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_TIME, place, "the replica's tick went back",
                           receiver->tick, tick);
    else if (is_bundle(receiver) &&
             (sim_is_cluster(sim) ? tick > built + MOST_LEAD_TICKS : tick != built))
        ent_sim_fail_count(sim, ENT_SIM_WRONG_TIME, place,
                           "a bundle has another tick than the one that built it", built, tick);
    receiver->tick = tick;
}

/* One value that has just come. */
typedef struct arrival {
    const sim_receiver *receiver;
    const sim_actor *actor;
    const ent_property *property;
    const ent_entity *entity;
    const sim_held *before;
    uint64_t tick; /* the replica's */
} arrival;

static void fail(const arrival *self, const char *problem)
{
    const sim_client *client = self->receiver->client;
    ent_sim_fail(client->sim, ENT_SIM_WRONG_TIME,
                 (sim_place){client, self->actor, .property = self->property}, problem);
}

static sim_value sample(const arrival *self, double tick, sim_number *room)
{
    *room = (sim_number){};
    if (ent_replica_sample(self->receiver->replica, self->entity, self->property->alias, tick,
                           room))
        fail(self, "a value cannot be sampled");
    return (sim_value){self->property->type, room};
}

/* Whether each lane is from `least` to `most` of the way from the value before to this one. */
static bool is_on_the_way(const arrival *self, sim_value found, double least, double most)
{
    const ent_type *type = found.type;
    double turn = type->flags & ENT_TYPE_ANGLE ? type->max.f - type->min.f : INFINITY;
    for (uint32_t lane = 0; lane < sim_lane_count(type); lane++) {
        double from = self->before->lanes[lane],
               to = ent_sim_lane(sim_held_value(self->entity, self->property->alias), lane);
        double way = remainder(to - from, turn), middle = from + way * (least + most) / 2;
        double slack =
            (fabs(from) + fabs(to) + (isinf(turn) ? 0 : turn)) * 1e-6 + 1e-30 + !sim_is_float(type);
        bool is_either_way = fabs(way) > turn / 2 - slack;
        if (isfinite(way) && !is_either_way &&
            !(fabs(remainder(ent_sim_lane(found, lane) - middle, turn)) <=
              fabs(way) * (most - least) / 2 + slack))
            return false;
    }
    return true;
}

/* A value that moves by less than its step is drawn as moving, though nothing is sent. */
static bool was_creeping(const arrival *self, uint32_t alias)
{
    const simulation *sim = self->receiver->client->sim;
    const sim_past_value *past = ent_sim_value_at(sim, self->actor, alias, self->tick - 2);
    return past->tick == self->tick - 2 && past->previous &&
           sim->history[past->previous].digest.hash == past->digest.hash;
}

/* Whether the receiver has had each change of the entity's sampled fields in its own tick. */
static bool is_live(const arrival *self)
{
    const sim_client *client = self->receiver->client;
    const sim_type_info *info = self->actor->info;
    const sim_view_entry *entry = &client->entries[sim_index(client->sim, self->actor)];
    for (uint32_t alias = 0; alias < info->visible_count; alias++) {
        const ent_property *each = info->visible[alias];
        if (sim_is_sampled(each) &&
            (each->threshold > 0 || each->rate || ent_sim_rate(info, entry->now, each) ||
             was_creeping(self, alias)))
            return false;
    }
    /* A teleport that changed nothing is told with the next change, which seems to come with it. */
    if (self->actor->teleported_until > self->before->tick + 1 &&
        self->actor->teleported_until < self->tick)
        return false;
    return self->receiver == &client->tap && client->is_prompt && self->actor->entity &&
           !entry->is_parting && self->before->tick > entry->steady_since;
}

static bool is_rotation(const ent_type *type)
{
    return type->name && strcmp(type->name, "quat") == 0;
}

/* A long way in one tick is taken for a teleport. */
static bool may_have_jumped(const arrival *self)
{
    const simulation *sim = self->receiver->client->sim;
    const sim_actor *actor = self->actor;
    const ent_property *position = actor->info->position;
    double distance = 0;
    for (uint32_t lane = 0;
         position && position->alias != ENT_NO_ALIAS && lane < position->type->count; lane++)
        distance =
            hypot(distance,
                  ent_sim_value_at(sim, actor, position->alias, self->tick - 1)->lanes[lane] -
                      ent_sim_value_at(sim, actor, position->alias, self->tick - 2)->lanes[lane]);
    return actor->teleported_until == self->tick || actor->space_tick + 1 == self->tick ||
           !(distance < sim->scenario.grid_size / 24 - (position ? 2 * position->type->step : 0));
}

static void judge_way(const arrival *self)
{
    const simulation *sim = self->receiver->client->sim;
    const sim_actor *actor = self->actor;
    sim_number room;
    double now = (double)self->tick, then = (double)self->before->tick + 1;
    bool is_straight = !is_rotation(self->property->type);
    if (is_straight && !is_on_the_way(self, sample(self, then + (now - then) * 0.7, &room), 0, 1))
        fail(self, "a sample is not between the two values that came");
    if (!is_live(self))
        return;
    const sim_past_value *past =
        ent_sim_value_at(sim, actor, self->property->alias, self->tick - 2);
    if (ent_sim_digest(sample(self, now - 1, &room), false).hash !=
        sim_hash_for(past, ent_replica_owns(self->receiver->replica, self->entity)))
        fail(self, "a sample at a tick is not what the server held then");
    sim_value halfway = sample(self, now - 0.5, &room);
    bool stays = ent_sim_digest(halfway, false).hash == self->before->hash;
    if (actor->teleported_until == self->tick && !stays)
        fail(self, "a sample slides across a teleport");
    else if (is_straight && !is_on_the_way(self, halfway, 0.5, 0.5) &&
             !(stays && may_have_jumped(self)))
        fail(self, "a sample between two ticks is not half way");
}

static void judge_prediction(const arrival *self)
{
    const sim_type_info *info = self->actor->info;
    for (uint32_t alias = 0; alias < info->visible_count; alias++) {
        if (info->visible[alias]->flags & (ENT_PROPERTY_PREDICTED | ENT_PROPERTY_LAST_CALL) &&
            !ent_is_dirty(self->entity, alias))
            fail(self, "the predicted values and the last call did not come together");
    }
}

void ent_sim_judge_moments(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias)
{
    simulation *sim = receiver->client->sim;
    const sim_copy *copy = &receiver->copies[sim_index(sim, actor)];
    arrival self = {receiver,
                    actor,
                    actor->info->visible[alias],
                    copy->entity,
                    &copy->values[alias],
                    ent_replica_tick(receiver->replica)};
    sim_number room;
    if (self.property->flags & (ENT_PROPERTY_PREDICTED | ENT_PROPERTY_LAST_CALL) &&
        ent_replica_owns(receiver->replica, self.entity))
        judge_prediction(&self);
    if (is_bundle(receiver) && ent_replica_entity_tick(receiver->replica, self.entity) != self.tick)
        fail(&self, "an entity that has had news is not as of that bundle's tick");
    if (!sim_is_sampled(self.property))
        return;
    sim->report->counts.samples++;
    if (ent_sim_digest(sample(&self, (double)self.tick, &room), false).hash !=
        ent_sim_digest(sim_held_value(self.entity, alias), false).hash)
        fail(&self, "a sample at the newest tick is not the value that is held");
    if (!sim_is_cluster(sim) && is_bundle(receiver) && self.before->serial &&
        !self.before->is_from_fragments && self.before->tick + 1 < self.tick)
        judge_way(&self);
}
