/* The functions of a world's module. They are here, and not on entities, so that every name on an
 * entity is the schema's. */
#include "functions.h"

void *ent_script_give_bool(ent_run *run, bool truth)
{
    return ent_script_give(run, &(ent_datum){.form = ENT_FORM_BOOL, .bits = truth});
}

void *ent_script_give_unsigned(ent_run *run, uint64_t number)
{
    return ent_script_give(run, &(ent_datum){.form = ENT_FORM_INTEGER, .bits = number});
}

static void *give_text(ent_run *run, const char *chars)
{
    ent_datum text = ent_datum_of_text(chars);
    return ent_script_give(run, &text);
}

void *ent_script_give_entity(ent_run *run, ent_id id, const ent_entity_type *type)
{
    return ent_script_give(run, &(ent_datum){.form = ENT_FORM_REF, .ref = {id, type}});
}

const ent_proxy *ent_script_proxy_in(ent_run *run, const ent_datum *datum, unsigned roles,
                                     const char *what)
{
    if (datum->form != ENT_FORM_PROXY || !(roles >> datum->proxy->role & 1))
        ent_script_expected(run, nullptr, what, datum);
    else if (datum->proxy->script != run->script)
        ent_script_fail(run, datum->proxy, ENT_FAULT_VALUE, "it is of another world");
    else
        return datum->proxy;
    return nullptr;
}

/* An entity, or a component that stands for its entity. */
static const ent_proxy *holder_in(ent_run *run, const ent_datum *datum)
{
    return ent_script_proxy_in(run, datum, 1u << ENT_PROXY_ENTITY | 1u << ENT_PROXY_PART,
                               "an entity");
}

static const ent_proxy *value_in(ent_run *run, const ent_datum *datum)
{
    return ent_script_proxy_in(run, datum, 1u << ENT_PROXY_VALUE, "a value in an entity");
}

ent_entity *ent_script_entity_in(ent_run *run, const ent_datum *datum)
{
    const ent_proxy *holder = holder_in(run, datum);
    return holder ? ent_proxy_entity(run, holder) : nullptr;
}

static const ent_entity_type *best_type(const ent_proxy *proxy)
{
    const ent_entity *entity = ent_proxy_find(proxy);
    return entity ? entity->type : proxy->entity_type;
}

/* ---- Making and finding entities ---- */

static bool set_values(ent_run *run, const ent_proxy *holder, const ent_datum *values);

static bool set_value(ent_run *run, void *holder, const ent_datum *key, const ent_datum *value)
{
    ent_proxy child;
    if (!ent_proxy_step(run, holder, key, &child))
        return false;
    return child.role == ENT_PROXY_PART ? set_values(run, &child, value)
                                        : ent_script_set(run, holder, key, value);
}

static bool set_values(ent_run *run, const ent_proxy *holder, const ent_datum *values)
{
    if (values->form != ENT_FORM_MAPPING && values->form != ENT_FORM_TABLE)
        return ent_script_expected(run, holder, "values by name", values);
    return ent_script_each(run, values, ENT_FORM_MAPPING, set_value, (void *)holder);
}

static void *create(ent_run *run, const ent_datum *arguments)
{
    ent_world *world = run->script->def.world;
    const ent_entity_type *type;
    if (!ent_script_entity_type(run, &arguments[0], &type))
        return nullptr;
    ent_entity *entity = ent_entity_prepare(world, type);
    if (!entity) {
        bool is_barred = world->is_ticking || world->is_replica;
        ent_script_refused(run, nullptr, is_barred ? ENT_ERR_STATE : ENT_ERR_MEMORY);
        return nullptr;
    }
    /* It has its object before its hooks run, so that no fault can follow them. */
    ent_proxy made = ent_script_entity(run->script, entity->id, type);
    void *object = nullptr;
    if (ent_datum_is_none(&arguments[1]) || set_values(run, &made, &arguments[1]))
        object = run->script->language->protect(
            run, &(ent_datum){.form = ENT_FORM_PROXY, .proxy = &made});
    (object ? ent_entity_activate : ent_entity_destroy)(ent_proxy_find(&made));
    return object;
}

static void *destroy(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *proxy =
        ent_script_proxy_in(run, &arguments[0], 1u << ENT_PROXY_ENTITY, "an entity");
    if (!proxy)
        return nullptr;
    ent_entity *entity = ent_proxy_find(proxy);
    if (!entity || entity->state == ENT_STATE_DESTROYING)
        return ent_script_give_bool(run, false);
    return ent_script_check(run, proxy, ent_entity_destroy(entity))
               ? ent_script_give_bool(run, true)
               : nullptr;
}

static void *find(ent_run *run, const ent_datum *arguments)
{
    uint64_t id;
    const ent_entity_type *type = nullptr;
    if (!ent_script_unsigned(run, "id", &arguments[0], UINT64_MAX, &id) ||
        (!ent_datum_is_none(&arguments[1]) && !ent_script_entity_type(run, &arguments[1], &type)))
        return nullptr;
    ent_proxy wanted = ent_script_entity(run->script, id, type);
    const ent_entity *entity = ent_proxy_find(&wanted);
    return entity ? ent_script_give_entity(run, id, entity->type) : ent_script_done(run, true);
}

static void *ref(ent_run *run, const ent_datum *arguments)
{
    uint64_t id;
    const ent_entity_type *type;
    if (!ent_script_unsigned(run, "id", &arguments[0], UINT64_MAX, &id) ||
        !ent_script_entity_type(run, &arguments[1], &type))
        return nullptr;
    ent_proxy wanted = ent_script_entity(run->script, id, type);
    if (!id || (ent_world_find(run->script->def.world, id) && !ent_proxy_find(&wanted))) {
        ent_script_fail(run, &wanted, ENT_FAULT_VALUE, "no %s can have that id", type->name);
        return nullptr;
    }
    return ent_script_give_entity(run, id, best_type(&wanted));
}

bool ent_script_append_matches(ent_run *run, void *found, ent_proxy proxy,
                               const ent_component *component)
{
    const ent_layout *layout = proxy.entity_type->layout;
    ent_datum datum = {.form = ENT_FORM_PROXY, .proxy = &proxy};
    if (!component)
        return ent_script_append(run, found, &datum);
    proxy.role = ENT_PROXY_PART;
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        proxy.instance = &layout->instances[i];
        if (ent_component_is(proxy.instance->component, component) &&
            !ent_script_append(run, found, &datum))
            return false;
    }
    return true;
}

static void *all(ent_run *run, const ent_datum *arguments)
{
    ent_script *script = run->script;
    ent_script_class subject = {};
    if (!ent_datum_is_none(&arguments[0]) && !ent_script_find_class(run, &arguments[0], &subject))
        return nullptr;
    void *found = ent_script_give(run, &(ent_datum){.form = ENT_FORM_SEQUENCE});
    for (uint32_t slot = 0; found && script->def.world;) {
        const ent_entity *entity = ent_world_next_after(script->def.world, subject.type, slot);
        if (!entity)
            break;
        slot = entity->slot;
        ent_proxy proxy = {
            .script = script, .id = entity->id, .entity_type = entity->type, .slot = slot};
        if (!ent_script_append_matches(run, found, proxy, subject.component))
            return nullptr;
    }
    return found;
}

/* ---- Questions ---- */

static void *id_of(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    return holder ? ent_script_give_unsigned(run, holder->id) : nullptr;
}

static void *entity_of(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    return holder ? ent_script_give_entity(run, holder->id, best_type(holder)) : nullptr;
}

static void *type_name(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    if (holder && holder->instance)
        return give_text(run, holder->instance->component->name);
    const ent_entity_type *type = holder ? best_type(holder) : nullptr;
    return type ? give_text(run, type->name) : ent_script_done(run, holder);
}

static void *is_a(ent_run *run, const ent_datum *arguments)
{
    ent_script_class subject;
    if (!ent_script_find_class(run, &arguments[1], &subject))
        return nullptr;
    if (ent_datum_is_none(&arguments[0]))
        return ent_script_give_bool(run, false);
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    if (!holder)
        return nullptr;
    if (holder->instance && subject.component)
        return ent_script_give_bool(
            run, ent_component_is(holder->instance->component, subject.component));
    return ent_script_give_bool(run, ent_entity_type_is(best_type(holder), subject.type));
}

static void *is_alive(ent_run *run, const ent_datum *arguments)
{
    if (ent_datum_is_none(&arguments[0]))
        return ent_script_give_bool(run, false);
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    return holder ? ent_script_give_bool(run, ent_proxy_find(holder)) : nullptr;
}

static void *is_writable(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *holder = holder_in(run, &arguments[0]);
    ent_proxy field;
    if (!holder || !ent_proxy_step(run, holder, &arguments[1], &field))
        return nullptr;
    const ent_entity *entity = ent_proxy_find(&field);
    return ent_script_give_bool(run, entity && field.role == ENT_PROXY_VALUE &&
                                         ent_is_writable(entity, (uint32_t)field.index));
}

static void *is_from_client(ent_run *run, const ent_datum *arguments)
{
    (void)arguments;
    const ent_call *call = run->script->handling.call;
    return ent_script_give_bool(run, call && call->is_from_client);
}

static void *tick_count(ent_run *run, const ent_datum *arguments)
{
    (void)arguments;
    return ent_script_give_unsigned(run, ent_world_tick_count(run->script->def.world));
}

/* ---- Spaces ---- */

static void *space(ent_run *run, const ent_datum *arguments)
{
    const ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    return entity ? ent_script_give_unsigned(run, ent_entity_space(entity)) : nullptr;
}

/* Builds a value of the entity's @position, as ent_entity_teleport takes it. */
static bool build_position(ent_run *run, const ent_entity *entity, const ent_datum *datum,
                           ent_vec3 *position)
{
    const ent_layout *layout = entity->type->layout;
    ent_proxy place = ent_script_entity(run->script, entity->id, entity->type);
    place.index = ent_layout_position_bit(layout);
    if (place.index == layout->property_count)
        return ent_script_fail(run, &place, ENT_FAULT_TYPE, "it has no @position");
    place.role = ENT_PROXY_VALUE;
    place.type = layout->properties[place.index].type;
    bool is_built = ent_script_build(run, &place, datum, position);
    position->z = place.type->count == 2 ? position->y : position->z;
    return is_built;
}

bool ent_script_destination_in(ent_run *run, const ent_datum *holder, const ent_datum *place,
                               ent_destination *to)
{
    uint64_t space;
    *to = (ent_destination){ent_script_entity_in(run, holder),
                            .has_position = !ent_datum_is_none(&place[1])};
    if (!to->entity || !ent_script_unsigned(run, "space", place, UINT32_MAX, &space) ||
        (to->has_position && !build_position(run, to->entity, &place[1], &to->position)))
        return false;
    to->space = (uint32_t)space;
    return (to->entity = ent_script_entity_in(run, holder)) != nullptr;
}

static void *teleport(ent_run *run, const ent_datum *arguments)
{
    ent_destination to;
    if (!ent_script_destination_in(run, arguments, &arguments[1], &to))
        return nullptr;
    ent_status status =
        ent_entity_teleport(to.entity, to.space, to.has_position ? &to.position : nullptr);
    return ent_script_done(run, ent_script_check(run, arguments[0].proxy, status));
}

/* ---- Values ---- */

static void *copy(ent_run *run, const ent_datum *arguments)
{
    ent_datum same = arguments[0];
    if (ent_datum_proxy(&same, ENT_PROXY_VALUE))
        return value_in(run, &same) ? ent_script_copy(run, same.proxy) : nullptr;
    same.form = ENT_FORM_OTHER;
    return ent_script_give(run, &same);
}

static void *arm(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *value = value_in(run, &arguments[0]);
    ent_cursor at;
    if (!value || !ent_proxy_locate(run, value, &at))
        return nullptr;
    if (at.type->kind != ENT_KIND_VARIANT)
        return ent_script_done(run, ent_script_expected(run, value, "a variant", &arguments[0]));
    return give_text(run, at.type->members[ent_children_of(at.type, at.value).arm].name);
}

static void *assign(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *value = value_in(run, &arguments[0]);
    return ent_script_done(run, value && ent_script_assign(run, value, &arguments[1]));
}

static void *append(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *list = value_in(run, &arguments[0]);
    return ent_script_done(run, list && ent_script_insert(run, list, nullptr, &arguments[1]));
}

static void *insert(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *list = value_in(run, &arguments[0]);
    return ent_script_done(run, list && ent_script_insert(run, list, &arguments[1], &arguments[2]));
}

static void *remove_key(ent_run *run, const ent_datum *arguments)
{
    const ent_proxy *holder = value_in(run, &arguments[0]);
    return ent_script_done(run, holder && ent_script_remove(run, holder, &arguments[1]));
}

/* ---- Calls ---- */

static void *give_calls(ent_run *run, const ent_datum *argument, ent_side side, ent_reach reach)
{
    const ent_proxy *holder = holder_in(run, argument);
    if (!holder)
        return nullptr;
    ent_proxy calls = *holder;
    calls.role = ENT_PROXY_CALLS;
    calls.side = (uint8_t)side;
    calls.reach = (uint8_t)reach;
    return ent_script_give(run, &(ent_datum){.form = ENT_FORM_PROXY, .proxy = &calls});
}

static void *base(ent_run *run, const ent_datum *arguments)
{
    return give_calls(run, arguments, ENT_SIDE_BASE, ENT_REACH_ONE);
}

static void *cell(ent_run *run, const ent_datum *arguments)
{
    return give_calls(run, arguments, ENT_SIDE_CELL, ENT_REACH_ONE);
}

static void *client(ent_run *run, const ent_datum *arguments)
{
    return give_calls(run, arguments, ENT_SIDE_CLIENT, ENT_REACH_ONE);
}

static void *clients(ent_run *run, const ent_datum *arguments)
{
    return give_calls(run, arguments, ENT_SIDE_CLIENT, ENT_REACH_ALL);
}

/* ---- Timers ---- */

static bool optional_unsigned(ent_run *run, const char *what, const ent_datum *datum, uint64_t most,
                              uint64_t *number)
{
    return ent_datum_is_none(datum) || ent_script_unsigned(run, what, datum, most, number);
}

static void *start_timer(ent_run *run, const ent_datum *arguments)
{
    ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    uint64_t ticks, period = 0, data = 0;
    uint32_t tag;
    if (!entity || !ent_script_timer_tag(run, &arguments[1], &tag) ||
        !ent_script_unsigned(run, "ticks", &arguments[2], UINT32_MAX, &ticks) ||
        !optional_unsigned(run, "period_ticks", &arguments[3], UINT32_MAX, &period) ||
        !optional_unsigned(run, "data", &arguments[4], UINT64_MAX, &data))
        return nullptr;
    const ent_proxy *at = arguments[0].proxy;
    if (!ticks)
        return ent_script_done(
            run, ent_script_fail(run, at, ENT_FAULT_VALUE, "a timer needs at least one tick"));
    ent_timer timer = {tag, (uint32_t)ticks, (uint32_t)period, data};
    return ent_script_done(run, ent_script_check(run, at, ent_timer_start(entity, timer)));
}

static void *stop_timer(ent_run *run, const ent_datum *arguments)
{
    ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    uint32_t tag;
    if (!entity || !ent_script_timer_tag(run, &arguments[1], &tag))
        return nullptr;
    ent_status status = ent_timer_stop(entity, tag);
    if (status != ENT_ERR_NOT_FOUND && !ent_script_check(run, arguments[0].proxy, status))
        return nullptr;
    return ent_script_give_bool(run, !status);
}

static void *ticks_left(ent_run *run, const ent_datum *arguments)
{
    const ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    uint32_t tag;
    if (!entity || !ent_script_timer_tag(run, &arguments[1], &tag))
        return nullptr;
    return ent_script_give_unsigned(run, ent_timer_ticks_left(entity, tag));
}

/* ---- The table ---- */

const ent_script_function *ent_script_functions()
{
    static const ent_script_function functions[] = {
        {"add_owned", ent_script_add_owned, 2, 2},
        {"all", all, 0, 1},
        {"answer", ent_script_answer, 3, 3},
        {"append", append, 2, 2},
        {"arm", arm, 1, 1},
        {"assign", assign, 2, 2},
        {"base", base, 1, 1},
        {"caller", ent_script_caller, 0, 0},
        {"calling_witness", ent_script_calling_witness, 0, 0},
        {"cancel_migration", ent_script_cancel_migration, 1, 1},
        {"cell", cell, 1, 1},
        {"client", client, 1, 1},
        {"clients", clients, 1, 1},
        {"connect", ent_script_connect, 1, 1},
        {"copy", copy, 1, 1},
        {"create", create, 1, 2},
        {"create_cell", ent_script_create_cell, 2, 2},
        {"destroy", destroy, 1, 1},
        {"destroy_cell", ent_script_destroy_cell, 1, 1},
        {"entity", entity_of, 1, 1},
        {"find", find, 1, 2},
        {"handle", ent_script_handle, 4, 4},
        {"has_body", ent_script_has_body, 2, 2},
        {"hide", ent_script_hide, 2, 2},
        {"id", id_of, 1, 1},
        {"insert", insert, 3, 3},
        {"is_a", is_a, 2, 2},
        {"is_alive", is_alive, 1, 1},
        {"is_from_client", is_from_client, 0, 0},
        {"is_ghost", ent_script_is_ghost, 1, 1},
        {"is_writable", is_writable, 2, 2},
        {"join_group", ent_script_join_group, 3, 3},
        {"leave_group", ent_script_leave_group, 3, 3},
        {"level", ent_script_level, 2, 2},
        {"list_owned", ent_script_list_owned, 1, 1},
        {"look_from", ent_script_look_from, 2, 2},
        {"migrate", ent_script_migrate, 2, 2},
        {"nearest", ent_script_nearest, 2, 4},
        {"on", ent_script_on, 3, 3},
        {"on_returned", ent_script_on_returned, 4, 4},
        {"on_timer", ent_script_on_timer, 3, 3},
        {"owned", ent_script_owned, 1, 1},
        {"past", ent_script_past, 3, 3},
        {"process", ent_script_process, 0, 2},
        {"ref", ref, 2, 2},
        {"reload", ent_script_reload, 1, 2},
        {"remove", remove_key, 2, 2},
        {"remove_owned", ent_script_remove_owned, 2, 2},
        {"reply", ent_script_reply, 1, 1},
        {"reset", ent_script_reset, 2, 2},
        {"set_budget", ent_script_set_budget, 2, 2},
        {"set_ghosts", ent_script_set_ghosts, 2, 2},
        {"set_owned", ent_script_set_owned, 1, 2},
        {"set_radius", ent_script_set_radius, 2, 3},
        {"set_sender", ent_script_set_sender, 0, 2},
        {"set_view", ent_script_set_view, 2, 3},
        {"set_viewpoint", ent_script_set_viewpoint, 1, 2},
        {"show", ent_script_show, 2, 3},
        {"space", space, 1, 1},
        {"start_timer", start_timer, 3, 5},
        {"stop_timer", stop_timer, 2, 2},
        {"store_add", ent_script_store_add, 1, 1},
        {"store_delete", ent_script_store_delete, 1, 1},
        {"store_find", ent_script_store_find, 3, 3},
        {"store_list", ent_script_store_list, 0, 1},
        {"store_load", ent_script_store_load, 1, 3},
        {"store_load_by", ent_script_store_load_by, 3, 4},
        {"teleport", teleport, 2, 3},
        {"teleport_across", ent_script_teleport_across, 3, 4},
        {"tick_count", tick_count, 0, 0},
        {"ticket", ent_script_ticket, 0, 0},
        {"ticks_left", ticks_left, 2, 2},
        {"type_name", type_name, 1, 1},
        {"within", ent_script_within, 2, 3},
        {"within_box", ent_script_within_box, 3, 5},
        {"witness", ent_script_witness, 1, 1},
        {"world_tick", ent_script_world_tick, 2, 2},
        {nullptr, nullptr, 0, 0},
    };
    return functions;
}

void *ent_script_apply(ent_run *run, const ent_script_function *function, ent_datum *arguments,
                       size_t count)
{
    if (!ent_script_is_open(run, run->script))
        return nullptr;
    bool is_short = count < function->least;
    if (is_short || count > function->most) {
        unsigned limit = is_short ? function->least : function->most;
        ent_script_fail(run, nullptr, ENT_FAULT_TYPE, "%s takes at %s %u argument%s, not %zu",
                        function->name, is_short ? "least" : "most", limit, limit == 1 ? "" : "s",
                        count);
        return nullptr;
    }
    for (; count < function->most; count++)
        arguments[count] = (ent_datum){.form = ENT_FORM_NIL};
    return function->body(run, arguments);
}
