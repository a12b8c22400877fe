/* A KBEngine or BigWorld tree on its way to a schema. The passes at the end of this file run in
 * that order, and each fills in the parts that are marked with its name. */
#ifndef LEGACY_TREE_H
#define LEGACY_TREE_H

#include "legacy/folders.h"
#include "legacy/import.h"

#include <entdef/schema.h>

/* ---- Types ---- */

typedef enum legacy_kind {
    LEGACY_INTEGER,
    LEGACY_FLOAT,
    LEGACY_VECTOR,
    LEGACY_TEXT,
    LEGACY_BLOB,
    LEGACY_OPAQUE, /* bytes that stand in for a value that only Python understands */
    LEGACY_REF,
    LEGACY_LIST,
    LEGACY_ARRAY,
    LEGACY_STRUCT,
    LEGACY_OPTIONAL
} legacy_kind;

/* An alias is a copy of its type with another spelling. Values are text in the language. */
typedef struct legacy_type {
    legacy_kind kind;
    const char *spelling;
    const char *resolved; /* the spelling without aliases */
    const char *zero;     /* the language's default */
    const char *initial;  /* the engine's, where a <Type> gives one; or NULL */
    uint32_t count;       /* a number's bits, a vector's lanes, or a list's or array's size */
    bool is_signed;
    const struct legacy_type *item;
    const struct legacy_declaration *record; /* of a struct */
    uint32_t depth;
    uint64_t cells; /* how many values it holds in place */
} legacy_type;

/* A property, a method, or a struct's field. */
typedef struct legacy_member {
    const char *name;
    const char *key; /* equal for two that the engine takes as one; a field's is its XML name */
    span where;
    text_list above, below;  /* comments */
    const legacy_type *type; /* NULL for a method */
    const char *value;
    uint16_t flags; /* ENT_PROPERTY_* or ENT_METHOD_* */
    uint16_t utype;
    span utype_where;
    const char *detail;
    span detail_where; /* nowhere if the level is only implied */
    ent_side side;
    const char *arguments; /* as they are written between the parentheses */
    const char *reply;     /* with its arrow, or empty */
    const char *signature; /* their resolved types */
    bool detail_is_defined;
    bool is_written;
} legacy_member;

typedef VEC(legacy_member *) legacy_members;

/* An @alias, or with `fields` a @struct. */
typedef struct legacy_declaration {
    const char *name;
    span where;
    text_list above, below;
    const char *target;
    legacy_members fields;
    map by_key;
} legacy_declaration;

/* ---- Entities, interfaces and components ---- */

typedef struct legacy_unit legacy_unit;

typedef enum legacy_role {
    LEGACY_ENTITY,
    LEGACY_INTERFACE,
    LEGACY_COMPONENT,
    LEGACY_ROLE_COUNT
} legacy_role;

/* Where one file names another. */
typedef struct legacy_link {
    legacy_unit *unit;
    span where;
    text_list above;
    const char *slot; /* or NULL */
    xml_node *node;
    bool is_attached; /* by <ofEntity> */
} legacy_link;

typedef VEC(legacy_link) legacy_links;

/* A component as an entity lists it. */
typedef struct legacy_use {
    legacy_link link;
    bool is_inherited;
    bool is_flattened; /* its members are written as the holder's own */
} legacy_use;

/* A member as one unit has it. */
typedef struct legacy_entry {
    legacy_member *member;
    const char *value;
    const char *inherited_value; /* the parent's */
    const char *listed_value;    /* that of the component in `use` */
    legacy_use *use;             /* NULL for the unit's own, or its parent's own */
    bool is_inherited;
    bool is_replaced;
} legacy_entry;

/* Whether the unit has it under its bare name, and not through a component. */
static inline bool legacy_entry_is_direct(const legacy_entry *entry)
{
    return !entry->is_replaced && (!entry->use || entry->use->is_flattened);
}

typedef struct legacy_level {
    const char *name;
    double radius;
    double hysteresis;
    span where;
} legacy_level;

typedef VEC(legacy_level) legacy_levels;

typedef struct legacy_table {
    const char *name;
    span where;
    legacy_levels levels;
} legacy_table;

/* In rising order of what clients get. */
typedef enum legacy_motion {
    LEGACY_UNPLACED,
    LEGACY_SERVER_PLACED,
    LEGACY_FIXED,
    LEGACY_VOLATILE,
    LEGACY_MOTION_COUNT
} legacy_motion;

struct legacy_unit {
    /* load */
    legacy_role role;
    const char *name;
    span where;
    xml_node *root;    /* NULL if the importer made the unit up */
    xml_node *listing; /* in entities.xml; or NULL */
    legacy_unit *parent;
    legacy_links interfaces, components;
    uint32_t height; /* of all that it names; zero while it is being loaded */
    bool is_server_only;

    /* members */
    text_list above, below;
    legacy_members members;
    legacy_levels own_levels;
    legacy_motion own_motion; /* LEGACY_UNPLACED if it has no <Volatile> */
    text_list motion_comments;
    const double *own_appeal; /* its <AppealRadius>, or NULL */

    /* merge */
    VEC(legacy_use *) uses;
    VEC(legacy_entry *) entries;
    VEC(legacy_unit *) reached; /* every interface, with its parent's */
    legacy_levels levels;
    legacy_motion motion;
    const double *appeal;
    legacy_unit *unsaved;      /* its child for a slot that is not persistent */
    const legacy_unit *walker; /* the last holder whose interfaces led here */
    bool is_reached_twice;
    bool is_child; /* an interface that has taken in the members of its only interface */
    bool is_unsaved;

    /* place */
    const legacy_table *table;
    double view;                 /* or zero */
    legacy_motion needed_motion; /* the most that it or a descendant needs */
    legacy_motion held_motion;   /* that of the transform that it lists or inherits */
};

typedef struct legacy_tree {
    arena *memory;
    report log;
    folders disk;
    legacy_dialect dialect;
    const map *clashes; /* see legacy_clash_count */
    map names;

    VEC(xml_node *) files; /* the root of every file that was read */
    VEC(xml_node *) type_files;
    VEC(legacy_unit *) units; /* each after its parent */
    map units_by_path[LEGACY_ROLE_COUNT];
    text_list above; /* comments that belong to no declaration */

    map aliases;
    map stand_ins;
    uint32_t type_depth;
    VEC(legacy_declaration *) declarations;
    VEC(legacy_table *) tables;
    legacy_unit transforms[LEGACY_MOTION_COUNT]; /* a name and a place, for those in use */
    legacy_counts read, written;
} legacy_tree;

/* ---- Names ---- */

/* How many times the thing declared at `where` was found to clash, in earlier attempts. */
size_t legacy_clash_count(const map *clashes, span where);
void legacy_add_clash(map *clashes, span where);

/* `name` if it is an identifier; otherwise the nearest one, with a warning. Here and below, one
 * that is too long is an error. */
const char *legacy_identifier(legacy_tree *tree, const char *name, span where);
bool legacy_is_identifier(const char *name);

/* Takes a top-level name: `name`, or else it with `suffix`, and then a number. */
const char *legacy_claim(legacy_tree *tree, const char *name, const char *suffix, span where);

/* The same for a name that the XML gave, warning if it has to change. */
const char *legacy_declare(legacy_tree *tree, const char *name, const char *suffix, span where);

/* `name`, or it with a number, such that it is new in `taken`; and adds it there. */
const char *legacy_unique(map *taken, const char *name);

/* ---- Types and values ---- */

/* The type that the text of `node` names, or NULL if it was reported. An inline struct is called
 * `hint`. */
const legacy_type *legacy_read_type(legacy_tree *tree, xml_node *node, const char *hint);
/* The same for <ReturnValues>: the type of its one value, a struct of several, or a u8 for none. */
const legacy_type *legacy_read_reply(legacy_tree *tree, xml_node *node, const char *hint);

/* The value of a <Default>, which may be NULL, as the engine reads it. Where that is not what was
 * written, it warns and adds a comment to `comments`, if that is not NULL. */
const char *legacy_read_default(legacy_tree *tree, const legacy_type *type, xml_node *node,
                                text_list *comments);

/* A tag that holds true or false. */
bool legacy_read_bool(legacy_tree *tree, xml_node *node, bool if_absent);

/* An array of `count` > 0 times `item`, for the type at `where`. */
const char *legacy_repeat(legacy_tree *tree, const char *item, size_t count, span where);

/* ---- Passes ---- */

/* Where a line of the schema came from. Of two things that clash, the later kind gives way. */
typedef enum legacy_origin_kind {
    LEGACY_FROM_NOTHING,
    LEGACY_FROM_ENTITY,
    LEGACY_FROM_UNLISTED_ENTITY,
    LEGACY_FROM_FIELD,
    LEGACY_FROM_COMPONENT_MEMBER,
    LEGACY_FROM_ENTITY_MEMBER,
    LEGACY_FROM_COMPONENT,
    LEGACY_FROM_TYPE
} legacy_origin_kind;

typedef struct legacy_origin {
    legacy_origin_kind kind;
    span where;
    size_t offset; /* of the line in the schema */
} legacy_origin;

typedef struct legacy_schema {
    buffer text;
    VEC(legacy_origin) origins; /* by ascending offset */
} legacy_schema;

/* Fills in `files` and `units`. */
void legacy_load(legacy_tree *tree);
/* `evidence` gets the weightiest word that decided it, or NULL. */
legacy_dialect legacy_detect_dialect(const legacy_tree *tree, const char **evidence);
/* Gives each unit its name in the schema. */
void legacy_name_units(legacy_tree *tree);
/* Fills in `aliases`, and `declarations` so that each follows those that it uses. */
void legacy_read_aliases(legacy_tree *tree);
void legacy_read_members(legacy_tree *tree);
/* This and those after it need a tree with no error. */
void legacy_merge(legacy_tree *tree);
/* Leaves no entity with two members of one number. */
void legacy_settle_utypes(legacy_tree *tree);
void legacy_place(legacy_tree *tree);
/* The text is unfinished if it is longer than SOURCE_MAX_BYTES. */
legacy_schema legacy_write(legacy_tree *tree);

/* For legacy_read_members: fills in `own_levels` and `own_motion`. */
void legacy_read_placement(legacy_tree *tree, legacy_unit *unit);

/* For the passes after legacy_merge: every member of an entity, with those in its slots. */
legacy_members legacy_held_members(legacy_tree *tree, const legacy_unit *entity);

#endif
