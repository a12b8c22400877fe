/* Several bases on one database. */
#include "server.h"

#include "store/store.h"

enum {
    SHORT_LEASE_MS = 300
};

static const char schema[] = ACCOUNTS;

typedef struct bases {
    vault *db, *first, *second;
    ent_id ann; /* the first has her loaded, with 10 gold that are saved */
} bases;

/* Only the first has that lease. */
static bases start_bases(uint32_t lease_ms)
{
    bases self = {.db = vault_start(nullptr)};
    self.first = vault_share(self.db, 1);
    self.second = vault_share(self.db, 2);
    self.first->lease_ms = lease_ms;
    vault_open(self.first, schema);
    vault_open(self.second, schema);
    self.ann = add_seated(self.first, 1, 10)->id;
    ck_assert_ok(vault_save(self.first));
    return self;
}

static void stop_bases(bases self)
{
    vault_stop(self.first);
    vault_stop(self.second);
    vault_stop(self.db);
}

static ent_entity *ann_in(const bases *self, vault *base)
{
    return ent_world_find(base->game->world, self->ann);
}

static void keep_result(void *kept, const ent_load_result *result)
{
    *(ent_load_result *)kept = *result;
}

static ent_load_result log_in(vault *base, uint32_t seat)
{
    ent_load_result result = {};
    ck_assert_ok(
        ent_store_request(base->store, &(ent_load_request){vault_type(base, "Account"), 0, "seat",
                                                           &seat, keep_result, &result}));
    ent_store_load_requested(base->store);
    return result;
}

static void assert_is_revoked(vault *base)
{
    assert_save_fails(base, ENT_ERR_STATE, "another store has taken this one's entities");
    ck_assert(!ent_store_has_lease(base->store));
    ck_assert_status(ent_world_tick(base->game->world), ENT_ERR_STATE);
    ck_assert_status(log_in(base, 1).status, ENT_ERR_STATE);
    ck_assert_status(ent_store_close(base->store), ENT_ERR_STATE);
    base->store = nullptr;
}

START_TEST(an_entity_passes_to_another_base_once_its_last_changes_are_saved)
{
    bases self = start_bases(0);
    ent_load_result second = log_in(self.second, 1);
    ck_assert(second.status == ENT_ERR_ELSEWHERE && second.process == 1 && second.id == self.ann &&
              !second.entity);
    ck_assert_mentions(ent_store_message(self.second->store), " is loaded in process 1");
    ck_assert_status(ent_store_delete(self.second->store, self.ann), ENT_ERR_ELSEWHERE);
    set_number(ann_in(&self, self.first), "gold", 11);
    ent_entity_destroy(ann_in(&self, self.first));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_ELSEWHERE);
    ck_assert_ok(vault_save(self.first));
    ck_assert_double_eq(number_of(log_in(self.second, 1).entity, "gold"), 11);
    ck_assert_uint_eq(log_in(self.first, 1).process, 2);
    /* Closing lets go at once, and one who is being deleted cannot be loaded. */
    vault_open(self.second, nullptr);
    ck_assert_ok(ent_store_delete(self.first->store, self.ann));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_ELSEWHERE);
    ck_assert_ok(vault_save(self.first));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_NOT_FOUND);
    ck_assert_str_eq(vault_sql(self.db, "TABLE entdef_holds"), "");
    stop_bases(self);
}
END_TEST

/* She logs out, and in again while that save is under way. The second time it has been written, and
 * the other base has had her meanwhile. */
START_TEST(a_quick_second_login_keeps_its_hold)
{
    bases self = start_bases(0);
    ent_save *save;
    set_number(ann_in(&self, self.first), "gold", 11);
    ent_entity_destroy(ann_in(&self, self.first));
    ck_assert_ok(ent_store_capture(self.first->store, &save));
    if (_i) {
        ent_save_write(save);
        set_number(log_in(self.second, 1).entity, "gold", 12);
        vault_open(self.second, nullptr);
    }
    ck_assert_double_eq(number_of(vault_load(self.first, self.ann), "gold"), 11 + _i);
    ent_save_write(save);
    ck_assert(!ent_store_finish(self.first->store, save) && !vault_save(self.first));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_ELSEWHERE);
    stop_bases(self);
}
END_TEST

START_TEST(a_load_that_came_to_nothing_leaves_no_hold)
{
    bases self = start_bases(0);
    ent_load *load;
    ent_entity *entity;
    vault_open(self.first, nullptr);
    ck_assert_ok(ent_store_request(self.first->store, &(ent_load_request){.id = self.ann}));
    ck_assert_ok(ent_store_begin_load(self.first->store, &load));
    ent_load_read(load);
    /* A sweep spares the holds of a load that is under way. */
    ent_lease_sweep_later(self.first->store);
    ck_assert_ok(vault_save(self.first));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_ELSEWHERE);
    ck_assert_ok(ent_store_finish_load(self.first->store, load));
    vault_open(self.first, nullptr);
    vault_sql(self.db, "UPDATE \"Account\" SET gold = -1");
    ck_assert_status(ent_store_load(self.first->store, nullptr, self.ann, &entity),
                     ENT_ERR_MALFORMED);
    ck_assert_ok(vault_save(self.first));
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_MALFORMED);
    stop_bases(self);
}
END_TEST

START_TEST(a_silent_base_loses_its_entities_and_writes_no_more)
{
    bases self = start_bases(SHORT_LEASE_MS);
    ent_save *save;
    set_number(ann_in(&self, self.first), "gold", 11);
    ck_assert_ok(ent_store_capture(self.first->store, &save));
    while (log_in(self.second, 1).status == ENT_ERR_ELSEWHERE)
        pause_ms(10);
    ck_assert(!ent_store_has_lease(self.first->store));
    ck_assert_double_eq(number_of(ann_in(&self, self.second), "gold"), 10);
    ent_entity *entity;
    ck_assert_status(ent_store_load(self.first->store, nullptr, self.ann, &entity), ENT_ERR_STATE);
    ent_save_write(save);
    ck_assert_status(ent_store_finish(self.first->store, save), ENT_ERR_STATE);
    assert_is_revoked(self.first);
    ck_assert_str_eq(vault_sql(self.db, SEATS), "1|10");
    stop_bases(self);
}
END_TEST

/* The first base closes, or falls silent. One of those refused has no row. */
START_TEST(changes_that_were_refused_pass_to_another_base)
{
    bases self = start_bases(_i ? SHORT_LEASE_MS : 0);
    vault_sql(self.db, "ALTER TABLE \"Account\" ADD CHECK (gold < 100)");
    set_number(ann_in(&self, self.first), "gold", 100);
    add_seated(self.first, 2, 200);
    ck_assert_status(vault_save(self.first), ENT_ERR_RANGE);
    if (_i) {
        while (log_in(self.second, 1).status == ENT_ERR_ELSEWHERE)
            pause_ms(10);
        ck_assert_status(ent_store_close(self.first->store), ENT_ERR_STATE);
    } else {
        ck_assert(!log_in(self.second, 1).entity && !log_in(self.second, 2).entity);
        ck_assert_status(ent_store_close(self.first->store), ENT_ERR_RANGE);
        PGconn *link = connect_with(self.db, "");
        ck_assert_mentions(ask(self.db, link, "UPDATE \"Account\" SET gold = 1"),
                           "has changes in entdef_refused");
        PQfinish(link);
    }
    self.first->store = nullptr;
    for (uint32_t seat = 2; seat; seat--) {
        ent_entity *account = log_in(self.second, seat).entity;
        ck_assert_double_eq(number_of(account, "gold"), 100 * seat);
        set_number(account, "gold", seat);
        ent_entity_destroy(account);
    }
    ck_assert_ok(vault_save(self.second));
    ck_assert_str_eq(vault_sql(self.db, SEATS), "1|1 2|2");
    ck_assert_str_eq(vault_sql(self.db, "TABLE entdef_refused"), "");
    ck_assert_str_eq(vault_sql(self.db, "TABLE entdef_holds"), "");
    stop_bases(self);
}
END_TEST

START_TEST(a_lease_that_nobody_took_is_renewed)
{
    bases self = start_bases(SHORT_LEASE_MS);
    while (ent_store_has_lease(self.first->store))
        pause_ms(10);
    const char *before = vault_sql(self.db, "SELECT expires FROM entdef_leases WHERE process = 1");
    ck_assert_ok(vault_save(self.first));
    ck_assert_str_ne(vault_sql(self.db, "SELECT expires FROM entdef_leases WHERE process = 1"),
                     before);
    set_number(vault_load(self.first, self.ann), "gold", 11);
    stop_bases(self);
}
END_TEST

START_TEST(a_base_that_wakes_plays_only_if_nothing_was_taken)
{
    bases self = start_bases(SHORT_LEASE_MS);
    ent_world *world = self.first->game->world;
    while (_i ? log_in(self.second, 1).status : ent_store_has_lease(self.first->store))
        pause_ms(10);
    uint64_t ticks = ent_world_tick_count(world);
    ck_assert_status(ent_world_tick(world), _i ? ENT_ERR_STATE : ENT_OK);
    ck_assert_uint_eq(ent_world_tick_count(world), ticks + !_i);
    if (_i)
        assert_is_revoked(self.first);
    stop_bases(self);
}
END_TEST

START_TEST(a_base_that_ticks_and_never_saves_keeps_its_lease)
{
    bases self = start_bases(SHORT_LEASE_MS);
    const char *sql = "SELECT expires FROM entdef_leases WHERE process = 1";
    const char *before = vault_sql(self.db, sql);
    while (strcmp(vault_sql(self.db, sql), before) == 0) {
        ck_assert_ok(ent_world_tick(self.first->game->world));
        pause_ms(10);
    }
    stop_bases(self);
}
END_TEST

/* More than one piece, of which the last meets holds. */
START_TEST(a_large_batch_takes_all_but_those_that_are_held)
{
    enum {
        SEATS_ADDED = 1500
    };
    bases self = start_bases(0);
    static ent_load_result results[SEATS_ADDED + 1];
    for (uint32_t seat = 2; seat <= SEATS_ADDED; seat++) {
        ent_entity *entity = add_seated(self.first, (int)seat, 0);
        if (seat % 700)
            ent_entity_destroy(entity);
    }
    ck_assert_ok(vault_save(self.first));
    for (uint32_t seat = 2; seat <= SEATS_ADDED; seat++)
        ck_assert_ok(ent_store_request(
            self.second->store, &(ent_load_request){vault_type(self.second, "Account"), 0, "seat",
                                                    &seat, keep_result, &results[seat]}));
    ck_assert_ok(ent_store_load_requested(self.second->store));
    for (uint32_t seat = 2; seat <= SEATS_ADDED; seat++)
        ck_assert_status(results[seat].status, seat % 700 ? ENT_OK : ENT_ERR_ELSEWHERE);
    ck_assert_uint_eq(log_in(self.first, SEATS_ADDED).process, 2);
    stop_bases(self);
}
END_TEST

/* The times are moved, as if the server had been away for an hour. */
START_TEST(an_outage_of_the_database_costs_no_base_its_entities)
{
    bases self = start_bases(0);
    vault_sql(self.db, "UPDATE entdef_leases SET expires = expires - interval '1 h', since = since "
                       "- interval '1 h'");
    ck_assert_status(log_in(self.second, 1).status, ENT_ERR_ELSEWHERE);
    vault_sql(self.db,
              "UPDATE entdef_leases SET since = since - interval '61 s' WHERE process = 2");
    ck_assert_ok(log_in(self.second, 1).status);
    set_number(ann_in(&self, self.first), "gold", 11);
    assert_is_revoked(self.first);
    stop_bases(self);
}
END_TEST

/* It stops in the middle of a save, with the locks that that has taken. */
START_TEST(a_base_that_is_paused_in_a_transaction_holds_no_other_up_for_long)
{
    bases self = start_bases(SHORT_LEASE_MS);
    ent_database *writer = &self.first->store->save.db;
    ck_assert_ok(ent_database_execute(writer, "BEGIN"));
    ck_assert_ok(ent_database_execute(
        writer, "UPDATE entdef_bases SET last_save = last_save WHERE process = 1"));
    ck_assert_ok(writer->backend->sharing->lock_unique_values(writer));
    add_seated(self.second, 2, 20);
    while (_i ? vault_save(self.second) == ENT_ERR_IO
              : log_in(self.second, 1).status == ENT_ERR_ELSEWHERE)
        pause_ms(10);
    ck_assert_status(ent_database_execute(writer, "COMMIT"), ENT_ERR_IO);
    ent_database_roll_back(writer);
    if (!_i)
        assert_is_revoked(self.first);
    stop_bases(self);
}
END_TEST

START_TEST(a_unique_value_goes_to_one_base)
{
    bases self = start_bases(0);
    size_t count;
    ent_id winner = add_seated(self.first, 2, 20)->id;
    ent_entity *loser = vault_add(self.second, _i ? "Admin" : "Account");
    set_number(loser, "seat", 2);
    ck_assert_ok(vault_save(self.first));
    assert_save_fails(self.second, ENT_ERR_DUPLICATE, "seat is @unique");
    ck_assert_uint_eq(ent_store_refusals(self.second->store, &count)->holder, winner);
    set_number(loser, "seat", 3);
    stop_bases(self);
}
END_TEST

START_TEST(what_needs_the_database_alone_is_refused_by_name)
{
    bases self = start_bases(SHORT_LEASE_MS);
    vault *third = vault_share(self.db, 2);
    ck_assert_status(vault_try_open(third, schema), ENT_ERR_STATE);
    ck_assert_mentions(third->error.message, "each world needs a process number of its own");
    ck_assert_status(vault_try_open(self.db, schema), ENT_ERR_STATE);
    ck_assert_status(vault_try_open(self.second, ACCOUNT("u64")), ENT_ERR_STATE);
    ck_assert_mentions(self.second->error.message,
                       "process 1 has this database open, and a migration needs it alone");
    /* The first is cut off, and may yet come back. */
    vault_sql(self.db, "UPDATE entdef_leases SET expires = now() + interval '1 h'");
    engine_order("stop");
    engine_order("start");
    ck_assert_status(vault_try_open(self.second, ACCOUNT("u64")), ENT_ERR_STATE);
    ck_assert_mentions(self.second->error.message, "process 1 has not closed this database, and a "
                                                   "migration needs it alone; its lease ends in 3");
    ck_assert_status(vault_try_open(self.db, schema), ENT_ERR_STATE);
    ck_assert_mentions(self.db->error.message, "a world with no process number needs it alone");
    vault_sql(self.db, "UPDATE entdef_leases SET expires = now()");
    vault_open(self.second, ACCOUNT("u64"));
    ck_assert_ok(log_in(self.second, 1).status);
    set_number(ann_in(&self, self.first), "gold", 11);
    assert_is_revoked(self.first);
    vault_stop(third);
    stop_bases(self);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("bases");
    tcase_add_test(tests, an_entity_passes_to_another_base_once_its_last_changes_are_saved);
    tcase_add_loop_test(tests, a_quick_second_login_keeps_its_hold, 0, 2);
    tcase_add_test(tests, a_load_that_came_to_nothing_leaves_no_hold);
    tcase_add_loop_test(tests, changes_that_were_refused_pass_to_another_base, 0, 2);
    tcase_add_test(tests, a_silent_base_loses_its_entities_and_writes_no_more);
    tcase_add_test(tests, a_lease_that_nobody_took_is_renewed);
    tcase_add_loop_test(tests, a_base_that_wakes_plays_only_if_nothing_was_taken, 0, 2);
    tcase_add_test(tests, a_base_that_ticks_and_never_saves_keeps_its_lease);
    tcase_add_test(tests, a_large_batch_takes_all_but_those_that_are_held);
    tcase_add_test(tests, an_outage_of_the_database_costs_no_base_its_entities);
    tcase_add_loop_test(tests, a_base_that_is_paused_in_a_transaction_holds_no_other_up_for_long, 0,
                        2);
    tcase_add_loop_test(tests, a_unique_value_goes_to_one_base, 0, 2);
    tcase_add_test(tests, what_needs_the_database_alone_is_refused_by_name);
    Suite *suite = suite_create("bases");
    suite_add_tcase(suite, tests);
    return suite;
}
