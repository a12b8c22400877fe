/* entdef gen: writes a schema's code, and leaves alone each file that would not change. */
#include "commands/command.h"

#include "client/packed_schema.h"
#include "emit/c/c.h"
#include "emit/client/client.h"
#include "emit/script/script.h"
#include "support/files.h"
#include "support/system.h"

#include <string.h>

static const command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .is_required = true,
     .help = "write into DIR, making it if need be"},
    {.name = "name", .value = "NAME", .help = "name the files and start every C name with NAME"},
    {.name = "client", .help = "write only what a client may know"},
    {.name = "typescript", .help = "with --client, write NAME.ts in place of C"},
    {.name = "csharp", .help = "with --client, write NAME.cs in place of C"},
    {.name = "binary",
     .help = "with --client, write NAME.bin, for ent_client_create, in place of C"},
    {.name = "lua", .help = "also write NAME.d.lua, with annotations for Lua editors"},
    {.name = "python", .help = "also write NAME.pyi, a stub for Python editors and checkers"},
    {.name = "depfile",
     .value = "FILE",
     .help = "list the schema's files in FILE, for Make or Ninja"},
    {.name = "stamp",
     .value = "FILE",
     .help = "always touch FILE, and make it the depfile's target"},
    COMMAND_FORCE_OPTION,
    COMMAND_IMPORT_OPTION,
};

/* The files of a run, in the order that they are put in place. */
enum {
    HEADER,
    SOURCE,
    LUA,
    PYTHON,
    TYPESCRIPT,
    CSHARP,
    BINARY,
    DEPFILE,
    STAMP,
    OUTPUT_COUNT
};

/* Whether NAME.h can be a file's name, and stand in an #include. */
static bool is_usable_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("/\\\"", *at))
            return false;
    return *name && !strstr(name, "??");
}

static void warn_of_hiding(const invocation *call, const char *name)
{
    static const char *const headers[] = {"features", "math",   "stdbool", "stddef", "stdint",
                                          "stdio",    "stdlib", "string",  "time"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (strcmp(headers[i], name) != 0)
            continue;
        diagnostic *warning = diag_report(
            call->errors, DIAG_WARNING, (span){},
            "'%s.h' hides the C library's header if its directory is given to -I", name);
        diag_help(warning, "choose another name with --name");
    }
}

/* Escapes as gcc does, which both Make and Ninja read. A line break has no escape. */
static bool add_path(buffer *text, const char *path, diagnostics *errors)
{
    if (strpbrk(path, "\n\r")) {
        diag_error(errors, (span){}, "a depfile cannot name '%s', which holds a line break", path);
        return false;
    }
    size_t drive_size = system_drive_size(path);
    buffer_add_bytes(text, path, drive_size);
    path += drive_size;
    for (size_t backslashes = 0; *path; path++) {
        if (*path == ' ' || *path == '\t')
            buffer_repeat(text, '\\', backslashes + 1);
        else if (*path == '#' || *path == ':')
            buffer_add_char(text, '\\');
        else if (*path == '$')
            buffer_add_char(text, '$');
        backslashes = *path == '\\' ? backslashes + 1 : 0;
        buffer_add_char(text, *path);
    }
    return true;
}

/* Each source gets an empty rule too, so that Make goes on when an import has been deleted. */
static bool render_depfile(const model *schema, const char *const *paths, buffer *text,
                           diagnostics *errors)
{
    bool ok = true;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (!paths[i] || (paths[STAMP] ? i != STAMP : i == DEPFILE))
            continue;
        buffer_add(text, text->size ? " " : "");
        ok = ok && add_path(text, paths[i], errors);
    }
    buffer_add_char(text, ':');
    for (uint32_t i = 0; ok && i < schema->file_count; i++) {
        buffer_add(text, " \\\n  ");
        ok = add_path(text, schema->files[i]->path, errors);
    }
    buffer_add_char(text, '\n');
    for (uint32_t i = 0; ok && i < schema->file_count; i++) {
        add_path(text, schema->files[i]->path, errors);
        buffer_add(text, ":\n");
    }
    return ok;
}

/* Whether render_depfile could have written it. Ninja allows no comment there, and so no seal.
 * With -MD, a C compiler writes the rule of game.o to game.d too, and that is nobody's work. */
static bool is_depfile(const char *text)
{
    const char *input = strstr(text, ": \\\n  "), *rule = text + strcspn(text, "\n");
    if (strncmp(text + strcspn(text, ".\n"), ".o: ", 4) == 0)
        return !strstr(text, "\n\t");
    if (!input || input + strlen(": \\") != rule)
        return false;
    while (*rule && rule[-1] == '\\')
        rule += 1 + strcspn(rule + 1, "\n");
    for (input++; strncmp(input, " \\\n  ", 5) == 0;) {
        input += 5;
        size_t size = strcspn(input, "\n");
        size -= size > 2 && input[size - 1] == '\\' ? 2 : 0;
        if (!*rule || strncmp(rule + 1, input, size) != 0 || rule[1 + size] != ':')
            return false;
        input += size;
        rule += size + 2;
    }
    return strcmp(rule, "\n") == 0;
}

static bool is_packed_schema(const char *text)
{
    return strncmp(text, ENT_PACKED_SCHEMA_MARK, strlen(ENT_PACKED_SCHEMA_MARK)) == 0;
}

/* No banner of today may match these, or a file that had lost its seal would pass for an old one.
 */
static const file_kind kinds[OUTPUT_COUNT] = {
    [HEADER] = {"/* ", " */", ". Do not edit: change the schema instead. */\n", nullptr},
    [SOURCE] = {"/* ", " */", ". Do not edit: change the schema instead. */\n", nullptr},
    [LUA] = {"-- ", "", "-- Generated by entdef, for editors. Do not edit.\n", nullptr},
    [PYTHON] = {"# ", "", "# Generated by entdef, for editors and type checkers. Do not edit.\n",
                nullptr},
    [TYPESCRIPT] = {"// ", "", nullptr, nullptr},
    [CSHARP] = {"// ", "", nullptr, nullptr},
    [BINARY] = {.has_form = is_packed_schema},
    [DEPFILE] = {.has_form = is_depfile},
};

/* A path that is NULL was not asked for. */
static bool write_outputs(const invocation *call, const model *schema, const char *name,
                          const char *const *paths)
{
    buffer rules = {.memory = call->memory};
    if (paths[DEPFILE] && !render_depfile(schema, paths, &rules, call->errors))
        return false;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (paths[i] && !command_spares_schema(call, schema, paths[i]))
            return false;
    const tables *client = paths[HEADER] ? nullptr : tables_build(call->memory, schema, name, true);
    buffer binary = paths[BINARY] ? client_schema_bytes(client) : (buffer){};
    const char *texts[OUTPUT_COUNT] = {
        [LUA] = paths[LUA] ? lua_annotations(call->memory, schema, name) : nullptr,
        [PYTHON] = paths[PYTHON] ? python_stub(call->memory, schema) : nullptr,
        [TYPESCRIPT] = paths[TYPESCRIPT] ? typescript_client(client) : nullptr,
        [CSHARP] = paths[CSHARP] ? csharp_client(client) : nullptr,
        [BINARY] = binary.bytes,
        [DEPFILE] = rules.bytes,
    };
    file_draft *drafts[OUTPUT_COUNT] = {};
    size_t count = 0;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (!paths[i])
            continue;
        file_draft *draft = (i == STAMP ? draft_open_anew : draft_open)(call->memory, paths[i]);
        draft_guard(draft, &kinds[i], command_flag(call, "force"));
        if (texts[i])
            draft_add(draft, texts[i], i == BINARY ? binary.size : strlen(texts[i]));
        drafts[count++] = draft;
    }
    bool ok = (client || c_generate(schema, name, command_flag(call, "client"), call->errors,
                                    (c_output){drafts[HEADER], drafts[SOURCE]})) &&
              drafts_commit(drafts, count, call->errors);
    for (size_t i = 0; i < count; i++)
        draft_close(drafts[i]);
    return ok;
}

/* The first output whose path an earlier one has, or zero. */
static size_t find_repeated(const char *const *paths)
{
    for (size_t i = 1; i < OUTPUT_COUNT; i++)
        for (size_t earlier = 0; paths[i] && earlier < i; earlier++)
            if (paths[earlier] && strcmp(paths[earlier], paths[i]) == 0)
                return i;
    return 0;
}

static const char *output_path(const invocation *call, const char *name, const char *ending)
{
    const char *file = arena_format(call->memory, "%s%s", name, ending);
    return path_join(call->memory, command_value(call, "output"), file);
}

static int run(const invocation *call)
{
    const char *given = command_value(call, "name");
    if (given && !is_usable_name(given))
        return command_misused(call, "'--name' takes a name such as 'game', not '%s'", given);
    bool has_lua = command_flag(call, "lua"), has_python = command_flag(call, "python");
    if ((has_lua || has_python) && command_flag(call, "client"))
        return command_misused(call, "'--%s' describes a server, so it cannot go with '--client'",
                               has_lua ? "lua" : "python");
    static const char *const others[] = {"typescript", "csharp", "binary"};
    bool has_c = true;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        has_c &= !command_flag(call, others[i]);
        if (!has_c && !command_flag(call, "client"))
            return command_misused(call, "'--%s' is for clients, so it needs '--client'",
                                   others[i]);
    }
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (!schema)
        return COMMAND_FAILED;
    const char *name = given ? given : path_stem(call->memory, call->operands.items[0]);
    if (!is_usable_name(name))
        return command_misused(call, "C cannot include '%s.h'; choose a name with '--name'", name);
    if (has_c)
        warn_of_hiding(call, name);

    const char *paths[OUTPUT_COUNT] = {
        [HEADER] = has_c ? output_path(call, name, ".h") : nullptr,
        [SOURCE] = has_c ? output_path(call, name, ".c") : nullptr,
        [LUA] = has_lua ? output_path(call, name, ".d.lua") : nullptr,
        [PYTHON] = has_python ? output_path(call, name, ".pyi") : nullptr,
        [TYPESCRIPT] = command_flag(call, "typescript") ? output_path(call, name, ".ts") : nullptr,
        [CSHARP] = command_flag(call, "csharp") ? output_path(call, name, ".cs") : nullptr,
        [BINARY] = command_flag(call, "binary") ? output_path(call, name, ".bin") : nullptr,
        [DEPFILE] = command_value(call, "depfile"),
        [STAMP] = command_value(call, "stamp"),
    };
    size_t repeated = find_repeated(paths);
    if (repeated)
        return command_misused(call, "'%s' cannot be the %s: it is an output", paths[repeated],
                               repeated == STAMP ? "stamp" : "depfile");
    return write_outputs(call, schema, name, paths) ? COMMAND_OK : COMMAND_FAILED;
}

const command gen_command = {
    .name = "gen",
    .usage = "FILE... -o DIR [--name NAME] [--client] [--typescript] [--csharp] [--binary] "
             "[--lua] [--python] [--depfile FILE] "
             "[--stamp FILE] [--force] [-I DIR]",
    .summary = "write a schema's code, in C or for a client in TypeScript or C#",
    .details = "Writes DIR/NAME.h and DIR/NAME.c. NAME defaults to the first file's stem.\n"
               "A file that would not change is left alone, and a failed run changes nothing.\n"
               "A file that was written or edited by hand is replaced only with --force.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
