/* Lines columns up by the cells that their text takes on a terminal. */
#include "support/columns.h"

#include "support/text.h"

#include <string.h>

void columns_add(columns *table, const char *const *cells)
{
    for (size_t i = 0; table->align[i]; i++)
        VEC_PUSH(table->memory, table->cells, cells[i]);
}

static int width_of(const char *text)
{
    unsigned width = 0;
    for (size_t at = 0, size = strlen(text); at < size;) {
        uint32_t code;
        at += ent_utf8_decode(text + at, size - at, &code);
        width += unicode_width(code);
    }
    return (int)width;
}

void columns_print(const columns *table, FILE *out)
{
    size_t count = strlen(table->align);
    int widths[COLUMNS_MAX] = {}, owed = 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i]);
        widths[i % count] = width > widths[i % count] ? width : widths[i % count];
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        int spare = widths[i % count] - width_of(cell);
        int before = table->align[i % count] == 'r' ? spare : 0;
        owed += 2 + before;
        if (*cell)
            fprintf(out, "%*s%s", owed, "", cell);
        owed = (*cell ? 0 : owed) + spare - before;
        if (i % count == count - 1) {
            fputc('\n', out);
            owed = 0;
        }
    }
}
