/* Reads types and aliases. Either engine's type names are taken in both dialects, and an alias is
 * resolved at its first use, so it may follow that use. */
#include "legacy/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* An array that would hold more values in place than this becomes a bounded list. */
#define MAX_ARRAY_CELLS 16384

typedef struct builtin {
    const char *name;
    const char *spelling;
    legacy_kind kind;
    uint32_t count;
} builtin;

static const builtin builtins[] = {
    {"INT8", "i8", LEGACY_INTEGER, 8},        {"UINT8", "u8", LEGACY_INTEGER, 8},
    {"INT16", "i16", LEGACY_INTEGER, 16},     {"UINT16", "u16", LEGACY_INTEGER, 16},
    {"INT32", "i32", LEGACY_INTEGER, 32},     {"UINT32", "u32", LEGACY_INTEGER, 32},
    {"INT64", "i64", LEGACY_INTEGER, 64},     {"UINT64", "u64", LEGACY_INTEGER, 64},
    {"FLOAT", "f32", LEGACY_FLOAT, 32},       {"FLOAT32", "f32", LEGACY_FLOAT, 32},
    {"DOUBLE", "f64", LEGACY_FLOAT, 64},      {"FLOAT64", "f64", LEGACY_FLOAT, 64},
    {"VECTOR2", "vec2", LEGACY_VECTOR, 2},    {"VECTOR3", "vec3", LEGACY_VECTOR, 3},
    {"VECTOR4", "vec4", LEGACY_VECTOR, 4},    {"STRING", "str", LEGACY_TEXT, 0},
    {"UNICODE", "str", LEGACY_TEXT, 0},       {"UNICODE_STRING", "str", LEGACY_TEXT, 0},
    {"WSTRING", "str", LEGACY_TEXT, 0},       {"BLOB", "bytes", LEGACY_BLOB, 0},
    {"PYTHON", "bytes", LEGACY_OPAQUE, 0},    {"PY_DICT", "bytes", LEGACY_OPAQUE, 0},
    {"PY_LIST", "bytes", LEGACY_OPAQUE, 0},   {"PY_TUPLE", "bytes", LEGACY_OPAQUE, 0},
    {"USER_TYPE", "bytes", LEGACY_OPAQUE, 0}, {"UDO_REF", "bytes", LEGACY_OPAQUE, 0},
    {"ENTITYCALL", "ref", LEGACY_REF, 0},     {"MAILBOX", "ref", LEGACY_REF, 0},
};

typedef struct alias {
    xml_node *node;
    const char *name;
    const legacy_type *type; /* NULL if it has a fault */
    bool is_open;
    bool is_done;
} alias;

static legacy_type *copy_type(legacy_tree *tree, legacy_type type)
{
    legacy_type *copy = ARENA_NEW(tree->memory, legacy_type);
    *copy = type;
    return copy;
}

static const builtin *find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(builtins[i].name, name) == 0)
            return &builtins[i];
    return nullptr;
}

static bool is_dict(const char *name)
{
    return strcmp(name, "FIXED_DICT") == 0 || strcmp(name, "CLASS") == 0;
}

static const char *type_suffix(const char *name)
{
    for (; *name; name++)
        if (islower((unsigned char)*name))
            return "Type";
    return "_TYPE";
}

static legacy_declaration *new_declaration(legacy_tree *tree, const char *name, span where)
{
    legacy_declaration *declaration = ARENA_NEW(tree->memory, legacy_declaration);
    *declaration = (legacy_declaration){.name = name, .where = where};
    declaration->by_key.memory = tree->memory;
    return declaration;
}

/* An alias of bytes under the engine's name, by which the schema's editor finds its uses. */
static const char *stand_in(legacy_tree *tree, const char *name, span where)
{
    legacy_declaration *found = map_get(&tree->stand_ins, name);
    if (!found) {
        found = new_declaration(tree, legacy_claim(tree, name, "_TYPE", where), where);
        found->target = "bytes";
        map_add(&tree->stand_ins, name, found);
        VEC_PUSH(tree->memory, tree->declarations, found);
    }
    return found->name;
}

static legacy_type *builtin_type(legacy_tree *tree, const builtin *form)
{
    legacy_type type = {
        .kind = form->kind,
        .spelling = form->spelling,
        .resolved = form->spelling,
        .zero = form->count ? "0" : "\"\"",
        .count = form->count,
        .is_signed = form->spelling[0] == 'i',
        .cells = 1,
    };
    if (form->kind == LEGACY_VECTOR)
        type.zero = form->count == 2 ? "(0, 0)" : form->count == 3 ? "(0, 0, 0)" : "(0, 0, 0, 0)";
    if (form->kind == LEGACY_REF)
        type.zero = "none";
    return copy_type(tree, type);
}

static const legacy_type *read_builtin(legacy_tree *tree, const builtin *form, span where)
{
    legacy_type *type = builtin_type(tree, form);
    if (form->kind == LEGACY_OPAQUE) {
        type->spelling = stand_in(tree, form->name, where);
        report_warning(&tree->log, where, "%s becomes bytes, which your code must encode",
                       form->name);
    }
    return type;
}

/* `form<item>`, or `form<item, size>`. */
static legacy_type *container(legacy_tree *tree, legacy_kind kind, const char *form,
                              const legacy_type *item, uint32_t size)
{
    const char *bound = size ? arena_format(tree->memory, ", %u", size) : "";
    legacy_type type = {
        .kind = kind,
        .spelling = arena_format(tree->memory, "%s<%s%s>", form, item->spelling, bound),
        .resolved = arena_format(tree->memory, "%s<%s%s>", form, item->resolved, bound),
        .zero = kind == LEGACY_OPTIONAL ? "none" : "[]",
        .count = size,
        .item = item,
        .depth = item->depth + 1,
        .cells = kind == LEGACY_OPTIONAL ? item->cells : 1,
    };
    return copy_type(tree, type);
}

static uint32_t read_size(legacy_tree *tree, xml_node *node)
{
    char *end;
    unsigned long long size = strtoull(xml_text(node), &end, 10);
    if (!*end && size <= INT32_MAX)
        return (uint32_t)size;
    report_warning(&tree->log, node->where, "<size> is not a size, so this becomes a list");
    return 0;
}

static const legacy_type *read_array(legacy_tree *tree, xml_node *node, const char *hint)
{
    xml_node *of = xml_child(node, "of");
    if (!of) {
        report_missing(&tree->log, node->text_where, "%s needs <of>", node->text);
        return nullptr;
    }
    const legacy_type *item =
        legacy_read_type(tree, of, arena_format(tree->memory, "%sItem", hint));
    if (!item)
        return nullptr;
    uint32_t size = tree->dialect == LEGACY_BIGWORLD ? read_size(tree, xml_child(node, "size")) : 0;
    if (size && item->cells > MAX_ARRAY_CELLS / size)
        report_warning(&tree->log, node->text_where,
                       "the array is too large to lie in a block, and becomes a bounded list");
    if (!size || item->cells > MAX_ARRAY_CELLS / size)
        return container(tree, LEGACY_LIST, "list", item, size);
    legacy_type *array = container(tree, LEGACY_ARRAY, "array", item, size);
    array->cells = item->cells * size;
    array->zero = legacy_repeat(tree, item->zero, size, node->text_where);
    array->initial =
        item->initial ? legacy_repeat(tree, item->initial, size, node->text_where) : nullptr;
    return array;
}

static void add_field(legacy_tree *tree, legacy_declaration *record, legacy_member *field)
{
    if (map_add(&record->by_key, field->key, field))
        report_warning(&tree->log, field->where, "the field is defined twice; the first is kept");
    else
        VEC_PUSH(tree->memory, record->fields, field);
}

static void read_field(legacy_tree *tree, legacy_declaration *record, xml_node *node,
                       bool is_own_type)
{
    legacy_member *field = ARENA_NEW(tree->memory, legacy_member);
    *field = (legacy_member){.key = node->name, .where = node->where};
    field->name = legacy_identifier(tree, node->name, node->where);
    size_t clashes = legacy_clash_count(tree->clashes, node->where);
    if (clashes) {
        field->name = arena_format(tree->memory, "%s_%zu", field->name, clashes + 1);
        report_warning(&tree->log, node->where, "the name '%s' is taken, so this becomes '%s'",
                       node->name, field->name);
    }
    xml_node *type = is_own_type ? node : xml_child(node, "Type"),
             *saved = xml_child(node, "Persistent");
    const char *hint = arena_format(tree->memory, "%s_%s", record->name, field->name);
    if (!type)
        report_missing(&tree->log, node->where, "the field has no <Type>");
    field->type = type ? legacy_read_type(tree, type, hint) : nullptr;
    if (!field->type) {
        xml_skip(node);
        return;
    }
    field->value = legacy_read_default(tree, field->type, nullptr, nullptr);
    if (!legacy_read_bool(tree, saved, true))
        report_warning(&tree->log, saved->where, "a struct is saved whole, with this field too");
    xml_take_comments(tree->memory, node, &field->above);
    add_field(tree, record, field);
}

static void inherit_fields(legacy_tree *tree, legacy_declaration *record, xml_node *node)
{
    const legacy_type *parent = legacy_read_type(tree, node, record->name);
    if (parent && parent->kind == LEGACY_OPTIONAL)
        parent = parent->item;
    if (parent && !parent->record)
        report_missing(&tree->log, node->text_where, "the parent of a dict must be a dict");
    size_t count = parent && parent->record ? parent->record->fields.count : 0;
    for (size_t i = 0; i < count && report_count(&tree->log, TOTAL_MEMBERS, 1, node->where); i++)
        add_field(tree, record, parent->record->fields.items[i]);
}

static const legacy_type *read_dict(legacy_tree *tree, xml_node *node, const char *name, span where)
{
    legacy_declaration *record = new_declaration(tree, name, where);
    bool is_reply = strcmp(node->name, "ReturnValues") == 0;
    xml_node *parent =
        tree->dialect == LEGACY_BIGWORLD && !is_reply ? xml_child(node, "Parent") : nullptr;
    xml_node *fields = is_reply ? node : xml_child(node, "Properties");
    if (parent && *xml_text(parent))
        inherit_fields(tree, record, parent);
    for (size_t i = 0; i < xml_count(fields) && record->fields.count <= ENT_MAX_PROPERTIES; i++)
        read_field(tree, record, xml_item(fields, i), is_reply);
    if (record->fields.count > ENT_MAX_PROPERTIES)
        report_error(&tree->log, where, "the dict passes the limit of %d fields",
                     ENT_MAX_PROPERTIES);
    if (fields)
        xml_move_comments(tree->memory, &fields->below, &record->below);
    xml_take_comments(tree->memory, node, &record->above);
    VEC_PUSH(tree->memory, tree->declarations, record);

    legacy_type type = {.kind = LEGACY_STRUCT, .spelling = name, .resolved = name};
    if (!record->fields.count) {
        report_warning(&tree->log, node->text_where, "a dict with no fields becomes bytes");
        record->target = "bytes";
        type.kind = LEGACY_OPAQUE;
    }
    type.record = record;
    type.zero = record->target ? "\"\"" : arena_format(tree->memory, "%s()", name);
    for (size_t i = 0; i < record->fields.count; i++) {
        const legacy_type *held = record->fields.items[i]->type;
        type.depth = held->depth >= type.depth ? held->depth + 1 : type.depth;
        type.cells += type.cells > UINT32_MAX ? 0 : held->cells;
    }
    type.cells += !type.cells;
    return copy_type(tree, type);
}

/* Adds what a type's tag may hold beside its name. */
static const legacy_type *finish_type(legacy_tree *tree, const legacy_type *type, xml_node *node)
{
    if (!type) {
        xml_skip(node);
        return nullptr;
    }
    if (legacy_read_bool(tree, xml_child(node, "AllowNone"), false) &&
        type->kind != LEGACY_OPTIONAL && type->kind != LEGACY_REF)
        type = container(tree, LEGACY_OPTIONAL, "optional", type, 0);
    if (type->depth > ENT_MAX_DEPTH) {
        report_error(&tree->log, node->text_where, "type nesting is over the limit of 64 levels");
        return nullptr;
    }
    xml_node *initial = tree->dialect == LEGACY_BIGWORLD ? xml_child(node, "Default") : nullptr;
    if (!initial)
        return type;
    legacy_type *with_default = copy_type(tree, *type);
    with_default->initial = legacy_read_default(tree, type, initial, nullptr);
    return with_default;
}

const legacy_type *legacy_read_reply(legacy_tree *tree, xml_node *node, const char *hint)
{
    if (!xml_count(node))
        return builtin_type(tree, find_builtin("UINT8"));
    if (xml_count(node) == 1)
        return legacy_read_type(tree, xml_item(node, 0), hint);
    return read_dict(tree, node, legacy_claim(tree, hint, "Type", node->where), node->where);
}

static void note_converter(legacy_tree *tree, xml_node *node)
{
    const xml_node *converter = xml_peek(node, "implementedBy");
    if (converter && *converter->text)
        VEC_PUSH(tree->memory, node->beside,
                 arena_format(tree->memory, "implementedBy %s", converter->text));
}

static const legacy_type *define_alias(legacy_tree *tree, const alias *entry)
{
    xml_node *node = entry->node;
    if (is_dict(xml_text(node))) {
        note_converter(tree, node);
        return finish_type(tree, read_dict(tree, node, entry->name, node->where), node);
    }
    const legacy_type *target = legacy_read_type(tree, node, entry->name);
    if (!target)
        return nullptr;
    legacy_declaration *declaration = new_declaration(tree, entry->name, node->where);
    declaration->target = target->spelling;
    xml_take_comments(tree->memory, node, &declaration->above);
    VEC_PUSH(tree->memory, tree->declarations, declaration);
    legacy_type *type = copy_type(tree, *target);
    type->spelling = entry->name;
    return type;
}

static const legacy_type *resolve_alias(legacy_tree *tree, alias *entry, span where)
{
    if (entry->is_open) {
        report_error(&tree->log, where, "cycle: type '%s' holds itself", entry->node->name);
    } else if (!entry->is_done) {
        entry->is_open = true;
        entry->type = define_alias(tree, entry);
        entry->is_open = false;
        entry->is_done = true;
    }
    return entry->type;
}

static const legacy_type *read_named(legacy_tree *tree, xml_node *node, const char *hint)
{
    const char *name = xml_text(node);
    span where = node->text_where;
    alias *entry = map_get(&tree->aliases, name);
    const builtin *form = find_builtin(name);
    if (entry && !(form && entry->is_open)) {
        const legacy_type *type = resolve_alias(tree, entry, where);
        if (!type)
            report_warning(&tree->log, where, "type '%s' is left out, and so is this use", name);
        return type;
    }
    if (form)
        return read_builtin(tree, form, where);
    if (strcmp(name, "ARRAY") == 0 || strcmp(name, "TUPLE") == 0)
        return read_array(tree, node, hint);
    if (is_dict(name))
        return read_dict(tree, node, legacy_claim(tree, hint, "Type", where), where);
    if (*name)
        report_missing(&tree->log, where, "unknown type '%s'", name);
    else
        report_missing(&tree->log, where, "<%s> names no type", node->name);
    return nullptr;
}

const legacy_type *legacy_read_type(legacy_tree *tree, xml_node *node, const char *hint)
{
    if (tree->type_depth > 2 * ENT_MAX_DEPTH) {
        report_error(&tree->log, node->text_where, "type nesting is over the limit of 64 levels");
        return nullptr;
    }
    note_converter(tree, node);
    tree->type_depth++;
    const legacy_type *type = read_named(tree, node, hint);
    tree->type_depth--;
    return finish_type(tree, type, node);
}

static alias *add_alias(legacy_tree *tree, xml_node *node)
{
    if (map_get(&tree->aliases, node->name)) {
        report_warning(&tree->log, node->where, "the type is defined twice; the first is kept");
        xml_skip(node);
        return nullptr;
    }
    alias *entry = ARENA_NEW(tree->memory, alias);
    entry->node = node;
    entry->name = legacy_declare(tree, node->name, type_suffix(node->name), node->where);
    map_add(&tree->aliases, node->name, entry);
    return entry;
}

void legacy_read_aliases(legacy_tree *tree)
{
    VEC(alias *) all = {};
    for (size_t i = 0; i < tree->type_files.count; i++) {
        xml_node *root = tree->type_files.items[i];
        for (size_t j = 0; j < xml_count(root); j++) {
            if (strchr(root->children.items[j]->name, ':'))
                continue;
            alias *entry = add_alias(tree, xml_item(root, j));
            if (entry)
                VEC_PUSH(tree->memory, all, entry);
        }
    }
    for (size_t i = 0; i < all.count; i++)
        resolve_alias(tree, all.items[i], all.items[i]->node->where);
    for (size_t i = 0; i < tree->type_files.count; i++)
        xml_take_comments(tree->memory, tree->type_files.items[i], &tree->above);
}
