/* Writes files. An output is never seen half written, and a run that dies leaves nothing behind:
 * until it is whole, a draft is in a file with no name, or in memory where the system has none. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): for O_TMPFILE */
#include "support/files.h"

#include "support/system.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_BYTES 65536

struct file_draft {
    arena *memory;
    const char *path;
    size_t size;
    bool is_new;  /* there was nothing at `path` */
    bool differs; /* from `old`; until it does, the text is kept nowhere else */
    int old;      /* the file at `path`, or -1 */
    int unnamed;  /* the file that holds the text; or -1, and then `held` does */
    buffer held;
    const file_kind *kind; /* NULL unless it is guarded */
    bool is_forced;
    checksum sum;
    int fault;
};

static unsigned at_most(size_t size, unsigned most)
{
    return size < most ? (unsigned)size : most;
}

/* Reads up to `size` bytes from `offset`, but no more than a chunk. */
static ssize_t read_at(int descriptor, size_t offset, char *chunk, size_t size)
{
    if (lseek(descriptor, (off_t)offset, SEEK_SET) < 0)
        return -1;
    return read(descriptor, chunk, at_most(size, CHUNK_BYTES));
}

static int write_all(int descriptor, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(descriptor, bytes + done, at_most(size - done, INT_MAX));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Where the file is once links are followed. */
static const char *target_of(const file_draft *draft)
{
    const char *resolved = path_resolve(draft->memory, draft->path);
    return resolved ? resolved : draft->path;
}

/* ---- Drafts ---- */

file_draft *draft_open_anew(arena *memory, const char *path)
{
    file_draft *draft = ARENA_NEW(memory, file_draft);
    *draft = (file_draft){memory, path, .differs = true, .old = -1, .unnamed = -1};
    draft->held.memory = memory;
    return draft;
}

file_draft *draft_open(arena *memory, const char *path)
{
    file_draft *draft = draft_open_anew(memory, path);
    struct stat status;
    draft->is_new = stat(path, &status) != 0;
    if (!draft->is_new && S_ISREG(status.st_mode))
        draft->old = system_open(path, O_RDONLY);
    draft->differs = false;
    return draft;
}

void draft_guard(file_draft *draft, const file_kind *kind, bool is_forced)
{
    assert(!draft->size);
    draft->kind = kind;
    draft->is_forced = is_forced;
}

void draft_close(file_draft *draft)
{
    if (draft->old >= 0)
        close(draft->old);
    if (draft->unnamed >= 0)
        close(draft->unnamed);
    draft->old = draft->unnamed = -1;
}

/* In the nearest directory that is there already, so that a failed run makes none. */
static int open_unnamed(const file_draft *draft)
{
#ifdef O_TMPFILE
    for (const char *path = target_of(draft);;) {
        const char *directory = path_directory(draft->memory, path);
        int descriptor = open(*directory ? directory : ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != ENOENT || strcmp(directory, path) == 0)
            return descriptor;
        path = directory;
    }
#else
    (void)draft;
    return -1;
#endif
}

/* In the file `to`, or in memory if that is -1. */
static void keep(file_draft *draft, int to, const char *bytes, size_t size)
{
    if (to < 0)
        buffer_add_bytes(&draft->held, bytes, size);
    else if (!draft->fault)
        draft->fault = write_all(to, bytes, size);
}

/* Keeps the text so far, which the file `from` starts with. */
static void keep_from(file_draft *draft, int to, int from)
{
    char chunk[CHUNK_BYTES];
    assert(from >= 0 || !draft->size);
    for (size_t done = 0; done < draft->size && !draft->fault;) {
        ssize_t got = read_at(from, done, chunk, draft->size - done);
        if (got <= 0) {
            draft->fault = got ? errno : EIO;
            return;
        }
        keep(draft, to, chunk, (size_t)got);
        done += (size_t)got;
    }
}

static void start_differing(file_draft *draft)
{
    draft->differs = true;
    draft->unnamed = open_unnamed(draft);
    keep_from(draft, draft->unnamed, draft->old);
}

static bool old_goes_on_with(const file_draft *draft, const char *bytes, size_t size)
{
    char chunk[CHUNK_BYTES];
    for (size_t done = 0; done < size;) {
        ssize_t got = read_at(draft->old, draft->size + done, chunk, size - done);
        if (got <= 0 || memcmp(chunk, bytes + done, (size_t)got) != 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static bool old_ends_here(const file_draft *draft)
{
    char more;
    return draft->old >= 0 && read_at(draft->old, draft->size, &more, 1) == 0;
}

/* A large write is quicker into blocks that were taken at once. It is for a new file alone, since
 * ext4 would then no longer put the text on the disk before the rename that drops the old one. */
static void reserve_blocks(const file_draft *draft, size_t size)
{
#ifdef FALLOC_FL_KEEP_SIZE
    if (draft->is_new && draft->unnamed >= 0 && size >= CHUNK_BYTES)
        (void)fallocate(draft->unnamed, FALLOC_FL_KEEP_SIZE, (off_t)draft->size, (off_t)size);
#else
    (void)draft;
    (void)size;
#endif
}

static void append(file_draft *draft, const char *bytes, size_t size)
{
    if (!draft->differs && (draft->old < 0 || !old_goes_on_with(draft, bytes, size)))
        start_differing(draft);
    if (draft->differs) {
        reserve_blocks(draft, size);
        keep(draft, draft->unnamed, bytes, size);
    }
    draft->size += size;
}

void draft_add(file_draft *draft, const char *bytes, size_t size)
{
    if (draft->kind)
        checksum_add(&draft->sum, bytes, size);
    append(draft, bytes, size);
}

/* ---- Putting them in place ---- */

static void finish(file_draft *draft)
{
    if (draft->kind && draft->kind->comment_start) {
        char seal[SEAL_MAX_BYTES];
        seal_render(draft->kind, draft->sum, seal);
        append(draft, seal, strlen(seal));
    }
    if (!draft->differs && !old_ends_here(draft))
        start_differing(draft);
}

/* False after an error, if it would replace someone's work. */
static bool may_replace(const file_draft *draft, diagnostics *errors)
{
    struct stat status;
    if (!draft->differs || !draft->kind || draft->is_forced || stat(draft->path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return true;
    const char *reason = "entdef did not write it, or it has been edited";
    seal_verdict verdict = seal_judge(draft->memory, draft->path, draft->kind, draft->sum);
    if (verdict == SEAL_INTACT)
        return true;
    if (verdict == SEAL_BROKEN)
        reason = "it has been edited since entdef wrote it";
    else if (verdict == SEAL_UNREADABLE)
        reason = strerror(errno);
    diag_help(diag_error(errors, (span){}, "cannot replace '%s': %s", draft->path, reason),
              "move it away, choose another output, or give --force to replace it");
    return false;
}

static int write_file(file_draft *draft, const char *path, int flags)
{
    int descriptor = system_open(path, O_WRONLY | flags);
    if (descriptor < 0)
        return errno;
    if (draft->unnamed >= 0)
        keep_from(draft, descriptor, draft->unnamed);
    else
        keep(draft, descriptor, buffer_text(&draft->held), draft->held.size);
    return close(descriptor) != 0 && !draft->fault ? errno : draft->fault;
}

static int create_file(file_draft *draft, const char *path)
{
#ifdef O_TMPFILE
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", draft->unnamed);
    if (draft->unnamed >= 0 && linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return 0;
#endif
    return write_file(draft, path, O_CREAT | O_EXCL);
}

static int make_parents(arena *memory, const char *path)
{
    const char *parent = path_directory(memory, path);
    struct stat status;
    if (!*parent || strcmp(parent, path) == 0 || stat(parent, &status) == 0)
        return 0;
    int fault = make_parents(memory, parent);
    return fault || system_make_directory(parent) || errno == EEXIST ? fault : errno;
}

typedef struct staged_file {
    file_draft *draft;
    const char *target;    /* NULL if unchanged */
    const char *temporary; /* NULL too for a device or pipe, which is written in place */
} staged_file;

/* Takes all the memory that the later steps need, since running out would strand their files. */
static int plan(staged_file *file, size_t index)
{
    file_draft *draft = file->draft;
    arena *memory = draft->memory;
    if (!draft->differs)
        return 0;
    if (draft->fault)
        return draft->fault;
    struct stat status;
    if (stat(draft->path, &status) == 0 && !S_ISREG(status.st_mode)) {
        file->target = draft->path;
        return S_ISDIR(status.st_mode) ? EISDIR : 0;
    }
    file->target = target_of(draft);
    file->temporary = path_join(memory, path_directory(memory, file->target),
                                arena_format(memory, ".entdef-%ld-%zu", (long)getpid(), index));
    return make_parents(memory, file->target);
}

static int stage(const staged_file *file)
{
    if (!file->temporary)
        return file->target ? write_file(file->draft, file->target, 0) : 0;
    unlink(file->temporary);
    int fault = create_file(file->draft, file->temporary);
    struct stat status;
    if (!fault && stat(file->target, &status) == 0 &&
        chmod(file->temporary, status.st_mode & 0777) != 0)
        return errno;
    return fault;
}

static int replace(const staged_file *file)
{
    draft_close(file->draft); /* Windows replaces no file that is open */
    return !file->temporary || system_replace(file->temporary, file->target) ? 0 : errno;
}

bool drafts_commit(file_draft *const *drafts, size_t count, diagnostics *errors)
{
    bool are_allowed = true;
    for (size_t i = 0; i < count; i++) {
        finish(drafts[i]);
        are_allowed &= may_replace(drafts[i], errors);
    }
    if (!are_allowed)
        return false;
    staged_file *files = ARENA_ARRAY(errors->memory, staged_file, count);
    size_t last = 0;
    int fault = 0;
    for (size_t i = 0; i < count && !fault; last = i++) {
        files[i].draft = drafts[i];
        fault = plan(&files[i], i);
    }
    for (size_t i = 0; i < count && !fault; last = i++)
        fault = stage(&files[i]);
    for (size_t i = 0; i < count && !fault; last = i++)
        fault = replace(&files[i]);
    if (!fault)
        return true;
    for (size_t i = 0; i < count; i++) {
        draft_close(drafts[i]);
        if (files[i].temporary)
            unlink(files[i].temporary);
    }
    diag_error(errors, (span){}, "cannot write '%s': %s", drafts[last]->path, strerror(fault));
    return false;
}

bool files_write(const file_output *outputs, size_t count, diagnostics *errors)
{
    file_draft **drafts = ARENA_ARRAY(errors->memory, file_draft *, count);
    for (size_t i = 0; i < count; i++) {
        drafts[i] = draft_open_anew(errors->memory, outputs[i].path);
        draft_add(drafts[i], outputs[i].bytes, outputs[i].size);
    }
    return drafts_commit(drafts, count, errors);
}

bool file_write_guarded(file_output output, const file_kind *kind, bool is_forced,
                        diagnostics *errors)
{
    file_draft *draft = draft_open_anew(errors->memory, output.path);
    draft_guard(draft, kind, is_forced);
    draft_add(draft, output.bytes, output.size);
    return drafts_commit(&draft, 1, errors);
}
