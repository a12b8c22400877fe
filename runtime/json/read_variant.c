/* Reads a variant, whose arm is named by a marker key or else follows from the other keys. */
#include "reader.h"
#include "writer.h"

/* Variants within variants can offer more ways to read an object than can be tried. */
enum {
    MOST_TRIALS = 1 << 18
};

typedef struct search {
    ent_names *names;
    const cJSON *object;
    uint32_t trials;
} search;

/* The first two arms that take all the keys, and how many keys name an arm. */
typedef struct choice {
    const ent_member *arm, *rival;
    const cJSON *marker; /* of `arm`; if no arm fits, the first there is */
    uint32_t marker_count;
} choice;

const cJSON *ent_json_skip_markers(const cJSON *key, const ent_json_markers *markers)
{
    for (const ent_json_markers *taken = markers; key && taken;) {
        bool is_taken = taken->key == key;
        key = is_taken ? key->next : key;
        taken = is_taken ? markers : taken->outer;
    }
    return key;
}

static choice choose(search *state, const ent_json_markers *markers, const ent_type *type);

/* Whether every key that is left belongs to an arm that holds `type`. */
static bool takes_keys(search *state, const ent_json_markers *markers, const ent_type *type)
{
    const cJSON *key = ent_json_skip_markers(state->object->child, markers);
    if (!key || !ent_json_has_keys(type) || ++state->trials > MOST_TRIALS)
        return !key;
    if (type->kind == ENT_KIND_VARIANT)
        return choose(state, markers, type).arm != nullptr;
    while (key && ent_json_find_member(state->names, type, key->string, 0))
        key = ent_json_skip_markers(key->next, markers);
    return !key;
}

static choice choose(search *state, const ent_json_markers *markers, const ent_type *type)
{
    choice found = {};
    for (const cJSON *key = state->object->child;
         !found.rival && (key = ent_json_skip_markers(key, markers)); key = key->next) {
        const ent_member *arm = ent_json_find_member(state->names, type, key->string, 0);
        if (arm && !found.marker_count++)
            found.marker = key;
        if (!arm || !takes_keys(state, &(ent_json_markers){key, markers}, arm->type))
            continue;
        found.marker = found.arm ? found.marker : key;
        *(found.arm ? &found.rival : &found.arm) = arm;
    }
    for (uint32_t i = 0; !found.marker_count && !found.rival && i < type->member_count; i++) {
        if (takes_keys(state, markers, type->members[i].type))
            *(found.arm ? &found.rival : &found.arm) = &type->members[i];
    }
    return found;
}

/* Whether the type is sure to take no such key, looking `depth` variants deep. It offers those that
 * the type could take. */
static bool is_unknown(ent_json_reader *in, ent_json_guess *guess, const ent_type *type,
                       uint32_t depth)
{
    if (ent_json_find_member(&in->names, type, guess->wanted, 0) ||
        !ent_json_offer_members(in, guess, type))
        return false;
    for (uint32_t i = 0; depth && type->kind == ENT_KIND_VARIANT && i < type->member_count; i++) {
        const ent_type *held = type->members[i].type;
        if (ent_json_has_keys(held) && !is_unknown(in, guess, held, depth - 1))
            return false;
    }
    return true;
}

static ent_status no_arm(ent_json_reader *in, const cJSON *object, const ent_json_markers *markers,
                         const ent_type *type)
{
    uint32_t tried = 0;
    for (const cJSON *key = object->child;
         tried++ < 64 && (key = ent_json_skip_markers(key, markers)); key = key->next) {
        ent_json_guess guess = {.wanted = key->string};
        if (is_unknown(in, &guess, type, 2))
            return ent_json_unknown(in, ent_json_key_at(key), type->name, "arm or field", &guess);
    }
    ent_json_fail(in, ent_json_at(object), ENT_ERR_MALFORMED, "no one arm of %s has all these keys",
                  type->name);
    return ent_json_suggest(in, "give one arm's marker, and that arm's fields alone");
}

static ent_status read_arm(ent_json_reader *in, const cJSON *object,
                           const ent_json_markers *markers, const cJSON *marker,
                           const ent_member *arm, void *held)
{
    ent_json_markers taken = {marker, markers};
    bool has_keys = ent_json_has_keys(arm->type);
    bool is_inside = marker && (has_keys ? cJSON_IsObject(marker) : arm->type != nullptr);
    if (marker && !is_inside && !cJSON_IsNumber(marker) && !cJSON_IsNull(marker))
        return ent_json_expected(in, marker, "a marker", "0");
    if (has_keys && !is_inside && arm->type->kind == ENT_KIND_STRUCT)
        return ent_json_read_struct(in, object, &taken, arm->type, held);

    const cJSON *other = ent_json_skip_markers(object->child, &taken);
    if (other && has_keys && !is_inside)
        return ent_json_read_variant(in, object, &taken, arm->type, held);
    if (other)
        return ent_json_unknown(in, ent_json_key_at(other), arm->name, "field",
                                &(ent_json_guess){.wanted = other->string});
    if (is_inside)
        return ent_json_read_value(in, marker, arm->type, held);
    return arm->type ? ent_value_init(&in->heap, arm->type, held) : ENT_OK;
}

ent_status ent_json_read_variant(ent_json_reader *in, const cJSON *object,
                                 const ent_json_markers *markers, const ent_type *type, void *value)
{
    search state = {&in->names, .object = object};
    choice found = choose(&state, markers, type);
    if (state.trials > MOST_TRIALS) {
        ent_json_fail(in, ent_json_at(object), ENT_ERR_LIMIT, "%s has too many arms to try",
                      type->name);
        return ent_json_suggest(in, "add a marker for each variant");
    }
    if (found.rival && found.rival == found.arm)
        return ent_json_repeated(in, found.marker);
    if (found.rival) {
        ent_json_fail(in, ent_json_at(object), ENT_ERR_MALFORMED,
                      "this %s is ambiguous: it could be '%s' or '%s'", type->name, found.arm->name,
                      found.rival->name);
        if (found.marker)
            return ent_json_suggest(in, "put the fields inside the marker: {\"%s\": {...}}",
                                    found.arm->name);
        return ent_json_suggest(in, "add a marker, such as \"%s\": 0", found.arm->name);
    }
    /* With one marker the arm is plain, and reading it finds the key that is wrong. */
    if (!found.arm && found.marker_count == 1)
        found.arm = ent_json_find_member(&in->names, type, found.marker->string, 0);
    if (!found.arm)
        return no_arm(in, object, markers, type);
    ent_value_shape(&in->heap, type, value, (size_t)(found.arm - type->members));
    return read_arm(in, object, markers, found.marker, found.arm,
                    (uint8_t *)value + found.arm->offset);
}
