/* Reads and writes frames. It buffers input itself, so that it can tell when the client pauses. */
#include "lsp/channel.h"

#include "support/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LENGTH_HEADER "Content-Length:"
#define MAX_HEADER_BYTES 1024
/* The largest file, with room for JSON's escapes. */
#define MAX_BODY_BYTES (4 * SOURCE_MAX_BYTES)

static bool has_input(lsp_channel *channel)
{
    while (channel->at == channel->size) {
        ssize_t got = read(channel->input, channel->bytes, sizeof channel->bytes);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        channel->at = 0;
        channel->size = got < 0 ? 0 : (size_t)got;
    }
    return true;
}

static bool read_line(lsp_channel *channel, char *line)
{
    for (size_t size = 0; size < MAX_HEADER_BYTES && has_input(channel);) {
        char next = channel->bytes[channel->at++];
        if (next == '\n') {
            line[size] = '\0';
            return true;
        }
        if (next != '\r')
            line[size++] = next;
    }
    return false;
}

/* The body's size, or zero if the headers do not give one that can be read. */
static size_t read_headers(lsp_channel *channel)
{
    char line[MAX_HEADER_BYTES];
    unsigned long long size = 0;
    while (read_line(channel, line)) {
        if (!line[0])
            return size <= MAX_BODY_BYTES ? (size_t)size : 0;
        if (strncasecmp(line, LENGTH_HEADER, strlen(LENGTH_HEADER)) == 0)
            size = strtoull(line + strlen(LENGTH_HEADER), nullptr, 10);
    }
    return 0;
}

bool channel_read(lsp_channel *channel, buffer *body, diagnostics *errors)
{
    if (!has_input(channel))
        return false;
    size_t size = read_headers(channel);
    if (!size) {
        diag_help(diag_error(errors, (span){}, "expected a Content-Length of 1 byte to %zu MiB",
                             MAX_BODY_BYTES >> 20),
                  "'entdef lsp' is for an editor to start; to check a file, run 'entdef check'");
        return false;
    }
    while (body->size < size && has_input(channel)) {
        size_t held = channel->size - channel->at, wanted = size - body->size;
        size_t taken = held < wanted ? held : wanted;
        buffer_add_bytes(body, channel->bytes + channel->at, taken);
        channel->at += taken;
    }
    if (body->size < size)
        diag_error(errors, (span){}, "the input ends in the middle of a message");
    return body->size == size;
}

bool channel_is_idle(const lsp_channel *channel)
{
    return channel->at == channel->size && !system_has_input(channel->input);
}

void channel_send(lsp_channel *channel, cJSON *message)
{
    arena scratch = {};
    json_add_text(message, "jsonrpc", "2.0");
    const char *text = json_finish(&scratch, message);
    fprintf(channel->out, LENGTH_HEADER " %zu\r\n\r\n%s", strlen(text), text);
    fflush(channel->out);
    arena_fini(&scratch);
}
