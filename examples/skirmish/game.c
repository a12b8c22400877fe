/* Players hunt monsters and gather what they drop. Distances are in metres, and speeds in metres a
 * tick. Ids, not handles, are kept from one tick to the next. */
#include "game.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIELD_RADIUS = 90,
    CAMP_RADIUS = 20,
    REACH = 2,
    GATHER_RANGE = 4,
    NOTICE_RANGE = 10,
    WALK_STEPS = 5,        /* that one call to walk lasts for, so that a lost one goes unnoticed */
    MOST_SAVED_STEPS = 20, /* that a client may take at once, after its packets were held up */
    STRIKE_STAMINA = 30,
    BITE_TICKS = 10,
    HERB_HP = 30,
    HOUND_BITE = 3,
    MONSTERS_PER_CHEST = 5
};

void must(ent_status status)
{
    if (status == ENT_OK)
        return;
    fprintf(stderr, "skirmish: %s\n", ent_status_text(status));
    exit(EXIT_FAILURE);
}

/* ---- Bodies: this code runs on any entity that has the component ---- */

static ent_vec3 place_of(const ent_entity *entity)
{
    return skirmish_body_get_position(skirmish_body_of(entity, 0));
}

static float distance(ent_vec3 a, ent_vec3 b)
{
    return hypotf(a.x - b.x, a.z - b.z);
}

static ent_vec3 somewhere_near(struct game *game, ent_vec3 centre, uint32_t metres)
{
    centre.x += (float)roll(&game->dice, 2 * metres + 1) - (float)metres;
    centre.z += (float)roll(&game->dice, 2 * metres + 1) - (float)metres;
    return centre;
}

static ent_entity *spawn(struct game *game, const ent_entity_type *type, ent_vec3 place)
{
    ent_entity *entity = ent_entity_create(game->world, type);
    must(entity ? skirmish_body_set_position(skirmish_body_of(entity, 0), place) : ENT_ERR_MEMORY);
    return entity;
}

/* Takes a step toward `goal`, or returns true if that is within reach. */
static bool approach(ent_entity *entity, ent_vec3 goal, float speed)
{
    skirmish_body body = skirmish_body_of(entity, 0);
    ent_vec3 at = skirmish_body_get_position(body);
    if (distance(at, goal) <= (float)REACH)
        return true;
    float yaw = atan2f(goal.x - at.x, goal.z - at.z);
    at.x += speed * sinf(yaw);
    at.z += speed * cosf(yaw);
    must(skirmish_body_set_position(body, at));
    must(skirmish_body_set_yaw(body, yaw < 0 ? yaw + 6.2831853f : yaw));
    return false;
}

static ent_entity *nearest(const ent_entity *self, const ent_entity_type *type, float range)
{
    ent_entity *found = nullptr;
    ent_search search = {ent_entity_viewpoint(self), type, .found = &found, .capacity = 1};
    must(ent_search_nearest(self->world, &search, range));
    return found;
}

/* Heals or hurts, and returns what is left. */
static int32_t add_hp(skirmish_health health, int32_t change)
{
    int32_t hp = skirmish_health_get_hp(health) + change, most = skirmish_health_get_max_hp(health);
    must(skirmish_health_set_hp(health, hp < 0 ? 0 : hp > most ? most : hp));
    return skirmish_health_get_hp(health);
}

/* ---- Monsters and pickups ---- */

/* One of the wolves that a reload has added, if there are any. */
static const ent_entity_type *any_wolf(struct game *game)
{
    const ent_entity_type *chosen = &skirmish_wolf_entity_type, *each;
    uint32_t count = 0;
    for (size_t i = skirmish_schema.type_count; (each = ent_world_type_at(game->world, i)); i++) {
        if (ent_entity_type_is(each, &skirmish_wolf_entity_type) && roll(&game->dice, ++count) == 0)
            chosen = each;
    }
    return chosen;
}

static const ent_entity_type *any_kind(struct game *game)
{
    uint32_t kind = roll(&game->dice, 12);
    return kind < 9    ? any_wolf(game)
           : kind < 11 ? &skirmish_dire_wolf_entity_type
                       : &skirmish_troll_entity_type;
}

void game_add_monster(struct game *game, const ent_entity_type *type)
{
    ent_vec3 den = somewhere_near(game, (ent_vec3){}, FIELD_RADIUS);
    must(skirmish_monster_set_mind_den(skirmish_monster_from(spawn(game, type, den)), den));
}

static void add_monster(struct game *game, bool is_boss)
{
    game_add_monster(game, is_boss ? &skirmish_dragon_entity_type : any_kind(game));
}

static void drop(struct game *game, ent_vec3 near, const skirmish_stack *stack)
{
    ent_entity *pickup = spawn(game, &skirmish_pickup_entity_type, somewhere_near(game, near, 4));
    must(skirmish_pickup_set_stack(skirmish_pickup_from(pickup), stack));
}

static void run_home(skirmish_monster *monster)
{
    skirmish_flee flee = skirmish_flee_default;
    flee.toward = skirmish_monster_get_mind_den(monster)->value;
    must(skirmish_plan_set_flee(skirmish_monster_edit_mind_plan(monster), &flee));
}

static void graze(struct game *game, skirmish_monster *monster)
{
    ent_entity *self = skirmish_monster_entity(monster);
    ent_entity *prey = nearest(self, &skirmish_player_entity_type, NOTICE_RANGE);
    if (prey && !skirmish_player_get_is_sneaking(skirmish_player_from(prey))) {
        must(skirmish_plan_set_chase(skirmish_monster_edit_mind_plan(monster),
                                     &(skirmish_chase){prey->id}));
        return;
    }
    ent_vec3 den = skirmish_monster_get_mind_den(monster)->value;
    if (approach(self, den, 0.1f) && roll(&game->dice, 60) == 0)
        must(skirmish_monster_set_mind_den(monster, somewhere_near(game, den, 8)));
}

static void bite(const skirmish_monster *monster, skirmish_health prey)
{
    uint16_t damage = skirmish_monster_get_bite(monster);
    add_hp(prey, -damage);
    must(skirmish_health_call_clients_flinch(prey, damage, skirmish_monster_id(monster)));
}

static void chase(struct game *game, skirmish_monster *monster, skirmish_player *prey)
{
    if (!prey) {
        run_home(monster);
        return;
    }
    ent_vec3 goal = skirmish_player_get_body_position(prey);
    if (distance(skirmish_monster_get_body_position(monster), goal) > 2 * NOTICE_RANGE)
        run_home(monster);
    else if (approach(skirmish_monster_entity(monster), goal, 0.25f) &&
             roll(&game->dice, BITE_TICKS) == 0)
        bite(monster, skirmish_player_part_health(prey));
}

static void flee(skirmish_monster *monster, skirmish_flee flee)
{
    skirmish_plan_cursor plan = skirmish_monster_edit_mind_plan(monster);
    approach(skirmish_monster_entity(monster), flee.toward, 0.3f);
    must(flee.ticks ? skirmish_flee_set_ticks(skirmish_plan_edit_flee(plan), flee.ticks - 1)
                    : skirmish_plan_set_graze(plan));
}

static void step_monster(struct game *game, skirmish_monster *monster)
{
    const skirmish_plan *plan = skirmish_monster_get_mind_plan(monster);
    if (plan->arm == SKIRMISH_PLAN_CHASE)
        chase(game, monster, skirmish_player_find(game->world, plan->chase.target));
    else if (plan->arm == SKIRMISH_PLAN_FLEE)
        flee(monster, plan->flee);
    else
        graze(game, monster);
}

static void step_pickup(skirmish_pickup *pickup)
{
    uint16_t ticks_left = skirmish_pickup_get_ticks_left(pickup);
    if (ticks_left)
        must(skirmish_pickup_set_ticks_left(pickup, ticks_left - 1));
    else
        skirmish_pickup_destroy(pickup);
}

/* ---- What a player can do ---- */

/* Adds goods to the pack, or takes them out. False if there are too few, or there is no room. */
static bool add_goods(skirmish_player *player, skirmish_goods goods, int change)
{
    const skirmish_list_of_stack *stacks = skirmish_player_get_inventory_stacks(player);
    for (uint32_t i = 0; i < stacks->count; i++) {
        if (stacks->items[i].goods != goods)
            continue;
        int count = stacks->items[i].count + change;
        skirmish_stack_cursor stack = skirmish_player_edit_inventory_stacks_at(player, i);
        return ENT_OK == (count ? skirmish_stack_set_count(stack, (uint16_t)count)
                                : skirmish_player_remove_inventory_stacks(player, i));
    }
    skirmish_stack stack = {goods, (uint16_t)change};
    return change > 0 && skirmish_player_push_inventory_stacks(player, &stack) == ENT_OK;
}

static void pick_up(skirmish_player *player, skirmish_pickup *pickup)
{
    const skirmish_stack *stack = skirmish_pickup_get_stack(pickup);
    add_goods(player, stack->goods, stack->count);
    skirmish_pickup_destroy(pickup);
}

static void add_coins(skirmish_player *player, uint32_t coins)
{
    uint32_t had = skirmish_player_get_inventory_coins(player);
    must(skirmish_player_set_inventory_coins(player, had + coins));
}

static void slay(struct game *game, skirmish_player *player, skirmish_monster *monster)
{
    const char *name = skirmish_monster_get_name(monster);
    const uint32_t *slain = skirmish_player_find_kills(player, name);
    must(skirmish_player_put_kills(player, name, slain ? *slain + 1 : 1));
    add_coins(player, skirmish_monster_get_bite(monster));

    ent_vec3 place = skirmish_monster_get_body_position(monster);
    drop(game, place, skirmish_monster_get_loot(monster));
    if (roll(&game->dice, 2))
        drop(game, place, &(skirmish_stack){SKIRMISH_GOODS_HERB, 1});
    bool was_boss = skirmish_dragon_from(skirmish_monster_entity(monster)) != nullptr;
    skirmish_monster_destroy(monster);
    add_monster(game, was_boss);
}

static void strike(struct game *game, skirmish_player *player, skirmish_monster *monster)
{
    uint8_t stamina = skirmish_player_get_stamina(player);
    if (stamina < STRIKE_STAMINA)
        return;
    must(skirmish_player_set_stamina(player, stamina - STRIKE_STAMINA));
    int32_t power = skirmish_player_get_main_hand_power(player);
    if (add_hp(skirmish_monster_part_health(monster), -power) == 0)
        slay(game, player, monster);
}

/* ---- Chests ---- */

static void add_chest(struct game *game)
{
    ent_vec3 place = somewhere_near(game, (ent_vec3){}, FIELD_RADIUS);
    skirmish_chest *chest = skirmish_chest_from(spawn(game, &skirmish_chest_entity_type, place));
    must(skirmish_chest_set_coins(chest, 1 + roll(&game->dice, 50)));
}

/* The runtime has checked that the caller sees the chest. The game checks how near it is. */
static void on_open(skirmish_chest *self, const ent_call *call)
{
    struct game *game = call->context;
    const skirmish_player *player = skirmish_player_find(game->world, call->caller);
    game->call_count++;
    if (!player || skirmish_chest_get_is_open(self) ||
        distance(skirmish_player_get_body_position(player), place_of(call->entity)) >
            (float)GATHER_RANGE)
        return;
    must(skirmish_chest_set_opener(self, call->caller));
    must(skirmish_chest_set_is_open(self, true));
}

/* An open chest takes a while to empty, and then another appears. */
static void step_chest(struct game *game, skirmish_chest *chest)
{
    uint16_t ticks_left = skirmish_chest_get_ticks_left(chest);
    if (ticks_left) {
        must(skirmish_chest_set_ticks_left(chest, ticks_left - skirmish_chest_get_is_open(chest)));
        return;
    }
    skirmish_player *opener = skirmish_player_find(game->world, skirmish_chest_get_opener(chest));
    if (opener)
        add_coins(opener, skirmish_chest_get_coins(chest));
    skirmish_chest_destroy(chest);
    add_chest(game);
}

/* ---- Hounds ---- */

static void on_hunt(skirmish_hound *self, const skirmish_hound_cell_hunt_args *args,
                    const ent_call *call)
{
    struct game *game = call->context;
    game->call_count++;
    must(skirmish_hound_set_prey(self, args->prey));
}

/* A hound worries its prey, or else keeps to its master's heel. It leaves when its master does. */
static void step_hound(struct game *game, skirmish_hound *hound)
{
    ent_entity *self = skirmish_hound_entity(hound);
    skirmish_player *master = skirmish_player_find(game->world, skirmish_hound_get_master(hound));
    skirmish_monster *prey = skirmish_monster_find(game->world, skirmish_hound_get_prey(hound));
    if (!master) {
        skirmish_hound_destroy(hound);
    } else if (!prey) {
        approach(self, skirmish_player_get_body_position(master), 0.5f);
    } else if (approach(self, skirmish_monster_get_body_position(prey), 0.5f) &&
               roll(&game->dice, BITE_TICKS) == 0) {
        must(skirmish_hound_set_bites(hound, skirmish_hound_get_bites(hound) + 1));
        if (add_hp(skirmish_monster_part_health(prey), -HOUND_BITE) == 0)
            slay(game, master, prey);
    }
}

/* ---- Players ---- */

static void note_footing(skirmish_player *player)
{
    ent_vec3 at = skirmish_player_get_body_position(player);
    must(skirmish_player_set_footing(player, (ent_vec2){at.x, at.z}));
}

/* A client may send any floats, and only their direction counts. */
static void on_walk(skirmish_player *self, const skirmish_player_cell_walk_args *args,
                    const ent_call *call)
{
    struct game *game = call->context;
    struct orders *orders = ent_entity_user(skirmish_player_entity(self));
    float length = hypotf(args->heading.x, args->heading.y);
    game->call_count++;
    if (!isnormal(length))
        return;
    orders->heading = (ent_vec2){args->heading.x / length, args->heading.y / length};
    orders->steps_left = WALK_STEPS;
}

/* A person's client takes the same step at once, as examples/web/hero.ts does. */
static void on_step(skirmish_player *self, const skirmish_player_cell_step_args *args,
                    const ent_call *call)
{
    struct game *game = call->context;
    struct orders *orders = ent_entity_user(call->entity);
    float length = hypotf(args->heading.x, args->heading.y);
    game->call_count++;
    if (!isnormal(length) || !orders->saved_steps)
        return;
    *orders = (struct orders){.saved_steps = orders->saved_steps - 1};
    ent_vec3 goal = place_of(call->entity);
    goal.x += 2 * REACH * args->heading.x / length;
    goal.z += 2 * REACH * args->heading.y / length;
    approach(call->entity, goal, 0.5f);
    note_footing(self);
}

static void on_drop(skirmish_player *self, const skirmish_inventory_base_drop_args *args,
                    const ent_call *call)
{
    const skirmish_list_of_stack *stacks = skirmish_player_get_inventory_stacks(self);
    ent_vec3 place = place_of(call->entity);
    place.z += 3 * GATHER_RANGE;
    if (args->index >= stacks->count)
        return;
    drop(call->context, place, &stacks->items[args->index]);
    must(skirmish_player_remove_inventory_stacks(self, args->index));
}

static void on_strike(skirmish_player *self, const skirmish_player_cell_strike_args *args,
                      const ent_call *call)
{
    struct game *game = call->context;
    struct orders *orders = ent_entity_user(skirmish_player_entity(self));
    game->call_count++;
    orders->foe = args->target;
}

/* A player sneaks up on its foe and fights until that falls, and otherwise walks as it was told. */
static void follow_orders(struct game *game, skirmish_player *player)
{
    ent_entity *self = skirmish_player_entity(player);
    struct orders *orders = ent_entity_user(self);
    skirmish_monster *foe = skirmish_monster_find(game->world, orders->foe);
    bool is_at_foe = foe && approach(self, skirmish_monster_get_body_position(foe), 0.4f);
    bool is_far = foe && distance(place_of(self), skirmish_monster_get_body_position(foe)) >
                             (float)GATHER_RANGE;
    must(skirmish_player_set_is_sneaking(player, is_far));
    orders->saved_steps += orders->saved_steps < MOST_SAVED_STEPS;
    if (is_at_foe) {
        strike(game, player, foe);
    } else if (!foe && orders->steps_left) {
        ent_vec3 at = place_of(self);
        at.x += 2 * REACH * orders->heading.x;
        at.z += 2 * REACH * orders->heading.y;
        approach(self, at, 0.4f);
        orders->steps_left--;
    }
}

/* A player gathers what lies at hand, and eats a herb when hurt. */
static void forage(skirmish_player *player)
{
    ent_entity *loot =
        nearest(skirmish_player_entity(player), &skirmish_pickup_entity_type, GATHER_RANGE);
    if (loot)
        pick_up(player, skirmish_pickup_from(loot));
    if (skirmish_player_get_health_hp(player) < 50 && add_goods(player, SKIRMISH_GOODS_HERB, -1))
        add_hp(skirmish_player_part_health(player), HERB_HP);
}

/* A player gets some breath back, and one who has fallen wakes at the camp. */
static void recover(struct game *game, skirmish_player *player)
{
    uint8_t stamina = skirmish_player_get_stamina(player);
    must(skirmish_player_set_stamina(player, stamina < 90 ? stamina + 10 : 100));
    if (skirmish_player_get_health_hp(player) > 0)
        return;
    add_hp(skirmish_player_part_health(player), SKIRMISH_MAX_HP);
    ent_vec3 place = somewhere_near(game, (ent_vec3){}, CAMP_RADIUS);
    must(skirmish_player_set_body_position(player, place));
}

skirmish_player *game_add_player(struct game *game, const char *name)
{
    ent_vec3 place = somewhere_near(game, (ent_vec3){}, CAMP_RADIUS);
    skirmish_player *player =
        skirmish_player_from(spawn(game, &skirmish_player_entity_type, place));
    must(skirmish_player_set_name(player, name));
    must(skirmish_player_set_login(player, name));
    return player;
}

void game_seat_player(struct game *game, skirmish_player *player, uint32_t number)
{
    ent_entity_set_user(skirmish_player_entity(player), &game->orders[number - 1]);
    must(skirmish_player_set_team(player, number % 2 ? SKIRMISH_TEAM_BLUE : SKIRMISH_TEAM_RED));
}

ent_status game_hand_over(skirmish_player *player, ent_witness *witness)
{
    ent_entity *self = skirmish_player_entity(player);
    skirmish_hound *hound = skirmish_hound_create(self->world);
    if (!hound)
        return ENT_ERR_MEMORY;
    must(skirmish_hound_set_master(hound, self->id));
    must(skirmish_hound_set_team(hound, skirmish_player_get_team(player)));
    must(skirmish_hound_set_body_position(hound, place_of(self)));
    ent_status status = ent_witness_set_owned(witness, self);
    return status ? status : ent_witness_add_owned(witness, skirmish_hound_entity(hound));
}

/* ---- The game ---- */

void game_init(struct game *game, uint64_t seed, ent_allocator allocator)
{
    static const skirmish_player_handlers handlers = {.cell_walk = on_walk,
                                                      .cell_strike = on_strike,
                                                      .cell_step = on_step,
                                                      .base_inventory_drop = on_drop};
    static const skirmish_chest_handlers chest_handlers = {.cell_open = on_open};
    static const skirmish_hound_handlers hound_handlers = {.cell_hunt = on_hunt};
    *game = (struct game){.dice = seed};
    game->world = ent_world_create(
        &(ent_world_def){.schema = &skirmish_schema, .allocator = allocator, .grid_size = 64});
    must(game->world ? skirmish_player_handle(game->world, &handlers, game) : ENT_ERR_MEMORY);
    must(skirmish_chest_handle(game->world, &chest_handlers, game));
    must(skirmish_hound_handle(game->world, &hound_handlers, game));
}

void game_add_monsters(struct game *game, int count)
{
    for (int i = 0; i < count; i++)
        add_monster(game, i == 0);
    for (int i = 0; i < count / MONSTERS_PER_CHEST; i++)
        add_chest(game);
}

void game_fini(struct game *game)
{
    ent_world_destroy(game->world);
}

void game_step(struct game *game)
{
    ent_world *world = game->world;
    for (skirmish_player *each = nullptr; (each = skirmish_player_next(world, each)) != nullptr;) {
        recover(game, each);
        forage(each);
        follow_orders(game, each);
        note_footing(each);
    }
    for (skirmish_monster *each = nullptr; (each = skirmish_monster_next(world, each)) != nullptr;)
        step_monster(game, each);
    for (skirmish_pickup *each = nullptr; (each = skirmish_pickup_next(world, each)) != nullptr;)
        step_pickup(each);
    for (skirmish_hound *each = nullptr; (each = skirmish_hound_next(world, each)) != nullptr;)
        step_hound(game, each);
    for (skirmish_chest *each = nullptr; (each = skirmish_chest_next(world, each)) != nullptr;)
        step_chest(game, each);
}
