/* Files and paths, on POSIX. An output is never seen half written. */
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

static int write_file(const char *path, int flags, const file_output *output)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return errno;
    int fault = 0;
    for (size_t done = 0; done < output->size && !fault;) {
        ssize_t put = write(descriptor, output->bytes + done, output->size - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            fault = errno;
    }
    return close(descriptor) != 0 && !fault ? errno : fault;
}

static int make_parents(arena *memory, const char *path)
{
    char *prefix = arena_copy(memory, path, strlen(path));
    struct stat status;
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        if (stat(prefix, &status) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return errno;
        *slash = '/';
    }
    return 0;
}

typedef struct staged_file {
    const char *target;
    const char *temporary; /* NULL for a device or a pipe, which is written in place */
} staged_file;

static int stage(arena *memory, const file_output *output, size_t index, staged_file *staged)
{
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : write_file(output->path, 0, output);
    const char *resolved = path_resolve(memory, output->path);
    staged->target = resolved ? resolved : output->path;
    int fault = make_parents(memory, staged->target);
    if (fault)
        return fault;
    staged->temporary = path_join(memory, path_directory(memory, staged->target),
                                  arena_format(memory, ".entdef-%ld-%zu", (long)getpid(), index));
    unlink(staged->temporary);
    fault = write_file(staged->temporary, O_CREAT | O_EXCL, output);
    if (!fault && exists && chmod(staged->temporary, status.st_mode & 0777) != 0)
        return errno;
    return fault;
}

static bool succeeded(int fault, const file_output *output, diagnostics *errors)
{
    if (fault)
        diag_error(errors, (span){0}, "cannot write '%s': %s", output->path, strerror(fault));
    return !fault;
}

bool files_write(const file_output *outputs, size_t count, diagnostics *errors)
{
    staged_file *staged = ARENA_ARRAY(errors->memory, staged_file, count);
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++)
        ok = succeeded(stage(errors->memory, &outputs[i], i, &staged[i]), &outputs[i], errors);
    for (size_t i = 0; i < count; i++) {
        if (!staged[i].temporary)
            continue;
        if (ok && rename(staged[i].temporary, staged[i].target) != 0)
            ok = succeeded(errno, &outputs[i], errors);
        if (!ok)
            unlink(staged[i].temporary);
    }
    return ok;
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
