/* Judges what each packet brings, in a replica's callbacks. What reaches the tap must have been
 * allowed and true when it was built. What reaches the client must be what reached the tap. */
#include "calls.h"

#include <stdlib.h>

/* First bytes of packets, from runtime/core/protocol/README.md. */
enum {
    FIRST_FRAGMENT = 3,
    LATER_FRAGMENT = 4
};

bool ent_sim_is_fragment(const ent_packet *packet)
{
    return packet->size &&
           (packet->bytes[0] == FIRST_FRAGMENT || packet->bytes[0] == LATER_FRAGMENT);
}

static bool is_tap(const sim_receiver *receiver)
{
    return receiver == &receiver->client->tap;
}

static sim_copy *copy_of(const sim_receiver *receiver, const sim_actor *actor)
{
    return &receiver->copies[sim_index(receiver->client->sim, actor)];
}

/* NULL after any fault, so that nothing is judged on a false footing. */
static const sim_actor *actor_of(const sim_receiver *receiver, const ent_entity *entity,
                                 bool is_entering)
{
    simulation *sim = receiver->client->sim;
    ent_id index = entity->id - sim->scenario.first_id;
    const sim_actor *actor = index < sim->actor_count ? &sim->actors[index] : nullptr;
    sim_place place = {.client = receiver->client, .actor = actor};
    if (!actor || entity->type != actor->info->client_type)
        ent_sim_fail_text(sim, ENT_SIM_WRONG_VIEW, place, "the server never had such an entity",
                          actor ? actor->info->type->name : "none", entity->type->name);
    else if (copy_of(receiver, actor)->entity != (is_entering ? nullptr : entity))
        ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK, place,
                     is_entering ? "an entity entered twice"
                                 : "a callback ran for an entity that has not entered");
    return sim_has_failed(sim) ? nullptr : actor;
}

static bool is_held_as_owned(const sim_receiver *tap, const sim_actor *actor)
{
    return ent_replica_owns(tap->replica, copy_of(tap, actor)->entity);
}

/* Whether what the tap holds may be an entity that has been destroyed. Its level is not judged. */
static bool may_be_parting(const sim_receiver *tap, const sim_actor *actor)
{
    const sim_view_entry *entry = &tap->client->entries[sim_index(tap->client->sim, actor)];
    return is_held_as_owned(tap, actor) ? entry->parts_as_owner : entry->is_parting;
}

static sim_view allowed_view(const sim_receiver *tap, const sim_actor *actor)
{
    const sim_view_entry *entry = &tap->client->entries[sim_index(tap->client->sim, actor)];
    if (may_be_parting(tap, actor))
        return (sim_view){0, is_held_as_owned(tap, actor),
                          entry->parting_groups | entry->built.groups};
    return ent_sim_allowed_view(tap->client, actor, is_held_as_owned(tap, actor));
}

/* A message in fragments was begun earlier, perhaps at another level. */
static void judge_view(const sim_receiver *tap, const sim_actor *actor, const ent_entity *entity,
                       bool has_level)
{
    const sim_client *client = tap->client;
    sim_view allowed = allowed_view(tap, actor);
    sim_view held = ent_sim_held_view(tap, entity);
    sim_place place = {.client = client, .actor = actor};
    bool is_other_level = sim_is_cluster(client->sim) || may_be_parting(tap, actor)
                              ? held.level < allowed.level
                              : held.level != allowed.level;
    if (allowed.level == ENT_LEVEL_UNSEEN)
        ent_sim_fail_view(client->sim, ENT_SIM_LEAKED, place,
                          "the client was told of an entity that it may not see", allowed, held);
    else if (held.is_owned != allowed.is_owned ||
             (has_level && is_other_level && !ent_sim_is_fragment(&tap->sent->packet)))
        ent_sim_fail_view(client->sim, ENT_SIM_WRONG_VIEW, place,
                          "the client was sent the wrong view of an entity", allowed, held);
}

static void judge_rate(const sim_receiver *tap, const sim_actor *actor, uint32_t alias)
{
    const sim_client *client = tap->client;
    const sim_view_entry *entry = &client->entries[sim_index(client->sim, actor)];
    const sim_held *held = &copy_of(tap, actor)->values[alias];
    const ent_property *property = actor->info->visible[alias];
    uint64_t rate = ent_sim_rate(actor->info, entry->now, property);
    if (client->is_prompt && held->serial && held->tick > entry->steady_since &&
        held->tick > actor->space_tick && client->built_tick - held->tick < rate &&
        !may_be_parting(tap, actor) && !ent_sim_is_fragment(&tap->sent->packet))
        ent_sim_fail_count(client->sim, ENT_SIM_OVER_LIMIT,
                           (sim_place){.client = client, .actor = actor, .property = property},
                           "a change came fewer ticks after the last than its rate allows", rate,
                           client->built_tick - held->tick);
}

/* Whether it is a private value that was gone before the client became the owner. */
static bool is_last_owners(const sim_receiver *tap, const sim_actor *actor, uint32_t alias,
                           uint64_t hash)
{
    const simulation *sim = tap->client->sim;
    const ent_property *property = actor->info->visible[alias];
    if (!sim_is_cluster(sim) || property->flags & (ENT_PROPERTY_GHOSTS | ENT_PROPERTY_VOLATILE) ||
        may_be_parting(tap, actor))
        return false;
    uint64_t since = tap->client->entries[sim_index(sim, actor)].owned_since;
    for (size_t at = actor->history[alias]; at; at = sim->history[at].previous) {
        if (sim->history[at].owners_hash == hash)
            return false;
        if (sim->history[at].tick < since)
            break;
    }
    return true;
}

/* With a rate, these go to others as they were last let go, even in a creation. */
static bool may_be_old(const sim_receiver *receiver, const sim_actor *actor,
                       const ent_property *property)
{
    bool is_held_back = property->rate && !is_held_as_owned(receiver, actor) &&
                        (property->flags & ENT_PROPERTY_POSITION || property->threshold > 0);
    return is_held_back || sim_is_cluster(receiver->client->sim) ||
           may_be_parting(receiver, actor) || ent_sim_is_fragment(&receiver->sent->packet);
}

static void judge_sent(const sim_receiver *tap, const sim_actor *actor, uint32_t alias,
                       sim_value value, uint64_t hash)
{
    const sim_client *client = tap->client;
    simulation *sim = client->sim;
    const ent_property *property = actor->info->visible[alias];
    judge_rate(tap, actor, alias);
    if (!ent_sim_may_see(actor->info, allowed_view(tap, actor), property)) {
        if (ent_sim_fail(sim, ENT_SIM_LEAKED,
                         (sim_place){.client = client, .actor = actor, .property = property},
                         "the client was sent a property that it may not see")) {
            strcpy(sim->report->expected, "nothing");
            ent_sim_explain(sim->report, (sim_value){value.type, nullptr}, false, value.at);
        }
    } else if (!ent_sim_is_true(sim, property,
                                ent_sim_value_at(sim, actor, alias, client->built_tick), hash,
                                is_held_as_owned(tap, actor), may_be_old(tap, actor, property))) {
        ent_sim_fail_value(tap, actor, alias, client->built_tick,
                           "the client was sent a value that is not the server's");
    } else if (is_last_owners(tap, actor, alias, hash)) {
        ent_sim_fail(sim, ENT_SIM_LEAKED, (sim_place){client, actor, .property = property},
                     "the client was sent a private value from before it was the owner");
    }
    sim_sent_value *sent_values = ent_sim_grow(sim, sim->sent_values, sim->sent_value_count,
                                               &sim->sent_value_capacity, sizeof *sent_values);
    if (!sent_values)
        return;
    sim_sent_value *note = &(sim->sent_values = sent_values)[sim->sent_value_count++];
    *note = (sim_sent_value){.hash = hash, .actor = sim_index(sim, actor), .alias = alias};
    memcpy(note->start, value.at,
           value.type->size < sizeof note->start ? value.type->size : sizeof note->start);
}

/* The client may skip what the tap reads, but reads the rest in the same order. */
static const sim_sent_value *find_sent_value(sim_receiver *receiver, uint32_t actor, uint32_t alias)
{
    for (uint32_t at = receiver->next_sent_value; at < receiver->sent->sent_value_count; at++) {
        const sim_sent_value *note = &receiver->sent->sent_values[at];
        if (note->actor != actor || note->alias != alias)
            continue;
        receiver->next_sent_value = at + 1;
        return note;
    }
    return nullptr;
}

/* A move brings a client that has lost something a field that the tap had already. */
static bool is_from_move(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias,
                         uint64_t hash)
{
    const simulation *sim = receiver->client->sim;
    const ent_property *property = actor->info->visible[alias];
    return sim_is_sampled(property) && property->type->step > 0 &&
           ent_sim_is_true(
               sim, property, ent_sim_value_at(sim, actor, alias, receiver->sent->built_tick), hash,
               is_held_as_owned(receiver, actor), may_be_old(receiver, actor, property));
}

static void judge_received(sim_receiver *receiver, const sim_actor *actor, uint32_t alias,
                           sim_value value, uint64_t hash)
{
    simulation *sim = receiver->client->sim;
    sim_place place = {
        .client = receiver->client, .actor = actor, .property = actor->info->visible[alias]};
    const sim_sent_value *note = find_sent_value(receiver, sim_index(sim, actor), alias);
    uint64_t newest = copy_of(receiver, actor)->values[alias].serial;
    const char *misread = "the client read another value from a packet than was sent";
    if (receiver->sent->serial <= newest)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, place,
                           "a value came from a packet no newer than the one that last set it",
                           newest + 1, receiver->sent->serial);
    else if (note ? note->hash == hash : is_from_move(receiver, actor, alias, hash))
        return;
    else if (!note || value.type->flags & ENT_TYPE_POOLED || value.type->size > sizeof note->start)
        ent_sim_fail_value(receiver, actor, alias, receiver->sent->built_tick, misread);
    else if (ent_sim_fail(sim, ENT_SIM_WRONG_VALUE, place, misread))
        ent_sim_explain(sim->report, (sim_value){value.type, note->start}, false, value.at);
}

/* The audits see to it that the value is then the default. */
static void take_reset(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias)
{
    const ent_property *property = actor->info->visible[alias];
    sim_held *held = &copy_of(receiver, actor)->values[alias];
    sim_place place = {.client = receiver->client, .actor = actor, .property = property};
    if (!property->group)
        ent_sim_fail(receiver->client->sim, ENT_SIM_WRONG_VALUE, place,
                     "a property that is in no group was reset");
    else if (!held->serial && is_tap(receiver) && !sim_is_cluster(receiver->client->sim))
        ent_sim_fail(receiver->client->sim, ENT_SIM_LEAKED, place,
                     "the client was sent a property of a group that it was told it is not in");
    *held = (sim_held){};
}

static void take_values(sim_receiver *receiver, const sim_actor *actor, const ent_entity *entity)
{
    simulation *sim = receiver->client->sim;
    for (uint32_t alias = 0; alias < actor->info->visible_count; alias++) {
        if (!ent_is_dirty(entity, alias))
            continue;
        if (!ent_replica_holds(receiver->replica, entity, alias)) {
            take_reset(receiver, actor, alias);
            continue;
        }
        sim_value value = sim_held_value(entity, alias);
        uint64_t hash = ent_sim_digest(value, false).hash;
        if (is_tap(receiver))
            judge_sent(receiver, actor, alias, value, hash);
        else
            judge_received(receiver, actor, alias, value, hash);
        ent_sim_judge_moments(receiver, actor, alias);
        sim_held *held = &copy_of(receiver, actor)->values[alias];
        *held =
            (sim_held){hash, receiver->sent->serial, receiver->sent->built_tick, .last = held->last,
                       .is_from_fragments = ent_sim_is_fragment(&receiver->sent->packet)};
        for (uint32_t lane = 0;
             sim_is_sampled(actor->info->visible[alias]) && lane < sim_lane_count(value.type);
             lane++)
            held->lanes[lane] = ent_sim_lane(value, lane);
        sim->report->counts.values++;
    }
}

static void on_enter(void *context, ent_entity *entity)
{
    sim_receiver *receiver = context;
    const sim_actor *actor = actor_of(receiver, entity, true);
    if (!actor)
        return;
    sim_held *values =
        ent_sim_allocate(receiver->client->sim, actor->info->visible_count, sizeof *values);
    if (!values)
        return;
    *copy_of(receiver, actor) = (sim_copy){entity,
                                           values,
                                           nullptr,
                                           ent_replica_level(receiver->replica, entity),
                                           ent_entity_space(entity),
                                           receiver->sent->built_tick};
    receiver->copy_count++;
    if (is_tap(receiver))
        judge_view(receiver, actor, entity, true);
    else
        ent_sim_cast_shadows(receiver->client->sim, copy_of(receiver, actor));
    take_values(receiver, actor, entity);
}

static void on_change(void *context, ent_entity *entity)
{
    sim_receiver *receiver = context;
    const sim_actor *actor = actor_of(receiver, entity, false);
    if (!actor)
        return;
    if (is_tap(receiver))
        judge_view(receiver, actor, entity, false);
    ent_sim_audit_shadows(receiver, actor);
    take_values(receiver, actor, entity);
}

static void on_level(void *context, ent_entity *entity)
{
    sim_receiver *receiver = context;
    const sim_actor *actor = actor_of(receiver, entity, false);
    if (!actor)
        return;
    sim_copy *copy = copy_of(receiver, actor);
    int level = ent_replica_level(receiver->replica, entity);
    if (level == copy->level)
        ent_sim_fail(receiver->client->sim, ENT_SIM_WRONG_CALLBACK,
                     (sim_place){.client = receiver->client, .actor = actor},
                     "on_level ran, and the level is as it was");
    copy->level = level;
    if (is_tap(receiver))
        judge_view(receiver, actor, entity, true);
}

static void on_space(void *context, ent_entity *entity)
{
    sim_receiver *receiver = context;
    const sim_actor *actor = actor_of(receiver, entity, false);
    if (actor)
        copy_of(receiver, actor)->space = ent_entity_space(entity);
}

static void on_leave(void *context, ent_entity *entity)
{
    sim_receiver *receiver = context;
    const sim_actor *actor = actor_of(receiver, entity, false);
    if (!actor)
        return;
    ent_sim_judge_leaving(receiver, actor);
    free(copy_of(receiver, actor)->values);
    ent_sim_free_shadows(copy_of(receiver, actor), actor);
    *copy_of(receiver, actor) = (sim_copy){};
    receiver->copy_count--;
}

void ent_sim_receiver_init(sim_receiver *receiver, sim_client *client)
{
    simulation *sim = client->sim;
    receiver->client = client;
    receiver->copies = ent_sim_allocate(sim, sim->actor_limit, sizeof *receiver->copies);
    receiver->replica = ent_replica_create(&(ent_replica_def){
        .schema = client->is_adapted ? &sim->other_version : sim->def.client_schema,
        .allocator = sim->allocator,
        .on_enter = on_enter,
        .on_leave = on_leave,
        .on_change = on_change,
        .on_level = on_level,
        .on_space = on_space,
        .context = receiver,
    });
    if (receiver->replica)
        ent_sim_handle_client_calls(receiver);
    if (receiver->replica && !is_tap(receiver))
        ent_sim_watch(receiver);
}

void ent_sim_receiver_fini(sim_receiver *receiver)
{
    ent_replica_destroy(receiver->replica);
    for (uint32_t i = 0; i < receiver->client->sim->actor_count && receiver->copies; i++) {
        free(receiver->copies[i].values);
        ent_sim_free_shadows(&receiver->copies[i], &receiver->client->sim->actors[i]);
    }
    free(receiver->copies);
}

void ent_sim_receive(sim_receiver *receiver, const sim_packet *sent)
{
    simulation *sim = receiver->client->sim;
    sim_place place = {.client = receiver->client};
    const ent_packet *packet = &sent->packet;
    receiver->sent = sent;
    receiver->next_sent_value = 0;
    ent_status status = ent_replica_receive(receiver->replica, packet->bytes, packet->size);
    if (status == ENT_ERR_STALE && packet->lane == ENT_LANE_UNRELIABLE)
        sim->report->counts.stale_packets += !is_tap(receiver);
    else
        ent_sim_expect_ok(sim, place,
                          is_tap(receiver) ? "a replica that misses nothing refused a packet"
                                           : "the client refused a packet",
                          status);
    if (!status)
        ent_sim_judge_tick(receiver);
    size_t count = ent_world_entity_count(ent_replica_world(receiver->replica));
    if (count != receiver->copy_count)
        ent_sim_fail_count(
            sim, ENT_SIM_WRONG_CALLBACK, place,
            "the replica holds more or fewer entities than have entered and not left",
            receiver->copy_count, count);
}
