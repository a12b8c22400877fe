/* What a database must supply to stand behind a store. Everything else is written once, in SQL that
 * SQLite and PostgreSQL share, and never goes on in a transaction after a statement has failed
 * without first rolling back to a savepoint. */
#ifndef ENT_STORE_BACKEND_H
#define ENT_STORE_BACKEND_H

#include <entdef/store.h>

#include "base/printf.h"

typedef enum ent_cell_kind {
    ENT_CELL_INTEGER,  /* number.i; also bools, and ids as their two's complement */
    ENT_CELL_UNSIGNED, /* number.u */
    ENT_CELL_FLOAT,    /* the bits of a double, in number.u; every one must come back */
    ENT_CELL_TEXT,     /* UTF-8 with no NUL; also enums and JSON */
    ENT_CELL_BYTES,
    ENT_CELL_KIND_COUNT
} ent_cell_kind;

typedef enum ent_cell_state {
    ENT_CELL_PRESENT,
    ENT_CELL_NULL,
    ENT_CELL_LIST,   /* a parameter whose `data` is `size` present cells of its kind */
    ENT_CELL_INVALID /* the database holds something that is not of the cell's kind */
} ent_cell_state;

/* One value on its way to or from a column. */
typedef struct ent_cell {
    uint8_t kind;  /* ent_cell_kind */
    uint8_t state; /* ent_cell_state */
    uint32_t size;
    union {
        ent_number number;
        const void *data; /* text that is read ends in a NUL */
    };
} ent_cell;

/* One run of a statement. */
typedef struct ent_sql_query {
    const ent_cell *parameters;
    uint32_t parameter_count;
    /* Filled for each row of the result, by the kinds that the caller put there. Text and bytes
     * hold until `on_row` returns. It may run other statements, and a failure ends the run. */
    ent_cell *columns;
    uint32_t column_count;
    ent_status (*on_row)(void *context, const ent_cell *columns); /* or NULL */
    void *context;
    uint64_t row_count;   /* set to how many rows it gave; with no columns, how many it changed */
    bool must_change_row; /* or else it fails with ENT_ERR_NOT_FOUND */
} ent_sql_query;

typedef struct ent_database ent_database;

/* A store's connections. */
typedef enum ent_connection_role {
    ENT_WRITER,
    ENT_READER, /* of the world's thread */
    ENT_LOADER  /* of ent_load_read. It may put off connecting until it is used */
} ent_connection_role;

/* A failure fills `error`. Its status is ENT_ERR_DUPLICATE, ENT_ERR_RANGE or ENT_ERR_LIMIT where
 * one row is at fault: for a unique index, any other constraint, and its size. It is
 * ENT_ERR_MALFORMED where a table or column is missing. */
struct ent_store_backend {
    /* These four decide the names of tables and columns, so they can never change. */
    uint32_t max_columns;
    uint32_t max_name_bytes;
    const char *reserved_prefix;         /* of the names of the database's own tables */
    const char *const *reserved_columns; /* ends in NULL; or NULL */

    const char *column_types[ENT_CELL_KIND_COUNT];
    uint32_t max_btree_key_bytes; /* what may be longer gets a hash index; zero for no limit */
    char parameter_mark;          /* what comes before a parameter's number */
    const char *begin_write;
    const char *begin_read; /* holds one snapshot */
    bool has_lists;         /* it takes an ENT_CELL_LIST in "= ANY(?)" */

    /* These ask about the table that the first ? in them names. This one counts its columns, those
     * called "@space", and the triggers that guard it against edits. */
    const char *count_parts;
    /* The lists give a kind, a name, SQL and any further code of each thing that an operator has
     * made on it. The SQL makes it again, in that order, on the table that a second ? names. */
    const char *list_additions;
    const char *list_views; /* with no second ?; NULL where a view finds its table by name */

    /* For a database that stores can share, and that refuses an edit to a loaded entity. Where it
     * is NULL, edits are logged instead, and `mute_guards` is called in each save's transaction. */
    const struct ent_sharing *sharing;
    ent_status (*mute_guards)(void *connection, ent_store_error *error);

    /* The location as a message may show it. NULL if all of it may be shown. */
    void (*describe)(const char *location, char *text, size_t size);
    /* The writer's connection is made first, with the defaults of `def` filled in. It refuses a
     * database that has tables but no entdef_state, keeps out the stores that it cannot share with,
     * and changes nothing. After a failure, a connection that is not NULL must still be closed. */
    ent_status (*connect_writer)(const ent_store_def *def, void **connection, bool *is_empty,
                                 ent_store_error *error);
    /* Called once the database is migrated. A reader must never wait for the writer. */
    ent_status (*connect_reader)(const ent_store_def *def, void *writer, ent_connection_role role,
                                 void **connection, ent_store_error *error);
    void (*disconnect)(void *connection);

    ent_status (*prepare)(void *connection, const char *sql, void **statement,
                          ent_store_error *error);
    /* The caller checks `must_change_row`. */
    ent_status (*run)(void *connection, void *statement, ent_sql_query *query,
                      ent_store_error *error);
    /* Both NULL where a statement costs no round trip. Within a transaction, `send` starts one
     * without waiting, and its failure comes from a later `send` or from `await`, which must come
     * before the next `run`. */
    ent_status (*send)(void *connection, void *statement, const ent_sql_query *query,
                       ent_store_error *error);
    ent_status (*await)(void *connection, ent_store_error *error);
    /* Likewise NULL. Outside a transaction, it starts a statement whose `run` is yet to come, so
     * that the server can work ahead. The runs must come in the same order, or `roll_back` in their
     * place. */
    ent_status (*foretell)(void *connection, void *statement, const ent_sql_query *query,
                           ent_store_error *error);
    void (*finalize)(void *connection, void *statement);
    /* Ends the transaction, if there is one still. */
    void (*roll_back)(void *connection);
};

/* Fills `error`, and returns `status`. An argument may be the message that is there. */
ent_status ent_store_fail(ent_store_error *error, ent_status status, const char *format, ...)
    ENT_PRINTF(3, 4);
/* Failures that read the same on every database. */
ent_status ent_store_fail_taken(ent_store_error *error);
ent_status ent_store_fail_revoked(ent_store_error *error);
ent_status ent_store_fail_foreign(ent_store_error *error);
ent_status ent_store_fail_damaged(ent_store_error *error, const char *table);
ent_status ent_store_fail_no_row(ent_store_error *error);

static inline ent_status ent_store_fail_memory(ent_store_error *error)
{
    ent_store_fail(error, ENT_ERR_MEMORY, "out of memory");
    return ENT_ERR_MEMORY;
}

#endif
