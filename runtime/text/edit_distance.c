/* The Damerau-Levenshtein distance, in its restricted form, with three rows of the table. */
#include "edit_distance.h"

#include "base/invariant.h"

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return a == b || ((a ^ b) == 'a' - 'A' && (a | b) >= 'a' && (a | b) <= 'z');
}

size_t ent_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    ENT_ASSERT(a_size <= ENT_MAX_COMPARED_BYTES && b_size <= ENT_MAX_COMPARED_BYTES);
    size_t rows[3][ENT_MAX_COMPARED_BYTES + 1] = {{}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}
