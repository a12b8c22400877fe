/* A number is digits with marks between them. Each mark groups three digits, but the last may start
 * the fraction instead. */
#include "sheet/numbers.h"

#include "sheet/cells.h"

#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"
#define CURLY_APOSTROPHE "\xe2\x80\x99"

typedef struct number_shape {
    const char *start, *end;            /* of the digits and marks, before any exponent */
    const char *last_mark;              /* or NULL */
    bool may_group, may_start_fraction; /* of that mark */
} number_shape;

static size_t mark_size(const char *text)
{
    if (*text == '.' || *text == ',' || *text == '\'')
        return 1;
    if (strncmp(text, CURLY_APOSTROPHE, 3) == 0)
        return 3;
    return *text == '\n' ? 0 : sheet_space_size(text);
}

static bool is_exponent(const char *text)
{
    if (*text != 'e' && *text != 'E')
        return false;
    text += 1 + (text[1] == '+' || text[1] == '-');
    return *text && !text[strspn(text, DIGITS)];
}

/* False if the cell is no number. */
static bool find_shape(const char *cell, number_shape *shape)
{
    const char *at = cell + (strncmp(cell, MINUS_SIGN, 3) == 0 ? 3 : *cell == '-' || *cell == '+');
    size_t digits = strspn(at, DIGITS);
    *shape = (number_shape){.start = at, .may_group = digits && digits <= 3 && *at != '0'};
    for (at += digits; mark_size(at); at += digits) {
        const char *before = shape->last_mark;
        if (before && !shape->may_group)
            return false;
        bool is_repeat = before && *before == *at;
        shape->may_start_fraction = !is_repeat && (*at == '.' || *at == ',');
        shape->last_mark = at;
        at += mark_size(at);
        digits = strspn(at, DIGITS);
        shape->may_group = shape->may_group && digits == 3 && (is_repeat || !before);
    }
    shape->end = at;
    shape->may_group = shape->may_group && !*at;
    return digits && (!*at || is_exponent(at)) &&
           (!shape->last_mark || shape->may_group || shape->may_start_fraction);
}

void sheet_note_marks(sheet_marks *marks, const char *cell)
{
    number_shape shape;
    if (find_shape(cell, &shape) && shape.may_start_fraction && !shape.may_group)
        *(*shape.last_mark == '.' ? &marks->has_point : &marks->has_comma) = true;
}

/* For a mark that could be either. Spreadsheets put semicolons between cells where fractions take
 * a comma, and otherwise the language's point is usual. False if the sheet does not tell. */
static bool decide(sheet_marks marks, char mark, bool wants_whole, bool *starts_fraction)
{
    bool is_usual = (mark == ',') == (marks.separator == ';');
    bool is_seen = mark == ',' ? marks.has_comma : marks.has_point;
    bool is_other_seen = mark == ',' ? marks.has_point : marks.has_comma;
    if (is_seen && is_other_seen)
        return false;
    *starts_fraction = is_seen || (is_usual && !is_other_seen);
    if (is_seen || is_other_seen)
        return is_seen || !is_usual || wants_whole;
    return is_usual != wants_whole;
}

sheet_number sheet_read_number(arena *memory, sheet_marks marks, const char *cell, bool wants_whole)
{
    number_shape shape;
    if (!find_shape(cell, &shape))
        return (sheet_number){};
    sheet_number number = {.is_negative = shape.start != cell && *cell != '+'};
    bool has_fraction = shape.may_start_fraction;
    if (has_fraction && shape.may_group &&
        !decide(marks, *shape.last_mark, wants_whole, &has_fraction))
        number.doubtful_mark = *shape.last_mark;
    const char *end = shape.end + strlen(shape.end);
    if (has_fraction && wants_whole && !shape.last_mark[1 + strspn(shape.last_mark + 1, "0")] &&
        shape.last_mark != shape.start) {
        end = shape.last_mark;
        has_fraction = false;
    }
    char *digits = arena_text(memory, (size_t)(end - shape.start));
    number.digits = digits;
    number.is_whole = !has_fraction && !*shape.end;
    for (const char *at = shape.start; at < end; at++) {
        if (at == shape.last_mark && has_fraction)
            *digits++ = '.';
        else if (at >= shape.end || (*at >= '0' && *at <= '9'))
            *digits++ = *at;
    }
    return number;
}
