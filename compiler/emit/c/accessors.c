/* Getters, setters and edits. One set of templates serves the fields of entities, of components
 * and of structs: the caller's holes say where the value is. Those of an inherited field only call
 * their ancestor's. */
#include "emit/c/accessors.h"

#include "emit/c/literals.h"

#include <math.h>

/* ---- Parameters ---- */

typedef struct passing_forms {
    const char *parameter;
    const char *argument; /* that passes the parameter on */
    const char *store;    /* the call that replaces the value at $target */
    const char *prepare;  /* what comes before `item` can be used */
    const char *item;     /* as edit.h takes an item of a list, or the value in a map or an arm */
} passing_forms;

static const passing_forms forms[] = {
    [C_BY_VALUE] = {"$held value", "value", "ent_set($target, &value)", "", "&value"},
    [C_AS_TEXT] = {"const char *value", "value", "ent_set_text($target, value)",
                   "ent_text text = ent_text_of(value); ", "&text"},
    [C_AS_BYTES] = {"const void *data, size_t size", "data, size",
                    "ent_set_bytes($target, data, size)",
                    "ent_bytes bytes = ent_bytes_of(data, size); ", "&bytes"},
    [C_BY_POINTER] = {"const $held *value", "value", "ent_set($target, value)", "", "value"},
};

static void describe_value(c_writer *out, const c_type *type)
{
    const passing_forms *form = &forms[type->passing];
    c_set(out, "held", type->name);
    c_set_template(out, "value", form->parameter);
    c_set(out, "argument", form->argument);
    c_set_template(out, "store", form->store);
    c_set(out, "prepare", form->prepare);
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
    c_set(out, "key", text_join(plan->memory, key->passed, "", "key"));
    c_set(out, "readykey", is_text ? "ent_text wanted = ent_text_of(key); " : "");
    c_set(out, "keyitem", is_text ? "&wanted" : "&key");
}

/* ---- Edits ---- */

/* A function that takes $self. Each member is a template. */
typedef struct edit {
    const char *verb; /* its name is $owner_VERB$suffix, and then `ending` */
    const char *parameters;
    const char *arguments; /* that pass those on */
    const char *code;
    const char *ending;
    const char *result; /* NULL for a status */
} edit;

static void put_edit(const c_editor *at, edit function)
{
    c_writer *out = at->out;
    c_set_template(out, "verb", function.verb);
    c_set_template(out, "takes", function.parameters);
    c_set_template(out, "passes", function.arguments);
    c_set_template(out, "code", function.code);
    c_set(out, "ending", function.ending ? function.ending : "");
    c_set_template(out, "result", function.result ? function.result : "ent_status");
    c_put(out, "static inline $result `$owner_$verb$suffix$ending`($self$takes)\n");
    c_put(out, at->is_inherited ? "{ return $parent_$verb_$upstem$ending($upself$passes); }\n"
                                : "{ $code }\n");
}

#define PUT_EDIT(at, a, b, c, d) put_edit(at, (edit){a, b, c, .code = d})

/* Makes `function` return $target as the type's own cursor, if it has one. */
static void put_cursor_maker(const c_editor *at, const c_type *type, edit function)
{
    if (type->passing != C_BY_POINTER)
        return;
    c_set(at->out, "type", type->name);
    c_set_template(at->out, "first", function.code);
    function.code = "$first$type_cursor place = {$target}; return place;";
    function.result = "$type_cursor";
    put_edit(at, function);
}

void c_put_cursor_maker(const c_editor *at, const c_type *type)
{
    c_set_template(at->out, "target", "$cursor");
    put_cursor_maker(at, type, (edit){"edit", "", "", .code = ""});
}

static void put_item_edits(const c_editor *at, const c_type *item)
{
    describe_value(at->out, item);
    c_set_template(at->out, "target", "ent_edit_item($cursor, index)");
    PUT_EDIT(at, "replace", ", size_t index, $value", ", index, $argument", "return $store;");
    put_cursor_maker(at, item, (edit){"edit", ", size_t index", ", index", "", .ending = "_at"});
}

static void put_whole_sequence(const c_editor *at, const c_type *type)
{
    c_set(at->out, "type", type->item->name);
    PUT_EDIT(at, "$whole", ", const $type *items, size_t count", ", items, count",
             "return ent_set_items($cursor, items, count);");
    PUT_EDIT(at, "clear", "", "", "return ent_set_items($cursor, NULL, 0);");
}

static void put_list_edits(const c_editor *at, const c_type *type)
{
    put_whole_sequence(at, type);
    describe_value(at->out, type->item);
    PUT_EDIT(at, "push", ", $value", ", $argument",
             "${prepare}return ent_list_push($cursor, $item);");
    PUT_EDIT(at, "insert", ", size_t index, $value", ", index, $argument",
             "${prepare}return ent_list_insert($cursor, index, $item);");
    PUT_EDIT(at, "remove", ", size_t index", ", index", "return ent_list_remove($cursor, index);");
    put_item_edits(at, type->item);
}

static void put_map_edits(const c_editor *at, const c_type *type)
{
    const c_type *value = entry_part(at->plan, type, 1);
    put_whole_sequence(at, type);
    describe_key(at->out, at->plan, type);
    describe_value(at->out, value);
    PUT_EDIT(at, "put", ", $key, $value", ", key, $argument",
             "$readykey${prepare}return ent_map_put($cursor, $keyitem, $item);");
    PUT_EDIT(at, "remove", ", $key", ", key",
             "${readykey}return ent_map_remove($cursor, $keyitem);");
    c_set_template(at->out, "target", "ent_edit_key($cursor, $keyitem)");
    put_cursor_maker(at, value, (edit){"edit", ", $key", ", key", "$readykey", .ending = "_at"});
}

static void put_optional_edits(const c_editor *at, const c_type *type)
{
    describe_value(at->out, type->item);
    PUT_EDIT(at, "$whole", ", $value", ", $argument",
             "${prepare}return ent_set_arm($cursor, 1, $item);");
    PUT_EDIT(at, "clear", "", "", "return ent_set_arm($cursor, 0, NULL);");
    c_set_template(at->out, "target", "ent_edit_item($cursor, 0)");
    put_cursor_maker(at, type->item, (edit){"edit", "", "", "", .ending = "_value"});
}

void c_put_edits(const c_editor *at, const c_type *type, const char *whole_verb)
{
    c_set(at->out, "whole", whole_verb);
    if (type->kind == ENT_KIND_LIST) {
        put_list_edits(at, type);
    } else if (type->kind == ENT_KIND_MAP) {
        put_map_edits(at, type);
    } else if (type->kind == ENT_KIND_OPTIONAL) {
        put_optional_edits(at, type);
    } else {
        describe_value(at->out, type);
        c_set_template(at->out, "target", "$cursor");
        PUT_EDIT(at, "$whole", ", $value", ", $argument", "return $store;");
        if (type->kind == ENT_KIND_ARRAY)
            put_item_edits(at, type->item);
    }
}

void c_put_arm_setter(const c_editor *at, const c_type *payload)
{
    if (!payload) {
        PUT_EDIT(at, "set", "", "", "return ent_set_arm(self.at, $STEM, NULL);");
        return;
    }
    describe_value(at->out, payload);
    PUT_EDIT(at, "set", ", $value", "", "${prepare}return ent_set_arm(self.at, $STEM, $item);");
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
    c_put(out, declares ? "const $found *`$map_find`" : "const $found *$map_find");
    c_put(out, "(const $map *map, $key)");
}

/* ---- Inline setters ---- */

/* A cast keeps the x87 from comparing with a more exact constant than the type can hold. */
static const char *bound_text(const c_plan *plan, unsigned kind, ent_number bound)
{
    const char *text = c_number(plan->memory, kind, bound);
    if (!ent_kind_is_float(kind) || (fabs(bound.f) < 1e4 && bound.f * 4 == floor(bound.f * 4)))
        return text;
    return text_join(plan->memory, kind == ENT_KIND_F32 ? "(float)" : "(double)", "", text);
}

static uint64_t highest_of(const ent_type *type)
{
    return UINT64_MAX >> (64 - 8 * type->size + ent_kind_is_signed(type->scalar));
}

/* Sets $lane to what follows `value` for its nth number. False if it has no more. */
static bool enter_lane(c_writer *out, const ent_type *type, uint32_t nth)
{
    static const char *const lanes[] = {".x", ".y", ".z", ".w"};
    if (nth >= ent_type_lanes(type) || nth >= COUNT_OF(lanes))
        return false;
    c_set(out, "lane", type->kind == ENT_KIND_VECTOR ? lanes[nth] : "");
    return true;
}

/* The test that an integer is outside the range, or NULL if none of its type can be. */
static const char *integer_fault(const ent_type *type)
{
    bool is_signed = ent_kind_is_signed(type->scalar);
    uint64_t highest = highest_of(type);
    bool has_min = type->min.u != (is_signed ? ~highest : 0), has_max = type->max.u != highest;
    if (has_min && has_max)
        return "value < $min || value > $max";
    return has_min ? "value < $min" : has_max ? "value > $max" : nullptr;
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
    const char *fault = ent_kind_is_float(type->scalar) ? float_fault(type) : integer_fault(type);
    if (!fault)
        return;
    c_set(out, "min", bound_text(plan, type->scalar, type->min));
    c_set(out, "max", bound_text(plan, type->scalar, type->max));
    c_set_template(out, "fault", fault);
    for (uint32_t i = 0; enter_lane(out, type, i); i++)
        c_put(out, "    if ($fault)\n"
                   "        return ENT_ERR_RANGE;\n");
}

static void put_clamp(c_writer *out, const c_plan *plan, const ent_type *type, ent_number min,
                      ent_number max)
{
    bool is_float = ent_kind_is_float(type->scalar), is_u64 = type->scalar == ENT_KIND_U64;
    bool has_min = is_float ? !isinf(min.f) : min.i != (is_u64 ? 0 : INT64_MIN);
    bool has_max = is_float ? !isinf(max.f) : max.u != (is_u64 ? UINT64_MAX : INT64_MAX);
    c_set(out, "min", bound_text(plan, type->scalar, min));
    c_set(out, "max", bound_text(plan, type->scalar, max));
    for (uint32_t i = 0; enter_lane(out, type, i); i++) {
        c_put(out,
              is_float ? "    if (value$lane != value$lane)\n        return ENT_ERR_RANGE;\n" : "");
        c_put(out, has_min ? "    if (value$lane < $min)\n        value$lane = $min;\n" : "");
        c_put(out, has_max ? "    if (value$lane > $max)\n        value$lane = $max;\n" : "");
    }
}

/* Its setter takes an int64_t, so that `hp - damage` does not wrap before it is clamped. */
static bool is_widened(const c_field *field)
{
    const ent_type *type = field->table;
    return type->flags & ENT_TYPE_CLAMPED && ent_kind_is_integer(type->kind) && type->size < 8;
}

/* A child may have another range, so the entity's tables apply that. */
static void put_widened_edit(const c_editor *at, const c_field *field)
{
    const ent_type *type = field->table;
    bool is_signed = ent_kind_is_signed(type->kind);
    uint64_t most = highest_of(type);
    C_PUT(at->out, "static inline ent_status `$owner_set_$stem`($self, int64_t value)\n", "held",
          field->type->name);
    if (at->is_inherited) {
        c_put(at->out, "{ return $parent_set_$upstem($upself, value); }\n");
        return;
    }
    c_put(at->out, "{\n");
    put_clamp(at->out, at->plan, type, (ent_number){.u = is_signed ? ~most : 0},
              (ent_number){.u = most});
    c_put(at->out, "    $held narrow = ($held)value;\n"
                   "    return ent_set(ent_edit($entity, $bit), &narrow);\n"
                   "}\n");
}

static bool has_inline_setter(const c_field *field)
{
    const ent_type *type = field->table;
    if (field->type->passing != C_BY_VALUE || field->is_restated)
        return false;
    if (!(type->flags & ENT_TYPE_RANGED) || !ent_kind_is_float(type->scalar))
        return true;
    return type->min.f != INFINITY && type->max.f != -INFINITY;
}

static void put_inline_setter(c_writer *out, const c_plan *plan, const c_field *field)
{
    const ent_type *type = field->table;
    C_PUT(out, "static inline ent_status `$owner_set_$stem`($self, ${passed}value)\n$opening",
          "passed", is_widened(field) ? "int64_t " : field->type->passed);
    if (type->kind == ENT_KIND_ENUM)
        C_PUT(out,
              "    if (!$type_is_valid(value))\n"
              "        return ENT_ERR_RANGE;\n",
              "type", field->type->name);
    if (type->flags & ENT_TYPE_CLAMPED)
        put_clamp(out, plan, type, type->min, type->max);
    else if (type->flags & ENT_TYPE_RANGED)
        put_range_check(out, plan, type);
    if (field->body == MODEL_CELL && field->source->flags & ENT_PROPERTY_PERSISTENT)
        c_put(out, "    ent_note_saved($entity);\n");
    if (ent_kind_is_float(type->scalar))
        c_put(out, "    ent_set_floats($entity, $bit, &block->$path, &value, "
                   "sizeof value);\n"
                   "    return ENT_OK;\n"
                   "}\n");
    else
        C_PUT(out,
              "    if (block->$path != value) {\n"
              "        block->$path = ${cast}value;\n"
              "        ent_mark_dirty($entity, $bit);\n"
              "    }\n"
              "    return ENT_OK;\n"
              "}\n",
              "cast",
              is_widened(field) ? text_join(plan->memory, "(", field->type->name, ")") : "");
}

/* ---- Fields ---- */

#define GETTER(code) "static inline $passed`$owner_get_$stem`($reader)\n{ " code " }\n"

static const char *getter_of(const c_type *type)
{
    bool is_bounded = type->source->rt.count != 0;
    if (type->passing == C_BY_POINTER)
        return GETTER("return &$read->$path;");
    if (type->passing == C_AS_TEXT && !is_bounded)
        return GETTER("return $read->$path.chars;");
    if (type->passing == C_AS_BYTES && is_bounded)
        return GETTER("return ent_bytes_of($read->$path.data, $read->$path.size);");
    return GETTER("return $read->$path;");
}

void c_put_getters(const c_editor *at, const c_field *field)
{
    c_writer *out = at->out;
    c_set(out, "passed", field->type->passed);
    c_put(out, at->is_inherited ? GETTER("return $parent_get_$upstem($upreader);")
                                : getter_of(field->type));
    if (field->type->kind != ENT_KIND_MAP)
        return;
    describe_find(out, at->plan, field->type);
    c_put(out, "static inline const $found *`$owner_find_$stem`($reader, $key)\n"
               "{ return $map_find($owner_get_$stem(self), key); }\n");
}

void c_put_timed_getter(c_writer *out, const c_field *field, bool is_client)
{
    if (is_client && field->source->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE))
        c_put(out, "static inline $passed`$owner_sample_$stem`($reader, const ent_replica "
                   "*replica, double tick)\n"
                   "{ ${passed}value = $owner_get_$stem(self); ent_replica_sample(replica, "
                   "$entity, $bit, tick, &value); return value; }\n");
    if (!is_client && field->source->history)
        c_put(out, "static inline $passed`$owner_past_$stem`($reader, double tick)\n"
                   "{ ${passed}value = $owner_get_$stem(self); ent_entity_past($entity, $bit, "
                   "tick, &value); return value; }\n");
}

void c_put_setters(const c_editor *at, const c_field *field)
{
    if (!at->is_inherited && has_inline_setter(field)) {
        put_inline_setter(at->out, at->plan, field);
        return;
    }
    if (is_widened(field)) {
        put_widened_edit(at, field);
        return;
    }
    c_set_template(at->out, "suffix", "_$stem");
    c_set_template(at->out, "cursor", "ent_edit($entity, $bit)");
    c_put_edits(at, field->type, "set");
    c_put_cursor_maker(at, field->type);
}
