/* One run of the simulator. Each tick goes:
 *
 *   play     random changes to entities and witnesses     play.c, movement.c, steering.c
 *   record   what the server now holds                    truth.c
 *   tick     the runtime's part
 *   sight    who may see whom, by brute force             sight.c
 *   carry    each packet to the tap, then over the link   clients.c, link.c
 *   judge    what arrives, and what each replica holds    arrivals.c, audit.c
 *
 * A client's tap is a second replica that gets every packet at once and whose answers are thrown
 * away. It shows what was sent, whatever the link then loses. */
#ifndef ENT_SIM_SIMULATION_H
#define ENT_SIM_SIMULATION_H

#include <entdef/entdef.h>

#include "link.h"
#include "values.h"

#define SIM_PICK(random, array) ((array)[ent_random_below(random, SIM_COUNT_OF(array))])

enum {
    SIM_MAX_CLIENTS = 6,
    SIM_NOT_GIVEN = -3, /* a level: neither shown, hidden nor listed */
    SIM_MAX_VOLATILE_LANES = 4
};

/* What a seed picks for the whole run. Chances are for each tick. */
typedef struct sim_scenario {
    uint32_t client_count, entity_count, space_count, round_count, worker_count;
    uint32_t edit_count; /* the most in a tick */
    uint32_t fill_percent, moving_percent, churn_percent, steering_percent;
    double reach;          /* near the largest radius of the schema's levels */
    double origin, extent; /* the field's centre, and half its side */
    float grid_size;
    ent_id first_id;
    bool is_crowded; /* more than 255 are meant to be in view */
    bool no_simd, counts_traffic;
} sim_scenario;

/* What the simulator works out once about an entity type. */
typedef struct sim_cast {
    const ent_entity_type *type;
    const ent_entity_type *client_type; /* or NULL */
    const ent_property *position;       /* or NULL */
    const ent_property **visible;       /* the server's, by aliasID */
    uint32_t visible_count;
    bool is_seen_by_others;
} sim_cast;

/* A value that a property had from `tick` on. */
typedef struct sim_fact {
    sim_digest digest; /* as clients must get it */
    uint64_t tick;
    size_t previous;                      /* the fact before it; zero for none */
    double lanes[SIM_MAX_VOLATILE_LANES]; /* of a volatile value, exactly */
} sim_fact;

typedef enum sim_gait {
    SIM_RESTING,
    SIM_WALKING,
    SIM_RUNNING,
    SIM_TREMBLING
} sim_gait;

/* An entity id. It outlives its entity, and may be restored as the same type. */
typedef struct sim_actor {
    const sim_cast *cast;
    ent_entity *entity; /* NULL while destroyed */
    size_t *facts;      /* the latest for each aliasID */
    uint32_t space;
    double x, z; /* as of this tick; x is NaN when it has no place */
    sim_gait gait;
    double heading[3];
} sim_actor;

typedef struct sim_view {
    int8_t level; /* or ENT_LEVEL_UNSEEN */
    bool is_owned;
} sim_view;

/* One actor, as the model has it for one client. */
typedef struct sim_regard {
    sim_view now;
    sim_view built;       /* at the last tick that built packets for the client */
    int8_t shown, listed; /* levels; hidden is ENT_LEVEL_UNSEEN */
} sim_regard;

typedef struct sim_held {
    uint64_t hash;
    uint64_t serial; /* of the packet that brought it; zero while it is the client's default */
} sim_held;

/* One actor, as a replica's callbacks have told of it. */
typedef struct sim_copy {
    ent_entity *entity; /* or NULL */
    sim_held *values;   /* by aliasID */
    int level;
} sim_copy;

typedef struct sim_receiver {
    struct sim_client *client;
    ent_replica *replica;
    sim_copy *copies; /* by actor */
    size_t copy_count;
    const sim_parcel *parcel; /* that it is receiving */
    uint32_t next_note;
} sim_receiver;

typedef struct sim_client {
    struct simulation *sim;
    uint32_t number; /* zero while this place is free */
    ent_witness *witness;
    ent_witness_def def; /* with the present radius and budget */
    sim_actor *owned;
    ent_viewpoint viewpoint;
    bool has_viewpoint, is_bridged, is_playing;
    sim_regard *regards; /* by actor */
    sim_receiver tap, real;
    sim_link down, up;

    uint32_t stall_percent, stall_ticks; /* for which the caller leaves packets untaken */
    uint64_t built_count, taken_count;
    uint64_t built_tick, built_bytes;
    uint32_t built_budget;
    bool is_prompt; /* nothing could hold this tick's news back from the tap */
} sim_client;

typedef struct simulation {
    ent_sim_def def;
    ent_sim_report *report;
    ent_random random;
    ent_random pool_random; /* apart, so that the number of workers changes nothing else */
    sim_scenario scenario;
    ent_schema other_version; /* the client's schema under another fingerprint */
    ent_allocator allocator;
    size_t held_bytes;
    ent_world *world;
    uint64_t tick;
    sim_digest wire;

    sim_cast *casts; /* by type index */
    sim_actor *actors;
    uint32_t actor_count, actor_limit;
    uint32_t hot_actor, hot_bit; /* edited again and again */
    sim_client clients[SIM_MAX_CLIENTS];
    sim_fact *facts;
    size_t fact_count, fact_capacity;
    sim_note *notes; /* of the packet that a tap is receiving */
    size_t note_count, note_capacity;
} simulation;

static inline bool sim_has_failed(const simulation *sim)
{
    return sim->report->verdict != ENT_SIM_PASSED;
}

static inline uint32_t sim_index(const simulation *sim, const sim_actor *actor)
{
    return (uint32_t)(actor - sim->actors);
}

static inline uint32_t sim_bit(const sim_cast *cast, const ent_property *property)
{
    return (uint32_t)(property - cast->type->layout->properties);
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

/* scenario.c */

void ent_sim_study_schema(simulation *sim);
void ent_sim_choose_scenario(simulation *sim);
void ent_sim_choose_connection(sim_client *client);
void ent_sim_choose_radius(simulation *sim, ent_witness_def *def);
uint32_t ent_sim_choose_budget(simulation *sim);

/* play.c, movement.c and steering.c */

void ent_sim_populate(simulation *sim);
void ent_sim_play(simulation *sim);
/* A live one, or now and then NULL. */
sim_actor *ent_sim_any_actor(simulation *sim);
double ent_sim_any_coordinate(simulation *sim);
uint32_t ent_sim_any_space(simulation *sim);
void ent_sim_place_actor(simulation *sim, sim_actor *actor);
void ent_sim_move(simulation *sim, sim_actor *actor);
/* Gives a client that has just joined somewhere to look from. */
void ent_sim_seat(sim_client *client);
void ent_sim_steer(sim_client *client);

/* truth.c */

/* To be called after every write to a property, and for each of a new entity's. */
void ent_sim_record(simulation *sim, sim_actor *actor, const ent_property *property);
/* The value that a property had when `tick` ended. */
const sim_fact *ent_sim_fact_at(const simulation *sim, const sim_actor *actor, uint32_t alias,
                                uint64_t tick);
/* Whether the hash is of that fact; or, for a volatile property, of an earlier one within its
 * threshold; or, with `may_be_old`, of any earlier one. */
bool ent_sim_is_true(const simulation *sim, const ent_property *property, const sim_fact *fact,
                     uint64_t hash, bool may_be_old);

/* sight.c */

/* Where the client looks from; x is NaN for nowhere. */
ent_viewpoint ent_sim_eye(const sim_client *client);
/* Brings the model up to this tick, and checks the witness against it. */
void ent_sim_look(sim_client *client);
bool ent_sim_may_see(const sim_cast *cast, sim_view view, const ent_property *property);
void ent_sim_fail_view(simulation *sim, ent_sim_verdict verdict, sim_place place,
                       const char *problem, sim_view expected, sim_view found);

/* clients.c */

void ent_sim_join(simulation *sim, sim_client *client);
void ent_sim_leave(sim_client *client);
/* A client's part of a tick, after the world's. Returns whether anything is still under way. */
bool ent_sim_carry(sim_client *client);

/* arrivals.c and audit.c */

void ent_sim_receiver_init(sim_receiver *receiver, sim_client *client);
void ent_sim_receiver_fini(sim_receiver *receiver);
void ent_sim_receive(sim_receiver *receiver, const sim_parcel *parcel);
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

#endif
