/* Finds and parses a schema's files. Each is read once, however often and by whatever path it is
 * named, so files may import each other. */
#include "sema/load.h"

#include "sema/checker.h"
#include "sema/imports.h"
#include "sheet/sheet.h"
#include "support/files.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

/* A sheet is parsed last, since its headings are found by the names of the schema's fields. */
typedef struct waiting_sheet {
    syntax_file *file;
    syntax_name entity;
} waiting_sheet;

typedef struct loader {
    const load_request *request;
    arena *memory;
    diagnostics *errors;
    map overlays; /* both by identity */
    map seen;
    load_trees files;
    VEC(waiting_sheet) sheets;
    arena nodes; /* of the syntax trees, which the model does not need */
    syntax_totals totals;
    bool lacks_files;
} loader;

static void load_file(loader *state, const char *path, span import, unsigned depth);

static const char *identity_of(const loader *state, const char *path)
{
    return state->request->overlays_only ? path : path_identity(state->memory, path);
}

static bool exists(const loader *state, const char *path)
{
    return map_get(&state->overlays, identity_of(state, path)) ||
           (!state->request->overlays_only && path_resolve(state->memory, path));
}

static const char *find_import(const loader *state, const char *beside, const char *name)
{
    const char *path = path_join(state->memory, beside, name);
    for (size_t i = 0; !exists(state, path); i++) {
        if (i == state->request->import_directory_count)
            return nullptr;
        path = path_join(state->memory, state->request->import_directories[i], name);
    }
    return path;
}

const char *load_find_import(const load_request *request, arena *memory, const char *importer,
                             const char *name)
{
    loader state = {request, memory, .overlays.memory = memory};
    return find_import(&state, path_directory(memory, importer), name);
}

/* The path that an import means, or NULL after an error. */
static const char *resolve_import(loader *state, const syntax_value *name)
{
    const char *beside = path_directory(state->memory, name->where.file->path);
    bool is_name = name->size && strlen(name->text) == name->size;
    const char *path = is_name ? find_import(state, beside, name->text) : nullptr;
    if (path)
        return path;
    state->lacks_files = true;
    bool has_plain_quotes = strchr("\"'", name->where.file->text[name->where.start]);
    if (is_name)
        report_missing_import(state->request, beside, name, state->errors);
    else if (has_plain_quotes)
        diag_error(state->errors, name->where, "this is not a file name");
    return nullptr;
}

static const source *read_source(loader *state, const char *path, const char *identity, span import)
{
    const load_overlay *overlay = map_get(&state->overlays, identity);
    if (overlay && overlay->size <= SOURCE_MAX_BYTES)
        return source_create(state->memory, path, overlay->bytes, overlay->size);
    arena scratch = {};
    buffer bytes = {.memory = &scratch};
    int fault = overlay                         ? EFBIG
                : state->request->overlays_only ? ENOENT
                                                : file_read(path, SOURCE_MAX_BYTES, &bytes);
    const source *file =
        fault ? nullptr : source_create(state->memory, path, buffer_text(&bytes), bytes.size);
    arena_fini(&scratch);
    if (fault == EFBIG)
        diag_error(state->errors, import, "'%s' is larger than the limit of %zu MiB for a file",
                   path, SOURCE_MAX_BYTES >> 20);
    else if (fault == EISDIR)
        diag_help(diag_error(state->errors, import, "'%s' is a directory, not a schema", path),
                  "name the .def files in it; for XML definitions, use 'entdef import'");
    else if (fault)
        diag_error(state->errors, import, "cannot read '%s': %s", path, strerror(fault));
    return file;
}

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static arena *nodes_of(loader *state)
{
    return state->request->trees ? state->memory : &state->nodes;
}

static void load_sheet(loader *state, const char *path, const syntax_declaration *import)
{
    const char *identity = identity_of(state, path);
    span where = import->value->where;
    const source *text = nullptr;
    if (has_ending(path, ".def"))
        diag_help(diag_error(state->errors, import->parent.where,
                             "only a sheet is imported 'as' an entity"),
                  "write @import \"%s\" alone: all files share one namespace", import->value->text);
    else if (map_add(&state->seen, identity, path))
        diag_error(state->errors, where, "'%s' is imported already", path);
    else
        text = read_source(state, path, identity, where);
    state->lacks_files |= !text;
    if (!text)
        return;
    syntax_file *file = ARENA_NEW(state->memory, syntax_file);
    file->source = text;
    VEC_PUSH(state->memory, state->files, file);
    VEC_PUSH(state->memory, state->sheets, (waiting_sheet){file, import->parent});
}

static void parse_sheets(loader *state)
{
    map field_keys = {.memory = &state->nodes};
    for (size_t i = 0; i < state->files.count; i++) {
        const syntax_declaration *each = state->files.items[i]->declarations.first;
        for (; each; each = each->next)
            for (const syntax_member *field = each->members.first; field; field = field->next)
                if (each->kind >= SYNTAX_COMPONENT && field->type && !field->is_method)
                    map_add(&field_keys, sheet_key(&state->nodes, field->name.text), field);
    }
    for (size_t i = 0; i < state->sheets.count && !state->totals.is_past_limit; i++) {
        waiting_sheet sheet = state->sheets.items[i];
        sheet_parse(&(sheet_request){sheet.file->source, sheet.entity, &field_keys, nodes_of(state),
                                     &state->totals},
                    sheet.file, state->errors);
    }
}

/* A file's imports come before it, and its sheets after it. */
static void load_imports(loader *state, const syntax_file *file, bool wants_sheets, unsigned depth)
{
    for (const syntax_declaration *each = file->declarations.first; each; each = each->next) {
        if (each->kind != SYNTAX_IMPORT || (each->parent.text != nullptr) != wants_sheets ||
            state->totals.is_past_limit)
            continue;
        const char *path = resolve_import(state, each->value);
        if (path && wants_sheets)
            load_sheet(state, path, each);
        else if (path)
            load_file(state, path, each->value->where, depth + 1);
    }
}

static void load_file(loader *state, const char *path, span import, unsigned depth)
{
    if (has_ending(path, ".csv") || has_ending(path, ".tsv")) {
        diag_help(diag_error(state->errors, import, "'%s' is a sheet, so it needs an entity", path),
                  "in a schema, write @import \"%s\" as Entity, and each row is a prefab of that",
                  path_name(path));
        state->lacks_files = true;
        return;
    }
    const char *identity = identity_of(state, path);
    if (state->totals.is_past_limit || map_add(&state->seen, identity, path))
        return;
    if (depth > ENT_MAX_DEPTH)
        diag_error(state->errors, import, "imports are nested deeper than the limit of %d levels",
                   ENT_MAX_DEPTH);
    const source *text =
        depth > ENT_MAX_DEPTH ? nullptr : read_source(state, path, identity, import);
    if (!text) {
        state->lacks_files = true;
        return;
    }
    const syntax_file *file =
        syntax_parse_into(nodes_of(state), &state->totals, text, state->errors);
    load_imports(state, file, false, depth);
    VEC_PUSH(state->memory, state->files, file);
    load_imports(state, file, true, depth);
}

const model *model_load(const load_request *request, diagnostics *errors)
{
    arena *memory = errors->memory;
    loader state = {request, memory, errors, .overlays.memory = memory, .seen.memory = memory};
    for (size_t i = 0; i < request->overlay_count; i++)
        map_add(&state.overlays, request->overlays[i].path, &request->overlays[i]);
    for (size_t i = 0; i < request->path_count; i++)
        load_file(&state, request->paths[i], (span){}, 0);
    if (state.sheets.count)
        parse_sheets(&state);
    if (request->trees)
        *request->trees = state.files;

    model *result = state.totals.is_past_limit ? nullptr
                                               : check_files(state.files.items, state.files.count,
                                                             state.lacks_files, errors);
    arena_fini(&state.nodes);
    if (!result)
        return nullptr;
    const source **sources = ARENA_ARRAY(memory, const source *, state.files.count);
    for (size_t i = 0; i < state.files.count; i++)
        sources[i] = state.files.items[i]->source;
    result->files = sources;
    result->file_count = (uint32_t)state.files.count;
    return result;
}

const model *model_load_text(const char *path, const char *text, size_t size, diagnostics *errors)
{
    load_request request = {
        .paths = &path,
        .path_count = 1,
        .overlays = &(load_overlay){path, text, size},
        .overlay_count = 1,
        .overlays_only = true,
    };
    return model_load(&request, errors);
}
