/* A schema's text, through check, gen, describe, report, diff and fmt, and into a world. */
#include "compiling.h"

/* Small files run many times faster than whole schemas, so the manual's examples are seeds too. */
static void add_examples(fuzz_seeds *seeds, const char *page)
{
    fuzz_bytes text = fuzz_read_file(seeds->memory, page);
    buffer all = {.memory = seeds->memory};
    while (fuzz_take_until(&text, "```entdef\n"), text.size) {
        fuzz_bytes example = fuzz_take_until(&text, "```");
        fuzz_add_seed(seeds, example);
        buffer_add_bytes(&all, example.data, example.size);
    }
    fuzz_add_seed(seeds, fuzz_buffer(&all));
}

static void seed(fuzz_seeds *seeds)
{
    add_examples(seeds, "docs/language.md");
    REQUIRE(fuzz_add_files(seeds, "tests/*/*.def") && fuzz_add_files(seeds, "examples/*/*.def"));
    fuzz_add_seed(seeds, fuzz_text("@import 'a.def' @entity E { C }\f"
                                   "@import 'b.def' @component C { x: S = S(N) @all_clients }\f"
                                   "@import 'main.def' @const N = 3 @struct S { n: u8 }"));
}

const fuzz_target language_target = {"language", require_sound_compiler, seed};
