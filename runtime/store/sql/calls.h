/* entdef_calls: the calls to @persistent methods that have yet to run. ../README.md has its
 * columns. A call waits for an entity that has a row; or else, having come back, for a process. */
#ifndef ENT_STORE_SQL_CALLS_H
#define ENT_STORE_SQL_CALLS_H

#include "store/schema/catalog.h"

enum {
    ENT_RETURNED_AS_UNKNOWN = 1, /* its addressee has no row */
    ENT_RETURNED_AS_FATAL        /* too many cells were lost while they had it */
};

typedef struct ent_call_row {
    uint64_t number;
    uint64_t place;   /* among those for one addressee; only in a row that has been read */
    ent_id addressee; /* the target; or the sender, or a process's address */
    ent_id target, sender;
    uint16_t type, method;
    bool is_from_cell;
    uint8_t returned; /* zero, or why it has come back */
    uint32_t size;
    const uint8_t *arguments; /* as a queued call has them, with no trailer */
} ent_call_row;

typedef ENT_ARRAY(ent_call_row) ent_call_rows;

/* A database, with what is needed to read and write the table. */
typedef struct ent_call_table {
    ent_database *db;
    const ent_catalog *catalog;
    ent_id process_address;
} ent_call_table;

/* In the transaction that opens the database. It makes the table if the schema needs one, refuses
 * a call that the schema cannot take, and turns round those whose addressee has gone. */
ent_status ent_call_table_open(const ent_call_table *table, bool *exists);

/* Inserting a call again does nothing. */
ent_status ent_call_table_insert(const ent_call_table *table, const ent_call_row *row);
/* It stays if it has been turned round since it was read. */
ent_status ent_call_table_delete(const ent_call_table *table, const ent_call_row *row);
/* Turns round the calls for that id, unless it has a row. */
ent_status ent_call_table_turn_round(const ent_call_table *table, ent_id addressee);
/* Adds the calls for those ids, and sorts all by addressee and then in their order. Their arguments
 * are in `arena`. A call that the schema cannot take is left where it is. */
ent_status ent_call_table_read(const ent_call_table *table, const ent_cell *ids, uint32_t count,
                               ent_arena *arena, ent_call_rows *rows);

#endif
