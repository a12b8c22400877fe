/* All that a stranger can send to a WebSocket host: the request, the frames and the login. The
 * input's first byte is the number of the host's allocation that fails, and its second is how many
 * bytes arrive in each tick. */
#include "compiling.h"

#include "protocol/protocol.h"
#include "tables/tables.h"

#include <entdef/websocket.h>

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUEST                                                                          \
    "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" \
    "Origin: http://localhost:80\r\nSec-WebSocket-Version: 13\r\n"                       \
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
#define PAUSE "..." /* where the stranger waits for the answer */

enum {
    MOST_ALLOCATIONS = 16, /* of a host with one client */
    MOST_TICKS = 64
};

typedef struct tally {
    size_t bytes, calls, fail_at, logins, logouts;
} tally;

static void *resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    tally *self = context;
    if (new_size && ++self->calls == self->fail_at)
        return nullptr;
    self->bytes += new_size - old_size;
    if (new_size)
        return realloc(memory, new_size);
    free(memory);
    return nullptr;
}

static ent_status on_login(const ent_login *login)
{
    ((tally *)login->context)->logins++;
    REQUIRE(login->token.size <= ENT_MAX_TOKEN_BYTES);
    return ENT_OK;
}

static void on_logout(void *context, ent_witness *witness, ent_status why)
{
    (void)why;
    REQUIRE(witness);
    ((tally *)context)->logouts++;
}

/* It ends with a reset, so that no port is left waiting. */
static int connect_to(const ent_host *host)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_port = htons(ent_host_port(host))};
    place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int stranger = socket(AF_INET, SOCK_STREAM, 0);
    if (stranger < 0 || connect(stranger, (struct sockaddr *)&place, sizeof place))
        FAIL("cannot connect to the host");
    setsockopt(stranger, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    return stranger;
}

static void deliver(ent_world *world, ent_host *host, int stranger, fuzz_bytes bytes, size_t step)
{
    for (int tick = 0; tick < MOST_TICKS && (bytes.size || tick < 2); tick++) {
        fuzz_bytes piece = fuzz_take(&bytes, step ? step : bytes.size);
        send(stranger, piece.data, piece.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        ent_host_receive(host, 0);
        REQUIRE_OK(ent_world_tick(world));
        ent_host_send(host);
    }
}

static bool run(arena *memory, fuzz_bytes input)
{
    static arena lasting;
    static const ent_schema *schema;
    (void)memory;
    if (!schema)
        schema =
            &tables_build(&lasting, require_model(&lasting, fuzz_text("@entity A {}")), "", false)
                 ->schema;
    tally seen = {.fail_at = fuzz_take_byte(&input)};
    ent_world *world = ent_world_create(&(ent_world_def){.schema = schema});
    ent_host *host;
    ent_status status =
        ent_websocket_listen(&(ent_host_def){world, .on_login = on_login, on_logout, &seen,
                                             .max_clients = 1, .allocator = {resize, &seen}},
                             &host);
    REQUIRE(!status || (status == ENT_ERR_MEMORY && seen.calls >= seen.fail_at));
    if (!status) {
        int stranger = connect_to(host);
        size_t step = fuzz_take_byte(&input);
        deliver(world, host, stranger, fuzz_take_until(&input, PAUSE), step);
        deliver(world, host, stranger, input, step);
        REQUIRE(ent_host_client_count(host) == seen.logins - seen.logouts && seen.logins <= 1);
        close(stranger);
        ent_host_destroy(host);
    }
    ent_world_destroy(world);
    REQUIRE(seen.logins == seen.logouts && !seen.bytes);
    return seen.logins;
}

/* A client's frames are masked, and these have a mask of zeros. */
static void seed(fuzz_seeds *seeds)
{
    static const uint8_t frames[] = {
        0x02, 0x82, 0, 0, 0, 0, ENT_MESSAGE_LOGIN,
        'a',                         /* the start of a login */
        0x89, 0x81, 0, 0, 0, 0, 'p', /* a ping */
        0x80, 0x81, 0, 0, 0, 0, 'b', /* the rest of the login */
        0x88, 0x82, 0, 0, 0, 0, 3,
        232, /* a farewell */
    };
    for (int fail_at = 0; fail_at <= MOST_ALLOCATIONS; fail_at++) {
        buffer input = {.memory = seeds->memory};
        buffer_add_char(&input, (char)fail_at);
        buffer_add_char(&input, (char)(fail_at % 2 * 7));
        buffer_add_bytes(&input, REQUEST PAUSE, strlen(REQUEST PAUSE));
        buffer_add_bytes(&input, frames, sizeof frames);
        fuzz_add_seed(seeds, fuzz_buffer(&input));
    }
}

const fuzz_target websocket_target = {"websocket", run, seed};
