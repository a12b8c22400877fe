/* Utypes, type ids and former names. */
#include "check_main.h"
#include "fixture.h"

static const char *joined(model_names names)
{
    buffer text = {.memory = test_memory()};
    for (uint32_t i = 0; i < names.count; i++)
        buffer_format(&text, "%s ", names.items[i]);
    return buffer_text(&text);
}

static const char *former_names(const model *schema, const char *entity, const char *property)
{
    return joined(property_named(entity_named(schema, entity), property)->was);
}

START_TEST(utypes_follow_declared_order_around_pins)
{
    const model *schema = load_valid("@component C { a: u8, b: u64, @method m() @cell }\n"
                                     "@entity Root { C, c: u8 @id(1), d: u8 }\n"
                                     "@entity Child(Root) { e: u8, f: u8 @id(3) }");
    const model_layout *layout = entity_named(schema, "Child")->layout;
    static const uint16_t wanted[] = {2, 4, 1, 5, 7, 3};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        ck_assert_uint_eq(layout->declared[i]->utype, wanted[i]);
    ck_assert_uint_eq(layout->methods[0]->utype, 6);
    ck_assert_ptr_eq(layout->declared[0], layout->parent->declared[0]);
}
END_TEST

START_TEST(type_ids_skip_pinned_ones)
{
    const model *schema =
        load_valid("@const TWO = 2 @entity A {} @entity B { @method m() @client }\n"
                   "@entity C(B) @id(TWO) {} @entity D(C) {}");
    static const uint16_t ids[] = {1, 3, 2, 4}, aliases[] = {ENT_NO_ALIAS, 0, 1, 2};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ck_assert_uint_eq(schema->entities[i]->id, ids[i]);
        ck_assert_uint_eq(schema->entities[i]->alias, aliases[i]);
    }
}
END_TEST

START_TEST(renames_multiply)
{
    const model *schema = load_valid(
        "@component Tank @was(Drum) { fuel: u8 @was(oil, gas) @was(Motor.fuel), cap: u8\n"
        "  @method fill() @cell @was(pour) }\n"
        "@component Big(Tank) { cap @was(lid) }\n"
        "@entity Car @was(Cart, Wagon) { Tank, plate: str @was(tag) }\n"
        "@entity Bus { spare: Big @was(extra) }");
    ck_assert_str_eq(former_names(schema, "Car", "Tank.fuel"),
                     "Tank.oil Drum.oil Tank.gas Drum.gas Motor.fuel Drum.fuel ");
    ck_assert_str_eq(former_names(schema, "Car", "Tank.cap"), "Drum.cap ");
    ck_assert_str_eq(former_names(schema, "Car", "plate"), "tag ");
    ck_assert_str_eq(former_names(schema, "Bus", "spare.cap"), "spare.lid extra.lid extra.cap ");
    ck_assert_str_eq(joined(schema->entities[0]->layout->methods[0]->was),
                     "Tank.pour Drum.pour Drum.fill ");
    ck_assert_str_eq(joined(schema->entities[0]->was), "Cart Wagon ");
}
END_TEST

START_TEST(a_field_moves_out_of_an_entity)
{
    static const char schema_text[] = "@component Tank { fuel: u8 @was(Car.fuel) }\n"
                                      "@entity Car { Tank } @entity Bus { Tank }";
    const model *schema = load_valid(schema_text);
    ck_assert_str_eq(former_names(schema, "Car", "Tank.fuel"), "fuel ");
    ck_assert_str_eq(former_names(schema, "Bus", "Tank.fuel"), "");
    expect_one_error(arena_format(test_memory(), "%s @entity Van(Car) { fuel: u8 }", schema_text),
                     "still in use");
}
END_TEST

START_TEST(a_child_cannot_revive_a_former_name)
{
    expect_one_error("@entity A { b: u8 @was(a) } @entity B(A) { a: u8 }", "still in use");
}
END_TEST

START_TEST(members_carry_former_names_into_the_tables)
{
    const model *schema = load_valid("@enum E { a @was(x, y), b }");
    const ent_member *members = schema->types[0]->rt.members;
    ck_assert_str_eq(members[0].was, "x y");
    ck_assert_ptr_null(members[1].was);
}
END_TEST

Suite *test_suite()
{
    return suite_of("identity",
                    (const TTest *const[]){utypes_follow_declared_order_around_pins,
                                           type_ids_skip_pinned_ones, renames_multiply,
                                           a_field_moves_out_of_an_entity,
                                           a_child_cannot_revive_a_former_name,
                                           members_carry_former_names_into_the_tables, nullptr});
}
