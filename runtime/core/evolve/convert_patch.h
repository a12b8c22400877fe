/* Carrying a patch from one schema to another, by the rules of convert.h. */
#ifndef ENT_CONVERT_PATCH_H
#define ENT_CONVERT_PATCH_H

#include "evolve.h"

#include "value/patch.h"

/* `patch` is one of `from`, and has been committed. Adds to `to` what does the same to the property
 * of `twin` with that bit. A part that the twin does not hold as expected is converted whole. */
ent_status ent_patch_convert(ent_names *names, ent_patches *to, ent_entity *twin, uint32_t bit,
                             const ent_patches *from, const ent_patch *patch);

#endif
