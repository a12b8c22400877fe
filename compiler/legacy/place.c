/* Detail levels and Volatile. Every entity ends with a table that has each level that its fields
 * name, and with at most one position among it and its ancestors. */
#include "legacy/tree.h"

#include "support/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The radius of a level that the engine does not limit, and the largest that is read. */
#define UNLIMITED 1e6
#define MAX_DISTANCE 1e30
#define BIGWORLD_HYSTERESIS 10
#define BIGWORLD_AOI_RADIUS 500

static const char *const kbengine_levels[] = {"NEAR", "MEDIUM", "FAR"};

/* `node` is NULL if the level at `where` lacks the tag. */
static double read_distance(legacy_tree *tree, xml_node *node, span where)
{
    char *end;
    const char *text = xml_text(node);
    double distance = strtod(text, &end);
    bool fits = distance >= 0 && distance <= MAX_DISTANCE;
    if (!*text || (*end && strcmp(end, "f") != 0) || !fits)
        report_warning(&tree->log, node ? node->text_where : where,
                       "%s is missing or malformed, and reads as %g",
                       node && strcmp(node->name, "AppealRadius") == 0 ? "the radius"
                                                                       : "a level's distance",
                       fits ? distance : 0);
    return fits ? distance : 0;
}

static void read_kbengine_levels(legacy_tree *tree, legacy_unit *unit, xml_node *block)
{
    for (size_t i = 0; i < COUNT_OF(kbengine_levels); i++) {
        if (!xml_peek(block, kbengine_levels[i])) {
            if (xml_count(block))
                report_missing(&tree->log, block->where, "<DetailLevels> has no <%s>",
                               kbengine_levels[i]);
            xml_skip(block);
            return;
        }
    }
    double start = 0;
    for (size_t i = 0; i < COUNT_OF(kbengine_levels); i++) {
        xml_node *node = xml_child(block, kbengine_levels[i]);
        legacy_level level = {.name = kbengine_levels[i], .where = node->where};
        level.radius = start + read_distance(tree, xml_child(node, "radius"), level.where);
        level.hysteresis = read_distance(tree, xml_child(node, "hyst"), level.where);
        start = level.radius + level.hysteresis;
        VEC_PUSH(tree->memory, unit->own_levels, level);
    }
    report_warning(&tree->log, block->where,
                   "KBEngine's radii accumulate, so the schema holds their totals");
}

static void read_bigworld_levels(legacy_tree *tree, legacy_unit *unit, xml_node *block)
{
    for (size_t i = 0; i < xml_count(block); i++) {
        xml_node *node = xml_item(block, i), *hysteresis = xml_child(node, "hyst");
        const char *label = xml_text(xml_child(node, "label"));
        legacy_level level = {.radius = read_distance(tree, node, node->where),
                              .where = node->where};
        level.name = *label ? legacy_identifier(tree, label, node->where)
                            : arena_format(tree->memory, "level%zu", i + 1);
        level.hysteresis = *xml_text(hysteresis) ? read_distance(tree, hysteresis, level.where)
                                                 : BIGWORLD_HYSTERESIS;
        VEC_PUSH(tree->memory, unit->own_levels, level);
    }
}

static bool is_volatile(legacy_tree *tree, xml_node *node)
{
    if (!*xml_text(node))
        return node != nullptr;
    if (strtod(node->text, nullptr) <= 0)
        return false;
    report_warning(&tree->log, node->where, "%s",
                   tree->dialect == LEGACY_KBENGINE
                       ? "KBEngine reads a number in <Volatile> only as on, not as a distance"
                       : "a distance in <Volatile> has no equivalent: it is sent at any distance");
    return true;
}

static legacy_motion read_volatile(legacy_tree *tree, xml_node *block)
{
    static const char *const parts[] = {"position", "yaw", "pitch", "roll"};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        count += is_volatile(tree, xml_child(block, parts[i]));
    if (count && count < COUNT_OF(parts))
        report_warning(&tree->log, block->where,
                       "what <Volatile> leaves out is sent too: position and direction go whole");
    return count ? LEGACY_VOLATILE : LEGACY_FIXED;
}

static const double *read_appeal(legacy_tree *tree, xml_node *node)
{
    if (!node)
        return nullptr;
    double *radius = ARENA_NEW(tree->memory, double);
    *radius = read_distance(tree, node, node->where);
    if (*radius > 0)
        report_warning(&tree->log, node->where,
                       "<AppealRadius> adds to each client's radius, so @view adds it to "
                       "BigWorld's default of %d",
                       BIGWORLD_AOI_RADIUS);
    return radius;
}

void legacy_read_placement(legacy_tree *tree, legacy_unit *unit)
{
    bool is_bigworld = tree->dialect == LEGACY_BIGWORLD;
    if (unit->role == LEGACY_COMPONENT)
        return;
    if (is_bigworld)
        read_bigworld_levels(tree, unit, xml_child(unit->root, "LoDLevels"));
    else
        read_kbengine_levels(tree, unit, xml_child(unit->root, "DetailLevels"));
    if (is_bigworld)
        unit->own_appeal = read_appeal(tree, xml_child(unit->root, "AppealRadius"));
    bool reads_volatile = is_bigworld || unit->role == LEGACY_ENTITY;
    xml_node *block = reads_volatile ? xml_child(unit->root, "Volatile") : nullptr;
    if (block)
        unit->own_motion = read_volatile(tree, block);
    if (block && unit->role == LEGACY_ENTITY)
        xml_take_comments(tree->memory, block, &unit->motion_comments);
}

/* ---- Tables ---- */

static bool has_level(const legacy_levels *levels, const char *name)
{
    for (size_t i = 0; i < levels->count; i++)
        if (strcmp(levels->items[i].name, name) == 0)
            return true;
    return false;
}

static void sort_levels(legacy_tree *tree, legacy_levels *levels)
{
    legacy_level *items = levels->items;
    for (size_t i = 1; i < levels->count; i++) {
        for (size_t j = i; j > 0 && items[j].radius < items[j - 1].radius; j--) {
            legacy_level nearer = items[j];
            items[j] = items[j - 1];
            items[j - 1] = nearer;
        }
    }
    for (size_t i = 0; i < levels->count; i++) {
        double inner = i ? items[i - 1].radius : 0;
        if ((float)items[i].radius > (float)inner)
            continue;
        items[i].radius = inner + (inner < 1000 ? 0.01 : inner / 1000);
        report_warning(&tree->log, items[i].where,
                       "a level must reach beyond the one within it, so its radius grows a little");
    }
}

static void add_unlimited(legacy_tree *tree, legacy_levels *levels, const char *name)
{
    double last = levels->count ? levels->items[levels->count - 1].radius : 0;
    legacy_level level = {.name = name, .radius = last < UNLIMITED ? UNLIMITED : 2 * last};
    if (!has_level(levels, name) && levels->count <= ENT_MAX_LEVELS)
        VEC_PUSH(tree->memory, *levels, level);
}

/* Adds the levels that the entity lacks, and that a field names for another entity's sake. */
static void complete_levels(legacy_tree *tree, legacy_unit *entity, const legacy_members *held)
{
    for (size_t i = 0; i < held->count; i++) {
        const legacy_member *member = held->items[i];
        if (!member->detail || has_level(&entity->levels, member->detail))
            continue;
        if (member->detail_where.file)
            report_warning(&tree->log, member->detail_where,
                           "an entity with this property has no such level, so there it is seen "
                           "at any distance");
        if (member->detail_is_defined && tree->dialect == LEGACY_BIGWORLD)
            add_unlimited(tree, &entity->levels, member->detail);
        else if (member->detail_is_defined)
            for (size_t j = 0; j < COUNT_OF(kbengine_levels); j++)
                add_unlimited(tree, &entity->levels, kbengine_levels[j]);
    }
}

/* Entities with equal levels share a table, named after the first. */
static void choose_table(legacy_tree *tree, legacy_unit *entity, map *tables)
{
    const legacy_levels *levels = &entity->levels;
    buffer key = {.memory = tree->memory};
    for (size_t i = 0; i < levels->count; i++)
        buffer_format(&key, "%s %a %a;", levels->items[i].name, levels->items[i].radius,
                      levels->items[i].hysteresis);
    entity->table = map_get(tables, buffer_text(&key));
    if (entity->table || !levels->count)
        return;
    legacy_table *table = ARENA_NEW(tree->memory, legacy_table);
    *table = (legacy_table){.where = levels->items[0].where, .levels = *levels};
    const char *owner = table->where.file ? entity->name : "Unlimited";
    table->name =
        legacy_claim(tree, arena_format(tree->memory, "%sLevels", owner), "Table", table->where);
    map_add(tables, buffer_text(&key), table);
    VEC_PUSH(tree->memory, tree->tables, table);
    entity->table = table;
}

/* ---- Positions ---- */

/* What KBEngine decides by an attribute in entities.xml, or else by a script: 1, 0, or -1 if the
 * tree does not say. */
static int has_part(legacy_tree *tree, const legacy_unit *entity, const char *attribute,
                    const char *folder)
{
    const char *said = xml_attribute(entity->listing, attribute);
    if (said)
        return strcasecmp(said, "true") == 0;
    const char *scripts = folders_folder(&tree->disk, tree->disk.scripts, folder);
    if (!scripts || !entity->listing)
        return -1;
    const char *stem = path_stem(tree->memory, entity->where.file->path);
    const char *script = arena_format(tree->memory, "%s.py", stem);
    return folders_file(&tree->disk, scripts, script) != nullptr;
}

static bool is_seen_by_others(const legacy_members *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (held->items[i]->type && (held->items[i]->flags & ENT_PROPERTY_OTHERS))
            return true;
    return false;
}

static bool has_cell_member(const legacy_members *held)
{
    for (size_t i = 0; i < held->count; i++) {
        const legacy_member *member = held->items[i];
        if (member->type ? !(member->flags & ENT_PROPERTY_BASE) : member->side == ENT_SIDE_CELL)
            return true;
    }
    return false;
}

static legacy_motion motion_of(legacy_tree *tree, const legacy_unit *entity,
                               const legacy_members *held)
{
    legacy_motion motion = entity->motion;
    int has_cell = has_cell_member(held) ? 1 : has_part(tree, entity, "hasCell", "cell");
    if (motion == LEGACY_UNPLACED && has_cell < 0 && entity->listing)
        report_warning(&tree->log, entity->listing->where,
                       "there is no 'cell' folder of scripts to say whether this entity has a cell "
                       "part, so it is taken to have none, and no position of its own");
    if (motion == LEGACY_UNPLACED && has_cell == 1)
        motion = tree->dialect == LEGACY_KBENGINE ? LEGACY_VOLATILE : LEGACY_FIXED;
    bool is_hidden = entity->is_server_only || !entity->listing;
    if (motion != LEGACY_UNPLACED && is_hidden && !is_seen_by_others(held))
        return LEGACY_SERVER_PLACED;
    return motion;
}

static void choose_transform(legacy_tree *tree, legacy_unit *entity, const legacy_members *held)
{
    static const char *const names[] = {nullptr, "ServerTransform", "FixedTransform", "Transform"};
    if (entity->parent && entity->parent->held_motion != LEGACY_UNPLACED)
        entity->held_motion = entity->parent->held_motion;
    else if (entity->motion != LEGACY_UNPLACED)
        entity->held_motion = entity->needed_motion;
    legacy_motion motion = entity->held_motion;
    legacy_unit *transform = &tree->transforms[motion];
    if (motion != LEGACY_UNPLACED && !transform->name) {
        /* The root's `<`: a place of its own, by which to mark a clash of its name. */
        transform->where = (span){entity->where.file, entity->where.start - 1, entity->where.end};
        transform->name = legacy_claim(tree, names[motion], "Component", transform->where);
    }
    if (entity->is_server_only && (motion > LEGACY_SERVER_PLACED || is_seen_by_others(held)))
        report_warning(&tree->log, entity->listing ? entity->listing->where : entity->where,
                       "the engine keeps this entity from clients, but it has fields that they "
                       "may see, so entdef will send it");
}

typedef struct placed {
    legacy_unit *entity;
    legacy_members held;
} placed;

/* What depends on one entity alone. */
static void survey(legacy_tree *tree, const placed *each, bool clients_are_marked)
{
    legacy_unit *entity = each->entity;
    int has_client = has_part(tree, entity, "hasClient", "client");
    bool asks_scripts =
        tree->dialect == LEGACY_KBENGINE && entity->listing && !entity->is_server_only;
    if (asks_scripts)
        entity->is_server_only = has_client == 0 || (has_client < 0 && clients_are_marked);
    entity->motion = motion_of(tree, entity, &each->held);
    if (asks_scripts && has_client < 0 && entity->motion != LEGACY_UNPLACED &&
        !is_seen_by_others(&each->held))
        report_warning(&tree->log, entity->listing->where,
                       "there is no 'client' folder of scripts to say whether clients see this "
                       "entity, so its position is %s them",
                       entity->is_server_only ? "kept from" : "sent to");
    for (legacy_unit *up = entity; up && up->needed_motion < entity->motion; up = up->parent)
        up->needed_motion = entity->motion;
    for (size_t i = 0; i < each->held.count; i++) {
        legacy_member *member = each->held.items[i];
        member->detail_is_defined |= member->detail && has_level(&entity->levels, member->detail);
    }
}

void legacy_place(legacy_tree *tree)
{
    VEC(placed) all = {};
    bool clients_are_marked = false;
    for (size_t i = 0; i < tree->units.count; i++) {
        legacy_unit *unit = tree->units.items[i];
        const char *has_client = xml_attribute(unit->listing, "hasClient");
        clients_are_marked |= has_client && strcasecmp(has_client, "true") == 0;
        if (unit->role == LEGACY_ENTITY)
            VEC_PUSH(tree->memory, all, (placed){unit, legacy_held_members(tree, unit)});
    }
    for (size_t i = 0; i < all.count; i++)
        survey(tree, &all.items[i], clients_are_marked);
    map tables = {.memory = tree->memory};
    for (size_t i = 0; i < all.count; i++) {
        legacy_unit *entity = all.items[i].entity;
        sort_levels(tree, &entity->levels);
        complete_levels(tree, entity, &all.items[i].held);
        choose_table(tree, entity, &tables);
        choose_transform(tree, entity, &all.items[i].held);
        if (entity->appeal && *entity->appeal > 0 && entity->held_motion != LEGACY_UNPLACED)
            entity->view = BIGWORLD_AOI_RADIUS + *entity->appeal;
    }
}
