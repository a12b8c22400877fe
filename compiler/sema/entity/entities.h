/* What the checks of components and entities share: fields, methods and blocks. */
#ifndef SEMA_ENTITIES_H
#define SEMA_ENTITIES_H

#include "sema/attributes.h"

/* Fields have a namespace, and the methods of each side have theirs, indexed by ent_side. */
#define FIELD_NAMES 3
#define NAMESPACE_COUNT 4

/* The meaning of a name among a component's fields, or among an entity's fields and instances. */
typedef struct checked_field {
    model_field model;
    attribute_set attributes; /* its own, over those that it inherits */
    scope_entry *entry;
    const model_property *property; /* for an entity's own field */
    model_instance *instance;       /* or else this alone, for a component in an entity */
} checked_field;

typedef struct checked_method {
    model_method model;
    former_names was;
} checked_method;

/* What one component or entity declares itself. */
typedef struct own_members {
    scope names[NAMESPACE_COUNT];
    VEC(checked_field *) fields; /* the new ones, in declared order */
    VEC(checked_method *) methods;
} own_members;

typedef struct checked_component {
    model_component model;
    own_members own;
    attribute_set defaults;
    bool is_oversized; /* and reported as such */
} checked_component;

typedef struct checked_layout {
    model_layout model;
    scope former[NAMESPACE_COUNT];       /* full names */
    VEC(const model_property *) details; /* the first to name each level */
    bool is_oversized;
    bool has_new_pin;                    /* a member that it adds has an @id */
    struct checked_layout *base_root;    /* the topmost in its chain with base fields */
    uint32_t largest_base, largest_mask; /* in the subtree of a base root */
    uint32_t next_utype;
} checked_layout;

typedef struct checked_entity {
    model_entity model;
    own_members own;
    VEC(checked_field *) instances; /* the new ones */
    const attribute *pinned_id;
    bool has_lost_levels;
    uint64_t written_weight; /* of its defaults that are not zero */
} checked_entity;

/* ---- fields.c ---- */

void own_members_init(checker *c, own_members *own, const own_members *parent);

/* Checks a new field and declares it. Its attributes stand over `defaults`, which may be NULL. */
void declare_field(checker *c, own_members *own, const syntax_member *syntax,
                   const attribute_set *defaults);

/* Gives an entity the field that goes with a @predicted one, unless it has that. */
void declare_last_call(checker *c, own_members *own, const model_field *predicted);

/* The field as `syntax` changes it, or NULL after an error. */
checked_field *redeclare_field(checker *c, const syntax_member *syntax,
                               const checked_field *earlier);

void declare_method(checker *c, own_members *own, const syntax_member *syntax);

/* Gives the new fields and methods their former names, once every live name is declared. */
void claim_member_names(checker *c, own_members *own);

/* The former names of the active component or entity. */
model_names claim_declaration_names(checker *c, const former_names *was);

/* Reports a second @position. */
void report_positions(checker *c, span where, const char *first, span first_where,
                      const char *second);

/* Whether the active declaration may have that many `what` ("properties"). */
bool is_within_member_limit(checker *c, uint64_t count, const char *what);

/* ---- blocks.c ---- */

/* Puts a part after what the block holds, and returns its offset; MODEL_ABSENT if it is empty. */
uint32_t block_append(model_block *block, model_block part);

/* The new fields in bit order. */
checked_field **sort_fields(checker *c, const own_members *own);

/* Puts a field in each of the blocks that it belongs to. */
void place_field(model_block *blocks, model_field *field);

/* Pads each block. False if one is too large, which is reported unless `is_reported`. */
bool finish_blocks(checker *c, model_block *blocks, bool is_reported);

/* ---- entity_layout.c, entity_names.c, entity_values.c, visibility.c, numbering.c ---- */

/* The layout of an entity that adds to its parent's; NULL past a limit. */
checked_layout *lay_out_entity(checker *c, checked_entity *entity);

const char *full_name(checker *c, const model_instance *instance, const char *name);

/* Claims every former full name of a field or method that the entity has just gained. */
model_names claim_full_names(checker *c, const checked_entity *entity, checked_layout *layout,
                             unsigned space, const model_instance *instance, syntax_name member,
                             model_names was);

/* Checks the arguments and assignments in the entity's body, and stores them as its overrides. */
void check_overrides(checker *c, checked_entity *entity, const syntax_declaration *syntax);

/* Applies the entity's attributes on who sees it, and finds the keys of its new grouped fields. */
void check_visibility(checker *c, checked_entity *entity, const attribute_set *set);

/* Gives each layout its keys, once every entity has named those that it uses. */
void list_keys(checker *c);

/* Gives out type ids, type aliases, utypes and `base_at`. */
void number_entities(checker *c);

/* ---- rows.c ---- */

/* Whether the declaration is a row, with a parent that its sheet allows. */
bool is_usable_row(checker *c, const checked_entity *entity, const syntax_declaration *row);

/* The property that a heading names in a layout, and the value that a cell gives a field of that
 * type. Each is NULL after an error. */
const model_property *row_property(checker *c, const struct syntax_sheet *sheet,
                                   const syntax_value *heading, const model_layout *layout);
const syntax_value *row_value(checker *c, const struct syntax_sheet *sheet,
                              const syntax_value *cell, const model_type *type);

/* Checks those that no row has used, once every entity is resolved. */
void check_headings(checker *c, const struct syntax_sheet *sheet);

#endif
