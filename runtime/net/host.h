/* What a transport supplies to be a host, and what is done for it. */
#ifndef ENT_HOST_H
#define ENT_HOST_H

#include <entdef/host.h>

enum {
    ENT_MOST_STRANGERS =
        64 /* connections beyond `max_clients`, for those that have not logged in */
};

typedef enum ent_guest_state {
    ENT_GUEST_ABSENT,
    ENT_GUEST_CONNECTED,
    ENT_GUEST_PLAYING,
    ENT_GUEST_LEAVING /* it has been dropped, and the transport has yet to let go */
} ent_guest_state;

/* One connection. A transport knows it by its index. */
typedef struct ent_guest {
    ent_guest_state state;
    ent_witness *witness; /* while it is playing */
    uint64_t since_tick;  /* of its state */
    uint32_t max_packet_bytes;
    char address[48];
} ent_guest;

typedef struct ent_transport {
    size_t size; /* of its own struct, which starts with the ent_host */
    bool is_unreliable;
    /* After a failure `fini` still runs. */
    ent_status (*listen)(ent_host *host);
    void (*fini)(ent_host *host);
    void (*receive)(ent_host *host, uint32_t wait_ms);
    /* For a guest that is playing; and then `flush` once for all. */
    ent_status (*send)(ent_host *host, uint32_t index);
    void (*flush)(ent_host *host);
    /* The first tells the guest why it is dropped, and the second gives up on it at once. */
    void (*part)(ent_host *host, uint32_t index, ent_status why);
    void (*cut)(ent_host *host, uint32_t index);
} ent_transport;

struct ent_host {
    ent_host_def def; /* with its defaults, and the port that it got */
    const ent_transport *transport;
    ent_guest *guests;
    uint32_t capacity, playing_count;
};

ent_status ent_host_create(const ent_host_def *def, const ent_transport *transport,
                           ent_host **made);

/* A guest has connected. When few places are left, this cuts off the oldest that is not playing, so
 * that connections which never log in keep nobody out. */
void ent_guest_arrive(ent_host *host, uint32_t index, const char *address,
                      uint32_t max_packet_bytes);
void ent_guest_receive(ent_host *host, uint32_t index, const uint8_t *bytes, size_t size);
/* The first ends it in order. The second is for one whose connection has gone. */
void ent_guest_drop(ent_host *host, uint32_t index, ent_status why);
void ent_guest_forget(ent_host *host, uint32_t index, ent_status why);

#endif
