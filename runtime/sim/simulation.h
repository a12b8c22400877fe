/* One run of the simulator. Each tick goes:
 *
 *   play     random changes to entities and witnesses     play.c, movement.c, steering.c, owners.c,
 *                                                         groups.c, calls.c, searches.c
 *   record   what the server now holds                    truth.c
 *   tick     the runtime's part
 *   sight    who may see whom, by brute force             sight.c
 *   carry    each packet to the tap, then over the link   clients.c, link.c
 *   judge    what arrives, and what each replica holds    arrivals.c, audit.c, moments.c, shadows.c
 *
 * A client's tap is a second replica that gets every packet at once and whose answers are thrown
 * away. It shows what was sent, whatever the link then loses.
 *
 * In a cluster, `world` is only the model: each write goes to it and to the body that has the
 * property, and every copy is judged against it. See the folder cluster, whose payments.c plays a
 * third game with no model. */
#ifndef ENT_SIM_SIMULATION_H
#define ENT_SIM_SIMULATION_H

#include <entdef/cluster.h>
#include <entdef/entdef.h>

#include "link.h"
#include "values.h"

#define SIM_PICK(random, array) ((array)[ent_random_below(random, SIM_COUNT_OF(array))])

enum {
    SIM_MAX_CLIENTS = 6,
    SIM_NOT_GIVEN = -3, /* a level: neither shown, hidden nor listed */
    SIM_MAX_VOLATILE_LANES = 4,
    SIM_BASE = 1, /* the first process, which has every base and every connection */
    SIM_MAX_PROCESSES = 4,
    SIM_TIMERS = 3,
    SIM_MAX_OWNED = 6,
    SIM_JOINABLE = 4,
    SIM_ALL_GROUPS = (1 << ENT_MAX_FIELD_GROUPS) - 1
};

/* What a seed picks for the whole run. Chances are for each tick. */
typedef struct sim_scenario {
    uint32_t client_count, entity_count, space_count, round_count, worker_count;
    uint32_t edit_count; /* the most in a tick */
    uint32_t fill_percent, moving_percent, churn_percent, steering_percent;
    double reach;           /* near the largest radius of the schema's levels */
    double origin, extent;  /* the field's centre, and half its side */
    uint16_t process_count; /* zero without a cluster */
    uint32_t cluster_packet_bytes, cluster_action_percent;
    float grid_size;
    ent_id first_id;
    bool is_crowded; /* more than 255 are meant to be in view */
    bool no_simd, counts_traffic;
} sim_scenario;

/* What the simulator works out once about an entity type. */
typedef struct sim_type_info {
    const ent_entity_type *type;
    const ent_entity_type *client_type; /* or NULL */
    const ent_property *position;       /* or NULL */
    const ent_property **visible;       /* the server's, by aliasID */
    uint32_t visible_count;
    const ent_key_kind **kinds; /* by bit; NULL for what is no key */
    bool has_keys;
    bool is_seen_by_others;
} sim_type_info;

typedef struct sim_group {
    const ent_key_kind *kind; /* NULL for none */
    uint64_t value;
} sim_group;

/* What an entity's fields say of who sees it. */
typedef struct sim_rules {
    sim_group group, shown_to, fields[ENT_MAX_FIELD_GROUPS];
    bool is_hidden;
} sim_rules;

/* What those mean for one client that does not own it. */
typedef struct sim_standing {
    bool is_barred, is_shown;
    uint8_t groups; /* a bit for each of `fields` that it is in */
} sim_standing;

/* A value that a property had from `tick` on. */
typedef struct sim_past_value {
    sim_digest digest;    /* as clients must get it */
    uint64_t owners_hash; /* which differs only if it is @predicted */
    uint64_t tick;
    size_t previous;                      /* the value before it; zero for none */
    double lanes[SIM_MAX_VOLATILE_LANES]; /* of a value that can be sampled, exactly */
} sim_past_value;

static inline uint64_t sim_hash_for(const sim_past_value *past, bool is_owned)
{
    return is_owned ? past->owners_hash : past->digest.hash;
}

typedef enum sim_movement {
    SIM_RESTING,
    SIM_WALKING,
    SIM_RUNNING,
    SIM_TREMBLING
} sim_movement;

/* Where the model has an entity's cell. Sets of processes have a bit for each number. */
typedef struct sim_cell {
    uint16_t process, target; /* zero for none */
    uint32_t ghosts;
    bool is_leaving, is_recalled, is_destroying;
    bool is_teleport, has_position;
    uint32_t space; /* of a teleport */
    ent_vec3 position;
    ent_timer timers[SIM_TIMERS]; /* by tag */
} sim_cell;

/* An entity id. It outlives its entity, and may be restored as the same type. */
typedef struct sim_actor {
    const sim_type_info *info;
    ent_entity *entity;       /* NULL while destroyed */
    size_t *history;          /* the latest for each aliasID */
    struct sim_client *owner; /* or NULL */
    bool may_be_fed;          /* in a cluster, a ghost of it may hold its owner's fields */
    sim_rules last_rules;     /* as it ended */
    uint32_t space;
    uint64_t space_tick;       /* in which it was last put in one */
    uint64_t teleported_until; /* the tick after its last ent_entity_teleport */
    sim_movement movement;
    double heading[3];
    sim_cell cell;
    uint32_t told_ghosts; /* by hooks */
    uint64_t last_hook_tick;
    uint32_t last_call;
    uint64_t called_until, ended_until; /* the tick after its last call to clients, and its end */
    ent_viewpoint last_spot;            /* as the last tick ended */
} sim_actor;

typedef struct sim_view {
    int8_t level; /* or ENT_LEVEL_UNSEEN */
    bool is_owned;
    uint8_t groups; /* as in sim_standing */
} sim_view;

/* One actor, as the model has it for one client. */
typedef struct sim_view_entry {
    sim_view now;
    sim_view built;       /* at the last tick that built packets for the client */
    int8_t shown, listed; /* levels; hidden is ENT_LEVEL_UNSEEN */
    bool was_owned;       /* in a cluster, since the client last took all its packets */
    bool is_doubtful;     /* the view may have lost the entity, and with it a level in `shown` */
    bool may_be_hidden; /* a view was ended in mid-word, or an entity that is not saved has died */
    bool is_parting;    /* it has been destroyed, and the client may yet be told more of it */
    bool parts_as_owner;
    bool has_just_ended; /* it is parting, unless this tick finds that the client is barred */
    uint8_t parting_groups;
    uint64_t steady_since;  /* a tick, from which only a rate has held its changes back */
    uint64_t owned_since;   /* in a cluster, the tick from which `was_owned` has been true */
    uint64_t in_view_since; /* a tick; with the same owner, too */
} sim_view_entry;

typedef struct sim_held {
    uint64_t hash;
    uint64_t serial; /* of the packet that brought it; zero while it is the client's default */
    uint64_t tick;   /* in which that was built */
    uint64_t last;   /* the hash that it must have when its entity leaves; or zero */
    double lanes[SIM_MAX_VOLATILE_LANES]; /* of a value that can be sampled */
    bool is_from_fragments; /* so it is of an earlier tick, and may have come at a later one */
} sim_held;

/* A value as a watcher has told of it: the hash of each item, or of all of it. */
typedef struct sim_shadow {
    uint64_t *hashes;
    size_t count, capacity;
} sim_shadow;

/* One actor, as a replica's callbacks have told of it. */
typedef struct sim_copy {
    ent_entity *entity;  /* or NULL */
    sim_held *values;    /* by aliasID */
    sim_shadow *shadows; /* likewise; a tap has none */
    int level;
    uint32_t space;
    uint64_t entered_tick; /* in which its creation was built */
} sim_copy;

typedef struct sim_receiver {
    struct sim_client *client;
    ent_replica *replica;
    sim_copy *copies; /* by actor */
    size_t copy_count;
    const sim_packet *sent; /* that it is receiving */
    uint32_t next_sent_value;
    uint64_t tick; /* the replica's, after the last packet */
} sim_receiver;

typedef struct sim_client {
    struct simulation *sim;
    uint32_t number; /* zero while this place is free */
    ent_witness *witness;
    ent_witness_def def;                 /* with the present radius and budget */
    sim_actor *all_owned[SIM_MAX_OWNED]; /* oldest first */
    uint32_t owned_count;
    sim_actor *main;                 /* the one of those that it looks from */
    bool wants_several, has_several; /* or has had */
    sim_group joinable[SIM_JOINABLE];
    uint32_t has_joined; /* a bit for each of those */
    ent_viewpoint viewpoint;
    bool has_viewpoint, is_adapted, is_playing, is_leaving;
    sim_view_entry *entries; /* by actor */
    sim_receiver tap, real;
    sim_link down, up;

    uint32_t stall_percent, stall_ticks; /* for which the caller leaves packets untaken */
    uint64_t built_count, taken_count;
    uint64_t welcome_number; /* among the packets built; zero until the greeting has come */
    uint64_t built_tick, built_bytes;
    uint32_t built_budget;
    bool is_prompt; /* nothing could hold this tick's news back from the tap */

    /* In a cluster. */
    bool is_view_lost;    /* since a change of owner, its view has not been found */
    bool is_unsettled;    /* it has several, and its view may not have them as the model does */
    bool has_old_packets; /* from before that change */
    bool must_restate;    /* the view does not have the settings above */
    const ent_witness *steered; /* that had the view as this tick began */
} sim_client;

typedef struct sim_process {
    struct simulation *sim;
    uint16_t number;
    ent_world *world;
    ent_cluster *cluster;
    uint8_t *packet;                   /* room for one */
    sim_link links[SIM_MAX_PROCESSES]; /* to each */
} sim_process;

typedef struct sim_call sim_call;

typedef struct simulation {
    ent_sim_def def;
    ent_sim_report *report;
    ent_random random;
    ent_random pool_random; /* apart, so that the number of workers changes nothing else */
    ent_random call_random; /* apart too, as it is set for the caller */
    ent_random search_random, reload_random;
    sim_scenario scenario;
    ent_schema other_version; /* the client's schema under another fingerprint */
    ent_allocator allocator;
    size_t held_bytes;
    ent_world *world;
    uint64_t tick;
    sim_digest wire;

    uint32_t longest_wait;     /* in ticks, that the schema's rates can cause */
    sim_type_info *type_infos; /* by type index */
    sim_actor *actors;
    uint32_t actor_count, actor_limit;
    uint32_t hot_actor, hot_bit; /* edited again and again */
    sim_client clients[SIM_MAX_CLIENTS];
    sim_past_value *history;
    size_t history_count, history_capacity;
    sim_sent_value *sent_values; /* of the packet that a tap is receiving */
    size_t sent_value_count, sent_value_capacity;
    sim_call *calls; /* since the game was last at rest */
    size_t call_count, call_capacity, call_bytes;

    sim_process processes[SIM_MAX_PROCESSES];
    uint64_t busy_tick; /* the last in which a process had something unacknowledged */
    uint32_t hook_depth;
    uint32_t hooked_processes; /* whose ticks have just run a hook */
    bool is_settling;
    struct sim_ledger *ledger; /* in the third game */
} simulation;

static inline bool sim_is_cluster(const simulation *sim)
{
    return sim->scenario.process_count > 0;
}

static inline void sim_stay(sim_cell *cell)
{
    cell->is_leaving = false;
    cell->target = 0;
}

static inline bool sim_has_failed(const simulation *sim)
{
    return sim->report->verdict != ENT_SIM_PASSED;
}

static inline uint32_t sim_index(const simulation *sim, const sim_actor *actor)
{
    return (uint32_t)(actor - sim->actors);
}

static inline bool sim_owns(const sim_client *client, const sim_actor *actor)
{
    return actor->owner == client;
}

static inline uint32_t sim_bit(const sim_type_info *info, const ent_property *property)
{
    return (uint32_t)(property - info->type->layout->properties);
}

static inline bool sim_is_sampled(const ent_property *property)
{
    return property->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE);
}

/* What a client's entity holds under an aliasID. */
static inline sim_value sim_held_value(const ent_entity *entity, uint32_t alias)
{
    const ent_property *property = &entity->type->layout->properties[alias];
    return (sim_value){property->type, ent_get(entity, property)};
}

/* simulate.c */

/* Where a fault lies. Any part may be NULL. */
typedef struct sim_place {
    const sim_client *client;
    const sim_actor *actor;
    const ent_property *property;
    uint16_t process;
} sim_place;

/* Each reports a fault, unless there has been one. The first returns whether it did. */
bool ent_sim_fail(simulation *sim, ent_sim_verdict verdict, sim_place place, const char *problem);
void ent_sim_fail_text(simulation *sim, ent_sim_verdict verdict, sim_place place,
                       const char *problem, const char *expected, const char *found);
void ent_sim_fail_count(simulation *sim, ent_sim_verdict verdict, sim_place place,
                        const char *problem, uint64_t expected, uint64_t found);
/* Reports a status other than ENT_OK, and returns false for it. */
bool ent_sim_expect_ok(simulation *sim, sim_place place, const char *problem, ent_status status);
/* Zeroed memory of the simulator's own. NULL, and the run fails, when there is none. */
void *ent_sim_allocate(simulation *sim, size_t count, size_t size);
/* The array, or a longer one, with room for one more than `count`. NULL as above. */
void *ent_sim_grow(simulation *sim, void *items, size_t count, size_t *capacity, size_t size);
void ent_sim_out_of_memory(simulation *sim);
/* Adds a server's packet to the counts and the digest. */
void ent_sim_count_packet(simulation *sim, const ent_packet *packet, uint64_t receiver);

/* scenario.c */

void ent_sim_study_schema(simulation *sim);
void ent_sim_choose_scenario(simulation *sim, bool is_cluster);
uint32_t ent_sim_choose_latency(simulation *sim);
void ent_sim_choose_link_quality(simulation *sim, sim_link *link, uint32_t latency_ticks);
void ent_sim_choose_connection(sim_client *client);
void ent_sim_choose_radius(simulation *sim, ent_witness_def *def);
uint32_t ent_sim_choose_budget(simulation *sim);

/* play.c, movement.c and steering.c */

void ent_sim_populate(simulation *sim);
void ent_sim_play(simulation *sim);
/* A live one, or now and then NULL. */
sim_actor *ent_sim_any_actor(simulation *sim);
/* Takes an entity that has been destroyed out of the model. */
void ent_sim_forget(simulation *sim, sim_actor *actor);
/* One that the actor's @position allows. */
ent_vec3 ent_sim_any_position(simulation *sim, const sim_actor *actor);
/* Of a cell that is between processes, so in the model alone. `position` may be NULL. */
void ent_sim_teleport(simulation *sim, sim_actor *actor, uint32_t space, const ent_vec3 *position);
double ent_sim_any_coordinate(simulation *sim);
uint32_t ent_sim_any_space(simulation *sim);
void ent_sim_place_actor(simulation *sim, sim_actor *actor);
void ent_sim_move(simulation *sim, sim_actor *actor);
/* Gives a client that has just joined somewhere to look from. */
void ent_sim_give_viewpoint(sim_client *client);
void ent_sim_steer(sim_client *client);
/* Before a cluster's tick: tells the view what does not travel with it. */
void ent_sim_keep_steering(sim_client *client);

/* owners.c */

/* One of any client's, or NULL. */
sim_actor *ent_sim_any_owned(simulation *sim);
/* `actor` may be NULL, or another client's. */
void ent_sim_set_owned(sim_client *client, sim_actor *actor);
void ent_sim_change_owned(sim_client *client);
/* In the model alone. */
void ent_sim_disown(sim_actor *actor);

/* groups.c */

void ent_sim_study_keys(simulation *sim, sim_type_info *info);
sim_rules ent_sim_rules_of(const sim_type_info *info, const ent_entity *entity);
sim_standing ent_sim_standing(const sim_client *client, const sim_rules *rules);
/* Gives that share of its keys, and its @hidden flag, a value that others are likely to have. */
void ent_sim_write_keys(simulation *sim, sim_actor *actor, uint32_t percent);
void ent_sim_choose_joinable(sim_client *client);

/* searches.c */

/* With that chance, makes a search in any process and checks it. */
void ent_sim_search(simulation *sim, uint32_t percent);

/* reloads.c */

/* Now and then, in one process. */
void ent_sim_reload(simulation *sim);
/* The actor's type. For some actors it is a prefab that the schema lacks. */
const char *ent_sim_type_name(const simulation *sim, const sim_actor *actor);
const ent_entity_type *ent_sim_type_in(simulation *sim, const sim_actor *actor, ent_world *world);
void ent_sim_check_defaults(simulation *sim, const sim_actor *actor);

/* truth.c */

/* Where an entity of that type is; x is NaN for nowhere, and y for no height. */
ent_viewpoint ent_sim_locate(const sim_type_info *info, const ent_entity *entity);
/* To be called after every write to a property, and for each of a new entity's. */
void ent_sim_record(simulation *sim, sim_actor *actor, const ent_property *property);
/* The value that a property had when `tick` ended. */
const sim_past_value *ent_sim_value_at(const simulation *sim, const sim_actor *actor,
                                       uint32_t alias, uint64_t tick);
/* Whether the hash is of that past value; or, for a volatile property, of an earlier one within its
 * threshold; or, with `may_be_old`, of any earlier one. */
bool ent_sim_is_true(const simulation *sim, const ent_property *property,
                     const sim_past_value *past, uint64_t hash, bool is_owned, bool may_be_old);

/* sight.c */

/* Where the client looks from; x is NaN for nowhere. */
ent_viewpoint ent_sim_viewpoint(const sim_client *client);
/* Brings the model up to this tick, and checks the witness against it. */
void ent_sim_look(sim_client *client);
bool ent_sim_may_see(const sim_type_info *info, sim_view view, const ent_property *property);
/* The fewest ticks between two changes of a property that a client with that view gets. */
uint32_t ent_sim_rate(const sim_type_info *info, sim_view view, const ent_property *property);
void ent_sim_fail_view(simulation *sim, ent_sim_verdict verdict, sim_place place,
                       const char *problem, sim_view expected, sim_view found);

/* parting.c */

/* As each tick ends. */
void ent_sim_note_spots(simulation *sim);
/* These two are for an entity that has just been destroyed, while the model still has it in view.
 * The first says whether the client is certainly owed its last tick. */
bool ent_sim_sees_end(const sim_client *client, const sim_actor *actor);
void ent_sim_note_end(sim_client *client, const sim_actor *actor);
/* Once the client's groups for the tick of that end are known. */
void ent_sim_follow_end(sim_client *client, const sim_actor *actor);
/* One process's cell or ghost of it may be ending, though the entity goes on. */
void ent_sim_note_copy_end(const sim_process *at, const sim_actor *actor);
/* To be called when the server has nothing left to send. */
void ent_sim_end_partings(sim_client *client);
void ent_sim_judge_leaving(const sim_receiver *receiver, const sim_actor *actor);

/* clients.c */

void ent_sim_join(simulation *sim, sim_client *client);
void ent_sim_leave(sim_client *client);
/* A client's part of a tick, after the world's. Returns whether anything is still under way. */
bool ent_sim_carry(sim_client *client);

/* arrivals.c and audit.c */

void ent_sim_receiver_init(sim_receiver *receiver, sim_client *client);
void ent_sim_receiver_fini(sim_receiver *receiver);
void ent_sim_receive(sim_receiver *receiver, const sim_packet *sent);
/* Whether a packet is part of a message too large for one. */
bool ent_sim_is_fragment(const ent_packet *packet);
/* Reports a held value as differing from what the server has had since `tick`. */
void ent_sim_fail_value(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias,
                        uint64_t tick, const char *problem);
sim_view ent_sim_held_view(const sim_receiver *receiver, const ent_entity *entity);
/* The replica holds what its callbacks told of, and defaults where it has been sent nothing. */
void ent_sim_audit_callbacks(const sim_receiver *receiver);
/* The replica equals its permitted view. Unless `is_at_rest`, volatile values may lag. */
void ent_sim_audit_view(const sim_receiver *receiver, bool is_at_rest);

/* moments.c */

/* After a packet has been applied. */
void ent_sim_judge_tick(sim_receiver *receiver);
/* When a value has come, and before the copy's `values` say so. */
void ent_sim_judge_moments(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias);

/* shadows.c */

void ent_sim_watch(sim_receiver *receiver);
void ent_sim_cast_shadows(simulation *sim, sim_copy *copy);
/* What the watchers have told of the entity is what it holds. */
void ent_sim_audit_shadows(const sim_receiver *receiver, const sim_actor *actor);
void ent_sim_free_shadows(sim_copy *copy, const sim_actor *actor);

/* processes.c */

/* Makes the links; and then gives a process its world and its cluster, whose context it is. */
void ent_sim_link_processes(simulation *sim);
void ent_sim_start_process(sim_process *at, ent_world_def world_def, ent_cluster_def def);
/* Both, for the second game, in which no link is ever meant to be given up. */
void ent_sim_start_processes(simulation *sim, const ent_world_def *def);
void ent_sim_stop_processes(simulation *sim);
void ent_sim_tick_processes(simulation *sim);
/* Delivers the packets that are due. Returns whether anything is still under way. */
bool ent_sim_exchange(simulation *sim);
/* Whether all that the process has said has been acknowledged. */
bool ent_sim_is_heard(const sim_process *at);
uint64_t ent_sim_cluster_settling_limit(const simulation *sim);

/* bodies.c and hooks.c */

/* What a process has of the actor. Either may be zero, which gives NULL. */
ent_entity *ent_sim_find(const simulation *sim, const sim_actor *actor, uint16_t process);
/* Its bodies, which without a cluster are its entity; NULL for one that cannot be written now. */
ent_entity *ent_sim_base(const simulation *sim, const sim_actor *actor);
ent_entity *ent_sim_cell(const simulation *sim, const sim_actor *actor);
/* Makes a base like the model's new entity. */
void ent_sim_create_base(simulation *sim, sim_actor *actor);
/* Makes one move: a migration, new ghosts, a timer, a new cell or the end of one. */
void ent_sim_cluster_action(simulation *sim, sim_actor *actor);
/* Now and then does that, or destroys: to the hook's own entity, or to another. */
void ent_sim_act_in_hook(const sim_process *at, sim_actor *actor);
/* Asks for its destruction, which may come later or be refused. */
void ent_sim_request_destroy(simulation *sim, sim_actor *actor);
/* A base whose cell has gone has only the saved values, so the game makes up the rest. */
void ent_sim_make_whole(simulation *sim, sim_actor *actor, ent_entity *base);
void ent_sim_advance_timers(sim_process *at);
/* The hooks of a cluster, and those of a process's world. */
ent_cluster_def ent_sim_cluster_hooks();
ent_status ent_sim_listen(sim_process *at);

/* payments.c */

/* The whole of the third game. */
void ent_sim_play_payments(simulation *sim, const ent_world_def *def, uint32_t ticks);

/* copies.c. Unless `is_at_rest`, copies may lag. */

/* Who has and who writes each entity. Returns whether any has yet to get where it is going. */
bool ent_sim_audit_places(simulation *sim, bool is_at_rest);
/* Its values and timers: in one process, and in all, where copies must also refuse a write. */
void ent_sim_audit_copy(simulation *sim, const sim_actor *actor, uint16_t process, bool is_at_rest);
void ent_sim_audit_actor(simulation *sim, const sim_actor *actor, bool is_at_rest);

/* following.c */

/* The process and the witness that build the client's view, and the real entity or the ghost that
 * they have of an actor. Zero while there is none, or it is not known. */
uint16_t ent_sim_view_process(const sim_client *client);
ent_witness *ent_sim_viewer(const sim_client *client);
ent_entity *ent_sim_viewed(const sim_client *client, const sim_actor *actor);
/* To be called when what the client owns is changed; after the processes' ticks; and when the base
 * has no packet left for it. */
void ent_sim_lose_view(sim_client *client);
void ent_sim_follow_tick(sim_client *client);
void ent_sim_note_drained(sim_client *client, bool is_at_rest);
/* To be called before its owner or its cell's place changes. */
void ent_sim_unsettle_owner(sim_actor *actor);
/* When no process has anything unacknowledged, just after their ticks. */
void ent_sim_note_calm(sim_client *client);
/* The process with a ghost of it for its owner's view, once all is at rest; or zero. */
uint16_t ent_sim_fed_process(const sim_actor *actor);
/* To be called in each hook; and again once a cell has arrived. */
void ent_sim_note_hook(const sim_process *at, sim_actor *actor);
void ent_sim_note_arrival(simulation *sim, const sim_actor *actor);
/* The most that the packet which the tap is reading may tell of the actor. */
sim_view ent_sim_allowed_view(sim_client *client, const sim_actor *actor, bool is_held_as_owned);

#endif
