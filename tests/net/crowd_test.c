/* An ENet host whose clients all send between two of its looks, as they do during a long tick. */
#include <entdef/enet.h>

#include "check_main.h"
#include "link.h"

enum {
    MOST_CLIENTS = 900, /* each has a socket, and a process may have only 1,024 */
    DATAGRAM_ROOM = 4096
};

/* The system's limit on a socket's buffer is not the host's fault. */
static uint32_t clients_that_the_system_allows()
{
    ENetSocket probe = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    int granted = 0;
    enet_socket_set_option(probe, ENET_SOCKOPT_RCVBUF, MOST_CLIENTS * DATAGRAM_ROOM);
    getsockopt(probe, SOL_SOCKET, SO_RCVBUF, &granted, &(socklen_t){sizeof granted});
    enet_socket_destroy(probe);
    return granted / DATAGRAM_ROOM < MOST_CLIENTS ? (uint32_t)granted / DATAGRAM_ROOM
                                                  : MOST_CLIENTS;
}

static ent_status log_in(const ent_login *login)
{
    return ent_witness_set_owned(login->witness,
                                 link_crate_entity(link_crate_create(login->world)));
}

START_TEST(no_datagram_of_a_crowd_is_lost)
{
    static ent_replica *replicas[MOST_CLIENTS];
    static ent_enet_client *clients[MOST_CLIENTS];
    uint32_t count = clients_that_the_system_allows();
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &link_schema});
    ent_host *host;
    ck_assert_int_eq(ent_enet_listen(&(ent_host_def){world, .on_login = log_in}, &host), ENT_OK);
    for (uint32_t i = 0; i < count; i++) {
        replicas[i] = ent_replica_create(&(ent_replica_def){.schema = &link_client_schema});
        ck_assert_int_eq(ent_enet_connect(replicas[i], "127.0.0.1", ent_host_port(host),
                                          (ent_bytes){}, &clients[i]),
                         ENT_OK);
    }
    /* One round connects, and the next logs in. The third is to spare. */
    for (int round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < count; i++)
            ck_assert_int_eq(ent_enet_update(clients[i], 0), ENT_OK);
        ent_host_receive(host, 0);
        ck_assert_int_eq(ent_world_tick(world), ENT_OK);
        ent_host_send(host);
    }
    ck_assert_uint_eq(ent_host_client_count(host), count);
    ent_host_destroy(host);
    for (uint32_t i = 0; i < count; i++) {
        ck_assert_int_eq(ent_enet_update(clients[i], 0), ENT_ERR_PEER);
        ent_enet_disconnect(clients[i]);
        ent_replica_destroy(replicas[i]);
    }
    ent_world_destroy(world);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("crowd");
    TCase *tests = tcase_create("crowd");
    tcase_add_test(tests, no_datagram_of_a_crowd_is_lost);
    suite_add_tcase(suite, tests);
    return suite;
}
