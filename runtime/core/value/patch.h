/* Patches: the parts of a composite property that changed between two versions, at their present
 * values. runtime/core/protocol/README.md specifies them. */
#ifndef ENT_PATCH_H
#define ENT_PATCH_H

#include "history.h"
#include "value_codec.h"

/* A patch's head and each of its steps is a varint with a mode, a flag and a number. */
enum {
    ENT_PATCH_WHOLE,
    ENT_PATCH_STEPS,
    ENT_PATCH_SPLICES, /* in wire version 1, a new length */
    ENT_PATCH_ERASE,
    ENT_PATCH_MODE = 3,
    ENT_PATCH_MORE = 4,      /* of a step */
    ENT_PATCH_VERSIONED = 4, /* of a head */
    ENT_PATCH_SHIFT = 3
};

/* The flags of a splice, below its index. */
enum {
    ENT_SPLICE_INSERT = 1,
    ENT_SPLICE_SEVERAL = 2,
    ENT_SPLICE_SHIFT = 2
};

/* Writes a composite property for a receiver that holds it as of any tick from `since` on; one
 * that holds something older skips it. `since` is a tick count as it is while that tick builds
 * packets, and is not before the tick of ent_history_start. Zero gives the whole value. So does a
 * type that is not patched, for which that is the byte 0 and then the value.
 *
 * It changes nothing, so workers may call it at the same time. */
void ent_write_patch(ent_writer *out, const ent_entity *entity, uint32_t bit, uint64_t since,
                     bool is_quantized);
/* The same, exactly, for a receiver that holds that version. */
void ent_write_patch_from(ent_writer *out, const ent_entity *entity, uint32_t bit,
                          uint64_t version);

/* What comes before the value when `since` is zero. */
void ent_write_whole_head(ent_writer *out, const ent_entity *entity, uint32_t bit);

/* ---- Reading ---- */

typedef enum ent_step_kind {
    ENT_STEP_INSIDE,  /* the steps from the next one to before `end` are for its parts */
    ENT_STEP_REPLACE, /* in a map, it adds the key if need be */
    ENT_STEP_ERASE,   /* a map's entry */
    ENT_STEP_INSERT,  /* `count` items, each of which a later step replaces */
    ENT_STEP_REMOVE
} ent_step_kind;

/* One checked change, to a property or to a part of what the step around it is for. A list's
 * inserts and removals come first, in ascending order; its other steps have the final indexes. */
typedef struct ent_step {
    const ent_type *type;      /* of the part; NULL for an insert or a removal */
    const ent_type *key_type;  /* NULL unless the part is in a map */
    ent_slot spare;            /* a larger block for a list or map, if it will need one */
    uint32_t key_at, value_at; /* in the patches' memory */
    uint32_t index;            /* in a map, it is known only after the commit */
    uint32_t old_index;
    uint32_t count, end;
    uint8_t kind; /* ent_step_kind */
} ent_step;

enum {
    ENT_NO_STEP = INT32_MAX,
    ENT_EVERY_BIT = INT32_MAX
};

typedef struct ent_patch {
    ent_entity *entity;
    uint32_t bit;  /* ENT_EVERY_BIT has a replica forget the entity's versions */
    uint32_t step; /* its first; ENT_NO_STEP if it brings only a version */
    bool has_version;
    uint64_t version, pooled_bytes;
} ent_patch;

/* Where a run of a list's items was before its splices. */
typedef struct ent_piece {
    uint32_t start, count;
} ent_piece;

/* Patches that have been checked and have their memory, and wait for the rest of their message. */
typedef struct ent_patches {
    ent_heap *heap; /* the values' of the entities' world */
    ENT_ARRAY(ent_patch) list;
    ENT_ARRAY(ent_step) steps;
    ENT_ARRAY(ent_piece) pieces;
    ent_buffer memory;
    const ent_entity *forgotten; /* the last that was given to ent_patches_forget */
} ent_patches;

void ent_patches_fini(ent_patches *patches);

/* Checks a patch against the property as it is, and adds it. A message may have one for each
 * property. A failure is left in the reader. Returns false too if a replica skips it: because it
 * does not hold a version that the patch is for, or because the patch is empty.
 * Any other world takes every patch, and must hold the version that it starts from. */
bool ent_read_patch(ent_patches *patches, ent_reader *in, ent_entity *entity, uint32_t bit,
                    bool is_quantized);
/* The same for an exact whole value that has no head, in a world that is not a replica. */
void ent_read_headless_patch(ent_patches *patches, ent_reader *in, ent_entity *entity,
                             uint32_t bit);
/* Passes over one, if it is not a whole value. Returns whether it did. */
bool ent_skip_patch(ent_reader *in);
/* For an enter record, before it is read: the replica's versions of that entity count no more. */
void ent_patches_forget(ent_patches *patches, ent_reader *in, ent_entity *entity);

/* Applies them in place, which cannot fail. Except in a replica, it also marks the properties that
 * change, and notes the changes in their histories. The steps stay until they are cleared, and hold
 * the values that they replaced. */
void ent_patches_commit(ent_patches *patches);
/* Drops them, committed or not. */
void ent_patches_clear(ent_patches *patches);

/* ---- Making steps ---- */

/* All that return a pointer give NULL when out of memory. It holds until the next call. */
ent_patch *ent_patches_add(ent_patches *patches, ent_entity *entity, uint32_t bit);
ent_step *ent_patches_add_step(ent_patches *patches, ent_step_kind kind, uint32_t index);
/* Zeroed memory in which to build the last step's key; or its value, which makes it a replace. */
void *ent_patches_add_key(ent_patches *patches, const ent_type *type);
void *ent_patches_add_value(ent_patches *patches, const ent_type *type);
void ent_patches_drop_step(ent_patches *patches);
/* Ends the steps inside a part, and drops its own if there are none. A list or map is to gain and
 * lose that many items; ENT_ERR_FULL if that takes it past its bound. */
ent_status ent_patches_end_step(ent_patches *patches, uint32_t step, const ent_type *type,
                                const void *current, uint32_t gained, uint32_t lost);

static inline void *ent_step_key(const ent_patches *patches, const ent_step *step)
{
    return patches->memory.items + step->key_at;
}

/* The one after that step and all that are inside it. */
static inline uint32_t ent_step_after(const ent_patches *patches, uint32_t step)
{
    const ent_step *self = &patches->steps.items[step];
    return self->kind == ENT_STEP_INSIDE ? self->end : step + 1;
}

#endif
