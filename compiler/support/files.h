/* Reading and writing files, and paths. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "support/diagnostics.h"
#include "support/seal.h"

/* Adds a whole file, or pipe, to `contents`. Returns zero or an errno value: EFBIG if it holds more
 * than `max_bytes`, and EISDIR for a directory. */
int file_read(const char *path, size_t max_bytes, buffer *contents);
/* The same for standard input. */
int file_read_input(size_t max_bytes, buffer *contents);
/* Takes the result of either. Unless it is zero, reports it as an error and returns false. */
bool file_was_read(const char *path, size_t max_bytes, int fault, diagnostics *errors);

/* The names in a directory, sorted by their bytes; none if it cannot be read. */
text_list directory_list(arena *memory, const char *path);

typedef struct file_output {
    const char *path;
    const char *bytes;
    size_t size;
} file_output;

/* Writes all of the files or none, making their directories. Each is written in full beside its
 * place before any is moved there. On failure it reports an error and returns false. */
bool files_write(const file_output *outputs, size_t count, diagnostics *errors);

/* A file that is given in pieces, and need not fit in memory. Nothing shows on the disk before
 * drafts_commit, which also reports any failure to write. Keeps `path`. */
typedef struct file_draft file_draft;
file_draft *draft_open(arena *memory, const char *path);
/* One that replaces its file even with the same text, and so renews its time. */
file_draft *draft_open_anew(arena *memory, const char *path);
void draft_add(file_draft *draft, const char *bytes, size_t size);

/* Call this before any text is added. The draft will end in a seal, if its kind has one. Unless it
 * is forced, it then replaces only what entdef wrote and nobody has changed. */
void draft_guard(file_draft *draft, const file_kind *kind, bool is_forced);

/* As files_write, but a file that would not change is left alone. */
bool drafts_commit(file_draft *const *drafts, size_t count, diagnostics *errors);

/* Writes one file through a guarded draft. */
bool file_write_guarded(file_output output, const file_kind *kind, bool is_forced,
                        diagnostics *errors);

/* Every draft is closed, whether it was committed or not. */
void draft_close(file_draft *draft);

/* `name` if it is absolute or `directory` is ""; otherwise the two with a slash between. */
const char *path_join(arena *memory, const char *directory, const char *name);

/* For "a/b.def": "a" ("" if there is no slash), "b.def" and "b". */
const char *path_directory(arena *memory, const char *path);
const char *path_name(const char *path);
const char *path_stem(arena *memory, const char *path);

/* The absolute path with links resolved, or NULL if there is no such file. */
const char *path_resolve(arena *memory, const char *path);

/* The same for every path to one file, whether or not it is on the disk. */
const char *path_identity(arena *memory, const char *path);

#endif
