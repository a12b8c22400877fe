/* What is saved and when, what loads see, and what a refused or failed write leaves. */
#include "vault.h"

#include <entdef/lifecycle.h>

static const char schema[] = "@entity Account {\n"
                             "  login: str<16> @persistent @unique\n"
                             "  gold: u32 @persistent @all_clients\n"
                             "  guild: optional<u16> @persistent @index\n"
                             "  notes: str @persistent\n"
                             "  friend: ref @persistent\n"
                             "  at: vec3 @persistent @position @all_clients\n"
                             "  mood: u8 = 7\n"
                             "}\n"
                             "@entity Guest(Account) { gold = 5 }\n"
                             "@entity Admin(Account) { rank: u8 @persistent }\n"
                             "@entity Spark { heat: u8 }\n";

#define LOGINS "SELECT entity_id, login, gold FROM \"Account\" ORDER BY 1"

static ent_entity *add_named(vault *db, const char *type, const char *login)
{
    ent_entity *entity = vault_add(db, type);
    set_text(entity, "login", login);
    return entity;
}

static const char *find_login(vault *db, const char *type, const char *login)
{
    ent_text key = ent_text_of(login);
    return vault_find(db, type, "login", &key);
}

static const ent_store_refusal *only_refusal(const vault *db)
{
    size_t count;
    const ent_store_refusal *refusals = ent_store_refusals(db->store, &count);
    ck_assert_uint_eq(count, 1);
    return refusals;
}

START_TEST(only_added_entities_and_persistent_fields_are_saved)
{
    vault *db = vault_start(schema);
    set_number(add_named(db, "Guest", "ann"), "mood", 1);
    rig_create(db->game, "Account");
    add_named(db, "Admin", "root");
    ck_assert_status(ent_store_add(db->store, rig_create(db->game, "Spark")), ENT_ERR_ARGUMENT);
    ck_assert_str_eq(ent_store_message(db->store), "Spark has no @persistent field");
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, "SELECT entity_id, entity_type, gold FROM \"Account\""),
                     "1|Guest|5");
    ck_assert_str_eq(vault_find(db, nullptr, nullptr, nullptr), "1 3");
    ck_assert_str_eq(vault_find(db, "Guest", nullptr, nullptr), "1");
    ent_entity *ann = vault_load(db, 1), *other;
    ck_assert_ptr_eq(ann->type, vault_type(db, "Guest"));
    ck_assert(number_of(ann, "mood") == 7 && vault_load(db, 1) == ann);
    ck_assert_status(ent_store_load(db->store, vault_type(db, "Admin"), 1, &other),
                     ENT_ERR_NOT_FOUND);
    ck_assert_status(ent_store_load(db->store, nullptr, 2, &other), ENT_ERR_NOT_FOUND);
    ck_assert_ok(ent_store_load(db->store, vault_type(db, "Account"), 3, &other));
    vault_stop(db);
}
END_TEST

START_TEST(loading_marks_nothing_and_only_changed_columns_are_written)
{
    vault *db = vault_start(schema);
    set_number(add_named(db, "Account", "ann"), "gold", 3);
    vault_open(db, nullptr);
    ent_entity *ann = vault_load(db, 1);
    set_number(ann, "mood", 1);
    rig_play(db->game, 1);
    ck_assert_uint_eq(ent_store_pending(db->store), 0);
    vault_force(db, "UPDATE \"Account\" SET login = 'edited'");
    set_number(ann, "gold", 4);
    ck_assert_uint_eq(ent_store_pending(db->store), 1);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|edited|4");
    void *lock = engine_lock(db->location);
    ck_assert_ok(vault_save(db));
    engine_unlock(lock);
    vault_stop(db);
}
END_TEST

START_TEST(a_client_gets_what_was_loaded)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_named(db, "Account", "ann");
    set_number(ann, "gold", 3);
    move_to(ann, 5000, 0);
    vault_open(db, nullptr);
    client *peer = rig_join(db->game, (ent_witness_def){.radius = 50});
    ent_witness_set_viewpoint(peer->witness, &(ent_viewpoint){.x = 5000});
    for (int gold = 3; gold < 5; gold++) {
        ann = vault_load(db, 1);
        rig_play(db->game, 3);
        ck_assert_msg(client_copy(peer, ann), "it is not in view with %d gold", gold);
        ck_assert_double_eq(number_of(client_copy(peer, ann), "gold"), gold);
        set_number(ann, "gold", gold + 1);
        ent_entity_destroy(ann);
    }
    vault_stop(db);
}
END_TEST

START_TEST(destroying_unloads_with_the_last_changes_and_deleting_removes)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_named(db, "Account", "ann"), *bob = add_named(db, "Account", "bob");
    ck_assert_ok(vault_save(db));
    set_number(ann, "gold", 9);
    ent_entity_destroy(ann);
    ck_assert_ok(ent_store_delete(db->store, 2));
    set_number(bob, "gold", 1);
    ck_assert_status(ent_store_delete(db->store, 2), ENT_ERR_NOT_FOUND);
    ck_assert_str_eq(vault_find(db, nullptr, nullptr, nullptr), "1");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|9");
    ck_assert_ok(ent_store_add(db->store, bob));
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|9 2|bob|1");
    ck_assert_ok(ent_entity_restore(db->game->world, vault_type(db, "Admin"), 1, &ann));
    ck_assert_status(ent_store_add(db->store, ann), ENT_ERR_DUPLICATE);
    vault_stop(db);
}
END_TEST

START_TEST(loads_and_searches_see_what_is_pending)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_named(db, "Admin", "ann"), *found;
    ck_assert_ok(vault_save(db));
    set_text(ann, "login", "anna");
    ent_entity_destroy(add_named(db, "Guest", "bob"));
    ent_save *save;
    ck_assert_ok(ent_store_capture(db->store, &save));
    ck_assert_status(ent_store_save(db->store), ENT_ERR_STATE);
    vault_set(ann, "guild", "4");
    ent_entity_destroy(ann);
    for (int is_written = 0; is_written < 2; is_written++) {
        ck_assert_int_eq(ent_save_is_written(save), is_written);
        ck_assert_str_eq(find_login(db, "Account", "ann"), "");
        ck_assert_str_eq(find_login(db, "Account", "anna"), "1");
        ck_assert_str_eq(find_login(db, "Guest", "anna"), "");
        ck_assert_str_eq(vault_find(db, "Account", "guild", &(uint16_t){4}), "1");
        ent_text key = ent_text_of("bob");
        ck_assert_ok(
            ent_store_load_by(db->store, vault_type(db, "Account"), "login", &key, &found));
        ck_assert_uint_eq(found->id, 2);
        ck_assert_str_eq(text_of(vault_load(db, 1), "login"), "anna");
        ent_entity_destroy(vault_load(db, 1));
        ent_save_write(save);
    }
    ck_assert_ok(ent_store_finish(db->store, save));
    ck_assert_status(ent_store_load_by(db->store, vault_type(db, "Account"), "gold", "", &found),
                     ENT_ERR_ARGUMENT);
    vault_open(db, nullptr);
    ck_assert_str_eq(vault_sql(db, "SELECT login, guild FROM \"Admin\""), "anna|4");
    vault_stop(db);
}
END_TEST

START_TEST(an_id_is_never_given_again)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_named(db, "Account", "ann");
    ent_id stranger = rig_create(db->game, "Spark")->id;
    ck_assert_ok(ent_set(ent_edit_named(ann, "friend"), &stranger));
    ck_assert_ok(ent_store_delete(db->store, add_named(db, "Account", "bob")->id));
    vault_open(db, nullptr);
    ck_assert_uint_eq(rig_create(db->game, "Spark")->id, 4);
    vault_close(db);
    vault_sql(db, "INSERT INTO \"Admin\" (entity_id, entity_type) VALUES (70, 'Admin')");
    vault_open(db, schema);
    ck_assert_uint_eq(rig_create(db->game, "Spark")->id, 71);
    ent_world_skip_ids(db->game->world, UINT64_MAX - 9);
    add_named(db, "Account", "high");
    vault_open(db, nullptr);
    ck_assert_str_eq(text_of(vault_load(db, UINT64_MAX - 9), "login"), "high");
    ck_assert_uint_eq(rig_create(db->game, "Spark")->id, UINT64_MAX - 8);
    vault_stop(db);
}
END_TEST

START_TEST(each_process_counts_its_own_ids)
{
    vault *db = vault_start(nullptr);
    db->game = rig_start(schema);
    for (uint64_t run = 0; run < 4; run++) {
        uint64_t process = run % 2 ? 1 : 0x9000;
        ent_world *world =
            ent_world_create(&(ent_world_def){db->game->schema, .process = (uint16_t)process});
        ent_id first = ent_world_next_id(world);
        ent_store_def def = vault_def(db, world);
        ent_store *store = ent_store_open(&def, nullptr);
        ck_assert_ptr_nonnull(store);
        ck_assert_uint_eq(first >> 48, process);
        ck_assert_uint_eq(ent_entity_create(world, vault_type(db, "Spark"))->id, first + run / 2);
        ck_assert_ok(ent_store_close(store));
        ent_world_destroy(world);
    }
    vault_stop(db);
}
END_TEST

static void add_one_gold(void *context, ent_entity *entity)
{
    (void)context;
    set_number(entity, "gold", number_of(entity, "gold") + 1);
}

START_TEST(hooks_see_loaded_values_and_what_they_write_is_saved)
{
    vault *db = vault_start(schema);
    set_number(add_named(db, "Account", "ann"), "gold", 40);
    vault_open(db, nullptr);
    ent_hooks hooks = {.on_create = add_one_gold, .on_destroy = add_one_gold};
    ck_assert_ok(ent_world_add_hooks(db->game->world, &hooks));
    ck_assert_double_eq(number_of(vault_load(db, 1), "gold"), 41);
    ent_entity_destroy(vault_load(db, 1));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|42");
    vault_stop(db);
}
END_TEST

START_TEST(unique_values_change_hands_within_one_save)
{
    vault *db = vault_start(schema);
    ent_entity *a = add_named(db, "Account", "a"), *b = add_named(db, "Account", "b");
    ent_entity *c = add_named(db, "Admin", "c");
    add_named(db, "Account", "d");
    ck_assert_ok(vault_save(db));
    add_named(db, "Account", "d");
    set_text(a, "login", "b");
    set_text(b, "login", "c");
    set_text(c, "login", "a");
    ck_assert_ok(ent_store_delete(db->store, 4));
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|b|0 2|c|0 5|d|0");
    vault_stop(db);
}
END_TEST

START_TEST(a_clash_holds_back_the_unique_field_alone)
{
    vault *db = vault_start(schema);
    ent_entity *a = add_named(db, "Account", "a"), *b = add_named(db, "Account", "b");
    ent_entity *root = add_named(db, "Admin", "root");
    ck_assert_ok(vault_save(db));
    set_text(a, "login", "root");
    set_number(a, "gold", 1);
    set_number(b, "gold", 2);
    ent_entity_destroy(a);
    for (int round = 0; round < 2; round++) {
        ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
        ck_assert_str_eq(ent_store_message(db->store), "Account 1 was not wholly saved: login is "
                                                       "@unique, and entity 3 has that value");
        const ent_store_refusal *refusal = only_refusal(db);
        ck_assert(refusal->id == 1 && refusal->holder == 3 && refusal->is_partial);
        ck_assert_str_eq(refusal->property->name, "login");
        ck_assert_str_eq(vault_sql(db, LOGINS), "1|a|1 2|b|2");
    }
    /* The value that a refused row meant to give up is still its own. */
    set_text(b, "login", "a");
    ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
    ck_assert_mentions(ent_store_message(db->store), "and 1 more");
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|a|1 2|b|2");
    set_text(root, "login", "boss");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|root|1 2|a|2");
    vault_stop(db);
}
END_TEST

START_TEST(a_new_entity_that_clashes_is_saved_without_that_value)
{
#define TRADER(gold)                                                            \
    "@entity Account { login: str<16> = \"?\" @persistent @unique, gold: " gold \
    " @persistent, seat: u8 @persistent @unique }"
    vault *db = vault_start(TRADER("u32"));
    ent_entity *ann = add_named(db, "Account", "ann");
    set_number(ann, "gold", 100);
    ck_assert_ok(vault_save(db));
    ent_entity *twin = add_named(db, "Account", "ann");
    set_number(twin, "seat", 2);
    set_number(ann, "gold", 70);
    set_number(twin, "gold", 30);
    for (int round = 0; round < 2; round++) {
        ck_assert_status(vault_save(db), ENT_ERR_DUPLICATE);
        ck_assert(only_refusal(db)->id == 2 && only_refusal(db)->is_partial &&
                  only_refusal(db)->holder == 1);
        ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|70 2|NULL|30");
    }
    /* The server stops before the name is mended, and comes back with another schema. */
    ck_assert_status(ent_store_close(db->store), ENT_ERR_DUPLICATE);
    db->store = nullptr;
    vault_open(db, TRADER("u64"));
    ck_assert_ok(
        ent_store_load_by(db->store, vault_type(db, "Account"), "seat", &(uint8_t){2}, &twin));
    ck_assert(number_of(twin, "gold") == 30 && strcmp(text_of(twin, "login"), "?") == 0);
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|70 2|NULL|30");
    set_text(twin, "login", "anna");
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|ann|70 2|anna|30");
    vault_stop(db);
}
END_TEST

START_TEST(a_position_is_saved_with_its_space)
{
    vault *db = vault_start(schema);
    ck_assert_ok(ent_entity_teleport(add_named(db, "Admin", "ann"), 7, &(ent_vec3){1, 2, 3}));
    vault_open(db, nullptr);
    ent_entity *ann = vault_load(db, 1);
    ck_assert_uint_eq(ent_entity_space(ann), 7);
    rig_play(db->game, 1);
    ck_assert_uint_eq(ent_store_pending(db->store), 0);
    /* The space alone changes, and it is unloaded and loaded before the save. */
    ck_assert_ok(ent_entity_set_space(ann, 4000000000));
    ent_entity_destroy(ann);
    ck_assert_uint_eq(ent_entity_space(vault_load(db, 1)), 4000000000);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(vault_sql(db, "SELECT \"@space\", \"at.y\" = 2 FROM \"Admin\""),
                     BY_ENGINE("4000000000|1", "4000000000|t"));
    /* It follows the position through migrations, and out of the schema and back. */
    static const char *const steps[] = {"@entity Admin { at: vec3 @persistent @position }",
                                        "@entity Admin { rank: u8 @persistent }",
                                        "@entity Spark { heat: u8 }", schema};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        vault_open(db, steps[i]);
        if (i != 2)
            ck_assert_uint_eq(ent_entity_space(vault_load(db, 1)), i == 1 ? 0 : 4000000000);
    }
    vault_close(db);
    vault_sql(db, "UPDATE \"Admin\" SET \"@space\" = -1");
    vault_open(db, schema);
    ck_assert_status(ent_store_load(db->store, nullptr, 1, &ann), ENT_ERR_MALFORMED);
    ck_assert_mentions(ent_store_message(db->store), "Admin 1: @space: ");
    vault_stop(db);
}
END_TEST

START_TEST(a_field_that_becomes_the_position_gains_a_space)
{
    vault *db = vault_start("@entity Rock { at: vec2 @persistent }");
    vault_add(db, "Rock");
    vault_open(db, "@entity Rock { at: vec2 @persistent @position }");
    ck_assert_ok(ent_entity_set_space(vault_load(db, 1), 3));
    vault_open(db, nullptr);
    ck_assert_uint_eq(ent_entity_space(vault_load(db, 1)), 3);
    vault_stop(db);
}
END_TEST

/* Two ways to refuse a row. In SQLite, the second ends the whole transaction. */
static void cap_gold(vault *db, int way)
{
    if (engine_is_postgres)
        vault_sql(db, arena_format(&db->memory,
                                   "CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS $$ "
                                   "BEGIN RAISE %s USING MESSAGE = 'too rich'; END $$; "
                                   "CREATE TRIGGER cap BEFORE UPDATE ON \"Account\" FOR EACH ROW "
                                   "WHEN (new.gold > 99) EXECUTE FUNCTION cap()",
                                   way ? "check_violation" : "raise_exception"));
    else
        vault_sql(db, arena_format(&db->memory,
                                   "CREATE TRIGGER cap BEFORE UPDATE ON Account WHEN new.gold > 99 "
                                   "BEGIN SELECT raise(%s, 'too rich'); END",
                                   way ? "ROLLBACK" : "ABORT"));
}

START_TEST(a_row_that_an_operator_refuses_or_deleted_blocks_no_other)
{
    vault *db = vault_start(schema);
    ent_entity *a = add_named(db, "Account", "a"), *b = add_named(db, "Account", "b");
    ck_assert_ok(vault_save(db));
    cap_gold(db, _i);
    set_number(b, "gold", 1);
    set_number(a, "gold", 100);
    set_text(a, "login", "z");
    ck_assert_status(vault_save(db), ENT_ERR_RANGE);
    ck_assert_str_eq(ent_store_message(db->store), "Account 1 was not saved: too rich");
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|a|0 2|b|1");
    vault_sql(db, BY_ENGINE("DROP TRIGGER cap", "DROP FUNCTION cap CASCADE"));
    vault_force(db, "DELETE FROM \"Account\" WHERE entity_id = 2");
    set_number(b, "gold", 2);
    ck_assert_status(vault_save(db), ENT_ERR_NOT_FOUND);
    ck_assert_uint_eq(only_refusal(db)->id, 2);
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|z|100");
    ck_assert(!ent_store_delete(db->store, 2) && !ent_store_add(db->store, b) && !vault_save(db));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1|z|100 2|b|2");
    vault_stop(db);
}
END_TEST

START_TEST(a_lock_or_a_full_disk_loses_nothing)
{
    vault *db = vault_start(schema);
    ent_entity *ann = add_named(db, "Account", "ann"), *bob = add_named(db, "Account", "bob");
    void *lock = engine_lock(db->location);
    ck_assert_status(vault_save(db), ENT_ERR_IO);
    ck_assert_str_eq(ent_store_message(db->store), "nothing was saved: database is locked");
    engine_unlock(lock);

    set_text(bob, "notes", rig_text(db->game, 'x', 2 << 20));
    ent_entity_destroy(bob);
    engine_set_disk_full(db->location, true);
    ent_status status = vault_save(db);
    engine_set_disk_full(db->location, false);
    ck_assert_status(status, ENT_ERR_IO);
    ck_assert_str_eq(vault_sql(db, LOGINS), "");
    set_number(ann, "gold", 1);
    ck_assert_ok(vault_save(db));
    ck_assert_str_eq(
        vault_sql(db, "SELECT gold, length(notes) FROM \"Account\" ORDER BY entity_id"),
        "1|0 0|2097152");
    vault_stop(db);
}
END_TEST

START_TEST(a_second_store_is_refused_until_the_first_closes)
{
    vault *db = vault_start(schema);
    rig *other = rig_start(schema);
    ent_store_def def = vault_def(db, other->world);
    ent_store_error error;
    ck_assert_ptr_null(ent_store_open(&def, &error));
    ck_assert_status(error.status, ENT_ERR_STATE);
    ck_assert_mentions(error.message, "another store has this database open");
    vault_close(db);
    ent_store *second = ent_store_open(&def, nullptr);
    ck_assert(second && !ent_store_add(second, rig_create(other, "Guest")));
    ck_assert_ok(ent_store_close(second));
    ck_assert_str_eq(vault_sql(db, LOGINS), "1||5");
    ck_assert_ptr_null(ent_store_open(&def, &error));
    ck_assert_mentions(error.message, "before making entities");
    rig_stop(other);
    vault_stop(db);
}
END_TEST

/* ---- Random play beside a plain array ---- */

enum {
    PLAYERS = 12
};

typedef struct player {
    ent_id id; /* zero if there is none */
    uint32_t gold, login;
} player;

typedef struct table {
    vault *db;
    ent_random random;
    player players[PLAYERS];
    ent_save *save;
} table;

static const char *login_of(table *game, uint32_t number)
{
    return arena_format(&game->db->memory, "p%u", number);
}

static void write_login(table *game, player *who, uint32_t login)
{
    set_text(vault_load(game->db, who->id), "login", login_of(game, who->login = login));
}

static void check_player(table *game, const player *who)
{
    ent_text key = ent_text_of(login_of(game, who->login));
    ent_store_ids ids;
    REQUIRE(!ent_store_find(game->db->store, vault_type(game->db, "Account"), "login", &key, &ids));
    REQUIRE(ids.count == (who->id != 0) && (!who->id || ids.items[0] == who->id));
    ent_entity *entity = who->id ? vault_load(game->db, who->id) : nullptr;
    REQUIRE(!entity || (number_of(entity, "gold") == who->gold &&
                        strcmp(text_of(entity, "login"), key.chars) == 0));
}

/* A save is captured, then perhaps written, then finished, with play between the steps. */
static void advance_save(table *game)
{
    if (!game->save) {
        REQUIRE(ent_store_capture(game->db->store, &game->save) == ENT_OK);
    } else if (!ent_save_is_written(game->save) && ent_random_chance(&game->random, 60)) {
        ent_save_write(game->save);
    } else {
        ent_status expected = ent_save_is_written(game->save) ? ENT_OK : ENT_ERR_STATE;
        if (ent_store_finish(game->db->store, game->save) != expected)
            ck_abort_msg("%s", ent_store_message(game->db->store));
        game->save = nullptr;
    }
}

static void act(table *game, player *who, player *other)
{
    vault *db = game->db;
    uint32_t action = ent_random_below(&game->random, 7), login = who->login;
    if (action == 0 && other->id) {
        write_login(game, who, other->login);
        write_login(game, other, login);
    } else if (action == 1) {
        ent_entity *entity = ent_world_find(db->game->world, who->id), *gone;
        REQUIRE(!ent_store_delete(db->store, who->id));
        REQUIRE(ent_store_load(db->store, nullptr, who->id, &gone) == ENT_ERR_NOT_FOUND);
        if (entity && ent_random_chance(&game->random, 60))
            REQUIRE(!ent_store_add(db->store, entity));
        else
            who->id = 0;
    } else if (action < 5) {
        ent_entity_destroy(ent_world_find(db->game->world, who->id));
    } else {
        set_number(vault_load(db, who->id), "gold", ++who->gold);
    }
}

START_TEST(random_play_with_failing_saves_matches_a_model)
{
    table game = {vault_start(schema), .random.state = (uint64_t)_i};
    for (uint32_t i = 0; i < PLAYERS; i++)
        game.players[i].login = i;
    for (int step = 1; step <= 4000; step++) {
        player *who = &game.players[ent_random_below(&game.random, PLAYERS)];
        player *other = &game.players[ent_random_below(&game.random, PLAYERS)];
        if (who->id)
            act(&game, who, other);
        else
            *who = (player){
                add_named(game.db, step % 2 ? "Account" : "Admin", login_of(&game, who->login))->id,
                0, who->login};
        check_player(&game, other);
        if (ent_random_chance(&game.random, 20))
            rig_play(game.db->game, 1);
        if (ent_random_chance(&game.random, 8))
            advance_save(&game);
        while (step % 500 == 0 && game.save)
            advance_save(&game);
        if (step % 500 == 0)
            vault_open(game.db, nullptr);
        for (uint32_t i = 0; step % 500 == 0 && i < PLAYERS; i++)
            check_player(&game, &game.players[i]);
    }
    vault_stop(game.db);
}
END_TEST

static const char with_pets[] =
    "@struct Item { id: u8, worn: u8 }\n"
    "@entity Hero { bag: list<Item> @persistent, old: str @persistent }\n"
    "@entity Pet { tag: u8 @persistent @unique }";

/* A migration that brings things back, then each kind of call. Returns how many failed. */
static int use_every_call(vault *db)
{
    int failures = 0;
    ent_entity *hero, *pet;
    ent_store_ids ids;
    UNTIL_OK(vault_try_open(db, with_pets));
    UNTIL_OK(ent_store_load(db->store, nullptr, 1, &hero));
    REQUIRE(strcmp(vault_get(db, hero, "bag"), "[{\"id\":1,\"worn\":2}]") == 0);
    set_text(hero, "old", "kept");
    ent_entity_destroy(hero);
    UNTIL_OK(ent_world_tick(db->game->world));
    UNTIL_OK(ent_store_load_by(db->store, vault_type(db, "Pet"), "tag", &(uint8_t){}, &pet));
    UNTIL_OK(ent_store_delete(db->store, pet->id));
    pet = rig_create(db->game, "Pet");
    UNTIL_OK(ent_store_add(db->store, pet));
    UNTIL_OK(ent_store_list(db->store, nullptr, &ids));
    REQUIRE(ids.count == 2 && ids.items[1] == pet->id);
    UNTIL_OK(ent_store_save(db->store));
    REQUIRE(strcmp(vault_sql(db, "SELECT old, tag FROM \"Hero\", \"Pet\""), "kept|0") == 0);
    return failures;
}

START_TEST(any_allocation_may_fail)
{
    vault *db = vault_start(with_pets);
    vault_set(vault_add(db, "Hero"), "bag", "[{\"id\":1,\"worn\":2}]");
    vault_add(db, "Pet");
    vault_open(db, "@struct Item { id: u8 }\n"
                   "@entity Hero { bag: list<Item> @persistent, n: u8 @persistent }");
    vault_close(db);
    char *backup = engine_create();
    engine_copy(db->location, backup);
    int failed_runs = 0;
    for (size_t call = 1; call <= db->book.calls + 1; call++) {
        engine_copy(backup, db->location);
        db->book = (ledger){.fail_at = call};
        failed_runs += use_every_call(db);
        db->book.fail_at = 0;
        vault_close(db);
    }
    ck_assert_int_gt(failed_runs, 50);
    engine_destroy(backup);
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("saving");
    tcase_add_test(tests, only_added_entities_and_persistent_fields_are_saved);
    tcase_add_test(tests, loading_marks_nothing_and_only_changed_columns_are_written);
    tcase_add_test(tests, a_client_gets_what_was_loaded);
    tcase_add_test(tests, destroying_unloads_with_the_last_changes_and_deleting_removes);
    tcase_add_test(tests, loads_and_searches_see_what_is_pending);
    tcase_add_test(tests, an_id_is_never_given_again);
    tcase_add_test(tests, each_process_counts_its_own_ids);
    tcase_add_test(tests, hooks_see_loaded_values_and_what_they_write_is_saved);
    tcase_add_test(tests, unique_values_change_hands_within_one_save);
    tcase_add_test(tests, a_clash_holds_back_the_unique_field_alone);
    tcase_add_test(tests, a_new_entity_that_clashes_is_saved_without_that_value);
    tcase_add_test(tests, a_position_is_saved_with_its_space);
    tcase_add_test(tests, a_field_that_becomes_the_position_gains_a_space);
    tcase_add_loop_test(tests, a_row_that_an_operator_refuses_or_deleted_blocks_no_other, 0, 2);
    tcase_add_test(tests, a_lock_or_a_full_disk_loses_nothing);
    tcase_add_test(tests, a_second_store_is_refused_until_the_first_closes);
    tcase_add_loop_test(tests, random_play_with_failing_saves_matches_a_model, 1, BY_ENGINE(5, 2));
    tcase_add_test(tests, any_allocation_may_fail);
    Suite *suite = suite_create("saving");
    suite_add_tcase(suite, tests);
    return suite;
}
