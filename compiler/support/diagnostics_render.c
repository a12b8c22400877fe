/* Diagnostics as text for a terminal. Nothing from a source reaches it as a control character. */
#include "support/diagnostics.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A long line is cut to this many bytes before and after the start of the place. */
#define BYTES_BEFORE 100
#define BYTES_AFTER 140
#define TAB_CELLS 4

#define PLAIN "\033[0m"
#define BOLD "\033[1m"
#define BLUE "\033[1;34m"

typedef struct canvas {
    buffer *text;
    bool colour;
} canvas;

static const char *const severity_styles[] = {"\033[1;31m", "\033[1;33m", "\033[1;36m"};

static void set_style(const canvas *page, const char *style)
{
    if (page->colour)
        buffer_add(page->text, style);
}

/* Returns the cells that the text takes. */
static size_t put_printable(const canvas *page, const char *bytes, size_t size)
{
    size_t cells = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        at += ent_utf8_decode(bytes + at, size - at, &code);
        if (code == '\t') {
            buffer_repeat(page->text, ' ', TAB_CELLS);
            cells += TAB_CELLS;
        } else {
            code = unicode_is_printable(code) ? code : 0xfffd;
            utf8_encode(page->text, code);
            cells += unicode_width(code);
        }
    }
    return cells;
}

static void put_text(const canvas *page, const char *text)
{
    put_printable(page, text, strlen(text));
}

static uint32_t character_start(const source *file, uint32_t offset)
{
    for (int i = 0; i < 3 && ((unsigned char)file->text[offset] & 0xc0) == 0x80; i++)
        offset--;
    return offset;
}

static void put_gutter(const canvas *page, int width, const char *number, char rule)
{
    set_style(page, BLUE);
    buffer_format(page->text, "%*s %c", width, number, rule);
    set_style(page, PLAIN);
    buffer_add_char(page->text, ' ');
}

/* Shows the first line of `where` with carets under it, and returns the gutter's width. */
static int put_excerpt(const canvas *page, span where, uint32_t line_number, const char *style)
{
    const char *text = where.file->text;
    span line = source_line(where.file, line_number), shown = line;
    uint32_t start = where.start < line.end ? where.start : line.end;
    if (start - line.start > BYTES_BEFORE)
        shown.start = character_start(where.file, start - BYTES_BEFORE / 2);
    if (line.end - start > BYTES_AFTER)
        shown.end = character_start(where.file, start + BYTES_AFTER / 2);
    uint32_t end = where.end < start ? start : where.end < shown.end ? where.end : shown.end;

    char number[16];
    int digits = snprintf(number, sizeof number, "%u", line_number);
    int width = digits < 4 ? 5 : digits + 1;
    put_gutter(page, width, number, '|');
    size_t before = put_printable(page, "...", shown.start > line.start ? 3 : 0);
    before += put_printable(page, text + shown.start, start - shown.start);
    size_t marked = put_printable(page, text + start, end - start);
    put_printable(page, text + end, shown.end - end);
    buffer_add(page->text, shown.end < line.end ? "...\n" : "\n");

    put_gutter(page, width, "", '|');
    buffer_repeat(page->text, ' ', before);
    set_style(page, style);
    buffer_repeat(page->text, '^', marked ? marked : 1);
    set_style(page, PLAIN);
    buffer_add_char(page->text, '\n');
    return width;
}

/* Returns the gutter's width. */
static int put_located(const canvas *page, const diagnostic *entry)
{
    span where = entry->where;
    source_position at = {};
    set_style(page, BOLD);
    put_text(page, where.file ? where.file->path : "entdef");
    if (where.file) {
        at = source_locate(where.file, where.start);
        buffer_format(page->text, ":%u:%u", at.line, at.column);
    }
    buffer_add(page->text, ": ");
    set_style(page, severity_styles[entry->severity]);
    buffer_format(page->text, "%s: ", diag_severity_name(entry->severity));
    set_style(page, PLAIN BOLD);
    put_text(page, entry->message);
    set_style(page, PLAIN);
    if (entry->name)
        buffer_format(page->text, " [%s]", entry->name);
    buffer_add_char(page->text, '\n');
    return where.file ? put_excerpt(page, where, at.line, severity_styles[entry->severity]) : 1;
}

/* Remarks with no place of their own come first, so that they sit under the caret they explain. */
static void put_diagnostic(const canvas *page, const diagnostic *entry)
{
    int width = put_located(page, entry);
    for (size_t i = 0; i < entry->remarks.count; i++) {
        const diag_remark *remark = &entry->remarks.items[i];
        if (remark->where.file)
            continue;
        put_gutter(page, width, "", '=');
        set_style(page, BOLD);
        buffer_add(page->text, remark->is_help ? "help: " : "note: ");
        set_style(page, PLAIN);
        put_text(page, remark->message);
        buffer_add_char(page->text, '\n');
    }
    for (size_t i = 0; i < entry->remarks.count; i++) {
        const diag_remark *remark = &entry->remarks.items[i];
        if (remark->where.file)
            put_located(page, &(diagnostic){.severity = DIAG_NOTE,
                                            .where = remark->where,
                                            .message = remark->message});
    }
}

void diag_render(diagnostics *list, buffer *text, bool colour)
{
    canvas page = {text, colour};
    diag_sort(list);
    for (size_t i = 0; i < list->kept.count; i++)
        put_diagnostic(&page, list->kept.items[i]);
    for (diag_severity severity = 0; severity < DIAG_SEVERITY_COUNT; severity++)
        if (list->counts[severity] > DIAG_MAX_KEPT)
            buffer_format(text, "entdef: only the first %d %ss are shown\n", DIAG_MAX_KEPT,
                          diag_severity_name(severity));
}

static bool wants_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void diag_print(diagnostics *list, FILE *stream)
{
    buffer text = {.memory = list->memory};
    diag_render(list, &text, wants_colour(stream));
    fputs(buffer_text(&text), stream);
}
