/* A capture, through `entdef dump` as text and as JSON. */
#include "compiling.h"
#include "game.h"
#include "scratch.h"
#include "session.h"

#include "dump/dump.h"
#include "support/text.h"

#include <cJSON.h>

static bool run(arena *memory, fuzz_bytes input)
{
    scratch_folder();
    fuzz_stream stream;
    dump_request request = {.schema = game_of(false)->model,
                            .path = scratch_write(memory, "game.cap", input),
                            .printer = input.size & 1 ? &dump_json : &dump_text,
                            .out = fuzz_stream_open(&stream)};
    diagnostics errors;
    diag_init(&errors, memory);
    dump_replay(&request, &errors);
    require_sound_diagnostics(&errors);
    fuzz_bytes output = fuzz_stream_close(&stream, memory);
    REQUIRE(output.size || diag_failed(&errors));
    REQUIRE(utf8_is_valid((const char *)output.data, output.size));
    REQUIRE(!memchr(output.data, '\x1b', output.size));
    if (output.size && request.printer == &dump_json) {
        cJSON *tree = cJSON_ParseWithOpts((const char *)output.data, NULL, true);
        REQUIRE(tree);
        cJSON_Delete(tree);
    }
    return !diag_failed(&errors);
}

static void seed(fuzz_seeds *seeds)
{
    for (unsigned options = 0; options < SESSION_OPTIONS_COUNT; options++)
        fuzz_add_seed(seeds, session_capture(seeds->memory, (session_options)options));
}

const fuzz_target capture_target = {"capture", run, seed};
