/* Generated calls and tables of handlers. */
#include "calls.h"
#include "suite.h"

#include <stdio.h>

typedef struct journal {
    char text[256];
} journal;

static void note(const ent_call *call, const char *handler, unsigned number)
{
    journal *book = call->context;
    size_t size = strlen(book->text);
    snprintf(book->text + size, sizeof book->text - size, "%s:%s(%u) ", handler, call->method->name,
             number);
}

static void any_blow(calls_horn self, const calls_horn_cell_blow_args *args, const ent_call *call)
{
    note(call, "horn", args->notes);
    ck_assert_int_eq(calls_horn_call_clients_blow(self, (uint8_t)(args->notes + 1)), ENT_OK);
}

static void mute(calls_loud_horn self, const ent_call *call)
{
    note(call, "loud", calls_loud_horn_get_volume(self));
}

static void front_blow(calls_cart *self, const calls_horn_cell_blow_args *args,
                       const ent_call *call)
{
    note(call, calls_barrow_from(calls_cart_entity(self)) ? "barrow" : "cart", args->notes);
}

static void pack(calls_cart *self, const calls_cart_base_pack_args *args, const ent_call *call)
{
    ck_assert(calls_cart_id(self) && args->seal.size == 2 && args->seal.data[1] == 'k');
    ck_assert_str_eq(args->note.chars, "fragile");
    note(call, args->name, args->load.weight * 1000u + args->stops.items[1]);
}

static void hear(calls_client_horn self, const calls_horn_client_blow_args *args,
                 const ent_call *call)
{
    note(call, "client", args->notes);
    if (args->notes < 4)
        ck_assert_int_eq(calls_client_horn_call_cell_blow(self, 8), ENT_OK);
}

static const calls_horn_handlers horn_handlers = {.cell_blow = any_blow};
static const calls_loud_horn_handlers loud_handlers = {.cell_mute = mute};
static const calls_cart_handlers cart_handlers = {.base_pack = pack};
static const calls_cart_handlers barrow_handlers = {.cell_front_blow = front_blow};
static const calls_client_horn_handlers client_handlers = {.client_blow = hear};

static ent_world *start(journal *book)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &calls_schema});
    ck_assert(!calls_horn_handle(world, &horn_handlers, book) &&
              !calls_loud_horn_handle(world, &loud_handlers, book) &&
              !calls_cart_handle(world, &cart_handlers, book) &&
              !calls_barrow_handle(world, &barrow_handlers, book));
    return world;
}

START_TEST(handlers_are_inherited_and_shared_by_components)
{
    journal book = {""};
    ent_world *world = start(&book);
    calls_wagon *wagon = calls_wagon_create(world);
    calls_barrow *barrow = calls_barrow_create(world);
    calls_list_of_u16 stops = {.items = (const uint16_t[]){5, 6}, .count = 2};
    ent_bytes seal = ent_bytes_of("ok", 2);
    ck_assert(!calls_wagon_call_cell_front_blow(wagon, 1));
    ck_assert(!calls_cart_call_cell_front_blow(barrow, 2));
    ck_assert(!calls_horn_call_cell_blow(calls_wagon_part_side(wagon), 3));
    ck_assert(!calls_horn_call_cell_blow(calls_horn_of(calls_cart_entity(barrow), 1), 4));
    ck_assert(!calls_cart_send_cell_back_mute(world, calls_cart_id(barrow)));
    ck_assert(!calls_wagon_call_base_side_oil(wagon));
    ck_assert(!calls_wagon_call_base_pack(wagon, "eggs", "fragile", seal, nullptr, &stops));
    ck_assert_int_eq(calls_wagon_call_cell_front_blow(wagon, 10), ENT_ERR_RANGE);
    ck_assert_int_eq(calls_wagon_call_base_pack(wagon, "far too long", "", seal, nullptr, nullptr),
                     ENT_ERR_TOO_LONG);
    ck_assert_int_eq(calls_wagon_send_cell_secret(world, calls_cart_id(barrow)), ENT_ERR_NOT_FOUND);
    ck_assert_int_eq(ent_world_tick(world), ENT_OK);
    ck_assert_str_eq(book.text, "horn:front.blow(1) barrow:front.blow(2) horn:side.blow(3) "
                                "horn:back.blow(4) loud:back.mute(1) eggs:pack(3006) ");
    ent_world_destroy(world);
}
END_TEST

START_TEST(a_client_calls_and_handles)
{
    journal book = {""};
    ent_world *world = start(&book);
    ent_witness *witness = ent_witness_create(world, nullptr);
    ent_replica *replica = ent_replica_create(&(ent_replica_def){.schema = &calls_client_schema});
    ck_assert(!ent_witness_set_owned(witness, calls_wagon_entity(calls_wagon_create(world))));
    ck_assert(!calls_client_horn_handle(replica, &client_handlers, &book));
    ck_assert_int_eq(calls_horn_handle(world, &horn_handlers, nullptr), ENT_OK);
    ck_assert(!calls_horn_handle(world, &horn_handlers, &book));
    for (int tick = 0; tick < 4; tick++) {
        calls_client_wagon *mine = calls_client_wagon_from(ent_replica_owned(replica));
        if (tick == 1)
            ck_assert(!calls_client_wagon_call_cell_side_blow(mine, 2));
        for (ent_packet packet; ent_replica_next_packet(replica, &packet);)
            ck_assert(!ent_witness_receive(witness, packet.bytes, packet.size));
        ck_assert(!ent_world_tick(world));
        for (ent_packet packet; ent_witness_next_packet(witness, &packet);)
            ck_assert(!ent_replica_receive(replica, packet.bytes, packet.size));
    }
    ck_assert_str_eq(
        book.text, "horn:side.blow(2) client:side.blow(3) horn:side.blow(8) client:side.blow(9) ");
    ent_replica_destroy(replica);
    ent_world_destroy(world);
}
END_TEST

TCase *calls_case()
{
    TCase *tests = tcase_create("calls");
    tcase_add_test(tests, handlers_are_inherited_and_shared_by_components);
    tcase_add_test(tests, a_client_calls_and_handles);
    return tests;
}
