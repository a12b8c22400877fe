/* The store's own tables: the format, the next ids, and every schema that has been used. */
#ifndef ENT_STORE_STATE_H
#define ENT_STORE_STATE_H

#include "catalog.h"
#include "store/sharing.h"

/* A database holds a next id that is this far ahead of the world's, until it is closed. So a crash
 * skips ids, rather than giving out again those made since the last save. */
#define ENT_ID_LEASE (UINT64_C(1) << 24)

/* The top 16 bits of an id name its process, and each process counts apart. */
#define ENT_ID_PROCESS_SHIFT 48

static inline ent_id ent_id_last_of_process(ent_id id)
{
    return id | UINT64_MAX >> (64 - ENT_ID_PROCESS_SHIFT);
}

static inline ent_id ent_id_leased(ent_id next_id)
{
    ent_id last = ent_id_last_of_process(next_id);
    return last - next_id > ENT_ID_LEASE ? next_id + ENT_ID_LEASE : last;
}

/* Makes the database fit the catalog, in one transaction. Raises the world's next id above every id
 * that the database has known, and reserves some from there. A shared database is joined. */
ent_status ent_state_open(ent_database *db, ent_catalog *catalog, bool is_empty, ent_world *world,
                          ent_lease_turn *turn);
ent_status ent_state_set_next_id(ent_database *db, ent_id next_id);

/* The text of a recorded schema, in `arena`. */
ent_status ent_state_read_schema(ent_database *db, uint64_t version, ent_arena *arena,
                                 const char **text);

#endif
