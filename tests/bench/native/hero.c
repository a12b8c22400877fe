/* See hero.h. */
#include "hero.h"

#include "support.h"

#include <stdio.h>

hero hero_at(uint32_t index, uint32_t round)
{
    uint32_t rich_round = index % RICH_STRIDE ? 0 : round;
    hero made = {.level = (uint8_t)(index % 60),
                 .hp = (int32_t)(index + round),
                 .gold = 7 * index + rich_round,
                 .xp = 1000 * (int64_t)index,
                 .position = {(float)index + 0.5f, 0.25f, (float)round + 0.5f}};
    snprintf(made.login, sizeof made.login, "player%u", index);
    for (uint32_t i = 0; i < BAG_SLOTS; i++)
        made.bag[i] = (heroes_slot){(uint16_t)(index + i), (uint16_t)(1 + rich_round)};
    return made;
}

void hero_write(heroes_hero *entity, hero next)
{
    require_ok(heroes_hero_set_login(entity, next.login), "write");
    require_ok(heroes_hero_set_level(entity, next.level), "write");
    require_ok(heroes_hero_set_hp(entity, next.hp), "write");
    require_ok(heroes_hero_set_gold(entity, next.gold), "write");
    require_ok(heroes_hero_set_xp(entity, next.xp), "write");
    require_ok(heroes_hero_set_position(entity, next.position), "write");
    require_ok(
        ent_set_items(ent_edit_named(heroes_hero_entity(entity), "bag"), next.bag, BAG_SLOTS),
        "write");
}
