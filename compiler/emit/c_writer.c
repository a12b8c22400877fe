/* Templates, line breaking and comments. A large schema makes tens of megabytes of C, so nothing
 * here goes through printf. */
#include "emit/c_writer.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COLUMNS 100

c_writer *c_writer_create(arena *memory, c_names *names, bool discards)
{
    c_writer *out = ARENA_NEW(memory, c_writer);
    out->text.memory = out->long_line.memory = memory;
    out->names = names;
    out->discards = discards;
    return out;
}

/* Where the next `size` bytes go. There is room for C_SHORT_TEXT more after them. */
static inline char *extend(c_writer *out, size_t size)
{
    buffer *text = &out->text;
    if (text->size + size + C_SHORT_TEXT > text->capacity) {
        size_t capacity = 2 * (text->size + size + C_SHORT_TEXT);
        text->bytes = arena_grow(text->memory, text->bytes, text->capacity, capacity);
        text->capacity = capacity;
    }
    text->size += size;
    return text->bytes + text->size - size;
}

static void add(c_writer *out, const char *bytes, size_t size)
{
    memcpy(extend(out, size), bytes, size);
}

buffer c_writer_take(c_writer *out)
{
    *extend(out, 0) = '\0';
    buffer text = out->text;
    out->text = (buffer){.memory = text.memory};
    out->line_start = 0;
    return text;
}

void c_put_text(c_writer *out, const char *text)
{
    add(out, text, strlen(text));
}

/* ---- Lines ---- */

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
    line_break best = {0};
    size_t openers[8] = {0};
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

static void break_line(c_writer *out)
{
    size_t size = out->text.size - out->line_start;
    buffer_truncate(&out->long_line, 0);
    buffer_add_bytes(&out->long_line, out->text.bytes + out->line_start, size);
    out->text.size = out->line_start;
    const char *line = out->long_line.bytes;
    size_t hanging = strspn(line, " ") + 4;
    for (size_t indent = 0; indent + size > MAX_COLUMNS;) {
        line_break found = find_break(line, MAX_COLUMNS - indent);
        if (!found.at)
            break;
        add(out, line, found.at - (line[found.at - 1] == ' '));
        line += found.at;
        size -= found.at;
        if (!indent)
            indent = found.opener && found.opener + size <= MAX_COLUMNS ? found.opener : hanging;
        add(out, "\n", 1);
        memset(extend(out, indent), ' ', indent);
    }
    add(out, line, size);
}

static inline void end_line(c_writer *out)
{
    if (out->discards) {
        out->text.size = 0;
        return;
    }
    if (out->text.size - out->line_start > MAX_COLUMNS && out->text.bytes[out->line_start] != '#')
        break_line(out);
    *extend(out, 1) = '\n';
    out->line_start = out->text.size;
}

/* ---- Holes ---- */

static size_t slot_of(uint64_t key, size_t slots)
{
    return (size_t)(key * 0x9e3779b97f4a7c15U >> 48) % slots;
}

/* The hole whose name starts at `*name`, which it steps past. */
static inline c_hole *find_hole(c_writer *out, const char **name)
{
    uint64_t key = 0;
    const char *at = *name;
    for (; (unsigned)((*at | 32) - 'a') < 26; at++)
        key = key << 8 | (unsigned char)*at;
    *name = at;
    size_t slot = slot_of(key, C_HOLE_SLOTS);
    while (out->holes[slot].key && out->holes[slot].key != key)
        slot = (slot + 1) % C_HOLE_SLOTS;
    out->holes[slot].key = key;
    return &out->holes[slot];
}

static inline void fill(c_hole *hole, const char *value, size_t size)
{
    hole->value = size <= C_SHORT_TEXT ? memcpy(hole->short_value, value, size) : value;
    hole->size = size;
    hole->is_short = size <= C_SHORT_TEXT;
    hole->steps = NULL;
}

void c_set(c_writer *out, const char *hole, const char *value)
{
    fill(find_hole(out, &hole), value, strlen(value));
}

void c_set_number(c_writer *out, const char *hole, int64_t value)
{
    char digits[20], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (value < 0)
        *--at = '-';
    fill(find_hole(out, &hole), at, (size_t)(end - at));
}

/* ---- Templates ---- */

/* Plain text, and what follows it: '$', '\n', '`', the NUL at the end, or ' ' for more text. */
typedef struct c_step {
    char text[C_SHORT_TEXT];
    const c_hole *hole;
    uint8_t size;
    char then;
} c_step;

static const c_step *parse(c_writer *out, const char *pattern)
{
    VEC(c_step) steps = {0};
    for (c_step step = {.then = ' '}; step.then;) {
        size_t size = strcspn(pattern, "$\n`");
        step.then = (char)(size > C_SHORT_TEXT ? ' ' : pattern[size]);
        step.size = (uint8_t)(size > C_SHORT_TEXT ? C_SHORT_TEXT : size);
        memcpy(step.text, pattern, step.size);
        pattern += step.size + (step.then != ' ');
        step.hole = step.then == '$' ? find_hole(out, &pattern) : NULL;
        VEC_PUSH(out->text.memory, steps, step);
    }
    return steps.items;
}

static inline const c_step *steps_of(c_writer *out, const char *pattern)
{
    size_t slot = slot_of((uintptr_t)pattern, C_TEMPLATE_SLOTS);
    for (; out->templates[slot].pattern != pattern; slot = (slot + 1) % C_TEMPLATE_SLOTS) {
        if (!out->templates[slot].pattern) {
            out->templates[slot] = (c_template){pattern, parse(out, pattern)};
            break;
        }
    }
    return out->templates[slot].steps;
}

void c_set_template(c_writer *out, const char *hole, const char *value)
{
    c_hole *found = find_hole(out, &hole);
    found->steps = steps_of(out, value);
    found->is_short = false;
}

/* Opens a declared name, or closes it. `name_start` is one past its offset while it is open. */
static void mark_name(c_writer *out)
{
    size_t start = out->name_start;
    out->name_start = start ? 0 : out->text.size + 1;
    if (start)
        c_names_add(out->names, out->text.bytes + start - 1, out->text.size - start + 1,
                    out->origin);
}

/* The common steps, without a call. Stops at one whose text is written, and what follows it not. */
static inline void put_text_and_short_holes(c_writer *out, const c_step **from)
{
    const c_step *step = *from;
    char *at = extend(out, 0), *last = out->text.bytes + out->text.capacity - C_SHORT_TEXT;
    for (;; step++) {
        const c_hole *hole = step->hole;
        size_t size = step->size;
        memcpy(at, step->text, C_SHORT_TEXT);
        at += size;
        if (!hole || !hole->is_short || at + C_SHORT_TEXT > last)
            break;
        size = hole->size;
        memcpy(at, hole->short_value, C_SHORT_TEXT);
        at += size;
    }
    out->text.size = (size_t)(at - out->text.bytes);
    *from = step;
}

static void run(c_writer *out, const c_step *step)
{
    for (;; step++) {
        put_text_and_short_holes(out, &step);
        const c_hole *hole = step->hole;
        if (hole && hole->steps)
            run(out, hole->steps);
        else if (hole && hole->value)
            add(out, hole->value, hole->size);
        else if (hole)
            abort(); /* the template names a hole that was never set */
        else if (step->then == '\n')
            end_line(out);
        else if (step->then == '`')
            mark_name(out);
        else if (!step->then)
            return;
    }
}

void c_put(c_writer *out, const char *pattern)
{
    if (*pattern)
        run(out, steps_of(out, pattern));
}

void c_put_with(c_writer *out, const char *pattern, const char *const *holes)
{
    for (; *holes; holes += 2)
        c_set(out, holes[0], holes[1]);
    c_put(out, pattern);
}

/* ---- Comments ---- */

/* Controls, and the marks that reorder text, which compilers warn of. */
static bool is_unprintable(uint32_t code)
{
    return code < ' ' || code == 0x7f || code == UTF8_INVALID ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* A space goes into whatever would end the comment, open another or make a trigraph. */
static void put_comment_line(c_writer *out, const char *text, size_t size)
{
    while (size && (unsigned char)text[size - 1] <= ' ')
        size--;
    if (size)
        add(out, " ", 1);
    for (size_t i = 0, step; i < size; i += step) {
        uint32_t code;
        step = utf8_decode(text + i, size - i, &code);
        bool after_marks = i >= 2 && text[i - 1] == '?' && text[i - 2] == '?';
        if (i && ((code == '/' && (text[i - 1] == '*' || after_marks)) ||
                  (code == '*' && text[i - 1] == '/')))
            add(out, " ", 1);
        if (is_unprintable(code))
            add(out, " ", 1);
        else
            add(out, text + i, step);
    }
}

void c_put_comment(c_writer *out, const char *indent, const char *text)
{
    if (!text || !*text || out->discards)
        return;
    for (const char *opening = "/*";; opening = " *") {
        size_t size = strcspn(text, "\n");
        c_put_text(out, indent);
        c_put_text(out, opening);
        put_comment_line(out, text, size);
        c_put_text(out, text[size] ? "\n" : " */\n");
        if (!text[size])
            break;
        text += size + 1;
    }
    out->line_start = out->text.size;
}
