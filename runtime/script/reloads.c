/* Reloading prefabs from a script. */
#include "functions.h"

enum {
    MOST_FOLLOWING = 64
};

typedef struct following {
    const ent_entity_type *types[MOST_FOLLOWING];
    size_t count;
} following;

static bool add_following(ent_run *run, void *context, const ent_datum *key, const ent_datum *name)
{
    following *list = context;
    (void)key;
    if (list->count == MOST_FOLLOWING)
        return ent_script_fail(run, nullptr, ENT_FAULT_VALUE,
                               "at most %d types can follow; name their parents", MOST_FOLLOWING);
    return ent_script_entity_type(run, name, &list->types[list->count++]);
}

void *ent_script_reload(ent_run *run, const ent_datum *arguments)
{
    const ent_datum *file = &arguments[0], *types = &arguments[1];
    following list = {.count = 0};
    if (file->form != ENT_FORM_BYTES && file->form != ENT_FORM_TEXT)
        return ent_script_done(run, ent_script_expected(run, nullptr, "the bytes of a file", file));
    if (!ent_datum_is_none(types) && types->form != ENT_FORM_SEQUENCE &&
        types->form != ENT_FORM_TABLE)
        return ent_script_done(run,
                               ent_script_expected(run, nullptr, "a list of entity types", types));
    if ((!ent_datum_is_none(types) &&
         !ent_script_each(run, types, ENT_FORM_SEQUENCE, add_following, &list)) ||
        !ent_script_is_open(run, run->script))
        return nullptr;
    ent_reload_report report;
    ent_reload_def def = {ent_bytes_of(file->text.chars, file->text.size), list.types, list.count};
    ent_status status = ent_world_reload(run->script->def.world, &def, &report);
    if (!status)
        return ent_script_give_unsigned(run, report.followed_fields);
    return ent_script_done(
        run, status == ENT_ERR_MEMORY || status == ENT_ERR_STATE
                 ? ent_script_refused(run, nullptr, status)
                 : ent_script_fail(run, nullptr, ENT_FAULT_VALUE, "%s", report.message));
}
