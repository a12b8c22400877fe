/* Looks files up through cached, sorted listings, so that no result depends on the file system's
 * order or its handling of case. */
#include "legacy/folders.h"

#include "support/files.h"
#include "support/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* As deep as game/res/scripts. */
#define SEARCH_DEPTH 3

typedef struct listing {
    text_list names;
    map exact;
    map folded;
} listing;

static const listing *list(folders *tree, const char *directory)
{
    listing *found = map_get(&tree->listings, directory);
    if (found)
        return found;
    found = ARENA_NEW(tree->memory, listing);
    *found = (listing){.exact.memory = tree->memory, .folded.memory = tree->memory};
    map_add(&tree->listings, directory, found);
    found->names = directory_list(tree->memory, directory);
    for (size_t i = 0; i < found->names.count; i++) {
        const char *name = found->names.items[i];
        map_add(&found->exact, name, name);
        map_add(&found->folded, text_in_case(tree->memory, name, tolower), name);
    }
    return found;
}

static const char *find(folders *tree, const char *path, const char *name, bool wants_folder)
{
    while (path && *name) {
        size_t size = strcspn(name, "/\\");
        const char *part = arena_copy(tree->memory, name, size);
        const listing *entries = list(tree, path);
        const char *actual = map_get(&entries->exact, part);
        actual =
            actual ? actual : map_get(&entries->folded, text_in_case(tree->memory, part, tolower));
        path = actual ? path_join(tree->memory, path, actual) : nullptr;
        name += size + strspn(name + size, "/\\");
    }
    struct stat facts;
    if (!path || stat(path, &facts) != 0)
        return nullptr;
    return (wants_folder ? S_ISDIR(facts.st_mode) : S_ISREG(facts.st_mode)) ? path : nullptr;
}

const char *folders_file(folders *tree, const char *directory, const char *name)
{
    return find(tree, directory, name, false);
}

const char *folders_folder(folders *tree, const char *directory, const char *name)
{
    return find(tree, directory, name, true);
}

text_list folders_definitions(folders *tree, const char *directory)
{
    text_list paths = {};
    text_list names = directory ? list(tree, directory)->names : paths;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *dot = strrchr(name, '.');
        bool is_definition = name[0] != '.' && dot && strcasecmp(dot, ".def") == 0;
        const char *path = is_definition ? folders_file(tree, directory, name) : nullptr;
        if (path)
            VEC_PUSH(tree->memory, paths, path);
    }
    return paths;
}

static const char *entity_list_in(folders *tree, const char *directory)
{
    return folders_file(tree, directory, "entities.xml");
}

static const char *definitions_in(folders *tree, const char *directory)
{
    const char *found = folders_folder(tree, directory, "entity_defs");
    return found ? found : folders_folder(tree, directory, "defs");
}

static void add_subfolders(folders *tree, const char *directory, text_list *to)
{
    text_list names = list(tree, directory)->names;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *path = name[0] == '.' ? nullptr : folders_folder(tree, directory, name);
        if (path)
            VEC_PUSH(tree->memory, *to, path);
    }
}

/* The shallowest folders, from `directory` down, in which `probe` finds something. */
static text_list search(folders *tree, const char *directory,
                        const char *(*probe)(folders *, const char *))
{
    text_list level = {}, found = {};
    VEC_PUSH(tree->memory, level, directory);
    for (int depth = 0; depth <= SEARCH_DEPTH && !found.count; depth++) {
        text_list next = {};
        for (size_t i = 0; i < level.count; i++) {
            if (probe(tree, level.items[i]))
                VEC_PUSH(tree->memory, found, level.items[i]);
            else if (depth < SEARCH_DEPTH)
                add_subfolders(tree, level.items[i], &next);
        }
        level = next;
    }
    return found;
}

bool folders_open(folders *tree, report *log, const char *directory)
{
    *tree = (folders){.memory = log->memory, .listings.memory = log->memory};
    DIR *stream = opendir(directory);
    if (!stream) {
        report_error(log, (span){}, "cannot open the folder '%s': %s", directory, strerror(errno));
        return false;
    }
    closedir(stream);

    text_list found = search(tree, directory, entity_list_in);
    if (!found.count)
        found = search(tree, directory, definitions_in);
    if (found.count > 1) {
        report_error(log, (span){}, "'%s' holds several trees, such as '%s' and '%s': name one",
                     directory, found.items[0], found.items[1]);
    } else if (found.count) {
        const char *definitions = definitions_in(tree, found.items[0]);
        tree->scripts = found.items[0];
        tree->definitions = definitions ? definitions : tree->scripts;
    } else if (folders_definitions(tree, directory).count) {
        tree->scripts = path_join(tree->memory, directory, "..");
        tree->definitions = directory;
    } else {
        report_error(log, (span){}, "found no entities.xml and no .def files in '%s'", directory);
    }
    return tree->scripts != nullptr;
}
