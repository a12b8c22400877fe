/* entdef_refused: the changes that an entity's own table would not take. They are written in the
 * same transaction as the rest of their save, so that no save is on the disk by half. */
#ifndef ENT_STORE_SQL_REFUSED_H
#define ENT_STORE_SQL_REFUSED_H

#include "store/row.h"

/* One entity's changes, as they are read back. */
typedef struct ent_refused {
    ent_id id;
    ent_row *row; /* whole, with the changes in it, from `db->heap`; NULL if it is deleted */
    const ent_saved_type *type;
    bool deletes, inserts;
    uint64_t changed[ENT_MAX_MASK_WORDS];
} ent_refused;

/* In the transaction that opens the database. */
ent_status ent_refused_create_table(ent_database *db);
/* Before a migration: ENT_ERR_STATE, naming one, if the table has any. */
ent_status ent_refused_check_none(ent_database *db);

/* `row` has the fields that have changed, or is NULL. */
ent_status ent_refused_put(ent_database *db, ent_id id, const ent_saved_type *type,
                           const ent_row *row, bool deletes, bool inserts);
ent_status ent_refused_delete(ent_database *db, ent_id id);

/* `query` gets each id once, in its one column. */
ent_status ent_refused_list(ent_database *db, ent_sql_query *query);
/* `refused` is zeroed but for its id. The caller frees the row, even after a failure. */
ent_status ent_refused_read(ent_database *db, const ent_catalog *catalog, ent_refused *refused);

#endif
