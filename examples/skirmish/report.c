/* Prints the witnesses' statistics and the world's traffic counts. */
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

void report_heading(const struct server *server)
{
    puts("Each client's bytes/entities in view, then the bytes of all their values by property.");
    printf("tick");
    for (uint32_t i = 0; i < server->seat_count; i++)
        printf("  client %-2u", (unsigned)i + 1);
    puts(" values");
}

/* Sums a property over the entity types from `first` on. Zero if an earlier type has it too. */
static uint64_t traffic_of(const ent_world *world, uint32_t first, const char *name)
{
    const ent_schema *schema = ent_world_schema(world);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_property *property = ent_layout_find_property(schema->types[i]->layout, name);
        if (property && i < first)
            return 0;
        bytes += property ? ent_world_traffic(world, schema->types[i], property) : 0;
    }
    return bytes;
}

void report_tick(const struct server *server)
{
    printf("%4" PRIu64, ent_world_tick_count(server->world));
    for (uint32_t i = 0; i < server->seat_count; i++) {
        const struct seat *seat = &server->seats[i];
        printf("  %5" PRIu64 "/%-3" PRIu32, seat->tick_bytes,
               ent_witness_get_stats(seat->witness).in_view);
    }
    const ent_schema *schema = ent_world_schema(server->world);
    const char *separator = " ";
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_layout *layout = schema->types[i]->layout;
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            const char *name = layout->properties[bit].name;
            uint64_t bytes = traffic_of(server->world, i, name);
            if (bytes) {
                printf("%s%s %" PRIu64, separator, name, bytes);
                separator = ", ";
            }
        }
    }
    putchar('\n');
}

void report_totals(const struct server *server)
{
    uint64_t bytes = 0, packets = 0, lost = 0, ticks = ent_world_tick_count(server->world);
    for (uint32_t i = 0; i < server->seat_count; i++) {
        ent_witness_stats stats = ent_witness_get_stats(server->seats[i].witness);
        bytes += stats.bytes;
        packets += stats.packets;
        lost += stats.lost_packets;
    }
    printf("%" PRIu64 " ticks, %.0f bytes a client a tick; %" PRIu64 " of %" PRIu64
           " packets were lost and made good.\n",
           ticks, (double)bytes / (double)(ticks * server->seat_count), lost, packets);
}
