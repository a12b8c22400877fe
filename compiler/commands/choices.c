/* Reads the options that several commands share: numbers, warnings, and the output's format. */
#include "commands/command.h"

#include <entdef/witness.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool switch_off(const invocation *call, const char *name, warning_options *options)
{
    buffer names = {.memory = call->memory};
    for (warning_id id = 0; id < WARNING_COUNT; id++) {
        if (strcmp(name, warning_name(id)) == 0)
            return options->is_off[id] = true;
        buffer_format(&names, "%s%s", id ? ", " : "", warning_name(id));
    }
    command_misused(call, "unknown warning '%s'; the warnings are %s", name, buffer_text(&names));
    return false;
}

static bool is_percent(const invocation *call, const char *name)
{
    const command_option *option =
        &call->command->options[command_values(call, name) - call->values];
    return strcmp(option->value, "PERCENT") == 0;
}

bool command_number(const invocation *call, const char *name, uint64_t least, uint64_t most,
                    uint64_t *number)
{
    const char *text = command_value(call, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    bool is_whole = !*end || (strcmp(end, "%") == 0 && is_percent(call, name));
    if (*text >= '0' && *text <= '9' && is_whole && !errno && *number >= least && *number <= most)
        return true;
    command_misused(call, "'--%s' needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                    name, least, most, text);
    return false;
}

bool command_warning_options(const invocation *call, warning_options *options)
{
    *options = (warning_options){};
    const text_list *lists = command_values(call, "no-warn");
    for (size_t i = 0; i < lists->count; i++) {
        for (const char *rest = lists->items[i]; *rest;) {
            size_t size = strcspn(rest, ",");
            if (!switch_off(call, arena_copy(call->memory, rest, size), options))
                return false;
            rest += size + (rest[size] == ',');
        }
    }
    uint64_t bytes = 0, radius = 0;
    bool ok =
        command_number(call, "packet-bytes", ENT_MIN_PACKET_BYTES, ENT_MAX_PACKET_BYTES, &bytes) &&
        command_number(call, "radius", 1, UINT32_MAX, &radius);
    options->radius = (float)radius;
    options->packet_bytes = (uint32_t)bytes;
    return ok;
}

bool command_wants_json(const invocation *call, bool *is_json)
{
    const char *format = command_value(call, "format");
    *is_json = format && strcmp(format, "json") == 0;
    if (!format || *is_json || strcmp(format, "text") == 0)
        return true;
    command_misused(call, "unknown format '%s'; it is 'text' or 'json'", format);
    return false;
}
