/* What is lost, and where, when values of one type are read as another. */
#include "convert.h"

#include "value/map.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct comparison {
    ent_names *names;
    bool is_sent; /* from a server to a client */
    ent_mismatch result;
    uint32_t inner_losses; /* of the innermost struct, variant or enum, so far */
    char path[sizeof(((ent_mismatch *)0)->path)];
} comparison;

bool ent_kinds_fit(const ent_type *from, const ent_type *to)
{
    if (ent_kind_is_integer(from->kind) && ent_kind_is_integer(to->kind)) {
        if (ent_kind_is_signed(from->kind) == ent_kind_is_signed(to->kind))
            return from->size <= to->size;
        return ent_kind_is_signed(to->kind) && from->size < to->size;
    }
    if (ent_kind_is_float(to->kind) &&
        (ent_kind_is_integer(from->kind) || from->kind == ENT_KIND_F32))
        return from->size < to->size || from->kind == to->kind;
    if (from->kind == ENT_KIND_ARRAY && to->kind == ENT_KIND_LIST)
        return true;
    return from->kind == to->kind && (from->kind != ENT_KIND_VECTOR || from->count == to->count);
}

static const char *kind_name(const ent_type *type)
{
    static const char *const names[] = {
        "bool",     "i8",     "i16",   "i32",         "i64",      "u8",       "u16", "u32",
        "u64",      "f32",    "f64",   "an enum",     "ref",      "",         "str", "bytes",
        "an array", "a list", "a map", "an optional", "a struct", "a variant"};
    if (type->kind != ENT_KIND_VECTOR)
        return names[type->kind];
    return type->count == 2    ? "vec2"
           : type->count == 3  ? "vec3"
           : type->count == 9  ? "mat3"
           : type->count == 16 ? "mat4"
                               : "vec4 or quat";
}

/* Keeps the place and reason of the worst loss so far. */
static void lose(comparison *state, uint32_t loss, const char *subject, const char *verb,
                 const char *object)
{
    if (loss > state->result.losses) {
        memcpy(state->result.path, state->path, sizeof state->path);
        snprintf(state->result.reason, sizeof state->result.reason, "%s %s%s", subject, verb,
                 object);
        state->result.member = NULL;
        state->result.owner = state->result.reader = NULL;
    }
    state->result.losses |= loss;
    state->inner_losses |= loss;
}

/* The least or greatest number of a type. Every integer fits a long double or rounds outwards
 * alike on both sides, which is all that comparing two limits needs. */
static long double limit_of(const ent_type *type, bool is_greatest)
{
    ent_number limit = is_greatest ? type->max : type->min;
    bool is_signed = ent_kind_is_signed(type->scalar);
    if (!(type->flags & ENT_TYPE_RANGED)) {
        uint64_t ones = UINT64_MAX >> (64 - 8 * ent_type_lane_size(type) + is_signed);
        limit.u = is_greatest ? ones : is_signed ? ~ones : 0;
    }
    if (ent_kind_is_float(type->scalar))
        return limit.f;
    return is_signed ? (long double)limit.i : (long double)limit.u;
}

static void compare_ranges(comparison *state, const ent_type *from, const ent_type *to)
{
    bool is_unlimited = ent_kind_is_float(from->scalar) && !(from->flags & ENT_TYPE_RANGED);
    if (is_unlimited || limit_of(from, false) < limit_of(to, false) ||
        limit_of(from, true) > limit_of(to, true))
        lose(state, ENT_LOSS_RANGE, "the range", "is narrower", "");
}

static void compare_bounds(comparison *state, const ent_type *from, const ent_type *to)
{
    char had[32] = "an unbounded length", has[16];
    if (!to->count || (from->count && from->count <= to->count))
        return;
    if (from->count)
        snprintf(had, sizeof had, "a length of %lu", (unsigned long)from->count);
    snprintf(has, sizeof has, "%lu", (unsigned long)to->count);
    lose(state, ENT_LOSS_BOUND, had, "does not fit ", has);
}

static void compare(comparison *state, const ent_type *from, const ent_type *to);

static void compare_within(comparison *state, const char *prefix, const char *name,
                           const ent_type *from, const ent_type *to)
{
    size_t length = strlen(state->path);
    snprintf(state->path + length, sizeof state->path - length, "%s%s", prefix, name);
    compare(state, from, to);
    state->path[length] = 0;
}

static void require_fallback(comparison *state, const ent_type *from, const ent_member *had,
                             const ent_type *to)
{
    if (ent_match_or_fall_back(state->names, from, &(const ent_member *){had}, to))
        return;
    bool is_worst = ENT_LOSS_FALLBACK > state->result.losses;
    lose(state, ENT_LOSS_FALLBACK, had->name, "is unknown, and ",
         ent_fallback_of(from, had) ? "so is its @fallback" : "has no @fallback");
    if (is_worst) {
        state->result.member = had;
        state->result.owner = from;
        state->result.reader = to;
    }
}

static void compare_members(comparison *state, const ent_type *from, const ent_type *to)
{
    uint32_t missing = from->kind == ENT_KIND_STRUCT ? ENT_LOSS_FIELD : ENT_LOSS_MEMBER;
    for (uint32_t i = 0; i < from->member_count; i++) {
        const ent_member *had = &from->members[i],
                         *has = ent_match_member(state->names, from, had, to);
        if (!has && state->is_sent && missing == ENT_LOSS_MEMBER)
            require_fallback(state, from, had, to);
        if (!has)
            lose(state, missing, had->name, "is unknown", "");
        else if (had->type && !has->type)
            lose(state, ENT_LOSS_FIELD, had->name, "holds nothing", "");
        else if (had->type)
            compare_within(state, ".", has->name, had->type, has->type);
    }
}

/* `names` remembers each pair, or types that share parts could take exponential time. A refusal
 * that is new to this comparison is found again, for its place and its reason. */
static void compare_members_once(comparison *state, const ent_type *from, const ent_type *to)
{
    uint32_t outer_losses = state->inner_losses, losses = 0;
    bool is_known = ent_names_recall(state->names, from, to, &losses);
    if (!is_known || losses & ENT_LOSS_REFUSED & ~state->result.losses) {
        state->inner_losses = 0;
        compare_members(state, from, to);
        losses = state->inner_losses;
    }
    if (!is_known)
        ent_names_remember(state->names, from, to, losses);
    state->result.losses |= losses;
    state->inner_losses = outer_losses | losses;
}

static void compare(comparison *state, const ent_type *from, const ent_type *to)
{
    if (ent_becomes_optional(from, to))
        to = to->item;
    if (ent_leaves_optional(from, to)) {
        lose(state, ENT_LOSS_NARROWING, kind_name(from), "does not fit ", kind_name(to));
        from = from->item;
    }
    if (!ent_kinds_fit(from, to)) {
        bool is_narrower = ent_kinds_fit(to, from);
        lose(state, is_narrower ? ENT_LOSS_NARROWING : ENT_LOSS_TYPE, kind_name(from),
             "does not fit ", kind_name(to));
        if (!is_narrower)
            return;
    }
    if (to->flags & ENT_TYPE_RANGED)
        compare_ranges(state, from, to);
    compare_bounds(state, from, to);
    if (from->kind == ENT_KIND_MAP) {
        compare_within(state, "[key]", "", ent_map_key_type(from), ent_map_key_type(to));
        compare_within(state, "[]", "", ent_map_value(from)->type, ent_map_value(to)->type);
    } else if (from->item) {
        compare_within(state, from->kind == ENT_KIND_OPTIONAL ? "" : "[]", "", from->item,
                       to->item);
    } else if (from->members) {
        compare_members_once(state, from, to);
    }
}

ent_mismatch ent_type_mismatch(ent_names *names, const ent_type *from, const ent_type *to)
{
    comparison state = {.names = names};
    compare(&state, from, to);
    return state.result;
}

ent_mismatch ent_sent_mismatch(ent_names *names, const ent_type *server, const ent_type *client)
{
    comparison state = {.names = names, .is_sent = true};
    compare(&state, server, client);
    return state.result;
}

/* Returns false at the first loss. Each caller then puts its step in front of the path. */
static bool survives(comparison *state, const ent_type *from, const void *value,
                     const ent_type *to);

static bool survives_within(comparison *state, const char *prefix, const char *name,
                            const ent_type *from, const void *value, const ent_type *to)
{
    if (survives(state, from, value, to))
        return true;
    char path[sizeof state->path];
    if (snprintf(path, sizeof path, "%s%s%s", prefix, name, state->result.path) >= 0)
        memcpy(state->result.path, path, sizeof path);
    return false;
}

static const ent_member *require_member(comparison *state, const ent_type *from,
                                        const ent_member *had, const ent_type *to)
{
    const ent_member *has = ent_match_member(state->names, from, had, to);
    if (!has)
        lose(state, ENT_LOSS_MEMBER, had->name, "is unknown", "");
    return has;
}

/* Whether a number comes back from a narrower type as it was. */
static bool number_fits(const ent_type *from, const void *value, const ent_type *to)
{
    double real = ent_lane_load(from, value, 0), most = to->kind == ENT_KIND_F32 ? FLT_MAX : 0x1p62;
    if (!isfinite(real))
        return to->kind == ENT_KIND_F32;
    if (ent_kind_is_float(from->kind) && (real > most || real < -most))
        return false;
    uint64_t narrow;
    ent_value_convert(NULL, NULL, to, &narrow, from, value);
    return ent_lane_load(to, &narrow, 0) == real;
}

/* Whether an array's item is what growing the array would have put there. */
static bool is_padding(ent_names *names, const ent_type *from, const void *item, const ent_type *to)
{
    ent_temporary given = {0}, usual = {0};
    bool is_usual = !ent_temporary_init(&given, names->heap, to) &&
                    !ent_temporary_init(&usual, names->heap, to) &&
                    !ent_value_convert(names, names->heap, to, given.value, from, item) &&
                    !ent_value_init(names->heap, to, usual.value) &&
                    ent_value_equal(to, given.value, usual.value);
    ent_temporary_fini(&given, names->heap);
    ent_temporary_fini(&usual, names->heap);
    return is_usual;
}

static bool length_survives(comparison *state, const ent_type *from, uint32_t length,
                            const ent_type *to)
{
    bool must_fill = from->kind == ENT_KIND_LIST && to->kind == ENT_KIND_ARRAY;
    if (must_fill ? length == to->count : !to->count || length <= to->count)
        return true;
    char had[32], has[16];
    snprintf(had, sizeof had, "a length of %lu", (unsigned long)length);
    snprintf(has, sizeof has, "%lu", (unsigned long)to->count);
    lose(state, ENT_LOSS_BOUND, had, "does not fit ", has);
    return false;
}

static bool scalar_survives(comparison *state, const ent_type *from, const void *value,
                            const ent_type *to)
{
    const ent_member *had =
        from->kind == ENT_KIND_ENUM ? ent_enum_member(from, ent_integer_load(from, value)) : NULL;
    if (had)
        return require_member(state, from, had, to) != NULL;
    if (from->kind == ENT_KIND_STR || from->kind == ENT_KIND_BYTES)
        return length_survives(state, from, ent_string_view(from, value).size, to);
    if (!ent_kinds_fit(from, to) && !number_fits(from, value, to)) {
        lose(state, ENT_LOSS_NARROWING, "the value", "does not fit ", kind_name(to));
        return false;
    }
    uint64_t number[8]; /* room for a mat4 */
    if (!(to->flags & ENT_TYPE_RANGED) ||
        (!ent_value_convert(NULL, NULL, to, number, from, value) &&
         ent_scalar_is_valid(to, number)))
        return true;
    lose(state, ENT_LOSS_RANGE, "the value", "is outside the range", "");
    return false;
}

static bool child_survives(comparison *state, const ent_type *from, const ent_children *children,
                           uint32_t index, const ent_type *to)
{
    const uint8_t *child = ent_child(children, index);
    if (from->kind == ENT_KIND_MAP) {
        const ent_member *had = ent_map_value(from);
        return survives_within(state, "[key]", "", ent_map_key_type(from), child,
                               ent_map_key_type(to)) &&
               survives_within(state, "[]", "", had->type, child + had->offset,
                               ent_map_value(to)->type);
    }
    if (from->item)
        return survives_within(state, from->kind == ENT_KIND_OPTIONAL ? "" : "[]", "", from->item,
                               child, to->item);
    const ent_member *had = &from->members[from->kind == ENT_KIND_STRUCT ? index : children->arm];
    const ent_member *has = ent_match_member(state->names, from, had, to);
    return !has || !has->type ||
           survives_within(state, ".", has->name, had->type, child, has->type);
}

static bool survives(comparison *state, const ent_type *from, const void *value, const ent_type *to)
{
    if (ent_becomes_optional(from, to))
        to = to->item;
    if (!ent_type_is_composite(from))
        return scalar_survives(state, from, value, to);
    ent_children children = ent_children_of(from, value);
    if (ent_leaves_optional(from, to)) {
        if (!children.count)
            lose(state, ENT_LOSS_NARROWING, "none", "does not fit ", kind_name(to));
        return children.count && survives(state, from->item, children.memory, to);
    }
    bool is_whole = from->kind != ENT_KIND_VARIANT ||
                    require_member(state, from, &from->members[children.arm], to);
    for (uint32_t i = 0; i < children.count && is_whole; i++)
        is_whole = child_survives(state, from, &children, i, to);
    if (!is_whole || !from->item || from->kind == ENT_KIND_OPTIONAL)
        return is_whole;
    uint32_t length = children.count;
    while (from->kind == ENT_KIND_ARRAY && to->kind == ENT_KIND_ARRAY && length > to->count &&
           is_padding(state->names, from->item, ent_child(&children, length - 1), to->item))
        length--;
    return length_survives(state, from, length, to);
}

ent_mismatch ent_value_mismatch(ent_names *names, const ent_type *from, const void *value,
                                const ent_type *to)
{
    comparison state = {.names = names};
    survives(&state, from, value, to);
    return state.result;
}
