/* Types, defaults and attributes in the model. */
#include "check_main.h"
#include "fixture.h"

#include <math.h>
#include <string.h>

static const char declarations[] =
    "@const TEN = 10 @const MINUS_TEN = -TEN @const red = 7 @const SHADE = Colour.blue\n"
    "@const BOX = Box(depth=TEN)\n"
    "@enum Colour: i8 { green = 3, red = -2, blue, none }\n"
    "@struct Box { width: u8 = 2, depth: u8 }\n"
    "@variant Load { box: Box, count: u16, empty }\n";

static const model_value *value_of(const char *type_and_default)
{
    const model *schema = load_valid(
        arena_format(test_memory(), "%s@entity E { x: %s }", declarations, type_and_default));
    return schema->entities[0]->layout->properties[0]->field->initial.value;
}

static const model_field *field_of(const model *schema, const char *name)
{
    return property_named(entity_named(schema, "E"), name)->field;
}

START_TEST(numbers_are_exact)
{
    ck_assert_uint_eq(value_of("u64 = 0xFFFFFFFFFFFFFFFF")->number.u, UINT64_MAX);
    ck_assert_int_eq(value_of("i64 = -9223372036854775808")->number.i, INT64_MIN);
    ck_assert_int_eq(value_of("i64 = 9007199254740993")->number.i, 9007199254740993);
    ck_assert_int_eq(value_of("i8 = 010")->number.i, 10);
    ck_assert_int_eq(value_of("i8 = -MINUS_TEN")->number.i, 10);
    ck_assert(value_of("f32 = 0.1")->number.f == (double)0.1F);
    ck_assert(value_of("f64 = .5e1")->number.f == 5);
    ck_assert(value_of("f32 = -inf")->number.f == -INFINITY);
    ck_assert(isnan(value_of("f64 = nan")->number.f));
    /* Through a double this would round twice, down to 1. */
    ck_assert(value_of("f32 = 1.00000005960464477540")->number.f > 1);
}
END_TEST

START_TEST(text_has_its_escapes_undone)
{
    ck_assert_str_eq(value_of("str = 'it\\'s \"\\u{e9}\" #\\t'")->bytes, "it's \"\xc3\xa9\" #\t");
    const model_value *bytes = value_of("bytes<3> = \"\\xff\\0a\"");
    ck_assert_uint_eq(bytes->count, 3);
    ck_assert_mem_eq(bytes->bytes, "\xff\0a", 3);
}
END_TEST

START_TEST(a_member_wins_over_a_constant)
{
    ck_assert_int_eq(value_of("Colour = red")->number.i, -2);
    ck_assert_int_eq(value_of("u8 = red")->number.i, 7);
    ck_assert_int_eq(value_of("optional<Colour> = SHADE")->items[0]->number.i, -1);
    ck_assert_uint_eq(value_of("optional<Colour> = none")->count, 0);
    ck_assert_uint_eq(value_of("optional<Colour> = Colour.none")->items[0]->index, 3);
}
END_TEST

START_TEST(no_default_is_zero_or_the_first_member)
{
    ck_assert_int_eq(value_of("Colour")->number.i, 3);
    ck_assert_uint_eq(model_value_item(value_of("array<Box, 9>"), 8)->items[0]->number.u, 2);
    ck_assert_uint_eq(value_of("Load")->items[0]->items[0]->number.u, 2);
    ck_assert(value_of("array<vec3, 2>")->is_zero && value_of("list<Box>")->is_zero);
    ck_assert(!value_of("Box")->is_zero && !value_of("vec2 = (0, -0.0)")->is_zero);
    ck_assert(!value_of("optional<u8> = 0")->is_zero && !value_of("Load = empty")->is_zero);
}
END_TEST

START_TEST(an_arm_takes_its_fields_or_its_whole_value)
{
    static const char *const forms[] = {"box(depth=10)", "Load.box(2, TEN)", "box(Box(depth=10))",
                                        "box(BOX)"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const model_value *box =
            value_of(arena_format(test_memory(), "Load = %s", forms[i]))->items[0];
        ck_assert(box->items[0]->number.u == 2 && box->items[1]->number.u == 10);
    }
    ck_assert_uint_eq(value_of("Load = count(5)")->items[0]->number.u, 5);
}
END_TEST

START_TEST(map_entries_are_sorted_by_key)
{
    const model_value *colours = value_of("map<Colour, u8> = {green: 1, blue: 2, red: 3}");
    for (uint32_t i = 0; i < 3; i++)
        ck_assert_uint_eq(colours->items[i]->items[1]->number.u, 3 - i);
    const model_value *words = value_of("map<str, u8> = {'\xc3\xa9': 1, 'b': 2, 'B': 3}");
    for (uint32_t i = 0; i < 3; i++)
        ck_assert_uint_eq(words->items[i]->items[1]->number.u, 3 - i);
}
END_TEST

START_TEST(equal_types_are_one_pointer)
{
    const model *schema = load_valid(
        "@const N = 4 @alias Row = list<int, N>\n"
        "@entity E { a: Row, b: list<i32, 4>, c: f32 @range(-1, 0.1), d: float @range(-1.0, 0.1)\n"
        " e: f32, f: vec4, g: quat }");
    const model_type *ranged = field_of(schema, "c")->type;
    ck_assert_ptr_eq(field_of(schema, "a")->type, field_of(schema, "b")->type);
    ck_assert_str_eq(field_of(schema, "a")->type->spelling, "list<i32, 4>");
    ck_assert_ptr_eq(ranged, field_of(schema, "d")->type);
    ck_assert_ptr_eq(ranged->bare, field_of(schema, "e")->type);
    ck_assert(ranged->rt.max.f == (double)0.1F && ranged->rt.flags == ENT_TYPE_RANGED);
    ck_assert_ptr_ne(field_of(schema, "f")->type, field_of(schema, "g")->type);
    for (uint32_t i = 0; i < schema->type_count; i++)
        ck_assert(!schema->types[i]->item || schema->types[i]->item->index < i);
}
END_TEST

START_TEST(a_components_attributes_skip_fields_that_they_do_not_fit)
{
    const model *schema = load_valid(
        "@levels L { near(1) }\n"
        "@component C @all_clients @persistent @index @range(-1.5, 300) @quantize(0.5)\n"
        "  @volatile(2) @detail(near) {\n"
        "  a: f32, b: u8, c: list<str>, d: i16 @persistent(false) @range(false) @own_client }\n"
        "@component D(C) { e: f64 }\n"
        "@entity E @levels(L) { D }");
    const model_field *a = field_of(schema, "D.a"), *b = field_of(schema, "D.b");
    const model_field *d = field_of(schema, "D.d");
    ck_assert(a->type->rt.min.f == -1.5 && a->type->rt.step == 0.5 && a->threshold == 2);
    ck_assert(b->type->rt.min.u == 0 && b->type->rt.max.u == 255 && b->type->rt.step == 0);
    ck_assert_uint_eq(field_of(schema, "D.c")->flags, ENT_PROPERTY_GHOSTS | ENT_PROPERTY_OWNER |
                                                          ENT_PROPERTY_OTHERS |
                                                          ENT_PROPERTY_PERSISTENT);
    ck_assert(d->flags == (ENT_PROPERTY_OWNER | ENT_PROPERTY_VOLATILE) && !d->detail);
    ck_assert_ptr_eq(d->type, d->type->bare);
    ck_assert_uint_eq(field_of(schema, "D.e")->flags, a->flags);
}
END_TEST

START_TEST(a_redeclared_field_keeps_what_is_not_restated)
{
    const model *schema =
        load_valid("@component C { a: u8 = 5 @persistent @unique @range(0, 9) @all_clients\n"
                   "  b: u8 @persistent @index }\n"
                   "@component D(C) @base { a: u8 @own_client, b = 1 @persistent(false) }\n"
                   "@entity E { D }");
    const model_field *a = field_of(schema, "D.a");
    ck_assert_uint_eq(a->flags, ENT_PROPERTY_OWNER | ENT_PROPERTY_PERSISTENT | ENT_PROPERTY_UNIQUE);
    ck_assert(a->initial.value->number.u == 5 && a->type->rt.max.u == 9);
    ck_assert_uint_eq(field_of(schema, "D.b")->flags, 0);
}
END_TEST

START_TEST(a_default_knows_where_it_came_from)
{
    const model *schema =
        load_valid("@entity C(B) { P(z=6), own: u8 = 8 }\n"
                   "@entity B(A) { P.y = 5 }\n"
                   "@entity A { P(x=4), own: u8 }\n"
                   "@component P(Q) { w = 2 }\n"
                   "@component Q { u: u8, v: u8 = 1, w: u8, x: u8, y: u8, z: u8 }");
    static const struct {
        const char *name, *origin;
        uint64_t value;
    } wanted[] = {{"P.u", "Q", 0}, {"P.v", "Q", 1}, {"P.w", "P", 2}, {"P.x", "A", 4},
                  {"P.y", "B", 5}, {"P.z", "C", 6}, {"own", "C", 8}};
    const model_entity *last = entity_named(schema, "C");
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const model_default *got = model_entity_default(last, property_named(last, wanted[i].name));
        ck_assert_str_eq(got->origin, wanted[i].origin);
        ck_assert(got->value->number.u == wanted[i].value && got->is_written == (i > 0));
    }
    ck_assert(last->is_prefab && last->layout == entity_named(schema, "A")->layout);
}
END_TEST

START_TEST(levels_are_sorted_and_a_prefab_may_name_others)
{
    const model *schema =
        load_valid("@levels A { far(9, 2), near(radius=3) }\n"
                   "@levels B { close(1), near(2), far(3) }\n"
                   "@entity E @levels(A) { x: u8 @all_clients @detail(far), y: u8 }\n"
                   "@entity F(E) @levels(B) {}");
    const model_entity *parent = entity_named(schema, "E"), *prefab = entity_named(schema, "F");
    ck_assert(parent->levels->items[1].radius == 9 && parent->levels->items[1].hysteresis == 2);
    ck_assert_uint_eq(model_entity_level(parent, field_of(schema, "x")), 1);
    ck_assert_uint_eq(model_entity_level(parent, field_of(schema, "y")), 2);
    ck_assert_uint_eq(model_entity_level(prefab, field_of(schema, "x")), 2);
    ck_assert(prefab->is_prefab);
}
END_TEST

Suite *test_suite()
{
    return suite_of(
        "values",
        (const TTest *const[]){
            numbers_are_exact, text_has_its_escapes_undone, a_member_wins_over_a_constant,
            no_default_is_zero_or_the_first_member, an_arm_takes_its_fields_or_its_whole_value,
            map_entries_are_sorted_by_key, equal_types_are_one_pointer,
            a_components_attributes_skip_fields_that_they_do_not_fit,
            a_redeclared_field_keeps_what_is_not_restated, a_default_knows_where_it_came_from,
            levels_are_sorted_and_a_prefab_may_name_others, nullptr});
}
