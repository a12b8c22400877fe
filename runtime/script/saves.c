/* The functions of a world's module that use its store. */
#include "functions.h"

#include "store/calls.h"

static const ent_store_calls *calls_of(const ent_script *script)
{
    return script->def.world->store->calls;
}

/* Ask after reading the arguments, which may run the script's code. */
static ent_store *store_of(ent_run *run)
{
    if (!ent_script_is_open(run, run->script))
        return nullptr;
    ent_store *store = ent_world_store(run->script->def.world);
    if (!store)
        ent_script_fail(run, nullptr, ENT_FAULT_STATE, "the world has no store");
    return store;
}

static bool fail(ent_run *run, ent_status status, const char *message)
{
    ent_fault fault = status == ENT_ERR_MEMORY     ? ENT_FAULT_MEMORY
                      : status == ENT_ERR_ARGUMENT ? ENT_FAULT_VALUE
                                                   : ENT_FAULT_STATE;
    return ent_script_fail(run, nullptr, fault, "%s", message);
}

static bool check(ent_run *run, const ent_store *store, ent_status status)
{
    return !status || fail(run, status, calls_of(run->script)->message(store));
}

/* ---- Adding and deleting ---- */

void *ent_script_store_add(ent_run *run, const ent_datum *arguments)
{
    ent_entity *entity = ent_script_entity_in(run, &arguments[0]);
    ent_store *store = entity ? store_of(run) : nullptr;
    return ent_script_done(run,
                           store && check(run, store, calls_of(run->script)->add(store, entity)));
}

/* An id, or an entity or a ref, which need not be loaded. */
static bool id_in(ent_run *run, const ent_datum *datum, ent_id *id)
{
    if (datum->form != ENT_FORM_PROXY)
        return ent_script_unsigned(run, "id", datum, UINT64_MAX, id);
    const ent_proxy *proxy =
        ent_script_proxy_in(run, datum, 1u << ENT_PROXY_ENTITY, "an id or an entity");
    *id = proxy ? proxy->id : 0;
    return proxy != nullptr;
}

void *ent_script_store_delete(ent_run *run, const ent_datum *arguments)
{
    ent_id id;
    ent_store *store = id_in(run, &arguments[0], &id) ? store_of(run) : nullptr;
    ent_status status = store ? calls_of(run->script)->remove(store, id) : ENT_OK;
    if (!store || (status != ENT_ERR_NOT_FOUND && !check(run, store, status)))
        return nullptr;
    return ent_script_give_bool(run, !status);
}

/* ---- Finding ---- */

static bool optional_type(ent_run *run, const ent_datum *datum, const ent_entity_type **type)
{
    return ent_datum_is_none(datum) || ent_script_entity_type(run, datum, type);
}

/* Reads a type, a field and a key. Text of any length may be looked for. */
static bool criteria_in(ent_run *run, const ent_datum *arguments, ent_load_request *request,
                        ent_key_room *room)
{
    ent_proxy field;
    if (!ent_script_entity_type(run, &arguments[0], &request->type))
        return false;
    ent_proxy holder = ent_script_entity(run->script, 0, request->type);
    if (!ent_proxy_step(run, &holder, &arguments[1], &field))
        return false;
    const ent_property *property =
        field.role == ENT_PROXY_VALUE ? &request->type->layout->properties[field.index] : nullptr;
    if (!property || !(property->flags & (ENT_PROPERTY_INDEX | ENT_PROPERTY_UNIQUE)))
        return ent_script_fail(run, nullptr, ENT_FAULT_VALUE,
                               "%s has no @index or @unique field %.*s", request->type->name,
                               ent_script_quotable(&arguments[1]), arguments[1].text.chars);
    const ent_type *type = ent_type_held(property->type);
    const ent_datum *key = &arguments[2];
    request->field = property->name;
    request->key = room;
    if (type->kind != ENT_KIND_STR && type->kind != ENT_KIND_BYTES)
        return ent_script_scalar(run, nullptr, type, key, room);
    bool is_bytes = type->kind == ENT_KIND_BYTES && !run->script->language->is_loose;
    if (key->form != (is_bytes ? ENT_FORM_BYTES : ENT_FORM_TEXT) || key->text.size > UINT32_MAX)
        return ent_script_expected(run, nullptr, is_bytes ? "bytes" : "text", key);
    room->text = (ent_text){.chars = key->text.chars, .size = (uint32_t)key->text.size};
    return true;
}

static void *give_ids(ent_run *run, ent_store_ids ids)
{
    if (!ent_script_reserve_found(run, ids.count))
        return nullptr;
    for (size_t i = 0; i < ids.count; i++)
        run->script->listed.items[i] = (ent_listed){.id = ids.items[i]};
    return ent_script_give_listed(run, ids.count, nullptr);
}

void *ent_script_store_list(ent_run *run, const ent_datum *arguments)
{
    const ent_entity_type *type = nullptr;
    ent_store_ids ids;
    ent_store *store = optional_type(run, &arguments[0], &type) ? store_of(run) : nullptr;
    return store && check(run, store, calls_of(run->script)->list(store, type, &ids))
               ? give_ids(run, ids)
               : nullptr;
}

void *ent_script_store_find(ent_run *run, const ent_datum *arguments)
{
    ent_load_request request = {};
    ent_key_room room = {};
    ent_store_ids ids;
    ent_store *store = criteria_in(run, arguments, &request, &room) ? store_of(run) : nullptr;
    if (!store ||
        !check(run, store,
               calls_of(run->script)->find(store, request.type, request.field, request.key, &ids)))
        return nullptr;
    return give_ids(run, ids);
}

/* ---- Loading ---- */

/* Its hooks may have destroyed it, but it can be read until the tick ends. */
static ent_datum datum_of(const ent_entity *entity)
{
    return entity ? (ent_datum){.form = ENT_FORM_REF, .ref = {entity->id, entity->type}}
                  : (ent_datum){.form = ENT_FORM_NIL};
}

static void hear(void *hearer, const ent_load_result *result)
{
    ent_datum data[3] = {datum_of(result->entity), {.form = ENT_FORM_NIL}, {.form = ENT_FORM_NIL}};
    if (result->status)
        data[1] = ent_datum_of_text(result->status == ENT_ERR_NOT_FOUND   ? "not_found"
                                    : result->status == ENT_ERR_ELSEWHERE ? "elsewhere"
                                                                          : result->message);
    if (result->status == ENT_ERR_ELSEWHERE)
        data[2] = ent_datum_of_unsigned(result->process);
    ent_hearer_run(hearer, &(ent_invocation){.entity = result->entity,
                                             .kind = "answer to a",
                                             .name = "load",
                                             .data = data,
                                             .argument_count = 3});
}

static bool is_of_script(const ent_load_request *request, const void *script)
{
    return request->on_done == hear && ((const ent_hearer *)request->context)->script == script;
}

void ent_script_forget_loads(ent_script *script)
{
    if (script->def.world->store)
        calls_of(script)->silence(ent_world_store(script->def.world), is_of_script, script);
}

static void *load_later(ent_run *run, ent_load_request *request, const ent_datum *function)
{
    if (function->form != ENT_FORM_FUNCTION)
        return ent_script_done(run, ent_script_expected(run, nullptr, "a function", function));
    ent_hearer *hearer = ent_hearer_take(run, function);
    ent_store *store = hearer ? store_of(run) : nullptr;
    request->on_done = hear;
    request->context = hearer;
    bool is_queued = store && check(run, store, calls_of(run->script)->request(store, request));
    if (hearer && !is_queued)
        ent_hearer_spare(hearer);
    return ent_script_done(run, is_queued);
}

static void *load(ent_run *run, ent_load_request *request, const ent_datum *function)
{
    if (!ent_datum_is_none(function))
        return load_later(run, request, function);
    ent_store *store = store_of(run);
    ent_load_result result;
    if (!store)
        return nullptr;
    calls_of(run->script)->load(store, request, &result);
    if (result.status && result.status != ENT_ERR_NOT_FOUND)
        return ent_script_done(run, fail(run, result.status, result.message));
    if (!ent_script_is_open(run, run->script))
        return nullptr;
    ent_datum entity = datum_of(result.entity);
    return ent_script_give(run, &entity);
}

void *ent_script_store_load(ent_run *run, const ent_datum *arguments)
{
    ent_load_request request = {};
    return id_in(run, &arguments[0], &request.id) &&
                   optional_type(run, &arguments[1], &request.type)
               ? load(run, &request, &arguments[2])
               : nullptr;
}

void *ent_script_store_load_by(ent_run *run, const ent_datum *arguments)
{
    ent_load_request request = {};
    ent_key_room room = {};
    return criteria_in(run, arguments, &request, &room) ? load(run, &request, &arguments[3])
                                                        : nullptr;
}
