/* One base of chaos_test.py: chaos_base LOCATION PROCESS RUN. It logs accounts in and out at
 * random, moves gold between them, and prints what it does. Run zero makes the accounts.
 *
 * Each login writes its name into the account's history. Loads and saves are on two threads. */
#include "bank.h"

#include <entdef/postgres.h>

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ACCOUNTS = 1000,
    FIRST_GOLD = 100,
    LEASE_MS = 700,
    MOST_LOADED = 150,
    FENCED = 3 /* the exit status once another has taken its entities */
};

static struct {
    ent_world *world;
    ent_store *store;
    unsigned run, seed, login_count;
    bank_account *loaded[ACCOUNTS];
    uint32_t loaded_count;
    ent_save *save;
    ent_load *load;
    pthread_t writer, reader;
} base;

static volatile sig_atomic_t is_told_to_stop;

static void stop(int number)
{
    is_told_to_stop = number;
}

static void require(ent_status status)
{
    if (!status || status == ENT_ERR_IO)
        return;
    fprintf(status == ENT_ERR_STATE ? stdout : stderr, "failed %s\n",
            ent_store_message(base.store));
    fflush(stdout);
    _Exit(status == ENT_ERR_STATE ? FENCED : 1);
}

static uint32_t roll(uint32_t sides)
{
    return (uint32_t)rand_r(&base.seed) % sides;
}

static void log_in(void *context, const ent_load_result *result)
{
    (void)context;
    if (is_told_to_stop)
        return;
    if (result->status == ENT_ERR_ELSEWHERE)
        printf("elsewhere %d\n", result->process);
    else
        require(result->status);
    if (result->status || ent_entity_user(result->entity))
        return;
    char name[32];
    snprintf(name, sizeof name, "%u.%u", base.run, ++base.login_count);
    bank_account *account = base.loaded[base.loaded_count++] = bank_account_from(result->entity);
    assert(account);
    ent_entity_set_user(result->entity, &base);
    require(bank_account_push_history(account, name));
    printf("in %" PRIu32 " %s\n", bank_account_get_number(account), name);
}

static void play()
{
    for (int i = 0; i < 4 && base.loaded_count + ent_store_requested(base.store) < MOST_LOADED; i++)
        require(ent_store_request(
            base.store, &(ent_load_request){&bank_account_entity_type, 0, "number",
                                            &(uint32_t){roll(ACCOUNTS)}, .on_done = log_in}));
    for (int i = 0; i < 2 && base.loaded_count > 1; i++) {
        uint32_t index = roll(base.loaded_count);
        bank_account *giver = base.loaded[index], *taker = base.loaded[roll(base.loaded_count)];
        uint32_t gift = roll(bank_account_get_gold(giver) + 1);
        bank_account_set_gold(giver, bank_account_get_gold(giver) - gift);
        bank_account_set_gold(taker, bank_account_get_gold(taker) + gift);
        if (roll(MOST_LOADED) > base.loaded_count)
            continue;
        printf("out %" PRIu32 "\n", bank_account_get_number(giver));
        require(bank_account_destroy(giver));
        base.loaded[index] = base.loaded[--base.loaded_count];
    }
}

static void *write_save(void *save)
{
    ent_save_write(save);
    return nullptr;
}

static void *read_load(void *load)
{
    ent_load_read(load);
    return nullptr;
}

static void advance_save()
{
    if (base.save && ent_save_is_written(base.save)) {
        pthread_join(base.writer, nullptr);
        ent_status status = ent_store_finish(base.store, base.save);
        require(status);
        if (!status)
            puts("confirmed");
        base.save = nullptr;
    } else if (!base.save && !is_told_to_stop && !roll(4)) {
        require(ent_store_capture(base.store, &base.save));
        puts("captured");
        require(pthread_create(&base.writer, nullptr, write_save, base.save) ? ENT_ERR_MEMORY
                                                                             : ENT_OK);
    }
}

static void advance_load()
{
    if (base.load && ent_load_is_read(base.load)) {
        pthread_join(base.reader, nullptr);
        require(ent_store_finish_load(base.store, base.load));
        base.load = nullptr;
    } else if (!base.load && !is_told_to_stop && !roll(8)) {
        require(ent_store_load_requested(base.store));
    } else if (!base.load && !is_told_to_stop) {
        require(ent_store_begin_load(base.store, &base.load));
        require(pthread_create(&base.reader, nullptr, read_load, base.load) ? ENT_ERR_MEMORY
                                                                            : ENT_OK);
    }
}

/* The time is read first, so the lease held at least until then. */
static void run()
{
    while (!is_told_to_stop || base.save || base.load) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (ent_world_tick(base.world) == ENT_OK) {
            printf("tick %" PRId64 "\n", (int64_t)now.tv_sec * 1000000000 + now.tv_nsec);
            play();
        }
        advance_load();
        advance_save();
        fflush(stdout);
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, nullptr);
    }
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    ent_store_error error;
    signal(SIGTERM, stop);
    base.seed = base.run = (unsigned)strtoul(words[3], nullptr, 10);
    base.world = ent_world_create(&(ent_world_def){
        .schema = &bank_schema, .process = (uint16_t)strtoul(words[2], nullptr, 10)});
    ent_store_def def = {base.world, words[1], ent_store_postgres(), .lock_wait_ms = 200,
                         .lease_ms = LEASE_MS};
    while (!(base.store = ent_store_open(&def, &error))) {
        printf("refused %s\n", error.message);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, nullptr);
    }
    for (uint32_t number = 0; !base.run && number < ACCOUNTS; number++) {
        bank_account *account = bank_account_create(base.world);
        bank_account_set_number(account, number);
        bank_account_set_gold(account, FIRST_GOLD);
        require(ent_store_add(base.store, bank_account_entity(account)));
    }
    if (base.run)
        run();
    ent_status status = ent_store_close(base.store);
    ent_world_destroy(base.world);
    return status == ENT_ERR_STATE ? FENCED : status != ENT_OK && status != ENT_ERR_IO;
}
