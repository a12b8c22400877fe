/* Checksums and seals. Users keep sealed files, so neither may ever change. */
#include "support/seal.h"

#include "base/bits.h"
#include "support/files.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SEAL_WORDS "entdef checksum: "
#define BANNER_BYTES 512
#define MAX_UNSEALED_BYTES ((size_t)64 << 20)

static uint64_t mix(uint64_t lane, uint64_t word)
{
    lane = (lane ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return lane << 29 | lane >> 35;
}

/* The lanes do not wait for each other, and a block is long enough that the loop costs little. */
static void add_blocks(checksum *sum, const uint8_t *at, size_t count)
{
    uint64_t lanes[CHECKSUM_LANES];
    memcpy(lanes, sum->lanes, sizeof lanes);
    for (; count--; at += CHECKSUM_BLOCK_BYTES) {
#pragma GCC unroll 16
        for (size_t i = 0; i < CHECKSUM_BLOCK_BYTES / 8; i++)
            lanes[i % CHECKSUM_LANES] = mix(lanes[i % CHECKSUM_LANES], ent_load_le(at + 8 * i, 8));
    }
    memcpy(sum->lanes, lanes, sizeof lanes);
}

void checksum_add(checksum *sum, const char *bytes, size_t size)
{
    while (size) {
        size_t held = (size_t)(sum->size % CHECKSUM_BLOCK_BYTES);
        size_t room = CHECKSUM_BLOCK_BYTES - held, taken = size < room ? size : room;
        if (taken == CHECKSUM_BLOCK_BYTES) {
            taken = size - size % CHECKSUM_BLOCK_BYTES;
            add_blocks(sum, (const uint8_t *)bytes, size / CHECKSUM_BLOCK_BYTES);
        } else {
            memcpy(sum->unfinished + held, bytes, taken);
            add_blocks(sum, sum->unfinished, taken == room);
        }
        sum->size += taken;
        bytes += taken;
        size -= taken;
    }
}

static uint64_t checksum_value(checksum sum)
{
    static const char padding[CHECKSUM_BLOCK_BYTES];
    uint64_t value = sum.size;
    checksum_add(&sum, padding, sizeof padding);
    for (size_t i = 0; i < CHECKSUM_LANES; i++)
        value = mix(value, sum.lanes[i]);
    return value;
}

void seal_render(const file_kind *kind, checksum sum, char line[SEAL_MAX_BYTES])
{
    snprintf(line, SEAL_MAX_BYTES, "%s" SEAL_WORDS "%016" PRIx64 "%s\n", kind->comment_start,
             checksum_value(sum), kind->comment_end);
}

/* What one reading of a file finds. It may be too large to hold. */
typedef struct contents {
    char head[BANNER_BYTES + 1];
    checksum body;             /* of all but the tail */
    char tail[SEAL_MAX_BYTES]; /* as many of its last bytes as a seal has */
    size_t tail_size;
} contents;

static size_t drop_returns(char *bytes, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != '\r')
            bytes[kept++] = bytes[i];
    }
    return kept;
}

/* Returns zero or an errno value. */
static int read_contents(const char *path, size_t seal_size, bool keeps_returns, contents *found)
{
    int descriptor = system_open(path, O_RDONLY);
    if (descriptor < 0)
        return errno;
    char chunk[65536];
    size_t held = 0;
    ssize_t got;
    while ((got = read(descriptor, chunk + held, (unsigned)(sizeof chunk - held))) > 0) {
        held += keeps_returns ? (size_t)got : drop_returns(chunk + held, (size_t)got);
        if (!found->body.size)
            memcpy(found->head, chunk, held < BANNER_BYTES ? held : BANNER_BYTES);
        size_t passed = held > seal_size ? held - seal_size : 0;
        checksum_add(&found->body, chunk, passed);
        held -= passed;
        memmove(chunk, chunk + passed, held);
    }
    int fault = got < 0 ? errno : 0;
    close(descriptor);
    memcpy(found->tail, chunk, held);
    found->tail_size = held;
    return fault;
}

static seal_verdict unreadable(int fault)
{
    errno = fault;
    return SEAL_UNREADABLE;
}

static seal_verdict judge_seal(const char *path, const file_kind *kind, checksum next,
                               bool keeps_returns)
{
    char seal[SEAL_MAX_BYTES];
    contents found = {};
    seal_render(kind, next, seal);
    int fault = read_contents(path, strlen(seal), keeps_returns, &found);
    if (fault)
        return unreadable(fault);
    seal_render(kind, found.body, seal);
    checksum_add(&found.body, found.tail, found.tail_size);
    if (!found.body.size || strcmp(seal, found.tail) == 0 ||
        checksum_value(found.body) == checksum_value(next))
        return SEAL_INTACT;
    if (strstr(found.tail, SEAL_WORDS))
        return SEAL_BROKEN;
    bool predates_seals = kind->unsealed_banner && strstr(found.head, kind->unsealed_banner);
    return predates_seals ? SEAL_INTACT : SEAL_ABSENT;
}

static seal_verdict judge_form(arena *memory, const char *path, const file_kind *kind)
{
    buffer text = {.memory = memory};
    int fault = file_read(path, kind->has_form ? MAX_UNSEALED_BYTES : 0, &text);
    if (fault)
        return fault == EFBIG ? SEAL_ABSENT : unreadable(fault);
    if (!text.size)
        return SEAL_INTACT;
    buffer_truncate(&text, drop_returns(text.bytes, text.size));
    return kind->has_form && kind->has_form(text.bytes) ? SEAL_INTACT : SEAL_ABSENT;
}

seal_verdict seal_judge(arena *memory, const char *path, const file_kind *kind, checksum next)
{
    if (!kind->comment_start)
        return judge_form(memory, path, kind);
    if (judge_seal(path, kind, next, true) == SEAL_INTACT)
        return SEAL_INTACT;
    return judge_seal(path, kind, next, false);
}
