/* The report as a page: page.html with the style, the script and the schema's facts put in. All
 * that comes from the schema is JSON, which schema.js describes and the page shows only as text. An
 * entity lists only what it adds to its parent, so the page grows with the schema's text. */
#include "report/report.h"

#include "model/spell.h"
#include "support/files.h"
#include "support/json.h"
#include "support/template.h"
#include "support/text.h"

#include <string.h>

static const unsigned char page_html[] = {
#embed "page.html" suffix(, 0)
};
static const unsigned char page_css[] = {
#embed "page.css" suffix(, 0)
};
static const unsigned char schema_js[] = {
#embed "schema.js" suffix(, 0)
};
static const unsigned char elements_js[] = {
#embed "elements.js" suffix(, 0)
};
static const unsigned char entity_js[] = {
#embed "entity.js" suffix(, 0)
};
static const unsigned char prefabs_js[] = {
#embed "prefabs.js" suffix(, 0)
};
static const unsigned char overview_js[] = {
#embed "overview.js" suffix(, 0)
};
static const unsigned char traffic_js[] = {
#embed "traffic.js" suffix(, 0)
};
static const unsigned char search_js[] = {
#embed "search.js" suffix(, 0)
};
static const unsigned char navigation_js[] = {
#embed "navigation.js" suffix(, 0)
};

/* Values are written in full, for the page to compare, while it stays small enough to open. */
#define MAX_VALUE_BYTES 65536
#define MAX_ALL_VALUES_BYTES (8U << 20)
#define LEAST_VALUE_BYTES 400

typedef struct page_writer {
    const report *facts;
    arena *memory;
    size_t value_bytes;
} page_writer;

static void add_cost(cJSON *parent, const char *key, cost bytes)
{
    if (!bytes.least) {
        json_add_text(parent, key, nullptr);
        return;
    }
    cJSON *pair = json_add_array(parent, key);
    json_add_count(pair, nullptr, bytes.least);
    if (bytes.most == ENT_UNBOUNDED)
        json_add_text(pair, nullptr, nullptr);
    else
        json_add_count(pair, nullptr, bytes.most);
}

static void add_default(page_writer *out, cJSON *object, const model_default *initial)
{
    size_t most = out->value_bytes < MAX_ALL_VALUES_BYTES ? MAX_VALUE_BYTES : LEAST_VALUE_BYTES;
    const char *value = spell_value(out->memory, initial->value, most);
    out->value_bytes += strlen(value);
    json_add_text(object, "value", value);
    if (!initial->is_written)
        return;
    span where = initial->where;
    json_add_text(object, "from", initial->origin);
    json_add_text(object, "place",
                  arena_format(out->memory, "%s:%u", path_name(where.file->path),
                               source_locate(where.file, where.start).line));
}

static void add_field(page_writer *out, cJSON *object, const model_property *property)
{
    const model_field *field = property->field;
    json_add_text(object, "name", property->name);
    json_add_text(object, "type", spell_type(out->memory, field->type));
    json_add_text(object, "doc", field->doc);
    json_add_text(object, "audience", model_audience_name(field->flags));
    json_add_bool(object, "owner", field->flags & ENT_PROPERTY_OWNER);
    json_add_bool(object, "others", field->flags & ENT_PROPERTY_OTHERS);
    json_add_bool(object, "ghosts", field->flags & ENT_PROPERTY_GHOSTS);
    json_add_bool(object, "saved", field->flags & ENT_PROPERTY_PERSISTENT);
    json_add_text(object, "detail", field->detail);
    json_add_text(object, "conditions", spell_conditions(out->memory, field));
    json_add_count(object, "bit", property->bit);
    json_add_count(object, "size", field->type->rt.size);
    cJSON *offsets = json_add_object(object, "offsets");
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (property->offsets[body] != MODEL_ABSENT)
            json_add_count(offsets, model_body_name(body), property->offsets[body]);
    add_cost(object, "cost", cost_of_field(out->facts->costs, field));
    add_default(out, json_add_object(object, "initial"), &field->initial);
}

static void add_method(page_writer *out, cJSON *object, const model_call *call)
{
    report_method words = report_method_of(out->memory, call->method);
    json_add_text(object, "name", call->name);
    json_add_text(object, "doc", call->method->doc);
    json_add_text(object, "arguments", words.arguments);
    json_add_bool(object, "exposed", call->method->flags & ENT_METHOD_EXPOSED);
    json_add_text(object, "side", words.side);
    json_add_text(object, "callers", words.callers);
    json_add_text(object, "delivery", words.delivery);
    add_cost(object, "cost", cost_of_arguments(call->method));
}

static void add_levels(page_writer *out, cJSON *array, const model_entity *entity)
{
    uint32_t count = entity->levels ? entity->levels->count : 0;
    for (uint32_t i = 0; i <= count; i++) {
        cJSON *object = json_add_object(array, nullptr);
        const model_level *level = i < count ? &entity->levels->items[i] : nullptr;
        json_add_text(object, "name", level ? level->name : nullptr);
        add_cost(object, "cost", cost_of_creation(out->facts->costs, entity, i));
        if (!level)
            continue;
        json_add_text(object, "radius", text_of_float(out->memory, level->radius, true));
        json_add_text(object, "hysteresis", text_of_float(out->memory, level->hysteresis, true));
        if (level->rate)
            json_add_count(object, "rate", level->rate);
    }
}

static void add_entity(page_writer *out, cJSON *object, const model_entity *entity)
{
    const model_layout *layout = entity->layout;
    json_add_text(object, "name", entity->name);
    json_add_text(object, "doc", entity->doc);
    json_add_text(object, "parent", entity->parent ? entity->parent->name : nullptr);
    json_add_text(object, "layout", layout->owner->name);
    json_add_text(object, "levelsName", entity->levels ? entity->levels->name : nullptr);
    json_add_text(object, "seenBy", spell_visibility(out->memory, entity));
    cJSON *blocks = json_add_object(object, "blocks");
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        json_add_count(blocks, model_body_name(body), layout->blocks[body].size);
    add_cost(object, "ownCost", cost_of_own_creation(out->facts->costs, entity));
    add_levels(out, json_add_array(object, "levels"), entity);

    cJSON *fields = json_add_array(object, "fields");
    for (uint32_t i = 0; !entity->is_prefab && i < layout->property_count; i++)
        if (layout->declared[i]->owner == entity)
            add_field(out, json_add_object(fields, nullptr), layout->declared[i]);
    cJSON *methods = json_add_array(object, "methods");
    for (uint32_t i = 0; !entity->is_prefab && i < layout->method_count; i++)
        if (layout->methods[i]->owner == entity)
            add_method(out, json_add_object(methods, nullptr), layout->methods[i]);
    cJSON *components = json_add_array(object, "components");
    for (uint32_t i = 0; !entity->is_prefab && i < layout->instance_count; i++)
        if (layout->instances[i]->owner == entity)
            json_add_text(components, nullptr, layout->instances[i]->component->name);
    cJSON *overrides = json_add_array(object, "overrides");
    for (uint32_t i = 0; i < entity->override_count; i++) {
        cJSON *item = json_add_object(overrides, nullptr);
        json_add_count(item, "bit", entity->overrides[i].bit);
        add_default(out, item, &entity->overrides[i].initial);
    }
}

/* ---- Components and types ---- */

static cJSON *add_declaration(cJSON *all, const char *kind, const char *name, const char *doc)
{
    cJSON *object = json_add_object(all, nullptr);
    json_add_text(object, "kind", kind);
    json_add_text(object, "name", name);
    json_add_text(object, "doc", doc);
    return json_add_array(object, "members");
}

static cJSON *add_member(cJSON *members, const char *name, const char *type, const char *doc)
{
    cJSON *object = json_add_object(members, nullptr);
    json_add_text(object, "name", name);
    json_add_text(object, "type", type);
    json_add_text(object, "doc", doc);
    return object;
}

static void add_type(page_writer *out, cJSON *all, const model_type *type)
{
    ent_kind kind = type->rt.kind;
    const char *word = kind == ENT_KIND_ENUM     ? "enum"
                       : kind == ENT_KIND_STRUCT ? "struct"
                                                 : "variant";
    cJSON *members = add_declaration(all, word, type->spelling, type->doc);
    for (uint32_t i = 0; i < type->rt.member_count; i++) {
        const model_member *each = &type->members[i];
        cJSON *member = add_member(
            members, each->name, each->type ? spell_type(out->memory, each->type) : "", each->doc);
        if (kind == ENT_KIND_STRUCT)
            add_default(out, member, &each->initial);
        else if (kind == ENT_KIND_ENUM)
            json_add_text(member, "value",
                          spell_number(out->memory, type->rt.members[i].value, type->rt.scalar));
    }
}

/* Only what it adds to its parent. */
static void add_component(page_writer *out, cJSON *all, const model_component *component)
{
    const model_component *parent = component->parent;
    const char *kind =
        parent ? text_join(out->memory, "component, a child of ", parent->name, "") : "component";
    cJSON *members = add_declaration(all, kind, component->name, component->doc);
    for (uint32_t i = parent ? parent->field_count : 0; i < component->field_count; i++) {
        const model_field *field = component->declared[i];
        add_default(
            out, add_member(members, field->name, spell_type(out->memory, field->type), field->doc),
            &field->initial);
    }
}

static cJSON *json_declarations(page_writer *out)
{
    const model *schema = out->facts->schema;
    cJSON *root = json_new_object(), *all = json_add_array(root, "all");
    for (uint32_t i = 0; i < schema->component_count; i++)
        add_component(out, all, schema->components[i]);
    for (uint32_t i = 0; i < schema->type_count; i++)
        if (model_type_is_declared(schema->types[i]))
            add_type(out, all, schema->types[i]);
    return root;
}

/* ---- The whole ---- */

static void add_series(cJSON *object, const report_traffic *traffic, const report_series *series)
{
    json_add_text(object, "entity", series->entity);
    json_add_text(object, "field", series->field);
    json_add_count(object, "count", series->count);
    cJSON *periods = json_add_array(object, "bits");
    for (size_t i = 0; i < traffic->period_count; i++)
        json_add_count(periods, nullptr, series->period_bits[i]);
}

static void add_traffic(cJSON *object, const report_traffic *traffic)
{
    json_add_text(object, "name", traffic->name);
    json_add_count(object, "firstTick", traffic->first_tick);
    json_add_count(object, "ticks", traffic->tick_count);
    json_add_count(object, "periodTicks", traffic->period_ticks);
    add_series(json_add_object(object, "all"), traffic, &traffic->all);
    cJSON *fields = json_add_array(object, "fields");
    for (size_t i = 0; i < traffic->fields.count; i++)
        add_series(json_add_object(fields, nullptr), traffic, &traffic->fields.items[i]);
}

static cJSON *json_summary(const report *facts, const char *title)
{
    cJSON *summary = json_new_object();
    json_add_text(summary, "title", title);
    cJSON *ranked = json_add_array(summary, "ranked");
    for (size_t i = 0; i < facts->ranked_count; i++) {
        cJSON *item = json_add_object(ranked, nullptr);
        json_add_text(item, "entity", facts->ranked[i]->owner->name);
        json_add_count(item, "bit", facts->ranked[i]->bit);
    }
    if (facts->traffic)
        add_traffic(json_add_object(summary, "traffic"), facts->traffic);
    return summary;
}

/* With no "<" in it, nothing in the JSON can end its element. */
static void put_json(buffer *data, const char *before, cJSON *root)
{
    buffer_add(data, before);
    for (const char *at = json_finish(data->memory, root); *at; at++) {
        if (*at == '<')
            buffer_add(data, "\\u003c");
        else
            buffer_add_char(data, *at);
    }
}

/* The modules become one, so their imports go. Each import is one line. */
static const char *whole_script(arena *memory)
{
    const unsigned char *const modules[] = {schema_js,   elements_js, entity_js, prefabs_js,
                                            overview_js, traffic_js,  search_js, navigation_js};
    buffer script = {.memory = memory};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        for (const char *line = (const char *)modules[i], *end; *line; line = end) {
            end = strchr(line, '\n') + 1;
            if (strncmp(line, "import ", strlen("import ")) != 0)
                buffer_add_bytes(&script, line, (size_t)(end - line));
        }
    }
    return script.bytes;
}

void report_render_page(const report *facts, const char *title, buffer *page)
{
    page_writer writer = {facts, .memory = facts->memory};
    buffer data = {.memory = facts->memory};
    put_json(&data, "{\"summary\":", json_summary(facts, title));
    buffer_add(&data, ",\"entities\":[");
    for (uint32_t i = 0; i < facts->schema->entity_count; i++) {
        cJSON *entity = json_new_object();
        add_entity(&writer, entity, facts->schema->entities[i]);
        put_json(&data, i ? ",\n" : "\n", entity);
    }
    put_json(&data, "],\n\"declarations\":", json_declarations(&writer));
    buffer_add(&data, "}");

    template_writer out;
    template_init(&out, facts->memory);
    template_set(&out, HOLE("style"), (const char *)page_css);
    template_set(&out, HOLE("script"), whole_script(facts->memory));
    template_set(&out, HOLE("data"), data.bytes);
    template_put(&out, (const char *)page_html);
    *page = out.text;
}
