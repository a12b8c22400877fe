/* Writes. Each builds its value first, and only then looks for the place to put it. */
#include "quick.h"

typedef bool committer(ent_run *run, const ent_proxy *target, const void *value);

static bool build_then(ent_run *run, const ent_proxy *target, const ent_datum *datum,
                       committer *commit)
{
    static const ent_type nothing = {.size = 1};
    ent_heap *heap = &run->script->heap;
    ent_temporary built;
    bool is_done = ent_script_check(
                       run, target,
                       ent_temporary_init(&built, heap, target->type ? target->type : &nothing)) &&
                   ent_script_build(run, target, datum, built.value) &&
                   commit(run, target, built.value);
    ent_temporary_fini(&built, heap);
    run->script->writes++;
    return is_done;
}

/* A value as <entdef/edit.h> takes an item, and <entdef/call.h> an argument. */
const void *ent_script_as_argument(const ent_type *type, const void *value, ent_bytes *room)
{
    if (!type || (type->kind != ENT_KIND_STR && type->kind != ENT_KIND_BYTES))
        return value;
    *room = ent_string_view(type, value);
    return room;
}

/* Puts the status of a change to the list or map that holds `target` in words. */
static bool check_change(ent_run *run, const ent_proxy *target, ent_status status)
{
    if (status == ENT_ERR_NOT_FOUND)
        return ent_proxy_missing(run, target);
    if (status == ENT_ERR_FULL)
        return ent_script_fail(run, target->parent, ENT_FAULT_VALUE, "it holds at most %u items",
                               (unsigned)ent_type_bound(target->parent->type));
    if (status == ENT_ERR_TOO_LONG)
        return ent_script_fail(run, target, ENT_FAULT_VALUE, "the key is too long");
    return ent_script_check(run, target, status);
}

/* ---- Replacing ---- */

/* A number, a bool, an enum or a ref, which needs nothing built. */
static bool set_scalar_property(ent_run *run, const ent_proxy *target, const ent_datum *datum)
{
    uint32_t bit = (uint32_t)target->index, size = target->type->size;
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {};
    if (!ent_script_scalar(run, target, target->type, datum, &value))
        return false;
    ent_entity *entity = ent_proxy_entity(run, target);
    if (!entity)
        return false;
    if (!ent_is_writable(entity, bit))
        return ent_script_refused(run, target, ENT_ERR_READ_ONLY);
    void *field = ent_at(entity, target->entity_type->layout->properties[bit].at);
    ent_store_scalar(entity, bit, field, ent_scalar_load(&value, size), size);
    return true;
}

static bool commit_whole(ent_run *run, const ent_proxy *target, const void *value)
{
    ent_cursor at;
    bool is_optional = target->type->kind == ENT_KIND_OPTIONAL;
    return (is_optional ? ent_proxy_place : ent_proxy_locate)(run, target, &at) &&
           ent_script_check(run, target, ent_set(at, value));
}

static bool commit_lane(ent_run *run, const ent_proxy *target, ent_cursor vector, const void *value)
{
    float lanes[16];
    if (target->index >= vector.type->count)
        return ent_proxy_missing(run, target);
    memcpy(lanes, vector.value, vector.type->size);
    memcpy(&lanes[target->index], value, sizeof *lanes);
    if (!ent_scalar_admit(vector.type, lanes))
        return ent_script_fail(run, target, ENT_FAULT_VALUE,
                               "%.9g is out of range; use %.7g to %.7g", lanes[target->index],
                               vector.type->min.f, vector.type->max.f);
    return ent_script_check(run, target, ent_set(vector, lanes));
}

static bool commit_inside(ent_run *run, const ent_proxy *target, const void *value)
{
    ent_cursor holder;
    ent_bytes room;
    ent_key_room key;
    if (!ent_proxy_locate(run, target->parent, &holder))
        return false;
    const void *item = ent_script_as_argument(target->type, value, &room);
    if (holder.type->kind == ENT_KIND_VECTOR)
        return commit_lane(run, target, holder, value);
    if (holder.type->kind == ENT_KIND_VARIANT)
        return ent_script_check(run, target, ent_set_arm(holder, (uint32_t)target->index, item));
    if (holder.type->kind == ENT_KIND_MAP)
        return check_change(run, target, ent_map_put(holder, ent_proxy_key(target, &key), item));
    /* Lua grows a list by assigning to the place after its last item. */
    if (holder.type->kind == ENT_KIND_LIST && run->script->language->is_loose &&
        target->index == ((const ent_list *)holder.value)->count)
        return check_change(run, target, ent_list_push(holder, item));
    return check_change(run, target, ent_set(ent_proxy_follow(target, holder), value));
}

static bool replace(ent_run *run, const ent_proxy *target, const ent_datum *datum)
{
    return build_then(run, target, datum, target->parent ? commit_inside : commit_whole);
}

/* ---- Swaps ----
 *
 * In `a[i], a[j] = a[j], a[i]` both sides are places, so the second write would copy back what the
 * first one wrote, and lose an item. So a write from another place, or of none, keeps the old
 * value, for a next write that goes the other way from a proxy that is older than the first. */

static bool may_be_in_swap(const ent_proxy *target, const ent_datum *datum)
{
    if (!target->type || !ent_datum_is_none(datum))
        return target->type && ent_datum_proxy(datum, ENT_PROXY_VALUE);
    return target->type->kind == ENT_KIND_OPTIONAL && target->type->item->kind >= ENT_KIND_VECTOR;
}

static bool ends_swap(const ent_script *script, const ent_proxy *source, ent_cursor to,
                      ent_cursor from)
{
    const ent_half_swap *half = &script->swap;
    if (source->script != script || !half->old.value || half->write + 1 != script->writes ||
        source->born == script->writes || half->to != from.value || half->old.type != from.type)
        return false;
    if (!half->from)
        return !ent_children_of(from.type, from.value).count;
    return half->from == to.value &&
           (to.type != from.type || ent_value_equal(to.type, to.value, from.value));
}

static bool replace_in_swap(ent_run *run, const ent_proxy *target, const ent_datum *datum)
{
    ent_script *script = run->script;
    ent_half_swap *half = &script->swap;
    const ent_proxy *source = ent_datum_proxy(datum, ENT_PROXY_VALUE);
    ent_cursor to, from = {};
    if ((source && !ent_proxy_place(run, source, &from)) || !ent_proxy_place(run, target, &to))
        return replace(run, target, datum);
    if (source && ends_swap(script, source, to, from)) {
        ent_datum old = ent_script_load(script, half->old.type, half->old.value);
        return replace(run, target, &old);
    }

    ent_temporary_fini(&half->old, &script->heap);
    ent_status status = ent_temporary_init(&half->old, &script->heap, to.type);
    if (!status)
        status = ent_value_clone(&script->heap, to.type, half->old.value, to.value);
    half->write = script->writes;
    half->from = from.value;
    bool is_done = ent_script_check(run, target, status) && replace(run, target, datum);
    half->to = is_done ? to.value : nullptr;
    return is_done;
}

/* ---- The operations ---- */

static bool remove_place(ent_run *run, const ent_proxy *target)
{
    ent_cursor holder;
    ent_key_room key;
    if (!ent_proxy_locate(run, target->parent, &holder))
        return false;
    run->script->writes++;
    if (holder.type->kind == ENT_KIND_MAP)
        return check_change(run, target, ent_map_remove(holder, ent_proxy_key(target, &key)));
    size_t index = target->index < UINT32_MAX ? (size_t)target->index : UINT32_MAX;
    return check_change(run, target, ent_list_remove(holder, index));
}

/* As in a Lua table, nil removes a map's key or a list's last item, and past those does nothing. */
static bool set_nil(ent_run *run, const ent_proxy *target, const ent_datum *nil)
{
    uint32_t length;
    if (target->parent->type->kind == ENT_KIND_MAP)
        return remove_place(run, target) || run->fault == ENT_FAULT_KEY;
    if (!ent_script_length(run, target->parent, &length))
        return false;
    if (target->index >= length)
        return true;
    return target->index + 1 == length ? remove_place(run, target) : replace(run, target, nil);
}

static bool can_grow(const ent_proxy *proxy)
{
    return proxy->role == ENT_PROXY_VALUE &&
           (proxy->type->kind == ENT_KIND_LIST || proxy->type->kind == ENT_KIND_MAP);
}

bool ent_script_set(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                    const ent_datum *value)
{
    ent_proxy target;
    if (!ent_proxy_step(run, proxy, key, &target))
        return false;
    if (target.role != ENT_PROXY_VALUE)
        return ent_script_fail(run, &target, ENT_FAULT_TYPE, "only a field can be assigned");
    if (!target.parent && target.type->kind < ENT_KIND_VECTOR)
        return set_scalar_property(run, &target, value);
    if (value->form == ENT_FORM_NIL && can_grow(proxy))
        return set_nil(run, &target, value);
    return (may_be_in_swap(&target, value) ? replace_in_swap : replace)(run, &target, value);
}

bool ent_script_assign(ent_run *run, const ent_proxy *proxy, const ent_datum *value)
{
    return build_then(run, proxy, value, commit_whole);
}

static bool commit_insertion(ent_run *run, const ent_proxy *target, const void *value)
{
    ent_cursor list;
    ent_bytes room;
    size_t index = target->index < UINT32_MAX ? (size_t)target->index : UINT32_MAX;
    return ent_proxy_locate(run, target->parent, &list) &&
           check_change(
               run, target,
               ent_list_insert(list, index, ent_script_as_argument(target->type, value, &room)));
}

bool ent_script_insert(ent_run *run, const ent_proxy *list, const ent_datum *key,
                       const ent_datum *value)
{
    ent_proxy target;
    uint32_t length = 0;
    if (!ent_proxy_is_list(list))
        return ent_script_fail(run, list, ENT_FAULT_TYPE, "it is not a list");
    if (!(key ? ent_proxy_step(run, list, key, &target) : ent_script_length(run, list, &length)))
        return false;
    if (!key)
        target = ent_proxy_child(list, length);
    return build_then(run, &target, value, commit_insertion);
}

bool ent_script_remove(ent_run *run, const ent_proxy *proxy, const ent_datum *key)
{
    ent_proxy target;
    if (!ent_proxy_step(run, proxy, key, &target))
        return false;
    if (!can_grow(proxy))
        return ent_script_fail(run, &target, ENT_FAULT_TYPE, "it cannot be removed");
    return remove_place(run, &target);
}
