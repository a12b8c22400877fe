/* Reading through a proxy. A loop over a list does this for each item, so the usual cases are
 * inline. A write goes by a cursor instead: see ent_proxy_locate. */
#ifndef ENT_SCRIPT_READS_H
#define ENT_SCRIPT_READS_H

#include "binding.h"

/* ---- Values in memory ---- */

/* ent_script_load for enums, refs and optionals. */
ent_datum ent_script_load_other(const ent_script *script, const ent_type *type, const void *value);

/* ent_script_load, which sets only the members that the form has. To clear and copy a whole datum
 * takes longer than all the rest of a read. */
ENT_INLINE void ent_script_load_into(const ent_script *script, const ent_type *type,
                                     const void *value, ent_datum *datum)
{
    uint8_t kind = type->kind;
    if (ent_kind_is_integer(kind)) {
        ent_number number = ent_integer_load(type, value);
        datum->form = ENT_FORM_INTEGER;
        datum->is_negative = ent_kind_is_signed(kind) && number.i < 0;
        datum->bits = number.u;
    } else if (ent_kind_is_float(kind)) {
        datum->form = ENT_FORM_FLOAT;
        datum->real = kind == ENT_KIND_F32 ? *(const float *)value : *(const double *)value;
    } else if (kind == ENT_KIND_STR || kind == ENT_KIND_BYTES) {
        ent_bytes view = ent_string_view(type, value);
        datum->form = kind == ENT_KIND_STR ? ENT_FORM_TEXT : ENT_FORM_BYTES;
        datum->text.chars = view.size ? (const char *)view.data : "";
        datum->text.size = view.size;
    } else if (kind == ENT_KIND_BOOL) {
        datum->form = ENT_FORM_BOOL;
        datum->bits = *(const uint8_t *)value;
    } else if (kind == ENT_KIND_VECTOR ||
               (ent_type_is_composite(type) && kind != ENT_KIND_OPTIONAL)) {
        datum->form = ENT_FORM_HELD;
        datum->held = (ent_script_held){type, value};
    } else {
        *datum = ent_script_load_other(script, type, value);
    }
}

/* A value in memory as a datum, which points into it. A none is NIL. */
static inline ent_datum ent_script_load(const ent_script *script, const ent_type *type,
                                        const void *value)
{
    ent_datum datum = {};
    ent_script_load_into(script, type, value, &datum);
    return datum;
}

/* ---- Where a proxy's value is (places.c) ---- */

/* From a value to one inside it. */
typedef struct ent_script_step {
    uint64_t index; /* these two as in ent_proxy */
    const char *key;
    uint32_t likely; /* the entry of a map to try before searching, from one; or zero */
} ent_script_step;

/* ent_held_step for all but lists and structs. */
ent_script_held ent_held_step_other(ent_script_held holder, const ent_script_step *step);

/* The result has no `memory` if the step leads nowhere. */
ENT_INLINE ent_script_held ent_held_step(ent_script_held holder, const ent_script_step *step)
{
    if (holder.type->kind == ENT_KIND_LIST) {
        const ent_slot *list = holder.memory;
        if (step->index >= list->count)
            return (ent_script_held){};
        return (ent_script_held){holder.type->item,
                                 ent_slot_item(holder.type, list, (uint32_t)step->index)};
    }
    if (holder.type->kind == ENT_KIND_STRUCT) {
        const ent_member *member = &holder.type->members[step->index];
        return (ent_script_held){member->type, ent_at(holder.memory, member->offset)};
    }
    return ent_held_step_other(holder, step);
}

/* What an optional holds, and anything else as it is. */
ENT_INLINE ent_script_held ent_held_unwrapped(ent_script_held held)
{
    if (!held.memory || held.type->kind != ENT_KIND_OPTIONAL)
        return held;
    return ent_held_step_other(held, &(ent_script_step){});
}

/* The property that a proxy with no parent names. */
ENT_INLINE ent_script_held ent_proxy_property(const ent_proxy *proxy)
{
    const ent_entity *entity = ent_proxy_find(proxy);
    if (!entity)
        return (ent_script_held){};
    const ent_property *property = &proxy->entity_type->layout->properties[proxy->index];
    return (ent_script_held){property->type, ent_get(entity, property)};
}

/* ent_proxy_held for one that has a parent. */
ent_script_held ent_proxy_held_inside(const ent_proxy *proxy);

/* Where a proxy's value is now. It has no `memory` once it, or the world, has gone. */
ENT_INLINE ent_script_held ent_proxy_held(const ent_proxy *proxy)
{
    if (proxy->parent)
        return ent_proxy_held_inside(proxy);
    return ent_held_unwrapped(ent_proxy_property(proxy));
}

/* The fault for that. */
bool ent_proxy_gone(ent_run *run, const ent_proxy *proxy);

/* ---- What lies under a key (reads.c) ---- */

typedef enum ent_finding {
    ENT_FOUND_FAULT,
    ENT_FOUND_NOTHING, /* no such item or key, which is no fault yet */
    ENT_FOUND_VALUE
} ent_finding;

/* Reads one step into a value. For a HELD, the script gets ent_proxy_inside. */
ENT_INLINE ent_finding ent_proxy_read(ent_run *run, const ent_proxy *proxy,
                                      const ent_script_step *step, ent_datum *result)
{
    ent_script_held holder = ent_proxy_held(proxy);
    if (!holder.memory) {
        ent_proxy_gone(run, proxy);
        return ENT_FOUND_FAULT;
    }
    ent_script_held item = ent_held_step(holder, step);
    if (item.memory) {
        ent_script_load_into(proxy->script, item.type, item.memory, result);
        if (result->form == ENT_FORM_NIL && holder.type->kind != ENT_KIND_STRUCT)
            result->form = ENT_FORM_NONE;
        return ENT_FOUND_VALUE;
    }
    if (holder.type->kind != ENT_KIND_VARIANT)
        return ENT_FOUND_NOTHING;
    bool is_present = ent_children_of(holder.type, holder.memory).arm == step->index;
    *result = (ent_datum){.form = is_present ? ENT_FORM_BOOL : ENT_FORM_NIL, .bits = 1};
    return ENT_FOUND_VALUE;
}

ENT_INLINE ent_proxy ent_proxy_inside(const ent_proxy *proxy, const ent_script_step *step,
                                      const ent_type *type)
{
    ent_proxy child = *proxy;
    child.role = ENT_PROXY_VALUE;
    child.type = type;
    child.parent = proxy;
    child.key = step->key;
    child.index = step->index;
    child.born = proxy->script->writes;
    return child;
}

/* What `proxy[key]` gives; a PROXY points to `child`. Make its object before anything else. When it
 * finds nothing, `child` is for ent_proxy_missing. */
ent_finding ent_script_get(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                           ent_proxy *child, ent_datum *result);

/* Where a vector, an array, a list or a map is now, and its length. */
bool ent_proxy_items(ent_run *run, const ent_proxy *proxy, ent_script_held *held, uint32_t *count);

/* ---- Loops (loops.c) ---- */

/* A loop over the indexes that a vector, an array or a list had when it began, or over the keys
 * that a map had. The language owns its memory. */
typedef struct ent_loop {
    uint32_t done, count;
    const uint8_t *next_key; /* in `keys`; NULL unless it is over a map */
    ENT_ALIGN8 uint8_t keys[];
} ent_loop;

/* The binding must be open. */
static inline bool ent_proxy_has_items(const ent_proxy *proxy)
{
    if (proxy->role != ENT_PROXY_VALUE)
        return false;
    uint8_t kind = proxy->type->kind;
    return kind == ENT_KIND_VECTOR || (kind >= ENT_KIND_ARRAY && kind <= ENT_KIND_MAP);
}

/* Returns the bytes that the loop needs, or zero on a fault. It starts only if `room` is enough. */
size_t ent_loop_start(ent_run *run, const ent_proxy *proxy, ent_loop *loop, size_t room);
/* ent_loop_next for a map. */
bool ent_loop_next_key(ent_run *run, const ent_proxy *proxy, ent_loop *loop, ent_script_step *step,
                       ent_datum *key);

/* For a loop that is not done: the next step, and its key, which may point into the loop. */
ENT_INLINE bool ent_loop_next(ent_run *run, const ent_proxy *proxy, ent_loop *loop,
                              ent_script_step *step, ent_datum *key)
{
    if (loop->next_key)
        return ent_loop_next_key(run, proxy, loop, step, key);
    *step = (ent_script_step){.index = loop->done++};
    *key = ent_datum_of_unsigned(step->index + proxy->script->language->first_index);
    return true;
}

/* After a step has found nothing. A map's loop skips that key, and any other has come to its end.
 */
static inline void ent_loop_miss(ent_loop *loop)
{
    if (!loop->next_key)
        loop->count = 0;
}

#endif
