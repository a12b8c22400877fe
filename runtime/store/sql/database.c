/* Puts statements together, runs them, and caches those that come again. */
#include "database.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SPARE_COLUMNS = 4,
    MOST_KEYS = 2048 /* in one run, so that no result is huge */
};

void ent_text_add(ent_text_builder *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    if (!ENT_RESERVE_MORE(text->heap, &text->chars, size + 1)) {
        text->is_out_of_memory = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(text->chars.items + text->chars.count, size + 1, format, arguments);
    va_end(arguments);
    text->chars.count += (uint32_t)size;
}

static size_t column_room(const ent_database *db)
{
    return (size_t)db->backend->max_columns + SPARE_COLUMNS;
}

ent_status ent_database_init(ent_database *db, const ent_store_backend *backend,
                             const ent_allocator *allocator)
{
    *db = (ent_database){.backend = backend};
    ent_heap_init(&db->heap, allocator);
    db->json.allocator = *allocator;
    db->names.heap = db->sql.heap = db->scratch.heap = db->keys.heap = &db->heap;
    db->cells = ent_heap_alloc(&db->heap, column_room(db) * sizeof *db->cells);
    db->key_words = ent_heap_alloc(&db->heap, column_room(db) * sizeof *db->key_words);
    return db->cells && db->key_words ? ENT_OK : ent_store_fail_memory(&db->error);
}

void ent_database_fini(ent_database *db)
{
    if (!db->backend)
        return;
    ent_database_forget_statements(db);
    if (db->connection)
        db->backend->disconnect(db->connection);
    ent_names_clear(&db->names);
    ent_arena_clear(&db->scratch);
    ent_json_text_fini(&db->json);
    ENT_RELEASE(&db->heap, &db->sql.chars);
    ent_heap_free(&db->heap, db->cells, column_room(db) * sizeof *db->cells);
    ent_heap_free(&db->heap, db->key_words, column_room(db) * sizeof *db->key_words);
    ent_heap_fini(&db->heap);
}

void ent_sql_parameter(ent_database *db, const char *before, uint32_t number)
{
    ENT_SQL(db, "%s%c%lu", before, db->backend->parameter_mark, (unsigned long)number);
}

static ent_status prepare(ent_database *db, void **statement)
{
    ent_status status =
        db->sql.is_out_of_memory
            ? ent_store_fail_memory(&db->error)
            : db->backend->prepare(db->connection, db->sql.chars.items, statement, &db->error);
    db->sql.chars.count = 0;
    db->sql.is_out_of_memory = false;
    return status;
}

static ent_status run(ent_database *db, void *statement, ent_sql_query *query)
{
    ent_sql_query nothing = {};
    query = query ? query : &nothing;
    if (db->is_foretelling)
        return db->backend->foretell(db->connection, statement, query, &db->error);
    if (db->is_sending)
        return db->backend->send(db->connection, statement, query, &db->error);
    ent_status status = db->backend->run(db->connection, statement, query, &db->error);
    if (!status && query->must_change_row && !query->row_count)
        return ent_store_fail_no_row(&db->error);
    return status;
}

ent_status ent_database_run(ent_database *db, ent_sql_query *query)
{
    void *statement = nullptr;
    ent_status status = prepare(db, &statement);
    if (status)
        return status;
    status = run(db, statement, query);
    db->backend->finalize(db->connection, statement);
    return status;
}

ent_status ent_database_execute(ent_database *db, const char *sql)
{
    ENT_SQL(db, "%s", sql);
    return ent_database_run(db, nullptr);
}

void ent_database_start_sending(ent_database *db)
{
    db->is_sending = db->backend->send != nullptr;
}

ent_status ent_database_await(ent_database *db)
{
    bool was_sending = db->is_sending;
    db->is_sending = false;
    return was_sending ? db->backend->await(db->connection, &db->error) : ENT_OK;
}

void ent_database_roll_back(ent_database *db)
{
    db->is_sending = db->is_foretelling = false;
    db->backend->roll_back(db->connection);
}

const char *ent_cell_copy_text(const ent_cell *cell, ent_arena *arena)
{
    size_t size = strlen(ent_cell_text(cell)) + 1;
    char *text = ent_arena_alloc(arena, size);
    return text ? memcpy(text, ent_cell_text(cell), size) : nullptr;
}

uint64_t ent_statement_hash(ent_statement_key key)
{
    uint64_t hash = ENT_HASH_START;
    for (uint32_t i = 0; i < key.count; i++)
        hash = ent_hash_step(hash, key.words[i]);
    return hash;
}

/* The key's statement, or NULL. `hash` is where it is filed, or where it would be. */
static void *find(const ent_database *db, ent_statement_key key, uint64_t *hash)
{
    *hash = ent_statement_hash(key);
    for (uint32_t number; (number = ent_table_get(&db->statement_by_hash, *hash)); ++*hash) {
        const ent_cached_statement *cached = &db->statements.items[number - 1];
        if (cached->key.count == key.count &&
            memcmp(cached->key.words, key.words, key.count * sizeof *key.words) == 0)
            return cached->statement;
    }
    return nullptr;
}

void *ent_database_cached(const ent_database *db, ent_statement_key key)
{
    uint64_t hash;
    return find(db, key, &hash);
}

static ent_status cache(ent_database *db, ent_statement_key key, void **statement)
{
    uint32_t *words = ent_arena_alloc(&db->keys, key.count * sizeof *words);
    if (!words || !ENT_RESERVE_MORE(&db->heap, &db->statements, 1) ||
        !ent_table_reserve(&db->statement_by_hash, &db->heap, db->statements.count + 1))
        db->sql.is_out_of_memory = true;
    ent_status status = prepare(db, statement);
    if (status)
        return status;
    uint64_t hash;
    find(db, key, &hash);
    key.words = memcpy(words, key.words, key.count * sizeof *words);
    db->statements.items[db->statements.count++] = (ent_cached_statement){*statement, key};
    ent_table_put(&db->statement_by_hash, hash, db->statements.count);
    return ENT_OK;
}

ent_status ent_database_run_cached(ent_database *db, void *statement, ent_statement_key key,
                                   ent_sql_query *query)
{
    ent_status status = statement ? ENT_OK : cache(db, key, &statement);
    return status ? status : run(db, statement, query);
}

ent_status ent_database_run_fixed(ent_database *db, const char *sql, ent_sql_query *query)
{
    ent_statement_key key = ent_database_key(db, ENT_STATEMENT_FIXED, sql);
    void *statement = ent_database_cached(db, key);
    for (uint32_t number = 1; !statement && *sql; number++) {
        size_t size = strcspn(sql, "?");
        ENT_SQL(db, "%.*s", (int)size, sql);
        if (sql[size])
            ent_sql_parameter(db, "", number);
        sql += size + (sql[size] != 0);
    }
    return ent_database_run_cached(db, statement, key, query);
}

ent_status ent_database_select(ent_database *db, const ent_keyed_select *select,
                               ent_sql_query query)
{
    bool is_list = db->backend->has_lists && select->key_count > 1;
    uint32_t step = is_list ? MOST_KEYS : 1;
    ent_status status = ENT_OK;
    for (uint32_t first = 0; first < select->key_count && !status; first += step) {
        ent_statement_key key = ent_database_key(db, select->kind, select->about);
        db->key_words[key.count++] = is_list;
        void *statement = ent_database_cached(db, key);
        if (!statement) {
            select->compose(db, query.context);
            ent_sql_parameter(db, is_list ? " = ANY(" : " = (", 1);
            ENT_SQL(db, ")");
        }
        uint32_t left = select->key_count - first;
        ent_cell list = ent_list_cell(select->keys + first, left < step ? left : step);
        query.parameters = is_list ? &list : select->keys + first;
        query.parameter_count = 1;
        status = ent_database_run_cached(db, statement, key, &query);
    }
    return status;
}

void ent_database_forget_statements(ent_database *db)
{
    for (uint32_t i = 0; i < db->statements.count; i++)
        db->backend->finalize(db->connection, db->statements.items[i].statement);
    ENT_RELEASE(&db->heap, &db->statements);
    ent_table_fini(&db->statement_by_hash, &db->heap);
    ent_arena_clear(&db->keys);
}
