/* The writes of a message that has not yet proved sound. They are all committed or all discarded,
 * and none of the game's code runs in between, so no entity is ever seen half written.
 *
 * Bytes that own no storage are saved here and then written in place, so that committing them costs
 * nothing. A value that needs new storage is built here, and moved in by the commit. */
#ifndef ENT_STAGE_H
#define ENT_STAGE_H

#include "base/wire.h"
#include "base/words.h"
#include "value/value.h"

/* A value that waits at offset `at` of the stage's memory. */
typedef struct ent_staged {
    uint8_t *to;
    const ent_type *type;
    uint32_t at;
} ent_staged;

/* In the stage's `saved`, this follows the bytes that it describes. */
typedef struct ent_saved {
    ENT_POINTER(uint8_t, from);
    uint64_t size;
} ent_saved;

typedef struct ent_stage {
    ent_buffer saved;
    ENT_ARRAY(ent_staged) writes;
    ent_heap *heap;
    size_t allowance; /* pooled bytes that the property in hand may still claim */
    ent_buffer memory;
} ent_stage;

void ent_stage_fini(ent_stage *stage);

/* Saves whole aligned words, at least one, for a discard to put back. False when out of memory,
 * which is then left in the reader. */
ENT_INLINE bool ent_stage_save_words(ent_stage *stage, ent_reader *in, uint8_t *from, size_t size)
{
    if (ENT_UNLIKELY(!ENT_RESERVE_MORE(stage->heap, &stage->saved, size + sizeof(ent_saved)))) {
        ent_read_fail(in, ENT_ERR_MEMORY);
        return false;
    }
    uint8_t *copy = stage->saved.items + stage->saved.count;
    stage->saved.count += (uint32_t)(size + sizeof(ent_saved));
    if (size <= 16)
        ent_copy_ends(copy, from, size, 8);
    else
        ent_copy(copy, from, size);
    *(ent_saved *)(copy + size) = (ent_saved){.from = from, .size = size};
    return true;
}

/* The same for the words around any bytes of an entity or of a pooled block. */
ENT_INLINE bool ent_stage_save(ent_stage *stage, ent_reader *in, uint8_t *from, size_t size)
{
    size_t skew = ent_skew(from);
    return ent_stage_save_words(stage, in, from - skew, ent_round8(skew + size));
}

/* Whether bytes differ from what was saved of them, when `saved.count` was `count_before`. */
static inline bool ent_stage_has_changed(const ent_stage *stage, uint32_t count_before,
                                         const uint8_t *from, size_t size)
{
    return memcmp(stage->saved.items + count_before + ent_skew(from), from, size) != 0;
}

/* Zeroed memory in which to build the value that will replace the one at `to`. It holds until the
 * next call. NULL when out of memory, which is then left in the reader. */
void *ent_stage_value(ent_stage *stage, ent_reader *in, const ent_type *type, void *to);

void ent_stage_move_values(ent_stage *stage);

ENT_INLINE void ent_stage_commit(ent_stage *stage)
{
    stage->saved.count = 0;
    if (stage->writes.count)
        ent_stage_move_values(stage);
}

void ent_stage_discard(ent_stage *stage);

#endif
