/* All of a script binding that does not depend on the language, and what it asks of a language.
 *
 * A script never holds a pointer into a world. It holds proxies, which name a place and find it
 * again on each use. Making an object can run a finalizer, and in Lua can jump out; reading one can
 * run code in Python. So nothing here holds a pointer into a world while it asks a language for
 * either, nor owns memory while it has an object made, except under `protect`. */
#ifndef ENT_SCRIPT_BINDING_H
#define ENT_SCRIPT_BINDING_H

#include <entdef/edit.h>
#include <entdef/script.h>

#include "core/map.h"
#include "core/world.h"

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

typedef enum ent_form {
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
} ent_form;

/* A value on its way between a script and a world. It owns nothing. */
typedef struct ent_datum {
    ent_form form;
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
        struct {
            const ent_type *type;
            const void *memory;
        } held;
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
    return datum->form == ENT_FORM_PROXY && datum->proxy->role == role ? datum->proxy : NULL;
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
#if defined(__GNUC__)
__attribute__((cold, format(printf, 4, 5)))
#endif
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

/* One run of a script's handler, hook or timer. */
typedef struct ent_invocation {
    uint32_t function;
    ent_proxy self;
    ent_entity *entity;
    const char *kind, *name; /* the two halves of ent_script_error.occasion */
    const ent_call *call;    /* a handler's */
    const ent_datum *data;   /* a timer's */
    uint32_t argument_count; /* with `self` */
} ent_invocation;

/* An object is a new reference in Python, and in Lua the top of the stack. */
typedef struct ent_language {
    uint8_t first_index;
    bool counts_from_end; /* with a negative index */
    bool is_loose; /* any whole number is an integer, digits may be one, and any string is bytes */

    /* Visits a sequence in order, or a mapping. A table is taken as whichever `shape` says. */
    bool (*each)(ent_run *run, const ent_datum *container, ent_form shape, ent_visitor *visit,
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

    /* Keeps a function until the binding closes, and returns its number, or zero. */
    uint32_t (*keep)(ent_run *run, const ent_datum *function);
    /* Calls one, reports any error, and always returns: true if the function returned false. */
    bool (*invoke)(ent_script *script, const ent_invocation *invocation);
    /* Called once the binding has closed, to let go of it. */
    void (*release)(ent_script *script);
} ent_language;

/* ---- The binding ---- */

enum {
    ENT_SCRIPT_NAME_BITS = 10
};

typedef struct ent_known_name {
    const void *scope;
    const char *name;
    uint32_t size, index;
} ent_known_name;

/* The write `to = from`, kept in case the next is `from = to`: see edits.c. */
typedef struct ent_half_swap {
    const void *to, *from;
    uint32_t write;
    ent_temporary old;
} ent_half_swap;

/* The language owns it, and keeps it for as long as any proxy. */
struct ent_script {
    ent_attachment attachment; /* first */
    ent_script_def def;        /* `world` is NULL once it has closed, and `module` always */
    const ent_language *language;
    void *interpreter;
    const ent_call *call; /* that is being handled */
    struct ent_callback *callbacks;
    uint32_t writes;
    ent_half_swap swap;
    ent_heap heap;
    ent_known_name names[1 << ENT_SCRIPT_NAME_BITS];
};

/* Checks a definition, and gives the module's name. */
ent_status ent_script_vet(const ent_script_def *def, const ent_language *language,
                          const void *interpreter, const char **module);
/* Starts it closed. Nothing that a script can reach is allocated from the world. */
void ent_script_init(ent_script *script, const ent_language *language, void *interpreter,
                     ent_allocator allocator);
void ent_script_open(ent_script *script, const ent_script_def *def);
/* Does nothing to NULL, or to one that is closed. */
void ent_script_close(ent_script *script);
/* Frees the memory of one that is closed. */
void ent_script_fini(ent_script *script);
/* The world's open binding to that interpreter, or NULL. */
ent_script *ent_script_of(const ent_world *world, const ent_language *language,
                          const void *interpreter);

static inline bool ent_script_is_open(ent_run *run, const ent_script *script)
{
    return script->def.world || ent_script_fail(run, NULL, ENT_FAULT_GONE, "the world is closed");
}

/* ---- Names (names.c) ---- */

#define ENT_NO_NAME UINT32_MAX

typedef enum ent_scope_kind {
    ENT_SCOPE_TYPE,     /* its members */
    ENT_SCOPE_LAYOUT,   /* its properties by full name, and after them its instances */
    ENT_SCOPE_INSTANCE, /* the bits of its properties */
    ENT_SCOPE_SCHEMA    /* its entity types, and after them its components */
} ent_scope_kind;

/* The index of a name in a scope, or ENT_NO_NAME. Only an instance needs `layout`. */
uint32_t ent_script_look_up(ent_script *script, ent_scope_kind kind, const void *scope,
                            const ent_layout *layout, const ent_datum *name);
/* Methods by the name that they have in an entity or, unless it is NULL, in an instance. */
uint32_t ent_script_find_method(const ent_layout *layout, const ent_instance *instance,
                                ent_side side, const ent_datum *name);
/* A full name as an instance has it; as it is, for NULL. */
const char *ent_script_short_name(const ent_instance *instance, const char *name);
bool ent_datum_says(const ent_datum *datum, const char *text);

/* An entity type or a component. */
typedef struct ent_subject {
    const ent_entity_type *type;
    const ent_component *component;
} ent_subject;

bool ent_script_subject(ent_run *run, const ent_datum *name, ent_subject *subject);
bool ent_script_entity_type(ent_run *run, const ent_datum *name, const ent_entity_type **type);

/* ---- Places (places.c) ---- */

static inline ent_proxy ent_script_entity(ent_script *script, ent_id id,
                                          const ent_entity_type *type)
{
    const ent_world *world = script->def.world;
    uint32_t slot = world ? ent_table_get(&world->slot_by_id, id) : 0;
    return (ent_proxy){.script = script, .id = id, .entity_type = type, .slot = slot};
}

/* The live entity that a proxy is or is in, or NULL. Ids can come back with another type. */
ENT_INLINE ent_entity *ent_proxy_find(const ent_proxy *proxy)
{
    const ent_world *world = proxy->script->def.world;
    if (!world)
        return NULL;
    ent_entity *entity = world->slots.items[proxy->slot].entity;
    if (!entity || entity->id != proxy->id || entity->state == ENT_STATE_DESTROYED)
        entity = ent_world_find(world, proxy->id);
    bool is_it = !entity || entity->type == proxy->entity_type || !proxy->entity_type ||
                 ent_entity_type_is(entity->type, proxy->entity_type);
    return is_it ? entity : NULL;
}

static inline bool ent_proxy_is_list(const ent_proxy *proxy)
{
    return proxy->role == ENT_PROXY_VALUE && proxy->type->kind == ENT_KIND_LIST;
}

static inline const ent_type *ent_type_unwrapped(const ent_type *type)
{
    return type->kind == ENT_KIND_OPTIONAL ? type->item : type;
}

bool ent_proxy_equal(const ent_proxy *a, const ent_proxy *b);
/* ent_proxy_find, with a fault in place of NULL. */
ent_entity *ent_proxy_entity(ent_run *run, const ent_proxy *proxy);
/* Where a value is now. ent_proxy_place leaves an optional as it is. */
bool ent_proxy_place(ent_run *run, const ent_proxy *proxy, ent_cursor *at);
bool ent_proxy_locate(ent_run *run, const ent_proxy *proxy, ent_cursor *at);
/* One step from `at`, where the proxy's parent is. ENT_ERR_NOT_FOUND if it leads nowhere. */
ent_cursor ent_proxy_follow(const ent_proxy *proxy, ent_cursor at);
/* The fault for such a step. */
bool ent_proxy_missing(ent_run *run, const ent_proxy *proxy);

/* The place under `key`, which need not hold a value now. `child->type` may be an optional. */
bool ent_proxy_step(ent_run *run, const ent_proxy *proxy, const ent_datum *key, ent_proxy *child);
/* The same by index, in a value. */
ent_proxy ent_proxy_child(const ent_proxy *proxy, uint64_t index);

/* A map's key, as <entdef/edit.h> takes it. */
typedef union ent_key_room {
    ent_text text;
    uint64_t integer;
} ent_key_room;

const void *ent_proxy_key(const ent_proxy *entry, ent_key_room *room);

/* ---- Reading (reads.c) ---- */

/* A value in memory as a datum, which points into it. A none is NIL. */
ent_datum ent_script_load(const ent_script *script, const ent_type *type, const void *value);
/* What `proxy[key]` gives; a PROXY points to `child`. Make its object before anything else. */
bool ent_script_get(ent_run *run, const ent_proxy *proxy, const ent_datum *key, ent_proxy *child,
                    ent_datum *result);
bool ent_script_length(ent_run *run, const ent_proxy *proxy, uint32_t *length);
/* The language's `each`, which also takes a HELD. */
bool ent_script_each(ent_run *run, const ent_datum *container, ent_form shape, ent_visitor *visit,
                     void *context);

/* ---- Making objects (copies.c) ---- */

/* The language's `give`, which also takes a REF, and a HELD that is in no world. */
void *ent_script_give(ent_run *run, const ent_datum *datum);
/* Adds a datum to a sequence. On a fault it drops the sequence. */
bool ent_script_append(ent_run *run, void *sequence, const ent_datum *item);
/* A value as plain objects of the language. */
void *ent_script_copy(ent_run *run, const ent_proxy *proxy);
/* A sequence of the keys that ent_script_get takes now. */
void *ent_script_keys(ent_run *run, const ent_proxy *proxy);

/* ---- Writing (scalars.c, builds.c, edits.c) ---- */

/* A bool, number, enum or ref of `type`, checked. `at` is only for a fault's message. */
bool ent_script_scalar(ent_run *run, const ent_proxy *at, const ent_type *type,
                       const ent_datum *datum, void *value);
/* A whole number for one of the module's functions. */
bool ent_script_unsigned(ent_run *run, const char *what, const ent_datum *datum, uint64_t most,
                         uint64_t *number);
/* Builds any value of `at->type` in zeroed memory, which must be freed even after a fault. */
bool ent_script_build(ent_run *run, const ent_proxy *at, const ent_datum *datum, void *value);

bool ent_script_set(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                    const ent_datum *value);
/* Replaces the value that the proxy names. */
bool ent_script_assign(ent_run *run, const ent_proxy *proxy, const ent_datum *value);
/* With `key` NULL, at the end. */
bool ent_script_insert(ent_run *run, const ent_proxy *list, const ent_datum *key,
                       const ent_datum *value);
bool ent_script_remove(ent_run *run, const ent_proxy *proxy, const ent_datum *key);
bool ent_script_call(ent_run *run, const ent_proxy *method, const ent_datum *arguments,
                     size_t count);

/* ---- The module's functions (functions.c, callbacks.c) ---- */

enum {
    ENT_SCRIPT_MAX_ARGUMENTS = 5
};

/* `arguments` is filled up with NIL. */
typedef void *ent_script_body(ent_run *run, const ent_datum *arguments);

typedef struct ent_script_function {
    const char *name;
    ent_script_body *body;
    uint8_t least, most; /* arguments */
} ent_script_function;

/* Ends with a NULL name. */
const ent_script_function *ent_script_functions(void);
/* `arguments` has room for the most that there can be; `count` may be more than that. */
void *ent_script_apply(ent_run *run, const ent_script_function *function, ent_datum *arguments,
                       size_t count);

ent_script_body ent_script_handle, ent_script_on, ent_script_on_timer;
bool ent_script_timer_tag(ent_run *run, const ent_datum *name, uint32_t *tag);
void ent_script_unregister(ent_script *script);
void ent_script_free_callbacks(ent_script *script);

/* For a language's `invoke`. */
void *ent_script_argument(ent_run *run, const ent_invocation *invocation, uint32_t index);
void ent_script_report(const ent_invocation *invocation, const char *message);

/* Nil or None if `is_done`; otherwise there has been a fault. */
static inline void *ent_script_done(ent_run *run, bool is_done)
{
    return is_done ? ent_script_give(run, &(ent_datum){.form = ENT_FORM_NIL}) : NULL;
}

#endif
