/* The ways to ask for a load: at once, many at once, and in three steps. */
#include "store.h"

static ent_status init_wanted(ent_store *store, const ent_load_request *request, ent_wanted *wanted)
{
    *wanted = (ent_wanted){*request, .criteria.type = request->type};
    return request->field ? ent_criteria_init(&wanted->criteria, store, request->type,
                                              request->field, request->key)
                          : ENT_OK;
}

/* ---- One at once ---- */

static void answer_now(ent_store *store, ent_wanted *wanted, ent_load_result *result)
{
    while (!wanted->is_answered) {
        ent_load load;
        if (!ent_load_begin(store, &load, &store->reader, wanted, 1)) {
            *result = (ent_load_result){ent_store_fail_memory(ent_store_error_of(store)),
                                        .message = ent_store_message(store)};
            return;
        }
        ent_load_read(&load);
        ent_lease_end_turn(store, load.db, &load.turn);
        ent_load_answer(store, &load, wanted, result);
        ent_load_end(store, &load);
    }
}

void ent_store_load_now(ent_store *store, const ent_load_request *request, ent_load_result *result)
{
    ent_wanted wanted;
    *result = (ent_load_result){init_wanted(store, request, &wanted),
                                .message = ent_store_message(store)};
    if (!result->status)
        answer_now(store, &wanted, result);
}

static ent_status load_one(ent_store *store, const ent_load_request *request, ent_entity **entity)
{
    ent_load_result result;
    ent_store_load_now(store, request, &result);
    *entity = result.entity;
    return result.status;
}

ent_status ent_store_load(ent_store *store, const ent_entity_type *type, ent_id id,
                          ent_entity **entity)
{
    return load_one(store, &(ent_load_request){.type = type, .id = id}, entity);
}

ent_status ent_store_load_by(ent_store *store, const ent_entity_type *type, const char *field,
                             const void *key, ent_entity **entity)
{
    /* With no field it would be a load by id. */
    return load_one(
        store, &(ent_load_request){type, .field = field ? field : "", .key = field ? key : NULL},
        entity);
}

ent_status ent_store_hold(ent_store *store, const ent_saved_type *type, ent_id id)
{
    ent_load_result result = {0};
    answer_now(store,
               &(ent_wanted){.request.id = id, .criteria.type = type->type, .only_holds = true},
               &result);
    return result.status;
}

/* ---- The queue ---- */

static bool has_text(const ent_wanted *wanted)
{
    const ent_cell *key = &wanted->criteria.key;
    return (key->kind == ENT_CELL_TEXT || key->kind == ENT_CELL_BYTES) && key->size;
}

ent_status ent_store_request(ent_store *store, const ent_load_request *request)
{
    ent_wanted wanted;
    if (store->is_closing)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE, "the store is closing");
    ent_status status = init_wanted(store, request, &wanted);
    if (status)
        return status;
    ent_cell *key = &wanted.criteria.key;
    void *text = NULL;
    if (!ENT_RESERVE_MORE(&store->heap, &store->requests, 1) ||
        (has_text(&wanted) && !(text = ent_heap_take(&store->heap, key->size))))
        return ent_store_fail_memory(ent_store_error_of(store));
    if (text)
        key->data = memcpy(text, key->data, key->size);
    store->requests.items[store->requests.count++] = wanted;
    return ENT_OK;
}

size_t ent_store_requested(const ent_store *store)
{
    return store->requests.count;
}

static void deliver(ent_store *store, ent_wanted *wanted, const ent_load_result *result)
{
    wanted->is_answered = true;
    if (has_text(wanted))
        ent_heap_give(&store->heap, (void *)wanted->criteria.key.data, wanted->criteria.key.size);
    if (wanted->request.on_done)
        wanted->request.on_done(wanted->request.context, result);
}

static void fail_request(ent_store *store, ent_wanted *wanted, ent_status status,
                         const char *message)
{
    deliver(store, wanted,
            &(ent_load_result){status, .id = wanted->request.id, .message = message});
}

static void requeue(ent_store *store, ent_wanted *wanted)
{
    if (ENT_RESERVE_MORE(&store->heap, &store->requests, 1))
        store->requests.items[store->requests.count++] = *wanted;
    else
        fail_request(store, wanted, ENT_ERR_MEMORY, "out of memory");
    wanted->request.on_done = NULL;
}

static ent_status take_queue(ent_store *store, ent_load *load, ent_database *db)
{
    if (!ent_load_begin(store, load, db, store->requests.items, store->requests.count))
        return ent_store_fail_memory(ent_store_error_of(store));
    load->wanted_capacity = store->requests.capacity;
    store->requests = (ent_wanted_array){0};
    return ENT_OK;
}

static ent_status finish(ent_store *store, ent_load *load)
{
    bool is_read = ent_load_is_read(load);
    ent_lease_end_turn(store, load->db, &load->turn);
    for (uint32_t i = 0; i < load->wanted_count; i++) {
        ent_load_result result;
        if (is_read && ent_load_answer(store, load, &load->wanted[i], &result))
            deliver(store, &load->wanted[i], &result);
        else
            requeue(store, &load->wanted[i]);
    }
    ent_load_end(store, load);
    ent_heap_free(&store->heap, load->wanted, load->wanted_capacity * sizeof *load->wanted);
    if (!is_read)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE,
                              "nothing was loaded: it was never read");
    return load->status && !load->turn.is_lost ? (*ent_store_error_of(store) = load->failure).status
                                               : ent_lease_check(store);
}

/* It also answers what `on_done` has asked for. */
ent_status ent_store_load_requested(ent_store *store)
{
    ent_status status = ENT_OK;
    while (store->requests.count && !status) {
        ent_load load;
        if ((status = take_queue(store, &load, &store->reader)))
            break;
        ent_load_read(&load);
        status = finish(store, &load);
    }
    return status;
}

ent_status ent_store_begin_load(ent_store *store, ent_load **load)
{
    ent_status status = store->is_loading ? ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE,
                                                           "the last load has not been finished")
                                          : take_queue(store, &store->load, &store->loader);
    store->is_loading |= !status;
    *load = status ? NULL : &store->load;
    return status;
}

ent_status ent_store_finish_load(ent_store *store, ent_load *load)
{
    if (load != &store->load || !store->is_loading || load->is_finishing)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_ARGUMENT,
                              "that load is not under way");
    load->is_finishing = true;
    ent_status status = finish(store, load);
    store->is_loading = false;
    return status;
}

static void silence_some(ent_wanted *wanted, uint32_t count,
                         bool (*picks)(const ent_load_request *, const void *), const void *context)
{
    for (uint32_t i = 0; i < count; i++) {
        if (picks(&wanted[i].request, context))
            wanted[i].request.on_done = NULL;
    }
}

void ent_store_silence(ent_store *store, bool (*picks)(const ent_load_request *, const void *),
                       const void *context)
{
    silence_some(store->requests.items, store->requests.count, picks, context);
    for (const ent_load *load = store->loads; load; load = load->next)
        silence_some(load->wanted, load->wanted_count, picks, context);
}

void ent_store_end_requests(ent_store *store)
{
    store->is_closing = true;
    if (store->is_loading) {
        atomic_store(&store->load.is_read, false);
        ent_store_finish_load(store, &store->load);
    }
    while (store->requests.count) {
        ent_wanted last = store->requests.items[--store->requests.count];
        fail_request(store, &last, ENT_ERR_STATE, "the store has closed");
    }
}
