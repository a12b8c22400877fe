/* Kills a writer at random moments, which fall in opening, migrating, saving and checkpointing.
 * Save number N sets every value to a function of N, so one look tells whether a save is whole. */
#include "vault.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ACCOUNTS = 20
};

#define SCHEMA(name, was)                                                                \
    "@entity Account { " name ": u32 @persistent" was ", seat: u32 @persistent @unique," \
    "  diary: str @persistent }\n"                                                       \
    "@entity Ledger { round: u32 @persistent, token: ref @persistent }\n"                \
    "@entity Token { round: u32 @persistent }\n"

/* Each writer uses the schema that the one before did not, so it starts with a migration. */
static const char *const schemas[] = {SCHEMA("round", ""), SCHEMA("turn", " @was(round)")};
static const char *const round_fields[] = {"round", "turn"};

/* What the writer tells the test: the save that it has had confirmed, and its latest id. */
typedef struct receipt {
    uint64_t round;
    ent_id id;
} receipt;

static size_t diary_size(uint32_t round, ent_id id)
{
    return ((uint64_t)round * 7919u + id * 131u) % 9000;
}

static ent_id token_of(const ent_entity *ledger_entity)
{
    return *(const ent_id *)value_of(ledger_entity, "token");
}

static void play_round(vault *db, int version, uint32_t round)
{
    static char diary[9000];
    for (ent_id id = 1; id <= ACCOUNTS; id++) {
        ent_entity *account = vault_load(db, id);
        memset(diary, 'a' + (int)(round % 26), sizeof diary);
        REQUIRE(!ent_set(ent_edit_named(account, round_fields[version]), &round));
        REQUIRE(!ent_set(ent_edit_named(account, "seat"),
                         &(uint32_t){(round + (uint32_t)id) % ACCOUNTS}));
        diary[diary_size(round, id)] = 0;
        REQUIRE(!ent_set_text(ent_edit_named(account, "diary"), diary));
    }
    ent_entity *book = vault_load(db, ACCOUNTS + 1), *token = vault_add(db, "Token");
    REQUIRE(!token_of(book) || !ent_store_delete(db->store, token_of(book)));
    REQUIRE(!ent_set(ent_edit_named(token, "round"), &round));
    REQUIRE(!ent_set(ent_edit_named(book, "round"), &round));
    REQUIRE(!ent_set(ent_edit_named(book, "token"), &token->id));
    ent_entity_destroy(token);
}

[[noreturn]] static void write_for_ever(vault *db, int version, int out)
{
    receipt latest = {};
    REQUIRE(write(out, &latest, sizeof latest) == sizeof latest);
    ent_store_def def = vault_def(db, db->game->world);
    db->store = ent_store_open(&def, nullptr);
    REQUIRE(db->store);
    for (uint32_t round = (uint32_t)number_of(vault_load(db, ACCOUNTS + 1), "round") + 1;;
         round++) {
        play_round(db, version, round);
        latest.id = ent_world_next_id(db->game->world) - 1;
        REQUIRE(write(out, &latest, sizeof latest) == sizeof latest);
        REQUIRE(vault_save(db) == ENT_OK);
        latest.round = round;
        REQUIRE(write(out, &latest, sizeof latest) == sizeof latest);
    }
}

/* Lets the writer give `receipts` receipts, and run that much longer. Returns the last one. */
static receipt run_and_kill(vault *db, int version, uint32_t receipts, long nanoseconds)
{
    int ends[2], status;
    receipt latest = {};
    db->game = rig_start(schemas[version]);
    REQUIRE(pipe(ends) == 0);
    pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (!writer)
        write_for_ever(db, version, ends[1]);
    close(ends[1]);
    while (receipts--)
        REQUIRE(read(ends[0], &latest, sizeof latest) == sizeof latest);
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, nullptr);
    REQUIRE(kill(writer, SIGKILL) == 0 && waitpid(writer, &status, 0) == writer);
    REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    while (read(ends[0], &latest, sizeof latest) > 0)
        continue;
    close(ends[0]);
    return latest;
}

static uint32_t check_whole(vault *db, int version)
{
    ent_entity *book = vault_load(db, ACCOUNTS + 1);
    uint32_t round = (uint32_t)number_of(book, "round");
    for (ent_id id = 1; id <= ACCOUNTS; id++) {
        ent_entity *account = vault_load(db, id);
        const char *diary = text_of(account, "diary"), letter[] = {(char)('a' + round % 26), 0};
        REQUIRE(number_of(account, round_fields[version]) == round);
        REQUIRE(number_of(account, "seat") == (double)((round + id) % ACCOUNTS));
        REQUIRE(strspn(diary, letter) == diary_size(round, id) && !diary[diary_size(round, id)]);
    }
    ent_store_ids tokens;
    REQUIRE(!ent_store_list(db->store, vault_type(db, "Token"), &tokens));
    REQUIRE(tokens.count == 1 && tokens.items[0] == token_of(book));
    REQUIRE(number_of(vault_load(db, token_of(book)), "round") == round);
    return round;
}

START_TEST(every_reopening_shows_a_whole_save_no_older_than_the_last_confirmed)
{
    /* A server makes each step about ten times as slow. */
    const uint32_t kills = BY_ENGINE(200, 40), most_nanoseconds = BY_ENGINE(6000000, 60000000);
    ent_random random = {.state = 1};
    vault *db = vault_start(schemas[0]);
    db->lock_wait_ms = 100000; /* for the server to notice a death */
    for (int i = 0; i <= ACCOUNTS; i++)
        vault_add(db, i < ACCOUNTS ? "Account" : "Ledger");
    uint32_t round = 1;
    play_round(db, 0, round);
    for (uint32_t kill_count = 1; kill_count <= kills; kill_count++) {
        int version = (int)(kill_count % 2);
        vault_close(db);
        receipt last = run_and_kill(db, version, 1 + ent_random_below(&random, 5),
                                    ent_random_below(&random, most_nanoseconds));
        vault_open(db, nullptr);
        uint32_t least = last.round ? (uint32_t)last.round : round;
        round = check_whole(db, version);
        REQUIRE(round == least || round == least + 1);
        REQUIRE(ent_world_next_id(db->game->world) > last.id);
    }
    ck_assert_uint_gt(round, kills / 2);
    if (!engine_is_postgres)
        ck_assert_str_eq(vault_sql(db, "PRAGMA integrity_check"), "ok");
    vault_stop(db);
}
END_TEST

Suite *test_suite()
{
    TCase *tests = tcase_create("crash");
    tcase_set_timeout(tests, 600);
    tcase_add_test(tests, every_reopening_shows_a_whole_save_no_older_than_the_last_confirmed);
    Suite *suite = suite_create("crash");
    suite_add_tcase(suite, tests);
    return suite;
}
