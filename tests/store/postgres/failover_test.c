/* A database that goes back: to a replica that lacks the last saves, or to a backup. */
#include "server.h"

static const char schema[] = ACCOUNTS;

typedef struct pair {
    vault *db;
    PGconn *primary, *replica;
    const char *hosts; /* settings that name both */
} pair;

static pair start_pair(uint16_t process)
{
    pair self = {.db = vault_start(nullptr)};
    long port = engine_order("replica");
    self.db->process = process;
    self.primary = connect_with(self.db, "");
    self.replica = connect_with(self.db, arena_format(&self.db->memory, "port=%ld", port));
    self.hosts = arena_format(&self.db->memory,
                              "host=127.0.0.1,127.0.0.1 hostaddr=127.0.0.1,127.0.0.1 port=%s,%ld",
                              PQport(self.primary), port);
    return self;
}

/* The replica gets all that has been saved so far, and nothing more. */
static void cut_off(const pair *self)
{
    vault *db = self->db;
    await_truth(db, self->replica,
                arena_format(&db->memory, "SELECT pg_last_wal_replay_lsn() >= '%s'",
                             ask(db, self->primary, "SELECT pg_current_wal_lsn()")));
    reconfigure(db, self->replica, "primary_conninfo", "");
    await_truth(db, self->replica, "SELECT count(*) = 0 FROM pg_stat_wal_receiver");
}

static void promote(const pair *self)
{
    ck_assert_str_eq(ask(self->db, self->replica, "SELECT pg_promote()"), "t");
}

static const char *seats_on_replica(const pair *self)
{
    return ask(self->db, self->replica,
               "SELECT string_agg(concat(seat, '|', gold), ' ' ORDER BY seat) FROM \"Account\"");
}

static void stop_pair(pair self)
{
    vault_close(self.db);
    PQfinish(self.primary);
    PQfinish(self.replica);
    engine_order("no-replica");
    engine_order("start");
    vault_stop(self.db);
}

START_TEST(after_a_failover_all_that_is_in_memory_is_written_again)
{
    pair self = start_pair(0);
    vault *db = self.db;
    /* The second time, the replica lacks even the opening. */
    vault_open(db, schema);
    add_seated(db, 1, 100), add_seated(db, 2, 100), add_seated(db, 3, 7);
    vault_close(db);
    if (_i)
        cut_off(&self);
    ck_assert_ok(open_with(db, self.hosts));
    ent_entity *a = vault_load(db, 1), *b = vault_load(db, 2), *leaver = vault_load(db, 3);
    if (!_i)
        cut_off(&self);
    set_number(a, "gold", 10);
    set_number(b, "gold", 190);
    set_number(a, "seat", 2);
    set_number(b, "seat", 1);
    set_number(leaver, "gold", 8);
    add_seated(db, 4, 40);
    ck_assert_ok(vault_save(db));
    engine_order("crash");
    promote(&self);
    ck_assert_str_eq(seats_on_replica(&self), "1|100 2|100 3|7");
    set_number(b, "gold", 191);
    ent_entity_destroy(leaver);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(seats_on_replica(&self), "1|191 2|10 3|8 4|40");
    ck_assert_str_eq(ask(db, self.replica, "SELECT count(*) FROM entdef_holds"), "3");
    stop_pair(self);
}
END_TEST

/* The second base has saved nothing that is lost, yet has loaded what the replica lacks. */
START_TEST(nobody_takes_an_entity_before_its_base_has_come_back)
{
    pair self = start_pair(1);
    vault *first = self.db, *second = vault_share(first, 2);
    ck_assert(!open_with(first, self.hosts) && !open_with(second, self.hosts));
    ent_entity *ann = add_seated(first, 1, 10);
    ent_id id = ann->id;
    ck_assert_ok(vault_save(first));
    cut_off(&self);
    set_number(ann, "gold", 11);
    ent_entity_destroy(ann);
    ck_assert_ok(vault_save(first));
    ent_entity *moved = vault_load(second, id);
    engine_order("crash");
    promote(&self);
    ck_assert_status(ent_store_load(first->store, nullptr, id, &ann), ENT_ERR_IO);
    ck_assert_mentions(ent_store_message(first->store),
                       "process 2 has yet to say whether it has entity");
    ck_assert_mentions(ask(first, self.replica, "UPDATE \"Account\" SET gold = 0"),
                       "in use by process 2");
    /* A save in three steps says what it has found, and the next one mends it. */
    ent_save *save;
    set_number(moved, "seat", 5);
    ck_assert_ok(ent_store_capture(second->store, &save));
    ent_save_write(save);
    ck_assert_status(ent_store_finish(second->store, save), ENT_ERR_IO);
    ck_assert_mentions(ent_store_message(second->store),
                       "nothing was saved: the database has crashed or gone back");
    ck_assert(!ent_store_has_lease(second->store));
    ck_assert_ok(vault_save(second));
    ck_assert(ent_store_has_lease(second->store));
    ck_assert_str_eq(seats_on_replica(&self), "5|11");
    ck_assert_status(ent_store_load(first->store, nullptr, id, &ann), ENT_ERR_ELSEWHERE);
    vault_stop(second);
    stop_pair(self);
}
END_TEST

START_TEST(a_primary_that_turns_read_only_is_left)
{
    pair self = start_pair(0);
    vault *db = self.db;
    ck_assert_ok(open_with(db, self.hosts));
    ent_entity *ann = add_seated(db, 1, 10);
    ent_entity_destroy(add_seated(db, 2, 20));
    ck_assert_ok(vault_save(db));
    cut_off(&self);
    promote(&self);
    reconfigure(db, self.primary, "default_transaction_read_only", "on");
    set_number(ann, "gold", 11);
    ent_status status = vault_save(db);
    ck_assert_str_eq(ask(db, self.replica, "UPDATE \"Account\" SET seat = 3 WHERE seat = 2"), "");
    const char *found = vault_find(db, "Account", "seat", &(uint32_t){3});
    reconfigure(db, self.primary, "default_transaction_read_only", "off");
    ck_assert_ok(status);
    ck_assert_str_eq(found, "2");
    ck_assert_str_eq(seats_on_replica(&self), "1|11 3|20");
    stop_pair(self);
}
END_TEST

/* It has the holds and the leases of its time. */
START_TEST(a_backup_that_is_restored_under_the_bases_is_noticed_by_all)
{
#define FOR_EACH_TABLE(sql)                                       \
    "DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY "             \
    "'{Account,entdef_bases,entdef_leases,entdef_holds}'::text[]" \
    " LOOP EXECUTE format('" sql "', t, t || '_copy'); END LOOP; END $$"
    vault *db = vault_start(nullptr), *first = vault_share(db, 1), *second = vault_share(db, 2);
    vault_open(first, schema);
    vault_open(second, schema);
    ent_entity *ann = add_seated(first, 1, 10), *bob = add_seated(second, 2, 20);
    ck_assert(!vault_save(first) && !vault_save(second));
    vault_sql(db, FOR_EACH_TABLE("CREATE TABLE %2$I AS TABLE %1$I"));
    ent_id id = ann->id;
    set_number(ann, "gold", 11);
    ent_entity_destroy(ann);
    ck_assert_ok(vault_save(first));
    vault_load(second, id);
    vault_sql(db, FOR_EACH_TABLE("TRUNCATE %1$I; INSERT INTO %1$I TABLE %2$I"));
    add_seated(first, 3, 30);
    set_number(bob, "gold", 21);
    ck_assert(!vault_save(first) && !vault_save(second));
    ck_assert_str_eq(vault_sql(db, SEATS), "1|11 2|21 3|30");
    vault_stop(first);
    vault_stop(second);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("failover");
    tcase_add_loop_test(tests, after_a_failover_all_that_is_in_memory_is_written_again, 0, 2);
    tcase_add_test(tests, nobody_takes_an_entity_before_its_base_has_come_back);
    tcase_add_test(tests, a_primary_that_turns_read_only_is_left);
    tcase_add_test(tests, a_backup_that_is_restored_under_the_bases_is_noticed_by_all);
    Suite *suite = suite_create("failover");
    suite_add_tcase(suite, tests);
    return suite;
}
