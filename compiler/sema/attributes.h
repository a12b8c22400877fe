/* Attributes: reading them where they are written, and applying them to a field's type. */
#ifndef SEMA_ATTRIBUTES_H
#define SEMA_ATTRIBUTES_H

#include "sema/checker.h"

typedef enum attribute_id {
    ATTRIBUTE_AUDIENCE,
    ATTRIBUTE_PERSISTENT,
    ATTRIBUTE_INDEX,
    ATTRIBUTE_UNIQUE,
    ATTRIBUTE_POSITION,
    ATTRIBUTE_CLAMP,
    ATTRIBUTE_ANGLE,
    ATTRIBUTE_PREDICTED,
    /* From here to ATTRIBUTE_RANGE, each takes `false` in place of its arguments. */
    ATTRIBUTE_DETAIL,
    ATTRIBUTE_GROUP,
    ATTRIBUTE_HIDDEN,
    ATTRIBUTE_SHOWN_TO,
    /* The arguments of those above are names, and of those below, numbers. */
    ATTRIBUTE_VIEW,
    ATTRIBUTE_PRIORITY,
    ATTRIBUTE_RATE,
    ATTRIBUTE_HISTORY,
    ATTRIBUTE_VOLATILE,
    ATTRIBUTE_QUANTIZE,
    ATTRIBUTE_RANGE,
    ATTRIBUTE_ID,
    ATTRIBUTE_WAS,
    ATTRIBUTE_SIDE,
    ATTRIBUTE_EXPOSED,
    ATTRIBUTE_UNRELIABLE,
    ATTRIBUTE_LEVELS,
    ATTRIBUTE_FALLBACK,
    ATTRIBUTE_GLOBAL,
    ATTRIBUTE_COUNT
} attribute_id;

/* What attributes are written on. */
typedef enum attribute_place {
    ON_FIELD,
    ON_COMPONENT,
    ON_ENTITY,
    ON_INSTANCE,
    ON_METHOD,
    ON_ARGUMENT,
    ON_STRUCT_FIELD,
    ON_ENUM_MEMBER,
    ON_ARM,
    ON_TYPE,
    ON_LEVEL,
    ON_OVERRIDE
} attribute_place;

/* One attribute that has been read without error. */
typedef struct attribute {
    span where;
    const char *spelling; /* "@range" */
    bool is_off;          /* written with (false) */
    bool is_default;      /* a component's, so a field that it does not fit passes it by */
    uint32_t number;      /* the flags of an audience, a plane or callers; a side, id or rate */
    syntax_name name;     /* of a level, a levels table, a fallback or a field */
    literal *numbers;     /* a threshold, step, radius or priority, or the bounds of a range */
} attribute;

typedef struct attribute_set {
    const attribute *given[ATTRIBUTE_COUNT];
    former_names was;
    bool is_partial; /* an error lost one, so none is reported as missing */
} attribute_set;

attribute_set read_attributes(checker *c, const syntax_attributes *list, attribute_place place);

/* The attribute, unless it is absent or off. */
const attribute *attribute_of(const attribute_set *set, attribute_id id);

static inline model_mention mention_of(const attribute *given)
{
    return given ? (model_mention){given->name.text, given->name.where} : (model_mention){};
}

/* Fills the gaps in `set` from `below`. Former names are not passed on. */
void inherit_attributes(attribute_set *set, const attribute_set *below);

/* Whether `type` can take the attribute. If not, and it is no default, reports that it "fits ...".
 */
bool attribute_fits(checker *c, const attribute *given, const model_type *type, bool fits,
                    const char *fitting);

/* The bare type with the set's @range, @quantize, @clamp and @angle. */
const model_type *apply_limits(checker *c, const model_type *bare, const attribute_set *set);

/* A field's default: what is written, or else what it inherits, or else the type's. */
model_default check_default(checker *c, const syntax_member *field, const model_type *type,
                            const model_default *inherited);

/* Numbers, vec2 to vec4, and quat. */
bool is_measurable(const model_type *type);

#endif
