/* Holds decoded values until their message has proved whole. */
#include "stage.h"

void ent_stage_fini(ent_stage *stage)
{
    ENT_RELEASE(stage->heap, &stage->writes);
    ENT_RELEASE(stage->heap, &stage->memory);
}

void *ent_stage_value(ent_stage *stage, ent_reader *in, const ent_type *type, void *to)
{
    uint32_t at = stage->memory.count, size = (uint32_t)ent_round8(type->size);
    if (!ENT_RESERVE_MORE(stage->heap, &stage->memory, size)) {
        ent_read_fail(in, ENT_ERR_MEMORY);
        return NULL;
    }
    stage->memory.count += size;
    stage->writes.items[stage->writes.count++] =
        (ent_staged){to, {.type = type}, at, type->size, ENT_WRITE_VALUE};
    return memset(stage->memory.items + at, 0, size);
}

static void stage_bytes(ent_stage *stage, ent_reader *in, const ent_field *field, void *to)
{
    const uint8_t *bytes = ent_read_bytes(in, field->size);
    if (bytes && !ent_checks_pass(field->checks, bytes))
        ent_read_fail(in, ENT_ERR_MALFORMED);
    stage->writes.items[stage->writes.count++] =
        (ent_staged){to, {.bytes = bytes}, 0, field->size, ENT_WRITE_BYTES};
}

void ent_stage_any_field(ent_stage *stage, ent_reader *in, const ent_field *field, void *to,
                         bool quantized)
{
    if (field->move <= ENT_MOVE_BYTES) {
        stage_bytes(stage, in, field, to);
        return;
    }
    ent_decoder decoder = ent_decoder_of(in, stage->heap, quantized);
    void *value = in->status ? NULL : ent_stage_value(stage, in, field->type, to);
    if (value)
        ent_read_value(&decoder, field->type, value);
}

void ent_stage_move_value(ent_stage *stage, const ent_staged *write)
{
    ent_value_free(stage->heap, write->type, write->to);
    memcpy(write->to, stage->memory.items + write->second, write->size);
}

void ent_stage_discard(ent_stage *stage)
{
    for (uint32_t i = 0; i < stage->writes.count; i++) {
        const ent_staged *write = &stage->writes.items[i];
        if (write->kind == ENT_WRITE_VALUE)
            ent_value_free(stage->heap, write->type, stage->memory.items + write->second);
    }
    stage->writes.count = stage->memory.count = 0;
}
