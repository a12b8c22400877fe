/* Carries out a scene's writes through entdef's reflection. */
#include "cast.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>

#define TURN 6.283185307179586

/* Room for any number or vector. */
typedef union number {
    double wide;
    float lanes[16];
} number;

cast cast_create(const scene *source, ent_world_def def)
{
    def.schema = source->def.roles.schema;
    return (cast){source, present(ent_world_create(&def)),
                  allocate(source->slot_count, sizeof(member)), .room = scratch_create()};
}

void cast_destroy(cast *self)
{
    ent_world_destroy(self->world);
    free(self->members);
    scratch_destroy(&self->room);
}

const member *cast_find(const cast *self, ent_id id)
{
    const ent_entity *entity = ent_world_find(self->world, id);
    return entity ? ent_entity_user(entity) : nullptr;
}

/* A quat turns about the vertical. Anything else has the heading in its last number, spread over
 * its range or in radians. */
static number facing(const ent_type *type, uint32_t heading)
{
    number value = {.lanes = {}};
    uint32_t last = type->kind == ENT_KIND_VECTOR ? type->count - 1 : 0;
    double least, greatest, angle = TURN * heading / (double)STEPS_PER_TURN;
    for (uint32_t lane = 0; lane < last; lane++)
        value_store_number(type, &value, lane, 0);
    value_limits(type, &least, &greatest);
    if (last && strcmp(type->name, "quat") == 0) {
        value_store_number(type, &value, 1, sin(angle / 2));
        value_store_number(type, &value, 3, cos(angle / 2));
    } else if (type->flags & ENT_TYPE_RANGED && isfinite(greatest - least)) {
        double along = (greatest - least) * heading / (STEPS_PER_TURN - 1);
        value_store_number(type, &value, last, least + along);
    } else {
        value_store_number(type, &value, last, angle);
    }
    return value;
}

static void move(const cast *self, const member *mover, const operation *write)
{
    ent_cursor at = ent_edit(mover->entity, mover->role->position);
    float origin = self->scene->origin, scale = self->scene->scale;
    bool is_upright = role_property(mover->role, mover->role->position)->flags & ENT_PROPERTY_XY;
    uint32_t across = is_upright ? 1 : at.type->count - 1;
    number position;
    value_store_number(at.type, &position, 0, origin + scale * write->at.x);
    for (uint32_t lane = 1; lane < at.type->count; lane++)
        value_store_number(at.type, &position, lane,
                           lane == across ? origin + scale * write->at.z : 0);
    require_ok(ent_set(at, &position), "move");
    for (uint32_t i = 0; i < mover->role->turned.count; i++) {
        at = ent_edit(mover->entity, mover->role->turned.bits[i]);
        number turned = facing(at.type, write->heading);
        require_ok(ent_set(at, &turned), "turn");
    }
}

static void set(cast *self, ent_cursor at, uint64_t seed, const void *old)
{
    require_ok(at.status, "find a value");
    require_ok(ent_set(at, value_make(&self->room, at.type, seed, old)), "write");
}

static void fill_bag(cast *self, ent_cursor bag, const operation *write)
{
    for (uint32_t i = 0; i < BAG_SLOTS; i++) {
        uint64_t seed = spawn_seed(write, ENT_MAX_PROPERTIES + i);
        require_ok(ent_list_push(bag, value_make(&self->room, bag.type->item, seed, nullptr)),
                   "push");
    }
}

static void put_buff(cast *self, ent_cursor buffs, uint16_t key, uint64_t seed)
{
    const void *old = ent_map_find(buffs.type, buffs.value, &key);
    const void *buff = value_make(&self->room, buffs.type->item->members[1].type, seed, old);
    require_ok(ent_map_put(buffs, &key, buff), "put an entry");
}

/* To any team but its present one. */
static void change_team(const member *subject, uint32_t seed)
{
    ent_cursor at = ent_edit(subject->entity, subject->role->team);
    uint32_t old = *(const uint8_t *)at.value, choices = TEAM_COUNT - (old != 0);
    uint8_t team = (uint8_t)(1 + (old + seed % choices) % TEAM_COUNT);
    require_ok(ent_set(at, &team), "change a team");
}

static void spawn(cast *self, member *born, const operation *write)
{
    if (born->entity)
        require_ok(ent_entity_destroy(born->entity), "destroy an entity");
    const role *part = born->role = &self->scene->roles.items[write->index];
    if (self->next_id)
        require_ok(ent_entity_restore(self->world, part->type, self->next_id, &born->entity),
                   "spawn");
    else
        born->entity = present(ent_entity_prepare(self->world, part->type));
    ent_entity_activate(born->entity);
    ent_entity_set_user(born->entity, born);
    for (uint32_t i = 0; i < part->filled.count; i++) {
        uint32_t bit = part->filled.bits[i];
        set(self, ent_edit(born->entity, bit), spawn_seed(write, bit), nullptr);
    }
    for (uint16_t key = 0; key < BUFF_KEYS && part->buffs != NO_BIT; key++) {
        if (write->seed >> key & 1)
            put_buff(self, ent_edit(born->entity, part->buffs), key, write->seed + key);
    }
    if (part->bag != NO_BIT && scene_is_owned(self->scene, write->slot))
        fill_bag(self, ent_edit(born->entity, part->bag), write);
    if (part->team != NO_BIT)
        change_team(born, write->seed);
    move(self, born, write);
}

/* A game writes a value that can grow one part at a time, and any other whole. */
static ent_cursor part_to_write(ent_cursor at, uint64_t seed)
{
    for (rng random = {~seed}; at.type->flags & ENT_TYPE_POOLED;) {
        uint8_t kind = at.type->kind;
        bool has_items = kind == ENT_KIND_ARRAY || kind == ENT_KIND_LIST || kind == ENT_KIND_MAP;
        uint32_t item_count = has_items ? value_items(at.type, at.value).count : 0;
        if (item_count)
            at = ent_edit_item(at, rng_below(&random, item_count));
        else if (kind == ENT_KIND_STRUCT)
            at = ent_edit_member(at, rng_below(&random, at.type->member_count));
        else
            break;
    }
    return at;
}

/* Of the edits that find their buff, half remove it. */
static void edit_buffs(cast *self, ent_cursor buffs, const operation *edit)
{
    uint16_t key = edited_buff(edit);
    if (edit->seed >> 31 && ent_map_find(buffs.type, buffs.value, &key))
        require_ok(ent_map_remove(buffs, &key), "remove an entry");
    else
        put_buff(self, buffs, key, edit->seed);
}

void cast_apply(cast *self, const operation *write)
{
    member *subject = &self->members[write->slot];
    ent_cursor at;
    switch (write->kind) {
    case OP_SPAWN:
        spawn(self, subject, write);
        break;
    case OP_MOVE:
        move(self, subject, write);
        break;
    case OP_WRITE:
        at = part_to_write(ent_edit(subject->entity, write->index), write->seed);
        set(self, at, write->seed, at.value);
        break;
    case OP_EDIT_BUFFS:
        edit_buffs(self, ent_edit(subject->entity, subject->role->buffs), write);
        break;
    case OP_EDIT_BAG:
        at = ent_edit_item(ent_edit(subject->entity, subject->role->bag), edited_bag_slot(write));
        set(self, at, write->seed, at.value);
        break;
    case OP_CHANGE_TEAM:
        change_team(subject, write->seed);
        break;
    default:
        die("operation %u is not a write", write->kind);
    }
}

void cast_apply_all(cast *self, const scene_tick *tick)
{
    for (size_t i = 0; i < tick->writes.count; i++)
        cast_apply(self, &tick->writes.items[i]);
}
