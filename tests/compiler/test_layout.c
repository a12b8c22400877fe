/* Bit order and offsets, held against what the C compiler makes of the same structs. */
#include "check_main.h"
#include "fixture.h"

#include <string.h>

static const char *names_of(const model_property *const *properties, uint32_t count)
{
    buffer text = {.memory = test_memory()};
    for (uint32_t i = 0; i < count; i++)
        buffer_format(&text, "%s ", properties[i]->name);
    return buffer_text(&text);
}

static uint32_t offset_of(const model_entity *entity, const char *name, model_body body)
{
    return property_named(entity, name)->offsets[body];
}

START_TEST(bits_follow_segments_then_alignment_then_plainness)
{
    const model *schema =
        load_valid("@component P { a: bool, b: u8, c: i32 @range(0, 1), d: f32 @base, e: u64 }\n"
                   "@component C(P) { f: u8, g: f64 }\n"
                   "@component S { h: u16 }\n"
                   "@entity Child(Root) { k: u64, slot: S }\n"
                   "@entity Root { i: u8, C, j: u32 }");
    const model_layout *layout = entity_named(schema, "Child")->layout;
    ck_assert_str_eq(names_of(layout->properties, layout->property_count),
                     "C.e C.d C.c C.b C.a C.g C.f j i slot.h k ");
    ck_assert_str_eq(names_of(layout->declared, layout->property_count),
                     "i C.a C.b C.c C.d C.e C.f C.g j k slot.h ");
    ck_assert_uint_eq(layout->instances[1]->first_bit, 9);
    ck_assert_str_eq(schema->entities[0]->name, "Root");
}
END_TEST

START_TEST(blocks_are_nested_structs)
{
    struct parent {
        uint32_t big;
        uint8_t small;
    };
    struct child {
        struct parent parent;
        ENT_ALIGN8 uint64_t wide;
        uint8_t tail;
    };
    struct root {
        struct parent first;
        uint8_t own;
    };
    struct leaf {
        struct root root;
        struct child second;
        uint16_t last;
    };
    const model *schema = load_valid("@component P { small: u8, big: u32 }\n"
                                     "@component C(P) { tail: u8, wide: u64, kept: u16 @base }\n"
                                     "@component Tag {}\n"
                                     "@entity Root { own: u8, Tag, P }\n"
                                     "@entity Leaf(Root) { last: u16, C }");
    const model_entity *leaf = entity_named(schema, "Leaf");
    ck_assert_uint_eq(offset_of(leaf, "own", MODEL_CELL), offsetof(struct leaf, root.own));
    ck_assert_uint_eq(offset_of(leaf, "C.small", MODEL_CELL),
                      offsetof(struct leaf, second.parent.small));
    ck_assert_uint_eq(offset_of(leaf, "C.tail", MODEL_CELL), offsetof(struct leaf, second.tail));
    ck_assert_uint_eq(offset_of(leaf, "last", MODEL_CELL), offsetof(struct leaf, last));
    ck_assert_uint_eq(leaf->layout->blocks[MODEL_CELL].size, sizeof(struct leaf));
    ck_assert_uint_eq(offset_of(leaf, "C.kept", MODEL_BASE), 0);
    ck_assert_uint_eq(offset_of(leaf, "C.kept", MODEL_CELL), MODEL_ABSENT);
    ck_assert_uint_eq(leaf->layout->instances[0]->offsets[MODEL_CELL], MODEL_ABSENT);
    ck_assert_uint_eq(leaf->layout->blocks[MODEL_CLIENT].size, 0);
}
END_TEST

START_TEST(a_child_that_changes_who_sees_has_a_flat_client_block)
{
    const model *schema =
        load_valid("@component P @all_clients { a: u32, b: u8, c: u16 @cell_public }\n"
                   "@component Same(P) { a @own_client, d: u8 }\n"
                   "@component Flat(P) { c @own_client, d: u8 }\n"
                   "@entity E { Same, Flat }");
    const model_entity *entity = schema->entities[0];
    ck_assert(!schema->components[1]->has_flat_client && schema->components[2]->has_flat_client);
    ck_assert_uint_eq(offset_of(entity, "Same.d", MODEL_CLIENT), 8);
    ck_assert_uint_eq(offset_of(entity, "Flat.c", MODEL_CLIENT), 12 + 4);
    ck_assert_uint_eq(offset_of(entity, "Flat.d", MODEL_CLIENT), 12 + 7);
    ck_assert_uint_eq(offset_of(entity, "Flat.d", MODEL_CELL), 12 + 8);
}
END_TEST

static const char *client_part(const model *schema)
{
    buffer text = {.memory = test_memory()};
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        const model_entity *entity = schema->entities[i];
        const model_layout *layout = entity->layout;
        if (!entity->client_layout)
            continue;
        buffer_format(&text, "%s#%u as %s/%u:", entity->name, entity->alias,
                      entity->client_layout->owner->name, layout->blocks[MODEL_CLIENT].size);
        for (uint32_t j = 0; j < layout->property_count; j++) {
            const model_property *each = layout->properties[j];
            if (each->alias != ENT_NO_ALIAS)
                buffer_format(&text, " %s#%u@%u", each->name, each->alias,
                              each->offsets[MODEL_CLIENT]);
        }
        for (uint32_t j = 0; j < layout->method_count; j++)
            if (layout->methods[j]->alias != ENT_NO_ALIAS)
                buffer_format(&text, " %s#%u", layout->methods[j]->name, layout->methods[j]->alias);
        buffer_add(&text, "\n");
    }
    return buffer_text(&text);
}

START_TEST(a_server_only_edit_leaves_the_client_alone)
{
    static const char wanted[] = "A#0 as A/6: C.b#0@0 C.a#1@2 own#2@4 C.show#0 ask#1\n"
                                 "B#1 as A/6: C.b#0@0 C.a#1@2 own#2@4 C.show#0 ask#1\n";
    const model *before =
        load_valid("@component C @all_clients { a: u8, b: u16, @method show() @client }\n"
                   "@entity A { C, own: u8 @base_and_client, @method ask() @base @exposed }\n"
                   "@entity B(A) { own = 1 }");
    const model *after = load_valid(
        "@entity Spawner { x: u8 } @component Mind { goal: f64 }\n"
        "@component C @all_clients { key: u64 @base, a: u8 @persistent, mood: u32 @cell_public\n"
        "  b: u16 @id(1), @method think() @cell, @method show() @client }\n"
        "@entity A @id(7) { Mind, C, seed: u64, own: u8 @base_and_client\n"
        "  @method save() @base, @method ask() @base @exposed }\n"
        "@entity B(A) { own = 1, secret: str }");
    ck_assert_str_eq(client_part(before), wanted);
    ck_assert_str_eq(client_part(after), wanted);
}
END_TEST

START_TEST(a_family_shares_one_base_at)
{
    buffer text = {.memory = test_memory()};
    buffer_add(&text, "@entity Top { x: u8 }\n"
                      "@entity Owner(Top) { a: u8 @base }\n"
                      "@entity Deep(Owner) { b: str<16> @base }\n"
                      "@entity Other(Top) { c: u8 @base }\n"
                      "@entity Wide(Owner) {");
    for (int i = 0; i < 63; i++)
        buffer_format(&text, "f%d: u8,", i);
    buffer_add(&text, "}");
    const model *schema = load_valid(text.bytes);
    ck_assert_uint_eq(entity_named(schema, "Wide")->layout->mask_words, 2);
    ck_assert_int_eq(entity_named(schema, "Top")->layout->base_at, 0);
    ck_assert_int_eq(entity_named(schema, "Other")->layout->base_at, -(8 + 8));
    ck_assert_int_eq(entity_named(schema, "Owner")->layout->base_at, -(16 + 24));
    ck_assert_int_eq(entity_named(schema, "Deep")->layout->base_at, -(16 + 24));
    ck_assert_int_eq(entity_named(schema, "Wide")->layout->base_at, -(16 + 24));
}
END_TEST

Suite *test_suite()
{
    return suite_of("layout",
                    (const TTest *const[]){bits_follow_segments_then_alignment_then_plainness,
                                           blocks_are_nested_structs,
                                           a_child_that_changes_who_sees_has_a_flat_client_block,
                                           a_server_only_edit_leaves_the_client_alone,
                                           a_family_shares_one_base_at, nullptr});
}
