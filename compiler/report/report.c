/* What the terminal's report and the page share: costs, the ranking, and methods in words. */
#include "report/report.h"

#include "model/spell.h"
#include "support/buffer.h"
#include "support/map.h"

/* On a tie, a field that many clients get is dearer than one that goes to one. */
static bool is_dearer(const report *facts, const model_field *a, const model_field *b)
{
    cost first = cost_of_field(facts->costs, a), second = cost_of_field(facts->costs, b);
    if (first.most != second.most)
        return first.most > second.most;
    return (a->flags & ENT_PROPERTY_OTHERS) > (b->flags & ENT_PROPERTY_OTHERS);
}

static void rank(report *facts, const model_property *property)
{
    size_t place = facts->ranked_count;
    while (place && is_dearer(facts, property->field, facts->ranked[place - 1]->field))
        place--;
    if (place == REPORT_MAX_RANKED)
        return;
    facts->ranked_count += facts->ranked_count < REPORT_MAX_RANKED;
    for (size_t i = facts->ranked_count - 1; i > place; i--)
        facts->ranked[i] = facts->ranked[i - 1];
    facts->ranked[place] = property;
}

report report_of(arena *memory, const model *schema)
{
    report facts = {.memory = memory, .schema = schema, .costs = cost_table_of(memory, schema)};
    map seen = {.memory = memory};
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        const model_entity *entity = schema->entities[i];
        for (uint32_t at = 0; !entity->is_prefab && at < entity->layout->property_count; at++) {
            const model_property *property = entity->layout->declared[at];
            uintptr_t key = (uintptr_t)property->field;
            if (property->owner == entity && model_field_in_body(property->field, MODEL_CLIENT) &&
                !map_add_bytes(&seen, &key, sizeof key, property))
                rank(&facts, property);
        }
    }
    return facts;
}

report_method report_method_of(arena *memory, const model_method *method)
{
    buffer arguments = {.memory = memory};
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++) {
        const model_member *each = &method->arguments->members[i];
        buffer_format(&arguments, "%s%s: %s", i ? ", " : "", each->name,
                      spell_type(memory, each->type));
    }
    if (method->reply)
        buffer_format(&arguments, "%s-> %s", arguments.size ? " " : "",
                      model_reply_type(method)->spelling);
    return (report_method){
        .arguments = buffer_text(&arguments),
        .side = model_side_name(method->side),
        .callers = method->flags & ENT_METHOD_VIEWERS   ? "viewers, server"
                   : method->flags & ENT_METHOD_EXPOSED ? "owner, server"
                                                        : "server",
        .delivery = method->flags & ENT_METHOD_UNRELIABLE   ? "unreliable"
                    : method->flags & ENT_METHOD_PERSISTENT ? "persistent"
                                                            : "reliable",
    };
}
