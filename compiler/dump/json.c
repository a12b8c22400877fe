/* A capture as one JSON object, written a packet at a time. docs/captures.md gives its keys. */
#include "dump/dump.h"

#include "support/json.h"

static void add_size(cJSON *object, uint64_t bits)
{
    json_add(object, "bytes", cJSON_CreateNumber(dump_bytes(bits)));
}

static void add_record(cJSON *object, const dump_record *record)
{
    json_add_text(object, "kind", record->kind);
    json_add_text(object, "type", record->type);
    json_add_count(object, "id", record->id);
    if (!record->bits) {
        json_add_text(object, "method", record->values.items[0].name);
        json_add(object, "arguments", cJSON_CreateRaw(record->values.items[0].json));
        return;
    }
    add_size(object, record->bits);
    if (record->is_owned)
        json_add_bool(object, "owned", true);
    if (record->level)
        json_add_text(object, "level", record->level);
    cJSON *values = json_add_array(object, "values");
    for (size_t i = 0; i < record->values.count; i++) {
        cJSON *value = json_add_object(values, nullptr);
        json_add_text(value, "name", record->values.items[i].name);
        json_add(value, "value", cJSON_CreateRaw(record->values.items[i].json));
        add_size(value, record->values.items[i].bits);
    }
}

static void print_packet(FILE *out, arena *memory, const dump_packet *packet,
                         const dump_totals *totals)
{
    cJSON *object = json_new_object();
    json_add_count(object, "tick", packet->frame.tick);
    json_add_text(object, "from", packet->frame.is_from_client ? "client" : "server");
    json_add_text(object, "kind", ent_packet_name(&packet->frame.packet));
    json_add_count(object, "bytes", packet->frame.packet.size);
    cJSON *records = json_add_array(object, "records");
    for (size_t i = 0; i < packet->records.count; i++)
        add_record(json_add_object(records, nullptr), &packet->records.items[i]);
    fprintf(out, "%s\n%s", totals->packets ? "," : "", json_finish(memory, object));
}

static void print_totals(FILE *out, arena *memory, const dump_totals *totals)
{
    cJSON *object = json_new_object();
    json_add_count(object, "packets", totals->packets);
    json_add_count(object, "ticks", totals->ticks);
    json_add_count(object, "server_bytes", totals->server_bytes);
    json_add_count(object, "client_bytes", totals->client_bytes);
    cJSON *properties = json_add_array(object, "properties");
    for (size_t i = 0; i < totals->properties.count; i++) {
        const dump_total *total = totals->properties.items[i];
        cJSON *item = json_add_object(properties, nullptr);
        json_add_text(item, "type", total->type);
        json_add_text(item, "name", total->name);
        json_add_count(item, "count", total->count);
        add_size(item, total->bits);
    }
    fprintf(out, "\n],\"totals\":%s}\n", json_finish(memory, object));
}

const dump_printer dump_json = {print_packet, print_totals, "{\"format\":1,\"packets\":["};
