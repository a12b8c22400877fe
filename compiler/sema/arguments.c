/* Matches a list of arguments, by position and then by name, to the entries of a scope. */
#include "sema/checker.h"

static uint32_t bind_positional(checker *c, binder *list, const syntax_value *value)
{
    if (list->gave_up || list->names->has_gaps || list->names->is_open)
        return MODEL_ABSENT;
    if (!list->has_named && list->positional_count < list->count)
        return list->positional_count++;
    list->gave_up = true;
    if (list->has_named)
        diag_help(value_error(c, value->where, "a positional argument cannot follow a named one"),
                  "name this one too, or move it to the front");
    else
        value_error(c, value->where, "too many arguments: '%s' has %u %s%s", list->owner,
                    list->count, list->what, text_plural(list->count));
    return MODEL_ABSENT;
}

uint32_t bind_argument(checker *c, binder *list, const syntax_item *argument)
{
    if (!argument->key)
        return bind_positional(c, list, argument->value);
    if (!list->has_named)
        list->serial = ++c->argument_lists;
    list->has_named = true;
    syntax_name name = value_name(argument->key);
    scope_entry *entry = scope_find(list->names, name.text);
    if (!entry) {
        scope_report_unknown(c, list->names, name, list->owner, list->what);
        return MODEL_ABSENT;
    }
    if (entry->position < list->positional_count || entry->bound_in == list->serial) {
        diagnostic *twice = value_error(c, name.where, "'%s' is given twice", name.text);
        if (entry->bound_in == list->serial)
            diag_note(twice, entry->bound_at, "it is first given here");
        else
            diag_note(twice, (span){}, "argument %u sets it by position", entry->position + 1);
        return MODEL_ABSENT;
    }
    entry->bound_in = list->serial;
    entry->bound_at = name.where;
    return entry->position;
}
