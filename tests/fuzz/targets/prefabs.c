/* The two files that prefabs come in: a sheet, and what a running server reloads. */
#include "compiling.h"

#include "base/table.h"
#include "base/wire.h"
#include "reload/prefab_file.h"
#include "sema/load.h"
#include "sheet/write.h"
#include "tables/tables.h"

#include <string.h>

#define SCHEMA                                                                                     \
    "@const HI = 'hi' @enum Mood { calm, wild } @struct Drop { n: u8 = 1, what: str }\n"           \
    "@variant Plan { idle, flee: vec2 } @component Life { hp: i32 @range(0, 5000) }\n"             \
    "@entity Monster { Life, name: str, speed: f32, big: i64, mood: Mood, flies: bool "            \
    "@all_clients,\n"                                                                              \
    "  loot: list<Drop, 4> @base, plan: Plan, title: optional<str<8>>, odds: map<str, f64>, key: " \
    "bytes }\n"

static const model *load_with_sheet(arena *memory, fuzz_bytes sheet, diagnostics *errors)
{
    static const char *const path = "main.def", text[] = SCHEMA "@import 'm.csv' as Monster";
    load_overlay files[] = {{path, text, strlen(text)},
                            {"m.csv", (const char *)sheet.data, sheet.size}};
    diag_init(errors, memory);
    return model_load(
        &(load_request){&path, 1, .overlays = files, COUNT_OF(files), .overlays_only = true},
        errors);
}

static bool run_sheet(arena *memory, fuzz_bytes input)
{
    diagnostics errors;
    const model *schema = load_with_sheet(memory, input, &errors);
    require_sound_diagnostics(&errors);
    if (!schema)
        return false;
    buffer prefabs = tables_prefab_file(memory, schema);
    for (int has_semicolons = 0; has_semicolons < 2; has_semicolons++) {
        buffer table = sheet_of_prefabs(memory, schema, schema->entities[0], has_semicolons);
        const model *again = load_with_sheet(memory, fuzz_buffer(&table), &errors);
        if (!again)
            FAIL("%s\n%s", errors.kept.items[0]->message, table.bytes);
        buffer same = tables_prefab_file(memory, again);
        REQUIRE_SAME(fuzz_buffer(&prefabs), fuzz_buffer(&same));
    }
    return true;
}

static const char *const sheets[] = {
    "prefab,parent,hp,name,speed,flies,loot\nWolf,,40,Wolf,1.5,TRUE,\"[Drop(2, \"\"a\"\")]\"\n",
    "prefab,parent,hp,name,loot\nWolf\nCub,Wolf,\"1,000\",HI,[]\n",
    "Monsters\r\n\r\n;Name;Life.HP;Speed;Mood;Big\r\n;Bat;3;0,25;wild;1.234.567\r\n",
    "id\tplan\ttitle\todds\tkey\t##\t# x\nA\tflee((1, 2))\tnone\t{'a': 1e3}\t'\\xff'\tdoc\tnote\n",
    "p,name,(priority),(was),(hidden),(id)\nA,=1+2,30,\"B, C\",,7\n",
};

static void seed_sheets(fuzz_seeds *seeds)
{
    for (size_t i = 0; i < COUNT_OF(sheets); i++)
        fuzz_add_seed(seeds, fuzz_text(sheets[i]));
}

const fuzz_target sheet_target = {"sheet", run_sheet, seed_sheets};

static void require_valid(const ent_entity *entity)
{
    for (uint32_t bit = 0; bit < entity->type->layout->property_count; bit++) {
        ent_cursor at = ent_edit((ent_entity *)entity, bit);
        REQUIRE_OK(ent_set(at, at.value));
    }
}

/* The input has no hash at its end, since a fuzzer would never find one. */
static bool run_prefabs(arena *memory, fuzz_bytes input)
{
    static arena lasting;
    static const ent_schema *schema;
    if (!schema)
        schema =
            &tables_build(&lasting, require_model(&lasting, fuzz_text(SCHEMA)), "", false)->schema;
    uint8_t *file = arena_alloc(memory, input.size + ENT_PREFAB_HASH_BYTES, 1);
    memcpy(file, input.data, input.size);
    ent_store_le(file + input.size, ent_fnv1a(file, input.size), ENT_PREFAB_HASH_BYTES);
    ent_world *world = ent_world_create(&(ent_world_def){.schema = schema});
    ent_entity *monster = ent_entity_create(world, schema->types[0]);
    REQUIRE_OK(ent_world_tick(world));
    ent_reload_report report;
    ent_reload_def def = {ent_bytes_of(file, input.size + ENT_PREFAB_HASH_BYTES), schema->types, 1};
    ent_status status = ent_world_reload(world, &def, &report);
    size_t changes;
    ent_world_changes(world, &changes);
    REQUIRE(!status == !*report.message && (!status || (!changes && !ent_world_type_at(world, 1))));
    require_valid(monster);
    const ent_entity_type *type;
    for (size_t i = 0; (type = ent_world_type_at(world, i)); i++)
        require_valid(ent_entity_create(world, type));
    REQUIRE(ent_world_reload(world, &def, &report) == status && !report.changed_defaults);
    ent_world_destroy(world);
    return !status;
}

static void seed_prefabs(fuzz_seeds *seeds)
{
    for (size_t i = 0; i < COUNT_OF(sheets); i++) {
        diagnostics errors;
        const model *schema = load_with_sheet(seeds->memory, fuzz_text(sheets[i]), &errors);
        REQUIRE(schema);
        buffer file = tables_prefab_file(seeds->memory, schema);
        fuzz_add_seed(seeds,
                      (fuzz_bytes){(const uint8_t *)file.bytes, file.size - ENT_PREFAB_HASH_BYTES});
    }
}

const fuzz_target prefabs_target = {"prefabs", run_prefabs, seed_prefabs};
