/* How entdef knows its own outputs: the last line of each is a seal, which is a comment that holds
 * the checksum of all before it. It finds accidents, and is no defence against a forger. */
#ifndef SUPPORT_SEAL_H
#define SUPPORT_SEAL_H

#include "support/buffer.h"

#include <stdint.h>

enum {
    CHECKSUM_LANES = 4,
    CHECKSUM_BLOCK_BYTES = 128,
    SEAL_MAX_BYTES = 64
};

/* Starts as zeros. It is the same on every machine, and however the text is cut into pieces. */
typedef struct checksum {
    uint64_t lanes[CHECKSUM_LANES];
    uint64_t size;
    uint8_t unfinished[CHECKSUM_BLOCK_BYTES];
} checksum;

void checksum_add(checksum *sum, const char *bytes, size_t size);

/* A kind of output. */
typedef struct file_kind {
    const char *comment_start; /* NULL if it has no comments, and so no seal */
    const char *comment_end;
    /* Text near the top of those that entdef wrote before it had seals; or NULL, if such a file
     * is likely to have been edited. */
    const char *unsealed_banner;
    /* For a kind with no seal: whether the text has the form that entdef gives it. May be NULL. */
    bool (*has_form)(const char *text);
} file_kind;

/* The line, with its line break, that follows the text of `sum`. */
void seal_render(const file_kind *kind, checksum sum, char line[SEAL_MAX_BYTES]);

typedef enum seal_verdict {
    SEAL_INTACT, /* nothing is lost if it is replaced */
    SEAL_BROKEN,
    SEAL_ABSENT,
    SEAL_UNREADABLE /* errno says why */
} seal_verdict;

/* Judges the regular file at `path`, which the text of `next` is to replace. An empty file is
 * intact, and so is one that holds just that text. CR LF counts as LF. */
seal_verdict seal_judge(arena *memory, const char *path, const file_kind *kind, checksum next);

#endif
