/* A server and one client in a single process. */
#include "hello.h"

#include <stdio.h>

static void show(void *context, ent_entity *entity)
{
    (void)context;
    const hello_client_hero *hero = hello_client_hero_from(entity);
    printf("%s has %d hp\n", hello_client_hero_get_name(hero), hello_client_hero_get_hp(hero));
}

/* Ends a tick. These two loops stand where a game has its sockets. */
static void tick(ent_world *world, ent_witness *witness, ent_replica *replica)
{
    ent_packet packet;
    while (ent_replica_next_packet(replica, &packet))
        ent_witness_receive(witness, packet.bytes, packet.size);
    ent_world_tick(world);
    while (ent_witness_next_packet(witness, &packet))
        ent_replica_receive(replica, packet.bytes, packet.size);
}

int main(void)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &hello_schema});
    ent_witness *witness = ent_witness_create(world, &(ent_witness_def){.radius = 50});
    ent_witness_set_viewpoint(witness, &(ent_viewpoint){.x = 0, .z = 0});
    ent_replica *replica = ent_replica_create(
        &(ent_replica_def){.schema = &hello_client_schema, .on_enter = show, .on_change = show});

    hello_hero *hero = hello_hero_create(world);
    hello_hero_set_name(hero, "Ada");
    hello_hero_set_password(hero, "never sent");
    tick(world, witness, replica); /* Ada has 100 hp */

    hello_hero_set_hp(hero, 75);
    tick(world, witness, replica); /* Ada has 75 hp */

    hello_hero_set_position(hero, (ent_vec3){900, 0, 0});
    hello_hero_set_hp(hero, 10);
    tick(world, witness, replica); /* nothing: she is out of view */

    hello_hero_set_position(hero, (ent_vec3){20, 0, 0});
    tick(world, witness, replica); /* Ada has 10 hp */

    ent_replica_destroy(replica);
    ent_world_destroy(world);
    return 0;
}
