/* An entity's prefabs as a sheet, which reads back as the same prefabs. */
#ifndef SHEET_WRITE_H
#define SHEET_WRITE_H

#include "model/model.h"

/* With semicolons between the cells, a fraction takes a comma. */
buffer sheet_of_prefabs(arena *memory, const model *schema, const model_entity *entity,
                        bool has_semicolons);

#endif
