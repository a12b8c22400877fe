/* One connection, with the memory and the statements of the one thread that is using it. */
#ifndef ENT_STORE_DATABASE_H
#define ENT_STORE_DATABASE_H

#include "base/arena.h"
#include "evolve/names.h"
#include "store/backend.h"

#include <entdef/json.h>

/* Text that grows. It keeps its first failure, so check once after many additions. */
typedef struct ent_text_builder {
    ent_heap *heap;
    ENT_ARRAY(char) chars; /* ends in a NUL, which is not counted */
    bool is_out_of_memory;
} ent_text_builder;

void ent_text_add(ent_text_builder *text, const char *format, ...) ENT_PRINTF(2, 3);

/* The first word of a statement's key. */
enum {
    ENT_STATEMENT_READ,
    ENT_STATEMENT_SEARCH,
    ENT_STATEMENT_INSERT,
    ENT_STATEMENT_UPDATE,
    ENT_STATEMENT_DELETE,
    ENT_STATEMENT_MERGE,
    ENT_STATEMENT_HOLD,
    ENT_STATEMENT_TURN_ROUND,
    ENT_STATEMENT_FIXED
};

/* What a cached statement is known by: at most one word for each column, and a few more. */
typedef struct ent_statement_key {
    const uint32_t *words;
    uint32_t count;
} ent_statement_key;

typedef struct ent_cached_statement {
    void *statement;
    ent_statement_key key;
} ent_cached_statement;

enum {
    ENT_RECENT_SHAPES = 256
};

struct ent_database {
    const ent_store_backend *backend;
    void *connection;
    bool is_sending;
    bool is_foretelling; /* statements are only started, and seem to give no rows */
    ent_heap heap;
    ent_store_error error;
    ent_text_builder sql; /* the statement that is being put together */
    ent_json_text json;
    ent_arena scratch; /* what the cells of one statement point to */
    ent_cell *cells;   /* these two have room for the widest table, and four more */
    uint32_t *key_words;
    ent_arena keys;
    ENT_ARRAY(ent_cached_statement) statements;
    ent_table statement_by_hash;
    uint32_t recent_shapes[ENT_RECENT_SHAPES]; /* hashes of updates that got no statement */
    ent_names names;
};

/* The caller then connects it. After a failure it must still be finished. */
ent_status ent_database_init(ent_database *db, const ent_store_backend *backend,
                             const ent_allocator *allocator);
void ent_database_fini(ent_database *db);

/* Adds to `db->sql`. Only names from a catalog go in, and these hold no quote. */
#define ENT_SQL(db, ...) ent_text_add(&(db)->sql, __VA_ARGS__)
/* Adds `before`, then the parameter with that number, counting from one. */
void ent_sql_parameter(ent_database *db, const char *before, uint32_t number);

/* Runs `db->sql` once, and empties it. `query` may be NULL. */
ent_status ent_database_run(ent_database *db, ent_sql_query *query);
ent_status ent_database_execute(ent_database *db, const char *sql);
/* Until the next await, statements may be sent without waiting. They must then give no rows, and
 * the failure of one may come from any later call. */
void ent_database_start_sending(ent_database *db);
ent_status ent_database_await(ent_database *db);
/* Ends the transaction, if there is one still, and leaves `db->error` as it is. */
void ent_database_roll_back(ent_database *db);

/* Starts a key in `db->key_words`, for that kind of statement about the thing at that address. */
static inline ent_statement_key ent_database_key(ent_database *db, uint32_t kind, const void *about)
{
    db->key_words[0] = kind;
    db->key_words[1] = (uint32_t)(uintptr_t)about;
    db->key_words[2] = (uint32_t)((uint64_t)(uintptr_t)about >> 32);
    return (ent_statement_key){db->key_words, 3};
}

uint64_t ent_statement_hash(ent_statement_key key);
/* The statement that was cached under `key`, or NULL. */
void *ent_database_cached(const ent_database *db, ent_statement_key key);
/* Runs `statement`. Where that is NULL, it first prepares `db->sql` and caches it under `key`. */
ent_status ent_database_run_cached(ent_database *db, void *statement, ent_statement_key key,
                                   ent_sql_query *query);
/* Runs a constant statement, which is cached by its address. Each ? in it is the next parameter. */
ent_status ent_database_run_fixed(ent_database *db, const char *sql, ent_sql_query *query);
/* A SELECT that ends in "WHERE column", and the values that the column may have. */
typedef struct ent_keyed_select {
    uint32_t kind; /* of statement; this and `about` stand for the SQL */
    const void *about;
    void (*compose)(ent_database *db, const void *context);
    const ent_cell *keys; /* present, and all different */
    uint32_t key_count;
} ent_keyed_select;

/* Runs it as few times as the database allows. `compose` gets the query's context. */
ent_status ent_database_select(ent_database *db, const ent_keyed_select *select,
                               ent_sql_query query);
/* No cached statement may be running. */
void ent_database_forget_statements(ent_database *db);

static inline ent_cell ent_integer_cell(uint64_t bits)
{
    return (ent_cell){.kind = ENT_CELL_INTEGER, .number.u = bits};
}

typedef ENT_ARRAY(ent_cell) ent_cell_array;

static inline ent_cell ent_list_cell(const ent_cell *items, uint32_t count)
{
    return (ent_cell){count ? items->kind : ENT_CELL_INTEGER, ENT_CELL_LIST, count, .data = items};
}

static inline ent_cell ent_text_cell(const char *text)
{
    return (ent_cell){.kind = ENT_CELL_TEXT, .size = (uint32_t)strlen(text), .data = text};
}

/* A cell's text for a look-up or a message, whatever the database held. */
static inline const char *ent_cell_text(const ent_cell *cell)
{
    return cell->state == ENT_CELL_PRESENT ? cell->data : "";
}

/* The same, to keep. NULL when out of memory. */
const char *ent_cell_copy_text(const ent_cell *cell, ent_arena *arena);

#endif
