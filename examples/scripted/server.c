/* A world that ticks, and reads in C what the scripts wrote. */
#include "server.h"

#include "hunt.h"

#include <stdio.h>

static void on_error(void *context, const ent_script_error *error)
{
    fprintf(stderr, "%s, %s: %s\n", error->entity->type->name, error->occasion, error->message);
    ((server *)context)->has_failed = true;
}

bool server_start(server *self, int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s SCRIPT\n", argv[0]);
        return false;
    }
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &hunt_schema});
    *self = (server){.scripts = {.world = world, .on_error = on_error, .context = self}};
    return true;
}

static void show_pack(const hunt_hunter *hunter)
{
    for (uint32_t i = 0; i < hunt_hunter_get_pack(hunter)->count; i++) {
        const hunt_stack *stack = &hunt_hunter_get_pack(hunter)->items[i];
        printf("%s carries %d %s\n", hunt_hunter_get_name(hunter), stack->count,
               stack->goods == HUNT_GOODS_PELT ? "pelts" : "fangs");
    }
}

int server_finish(server *self)
{
    ent_world *world = self->scripts.world;
    for (int tick = 0; tick < 30 && !self->has_failed; tick++) {
        if (ent_world_tick(world) != ENT_OK)
            self->has_failed = true;
    }
    ent_entity *hunter = nullptr;
    while (!self->has_failed && (hunter = ent_world_next(world, &hunt_hunter_entity_type, hunter)))
        show_pack(hunt_hunter_from(hunter));
    ent_world_destroy(world);
    return self->has_failed;
}
