/* A schema goes through random compatible edits while a game plays on it, and no value is lost.
 * The test notes each value by the lasting numbers in its names, and looks again after each edit.
 */
#include "drift.h"
#include "vault.h"

#include "support/buffer.h"
#include "support/map.h"
#include "value/value.h"

#include <math.h>

enum {
    EDIT_ROUNDS = 40,
    MOST_ENTITIES = 3 * EDIT_ROUNDS
};

typedef struct history {
    vault *db;
    drift schema;
    map values;                               /* by place */
    uint32_t type_numbers[MOST_ENTITIES + 1]; /* by id */
    uint32_t writes[MOST_ENTITIES + 1][1000]; /* by id and field: a write starts its places anew */
    ent_id last_id;
    size_t compared;
} history;

static void compare(history *state, const char *place, const char *value)
{
    const char *known = map_add(&state->values, place, value);
    if (known && strcmp(known, value) != 0)
        ck_abort_msg("%s was %s, and is %s, in:\n%s", place, known, value, state->db->game->text);
    state->compared += known != nullptr;
}

static const char *show_leaf(arena *memory, const ent_type *type, const void *value)
{
    if (type->kind == ENT_KIND_ENUM)
        return arena_format(
            memory, "%u", drift_number(ent_enum_member(type, ent_integer_load(type, value))->name));
    if (ent_kind_is_float(type->kind)) {
        double number = ent_lane_load(type, value, 0);
        return isnan(number) ? "nan" : arena_format(memory, "%La", (long double)number);
    }
    if (ent_kind_is_integer(type->kind)) {
        ent_number number = ent_integer_load(type, value);
        return arena_format(memory, "%La",
                            ent_kind_is_signed(type->kind) ? (long double)number.i : number.u);
    }
    bool is_string = type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES;
    ent_bytes bytes = is_string ? ent_string_view(type, value) : ent_bytes_of(value, type->size);
    buffer text = {.memory = memory};
    for (uint32_t i = 0; i < bytes.size; i++)
        buffer_format(&text, "%02x", bytes.data[i]);
    return buffer_text(&text);
}

static void visit(history *state, const char *place, const ent_type *type, const void *value)
{
    arena *memory = &state->db->memory;
    if (!ent_type_is_composite(type)) {
        compare(state, place, show_leaf(memory, type, value));
        return;
    }
    ent_children children = ent_children_of(type, value);
    if (type->kind == ENT_KIND_OPTIONAL && children.count) {
        visit(state, place, children.item, children.memory);
        return;
    }
    compare(state, place,
            type->kind == ENT_KIND_OPTIONAL ? "none"
                                            : arena_format(memory, "arm %u", children.arm));
    if (type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP)
        compare(state, arena_format(memory, "%s count", place),
                arena_format(memory, "%u", children.count));
    for (uint32_t i = 0; i < children.count; i++) {
        const ent_type *inner = ent_child_type(&children, i);
        const uint8_t *child = ent_child(&children, i);
        uint32_t number = children.members ? drift_number(children.members[i].name) : i;
        const char *step = arena_format(memory, "%u", number);
        if (type->kind == ENT_KIND_MAP) {
            step = show_leaf(memory, inner->members[0].type, child);
            child += inner->members[1].offset;
            inner = inner->members[1].type;
        }
        visit(state, arena_format(memory, "%s/%s", place, step), inner, child);
    }
}

static void visit_field(history *state, const ent_entity *entity, const ent_property *property)
{
    uint32_t number = drift_number(property->name);
    visit(state,
          arena_format(&state->db->memory, "entity %u field %u write %u", (unsigned)entity->id,
                       number, state->writes[entity->id][number]),
          property->type, ent_get(entity, property));
}

/* Compares each saved field with what was noted, then overwrites some and notes those. */
static void check_and_play(history *state, ent_entity *entity, uint32_t percent)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!(property->flags & ENT_PROPERTY_PERSISTENT))
            continue;
        visit_field(state, entity, property);
        if (!ent_random_chance(&state->schema.random, percent))
            continue;
        void *value = ent_random_value(&state->schema.random, property->type);
        REQUIRE(value && !ent_set(ent_edit(entity, bit), value));
        ent_random_value_free(value);
        state->writes[entity->id][drift_number(property->name)]++;
        visit_field(state, entity, property);
    }
}

static void check_saved(history *state, ent_id id)
{
    const ent_schema *schema = state->db->game->schema;
    const ent_entity_type *type = nullptr;
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (drift_number(schema->types[i]->name) == state->type_numbers[id])
            type = schema->types[i];
    }
    ent_entity *entity;
    REQUIRE(ent_store_load(state->db->store, nullptr, id, &entity) ==
            (type ? ENT_OK : ENT_ERR_NOT_FOUND));
    REQUIRE(!entity || entity->type == type);
    if (entity && type)
        check_and_play(state, entity, 5);
}

START_TEST(no_value_is_lost_through_random_edits)
{
    vault *db = vault_start(nullptr);
    history *state = ARENA_NEW(&db->memory, history);
    state->db = db;
    state->values.memory = &db->memory;
    drift_start(&state->schema, (uint64_t)_i);
    for (int round = 0; round < EDIT_ROUNDS; round++) {
        vault_open(db, drift_text(&state->schema, &db->memory));
        for (ent_id id = 1; id <= state->last_id; id++)
            check_saved(state, id);
        for (uint32_t i = 0; round % 10 == 0 && i < db->game->schema->type_count; i++) {
            ent_entity *entity = vault_add(db, db->game->schema->types[i]->name);
            state->type_numbers[state->last_id = entity->id] = drift_number(entity->type->name);
            check_and_play(state, entity, 100);
        }
        for (int edit = 0; edit < 4; edit++)
            drift_edit(&state->schema);
    }
    ck_assert_uint_gt(state->compared, 2000);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("drift");
    tcase_add_loop_test(tests, no_value_is_lost_through_random_edits, 1, BY_ENGINE(7, 2));
    Suite *suite = suite_create("drift");
    suite_add_tcase(suite, tests);
    return suite;
}
