/* Where a long line of C breaks, and how any text becomes a comment. */
#include "emit/c/lines.h"

#include "support/text.h"

#include <string.h>

#define MAX_COLUMNS 100

/* ---- Long lines ---- */

typedef struct line_break {
    size_t at;     /* where the next line starts; zero if there is nowhere to break */
    size_t opener; /* just after the bracket that holds it; or zero */
} line_break;

/* After a comma, or an operator such as && or ==. */
static bool breaks_at_space(const char *line, size_t at)
{
    char last = line[at - 1];
    return last == ',' || (last == line[at - 2] && (last == '|' || last == '&' || last == '='));
}

/* The last of the outermost breaks that fit in `room`; or else after the first bracket; or else the
 * first break that does not fit. */
static line_break find_break(const char *line, size_t room)
{
    static const char marks[] = "\"(){} ";
    line_break best = {};
    size_t openers[8] = {};
    int depth = 0, best_depth = 0;
    for (size_t i = 0; line[i += strcspn(line + i, marks)]; i++) {
        if (i > room && (best.at || openers[1]))
            break;
        if (line[i] == '"') {
            for (i++; line[i] != '"'; i++)
                i += line[i] == '\\';
        } else if (line[i] == '(' || line[i] == '{') {
            if (++depth > 0 && depth < (int)COUNT_OF(openers))
                openers[depth] = i + 1;
        } else if (line[i] != ' ') {
            depth--;
        } else if (i >= 2 && breaks_at_space(line, i) && (!best.at || depth <= best_depth)) {
            bool is_known = depth > 0 && depth < (int)COUNT_OF(openers);
            best = (line_break){i + 1, is_known ? openers[depth] : 0};
            best_depth = depth;
        }
    }
    return best.at ? best : (line_break){depth > 0 || !openers[2] ? openers[1] : 0, 0};
}

/* `column` is where `line` starts. */
static void add_broken_line(buffer *out, const char *line, size_t size, size_t column)
{
    size_t hanging = column + strspn(line, " ") + (strpbrk(line, "({") ? 4 : 0);
    for (bool is_first = true; column + size > MAX_COLUMNS; is_first = false) {
        line_break found = find_break(line, MAX_COLUMNS - column);
        if (!found.at)
            break;
        buffer_add_bytes(out, line, found.at - (line[found.at - 1] == ' '));
        line += found.at;
        size -= found.at;
        if (is_first) {
            size_t aligned = column + found.opener;
            column = found.opener && aligned + size <= MAX_COLUMNS ? aligned : hanging;
        }
        buffer_add_char(out, '\n');
        buffer_repeat(out, ' ', column);
    }
    buffer_add_bytes(out, line, size);
}

/* A function's body that is too long for one line gets a line for each statement. */
static void add_opened_body(buffer *out, char *body)
{
    buffer_add(out, "{\n");
    for (char *statement = body + 2, *end; (end = strchr(statement, ';')); statement = end + 2) {
        end[1] = '\0';
        buffer_add(out, "    ");
        add_broken_line(out, statement, (size_t)(end + 1 - statement), 4);
        buffer_add_char(out, '\n');
    }
    buffer_add_char(out, '}');
}

void c_break_lines(buffer *text, size_t start, buffer *scratch)
{
    for (size_t size; text->size - start > MAX_COLUMNS; start += size + 1) {
        const char *line = text->bytes + start;
        size = (size_t)(strchr(line, '\n') - line);
        /* A directive or a comment stays whole. */
        if (size <= MAX_COLUMNS || strchr("#/*", line[strspn(line, " ")]))
            continue;
        buffer_truncate(scratch, 0);
        buffer_add(scratch, line);
        scratch->bytes[size] = '\0';
        buffer_truncate(text, start);
        if (*scratch->bytes == '{')
            add_opened_body(text, scratch->bytes);
        else
            add_broken_line(text, scratch->bytes, size, 0);
        const char *rest = scratch->bytes + size + 1;
        size = text->size - start;
        buffer_add_char(text, '\n');
        buffer_add(text, rest);
    }
}

/* ---- Comments ---- */

/* Controls, and the marks that reorder text, which compilers warn of. */
static bool is_unprintable(uint32_t code)
{
    return code < ' ' || code == 0x7f || code == ENT_UTF8_INVALID ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* A space goes into whatever would end the comment, open another or make a trigraph. */
static void add_comment_line(buffer *out, const char *text, size_t size)
{
    while (size && (unsigned char)text[size - 1] <= ' ')
        size--;
    if (size)
        buffer_add_char(out, ' ');
    for (size_t i = 0, step; i < size; i += step) {
        uint32_t code;
        step = ent_utf8_decode(text + i, size - i, &code);
        bool after_marks = i >= 2 && text[i - 1] == '?' && text[i - 2] == '?';
        if (i && ((code == '/' && (text[i - 1] == '*' || after_marks)) ||
                  (code == '*' && text[i - 1] == '/')))
            buffer_add_char(out, ' ');
        if (is_unprintable(code))
            buffer_add_char(out, ' ');
        else
            buffer_add_bytes(out, text + i, step);
    }
}

void c_add_comment(buffer *out, const char *indent, const char *text)
{
    for (const char *opening = "/*";; opening = " *") {
        size_t size = strcspn(text, "\n");
        buffer_add(out, indent);
        buffer_add(out, opening);
        add_comment_line(out, text, size);
        buffer_add(out, text[size] ? "\n" : " */\n");
        if (!text[size])
            return;
        text += size + 1;
    }
}
