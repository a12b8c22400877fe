/* Templates. A large schema fills millions of holes, so nothing here goes through printf. */
#include "support/template.h"

#include "base/table.h"

/* Well over the number of templates in the program. */
#define SLOT_COUNT 1024

/* Plain text, and what follows it: a hole, a backquote, or in the last piece neither. */
typedef struct piece {
    const char *text;
    size_t size;
    const struct template_slot *hole;
    bool is_last;
} piece;

/* A template has pieces. A hole has a value, or else the pieces of a nested template. */
typedef struct template_slot {
    uint64_t key; /* zero in a free slot */
    const piece *pieces;
    const char *value;
    size_t size;
    char digits[20];
} template_slot;

void template_init(template_writer *out, arena *memory)
{
    *out = (template_writer){.text.memory = memory};
    buffer_reserve(&out->text, 0);
    out->holes = ARENA_ARRAY(memory, template_slot, SLOT_COUNT);
    out->templates = ARENA_ARRAY(memory, template_slot, SLOT_COUNT);
}

static inline template_slot *slot_of(template_slot *table, uint64_t key)
{
    size_t at = (size_t)(ent_hash_step(0, key) >> 48) % SLOT_COUNT;
    for (size_t steps = 1; table[at].key != key && table[at].key; steps++) {
        assert(steps < SLOT_COUNT);
        at = (at + steps) % SLOT_COUNT;
    }
    table[at].key = key;
    return &table[at];
}

static const piece *split(template_writer *out, const char *pattern)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    VEC(piece) pieces = {};
    for (piece next = {}; !next.is_last;) {
        next = (piece){pattern, strcspn(pattern, out->on_quoted ? "$`" : "$"), nullptr, false};
        next.is_last = !pattern[next.size];
        pattern += next.size + 1;
        if (pattern[-1] == '$') {
            bool has_braces = *pattern == '{';
            size_t size = strspn(pattern + has_braces, letters);
            next.hole = slot_of(out->holes, template_key(pattern + has_braces, size));
            pattern += has_braces ? size + 2 : size;
        }
        VEC_PUSH(out->text.memory, pieces, next);
    }
    return pieces.items;
}

static const piece *pieces_of(template_writer *out, const char *pattern)
{
    template_slot *known = slot_of(out->templates, (uintptr_t)pattern);
    if (!known->pieces)
        known->pieces = split(out, pattern);
    return known->pieces;
}

void template_set(template_writer *out, uint64_t hole, const char *value)
{
    template_slot *slot = slot_of(out->holes, hole);
    slot->pieces = nullptr;
    slot->value = value;
    slot->size = strlen(value);
}

void template_set_nested(template_writer *out, uint64_t hole, const char *value)
{
    slot_of(out->holes, hole)->pieces = pieces_of(out, value);
}

void template_set_number(template_writer *out, uint64_t hole, int64_t value)
{
    template_slot *slot = slot_of(out->holes, hole);
    char *end = slot->digits + sizeof slot->digits, *first = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (value < 0)
        *--first = '-';
    slot->value = first;
    slot->size = (size_t)(end - first);
    slot->pieces = nullptr;
}

/* As buffer_add_bytes, but inline, and it leaves the NUL to its caller. */
static inline void append(buffer *text, const char *bytes, size_t size)
{
    if (text->size + size >= text->capacity)
        buffer_reserve(text, size);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

static void put_pieces(template_writer *out, const piece *next)
{
    buffer *text = &out->text;
    size_t quote_at = 0;
    for (bool is_quoted = false;; next++) {
        if (next->size)
            append(text, next->text, next->size);
        if (next->hole && next->hole->pieces) {
            put_pieces(out, next->hole->pieces);
        } else if (next->hole) {
            assert(next->hole->value);
            append(text, next->hole->value, next->hole->size);
        } else if (next->is_last) {
            return;
        } else {
            if (is_quoted)
                out->on_quoted(out, text->bytes + quote_at, text->size - quote_at);
            is_quoted = !is_quoted;
            quote_at = text->size;
        }
    }
}

void template_put(template_writer *out, const char *pattern)
{
    put_pieces(out, pieces_of(out, pattern));
    out->text.bytes[out->text.size] = '\0';
}
