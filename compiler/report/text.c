/* The report as tables for a terminal. The ranking comes last, where it stays on the screen. */
#include "report/report.h"

#include "model/spell.h"
#include "support/columns.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_VALUE_BYTES 32

typedef struct printer {
    const report *facts;
    arena *memory; /* of one entity */
    FILE *out;
} printer;

static const char *wire_text(const printer *p, const model_field *field)
{
    cost bytes = cost_of_field(p->facts->costs, field);
    return bytes.least ? cost_text(p->memory, bytes) : "-";
}

static void print_blocks(const printer *p, const model_layout *layout)
{
    buffer line = {.memory = p->memory};
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++) {
        uint32_t size = layout->blocks[body].size, padding = size;
        for (uint32_t i = 0; i < layout->property_count; i++)
            if (layout->properties[i]->offsets[body] != MODEL_ABSENT)
                padding -= layout->properties[i]->field->type->rt.size;
        if (size)
            buffer_format(&line, "%s%s %u (%u padding)", line.size ? ", " : "",
                          model_body_name(body), size, padding);
    }
    if (line.size)
        fprintf(p->out, "  bytes in memory: %s\n", line.bytes);
}

static void print_creation(const printer *p, const model_entity *entity)
{
    cost own = cost_of_own_creation(p->facts->costs, entity);
    if (own.least)
        fprintf(p->out, "  bytes to create for its owner: %s\n", cost_text(p->memory, own));
    uint32_t count = entity->levels ? entity->levels->count : 0;
    for (uint32_t i = 0; i <= count; i++) {
        cost bytes = cost_of_creation(p->facts->costs, entity, i);
        if (!bytes.least)
            break;
        fputs("  bytes to create for others", p->out);
        if (i < count)
            fprintf(p->out, " within %s (radius %s)", entity->levels->items[i].name,
                    text_of_float(p->memory, entity->levels->items[i].radius, true));
        if (i < count && entity->levels->items[i].rate)
            fprintf(p->out, ", who get changes every %u ticks", entity->levels->items[i].rate);
        fprintf(p->out, "%s: %s\n", count && i == count ? " farther away" : "",
                cost_text(p->memory, bytes));
    }
}

static void print_fields(const printer *p, const model_entity *entity)
{
    columns table = {.memory = p->memory, .align = "llllrlll"};
    COLUMNS_ADD(&table, "field", "type", "seen by", "at", "size", "wire bytes", "default", "from");
    for (uint32_t i = 0; i < entity->layout->property_count; i++) {
        const model_property *property = entity->layout->declared[i];
        const model_field *field = property->field;
        const model_default *initial = model_entity_default(entity, property);
        model_body body = model_field_in_body(field, MODEL_BASE) ? MODEL_BASE : MODEL_CELL;
        COLUMNS_ADD(
            &table, property->name, field->type->spelling, spell_viewers(p->memory, field),
            arena_format(p->memory, "%s+%u", model_body_name(body), property->offsets[body]),
            arena_format(p->memory, "%u", field->type->rt.size), wire_text(p, field),
            spell_value(p->memory, initial->value, MAX_VALUE_BYTES),
            initial->is_written ? initial->origin : "");
    }
    if (entity->layout->property_count) {
        fputc('\n', p->out);
        columns_print(&table, p->out);
    }
}

static void print_methods(const printer *p, const model_layout *layout)
{
    if (!layout->method_count)
        return;
    columns table = {.memory = p->memory, .align = "llllll"};
    COLUMNS_ADD(&table, "method", "arguments", "runs on", "called by", "delivery",
                "argument bytes");
    for (uint32_t i = 0; i < layout->method_count; i++) {
        const model_call *call = layout->methods[i];
        report_method words = report_method_of(p->memory, call->method);
        COLUMNS_ADD(&table, call->name, *words.arguments ? words.arguments : "-", words.side,
                    words.callers, words.delivery,
                    cost_text(p->memory, cost_of_arguments(call->method)));
    }
    fputc('\n', p->out);
    columns_print(&table, p->out);
}

static int compare_positions(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return a < b ? -1 : a > b;
}

/* What it and the prefabs above it set, in declared order. */
static void print_prefab(const printer *p, const model_entity *entity)
{
    const model_layout *layout = entity->layout;
    VEC(uint32_t) set = {};
    for (const model_entity *each = entity; each && each->is_prefab; each = each->parent)
        for (uint32_t i = 0; i < each->override_count; i++)
            VEC_PUSH(p->memory, set, layout->properties[each->overrides[i].bit]->position);
    if (set.count)
        qsort(set.items, set.count, sizeof *set.items, compare_positions);
    columns table = {.memory = p->memory, .align = "lll"};
    for (size_t i = 0; i < set.count; i++) {
        const model_property *property = layout->declared[set.items[i]];
        const model_default *initial = model_entity_default(entity, property);
        if (!i || set.items[i] != set.items[i - 1])
            COLUMNS_ADD(&table, property->name,
                        spell_value(p->memory, initial->value, MAX_VALUE_BYTES),
                        arena_format(p->memory, "from %s", initial->origin));
    }
    columns_print(&table, p->out);
}

static void print_entity(const printer *p, const model_entity *entity)
{
    fputs(entity->name, p->out);
    if (entity->parent)
        fprintf(p->out, "(%s)", entity->parent->name);
    if (entity->is_prefab)
        fprintf(p->out, ", a prefab of %s", entity->layout->owner->name);
    fputc('\n', p->out);
    const char *seen_by = spell_visibility(p->memory, entity);
    if (seen_by)
        fprintf(p->out, "  seen by: %s\n", seen_by);
    if (!entity->is_prefab)
        print_blocks(p, entity->layout);
    if (!entity->is_prefab || entity->levels != entity->layout->owner->levels)
        print_creation(p, entity);
    if (entity->is_prefab) {
        print_prefab(p, entity);
    } else {
        print_fields(p, entity);
        print_methods(p, entity->layout);
    }
    fputc('\n', p->out);
}

static void print_ranking(const printer *p)
{
    if (!p->facts->ranked_count) {
        fputs("No client sees any field.\n", p->out);
        return;
    }
    columns table = {.memory = p->memory, .align = "lllll"};
    COLUMNS_ADD(&table, "field", "of", "type", "seen by", "wire bytes");
    for (size_t i = 0; i < p->facts->ranked_count; i++) {
        const model_property *property = p->facts->ranked[i];
        COLUMNS_ADD(&table, property->name, property->owner->name, property->field->type->spelling,
                    spell_viewers(p->memory, property->field), wire_text(p, property->field));
    }
    fputs("The most expensive fields\n", p->out);
    columns_print(&table, p->out);
}

static void print_exposed(const printer *p)
{
    columns table = {.memory = p->memory, .align = "llll"};
    bool has_any = false;
    COLUMNS_ADD(&table, "method", "of", "arguments", "called by");
    for (uint32_t i = 0; i < p->facts->schema->entity_count; i++) {
        const model_entity *entity = p->facts->schema->entities[i];
        for (uint32_t at = 0; !entity->is_prefab && at < entity->layout->method_count; at++) {
            const model_call *call = entity->layout->methods[at];
            if (call->owner != entity || !(call->method->flags & ENT_METHOD_EXPOSED))
                continue;
            report_method words = report_method_of(p->memory, call->method);
            COLUMNS_ADD(&table, call->name, entity->name, *words.arguments ? words.arguments : "-",
                        words.callers);
            has_any = true;
        }
    }
    if (!has_any)
        return;
    fputs("What clients may call\n", p->out);
    columns_print(&table, p->out);
    fputc('\n', p->out);
}

static void print_traffic(const printer *p, const report_traffic *traffic)
{
    columns table = {.memory = p->memory, .align = "llrrr"};
    COLUMNS_ADD(&table, "field", "of", "times sent", "bytes a tick", "share");
    for (size_t i = 0; i < traffic->fields.count && i < REPORT_MAX_RANKED; i++) {
        const report_series *each = &traffic->fields.items[i];
        COLUMNS_ADD(
            &table, each->field, each->entity, arena_format(p->memory, "%" PRIu64, each->count),
            arena_format(p->memory, "%.1f", (double)each->bits / 8 / (double)traffic->tick_count),
            arena_format(p->memory, "%.1f%%",
                         100 * (double)each->bits / (double)traffic->all.bits));
    }
    fprintf(p->out, "\nThe fields that cost most in the capture's %" PRIu64 " ticks\n",
            traffic->tick_count);
    columns_print(&table, p->out);
}

void report_print(const report *facts, FILE *out)
{
    for (uint32_t i = 0; i < facts->schema->entity_count; i++) {
        arena scratch = {};
        print_entity(&(printer){facts, &scratch, out}, facts->schema->entities[i]);
        arena_fini(&scratch);
    }
    printer whole = {facts, facts->memory, out};
    print_exposed(&whole);
    print_ranking(&whole);
    if (facts->traffic)
        print_traffic(&whole, facts->traffic);
}
