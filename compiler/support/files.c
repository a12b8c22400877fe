/* Reading files, and paths. */
#include "support/files.h"

#include "support/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int descriptor, size_t max_bytes, buffer *contents)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (S_ISREG(status.st_mode) && (uint64_t)status.st_size > max_bytes)
        return EFBIG;
    if (S_ISREG(status.st_mode))
        buffer_reserve(contents, (size_t)status.st_size);
    char chunk[65536];
    for (size_t total = 0; total <= max_bytes;) {
        ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
        size_t size = got < 0 ? 0 : (size_t)got;
        buffer_add_bytes(contents, chunk, size);
        total += size;
    }
    return EFBIG;
}

int file_read(const char *path, size_t max_bytes, buffer *contents)
{
    int descriptor = system_open(path, O_RDONLY);
    if (descriptor < 0)
        return errno;
    int fault = read_all(descriptor, max_bytes, contents);
    close(descriptor);
    return fault;
}

int file_read_input(size_t max_bytes, buffer *contents)
{
    return read_all(STDIN_FILENO, max_bytes, contents);
}

bool file_was_read(const char *path, size_t max_bytes, int fault, diagnostics *errors)
{
    if (fault == EFBIG)
        diag_error(errors, (span){}, "'%s' is larger than the limit of %zu MiB for a file", path,
                   max_bytes >> 20);
    else if (fault)
        diag_error(errors, (span){}, "cannot read '%s': %s", path, strerror(fault));
    return !fault;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

text_list directory_list(arena *memory, const char *path)
{
    text_list names = {};
    DIR *stream = opendir(path);
    if (!stream && errno == ENOMEM)
        arena_exhausted();
    if (!stream)
        return names;
    for (const struct dirent *each; (each = readdir(stream)) != nullptr;)
        VEC_PUSH(memory, names, arena_copy(memory, each->d_name, strlen(each->d_name)));
    closedir(stream);
    if (names.count)
        qsort(names.items, names.count, sizeof(const char *), compare_names);
    return names;
}

static bool is_slash(char c)
{
    return c && strchr(SYSTEM_SLASHES, c);
}

const char *path_join(arena *memory, const char *directory, const char *name)
{
    if (!*directory || is_slash(*name) || system_drive_size(name))
        return name;
    bool has_slash = is_slash(directory[strlen(directory) - 1]);
    return arena_format(memory, "%s%s%s", directory, has_slash ? "" : "/", name);
}

const char *path_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !is_slash(name[-1]))
        name--;
    return name;
}

const char *path_directory(arena *memory, const char *path)
{
    size_t size = (size_t)(path_name(path) - path);
    return arena_copy(memory, path, size > 1 + system_drive_size(path) ? size - 1 : size);
}

const char *path_stem(arena *memory, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_copy(memory, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

const char *path_resolve(arena *memory, const char *path)
{
    char *resolved = system_resolve(path);
    if (!resolved && errno == ENOMEM)
        arena_exhausted();
    const char *copy = resolved ? arena_copy(memory, resolved, strlen(resolved)) : nullptr;
    free(resolved);
    return copy;
}

const char *path_identity(arena *memory, const char *path)
{
    const char *whole = path_resolve(memory, path);
    if (whole)
        return whole;
    const char *directory = path_directory(memory, path);
    directory = path_resolve(memory, *directory ? directory : ".");
    return directory ? path_join(memory, directory, path_name(path)) : path;
}
