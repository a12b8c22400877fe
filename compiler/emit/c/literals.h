/* Numbers, text and plain values as C literals. */
#ifndef EMIT_C_LITERALS_H
#define EMIT_C_LITERALS_H

#include "emit/c/plan/plan.h"

/* A bool or a number of that ent_kind. Infinity and NaN need <math.h>. */
const char *c_number(arena *memory, unsigned kind, ent_number number);
/* Whether an enumerator can hold the integer. */
bool c_fits_int(unsigned kind, ent_number number);
/* A `const char *`; "NULL" if `text` is. */
const char *c_string(arena *memory, const char *text);
/* Initializers in braces, for an array of char or of uint8_t. */
const char *c_chars(arena *memory, const char *text, size_t size);
const char *c_bytes(arena *memory, const char *bytes, size_t size);
/* The initializer of a number, an enum or a vector. */
const char *c_plain_value(const c_plan *plan, arena *memory, const model_value *value);

#endif
