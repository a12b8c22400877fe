/* CSV as cells, each with its row, its column and its place in the file. */
#ifndef SHEET_CELLS_H
#define SHEET_CELLS_H

#include "support/source.h"

typedef struct sheet_cell {
    const char *text; /* without its quotes and the spaces around it, and with "\n" between lines */
    uint32_t size;
    uint32_t start, end;
    uint32_t row, column; /* from zero, as a spreadsheet shows them: an empty one counts */
} sheet_cell;

typedef struct sheet_cells {
    VEC(sheet_cell) all; /* those that are not empty, in reading order */
    /* NULL; or why reading stopped at the last of `all`, and what to do about it. */
    const char *fault, *help;
} sheet_cells;

/* Stops after `most` cells. The file holds no NUL. */
sheet_cells sheet_read_cells(arena *memory, const source *file, char separator, size_t most);

/* The size of the space, of any width, that starts `text`; or zero. */
size_t sheet_space_size(const char *text);

#endif
