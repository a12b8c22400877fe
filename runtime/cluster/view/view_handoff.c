/* What one view leaves to the next: the game's settings, the calls to all that the client has had
 * of late, how far the view got in those of each entity that it saw, and the calls that it has not
 * sent. */
#include "view_handoff.h"
#include "cluster/entity/cluster_entity.h"

static void put_settings(ent_growing_writer *out, const ent_witness *witness)
{
    ent_view_settings settings = ent_handoff_settings(witness);
    ent_append_float(out, settings.def.radius);
    ent_append_float(out, settings.def.hysteresis);
    ent_append_varint(out, settings.def.budget_bytes);
    ent_append_varint(out, settings.has_viewpoint);
    ent_append_varint(out, settings.viewpoint.space);
    ent_append_float(out, settings.viewpoint.x);
    ent_append_float(out, settings.viewpoint.z);
    ent_append_float(out, settings.viewpoint.y);
}

static void read_settings(ent_reader *in, ent_witness *witness)
{
    float radius = ent_read_float(in), hysteresis = ent_read_float(in);
    uint32_t budget_bytes = ent_read_at_most(in, UINT32_MAX);
    bool has_viewpoint = ent_read_at_most(in, 1);
    ent_viewpoint viewpoint = {.space = ent_read_at_most(in, UINT32_MAX)};
    viewpoint.x = ent_read_float(in);
    viewpoint.z = ent_read_float(in);
    viewpoint.y = ent_read_float(in);
    ent_require(in,
                !in->status && !ent_witness_set_radius(witness, radius, hysteresis) &&
                    !ent_witness_set_budget(witness, budget_bytes) &&
                    !ent_witness_set_viewpoint(witness, has_viewpoint ? &viewpoint : nullptr),
                ENT_ERR_MALFORMED);
}

static void put_shown(ent_growing_writer *out, const ent_witness *witness)
{
    ent_sight sight;
    for (uint32_t cursor = 0; ent_handoff_next_shown(witness, &cursor, &sight);) {
        ent_append_varint(out, sight.entity->id);
        ent_append_varint(out, (uint64_t)(sight.level - ENT_LEVEL_BY_DISTANCE));
    }
    ent_append_varint(out, 0);
}

static void read_shown(ent_reader *in, const ent_world *world, ent_witness *witness)
{
    for (ent_id id; (id = ent_read_varint(in));) {
        int level = (int)ent_read_at_most(in, ENT_MAX_LEVELS - ENT_LEVEL_BY_DISTANCE) +
                    ENT_LEVEL_BY_DISTANCE;
        ent_entity *entity = ent_world_find(world, id);
        /* An owned entity that is awaited may hold nothing but defaults. */
        const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
        if (tracked && tracked->feed.is_pinned && !tracked->epoch)
            continue;
        if (entity && ent_witness_show(witness, entity, level))
            ent_handoff_fail(witness, ENT_ERR_MEMORY);
    }
}

static void put_groups(ent_growing_writer *out, const ent_witness *witness)
{
    uint32_t kind;
    uint64_t value;
    for (uint32_t cursor = 0; (value = ent_handoff_next_group(witness, &cursor, &kind));) {
        ent_append_varint(out, value);
        ent_append_varint(out, kind);
    }
    ent_append_varint(out, 0);
}

static void read_groups(ent_reader *in, const ent_schema *schema, ent_witness *witness)
{
    for (uint64_t value; (value = ent_read_varint(in));) {
        uint32_t kind = ent_read_at_most(in, UINT16_MAX);
        if (ent_require(in, kind < schema->key_kind_count, ENT_ERR_MALFORMED) &&
            ent_witness_join_group(witness, schema->key_kinds[kind].name, value))
            ent_handoff_fail(witness, ENT_ERR_MEMORY);
    }
}

static void put_deliveries(ent_growing_writer *out, const ent_view_link *link)
{
    ent_append_varint(out, link->deliveries.count);
    for (uint32_t i = 0; i < link->deliveries.count; i++)
        ent_view_link_put_delivery(out, link, &link->deliveries.items[i]);
}

static void read_deliveries(ent_reader *in, ent_view_link *link)
{
    for (uint32_t count = ent_read_count(in, UINT32_MAX); count && !in->status; count--)
        ent_view_link_read_delivery(in, link);
}

static void put_seen(ent_growing_writer *out, const ent_view_link *link)
{
    const ent_witness *witness = link->witness;
    if (ent_handoff_is_new(witness) && link->seen.bytes.count) {
        ent_append_bytes(out, link->seen.bytes.items, link->seen.bytes.count);
        return;
    }
    const ent_entity *entity;
    for (uint32_t cursor = 0; (entity = ent_handoff_next_seen(witness, &cursor));) {
        const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
        /* A base that is only shown has not been following its cell's calls. */
        if (!tracked || tracked->role == ENT_ROLE_NONE)
            continue;
        ent_append_varint(out, tracked->id);
        ent_append_varint(out, tracked->life);
        ent_append_varint(out, ent_broadcast_ticked_number(link->cluster, tracked));
    }
    ent_append_varint(out, 0);
}

/* Lists in `cluster->log.found` the calls that this process has passed on, and the last view had
 * not. */
static bool read_seen(ent_reader *in, ent_view_link *link)
{
    ent_cluster *cluster = link->cluster;
    bool has_room = true;
    cluster->log.found.count = 0;
    for (ent_id id; (id = ent_read_varint(in));) {
        uint64_t life = ent_read_varint(in);
        uint32_t number = ent_read_at_most(in, UINT32_MAX);
        const ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, id);
        /* A cell that feeds this view makes up for its own. */
        if (!tracked || tracked->life != life ||
            (ent_entity_witness(tracked->entity) == link->witness &&
             !ent_cluster_has_cell(tracked)) ||
            !ent_broadcast_is_after(tracked->broadcasts.number, number))
            continue;
        ent_delivery delivery = {ent_delivery_key(id, life), tracked->broadcasts.number,
                                 .tick = (uint32_t)ent_cluster_now(cluster)};
        uint32_t last = ent_view_link_note(link, delivery, number);
        last = ent_broadcast_is_after(last, number) ? last : number;
        if (ent_broadcast_has_forgotten(cluster, tracked, last))
            ent_handoff_fail(link->witness, ENT_ERR_LIMIT);
        has_room &= ent_broadcast_find_logged(cluster, tracked, last);
    }
    return has_room && ent_broadcast_sort_logged(cluster);
}

static void put_call(void *out, const ent_queued_call *call, uint32_t tag)
{
    ent_append_varint(out, call->id);
    ent_cluster_put_call(out, call, tag, ent_call_arguments(call));
}

/* A new cell starts with an empty log. */
static bool is_logged(ent_relay *relay, ent_id id, ent_broadcast_id broadcast)
{
    const ent_cluster_entity *tracked =
        ent_cluster_entity_live(((ent_view_link *)relay)->cluster, id);
    return tracked && broadcast.number && broadcast.life == (uint16_t)tracked->life;
}

void ent_view_handoff_add_calls(ent_growing_writer *out, const ent_view_link *link)
{
    ent_handoff_collect_calls(link->witness, is_logged);
    ent_handoff_export_calls(link->witness, put_call, out);
}

void ent_view_handoff_write(ent_growing_writer *out, const ent_view_link *link)
{
    /* This adds to the deliveries. */
    ent_handoff_collect_calls(link->witness, is_logged);
    put_settings(out, link->witness);
    put_shown(out, link->witness);
    put_groups(out, link->witness);
    put_deliveries(out, link);
    put_seen(out, link);
    ent_handoff_export_calls(link->witness, put_call, out);
}

void ent_view_handoff_read(ent_reader *in, ent_view_link *link, bool is_new)
{
    ent_cluster *cluster = link->cluster;
    ent_witness *witness = link->witness;
    ent_queued_call call;
    link->complete_by = is_new ? ent_cluster_now(cluster) + cluster->def.timeout_ticks : 0;
    read_settings(in, witness);
    read_shown(in, cluster->world, witness);
    read_groups(in, cluster->world->def.schema, witness);
    read_deliveries(in, link);
    const uint8_t *seen = in->at;
    bool has_room = read_seen(in, link);
    link->seen.bytes.count = 0;
    if (!in->status)
        ent_append_bytes(&link->seen, seen, (size_t)(in->at - seen));
    if (!has_room || link->seen.status)
        ent_handoff_fail(witness, ENT_ERR_MEMORY);
    for (uint32_t tag; ent_reader_left(in);) {
        const uint8_t *arguments =
            ent_cluster_read_unchecked_call(in, ent_read_varint(in), &call, &tag);
        if (arguments)
            ent_handoff_import_call(witness, call, arguments);
    }
    for (uint32_t i = 0; i < cluster->log.found.count && !ent_witness_status(witness); i++) {
        const ent_queued_call *logged = &ent_broadcast_logged(cluster, i)->call;
        const ent_entity_type *type = ent_world_find(cluster->world, logged->id)->type;
        call = *logged;
        call.type = type->alias;
        call.method = type->layout->methods[logged->method].alias;
        ent_handoff_import_call(witness, call, ent_call_arguments(logged));
    }
}
