/* Answers demo.py's orders, and notices when the process is at rest. */
#include "console.h"

#include "compare.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Rest ---- */

static ent_status hear_tick(void *context, ent_entity *const *changes, size_t count)
{
    struct console *console = context;
    if (count)
        console->busy_tick = ent_world_tick_count(changes[0]->world);
    return ENT_OK;
}

void console_open(struct console *console, const struct game *game, ent_store *store, uint16_t port)
{
    *console = (struct console){
        game, {.on_tick = hear_tick, .context = console}, .store = store, .port = port};
    ent_world_listen(game->world, &console->listener);
}

/* The base's witness has the client's connection, and the cell's has its view. */
static bool is_busy(const ent_entity *entity)
{
    const ent_witness *witness = ent_entity_witness(entity);
    if (!witness)
        return false;
    if (ent_has_body(entity, ENT_SIDE_BASE) && ent_enet_queued_bytes(ent_witness_user(witness)))
        return true;
    ent_witness_stats stats = ent_witness_get_stats(witness);
    return ent_has_body(entity, ENT_SIDE_CELL) &&
           (stats.waiting || stats.in_flight || !stats.in_view);
}

static bool is_migrating(const ent_entity *entity)
{
    return ent_entity_state(entity) == ENT_STATE_MIGRATING;
}

static bool any(const ent_world *world, bool (*holds)(const ent_entity *))
{
    const ent_entity *each = ent_world_next(world, nullptr, nullptr);
    while (each && !holds(each))
        each = ent_world_next(world, nullptr, each);
    return each != nullptr;
}

/* ---- Orders ---- */

static void print_trader(const bazaar_trader *trader)
{
    const ent_entity *entity = bazaar_trader_entity(trader);
    const struct {
        const char *name;
        int64_t value;
    } facts[] = {
        {"account", bazaar_trader_get_account(trader)},
        {"cell", ent_has_body(entity, ENT_SIDE_CELL)},
        {"ghost", ent_entity_is_ghost(entity)},
        {"x", (int64_t)bazaar_trader_get_body_position(trader).x},
        {"gold", bazaar_trader_get_gold(trader)},
        {"crossings", bazaar_trader_get_tally_crossings(trader)},
        {"migrations", bazaar_trader_get_tally_migrations(trader)},
        {"payments", bazaar_trader_get_tally_payments(trader)},
        {"ghost_payments", bazaar_trader_get_tally_ghost_payments(trader)},
    };
    printf("{\"id\": %" PRIu64, entity->id);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        printf(", \"%s\": %" PRId64, facts[i].name, facts[i].value);
    putchar('}');
}

static void print_status(const struct console *console)
{
    const struct game *game = console->game;
    printf("{\"port\": %d, \"tick\": %" PRIu64 ", \"busy_tick\": %" PRIu64
           ", \"resent_bytes\": %" PRIu64 ", \"freezes_us\": [",
           console->port, ent_world_tick_count(game->world), console->busy_tick,
           ent_cluster_get_stats(game->cluster).resent_bytes);
    for (size_t i = 0; i < game->freeze_count && i < KEPT_FREEZES; i++)
        printf("%s%" PRIu64, i ? ", " : "", game->freezes_us[i]);
    fputs("], \"traders\": [", stdout);
    const char *separator = "";
    for (bazaar_trader *each = nullptr;
         (each = bazaar_trader_next(game->world, each)) != nullptr;) {
        fputs(separator, stdout);
        print_trader(each);
        separator = ", ";
    }
    puts("]}");
}

static void obey(struct console *console, char *order)
{
    const char *space = strchr(order, ' ');
    ent_entity *entity = ent_world_find(console->game->world, space ? strtoull(space, 0, 10) : 0);
    order[strcspn(order, " \n")] = '\0';
    if (strcmp(order, "status") == 0) {
        print_status(console);
    } else if (strcmp(order, "view") == 0 && entity && ent_entity_witness(entity)) {
        compare_list(stdout, entity, ent_entity_witness(entity), VIEW_RADIUS, VIEW_HYSTERESIS);
    } else if (strcmp(order, "desync") == 0 && entity) {
        ++*(uint32_t *)ent_get(entity, ent_layout_find_property(entity->type->layout, "gold"));
        puts("done");
    } else if (strcmp(order, "trip") == 0) {
        console->will_trip = true;
    } else {
        puts("what?");
    }
    fflush(stdout);
}

bool console_serve(struct console *console)
{
    const struct game *game = console->game;
    bool is_mid_migration = any(game->world, is_migrating);
    if (is_mid_migration || any(game->world, is_busy) ||
        ent_cluster_get_stats(game->cluster).queued_bytes ||
        (console->store && ent_store_pending(console->store)))
        console->busy_tick = ent_world_tick_count(game->world);

    bool trips = console->will_trip && is_mid_migration;
    if (trips) {
        console->will_trip = false;
        puts("tripped");
        fflush(stdout);
    }
    /* An order comes only once the last has been answered, so none waits in stdin's buffer. */
    char order[64];
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, trips ? -1 : 0) <= 0)
        return true;
    if (!fgets(order, sizeof order, stdin))
        return false;
    obey(console, order);
    return true;
}
