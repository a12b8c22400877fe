/* What must hold of the compiler, whatever text it is given. */
#ifndef COMPILING_H
#define COMPILING_H

#include "fuzz.h"

#include "model/model.h"
#include "support/diagnostics.h"

/* Each diagnostic points into its file, and all of them can be printed as text and as JSON. */
void require_sound_diagnostics(diagnostics *errors);

/* Loads the text, and returns whether `entdef check` accepts it. If so, every later pass must work,
 * and neither formatting nor other line endings may change what it means. Form feeds divide the
 * text into the files main.def, a.def, b.def and c.def. */
bool require_sound_compiler(arena *memory, fuzz_bytes text);

/* The model of a schema that must be valid. */
const model *require_model(arena *memory, fuzz_bytes text);

fuzz_bytes descriptor_of(arena *memory, const model *schema);

#endif
