/* Files for the targets whose parsers read the disk. They are under $TMPDIR. */
#ifndef SCRATCH_H
#define SCRATCH_H

#include "fuzz.h"

/* This process's own folder, emptied. It is removed at exit. */
const char *scratch_folder();

/* Writes a file there, making its folders, and returns its path. NULL if `name` is not a plain
 * relative path, or is taken by a folder. */
const char *scratch_write(arena *memory, const char *name, fuzz_bytes contents);

#endif
