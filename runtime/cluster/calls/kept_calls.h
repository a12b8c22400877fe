/* Makes a call to a cell take effect once, as far as its @persistent fields show.
 *
 * The base keeps a copy of each call that is on its way to the cell. The cell says that it has run
 * one in the same batch as the writes that came of it. So when a cell is lost, its base holds just
 * the calls that its own fields do not show, and has them run again.
 *
 * A call that is made beside the cell does not pass the base. If it has yet to run when a batch is
 * sealed, the base is sent a copy. */
#ifndef ENT_KEPT_CALLS_H
#define ENT_KEPT_CALLS_H

#include "cluster/cluster.h"

/* ---- At the base ---- */

bool ent_kept_calls_have_room(const ent_cluster *cluster);
/* ent_cluster_put_call for a call that goes to the cell, of which it keeps a copy if need be. */
void ent_kept_calls_put(ent_cluster *cluster, ent_cluster_entity *tracked,
                        const ent_pending_call *pending, const uint8_t *arguments);
/* Takes those that wait in that process as made anew; with zero, those that were with the cell. */
void ent_kept_calls_repeat(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t holder);
/* The cell has been lost. A call that may be what keeps killing it goes back to its sender. */
void ent_kept_calls_strike(ent_cluster *cluster, ent_cluster_entity *tracked);
/* For a kept call that a target has given back, since the cell has not come. */
void ent_kept_calls_take_back(ent_cluster *cluster, const ent_message *message, uint64_t number);
/* The cell is going to that process, so what waits there is with the cell, behind all others. */
void ent_kept_calls_follow(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process);
/* Sends them all back to their senders. */
void ent_kept_calls_forget(ent_cluster *cluster, ent_cluster_entity *tracked);
ent_message_handler ent_cluster_on_keep, ent_cluster_on_ran;

/* ---- At the cell ---- */

/* For a call in a queue, whose envelope it changes. */
void ent_kept_calls_report(ent_cluster *cluster, const ent_cluster_entity *tracked,
                           ent_pending_call *pending);
/* For those that wait in the world. */
void ent_kept_calls_report_all(ent_cluster *cluster);
void ent_kept_calls_settle(ent_cluster_hooks *hooks, ent_id id, uint64_t number);

#endif
