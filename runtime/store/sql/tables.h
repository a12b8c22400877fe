/* The statements that make, read and write the tables of entities. Values are always bound. */
#ifndef ENT_STORE_TABLES_H
#define ENT_STORE_TABLES_H

#include "store/row.h"

/* ---- tables.c ---- */

/* `version` is the schema's, and keeps the names of the indexes apart from earlier ones. */
ent_status ent_tables_create(ent_database *db, const ent_saved_layout *layout, uint64_t version);
ent_status ent_tables_index(ent_database *db, const ent_saved_layout *layout, uint64_t version);

/* What a table has in the database, whatever the catalog says. */
typedef struct ent_table_parts {
    uint64_t column_count;
    bool has_space, has_guard;
} ent_table_parts;

ent_status ent_tables_inspect(ent_database *db, const ent_saved_table *table,
                              ent_table_parts *parts);
/* Gives them the space and the guard against edits, where they lack those. */
ent_status ent_tables_complete(ent_database *db, const ent_saved_layout *layout);

/* Adds ", column" to `db->sql` for each that follows the head, with the space last. */
void ent_sql_columns(ent_database *db, const ent_saved_layout *layout,
                     const ent_saved_table *table);

/* ---- selects.c ---- */

/* What has been read of one entity. */
typedef struct ent_row_read {
    ent_row *row;         /* whole, from `db->heap`; NULL if there is none, or it has a fault */
    const char *fault;    /* what is wrong with it; or NULL */
    uint32_t table_count; /* of those that had a row for it */
} ent_row_read;

typedef struct ent_row_batch {
    const ent_catalog *catalog;
    const ent_saved_layout *layout;
    const ent_cell *ids;
    uint32_t count;
    /* Where the read of one of those goes, or NULL to skip it. It starts zeroed, and the caller
     * frees its row. */
    ent_row_read *(*read_of)(void *context, ent_id id);
    void *context;
    ent_arena *arena; /* for faults */
} ent_row_batch;

ent_status ent_tables_read_batch(ent_database *db, const ent_row_batch *batch);
/* One whole row. With ENT_OK, `*row` is NULL if the layout has no such entity. */
ent_status ent_tables_read(ent_database *db, const ent_catalog *catalog,
                           const ent_saved_layout *layout, ent_id id, ent_row **row);

/* With no `keys`, for every row. Otherwise for those with one of them in `field`, or with that NULL
 * as their id. */
typedef struct ent_row_search {
    const ent_saved_layout *layout;
    const ent_saved_field *field;
    const ent_cell *keys;
    uint32_t key_count;
    ent_status (*on_entity)(void *context, ent_id id, const char *type_name, const ent_cell *key);
    void *context;
} ent_row_search;

ent_status ent_tables_search(ent_database *db, const ent_row_search *search);

/* ---- writes.c ---- */

/* The most statements that a connection caches before it stops making them for updates. */
enum {
    ENT_MAX_CACHED_STATEMENTS = 1024
};

/* `row` is whole. */
ent_status ent_tables_insert(ent_database *db, ent_id id, const ent_row *row);
ent_status ent_tables_delete(ent_database *db, const ent_saved_layout *layout, ent_id id);

typedef enum ent_row_update {
    ENT_UPDATE_ALL,
    ENT_UPDATE_UNIQUE_TO_NULL /* frees the old values for other rows to take */
} ent_row_update;

/* Writes the fields that are not withheld. ENT_ERR_NOT_FOUND if the entity has no row. */
ent_status ent_tables_update(ent_database *db, ent_id id, const ent_row *row, ent_row_update what);

#endif
