/* A store beside an operator's ordinary work: edits, publications, statistics and additions. */
#include "server.h"

static const char schema[] = ACCOUNTS;

START_TEST(the_database_refuses_an_edit_to_a_loaded_entity)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_seated(db, 1, 10);
    ent_entity_destroy(add_seated(db, 2, 20));
    ck_assert_ok(vault_save(db));
    vault_sql(db, "CREATE ROLE support LOGIN PASSWORD 'x'; GRANT SELECT, UPDATE, DELETE ON "
                  "\"Account\" TO support;"
                  "DO $$ BEGIN EXECUTE format('GRANT USAGE ON SCHEMA %I TO support', "
                  "current_schema()); END $$");
    PGconn *support = connect_with(db, "user=support password=x");
    static const char refund[] = "UPDATE \"Account\" SET gold = gold + 100 WHERE seat = 1";
    ck_assert_mentions(ask(db, support, refund), "entity 1 is in use by process 0");
    ck_assert_mentions(ask(db, support, "DELETE FROM \"Account\""), "entity 1 is in use");
    ck_assert_str_eq(ask(db, support, "UPDATE \"Account\" SET gold = 21 WHERE seat = 2"), "");
    set_number(ann, "gold", 5);
    ent_entity_destroy(ann);
    ck_assert_mentions(ask(db, support, refund), "entity 1 is in use");
    ck_assert_ok(vault_save(db));
    /* A load cannot pass an edit that is under way. */
    ask(db, support, "BEGIN");
    ck_assert_str_eq(ask(db, support, refund), "");
    ck_assert_status(ent_store_load(db->store, nullptr, 1, &ann), ENT_ERR_IO);
    ck_assert_str_eq(ent_store_message(db->store), "database is locked");
    ask(db, support, "COMMIT");
    ck_assert_double_eq(number_of(vault_load(db, 1), "gold"), 105);
    ck_assert_ok(ent_store_take_edits(db->store, vault_load(db, 1)));
    PQfinish(support);
    vault_stop(db);
}
END_TEST

START_TEST(an_operator_can_end_the_lease_of_a_process_that_has_gone)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_seated(db, 1, 10);
    ck_assert_ok(vault_save(db));
    PGconn *link = connect_with(db, "");
    const char *hint =
        strstr(ask(db, link, "UPDATE \"Account\" SET gold = 50"), "UPDATE entdef_bases");
    ck_assert_ptr_nonnull(hint);
    vault_sql(db, arena_format(&db->memory, "%.*s; UPDATE \"Account\" SET gold = 50",
                               (int)strcspn(hint, "\n"), hint));
    set_number(ann, "gold", 11);
    ck_assert_status(ent_store_close(db->store), ENT_ERR_STATE);
    db->store = nullptr;
    ck_assert_str_eq(vault_sql(db, SEATS), "1|50");
    PQfinish(link);
    vault_stop(db);
}
END_TEST

START_TEST(every_table_may_be_published)
{
    vault *db = vault_start(nullptr);
    if (_i)
        engine_load_fixture(db->location, "format-1");
    vault_sql(db, "CREATE PUBLICATION everything FOR ALL TABLES");
    for (int seat = 1; seat <= 3; seat++) {
        vault_open(db, seat == 3 ? ACCOUNT("i64") : schema);
        ent_entity *account = add_seated(db, seat, 0);
        ck_assert_ok(vault_save(db));
        set_number(account, "gold", 10);
        ck_assert(seat != 2 || !ent_store_delete(db->store, account->id));
    }
    vault_close(db);
    ck_assert_str_eq(vault_sql(db, "DROP PUBLICATION everything; " SEATS), "1|10 3|10");
    vault_stop(db);
}
END_TEST

/* A trigger reads the counts of the store's own transaction. */
START_TEST(a_table_that_has_grown_since_it_was_analyzed_is_not_scanned)
{
    vault *db = vault_start(schema);
    for (int seat = 1; seat <= 60; seat++)
        add_seated(db, seat, 0);
    ck_assert_ok(vault_save(db));
    vault_sql(
        db, "ANALYZE \"Account\", \"Admin\", entdef_holds, entdef_kept; CREATE TABLE scans (count "
            "bigint);"
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO scans"
            " SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE "
            "schemaname = current_schema();"
            " RETURN NULL; END $$; CREATE TRIGGER note AFTER UPDATE ON entdef_ids EXECUTE FUNCTION "
            "note()");
    for (int round = 1, count = 60; round <= 12; round++) {
        for (; round == 11 && count < 3000; count++)
            add_seated(db, count + 100, 0);
        for (int id = 1; id <= count; id++)
            set_number(vault_load(db, (ent_id)id), round % 2 ? "gold" : "seat", id + round);
        ck_assert_ok(vault_save(db));
    }
    ck_assert_str_eq(vault_sql(db, "SELECT max(count) BETWEEN 3000 AND 30000 FROM scans"), "t");
    vault_stop(db);
}
END_TEST

START_TEST(what_depends_on_a_table_follows_a_migration_or_stops_it)
{
    vault *db = vault_start(schema);
    add_seated(db, 1, 10);
    vault_close(db);
    vault_sql(db, "CREATE VIEW both_kinds WITH (security_barrier) AS SELECT gold FROM \"Account\" "
                  "UNION SELECT gold FROM \"Admin\"; CREATE VIEW top AS TABLE both_kinds;"
                  "CREATE TABLE notes (who bigint REFERENCES \"Account\")");
    vault_assert_refused(db, ACCOUNT("i64"), ENT_ERR_INCOMPATIBLE, "on table notes depends on");
    vault_sql(db, "DROP TABLE notes");
    vault_assert_refused(
        db, ACCOUNT("u64"), ENT_ERR_INCOMPATIBLE,
        "the view \"both_kinds\" is not entdef's, and cannot follow the migration");
    vault_open(db, ACCOUNT("i64"));
    ck_assert_str_eq(
        vault_sql(db, "TABLE top; SELECT reloptions FROM pg_class WHERE relname = 'both_kinds'"),
        "10 {security_barrier=true}");
    vault_stop(db);
}
END_TEST

/* All that the server knows of the table, but for entdef's own names. */
static const char *describe(vault *db, const char *table)
{
    return vault_sql(
        db,
        arena_format(&db->memory,
                     "SELECT relrowsecurity, relforcerowsecurity, relowner::regrole, reloptions, "
                     "relreplident, obj_description(c.oid),"
                     " (SELECT array_agg(a::text ORDER BY a::text) FROM aclexplode(relacl) a),"
                     " (SELECT array_agg(ARRAY[attacl::text, attnotnull::text] ORDER BY attname) "
                     "FROM pg_attribute WHERE attrelid = c.oid),"
                     " (SELECT array_agg(ARRAY[tgname, tgenabled::text] ORDER BY tgname) FROM "
                     "pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),"
                     " (SELECT array_agg(conname || pg_get_constraintdef(oid) ORDER BY conname) "
                     "FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'p'),"
                     " (SELECT array_agg(row(policyname, permissive, roles, cmd, qual, with_check) "
                     "ORDER BY policyname) FROM pg_policies WHERE tablename = relname AND "
                     "schemaname = current_schema()),"
                     " (SELECT array_agg(rulename) FROM pg_rewrite WHERE ev_class = c.oid),"
                     " (SELECT array_agg(prpubid) FROM pg_publication_rel WHERE prrelid = c.oid)"
                     " FROM pg_class c WHERE oid = '\"%s\"'::regclass",
                     table));
}

static const char additions[] =
    "CREATE ROLE reader; CREATE ROLE \"Night Shift\"; CREATE ROLE keeper; CREATE TABLE seats "
    "(number bigint PRIMARY KEY);"
    "INSERT INTO seats VALUES (1); CREATE TABLE audit (amount bigint);"
    "CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES "
    "(new.gold); RETURN new; END $$;"
    "CREATE TRIGGER watch AFTER INSERT OR UPDATE ON \"Account\" FOR EACH ROW EXECUTE FUNCTION "
    "watch();"
    "CREATE TRIGGER \"as leep\" AFTER UPDATE ON \"Account\" FOR EACH ROW EXECUTE FUNCTION watch();"
    "CREATE RULE tell AS ON DELETE TO \"Account\" DO ALSO NOTIFY gone;"
    "ALTER TABLE \"Account\" DISABLE TRIGGER \"as leep\", ADD CONSTRAINT cap CHECK (gold < 1000), "
    "ADD CONSTRAINT once UNIQUE (seat, gold),"
    " ADD CONSTRAINT seated FOREIGN KEY (seat) REFERENCES seats, ALTER gold SET NOT NULL, ENABLE "
    "ROW LEVEL SECURITY,"
    " FORCE ROW LEVEL SECURITY, REPLICA IDENTITY FULL, SET (fillfactor = 70), OWNER TO keeper;"
    "CREATE POLICY poor ON \"Account\" FOR SELECT TO reader, \"Night Shift\" USING (gold < 5);"
    "CREATE POLICY small ON \"Account\" AS RESTRICTIVE USING (true) WITH CHECK (seat < 9);"
    "GRANT SELECT ON \"Account\" TO reader WITH GRANT OPTION; GRANT UPDATE (gold), INSERT ON "
    "\"Account\" TO \"Night Shift\";"
    "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC; COMMENT ON TABLE \"Account\" IS "
    "'it''s theirs';"
    "CREATE PUBLICATION accounts FOR TABLE \"Account\"";

START_TEST(a_migration_keeps_what_an_operator_added_or_is_refused_by_its_name)
{
    vault *db = vault_start(schema);
    add_seated(db, 1, 10);
    vault_close(db);
    vault_sql(db, additions);
    vault_sql(db, "ALTER TABLE \"Account\" ALTER gold SET DEFAULT 7; CREATE STATISTICS pairs ON "
                  "seat, gold FROM \"Account\";"
                  "CREATE PUBLICATION few FOR TABLE \"Account\" WHERE (gold < 5)");
    vault_assert_refused(db, ACCOUNT("i64"), ENT_ERR_INCOMPATIBLE, "the publication \"few\"");
    vault_sql(db, "DROP PUBLICATION few");
    const char *before = describe(db, "Account");
    vault_open(db, ACCOUNT("i64"));
    ck_assert_str_eq(describe(db, "Account"), before);
    ck_assert_str_eq(vault_sql(db, "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE "
                                   "adrelid = '\"Account\"'::regclass;"
                                   "DROP STATISTICS pairs"),
                     "7");
    set_number(vault_load(db, 1), "gold", 1000);
    assert_save_fails(db, ENT_ERR_RANGE, "\"cap\"");
    set_number(vault_load(db, 1), "gold", 11);
    vault_close(db);
    ck_assert_str_eq(vault_sql(db, "TABLE audit"), "11");

    vault_assert_refused(db, "@entity Account { seat: u32 @persistent @unique }",
                         ENT_ERR_INCOMPATIBLE,
                         "is not entdef's, and cannot follow the migration: it names the column "
                         "\"gold\", which goes");
    vault_assert_refused(db, "@entity Account { gold: i64 @persistent }", ENT_ERR_INCOMPATIBLE,
                         "the constraint \"once\"");
    static const char renamed[] =
        "@entity Purse @was(Account) { seat: u32 @persistent @unique, gold: i64 @persistent }";
    vault_sql(db, "DROP RULE tell ON \"Account\"; DROP TRIGGER \"as leep\" ON \"Account\"");
    vault_assert_refused(db, renamed, ENT_ERR_INCOMPATIBLE, "the trigger \"watch\"");
    vault_sql(db, "DROP FUNCTION watch CASCADE");
    before = describe(db, "Account");
    vault_open(db, renamed);
    ck_assert_str_eq(describe(db, "Purse"), before);
    vault_sql(db, "ALTER DEFAULT PRIVILEGES REVOKE SELECT ON TABLES FROM PUBLIC");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("operator");
    tcase_add_test(tests, the_database_refuses_an_edit_to_a_loaded_entity);
    tcase_add_test(tests, an_operator_can_end_the_lease_of_a_process_that_has_gone);
    tcase_add_loop_test(tests, every_table_may_be_published, 0, 2);
    tcase_add_test(tests, a_table_that_has_grown_since_it_was_analyzed_is_not_scanned);
    tcase_add_test(tests, what_depends_on_a_table_follows_a_migration_or_stops_it);
    tcase_add_test(tests, a_migration_keeps_what_an_operator_added_or_is_refused_by_its_name);
    Suite *suite = suite_create("operator");
    suite_add_tcase(suite, tests);
    return suite;
}
