/* The test host: see host.h. */
#include "host.h"

#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

script_host host;

static void append(char *chars, size_t size, const char *first, const char *second)
{
    size_t used = strlen(chars);
    snprintf(chars + used, size - used, "%s%s", first, second);
}

#define APPEND(array, first, second) append(array, sizeof(array), first, second)

static void note_error(void *context, const ent_script_error *error)
{
    ck_assert_ptr_eq(context, &host);
    APPEND(host.errors, error->entity ? error->entity->type->name : "nobody", " ");
    APPEND(host.errors, error->occasion, ": ");
    APPEND(host.errors, error->message, "\n");
}

static bool hear_call(const void *table, const ent_call *call)
{
    APPEND(host.heard, table, call->method->name);
    APPEND(host.heard, " ", "");
    return true;
}

static void hear_timer(void *context, ent_entity *entity, uint32_t tag, uint64_t data)
{
    (void)context, (void)entity;
    char words[64];
    snprintf(words, sizeof words, "timer:%u:%u", (unsigned)tag, (unsigned)data);
    APPEND(host.heard, words, " ");
}

void host_start()
{
    arena memory = {};
    buffer text = {.memory = &memory};
    ck_assert_int_eq(file_read("menagerie.def", 1 << 20, &text), 0);
    host.rig = rig_start(arena_copy(&memory, text.bytes, text.size));
    arena_fini(&memory);
    ck_assert_ok(
        ent_world_add_handler(host.rig->world, &(ent_handler){.run = hear_call, .table = "C:"}));
    ck_assert_ok(ent_world_add_hooks(host.rig->world, &(ent_hooks){.on_timer = hear_timer}));
}

static void close_store(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    ent_store *store = host.store;
    host.store = nullptr;
    ck_assert_ok(ent_store_close(store));
    ck_assert(!unlink(arena_format(&host.rig->memory, "%s/game.db", host.folder)) &&
              !unlink(arena_format(&host.rig->memory, "%s/game.db-lock", host.folder)) &&
              !rmdir(host.folder));
}

void host_stop()
{
    if (host.store)
        close_store(nullptr, 0);
    if (host.rig)
        rig_stop(host.rig);
    host.rig = nullptr;
    ck_assert_str_eq(host.errors, "");
}

ent_script_def host_def()
{
    return (ent_script_def){host.rig->world, "menagerie", note_error, &host};
}

bool host_grants()
{
    bool refuses = host.fail_from && ++host.calls - host.fail_from < 2;
    host.has_refused |= refuses;
    return !refuses;
}

/* ---- Commands. Each may write to host.answer. ---- */

static void tick(ent_entity *entity, long count)
{
    (void)entity;
    rig_play(host.rig, count ? (int)count : 1);
}

static void list_dirty(ent_entity *entity, long number)
{
    (void)number;
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (ent_is_dirty(entity, bit))
            APPEND(host.answer, *host.answer ? " " : "", layout->properties[bit].name);
    }
}

static void encode(ent_entity *entity, long number)
{
    (void)number;
    APPEND(host.answer, rig_hex(host.rig, rig_snapshot(host.rig, entity, ENT_AUDIENCE_ALL)), "");
}

/* What C sees at the offsets. */
static void peek(ent_entity *entity, long number)
{
    (void)number;
    if (ent_layout_find_property(entity->type->layout, "Health.hp"))
        snprintf(host.answer, sizeof host.answer, "%g", number_of(entity, "Health.hp"));
    else
        snprintf(host.answer, sizeof host.answer, "%lld %llu %g %s",
                 (long long)*(const int64_t *)value_of(entity, "d"),
                 (unsigned long long)*(const uint64_t *)value_of(entity, "h"),
                 number_of(entity, "mood"), text_of(entity, "name"));
}

static void take_errors(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    APPEND(host.answer, host.errors, "");
    *host.errors = 0;
}

static void take_heard(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    APPEND(host.answer, host.heard, "");
    *host.heard = 0;
}

static void connect_owner(ent_entity *entity, long number)
{
    (void)number;
    host.peer = rig_join(host.rig, (ent_witness_def){.radius = 100});
    ent_witness_set_owned(host.peer->witness, entity);
    ck_assert_ok(ent_replica_add_handler(host.peer->replica,
                                         &(ent_handler){.run = hear_call, .table = "client:"}));
    rig_play(host.rig, 2);
}

static void peek_at_client(ent_entity *entity, long number)
{
    peek(client_copy(host.peer, entity), number);
}

static void heal_from_client(ent_entity *entity, long amount)
{
    const ent_entity *copy = client_copy(host.peer, entity);
    uint32_t method = ent_layout_find_method(copy->type->layout, "Health.heal", ENT_SIDE_CELL);
    ck_assert_ok(ent_entity_call(copy, method, ENT_REACH_ONE,
                                 (const void *[]){&(uint16_t){(uint16_t)amount}}));
}

static void hail_from_client(ent_entity *entity, long number)
{
    (void)number;
    const ent_entity *copy = client_copy(host.peer, entity);
    uint32_t method = ent_layout_find_method(copy->type->layout, "hail", ENT_SIDE_CELL);
    ck_assert_ok(ent_entity_call(copy, method, ENT_REACH_ONE, nullptr));
}

/* The fields that the client holds, after a tick; or "unseen". */
static void list_held(ent_entity *entity, long number)
{
    (void)number;
    rig_play(host.rig, 1);
    const ent_entity *copy = client_copy(host.peer, entity);
    APPEND(host.answer, copy ? "" : "unseen", "");
    for (uint32_t alias = 0; copy && alias < copy->type->layout->property_count; alias++) {
        if (ent_replica_holds(host.peer->replica, copy, alias))
            APPEND(host.answer, *host.answer ? " " : "",
                   copy->type->layout->properties[alias].name);
    }
}

/* The flags of ent_has_body: 7 makes a ghost, and 1 a cell without its base. */
static void send_bodies_away(ent_entity *entity, long sides)
{
    entity->flags = (uint8_t)((entity->flags & ~7) | sides);
}

static void restore_as_rock(ent_entity *entity, long id)
{
    const ent_entity_type *type = ent_schema_find_type(host.rig->schema, "Rock");
    ck_assert_ok(ent_entity_restore(host.rig->world, type, (ent_id)id, &entity));
}

static void restore_as_knight(ent_entity *entity, long id)
{
    const ent_entity_type *type = ent_schema_find_type(host.rig->schema, "Knight");
    ck_assert_ok(ent_entity_restore(host.rig->world, type, (ent_id)id, &entity));
}

static void open_store(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    snprintf(host.folder, sizeof host.folder, "/tmp/entdef-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(host.folder));
    host.store = ent_store_open(
        &(ent_store_def){host.rig->world,
                         .location = arena_format(&host.rig->memory, "%s/game.db", host.folder)},
        nullptr);
    ck_assert_ptr_nonnull(host.store);
}

static void save_and_load(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    rig_play(host.rig, 1);
    ck_assert_ok(ent_store_save(host.store));
    ck_assert_ok(ent_store_load_requested(host.store));
}

static void end_world(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    host_stop();
}

static void close_module(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    language_close();
}

static void open_module(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    ent_script_def def = host_def();
    APPEND(host.answer, ent_status_text(language_open(&def)), "");
}

/* The nth allocation from now fails: the world's, or if it is negative the interpreter's. With zero
 * none does, and the answer says whether one did. */
static void fail_allocation(ent_entity *entity, long nth)
{
    (void)entity;
    ledger *book = &host.rig->book;
    bool has_failed = host.has_refused || (book->fail_at && book->calls >= book->fail_at);
    APPEND(host.answer, has_failed ? "failed" : "", "");
    book->fail_at = nth > 0 ? book->calls + (size_t)nth : 0;
    host.fail_from = nth < 0 ? (size_t)-nth : 0;
    host.calls = 0;
    host.has_refused = false;
}

static void count_blocks(ent_entity *entity, long number)
{
    (void)entity, (void)number;
    snprintf(host.answer, sizeof host.answer, "%td", host.blocks);
}

const char *host_command(const char *command, ent_entity *entity, long number)
{
    static const struct {
        const char *name;
        void (*run)(ent_entity *entity, long number);
    } commands[] = {
        {"tick", tick},
        {"dirty", list_dirty},
        {"encode", encode},
        {"peek", peek},
        {"errors", take_errors},
        {"heard", take_heard},
        {"connect", connect_owner},
        {"peek_at_client", peek_at_client},
        {"heal_from_client", heal_from_client},
        {"hail_from_client", hail_from_client},
        {"held", list_held},
        {"away", send_bodies_away},
        {"restore_as_rock", restore_as_rock},
        {"restore_as_knight", restore_as_knight},
        {"open_store", open_store},
        {"save_and_load", save_and_load},
        {"close_store", close_store},
        {"end_world", end_world},
        {"close", close_module},
        {"open", open_module},
        {"fail", fail_allocation},
        {"blocks", count_blocks},
    };
    size_t i = 0;
    while (i < COUNT_OF(commands) && strcmp(commands[i].name, command) != 0)
        i++;
    if (i == COUNT_OF(commands))
        abort();
    *host.answer = 0;
    commands[i].run(entity, number);
    return host.answer;
}

/* ---- Cases ---- */

static char case_names[64][80];

const char *host_case(int index)
{
    return case_names[index];
}

Suite *host_suite(const char *path, const char *prefix, const TTest *test)
{
    Suite *suite = suite_create(path);
    FILE *file = fopen(path, "r");
    int count = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        if (count == COUNT_OF(case_names) ||
            sscanf(line + strlen(prefix), "%79[a-z0-9_]", case_names[count]) != 1)
            abort();
        TCase *one = tcase_create(case_names[count]);
        tcase_add_loop_test(one, test, count, count + 1);
        suite_add_tcase(suite, one);
        count++;
    }
    if (!count)
        abort();
    fclose(file);
    return suite;
}
