/* A database that has been edited by hand. It starts as one that older.def made and game.def
 * migrated, so that it has values kept aside. The input is a byte that picks the schema to open it
 * with, and then edits with a form feed between them. An edit is a byte each for the column, the
 * row and the kind of value, and then the value. */
#include "game.h"
#include "round_trip.h"
#include "scratch.h"

#include <entdef/edit.h>
#include <entdef/random.h>
#include <entdef/store.h>

#include <sqlite3.h>

enum {
    MOST_EDITS = 4,
    FIRST_COLUMN = 'A', /* past the form feed */
    ENTITIES = 8
};

static const char *const kinds[] = {"?1", "CAST(?1 AS BLOB)", "CAST(?1 AS INTEGER)",
                                    "CAST(?1 AS REAL)", "NULL"};

typedef struct column {
    const char *table, *name;
    const char *key; /* the table's first column, which orders its rows */
} column;

static struct {
    arena memory;
    fuzz_bytes file;
    VEC(column) columns;
} original;

typedef struct vault {
    ent_world *world;
    ent_store *storage; /* NULL if the database was refused */
} vault;

static vault vault_open(const char *path, bool is_older, budget *account)
{
    vault self = {.world = game_world(game_of(is_older)->server, account)};
    ent_store_error error;
    self.storage = ent_store_open(&(ent_store_def){.world = self.world,
                                                   .location = path,
                                                   .allocator = budget_allocator(account)},
                                  &error);
    REQUIRE(self.storage || (error.status && *error.message));
    return self;
}

static ent_status vault_close(vault self)
{
    ent_status status = ent_store_close(self.storage);
    ent_world_destroy(self.world);
    return status;
}

/* ---- SQL ---- */

static int keep_unsynced(void *context, int action, const char *name, const char *value,
                         const char *database, const char *trigger)
{
    (void)context, (void)value, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA && strcmp(name, "synchronous") == 0 ? SQLITE_IGNORE : SQLITE_OK;
}

/* For every connection, the store's too. Most of a run would otherwise be a wait for the disk. */
static int never_sync(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message, (void)api;
    sqlite3_exec(db, "PRAGMA synchronous = OFF", nullptr, nullptr,
                 nullptr); /* fails if it is locked */
    return sqlite3_set_authorizer(db, keep_unsynced, nullptr);
}

static sqlite3 *connect_to(const char *path)
{
    sqlite3 *db;
    REQUIRE(sqlite3_open(path, &db) == SQLITE_OK);
    return db;
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK)
        FAIL("%s: %s", sql, sqlite3_errmsg(db));
    return statement;
}

static const char *text_at(sqlite3_stmt *statement, int index)
{
    const void *text = sqlite3_column_text(statement, index);
    return arena_copy(&original.memory, text, (size_t)sqlite3_column_bytes(statement, index));
}

/* An edit that breaks a constraint does nothing. */
static void edit(arena *memory, sqlite3 *db, fuzz_bytes input)
{
    size_t index = (uint8_t)(fuzz_take_byte(&input) - FIRST_COLUMN) % original.columns.count;
    column at = original.columns.items[index];
    int row = fuzz_take_byte(&input) % ENTITIES;
    const char *kind = kinds[fuzz_take_byte(&input) % COUNT_OF(kinds)];
    sqlite3_stmt *update =
        prepare(db, arena_format(memory,
                                 "UPDATE \"%s\" SET \"%s\" = %s WHERE \"%s\" = "
                                 "(SELECT \"%s\" FROM \"%s\" ORDER BY 1 LIMIT 1 OFFSET %d)",
                                 at.table, at.name, kind, at.key, at.key, at.table, row));
    sqlite3_bind_text(update, 1, (const char *)input.data, (int)input.size, SQLITE_STATIC);
    sqlite3_step(update);
    sqlite3_finalize(update);
}

/* ---- The original ---- */

static void fill(const char *path, bool is_older)
{
    budget account = budget_for((fuzz_bytes){});
    vault self = vault_open(path, is_older, &account);
    REQUIRE(self.storage);
    const ent_schema *schema = ent_world_schema(self.world);
    ent_random random = {.state = 1};
    for (uint32_t i = 0; i < schema->type_count; i++) {
        ent_entity *entity = ent_entity_create(self.world, schema->types[i]);
        REQUIRE_OK(ent_random_fill(&random, entity, 100));
        REQUIRE_OK(ent_store_add(self.storage, entity));
    }
    REQUIRE_OK(vault_close(self));
}

static void make_original()
{
    if (original.file.size)
        return;
    sqlite3_auto_extension((void (*)())never_sync);
    const char *path = arena_format(&original.memory, "%s/game.db", scratch_folder());
    fill(path, true);
    fill(path, false);
    sqlite3 *db = connect_to(path);
    sqlite3_stmt *list = prepare(db, "SELECT t.name, c.name, c.cid FROM sqlite_master t, "
                                     "pragma_table_info(t.name) c WHERE t.type = 'table' "
                                     "ORDER BY t.name, c.cid");
    for (const char *key = nullptr; sqlite3_step(list) == SQLITE_ROW;) {
        key = sqlite3_column_int(list, 2) ? key : text_at(list, 1);
        VEC_PUSH(&original.memory, original.columns,
                 (column){text_at(list, 0), text_at(list, 1), key});
    }
    sqlite3_finalize(list);
    sqlite3_close(db);
    original.file = fuzz_read_file(&original.memory, path);
}

static const char *copy_original(arena *memory)
{
    make_original();
    scratch_folder();
    return scratch_write(memory, "game.db", original.file);
}

/* ---- The target ---- */

/* Returns whether every row was loaded. */
static bool load_all(arena *memory, vault self)
{
    ent_store_ids ids = {};
    bool is_whole = ent_store_list(self.storage, nullptr, &ids) == ENT_OK;
    for (size_t i = 0; i < ids.count; i++) {
        size_t count = ent_world_entity_count(self.world);
        ent_entity *entity;
        if (ent_store_load(self.storage, nullptr, ids.items[i], &entity) == ENT_OK) {
            REQUIRE(entity->id == ids.items[i]);
            continue;
        }
        REQUIRE(ent_world_entity_count(self.world) == count && *ent_store_message(self.storage));
        is_whole = false;
    }
    for (ent_entity *each = nullptr; (each = ent_world_next(self.world, nullptr, each)) != nullptr;)
        require_valid_entity(memory, each);
    return is_whole;
}

static bool run(arena *memory, fuzz_bytes input)
{
    budget account = budget_for(input);
    bool is_older = fuzz_take_byte(&input) & 1;
    const char *path = copy_original(memory);
    sqlite3 *db = connect_to(path);
    for (int i = 0; i < MOST_EDITS && input.size; i++)
        edit(memory, db, fuzz_take_until(&input, "\f"));
    sqlite3_close(db);

    fuzz_bytes edited = fuzz_read_file(memory, path);
    vault self = vault_open(path, is_older, &account);
    if (!self.storage)
        REQUIRE_SAME(fuzz_read_file(memory, path), edited);
    bool is_whole = self.storage && load_all(memory, self);
    REQUIRE_OK(vault_close(self));
    REQUIRE(account.bytes == 0);
    return is_whole;
}

static void add_edit(fuzz_seeds *seeds, size_t column_index, char row, char kind, const char *value)
{
    char head[] = {(char)!row, (char)(FIRST_COLUMN + column_index), row, kind};
    buffer input = {.memory = seeds->memory};
    buffer_add_bytes(&input, head, sizeof head);
    buffer_add(&input, value);
    fuzz_add_seed(seeds, fuzz_buffer(&input));
}

/* Definitions that promise far more than they hold. */
static void add_claims(fuzz_seeds *seeds, size_t column_index)
{
    static const char *const starts[] = {"schema 0 ", "schema 1 0\nentity A ",
                                         "schema 1 0\nentity A 1\nvariant V "};
    static const char *const counts[] = {"4096\n", "65535\n", "4294967295\n"};
    for (size_t i = 0; i < COUNT_OF(starts) * COUNT_OF(counts); i++)
        add_edit(seeds, column_index, 1, 0,
                 arena_format(seeds->memory, "%s%s", starts[i / COUNT_OF(counts)],
                              counts[i % COUNT_OF(counts)]));
}

/* Each cell of each table's first two rows, written back as it is. */
static void seed(fuzz_seeds *seeds)
{
    static const char kind_of[] = {[SQLITE_TEXT] = 0,
                                   [SQLITE_BLOB] = 1,
                                   [SQLITE_INTEGER] = 2,
                                   [SQLITE_FLOAT] = 3,
                                   [SQLITE_NULL] = 4};
    sqlite3 *db = connect_to(copy_original(seeds->memory));
    for (size_t i = 0; i < original.columns.count; i++) {
        column at = original.columns.items[i];
        sqlite3_stmt *rows =
            prepare(db, arena_format(seeds->memory, "SELECT \"%s\" FROM \"%s\" ORDER BY \"%s\"",
                                     at.name, at.table, at.key));
        for (char row = 0; row < 2 && sqlite3_step(rows) == SQLITE_ROW; row++)
            add_edit(seeds, i, row, kind_of[sqlite3_column_type(rows, 0)], text_at(rows, 0));
        if (strcmp(at.name, "definition") == 0)
            add_claims(seeds, i);
        sqlite3_finalize(rows);
    }
    sqlite3_close(db);
}

const fuzz_target store_target = {"store", run, seed};
