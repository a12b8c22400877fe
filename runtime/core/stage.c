/* Holds decoded values until their message has proved whole. */
#include "stage.h"

void ent_stage_fini(ent_stage *stage)
{
    ENT_RELEASE(stage->heap, &stage->words);
    ENT_RELEASE(stage->heap, &stage->values);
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
    stage->values.items[stage->values.count++] =
        (ent_staged_value){.to = to, .type = type, .at = at, .size = type->size};
    return memset(stage->memory.items + at, 0, size);
}

void ent_stage_other_field(ent_stage *stage, ent_reader *in, const ent_field *field, void *to,
                           bool quantized)
{
    if (field->move <= ENT_MOVE_BYTES) {
        stage->values.items[stage->values.count++] = (ent_staged_value){
            .to = to, .bytes = ent_read_bytes(in, field->size), .size = field->size};
        return;
    }
    ent_decoder decoder = ent_decoder_of(in, stage->heap, quantized);
    void *value = in->status ? NULL : ent_stage_value(stage, in, field->type, to);
    if (value)
        ent_read_value(&decoder, field->type, value);
}

static void clear(ent_stage *stage)
{
    stage->words.count = stage->values.count = stage->memory.count = 0;
}

void ent_stage_commit(ent_stage *stage)
{
    for (uint32_t i = 0, count = stage->words.count; i < count; i++) {
        ent_staged_word word = stage->words.items[i];
        ent_store_le(word.to, (ent_load_le(word.to, 8) & ~word.mask) | word.bits, 8);
    }
    for (uint32_t i = 0; i < stage->values.count; i++) {
        const ent_staged_value *value = &stage->values.items[i];
        if (value->type)
            ent_value_free(stage->heap, value->type, value->to);
        memcpy(value->to, value->type ? stage->memory.items + value->at : value->bytes,
               value->size);
    }
    clear(stage);
}

void ent_stage_discard(ent_stage *stage)
{
    for (uint32_t i = 0; i < stage->values.count; i++) {
        const ent_staged_value *value = &stage->values.items[i];
        if (value->type)
            ent_value_free(stage->heap, value->type, stage->memory.items + value->at);
    }
    clear(stage);
}
