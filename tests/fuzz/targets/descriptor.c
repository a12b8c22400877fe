/* A descriptor, as `entdef diff` reads it, against itself and against a real one both ways. */
#include "compiling.h"

#include "diff/diff.h"

#define TYPES \
    "@enum E: u8 { a, b @was(c) } @struct S { x: i16 @range(0, 9) } @variant V { n, s: S }\n"

/* Small, since a descriptor is long. The first is the other side of each comparison. */
static const char *const schemas[] = {
    TYPES "@entity A { v: map<E, V, 4> @all_clients @persistent, @method m(s: S) @client }",
    TYPES "@entity B @was(A) { w: list<optional<S>> @own_client @persistent @was(v) }",
    "@levels L { near(5) } @entity A @levels(L) { v: vec2 @all_clients @position @detail(near) }",
    "@component C { v: str<4> @persistent @unique } @entity A { C } @entity P(A) { C('x') }",
    "@entity A { v: f32 @quantize(0.5) @all_clients, @method m(s: ref<A>) -> u8 @cell @exposed }",
};

static outline *read_side(fuzz_bytes text, diagnostics *errors)
{
    return outline_of_descriptor(
        source_create(errors->memory, "old.json", (const char *)text.data, text.size), errors);
}

static fuzz_bytes describe(arena *memory, size_t index)
{
    return descriptor_of(memory, require_model(memory, fuzz_text(schemas[index])));
}

static void compare(arena *memory, const outline *before, const outline *after)
{
    const diff *result = diff_schemas(memory, before, after);
    diff_grade worst = result->saves > result->clients ? result->saves : result->clients;
    REQUIRE((worst >= GRADE_STRANDED) == (result->breaking_count > 0));
    fuzz_stream stream;
    diff_print(result, fuzz_stream_open(&stream));
    REQUIRE(fuzz_stream_close(&stream, memory).size);
}

static bool run(arena *memory, fuzz_bytes input)
{
    static arena lasting;
    static fuzz_bytes real;
    if (!real.size)
        real = describe(&lasting, 0);
    diagnostics errors;
    diag_init(&errors, memory);
    outline *side = read_side(input, &errors);
    REQUIRE(!side == diag_failed(&errors));
    require_sound_diagnostics(&errors);
    if (!side)
        return false;
    outline *other = read_side(real, &errors);
    compare(memory, side, other);
    compare(memory, other, side);
    compare(memory, side, side);
    outline_fini(side);
    outline_fini(other);
    return true;
}

static void seed(fuzz_seeds *seeds)
{
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        fuzz_bytes text = describe(seeds->memory, i);
        char *compact = arena_copy(seeds->memory, text.data, text.size);
        cJSON_Minify(compact);
        fuzz_add_seed(seeds, fuzz_text(compact));
    }
}

const fuzz_target descriptor_target = {"descriptor", run, seed};
