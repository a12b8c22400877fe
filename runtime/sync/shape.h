/* How one entity type is replicated, worked out once. Masks here are indexed by aliasID. */
#ifndef ENT_SHAPE_H
#define ENT_SHAPE_H

#include "core/plan.h"
#include "history.h"
#include "protocol.h"

typedef struct ent_shape_field {
    ent_field field;
    float threshold2;      /* squared */
    uint32_t published_at; /* a volatile field's copy, in bytes from the ent_published */
    uint32_t history;      /* a composite field's, counted from zero */
} ent_shape_field;

typedef struct ent_shape {
    const ent_entity_type *type;
    ent_shape_field *fields;
    uint32_t count, words;
    /* The allow-masks. Nothing is sent that is not in the one for its receiver. */
    const uint64_t *owner;
    const uint64_t *levels; /* one for each level, nearest first */
    const uint64_t *composite, *volatiles;
    const uint64_t *listed;       /* all but the headed ones */
    const uint64_t *visible_bits; /* by bit, not by aliasID: all that has an alias */
    const ent_property *position; /* NULL if it has none; it need not be client-visible */
    ent_headed headed;
    uint64_t headed_bits[ENT_HEADED_COUNT]; /* the same as masks, when one word is enough */
    uint32_t history_count;
    uint32_t published_bytes, histories_at;
    uint32_t largest_update; /* bytes at most, or UINT32_MAX */
    bool is_seen_by_others;
    bool has_near_form;
    bool is_bit_alias;  /* every property's aliasID is its bit */
    uint64_t move_bits; /* headed properties that every level sees, when one word is enough */
    int32_t x_at, z_at; /* of the position, in bytes from the entity */
    size_t allocated_bytes;
} ent_shape;

/* What clients have been given of a watched entity, where that is not simply its present value.
 * The masks are followed by the volatile copies and the histories. */
typedef struct ent_published {
    uint64_t changed_tick;
    /* Every position published since `near_since` is within ENT_NEAR_STEPS of the last one. */
    uint64_t near_since, next_near_since;
    uint64_t height_tick;               /* when the middle coordinate last changed */
    uint32_t travelled, next_travelled; /* steps, since each of the two ticks */
    int32_t steps[3];                   /* of the last position, if `has_steps` */
    bool has_steps;
    ENT_ALIGN8 uint64_t
        masks[]; /* what changed at `changed_tick`; then volatile values held back */
} ent_published;

ent_shape *ent_shape_create(ent_heap *heap, const ent_entity_type *type, const ent_plan *plan);
void ent_shape_destroy(ent_shape *shape, ent_heap *heap);

static inline const uint64_t *ent_shape_level(const ent_shape *shape, uint32_t level)
{
    return shape->levels + (size_t)level * shape->words;
}

static inline ent_history *ent_history_of(const ent_shape *shape, const ent_published *published,
                                          const ent_shape_field *field)
{
    return (ent_history *)ent_at(published, shape->histories_at) + field->history;
}

/* The value that clients get. `published` is NULL until the tick after the entity is first seen. */
static inline const void *ent_client_value(const ent_entity *entity, const ent_published *published,
                                           const ent_shape_field *field)
{
    return published && field->published_at ? ent_at(published, field->published_at)
                                            : ent_at(entity, field->field.at);
}

#endif
