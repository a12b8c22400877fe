/* Default values as C initializers. */
#ifndef EMIT_C_DEFAULTS_H
#define EMIT_C_DEFAULTS_H

#include "emit/c/plan/plan.h"
#include "emit/c/writer.h"

typedef struct c_defaults {
    c_writer *out;
    const c_plan *plan;
    map arrays; /* the name of the items of each list or map written so far, by its value */
} c_defaults;

void c_put_struct_default(c_defaults *work, const c_type *type);
/* The image of one block of an entity or a component, named by the template in $image. */
void c_put_image(c_defaults *work, const c_owner *entity, model_body body);

#endif
