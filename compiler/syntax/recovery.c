/* Finds where to go on after a syntax error, so that one mistake gives one message. */
#include "syntax/reader.h"

/* How far to look for a closing bracket before taking it that there is one. */
#define MAX_LOOKAHEAD_TOKENS 4096
#define MAX_LOOKAHEAD_BYTES 65536
/* And for the end of what is broken, before giving the file up. */
#define MAX_SKIPPED_TOKENS SYNTAX_MAX_TOTAL_VALUES
#define TOO_FAR UINT32_MAX

/* The brackets that are open while text is skipped. */
typedef struct nesting {
    size_t depth;
    size_t braces;
    size_t angles;
} nesting;

static void track(nesting *open, int kind)
{
    size_t *own = kind == TOKEN_OPEN_BRACE || kind == TOKEN_CLOSE_BRACE   ? &open->braces
                  : kind == TOKEN_OPEN_ANGLE || kind == TOKEN_CLOSE_ANGLE ? &open->angles
                                                                          : nullptr;
    if (is_opener(kind)) {
        open->depth++;
        if (own)
            ++*own;
    } else if (is_bracket(kind) && open->depth && (!own || *own)) {
        open->depth--;
        if (own)
            --*own;
    }
    if (!open->depth)
        *open = (nesting){};
}

static bool starts_member(const reader *in, uint32_t offset)
{
    bool starts_line;
    int kind = reader_peek(in, offset, &starts_line).kind;
    return kind == TOKEN_NAME || kind == TOKEN_METHOD || starts_line;
}

static bool is_past_member(const reader *in, const nesting *open, token next, bool starts_line)
{
    if (next.kind == TOKEN_END || starts_declaration(next.kind) ||
        (next.kind == TOKEN_METHOD && starts_line) ||
        (next.kind == TOKEN_CLOSE_BRACE && !open->braces))
        return true;
    return !open->depth &&
           (starts_line || (next.kind == TOKEN_COMMA && starts_member(in, next.where.end)));
}

/* If the member's brackets close, it ends after them. If they never do, it ends with the last line
 * that the grammar could read, or else with the line of the error. */
static uint32_t find_member_end(const reader *in, bool *is_unclosed)
{
    nesting open = {};
    for (size_t i = 0; i < in->depth; i++)
        track(&open, in->brackets[i].kind);
    uint32_t line_end = in->line_start > in->first.where.start ? in->line_start : 0;
    uint32_t offset = in->previous.where.end;
    token next = in->next;
    bool starts_line = in->starts_line;
    size_t count = 0;
    while (next.where.start == in->first.where.start ||
           !is_past_member(in, &open, next, starts_line)) {
        track(&open, next.kind);
        offset = next.where.end;
        next = reader_peek(in, offset, &starts_line);
        if (starts_line && !line_end)
            line_end = offset;
        if (++count > MAX_SKIPPED_TOKENS)
            return TOO_FAR;
    }
    *is_unclosed = open.depth && line_end && count < MAX_LOOKAHEAD_TOKENS &&
                   next.where.end - line_end < MAX_LOOKAHEAD_BYTES;
    return *is_unclosed ? line_end : offset;
}

const token *reader_unclosed_bracket(const reader *in)
{
    size_t depth = in->unit == UNIT_MEMBER ? in->depth : 0;
    while (depth && in->brackets[depth - 1].where.start >= in->line_start)
        depth--;
    bool is_unclosed = false;
    if (depth)
        find_member_end(in, &is_unclosed);
    return is_unclosed ? &in->brackets[depth - 1] : nullptr;
}

void reader_skip_member(reader *in)
{
    bool ignored;
    uint32_t end = find_member_end(in, &ignored);
    if (end == TOO_FAR)
        reader_give_up(in);
    else
        reader_resume(in, end);
}

void reader_skip_declaration(reader *in)
{
    uint32_t offset = in->previous.where.end;
    bool starts_line;
    size_t count = 0;
    for (token next = in->next;; next = reader_peek(in, offset, &starts_line)) {
        if (next.kind == TOKEN_END || starts_declaration(next.kind) ||
            (in->unit == UNIT_HEAD && next.kind == TOKEN_OPEN_BRACE))
            break;
        if (++count > MAX_SKIPPED_TOKENS) {
            reader_give_up(in);
            return;
        }
        offset = next.where.end;
    }
    reader_resume(in, offset);
}
