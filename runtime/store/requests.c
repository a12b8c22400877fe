/* The ways to ask for a load: at once, many at once, and in three steps. */
#include "store.h"

static ent_status init_wanted(ent_store *store, const ent_load_request *request, ent_wanted *wanted)
{
    *wanted = (ent_wanted){*request, .criteria.type = request->type};
    return request->field ? ent_criteria_init(&wanted->criteria, store, request->type,
                                              request->field, request->key)
                          : ent_check_criteria_type(store, request->type);
}

/* Comes between reading and answering. False when out of memory. */
static bool take_back(ent_store *store, ent_load *load)
{
    ent_lease_end_turn(store, load->db, &load->turn);
    return ent_load_adopt_refused(store, load);
}

ent_status ent_store_adopt_refused(ent_store *store)
{
    ent_load load;
    if (!ent_load_begin(store, &load, &store->reader, nullptr, 0))
        return ent_store_fail_memory(ent_store_error_of(store));
    load.is_needless = false;
    ent_load_read(&load);
    bool has_memory = take_back(store, &load);
    ent_load_end(store, &load);
    if (load.status)
        return (*ent_store_error_of(store) = load.failure).status;
    return has_memory ? ENT_OK : ent_store_fail_memory(ent_store_error_of(store));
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
        take_back(store, &load);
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
        store, &(ent_load_request){type, .field = field ? field : "", .key = field ? key : nullptr},
        entity);
}

ent_status ent_store_hold(ent_store *store, const ent_saved_type *type, ent_id id)
{
    ent_load_result result = {};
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
    void *text = nullptr;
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

/* Of a load that has been read. False if some of its requests must be read again. */
static bool answer_all(ent_store *store, ent_load *load)
{
    bool is_done = true;
    take_back(store, load);
    for (uint32_t i = 0; i < load->wanted_count; i++) {
        ent_wanted *each = &load->wanted[i];
        ent_load_result result;
        if (!each->is_answered && ent_load_answer(store, load, each, &result))
            deliver(store, each, &result);
        is_done &= each->is_answered;
    }
    return is_done;
}

/* Puts back those that have not been answered. */
static void requeue(ent_store *store, ent_wanted_array *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        ent_wanted *each = &batch->items[i];
        if (!each->is_answered && ENT_RESERVE_MORE(&store->heap, &store->requests, 1))
            store->requests.items[store->requests.count++] = *each;
        else if (!each->is_answered)
            fail_request(store, each, ENT_ERR_MEMORY, "out of memory");
    }
}

static ent_status outcome_of(ent_store *store, const ent_load *load)
{
    bool has_failed = load->status && !load->turn.is_lost;
    return has_failed ? (*ent_store_error_of(store) = load->failure).status
                      : ent_lease_check(store);
}

ent_status ent_store_load_requested(ent_store *store)
{
    ent_wanted_array batch = store->requests;
    ent_status status = ENT_OK;
    store->requests = (ent_wanted_array){};
    for (bool is_done = !batch.count; !is_done;) {
        ent_load load;
        if (!ent_load_begin(store, &load, &store->reader, batch.items, batch.count)) {
            requeue(store, &batch);
            status = ent_store_fail_memory(ent_store_error_of(store));
            break;
        }
        ent_load_read(&load);
        is_done = answer_all(store, &load);
        ent_load_end(store, &load);
        status = status ? status : outcome_of(store, &load);
    }
    ENT_RELEASE(&store->heap, &batch);
    return status;
}

ent_status ent_store_begin_load(ent_store *store, ent_load **load)
{
    ent_wanted_array *requests = &store->requests;
    *load = nullptr;
    if (store->is_loading)
        return ent_store_fail(ent_store_error_of(store), ENT_ERR_STATE,
                              "the last load has not been finished");
    if (!ent_load_begin(store, &store->load, &store->loader, requests->items, requests->count))
        return ent_store_fail_memory(ent_store_error_of(store));
    store->batch = *requests;
    *requests = (ent_wanted_array){};
    store->is_loading = true;
    *load = &store->load;
    return ENT_OK;
}

ent_status ent_store_finish_load(ent_store *store, ent_load *load)
{
    ent_store_error *error = ent_store_error_of(store);
    if (load != &store->load || !store->is_loading || load->is_finishing)
        return ent_store_fail(error, ENT_ERR_ARGUMENT, "that load is not under way");
    bool is_read = ent_load_is_read(load);
    load->is_finishing = true;
    if (is_read)
        answer_all(store, load);
    else
        ent_lease_end_turn(store, load->db, &load->turn);
    requeue(store, &store->batch);
    ent_load_end(store, load);
    ENT_RELEASE(&store->heap, &store->batch);
    store->is_loading = false;
    return is_read ? outcome_of(store, load)
                   : ent_store_fail(error, ENT_ERR_STATE, "nothing was loaded: it was never read");
}

static void silence_some(ent_wanted *wanted, uint32_t count,
                         bool (*picks)(const ent_load_request *, const void *), const void *context)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!wanted[i].is_answered && picks(&wanted[i].request, context))
            wanted[i].request.on_done = nullptr;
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
