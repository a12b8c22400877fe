/* Numbers as spreadsheets save them: 1,5 and 1.5, 1,234.5 and 1.234,5, 1 234 and 1'234. */
#ifndef SHEET_NUMBERS_H
#define SHEET_NUMBERS_H

#include "support/arena.h"

/* What tells whether 1,250 has a fraction. */
typedef struct sheet_marks {
    char separator;            /* of the file's cells */
    bool has_point, has_comma; /* before a fraction, in some number that can be read in one way */
} sheet_marks;

void sheet_note_marks(sheet_marks *marks, const char *cell);

typedef struct sheet_number {
    const char *digits; /* as the language writes them; NULL if the cell is no number */
    bool is_negative;
    bool is_whole;
    char doubtful_mark; /* zero, unless this may start a fraction or may group the thousands */
} sheet_number;

/* With `wants_whole`, a fraction of zeros is dropped. */
sheet_number sheet_read_number(arena *memory, sheet_marks marks, const char *cell,
                               bool wants_whole);

#endif
