/* The server of docs/clients/first.md, with rules and small limits: town [ORIGIN...]
 *
 * It prints its two ports and then each login and logout, and ends when its input closes. */
#include "town.h"

#include <entdef/enet.h>
#include <entdef/websocket.h>

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TICK_MS = 5,
    FLOOD_ITEMS = 2000
};

static ent_host *hosts[2];

static ent_status log_in(const ent_login *login)
{
    town_hero *hero = town_hero_create(login->world);
    ent_status status = ent_witness_set_owned(login->witness, town_hero_entity(hero));
    status = status ? status : town_hero_set_name(hero, (const char *)login->token.data);
    printf("login %s from %s: %s\n", town_hero_get_name(hero), login->address,
           ent_status_text(status));
    return status;
}

static void log_out(void *context, ent_witness *witness, ent_status why)
{
    town_hero *hero = town_hero_from(ent_witness_owned(witness));
    (void)context;
    printf("logout %s after %llu bytes: %s\n", town_hero_get_name(hero),
           (unsigned long long)ent_witness_get_stats(witness).bytes, ent_status_text(why));
    town_hero_destroy(hero);
}

/* To buy a "ban" is to be dropped, and "nothing" is never answered. */
static void buy(town_hero *hero, const town_hero_cell_buy_args *args, const ent_call *call)
{
    for (size_t i = 0; i < 2 && strcmp(args->item.name, "ban") == 0; i++)
        ent_host_drop(hosts[i], call->witness, ENT_ERR_DUPLICATE);
    if (strcmp(args->item.name, "ban") == 0 || strcmp(args->item.name, "nothing") == 0)
        return;
    town_hero_set_hp(hero, town_hero_get_hp(hero) - 1);
    town_hero_push_bag(hero, &args->item);
    town_hero_call_client_cheer(hero, "a bell");
    ent_entity_answer(call->entity, call->index, call->ticket, &(uint32_t){5u * args->item.count});
}

/* A hero called "flood" has a large bag, all of which changes in every tick. */
static void flood(ent_world *world)
{
    static town_item items[FLOOD_ITEMS];
    for (size_t i = 0; i < FLOOD_ITEMS; i++)
        items[i] = (town_item){"twenty letters of it", (uint16_t)ent_world_tick_count(world)};
    for (town_hero *hero = nullptr; (hero = town_hero_next(world, hero));) {
        if (strcmp(town_hero_get_name(hero), "flood") == 0)
            town_hero_set_bag(hero, items, FLOOD_ITEMS);
    }
}

int main(int argc, char **argv)
{
    static const town_hero_handlers handlers = {.cell_buy = buy};
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &town_schema});
    ent_host_def def = {world,
                        .on_login = log_in,
                        .on_logout = log_out,
                        .witness = {.radius = 50, .timeout_ticks = 600},
                        .max_clients = 3,
                        .login_ticks = 600,
                        .origins = argc > 1 ? (const char *const *)argv + 1 : nullptr};
    if (town_hero_handle(world, &handlers, nullptr) || ent_enet_listen(&def, &hosts[0]) ||
        ent_websocket_listen(&def, &hosts[1]))
        return 1;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    printf("%u %u\n", ent_host_port(hosts[0]), ent_host_port(hosts[1]));
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0) {
        ent_host_receive(hosts[0], 0);
        ent_host_receive(hosts[1], TICK_MS);
        flood(world);
        ent_world_tick(world);
        ent_host_send(hosts[0]);
        ent_host_send(hosts[1]);
    }
    ent_host_destroy(hosts[0]);
    ent_host_destroy(hosts[1]);
    ent_world_destroy(world);
    return 0;
}
