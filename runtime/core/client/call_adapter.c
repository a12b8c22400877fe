/* Carries calls between a client's schema and a server's that differs. */
#include "schema_adapter.h"

#include "evolve/convert.h"

#include <stdio.h>

ent_mismatch ent_method_mismatch(ent_names *names, const ent_method *server,
                                 const ent_method *client)
{
    if (server->side == ENT_SIDE_CLIENT)
        return ent_sent_mismatch(names, ent_arguments_type(server), ent_arguments_type(client));
    ent_mismatch given =
        ent_type_mismatch(names, ent_arguments_type(client), ent_arguments_type(server));
    if (given.losses & ENT_LOSS_REFUSED || !server->reply || !client->reply)
        return given;
    ent_mismatch returned = ent_sent_mismatch(names, server->reply, client->reply);
    return returned.losses & ENT_LOSS_REFUSED || !given.losses ? returned : given;
}

ent_status ent_adapter_check_methods(ent_names *names, const ent_layout *remote,
                                     const ent_entity_type *local, char *error, size_t error_size)
{
    for (uint32_t i = 0; i < remote->method_count; i++) {
        const ent_method *match =
            ent_match_method(names, remote, &remote->methods[i], local->layout);
        if (!match)
            continue;
        ent_mismatch mismatch = ent_method_mismatch(names, &remote->methods[i], match);
        if (mismatch.losses & ENT_LOSS_REFUSED) {
            snprintf(error, error_size, "%s.%s%s: the server's method has changed: %s", local->name,
                     match->name, mismatch.path, mismatch.reason);
            return ENT_ERR_INCOMPATIBLE;
        }
    }
    return ENT_OK;
}

ent_status ent_adapter_arguments(ent_names *names, ent_temporary *converted, ent_heap *heap,
                                 const ent_method *to, const ent_temporary *given)
{
    ent_status status = ent_temporary_init(converted, heap, ent_arguments_type(to));
    if (status)
        return status;
    return ent_value_convert(names, heap, converted->type, converted->value, given->type,
                             given->value);
}

static ent_status refuse(ent_adapted_call *call, const char *path, const char *reason)
{
    snprintf(call->error, call->error_size, "%s.%s%s: the server cannot take this call: %s",
             call->entity->type->name, call->method->name, path, reason);
    return ENT_ERR_INCOMPATIBLE;
}

/* A command must not change its meaning on the way, so a @fallback does not apply to it. */
static ent_status encode_for(ent_adapted_call *call, const ent_method *to,
                             const ent_temporary *given)
{
    ent_heap *heap = &call->entity->world->values;
    ent_mismatch mismatch =
        ent_value_mismatch(call->names, given->type, given->value, ent_arguments_type(to));
    if (mismatch.losses)
        return refuse(call, mismatch.path, mismatch.reason);
    ent_temporary converted;
    ent_status status = ent_adapter_arguments(call->names, &converted, heap, to, given);
    if (!status)
        status = ent_arguments_encode(call->out, &converted);
    ent_temporary_fini(&converted, heap);
    if (!status)
        status = ent_arguments_check(
            heap, to, ent_reader_of(call->out->bytes.items, call->out->bytes.count), true);
    if (status == ENT_ERR_MALFORMED)
        return refuse(call, "", "it has a new argument whose default is outside its range");
    return status;
}

ent_status ent_adapter_translate(ent_adapted_call *call, const ent_entity_type *remote,
                                 ent_queued_call *queued, const uint8_t *arguments)
{
    ent_heap *heap = &call->entity->world->values;
    const ent_method *to =
        ent_match_method(call->names, call->entity->type->layout, call->method, remote->layout);
    if (!to)
        return refuse(call, "", "it exposes no such method");
    if (!call->is_owned && !(to->flags & ENT_METHOD_VIEWERS))
        return refuse(call, "", "it exposes the method to the owner alone");
    if (call->wants_reply && !to->reply)
        return refuse(call, "", "it gives no reply to it");
    ent_temporary given;
    ent_status status =
        ent_arguments_decode(&given, heap, call->method, ent_reader_of(arguments, queued->size));
    if (!status)
        status = encode_for(call, to, &given);
    ent_temporary_fini(&given, heap);
    queued->type = remote->alias;
    queued->method = to->alias;
    queued->size = call->out->bytes.count & ENT_CALL_SIZE_MASK;
    queued->flags = to->flags & ENT_METHOD_UNRELIABLE ? ENT_CALL_DROPPABLE : 0;
    return status;
}
