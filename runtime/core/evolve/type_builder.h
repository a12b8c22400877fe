/* Makes types from an account of them that is not trusted: a peer's description, a database's
 * catalog or a descriptor. It refuses a type that the runtime could not work with. */
#ifndef ENT_TYPE_BUILDER_H
#define ENT_TYPE_BUILDER_H

#include "base/arena.h"

/* Each type that the builder makes is the start of one of these. */
typedef struct ent_built_type {
    ent_type type;
    uint32_t height; /* how many levels of types it holds */
} ent_built_type;

/* After a failure every function here does nothing, and returns false or NULL. */
typedef struct ent_type_builder {
    ent_arena *arena;
    ent_status *status;      /* keeps the first failure */
    uint64_t max_bytes;      /* in the arena, or zero for no limit */
    size_t extra_type_bytes; /* cleared room after each ent_built_type, for the caller */
} ent_type_builder;

/* Fails with ENT_ERR_MALFORMED unless the condition holds. */
bool ent_builder_require(ent_type_builder *builder, bool condition);
/* Cleared memory for `count` items. */
void *ent_builder_alloc(ent_type_builder *builder, size_t count, size_t size);

/* Checks a copy of `draft`, and lays it out. The types that it holds must be the builder's.
 * `members` is the draft's `member_count` members, or NULL for a kind that has none. */
ent_type *ent_build_type(ent_type_builder *builder, ent_type draft, ent_member *members);
/* The struct of a key and a value, which is a map's item. */
const ent_type *ent_build_map_entry(ent_type_builder *builder, const ent_type *key,
                                    const ent_type *value);

static inline bool ent_kind_has_members(uint32_t kind)
{
    return kind == ENT_KIND_ENUM || kind == ENT_KIND_STRUCT || kind == ENT_KIND_VARIANT;
}

#endif
