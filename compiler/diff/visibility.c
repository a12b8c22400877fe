/* Changes to who sees an entity or a field, and a warning wherever more clients may. */
#include "diff/diff.h"

/* Whether a rule that kept clients out has gone, or now names another field. */
static bool is_loosened(const cJSON *had, const cJSON *has)
{
    return had && !outline_same(had, has);
}

static const char *warn_of_range(const outline_entity *had, const outline_entity *has)
{
    if (had->is_global)
        return nullptr;
    if (has->is_global)
        return "it is now visible to every client in its space";
    if (had->view && has->view)
        return has->view->valuedouble > had->view->valuedouble
                   ? "it is now visible from farther away"
                   : nullptr;
    return had->view || has->view ? "it may now be visible from farther away" : nullptr;
}

const char *diff_entity_rules(diff_words *words, const outline_entity *had,
                              const outline_entity *has)
{
    diff_say_texts(words, "group", had->group, has->group);
    diff_say_texts(words, "hidden", had->hidden, has->hidden);
    diff_say_texts(words, "shown_to", had->shown_to, has->shown_to);
    diff_say_names(words, "global", had->is_global ? "true" : "false",
                   has->is_global ? "true" : "false");
    diff_say_values(words, "view", had->view, has->view);
    diff_say_values(words, "priority", had->priority, has->priority);
    if (is_loosened(had->group, has->group))
        return "it is now visible to clients outside its former group";
    if (is_loosened(had->hidden, has->hidden))
        return "it is now visible while its former flag is true";
    if (is_loosened(has->shown_to, had->shown_to))
        return "it is now visible to another group, at any distance and while it is hidden";
    return warn_of_range(had, has);
}

const char *diff_field_rules(diff_words *words, const outline_field *had, const outline_field *has)
{
    diff_say_texts(words, "group", had->group, has->group);
    diff_say_values(words, "rate", had->rate, has->rate);
    diff_say_texts(words, "plane", had->plane, has->plane);
    unsigned gained = has->flags & ~(unsigned)had->flags;
    if (gained & ENT_PROPERTY_OTHERS)
        return "it is now visible to other clients";
    if (gained & ENT_PROPERTY_OWNER)
        return "it is now visible to its own client";
    if (!(has->flags & ENT_PROPERTY_OTHERS))
        return nullptr;
    if (is_loosened(had->group, has->group))
        return "it is now visible to clients outside its former group";
    return has->reach > had->reach ? "it is now visible to other clients from farther away"
                                   : nullptr;
}
