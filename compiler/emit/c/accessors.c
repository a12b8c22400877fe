/* Getters, setters and edits. One set of templates serves the fields of entities, of components
 * and of structs: the caller's holes say where the value is. */
#include "emit/c/parts.h"

#include <math.h>

/* ---- Parameters ---- */

typedef struct passing_forms {
    const char *parameter;
    const char *store;   /* the call that replaces the value at $target */
    const char *prepare; /* what comes before `item` can be used */
    const char *item;    /* as edit.h takes an item of a list, or the value in a map or an arm */
} passing_forms;

static const passing_forms forms[] = {
    [C_BY_VALUE] = {"$held value", "ent_set($target, &value)", "", "&value"},
    [C_AS_TEXT] = {"const char *value", "ent_set_text($target, value)",
                   "    ent_text text = ent_text_of(value);\n", "&text"},
    [C_AS_BYTES] = {"const void *data, size_t size", "ent_set_bytes($target, data, size)",
                    "    ent_bytes bytes = ent_bytes_of(data, size);\n", "&bytes"},
    [C_BY_POINTER] = {"const $held *value", "ent_set($target, value)", "", "value"},
};

static void describe_value(c_writer *out, const c_type *type)
{
    const passing_forms *form = &forms[type->passing];
    c_set(out, "held", type->name);
    c_set_template(out, "value", form->parameter);
    c_set_template(out, "store", form->store);
    c_set_template(out, "prepare", form->prepare);
    c_set(out, "item", form->item);
}

static const c_type *entry_part(const c_plan *plan, const c_type *map_type, uint32_t index)
{
    return c_type_of(plan, map_type->item->source->members[index].type);
}

static void describe_key(c_writer *out, const c_plan *plan, const c_type *map_type)
{
    const c_type *key = entry_part(plan, map_type, 0);
    bool is_text = key->passing == C_AS_TEXT;
    c_set(out, "key", c_join(plan->memory, key->passed, "", "key"));
    c_set_template(out, "readykey", is_text ? "    ent_text wanted = ent_text_of(key);\n" : "");
    c_set(out, "keyitem", is_text ? "&wanted" : "&key");
}

/* A function of one statement. The caller gives templates, which may use any hole but these. */
static void put_function(c_writer *out, const char *head, const char *body)
{
    c_set_template(out, "head", head);
    c_set_template(out, "code", body);
    c_put(out, "\n"
               "static inline $head\n"
               "{\n"
               "$code\n"
               "}\n");
}

static void put_cursor_function(c_writer *out, const c_type *type, const char *head,
                                const char *preparation)
{
    if (type->passing != C_BY_POINTER)
        return;
    c_set(out, "type", type->name);
    c_set_template(out, "first", preparation);
    put_function(out, head,
                 "$first    $type_cursor place = {$target};\n"
                 "    return place;");
}

void c_put_cursor_maker(c_writer *out, const c_type *type)
{
    c_set_template(out, "target", "$cursor");
    put_cursor_function(out, type, "$type_cursor `$owner_edit$suffix`($self)", "");
}

/* ---- Edits ---- */

static void put_item_edits(c_writer *out, const c_type *item)
{
    describe_value(out, item);
    c_set_template(out, "target", "ent_edit_item($cursor, index)");
    put_function(out, "ent_status `$owner_replace$suffix`($self, size_t index, $value)",
                 "    return $store;");
    put_cursor_function(out, item, "$type_cursor `$owner_edit$suffix_at`($self, size_t index)", "");
}

static void put_whole_sequence(c_writer *out, const c_type *type)
{
    c_set(out, "type", type->item->name);
    put_function(out, "ent_status `$owner_$whole$suffix`($self, const $type *items, size_t count)",
                 "    return ent_set_items($cursor, items, count);");
    put_function(out, "ent_status `$owner_clear$suffix`($self)",
                 "    return ent_set_items($cursor, NULL, 0);");
}

static void put_list_edits(c_writer *out, const c_type *type)
{
    put_whole_sequence(out, type);
    describe_value(out, type->item);
    put_function(out, "ent_status `$owner_push$suffix`($self, $value)",
                 "$prepare    return ent_list_push($cursor, $item);");
    put_function(out, "ent_status `$owner_insert$suffix`($self, size_t index, $value)",
                 "$prepare    return ent_list_insert($cursor, index, $item);");
    put_function(out, "ent_status `$owner_remove$suffix`($self, size_t index)",
                 "    return ent_list_remove($cursor, index);");
    put_item_edits(out, type->item);
}

static void put_map_edits(c_writer *out, const c_plan *plan, const c_type *type)
{
    const c_type *value = entry_part(plan, type, 1);
    put_whole_sequence(out, type);
    describe_key(out, plan, type);
    describe_value(out, value);
    put_function(out, "ent_status `$owner_put$suffix`($self, $key, $value)",
                 "$readykey$prepare    return ent_map_put($cursor, $keyitem, $item);");
    put_function(out, "ent_status `$owner_remove$suffix`($self, $key)",
                 "$readykey    return ent_map_remove($cursor, $keyitem);");
    c_set_template(out, "target", "ent_edit_key($cursor, $keyitem)");
    put_cursor_function(out, value, "$type_cursor `$owner_edit$suffix_at`($self, $key)",
                        "$readykey");
}

static void put_optional_edits(c_writer *out, const c_type *type)
{
    describe_value(out, type->item);
    put_function(out, "ent_status `$owner_$whole$suffix`($self, $value)",
                 "$prepare    return ent_set_arm($cursor, 1, $item);");
    put_function(out, "ent_status `$owner_clear$suffix`($self)",
                 "    return ent_set_arm($cursor, 0, NULL);");
    c_set_template(out, "target", "ent_edit_item($cursor, 0)");
    put_cursor_function(out, type->item, "$type_cursor `$owner_edit$suffix_value`($self)", "");
}

void c_put_edits(c_writer *out, const c_plan *plan, const c_type *type, const char *whole_verb)
{
    c_set(out, "whole", whole_verb);
    if (type->kind == ENT_KIND_LIST) {
        put_list_edits(out, type);
    } else if (type->kind == ENT_KIND_MAP) {
        put_map_edits(out, plan, type);
    } else if (type->kind == ENT_KIND_OPTIONAL) {
        put_optional_edits(out, type);
    } else {
        describe_value(out, type);
        c_set_template(out, "target", "$cursor");
        put_function(out, "ent_status `$owner_$whole$suffix`($self, $value)", "    return $store;");
        if (type->kind == ENT_KIND_ARRAY)
            put_item_edits(out, type->item);
    }
}

void c_put_arm_setter(c_writer *out, const c_type *payload)
{
    if (!payload) {
        put_function(out, "ent_status `$owner_set$suffix`($self)",
                     "    return ent_set_arm(self.at, $STEM, NULL);");
        return;
    }
    describe_value(out, payload);
    put_function(out, "ent_status `$owner_set$suffix`($self, $value)",
                 "$prepare    return ent_set_arm(self.at, $STEM, $item);");
}

/* ---- Finding in maps ---- */

static void describe_find(c_writer *out, const c_plan *plan, const c_type *type)
{
    const c_type *value = entry_part(plan, type, 1);
    describe_key(out, plan, type);
    c_set(out, "map", type->name);
    c_set(out, "found", value->passing == C_AS_TEXT ? "char" : value->name);
}

void c_put_find_head(c_writer *out, const c_plan *plan, const c_type *type, bool declares)
{
    describe_find(out, plan, type);
    c_set_template(out, "function", declares ? "`$map_find`" : "$map_find");
    c_put(out, "const $found *$function(const $map *map, $key)");
}

/* ---- Inline setters ---- */

/* A cast keeps the x87 from comparing with a more exact constant than the type can hold. */
static const char *bound_text(const c_plan *plan, unsigned kind, ent_number bound)
{
    const char *text = c_number(plan->memory, kind, bound);
    if (!model_kind_is_float(kind) || (fabs(bound.f) < 1e4 && bound.f * 4 == floor(bound.f * 4)))
        return text;
    return c_join(plan->memory, kind == ENT_KIND_F32 ? "(float)" : "(double)", "", text);
}

/* The test that an integer is outside the range, or NULL if none of its type can be. */
static const char *integer_fault(const ent_type *type)
{
    bool is_signed = model_kind_is_signed(type->scalar);
    uint64_t highest = UINT64_MAX >> (64 - 8 * type->size + is_signed);
    bool has_min = type->min.u != (is_signed ? ~highest : 0), has_max = type->max.u != highest;
    if (has_min && has_max)
        return "value < $min || value > $max";
    return has_min ? "value < $min" : has_max ? "value > $max" : NULL;
}

/* NaN fails every comparison, and so every range. */
static const char *float_fault(const ent_type *type)
{
    bool has_min = !isinf(type->min.f), has_max = !isinf(type->max.f);
    if (has_min && has_max)
        return "!(value$lane >= $min && value$lane <= $max)";
    if (has_min || has_max)
        return has_min ? "!(value$lane >= $min)" : "!(value$lane <= $max)";
    return "value$lane != value$lane";
}

static void put_range_check(c_writer *out, const c_plan *plan, const ent_type *type)
{
    static const char *const lanes[] = {".x", ".y", ".z", ".w"};
    const char *fault = model_kind_is_float(type->scalar) ? float_fault(type) : integer_fault(type);
    if (!fault)
        return;
    bool is_vector = type->kind == ENT_KIND_VECTOR;
    c_set(out, "min", bound_text(plan, type->scalar, type->min));
    c_set(out, "max", bound_text(plan, type->scalar, type->max));
    c_set_template(out, "fault", fault);
    for (uint32_t i = 0; i < (is_vector ? type->count : 1) && i < COUNT_OF(lanes); i++)
        C_PUT(out,
              "    if ($fault)\n"
              "        return ENT_ERR_RANGE;\n",
              "lane", is_vector ? lanes[i] : "");
}

static bool has_inline_setter(const c_field *field)
{
    const ent_type *type = field->table;
    if (field->type->passing != C_BY_VALUE || field->is_restated)
        return false;
    if (!(type->flags & ENT_TYPE_RANGED) || !model_kind_is_float(type->scalar))
        return true;
    return type->min.f != INFINITY && type->max.f != -INFINITY;
}

static void put_inline_setter(c_writer *out, const c_plan *plan, const c_field *field)
{
    const ent_type *type = field->table;
    c_put(out, "\n"
               "static inline ent_status `$owner_set_$stem`($self, $type value)\n"
               "{\n"
               "    $block *$body = ($block *)$memory;\n"
               "    if (!ent_has_body($entity, ENT_SIDE_$BODY))\n"
               "        return ENT_ERR_READ_ONLY;\n");
    if (type->kind == ENT_KIND_ENUM)
        c_put(out, "    if (!$type_is_valid(value))\n"
                   "        return ENT_ERR_RANGE;\n");
    if (type->flags & ENT_TYPE_RANGED)
        put_range_check(out, plan, type);
    if (model_kind_is_float(type->scalar))
        c_put(out, "    ent_set_floats($entity, $bits$OWNER_BIT_$STEM, &$body->$path, &value, "
                   "sizeof value);\n"
                   "    return ENT_OK;\n"
                   "}\n");
    else
        c_put(out, "    if ($body->$path != value) {\n"
                   "        $body->$path = value;\n"
                   "        ent_mark_dirty($entity, $bits$OWNER_BIT_$STEM);\n"
                   "    }\n"
                   "    return ENT_OK;\n"
                   "}\n");
}

/* ---- Fields ---- */

#define GETTER(body) "static inline $passed`$owner_get_$stem`($reader)\n{\n" body "}\n"

static const char *getter_of(const c_type *type)
{
    bool is_bounded = type->source->rt.count != 0;
    if (type->passing == C_BY_POINTER)
        return GETTER("    return &$owner_read_$body(self)->$path;\n");
    if (type->passing == C_AS_TEXT && !is_bounded)
        return GETTER("    return $owner_read_$body(self)->$path.chars;\n");
    if (type->passing == C_AS_BYTES && is_bounded)
        return GETTER("    const $type *bytes = &$owner_read_$body(self)->$path;\n"
                      "    return ent_bytes_of(bytes->data, bytes->size);\n");
    return GETTER("    return $owner_read_$body(self)->$path;\n");
}

void c_put_accessors(c_writer *out, const c_plan *plan, const c_field *field, bool is_read_only)
{
    const c_type *type = field->type;
    c_put_blank(out);
    c_put_comment(out, "", field->doc);
    c_set(out, "passed", type->passed);
    c_set(out, "type", type->name);
    c_put(out, getter_of(type));
    if (type->kind == ENT_KIND_MAP) {
        describe_find(out, plan, type);
        put_function(out, "const $found *`$owner_find_$stem`($reader, $key)",
                     "    return $map_find($owner_get_$stem(self), key);");
    }
    if (is_read_only)
        return;
    if (has_inline_setter(field)) {
        put_inline_setter(out, plan, field);
        return;
    }
    c_set_template(out, "suffix", "_$stem");
    c_set_template(out, "cursor", "ent_edit($entity, $bits$OWNER_BIT_$STEM)");
    c_put_edits(out, plan, type, "set");
    c_put_cursor_maker(out, type);
}
