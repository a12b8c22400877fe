/* Proxies: from one to the next by a script's key, and from each to where its value is now. */
#include "quick.h"

static const ent_type lane_type = {.kind = ENT_KIND_F32, .scalar = ENT_KIND_F32, .size = 4};
static const ent_type index_type = {.kind = ENT_KIND_I64, .scalar = ENT_KIND_I64, .size = 8};

bool ent_proxy_equal(const ent_proxy *a, const ent_proxy *b)
{
    if (a->script != b->script || a->id != b->id || a->role != b->role)
        return false;
    if (a->role == ENT_PROXY_PART && a->script->def.world)
        return strcmp(a->instance->name, b->instance->name) == 0;
    return a->role == ENT_PROXY_ENTITY || a == b;
}

/* ---- Finding a place ---- */

ent_entity *ent_proxy_entity(ent_run *run, const ent_proxy *proxy)
{
    ent_entity *entity = ent_proxy_find(proxy);
    if (!entity && ent_script_is_open(run, proxy->script))
        ent_script_fail(run, proxy, ENT_FAULT_GONE, "the entity is destroyed, or is elsewhere");
    return entity;
}

bool ent_proxy_gone(ent_run *run, const ent_proxy *proxy)
{
    return ent_proxy_entity(run, proxy) &&
           ent_script_fail(run, proxy, ENT_FAULT_GONE, "it is no longer there");
}

static ent_key key_of(const ent_type *map, const ent_script_step *step)
{
    const ent_type *type = ent_map_key_type(map);
    if (type->kind == ENT_KIND_STR)
        return (ent_key){.text = ent_bytes_of((const uint8_t *)step->key, (uint32_t)step->index)};
    return (ent_key){.rank = ent_key_rank(type, step->index)};
}

static ent_script_held entry_value(ent_script_held map, const ent_script_step *step)
{
    const ent_slot *entries = map.memory;
    ent_key key = key_of(map.type, step);
    uint32_t index = step->likely - 1;
    if (!ent_map_has_at(map.type, entries, key, index) &&
        !ent_map_search(map.type, entries, key, &index))
        return (ent_script_held){};
    const ent_member *value = ent_map_value(map.type);
    return (ent_script_held){value->type, ent_slot_item(map.type, entries, index) + value->offset};
}

ent_script_held ent_held_step_other(ent_script_held holder, const ent_script_step *step)
{
    uint64_t index = step->index;
    if (holder.type->kind == ENT_KIND_MAP)
        return entry_value(holder, step);
    if (holder.type->kind == ENT_KIND_VECTOR) {
        if (index >= holder.type->count)
            return (ent_script_held){};
        return (ent_script_held){&lane_type, (const float *)holder.memory + index};
    }
    ent_children children = ent_children_of(holder.type, holder.memory);
    if (holder.type->kind == ENT_KIND_VARIANT)
        index = index != children.arm;
    if (index >= children.count)
        return (ent_script_held){};
    return (ent_script_held){children.item, ent_child(&children, (uint32_t)index)};
}

ent_script_held ent_proxy_held_inside(const ent_proxy *proxy)
{
    ent_script_held holder = ent_proxy_held(proxy->parent);
    if (!holder.memory)
        return holder;
    return ent_held_unwrapped(
        ent_held_step(holder, &(ent_script_step){.index = proxy->index, .key = proxy->key}));
}

const void *ent_proxy_key(const ent_proxy *entry, ent_key_room *room)
{
    const ent_type *type = ent_map_key_type(ent_type_held(entry->parent->type));
    if (type->kind == ENT_KIND_STR)
        room->text = (ent_text){.chars = entry->key, .size = (uint32_t)entry->index};
    else
        ent_scalar_store(room, entry->index, type->size);
    return room;
}

ent_cursor ent_proxy_follow(const ent_proxy *proxy, ent_cursor at)
{
    ent_key_room room;
    if (at.status)
        return at;
    if (at.type->kind == ENT_KIND_MAP)
        return ent_edit_key(at, ent_proxy_key(proxy, &room));
    uint32_t index = proxy->index < UINT32_MAX ? (uint32_t)proxy->index : UINT32_MAX;
    if (at.type->kind == ENT_KIND_STRUCT || at.type->kind == ENT_KIND_VARIANT)
        return ent_edit_member(at, index);
    if (at.type->kind != ENT_KIND_VECTOR)
        return ent_edit_item(at, index);
    at.status = index < at.type->count ? ENT_OK : ENT_ERR_NOT_FOUND;
    at.value = at.status ? nullptr : (const float *)at.value + index;
    at.type = &lane_type;
    return at;
}

bool ent_proxy_missing(ent_run *run, const ent_proxy *proxy)
{
    uint8_t kind = proxy->parent->type->kind;
    if (kind == ENT_KIND_MAP)
        return ent_script_fail(run, proxy, ENT_FAULT_KEY, "there is no such key");
    if (kind == ENT_KIND_VARIANT)
        return ent_script_fail(run, proxy, ENT_FAULT_GONE, "the variant holds another arm");
    return ent_script_fail(run, proxy, ENT_FAULT_INDEX, "there is no such item");
}

static ent_cursor unwrapped(ent_cursor at)
{
    return !at.status && at.type->kind == ENT_KIND_OPTIONAL ? ent_edit_item(at, 0) : at;
}

static ent_cursor walk(const ent_proxy *proxy, ent_entity *entity)
{
    if (!proxy->parent)
        return ent_edit(entity, (uint32_t)proxy->index);
    return ent_proxy_follow(proxy, unwrapped(walk(proxy->parent, entity)));
}

static bool is_there(ent_run *run, const ent_proxy *proxy, ent_cursor at)
{
    return !at.status || ent_proxy_gone(run, proxy);
}

bool ent_proxy_place(ent_run *run, const ent_proxy *proxy, ent_cursor *at)
{
    ent_entity *entity = ent_proxy_entity(run, proxy);
    if (!entity)
        return false;
    *at = walk(proxy, entity);
    return is_there(run, proxy, *at);
}

bool ent_proxy_locate(ent_run *run, const ent_proxy *proxy, ent_cursor *at)
{
    return ent_proxy_place(run, proxy, at) && is_there(run, proxy, *at = unwrapped(*at));
}

/* ---- Steps ---- */

ent_proxy ent_proxy_child(const ent_proxy *proxy, uint64_t index)
{
    const ent_type *holder = ent_type_held(proxy->type);
    const ent_type *type = holder->item;
    if (holder->kind == ENT_KIND_STRUCT || holder->kind == ENT_KIND_VARIANT)
        type = holder->members[index].type;
    else if (holder->kind == ENT_KIND_MAP)
        type = ent_map_value(holder)->type;
    else if (holder->kind == ENT_KIND_VECTOR)
        type = &lane_type;
    return ent_proxy_inside(proxy, &(ent_script_step){.index = index}, type);
}

static bool unknown(ent_run *run, const ent_proxy *proxy, const char *what, const ent_datum *key)
{
    if (key->form != ENT_FORM_TEXT)
        return ent_script_expected(run, proxy, "a name", key);
    return ent_script_fail(run, proxy, ENT_FAULT_NAME, "there is no %s '%.*s'", what,
                           ent_script_quotable(key), key->text.chars);
}

static bool find_in_entity(const ent_datum *key, ent_proxy *child)
{
    const ent_layout *layout = child->entity_type->layout;
    const ent_instance *instance = child->instance;
    if (child->role == ENT_PROXY_CALLS) {
        uint32_t method =
            ent_script_look_up_method(child->script, layout, instance, child->side, key);
        if (method == ENT_NO_METHOD)
            return false;
        child->role = ENT_PROXY_METHOD;
        child->index = method;
        child->type = layout->methods[method].arguments;
        return true;
    }
    uint32_t index =
        instance ? ent_script_look_up(child->script, ENT_SCOPE_INSTANCE, instance, layout, key)
                 : ent_script_look_up(child->script, ENT_SCOPE_LAYOUT, layout, nullptr, key);
    if (index < layout->property_count) {
        child->role = ENT_PROXY_VALUE;
        child->index = index;
        child->type = layout->properties[index].type;
        child->born = child->script->writes;
    } else if (index != ENT_NO_NAME) {
        child->role = ENT_PROXY_PART;
        child->instance = &layout->instances[index - layout->property_count];
    }
    return index != ENT_NO_NAME;
}

/* A ref that was read while its entity was elsewhere knows only the type that it declares. */
static bool step_in_entity(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                           ent_proxy *child)
{
    bool is_name = key->form == ENT_FORM_TEXT;
    *child = *proxy;
    if (is_name && child->entity_type && find_in_entity(key, child))
        return true;
    const ent_entity *entity = ent_proxy_find(proxy);
    if (is_name && entity && !proxy->instance && entity->type != child->entity_type) {
        child->entity_type = entity->type;
        if (find_in_entity(key, child))
            return true;
    }
    if (is_name && !child->entity_type)
        return ent_script_fail(run, proxy, ENT_FAULT_GONE,
                               "%.*s: the entity is destroyed, or is elsewhere",
                               ent_script_quotable(key), key->text.chars);
    return unknown(run, child,
                   proxy->role == ENT_PROXY_CALLS ? ent_script_method_kind(proxy->side) : "field",
                   key);
}

static bool step_by_name(ent_run *run, const ent_proxy *proxy, const ent_type *type,
                         const ent_datum *key, ent_proxy *child)
{
    uint32_t index = ENT_NO_NAME;
    if (key->form == ENT_FORM_TEXT && type->kind != ENT_KIND_VECTOR)
        index = ent_script_look_up(proxy->script, ENT_SCOPE_TYPE, type, nullptr, key);
    else if (key->form == ENT_FORM_TEXT)
        index = ent_lane_named(type, key->text.chars, key->text.size);
    if (index == ENT_NO_NAME)
        return unknown(run, proxy, type->kind == ENT_KIND_VARIANT ? "arm" : "field", key);
    *child = ent_proxy_child(proxy, index);
    return true;
}

static bool step_by_key(ent_run *run, const ent_proxy *proxy, const ent_type *type,
                        const ent_datum *key, ent_proxy *child)
{
    uint64_t bits = 0;
    if (type->kind != ENT_KIND_STR) {
        if (!ent_script_scalar(run, proxy, type, key, &bits))
            return false;
        *child = ent_proxy_child(proxy, ent_scalar_load(&bits, type->size));
        return true;
    }
    if (key->form != ENT_FORM_TEXT)
        return ent_script_expected(run, proxy, "text as a key", key);
    /* No map holds a key as long as this, so a longer one can be cut. */
    size_t most = (size_t)ENT_MAX_VALUE_BYTES + 1;
    *child = ent_proxy_child(proxy, key->text.size < most ? key->text.size : most);
    child->key = key->text.chars;
    return true;
}

static bool step_by_index(ent_run *run, const ent_proxy *proxy, const ent_type *type,
                          const ent_datum *key, ent_proxy *child)
{
    const ent_language *language = proxy->script->language;
    int64_t index;
    uint32_t length = type->count;
    if (key->form == ENT_FORM_TEXT)
        return ent_script_expected(run, proxy, "an index", key);
    if (!ent_script_scalar(run, proxy, &index_type, key, &index))
        return false;
    if (index < 0 && language->counts_from_end) {
        if (ent_proxy_is_list(proxy) && !ent_script_length(run, proxy, &length))
            return false;
        index += index >= -(int64_t)length ? length : 0;
    }
    *child = ent_proxy_child(proxy, (uint64_t)index - language->first_index);
    return true;
}

bool ent_proxy_step(ent_run *run, const ent_proxy *proxy, const ent_datum *key, ent_proxy *child)
{
    if (!ent_script_is_open(run, proxy->script))
        return false;
    if (proxy->role == ENT_PROXY_METHOD)
        return unknown(run, proxy, "field", key);
    if (proxy->role != ENT_PROXY_VALUE)
        return step_in_entity(run, proxy, key, child);
    const ent_type *type = ent_type_held(proxy->type);
    if (type->kind == ENT_KIND_MAP)
        return step_by_key(run, proxy, ent_map_key_type(type), key, child);
    if (type->kind == ENT_KIND_STRUCT || type->kind == ENT_KIND_VARIANT ||
        (type->kind == ENT_KIND_VECTOR && key->form == ENT_FORM_TEXT))
        return step_by_name(run, proxy, type, key, child);
    return step_by_index(run, proxy, type, key, child);
}
