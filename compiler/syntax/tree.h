/* The syntax tree: what a file says, with no name resolved. It holds spans, not comments or
 * punctuation; the lexer gives those for any part of the source.
 *
 * Every kind of declaration has the same members. Which forms each allows is checked in sema/. */
#ifndef SYNTAX_TREE_H
#define SYNTAX_TREE_H

#include "support/source.h"

/* Nodes chained through their `next`. */
#define SYNTAX_LIST(node)   \
    struct {                \
        struct node *first; \
        struct node *last;  \
        uint32_t count;     \
    }
#define SYNTAX_APPEND(list, item) \
    ((list).last = *((list).last ? &(list).last->next : &(list).first) = (item), (list).count++)

typedef SYNTAX_LIST(syntax_item) syntax_items;
typedef SYNTAX_LIST(syntax_type) syntax_types;
typedef SYNTAX_LIST(syntax_attribute) syntax_attributes;
typedef SYNTAX_LIST(syntax_member) syntax_members;

/* `text` is NULL where there is none. */
typedef struct syntax_name {
    const char *text;
    span where;
} syntax_name;

typedef enum syntax_value_kind {
    SYNTAX_INTEGER,
    SYNTAX_FLOAT,
    SYNTAX_STRING,
    SYNTAX_NAME,  /* name, or qualifier.name */
    SYNTAX_CALL,  /* the same with arguments */
    SYNTAX_TUPLE, /* (a, b) */
    SYNTAX_ARRAY, /* [a, b] */
    SYNTAX_MAP,   /* {key: value} */
    SYNTAX_CELL   /* text from a sheet, whose meaning depends on the type of its field */
} syntax_value_kind;

typedef struct syntax_value {
    syntax_value_kind kind;
    bool is_negated; /* of a number or a name */
    span where;
    const char *text; /* a number's digits, a string's bytes with escapes undone, or the name */
    size_t size;      /* of a string */
    const char *qualifier;
    syntax_items items;
} syntax_value;

/* An item of a tuple, array or map, or an argument. */
typedef struct syntax_item {
    struct syntax_item *next;
    const syntax_value *key; /* a map's key, or a named argument's name; or NULL */
    const syntax_value *value;
} syntax_item;

typedef struct syntax_arguments {
    span where; /* with the parentheses; nowhere if there are none */
    syntax_items items;
} syntax_arguments;

/* A type, or a parameter of one: that may be a number, or the name of a constant. */
typedef struct syntax_type {
    struct syntax_type *next;
    span where;
    syntax_name name;
    syntax_types parameters;
    const syntax_value *number;
} syntax_type;

typedef struct syntax_attribute {
    struct syntax_attribute *next;
    span where;
    syntax_name name; /* with its "@" */
    syntax_arguments arguments;
} syntax_attribute;

/*     name                        name(arguments)             name: type(arguments)
 *     name: type = value          name = value                qualifier.name = value
 *     @method name(parameters)
 *
 * each followed by attributes. */
typedef struct syntax_member {
    struct syntax_member *next;
    span where;
    const char *doc;
    syntax_name qualifier;
    syntax_name name;
    const syntax_type *type; /* of a method, its reply's */
    const syntax_value *value;
    syntax_arguments arguments;
    syntax_attributes attributes;
    syntax_members parameters;
    bool is_method;
    bool lost_attributes; /* the next line holds some that were probably meant for it */
} syntax_member;

typedef enum syntax_kind {
    SYNTAX_IMPORT,
    SYNTAX_CONST,
    SYNTAX_ALIAS,
    SYNTAX_ENUM,
    SYNTAX_STRUCT,
    SYNTAX_VARIANT,
    SYNTAX_LEVELS,
    SYNTAX_COMPONENT,
    SYNTAX_ENTITY,
    SYNTAX_KIND_COUNT
} syntax_kind;

typedef struct syntax_declaration {
    struct syntax_declaration *next;
    syntax_kind kind;
    span where;
    const char *doc;
    syntax_name name;
    syntax_name parent;        /* of an import, the entity after its `as` */
    const syntax_type *type;   /* an alias's, or an enum's integer */
    const syntax_value *value; /* a constant's, or an import's path */
    syntax_attributes attributes;
    syntax_members members;
    /* Of an entity that is a row: its sheet, and each cell that sets a field, keyed by its heading.
     */
    const struct syntax_sheet *sheet;
    syntax_items cells;
    bool has_broken_head; /* a syntax error before the "{": only the name and members are there */
    bool lost_members;    /* a syntax error dropped some */
} syntax_declaration;

typedef struct syntax_file {
    const source *source;
    const struct syntax_sheet *sheet; /* or NULL, for a file in the language */
    SYNTAX_LIST(syntax_declaration) declarations;
    /* The names in text that syntax errors dropped. Any of them may have been declared there. */
    VEC(const char *) lost_names;
    bool lost_anything; /* an import was dropped, or the rest of the file: any name may be lost */
} syntax_file;

#endif
