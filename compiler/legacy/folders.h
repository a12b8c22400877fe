/* Finds a tree's folders and files. Names match in any case, as they did on Windows. */
#ifndef LEGACY_FOLDERS_H
#define LEGACY_FOLDERS_H

#include "legacy/xml.h"

typedef struct folders {
    arena *memory;
    map listings;
    const char *scripts;     /* holds entities.xml */
    const char *definitions; /* holds the entities' .def files */
} folders;

/* Finds the tree in, below or around `directory`. False if it reported an error. */
bool folders_open(folders *tree, report *log, const char *directory);

/* The path of a regular file or a folder; `name` may hold slashes of either kind. NULL if there is
 * none, or `directory` is NULL. */
const char *folders_file(folders *tree, const char *directory, const char *name);
const char *folders_folder(folders *tree, const char *directory, const char *name);

/* The paths of the .def files directly in `directory`, which may be NULL, in bytewise order. */
text_list folders_definitions(folders *tree, const char *directory);

#endif
