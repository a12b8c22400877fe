/* Templates, line breaking and comments. A large schema makes tens of megabytes of C, so nothing
 * here goes through printf. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): for memrchr */
#include "emit/c_writer.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COLUMNS 100

/* Lines are looked over in batches that stay in the first cache, and go to the draft in pieces that
 * stay in the second. */
#define BATCH_BYTES ((size_t)8 << 10)
#define PIECE_BYTES ((size_t)64 << 10)

/* Makes sure of room for `size` more bytes. */
static inline void make_room(c_writer *out, size_t size)
{
    buffer *text = &out->text;
    if (text->size + size <= text->capacity)
        return;
    size_t capacity = 2 * (text->size + size);
    text->bytes = arena_grow(text->memory, text->bytes, text->capacity, capacity);
    text->capacity = capacity;
}

c_writer *c_writer_create(arena *memory, c_names *names)
{
    c_writer *out = ARENA_NEW(memory, c_writer);
    out->text.memory = out->ready.memory = memory;
    out->names = names;
    make_room(out, BATCH_BYTES);
    return out;
}

static void add(c_writer *out, const char *bytes, size_t size)
{
    make_room(out, size);
    memcpy(out->text.bytes + out->text.size, bytes, size);
    out->text.size += size;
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

static void break_line(buffer *ready, const char *line, size_t size)
{
    size_t hanging = strspn(line, " ") + 4;
    for (size_t indent = 0; indent + size > MAX_COLUMNS;) {
        line_break found = find_break(line, MAX_COLUMNS - indent);
        if (!found.at)
            break;
        buffer_add_bytes(ready, line, found.at - (line[found.at - 1] == ' '));
        line += found.at;
        size -= found.at;
        if (!indent)
            indent = found.opener && found.opener + size <= MAX_COLUMNS ? found.opener : hanging;
        buffer_add_char(ready, '\n');
        buffer_repeat(ready, ' ', indent);
    }
    buffer_add_bytes(ready, line, size);
}

static void keep_rest(buffer *text, size_t from)
{
    text->size -= from;
    memmove(text->bytes, text->bytes + from, text->size);
}

/* Steps from the start of a line past lines that fit: several at a time, where that is quick. */
static char *skip_short_lines(char *line, const char *end)
{
#ifdef __GLIBC__
    for (char *stop; end - line > MAX_COLUMNS; line = stop + 1)
        if ((stop = memrchr(line, '\n', MAX_COLUMNS + 1)) == NULL)
            break;
#else
    (void)end;
#endif
    return line;
}

static void gather_names(c_writer *out)
{
    for (size_t i = 0; i + 1 < out->marks.count; i += 2) {
        const c_mark *mark = &out->marks.items[i];
        c_names_add(out->names, out->text.bytes + mark[0].at, mark[1].at - mark[0].at,
                    mark[1].origin);
    }
    out->marks.count = 0;
}

/* Moves the finished lines on, breaking the long ones. */
static void settle_lines(c_writer *out)
{
    char *start = out->text.bytes, *end = start + out->text.size, *moved = start, *line = start;
    gather_names(out);
    if (!out->draft) {
        out->text.size = 0;
        return;
    }
    for (char *stop;; line = stop + 1) {
        line = skip_short_lines(line, end);
        stop = memchr(line, '\n', (size_t)(end - line));
        if (!stop)
            break;
        if (stop - line <= MAX_COLUMNS || *line == '#')
            continue;
        buffer_add_bytes(&out->ready, moved, (size_t)(line - moved));
        *stop = '\0';
        break_line(&out->ready, line, (size_t)(stop - line));
        *stop = '\n';
        moved = stop;
    }
    buffer_add_bytes(&out->ready, moved, (size_t)(line - moved));
    keep_rest(&out->text, (size_t)(line - start));
    out->settle_at = 2 * out->text.size + BATCH_BYTES; /* a very long line is searched few times */
    if (out->ready.size >= PIECE_BYTES) {
        size_t size = out->ready.size / PIECE_BYTES * PIECE_BYTES;
        draft_add(out->draft, out->ready.bytes, size);
        keep_rest(&out->ready, size);
    }
}

/* Moves all of the text on as it is. */
static void settle_verbatim(c_writer *out)
{
    buffer_add_bytes(&out->ready, out->text.bytes, out->text.size);
    out->text.size = 0;
}

void c_writer_flush(c_writer *out)
{
    settle_lines(out);
    settle_verbatim(out);
    if (out->draft)
        draft_add(out->draft, out->ready.bytes, out->ready.size);
    out->ready.size = 0;
}

/* ---- Holes ---- */

c_hole *c_find_hole(c_writer *out, uint64_t key)
{
    size_t slot = c_slot_of(key, C_HOLE_SLOTS);
    while (out->holes[slot].key && out->holes[slot].key != key)
        slot = (slot + 1) % C_HOLE_SLOTS;
    out->holes[slot].key = key;
    return &out->holes[slot];
}

void c_fill_text(c_hole *hole, const char *value)
{
    hole->value = value;
    hole->size = strlen(value);
    hole->kind = hole->size <= C_SHORT_TEXT ? C_HOLE_SHORT : C_HOLE_LONG;
    if (hole->kind == C_HOLE_SHORT)
        memcpy(hole->short_value, value, hole->size);
}

void c_fill_number(c_hole *hole, int64_t value)
{
    hole->value = NULL;
    hole->kind = C_HOLE_SHORT;
    if (value >= 0 && value < 100) { /* as most are */
        hole->size = value < 10 ? 1 : 2;
        hole->short_value[0] = (char)('0' + value / 10);
        hole->short_value[hole->size - 1] = (char)('0' + value % 10);
        return;
    }
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t size = 1 + (value < 0);
    for (uint64_t higher = rest; higher >= 10; higher /= 10)
        size++;
    char *at = hole->short_value + size;
    hole->short_value[0] = '-';
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    hole->size = size;
}

/* The hole whose name starts at `*pattern`, which it steps past. */
static c_hole *take_hole(c_writer *out, const char **pattern)
{
    const char *name = *pattern;
    while ((unsigned)((**pattern | 32) - 'a') < 26)
        ++*pattern;
    return c_hole_named(out, name, (size_t)(*pattern - name));
}

/* ---- Templates ---- */

/* Plain text, and what follows it. */
typedef struct c_step {
    char text[C_SHORT_TEXT];
    const c_hole *hole;
    uint32_t size;
    uint32_t room; /* enough for the steps from here on, while their holes are short */
} c_step;

static const c_step *parse(c_writer *out, const char *pattern)
{
    static const c_hole more_text = {.kind = C_HOLE_SHORT}, backquote = {.kind = C_HOLE_BACKQUOTE},
                        end = {.kind = C_HOLE_END};
    VEC(c_step) steps = {0};
    for (c_step step = {0}; step.hole != &end;) {
        size_t size = strcspn(pattern, "$`");
        step.size = size > C_SHORT_TEXT ? C_SHORT_TEXT : (uint32_t)size;
        memcpy(step.text, pattern, step.size);
        pattern += step.size;
        if (size > C_SHORT_TEXT)
            step.hole = &more_text;
        else if (!*pattern)
            step.hole = &end;
        else
            step.hole = *pattern++ == '$' ? take_hole(out, &pattern) : &backquote;
        VEC_PUSH(out->text.memory, steps, step);
    }
    for (size_t i = 0; i < steps.count; i++)
        steps.items[i].room = (uint32_t)(steps.count - i) * 2 * C_SHORT_TEXT;
    return steps.items;
}

static inline const c_step *steps_of(c_writer *out, const char *pattern)
{
    size_t slot = c_slot_of((uintptr_t)pattern, C_TEMPLATE_SLOTS);
    for (; out->templates[slot].pattern != pattern; slot = (slot + 1) % C_TEMPLATE_SLOTS) {
        if (!out->templates[slot].pattern) {
            out->templates[slot] = (c_template){pattern, parse(out, pattern)};
            break;
        }
    }
    return out->templates[slot].steps;
}

void c_fill_template(c_writer *out, c_hole *hole, const char *value)
{
    hole->value = value;
    hole->steps = steps_of(out, value);
    hole->kind = C_HOLE_TEMPLATE;
    if (hole->steps->hole->kind == C_HOLE_END) /* it is plain text */
        c_fill_text(hole, value);
}

/* The common steps. Returns one whose text is written, and whose hole is not. */
static inline const c_step *put_short_steps(c_writer *out, const c_step *step)
{
    make_room(out, step->room);
    char *start = out->text.bytes, *at = start + out->text.size;
    for (;; step++) {
        const c_hole *hole = step->hole;
        memcpy(at, step->text, C_SHORT_TEXT);
        at += step->size;
        if (hole->kind == C_HOLE_SHORT) {
            memcpy(at, hole->short_value, C_SHORT_TEXT);
            at += hole->size;
        } else if (hole->kind == C_HOLE_BACKQUOTE) {
            VEC_PUSH(out->text.memory, out->marks, (c_mark){(size_t)(at - start), out->origin});
        } else {
            break;
        }
    }
    out->text.size = (size_t)(at - start);
    return step;
}

static void run(c_writer *out, const c_step *step)
{
    for (;; step++) {
        step = put_short_steps(out, step);
        const c_hole *hole = step->hole;
        if (hole->kind == C_HOLE_END)
            return;
        if (hole->kind == C_HOLE_TEMPLATE)
            run(out, hole->steps);
        else if (hole->kind == C_HOLE_LONG)
            add(out, hole->value, hole->size);
        else
            abort(); /* the template names a hole that was never set */
    }
}

void c_put(c_writer *out, const char *pattern)
{
    if (!*pattern)
        return;
    run(out, steps_of(out, pattern));
    if (out->text.size >= out->settle_at && out->marks.count % 2 == 0)
        settle_lines(out);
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
    if (!text || !*text || !out->draft)
        return;
    settle_lines(out);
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
    settle_verbatim(out);
}
