/* A host serves a world's clients on one port: it accepts, greets, receives, sends and drops them,
 * and leaves the game their logins. ent_enet_listen and ent_websocket_listen make one, and a world
 * may have several. It starts no thread, and belongs to the world's. Link libentdef-host. */
#ifndef ENTDEF_HOST_H
#define ENTDEF_HOST_H

#include <entdef/witness.h>

ENT_BEGIN_DECLS

#define ENT_MAX_TOKEN_BYTES 4096

typedef struct ent_host ent_host;

/* It holds until the hook returns, but the witness until the client is dropped. */
typedef struct ent_login {
    ent_world *world;
    ent_witness *witness;
    ent_bytes token;     /* whatever the client gave, and then a NUL, which `size` leaves out */
    const char *address; /* the client's, in digits */
    void *context;
} ent_login;

/* Only `world` and `on_login` are required. */
typedef struct ent_host_def {
    ent_world *world;
    const char *address; /* "127.0.0.1", for this machine alone; "0.0.0.0" is every interface */
    uint16_t port;       /* zero takes any that is free */
    /* Gives the witness something to own, now or later; or returns why the client is refused,
     * and then whatever it owns is destroyed. */
    ent_status (*on_login)(const ent_login *login);
    /* Runs for each login that was accepted, just before its witness is destroyed. `why` is ENT_OK
     * if either end closed on purpose. With NULL, the entities that it owns are destroyed. */
    void (*on_logout)(void *context, ent_witness *witness, ent_status why);
    void *context;
    ent_witness_def witness;   /* for each client; the host sets `unreliable` and the packet size */
    uint32_t max_clients;      /* 1000; at most 4000 */
    uint32_t login_ticks;      /* how long a connection may take to log in: 150 */
    uint32_t max_queued_bytes; /* a witness waits while this much is on its way: 128 KiB */
    /* For WebSocket, the origins whose pages may connect, such as "https://game.example", or "*".
     * It ends in NULL, and must outlive the host. With none, only pages from localhost may. */
    const char *const *origins;
    ent_allocator allocator;
} ent_host_def;

/* Drops every client. It comes before the world's end. NULL is allowed. */
ENT_API void ent_host_destroy(ent_host *host);
ENT_API uint16_t ent_host_port(const ent_host *host);
/* Those that have logged in. */
ENT_API uint32_t ent_host_client_count(const ent_host *host);

/* Takes `wait_ms` to return, and reads what has come by then. Call it before each tick. */
ENT_API void ent_host_receive(ent_host *host, uint32_t wait_ms);
/* Sends what the tick has built, and drops the clients that have failed. Call it after each. */
ENT_API void ent_host_send(ent_host *host);
/* Ends a client's connection, and tells it why. ENT_ERR_NOT_FOUND if it is not this host's. */
ENT_API ent_status ent_host_drop(ent_host *host, ent_witness *witness, ent_status why);

ENT_END_DECLS

#endif
