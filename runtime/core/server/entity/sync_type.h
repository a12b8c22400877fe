/* How one entity type is replicated, worked out once. Prefabs share their parent's. */
#ifndef ENT_SYNC_TYPE_H
#define ENT_SYNC_TYPE_H

#include "codec/encoder.h"
#include "protocol/protocol.h"

/* The visibility classes of a type: its owner's, and then one for each level, nearest first. */
enum {
    ENT_OWNER_CLASS = 0,
    ENT_NEAREST_CLASS = 1,
    ENT_MAX_CLASSES = 16
};

ENT_STATIC_ASSERT(ENT_NEAREST_CLASS + ENT_MAX_LEVELS <= ENT_MAX_CLASSES);

/* A set of header fields has this bit for the position, and the next two for the volatile values.
 */
enum {
    ENT_HEADER_POSITION = 1
};

enum {
    ENT_LAST_PATCH_ROOM = 32,
    ENT_PREFETCHED_STORAGE = 5
};

typedef struct ent_sync_field {
    ent_field field;
    float threshold2;       /* squared */
    uint32_t published_at;  /* of the copy that clients get, if it has a threshold; or zero */
    uint32_t last_patch_at; /* of its ent_last_patch, if it is patched; or zero */
    uint16_t classes;       /* a bit for each that sees it */
    bool is_composite;
} ent_sync_field;

/* What one kind of client may be sent. Nothing is encoded for it that is not here. */
typedef struct ent_visibility_class {
    const uint64_t *mask;   /* by aliasID */
    const uint16_t *listed; /* the aliasIDs that are not header fields, ascending */
    uint32_t listed_count;
    uint32_t header_fields;
    /* The listed ones, for an enter: as a bitmap, and as runs, which are empty if one has a
     * threshold. */
    const uint8_t *bitmap;
    ent_runs whole;
    /* Where the first few are that have their text or their items outside the entity. */
    int32_t storage_at[ENT_PREFETCHED_STORAGE];
    uint32_t storage_count;
} ent_visibility_class;

/* Where a property's dirty bit is. For a header field that the type lacks, `bit` is zero. */
typedef struct ent_dirty_place {
    uint64_t bit;
    uint32_t word;
} ent_dirty_place;

typedef struct ent_sync_type {
    uint32_t mask_words; /* of its dirty mask */
    uint32_t class_count;
    uint32_t short_set_count; /* a set of up to this many is a byte for each, and nothing else */
    int32_t x_at, z_at;       /* of the position, in bytes from the entity */
    bool has_position;        /* it need not be client-visible */
    bool has_near_form;
    bool has_thresholds, has_patches;
    bool is_seen_by_others;
    /* By bit: what is not a header field and other clients may see; and they or the owner. */
    const uint64_t *listed_bits[2];
    ent_dirty_place header_places[ENT_HEADER_FIELDS];
    const ent_sync_field *header_fields[ENT_HEADER_FIELDS];
    /* The header fields that the farthest level sees; and those that the owner does too. */
    uint32_t common_header_fields[2];
    ent_span header_span, listed_span; /* the bytes of the entity that other clients get */
    ent_span stamp_span;               /* and of its published block that are about those */
    ent_sync_field *fields;            /* by aliasID */
    const uint16_t *alias_of_bit;
    ent_visibility_class *classes;
    const uint64_t *threshold_bits;
    const ent_entity_type *type;
    uint32_t field_count;
    uint32_t held_at, published_bytes; /* see published.h */
    size_t allocated_bytes;
} ent_sync_type;

ent_sync_type *ent_sync_type_create(ent_heap *heap, const ent_entity_type *type,
                                    const ent_plan *plan);
void ent_sync_type_destroy(ent_sync_type *type, ent_heap *heap);

static inline uint32_t ent_farthest_class(const ent_sync_type *type)
{
    return type->class_count - 1;
}

static inline uint32_t ent_field_alias(const ent_sync_type *type, const ent_sync_field *field)
{
    return (uint32_t)(field - type->fields);
}

#endif
