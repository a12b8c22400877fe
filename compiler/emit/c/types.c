/* The header's value types, and the cursors that edit them. Each type gets one set of functions,
 * however many paths lead to it. */
#include "emit/c/types.h"

#include "emit/c/accessors.h"
#include "emit/c/header.h"
#include "emit/c/literals.h"

void c_put_member(c_writer *out, const c_member *member)
{
    c_put_comment(out, "    ", member->doc);
    c_set(out, "type", member->type);
    c_set(out, "member", member->name);
    c_put(out, member->is_wide ? "    ENT_ALIGN8 $type $member;\n" : "    $type $member;\n");
}

static void enter_type(c_writer *out, const c_type *type)
{
    c_set(out, "owner", type->name);
    out->origin = &type->origin;
}

/* ---- Definitions ---- */

static bool fits_enum(const c_type *type)
{
    const ent_type *rt = &type->source->rt;
    for (uint32_t i = 0; type->kind == ENT_KIND_ENUM && i < rt->member_count; i++)
        if (!c_fits_int(rt->scalar, rt->members[i].value))
            return false;
    return true;
}

/* An enum's members or a variant's arms. They are macros if an int cannot hold them. */
static void put_choices(c_writer *out, const c_plan *plan, const c_type *type)
{
    const ent_type *rt = &type->source->rt;
    bool fits = fits_enum(type);
    c_put(out, fits ? "enum {\n" : "");
    for (uint32_t i = 0; i < rt->member_count; i++) {
        out->origin = &type->choices[i].origin;
        c_put_comment(out, fits ? "    " : "", type->source->members[i].doc);
        if (type->kind == ENT_KIND_ENUM)
            c_set(out, "value", c_number(plan->memory, rt->scalar, rt->members[i].value));
        else
            c_set_number(out, "value", i);
        C_PUT(out, fits ? "    `$CHOICE` = $value,\n" : "#define `$CHOICE` (($owner)$value)\n",
              "CHOICE", type->choices[i].constant);
    }
    c_put(out, fits ? "};\n" : "");
    out->origin = &type->origin;
}

static void put_enum(c_writer *out, const c_plan *plan, const c_type *type)
{
    C_PUT(out, "typedef $type `$owner`;\n", "type", c_scalar_name(type->source->rt.scalar));
    put_choices(out, plan, type);
    c_put(out, "\n"
               "static inline bool `$owner_is_valid`($owner value)\n"
               "{\n"
               "    switch (value) {\n");
    for (uint32_t i = 0; i < type->source->rt.member_count; i++)
        C_PUT(out, "    case $CHOICE:\n", "CHOICE", type->choices[i].constant);
    c_put(out, "        return true;\n"
               "    default:\n"
               "        return false;\n"
               "    }\n"
               "}\n");
}

static void put_arms(c_writer *out, const c_type *type)
{
    bool is_open = false;
    c_put(out, "    uint16_t arm;\n");
    for (uint32_t i = 0; i < type->source->rt.member_count; i++) {
        if (!type->members[i].type)
            continue;
        c_put(out, is_open ? "" : "    union {\n");
        is_open = true;
        c_put_comment(out, "        ", type->members[i].doc);
        C_PUT(out, "        $align$type $member;\n", "align",
              type->members[i].is_wide ? "ENT_ALIGN8 " : "", "type", type->members[i].type,
              "member", type->members[i].name);
    }
    c_put(out, is_open ? "    };\n" : "");
}

static void put_struct_body(c_writer *out, const c_type *type)
{
    if (type->item) {
        c_set(out, "type", type->item->name);
        c_set(out, "align", type->item->is_wide ? "ENT_ALIGN8 " : "");
    }
    switch (type->kind) {
    case ENT_KIND_BYTES:
        c_put(out, "    uint32_t size;\n"
                   "    uint8_t data[$count];\n");
        break;
    case ENT_KIND_ARRAY:
        c_put(out, "    $align$type items[$count];\n");
        break;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        c_put(out, "    ENT_POINTER(const $type, items);\n"
                   "    uint32_t count;\n"
                   "    uint32_t capacity;\n");
        break;
    case ENT_KIND_OPTIONAL:
        c_put(out, "    bool present;\n"
                   "    $align$type value;\n");
        break;
    case ENT_KIND_VARIANT:
        put_arms(out, type);
        break;
    default:
        for (uint32_t i = 0; i < type->source->rt.member_count; i++)
            c_put_member(out, &type->members[i]);
    }
}

static void put_struct(c_writer *out, const c_plan *plan, const c_type *type)
{
    c_put(out, "typedef struct `$owner` {\n");
    put_struct_body(out, type);
    c_put(out, "} $owner;\n");
    if (type->kind == ENT_KIND_VARIANT) {
        put_choices(out, plan, type);
    } else if (type->kind == ENT_KIND_STRUCT && !type->is_entry) {
        c_put(out, "extern const $owner `$owner_default`;\n");
    } else if (type->kind == ENT_KIND_MAP) {
        c_put_find_head(out, plan, type, true);
        c_put(out, ";\n");
    }
}

void c_put_types(c_writer *out, const c_plan *plan)
{
    if (plan->types.count)
        c_put_heading(out, "Values");
    for (size_t i = 0; i < plan->types.count; i++) {
        const c_type *type = plan->types.items[i];
        enter_type(out, type);
        c_put(out, "\n");
        c_put_comment(out, "", type->source->doc);
        c_set_number(out, "count", (int64_t)type->source->rt.count + (type->kind == ENT_KIND_STR));
        if (type->kind == ENT_KIND_ENUM)
            put_enum(out, plan, type);
        else if (type->kind == ENT_KIND_STR)
            c_put(out, "typedef char `$owner`[$count];\n");
        else
            put_struct(out, plan, type);
    }
}

/* ---- Cursors ---- */

static void put_member_edits(const c_editor *at, const c_type *type, uint32_t index)
{
    c_writer *out = at->out;
    const model_type *given = type->source->members[index].type;
    const c_type *member = given ? c_type_of(at->plan, given) : nullptr;
    out->origin = &type->choices[index].origin;
    c_set(out, "stem", type->choices[index].word.lower);
    if (type->kind == ENT_KIND_VARIANT) {
        c_set(out, "STEM", type->choices[index].constant);
        c_set_template(out, "cursor", "ent_edit_member(self.at, $STEM)");
        c_put_arm_setter(at, member);
    } else if (member) {
        c_set_number(out, "index", index);
        c_set_template(out, "cursor", "ent_edit_member(self.at, $index)");
        c_put_edits(at, member, "set");
    }
    if (member)
        c_put_cursor_maker(at, member);
}

static void put_cursor(c_writer *out, const c_plan *plan, const c_type *type)
{
    const c_editor *at = &(c_editor){out, plan, false};
    enter_type(out, type);
    c_put(out, "\ntypedef struct `$owner_cursor` { ent_cursor at; } $owner_cursor;\n");
    c_set_template(out, "self", "$owner_cursor self");
    c_set(out, "cursor", "self.at");
    c_set(out, "suffix", "");
    c_put_edits(at, type, "assign");
    c_set_template(out, "suffix", "_$stem");
    for (uint32_t i = 0; i < type->source->rt.member_count; i++)
        put_member_edits(at, type, i);
}

void c_put_cursors(c_writer *out, const c_plan *plan)
{
    bool is_first = true;
    for (size_t i = 0; i < plan->types.count; i++) {
        const c_type *type = plan->types.items[i];
        if (type->passing != C_BY_POINTER || type->is_entry || type->parameters)
            continue;
        if (is_first)
            c_put_heading(out, "Cursors, which write inside a property");
        is_first = false;
        put_cursor(out, plan, type);
    }
}
