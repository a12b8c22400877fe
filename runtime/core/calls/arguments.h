/* A method's arguments, on their way into and out of a queued call. */
#ifndef ENT_ARGUMENTS_H
#define ENT_ARGUMENTS_H

#include "base/growing_writer.h"
#include "value/value_codec.h"

/* These replace what `out` holds, and forget its failure. The first checks the caller's values. */
ent_status ent_arguments_write(ent_growing_writer *out, const ent_method *method,
                               const void *const *values);
ent_status ent_arguments_encode(ent_growing_writer *out, const ent_temporary *built);
/* Builds a method's checked arguments. Whatever it returns, `built` must then be given to
 * ent_temporary_fini. */
ent_status ent_arguments_decode(ent_temporary *built, ent_heap *heap, const ent_method *method,
                                ent_reader in);
/* Decodes them only to see that they are sound. A client's may hold no NaN and no infinity. */
ent_status ent_arguments_check(ent_heap *heap, const ent_method *method, ent_reader in,
                               bool is_from_client);

/* The struct of a method's arguments; an empty one if it has none. */
const ent_type *ent_arguments_type(const ent_method *method);

#endif
