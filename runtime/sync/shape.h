/* How one entity type is replicated, worked out once. Masks here are indexed by aliasID. */
#ifndef ENT_SHAPE_H
#define ENT_SHAPE_H

#include "codec/encoder.h"
#include "protocol.h"
#include "value/patch.h"

enum {
    ENT_OWNER_ROW = 0,
    ENT_LEVEL_ROWS = 1,
    ENT_BRIEF_BYTES = 64
};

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
    const uint64_t *rows; /* the owner's; then one for each level, nearest first */
    const uint64_t *composite;
    const uint64_t *volatiles;    /* those with a threshold */
    const uint64_t *listed;       /* all but the headed ones */
    const uint64_t *visible_bits; /* by bit, not by aliasID: all that has an alias */
    const ent_property *position; /* NULL if it has none; it need not be client-visible */
    ent_headed headed;
    const ent_shape_field *headed_fields[ENT_HEADED_COUNT];
    uint64_t headed_bits[ENT_HEADED_COUNT]; /* the same as masks, when one word is enough */
    uint32_t history_count;
    uint32_t published_bytes; /* no bytes, if it needs no ent_published */
    uint32_t largest_update;  /* bytes at most, or UINT32_MAX */
    bool is_seen_by_others;
    bool has_near_form;
    bool is_bit_alias; /* every property's aliasID is its bit */
    /* When one word is enough: headed properties that every level sees and that fit in a word
     * together, and listed ones that fit ENT_BRIEF_BYTES each. */
    uint64_t move_bits, brief_bits;
    int32_t x_at, z_at; /* of the position, in bytes from the entity */
    size_t allocated_bytes;
} ent_shape;

/* What clients have been given of a watched entity, where that is not simply its present value: a
 * mask of what last changed, one of the volatile values held back, their copies, and the histories.
 */
typedef uint64_t ent_published;

ent_shape *ent_shape_create(ent_heap *heap, const ent_entity_type *type, const ent_plan *plan);
void ent_shape_destroy(ent_shape *shape, ent_heap *heap);

static inline const uint64_t *ent_shape_row(const ent_shape *shape, uint32_t row)
{
    return shape->rows + (size_t)row * shape->words;
}

/* The value that clients get. `published` may be NULL. */
static inline const void *ent_client_value(const ent_entity *entity, const ent_published *published,
                                           const ent_shape_field *field)
{
    return published && field->published_at ? ent_at(published, field->published_at)
                                            : ent_at(entity, field->field.at);
}

#endif
