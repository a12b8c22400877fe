/* See manual.h. */
#include "manual.h"

static FILE *output;

FILE *printed()
{
    output = output ? output : tmpfile();
    ck_assert_ptr_nonnull(output);
    return output;
}

const char *take_printed()
{
    static char text[4096];
    ck_assert_int_eq(fseek(printed(), 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, output)] = '\0';
    fclose(output);
    output = nullptr;
    return text;
}

ent_world *start_world()
{
    return ent_world_create(&(ent_world_def){.schema = &skirmish_schema});
}

connection connect_owner(ent_entity *entity)
{
    connection link = {ent_witness_create(entity->world, &(ent_witness_def){.radius = 0}),
                       ent_replica_create(&(ent_replica_def){.schema = &skirmish_client_schema})};
    ck_assert_ok(ent_witness_set_owned(link.witness, entity));
    return link;
}

void exchange(ent_world *world, connection link)
{
    ent_packet packet;
    while (ent_replica_next_packet(link.replica, &packet))
        ck_assert_ok(ent_witness_receive(link.witness, packet.bytes, packet.size));
    ck_assert_ok(ent_world_tick(world));
    while (ent_witness_next_packet(link.witness, &packet))
        ck_assert_ok(ent_replica_receive(link.replica, packet.bytes, packet.size));
}

Suite *test_suite()
{
    Suite *suite = suite_create("manual");
    TCase *tests = tcase_create("manual");
    add_core_tests(tests);
    add_module_tests(tests);
    add_recipe_tests(tests);
    suite_add_tcase(suite, tests);
    return suite;
}
