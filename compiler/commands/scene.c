/* `entdef scene`: loads a scene into a world on tables built in memory, and saves it again. */
#include "commands/command.h"

#include "support/files.h"
#include "tables/tables.h"

#include <entdef/scene.h>

typedef struct reporter {
    diagnostics *errors;
    const source *file;
} reporter;

static void report(void *context, const ent_json_error *entry)
{
    const reporter *to = context;
    span where = {};
    if (entry->line)
        where = (span){to->file, entry->offset, entry->offset + entry->length};
    diagnostic *made = diag_report(to->errors, entry->status ? DIAG_ERROR : DIAG_NOTE, where,
                                   "%s%s%s", entry->path, *entry->path ? ": " : "", entry->message);
    if (*entry->suggestion)
        diag_help(made, "%s", entry->suggestion);
}

static const source *read_scene(const invocation *call, const char *path)
{
    buffer bytes = {.memory = call->memory};
    int fault = file_read(path, SOURCE_MAX_BYTES, &bytes);
    if (!file_was_read(path, SOURCE_MAX_BYTES, fault, call->errors))
        return nullptr;
    return source_create(call->memory, path, buffer_text(&bytes), bytes.size);
}

static ent_status normalize(const invocation *call, ent_scene *scene, reporter *to)
{
    ent_status status = ent_scene_load(scene, to->file->text, to->file->size, nullptr);
    if (status)
        return status;
    ent_json_text text = {};
    ent_json_error error;
    uint32_t flags = command_flag(call, "omit-defaults") ? ENT_SCENE_OMIT_DEFAULTS : 0;
    status = ent_scene_save(scene, flags, &text, &error);
    if (status)
        report(to, &error);
    else
        fwrite(text.chars, 1, text.size, call->out);
    ent_json_text_fini(&text);
    return status;
}

static int run(const invocation *call)
{
    size_t schema_files = call->operands.count - 1;
    const model *schema = command_load(call, call->operands.items, schema_files);
    reporter to = {call->errors, read_scene(call, call->operands.items[schema_files])};
    if (!schema || !to.file)
        return COMMAND_FAILED;
    const tables *built = tables_build(call->memory, schema, "scene", false);
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &built->schema});
    ent_scene *scene =
        ent_scene_create(&(ent_scene_def){.world = world, .on_report = report, .context = &to});
    if (!scene)
        diag_error(call->errors, (span){}, "out of memory, or more than %d components and variants",
                   ENT_MAX_ENTITY_TYPES);
    bool is_printed = scene && normalize(call, scene, &to) == ENT_OK;
    ent_scene_destroy(scene);
    ent_world_destroy(world);
    return is_printed ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {
    {.name = "omit-defaults", .help = "print no property that has its default"},
    COMMAND_IMPORT_OPTION,
};

const command scene_command = {
    .name = "scene",
    .usage = "SCHEMA... SCENE.json [--omit-defaults] [-I DIR]",
    .summary = "check a scene, and print it in normal form",
    .details =
        "The same records are printed in order of path, with every value. A ref to a path that\n"
        "no record defines is a note on standard error.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};
