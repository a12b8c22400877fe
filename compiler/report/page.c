/* The report as a page: page.html with the style, the script and the schema's facts put in. All
 * that comes from the schema is JSON, which page.js describes and shows only as text. An entity
 * lists only what it adds to its parent, so the page grows with the schema's text. */
#include "report/report.h"

#include "model/spell.h"
#include "support/files.h"
#include "support/json.h"
#include "support/template.h"
#include "support/text.h"

#include "report/page_files.h"

#define MAX_VALUE_BYTES 400

static void add_cost(cJSON *parent, const char *key, cost bytes)
{
    if (!bytes.least) {
        json_add_text(parent, key, NULL);
        return;
    }
    cJSON *pair = json_add_array(parent, key);
    json_add_count(pair, NULL, bytes.least);
    if (bytes.most == ENT_UNBOUNDED)
        json_add_text(pair, NULL, NULL);
    else
        json_add_count(pair, NULL, bytes.most);
}

static void add_default(const report *facts, cJSON *object, const model_default *initial)
{
    json_add_text(object, "value", spell_value(facts->memory, initial->value, MAX_VALUE_BYTES));
    if (!initial->is_written)
        return;
    span where = initial->where;
    json_add_text(object, "from", initial->origin);
    json_add_text(object, "place",
                  arena_format(facts->memory, "%s:%u", path_name(where.file->path),
                               source_locate(where.file, where.start).line));
}

static void add_field(const report *facts, cJSON *object, const model_property *property)
{
    const model_field *field = property->field;
    json_add_text(object, "name", property->name);
    json_add_text(object, "type", field->type->spelling);
    json_add_text(object, "doc", field->doc);
    json_add_text(object, "audience", model_audience_name(field->flags));
    json_add_bool(object, "owner", field->flags & ENT_PROPERTY_OWNER);
    json_add_bool(object, "others", field->flags & ENT_PROPERTY_OTHERS);
    json_add_bool(object, "ghosts", field->flags & ENT_PROPERTY_GHOSTS);
    json_add_bool(object, "saved", field->flags & ENT_PROPERTY_PERSISTENT);
    json_add_text(object, "detail", field->detail);
    json_add_text(object, "conditions", spell_conditions(facts->memory, field));
    json_add_count(object, "bit", property->bit);
    json_add_count(object, "size", field->type->rt.size);
    cJSON *offsets = json_add_object(object, "offsets");
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (property->offsets[body] != MODEL_ABSENT)
            json_add_count(offsets, model_body_name(body), property->offsets[body]);
    add_cost(object, "cost", cost_of_field(facts->costs, field));
    add_default(facts, json_add_object(object, "initial"), &field->initial);
}

static void add_method(const report *facts, cJSON *object, const model_call *call)
{
    report_method words = report_method_of(facts->memory, call->method);
    json_add_text(object, "name", call->name);
    json_add_text(object, "doc", call->method->doc);
    json_add_text(object, "arguments", words.arguments);
    json_add_text(object, "side", words.side);
    json_add_text(object, "callers", words.callers);
    json_add_text(object, "delivery", words.delivery);
    add_cost(object, "cost", cost_of_arguments(call->method));
}

static void add_levels(const report *facts, cJSON *array, const model_entity *entity)
{
    uint32_t count = entity->levels ? entity->levels->count : 0;
    for (uint32_t i = 0; i <= count; i++) {
        cJSON *object = json_add_object(array, NULL);
        const model_level *level = i < count ? &entity->levels->items[i] : NULL;
        json_add_text(object, "name", level ? level->name : NULL);
        add_cost(object, "cost", cost_of_creation(facts->costs, entity, i));
        if (!level)
            continue;
        json_add_text(object, "radius", text_of_float(facts->memory, level->radius, true));
        json_add_text(object, "hysteresis", text_of_float(facts->memory, level->hysteresis, true));
        if (level->rate)
            json_add_count(object, "rate", level->rate);
    }
}

static void add_entity(const report *facts, cJSON *object, const model_entity *entity)
{
    const model_layout *layout = entity->layout;
    json_add_text(object, "name", entity->name);
    json_add_text(object, "doc", entity->doc);
    json_add_text(object, "parent", entity->parent ? entity->parent->name : NULL);
    json_add_text(object, "layout", layout->owner->name);
    json_add_text(object, "seenBy", spell_visibility(facts->memory, entity));
    cJSON *blocks = json_add_object(object, "blocks");
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        json_add_count(blocks, model_body_name(body), layout->blocks[body].size);
    add_cost(object, "ownCost", cost_of_own_creation(facts->costs, entity));
    add_levels(facts, json_add_array(object, "levels"), entity);

    cJSON *fields = json_add_array(object, "fields");
    for (uint32_t i = 0; !entity->is_prefab && i < layout->property_count; i++)
        if (layout->declared[i]->owner == entity)
            add_field(facts, json_add_object(fields, NULL), layout->declared[i]);
    cJSON *methods = json_add_array(object, "methods");
    for (uint32_t i = 0; !entity->is_prefab && i < layout->method_count; i++)
        if (layout->methods[i]->owner == entity)
            add_method(facts, json_add_object(methods, NULL), layout->methods[i]);
    cJSON *overrides = json_add_array(object, "overrides");
    for (uint32_t i = 0; i < entity->override_count; i++) {
        cJSON *item = json_add_object(overrides, NULL);
        json_add_count(item, "bit", entity->overrides[i].bit);
        add_default(facts, item, &entity->overrides[i].initial);
    }
}

/* With no "<" in it, nothing in the JSON can end its element. */
static void put_json(const report *facts, buffer *data, cJSON *root)
{
    for (const char *at = json_finish(facts->memory, root); *at; at++) {
        if (*at == '<')
            buffer_add(data, "\\u003c");
        else
            buffer_add_char(data, *at);
    }
}

static cJSON *json_summary(const report *facts, const char *title)
{
    cJSON *summary = json_new_object();
    json_add_text(summary, "title", title);
    cJSON *ranked = json_add_array(summary, "ranked");
    for (size_t i = 0; i < facts->ranked_count; i++) {
        cJSON *item = json_add_object(ranked, NULL);
        json_add_text(item, "entity", facts->ranked[i]->owner->name);
        json_add_count(item, "bit", facts->ranked[i]->bit);
    }
    return summary;
}

void report_render_page(const report *facts, const char *title, buffer *page)
{
    buffer data = {.memory = facts->memory};
    buffer_add(&data, "{\"summary\":");
    put_json(facts, &data, json_summary(facts, title));
    buffer_add(&data, ",\"entities\":[");
    for (uint32_t i = 0; i < facts->schema->entity_count; i++) {
        cJSON *entity = json_new_object();
        add_entity(facts, entity, facts->schema->entities[i]);
        buffer_add(&data, i ? ",\n" : "\n");
        put_json(facts, &data, entity);
    }
    buffer_add(&data, "]}");

    template_writer out;
    template_init(&out, facts->memory);
    template_set(&out, HOLE("style"), (const char *)page_css);
    template_set(&out, HOLE("script"), (const char *)page_js);
    template_set(&out, HOLE("data"), data.bytes);
    template_put(&out, (const char *)page_html);
    *page = out.text;
}
