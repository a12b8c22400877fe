/* Calls to methods. Each call that is accepted is noted once for every receiver that might get it,
 * and each handler that runs is judged against those notes. In a cluster, all are to or from
 * clients. */
#ifndef ENT_SIM_CALLS_H
#define ENT_SIM_CALLS_H

#include "simulation.h"

/* No two have the same actor, method, arguments and receiver, so a handler tells which it is. */
struct sim_call {
    const sim_actor *actor;
    const ent_method *method; /* the server's */
    uint64_t hash, tick;
    uint64_t barred_tick; /* from which it may no longer be sent */
    uint32_t caller, receiver;
    uint32_t bytes;
    uint32_t number; /* for `last_call`; or zero */
    uint64_t reply_hash, answered_tick;
    bool awaits_reply;
    bool is_for_all, is_owed;
    bool is_orphan; /* its entity has been destroyed since */
    bool has_run, has_reached_tap;
    bool has_changed_hands; /* its entity has, since, to or from its caller or receiver */
    bool was_allowed; /* in a cluster: its caller has owned or seen its entity since it was made */
};

/* Makes none or a few: on the server, or on a client. */
void ent_sim_make_calls(simulation *sim);
/* Handles every method: of a server's world, or of a replica. */
void ent_sim_handle_server_calls(simulation *sim, ent_world *world);
void ent_sim_handle_client_calls(sim_receiver *receiver);

/* What changes a client's right to calls. The first comes after ent_sim_look, the second before
 * the client stops or starts owning the actor, and the third just after an entity is destroyed,
 * while the model still has it in view. */
void ent_sim_calls_follow_view(sim_client *client);
void ent_sim_calls_note_owner(sim_client *client, const sim_actor *actor);
void ent_sim_calls_note_death(simulation *sim, const sim_actor *actor);

/* In a cluster, after each tick. A client's call runs some time after it was checked. */
void ent_sim_calls_follow_caller(sim_client *client);

/* At rest, every call that is owed has run. Forgets them all. */
void ent_sim_audit_calls(simulation *sim);

/* NULL for the server, and for one that has left. */
sim_client *ent_sim_client_numbered(simulation *sim, uint32_t number);
/* Gives `caller` the arguments in the form that a call takes, and returns what that does. */
typedef ent_status sim_caller(simulation *sim, const void *context, const void *const *arguments);
ent_status ent_sim_call_with(simulation *sim, sim_value arguments, sim_caller *caller,
                             const void *context);
uint64_t ent_sim_hash_unordered(sim_value value);
void ent_sim_fail_call(simulation *sim, ent_sim_verdict verdict, const sim_call *call,
                       const char *problem);

/* replies.c */

/* The call must be the next to be noted. */
ent_status ent_sim_ask(simulation *sim, const ent_entity *entity, uint32_t method,
                       const void *const *arguments);
/* These two are for a handler. */
void ent_sim_answer(simulation *sim, sim_call *call, const ent_call *handled);
void ent_sim_follow_number(simulation *sim, const sim_call *call, const ent_entity *cell);

#endif
