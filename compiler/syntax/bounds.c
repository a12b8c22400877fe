/* Stops reading a file that is far past a limit. sema/ holds a schema to the exact ones, but only
 * once its whole tree is built, which for 64 MiB of short items would take gigabytes. */
#include "syntax/parser.h"
#include "syntax/reader.h"

/* Twice what any declaration may have. */
#define MAX_MEMBERS (2U * UINT16_MAX)

void reader_give_up(reader *in)
{
    in->file->is_past_limit = true;
    in->next = lexer_scan(in->file->source, in->file->source->size);
}

void reader_count_token(reader *in)
{
    int kind = in->next.kind;
    in->unit_values += is_opener(kind) || kind == TOKEN_NAME || kind == TOKEN_INTEGER ||
                       kind == TOKEN_FLOAT || kind == TOKEN_STRING || kind == TOKEN_ATTRIBUTE;
    if (in->unit_values <= SYNTAX_MAX_VALUES)
        return;
    diag_error(in->tree.errors, in->first.where, "what starts here passes the limit of %u values",
               SYNTAX_MAX_VALUES);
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
    in->total_members += owner->kind >= SYNTAX_COMPONENT && (last->type || last->is_method);
    if (owner->members.count > MAX_MEMBERS)
        report_crowded(in, owner);
    else if (in->total_members > SYNTAX_MAX_TOTAL_MEMBERS)
        diag_error(in->tree.errors, in->first.where, SYNTAX_TOO_MANY_MEMBERS,
                   SYNTAX_MAX_TOTAL_MEMBERS);
    else
        return;
    reader_give_up(in);
}

void reader_count_declaration(reader *in, const syntax_declaration *added)
{
    if (added->kind != SYNTAX_ENTITY || ++in->entity_count <= ENT_MAX_ENTITY_TYPES)
        return;
    diag_error(in->tree.errors, added->name.where, SYNTAX_TOO_MANY_ENTITIES, ENT_MAX_ENTITY_TYPES);
    reader_give_up(in);
}
