/* The source file: the assertions that hold the structs to the tables, the defaults of structs,
 * each side's tables, and the look-ups in maps. */
#include "emit/c/source.h"

#include "emit/c/accessors.h"
#include "emit/c/defaults.h"
#include "emit/c/header.h"
#include "emit/c/tables.h"

static void put_type_assertions(c_writer *out, const c_type *type)
{
    const ent_type *rt = &type->source->rt;
    c_set_number(out, "size", rt->size);
    C_PUT(out, "ENT_STATIC_ASSERT(sizeof($type) == $size);\n", "type", type->name);
    for (uint32_t i = 0; type->members && i < rt->member_count; i++) {
        c_set_number(out, "offset", rt->members[i].offset);
        if (type->members[i].type && rt->members[i].offset)
            C_PUT(out, "ENT_ASSERT_OFFSET($type, $member, $offset);\n", "member",
                  type->members[i].name);
    }
}

static void put_values(c_defaults *work)
{
    const c_plan *plan = work->plan;
    if (!plan->types.count)
        return;
    c_put_heading(work->out, "Values");
    c_put(work->out, "\n");
    for (size_t i = 0; i < plan->types.count; i++)
        put_type_assertions(work->out, plan->types.items[i]);
    for (size_t i = 0; i < plan->types.count; i++) {
        const c_type *type = plan->types.items[i];
        work->out->origin = &type->origin;
        if (type->kind == ENT_KIND_STRUCT && !type->is_entry)
            c_put_struct_default(work, type);
    }
}

static void put_find(c_writer *out, const c_plan *plan, const c_type *type, const char *table)
{
    const ent_type *value = type->source->rt.item->members[1].type;
    c_put(out, "\n");
    c_put_find_head(out, plan, type, false);
    c_set(out, "table", table);
    c_put(out, "\n{ $readykey");
    if (value->kind == ENT_KIND_STR && !value->count)
        c_put(out, "const ent_text *text = ent_map_find(&$table, map, $keyitem); "
                   "return text ? text->chars : NULL; }\n");
    else
        c_put(out, "return ent_map_find(&$table, map, $keyitem); }\n");
}

/* The side whose tables the look-ups use. */
static const c_side *first_side(const c_plan *plan)
{
    return plan->server ? plan->server : plan->client;
}

void c_start_source(c_defaults *work)
{
    c_writer *out = work->out;
    const c_plan *plan = work->plan;
    c_put_banner(out, plan);
    C_PUT(out,
          "#undef ENT_OMIT_CLIENT\n"
          "#undef ENT_OMIT_CONSTANTS\n"
          "#include \"$file.h\"\n"
          "\n"
          "#include <math.h>\n",
          "file", plan->name);
    c_put(out, "\n"
               "enum {\n"
               "    BASE = ENT_PROPERTY_BASE,\n"
               "    GHOSTS = ENT_PROPERTY_GHOSTS,\n"
               "    OWNER = ENT_PROPERTY_OWNER,\n"
               "    OTHERS = ENT_PROPERTY_OTHERS,\n"
               "    PERSISTENT = ENT_PROPERTY_PERSISTENT,\n"
               "    INDEX = ENT_PROPERTY_INDEX,\n"
               "    UNIQUE = ENT_PROPERTY_UNIQUE,\n"
               "    POSITION = ENT_PROPERTY_POSITION,\n"
               "    VOLATILE = ENT_PROPERTY_VOLATILE,\n"
               "    XY = ENT_PROPERTY_XY,\n"
               "    XYZ = ENT_PROPERTY_XYZ\n"
               "};\n");
    put_values(work);

    /* A look-up needs the map's table, even if no entity holds such a map. */
    for (size_t i = 0; i < plan->types.count; i++)
        if (plan->types.items[i]->kind == ENT_KIND_MAP)
            tables_lower_type(first_side(plan)->tables, plan->types.items[i]->source);
}

void c_end_source(c_defaults *work)
{
    const c_plan *plan = work->plan;
    const c_side *side = first_side(plan);
    bool is_first = true;
    for (size_t i = 0; i < plan->types.count; i++) {
        const c_type *type = plan->types.items[i];
        if (type->kind != ENT_KIND_MAP)
            continue;
        if (is_first)
            c_put_heading(work->out, "Look-ups in maps");
        is_first = false;
        put_find(work->out, plan, type,
                 c_table_name(plan, side, tables_lower_type(side->tables, type->source)));
    }
}
