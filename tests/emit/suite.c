/* The suite that runs generated code. */
#include "suite.h"

fixture fixture_create()
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &kinds_schema});
    kinds_thing *thing = kinds_thing_create(world);
    ck_assert_ptr_nonnull(thing);
    ck_assert_int_eq(ent_world_tick(world), ENT_OK);
    return (fixture){world, thing};
}

bool ends_tick_with(const void *entity, uint32_t bit)
{
    const ent_entity *head = entity;
    size_t changes;
    ent_world_changes(head->world, &changes);
    bool matches = changes == (bit != NO_BIT);
    for (uint32_t i = 0; i < head->type->layout->property_count; i++)
        matches = matches && ent_is_dirty(head, i) == (i == bit);
    return ent_world_tick(head->world) == ENT_OK && matches;
}

Suite *test_suite()
{
    Suite *suite = suite_create("generated code");
    suite_add_tcase(suite, accessors_case());
    suite_add_tcase(suite, calls_case());
    suite_add_tcase(suite, edits_case());
    suite_add_tcase(suite, tables_case());
    return suite;
}
