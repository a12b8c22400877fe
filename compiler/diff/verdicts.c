/* What the migration and the handshake make of one field. */
#include "diff/diff.h"

static const diff_verdict may_clash = {GRADE_REFUSED_IF, "two saved entities hold the same value"};

/* What ent_type_mismatch says. */
static ent_mismatch mismatch_of(diff *state, const ent_type *from, const ent_type *to)
{
    const ent_type *pair[] = {from, to};
    ent_mismatch *known = map_get_bytes(&state->mismatches, pair, sizeof pair);
    if (!known) {
        known = ARENA_NEW(state->memory, ent_mismatch);
        ent_heap heap = {0};
        ent_names names = {.heap = &heap};
        *known = ent_type_mismatch(&names, from, to);
        ent_names_clear(&names);
        map_add_bytes(&state->mismatches, pair, sizeof pair, known);
    }
    return *known;
}

/* Such as "[].count: i64 does not fit i32". */
static const char *explain(const diff *state, const ent_mismatch *mismatch)
{
    return arena_format(state->memory, "%s%s%s", mismatch->path, *mismatch->path ? ": " : "",
                        mismatch->reason);
}

static bool is_unique(const outline_field *field)
{
    return field->rt.flags & ENT_PROPERTY_UNIQUE;
}

/* A field is unique among the entity that brought it in and all of that one's children. */
static const char *unique_group(const diff *state, const outline_entity *entity,
                                const outline_field *field)
{
    while (entity->parent &&
           ent_layout_find_property(&entity->parent->fields[VIEW_ALL].rt, field->rt.name))
        entity = entity->parent;
    return arena_format(state->memory, "%s.%s", entity->name, field->rt.name);
}

/* Values that were unique stay so, unless they now share a group with those of another. */
static bool can_clash(diff *state, const diff_pair *pair, const outline_field *had,
                      const outline_field *has)
{
    if (!is_unique(has) || !is_unique(had))
        return is_unique(has);
    const char *group = unique_group(state, pair->before, had);
    const char *other =
        map_add(&state->unique_groups, unique_group(state, pair->after[VIEW_SAVED], has), group);
    return other && strcmp(other, group) != 0;
}

diff_verdict diff_judge_saved(diff *state, const diff_pair *pair, const outline_field *field)
{
    if (!outline_is_in(field, VIEW_SAVED))
        return (diff_verdict){0};
    const outline_field *heir =
        outline_match_field(pair->before, field, pair->after[VIEW_SAVED], VIEW_SAVED);
    if (!heir)
        return (diff_verdict){GRADE_STRANDED, "its values are kept aside, and no longer loaded"};
    ent_mismatch mismatch = mismatch_of(state, field->rt.type, heir->rt.type);
    bool clashes = can_clash(state, pair, field, heir);
    if (mismatch.losses & ENT_LOSS_REFUSED)
        return (diff_verdict){GRADE_REFUSED, explain(state, &mismatch)};
    if (mismatch.losses & ENT_LOSS_CHECKED)
        return (diff_verdict){GRADE_REFUSED_IF,
                              arena_format(state->memory, "a saved value no longer fits (%s)",
                                           explain(state, &mismatch))};
    if (clashes)
        return may_clash;
    if (mismatch.losses)
        return (diff_verdict){GRADE_STRANDED,
                              "what was removed is kept aside, and no longer loaded"};
    return (diff_verdict){GRADE_ACCEPTED, "every value carries over"};
}

diff_verdict diff_judge_newly_saved(const outline_field *field)
{
    if (is_unique(field) && !cJSON_IsNull(outline_key(field->node, "default")))
        return (diff_verdict){GRADE_REFUSED_IF,
                              "two entities are saved, as both would take the default of a @unique "
                              "field; make it optional"};
    return (diff_verdict){GRADE_ACCEPTED, "saved entities take its default"};
}

diff_verdict diff_judge_sent(diff *state, const outline_field *field, const outline_field *sent)
{
    if (!outline_is_in(field, VIEW_CLIENT))
        return (diff_verdict){0};
    if (!sent)
        return (diff_verdict){GRADE_ACCEPTED, "it stays at their default"};
    ent_mismatch mismatch = mismatch_of(state, sent->rt.type, field->rt.type);
    if (mismatch.losses & ENT_LOSS_REFUSED)
        return (diff_verdict){GRADE_REFUSED, explain(state, &mismatch)};
    const char *reason = NULL;
    if (mismatch.losses & ENT_LOSS_RANGE)
        reason = "they may get values outside their range";
    else if (mismatch.losses & ENT_LOSS_MEMBER)
        reason = "a member that they do not know reads as their first";
    else if (mismatch.losses)
        reason = "they skip what they do not know";
    return (diff_verdict){GRADE_ACCEPTED, reason};
}

diff_verdict diff_judge_call(diff *state, const outline_entity *client, const ent_method *method,
                             const outline_entity *server)
{
    const ent_layout *from = server ? &server->fields[VIEW_CLIENT].rt : &(ent_layout){0};
    for (uint32_t i = 0; i < from->method_count; i++) {
        const ent_method *other = &from->methods[i];
        if (other->side != method->side ||
            ent_match_method(NULL, from, other, &client->fields[VIEW_CLIENT].rt) != method)
            continue;
        ent_mismatch mismatch = ent_method_mismatch(NULL, other, method);
        if (mismatch.losses & ENT_LOSS_REFUSED)
            return (diff_verdict){GRADE_REFUSED, explain(state, &mismatch)};
        bool may_fail = method->side != ENT_SIDE_CLIENT && mismatch.losses & ENT_LOSS_CHECKED;
        return (diff_verdict){GRADE_ACCEPTED,
                              may_fail ? "a call whose arguments no longer fit fails" : NULL};
    }
    return (diff_verdict){GRADE_ACCEPTED, method->side == ENT_SIDE_CLIENT
                                              ? "it is never called"
                                              : "their calls to it fail"};
}

static diff_verdict refuse_as(const diff *state, const outline_entity *known, const char *name,
                              diff_verdict cause)
{
    return (diff_verdict){GRADE_REFUSED, arena_format(state->memory, "as %s.%s: %s", known->name,
                                                      name, cause.reason)};
}

diff_verdict diff_judge_stranger(diff *state, const outline_entity *entity)
{
    const outline_entity *known = NULL;
    for (const outline_entity *each = entity; each && each->rt[VIEW_CLIENT].layout && !known;
         each = each->parent)
        known = outline_match_entity(state->after, each, state->before, VIEW_CLIENT);
    if (!known)
        return (diff_verdict){GRADE_ACCEPTED, "they do not see it"};
    const outline_fields *fields = &entity->fields[VIEW_CLIENT];
    for (uint32_t i = 0; i < fields->rt.property_count; i++) {
        const outline_field *had = outline_match(fields, i, &known->fields[VIEW_CLIENT]);
        diff_verdict verdict =
            had ? diff_judge_sent(state, had, fields->items[i]) : (diff_verdict){0};
        if (had && verdict.grade == GRADE_REFUSED)
            return refuse_as(state, known, had->rt.name, verdict);
    }
    const ent_layout *calls = &known->fields[VIEW_CLIENT].rt;
    for (uint32_t i = 0; i < calls->method_count; i++) {
        diff_verdict verdict = diff_judge_call(state, known, &calls->methods[i], entity);
        if (verdict.grade == GRADE_REFUSED)
            return refuse_as(state, known, calls->methods[i].name, verdict);
    }
    return (diff_verdict){GRADE_ACCEPTED,
                          arena_format(state->memory, "they show it as %s", known->name)};
}
