/* What passes between a world and a script, and what a binding asks of a language.
 *
 * A script never holds a pointer into a world. It holds proxies, which name a place and find it
 * again on each use. */
#ifndef ENT_SCRIPT_LANGUAGE_H
#define ENT_SCRIPT_LANGUAGE_H

#include "world/entity.h"

typedef struct ent_script ent_script;

/* ---- Proxies and data ---- */

typedef enum ent_proxy_role {
    ENT_PROXY_ENTITY,
    ENT_PROXY_PART,  /* a component or a slot */
    ENT_PROXY_VALUE, /* a vector or a composite value in a property */
    ENT_PROXY_CALLS, /* an entity's or a part's methods on one side */
    ENT_PROXY_METHOD
} ent_proxy_role;

/* The language keeps `parent` and `key` alive for as long as the proxy. */
typedef struct ent_proxy {
    ent_script *script;
    ent_id id;
    const ent_entity_type *entity_type; /* the entity's, or an ancestor; NULL if it is not known */
    const ent_instance *instance;       /* of a part, and of its calls */
    const ent_type *type;               /* of a value; an optional stands for what it holds */
    const struct ent_proxy *parent;     /* the value that holds this one; NULL for a property */
    const char *key;                    /* in a map with text keys, and then `index` is its size */
    uint64_t index;                     /* a bit, method, member, arm, item or integer key */
    uint32_t slot;                      /* where the entity was, to try first */
    uint32_t born;                      /* ent_script.writes when it was made */
    uint8_t role, side, reach;
} ent_proxy;

typedef enum ent_datum_form {
    ENT_FORM_NIL,  /* Lua's nil, which also removes from a list or a map */
    ENT_FORM_NONE, /* a none that can be an item: Lua's `none`, and Python's None */
    ENT_FORM_BOOL,
    ENT_FORM_INTEGER,
    ENT_FORM_HUGE, /* an integer past 64 bits, as `real` */
    ENT_FORM_FLOAT,
    ENT_FORM_TEXT,
    ENT_FORM_BYTES,
    ENT_FORM_CLASS, /* Python's class for a declared name, as `text` */
    ENT_FORM_PROXY,
    ENT_FORM_REF,  /* an entity, on its way out of a world */
    ENT_FORM_HELD, /* a vector or a composite value, likewise */
    ENT_FORM_SEQUENCE,
    ENT_FORM_MAPPING,
    ENT_FORM_TABLE, /* either of those two */
    ENT_FORM_FUNCTION,
    ENT_FORM_OTHER
} ent_datum_form;

/* A value where it lies. */
typedef struct ent_script_held {
    const ent_type *type;
    const void *memory;
} ent_script_held;

/* A value on its way between a script and a world. It owns nothing. */
typedef struct ent_datum {
    ent_datum_form form;
    bool is_negative; /* so `bits` is an int64_t */
    union {
        uint64_t bits;
        double real;
        struct {
            const char *chars;
            size_t size;
        } text;
        const ent_proxy *proxy;
        struct {
            ent_id id;
            const ent_entity_type *type;
        } ref;
        ent_script_held held;
    };
    /* Of one that a script gave: */
    const char *type_name;
    union {
        void *object;
        int index;
    };
} ent_datum;

static inline ent_datum ent_datum_of_unsigned(uint64_t bits)
{
    return (ent_datum){.form = ENT_FORM_INTEGER, .bits = bits};
}

static inline ent_datum ent_datum_of_text(const char *chars)
{
    return (ent_datum){.form = ENT_FORM_TEXT, .text = {chars, strlen(chars)}};
}

static inline bool ent_datum_is_none(const ent_datum *datum)
{
    return datum->form <= ENT_FORM_NONE;
}

static inline const ent_proxy *ent_datum_proxy(const ent_datum *datum, ent_proxy_role role)
{
    return datum->form == ENT_FORM_PROXY && datum->proxy->role == role ? datum->proxy : nullptr;
}

/* ---- Faults ---- */

typedef enum ent_fault {
    ENT_FAULT_TYPE,
    ENT_FAULT_VALUE,
    ENT_FAULT_NAME,
    ENT_FAULT_INDEX,
    ENT_FAULT_KEY,
    ENT_FAULT_GONE, /* the entity, the world, or what held the value */
    ENT_FAULT_STATE,
    ENT_FAULT_MEMORY,
    ENT_FAULT_RAISED /* the language has an error of its own waiting, and there is no message */
} ent_fault;

/* One thing that a script asks for. A function that takes one returns false or NULL on a fault. */
typedef struct ent_run {
    ent_script *script;
    ent_fault fault;
    char message[512];
} ent_run;

/* Each returns false. The message starts with the place that `at` names, unless that is NULL. */
[[gnu::cold, gnu::format(printf, 4, 5)]]
bool ent_script_fail(ent_run *run, const ent_proxy *at, ent_fault fault, const char *format, ...);
bool ent_script_expected(ent_run *run, const ent_proxy *at, const char *what,
                         const ent_datum *found);
bool ent_script_refused(ent_run *run, const ent_proxy *at, ent_status status);

/* True for ENT_OK. */
static inline bool ent_script_check(ent_run *run, const ent_proxy *at, ent_status status)
{
    return !status || ent_script_refused(run, at, status);
}

/* Such as "Player 7: Inventory.stacks[0]". */
void ent_script_describe(const ent_proxy *proxy, char *chars, size_t size);
/* How many bytes of a script's text to quote. */
int ent_script_quotable(const ent_datum *text);

/* ---- Languages ---- */

typedef bool ent_visitor(ent_run *run, void *context, const ent_datum *key, const ent_datum *value);

/* The call that is being handled, if one is. */
typedef struct ent_handling {
    const ent_call *call;
    uint64_t witness; /* an id, since the handler may outlive it */
} ent_handling;

/* One run of a script's handler, hook or timer, or of a function that hears a reply. */
typedef struct ent_invocation {
    uint32_t function;
    ent_proxy self;
    ent_entity *entity;
    const char *kind, *name;           /* the two halves of ent_script_error.occasion */
    const ent_call *call;              /* a handler's */
    uint64_t witness;                  /* the id of the call's */
    const ent_datum *data;             /* a timer's */
    bool has_no_self;                  /* then `data` has every argument, */
    const ent_returned_call *returned; /* or the three that come before those of this call */
    uint32_t argument_count;           /* with `self` */
} ent_invocation;

/* An object is a new reference in Python, and in Lua the top of the stack. */
typedef struct ent_language {
    uint8_t first_index;
    bool counts_from_end; /* with a negative index */
    bool is_loose; /* any whole number is an integer, digits may be one, and any string is bytes */

    /* Visits a sequence in order, or a mapping. A table is taken as whichever `shape` says. */
    bool (*each)(ent_run *run, const ent_datum *container, ent_datum_form shape, ent_visitor *visit,
                 void *context);
    /* The object for a datum; a proxy among them has no parent. SEQUENCE and MAPPING give an empty
     * one, and OTHER gives back the script's own. */
    void *(*give)(ent_run *run, const ent_datum *datum);
    /* Adds to a mapping or, with no key, to the end of a sequence. It takes over key and item. */
    bool (*put)(ent_run *run, void *container, void *key, void *item);
    void (*drop)(ent_run *run, void *object);
    /* Turns a sequence of lanes into the language's plain vector. */
    void *(*finish_vector)(ent_run *run, void *lanes, uint32_t count);
    /* Calls ent_script_give, and always returns. */
    void *(*protect)(ent_run *run, const ent_datum *datum);

    /* Keeps a function until the binding closes, in place of the one with that number unless that
     * is zero. Returns its number, or zero. */
    uint32_t (*keep)(ent_run *run, const ent_datum *function, uint32_t number);
    /* Calls one, reports any error, and always returns: true if the function returned false. */
    bool (*invoke)(ent_script *script, const ent_invocation *invocation);
    /* Called once the binding has closed, to let go of it. */
    void (*release)(ent_script *script);
} ent_language;

#endif
