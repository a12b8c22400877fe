/* The storage tests' harness: see vault.h. */
#include "vault.h"

#include "engine_text.h"
#include "support/buffer.h"

#include <entdef/json.h>
#include <inttypes.h>
#include <stdlib.h>

/* Moves text from the heap to the vault's memory. */
static const char *adopt(vault *self, char *text)
{
    const char *copy = arena_copy(&self->memory, text, strlen(text));
    free(text);
    return copy;
}

vault *vault_start(const char *schema_text)
{
    vault *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->location = engine_create();
    self->backend = engine_backend();
    self->lock_wait_ms = 1;
    if (schema_text)
        vault_open(self, schema_text);
    return self;
}

vault *vault_share(const vault *owner, uint16_t process)
{
    vault *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    *self = (vault){.location = owner->location,
                    .backend = owner->backend,
                    .lock_wait_ms = owner->lock_wait_ms,
                    .is_guest = true,
                    .process = process,
                    .timeout_ms = owner->timeout_ms,
                    .lease_ms = owner->lease_ms};
    return self;
}

void vault_stop(vault *self)
{
    vault_close(self);
    if (!self->is_guest)
        engine_destroy(self->location);
    arena_fini(&self->memory);
    free(self);
}

void vault_close(vault *self)
{
    if (self->store)
        ck_assert_msg(ent_store_save(self->store) == ENT_OK, "%s", ent_store_message(self->store));
    REQUIRE(ent_store_close(self->store) == ENT_OK);
    if (self->game)
        rig_stop(self->game);
    self->store = nullptr;
    self->game = nullptr;
    REQUIRE(self->book.bytes == 0);
}

ent_store_def vault_def(vault *self, ent_world *world)
{
    return (ent_store_def){world,
                           self->location,
                           self->backend,
                           ledger_allocator(&self->book),
                           self->lock_wait_ms,
                           self->postgres_schema,
                           self->timeout_ms,
                           self->lease_ms};
}

ent_status vault_try_open(vault *self, const char *schema_text)
{
    rig *game = rig_start_process(schema_text ? schema_text : self->game->text, self->process);
    vault_close(self);
    self->game = game;
    ent_store_def def = vault_def(self, game->world);
    self->store = ent_store_open(&def, &self->error);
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
    const char *before = adopt(self, engine_fingerprint(self->location));
    ck_assert_status(vault_try_open(self, schema_text), status);
    ck_assert_mentions(self->error.message, words);
    ck_assert_mentions(self->error.message, BY_ENGINE(self->location, "dbname=postgres"));
    ck_assert(strcmp(before, adopt(self, engine_fingerprint(self->location))) == 0);
}

const ent_entity_type *vault_type(const vault *self, const char *name)
{
    return name ? ent_schema_find_type(self->game->schema, name) : nullptr;
}

ent_entity *vault_add(vault *self, const char *type)
{
    ent_entity *entity = rig_create(self->game, type);
    REQUIRE(ent_store_add(self->store, entity) == ENT_OK);
    return entity;
}

ent_entity *vault_load(vault *self, ent_id id)
{
    ent_entity *entity;
    if (ent_store_load(self->store, nullptr, id, &entity))
        ck_abort_msg("%s", ent_store_message(self->store));
    return entity;
}

ent_status vault_save(vault *self)
{
    REQUIRE(ent_world_tick(self->game->world) == ENT_OK || !ent_store_has_lease(self->store));
    return ent_store_save(self->store);
}

void vault_set(ent_entity *entity, const char *name, const char *json)
{
    ent_json_error error;
    if (ent_json_read_at(ent_edit_named(entity, name), json, strlen(json), nullptr, &error))
        ck_abort_msg("%s = %s: %s", name, json, error.message);
}

const char *vault_get(vault *self, const ent_entity *entity, const char *name)
{
    const ent_property *property = ent_layout_find_property(entity->type->layout, name);
    ent_json_text text = {};
    REQUIRE(property && !ent_json_write(property->type, ent_get(entity, property), nullptr, &text));
    const char *copy = arena_copy(&self->memory, text.chars, text.size);
    ent_json_text_fini(&text);
    return copy;
}

const char *vault_find(vault *self, const char *type, const char *field, const void *key)
{
    ent_store_ids ids;
    ck_assert_ok(field ? ent_store_find(self->store, vault_type(self, type), field, key, &ids)
                       : ent_store_list(self->store, vault_type(self, type), &ids));
    buffer text = {.memory = &self->memory};
    for (size_t i = 0; i < ids.count; i++)
        buffer_format(&text, "%s%" PRIu64, i ? " " : "", ids.items[i]);
    return buffer_text(&text);
}

const char *vault_sql(vault *self, const char *sql)
{
    return adopt(self, engine_sql(self->location, sql));
}

void vault_force(vault *self, const char *sql)
{
    vault_sql(self,
              arena_format(&self->memory, "%s%s",
                           BY_ENGINE("", "SET LOCAL session_replication_role = replica; "), sql));
}

const char *vault_read_file(vault *self, const char *path)
{
    size_t size;
    return adopt(self, text_of_file(path, &size));
}
