/* A tree of XML, through `entdef import`. The input is a byte of options, and then files with a
 * form feed between them. Each file's first line is its name. */
#include "compiling.h"
#include "scratch.h"

#include "legacy/import.h"
#include "support/files.h"

#include <glob.h>

enum {
    SKIPS_MISSING = 1,
    DIALECT = 2, /* times a legacy_dialect */
    MOST_FILES = 16
};

static bool run(arena *memory, fuzz_bytes input)
{
    uint8_t options = fuzz_take_byte(&input);
    legacy_request request = {.directory = scratch_folder(),
                              .output_path = "imported.def",
                              .dialect = (legacy_dialect)(options / DIALECT % 3),
                              .skips_missing = options & SKIPS_MISSING};
    for (int i = 0; i < MOST_FILES && input.size; i++) {
        fuzz_bytes file = fuzz_take_until(&input, "\f"), name = fuzz_take_until(&file, "\n");
        scratch_write(memory, arena_copy(memory, name.data, name.size), file);
    }
    diagnostics errors;
    diag_init(&errors, memory);
    legacy_result result = legacy_import(&request, &errors);
    REQUIRE(!result.text == diag_failed(&errors));
    require_sound_diagnostics(&errors);
    if (!result.text)
        return false;
    fuzz_bytes text = {(const uint8_t *)result.text, result.size};
    REQUIRE(require_model(memory, text)->entity_count >= result.written.entities);
    REQUIRE(result.written.entities <= result.read.entities);
    return true;
}

static void add_file(buffer *tree, const char *name, fuzz_bytes contents)
{
    buffer_format(tree, "%s\n", name);
    buffer_add_bytes(tree, contents.data, contents.size);
    buffer_add_char(tree, '\f');
}

static glob_t files_below(arena *memory, const char *root)
{
    glob_t found = {};
    const char *folder = root;
    for (int depth = 0; depth < 4; depth++, folder = path_join(memory, folder, "*"))
        glob(path_join(memory, folder, "*.[dx][em][fl]"), depth ? GLOB_APPEND : 0, nullptr, &found);
    REQUIRE(found.gl_pathc);
    return found;
}

/* The whole tree; and, since those run faster, each file as a tree of its own. */
static void add_tree(fuzz_seeds *seeds, const char *name, legacy_dialect dialect)
{
    arena *memory = seeds->memory;
    const char *root = path_join(memory, "tests/import/trees", name);
    char options = (char)(SKIPS_MISSING + DIALECT * dialect);
    glob_t found = files_below(memory, root);
    buffer whole = {.memory = memory};
    buffer_add_char(&whole, SKIPS_MISSING);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        fuzz_bytes contents = fuzz_read_file(memory, path);
        add_file(&whole, path + strlen(root) + 1, contents);
        buffer alone = {.memory = memory};
        buffer_add_char(&alone, options);
        add_file(&alone, "entities.xml", fuzz_text("<root><A hasClient='true'/></root>"));
        add_file(&alone, strstr(path, ".xml") ? "defs/types.xml" : "defs/A.def", contents);
        fuzz_add_seed(seeds, fuzz_buffer(&alone));
    }
    fuzz_add_seed(seeds, fuzz_buffer(&whole));
    globfree(&found);
}

static void seed(fuzz_seeds *seeds)
{
    add_tree(seeds, "bigworld", LEGACY_BIGWORLD);
    add_tree(seeds, "kbengine", LEGACY_KBENGINE);
    add_tree(seeds, "kbengine1", LEGACY_KBENGINE);
    add_tree(seeds, "missing", LEGACY_DETECT);
    add_tree(seeds, "names", LEGACY_DETECT);
}

const fuzz_target import_target = {"import", run, seed};
