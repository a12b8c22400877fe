/* Loads entities.xml and every file that it leads to, and links them. Nothing here depends on the
 * dialect, and the links that it leaves have no cycle. */
#include "legacy/tree.h"

#include "support/files.h"

#include <string.h>
#include <strings.h>

#define MAX_HEIGHT 64

static const char *const role_names[] = {"entity", "interface", "component"};

static legacy_unit *load_unit(legacy_tree *tree, legacy_role role, const char *name, span where,
                              uint32_t depth);

static xml_node *load_file(legacy_tree *tree, const char *path)
{
    xml_node *root = path ? xml_load(&tree->log, path) : nullptr;
    if (root)
        VEC_PUSH(tree->memory, tree->files, root);
    return root;
}

static const char *bigworld_components(legacy_tree *tree)
{
    const char *found = folders_folder(&tree->disk, tree->disk.scripts, "component_defs");
    return found ? found : folders_folder(&tree->disk, tree->disk.definitions, "../component_defs");
}

static const char *find_unit(legacy_tree *tree, legacy_role role, const char *name)
{
    static const char *const prefixes[] = {"", "interfaces/", "components/"};
    folders *disk = &tree->disk;
    const char *file = arena_format(tree->memory, "%s%s.def", prefixes[role], name);
    const char *path = folders_file(disk, disk->definitions, file);
    if (!path && role == LEGACY_COMPONENT)
        path = folders_file(disk, bigworld_components(tree), file + strlen(prefixes[role]));
    if (!path && role == LEGACY_INTERFACE)
        path = folders_file(disk, bigworld_components(tree), file);
    return path;
}

static void report_no_file(legacy_tree *tree, legacy_role role, const char *name, span where)
{
    const char *folder = role == LEGACY_ENTITY ? "" : "interfaces/";
    if (role == LEGACY_COMPONENT)
        folder = bigworld_components(tree) ? "component_defs/" : "components/";
    report_missing(&tree->log, where, "missing %s '%s': there is no %s%s.def", role_names[role],
                   name, folder, name);
}

/* Loads what `holder` names at `where`. NULL if that was reported. */
static legacy_unit *follow(legacy_tree *tree, legacy_unit *holder, legacy_role role,
                           const char *name, span where, uint32_t depth)
{
    legacy_unit *unit = load_unit(tree, role, name, where, depth + 1);
    if (unit && !unit->height) {
        report_error(&tree->log, where, "cycle: %s '%s' leads back to itself through '%s'",
                     role_names[role], unit->name, holder->name);
        return nullptr;
    }
    if (unit && unit->height >= MAX_HEIGHT) {
        report_error(&tree->log, where, "inheritance is over the limit of 64 levels");
        return nullptr;
    }
    return unit;
}

static void add_link(legacy_tree *tree, legacy_links *links, legacy_link link)
{
    if (!link.unit)
        return;
    xml_take_comments(tree->memory, link.node, &link.above);
    VEC_PUSH(tree->memory, *links, link);
}

static void load_interfaces(legacy_tree *tree, legacy_unit *unit, xml_node *list, uint32_t depth)
{
    for (size_t i = 0; i < xml_count(list); i++) {
        xml_node *item = list->children.items[i];
        bool is_known_tag = !strcasecmp(item->name, "Interface") || !strcasecmp(item->name, "Type");
        if (!is_known_tag && (strcmp(list->name, "Interfaces") == 0 || !*item->text))
            continue;
        const char *name = xml_text(xml_item(list, i));
        if (!*name)
            continue;
        legacy_link link = {.where = item->text_where, .node = item};
        link.unit = follow(tree, unit, LEGACY_INTERFACE, name, link.where, depth);
        add_link(tree, &unit->interfaces, link);
    }
}

/* KBEngine writes <slot><Type>X</Type></slot>, and BigWorld <X/>. */
static void load_components(legacy_tree *tree, legacy_unit *unit, xml_node *list, uint32_t depth)
{
    for (size_t i = 0; i < xml_count(list); i++) {
        xml_node *item = xml_item(list, i), *type = xml_child(item, "Type");
        xml_node *naming = type ? type : item;
        const char *name = *xml_text(naming) ? naming->text : item->name;
        legacy_link link = {.where = item->where, .node = item};
        link.slot = type ? legacy_identifier(tree, item->name, item->where) : nullptr;
        link.unit = follow(tree, unit, LEGACY_COMPONENT, name, naming->text_where, depth);
        add_link(tree, &unit->components, link);
    }
}

static uint32_t height_above(const legacy_links *links, uint32_t height)
{
    for (size_t i = 0; i < links->count; i++)
        if (links->items[i].unit->height >= height)
            height = links->items[i].unit->height + 1;
    return height;
}

static void load_links(legacy_tree *tree, legacy_unit *unit, uint32_t depth)
{
    xml_node *parent = unit->role == LEGACY_INTERFACE ? nullptr : xml_child(unit->root, "Parent");
    if (parent && *xml_text(parent))
        unit->parent = follow(tree, unit, unit->role, parent->text, parent->text_where, depth);
    load_interfaces(tree, unit, xml_child(unit->root, "Implements"), depth);
    load_interfaces(tree, unit, xml_child(unit->root, "Interfaces"), depth);
    if (unit->role != LEGACY_COMPONENT)
        load_components(tree, unit, xml_child(unit->root, "Components"), depth);
    uint32_t height = unit->parent ? unit->parent->height + 1 : 1;
    unit->height = height_above(&unit->components, height_above(&unit->interfaces, height));
}

static legacy_unit *known_unit(legacy_tree *tree, legacy_role role, const char *path)
{
    const char *resolved = path ? path_resolve(tree->memory, path) : nullptr;
    return resolved ? map_get(&tree->units_by_path[role], resolved) : nullptr;
}

static legacy_unit *load_unit(legacy_tree *tree, legacy_role role, const char *name, span where,
                              uint32_t depth)
{
    const char *path = find_unit(tree, role, name);
    const char *resolved = path ? path_resolve(tree->memory, path) : nullptr;
    if (!resolved) {
        report_no_file(tree, role, name, where);
        return nullptr;
    }
    legacy_unit *unit = map_get(&tree->units_by_path[role], resolved);
    if (unit)
        return unit->root ? unit : nullptr;
    if (depth >= MAX_HEIGHT) {
        report_error(&tree->log, where, "inheritance is over the limit of 64 levels");
        return nullptr;
    }
    unit = ARENA_NEW(tree->memory, legacy_unit);
    *unit = (legacy_unit){.role = role, .name = name, .root = load_file(tree, path)};
    map_add(&tree->units_by_path[role], resolved, unit);
    if (!unit->root)
        return nullptr;
    for (const char *c = name; *c; c++)
        if (*c == '/' || *c == '\\')
            unit->name = c + 1;
    unit->where = unit->root->where;
    unit->is_server_only = xml_child(unit->root, "ServerOnly") != nullptr;
    load_links(tree, unit, depth);
    VEC_PUSH(tree->memory, tree->units, unit);
    return unit;
}

static void load_listed(legacy_tree *tree, xml_node *item, bool is_server_only)
{
    legacy_unit *unit = load_unit(tree, LEGACY_ENTITY, item->name, item->where, 0);
    if (unit && unit->listing) {
        report_warning(&tree->log, item->where, "the entity is listed twice, and imported once");
    } else if (unit) {
        unit->listing = item;
        unit->name = item->name;
        unit->is_server_only |= is_server_only;
        xml_take_comments(tree->memory, item, &unit->above);
    }
}

static bool is_group(const xml_node *item)
{
    return !strcmp(item->name, "ServerOnlyEntities") || !strcmp(item->name, "ClientServerEntities");
}

static size_t listed_count(const xml_node *root)
{
    size_t count = 0;
    for (size_t i = 0; i < xml_count(root); i++)
        count += is_group(root->children.items[i]) ? xml_count(root->children.items[i]) : 1;
    return count;
}

static void load_entity_list(legacy_tree *tree, xml_node *root)
{
    if (listed_count(root) > ENT_MAX_ENTITY_TYPES) {
        report_error(&tree->log, root->where, "the list passes the limit of %d entity types",
                     ENT_MAX_ENTITY_TYPES);
        return;
    }
    xml_move_comments(tree->memory, &root->above, &tree->above);
    for (size_t i = 0; i < xml_count(root); i++) {
        xml_node *item = xml_item(root, i);
        bool is_server_only = strcmp(item->name, "ServerOnlyEntities") == 0;
        if (!is_group(item)) {
            if (strchr(item->name, ':'))
                item->is_read = false;
            else
                load_listed(tree, item, false);
            continue;
        }
        for (size_t j = 0; j < xml_count(item); j++)
            load_listed(tree, xml_item(item, j), is_server_only);
    }
    xml_take_comments(tree->memory, root, &tree->above);
}

static void load_entities(legacy_tree *tree)
{
    const char *path = folders_file(&tree->disk, tree->disk.scripts, "entities.xml");
    if (path) {
        xml_node *root = load_file(tree, path);
        if (root)
            load_entity_list(tree, root);
        return;
    }
    report_missing(&tree->log, (span){}, "missing entity list: there is no %s",
                   path_join(tree->memory, tree->disk.scripts, "entities.xml"));
    text_list files = folders_definitions(&tree->disk, tree->disk.definitions);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = path_stem(tree->memory, files.items[i]);
        legacy_unit *unit = load_unit(tree, LEGACY_ENTITY, name, (span){}, 0);
        if (unit)
            unit->listing = unit->root;
    }
}

static void attach_to(legacy_tree *tree, legacy_unit *component, const char *name, span where)
{
    legacy_unit *entity = known_unit(tree, LEGACY_ENTITY, find_unit(tree, LEGACY_ENTITY, name));
    if (entity)
        VEC_PUSH(tree->memory, entity->components,
                 (legacy_link){.unit = component, .where = where, .is_attached = true});
    else
        report_warning(&tree->log, where, "<ofEntity> names '%s', which is not imported", name);
}

/* Wargaming's components say for themselves which entities hold them. */
static void attach_components(legacy_tree *tree)
{
    text_list files = folders_definitions(&tree->disk, bigworld_components(tree));
    for (size_t i = 0; i < files.count; i++) {
        const char *name = path_stem(tree->memory, files.items[i]);
        legacy_unit *component = load_unit(tree, LEGACY_COMPONENT, name, (span){}, 0);
        xml_node *owners = component ? xml_child(component->root, "ofEntity") : nullptr;
        if (owners && *xml_text(owners))
            attach_to(tree, component, owners->text, owners->text_where);
        for (size_t j = 0; j < xml_count(owners); j++) {
            xml_node *owner = xml_item(owners, j);
            attach_to(tree, component, *xml_text(owner) ? owner->text : owner->name, owner->where);
        }
    }
}

static void report_unused(legacy_tree *tree, legacy_role role, const char *folder)
{
    const char *directory = folders_folder(&tree->disk, tree->disk.definitions, folder);
    text_list files = folders_definitions(&tree->disk, directory);
    buffer names = {.memory = tree->memory};
    for (size_t i = 0; i < files.count; i++)
        if (!known_unit(tree, role, files.items[i]))
            buffer_format(&names, "%s%s", names.size ? ", " : "", path_name(files.items[i]));
    if (names.size)
        report_warning(&tree->log, (span){}, "files in %s that nothing names are not imported: %s",
                       directory, buffer_text(&names));
}

static void report_left_out(legacy_tree *tree)
{
    static const char *const others[] = {"service_defs", "user_data_object_defs", "space_defs"};
    report_unused(tree, LEGACY_ENTITY, "");
    report_unused(tree, LEGACY_INTERFACE, "interfaces");
    report_unused(tree, LEGACY_COMPONENT, "components");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const char *path = folders_folder(&tree->disk, tree->disk.scripts, others[i]);
        if (folders_definitions(&tree->disk, path).count)
            report_warning(&tree->log, (span){}, "%s holds no entities, and is not imported", path);
    }
    for (size_t i = 0; i < tree->units.count; i++) {
        const legacy_unit *unit = tree->units.items[i];
        if (unit->role == LEGACY_ENTITY && !unit->listing)
            report_warning(&tree->log, unit->where,
                           "a parent that entities.xml does not list becomes an entity too");
    }
}

void legacy_load(legacy_tree *tree)
{
    static const char *const type_files[] = {"types.xml", "alias.xml", "alias_ext.xml"};
    for (legacy_role role = 0; role < LEGACY_ROLE_COUNT; role++)
        tree->units_by_path[role].memory = tree->memory;
    for (size_t i = 0; i < COUNT_OF(type_files); i++) {
        const char *path = folders_file(&tree->disk, tree->disk.definitions, type_files[i]);
        xml_node *root = load_file(tree, path);
        if (root)
            VEC_PUSH(tree->memory, tree->type_files, root);
    }
    load_entities(tree);
    attach_components(tree);
    if (!tree->log.has_errors)
        report_left_out(tree);
}
