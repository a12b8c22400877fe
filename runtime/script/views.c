/* The functions of a world's module for what clients see and own. A script names
 * a client by any entity that it owns, or by its witness's id. */
#include "functions.h"
#include "reads.h"

/* Reading other arguments can run a script's code, so these two are read last. */
static ent_witness *witness_in(ent_run *run, const ent_datum *datum)
{
    if (!ent_script_is_open(run, run->script))
        return nullptr;
    ent_witness *witness = nullptr;
    if (datum->form == ENT_FORM_INTEGER) {
        if (!(witness = ent_world_find_witness(run->script->def.world, datum->bits)))
            ent_script_fail(run, nullptr, ENT_FAULT_GONE, "no witness has that id");
        return witness;
    }
    const ent_entity *owned = ent_script_entity_in(run, datum);
    if (owned && !(witness = ent_entity_witness(owned)))
        ent_script_fail(run, datum->proxy, ENT_FAULT_STATE, "no client owns it in this process");
    return witness;
}

static bool pair_in(ent_run *run, const ent_datum *arguments, ent_witness **witness,
                    ent_entity **entity)
{
    return (*witness = witness_in(run, &arguments[0])) &&
           (*entity = ent_script_entity_in(run, &arguments[1]));
}

static void *finish(ent_run *run, ent_status status)
{
    if (status != ENT_ERR_READ_ONLY)
        return ent_script_done(run, ent_script_check(run, nullptr, status));
    ent_script_fail(run, nullptr, ENT_FAULT_STATE,
                    "not in this process: a view is steered where it is built, and an owner is "
                    "changed on the base");
    return nullptr;
}

static void *give_optional_entity(ent_run *run, const ent_entity *entity)
{
    return entity ? ent_script_give_entity(run, entity->id, entity->type)
                  : ent_script_done(run, true);
}

static void *give_witness(ent_run *run, const ent_witness *witness)
{
    return witness ? ent_script_give_unsigned(run, ent_witness_id(witness))
                   : ent_script_done(run, true);
}

/* ---- Owners ---- */

void *ent_script_witness(ent_run *run, const ent_datum *arguments)
{
    const ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    return entity ? give_witness(run, ent_entity_witness(entity)) : nullptr;
}

void *ent_script_caller(ent_run *run, const ent_datum *arguments)
{
    const ent_call *call = run->script->handling.call;
    (void)arguments;
    if (!call || !call->caller)
        return ent_script_done(run, true);
    const ent_entity *entity = ent_world_find(run->script->def.world, call->caller);
    return ent_script_give_entity(run, call->caller, entity ? entity->type : nullptr);
}

void *ent_script_calling_witness(ent_run *run, const ent_datum *arguments)
{
    (void)arguments;
    uint64_t id = run->script->handling.witness;
    return id ? ent_script_give_unsigned(run, id) : ent_script_done(run, true);
}

static void *apply_to_pair(ent_run *run, const ent_datum *arguments,
                           ent_status (*change)(ent_witness *witness, ent_entity *entity))
{
    ent_witness *witness;
    ent_entity *entity;
    return pair_in(run, arguments, &witness, &entity) ? finish(run, change(witness, entity))
                                                      : nullptr;
}

void *ent_script_set_owned(ent_run *run, const ent_datum *arguments)
{
    if (!ent_datum_is_none(&arguments[1]))
        return apply_to_pair(run, arguments, ent_witness_set_owned);
    ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? finish(run, ent_witness_set_owned(witness, nullptr)) : nullptr;
}

void *ent_script_add_owned(ent_run *run, const ent_datum *arguments)
{
    return apply_to_pair(run, arguments, ent_witness_add_owned);
}

void *ent_script_remove_owned(ent_run *run, const ent_datum *arguments)
{
    return apply_to_pair(run, arguments, ent_witness_remove_owned);
}

void *ent_script_look_from(ent_run *run, const ent_datum *arguments)
{
    return apply_to_pair(run, arguments, ent_witness_look_from);
}

void *ent_script_owned(ent_run *run, const ent_datum *arguments)
{
    const ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? give_optional_entity(run, ent_witness_owned(witness)) : nullptr;
}

void *ent_script_list_owned(ent_run *run, const ent_datum *arguments)
{
    const ent_witness *witness = witness_in(run, &arguments[0]);
    size_t count = witness ? ent_witness_list_owned(witness, nullptr, 0) : 0;
    ent_entity **found = witness ? ent_script_reserve_found(run, count) : nullptr;
    return found
               ? ent_script_give_found(run, ent_witness_list_owned(witness, found, count), nullptr)
               : nullptr;
}

/* ---- Views ---- */

void *ent_script_set_radius(ent_run *run, const ent_datum *arguments)
{
    float radius, hysteresis = 0;
    if (!ent_script_float_in(run, &arguments[1], &radius) ||
        !ent_script_optional_float(run, &arguments[2], &hysteresis))
        return nullptr;
    ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? finish(run, ent_witness_set_radius(witness, radius, hysteresis)) : nullptr;
}

void *ent_script_set_budget(ent_run *run, const ent_datum *arguments)
{
    uint64_t bytes;
    if (!ent_script_unsigned(run, "bytes", &arguments[1], UINT32_MAX, &bytes))
        return nullptr;
    ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? finish(run, ent_witness_set_budget(witness, (uint32_t)bytes)) : nullptr;
}

void *ent_script_set_viewpoint(ent_run *run, const ent_datum *arguments)
{
    ent_viewpoint place;
    bool has_place = !ent_datum_is_none(&arguments[1]);
    if (has_place && !ent_script_place_in(run, &arguments[1], 0, &place))
        return nullptr;
    ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? finish(run, ent_witness_set_viewpoint(witness, has_place ? &place : nullptr))
                   : nullptr;
}

/* A level goes by its name. The last has an empty one, and none means by distance. */
static bool level_in(ent_run *run, const ent_entity_type *type, const ent_datum *datum, int *level)
{
    *level = ENT_LEVEL_BY_DISTANCE;
    if (ent_datum_is_none(datum))
        return true;
    if (datum->form != ENT_FORM_TEXT)
        return ent_script_expected(run, nullptr, "the name of a level", datum);
    for (*level = 0; *level < type->level_count; ++*level) {
        if (ent_datum_says(datum, type->levels[*level].name))
            return true;
    }
    return ent_script_fail(run, nullptr, ENT_FAULT_NAME, "%s has no level '%.*s'", type->name,
                           ent_script_quotable(datum), datum->text.chars);
}

void *ent_script_show(ent_run *run, const ent_datum *arguments)
{
    ent_witness *witness;
    ent_entity *entity;
    int level;
    if (!pair_in(run, arguments, &witness, &entity) ||
        !level_in(run, entity->type, &arguments[2], &level))
        return nullptr;
    return finish(run, ent_witness_show(witness, entity, level));
}

void *ent_script_hide(ent_run *run, const ent_datum *arguments)
{
    return apply_to_pair(run, arguments, ent_witness_hide);
}

void *ent_script_reset(ent_run *run, const ent_datum *arguments)
{
    return apply_to_pair(run, arguments, ent_witness_reset);
}

void *ent_script_level(ent_run *run, const ent_datum *arguments)
{
    ent_witness *witness;
    ent_entity *entity;
    if (!pair_in(run, arguments, &witness, &entity))
        return nullptr;
    int level = ent_witness_level(witness, entity);
    ent_datum name = ent_datum_of_text(level >= 0 ? entity->type->levels[level].name : "");
    return level >= 0 ? ent_script_give(run, &name) : ent_script_done(run, true);
}

static bool read_sight(ent_run *run, void *context, const ent_datum *key, const ent_datum *value)
{
    ent_script *script = run->script;
    const uint32_t *serial = context;
    const ent_entity *entity = ent_script_entity_in(run, value);
    (void)key;
    if (!entity)
        return false;
    if (*serial != script->list_count)
        return ent_script_fail(run, nullptr, ENT_FAULT_STATE, "reading the list began another");
    if (!ENT_RESERVE_MORE(&script->heap, &script->listed, 1))
        return ent_script_refused(run, nullptr, ENT_ERR_MEMORY);
    script->listed.items[script->listed.count++] = (ent_listed){entity->id, entity->type, 0};
    return true;
}

void *ent_script_set_view(ent_run *run, const ent_datum *arguments)
{
    ent_script *script = run->script;
    uint32_t serial = ++script->list_count, count = 0;
    script->listed.count = 0;
    if (arguments[1].form != ENT_FORM_SEQUENCE && arguments[1].form != ENT_FORM_TABLE)
        return ent_script_done(
            run, ent_script_expected(run, nullptr, "a list of entities", &arguments[1]));
    if (!ent_script_each(run, &arguments[1], ENT_FORM_SEQUENCE, read_sight, &serial))
        return nullptr;
    ent_witness *witness = witness_in(run, &arguments[0]);
    if (!witness)
        return nullptr;
    if (!ENT_RESERVE(&script->heap, &script->sights, script->listed.count))
        return finish(run, ENT_ERR_MEMORY);
    for (uint32_t i = 0; i < script->listed.count; i++) {
        ent_sight *sight = &script->sights.items[count];
        sight->entity = ent_world_find(script->def.world, script->listed.items[i].id);
        if (sight->entity && !level_in(run, sight->entity->type, &arguments[2], &sight->level))
            return nullptr;
        count += sight->entity != nullptr;
    }
    return finish(run, ent_witness_set_view(witness, script->sights.items, count));
}

/* The first key of the kind that the datum names, which says how its values are written. */
static const ent_type *find_key(const ent_schema *schema, const ent_datum *name, const char **kind)
{
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_layout *layout = schema->types[i]->layout;
        for (const ent_key_field *key = layout->keys; key != layout->keys + layout->key_count;
             key++) {
            if (ent_datum_says(name, *kind = schema->key_kinds[key->kind].name))
                return layout->properties[key->bit].type;
        }
    }
    return nullptr;
}

static void *change_group(ent_run *run, const ent_datum *arguments,
                          ent_status (*change)(ent_witness *witness, const char *key,
                                               uint64_t value))
{
    const char *kind = nullptr;
    if (arguments[1].form != ENT_FORM_TEXT)
        return ent_script_done(
            run, ent_script_expected(run, nullptr, "the name of a key", &arguments[1]));
    const ent_type *type = find_key(run->script->def.world->def.schema, &arguments[1], &kind);
    if (!type) {
        ent_script_fail(run, nullptr, ENT_FAULT_NAME, "no attribute names a key '%.*s'",
                        ent_script_quotable(&arguments[1]), arguments[1].text.chars);
        return nullptr;
    }
    uint64_t value = arguments[2].bits, held = 0;
    if (arguments[2].form != ENT_FORM_INTEGER) {
        if (!ent_script_scalar(run, nullptr, type, &arguments[2], &held))
            return nullptr;
        value = ent_integer_load(type, &held).u;
    }
    ent_witness *witness = witness_in(run, &arguments[0]);
    return witness ? finish(run, change(witness, kind, value)) : nullptr;
}

void *ent_script_join_group(ent_run *run, const ent_datum *arguments)
{
    return change_group(run, arguments, ent_witness_join_group);
}

void *ent_script_leave_group(ent_run *run, const ent_datum *arguments)
{
    return change_group(run, arguments, ent_witness_leave_group);
}

/* ---- What a client saw ---- */

static bool tick_in(ent_run *run, const ent_datum *datum, double *tick)
{
    static const ent_type f64 = {
        .kind = ENT_KIND_F64, .scalar = ENT_KIND_F64, .align = 8, .size = 8};
    return ent_script_scalar(run, nullptr, &f64, datum, tick);
}

void *ent_script_world_tick(ent_run *run, const ent_datum *arguments)
{
    const ent_witness *witness = witness_in(run, &arguments[0]);
    double tick;
    if (!witness || !tick_in(run, &arguments[1], &tick))
        return nullptr;
    return ent_script_give(
        run, &(ent_datum){.form = ENT_FORM_FLOAT, .real = ent_witness_world_tick(witness, tick)});
}

void *ent_script_past(ent_run *run, const ent_datum *arguments)
{
    const ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    ent_proxy field;
    double tick, value[sizeof(ent_mat4) / sizeof(double)];
    if (!entity || !tick_in(run, &arguments[2], &tick) ||
        !ent_proxy_step(run, arguments[0].proxy, &arguments[1], &field))
        return nullptr;
    if (field.role != ENT_PROXY_VALUE ||
        ent_entity_past(entity, (uint32_t)field.index, tick, value))
        return ent_script_done(run,
                               ent_script_fail(run, &field, ENT_FAULT_VALUE, "it has no @history"));
    ent_datum datum = ent_script_load(run->script, field.type, value);
    return ent_script_give(run, &datum);
}
