/* Reads the properties and methods of each file, as they are written there. */
#include "legacy/tree.h"

#include "model/model.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct unit_reader {
    legacy_tree *tree;
    legacy_unit *unit;
    text_list waiting;         /* comments for the next member */
    VEC(legacy_unit *) extras; /* the components that hold members whose names clash */
} unit_reader;

static const char *const method_sections[] = {
    [ENT_SIDE_BASE] = "BaseMethods",
    [ENT_SIDE_CELL] = "CellMethods",
    [ENT_SIDE_CLIENT] = "ClientMethods",
};

static const struct {
    const char *flag;
    const char *audience;
    bool needs_bigworld;
} synonyms[] = {
    {"CELL", "cell_public", false},
    {"CELL_AND_CLIENT", "cell_public_and_own", false},
    {"CELL_AND_CLIENTS", "all_clients", false},
    {"CELL_AND_OTHER_CLIENTS", "other_clients", false},
    {"ALL_CLIENT", "all_clients", true},
    {"CELL_AND_OWN", "cell_public_and_own", true},
    {"GHOSTED", "cell_public", true},
    {"GHOSTED_AND_OWN", "cell_public_and_own", true},
    {"OTHER_CLIENT", "other_clients", true},
    {"PRIVATE", "cell_private", true},
};

static bool parse_audience(legacy_tree *tree, const char *text, uint16_t *flags)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcasecmp(text, synonyms[i].flag) == 0 &&
            (tree->dialect == LEGACY_BIGWORLD || !synonyms[i].needs_bigworld))
            return model_audience_flags(synonyms[i].audience, flags);
    return model_audience_flags(text_in_case(tree->memory, text, tolower), flags);
}

static bool read_audience(legacy_tree *tree, xml_node *node, legacy_member *property)
{
    xml_node *flags = xml_child(node, "Flags");
    if (parse_audience(tree, xml_text(flags), &property->flags))
        return true;
    if (!flags || !*flags->text)
        report_missing(&tree->log, node->where, "the property has no <Flags>");
    else if (strcasecmp(flags->text, "EDITOR_ONLY") == 0)
        report_warning(&tree->log, flags->text_where,
                       "an EDITOR_ONLY property is left out, as it is outside the editor");
    else
        report_missing(&tree->log, flags->text_where, "unknown flag '%s'", flags->text);
    return false;
}

/* The index that the property asks for, and in `where` the tag that asks. */
static uint16_t read_index(legacy_tree *tree, xml_node *node, span *where)
{
    xml_node *identifier = xml_child(node, "Identifier"), *index = xml_child(node, "Index");
    xml_node *indexed = xml_child(node, "Indexed");
    bool is_unique = legacy_read_bool(tree, xml_child(indexed, "Unique"), false);
    uint16_t flag = 0;
    if (legacy_read_bool(tree, indexed, false)) {
        flag = is_unique ? ENT_PROPERTY_UNIQUE : ENT_PROPERTY_INDEX;
        *where = indexed->where;
    }
    if (*xml_text(index)) {
        *where = index->where;
        if (strcasecmp(index->text, "UNIQUE") == 0)
            flag = ENT_PROPERTY_UNIQUE;
        else if (strcasecmp(index->text, "INDEX") == 0)
            flag = ENT_PROPERTY_INDEX;
        else
            report_warning(&tree->log, *where, "<Index> is not UNIQUE or INDEX, and is ignored");
    }
    if (!legacy_read_bool(tree, identifier, false))
        return flag;
    if (tree->dialect == LEGACY_KBENGINE) {
        report_warning(&tree->log, identifier->where,
                       "<Identifier> makes no index in KBEngine, and is ignored");
        return flag;
    }
    *where = identifier->where;
    return ENT_PROPERTY_UNIQUE;
}

static void read_storage(legacy_tree *tree, xml_node *node, legacy_member *property)
{
    bool is_saved = legacy_read_bool(tree, xml_child(node, "Persistent"), false);
    span where = node->where;
    uint16_t index = read_index(tree, node, &where);
    legacy_kind kind = property->type->kind;
    if (index && !is_saved)
        report_warning(&tree->log, where, "an index needs <Persistent>, and is left out");
    else if (index && kind != LEGACY_INTEGER && kind != LEGACY_FLOAT && kind != LEGACY_TEXT &&
             kind != LEGACY_BLOB && kind != LEGACY_REF)
        report_warning(&tree->log, where, "this type cannot have an index, so it is left out");
    else
        property->flags |= index;
    if (is_saved)
        property->flags |= ENT_PROPERTY_PERSISTENT;
}

static void read_detail(legacy_tree *tree, xml_node *node, legacy_member *property)
{
    xml_node *level = xml_child(node, "DetailLevel");
    const char *name = xml_text(level);
    bool is_kbengine = tree->dialect == LEGACY_KBENGINE;
    if (!(property->flags & ENT_PROPERTY_OTHERS)) {
        if (*name)
            report_warning(&tree->log, level->where,
                           "<DetailLevel> is ignored where other clients do not see the property");
        return;
    }
    property->detail = is_kbengine ? "FAR" : nullptr;
    if (!*name)
        return;
    if (is_kbengine && strcmp(name, "NEAR") != 0 && strcmp(name, "MEDIUM") != 0 &&
        strcmp(name, "FAR") != 0) {
        report_warning(&tree->log, level->text_where,
                       "KBEngine reads any level but NEAR and MEDIUM as FAR");
        return;
    }
    property->detail = legacy_identifier(tree, name, level->text_where);
    property->detail_where = level->text_where;
}

static void read_utype(legacy_tree *tree, xml_node *node, legacy_member *member)
{
    xml_node *tag = xml_child(node, "Utype");
    if (!*xml_text(tag))
        return;
    char *end;
    long number = strtol(tag->text, &end, 10);
    member->utype_where = tag->text_where;
    if (!*end && number > 0 && number <= UINT16_MAX)
        member->utype = (uint16_t)number;
    else
        report_warning(&tree->log, tag->text_where, "<Utype> is not 1 to 65535, and is left out");
}

static const char *inline_name(const unit_reader *in, const char *member)
{
    return arena_format(in->tree->memory, "%s_%s", in->unit->name, member);
}

static bool read_property(unit_reader *in, xml_node *node, legacy_member *property)
{
    legacy_tree *tree = in->tree;
    xml_node *type = xml_child(node, "Type");
    bool is_editor_only = strcasecmp(xml_text(xml_child(node, "Flags")), "EDITOR_ONLY") == 0;
    if (!type)
        report_missing(&tree->log, node->where, "the property has no <Type>");
    else if (!is_editor_only)
        property->type = legacy_read_type(tree, type, inline_name(in, property->name));
    if (!read_audience(tree, node, property) || !property->type)
        return false;
    xml_take_comments(tree->memory, node, &property->above);
    property->value =
        legacy_read_default(tree, property->type, xml_child(node, "Default"), &property->above);
    read_storage(tree, node, property);
    read_detail(tree, node, property);
    bool is_apart = tree->dialect == LEGACY_KBENGINE && (property->flags & ENT_PROPERTY_BASE);
    property->key = arena_format(tree->memory, "%s %s", is_apart ? "base" : "", node->name);
    return true;
}

/* Projects name an <Arg> with <ArgName>, or with a comment of one word. */
static const char *argument_name(legacy_tree *tree, xml_node *node, text_list *comments)
{
    xml_node *tag = xml_child(node, "ArgName");
    if (*xml_text(tag))
        return legacy_identifier(tree, tag->text, tag->text_where);
    if (comments->count == 1 && legacy_is_identifier(comments->items[0]))
        return comments->items[--comments->count];
    return nullptr;
}

/* A comment that starts with a tag is disabled XML, and not about this argument. */
static void add_argument_comments(arena *memory, const char *name, const text_list *comments,
                                  legacy_member *method)
{
    for (size_t i = 0; i < comments->count; i++) {
        const char *text = comments->items[i];
        VEC_PUSH(memory, method->above,
                 text[0] == '<' ? text : arena_format(memory, "%s: %s", name, text));
    }
}

/* `list` is a method with its <Arg> tags, or with `is_named` an <Args>. */
static bool read_arguments(unit_reader *in, xml_node *list, bool is_named, legacy_member *method)
{
    legacy_tree *tree = in->tree;
    buffer arguments = {.memory = tree->memory}, signature = {.memory = tree->memory};
    map taken = {.memory = tree->memory};
    bool is_whole = true;
    for (size_t i = 0; i < xml_count(list); i++) {
        if (!is_named && strcmp(list->children.items[i]->name, "Arg") != 0)
            continue;
        xml_node *node = xml_item(list, i);
        text_list comments = {};
        xml_take_comments(tree->memory, node, &comments);
        const char *name = is_named ? legacy_identifier(tree, node->name, node->where)
                                    : argument_name(tree, node, &comments);
        name = legacy_unique(&taken,
                             name ? name : arena_format(tree->memory, "arg%zu", taken.count + 1));
        const char *hint = arena_format(tree->memory, "%s_%s", inline_name(in, method->name), name);
        const legacy_type *type = legacy_read_type(tree, node, hint);
        xml_take_comments(tree->memory, node, &comments);
        add_argument_comments(tree->memory, name, &comments, method);
        is_whole &= type != nullptr;
        if (type) {
            buffer_format(&arguments, "%s%s: %s", arguments.size ? ", " : "", name, type->spelling);
            buffer_format(&signature, "%s;", type->resolved);
        }
    }
    method->arguments = buffer_text(&arguments);
    method->signature = buffer_text(&signature);
    return is_whole;
}

static void read_exposure(legacy_tree *tree, xml_node *node, legacy_member *method)
{
    xml_node *tag = xml_child(node, "Exposed");
    const char *text = xml_text(tag);
    if (!tag)
        return;
    if (method->side == ENT_SIDE_CLIENT) {
        report_warning(&tree->log, tag->where, "<Exposed> means nothing on a client method");
        return;
    }
    method->flags |= ENT_METHOD_EXPOSED;
    if (strcasecmp(text, "false") == 0)
        report_warning(&tree->log, tag->where, "<Exposed> exposes a method whatever it holds");
    if (method->side == ENT_SIDE_CELL &&
        (tree->dialect != LEGACY_BIGWORLD || strcmp(text, "OWN_CLIENT") != 0))
        method->flags |= ENT_METHOD_VIEWERS;
}

static bool read_reply(unit_reader *in, xml_node *node, legacy_member *method)
{
    legacy_tree *tree = in->tree;
    bool may_reply = tree->dialect == LEGACY_BIGWORLD && method->side != ENT_SIDE_CLIENT &&
                     !(method->flags & ENT_METHOD_UNRELIABLE);
    xml_node *values = may_reply ? xml_child(node, "ReturnValues") : nullptr;
    method->reply = "";
    if (!values)
        return true;
    const legacy_type *type = legacy_read_reply(
        tree, values, arena_format(tree->memory, "%s_reply", inline_name(in, method->name)));
    if (!type)
        return false;
    method->reply = arena_format(tree->memory, " -> %s", type->spelling);
    method->signature = arena_format(tree->memory, "%s>%s", method->signature, type->resolved);
    return true;
}

static bool read_method(unit_reader *in, xml_node *node, legacy_member *method)
{
    legacy_tree *tree = in->tree;
    xml_node *named = tree->dialect == LEGACY_BIGWORLD ? xml_child(node, "Args") : nullptr;
    xml_move_comments(tree->memory, &node->above, &method->above);
    xml_move_comments(tree->memory, &node->beside, &method->above);
    if (!read_arguments(in, named ? named : node, named != nullptr, method))
        return false;
    xml_take_comments(tree->memory, node, &method->above);
    read_exposure(tree, node, method);
    if (!legacy_read_bool(tree, xml_child(node, "IsReliable"), true))
        method->flags |= ENT_METHOD_UNRELIABLE;
    method->key = arena_format(tree->memory, "%s %s", method_sections[method->side], node->name);
    return read_reply(in, node, method);
}

/* The unit to hold a member: its own, or one made up because the member's name has clashed. */
static legacy_unit *home_of(unit_reader *in, const legacy_member *member)
{
    legacy_tree *tree = in->tree;
    size_t clashes = legacy_clash_count(tree->clashes, member->where);
    if (!clashes)
        return in->unit;
    while (in->extras.count < clashes) {
        legacy_unit *extra = ARENA_NEW(tree->memory, legacy_unit);
        const char *name = arena_format(tree->memory, "%sExtra", in->unit->name);
        extra->role = LEGACY_INTERFACE;
        extra->name = legacy_unique(&tree->names, name);
        VEC_PUSH(tree->memory, extra->above,
                 arena_format(tree->memory, "Members of %s whose names clash with others.",
                              in->unit->name));
        VEC_PUSH(tree->memory, in->extras, extra);
    }
    legacy_unit *home = in->extras.items[clashes - 1];
    report_warning(&tree->log, member->where,
                   "the name clashes with another, so the member moves to the component %s",
                   home->name);
    return home;
}

/* Reads methods for `side`, or properties if that is NULL. */
static void read_section(unit_reader *in, xml_node *section, const ent_side *side)
{
    legacy_tree *tree = in->tree;
    legacy_member *last = nullptr;
    xml_move_comments(tree->memory, &section->above, &in->waiting);
    xml_move_comments(tree->memory, &section->beside, &in->waiting);
    for (size_t i = 0, kept = 0; i < xml_count(section) && kept <= ENT_MAX_PROPERTIES; i++) {
        xml_node *node = xml_item(section, i);
        legacy_member *member = ARENA_NEW(tree->memory, legacy_member);
        member->name = legacy_identifier(tree, node->name, node->where);
        member->where = node->where;
        member->side = side ? *side : ENT_SIDE_CELL;
        xml_move_comments(tree->memory, &in->waiting, &member->above);
        ++*(side ? &tree->read.methods : &tree->read.properties);
        if (!(side ? read_method(in, node, member) : read_property(in, node, member))) {
            xml_skip(node);
            xml_move_comments(tree->memory, &member->above, &in->waiting);
            xml_take_comments(tree->memory, node, &in->waiting);
            VEC_PUSH(tree->memory, in->waiting,
                     arena_format(tree->memory, "Not imported: %s", node->name));
            continue;
        }
        read_utype(tree, node, member);
        legacy_unit *home = home_of(in, member);
        VEC_PUSH(tree->memory, home->members, member);
        last = member;
        if (++kept > ENT_MAX_PROPERTIES)
            report_error(&tree->log, node->where, "<%s> passes the limit of %d members",
                         section->name, ENT_MAX_PROPERTIES);
    }
    xml_move_comments(tree->memory, &section->below, &in->waiting);
    xml_move_comments(tree->memory, &in->waiting, last ? &last->below : &in->unit->below);
}

static void read_sections(unit_reader *in)
{
    xml_node *root = in->unit->root, *properties = xml_child(root, "Properties");
    if (properties)
        read_section(in, properties, nullptr);
    const xml_node *firsts[COUNT_OF(method_sections)];
    for (ent_side side = 0; side < COUNT_OF(method_sections); side++)
        firsts[side] = xml_child(root, method_sections[side]);
    for (size_t i = 0; i < xml_count(root); i++) {
        xml_node *node = root->children.items[i];
        for (ent_side side = 0; side < COUNT_OF(method_sections); side++)
            if (node == firsts[side])
                read_section(in, node, &side);
    }
}

void legacy_read_members(legacy_tree *tree)
{
    for (size_t i = 0, count = tree->units.count; i < count; i++) {
        legacy_unit *unit = tree->units.items[i];
        unit_reader in = {.tree = tree, .unit = unit};
        tree->read.entities += unit->role == LEGACY_ENTITY;
        xml_move_comments(tree->memory, &unit->root->above, &unit->above);
        read_sections(&in);
        legacy_read_placement(tree, unit);
        xml_move_comments(tree->memory, &unit->root->below, &unit->below);
        xml_take_comments(tree->memory, unit->root, &unit->above);
        for (size_t j = 0; j < in.extras.count; j++) {
            legacy_unit *extra = in.extras.items[j];
            if (!extra->members.count)
                continue;
            VEC_PUSH(tree->memory, unit->interfaces, (legacy_link){.unit = extra});
            VEC_PUSH(tree->memory, tree->units, extra);
        }
    }
}
