/* Both halves of the comparison, and the text form of values that they share. */
#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define WITHHELD "withheld"

/* ---- Values as text ---- */

/* With `as_sent`, it is first rounded and clamped as @quantize and @range promise. */
static void print_float(FILE *out, const ent_type *type, float number, bool as_sent)
{
    double value = number;
    if (as_sent && type->step > 0) {
        value = round(value / type->step) * type->step;
        if (type->flags & ENT_TYPE_RANGED)
            value = fmin(fmax(value, type->min.f), type->max.f);
    }
    fprintf(out, "%.9g", (double)(float)value + 0.0); /* adding zero turns -0 into 0 */
}

/* Knows the kinds that the demos show to clients, and stops the program at any other. */
static void print_value(FILE *out, const ent_type *type, const void *value, bool as_sent)
{
    const char *bytes = value;
    const ent_list *list = value;
    switch (type->kind == ENT_KIND_ENUM ? type->scalar : type->kind) {
    case ENT_KIND_BOOL:
    case ENT_KIND_U8:
        fprintf(out, "%u", *(const uint8_t *)value);
        break;
    case ENT_KIND_U16:
        fprintf(out, "%u", *(const uint16_t *)value);
        break;
    case ENT_KIND_U32:
        fprintf(out, "%" PRIu32, *(const uint32_t *)value);
        break;
    case ENT_KIND_I32:
        fprintf(out, "%" PRId32, *(const int32_t *)value);
        break;
    case ENT_KIND_F32:
    case ENT_KIND_VECTOR:
        for (uint32_t i = 0; i < type->size / sizeof(float); i++) {
            fputs(i ? " " : "", out);
            print_float(out, type, ((const float *)value)[i], as_sent);
        }
        break;
    case ENT_KIND_STR:
        for (const char *c = type->count ? bytes : ((const ent_text *)value)->chars; *c; c++)
            fprintf(out, (unsigned char)*c < ' ' || *c == '\\' ? "\\x%02x" : "%c", *c);
        break;
    case ENT_KIND_STRUCT:
        for (uint32_t i = 0; i < type->member_count; i++) {
            fprintf(out, "%s%s=", i ? " " : "", type->members[i].name);
            print_value(out, type->members[i].type, bytes + type->members[i].offset, as_sent);
        }
        break;
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        fputc('[', out);
        for (size_t i = 0; i < list->count; i++) {
            fputs(i ? ", " : "", out);
            print_value(out, type->item, (const char *)list->items + i * type->item->size, as_sent);
        }
        fputc(']', out);
        break;
    default:
        fprintf(stderr, "print_value in compare.c needs a case for kind %d\n", type->kind);
        exit(EXIT_FAILURE);
    }
}

static void print_sight(FILE *out, const ent_entity *entity, int level, bool is_owned)
{
    fprintf(out, "%s, level %d%s", entity->type->name, level, is_owned ? ", owned" : "");
}

/* ---- The server's half ---- */

static ent_vec3 position_of(const ent_entity *entity)
{
    const ent_property *property = ent_layout_find_property(entity->type->layout, "Body.position");
    return *(const ent_vec3 *)ent_get(entity, property);
}

/* The demos' keys are refs, or else one byte. */
static uint64_t key_of(const ent_entity *entity, ent_key_field key)
{
    const ent_property *property = &entity->type->layout->properties[key.bit];
    const void *value = ent_get(entity, property);
    return property->type->kind == ENT_KIND_REF ? *(const ent_id *)value : *(const uint8_t *)value;
}

/* `number` counts the entity's keys from one. */
static bool is_in_group(const ent_entity *viewer, const ent_entity *entity, uint32_t number)
{
    ent_key_field key = entity->type->layout->keys[number - 1];
    const ent_layout *own = viewer->type->layout;
    if (ent_world_schema(viewer->world)->key_kinds[key.kind].is_ref)
        return key_of(entity, key) == viewer->id;
    for (uint32_t i = 0; i < own->key_count; i++) {
        if (own->keys[i].kind == key.kind && key_of(viewer, own->keys[i]) == key_of(entity, key))
            return key_of(entity, key) != 0;
    }
    return false;
}

/* The radius within which the schema lets the viewer see the entity. Negative if there is none. */
static float reach_of(const ent_entity *entity, const ent_entity *viewer, float radius)
{
    const ent_visibility *rules = &entity->type->visibility;
    const ent_property *properties = entity->type->layout->properties;
    if (rules->shown_to && is_in_group(viewer, entity, rules->shown_to))
        return INFINITY;
    if (rules->hidden && *(const bool *)ent_get(entity, &properties[rules->hidden - 1]))
        return -1;
    return rules->view > 0 ? rules->view : radius;
}

/* The entity's level by distance, or its number of levels if it is out of view. */
static int level_of(const ent_entity *entity, const ent_entity *viewer, const ent_witness *witness,
                    ent_level view)
{
    ent_vec3 a = position_of(entity), b = position_of(viewer);
    float metres = hypotf(a.x - b.x, a.z - b.z);
    view.radius = reach_of(entity, viewer, view.radius);
    int count = entity->type->level_count, claimed = ent_witness_level(witness, entity);
    if (view.radius < 0 || ent_entity_space(entity) != ent_entity_space(viewer))
        return count;
    for (int level = 0; level < count; level++) {
        ent_level ring = level < count - 1 ? entity->type->levels[level] : view;
        /* The millimetre is for rounding, right on a ring. */
        bool may_linger = claimed == level && metres <= ring.radius + ring.hysteresis + 0.001f;
        if (metres < ring.radius - 0.001f || may_linger)
            return level;
    }
    return count;
}

/* `stranger` is the viewer, unless its client owns the entity. */
static size_t list_values(FILE *list, const ent_entity *entity, const uint64_t *mask,
                          const ent_entity *stranger)
{
    const ent_layout *layout = entity->type->layout;
    size_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!ent_mask_has(mask, bit))
            continue;
        fprintf(list, "value %" PRIu64 " %s = ", entity->id, property->name);
        if (stranger && property->group && !is_in_group(stranger, entity, property->group))
            fputs(WITHHELD, list);
        else
            print_value(list, property->type, ent_get(entity, property), true);
        fputc('\n', list);
        count++;
    }
    return count;
}

size_t compare_list(FILE *list, const ent_entity *viewer, const ent_witness *witness, float radius,
                    float hysteresis)
{
    ent_level view = {.radius = radius, .hysteresis = hysteresis};
    size_t value_count = 0, entity_count = 0;
    for (ent_entity *each = nullptr;
         (each = ent_world_next(viewer->world, nullptr, each)) != nullptr;) {
        const ent_entity_type *type = each->type;
        bool is_owned = each == viewer || ent_entity_witness(each) == witness;
        int level = is_owned ? 0 : level_of(each, viewer, witness, view);
        if (level == type->level_count)
            continue;
        fprintf(list, "seen %" PRIu64 " = ", each->id);
        print_sight(list, each, level, is_owned);
        fputc('\n', list);
        const uint64_t *owned = ent_layout_mask(type->layout, ENT_AUDIENCE_OWNER);
        value_count += is_owned ? list_values(list, each, owned, nullptr)
                                : list_values(list, each, type->levels[level].mask, viewer);
        entity_count++;
    }
    fprintf(list, "entities = %zu\n", entity_count);
    return value_count;
}

/* ---- The client's half ---- */

/* Prints the replica's own answer to what stands before the " = " of a line. */
static void print_answer(FILE *out, const ent_replica *replica, const char *question)
{
    const ent_world *world = ent_replica_world(replica);
    const char *space = strchr(question, ' ');
    if (!space) {
        fprintf(out, "%zu", ent_world_entity_count(world));
        return;
    }
    char *name;
    const ent_entity *entity = ent_world_find(world, strtoull(space, &name, 10));
    const ent_property *property =
        entity && *name ? ent_layout_find_property(entity->type->layout, name + 1) : nullptr;
    if (property && !ent_replica_holds(replica, entity, property->alias))
        fputs(WITHHELD, out);
    else if (property)
        print_value(out, property->type, ent_get(entity, property), false);
    else if (entity && !*name)
        print_sight(out, entity, ent_replica_level(replica, entity),
                    ent_replica_owns(replica, entity));
    else
        fputs("nothing", out);
}

static bool check_line(const ent_replica *replica, const char *question, const char *expected,
                       const char *name, FILE *log)
{
    char *answer = nullptr;
    size_t size;
    FILE *out = open_memstream(&answer, &size);
    if (out) {
        print_answer(out, replica, question);
        fclose(out);
    }
    bool is_same = answer && strcmp(answer, expected) == 0;
    if (!is_same)
        fprintf(log, "%s: %s: the server has %s, the replica %s\n", name, question, expected,
                answer ? answer : "ran out of memory");
    free(answer);
    return is_same;
}

int compare_check(FILE *list, const ent_replica *replica, const char *name, FILE *log)
{
    char *line = nullptr, *equals;
    size_t capacity = 0;
    int differences = 0;
    bool is_whole = false;
    while (!is_whole && getline(&line, &capacity, list) > 0 &&
           (equals = strstr(line, " = ")) != nullptr) {
        line[strcspn(line, "\n")] = '\0';
        *equals = '\0';
        differences += !check_line(replica, line, equals + 3, name, log);
        is_whole = strcmp(line, "entities") == 0;
    }
    free(line);
    return is_whole ? differences : -1;
}
