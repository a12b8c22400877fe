/* Writes a case's scene for a contender in another language, as lines of JSON: a description, and
 * then for each round a heading and its ticks' steps. colyseus/scene.js says what they hold.
 *
 * A value is a row of parts: the numbers and texts that are in it. */
#include "bench.h"
#include "servers/cases.h"

#include <stdio.h>

enum {
    OWNER_LEVEL = 3
};

static bool is_container(const ent_type *type)
{
    return type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP;
}

static void describe_part(const ent_type *type)
{
    static const char *const kinds[] = {
        [ENT_KIND_BOOL] = "bool", [ENT_KIND_I16] = "i16",      [ENT_KIND_I32] = "i32",
        [ENT_KIND_U8] = "u8",     [ENT_KIND_U16] = "u16",      [ENT_KIND_U32] = "u32",
        [ENT_KIND_U64] = "u64",   [ENT_KIND_F32] = "f32",      [ENT_KIND_REF] = "ref",
        [ENT_KIND_STR] = "text",  [ENT_KIND_VARIANT] = nullptr};
    bool has_scalar = type->kind == ENT_KIND_ENUM || type->kind == ENT_KIND_VECTOR;
    const char *kind = kinds[has_scalar ? type->scalar : type->kind];
    if (!kind)
        die("a value of kind %u cannot be exported", type->kind);
    printf("{\"kind\":\"%s\",\"step\":%.17g", kind, type->step);
    if (type->step > 0 && type->flags & ENT_TYPE_RANGED)
        printf(",\"min\":%.17g,\"max\":%.17g", type->min.f, type->max.f);
    putchar('}');
}

static void write_part(const ent_type *type, const void *value, uint32_t lane)
{
    if (type->kind == ENT_KIND_STR) /* only letters */
        printf("\"%s\"", (const char *)value_content(type, value).data);
    else if (type->kind == ENT_KIND_BOOL)
        fputs(*(const bool *)value ? "true" : "false", stdout);
    else
        printf("%.17g", value_number(type, value, lane));
}

/* Describes the parts instead, if the value is NULL. */
static void write_parts(const ent_type *type, const char *value)
{
    uint32_t count = type->kind == ENT_KIND_VECTOR ? type->count : 1;
    if (type->kind == ENT_KIND_STRUCT)
        count = type->member_count;
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? "," : "", stdout);
        if (type->kind == ENT_KIND_STRUCT)
            write_parts(type->members[i].type, value ? value + type->members[i].offset : nullptr);
        else if (value)
            write_part(type, value, i);
        else
            describe_part(type);
    }
}

static bool has_bit(bit_list list, uint32_t bit)
{
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.bits[i] == bit)
            return true;
    }
    return false;
}

static void describe_field(const role *part, uint32_t bit)
{
    const ent_property *property = role_property(part, bit);
    const ent_type *type = property->type;
    const char *shape = "value";
    if (is_container(type)) {
        shape = type->kind == ENT_KIND_MAP ? "map" : "list";
        type = type->kind == ENT_KIND_MAP ? type->item->members[1].type : type->item;
    }
    int level = OWNER_LEVEL;
    for (int i = 0; i < part->type->level_count; i++)
        level = ent_mask_has(part->type->levels[i].mask, bit) ? i : level;
    bool is_constant = has_bit(part->filled, bit) && !has_bit(part->written, bit) &&
                       !has_bit(part->composites, bit);
    printf("%s{\"name\":\"%s\",\"shape\":\"%s\",\"level\":%d,", bit ? "," : "", property->name,
           shape, level);
    printf("\"isPosition\":%s,\"isConstant\":%s,\"parts\":[",
           bit == part->position ? "true" : "false", is_constant ? "true" : "false");
    write_parts(type, nullptr);
    fputs("]}", stdout);
}

static void describe(const scene *start, const char *name)
{
    const ent_level *levels = start->roles.items->type->levels;
    printf("{\"name\":\"%s\",\"slots\":%u,\"side\":%.9g,", name, start->slot_count, start->side);
    printf("\"leadTicks\":%d,", ROUND_LEAD_TICKS);
    printf("\"radii\":[%.9g,%.9g,%.9g],\"hysteresis\":%.9g,\"types\":[", levels[0].radius,
           levels[1].radius, VIEW_RADIUS, HYSTERESIS);
    for (uint32_t i = 0; i < start->roles.count; i++) {
        fputs(i ? ",[" : "[", stdout);
        for (uint32_t bit = 0; bit < start->roles.items[i].type->layout->property_count; bit++)
            describe_field(&start->roles.items[i], bit);
        putchar(']');
    }
    puts("]}");
}

/* Of a property; or with a key, of an item, which a map may no longer have. */
static void write_step(const member *subject, uint32_t slot, uint32_t bit, uint16_t key)
{
    ent_cursor at = ent_edit(subject->entity, bit);
    if (is_container(at.type))
        at = at.type->kind == ENT_KIND_MAP ? ent_edit_key(at, &key) : ent_edit_item(at, key);
    printf(",[\"%s\",%u,%u,%u", at.value ? "set" : "remove", slot, bit, key);
    if (at.value) {
        putchar(',');
        write_parts(at.type, at.value);
    }
    putchar(']');
}

static void write_spawn(const member *born, const operation *spawn)
{
    printf(",[\"spawn\",%u,%u,%lu]", spawn->slot, spawn->index, (unsigned long)born->entity->id);
    for (uint32_t bit = 0; bit < born->role->type->layout->property_count; bit++) {
        ent_cursor at = ent_edit(born->entity, bit);
        if (!is_container(at.type)) {
            write_step(born, spawn->slot, bit, 0);
            continue;
        }
        ent_list items = value_items(at.type, at.value);
        for (uint32_t i = 0; i < items.count; i++) {
            uint16_t key = (uint16_t)i;
            if (at.type->kind == ENT_KIND_MAP)
                memcpy(&key, value_item(at.type, items, i), sizeof key);
            write_step(born, spawn->slot, bit, key);
        }
    }
}

static void write_operation(const member *subject, const operation *write)
{
    const role *part = subject->role;
    if (write->kind == OP_SPAWN) {
        write_spawn(subject, write);
    } else if (write->kind == OP_MOVE) {
        write_step(subject, write->slot, part->position, 0);
        for (uint32_t i = 0; i < part->turned.count; i++)
            write_step(subject, write->slot, part->turned.bits[i], 0);
    } else if (write->kind == OP_EDIT_BUFFS) {
        write_step(subject, write->slot, part->buffs, edited_buff(write));
    } else if (write->kind == OP_EDIT_BAG) {
        write_step(subject, write->slot, part->bag, (uint16_t)edited_bag_slot(write));
    } else {
        write_step(subject, write->slot, write->index, 0);
    }
}

/* The only requests of these cases are joins. */
static void write_tick(cast *truth, const scene_tick *tick)
{
    fputs("[[", stdout);
    for (size_t i = 0; i < tick->requests.count; i++)
        printf("%s%u", i ? "," : "", tick->requests.items[i].slot);
    putchar(']');
    for (size_t i = 0; i < tick->writes.count; i++) {
        const operation *write = &tick->writes.items[i];
        cast_apply(truth, write);
        write_operation(&truth->members[write->slot], write);
    }
    puts("]");
    require_ok(ent_world_tick(truth->world), "tick");
}

void run_export(const bench *self)
{
    match_def def = case_named(self->only ? self->only : "plain");
    def.scene.timed_ticks = self->ticks;
    scene *source = scene_create(&def.scene);
    cast truth = cast_create(source, (ent_world_def){});
    describe(source, def.name);
    for (uint32_t round = 0; round < def.early_rounds + 1 + self->rounds; round++) {
        scene_make_round(source);
        const char *use = round <= def.early_rounds ? "warming" : "timed";
        if (source->tick_count <= def.scene.opening_ticks)
            use = "opening";
        printf("{\"ticks\":%u,\"use\":\"%s\"}\n", source->round_ticks, use);
        for (size_t i = 0; i < source->round_ticks; i++)
            write_tick(&truth, &source->ticks[i]);
    }
    cast_destroy(&truth);
    scene_destroy(source);
}
