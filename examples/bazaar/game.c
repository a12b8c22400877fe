/* Walking, paying, crossing the border, and a trader's way in and out. Distances are in metres. */
#include "game.h"

#include "clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REACH = 12,
    LANE_COUNT = 8,
    /* A trader changes sides this far past the border, so that one who loiters there stays put. */
    BORDER_HYSTERESIS = 2,
    /* Whoever can be seen from the other side has a ghost there, a step early. */
    GHOST_MARGIN = BORDER_HYSTERESIS + VIEW_RADIUS + VIEW_HYSTERESIS + 1,
    GHOST_HYSTERESIS = 2
};

void must(ent_status status)
{
    if (status == ENT_OK)
        return;
    fprintf(stderr, "bazaar: %s\n", ent_status_text(status));
    exit(EXIT_FAILURE);
}

/* ---- Paying ---- */

static bool is_within_reach(const bazaar_trader *self, const bazaar_trader *other)
{
    ent_vec3 a = bazaar_trader_get_body_position(self), b = bazaar_trader_get_body_position(other);
    return hypotf(a.x - b.x, a.z - b.z) <= (float)REACH;
}

/* The payee may be a ghost, or in mid-migration. The call finds the real one either way. */
static void pay(bazaar_trader *self, const bazaar_trader_cell_pay_args *args, const ent_call *call)
{
    const bazaar_trader *payee = bazaar_trader_find(call->entity->world, args->payee);
    uint32_t gold = bazaar_trader_get_gold(self);
    if (!payee || payee == self || !is_within_reach(self, payee) || gold < args->amount ||
        bazaar_trader_call_cell_receive(payee, bazaar_trader_id(self), args->amount) != ENT_OK)
        return;
    bazaar_trader_set_gold(self, gold - args->amount);
    bazaar_trader_set_tally_payments(self, bazaar_trader_get_tally_payments(self) + 1);
    if (ent_entity_is_ghost(bazaar_trader_entity(payee)))
        bazaar_trader_set_tally_ghost_payments(self,
                                               bazaar_trader_get_tally_ghost_payments(self) + 1);
}

static void receive(bazaar_trader *self, const bazaar_trader_cell_receive_args *args,
                    const ent_call *call)
{
    (void)call;
    bazaar_trader_set_gold(self, bazaar_trader_get_gold(self) + args->amount);
}

/* A payment comes back if its payee is new, and another base has yet to save it. */
static void on_call_returned(void *context, const ent_returned_call *call)
{
    const bazaar_trader_cell_receive_args *args = call->arguments;
    bazaar_trader *self = bazaar_trader_from(call->sender);
    (void)context;
    if (strcmp(call->method->name, "receive") == 0)
        bazaar_trader_set_gold(self, bazaar_trader_get_gold(self) + args->amount);
}

/* ---- Walking and crossing ---- */

static void walk_to(bazaar_trader *self, const bazaar_trader_cell_walk_to_args *args,
                    const ent_call *call)
{
    (void)call;
    bazaar_trader_set_goal(self, args->x);
}

static void walk(bazaar_trader *self)
{
    ent_vec3 at = bazaar_trader_get_body_position(self);
    at.x += fmaxf(-1, fminf(1, (float)bazaar_trader_get_goal(self) - at.x));
    bazaar_trader_set_body_position(self, at);

    bazaar_side side = at.x < 0 ? BAZAAR_SIDE_WEST : BAZAAR_SIDE_EAST;
    if (fabsf(at.x) <= (float)BORDER_HYSTERESIS || side == bazaar_trader_get_side(self))
        return;
    must(bazaar_trader_set_side(self, side));
    bazaar_trader_set_tally_crossings(self, bazaar_trader_get_tally_crossings(self) + 1);
}

/* The list may name this process too, which gets no ghost. */
static void place_ghosts(const struct game *game, bazaar_trader *self)
{
    float distance = fabsf(bazaar_trader_get_body_position(self).x);
    if (distance <= (float)GHOST_MARGIN)
        must(ent_entity_set_ghosts(bazaar_trader_entity(self), game->cells, 2));
    else if (distance > GHOST_MARGIN + GHOST_HYSTERESIS)
        must(ent_entity_set_ghosts(bazaar_trader_entity(self), nullptr, 0));
}

/* While the other side does not answer, the trader plays on here rather than freeze for a timeout.
 * After a refusal or a failed migration, the next update tries again. */
static void follow_side(const struct game *game, bazaar_trader *self)
{
    uint16_t process = game->cells[bazaar_trader_get_side(self)];
    if (process == game->process || !ent_cluster_connect(game->cluster, process))
        return;
    bazaar_trader_set_tally_frozen_at_us(self, clock_us(CLOCK_REALTIME));
    (void)ent_entity_migrate(bazaar_trader_entity(self), process);
}

static void on_arrive(void *context, ent_entity *entity)
{
    struct game *game = context;
    bazaar_trader *self = bazaar_trader_from(entity);
    bazaar_trader_set_tally_migrations(self, bazaar_trader_get_tally_migrations(self) + 1);
    game->freezes_us[game->freeze_count++ % KEPT_FREEZES] =
        clock_us(CLOCK_REALTIME) - bazaar_trader_get_tally_frozen_at_us(self);
}

/* Ghosts, cells in mid-migration and bases whose cell is away are all passed over. */
void game_update(struct game *game)
{
    for (bazaar_trader *each = nullptr;
         (each = bazaar_trader_next(game->world, each)) != nullptr;) {
        if (!ent_has_body(bazaar_trader_entity(each), ENT_SIDE_CELL))
            continue;
        walk(each);
        place_ghosts(game, each);
        follow_side(game, each);
    }
}

/* ---- In and out ---- */

bazaar_trader *game_add_trader(struct game *game, uint32_t account)
{
    bazaar_trader *self = bazaar_trader_create(game->world);
    must(self ? ENT_OK : ENT_ERR_MEMORY);
    bazaar_trader_set_account(self, account);
    bazaar_trader_set_body_position(self, (ent_vec3){.z = (float)(account % LANE_COUNT)});
    must(bazaar_trader_set_side(self, account % 2 ? BAZAAR_SIDE_WEST : BAZAAR_SIDE_EAST));
    return self;
}

/* If that process is down, on_cell_gone follows when it restarts or times out, and tries again. */
static void enter_street(const struct game *game, bazaar_trader *self)
{
    must(ent_entity_create_cell(bazaar_trader_entity(self),
                                game->cells[bazaar_trader_get_side(self)]));
}

/* One that was in play already has its cell. */
void game_log_in(struct game *game, bazaar_trader *trader)
{
    bazaar_trader_set_logins(trader, bazaar_trader_get_logins(trader) + 1);
    if (ent_has_body(bazaar_trader_entity(trader), ENT_SIDE_CELL))
        enter_street(game, trader);
}

/* The trader is whole again, with its cell's last values. */
static void on_cell_gone(void *context, ent_entity *entity, ent_status why)
{
    fprintf(stderr, "bazaar: account %" PRIu32 " lost its cell, and is restored: %s\n",
            bazaar_trader_get_account(bazaar_trader_from(entity)), ent_status_text(why));
    enter_street(context, bazaar_trader_from(entity));
}

/* ---- Starting ---- */

static void on_link_lost(void *context, uint16_t process, ent_status why)
{
    const struct game *game = context;
    fprintf(stderr, "bazaar: process %d lost its link to process %d: %s\n", game->process, process,
            ent_status_text(why));
}

void game_init(struct game *game)
{
    static const bazaar_trader_handlers handlers = {
        .cell_walk_to = walk_to, .cell_pay = pay, .cell_receive = receive};
    game->world =
        ent_world_create(&(ent_world_def){.schema = &bazaar_schema, .process = game->process});
    game->cluster = ent_cluster_create(&(ent_cluster_def){.world = game->world,
                                                          .started_us = clock_us(CLOCK_REALTIME),
                                                          .timeout_ticks = game->timeout_ticks,
                                                          .on_arrive = on_arrive,
                                                          .on_cell_gone = on_cell_gone,
                                                          .on_link_lost = on_link_lost,
                                                          .context = game});
    must(game->cluster ? ENT_OK : ENT_ERR_MEMORY);
    must(bazaar_trader_handle(game->world, &handlers, game));
    must(ent_world_add_hooks(game->world, &(ent_hooks){&bazaar_trader_entity_type,
                                                       .on_call_returned = on_call_returned}));
}
