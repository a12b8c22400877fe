/* The life of a connection, whatever carries it: logging in, playing and being dropped. */
#include "host.h"

#include "base/heap.h"
#include "protocol/protocol.h"

#include <stdio.h>

enum {
    DEFAULT_CLIENTS = 1000,
    MOST_CLIENTS = 4000, /* with the strangers, within ENet's 4,095 peers */
    DEFAULT_LOGIN_TICKS = 150,
    DEFAULT_QUEUED_BYTES = 128 << 10
};

ent_status ent_host_create(const ent_host_def *def, const ent_transport *transport, ent_host **made)
{
    *made = nullptr;
    if (!def || !def->world || !def->on_login || def->max_clients > MOST_CLIENTS)
        return ENT_ERR_ARGUMENT;
    /* So that a bad def fails here, and not at each login. */
    ent_witness *trial = ent_witness_create(def->world, &def->witness);
    ent_witness_destroy(trial);
    ent_host *host = trial ? ent_object_alloc(&def->allocator, transport->size) : nullptr;
    if (!host)
        return trial ? ENT_ERR_MEMORY : ENT_ERR_ARGUMENT;
    *host = (ent_host){*def, .transport = transport};
    ent_host_def *own = &host->def;
    own->address = def->address ? def->address : "127.0.0.1";
    own->max_clients = def->max_clients ? def->max_clients : DEFAULT_CLIENTS;
    own->login_ticks = def->login_ticks ? def->login_ticks : DEFAULT_LOGIN_TICKS;
    own->max_queued_bytes = def->max_queued_bytes ? def->max_queued_bytes : DEFAULT_QUEUED_BYTES;
    own->witness.unreliable = transport->is_unreliable;
    host->capacity = own->max_clients + ENT_MOST_STRANGERS;
    host->guests = ent_object_alloc(&def->allocator, host->capacity * sizeof *host->guests);
    if (!host->guests) {
        ent_object_free(def->allocator, host, transport->size);
        return ENT_ERR_MEMORY;
    }
    ent_status status = transport->listen(host);
    if (status)
        ent_host_destroy(host);
    *made = status ? nullptr : host;
    return status;
}

void ent_host_destroy(ent_host *host)
{
    if (!host)
        return;
    for (uint32_t i = 0; i < host->capacity; i++)
        ent_guest_drop(host, i, ENT_OK);
    host->transport->fini(host);
    ent_object_free(host->def.allocator, host->guests, host->capacity * sizeof *host->guests);
    ent_object_free(host->def.allocator, host, host->transport->size);
}

uint16_t ent_host_port(const ent_host *host)
{
    return host->def.port;
}

uint32_t ent_host_client_count(const ent_host *host)
{
    return host->playing_count;
}

/* ---- Guests ---- */

static void enter_state(ent_host *host, ent_guest *guest, ent_guest_state state)
{
    host->playing_count -= guest->state == ENT_GUEST_PLAYING;
    host->playing_count += state == ENT_GUEST_PLAYING;
    guest->state = state;
    guest->since_tick = ent_world_tick_count(host->def.world);
}

static void destroy_owned(ent_witness *witness)
{
    for (ent_entity *owned;
         (owned = ent_witness_owned(witness)) && !ent_witness_remove_owned(witness, owned);)
        ent_entity_destroy(owned);
}

static void log_out(ent_host *host, ent_guest *guest, ent_guest_state state, ent_status why)
{
    ent_witness *witness = guest->state == ENT_GUEST_PLAYING ? guest->witness : nullptr;
    guest->witness = nullptr;
    enter_state(host, guest, state);
    if (witness && host->def.on_logout)
        host->def.on_logout(host->def.context, witness, why);
    else if (witness)
        destroy_owned(witness);
    ent_witness_destroy(witness);
}

void ent_guest_drop(ent_host *host, uint32_t index, ent_status why)
{
    ent_guest *guest = &host->guests[index];
    if (guest->state == ENT_GUEST_ABSENT || guest->state == ENT_GUEST_LEAVING)
        return;
    if (guest->state == ENT_GUEST_PLAYING)
        host->transport->send(host, index);
    log_out(host, guest, ENT_GUEST_LEAVING, why);
    host->transport->part(host, index, why);
}

void ent_guest_forget(ent_host *host, uint32_t index, ent_status why)
{
    log_out(host, &host->guests[index], ENT_GUEST_ABSENT, why);
    host->transport->cut(host, index);
}

void ent_guest_arrive(ent_host *host, uint32_t index, const char *address,
                      uint32_t max_packet_bytes)
{
    uint32_t absent = 0, oldest = index;
    for (uint32_t i = 0; i < host->capacity && absent < 2; i++) {
        const ent_guest *each = &host->guests[i];
        absent += each->state == ENT_GUEST_ABSENT;
        if (each->state != ENT_GUEST_ABSENT && each->state != ENT_GUEST_PLAYING &&
            (oldest == index || each->since_tick < host->guests[oldest].since_tick))
            oldest = i;
    }
    if (absent < 2 && oldest != index)
        ent_guest_forget(host, oldest, ENT_ERR_FULL);
    ent_guest *guest = &host->guests[index];
    enter_state(host, guest, ENT_GUEST_CONNECTED);
    guest->max_packet_bytes = max_packet_bytes;
    snprintf(guest->address, sizeof guest->address, "%s", address);
}

static ent_status log_in(ent_host *host, ent_guest *guest, const uint8_t *token, size_t size)
{
    uint8_t copy[ENT_MAX_TOKEN_BYTES + 1] = {};
    if (size > ENT_MAX_TOKEN_BYTES || host->playing_count == host->def.max_clients)
        return size > ENT_MAX_TOKEN_BYTES ? ENT_ERR_TOO_LONG : ENT_ERR_FULL;
    ent_witness_def def = host->def.witness;
    def.max_packet_bytes = guest->max_packet_bytes;
    ent_witness *witness = ent_witness_create(host->def.world, &def);
    if (!witness)
        return ENT_ERR_MEMORY;
    ent_status status = host->def.on_login(
        &(ent_login){host->def.world, witness, ent_bytes_of(memcpy(copy, token, size), size),
                     guest->address, host->def.context});
    if (status) {
        destroy_owned(witness);
        ent_witness_destroy(witness);
        return status;
    }
    guest->witness = witness;
    enter_state(host, guest, ENT_GUEST_PLAYING);
    return ENT_OK;
}

/* A client that greets first has logged in with no token. */
void ent_guest_receive(ent_host *host, uint32_t index, const uint8_t *bytes, size_t size)
{
    ent_guest *guest = &host->guests[index];
    bool is_login = guest->state == ENT_GUEST_CONNECTED && size && *bytes == ENT_MESSAGE_LOGIN;
    ent_status status = ENT_OK;
    if (guest->state == ENT_GUEST_CONNECTED)
        status = is_login                              ? log_in(host, guest, bytes + 1, size - 1)
                 : size && *bytes == ENT_MESSAGE_HELLO ? log_in(host, guest, bytes, 0)
                                                       : ENT_ERR_MALFORMED;
    if (guest->state == ENT_GUEST_PLAYING && !is_login &&
        (status = ent_witness_receive(guest->witness, bytes, size)) == ENT_ERR_STALE)
        status = ENT_OK;
    if (status)
        ent_guest_drop(host, index, status);
}

/* ---- The tick ---- */

void ent_host_receive(ent_host *host, uint32_t wait_ms)
{
    host->transport->receive(host, wait_ms);
}

void ent_host_send(ent_host *host)
{
    uint64_t tick = ent_world_tick_count(host->def.world);
    for (uint32_t i = 0; i < host->capacity; i++) {
        const ent_guest *guest = &host->guests[i];
        bool is_overdue = tick - guest->since_tick > host->def.login_ticks;
        ent_status status =
            guest->state == ENT_GUEST_PLAYING ? host->transport->send(host, i) : ENT_OK;
        if (status || (guest->state == ENT_GUEST_CONNECTED && is_overdue))
            ent_guest_drop(host, i, status ? status : ENT_ERR_TIMEOUT);
        else if (guest->state == ENT_GUEST_LEAVING && is_overdue)
            ent_guest_forget(host, i, ENT_OK);
    }
    host->transport->flush(host);
}

ent_status ent_host_drop(ent_host *host, ent_witness *witness, ent_status why)
{
    for (uint32_t i = 0; witness && i < host->capacity; i++) {
        if (host->guests[i].witness == witness) {
            ent_guest_drop(host, i, why);
            return ENT_OK;
        }
    }
    return ENT_ERR_NOT_FOUND;
}
