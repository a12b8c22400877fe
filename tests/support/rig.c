/* The test rig: see rig.h. */
#include "rig.h"

#include "sema/load.h"
#include "tables/tables.h"

#include <stdio.h>
#include <stdlib.h>

/* Check writes to a pipe at every assertion that passes, which is too slow for the loops here. */
#define REQUIRE(condition)            \
    do {                              \
        if (!(condition))             \
            ck_abort_msg(#condition); \
    } while (0)

bool ledger_has_refused(const ledger *book)
{
    return book->fail_at && book->calls >= book->fail_at;
}

static void *ledger_resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    ledger *book = context;
    book->calls += new_size != 0;
    if (new_size && ledger_has_refused(book) && (book->stays_out || book->calls == book->fail_at))
        return nullptr;
    book->bytes += new_size - old_size;
    if (new_size)
        return realloc(memory, new_size);
    free(memory);
    return nullptr;
}

ent_allocator ledger_allocator(ledger *book)
{
    return (ent_allocator){ledger_resize, book};
}

static const model *load(rig *self, const char *text)
{
    diagnostics errors;
    diag_init(&errors, &self->memory);
    const model *loaded = model_load_text("test.def", text, strlen(text), &errors);
    if (!loaded)
        diag_print(&errors, stderr);
    ck_assert_ptr_nonnull(loaded);
    return loaded;
}

const ent_schema *rig_schema(rig *self, const char *text, bool is_client)
{
    return &tables_build(&self->memory, load(self, text), "test", is_client)->schema;
}

ent_bytes rig_prefabs(rig *self, const char *text)
{
    buffer file = tables_prefab_file(&self->memory, load(self, text));
    return ent_bytes_of(file.bytes, file.size);
}

ent_status rig_reload(rig *self, ent_world *world, const char *text, const char *following,
                      ent_reload_report *report)
{
    const ent_entity_type *type = following ? ent_world_find_type(world, following) : nullptr;
    return ent_world_reload(
        world, &(ent_reload_def){rig_prefabs(self, text), &type, following != nullptr}, report);
}

rig *rig_start(const char *schema_text)
{
    return rig_start_process(schema_text, 0);
}

rig *rig_start_process(const char *schema_text, uint16_t process)
{
    rig *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->text = arena_copy(&self->memory, schema_text, strlen(schema_text));
    self->schema = rig_schema(self, self->text, false);
    self->world = ent_world_create(&(ent_world_def){
        .schema = self->schema, .allocator = ledger_allocator(&self->book), .process = process});
    ck_assert_ptr_nonnull(self->world);
    return self;
}

void rig_stop(rig *self)
{
    for (size_t i = 0; i < self->clients.count; i++)
        ent_replica_destroy(self->clients.items[i]->replica);
    ent_world_destroy(self->world);
    size_t leaked = self->book.bytes;
    arena_fini(&self->memory);
    free(self);
    ck_assert_uint_eq(leaked, 0);
}

ent_entity *rig_create(rig *self, const char *type)
{
    ent_entity *entity = ent_entity_create(self->world, ent_world_find_type(self->world, type));
    REQUIRE(entity);
    return entity;
}

ent_entity *rig_create_at(rig *self, const char *type, float x, float z)
{
    ent_entity *entity = rig_create(self, type);
    move_to(entity, x, z);
    return entity;
}

static void count_enter(void *peer, ent_entity *entity)
{
    ((client *)peer)->enters += entity != nullptr;
}

static void count_leave(void *peer, ent_entity *entity)
{
    ((client *)peer)->leaves += entity != nullptr;
}

static void count_change(void *peer, ent_entity *entity)
{
    ((client *)peer)->changes += entity != nullptr;
}

static void count_level(void *peer, ent_entity *entity)
{
    ((client *)peer)->levels += entity != nullptr;
}

client *rig_connect(rig *self, ent_witness_def def, const char *schema_text)
{
    client *peer = ARENA_NEW(&self->memory, client);
    peer->rig = self;
    peer->witness = ent_witness_create(self->world, &def);
    peer->replica = ent_replica_create(
        &(ent_replica_def){rig_schema(self, schema_text ? schema_text : self->text, true),
                           ledger_allocator(&self->book), count_enter, count_leave, count_change,
                           count_level, .context = peer, .max_packet_bytes = def.max_packet_bytes});
    ck_assert(peer->witness && peer->replica);
    VEC_PUSH(&self->memory, self->clients, peer);
    client_answer(peer);
    return peer;
}

client *rig_join(rig *self, ent_witness_def def)
{
    client *peer = rig_connect(self, def, nullptr);
    rig_play(self, 1);
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){});
    return peer;
}

void rig_build(rig *self)
{
    REQUIRE(ent_world_tick(self->world) == ENT_OK);
    for (size_t i = 0; i < self->clients.count; i++) {
        client *peer = self->clients.items[i];
        peer->packets.count = peer->tick_bytes = 0;
        for (ent_packet packet; peer->witness && ent_witness_next_packet(peer->witness, &packet);) {
            packet.bytes = (const uint8_t *)arena_copy(&self->memory, packet.bytes, packet.size);
            VEC_PUSH(&self->memory, peer->packets, packet);
            peer->tick_bytes += packet.size;
        }
    }
}

void rig_play(rig *self, int ticks)
{
    while (ticks--) {
        rig_build(self);
        for (size_t i = 0; i < self->clients.count; i++)
            client_deliver(self->clients.items[i]);
    }
}

ent_status receive_exactly(ent_replica *replica, const uint8_t *bytes, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    ent_status status = ent_replica_receive(replica, memcpy(copy, bytes, size), size);
    free(copy);
    return status;
}

static void deliver(client *peer, bool is_lossless)
{
    for (size_t i = 0; i < peer->packets.count; i++) {
        ent_packet packet = peer->packets.items[i];
        if (!is_lossless && packet.lane != ENT_LANE_RELIABLE)
            continue;
        ent_status status = receive_exactly(peer->replica, packet.bytes, packet.size);
        if (status && status != ENT_ERR_STALE)
            ck_abort_msg("%s: %s", ent_status_text(status), rig_hex(peer->rig, packet));
    }
    client_answer(peer);
}

void client_deliver(client *peer)
{
    deliver(peer, true);
}

void client_deliver_reliable(client *peer)
{
    deliver(peer, false);
}

void client_answer(client *peer)
{
    for (ent_packet packet; peer->witness && ent_replica_next_packet(peer->replica, &packet);)
        REQUIRE(ent_witness_receive(peer->witness, packet.bytes, packet.size) == ENT_OK);
}

ent_entity *client_copy(const client *peer, const ent_entity *entity)
{
    return ent_world_find(ent_replica_world(peer->replica), entity->id);
}

bool client_was_sent(const client *peer, const char *text)
{
    size_t size = strlen(text);
    for (size_t i = 0; i < peer->packets.count; i++) {
        ent_packet packet = peer->packets.items[i];
        for (size_t at = 0; at + size <= packet.size; at++) {
            if (memcmp(packet.bytes + at, text, size) == 0)
                return true;
        }
    }
    return false;
}

static ent_cursor find(const ent_entity *entity, const char *name)
{
    ent_cursor at = ent_edit_named((ent_entity *)entity, name);
    if (at.status)
        ck_abort_msg("no entity, or no property %s", name);
    return at;
}

const void *value_of(const ent_entity *entity, const char *name)
{
    return find(entity, name).value;
}

#define NUMBER_KINDS(each)                                                                     \
    each(BOOL, bool) each(I8, int8_t) each(I16, int16_t) each(I32, int32_t) each(I64, int64_t) \
        each(U8, uint8_t) each(U16, uint16_t) each(U32, uint32_t) each(U64, uint64_t)          \
            each(F32, float) each(F64, double)
#define READ_CASE(kind, type) \
    case ENT_KIND_##kind:     \
        return (double)*(const type *)at.value;
#define WRITE_CASE(kind, type) \
    case ENT_KIND_##kind:      \
        return ent_set(at, &(type){(type)number});

double number_of(const ent_entity *entity, const char *name)
{
    ent_cursor at = find(entity, name);
    switch (at.type->scalar) {
        NUMBER_KINDS(READ_CASE)
    default:
        ck_abort_msg("%s is no number", name);
    }
}

ent_status write_number(ent_cursor at, double number)
{
    switch (at.status ? UINT8_MAX : at.type->scalar) {
        NUMBER_KINDS(WRITE_CASE)
    default:
        return at.status;
    }
}

const char *text_of(const ent_entity *entity, const char *name)
{
    ent_cursor at = find(entity, name);
    return at.type->count ? at.value : ((const ent_text *)at.value)->chars;
}

void set_number(ent_entity *entity, const char *name, double number)
{
    REQUIRE(write_number(find(entity, name), number) == ENT_OK);
}

void set_text(ent_entity *entity, const char *name, const char *text)
{
    REQUIRE(ent_set_text(find(entity, name), text) == ENT_OK);
}

void move_to(ent_entity *entity, float x, float z)
{
    REQUIRE(ent_set(find(entity, "at"), &(ent_vec3){x, 0, z}) == ENT_OK);
}

const char *rig_text(rig *self, char fill, size_t size)
{
    return memset(arena_alloc(&self->memory, size + 1, 1), fill, size);
}

ent_packet rig_snapshot(rig *self, const ent_entity *entity, ent_audience audience)
{
    REQUIRE(entity);
    for (size_t room = 256;; room *= 4) {
        ent_writer out = ent_writer_of(arena_alloc(&self->memory, room, 1), room);
        if (ent_encode(entity, audience, &out) == ENT_OK)
            return (ent_packet){out.start, ent_writer_size(&out), ENT_LANE_RELIABLE};
    }
}

bool packets_equal(ent_packet a, ent_packet b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

const char *rig_hex(rig *self, ent_packet packet)
{
    char *hex = arena_alloc(&self->memory, packet.size + 1, 3);
    for (size_t i = 0; i < packet.size; i++)
        snprintf(hex + 3 * i, 4, i + 1 < packet.size ? "%02x " : "%02x", packet.bytes[i]);
    return hex;
}

ent_packet rig_unhex(rig *self, const char *hex)
{
    uint8_t *bytes = arena_alloc(&self->memory, strlen(hex) + 1, 1);
    size_t size = 0;
    for (char *rest; *hex; hex = rest) {
        bytes[size++] = (uint8_t)strtoul(hex, &rest, 16);
        REQUIRE(rest != hex);
    }
    return (ent_packet){bytes, size, ENT_LANE_RELIABLE};
}
