/* A capture, through `entdef dump` as text and as JSON. */
#include "compiling.h"
#include "game.h"
#include "scratch.h"
#include "session.h"

#include <entdef/capture.h>

#include "dump/dump.h"
#include "support/text.h"

#include <cJSON.h>

static void play_back(fuzz_bytes input)
{
    budget account = budget_for(input);
    ent_replica *replica = ent_replica_create(&(ent_replica_def){
        .schema = game_of(false)->client, .allocator = budget_allocator(&account)});
    ent_playback playback;
    REQUIRE(replica);
    if (!ent_playback_open(&playback, replica, input.data, input.size)) {
        ent_playback_advance(&playback, UINT64_MAX);
        REQUIRE(playback.tick == UINT64_MAX);
    }
    ent_replica_destroy(replica);
    REQUIRE(account.bytes == 0);
}

static bool run(arena *memory, fuzz_bytes input)
{
    play_back(input);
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
        cJSON *tree = cJSON_ParseWithOpts((const char *)output.data, nullptr, true);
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
