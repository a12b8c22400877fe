/* Finds the base of an entity that is not here, where bases share a database and any may have it.
 *
 * A base knows the others from its store, and tells each process that it has a link to. The first
 * call to an id waits while all of them are asked, with the process that made the id. The answer is
 * remembered until that base says that the entity has gone. */
#ifndef ENT_LOCATOR_H
#define ENT_LOCATOR_H

#include "cluster/cluster.h"

/* NULL when out of memory. */
ent_locator *ent_locator_create(ent_heap *heap);
void ent_locator_destroy(ent_cluster *cluster);

/* Whether the base of an id cannot be told from the id. */
bool ent_locator_is_needed(ent_cluster *cluster, ent_id id);
/* Zero if it is not known. */
uint16_t ent_locator_base_of(const ent_cluster *cluster, ent_id id);
/* Another than this process; or zero. */
uint16_t ent_locator_any_base(const ent_cluster *cluster);
bool ent_locator_is_searching(const ent_cluster *cluster, ent_id id);
/* Holds the call until its entity has been found, or has not. */
void ent_locator_take(ent_cluster *cluster, const ent_pending_call *pending,
                      const uint8_t *arguments);

/* In each tick's play, and at its end. */
void ent_locator_play(ent_cluster *cluster);
void ent_locator_end_tick(ent_cluster *cluster, ent_entity *const *changes, size_t count);
void ent_locator_lose(ent_cluster *cluster, uint16_t process);
ent_message_handler ent_cluster_on_bases, ent_cluster_on_where, ent_cluster_on_whereabouts;

#endif
