/* Holds what a message overwrote, and the values that it built, until it has proved whole. */
#include "stage.h"

void ent_stage_fini(ent_stage *stage)
{
    ENT_RELEASE(stage->heap, &stage->saved);
    ENT_RELEASE(stage->heap, &stage->writes);
    ENT_RELEASE(stage->heap, &stage->memory);
}

void *ent_stage_value(ent_stage *stage, ent_reader *in, const ent_type *type, void *to)
{
    uint32_t at = stage->memory.count, size = (uint32_t)ent_round8(type->size);
    if (!ENT_RESERVE_MORE(stage->heap, &stage->writes, 1) ||
        !ENT_RESERVE_MORE(stage->heap, &stage->memory, size)) {
        ent_read_fail(in, ENT_ERR_MEMORY);
        return NULL;
    }
    stage->memory.count += size;
    stage->writes.items[stage->writes.count++] = (ent_staged){to, type, at};
    return memset(stage->memory.items + at, 0, size);
}

void ent_stage_move_values(ent_stage *stage)
{
    for (uint32_t i = 0; i < stage->writes.count; i++) {
        const ent_staged *write = &stage->writes.items[i];
        ent_value_free(stage->heap, write->type, write->to);
        memcpy(write->to, stage->memory.items + write->at, write->type->size);
    }
    stage->writes.count = stage->memory.count = 0;
}

/* Saved words may overlap, so the oldest are put back last. */
void ent_stage_discard(ent_stage *stage)
{
    while (stage->saved.count) {
        const ent_saved *saved = (ent_saved *)(stage->saved.items + stage->saved.count) - 1;
        stage->saved.count -= (uint32_t)(saved->size + sizeof *saved);
        memcpy(saved->from, stage->saved.items + stage->saved.count, (size_t)saved->size);
    }
    for (uint32_t i = 0; i < stage->writes.count; i++) {
        const ent_staged *write = &stage->writes.items[i];
        ent_value_free(stage->heap, write->type, stage->memory.items + write->at);
    }
    stage->writes.count = stage->memory.count = 0;
}
