/* A bot finishes its fight, gathers and opens what is near, and then picks the nearest monster. */
#include "bot.h"

#include "skirmish.h"

#include <math.h>

enum {
    LOOT_RANGE = 10,
    CHEST_RANGE = 25,
    REACH = 3
};

static ent_vec2 way_to(const ent_entity *from, const ent_entity *to)
{
    ent_vec3 a = skirmish_client_body_get_position(skirmish_client_body_of(from, 0));
    ent_vec3 b = skirmish_client_body_get_position(skirmish_client_body_of(to, 0));
    return (ent_vec2){b.x - a.x, b.z - a.z};
}

static const ent_entity *nearest(const ent_entity *self, const ent_entity_type *type, float range)
{
    const ent_entity *best = nullptr;
    for (const ent_entity *other = nullptr;
         (other = ent_world_next(self->world, type, other)) != nullptr;) {
        ent_vec2 way = way_to(self, other);
        if (hypotf(way.x, way.y) < range) {
            best = other;
            range = hypotf(way.x, way.y);
        }
    }
    return best;
}

static ent_status attack(struct bot *bot, const skirmish_client_player *player, ent_id foe)
{
    ent_status status = skirmish_client_player_call_cell_strike(player, foe);
    bot->foe = status ? 0 : foe;
    const ent_world *world = ent_replica_world(bot->replica);
    for (const skirmish_client_hound *hound = nullptr;
         !status && (hound = skirmish_client_hound_next(world, hound)) != nullptr;) {
        if (ent_replica_owns(bot->replica, skirmish_client_hound_entity(hound)))
            status = skirmish_client_hound_call_cell_hunt(hound, foe);
    }
    return status;
}

/* It turns on whatever bites it. */
static void flinch(skirmish_client_player *self, const skirmish_health_client_flinch_args *args,
                   const ent_call *call)
{
    struct bot *bot = call->context;
    if (call->entity == ent_replica_owned(bot->replica) && args->attacker != bot->foe)
        attack(bot, self, args->attacker);
}

ent_status bot_start(struct bot *bot, ent_replica *replica)
{
    static const skirmish_client_player_handlers handlers = {.client_health_flinch = flinch};
    *bot = (struct bot){.replica = replica};
    return skirmish_client_player_handle(replica, &handlers, bot);
}

ent_status bot_think(struct bot *bot)
{
    const ent_entity *self = ent_replica_owned(bot->replica);
    if (!self || ent_world_find(self->world, bot->foe))
        return ENT_OK;
    const skirmish_client_player *player = skirmish_client_player_from(self);
    const ent_entity *loot = nearest(self, &skirmish_client_pickup_entity_type, LOOT_RANGE);
    if (loot)
        return skirmish_client_player_call_cell_walk(player, way_to(self, loot));
    const ent_entity *chest = nearest(self, &skirmish_client_chest_entity_type, CHEST_RANGE);
    if (chest && !skirmish_client_chest_get_is_open(skirmish_client_chest_from(chest))) {
        ent_vec2 way = way_to(self, chest);
        return hypotf(way.x, way.y) > (float)REACH
                   ? skirmish_client_player_call_cell_walk(player, way)
                   : skirmish_client_chest_call_cell_open(skirmish_client_chest_from(chest));
    }
    const ent_entity *foe = nearest(self, &skirmish_client_monster_entity_type, INFINITY);
    return foe ? attack(bot, player, foe->id) : ENT_OK;
}
