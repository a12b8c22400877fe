/* Bytes, seeds and failures, for every target. */
#include "fuzz.h"

#include "support/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_BYTES 120

bool fuzz_run(const fuzz_target *target, fuzz_bytes input)
{
    arena memory = {};
    bool is_accepted = target->run(&memory, fuzz_copy(&memory, input.data, input.size));
    arena_fini(&memory);
    return is_accepted;
}

void fuzz_fail(const char *file, int line, const char *format, ...)
{
    arena memory = {};
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: broken: %s\n", file, line, arena_vformat(&memory, format, arguments));
    va_end(arguments);
    abort();
}

static void show(fuzz_bytes bytes, size_t from)
{
    for (size_t i = from; i < bytes.size && i < from + SHOWN_BYTES; i++) {
        uint8_t byte = bytes.data[i];
        fprintf(stderr, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    fputc('\n', stderr);
}

void fuzz_require_same(const char *file, int line, fuzz_bytes first, fuzz_bytes second)
{
    if (fuzz_equal(first, second))
        return;
    size_t at = 0;
    while (at < first.size && at < second.size && first.data[at] == second.data[at])
        at++;
    size_t from = at < SHOWN_BYTES / 2 ? 0 : at - SHOWN_BYTES / 2;
    show(first, from);
    show(second, from);
    fuzz_fail(file, line, "these differ at byte %zu, of %zu and %zu", at, first.size, second.size);
}

void fuzz_require_ok(const char *file, int line, ent_status status)
{
    if (status != ENT_OK)
        fuzz_fail(file, line, "%s", ent_status_text(status));
}

fuzz_bytes fuzz_text(const char *text)
{
    return (fuzz_bytes){(const uint8_t *)text, strlen(text)};
}

fuzz_bytes fuzz_buffer(const buffer *text)
{
    return (fuzz_bytes){(const uint8_t *)buffer_text(text), text->size};
}

fuzz_bytes fuzz_copy(arena *memory, const void *data, size_t size)
{
    uint8_t *copy = arena_alloc(memory, size, 1);
    return size ? (fuzz_bytes){memcpy(copy, data, size), size} : (fuzz_bytes){copy + 1, 0};
}

fuzz_bytes fuzz_read_file(arena *memory, const char *path)
{
    buffer contents = {.memory = memory};
    int fault = file_read(path, SOURCE_MAX_BYTES, &contents);
    if (fault)
        FAIL("cannot read '%s': %s", path, strerror(fault));
    return fuzz_buffer(&contents);
}

bool fuzz_equal(fuzz_bytes first, fuzz_bytes second)
{
    return first.size == second.size &&
           (!first.size || memcmp(first.data, second.data, first.size) == 0);
}

fuzz_bytes fuzz_take(fuzz_bytes *input, size_t size)
{
    fuzz_bytes taken = {input->data, size < input->size ? size : input->size};
    input->data += taken.size;
    input->size -= taken.size;
    return taken;
}

uint8_t fuzz_take_byte(fuzz_bytes *input)
{
    return input->size ? *fuzz_take(input, 1).data : 0;
}

fuzz_bytes fuzz_take_until(fuzz_bytes *input, const char *mark)
{
    size_t size = 0, mark_size = strlen(mark);
    while (size < input->size &&
           (input->data[size] != (uint8_t)*mark || input->size - size < mark_size ||
            memcmp(input->data + size, mark, mark_size) != 0))
        size++;
    fuzz_bytes taken = fuzz_take(input, size);
    fuzz_take(input, mark_size);
    return taken;
}

FILE *fuzz_stream_open(fuzz_stream *stream)
{
    stream->file = open_memstream(&stream->chars, &stream->size);
    REQUIRE(stream->file);
    return stream->file;
}

fuzz_bytes fuzz_stream_close(fuzz_stream *stream, arena *memory)
{
    REQUIRE(fclose(stream->file) == 0);
    const char *text = arena_copy(memory, stream->chars, stream->size);
    free(stream->chars);
    return (fuzz_bytes){(const uint8_t *)text, stream->size};
}

void fuzz_add_seed(fuzz_seeds *seeds, fuzz_bytes input)
{
    VEC_PUSH(seeds->memory, seeds->inputs, fuzz_copy(seeds->memory, input.data, input.size));
}

size_t fuzz_add_files(fuzz_seeds *seeds, const char *pattern)
{
    glob_t found = {};
    size_t count = glob(pattern, 0, nullptr, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++)
        fuzz_add_seed(seeds, fuzz_read_file(seeds->memory, found.gl_pathv[i]));
    globfree(&found);
    return count;
}
