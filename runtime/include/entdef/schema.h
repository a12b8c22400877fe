/* The const tables that `entdef gen` writes, and look-ups in them for tools and scripts.
 *
 * A server's schema holds every property. A client's holds the client-visible ones alone, so that
 * there a property's bit is its aliasID and a type's index is its alias. */
#ifndef ENTDEF_SCHEMA_H
#define ENTDEF_SCHEMA_H

#include <entdef/base.h>

ENT_BEGIN_DECLS

/* What a value is, and how it lies in memory. */
typedef enum ent_kind {
    ENT_KIND_BOOL,
    ENT_KIND_I8,
    ENT_KIND_I16,
    ENT_KIND_I32,
    ENT_KIND_I64,
    ENT_KIND_U8,
    ENT_KIND_U16,
    ENT_KIND_U32,
    ENT_KIND_U64,
    ENT_KIND_F32,
    ENT_KIND_F64,
    ENT_KIND_ENUM,     /* an integer of kind `scalar` that equals one of `members` */
    ENT_KIND_REF,      /* ent_id */
    ENT_KIND_VECTOR,   /* float[count]: vectors, quat and matrices, told apart by `name` */
    ENT_KIND_STR,      /* char[count + 1], ending in a NUL; ent_text when unbounded */
    ENT_KIND_BYTES,    /* { uint32_t size; uint8_t data[count]; }; ent_bytes when unbounded */
    ENT_KIND_ARRAY,    /* item[count] */
    ENT_KIND_LIST,     /* ent_list of `item` */
    ENT_KIND_MAP,      /* ent_list of `item`, a struct of key and value, in ascending key order */
    ENT_KIND_OPTIONAL, /* { bool present; item value; } */
    ENT_KIND_STRUCT,   /* `members`, in declared order */
    ENT_KIND_VARIANT   /* { uint16_t arm; union of `members`; }, where arm indexes `members` */
} ent_kind;

enum {
    ENT_TYPE_RANGED = 1,  /* `min` and `max` hold */
    ENT_TYPE_POOLED = 2,  /* it, or something in it, has pooled storage */
    ENT_TYPE_PLAIN = 4,   /* a number or vector with no range or step: any bytes are a value */
    ENT_TYPE_ANGLE = 8,   /* @angle: the two ends of its range are one */
    ENT_TYPE_CLAMPED = 16 /* @clamp: a write outside its range stores the nearest end */
};

/* `i` for signed integers, `u` for unsigned ones, `f` for floats and vectors. */
typedef union ent_number {
    int64_t i;
    uint64_t u;
    double f;
} ent_number;

typedef struct ent_type ent_type;

/* A struct's field, a variant's arm or an enum's member.
 * Here and below, `was` holds the former names with a space between them, or is NULL. In a
 * client's tables each is a '#' and the name's hash. */
typedef struct ent_member {
    const char *name;
    const char *was;
    const ent_type *type; /* NULL for an enum's member, and for an arm that holds nothing */
    uint32_t offset;
    ent_number value; /* an enum member's */
} ent_member;

/* The type of a value. A field with @range or @quantize has a type of its own that carries them. */
struct ent_type {
    uint8_t kind;   /* ent_kind */
    uint8_t scalar; /* ent_kind of an enum's integer, a vector's lanes, or a number itself */
    uint8_t flags;  /* ENT_TYPE_* */
    uint8_t align;
    uint32_t size;
    uint32_t count; /* a length or a bound, as ent_kind says; zero is unbounded */
    uint32_t member_count;
    const ent_member *members;
    const ent_type *item;
    const char *name;     /* of a vector, enum, struct or variant, or the entity that a ref names */
    const void *defaults; /* a struct's default value; NULL where each field starts empty */
    ent_number min, max;  /* for an f32 or a vector, values that a float holds exactly */
    double step;          /* @quantize, or zero */
    /* For each of an enum's or variant's members, one more than the index of its @fallback, or
     * zero. NULL where no member has one. */
    const uint32_t *fallbacks;
};

/* A set of an entity's properties. */
typedef enum ent_audience {
    ENT_AUDIENCE_ALL,
    ENT_AUDIENCE_BASE,
    ENT_AUDIENCE_CELL,
    ENT_AUDIENCE_GHOSTS,
    ENT_AUDIENCE_OWNER,
    ENT_AUDIENCE_OTHERS,
    ENT_AUDIENCE_SAVED,
    ENT_AUDIENCE_COUNT
} ent_audience;

/* A client's tables keep only OWNER, OTHERS, POSITION, VOLATILE, PREDICTED and LAST_CALL, and
 * POSITION only where the client sees it. */
enum {
    ENT_PROPERTY_BASE = 1, /* lives on the base; otherwise on the cell */
    ENT_PROPERTY_GHOSTS = 2,
    ENT_PROPERTY_OWNER = 4,
    ENT_PROPERTY_OTHERS = 8,
    ENT_PROPERTY_PERSISTENT = 16,
    ENT_PROPERTY_INDEX = 32,
    ENT_PROPERTY_UNIQUE = 64,
    ENT_PROPERTY_POSITION = 128,
    ENT_PROPERTY_VOLATILE = 256,
    ENT_PROPERTY_XY = 512,   /* @position(xy), on a vec3 */
    ENT_PROPERTY_XYZ = 1024, /* @position(xyz) */
    ENT_PROPERTY_PREDICTED = 2048,
    ENT_PROPERTY_LAST_CALL = 4096 /* the u32 that an entity with a @predicted field is given */
};

/* The alias of a property, method or entity type that no client sees. */
#define ENT_NO_ALIAS 0xffff

typedef struct ent_property {
    const char *name; /* the full name, such as "Health.hp" */
    const char *was;  /* former full names, with those that a renamed component or slot gives */
    const ent_type *type;
    int32_t at;      /* bytes from the ent_entity to the value; negative on the base */
    uint16_t utype;  /* zero in a client's tables */
    uint16_t alias;  /* counts the client-visible properties from zero, in bit order */
    uint16_t flags;  /* ENT_PROPERTY_* */
    float threshold; /* @volatile; zero in a client's tables */
    uint16_t rate;   /* @rate, if that is above one and other clients see it. A client's tables have
                      * it only for a   position or a volatile value */
    uint8_t group;   /* @group: one more than the index of its key in the layout's; or zero */
    uint16_t history; /* @history, in ticks; zero in a client's tables */
} ent_property;

typedef enum ent_side {
    ENT_SIDE_BASE,
    ENT_SIDE_CELL,
    ENT_SIDE_CLIENT
} ent_side;

enum {
    ENT_METHOD_EXPOSED = 1,
    ENT_METHOD_UNRELIABLE = 2,
    ENT_METHOD_VIEWERS = 4,    /* @exposed(viewers); it has ENT_METHOD_EXPOSED too */
    ENT_METHOD_NUMBERED = 8,   /* it is an exposed cell method of an entity with a `last_call` */
    ENT_METHOD_PERSISTENT = 16 /* in a server's tables */
};

typedef struct ent_method {
    const char *name; /* the full name */
    const char *was;
    const ent_type *arguments; /* a struct, or NULL when there are none */
    uint16_t utype;            /* zero in a client's tables */
    uint16_t alias;            /* counts the client and exposed methods from zero, in order */
    uint8_t side;              /* ent_side */
    uint8_t flags;             /* ENT_METHOD_* */
    const ent_type *reply;     /* a struct whose one field is `value`; or NULL */
} ent_method;

typedef struct ent_component {
    const char *name;
    /* The component whose blocks and bits start this one's, or NULL. */
    const struct ent_component *parent;
    uint32_t property_count; /* with the parent's */

    /* The rest describes it apart from any entity, as a scene needs. A client's tables omit it. */
    uint32_t block_size;
    uint32_t base_size;
    const char *was;
    const ent_property *properties; /* `at` counts from the start of the block; no ids */
    const void *block_defaults;
    const void *base_defaults;
} ent_component;

/* One component in one entity. */
typedef struct ent_instance {
    const char *name; /* the slot's, or else the component's */
    const ent_component *component;
    int32_t block_at; /* bytes from the ent_entity to its part of the cell or client block */
    int32_t base_at;  /* and of the base block */
    uint32_t first_bit;
    uint16_t first_method, method_count; /* in the layout's; the parent component's come first */
} ent_instance;

/* The keys that have one last name, in any type. Either all of them are refs, or none is. */
typedef struct ent_key_kind {
    const char *name;
    bool is_ref;
} ent_key_kind;

/* A field whose value names a group: an integer, an enum or a ref that ghosts get. */
typedef struct ent_key_field {
    uint16_t bit;
    uint16_t kind; /* in ent_schema.key_kinds */
} ent_key_field;

/* What an entity type shares with its prefabs. An entity lies in memory as
 *
 *     base block ... dirty mask, last word first | ent_entity | cell or client block
 *
 * so that a child type grows at both ends and moves nothing of its parent's. */
typedef struct ent_layout {
    const char *name;               /* of the entity type that introduced it */
    const ent_property *properties; /* indexed by bit */
    const ent_method *methods;
    const ent_instance *instances;
    const uint64_t *audiences; /* ENT_AUDIENCE_COUNT masks in a row, of `mask_words` words each */
    uint32_t property_count;
    uint32_t method_count;
    uint32_t instance_count;
    uint32_t mask_words; /* at least one */
    uint32_t block_size; /* of the cell block, or in a client's tables of the client block */
    uint32_t base_size;
    int32_t base_at; /* bytes from the ent_entity to the base block, a multiple of 8; or zero */
    /* Every field that is of a kind, whether or not this type's own attributes name it. Those that
     * its fields' @group name come first. A client's tables have none. */
    const ent_key_field *keys;
    uint32_t key_count;
} ent_layout;

/* A detail level. A client's tables hold the name and the mask alone. */
typedef struct ent_level {
    const char *name;
    float radius;
    float hysteresis;
    const uint64_t *mask; /* all that other clients see from within this level, in every group */
    uint16_t rate;        /* the largest @rate above one of this level and the nearer; or zero */
} ent_level;

/* Which other clients see an entity. Zero is the default, and all that a client's tables hold. */
typedef struct ent_visibility {
    uint16_t group;    /* @group: one more than the index of its key in the layout's */
    uint16_t shown_to; /* likewise */
    uint16_t hidden;   /* @hidden: one more than the bit of its flag */
    bool is_global;
    float view;     /* @view, a radius */
    float priority; /* @priority */
} ent_visibility;

typedef struct ent_entity_type {
    const char *name;
    const char *was;
    const struct ent_entity_type *parent;
    const ent_layout *layout;
    const void *block_defaults; /* an image of the cell or client block; NULL if it is empty */
    const void *base_defaults;
    /* Nearest first. The last one, named "", is the rest of the view and has no radius. */
    const ent_level *levels;
    uint16_t level_count; /* at least one */
    uint16_t index;       /* in ent_schema.types */
    uint16_t id;          /* zero in a client's tables */
    uint16_t alias;       /* counts the client-visible types from zero, in index order */
    ent_visibility visibility;
} ent_entity_type;

typedef struct ent_schema {
    uint32_t tables_version; /* ENT_TABLES_VERSION */
    bool is_client;
    const char *name;
    const ent_entity_type *const *types;
    const ent_component *const *components;
    uint32_t type_count;
    uint32_t component_count;
    uint64_t fingerprint;            /* a hash of all that a client must agree on */
    const ent_type *const *variants; /* all that are declared; none in a client's tables */
    uint32_t variant_count;
    const ent_key_kind *key_kinds; /* those that some attribute names; none in a client's tables */
    uint32_t key_kind_count;
} ent_schema;

/* Look-ups by name or id search the tables, so keep the result. NULL when there is none. */
ENT_API const ent_entity_type *ent_schema_find_type(const ent_schema *schema, const char *name);
ENT_API const ent_entity_type *ent_schema_find_type_id(const ent_schema *schema, uint16_t id);
ENT_API const ent_property *ent_layout_find_property(const ent_layout *layout, const char *name);
ENT_API const ent_property *ent_layout_find_utype(const ent_layout *layout, uint16_t utype);
ENT_API const ent_member *ent_type_find_member(const ent_type *type, const char *name);

/* Whether `type` is `ancestor` or inherits from it. */
ENT_API bool ent_entity_type_is(const ent_entity_type *type, const ent_entity_type *ancestor);

static inline const uint64_t *ent_layout_mask(const ent_layout *layout, ent_audience audience)
{
    return layout->audiences + (size_t)audience * layout->mask_words;
}

static inline bool ent_mask_has(const uint64_t *mask, uint32_t bit)
{
    return (mask[bit / 64] >> (bit % 64) & 1) != 0;
}

ENT_END_DECLS

#endif
