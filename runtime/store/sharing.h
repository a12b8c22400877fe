/* What a database supplies so that several stores can share it.
 *
 * A store holds each entity that it has in memory, and its holds last as long as its lease. Another
 * store may revoke a lease that has run out, and every save first proves that its own stands. A
 * database that crashes, or goes back to an earlier state, has lost the holds. Each store then
 * begins a new epoch, in which it takes them again, and until then nobody gets a new one. */
#ifndef ENT_STORE_SHARING_H
#define ENT_STORE_SHARING_H

#include "sql/database.h"

/* One save's or load's dealings with the lease. Its arrays are from its database's heap. */
typedef struct ent_lease_turn {
    uint64_t epoch;
    uint64_t serial;    /* counts the store's turns. A hold has that of the last to take it */
    uint64_t last_save; /* that of the last save that was confirmed */
    bool must_rejoin, must_renew;
    uint64_t sweep_serial; /* zero, or the last whose holds go unless they are in `held` */
    ent_cell_array held;   /* ids, for rejoining and sweeping */

    /* What it has learnt. */
    bool is_lost;    /* the epoch is over, and the call that found that has failed */
    bool is_revoked; /* a call has failed with ENT_ERR_STATE, which means nothing else */
    bool has_rejoined, has_swept;
    uint64_t expires_ms;       /* by `now_ms`; zero unless it has renewed the lease */
    ENT_ARRAY(uint16_t) bases; /* with that, the processes whose leases are running */
} ent_lease_turn;

/* `status` is ENT_OK if the store now holds it, ENT_ERR_ELSEWHERE with the process that does,
 * ENT_ERR_IO with one that may, or ENT_ERR_STALE if it is worth asking again. */
typedef void ent_hold_hook(void *context, ent_id id, ent_status status, uint16_t process);

typedef struct ent_hold_query {
    const char *table;
    ent_cell ids;
    /* The server then does half the work. If any is held already, it takes none, and the result is
     * ENT_ERR_DUPLICATE. */
    bool expects_free;
    ent_hold_hook *tell;
    void *context;
} ent_hold_query;

typedef struct ent_sharing {
    uint64_t (*now_ms)(); /* never goes back */

    /* In the transaction that opens the database. */
    ent_status (*create_tables)(ent_database *db);
    ent_status (*guard)(ent_database *db, const char *table);
    /* Before a migration: ENT_ERR_STATE, naming one, if other stores have it open. */
    ent_status (*exclude_others)(ent_database *db);
    ent_status (*join)(ent_database *db, ent_lease_turn *turn);

    /* In a save's transaction. The first two come before the others. */
    /* The serial of the last that took effect, whether or not that was confirmed. */
    ent_status (*read_last_save)(ent_database *db, uint64_t *serial);
    ent_status (*fence)(ent_database *db, ent_lease_turn *turn);
    /* Keeps other stores from doing the same until the transaction ends. */
    ent_status (*lock_unique_values)(ent_database *db);
    ent_status (*hold_new)(ent_database *db, const ent_lease_turn *turn, ent_cell ids);

    /* Outside a transaction. */
    ent_status (*rejoin)(ent_database *db, ent_lease_turn *turn);
    ent_status (*renew)(ent_database *db, ent_lease_turn *turn);
    /* One statement, which tells of each of the ids that the table has: ENT_OK or ENT_ERR_STALE. */
    ent_status (*hold)(ent_database *db, const ent_lease_turn *turn, const ent_hold_query *wanted);
    /* For the second kind: clears away what it can for the next try, and tells of the rest. */
    ent_status (*look_into_misses)(ent_database *db, ent_lease_turn *turn, ent_cell ids,
                                   ent_hold_hook *tell, void *context);
    /* As ent_refused_list, for those that this turn or no running store holds. */
    ent_status (*list_refused)(ent_database *db, const ent_lease_turn *turn, ent_sql_query *query);
    /* A hold that a later turn has taken stays. */
    ent_status (*release)(ent_database *db, const ent_lease_turn *turn, ent_cell ids);
    ent_status (*sweep)(ent_database *db, const ent_lease_turn *turn);
    /* Gives up the lease, if the server is in reach. */
    void (*leave)(ent_database *db);
} ent_sharing;

#endif
