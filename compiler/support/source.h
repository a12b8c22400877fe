/* A file's text in memory, and places in it. */
#ifndef SUPPORT_SOURCE_H
#define SUPPORT_SOURCE_H

#include "support/buffer.h"

#include <stdint.h>

#define SOURCE_MAX_BYTES ((size_t)64 << 20)

typedef struct source {
    const char *path; /* as it is shown to the user */
    const char *text; /* with a NUL after `size` bytes; it may hold NULs and invalid UTF-8 too */
    uint32_t size;
    bool has_mark;        /* it was saved with a byte order mark */
    const char *encoding; /* what the file was saved as: "UTF-8", "UTF-16LE" and so on */
    arena *memory;
    struct source_lines *lines; /* filled in as positions are asked for */
    /* For a sheet: what its readers call a place, as in "row 3, column 'hp': ". Otherwise NULL. */
    const char *(*name_place)(const struct source *file, uint32_t offset);
} source;

/* The bytes from `start` up to `end`. With `file` NULL it is nowhere. */
typedef struct span {
    const source *file;
    uint32_t start;
    uint32_t end;
} span;

/* Both count from 1. A column counts characters, and a tab is one. */
typedef struct source_position {
    uint32_t line;
    uint32_t column;
    uint32_t utf16_units; /* before it on its line, which is how editors count */
} source_position;

/* Makes a source of a file's bytes, at most SOURCE_MAX_BYTES, and keeps `path`. A byte order mark
 * is dropped, and UTF-16 and UTF-32 become UTF-8. Line ends stay: LF, CRLF or a lone CR. */
const source *source_create(arena *memory, const char *path, const char *bytes, size_t size);

/* The reverse: adds UTF-8 `text` to `bytes` in the encoding of `file`, with a mark if it had one.
 * False if that encoding cannot hold the text. */
bool source_encode(const source *file, const char *text, size_t size, buffer *bytes);

/* ent_transcode, adding to a buffer. False, with nothing added, if there is no converter. */
bool transcode(const char *from, const char *to, const char *bytes, size_t size, buffer *result);

source_position source_locate(const source *file, uint32_t offset);

/* A line without its ending. Past the last line it is empty, at the end of the text. */
span source_line(const source *file, uint32_t line);

/* From the start of `first` to the end of `last`. */
span span_join(span first, span last);
const char *span_text(arena *memory, span where);

#endif
