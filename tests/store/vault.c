/* The storage tests' harness, on SQLite: see vault.h. */
#include "vault.h"

#include "support/files.h"

#include <entdef/json.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

vault *vault_start(const char *schema_text)
{
    vault *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    /* In memory where it can be, since the tests commit thousands of times. */
    const char *parent = getenv("TMPDIR");
    if (!parent)
        parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    self->directory = mkdtemp(arena_format(&self->memory, "%s/entdef-XXXXXX", parent));
    ck_assert_ptr_nonnull(self->directory);
    self->path = arena_format(&self->memory, "%s/game.db", self->directory);
    if (schema_text)
        vault_open(self, schema_text);
    return self;
}

void vault_stop(vault *self)
{
    static const char *const suffixes[] = {"", "-lock", "-wal", "-shm"};
    vault_close(self);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        unlink(arena_format(&self->memory, "%s%s", self->path, suffixes[i]));
    ck_assert_int_eq(rmdir(self->directory), 0);
    arena_fini(&self->memory);
    free(self);
}

void vault_close(vault *self)
{
    if (self->store)
        ck_assert_msg(ent_storage_save(self->store) == ENT_OK, "%s",
                      ent_storage_message(self->store));
    REQUIRE(ent_storage_close(self->store) == ENT_OK);
    if (self->game)
        rig_stop(self->game);
    self->store = NULL;
    self->game = NULL;
    REQUIRE(self->book.bytes == 0);
}

ent_status vault_try_open(vault *self, const char *schema_text)
{
    rig *game = rig_start(schema_text ? schema_text : self->game->text);
    vault_close(self);
    self->game = game;
    self->store = ent_storage_open(&(ent_storage_def){.world = game->world,
                                                      .location = self->path,
                                                      .backend = self->backend,
                                                      .allocator = ledger_allocator(&self->book),
                                                      .lock_wait_ms = 1},
                                   &self->error);
    REQUIRE(!self->store == (self->error.status != ENT_OK));
    return self->error.status;
}

void vault_open(vault *self, const char *schema_text)
{
    ck_assert_msg(vault_try_open(self, schema_text) == ENT_OK, "%s", self->error.message);
}

void vault_assert_refused(vault *self, const char *schema_text, ent_status status,
                          const char *words)
{
    vault_close(self);
    ent_packet before = vault_read_file(self, self->path);
    ck_assert_status(vault_try_open(self, schema_text), status);
    ck_assert_mentions(self->error.message, words);
    ck_assert_mentions(self->error.message, self->path);
    ck_assert(packets_equal(before, vault_read_file(self, self->path)));
}

const ent_entity_type *vault_type(const vault *self, const char *name)
{
    return name ? ent_schema_find_type(self->game->schema, name) : NULL;
}

ent_entity *vault_add(vault *self, const char *type)
{
    ent_entity *entity = rig_create(self->game, type);
    REQUIRE(ent_storage_add(self->store, entity) == ENT_OK);
    return entity;
}

ent_entity *vault_load(vault *self, ent_id id)
{
    ent_entity *entity;
    if (ent_storage_load(self->store, NULL, id, &entity))
        ck_abort_msg("%s", ent_storage_message(self->store));
    return entity;
}

ent_status vault_save(vault *self)
{
    REQUIRE(ent_world_tick(self->game->world) == ENT_OK);
    return ent_storage_save(self->store);
}

void vault_set(ent_entity *entity, const char *name, const char *json)
{
    ent_json_error error;
    if (ent_json_read_at(ent_edit_named(entity, name), json, strlen(json), NULL, &error))
        ck_abort_msg("%s = %s: %s", name, json, error.message);
}

const char *vault_get(vault *self, const ent_entity *entity, const char *name)
{
    const ent_property *property = ent_layout_find_property(entity->type->layout, name);
    ent_json_text text = {0};
    REQUIRE(property && !ent_json_write(property->type, ent_get(entity, property), NULL, &text));
    const char *copy = arena_copy(&self->memory, text.chars, text.size);
    ent_json_text_fini(&text);
    return copy;
}

const char *vault_find(vault *self, const char *type, const char *field, const void *key)
{
    ent_storage_ids ids;
    ck_assert_ok(field ? ent_storage_find(self->store, vault_type(self, type), field, key, &ids)
                       : ent_storage_list(self->store, vault_type(self, type), &ids));
    buffer text = {.memory = &self->memory};
    for (size_t i = 0; i < ids.count; i++)
        buffer_format(&text, "%s%" PRIu64, i ? " " : "", ids.items[i]);
    return buffer_text(&text);
}

static int add_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_format(text, "%s%s",
                      i                        ? "|"
                      : ((buffer *)text)->size ? " "
                                               : "",
                      values[i] ? values[i] : "NULL");
    return 0;
}

const char *vault_sql(vault *self, const char *sql)
{
    sqlite3 *db;
    buffer text = {.memory = &self->memory};
    if (sqlite3_open(self->path, &db) || sqlite3_exec(db, sql, add_row, &text, NULL))
        ck_abort_msg("%s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
    return buffer_text(&text);
}

void *vault_lock(vault *self)
{
    sqlite3 *db;
    REQUIRE(!sqlite3_open(self->path, &db) &&
            !sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL));
    return db;
}

void vault_unlock(void *lock)
{
    sqlite3_close(lock);
}

ent_packet vault_read_file(vault *self, const char *path)
{
    buffer contents = {.memory = &self->memory};
    ck_assert_int_eq(file_read(path, SOURCE_MAX_BYTES, &contents), 0);
    return (ent_packet){.bytes = (const uint8_t *)buffer_text(&contents), .size = contents.size};
}

void vault_write_file(const char *path, ent_packet contents)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(contents.bytes, 1, contents.size, file) == contents.size);
    ck_assert_int_eq(fclose(file), 0);
}
