/* Whether two files say the same. It shares nothing with layout.c, whose work it checks. */
#include "format/format.h"

#include "syntax/lexer.h"

#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_value(const syntax_value *a, const syntax_value *b);

static bool same_items(const syntax_item *a, const syntax_item *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (!same_value(a->key, b->key) || !same_value(a->value, b->value))
            return false;
    return a == b;
}

static bool same_value(const syntax_value *a, const syntax_value *b)
{
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->is_negated != b->is_negated)
        return false;
    if (a->kind == SYNTAX_STRING)
        return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
    return same_text(a->text, b->text) && same_text(a->qualifier, b->qualifier) &&
           same_items(a->items.first, b->items.first);
}

static bool same_arguments(const syntax_arguments *a, const syntax_arguments *b)
{
    return !a->where.file == !b->where.file && same_items(a->items.first, b->items.first);
}

static bool same_types(const syntax_type *a, const syntax_type *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (!same_text(a->name.text, b->name.text) || !same_value(a->number, b->number) ||
            !same_types(a->parameters.first, b->parameters.first))
            return false;
    return a == b;
}

static bool same_attributes(const syntax_attribute *a, const syntax_attribute *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (!same_text(a->name.text, b->name.text) || !same_arguments(&a->arguments, &b->arguments))
            return false;
    return a == b;
}

/* The first member of `a` that differs, or NULL. The lists are equally long. */
static const syntax_member *differing_member(const syntax_member *a, const syntax_member *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->is_method != b->is_method || !same_text(a->doc, b->doc) ||
            !same_text(a->qualifier.text, b->qualifier.text) ||
            !same_text(a->name.text, b->name.text) || !same_types(a->type, b->type) ||
            !same_value(a->value, b->value) || !same_arguments(&a->arguments, &b->arguments) ||
            !same_attributes(a->attributes.first, b->attributes.first) ||
            a->parameters.count != b->parameters.count ||
            differing_member(a->parameters.first, b->parameters.first))
            return a;
    return nullptr;
}

static bool same_head(const syntax_declaration *a, const syntax_declaration *b)
{
    return a->kind == b->kind && same_text(a->doc, b->doc) &&
           same_text(a->name.text, b->name.text) && same_text(a->parent.text, b->parent.text) &&
           same_types(a->type, b->type) && same_value(a->value, b->value) &&
           same_attributes(a->attributes.first, b->attributes.first) &&
           a->members.count == b->members.count;
}

span format_trim_comment(span comment)
{
    const char *text = comment.file->text;
    while (comment.end > comment.start &&
           (text[comment.end - 1] == ' ' || text[comment.end - 1] == '\t'))
        comment.end--;
    return comment;
}

/* Empty after the last. */
static span next_comment(span previous)
{
    token next = lexer_scan(previous.file, previous.end);
    while (next.kind != TOKEN_END && next.kind != TOKEN_COMMENT && next.kind != TOKEN_DOC)
        next = lexer_scan(previous.file, next.where.end);
    return format_trim_comment(next.where);
}

static span differing_comment(span a, span b)
{
    do {
        a = next_comment(a);
        b = next_comment(b);
        if (a.end - a.start != b.end - b.start ||
            memcmp(a.file->text + a.start, b.file->text + b.start, a.end - a.start) != 0)
            return a;
    } while (a.end > a.start);
    return (span){};
}

span format_first_difference(const syntax_file *before, const syntax_file *after)
{
    span start = {before->source, 0, 0};
    if (before->declarations.count != after->declarations.count)
        return start;
    const syntax_declaration *a = before->declarations.first, *b = after->declarations.first;
    for (; a && b; a = a->next, b = b->next) {
        if (!same_head(a, b))
            return a->where;
        const syntax_member *member = differing_member(a->members.first, b->members.first);
        if (member)
            return member->where;
    }
    return differing_comment(start, (span){after->source, 0, 0});
}
