/* Hover, in Markdown that also reads as plain text. The signature and documentation are those of
 * the text as it is now. Offsets and costs need a model, so they are found by name in the last
 * version that had no error. */
#include "lsp/features.h"

#include "lsp/places.h"
#include "model/spell.h"

#include <string.h>

#define MAX_VALUE_BYTES 80

typedef struct hover {
    arena *memory;
    const lsp_analysis *valid;
    buffer text;
    bool is_markdown;
} hover;

/* Text from the schema stays text. */
static void put_plain(hover *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (out->is_markdown && *at == '\n')
            buffer_add(&out->text, "  ");
        else if (out->is_markdown && strchr("\\`*_[]<>#|~&", *at))
            buffer_add_char(&out->text, '\\');
        buffer_add_char(&out->text, *at);
    }
}

static const model_entity *entity_named(const model *schema, const char *name)
{
    for (uint32_t i = 0; name && i < schema->entity_count; i++)
        if (strcmp(schema->entities[i]->name, name) == 0)
            return schema->entities[i];
    return nullptr;
}

static const model_component *component_named(const model *schema, const char *name)
{
    for (uint32_t i = 0; name && i < schema->component_count; i++)
        if (strcmp(schema->components[i]->name, name) == 0)
            return schema->components[i];
    return nullptr;
}

/* `offsets` and `initial` are the field's in the entity or component that is named `within`. */
static void put_field(hover *out, const model_field *field, const char *within,
                      const uint32_t *offsets, const model_default *initial)
{
    buffer_format(&out->text, "- Seen by: %s (`@%s`)%s\n", spell_viewers(out->memory, field),
                  model_audience_name(field->flags),
                  field->flags & ENT_PROPERTY_PERSISTENT ? "; saved" : "");
    cost bytes = cost_of_field(out->valid->costs, field);
    if (bytes.least)
        buffer_format(&out->text, "- Wire bytes: %s\n", cost_text(out->memory, bytes));
    buffer_format(&out->text, "- Size %u in `%s`", field->type->rt.size, within);
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (offsets[body] != MODEL_ABSENT)
            buffer_format(&out->text, ", %s offset %u", model_body_name(body), offsets[body]);
    buffer_add(&out->text, "\n- Default: ");
    put_plain(out, spell_value(out->memory, initial->value, MAX_VALUE_BYTES));
    if (initial->is_written)
        buffer_format(&out->text, ", from `%s`", initial->origin);
    buffer_add_char(&out->text, '\n');
}

static bool put_property(hover *out, const model_entity *entity, const lsp_name *name)
{
    const char *full = name->instance
                           ? arena_format(out->memory, "%s.%s", name->instance, name->text)
                           : name->text;
    for (uint32_t i = 0; entity && i < entity->layout->property_count; i++) {
        const model_property *property = entity->layout->properties[i];
        if (strcmp(property->name, full) == 0) {
            put_field(out, property->field, entity->name, property->offsets,
                      model_entity_default(entity, property));
            return true;
        }
    }
    return false;
}

static void put_member(hover *out, const char *owner, const lsp_name *name)
{
    const model *schema = out->valid->model;
    if (name->declaration->kind < SYNTAX_COMPONENT || name->member->is_method ||
        put_property(out, entity_named(schema, owner), name))
        return;
    const model_component *component = component_named(schema, owner);
    component = component ? component : component_named(schema, name->holder->name.text);
    for (uint32_t i = 0; component && i < component->field_count; i++) {
        const model_field *field = &component->fields[i];
        if (strcmp(field->name, name->text) == 0)
            put_field(out, field, component->name, field->offsets, &field->initial);
    }
}

static void put_blocks(hover *out, const model_block *blocks)
{
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        if (blocks[body].size)
            buffer_format(&out->text, "- Size of its %s block: %u\n", model_body_name(body),
                          blocks[body].size);
}

static void put_entity(hover *out, const model_entity *entity)
{
    if (entity->is_prefab)
        buffer_format(&out->text, "- A prefab of `%s`\n", entity->layout->owner->name);
    const char *seen_by = spell_visibility(out->memory, entity);
    if (seen_by) {
        buffer_add(&out->text, "- Seen by: ");
        put_plain(out, seen_by);
        buffer_add_char(&out->text, '\n');
    }
    cost own = cost_of_own_creation(out->valid->costs, entity);
    cost others = cost_of_creation(out->valid->costs, entity, 0);
    if (own.least)
        buffer_format(&out->text, "- Bytes to create for its owner: %s\n",
                      cost_text(out->memory, own));
    if (others.least)
        buffer_format(&out->text, "- Bytes to create for others nearby: %s\n",
                      cost_text(out->memory, others));
    put_blocks(out, entity->layout->blocks);
}

static void put_facts(hover *out, const char *owner, const lsp_name *name)
{
    const model_entity *entity = entity_named(out->valid->model, name->text);
    const model_component *component = component_named(out->valid->model, name->text);
    if (name->member)
        put_member(out, owner, name);
    else if (entity)
        put_entity(out, entity);
    else if (component)
        put_blocks(out, component->blocks);
}

static void put_declared(hover *out, const lsp_schema *schema, const char *owner,
                         const lsp_name *name)
{
    /* The signature is one line that starts with a name, so nothing in it can close the fence. */
    buffer_format(&out->text, out->is_markdown ? "```entdef\n%s\n```\n\n" : "%s\n\n",
                  lsp_signature_of(out->memory, name));
    if (name->doc) {
        put_plain(out, name->doc);
        buffer_add(&out->text, "\n\n");
    }
    size_t size = out->text.size;
    if (schema->valid)
        put_facts(out, owner, name);
    if (out->text.size > size && schema->valid != schema->latest)
        buffer_add(&out->text, "\nThese figures are from before the present errors.\n");
}

cJSON *lsp_hover(const lsp_question *question)
{
    const lsp_schema *schema = question->document->schema;
    lsp_cursor at = lsp_cursor_of(question);
    lsp_name name;
    if (!names_resolve(question->memory, schema->latest, &at, &name))
        return nullptr;
    hover out = {question->memory,
                 schema->valid,
                 {.memory = question->memory},
                 question->editor.shows_markdown};
    if (name.declaration)
        put_declared(&out, schema, at.owner, &name);
    else
        buffer_add(&out.text, name.doc);
    cJSON *result = json_new_object(), *contents = json_add_object(result, "contents");
    json_add_text(contents, "kind", out.is_markdown ? "markdown" : "plaintext");
    json_add_text(contents, "value", buffer_text(&out.text));
    place_add_range(result, "range", at.word.where);
    return result;
}
