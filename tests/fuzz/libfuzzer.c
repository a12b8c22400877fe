/* libFuzzer's entry points. It leaves alone the arguments that start with two dashes:
 *
 *     --target=NAME   the target to run; without it, the names are listed
 *     --seeds=FOLDER  first write the target's seeds there */
#include "fuzz.h"

#include "support/files.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *chosen;

static const char *option(int count, char *const *words, const char *prefix)
{
    for (int i = 1; i < count; i++)
        if (strncmp(words[i], prefix, strlen(prefix)) == 0)
            return words[i] + strlen(prefix);
    return nullptr;
}

static void write_seeds(const char *folder)
{
    arena memory = {};
    fuzz_seeds seeds = {.memory = &memory};
    diagnostics errors;
    diag_init(&errors, &memory);
    chosen->seed(&seeds);
    for (size_t i = 0; i < seeds.inputs.count; i++) {
        fuzz_bytes input = seeds.inputs.items[i];
        file_output file = {arena_format(&memory, "%s/seed-%zu", folder, i),
                            (const char *)input.data, input.size};
        if (!files_write(&file, 1, &errors))
            FAIL("%s", errors.kept.items[0]->message);
    }
    arena_fini(&memory);
}

int LLVMFuzzerInitialize(int *count, char ***words)
{
    const char *name = option(*count, *words, "--target=");
    for (const fuzz_target *const *each = fuzz_targets; *each; each++) {
        if (!name)
            puts((*each)->name);
        else if (strcmp(name, (*each)->name) == 0)
            chosen = *each;
    }
    if (name && !chosen)
        fprintf(stderr, "there is no fuzz target '%s'\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    const char *folder = option(*count, *words, "--seeds=");
    if (folder)
        write_seeds(folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(chosen, (fuzz_bytes){data, size});
    return 0;
}
