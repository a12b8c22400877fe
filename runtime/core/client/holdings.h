/* Which of each entity's fields a client holds, and the resetting of those whose group it has left.
 */
#ifndef ENT_HOLDINGS_H
#define ENT_HOLDINGS_H

#include "schema_adapter.h"

/* A mask for each entity that the game is shown, by its slot and in its schema. */
typedef struct ent_holdings {
    ent_heap *heap;
    ENT_ARRAY(uint64_t) masks;
    uint32_t words; /* of each: as many as any type needs */
} ent_holdings;

ent_holdings ent_holdings_for(ent_world *shown);
void ent_holdings_fini(ent_holdings *holdings);
/* For a draft. False when out of memory. */
bool ent_holdings_reserve(ent_holdings *holdings, const ent_entity *shown);

static inline uint64_t *ent_holdings_of(const ent_holdings *holdings, const ent_entity *shown)
{
    return holdings->masks.items + (size_t)shown->slot * holdings->words;
}

/* Follows the view's events, once they are committed. `adapter` may be NULL. After ENT_ERR_MEMORY a
 * field has not been reset, so the replica must stop. */
ent_status ent_holdings_follow(ent_holdings *holdings, ent_view_state *view,
                               const ent_schema_adapter *adapter);
/* Whether the server sends the changes to that property of the shown twin. */
bool ent_is_being_sent(const ent_view_state *view, const ent_schema_adapter *adapter,
                       const ent_entity *held, uint32_t alias);

#endif
