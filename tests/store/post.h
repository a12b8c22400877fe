/* A game whose calls carry gold, for the tests of @persistent methods. */
#ifndef POST_H
#define POST_H

#include "vault.h"

#define POST_FIELDS "gold: u32 = 100 @persistent, notes: str @persistent,"
#define POST_SCHEMA \
    "@entity Account { " POST_FIELDS " @method pay(gold: u32, note: str) @cell @persistent }"

/* The vault must be open. A payment adds its gold and its note; one that comes back adds its gold
 * and a "!". What comes back to no sender is counted in `unclaimed`. */
void post_listen(vault *db, uint32_t *unclaimed);
/* `payer` may be NULL. */
void post_pay(vault *db, ent_entity *payer, ent_id payee, uint32_t gold, const char *note);

#endif
