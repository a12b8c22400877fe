/* The model: a schema with every name resolved, every value typed and every offset decided.
 * It lives in the arena that it was loaded into. Emitters get it const and valid.
 *
 * Throughout: `doc` is the `##` text, valid UTF-8 with "\n" between lines, or NULL. `where` is the
 * declared name. A list whose count is zero may be NULL. "Declared order" runs through the files
 * with each file's imports before it.
 *
 * A server-only edit changes no client-visible order, offset or alias. It can change what the
 * lists in `model` hold and their order, so client output starts from the client-visible entities
 * and takes the components and types that it meets. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "support/source.h"
#include "value/value.h"

#include <entdef/schema.h>

typedef struct model_type model_type;
typedef struct model_value model_value;
typedef struct model_component model_component;
typedef struct model_entity model_entity;

/* Former names, from @was. */
typedef struct model_names {
    const char *const *items;
    uint32_t count;
} model_names;

/* A name that an attribute gives. `text` is NULL where there is none. */
typedef struct model_mention {
    const char *text;
    span where;
} model_mention;

/* With spaces between, as the runtime's tables hold them. NULL for none. */
const char *model_names_join(arena *memory, model_names names);

/* ---- Values ---- */

/* A value that fits its type. Values are shared, so they form a graph without cycles.
 *
 *   kind of `type`     held in
 *   bool               number.u, 0 or 1
 *   integers           number.i if signed, number.u if not
 *   f32, f64           number.f, already rounded for an f32; may be infinite or NaN
 *   enum               index, of the member; and number, its value
 *   ref                nothing: always none
 *   vector             lanes[count]
 *   str, bytes         bytes[count], with a NUL after them; a str is UTF-8 and holds no NUL
 *   array, list        count items
 *   map                count items, each a struct of key and value, in ascending key order
 *   optional           no item, or one
 *   struct             an item for each member
 *   variant            index, of the arm; and one item if that arm holds something */
struct model_value {
    const model_type *type; /* always a bare type */
    ent_number number;
    uint32_t index;
    uint32_t count;
    const float *lanes;
    const char *bytes;
    const model_value *const *items; /* read with model_value_item */
    const model_value *fill;         /* every item of an array that was not written out */
    uint64_t weight;                 /* its size as a tree: values within it, plus bytes of text */
    uint64_t pooled_bytes;           /* what the lists and maps in that tree take */
    bool is_zero;                    /* its memory is all zero bytes, with nothing pooled */
};

static inline const model_value *model_value_item(const model_value *value, uint32_t index)
{
    return value->fill ? value->fill : value->items[index];
}

/* A default and where it came from. */
typedef struct model_default {
    const model_value *value; /* never NULL */
    const char *origin;       /* the struct, component or entity that gave it */
    span where;               /* the value as written, or the field's name if none was */
    bool is_written;          /* false: it is the type's own default */
} model_default;

/* ---- Types ---- */

/* A struct's field, a variant's arm, an enum's member or a method's argument. The member of
 * `rt.members` at the same index has its offset, or an enum member's value. */
typedef struct model_member {
    const char *name;
    const char *doc;
    span where;
    model_names was;
    const model_type *type; /* NULL for an enum's member, and for an arm that holds nothing */
    model_default initial;  /* in structs; in an enum, only `is_written`, of the member's number */
} model_member;

/* Types are interned: equal types are one pointer. Aliases are resolved away. */
struct model_type {
    /* Laid out by ent_type_lay_out, and complete but for `defaults`, which is NULL. Every ent_type
     * that it points to is the `rt` of a model_type. `rt.name` is NULL for the structs
     * that have no declaration: a map's item, and a method's arguments and reply. */
    ent_type rt;
    const model_type *bare;      /* without @range and @quantize; itself if it has neither */
    const char *spelling;        /* of the bare type, as in the language: "list<Item, 200>" */
    const model_type *item;      /* of an array, list, map or optional */
    const model_member *members; /* rt.member_count of them; a map's item has "key" and "value" */
    const model_entity *target;  /* of a ref<Entity> */
    const model_value *initial;  /* the value of a field with no default */
    const char *doc;             /* these two for an enum, struct or variant */
    span where;
    uint32_t index; /* in model.types */
    uint32_t depth; /* zero if it holds no other type; at most ENT_MAX_DEPTH */
};

static inline const model_type *model_type_of(const ent_type *rt)
{
    return (const model_type *)rt;
}

typedef struct model_constant {
    const char *name;
    const char *doc;
    span where;
    /* Typed by its form: bool, i64 (u64 if it needs that), f64, str, vec2 to vec4, an enum or a
     * struct. NULL where only a use gives it a type, as for a list or `none`. */
    const model_value *value;
} model_constant;

typedef struct model_alias {
    const char *name;
    const char *doc;
    const model_type *type;
} model_alias;

typedef struct model_level {
    const char *name;
    const char *doc;
    span where;
    float radius;
    float hysteresis;
    uint16_t rate; /* its own @rate, or zero */
} model_level;

typedef struct model_levels {
    const char *name;
    const model_level *items; /* nearest first; 1 to ENT_MAX_LEVELS */
    uint32_t count;
} model_levels;

/* ---- Fields, methods and blocks ---- */

typedef enum model_body {
    MODEL_BASE,
    MODEL_CELL,
    MODEL_CLIENT,
    MODEL_BODY_COUNT
} model_body;

/* The offset of something that a block does not hold. */
#define MODEL_ABSENT UINT32_MAX

/* A block is what C makes of nested structs, with empty parts left out:
 *
 *     component:  struct { parent's block; own fields, in bit order }
 *     entity:     struct { parent's block; each new instance's block; own fields, in bit order }
 *
 * An empty block has size 0 and alignment 1. */
typedef struct model_block {
    uint32_t size;
    uint32_t align;
} model_block;

/* A field as one component, or the entity that declares it, has it. */
typedef struct model_field {
    const char *name;
    const char *doc;
    span where;      /* its latest declaration */
    model_names was; /* as written: "hp_max" or "Stats.hp" */
    const model_type *type;
    model_default initial;
    uint16_t flags;     /* ENT_PROPERTY_* */
    uint16_t pinned_id; /* @id, or zero */
    float threshold;    /* @volatile */
    const char *detail; /* the name of its level, or NULL */
    span detail_where;
    model_mention group; /* the key of its @group */
    uint16_t rate;       /* @rate, if that is above one */
    span rate_where;
    uint16_t history; /* @history, or zero */
    uint32_t rank;    /* in a component: its index in `fields`, so its bit less the first bit */
    uint32_t offsets[MODEL_BODY_COUNT]; /* in the component's blocks, or the entity's if its own */
} model_field;

typedef struct model_method {
    const char *name;
    const char *doc;
    span where;
    const char *owner;
    model_names was;
    const model_type *arguments; /* a struct, or NULL when there are none */
    const model_type *reply;     /* a struct whose one field is `value`, or NULL */
    ent_side side;
    uint8_t flags;      /* ENT_METHOD_* */
    uint16_t pinned_id; /* @id, or zero */
} model_method;

/* The type that follows its `->`, or NULL. */
static inline const model_type *model_reply_type(const model_method *method)
{
    return method->reply ? method->reply->members[0].type : nullptr;
}

/* ---- Components ---- */

struct model_component {
    const char *name;
    const char *doc;
    span where;
    model_names was;
    const model_component *parent;
    /* In bit order. The first parent->field_count are the parent's, at the same base and cell
     * offsets, with this component's defaults and attributes (so the range may differ). */
    const model_field *fields;
    const model_field *const *declared; /* the same fields in declared order */
    uint32_t field_count;
    uint32_t client_field_count;
    const model_method *const *methods; /* the parent's first */
    uint32_t method_count;
    model_block blocks[MODEL_BODY_COUNT];
    /* It changes which of its parent's fields a client sees. Its client block then does not embed
     * the parent's, and is a struct of all its client-visible fields in bit order. */
    bool has_flat_client;
    uint32_t index; /* in model.components */
};

/* ---- Entities ---- */

/* One component in one entity. Children share their parent's instances by pointer. */
typedef struct model_instance {
    const char *name; /* the slot's, or else the component's */
    const char *doc;
    span where;
    model_names was; /* the slot's former names, or else the component's */
    bool is_slot;
    const model_component *component;
    const model_entity *owner; /* the entity that first listed it */
    uint32_t first_bit;
    uint32_t first_alias;               /* how many client-visible properties come before it */
    uint32_t first_method;              /* in model_layout.methods */
    uint32_t offsets[MODEL_BODY_COUNT]; /* of its blocks in the entity's; MODEL_ABSENT if empty */
} model_instance;

/* One field in one entity. Children share their parent's properties by pointer. */
typedef struct model_property {
    const char *name; /* the full name */
    model_names was;  /* every former full name */
    const model_field *field;
    const model_instance *instance; /* NULL for an entity's own field */
    const model_entity *owner;      /* the entity that brought it in */
    uint32_t bit;
    uint32_t position; /* in model_layout.declared */
    uint16_t utype;
    uint16_t alias; /* or ENT_NO_ALIAS */
    uint8_t group;  /* one more than the index of its key in model_layout.group_keys; or zero */
    uint32_t offsets[MODEL_BODY_COUNT]; /* in the entity's blocks */
} model_property;

/* The keys that have one last name. */
typedef struct model_key_kind {
    const char *name;
    const model_property *first; /* to be named by an attribute */
} model_key_kind;

typedef struct model_key {
    const model_property *property;
    uint16_t kind; /* in model.key_kinds */
} model_key;

/* One method in one entity. Children share these by pointer too. */
typedef struct model_call {
    const char *name; /* the full name */
    model_names was;  /* every former full name */
    const model_method *method;
    const model_instance *instance; /* NULL for an entity's own method */
    const model_entity *owner;
    uint32_t index; /* in model_layout.methods */
    uint16_t utype;
    uint16_t alias; /* or ENT_NO_ALIAS */
} model_call;

/* What an entity shares with its prefabs. Each list starts with all of the parent's. */
typedef struct model_layout {
    const model_entity *owner; /* the entity that introduced it */
    const struct model_layout *parent;
    const model_property *const *properties; /* in bit order */
    const model_property *const *declared;   /* the same in declared order */
    const model_instance *const *instances;
    const model_call *const *methods; /* each new instance's, then the entity's own */
    uint32_t property_count;
    uint32_t instance_count;
    uint32_t method_count;
    uint32_t client_property_count;
    uint32_t client_method_count;
    uint32_t mask_words;            /* at least one */
    const model_property *position; /* or NULL */
    model_block blocks[MODEL_BODY_COUNT];
    int32_t base_at;                                        /* as in ent_layout */
    const model_property *group_keys[ENT_MAX_FIELD_GROUPS]; /* those that group its fields */
    uint32_t group_count;
    const model_key *keys; /* those first, and then every other; not in the parent's order */
    uint32_t key_count;
} model_layout;

/* Which other clients see an entity, by its own attributes or those that it inherits. Each member
 * is zero or NULL if it has no such attribute. */
typedef struct model_visibility {
    const model_property *group, *shown_to, *hidden;
    float view;
    float priority;
    bool is_global;
} model_visibility;

/* A value that an entity sets. */
typedef struct model_override {
    uint32_t bit;
    model_default initial;
} model_override;

struct model_entity {
    const char *name;
    const char *doc;
    span where;
    model_names was;
    const model_entity *parent;
    const model_layout *layout; /* a prefab's is its parent's */
    /* The layout of the nearest entity, from this one up, that adds something client-visible. To a
     * client, an entity that is not its owner is a prefab. NULL if no client sees the type. */
    const model_layout *client_layout;
    const model_levels *levels;      /* its own or inherited; or NULL */
    const model_override *overrides; /* its own, by ascending bit; see model_entity_default */
    const uint16_t *filled_bits; /* of the properties whose default here is not zero, ascending */
    model_visibility visibility;
    uint32_t override_count;
    uint32_t filled_count;
    uint16_t index; /* in model.entities */
    uint16_t id;
    uint16_t alias; /* among the client-visible types, or ENT_NO_ALIAS */
    bool is_prefab;
    bool has_pinned_id;
};

/* A declaration, other than an entity, that no other one names. */
typedef struct model_unused {
    const char *kind; /* "component" */
    const char *name;
    span where;
} model_unused;

typedef struct model {
    const source *const *files; /* every file that was read, once */
    const model_constant *const *constants;
    const model_alias *const *aliases;
    const model_type *const *types;           /* declared or used, each after all that it holds */
    const model_component *const *components; /* declared order, but a parent before its child */
    const model_entity *const *entities;      /* likewise */
    const model_unused *unused;
    const model_key_kind *const *key_kinds;
    uint32_t key_kind_count;
    uint32_t unused_count;
    uint32_t file_count;
    uint32_t constant_count;
    uint32_t alias_count;
    uint32_t type_count;
    uint32_t component_count;
    uint32_t entity_count;
} model;

/* ---- Questions ---- */

/* The default of a property in this entity: the nearest override, or else the field's. */
const model_default *model_entity_default(const model_entity *entity,
                                          const model_property *property);

/* The index in `entity->levels` of the farthest level within which other clients see the field.
 * For a field with no @detail it is the number of levels: the rest of the view. */
uint32_t model_entity_level(const model_entity *entity, const model_field *field);

static inline bool model_field_in_audience(const model_field *field, ent_audience audience)
{
    static const uint16_t flags[ENT_AUDIENCE_COUNT] = {
        [ENT_AUDIENCE_BASE] = ENT_PROPERTY_BASE,        [ENT_AUDIENCE_GHOSTS] = ENT_PROPERTY_GHOSTS,
        [ENT_AUDIENCE_OWNER] = ENT_PROPERTY_OWNER,      [ENT_AUDIENCE_OTHERS] = ENT_PROPERTY_OTHERS,
        [ENT_AUDIENCE_SAVED] = ENT_PROPERTY_PERSISTENT,
    };
    if (audience == ENT_AUDIENCE_CELL)
        return !(field->flags & ENT_PROPERTY_BASE);
    return audience == ENT_AUDIENCE_ALL || (field->flags & flags[audience]);
}

static inline bool model_field_in_body(const model_field *field, model_body body)
{
    if (body == MODEL_CLIENT)
        return field->flags & (ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS);
    return (body == MODEL_BASE) == ((field->flags & ENT_PROPERTY_BASE) != 0);
}

/* An integer, an enum or a ref; and a field of one that ghosts get. */
bool model_type_can_be_key(const model_type *type);
bool model_field_can_be_key(const model_field *field);

/* The key of a property's @group in that layout, or NULL. */
const model_property *model_group_key(const model_layout *layout, const model_property *property);

/* "xz", "xy" or "xyz", for the flags of a position. */
const char *model_plane_name(uint16_t flags);

/* Whether it is a client method or an exposed one. */
bool model_method_is_client_visible(const model_method *method);

/* Whether it is an enum, struct or variant that the schema declares. */
bool model_type_is_declared(const model_type *type);

/* Spellings in the language: "all_clients" for a field's flags, "cell", and "cell". */
const char *model_audience_name(uint16_t flags);
const char *model_audience_with_ghosts(uint16_t flags); /* and with the same clients */
const char *model_body_name(model_body body);
const char *model_side_name(ent_side side);

/* The flags that an audience's name stands for. False if it is no audience. */
bool model_audience_flags(const char *name, uint16_t *flags);

#define MODEL_AUDIENCE_FLAGS \
    (ENT_PROPERTY_BASE | ENT_PROPERTY_GHOSTS | ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS)

#endif
