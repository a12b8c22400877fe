/* Keeps a call together with its sender's writes.
 *
 * A cell's writes count once its base has them. So its call to an entity of another base goes by
 * way of its own, in the same batch as those writes. So does a call to a @persistent method, which
 * the store of that base then takes. */
#ifndef ENT_POSTING_H
#define ENT_POSTING_H

#include "cluster/cluster.h"

/* Fills in `cluster->has_saved_fields`. False when out of memory. */
bool ent_posting_init(ent_cluster *cluster);
void ent_posting_fini(ent_cluster *cluster);
ent_status ent_cluster_post(ent_cluster_hooks *hooks, const ent_entity *entity,
                            const ent_pending_call *pending, uint8_t *arguments,
                            ent_call_taker *taker);
/* For a call from another process. Returns whether the store has taken it, or it has gone back. */
bool ent_posting_save(ent_cluster *cluster, const ent_pending_call *pending,
                      const uint8_t *arguments);
/* Sends back the calls that a link is about to lose. */
void ent_posting_lose(ent_cluster *cluster, const ent_link *link);

#endif
