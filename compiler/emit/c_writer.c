/* Templates, line breaking, comments and the clash check. A large schema makes tens of megabytes
 * of C, so nothing here goes through printf. */
#include "emit/c_writer.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COLUMNS 100

c_writer *c_writer_create(diagnostics *errors, bool discards)
{
    c_writer *out = ARENA_NEW(errors->memory, c_writer);
    out->text.memory = out->long_line.memory = errors->memory;
    out->names.memory = out->clashes.memory = errors->memory;
    out->errors = errors;
    out->discards = discards;
    return out;
}

buffer c_writer_take(c_writer *out)
{
    buffer text = out->text;
    out->text = (buffer){.memory = text.memory};
    out->line_start = 0;
    return text;
}

static inline void add(c_writer *out, const char *bytes, size_t size)
{
    buffer *text = &out->text;
    if (text->size + size >= text->capacity) {
        buffer_add_bytes(text, bytes, size);
        return;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void c_put_text(c_writer *out, const char *text)
{
    add(out, text, strlen(text));
}

/* ---- Clashes ---- */

static bool comes_before(const c_origin *a, const c_origin *b)
{
    return !a->where.file || (a->where.file == b->where.file && a->where.start < b->where.start);
}

/* What identifies two declarations, in either order. */
typedef struct origin_pair {
    uint64_t files[2];
    uint32_t starts[2];
} origin_pair;

static origin_pair pair_of(const c_origin *a, const c_origin *b)
{
    uintptr_t file_a = (uintptr_t)a->where.file, file_b = (uintptr_t)b->where.file;
    if (file_a < file_b || (file_a == file_b && a->where.start < b->where.start))
        return (origin_pair){{file_a, file_b}, {a->where.start, b->where.start}};
    return (origin_pair){{file_b, file_a}, {b->where.start, a->where.start}};
}

/* Two declarations that share one name share many, and so do their fields. One error is enough. */
static bool is_new_clash(c_writer *out, const c_origin *a, const c_origin *b)
{
    origin_pair owners = pair_of(a->within ? a->within : a, b->within ? b->within : b);
    origin_pair pair = pair_of(a, b);
    return !map_get_bytes(&out->clashes, &owners, sizeof owners) &&
           !map_add_bytes(&out->clashes, &pair, sizeof pair, out);
}

void c_declare(c_writer *out, const char *name, size_t size)
{
    const c_origin *first = map_add_bytes(&out->names, name, size, out->origin);
    const c_origin *second = out->origin;
    if (!first || !is_new_clash(out, first, second))
        return;
    if (comes_before(second, first)) {
        second = first;
        first = out->origin;
    }
    name = arena_copy(out->errors->memory, name, size);
    if (!first->where.file) {
        diagnostic *error =
            diag_error(out->errors, second->where, "'%s' needs the C name '%s', which is %s",
                       second->name, name, first->name);
        diag_help(error, "rename it");
        return;
    }
    diagnostic *error =
        diag_error(out->errors, second->where, "'%s' clashes with '%s': both need the C name '%s'",
                   second->name, first->name, name);
    diag_note(error, first->where, "'%s' is declared here", first->name);
    diag_help(error, "rename one of them");
}

/* ---- Lines ---- */

typedef struct line_break {
    size_t at;     /* of the space that it replaces; zero if there is nowhere to break */
    size_t opener; /* just after the bracket that holds it; or zero */
} line_break;

static bool breaks_at(const char *line, size_t at)
{
    return line[at] == ' ' && at >= 2 &&
           (line[at - 1] == ',' || (line[at - 1] == line[at - 2] && strchr("|&=", line[at - 1])) ||
            (line[at - 1] == '?' && line[at - 2] == ' '));
}

/* The last of the outermost breaks that fit in `room`; or else the first that does not. */
static line_break find_break(const char *line, size_t room)
{
    line_break best = {0};
    size_t openers[MAX_COLUMNS + 1] = {0};
    int depth = 0, best_depth = 0;
    bool in_string = false;
    for (size_t i = 0; line[i] && (i <= room || !best.at); i++) {
        if (line[i] == '"' || in_string) {
            in_string = in_string != (line[i] == '"');
            i += line[i] == '\\';
        } else if (line[i] == '(' || line[i] == '{') {
            if (++depth > 0 && depth <= MAX_COLUMNS)
                openers[depth] = i + 1;
        } else if (line[i] == ')' || line[i] == '}') {
            depth--;
        } else if (breaks_at(line, i) && (!best.at || depth <= best_depth)) {
            best = (line_break){i, depth > 0 && depth <= MAX_COLUMNS ? openers[depth] : 0};
            best_depth = depth;
        }
    }
    return best;
}

static void break_line(c_writer *out)
{
    size_t size = out->text.size - out->line_start;
    buffer_truncate(&out->long_line, 0);
    buffer_add_bytes(&out->long_line, out->text.bytes + out->line_start, size);
    buffer_truncate(&out->text, out->line_start);
    const char *line = out->long_line.bytes;
    size_t hanging = strspn(line, " ") + 4;
    for (size_t indent = 0; indent + size > MAX_COLUMNS;) {
        line_break found = find_break(line, MAX_COLUMNS - indent);
        if (!found.at)
            break;
        add(out, line, found.at);
        line += found.at + 1;
        size -= found.at + 1;
        if (!indent)
            indent = found.opener && found.opener + size <= MAX_COLUMNS ? found.opener : hanging;
        add(out, "\n", 1);
        buffer_repeat(&out->text, ' ', indent);
    }
    add(out, line, size);
}

static void end_line(c_writer *out)
{
    if (out->discards) {
        buffer_truncate(&out->text, 0);
        return;
    }
    if (out->text.size - out->line_start > MAX_COLUMNS && out->text.bytes[out->line_start] != '#')
        break_line(out);
    add(out, "\n", 1);
    out->line_start = out->text.size;
}

/* ---- Templates ---- */

/* The slot of the hole whose name starts at `*name`, which it steps past. */
static inline c_hole *find_hole(c_writer *out, const char **name)
{
    uint64_t key = 0;
    const char *at = *name;
    for (; (unsigned)((*at | 32) - 'a') < 26; at++)
        key = key << 8 | (unsigned char)*at;
    *name = at;
    size_t slot = (size_t)(key * 0x9e3779b97f4a7c15U >> 56);
    while (out->holes[slot].key && out->holes[slot].key != key)
        slot = (slot + 1) % C_HOLE_SLOTS;
    out->holes[slot].key = key;
    return &out->holes[slot];
}

void c_set(c_writer *out, const char *hole, const char *value)
{
    c_hole *slot = find_hole(out, &hole);
    slot->value = value;
    slot->size = strlen(value);
    slot->is_template = false;
}

void c_set_template(c_writer *out, const char *hole, const char *value)
{
    c_hole *slot = find_hole(out, &hole);
    slot->value = value;
    slot->is_template = true;
}

void c_set_number(c_writer *out, const char *hole, int64_t value)
{
    c_hole *slot = find_hole(out, &hole);
    char *end = slot->digits + sizeof slot->digits, *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (value < 0)
        *--at = '-';
    slot->value = at;
    slot->size = (size_t)(end - at);
    slot->is_template = false;
}

/* Opens a declared name, or closes it. `name_start` is one past its offset while it is open. */
static void mark_name(c_writer *out)
{
    size_t start = out->name_start;
    out->name_start = start ? 0 : out->text.size + 1;
    if (start)
        c_declare(out, out->text.bytes + start - 1, out->text.size - start + 1);
}

void c_put(c_writer *out, const char *pattern)
{
    static const bool is_special[256] = {['\0'] = true, ['\n'] = true, ['$'] = true, ['`'] = true};
    for (;;) {
        size_t size = 0;
        while (!is_special[(unsigned char)pattern[size]])
            size++;
        if (size)
            add(out, pattern, size);
        char special = pattern[size];
        pattern += size + 1;
        if (special == '$') {
            const c_hole *hole = find_hole(out, &pattern);
            if (!hole->value)
                abort(); /* the template names a hole that was never set */
            if (hole->is_template)
                c_put(out, hole->value);
            else
                add(out, hole->value, hole->size);
        } else if (special == '\n') {
            end_line(out);
        } else if (special == '`') {
            mark_name(out);
        } else {
            return;
        }
    }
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
