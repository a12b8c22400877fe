/* Joins each witness straight to its replica. */
#include "party.h"

#include "support.h"
#include "variants.h"

#include <stdlib.h>

party party_create(uint32_t client_count)
{
    party self = {.world = present(ent_world_create(&(ent_world_def){.schema = &variants_schema})),
                  .witnesses = allocate(client_count, sizeof(ent_witness *)),
                  .replicas = allocate(client_count, sizeof(ent_replica *)),
                  .count = client_count};
    self.hoard = present(ent_entity_create(self.world, &variants_hoard_entity_type));
    for (uint32_t i = 0; i < client_count; i++) {
        ent_packet greeting;
        self.replicas[i] = replica_create(&variants_client_schema, &greeting);
        self.witnesses[i] = witness_create(self.world, &(ent_witness_def){.radius = VIEW_RADIUS},
                                           nullptr, greeting);
        require_ok(ent_witness_set_viewpoint(self.witnesses[i], &(ent_viewpoint){}), "look");
    }
    party_settle(&self);
    return self;
}

void party_destroy(party *self)
{
    for (uint32_t i = 0; i < self->count; i++)
        ent_replica_destroy(self->replicas[i]);
    ent_world_destroy(self->world);
    free(self->witnesses);
    free(self->replicas);
    free(self->sent.items);
}

void party_serve(party *self)
{
    self->sent.count = self->sent_bytes = 0;
    require_ok(ent_world_tick(self->world), "tick");
    for (uint32_t i = 0; i < self->count; i++) {
        for (ent_packet packet; ent_witness_next_packet(self->witnesses[i], &packet);) {
            parcels_add(&self->sent, i, packet);
            self->sent_bytes += packet.size;
        }
    }
}

void party_deliver(party *self)
{
    for (size_t i = 0; i < self->sent.count; i++) {
        parcel next = self->sent.items[i];
        require_ok(
            ent_replica_receive(self->replicas[next.observer], next.packet.bytes, next.packet.size),
            "read a bundle");
    }
}

void party_settle(party *self)
{
    do {
        party_serve(self);
        party_deliver(self);
    } while (self->sent.count);
}

const char *party_fault(const party *self)
{
    const ent_layout *layout = self->hoard->type->layout;
    for (uint32_t i = 0; i < self->count; i++) {
        const ent_entity *seen =
            ent_world_find(ent_replica_world(self->replicas[i]), self->hoard->id);
        for (uint32_t bit = 0; bit < layout->property_count; bit++) {
            const ent_property *property = &layout->properties[bit];
            if (!seen ||
                !value_matches(property->type, ent_get(self->hoard, property),
                               ent_get(seen, &seen->type->layout->properties[property->alias])))
                return property->name;
        }
    }
    return nullptr;
}

void party_check(const party *self)
{
    const char *fault = party_fault(self);
    if (fault)
        die("a replica of the hoard is wrong about %s", fault);
}
