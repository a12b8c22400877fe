/* Scenes and JSON. The input is texts with a form feed between them. One that starts with `{` is
 * read into an entity, and any other is loaded into the scene, on top of those before it. */
#include "game.h"
#include "round_trip.h"

#include "support/text.h"

#include <entdef/random.h>
#include <entdef/scene.h>

#define MOST_TEXTS 4

typedef struct level {
    ent_world *world;
    ent_scene *scene;
} level;

static void require_readable(void *context, const ent_json_error *error)
{
    const size_t *size = context;
    char line[1024];
    int length = ent_json_error_format(error, "level.json", "error", line, sizeof line);
    REQUIRE(*error->message && length > 0 && utf8_is_valid(line, strlen(line)));
    REQUIRE(!size || error->offset + error->length <= 2 * *size); /* UTF-16 grows by half */
}

static level level_create(budget *account)
{
    level self = {.world = game_world(game_of(false)->server, account)};
    self.scene = ent_scene_create(&(ent_scene_def){.world = self.world,
                                                   .allocator = budget_allocator(account),
                                                   .on_report = require_readable});
    REQUIRE(self.scene);
    return self;
}

static void level_destroy(level self)
{
    ent_scene_destroy(self.scene);
    ent_world_destroy(self.world);
}

static fuzz_bytes save(arena *memory, level self, uint32_t flags)
{
    ent_json_text text = {};
    ent_json_error error;
    if (ent_scene_save(self.scene, flags, &text, &error) != ENT_OK)
        FAIL("%s: %s", error.path, error.message);
    fuzz_bytes saved = fuzz_copy(memory, text.chars, text.size);
    ent_json_text_fini(&text);
    return saved;
}

static void require_normal_form(arena *memory, level self, uint32_t flags)
{
    fuzz_bytes saved = save(memory, self, flags);
    budget account = budget_for(saved);
    level again = level_create(&account);
    ent_json_error error;
    if (ent_scene_load(again.scene, (const char *)saved.data, saved.size, &error) != ENT_OK)
        FAIL("%s: %s", error.path, error.message);
    REQUIRE_SAME(save(memory, again, 0), save(memory, self, 0));
    level_destroy(again);
}

static bool load(arena *memory, level self, fuzz_bytes text)
{
    fuzz_bytes before = save(memory, self, 0), entities = snapshot_of(memory, self.world);
    ent_id next_id = ent_world_next_id(self.world);
    ent_json_error error;
    if (ent_scene_load(self.scene, (const char *)text.data, text.size, &error) == ENT_OK) {
        require_normal_form(memory, self, text.size & ENT_SCENE_OMIT_DEFAULTS);
        return true;
    }
    require_readable(&text.size, &error);
    REQUIRE_SAME(save(memory, self, 0), before);
    REQUIRE_SAME(snapshot_of(memory, self.world), entities);
    REQUIRE(ent_world_next_id(self.world) == next_id);
    return false;
}

static bool read_entity(arena *memory, budget *account, const char *type, fuzz_bytes text)
{
    const ent_schema *schema = game_of(false)->server;
    ent_world *world = game_world(schema, account);
    ent_entity *entity = ent_entity_create(world, ent_schema_find_type(schema, type));
    fuzz_bytes before = snapshot_of(memory, world);
    ent_json_options options = {.allocator = budget_allocator(account),
                                .keep_omitted = text.size & 1};
    ent_json_error error;
    ent_status status =
        ent_json_read_entity(entity, (const char *)text.data, text.size, &options, &error);
    if (status) {
        require_readable(&text.size, &error);
        REQUIRE_SAME(snapshot_of(memory, world), before);
    } else {
        require_valid_entity(memory, entity);
    }
    ent_world_destroy(world);
    return !status;
}

static bool run(arena *memory, fuzz_bytes input)
{
    budget account = budget_for(input);
    level self = level_create(&account);
    bool is_accepted = true;
    for (int i = 0; i < MOST_TEXTS && input.size; i++) {
        fuzz_bytes text = fuzz_take_until(&input, "\f");
        text = fuzz_copy(memory, text.data, text.size);
        if (text.size && *text.data == '{')
            is_accepted &= read_entity(memory, &account, "Hero", text) ||
                           read_entity(memory, &account, "Crate", text);
        else
            is_accepted &= load(memory, self, text);
    }
    level_destroy(self);
    REQUIRE(account.bytes == 0);
    return is_accepted;
}

static void add_entities(fuzz_seeds *seeds)
{
    ent_world *world = ent_world_create(&(ent_world_def){.schema = game_of(false)->server});
    REQUIRE_OK(ent_random_populate(&(ent_random){.state = 1}, world, 40, 20));
    ent_json_text text = {};
    for (ent_entity *each = nullptr; (each = ent_world_next(world, nullptr, each)) != nullptr;) {
        REQUIRE_OK(ent_json_write_entity(each, &(ent_json_options){.omit_defaults = true}, &text));
        fuzz_add_seed(seeds, fuzz_text(text.chars));
    }
    ent_json_text_fini(&text);
    ent_world_destroy(world);
}

#define RECORD(path, type, values) \
    "{\"entity\":\"" path "\",\"type\":\"" type "\",\"serialized\":{" values "}}"

static void seed(fuzz_seeds *seeds)
{
    static const char *const scenes[] = {
        "[" RECORD("/a/b", "giant", "\"name\":\"\\u00e9\\ud83d\\ude00\",\"Health.hp\":1e2") "]",
        "[" RECORD("/a", "hero", "\"left\":{\"model\":1}") "," RECORD("/a", "life", "\"hp\":5") "]",
        "[" RECORD("/c", "crate", "\"Link\":{\"hero\":\"/h\",\"to\":\"/x/y\"}") "," //
        RECORD("/h", "hero", "") "]\f[" RECORD("/x/y", "crate", "\"serial\":7") "]",
        "[" RECORD("/l", "light",
                   "\"cut\":3,\"owner\":\"/l\",\"spot\":0,\"beam\":0") "]\f" //
                                                                       "[" RECORD(
                                                                           "/l", "light",
                                                                           "\"data\":\"AQI="
                                                                           "\"") "," RECORD("/l/",
                                                                                            "hand",
                                                                                            "") "]",
        "[" RECORD("/", "link", "\"hero\":\"/h\"") "]\f[" RECORD(
            "/h", "champion", "") "]\f" //
                                  "[" RECORD("/h", "bag",
                                             "\"marks\":{\"7\":{\"off\":0}},\"gems\":[{}]") "]",
        "{\"basis\":[[1,2,3],[4,5,6],[7,\"nan:0xffc00000\",\"-inf\"]]}",
    };
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        fuzz_add_seed(seeds, fuzz_text(scenes[i]));
    static const char utf16[] = "\xff\xfe[\0 \0]\0";
    fuzz_add_seed(seeds, (fuzz_bytes){(const uint8_t *)utf16, sizeof utf16 - 1});
    add_entities(seeds);
}

const fuzz_target scene_target = {"scene", run, seed};
