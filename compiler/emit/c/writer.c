/* Fills templates in. A large schema makes tens of megabytes of C, so nothing here goes through
 * printf, and the text is not searched: a template knows where its lines and names are. */
#include "emit/c/writer.h"

#include "emit/c/lines.h"

#include <stdlib.h>
#include <string.h>

/* The draft gets pieces of this size: few calls to the system, from text that is still in the
 * cache. */
#define PIECE_BYTES ((size_t)256 << 10)

#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif

static void grow(buffer *text, size_t size)
{
    size_t capacity = 2 * (text->size + size);
    text->bytes = arena_grow(text->memory, text->bytes, text->capacity, capacity);
    text->capacity = capacity;
}

/* Makes sure of room for `size` more bytes. */
static inline void make_room(buffer *text, size_t size)
{
    if (text->size + size > text->capacity)
        grow(text, size);
}

static inline void append(buffer *text, const char *bytes, size_t size)
{
    make_room(text, size);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

c_writer *c_writer_create(arena *memory, c_names *names, file_draft *draft)
{
    c_writer *out = ARENA_NEW(memory, c_writer);
    out->text.memory = out->unbroken.memory = memory;
    out->names = names;
    out->draft = draft;
    make_room(&out->text, C_SHORT_TEXT);
    return out;
}

void c_put_text(c_writer *out, const char *text)
{
    append(&out->text, text, strlen(text));
}

void c_put_blank(c_writer *out)
{
    append(&out->text, "\n", 1);
    out->line_at = out->text.size;
}

/* ---- Lines ---- */

static void gather_names(c_writer *out)
{
    c_names_add(out->names, out->text.bytes, out->marks, out->mark_count);
    out->mark_count = 0;
}

/* Writes the text after `from` again, with its finished lines broken where they are too long. */
static void break_lines(c_writer *out, size_t from)
{
    gather_names(out);
    buffer_truncate(&out->unbroken, 0);
    buffer_add_bytes(&out->unbroken, out->text.bytes + from, out->text.size - from);
    out->text.size = from;
    char *line = out->unbroken.bytes;
    for (char *stop; (stop = strchr(line, '\n')) != NULL; line = stop + 1) {
        *stop = '\0';
        if (stop - line <= C_MAX_COLUMNS || *line == '#')
            append(&out->text, line, (size_t)(stop - line));
        else
            c_add_broken_line(&out->text, line, (size_t)(stop - line));
        append(&out->text, "\n", 1);
    }
    out->line_at = out->text.size;
    c_put_text(out, line);
}

/* Gives the draft the first `size` bytes. */
static void hand_over(c_writer *out, size_t size)
{
    gather_names(out);
    if (out->draft)
        draft_add(out->draft, out->text.bytes, size);
    out->text.size -= size;
    out->line_at -= size;
    memmove(out->text.bytes, out->text.bytes + size, out->text.size);
}

void c_writer_flush(c_writer *out)
{
    out->line_at = out->text.size;
    hand_over(out, out->text.size);
}

/* ---- Holes ---- */

c_hole *c_find_hole(c_writer *out, uint64_t key)
{
    size_t slot = c_slot_of(key, C_HOLE_SLOTS);
    while (out->holes[slot].key && out->holes[slot].key != key)
        slot = (slot + 1) % C_HOLE_SLOTS;
    if (!out->holes[slot].key) {
        out->holes[slot] = (c_hole){.key = key, .size = C_HOLE_UNSET};
        VEC_PUSH(out->text.memory, out->used_holes, &out->holes[slot]);
    }
    return &out->holes[slot];
}

void c_writer_release(c_writer *out)
{
    gather_names(out);
    for (size_t i = 0; i < out->used_holes.count; i++)
        if (out->used_holes.items[i]->size <= C_SHORT_TEXT)
            out->used_holes.items[i]->value = NULL;
}

void c_fill_text(c_hole *hole, const char *value)
{
    hole->value = value;
    hole->size = strlen(value);
    if (hole->size <= C_SHORT_TEXT)
        memcpy(hole->short_value, value, hole->size);
}

void c_fill_number(c_hole *hole, int64_t value)
{
    hole->value = NULL;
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
    size_t size;
    size_t written_at; /* where its text went, when it last ran */
} c_step;

/* A place in the text of a step. */
typedef struct place {
    const c_step *step;
    size_t offset;
} place;

typedef struct stretch {
    place start;
    place end;
} stretch;

/* A parsed template. */
typedef struct c_form {
    c_step *steps;
    c_step *last;
    size_t room; /* enough while its holes are short */
    VEC(stretch) names;
    VEC(stretch) lines; /* between two of its line breaks, where that could be too long */
    place first_break;  /* in no step if it has none */
    place last_line;
} c_form;

static const c_hole no_hole = {0}, last_hole = {.size = C_HOLE_UNSET};

static place end_of(const c_form *form)
{
    return (place){form->last, form->last->size};
}

static void add_character(c_form *form, char character)
{
    if (form->last->size == C_SHORT_TEXT)
        form->last++->hole = &no_hole;
    form->last->text[form->last->size++] = character;
}

static void add_line_break(arena *memory, c_form *form)
{
    if (!form->first_break.step)
        form->first_break = end_of(form);
    else if (form->last_line.step != form->last)
        VEC_PUSH(memory, form->lines, (stretch){form->last_line, end_of(form)});
    add_character(form, '\n');
    form->last_line = end_of(form);
}

static size_t most_steps(const char *pattern)
{
    size_t count = 1 + strlen(pattern) / C_SHORT_TEXT;
    for (; *pattern; pattern++)
        count += *pattern == '$';
    return count;
}

static c_form *parse(c_writer *out, const char *pattern)
{
    arena *memory = out->text.memory;
    c_form *form = ARENA_NEW(memory, c_form);
    form->room = most_steps(pattern) * 2 * C_SHORT_TEXT;
    form->last = form->steps = ARENA_ARRAY(memory, c_step, most_steps(pattern));
    for (bool is_in_name = false; *pattern;) {
        char character = *pattern++;
        if (character == '$')
            form->last++->hole = take_hole(out, &pattern);
        else if (character == '\n')
            add_line_break(memory, form);
        else if (character != '`')
            add_character(form, character);
        else if (is_in_name)
            form->names.items[form->names.count - 1].end = end_of(form);
        else
            VEC_PUSH(memory, form->names, (stretch){.start = end_of(form)});
        is_in_name ^= character == '`';
    }
    form->last->hole = &last_hole;
    return form;
}

static c_form *find_form(c_writer *out, const char *pattern)
{
    size_t slot = c_slot_of((uintptr_t)pattern, C_TEMPLATE_SLOTS);
    while (out->templates[slot].pattern && out->templates[slot].pattern != pattern)
        slot = (slot + 1) % C_TEMPLATE_SLOTS;
    if (!out->templates[slot].pattern)
        out->templates[slot] = (c_template){pattern, parse(out, pattern)};
    return out->templates[slot].form;
}

static inline c_form *form_of(c_writer *out, const char *pattern)
{
    const c_template *likely = &out->templates[c_slot_of((uintptr_t)pattern, C_TEMPLATE_SLOTS)];
    return likely->pattern == pattern ? likely->form : find_form(out, pattern);
}

void c_fill_template(c_writer *out, c_hole *hole, const char *value)
{
    c_form *form = form_of(out, value);
    if (form->last == form->steps && !form->names.count && !form->first_break.step) {
        c_fill_text(hole, value);
        return;
    }
    hole->value = value;
    hole->form = form;
    hole->size = C_HOLE_TEMPLATE;
}

/* Copies short text, and some of what follows it. */
static inline void move(char *to, const char *from, size_t size)
{
    size_t half = C_SHORT_TEXT / 2;
    memcpy(to, from, half);
    if (size > half)
        memcpy(to + half, from + half, half);
}

/* The common steps. Returns one whose text is written, and whose hole is not. */
static inline c_step *put_short_steps(buffer *text, c_step *step)
{
    char *start = text->bytes;
    for (size_t at = text->size;; step++) {
        const c_hole *hole = step->hole;
        size_t text_size = step->size, size = hole->size;
        step->written_at = at;
        move(start + at, step->text, text_size);
        at += text_size;
        if (size > C_SHORT_TEXT) {
            text->size = at;
            return step;
        }
        move(start + at, hole->short_value, size);
        at += size;
    }
}

static inline size_t written_at(place where)
{
    return where.step->written_at + where.offset;
}

/* A line break within a hole goes unseen, which can only make a line seem longer. */
static inline void measure_lines(c_writer *out, const c_form *form, size_t line_at)
{
    if (written_at(form->first_break) - line_at > C_MAX_COLUMNS)
        out->is_wide = true;
    for (size_t i = 0; i < form->lines.count; i++)
        if (written_at(form->lines.items[i].end) - written_at(form->lines.items[i].start) >
            C_MAX_COLUMNS)
            out->is_wide = true;
    out->line_at = written_at(form->last_line);
}

static inline void mark_name(c_writer *out, const stretch *name)
{
    size_t start = written_at(name->start);
    out->marks[out->mark_count++] = (c_mark){start, written_at(name->end) - start, out->origin};
    if (out->mark_count == C_MARK_BATCH)
        gather_names(out);
}

static void put_long_hole(c_writer *out, const c_hole *hole);

static ALWAYS_INLINE void run(c_writer *out, const c_form *form)
{
    size_t line_at = out->line_at;
    for (c_step *step = form->steps;; step++) {
        make_room(&out->text, form->room);
        step = put_short_steps(&out->text, step);
        if (step == form->last)
            break;
        put_long_hole(out, step->hole);
    }
    if (form->first_break.step)
        measure_lines(out, form, line_at);
    for (size_t i = 0; i < form->names.count; i++)
        mark_name(out, &form->names.items[i]);
}

static void put_long_hole(c_writer *out, const c_hole *hole)
{
    if (hole->size == C_HOLE_UNSET)
        abort(); /* the template names a hole that was never set */
    if (hole->size == C_HOLE_TEMPLATE)
        run(out, hole->form);
    else
        append(&out->text, hole->value, hole->size);
}

void c_put(c_writer *out, const char *pattern)
{
    size_t line_at = out->line_at;
    run(out, form_of(out, pattern));
    if (out->is_wide && out->draft)
        break_lines(out, line_at);
    out->is_wide = false;
    if (out->line_at >= PIECE_BYTES)
        hand_over(out, out->line_at / PIECE_BYTES * PIECE_BYTES);
}

void c_put_with(c_writer *out, const char *pattern, const char *const *holes)
{
    for (; *holes; holes += 2)
        c_set(out, holes[0], holes[1]);
    c_put(out, pattern);
}

void c_put_comment_lines(c_writer *out, const char *indent, const char *text)
{
    c_add_comment(&out->text, indent, text);
    out->line_at = out->text.size;
}
