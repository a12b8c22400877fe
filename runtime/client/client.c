/* Turns a replica's callbacks into events. What a callback may read only while it runs is copied;
 * but entities are not, since the replica frees them, and clears their marks, only when told. */
#include <entdef/client.h>

#include "core/client/replica.h"
#include "packed_schema.h"

#include <entdef/call.h>
#include <entdef/edit.h>

ENT_STATIC_ASSERT(sizeof(ent_client_event) == 48 && sizeof(ent_client_packet) == 16);
ENT_STATIC_ASSERT((int)ENT_CLIENT_ITEM_CHANGED == (int)ENT_ITEM_CHANGED);

struct ent_client {
    ent_heap heap;
    ent_unpacked_schema tables;
    ent_replica *replica;
    ent_table watched; /* by the type that brought the field in, and its aliasID */

    ENT_ARRAY(ent_client_event) events;
    ent_arena copies;                 /* of their values */
    ENT_ARRAY(ent_held_value) pooled; /* those of the copies that own more */
    bool has_lost_event;

    ent_arena scratch;
    ent_client_packet packet;
    ent_replica_time time;
    ent_buffer sample;
};

/* ---- Making events ---- */

static void add(ent_client *client, const ent_entity *entity, ent_client_event event)
{
    if (!ENT_RESERVE_MORE(&client->heap, &client->events, 1)) {
        client->has_lost_event = true;
        return;
    }
    event.entity = entity;
    event.type = entity ? entity->type->index : 0;
    event.slot = entity ? entity->slot : 0;
    client->events.items[client->events.count++] = event;
}

/* `value` may be NULL. With `is_watched` it is as a watcher gets it. */
static const void *copy_of(ent_client *client, const ent_type *type, const void *value,
                           bool is_watched)
{
    void *copy = value ? ent_arena_alloc(&client->copies, type->size) : NULL;
    if (!copy || !ENT_RESERVE_MORE(&client->heap, &client->pooled, 1)) {
        client->has_lost_event |= value != NULL;
        return NULL;
    }
    if (ent_type_is_pooled(type))
        client->pooled.items[client->pooled.count++] = (ent_held_value){type, copy};
    if (is_watched && ent_type_is_string(type))
        client->has_lost_event |=
            ent_string_build(&client->heap, type, copy,
                             type->kind == ENT_KIND_STR ? ent_bytes_of(value, strlen(value))
                                                        : *(const ent_bytes *)value) != ENT_OK;
    else
        client->has_lost_event |= ent_value_clone(&client->heap, type, copy, value) != ENT_OK;
    return copy;
}

static void on_enter(void *client, ent_entity *entity)
{
    add(client, entity, (ent_client_event){.kind = ENT_CLIENT_ENTER});
}

static void on_leave(void *client, ent_entity *entity)
{
    add(client, entity, (ent_client_event){.kind = ENT_CLIENT_LEAVE});
}

static void on_change(void *client, ent_entity *entity)
{
    add(client, entity, (ent_client_event){.kind = ENT_CLIENT_CHANGE});
}

static void on_level(void *client, ent_entity *entity)
{
    add(client, entity, (ent_client_event){.kind = ENT_CLIENT_LEVEL});
}

static void on_space(void *client, ent_entity *entity)
{
    add(client, entity, (ent_client_event){.kind = ENT_CLIENT_SPACE});
}

static void on_watched(const void *table, const ent_change *change)
{
    const ent_type *type = change->property->type;
    ent_client_event event = {change->kind, .index = change->property->alias, .item = change->item};
    (void)table;
    type = change->kind == ENT_VALUE_CHANGED ? type : type->item;
    event.old = copy_of(change->context, type, change->old, true);
    event.now = copy_of(change->context, type, change->now, true);
    add(change->context, change->entity, event);
}

static bool on_call(const void *table, const ent_call *call)
{
    ent_client_event event = {ENT_CLIENT_CALL, .index = call->index};
    (void)table;
    event.now = copy_of(call->context, call->method->arguments, call->arguments, false);
    add(call->context, call->entity, event);
    return true;
}

typedef struct question {
    ent_client *client;
    uint32_t tag;
} question;

static void on_reply(const ent_reply *reply)
{
    question *asked = reply->context;
    ent_client *client = asked->client;
    ent_client_event event = {ENT_CLIENT_REPLY, .index = asked->tag, .status = reply->status};
    event.now = copy_of(client, reply->method->reply, reply->value, false);
    add(client, NULL, event);
    ent_heap_give(&client->heap, asked, sizeof *asked);
}

static void clear_events(ent_client *client)
{
    for (uint32_t i = 0; i < client->pooled.count; i++)
        ent_value_free(&client->heap, client->pooled.items[i].type, client->pooled.items[i].value);
    client->events.count = client->pooled.count = 0;
    ent_arena_clear(&client->copies);
}

/* ---- The client ---- */

ent_client *ent_client_create(const void *schema, size_t size, uint32_t max_packet_bytes)
{
    ent_client *client = schema ? ent_object_alloc(&(ent_allocator){0}, sizeof *client) : NULL;
    if (!client)
        return NULL;
    ent_heap_init(&client->heap, &(ent_allocator){0});
    client->tables.arena.heap = client->copies.heap = client->scratch.heap = &client->heap;
    if (!ent_unpack_schema(&client->tables, schema, size))
        client->replica =
            ent_replica_create(&(ent_replica_def){.schema = client->tables.schema,
                                                  .on_enter = on_enter,
                                                  .on_leave = on_leave,
                                                  .context = client,
                                                  .max_packet_bytes = max_packet_bytes});
    if (!client->replica ||
        ent_replica_add_handler(client->replica,
                                &(ent_handler){.run = on_call, .context = client})) {
        ent_client_destroy(client);
        return NULL;
    }
    client->replica->keeps_news = true;
    return client;
}

void ent_client_destroy(ent_client *client)
{
    if (!client)
        return;
    ent_replica_destroy(client->replica);
    clear_events(client);
    ent_arena_clear(&client->scratch);
    ent_unpacked_schema_fini(&client->tables);
    ent_table_fini(&client->watched, &client->heap);
    ENT_RELEASE(&client->heap, &client->events);
    ENT_RELEASE(&client->heap, &client->pooled);
    ENT_RELEASE(&client->heap, &client->sample);
    ent_heap_fini(&client->heap);
    ent_object_free((ent_allocator){0}, client, sizeof *client);
}

const ent_replica *ent_client_replica(const ent_client *client)
{
    return client->replica;
}

void *ent_client_scratch(ent_client *client, size_t size)
{
    return size <= INT32_MAX ? ent_arena_alloc(&client->scratch, size) : NULL;
}

/* Once an event is lost, the caller's idea of the view is wrong for good. */
ent_status ent_client_receive(ent_client *client, const void *bytes, size_t size)
{
    clear_events(client);
    ent_status status =
        client->has_lost_event ? ENT_OK : ent_replica_receive(client->replica, bytes, size);
    ent_arena_clear(&client->scratch);
    if (!client->has_lost_event)
        return status == ENT_ERR_STALE ? ENT_OK : status;
    clear_events(client);
    return ent_replica_stop(client->replica, ENT_ERR_MEMORY);
}

const ent_client_packet *ent_client_next_packet(ent_client *client)
{
    ent_packet packet;
    if (!ent_replica_next_packet(client->replica, &packet))
        return NULL;
    client->packet.bytes = packet.bytes;
    client->packet.size = (uint32_t)packet.size;
    client->packet.lane = packet.lane;
    return &client->packet;
}

uint32_t ent_client_event_count(const ent_client *client)
{
    return client->events.count;
}

const ent_client_event *ent_client_events(const ent_client *client)
{
    return client->events.items;
}

void ent_client_listen(ent_client *client, ent_client_event_kind kind)
{
    ent_replica_def *def = &client->replica->def;
    def->on_change = kind == ENT_CLIENT_CHANGE ? on_change : def->on_change;
    def->on_level = kind == ENT_CLIENT_LEVEL ? on_level : def->on_level;
    def->on_space = kind == ENT_CLIENT_SPACE ? on_space : def->on_space;
}

ent_status ent_client_watch(ent_client *client, uint32_t type, uint32_t alias)
{
    const ent_schema *schema = client->tables.schema;
    if (type >= schema->type_count || alias >= schema->types[type]->layout->property_count)
        return ENT_ERR_NOT_FOUND;
    const ent_entity_type *first = schema->types[type];
    while (first->parent && alias < first->parent->layout->property_count)
        first = first->parent;
    uint64_t key = (uint64_t)(first->index + 1) << 32 | alias;
    if (ent_table_get(&client->watched, key))
        return ENT_OK;
    if (!ent_table_reserve(&client->watched, &client->heap, client->watched.count + 1))
        return ENT_ERR_MEMORY;
    ent_status status = ent_replica_add_watcher(
        client->replica, &(ent_watcher){first, NULL, alias, 1, on_watched, .context = client});
    if (!status)
        ent_table_put(&client->watched, key, 1);
    return status;
}

bool ent_client_is_dirty(const ent_entity *entity, uint32_t alias)
{
    return alias < entity->type->layout->property_count && ent_is_dirty(entity, alias);
}

const void *ent_client_find_value(ent_client *client, const ent_entity *entity, uint32_t alias,
                                  const void *key)
{
    const ent_layout *layout = entity->type->layout;
    const ent_property *map = alias < layout->property_count ? &layout->properties[alias] : NULL;
    const void *value = map && map->type->kind == ENT_KIND_MAP
                            ? ent_map_find(map->type, ent_get(entity, map), key)
                            : NULL;
    ent_arena_clear(&client->scratch);
    return value;
}

/* ---- Calls and time ---- */

/* A call takes a pointer to each argument, and a view of any text or bytes. */
static const void **point_to(ent_client *client, const ent_type *type, const void *arguments)
{
    const void **pointers = ent_client_scratch(client, type->member_count * sizeof *pointers);
    ent_bytes *views = ent_client_scratch(client, type->member_count * sizeof *views);
    for (uint32_t i = 0; pointers && views && i < type->member_count; i++) {
        const ent_member *member = &type->members[i];
        pointers[i] = ent_at(arguments, member->offset);
        if (ent_type_is_string(member->type)) {
            views[i] = ent_string_view(member->type, pointers[i]);
            pointers[i] = &views[i];
        }
    }
    return views ? pointers : NULL;
}

static ent_status call(ent_client *client, const ent_entity *entity, uint32_t method,
                       const void *arguments, uint32_t tag)
{
    if (!ent_entity_is_alive(entity) || method >= entity->type->layout->method_count)
        return ENT_ERR_NOT_FOUND;
    const ent_type *type = arguments ? entity->type->layout->methods[method].arguments : NULL;
    const void **pointers = type ? point_to(client, type, arguments) : NULL;
    if (type && !pointers)
        return ENT_ERR_MEMORY;
    if (!tag)
        return ent_entity_call(entity, method, ENT_REACH_ONE, pointers);
    question *asked = ent_heap_take(&client->heap, sizeof *asked);
    if (!asked)
        return ENT_ERR_MEMORY;
    *asked = (question){client, tag};
    ent_status status =
        ent_entity_ask(entity, method, pointers, (ent_asker){on_reply, .context = asked});
    if (status)
        ent_heap_give(&client->heap, asked, sizeof *asked);
    return status;
}

ent_status ent_client_call(ent_client *client, const ent_entity *entity, uint32_t method,
                           const void *arguments, uint32_t tag)
{
    ent_status status = call(client, entity, method, arguments, tag);
    ent_arena_clear(&client->scratch);
    return status;
}

const ent_replica_time *ent_client_clock(ent_client *client, double seconds,
                                         double ticks_per_second)
{
    client->time = ent_replica_clock(client->replica, seconds, ticks_per_second);
    return &client->time;
}

const void *ent_client_sample(ent_client *client, const ent_entity *entity, uint32_t alias,
                              double tick)
{
    const ent_layout *layout = entity->type->layout;
    bool is_sampled =
        alias < layout->property_count &&
        ENT_RESERVE(&client->heap, &client->sample, layout->properties[alias].type->size) &&
        !ent_replica_sample(client->replica, entity, alias, tick, client->sample.items);
    return is_sampled ? client->sample.items : NULL;
}
