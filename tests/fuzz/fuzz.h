/* What a fuzz target is, and what the targets share. libfuzzer.c fuzzes one; replay_test.c runs
 * each on its seeds and on the inputs that once broke it. Both run in the project's root. */
#ifndef FUZZ_H
#define FUZZ_H

#include <entdef/entdef.h>

#include "support/buffer.h"

#include <stdio.h>

typedef struct fuzz_bytes {
    const uint8_t *data;
    size_t size;
} fuzz_bytes;

typedef struct fuzz_seeds {
    arena *memory;
    VEC(fuzz_bytes) inputs;
} fuzz_seeds;

typedef struct fuzz_target {
    const char *name;
    /* Aborts if a property does not hold. Returns whether the input was accepted, in whole.
     * `memory` is freed afterwards. */
    bool (*run)(arena *memory, fuzz_bytes input);
    /* Binary seeds are recorded from the runtime, so that they follow its formats. */
    void (*seed)(fuzz_seeds *seeds);
} fuzz_target;

/* Ends in NULL. */
extern const fuzz_target *const fuzz_targets[];

/* Runs the target on a copy of exactly the input's size, so that reading past it is caught. */
bool fuzz_run(const fuzz_target *target, fuzz_bytes input);

/* ---- Properties ---- */

[[noreturn]] void fuzz_fail(const char *file, int line, const char *format, ...) ENT_PRINTF(3, 4);
void fuzz_require_same(const char *file, int line, fuzz_bytes first, fuzz_bytes second);
void fuzz_require_ok(const char *file, int line, ent_status status);

#define FAIL(...) fuzz_fail(__FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define REQUIRE_SAME(first, second) fuzz_require_same(__FILE__, __LINE__, first, second)
#define REQUIRE_OK(call) fuzz_require_ok(__FILE__, __LINE__, call)

/* ---- Bytes ---- */

fuzz_bytes fuzz_text(const char *text);
fuzz_bytes fuzz_buffer(const buffer *text);
fuzz_bytes fuzz_copy(arena *memory, const void *data, size_t size);
fuzz_bytes fuzz_read_file(arena *memory, const char *path);
bool fuzz_equal(fuzz_bytes first, fuzz_bytes second);

/* Each takes from the front of `input`, and gives zero or less than was asked once it runs out. */
uint8_t fuzz_take_byte(fuzz_bytes *input);
fuzz_bytes fuzz_take(fuzz_bytes *input, size_t size);
/* What comes before the next `mark`, which is dropped; or all that is left. */
fuzz_bytes fuzz_take_until(fuzz_bytes *input, const char *mark);

/* A stream that is kept in memory. It must not move between these two. */
typedef struct fuzz_stream {
    FILE *file;
    char *chars;
    size_t size;
} fuzz_stream;

FILE *fuzz_stream_open(fuzz_stream *stream);
fuzz_bytes fuzz_stream_close(fuzz_stream *stream, arena *memory);

/* ---- Seeds ---- */

/* Keeps a copy. */
void fuzz_add_seed(fuzz_seeds *seeds, fuzz_bytes input);
/* Each file that matches the shell pattern, in order. Returns how many. */
size_t fuzz_add_files(fuzz_seeds *seeds, const char *pattern);

#endif
