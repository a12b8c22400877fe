/* Messages as the protocol frames them: a Content-Length header, an empty line, and JSON. */
#ifndef LSP_CHANNEL_H
#define LSP_CHANNEL_H

#include "support/diagnostics.h"
#include "support/json.h"

/* Starts as {.input = descriptor, .out = stream}. */
typedef struct lsp_channel {
    int input;
    FILE *out;
    size_t at, size; /* of what is unread in `bytes` */
    char bytes[16384];
} lsp_channel;

/* False at the end of the input, and after reporting a frame that cannot be read. */
bool channel_read(lsp_channel *channel, buffer *body, diagnostics *errors);

/* Whether a read would wait. */
bool channel_is_idle(const lsp_channel *channel);

/* Adds the protocol's version, sends the message and deletes it. */
void channel_send(lsp_channel *channel, cJSON *message);

#endif
