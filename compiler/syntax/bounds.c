/* Counts what a schema's files hold, and stops reading at a limit. The tree of 64 MiB of short
 * items would take gigabytes, so these limits cannot wait for sema/. */
#include "syntax/reader.h"

#define MAX_DECLARATIONS 131072U
/* Twice what any declaration may have. */
#define MAX_MEMBERS (2U * UINT16_MAX)

void reader_give_up(reader *in)
{
    in->totals->is_past_limit = true;
    in->next = lexer_scan(in->file->source, in->file->source->size);
}

void reader_count_token(reader *in)
{
    int kind = in->next.kind;
    in->totals->values += is_opener(kind) || kind == TOKEN_NAME || kind == TOKEN_INTEGER ||
                          kind == TOKEN_FLOAT || kind == TOKEN_STRING || kind == TOKEN_ATTRIBUTE;
    if (in->totals->values <= READER_MAX_VALUES)
        return;
    diag_error(in->tree.errors, in->first.where,
               "the schema passes the limit of %u written names and values in all",
               READER_MAX_VALUES);
    reader_give_up(in);
}

static void report_crowded(reader *in, const syntax_declaration *owner)
{
    syntax_kind kind = owner->kind;
    bool is_choice = kind == SYNTAX_ENUM || kind == SYNTAX_VARIANT;
    diag_error(in->tree.errors, in->first.where, "this %s is far past the limit of %d %s",
               syntax_kind_name(kind),
               is_choice               ? UINT16_MAX
               : kind == SYNTAX_LEVELS ? ENT_MAX_LEVELS
                                       : ENT_MAX_PROPERTIES,
               kind >= SYNTAX_COMPONENT ? "properties or methods" : "members");
}

void reader_count_member(reader *in, const syntax_declaration *owner)
{
    const syntax_member *last = owner->members.last;
    bool is_new = owner->kind < SYNTAX_COMPONENT || last->type || last->is_method;
    in->totals->members += is_new + last->parameters.count;
    if (owner->members.count > MAX_MEMBERS)
        report_crowded(in, owner);
    else if (in->totals->members > SYNTAX_MAX_TOTAL_MEMBERS)
        diag_error(in->tree.errors, in->first.where, SYNTAX_TOO_MANY_MEMBERS,
                   SYNTAX_MAX_TOTAL_MEMBERS);
    else
        return;
    reader_give_up(in);
}

void reader_count_declaration(reader *in, const syntax_declaration *added)
{
    if (in->totals->is_past_limit)
        return;
    span where = added->name.text ? added->name.where : added->where;
    if (added->kind == SYNTAX_ENTITY && ++in->totals->entities > ENT_MAX_ENTITY_TYPES)
        diag_error(in->tree.errors, where, "the schema passes the limit of %d entity types",
                   ENT_MAX_ENTITY_TYPES);
    else if (++in->totals->declarations > MAX_DECLARATIONS)
        diag_error(in->tree.errors, where, "the schema passes the limit of %u declarations",
                   MAX_DECLARATIONS);
    else
        return;
    reader_give_up(in);
}
