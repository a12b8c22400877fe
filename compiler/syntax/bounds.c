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

bool syntax_count_values(syntax_totals *totals, uint32_t count, span where, diagnostics *errors)
{
    totals->values += count;
    if (totals->values <= SYNTAX_MAX_TOTAL_VALUES)
        return true;
    diag_error(errors, where, "the schema passes the limit of %u written names and values in all",
               SYNTAX_MAX_TOTAL_VALUES);
    totals->is_past_limit = true;
    return false;
}

void reader_count_token(reader *in)
{
    int kind = in->next.kind;
    bool counts = is_opener(kind) || kind == TOKEN_NAME || kind == TOKEN_INTEGER ||
                  kind == TOKEN_FLOAT || kind == TOKEN_STRING || kind == TOKEN_ATTRIBUTE;
    if (!syntax_count_values(in->totals, counts, in->first.where, in->tree.errors))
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

bool syntax_count_declaration(syntax_totals *totals, const syntax_declaration *added,
                              diagnostics *errors)
{
    span where = added->name.text ? added->name.where : added->where;
    if (added->kind == SYNTAX_ENTITY && ++totals->entities > ENT_MAX_ENTITY_TYPES)
        diag_error(errors, where, "the schema passes the limit of %d entity types",
                   ENT_MAX_ENTITY_TYPES);
    else if (++totals->declarations > MAX_DECLARATIONS)
        diag_error(errors, where, "the schema passes the limit of %u declarations",
                   MAX_DECLARATIONS);
    else
        return true;
    totals->is_past_limit = true;
    return false;
}

void reader_count_declaration(reader *in, const syntax_declaration *added)
{
    if (!in->totals->is_past_limit && !syntax_count_declaration(in->totals, added, in->tree.errors))
        reader_give_up(in);
}
