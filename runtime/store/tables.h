/* The statements that read and write the tables of entities. Values are always bound. */
#ifndef ENT_STORE_TABLES_H
#define ENT_STORE_TABLES_H

#include "row.h"

/* The most statements that a connection caches before updates go a field at a time. */
enum {
    ENT_MAX_CACHED_STATEMENTS = 1024
};

/* `version` is the schema's, and keeps the names of the indexes apart from earlier ones. */
ent_status ent_tables_create(ent_database *db, const ent_saved_layout *layout, uint64_t version);
ent_status ent_tables_index(ent_database *db, const ent_saved_layout *layout, uint64_t version);

/* The whole row, from `db->heap`. With ENT_OK, `*row` is NULL if the layout has no such entity. */
ent_status ent_tables_read(ent_database *db, const ent_catalog *catalog,
                           const ent_saved_layout *layout, ent_id id, ent_row **row);
/* Likewise its type alone. */
ent_status ent_tables_read_type(ent_database *db, const ent_catalog *catalog,
                                const ent_saved_layout *layout, ent_id id,
                                const ent_saved_type **type);

typedef struct ent_row_search {
    const ent_saved_layout *layout;
    const ent_saved_field *field; /* NULL for every row */
    ent_cell key;
    ent_status (*on_entity)(void *context, ent_id id, const char *type_name);
    void *context;
} ent_row_search;

ent_status ent_tables_search(ent_database *db, const ent_row_search *search);

/* `row` is whole. */
ent_status ent_tables_insert(ent_database *db, ent_id id, const ent_row *row);
ent_status ent_tables_delete(ent_database *db, const ent_saved_layout *layout, ent_id id);

typedef enum ent_row_update {
    ENT_UPDATE_ALL,
    ENT_UPDATE_ALL_BUT_UNIQUE,
    ENT_UPDATE_UNIQUE_TO_NULL /* frees the old values for other rows to take */
} ent_row_update;

/* Writes the row's fields. ENT_ERR_NOT_FOUND if the entity has no row. */
ent_status ent_tables_update(ent_database *db, ent_id id, const ent_row *row, ent_row_update what);

#endif
