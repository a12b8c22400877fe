/* The scratch folder. */
#include "scratch.h"

#include "support/files.h"

#include <ctype.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FOLDERS 16

static char top[4096], folder[sizeof top + 16];

static int remove_below(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind;
    return place->level ? remove(path) : 0;
}

static void empty(const char *path)
{
    REQUIRE(nftw(path, remove_below, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
}

static void remove_all()
{
    empty(top);
    rmdir(top);
}

/* The importer and the language server look in the folders above, so those are ours too. */
static void create()
{
    const char *parent = getenv("TMPDIR");
    snprintf(top, sizeof top, "%s/entdef-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(top));
    atexit(remove_all);
    snprintf(folder, sizeof folder, "%s/a", top);
    REQUIRE(mkdir(folder, 0700) == 0);
    snprintf(folder, sizeof folder, "%s/a/b", top);
    REQUIRE(mkdir(folder, 0700) == 0);
}

const char *scratch_folder()
{
    if (!*top)
        create();
    empty(folder);
    return folder;
}

static bool is_plain(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_./", *at))
            return false;
    return isalpha((unsigned char)*name) && strlen(name) < 100 && !strstr(name, "..");
}

const char *scratch_write(arena *memory, const char *name, fuzz_bytes contents)
{
    if (!is_plain(name))
        return nullptr;
    diagnostics errors;
    diag_init(&errors, memory);
    file_output file = {path_join(memory, folder, name), (const char *)contents.data,
                        contents.size};
    return files_write(&file, 1, &errors) ? file.path : nullptr;
}
