/* A server with one hero and one client, which says what it was sent. */
#include "game.h"

#include <stdio.h>

static void show(void *context, ent_entity *entity)
{
    (void)context;
    printf("%d hp\n", (int)game_client_hero_get_hp(game_client_hero_from(entity)));
}

int main(void)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &game_schema});
    ent_witness *owner = ent_witness_create(world, &(ent_witness_def){.radius = 50});
    ent_witness_set_owned(owner, game_hero_entity(game_hero_create(world)));
    ent_replica *client =
        ent_replica_create(&(ent_replica_def){.schema = &game_client_schema, .on_enter = show});

    for (ent_packet sent; ent_replica_next_packet(client, &sent);)
        ent_witness_receive(owner, sent.bytes, sent.size);
    ent_status status = ent_world_tick(world);
    for (ent_packet sent; !status && ent_witness_next_packet(owner, &sent);)
        status = ent_replica_receive(client, sent.bytes, sent.size);

    ent_replica_destroy(client);
    ent_world_destroy(world);
    return status != ENT_OK;
}
