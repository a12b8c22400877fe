/* How one entity type is replicated, worked out once. Prefabs share their parent's. */
#ifndef ENT_SYNC_TYPE_H
#define ENT_SYNC_TYPE_H

#include "codec/encoder.h"
#include "protocol/motion.h"
#include "protocol/rotation.h"
#include "protocol/timing.h"
#include "space/grid.h"

/* The visibility classes of a type: its owner's, and then one for each level, nearest first.
 * The levels come again for each set of its fields' groups that a client may be in. */
enum {
    ENT_OWNER_CLASS = 0,
    ENT_NEAREST_CLASS = 1,
    ENT_MAX_CLASSES = 256
};

/* A type with groups has one level less than the most. */
ENT_STATIC_ASSERT(ENT_NEAREST_CLASS + (ENT_MAX_LEVELS << ENT_MAX_FIELD_GROUPS) <= ENT_MAX_CLASSES);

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
    uint32_t published_at;  /* of the copy that clients get, if it has one; or zero */
    uint32_t last_patch_at; /* of its ent_last_patch, if it is patched and has no rate; or zero */
    uint32_t classes;       /* a bit for each that sees it, of those in no group */
    uint16_t stamp;         /* which stamp says when other clients were last due it */
    uint16_t rate;
    uint16_t timed; /* one more than its place among the position and volatile values; or zero */
    uint8_t groups; /* the bit of its group, or zero */
    bool is_patched;
    bool is_last_call; /* its value is followed by all that are @predicted */
    bool is_long;      /* it is that, or is composite */
} ent_sync_field;

/* What one kind of client may be sent. Nothing is encoded for it that is not here. */
typedef struct ent_visibility_class {
    const uint64_t *mask;   /* by aliasID */
    const uint16_t *listed; /* the aliasIDs that are not header fields, ascending */
    const uint16_t *stamps; /* and which stamp says when each of those changed */
    uint32_t listed_count;
    uint32_t header_fields;
    uint16_t rate;
    uint8_t level, groups;
    bool is_paced; /* see send/pace.h */
    /* The listed ones, for an enter: as a bitmap, and as runs, which are empty if clients get
     * a copy of one. */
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
    uint32_t level_count;
    uint32_t short_set_count; /* a set of up to this many is a byte for each, and nothing else */
    int32_t x_at, z_at;       /* of the position, in bytes from the entity */
    bool has_position;        /* it need not be client-visible */
    bool has_near_form;
    bool has_height;        /* it is a @position(xyz) */
    bool holds_back;        /* some field has a threshold or a rate */
    bool holds_back_motion; /* some field of its moves does */
    bool has_listed_timed;  /* some volatile value is no header field */
    bool is_owner_apart;    /* what other clients share will not do for the owner */
    bool has_patches;
    bool is_seen_by_others;
    bool has_field_rates, has_level_rates;
    bool has_keys;         /* or a @hidden flag */
    bool has_rules;        /* who sees what of it does not go by the witness's radius alone */
    bool may_be_unbounded; /* it is @global or @shown_to */
    uint8_t group_count;   /* of its fields */
    ent_grid *grid;        /* that its entities are in */
    /* By bit: what is not a header field and other clients may see; and they or the owner. */
    const uint64_t *listed_bits[2];
    ent_dirty_place header_places[ENT_HEADER_FIELDS];
    const ent_sync_field *header_fields[ENT_HEADER_FIELDS];
    ent_rotation_form rotations[ENT_HEADER_FIELDS];
    ent_motion_form motion;
    const uint16_t *timed_bits; /* of the position and the volatile values */
    uint32_t timed_count;
    uint32_t rotations_at, movement_at, track_at; /* see movement.h */
    uint32_t rotation_fields;                     /* the header fields that have such a form */
    /* The header fields that the farthest level sees; and those that the owner does too. */
    uint32_t common_header_fields[2];
    ent_span header_span, listed_span; /* the bytes of the entity that other clients get */
    ent_span stamp_span;               /* and of its published block that are about those */
    ent_sync_field *fields;            /* by aliasID */
    const uint16_t *alias_of_bit;
    ent_visibility_class *classes;
    const uint64_t *held_back_bits, *key_bits, *predicted_bits;
    const ent_sync_field *last_call; /* or NULL */
    float view_radius, priority;     /* or zero */
    const ent_entity_type *type;
    uint32_t field_count, stamp_count;
    uint32_t held_at, published_bytes; /* see published.h */
    size_t allocated_bytes;
} ent_sync_type;

ent_sync_type *ent_sync_type_create(ent_heap *heap, const ent_entity_type *type,
                                    const ent_plan *plan);
/* Sets just the members that say where the position is. Returns its property, or NULL. */
const ent_property *ent_find_position(ent_sync_type *type, const ent_layout *layout);
void ent_sync_type_destroy(ent_sync_type *type, ent_heap *heap);

static inline uint32_t ent_farthest_class(const ent_sync_type *type)
{
    return type->level_count;
}

static inline uint32_t ent_class_of(const ent_sync_type *type, uint32_t level, uint32_t groups)
{
    return ENT_NEAREST_CLASS + groups * type->level_count + level;
}

/* The class that sees all that any other client does. */
static inline const ent_visibility_class *ent_widest_class(const ent_sync_type *type)
{
    return &type->classes[type->class_count - type->level_count];
}

/* What an update says to put a client in the class. */
static inline int ent_level_byte(const ent_visibility_class *visible)
{
    return visible->level | visible->groups << ENT_LEVEL_GROUPS_SHIFT;
}

static inline uint64_t ent_key_value(const ent_entity *entity, uint32_t nth)
{
    const ent_layout *layout = entity->type->layout;
    const ent_property *property = &layout->properties[layout->keys[nth].bit];
    return ent_integer_load(property->type, ent_get(entity, property)).u;
}

/* Whether a key or the @hidden flag has been written in this tick. */
static inline bool ent_has_new_key(const ent_sync_type *type, const ent_entity *entity)
{
    uint64_t any = 0;
    for (uint32_t word = 0; type->has_keys && word < type->mask_words; word++)
        any |= *ent_dirty_word(entity, word) & type->key_bits[word];
    return any != 0;
}

static inline uint32_t ent_field_alias(const ent_sync_type *type, const ent_sync_field *field)
{
    return (uint32_t)(field - type->fields);
}

#endif
