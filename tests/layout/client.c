/* The least of a client, for layout_test.py to look into. */
#include <entdef/entdef.h>

int main(void)
{
    ent_replica *replica = ent_replica_create(&(ent_replica_def){0});
    ent_packet packet;
    if (replica && ent_replica_next_packet(replica, &packet))
        ent_replica_receive(replica, packet.bytes, packet.size);
    ent_replica_destroy(replica);
    return 0;
}
