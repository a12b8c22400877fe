/* A host on WebSocket. Each packet is one binary message. wslay frames them into a buffer of the
 * connection's, which goes out in one write for each tick. */
#include <entdef/websocket.h>

#include "base/heap.h"
#include "host.h"
#include "upgrade.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wslay/wslay.h>

enum {
    PACKET_BYTES = 16384,
    READ_BYTES = 2 * ENT_MAX_PACKET_BYTES, /* from one connection, before a tick */
    MOST_FRAMES = 256,                     /* of one message */
    MOST_UNSENT_MESSAGES = 64,             /* such as pongs, before it stops reading */
    DEFAULT_TIMEOUT_TICKS = 600,
    FIRST_STATUS_CODE = 4000
};

typedef struct connection {
    ent_host *host;
    wslay_event_context_ptr frames; /* NULL until the handshake is over */
    ent_buffer request, out;
    uint32_t out_head;
    size_t read_allowance;
    uint32_t frame_count;
    uint64_t heard_tick, drained_tick;
    ent_status failure;
    bool is_pinged, is_shut;
} connection;

typedef struct websocket_host {
    ent_host host;
    ent_heap heap;
    ENT_ARRAY(connection) connections;
    ENT_ARRAY(struct pollfd) sockets; /* likewise by guest, and -1 for none */
    int listener;
} websocket_host;

static websocket_host *own(ent_host *host)
{
    return (websocket_host *)host;
}

static uint32_t index_of(const connection *self)
{
    return (uint32_t)(self - own(self->host)->connections.items);
}

static int socket_of(const connection *self)
{
    return own(self->host)->sockets.items[index_of(self)].fd;
}

static uint64_t now(const ent_host *host)
{
    return ent_world_tick_count(host->def.world);
}

static bool must_wait()
{
    return errno == EAGAIN || errno == EINTR;
}

/* ---- Out ---- */

static bool is_backed_up(const connection *self)
{
    return self->out.count - self->out_head >= self->host->def.max_queued_bytes;
}

static bool append(connection *self, const void *bytes, size_t size)
{
    if (!ENT_RESERVE_MORE(&own(self->host)->heap, &self->out, size))
        return false;
    memcpy(self->out.items + self->out.count, bytes, size);
    self->out.count += (uint32_t)size;
    return true;
}

static ssize_t on_send(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size, int flags,
                       void *context)
{
    (void)flags;
    if (!is_backed_up(context) && append(context, bytes, size))
        return (ssize_t)size;
    wslay_event_set_error(frames, is_backed_up(context) ? WSLAY_ERR_WOULDBLOCK
                                                        : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static void write_out(connection *self)
{
    if (self->frames && wslay_event_send(self->frames))
        self->failure = ENT_ERR_MEMORY;
    size_t size = self->out.count - self->out_head;
    ssize_t sent =
        size ? send(socket_of(self), self->out.items + self->out_head, size, MSG_NOSIGNAL) : 0;
    if (sent < 0 && !must_wait())
        self->failure = ENT_ERR_IO;
    if (sent >= 0)
        self->drained_tick = now(self->host);
    self->out_head += sent > 0 ? (uint32_t)sent : 0;
    ent_buffer_close_gap(&self->out, &self->out_head);
}

/* Even a page that is asleep answers a ping, so silence means that the connection has gone. */
static ent_status check_pulse(connection *self)
{
    uint32_t timeout = self->host->def.witness.timeout_ticks;
    uint64_t tick = now(self->host), silence = tick - self->heard_tick;
    timeout = timeout ? timeout : DEFAULT_TIMEOUT_TICKS;
    if (silence > timeout / 2 && !self->is_pinged)
        self->is_pinged =
            !wslay_event_queue_msg(self->frames, &(struct wslay_event_msg){.opcode = WSLAY_PING});
    return silence > timeout || tick - self->drained_tick > timeout ? ENT_ERR_TIMEOUT : ENT_OK;
}

static ent_status send_to(ent_host *host, uint32_t index)
{
    connection *self = &own(host)->connections.items[index];
    ent_witness *witness = host->guests[index].witness;
    for (ent_packet packet; !wslay_event_get_close_received(self->frames) && !is_backed_up(self) &&
                            ent_witness_next_packet(witness, &packet);) {
        struct wslay_event_msg message = {WSLAY_BINARY_FRAME, packet.bytes, packet.size};
        int result = wslay_event_queue_msg(self->frames, &message);
        if (result || (result = wslay_event_send(self->frames)))
            return result == WSLAY_ERR_NO_MORE_MSG ? ENT_ERR_MALFORMED : ENT_ERR_MEMORY;
    }
    return ent_witness_status(witness) ? ent_witness_status(witness) : check_pulse(self);
}

/* Closing a socket with unread bytes would reset it, and lose the farewell. So one that is leaving
 * is only shut, and is read until it ends. */
static void settle(connection *self)
{
    ent_host *host = self->host;
    bool is_leaving = host->guests[index_of(self)].state == ENT_GUEST_LEAVING;
    write_out(self);
    if (self->failure)
        ent_guest_forget(host, index_of(self), self->failure);
    else if (is_leaving && !self->is_shut && !self->out.count &&
             !(self->frames && wslay_event_want_write(self->frames)))
        self->is_shut = shutdown(socket_of(self), SHUT_WR) == 0;
}

static void flush(ent_host *host)
{
    for (uint32_t i = 0; i < host->capacity; i++) {
        if (host->guests[i].state)
            settle(&own(host)->connections.items[i]);
    }
}

static void part(ent_host *host, uint32_t index, ent_status why)
{
    const char *reason = why ? ent_status_text(why) : "";
    wslay_event_context_ptr frames = own(host)->connections.items[index].frames;
    if (frames)
        wslay_event_queue_close(
            frames, why ? (uint16_t)(FIRST_STATUS_CODE + why) : WSLAY_CODE_NORMAL_CLOSURE,
            (const uint8_t *)reason, strlen(reason));
}

static void cut(ent_host *host, uint32_t index)
{
    connection *self = &own(host)->connections.items[index];
    close(socket_of(self));
    own(host)->sockets.items[index].fd = -1;
    wslay_event_context_free(self->frames);
    ENT_RELEASE(&own(host)->heap, &self->request);
    ENT_RELEASE(&own(host)->heap, &self->out);
    *self = (connection){.host = host};
}

/* ---- In ---- */

/* Zero if nothing has come, or if the connection has failed. */
static size_t read_in(connection *self, void *bytes, size_t size)
{
    size = size < self->read_allowance ? size : self->read_allowance;
    ssize_t got = size ? recv(socket_of(self), bytes, size, 0) : 0;
    if (size && (got == 0 || (got < 0 && !must_wait())))
        self->failure = ENT_ERR_IO;
    if (got <= 0)
        return 0;
    /* A short read has emptied the socket. */
    self->read_allowance = (size_t)got < size ? 0 : self->read_allowance - size;
    self->heard_tick = now(self->host);
    self->is_pinged = false;
    return (size_t)got;
}

static ssize_t on_receive(wslay_event_context_ptr frames, uint8_t *bytes, size_t size, int flags,
                          void *context)
{
    bool is_clogged = wslay_event_get_queued_msg_count(frames) >= MOST_UNSENT_MESSAGES;
    (void)flags;
    if (!is_clogged && (size = read_in(context, bytes, size)))
        return (ssize_t)size;
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

static void on_frame(wslay_event_context_ptr frames,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    connection *self = context;
    (void)frames;
    if (!wslay_is_ctrl_frame(frame->opcode) && ++self->frame_count > MOST_FRAMES)
        ent_guest_drop(self->host, index_of(self), ENT_ERR_LIMIT);
}

static void on_message(wslay_event_context_ptr frames,
                       const struct wslay_event_on_msg_recv_arg *message, void *context)
{
    connection *self = context;
    (void)frames;
    self->frame_count = wslay_is_ctrl_frame(message->opcode) ? self->frame_count : 0;
    if (message->opcode == WSLAY_BINARY_FRAME)
        ent_guest_receive(self->host, index_of(self), message->msg, message->msg_length);
    else if (message->opcode == WSLAY_TEXT_FRAME)
        ent_guest_drop(self->host, index_of(self), ENT_ERR_MALFORMED);
}

/* wslay has answered a farewell, or a frame that breaks the rules, with its own. */
static void read_frames(connection *self)
{
    int result = wslay_event_recv(self->frames);
    if (result || !wslay_event_want_read(self->frames))
        ent_guest_drop(self->host, index_of(self),
                       result                                         ? ENT_ERR_MEMORY
                       : wslay_event_get_close_received(self->frames) ? ENT_OK
                                                                      : ENT_ERR_MALFORMED);
}

static void read_request(connection *self)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = on_receive,
                                                           .send_callback = on_send,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_msg_recv_callback = on_message};
    ent_heap *heap = &own(self->host)->heap;
    ent_buffer *request = &self->request;
    char answer[ENT_MOST_ANSWER_BYTES];
    if (!ENT_RESERVE(heap, request, ENT_MOST_REQUEST_BYTES)) {
        self->failure = ENT_ERR_MEMORY;
        return;
    }
    request->count += (uint32_t)read_in(self, request->items + request->count,
                                        ENT_MOST_REQUEST_BYTES - request->count);
    ent_upgrade verdict = ent_upgrade_judge((const char *)request->items, request->count,
                                            self->host->def.origins, answer);
    if (verdict == ENT_UPGRADE_UNFINISHED)
        return;
    ENT_RELEASE(heap, request);
    if (!append(self, answer, strlen(answer)) ||
        (verdict == ENT_UPGRADE_ACCEPTED &&
         wslay_event_context_server_init(&self->frames, &callbacks, self)))
        self->failure = ENT_ERR_MEMORY;
    else if (verdict == ENT_UPGRADE_ACCEPTED)
        wslay_event_config_set_max_recv_msg_length(self->frames, ENT_MAX_PACKET_BYTES);
    else
        ent_guest_drop(self->host, index_of(self), ENT_ERR_MALFORMED);
}

static void read_from(connection *self)
{
    self->read_allowance = READ_BYTES;
    if (self->host->guests[index_of(self)].state == ENT_GUEST_LEAVING) {
        for (char unwanted[4096]; read_in(self, unwanted, sizeof unwanted);)
            continue;
    } else {
        (self->frames ? read_frames : read_request)(self);
    }
    settle(self);
}

static bool set_up(int socket)
{
    return fcntl(socket, F_SETFL, O_NONBLOCK) == 0 && fcntl(socket, F_SETFD, FD_CLOEXEC) == 0;
}

/* Left alone, the system would buffer megabytes of old state for a client that is slow. */
static bool accept_one(ent_host *host)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    char address[48] = "";
    uint32_t index = 0;
    int socket = accept(own(host)->listener, (struct sockaddr *)&peer, &size);
    if (socket < 0)
        return false;
    while (index < host->capacity && host->guests[index].state)
        index++;
    if (index == host->capacity || !set_up(socket))
        return close(socket) == 0;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){(int)(host->def.max_queued_bytes & INT32_MAX)},
               sizeof(int));
    getnameinfo((struct sockaddr *)&peer, size, address, sizeof address, nullptr, 0,
                NI_NUMERICHOST);
    own(host)->sockets.items[index].fd = socket;
    own(host)->connections.items[index].drained_tick = now(host);
    ent_guest_arrive(host, index, address, PACKET_BYTES);
    return true;
}

/* Nothing that comes has any effect before the tick, so it sleeps first and then looks once. */
static void receive(ent_host *host, uint32_t wait_ms)
{
    struct pollfd *sockets = own(host)->sockets.items;
    uint32_t count = host->capacity;
    if (wait_ms)
        poll(nullptr, 0, (int)(wait_ms & INT32_MAX));
    for (uint32_t i = 0; i < ENT_MOST_STRANGERS / 2 && accept_one(host);)
        i++;
    /* poll refuses more entries than the process may have files. */
    while (count && sockets[count - 1].fd < 0)
        count--;
    for (uint32_t i = poll(sockets, count, 0) > 0 ? 0 : count; i < count; i++) {
        if (sockets[i].fd >= 0 && sockets[i].revents)
            read_from(&own(host)->connections.items[i]);
    }
}

/* ---- Listening ---- */

static ent_status listen_at(websocket_host *self, const struct addrinfo *place)
{
    struct sockaddr_in6 bound; /* an IPv4 address has its port in the same place */
    socklen_t size = sizeof bound;
    int listener = self->listener = socket(place->ai_family, SOCK_STREAM, 0);
    if (listener < 0 || !set_up(listener) ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, place->ai_addr, place->ai_addrlen) || listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&bound, &size))
        return ENT_ERR_IO;
    self->host.def.port = ntohs(bound.sin6_port);
    return ENT_OK;
}

static ent_status start(ent_host *host)
{
    websocket_host *self = own(host);
    struct addrinfo *place, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    char port[8];
    self->listener = -1;
    ent_heap_init(&self->heap, &host->def.allocator);
    if (!ENT_RESERVE(&self->heap, &self->connections, host->capacity) ||
        !ENT_RESERVE(&self->heap, &self->sockets, host->capacity))
        return ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < host->capacity; i++) {
        self->connections.items[i] = (connection){.host = host};
        self->sockets.items[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    }
    snprintf(port, sizeof port, "%u", host->def.port);
    if (getaddrinfo(host->def.address, port, &hints, &place))
        return ENT_ERR_ARGUMENT;
    ent_status status = listen_at(self, place);
    freeaddrinfo(place);
    return status;
}

static void fini(ent_host *host)
{
    websocket_host *self = own(host);
    for (uint32_t i = 0; i < host->capacity; i++) {
        if (host->guests[i].state)
            read_from(&self->connections.items[i]);
        if (host->guests[i].state)
            cut(host, i);
    }
    if (self->listener >= 0)
        close(self->listener);
    ENT_RELEASE(&self->heap, &self->connections);
    ENT_RELEASE(&self->heap, &self->sockets);
    ent_heap_fini(&self->heap);
}

ent_status ent_websocket_listen(const ent_host_def *def, ent_host **host)
{
    static const ent_transport transport = {
        sizeof(websocket_host), false, start, fini, receive, send_to, flush, part, cut};
    return ent_host_create(def, &transport, host);
}
