/* What the migration and the handshake make of one field. */
#include "diff/diff.h"

static const diff_verdict may_clash = {GRADE_REFUSED_IF, "two saved entities hold the same value"};

/* Such as "[].count: i64 does not fit i32". */
static const char *explain(const diff *state, const ent_mismatch *mismatch)
{
    return arena_format(state->memory, "%s%s%s", mismatch->path, *mismatch->path ? ": " : "",
                        mismatch->reason);
}

/* Names that have met a type before know its losses, but no longer where the lesser ones are. */
static const char *explain_afresh(diff *state, const ent_type *from, const ent_type *to)
{
    const ent_type *pair[] = {from, to};
    const char *words = map_get_bytes(&state->explanations, pair, sizeof pair);
    if (!words) {
        ent_names names = {.heap = &state->heap};
        ent_mismatch mismatch = ent_type_mismatch(&names, from, to);
        ent_names_clear(&names);
        words = explain(state, &mismatch);
        map_add_bytes(&state->explanations, pair, sizeof pair, words);
    }
    return words;
}

static bool is_unique(const outline_field *field)
{
    return field->flags & ENT_PROPERTY_UNIQUE;
}

/* A field is unique among the entity that brought it in and all of that one's children. */
static const char *unique_group(diff *state, const outline_entity *entity,
                                const outline_field *field)
{
    for (const outline_field *each = field; entity->parent; entity = entity->parent) {
        each = diff_match_field(state, entity, each, entity->parent, VIEW_ALL);
        if (!each || strcmp(each->name, field->name) != 0)
            break;
    }
    return arena_format(state->memory, "%s.%s", entity->name, field->name);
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
        return (diff_verdict){};
    const outline_field *heir =
        diff_match_field(state, pair->before, field, pair->after[VIEW_SAVED], VIEW_SAVED);
    if (!heir)
        return (diff_verdict){GRADE_STRANDED, "its values are kept aside, and no longer loaded"};
    ent_mismatch mismatch = ent_type_mismatch(&state->names, field->type, heir->type);
    bool clashes = can_clash(state, pair, field, heir);
    if (mismatch.losses & ENT_LOSS_TYPE)
        return (diff_verdict){GRADE_REFUSED, explain(state, &mismatch)};
    if (mismatch.losses & ENT_LOSS_CHECKED)
        return (diff_verdict){GRADE_REFUSED_IF,
                              arena_format(state->memory, "a saved value no longer fits (%s)",
                                           explain_afresh(state, field->type, heir->type))};
    if (clashes)
        return may_clash;
    if (mismatch.losses)
        return (diff_verdict){GRADE_STRANDED,
                              "what was removed is kept aside, and no longer loaded"};
    return (diff_verdict){GRADE_ACCEPTED, "every value carries over"};
}

diff_verdict diff_judge_newly_saved(const outline_field *field)
{
    if (is_unique(field) && !cJSON_IsNull(field->initial))
        return (diff_verdict){GRADE_REFUSED_IF,
                              "two entities are saved, as both would take the default of a @unique "
                              "field; make it optional"};
    return (diff_verdict){GRADE_ACCEPTED, "saved entities take its default"};
}

/* The nearest member before the new one that clients know, or else any that they know, or NULL. */
static const ent_member *likely_fallback(diff *state, const ent_mismatch *mismatch)
{
    const ent_type *owner = mismatch->owner;
    const ent_member *known = nullptr;
    for (uint32_t i = 0; i < owner->member_count; i++) {
        const ent_member *each = &owner->members[i];
        if ((!known || each < mismatch->member) &&
            ent_match_member(&state->names, owner, each, mismatch->reader))
            known = each;
    }
    return known;
}

static diff_verdict refuse_clients(diff *state, const ent_mismatch *mismatch)
{
    const char *reason = explain(state, mismatch);
    const ent_member *known = mismatch->member ? likely_fallback(state, mismatch) : nullptr;
    if (known)
        reason = arena_format(state->memory, "%s; name one that they know, as in %s @fallback(%s)",
                              reason, mismatch->member->name, known->name);
    return (diff_verdict){GRADE_REFUSED, reason};
}

diff_verdict diff_judge_sent(diff *state, const outline_field *field, const outline_field *sent)
{
    if (!outline_is_in(field, VIEW_CLIENT))
        return (diff_verdict){};
    if (!sent)
        return (diff_verdict){GRADE_ACCEPTED, "it stays at their default"};
    ent_mismatch mismatch = ent_sent_mismatch(&state->names, sent->type, field->type);
    if (mismatch.losses & ENT_LOSS_REFUSED)
        return refuse_clients(state, &mismatch);
    const char *reason = nullptr;
    if (mismatch.losses & ENT_LOSS_RANGE)
        reason = "they may get values outside their range";
    else if (mismatch.losses & ENT_LOSS_MEMBER)
        reason = "a member that they do not know reads as its @fallback";
    else if (mismatch.losses)
        reason = "they skip what they do not know";
    return (diff_verdict){GRADE_ACCEPTED, reason};
}

diff_verdict diff_judge_call(diff *state, ent_side side, const outline_field *method,
                             const outline_field *served)
{
    bool is_to_client = side == ENT_SIDE_CLIENT;
    if (!served)
        return (diff_verdict){GRADE_ACCEPTED,
                              is_to_client ? "it is never called" : "their calls to it fail"};
    ent_mismatch mismatch = ent_method_mismatch(
        &state->names,
        &(ent_method){.arguments = served->type, .side = (uint8_t)side, .reply = served->reply},
        &(ent_method){.arguments = method->type, .side = (uint8_t)side, .reply = method->reply});
    if (mismatch.losses & ENT_LOSS_REFUSED)
        return refuse_clients(state, &mismatch);
    if (method->reply && !served->reply)
        return (diff_verdict){GRADE_ACCEPTED, "their calls that ask for a reply fail"};
    bool may_fail = !is_to_client && mismatch.losses & ENT_LOSS_CHECKED;
    return (diff_verdict){GRADE_ACCEPTED,
                          may_fail ? "a call whose arguments no longer fit fails" : nullptr};
}

static diff_verdict refuse_as(const diff *state, const outline_entity *known, const char *name,
                              diff_verdict cause)
{
    return (diff_verdict){GRADE_REFUSED, arena_format(state->memory, "as %s.%s: %s", known->name,
                                                      name, cause.reason)};
}

diff_verdict diff_judge_stranger(diff *state, const outline_entity *entity)
{
    const outline_entity *known = nullptr;
    for (const outline_entity *each = entity; each && each->is_in[VIEW_CLIENT] && !known;
         each = each->parent)
        known = diff_match_entity(state, state->after, each, VIEW_CLIENT);
    if (!known)
        return (diff_verdict){GRADE_ACCEPTED, "they do not see it"};
    const outline_fields *fields = &entity->fields[VIEW_CLIENT];
    for (uint32_t i = 0; i < fields->count; i++) {
        const outline_field *had = diff_match(state, fields, i, &known->fields[VIEW_CLIENT]);
        diff_verdict verdict =
            had ? diff_judge_sent(state, had, fields->items[i]) : (diff_verdict){};
        if (had && verdict.grade == GRADE_REFUSED)
            return refuse_as(state, known, had->name, verdict);
    }
    for (ent_side side = 0; side <= ENT_SIDE_CLIENT; side++) {
        const outline_field **served =
            diff_sources(state, state->memory, &entity->calls[side], &known->calls[side]);
        for (uint32_t i = 0; i < known->calls[side].count; i++) {
            const outline_field *method = known->calls[side].items[i];
            diff_verdict verdict = diff_judge_call(state, side, method, served[i]);
            if (verdict.grade == GRADE_REFUSED)
                return refuse_as(state, known, method->name, verdict);
        }
    }
    return (diff_verdict){GRADE_ACCEPTED,
                          arena_format(state->memory, "they show it as %s", known->name)};
}
