/* A world on a schema given as text, with clients whose packets a test can hold, drop or deliver.
 * Whatever goes wrong here fails the test. */
#ifndef RIG_H
#define RIG_H

#include <entdef/entdef.h>

#include "check_main.h"
#include "support/arena.h"

#define ck_assert_mentions(text, part) \
    ck_assert_msg(strstr(text, part) != nullptr, "\"%s\" lacks \"%s\"", text, part)

#define ck_assert_status(call, expected) \
    ck_assert_str_eq(ent_status_text(call), ent_status_text(expected))
#define ck_assert_ok(call) ck_assert_status(call, ENT_OK)

/* An allocator that counts, and refuses call number `fail_at`; with `stays_out`, all later ones
 * too, until `fail_at` is zero again. */
typedef struct ledger {
    size_t bytes, calls, fail_at;
    bool stays_out;
} ledger;

ent_allocator ledger_allocator(ledger *book);
/* Whether it has come to `fail_at`. */
bool ledger_has_refused(const ledger *book);

typedef struct client {
    ent_witness *witness;
    ent_replica *replica;
    VEC(ent_packet) packets; /* copies of what the last tick built */
    size_t tick_bytes;
    int enters, leaves, changes, levels;
    struct rig *rig;
} client;

typedef struct rig {
    arena memory;
    ledger book;
    const char *text;
    const ent_schema *schema;
    ent_world *world;
    VEC(client *) clients;
} rig;

rig *rig_start(const char *schema_text);
rig *rig_start_process(const char *schema_text, uint16_t process);
/* Also checks that every byte went back to the allocator. */
void rig_stop(rig *self);

const ent_schema *rig_schema(rig *self, const char *text, bool is_client);
/* What `entdef prefabs` writes for a schema; and reloading it, after which `following` follows. */
ent_bytes rig_prefabs(rig *self, const char *text);
ent_status rig_reload(rig *self, ent_world *world, const char *text, const char *following,
                      ent_reload_report *report);
ent_entity *rig_create(rig *self, const char *type);
/* For a type with a vec3 `at`. */
ent_entity *rig_create_at(rig *self, const char *type, float x, float z);

/* A client that has greeted the server. With `schema_text` NULL it has the server's schema. */
client *rig_connect(rig *self, ent_witness_def def, const char *schema_text);
/* One that looks from the origin, and has had its welcome. This takes a tick. */
client *rig_join(rig *self, ent_witness_def def);

/* Ticks, and takes each client's packets. */
void rig_build(rig *self);
/* Ticks, and delivers everything both ways, that many times. */
void rig_play(rig *self, int ticks);

/* Hands over the last tick's packets, all or those of the reliable lane; and the answers. */
void client_deliver(client *peer);
void client_deliver_reliable(client *peer);
void client_answer(client *peer);
/* The client's copy of a server's entity, or NULL. */
ent_entity *client_copy(const client *peer, const ent_entity *entity);
/* Whether the last tick's packets hold these bytes. */
bool client_was_sent(const client *peer, const char *text);

/* Properties by full name. A number is any integer, float, bool or enum. */
const void *value_of(const ent_entity *entity, const char *name);
double number_of(const ent_entity *entity, const char *name);
const char *text_of(const ent_entity *entity, const char *name);
ent_status write_number(ent_cursor at, double number);
void set_number(ent_entity *entity, const char *name, double number);
void set_text(ent_entity *entity, const char *name, const char *text);
void move_to(ent_entity *entity, float x, float z);
/* `size` bytes of `fill`, in the rig's memory. */
const char *rig_text(rig *self, char fill, size_t size);

/* The exact encoding of a whole entity, to compare. */
ent_packet rig_snapshot(rig *self, const ent_entity *entity, ent_audience audience);
bool packets_equal(ent_packet a, ent_packet b);
/* Such as "01 ff 00". */
const char *rig_hex(rig *self, ent_packet packet);
ent_packet rig_unhex(rig *self, const char *hex);

/* Receives from memory of exactly that size, so that reading past the end is caught. */
ent_status receive_exactly(ent_replica *replica, const uint8_t *bytes, size_t size);

#endif
