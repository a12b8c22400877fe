/* What the encoder and the decoder need to know about a layout, worked out once from its tables.
 * Each field names a short way to the wire and back, which gives what value_codec.h gives. */
#ifndef ENT_PLAN_H
#define ENT_PLAN_H

#include "check.h"
#include "value/quantize.h"

typedef enum ent_form {
    ENT_FORM_EXACT,
    ENT_FORM_QUANTIZED,
    ENT_FORM_UPDATE /* quantized, with each composite property as a whole patch */
} ent_form;

/* How a field moves between memory and the wire. */
typedef enum ent_move {
    ENT_MOVE_WORD,         /* a lone scalar that is its own wire form */
    ENT_MOVE_BYTES,        /* `size` bytes that are their own wire form, of one value or several */
    ENT_MOVE_STEPS,        /* quantized f32 lanes of a fixed width */
    ENT_MOVE_VARINT_STEPS, /* quantized f32 lanes, each a varint */
    ENT_MOVE_NUMBER_STEPS, /* a quantized integer or f64 */
    ENT_MOVE_REF,
    ENT_MOVE_TEXT,        /* bounded, with a length that takes one byte */
    ENT_MOVE_POOLED_TEXT, /* unbounded */
    ENT_MOVE_PARTS,       /* `count` items in place: an array, or one struct */
    ENT_MOVE_OPTIONAL,
    ENT_MOVE_LIST,       /* or a map */
    ENT_MOVE_WHOLE_HEAD, /* what starts a whole patch; it is never read */
    ENT_MOVE_VALUE       /* anything else, which value_codec.h takes */
} ent_move;

typedef struct ent_field ent_field;

/* The fields of an entity, or of each item of a container. */
typedef struct ent_fields {
    const ent_field *items;
    uint32_t count;
    uint32_t stride; /* bytes from one item of the container to the next */
} ent_fields;

/* A property, a part of one, or a run of neighbours. It fills one cache line. */
struct ent_field {
    const ent_type *type; /* of a run, the first value's */
    int32_t at;
    uint32_t size; /* in memory */
    uint16_t bit;
    uint8_t move; /* ent_move */
    bool is_quantized;
    bool shares_allowance; /* an earlier field of the same property has pooled storage */
    bool is_composite;     /* its type is */
    bool is_redirected;    /* in a client's copy, `at` and `bit` are those of another schema */
    union {
        ent_interval interval; /* ENT_MOVE_WORD */
        ent_checks checks;     /* ENT_MOVE_BYTES */
        ent_quantizer steps;
        struct {
            ent_fields parts;
            uint32_t count; /* of a list, the most */
            /* Of an item on the wire, if its parts are all runs that need no check; or zero. */
            uint32_t packed_size;
        };
    };
};

/* Bytes of an entity. */
typedef struct ent_span {
    int32_t at;
    uint32_t size;
} ent_span;

/* Some properties of a layout in bit order, with small structs flattened and neighbours joined. */
typedef struct ent_runs {
    ent_fields fields;
    const ent_span *spans; /* what a decoder must be able to put back */
    uint32_t span_count;
    ent_form form;
    void *memory; /* NULL where it owns none */
    size_t allocated_bytes;
} ent_runs;

/* `bits` has a bit for each property. Keeps no pointer to it. After a failure, and when zeroed,
 * `runs` owns nothing. */
ent_status ent_runs_init(ent_runs *runs, ent_heap *heap, const ent_layout *layout,
                         const uint64_t *bits, ent_form form);
void ent_runs_fini(ent_runs *runs, ent_heap *heap);

typedef struct ent_plan {
    const ent_layout *layout;
    ent_fields by_bit;   /* exact, one for each property */
    ent_fields by_alias; /* quantized, one for each that a client may see */
    ent_runs runs[ENT_AUDIENCE_COUNT];
    ent_runs exact, quantized; /* they own `by_bit` and `by_alias` */
} ent_plan;

/* After a failure it owns nothing. */
ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout);
void ent_plan_fini(ent_plan *plan, ent_heap *heap);

#endif
