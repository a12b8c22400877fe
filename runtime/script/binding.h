/* All of a script binding that does not depend on the language.
 *
 * Making an object can run a finalizer, and in Lua can jump out; reading one can run code in
 * Python. So nothing here holds a pointer into a world while it asks a language for either, nor
 * owns memory while it has an object made, except under `protect`. */
#ifndef ENT_SCRIPT_BINDING_H
#define ENT_SCRIPT_BINDING_H

#include <entdef/edit.h>
#include <entdef/script.h>

#include "language.h"
#include "value/map.h"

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

/* An entity in a list that is being made or read, while a script's code may run. */
typedef struct ent_listed {
    ent_id id;
    const ent_entity_type *type;
    uint32_t slot;
} ent_listed;

/* The language owns it, and keeps it for as long as any proxy. */
struct ent_script {
    ent_attachment attachment; /* first */
    ent_script_def def;        /* `world` is NULL once it has closed, and `module` always */
    const ent_language *language;
    void *interpreter;
    ent_handling handling;
    ENT_ARRAY(ent_entity *) found;
    ENT_ARRAY(ent_listed) listed;
    ENT_ARRAY(ent_sight) sights;
    uint32_t list_count; /* how many lists those have been used for */
    struct ent_callback *callbacks;
    ENT_ARRAY(struct ent_hearer *) hearers; /* for replies and loads */
    struct ent_hearer *spare_hearers;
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
    return script->def.world ||
           ent_script_fail(run, nullptr, ENT_FAULT_GONE, "the world is closed");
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
/* The same for a name that is text, and it remembers the answer. */
uint32_t ent_script_look_up_method(ent_script *script, const ent_layout *layout,
                                   const ent_instance *instance, ent_side side,
                                   const ent_datum *name);
/* Such as "cell method". */
const char *ent_script_method_kind(ent_side side);
bool ent_datum_says(const ent_datum *datum, const char *text);

/* An entity type or a component. */
typedef struct ent_script_class {
    const ent_entity_type *type;
    const ent_component *component;
} ent_script_class;

/* Each takes a name or a class. The binding must be open. */
bool ent_script_find_class(ent_run *run, const ent_datum *name, ent_script_class *subject);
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
        return nullptr;
    ent_entity *entity = world->slots.items[proxy->slot].entity;
    if (!entity || entity->id != proxy->id || entity->state == ENT_STATE_DESTROYED)
        entity = ent_world_find(world, proxy->id);
    bool is_it = !entity || entity->type == proxy->entity_type || !proxy->entity_type ||
                 ent_entity_type_is(entity->type, proxy->entity_type);
    return is_it ? entity : nullptr;
}

static inline bool ent_proxy_is_list(const ent_proxy *proxy)
{
    return proxy->role == ENT_PROXY_VALUE && proxy->type->kind == ENT_KIND_LIST;
}

/* Entities and parts are equal by what they name, and any other proxy only to itself. */
bool ent_proxy_equal(const ent_proxy *a, const ent_proxy *b);
/* ent_proxy_find, with a fault in place of NULL. */
ent_entity *ent_proxy_entity(ent_run *run, const ent_proxy *proxy);
/* A cursor to where a value is now. ent_proxy_place leaves an optional as it is. */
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

/* ---- Reading (reads.c; the rest is in reads.h) ---- */

bool ent_script_length(ent_run *run, const ent_proxy *proxy, uint32_t *length);
/* The language's `each`, which also takes a HELD. */
bool ent_script_each(ent_run *run, const ent_datum *container, ent_datum_form shape,
                     ent_visitor *visit, void *context);

/* ---- Making objects (copies.c) ---- */

/* The language's `give`, which also takes a REF, and a HELD that is in no world. */
void *ent_script_give(ent_run *run, const ent_datum *datum);
/* Adds a datum to a sequence. On a fault it drops the sequence. */
bool ent_script_append(ent_run *run, void *sequence, const ent_datum *item);
/* A value as plain objects of the language. */
void *ent_script_copy(ent_run *run, const ent_proxy *proxy);
/* A sequence of the names that ent_script_get takes now. Indexes and keys are for an ent_loop. */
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

/* A built value as <entdef/edit.h> and <entdef/call.h> take it, which may be in `room`. */
const void *ent_script_as_argument(const ent_type *type, const void *value, ent_bytes *room);

bool ent_script_set(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                    const ent_datum *value);
/* Replaces the value that the proxy names. */
bool ent_script_assign(ent_run *run, const ent_proxy *proxy, const ent_datum *value);
/* With `key` NULL, at the end. */
bool ent_script_insert(ent_run *run, const ent_proxy *list, const ent_datum *key,
                       const ent_datum *value);
bool ent_script_remove(ent_run *run, const ent_proxy *proxy, const ent_datum *key);

/* ---- Calls and replies (calls.c) ---- */

/* Those who wait for a reply will not hear. */
void ent_script_forget_asks(ent_script *script);
/* saves.c: nor will those who wait for a load. */
void ent_script_forget_loads(ent_script *script);
void ent_script_free_hearers(ent_script *script);
/* With one more argument than a method with a reply has, that is the function which hears it. */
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
const ent_script_function *ent_script_functions();
/* `arguments` has room for the most that there can be; `count` may be more than that. */
void *ent_script_apply(ent_run *run, const ent_script_function *function, ent_datum *arguments,
                       size_t count);

ent_script_body ent_script_handle, ent_script_on, ent_script_on_returned, ent_script_on_timer;
/* "base" or "cell". */
bool ent_script_side_in(ent_run *run, const ent_datum *word, ent_side *side);
/* Such as "not_found". */
const char *ent_script_word_for(ent_status why);
/* Of a timer's name or number. */
bool ent_script_timer_tag(ent_run *run, const ent_datum *name, uint32_t *tag);
/* Takes the callbacks out of the world. One may be running, so they are freed later. */
void ent_script_unregister(ent_script *script);
void ent_script_free_callbacks(ent_script *script);

/* For a language's `invoke`. */
void *ent_script_argument(ent_run *run, const ent_invocation *invocation, uint32_t index);
void ent_script_report(const ent_invocation *invocation, const char *message);

/* Nil or None if `is_done`; otherwise there has been a fault. */
static inline void *ent_script_done(ent_run *run, bool is_done)
{
    return is_done ? ent_script_give(run, &(ent_datum){.form = ENT_FORM_NIL}) : nullptr;
}

#endif
