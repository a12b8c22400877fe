/* Calls to methods. Each call that is accepted is noted once for every receiver that might get it,
 * and each handler that runs is judged against those notes. In a cluster, all are to or from
 * clients. */
#ifndef ENT_SIM_CALLS_H
#define ENT_SIM_CALLS_H

#include "simulation.h"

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

#endif
