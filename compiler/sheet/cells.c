/* Cuts a sheet into cells, with libcsv. That tells no places, so it is fed up to one separator or
 * line break at a time. */
#include "sheet/cells.h"

#include <string.h>

size_t sheet_space_size(const char *text)
{
    static const char *const wide[] = {"\xc2\xa0",     "\xe2\x80\xaf", "\xe2\x80\x89",
                                       "\xe2\x80\x8b", "\xe3\x80\x80", "\xef\xbb\xbf"};
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t' || *text == '\r' || *text == '\n';
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0)
            return strlen(wide[i]);
    return 0;
}

#ifdef ENTDEF_WITHOUT_CSV

sheet_cells sheet_read_cells(arena *memory, const source *file, char separator, size_t most)
{
    (void)file, (void)separator, (void)most;
    sheet_cells cells = {.fault = "this entdef cannot read a sheet",
                         .help = "build it with libcsv"};
    VEC_PUSH(memory, cells.all, (sheet_cell){.text = ""});
    return cells;
}

#else

#include <csv.h>

typedef struct cutter {
    arena *memory;
    const source *file;
    sheet_cells cells;
    sheet_cell next; /* it ends where the piece that is being fed does */
    bool is_between_cells;
} cutter;

/* Returns the new size. */
static uint32_t tidy(char *text)
{
    uint32_t size = 0, kept = 0;
    for (const char *from = text; *from;) {
        size_t space = sheet_space_size(from);
        if (*from == '\r' && from[1] == '\n')
            from++;
        for (size_t i = 0; i < (space ? space : 1); i++, from++)
            if (kept || !space)
                text[size++] = (char)(*from == '\r' ? '\n' : *from);
        kept = space ? kept : size;
    }
    text[kept] = '\0';
    return kept;
}

static void take_cell(void *bytes, size_t size, void *context)
{
    cutter *self = context;
    sheet_cell cell = self->next;
    self->next.column++;
    self->is_between_cells = true;
    if (!size)
        return;
    char *text = arena_copy(self->memory, bytes, size);
    cell.text = text;
    cell.size = tidy(text);
    const char *in_file = self->file->text;
    while (cell.start < cell.end && in_file[cell.start] == ' ')
        cell.start++;
    if (in_file[cell.start] == '"' && cell.end - cell.start >= 2 && in_file[cell.end - 1] == '"')
        cell.start++, cell.end--;
    if (cell.size)
        VEC_PUSH(self->memory, self->cells.all, cell);
}

static void end_row(int ending, void *context)
{
    cutter *self = context;
    const char *at = self->file->text + self->next.end;
    bool ends_crlf = ending == '\n' && self->next.end && at[-1] == '\r';
    self->next.row += !ends_crlf;
    self->next.column = 0;
    self->is_between_cells = true;
}

/* A quote inside a plain cell is text. One that is amiss in a quoted cell would swallow others. */
static void begin_cell(cutter *self, struct csv_parser *parser, uint32_t at)
{
    const char *text = self->file->text + at;
    bool is_quoted = text[strspn(text, csv_get_delim(parser) == '\t' ? " " : " \t")] == '"';
    csv_set_opts(parser, CSV_REPALL_NL | (is_quoted ? CSV_STRICT | CSV_STRICT_FINI : 0));
    self->next.start = at;
    self->is_between_cells = false;
}

static void report_quotes(cutter *self, const struct csv_parser *parser)
{
    if (csv_error((struct csv_parser *)parser) != CSV_EPARSE)
        arena_exhausted();
    self->next.text = "";
    self->next.end = self->next.start + 1;
    VEC_PUSH(self->memory, self->cells.all, self->next);
    self->cells.fault = "this cell starts with a quote, and does not end with one";
    self->cells.help = "put the whole cell in quotes, and write each quote inside it twice";
}

sheet_cells sheet_read_cells(arena *memory, const source *file, char separator, size_t most)
{
    cutter self = {memory, file, .is_between_cells = true};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, file->size / 64 + 128);
    const char ends[] = {separator, '\r', '\n', '\0'};
    bool is_sound = true;
    uint32_t at = 0;
    while (is_sound && at < file->size && self.cells.all.count < most) {
        if (self.is_between_cells)
            begin_cell(&self, &parser, at);
        self.next.end = at + (uint32_t)strcspn(file->text + at, ends);
        uint32_t size = self.next.end - at + (self.next.end < file->size);
        is_sound = csv_parse(&parser, file->text + at, size, take_cell, end_row, &self) == size;
        at += size;
    }
    if (!is_sound || (at == file->size && csv_fini(&parser, take_cell, nullptr, &self)))
        report_quotes(&self, &parser);
    csv_free(&parser);
    return self.cells;
}

#endif
