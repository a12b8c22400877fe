/* A world's calls: those that wait in it, and the ways in which they leave and enter it. */
#ifndef ENT_CALL_H
#define ENT_CALL_H

#include "call_queue.h"

/* Where calls leave a world and enter it: its witnesses, or its replica. */
typedef struct ent_call_transport {
    /* The letter names its type and method by alias. */
    ent_status (*send)(void *context, ent_entity *entity, ent_queued_call letter,
                       const uint8_t *arguments);
    ent_status (*deliver)(void *context);
    ent_witness *(*witness_of)(const ent_entity *entity);
    /* Numbers that witness's spell as its owner, the same in every process. Zero with no owner. */
    uint32_t (*owner_epoch_of)(const ent_entity *entity);
    void *context;
} ent_call_transport;

/* Hands a call to the witnesses, or to the replica. The letter names its method by index. */
ent_status ent_send_out(ent_entity *entity, ent_queued_call letter, const uint8_t *arguments);
/* Has a call to the entity's owner, unless it has one already, name the owner of this moment.
 * ENT_ERR_NOT_FOUND if the base is here, and so it is certain that there is none. */
ent_status ent_address_owner(const ent_entity *entity, ent_queued_call *letter);
/* Takes a checked call from another process, whose body is here. No limit refuses it. */
ent_status ent_world_accept_call(ent_world *world, ent_queued_call letter,
                                 const uint8_t *arguments);
/* Routes the waiting calls whose bodies are not here, without waiting for their delivery. */
void ent_world_route_all(ent_world *world);
/* The method that a letter names in that schema, or NULL. */
const ent_method *ent_call_method(const ent_schema *schema, const ent_queued_call *letter);
/* Delivers the first letter of a queue, which it pops before any of the game's code runs and does
 * not touch afterwards. After ENT_ERR_MEMORY the letter is still there. */
ent_status ent_deliver_first(ent_world *world, ent_call_queue *queue, ent_witness *witness);

#endif
