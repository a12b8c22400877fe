/* The packets of a connection. These four targets differ in where a session starts, and in which
 * end hears from the fuzzer: see session.h. */
#include "session.h"

#define SESSION_TARGET(name, ...)                           \
    static const session_plan name##_plan = {__VA_ARGS__};  \
    static bool run_##name(arena *memory, fuzz_bytes input) \
    {                                                       \
        return session_run(memory, name##_plan, input);     \
    }                                                       \
    static void seed_##name(fuzz_seeds *seeds)              \
    {                                                       \
        session_add_seeds(seeds, name##_plan);              \
    }                                                       \
    const fuzz_target name##_target = {#name, run_##name, seed_##name}

SESSION_TARGET(bundle, .has_packets[STEP_TO_CLIENT] = true);
SESSION_TARGET(acknowledgement, .has_packets[STEP_TO_SERVER] = true);
SESSION_TARGET(handshake, .has_packets = {true, true}, .starts_cold = true);
SESSION_TARGET(call, .has_packets = {true, true}, .makes_calls = true);
