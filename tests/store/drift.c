/* The schema that drifts: see drift.h. */
#include "drift.h"

#include "support/buffer.h"

#include <stdlib.h>

/* The first items, which hold the others. */
enum {
    PARENT,
    COMPONENT,
    CHILD,
    PREFAB, /* until it gains a field */
    STRUCT,
    ENUM,
    HOME_COUNT
};

enum {
    PLAIN,
    OPTIONAL,
    ARRAY,
    LIST,
    MAP,
    SHAPE_COUNT
};

/* Each number widens to the one `wider` places on. A struct's members stop short of the last two.
 */
static const struct {
    const char *name;
    uint32_t wider;
} bases[] = {{"u8", 1},  {"i16", 1}, {"i32", 2},   {"f32", 1},  {"f64", 0},   {"u16", 1},
             {"u32", 1}, {"u64", 0}, {"i8", 1},    {"i64", 0},  {"bool", 0},  {"vec3", 0},
             {"ref", 0}, {"str", 0}, {"bytes", 0}, {"Tint", 0}, {"Goods", 0}, {"Deed", 0}};

enum {
    NUMBER_COUNT = 10,
    STR = 13,
    BYTES,
    GOODS = 16
};

static uint32_t below(drift *schema, uint32_t limit)
{
    return ent_random_below(&schema->random, limit);
}

static void add(drift *schema, uint32_t home)
{
    if (schema->count == DRIFT_MOST_ITEMS)
        return;
    drift_item *item = &schema->items[schema->count];
    *item = (drift_item){.number = schema->count++, .home = home, .bound = 2};
    item->base = below(schema, home == STRUCT ? GOODS : COUNT_OF(bases) + 4);
    item->base = item->base < COUNT_OF(bases) ? item->base : GOODS;
    item->shape = below(schema, 2) ? PLAIN : below(schema, SHAPE_COUNT);
    item->audience = below(schema, 3);
}

void drift_start(drift *schema, uint64_t seed)
{
    *schema = (drift){.random.state = seed, .count = HOME_COUNT};
    for (uint32_t home = 0; home < HOME_COUNT; home++)
        schema->items[home].number = home;
    for (uint32_t i = 0; i < 3 * HOME_COUNT; i++) {
        if (i % HOME_COUNT != PREFAB)
            add(schema, i % HOME_COUNT);
    }
}

static drift_item *any_member(drift *schema)
{
    return &schema->items[HOME_COUNT + below(schema, schema->count - HOME_COUNT)];
}

void drift_edit(drift *schema)
{
    drift_item *item = any_member(schema), *other = any_member(schema), moved = *item;
    switch (below(schema, 10)) {
    case 0:
        add(schema, below(schema, HOME_COUNT));
        break;
    case 1:
        item->renames++;
        break;
    case 2:
        schema->items[below(schema, STRUCT)].renames++;
        break;
    case 3:
        item->base += bases[item->base].wider;
        item->bound++;
        break;
    case 4:
        item->shape += item->shape == PLAIN || item->shape == ARRAY;
        break;
    case 5:
        *item = *other;
        *other = moved;
        break;
    case 6:
        schema->items[CHILD + below(schema, 2)].is_removed = below(schema, 3) == 0;
        break;
    case 7:
        item->is_transient = below(schema, 3) == 0;
        break;
    default:
        item->is_removed = item->home != ENUM && !item->is_removed;
    }
}

void drift_edit_freely(drift *schema)
{
    drift_item *item = any_member(schema);
    switch (below(schema, 16)) {
    case 0:
        item->base = below(schema, GOODS);
        break;
    case 1:
        item->bound -= item->bound > 1;
        break;
    case 2:
        item->shape = below(schema, SHAPE_COUNT);
        break;
    case 3:
        item->is_removed = !item->is_removed;
        break;
    case 4:
        item->audience = below(schema, 3);
        break;
    case 5:
        item->range = below(schema, 3) * 50;
        break;
    case 6:
        item->is_unique = !item->is_unique;
        break;
    case 7:
        item->home = item->home < STRUCT ? below(schema, STRUCT) : item->home;
        break;
    default:
        drift_edit(schema);
    }
}

static void write_name(buffer *text, const drift_item *item)
{
    buffer_format(text, "n%u_%u", item->number, item->renames);
}

static void write_was(buffer *text, const drift_item *item)
{
    for (uint32_t i = 0; i < item->renames; i++)
        buffer_format(text, "%sn%u_%u", i ? ", " : " @was(", item->number, i);
    buffer_add(text, item->renames ? ")" : "");
}

static void write_type(buffer *text, const drift_item *item)
{
    static const char *const shapes[] = {"", "optional<", "array<", "list<", "map<Tint, "};
    buffer_format(text, ": %s%s", shapes[item->shape], bases[item->base].name);
    if (item->base == STR || item->base == BYTES)
        buffer_format(text, "<%u>", item->bound);
    if (item->shape >= ARRAY)
        buffer_format(text, ", %u", item->bound);
    buffer_add(text, item->shape ? ">" : "");
    if (item->range && item->shape == PLAIN && item->base < NUMBER_COUNT)
        buffer_format(text, " @range(0, %u)", item->range);
}

static void write_members(buffer *text, const drift *schema, uint32_t home)
{
    static const char *const audiences[] = {"", " @own_client", " @all_clients"};
    for (const drift_item *item = schema->items + HOME_COUNT; item < schema->items + schema->count;
         item++) {
        if (item->home != home || item->is_removed)
            continue;
        write_name(text, item);
        if (home != ENUM)
            write_type(text, item);
        if (home < STRUCT)
            buffer_format(text, "%s%s", audiences[item->audience],
                          item->is_transient ? "" : " @persistent");
        if (home < STRUCT && item->is_unique && !item->is_transient && item->shape <= OPTIONAL &&
            item->base < NUMBER_COUNT)
            buffer_add(text, " @unique");
        write_was(text, item);
        buffer_add(text, "\n");
    }
    buffer_add(text, "}\n");
}

static void write_owner(buffer *text, const drift *schema, uint32_t home)
{
    const drift_item *item = &schema->items[home];
    if (item->is_removed)
        return;
    buffer_add(text, home == COMPONENT ? "@component " : "@entity ");
    write_name(text, item);
    if (home >= CHILD)
        buffer_format(text, "(n%u_%u)", PARENT, schema->items[PARENT].renames);
    write_was(text, item);
    buffer_add(text, " {\n");
    if (home == PARENT)
        buffer_format(text, "n%u_%u\nn900_0: u8 @persistent\n", COMPONENT,
                      schema->items[COMPONENT].renames);
    write_members(text, schema, home);
}

const char *drift_text(const drift *schema, arena *memory)
{
    buffer text = {.memory = memory};
    buffer_add(&text, "@variant Deed { n901_0, n902_0: Goods, n903_0: Tint }\n");
    buffer_add(&text, "@enum Tint: u8 {\nn904_0\n");
    write_members(&text, schema, ENUM);
    buffer_add(&text, "@struct Goods {\nn905_0: u8\n");
    write_members(&text, schema, STRUCT);
    for (uint32_t home = 0; home < STRUCT; home++)
        write_owner(&text, schema, home);
    return buffer_text(&text);
}

uint32_t drift_number(const char *name)
{
    const char *dot = strchr(name, '.');
    return (uint32_t)strtoul((dot ? dot + 1 : name) + 1, nullptr, 10);
}
