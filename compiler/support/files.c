/* Reading files, and paths, on POSIX. */
#include "support/files.h"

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
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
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

const char *path_join(arena *memory, const char *directory, const char *name)
{
    if (!*directory || *name == '/')
        return name;
    bool has_slash = directory[strlen(directory) - 1] == '/';
    return arena_format(memory, "%s%s%s", directory, has_slash ? "" : "/", name);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_directory(arena *memory, const char *path)
{
    size_t size = (size_t)(path_name(path) - path);
    return arena_copy(memory, path, size > 1 ? size - 1 : size);
}

const char *path_stem(arena *memory, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_copy(memory, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

const char *path_resolve(arena *memory, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *copy = resolved ? arena_copy(memory, resolved, strlen(resolved)) : NULL;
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
