/* The least of a server, for layout_test.py to look into. */
#include <entdef/entdef.h>

int main()
{
    ent_world *world = ent_world_create(&(ent_world_def){});
    if (world && ent_witness_create(world, nullptr))
        ent_world_tick(world);
    ent_world_destroy(world);
    return 0;
}
