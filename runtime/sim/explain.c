/* Puts the difference between two values into words, for a report. */
#include "values.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_BYTES = 24
};

typedef struct line {
    char *chars;
    size_t capacity;
} line;

#define LINE_OF(array) ((line){array, sizeof array})

[[gnu::format(printf, 2, 3)]]
static void append(line text, const char *format, ...)
{
    size_t used = strlen(text.chars);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.chars + used, text.capacity - used, format, arguments);
    va_end(arguments);
}

static void write_string(line text, ent_bytes content, uint32_t from)
{
    append(text, "%" PRIu32 " bytes: %s\"", content.size, from ? "..." : "");
    for (uint32_t i = from; i < content.size && i < from + SHOWN_BYTES; i++) {
        uint8_t byte = content.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            append(text, "%c", byte);
        else
            append(text, "\\x%02x", byte);
    }
    append(text, "\"%s", content.size > from + SHOWN_BYTES ? "..." : "");
}

static void write_floats(line text, sim_value value)
{
    uint32_t count = sim_lane_count(value.type);
    int digits = value.type->scalar == ENT_KIND_F64 ? 17 : 9;
    for (uint32_t lane = 0; lane < count; lane++)
        append(text, "%s%.*g",
               lane        ? ", "
               : count > 1 ? "("
                           : "",
               digits, ent_sim_lane(value, lane));
    append(text, "%s", count > 1 ? ")" : "");
}

/* Of a value with parts, just its arm or how many there are. */
static void write_value(line text, sim_value value)
{
    const ent_type *type = value.type;
    if (type->kind == ENT_KIND_VARIANT)
        append(text, "%s", type->members[ent_sim_arm(value)].name);
    else if (type->kind == ENT_KIND_OPTIONAL)
        append(text, "%s", ent_sim_arm(value) ? "a value" : "none");
    else if (sim_has_parts(type))
        append(text, "%" PRIu32 " %s", ent_sim_part_count(value),
               type->kind == ENT_KIND_STRUCT ? "fields" : "items");
    else if (sim_is_string(type))
        write_string(text, ent_sim_string(value), 0);
    else if (sim_is_float(type))
        write_floats(text, value);
    else if (sim_is_signed(type))
        append(text, "%" PRId64, (int64_t)ent_sim_integer(value));
    else
        append(text, "%" PRIu64, ent_sim_integer(value));
}

/* Moves both to their first parts that differ. False if they differ in shape, or not at all. */
static bool descend(line path, sim_value *expected, bool rounds, sim_value *found)
{
    const ent_type *type = expected->type;
    uint32_t count = ent_sim_part_count(*expected), arm = ent_sim_arm(*expected);
    if (count != ent_sim_part_count(*found) || arm != ent_sim_arm(*found))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        sim_value wanted = ent_sim_part(*expected, i), held = ent_sim_part(*found, i);
        if (ent_sim_digest(wanted, rounds).hash == ent_sim_digest(held, false).hash)
            continue;
        if (type->kind == ENT_KIND_STRUCT || type->kind == ENT_KIND_VARIANT)
            append(path, ".%s", type->members[i + arm].name);
        else if (type->kind != ENT_KIND_OPTIONAL)
            append(path, "[%" PRIu32 "]", i);
        *expected = wanted;
        *found = held;
        return true;
    }
    return false;
}

static void explain_strings(ent_sim_report *report, ent_bytes expected, ent_bytes found)
{
    uint32_t same = 0;
    while (same < expected.size && same < found.size && expected.data[same] == found.data[same])
        same++;
    write_string(LINE_OF(report->expected), expected, same - same % SHOWN_BYTES);
    write_string(LINE_OF(report->found), found, same - same % SHOWN_BYTES);
}

void ent_sim_explain(ent_sim_report *report, sim_value expected, bool rounds, const void *found)
{
    sim_value held = {expected.type, found};
    sim_number room;
    if (!expected.at) {
        write_value(LINE_OF(report->found), held);
        return;
    }
    while (descend(LINE_OF(report->property), &expected, rounds, &held))
        continue;
    if (sim_is_string(held.type)) {
        explain_strings(report, ent_sim_string(expected), ent_sim_string(held));
        return;
    }
    write_value(LINE_OF(report->expected), rounds ? ent_sim_round(expected, &room) : expected);
    write_value(LINE_OF(report->found), held);
}
