/* A capture for a terminal. Its text comes from players, so none reaches it as a control code. */
#include "dump/dump.h"

#include "support/columns.h"
#include "support/text.h"

#include <inttypes.h>

#define MAX_TEXT_BYTES 300

static const char *printable(arena *memory, const char *whole)
{
    const char *text = text_shorten(memory, whole, MAX_TEXT_BYTES);
    buffer safe = {.memory = memory};
    for (size_t at = 0, size = strlen(text); at < size;) {
        uint32_t code;
        at += ent_utf8_decode(text + at, size - at, &code);
        utf8_encode(&safe, unicode_is_printable(code) ? code : 0xfffd);
    }
    return buffer_text(&safe);
}

/* To a tenth of a byte, and nothing for none. */
static const char *size_of(arena *memory, uint64_t bits)
{
    return bits ? arena_format(memory, "%.*f", bits % 8 != 0, dump_bytes(bits)) : "";
}

static void print_record(FILE *out, arena *memory, const dump_record *record)
{
    fprintf(out, "%8s", size_of(memory, record->bits));
    fprintf(out, "    %s %s #%" PRIu64 "%s", record->kind, printable(memory, record->type),
            record->id, record->is_owned ? ", its own" : "");
    if (record->level)
        fprintf(out, ", %s%s", *record->level ? "within " : "beyond every level",
                printable(memory, record->level));
    fputc('\n', out);
    for (size_t i = 0; i < record->values.count; i++) {
        const dump_value *value = &record->values.items[i];
        fprintf(out, "%8s      %s%s%s\n", size_of(memory, value->bits),
                printable(memory, value->name), record->bits ? " = " : " ",
                printable(memory, value->json));
    }
}

static void print_packet(FILE *out, arena *memory, const dump_packet *packet,
                         const dump_totals *totals)
{
    const ent_capture_frame *frame = &packet->frame;
    if (packet->starts_tick)
        fprintf(out, "%stick %" PRIu64 "\n", totals->packets ? "\n" : "", frame->tick);
    fprintf(out, "%8zu  %s: %s\n", frame->packet.size, frame->is_from_client ? "client" : "server",
            ent_packet_name(&frame->packet));
    for (size_t i = 0; i < packet->records.count; i++)
        print_record(out, memory, &packet->records.items[i]);
}

static void add_total(columns *table, const dump_total *total, uint64_t whole)
{
    arena *memory = table->memory;
    COLUMNS_ADD(table, printable(memory, total->name), printable(memory, total->type),
                total->count ? arena_format(memory, "%" PRIu64, total->count) : "",
                arena_format(memory, "%.0f", dump_bytes(total->bits)),
                arena_format(memory, "%.1f%%", 100.0 * dump_bytes(total->bits) / (double)whole));
}

static void print_totals(FILE *out, arena *memory, const dump_totals *totals)
{
    fprintf(out,
            "\nBytes in all: %" PRIu64 " from the server and %" PRIu64
            " from the client, in %" PRIu64 " packet%s and %" PRIu64 " tick%s\n",
            totals->server_bytes, totals->client_bytes, totals->packets,
            text_plural(totals->packets), totals->ticks, text_plural(totals->ticks));
    if (!totals->server_bytes)
        return;
    columns table = {.memory = memory, .align = "llrrr"};
    COLUMNS_ADD(&table, "field", "of", "times", "bytes", "share");
    for (size_t i = 0; i < totals->properties.count; i++)
        add_total(&table, totals->properties.items[i], totals->server_bytes);
    dump_total rest = {"", "(headers and calls)", 0,
                       .bits = 8 * totals->server_bytes - totals->value_bits};
    add_total(&table, &rest, totals->server_bytes);
    columns_print(&table, out);
}

const dump_printer dump_text = {print_packet, print_totals, ""};
