/* Reads the options that several commands share: warnings, and the output's format. */
#include "commands/command.h"

#include <entdef/witness.h>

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

static bool read_packet_bytes(const invocation *call, warning_options *options)
{
    const char *text = command_value(call, "packet-bytes");
    if (!text)
        return true;
    char *end;
    long long bytes = strtoll(text, &end, 10);
    if (*end || bytes < ENT_MIN_PACKET_BYTES || bytes > ENT_MAX_PACKET_BYTES) {
        command_misused(call, "'--packet-bytes' takes a number from %d to %d, not '%s'",
                        ENT_MIN_PACKET_BYTES, ENT_MAX_PACKET_BYTES, text);
        return false;
    }
    options->packet_bytes = (uint32_t)bytes;
    return true;
}

bool command_warning_options(const invocation *call, warning_options *options)
{
    *options = (warning_options){0};
    const command_words *lists = command_values(call, "no-warn");
    for (size_t i = 0; i < lists->count; i++) {
        for (const char *rest = lists->items[i]; *rest;) {
            size_t size = strcspn(rest, ",");
            if (!switch_off(call, arena_copy(call->memory, rest, size), options))
                return false;
            rest += size + (rest[size] == ',');
        }
    }
    return read_packet_bytes(call, options);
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
