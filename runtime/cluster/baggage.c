/* What one view leaves to the next: the game's settings, the calls to all that the client has had
 * of late, how far the view got in those of each entity that it saw, and the calls that it has not
 * sent. */
#include "tie.h"

static void put_settings(ent_scribe *out, const ent_witness *witness)
{
    ent_put_float(out, witness->view.aoi.radius);
    ent_put_float(out, witness->view.aoi.hysteresis);
    ent_put_number(out, witness->def.budget_bytes);
    ent_put_number(out, witness->view.has_viewpoint);
    ent_put_number(out, witness->view.viewpoint.space);
    ent_put_float(out, witness->view.viewpoint.x);
    ent_put_float(out, witness->view.viewpoint.z);
}

static void read_settings(ent_reader *in, ent_witness *witness)
{
    float radius = ent_read_float(in), hysteresis = ent_read_float(in);
    uint32_t budget_bytes = ent_read_at_most(in, UINT32_MAX);
    bool has_viewpoint = ent_read_at_most(in, 1);
    ent_viewpoint viewpoint = {.space = ent_read_at_most(in, UINT32_MAX)};
    viewpoint.x = ent_read_float(in);
    viewpoint.z = ent_read_float(in);
    ent_require(in,
                !in->status && !ent_witness_set_radius(witness, radius, hysteresis) &&
                    !ent_witness_set_budget(witness, budget_bytes) &&
                    !ent_witness_set_viewpoint(witness, has_viewpoint ? &viewpoint : NULL),
                ENT_ERR_MALFORMED);
}

/* A list from ent_witness_set_view comes of the last process's index, so it stays behind. */
static void put_overrides(ent_scribe *out, const ent_witness *witness)
{
    const ent_view *view = &witness->view;
    for (uint32_t i = 0; i < view->overrides.items.count; i++) {
        uint32_t slot = view->overrides.items.items[i].slot;
        const ent_entity *entity = ent_slot_entity(&witness->sync->table, slot);
        int level = ent_override_level(view, &witness->sync->table, slot);
        if (!ent_entity_is_alive(entity) || level == ENT_NOT_OVERRIDDEN)
            continue;
        ent_put_number(out, entity->id);
        ent_put_number(out, (uint64_t)(level - ENT_LEVEL_UNSEEN));
    }
    ent_put_number(out, 0);
}

static void read_overrides(ent_reader *in, ent_witness *witness)
{
    for (ent_id id; (id = ent_read_varint(in));) {
        int level = (int)ent_read_at_most(in, ENT_MAX_LEVELS - ENT_LEVEL_UNSEEN) + ENT_LEVEL_UNSEEN;
        ent_entity *entity = ent_world_find(witness->sync->table.world, id);
        if (entity && (level == ENT_LEVEL_UNSEEN ? ent_witness_hide(witness, entity)
                                                 : ent_witness_show(witness, entity, level)))
            ent_witness_fail(witness, ENT_ERR_MEMORY);
    }
}

static void put_heard(ent_scribe *out, const ent_tie *tie)
{
    ent_put_number(out, tie ? tie->heard.count : 0);
    for (uint32_t i = 0; tie && i < tie->heard.count; i++) {
        const ent_heard *heard = &tie->heard.items[i];
        ent_put_number(out, heard->key);
        ent_put_number(out, heard->number);
        ent_put_number(out, (uint32_t)ent_cluster_now(tie->cluster) - heard->tick);
    }
}

static void read_heard(ent_reader *in, ent_tie *tie)
{
    for (uint32_t count = ent_read_count(in, UINT32_MAX); count && !in->status; count--) {
        ent_heard heard = {.key = ent_read_varint(in)};
        heard.number = ent_read_at_most(in, UINT32_MAX);
        heard.tick = (uint32_t)ent_cluster_now(tie->cluster) - ent_read_at_most(in, UINT32_MAX);
        ent_tie_hear(tie, heard, 0);
    }
}

static void put_seen(ent_scribe *out, const ent_cluster *cluster, const ent_witness *witness)
{
    const ent_view *view = &witness->view;
    for (uint32_t alias = 0; alias < view->pages.count * ENT_PAGE_ENTRIES; alias++) {
        if (!ent_alias_is_present(view, alias))
            continue;
        const ent_resident *resident =
            ent_resident_peek(witness->sync->table.entities[ent_entry_index(view, alias)].entity);
        if (!resident)
            continue;
        ent_put_number(out, resident->id);
        ent_put_number(out, resident->life);
        ent_put_number(out, ent_ticked_call_number(cluster, resident));
    }
    ent_put_number(out, 0);
}

/* Lists in `cluster->keys` the calls that this process has passed on, and the last view had not. */
static bool read_seen(ent_reader *in, ent_tie *tie)
{
    ent_cluster *cluster = tie->cluster;
    bool has_room = true;
    cluster->keys.count = 0;
    for (ent_id id; (id = ent_read_varint(in));) {
        uint64_t life = ent_read_varint(in);
        uint32_t number = ent_read_at_most(in, UINT32_MAX);
        const ent_resident *resident = ent_resident_live(cluster, id);
        if (!resident || resident->life != life || !ent_is_after(resident->call_number, number))
            continue;
        ent_heard heard = {ent_heard_key(id, life), resident->call_number,
                           (uint32_t)ent_cluster_now(cluster)};
        uint32_t last = ent_tie_hear(tie, heard, number);
        last = ent_is_after(last, number) ? last : number;
        if (ent_has_forgotten(cluster, resident, last))
            ent_witness_fail(tie->witness, ENT_ERR_LIMIT);
        has_room &= ent_find_logged(cluster, resident, last);
    }
    return has_room && ent_sort_logged(cluster);
}

static void put_call(ent_scribe *out, const ent_queued_call *letter)
{
    ent_put_number(out, letter->id);
    ent_put_letter(out, letter, ent_call_arguments(letter));
}

void ent_baggage_add_calls(const ent_witness *witness, ent_scribe *out)
{
    const ent_call_queue *post = &witness->sync->calls.letters;
    for (const ent_queued_call *at = NULL;
         (at = ent_call_queue_next(&witness->calls.outgoing, at));) {
        if (!(at->flags & (ENT_CALL_SENT | ENT_CALL_DONE)))
            put_call(out, at);
    }
    for (const ent_queued_call *at = NULL; (at = ent_call_queue_next(post, at));) {
        if (!(at->flags & ENT_CALL_TO_ALL) && at->owner == witness->calls.serial)
            put_call(out, at);
    }
}

/* One whose entity is not here has left the view. */
static void take_call(ent_witness *witness, ent_queued_call letter, const uint8_t *arguments)
{
    const ent_entity *entity = ent_world_find(witness->sync->table.world, letter.id);
    letter.slot = entity ? entity->slot : 0;
    if (entity && !witness->status)
        ent_calls_take(witness, &letter, arguments, witness->sync->table.world->tick_count);
}

void ent_baggage_pack(ent_cluster *cluster, const ent_witness *witness, ent_scribe *out)
{
    put_settings(out, witness);
    put_overrides(out, witness);
    put_heard(out, ent_tie_of(witness));
    put_seen(out, cluster, witness);
    ent_baggage_add_calls(witness, out);
}

void ent_baggage_unpack(ent_tie *tie, ent_reader *in)
{
    ent_cluster *cluster = tie->cluster;
    ent_witness *witness = tie->witness;
    read_settings(in, witness);
    read_overrides(in, witness);
    read_heard(in, tie);
    if (!read_seen(in, tie))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
    while (ent_reader_left(in)) {
        ent_queued_call letter;
        const uint8_t *arguments = ent_read_letter(in, ent_read_varint(in), &letter);
        if (arguments)
            take_call(witness, letter, arguments);
    }
    for (uint32_t i = 0; i < cluster->keys.count && !witness->status; i++) {
        const ent_queued_call *logged = ent_logged(cluster, i);
        const ent_entity_type *type = ent_world_find(cluster->world, logged->id)->type;
        ent_queued_call letter = *logged;
        letter.type = type->alias;
        letter.method = type->layout->methods[logged->method].alias;
        take_call(witness, letter, ent_call_arguments(logged));
    }
}
