/* A method's arguments, on their way into and out of a queued call. */
#ifndef ENT_ARGUMENTS_H
#define ENT_ARGUMENTS_H

#include "value/value_codec.h"

/* Checks the caller's values, and replaces what `bytes` holds with them, as ent_arguments_encode
 * does. */
ent_status ent_arguments_write(ent_heap *heap, const ent_method *method, const void *const *values,
                               ent_buffer *bytes);
/* Builds a method's checked arguments. Whatever it returns, `built` must then be given to
 * ent_temporary_fini. */
ent_status ent_arguments_decode(ent_temporary *built, ent_heap *heap, const ent_method *method,
                                ent_reader in);
/* Decodes them only to see that they are sound. */
ent_status ent_arguments_check(ent_heap *heap, const ent_method *method, ent_reader in);
/* Replaces what `bytes` holds. ENT_ERR_LIMIT for more than ENT_MAX_VALUE_BYTES. */
ent_status ent_arguments_encode(const ent_temporary *built, ent_heap *heap, ent_buffer *bytes);

/* The struct of a method's arguments; an empty one if it has none. */
const ent_type *ent_arguments_type(const ent_method *method);

#endif
