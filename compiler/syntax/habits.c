/* What people write out of habit, from other languages or from prose, and what to write here. A
 * habit is known by the tokens around the one that the grammar refused. */
#include "support/text.h"
#include "syntax/reader.h"

#include <string.h>

#define REACH 6 /* tokens on each side of the error */

/* A pattern is words with spaces between. `!` stands before the refused token, `^` is the start of
 * the member or declaration, and any other word matches one token, by one of its `/` choices:
 *
 *     N  a name        1  a number        G  three digits        S  text        A  an attribute
 *     ?  any token     R  a range: 0..9   #  a colour            $  the end of a member's form
 *     or else the token's own text
 *
 * In the advice, %1 is the first token that the pattern matched. The first pattern to fit counts.
 */
static const struct {
    const char *pattern, *advice;
} habits[] = {
    /* Numbers */
    {"@range ( ! R", "write @range(min, max), as in @range(0, 100)"},
    {"@range ( - ! R", "write @range(min, max), as in @range(-1, 1)"},
    {"@range ( ? ! -/to/./:", "write @range(min, max), as in @range(0, 100)"},
    {"@range ! [/1/-/=", "write @range(min, max), as in @range(0, 100)"},
    {"A ! [/1/S", "an attribute's arguments go in parentheses: %1(...)"},
    {"1 , ! G , G", "a number has no comma in it: write %1%3%5"},
    {"1 ! , G , G", "a number has no comma in it: write %1%3%5"},
    {"1 ! G G", "a number has no space in it: write %1%2%3"},
    {"1 , ! G", "a number has no comma or space in it: write %1%3, or %1.%3 for a fraction"},
    {"1 ! , G", "a number has no comma or space in it: write %1%3, or %1.%3 for a fraction"},
    {"1 ! G", "a number has no comma or space in it: write %1%2"},
    {"1 ! %",
     "a number has no unit: write %1 if the field counts percent, or else a fraction, such "
     "as 0.5 for 50%"},
    {"! + 1", "a positive number has no sign: write %2"},
    {"= ! #", "'#' starts a comment; a colour is written as a number, such as 0xff8800"},

    /* Values */
    {"= N ! : : N", "write %2.%5, or just %5"},
    {"^ N ! : : N", "write %1.%4, or just %4"},
    {"= N ! -> N", "write %2.%4, or just %4"},
    {"= ! . N", "write %3, with no dot"},
    {"= new ! N",
     "there is no 'new': a vector is written (1, 2, 3), and a struct Name(field=value)"},
    {"= N ! {", "a struct's fields go in parentheses: %2(field=value)"},
    {"= N ! N", "text goes in quotes, and an attribute starts with '@'"},
    {"! `", "text goes in straight quotes: \"text\""},
    {"{ 1/S/N ! ,/}", "a list is written [a, b], a vector (1, 2, 3), and a map {key: value}"},

    /* Types */
    {": ! [ N ; 1/N", "write array<%3, %5>"},
    {": ! [/{ N : N ]/}", "a map's type is written map<%3, %5>"},
    {": ! [ N ]", "write list<%3>, or list<%3, N> for at most N items"},
    {"^ N : ! { N :", "a component's values are written %1(field=value); a type with fields is "
                      "declared apart, as a @struct"},
    {": ! ( N ,", "there are no tuples: use vec2, vec3 or a @struct"},
    {": str/string/char ! [ 1/N ]", "write str<%4>"},
    {": N ! [ ]", "write list<%2>, or list<%2, N> for at most N items"},
    {": N ! [ 1 ]", "write array<%2, %4>"},
    {": N ! : : N", "a type has no namespace: text is str, a vector is vec3, a list is list<T>"},
    {": unsigned/signed/long/short ! N", "a whole number is i8, i16, i32 or i64; or, with no sign, "
                                         "u8, u16, u32 or u64"},
    {": N ! */&", "there are no pointers: a field that names an entity is a ref<%2>"},

    /* Members */
    {"^ N ! N (", "a method is written @method %2(name: type), and then @cell, @base or @client"},
    {"^ N ( N ! : true/false/1/S/-", "a named argument is written name=value: %1(%3=...)"},
    {"^ N ( N ! : N", "a method is written @method %1(%3: %5) @cell, and a component's value "
                      "%1(%3=%5)"},
    {"^ @method N ! A/$", "a method has parentheses, even with no arguments: @method %2()"},
    {"^ @method N ( N ! N", "an argument is written %5: %4"},
    {")/@cell/@base/@client/@exposed ! {", "a method has no body here: the game's code handles it"},
    {"^ N ! {", "a component's values go in parentheses: %1(field=value)"},
    {"^ N . N ! :", "write %1.%3 = value"},
    {"^ N : ! =/1/S/-",
     "a new field is written '%1: type = value', and a new value for an inherited "
     "one '%1 = value'"},
    {"^ var/let/val/const/public/private/static ! N :",
     "remove '%1': a field is written '%2: type'"},
    {"^ var/let/val/const/public/private/static ! N N", "a field is written '%3: %2'"},
    {"^ N ! N :", "a name has no space in it: write %1_%2"},
    {"^ N ! N N :", "a name has no space in it: write %1_%2_%3"},
    {"^ N ! N =/$", "a field is written 'name: type = value', and its name has no space in it"},
    {"^ ! [ N", "an attribute starts with '@' and follows its field, as in hp: i32 @all_clients"},

    /* Declarations */
    {"^ @entity/@component N ! extends/inherits/: N", "write %1 %2(%4)"},
    {"^ @const N ! N =", "a name has no space in it: write %2_%3"},
    {"^ @entity/@component/@struct/@enum/@variant N ! N {/(",
     "a name has no space in it, as in %2%3; and an attribute starts with '@'"},
    {"^ @entity/@component/@struct/@enum/@variant ! S", "a name has no quotes, and no space in it"},
    {"^ @import ! N", "write @import \"file.def\""},
    {"^ @import S ! N", "a sheet is imported as its entity: @import %2 as Entity"},
};

/* The tokens of the broken unit that lie around the error, on its line. */
typedef struct surroundings {
    token tokens[2 * REACH];
    size_t count, refused;
    bool has_start; /* the first is the unit's */
} surroundings;

static surroundings look_around(const reader *in)
{
    surroundings near = {.has_start = true};
    const source *file = in->file->source;
    token next = lexer_scan(file, in->first.where.start);
    uint32_t end = in->next.where.start == in->first.where.start ? 0 : in->previous.where.end;
    for (; next.where.start < end; next = lexer_scan(file, next.where.end)) {
        if (near.count == REACH) {
            memmove(near.tokens, near.tokens + 1, --near.count * sizeof(token));
            near.has_start = false;
        }
        near.tokens[near.count++] = next;
    }
    /* A comma that ended the member before may have been meant as part of a number. */
    if (!end && reader_has_comma_in_number(in))
        near = (surroundings){{in->before_previous, in->previous}, .count = 2};
    near.refused = near.count;
    for (; near.count < near.refused + REACH; next = lexer_scan(file, next.where.end)) {
        near.tokens[near.count++] = next;
        if (next.kind == TOKEN_NEWLINE || next.kind == TOKEN_END)
            break;
    }
    return near;
}

static bool fits_choice(token each, const char *choice, size_t size)
{
    const char *text = each.where.file->text + each.where.start;
    size_t text_size = each.where.end - each.where.start;
    switch (size == 1 ? *choice : 0) {
    case 'N':
        return each.kind == TOKEN_NAME;
    case '1':
        return each.kind == TOKEN_INTEGER || each.kind == TOKEN_FLOAT;
    case 'G':
        return each.kind == TOKEN_INTEGER && text_size == 3;
    case 'S':
        return each.kind == TOKEN_STRING;
    case 'A':
        return each.kind == TOKEN_ATTRIBUTE;
    case 'R':
        return each.fault == FAULT_NUMBER && memchr(text, '.', text_size);
    case '#':
        return each.kind == TOKEN_COMMENT && text_size > 1 && text[1] != ' ';
    case '$':
        return each.kind == TOKEN_NEWLINE || each.kind == TOKEN_END || each.kind == TOKEN_COMMA ||
               each.kind == TOKEN_CLOSE_BRACE || each.kind == TOKEN_ATTRIBUTE;
    case '?':
        return true;
    default:
        return text_size == size && memcmp(text, choice, size) == 0;
    }
}

static bool fits_word(token each, const char *word)
{
    for (size_t size;; word += size + 1) {
        size = strcspn(word, "/ ");
        if (fits_choice(each, word, size))
            return true;
        if (word[size] != '/')
            return false;
    }
}

/* The first token that the pattern matches, or NULL. */
static const token *match(const surroundings *near, const char *pattern)
{
    bool is_anchored = *pattern == '^';
    pattern += is_anchored ? 2 : 0;
    size_t before = 0;
    for (const char *at = pattern; *at != '!'; at++)
        before += *at == ' ';
    if (before > near->refused || (is_anchored && (before < near->refused || !near->has_start)))
        return nullptr;
    size_t first = near->refused - before, at = first;
    for (; *pattern; pattern += strcspn(pattern, " "), pattern += *pattern == ' ')
        if (*pattern != '!' && (at == near->count || !fits_word(near->tokens[at++], pattern)))
            return nullptr;
    return &near->tokens[first];
}

const char *reader_habit_advice(const reader *in)
{
    surroundings near = look_around(in);
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        const token *matched = match(&near, habits[i].pattern);
        if (!matched)
            continue;
        buffer text = {.memory = in->tree.memory};
        for (const char *at = habits[i].advice; *at; at++) {
            if (*at == '%' && at[1])
                buffer_add(&text,
                           text_shorten(text.memory,
                                        span_text(text.memory, matched[*++at - '1'].where), 40));
            else
                buffer_add_char(&text, *at);
        }
        return text.bytes;
    }
    return nullptr;
}
