/* The HTTP request that opens a WebSocket, and the answer to it. */
#ifndef ENT_UPGRADE_H
#define ENT_UPGRADE_H

#include <stddef.h>

enum {
    ENT_MOST_REQUEST_BYTES = 16384, /* a browser sends its cookies too */
    ENT_MOST_ANSWER_BYTES = 256
};

typedef enum ent_upgrade {
    ENT_UPGRADE_UNFINISHED,
    ENT_UPGRADE_ACCEPTED,
    ENT_UPGRADE_REFUSED
} ent_upgrade;

/* Judges all that has come so far, and unless that is unfinished writes the text to send.
 * `origins` is as in ent_host_def. */
ent_upgrade ent_upgrade_judge(const char *bytes, size_t size, const char *const *origins,
                              char answer[ENT_MOST_ANSWER_BYTES]);

#endif
