/* Keeps the hides of each id and of each witness in step. */
#include "witness.h"

static ent_hidden_entity *find(const ent_hiding *self, ent_id id)
{
    uint32_t number = ent_table_get(&self->by_id, id);
    return number ? &self->entities.items[number - 1] : NULL;
}

static void tell_relay(ent_witness *witness, ent_id id, bool is_hidden)
{
    if (witness->relay && witness->relay->note_hidden)
        witness->relay->note_hidden(witness->relay, id, is_hidden);
}

/* The last takes its place. */
static void drop_if_empty(ent_sync *sync, ent_hidden_entity *hidden)
{
    ent_hiding *self = &sync->hiding;
    if (hidden->witnesses.count)
        return;
    ENT_RELEASE(&sync->heap, &hidden->witnesses);
    ent_table_remove(&self->by_id, hidden->id);
    if (hidden == &self->entities.items[--self->entities.count])
        return;
    *hidden = self->entities.items[self->entities.count];
    ent_table_put(&self->by_id, hidden->id, (uint32_t)(hidden - self->entities.items) + 1);
}

bool ent_hiding_add(ent_witness *witness, ent_id id)
{
    ent_hiding *self = &witness->sync->hiding;
    ent_heap *heap = &witness->sync->heap;
    if (ent_table_get(&witness->hidden, id))
        return true;
    ent_hidden_entity *hidden = find(self, id);
    if (!hidden && ENT_RESERVE_MORE(heap, &self->entities, 1) &&
        ent_table_reserve(&self->by_id, heap, self->entities.count + 1u)) {
        hidden = &self->entities.items[self->entities.count++];
        *hidden = (ent_hidden_entity){.id = id};
        ent_table_put(&self->by_id, id, self->entities.count);
    }
    if (!hidden)
        return false;
    if (!ENT_RESERVE_MORE(heap, &hidden->witnesses, 1) ||
        !ent_table_reserve(&witness->hidden, heap, witness->hidden.count + 1u)) {
        drop_if_empty(witness->sync, hidden);
        return false;
    }
    hidden->witnesses.items[hidden->witnesses.count++] = witness;
    ent_table_put(&witness->hidden, id, hidden->witnesses.count);
    tell_relay(witness, id, true);
    return true;
}

/* It leaves the witness's own table as it is. */
static void unlist(ent_witness *witness, ent_id id, uint32_t place)
{
    ent_hidden_entity *hidden = find(&witness->sync->hiding, id);
    ent_witness *last = hidden->witnesses.items[--hidden->witnesses.count];
    hidden->witnesses.items[place - 1] = last;
    ent_table_put(&last->hidden, id, place);
    drop_if_empty(witness->sync, hidden);
}

void ent_hiding_remove(ent_witness *witness, ent_id id)
{
    uint32_t place = ent_table_get(&witness->hidden, id);
    if (!place)
        return;
    unlist(witness, id, place);
    ent_table_remove(&witness->hidden, id);
    tell_relay(witness, id, false);
}

ent_id ent_hiding_next(const ent_witness *witness, uint32_t *cursor)
{
    while (*cursor < witness->hidden.capacity) {
        ent_table_entry entry = witness->hidden.entries[(*cursor)++];
        if (entry.value)
            return entry.key;
    }
    return 0;
}

void ent_hiding_clear(ent_witness *witness)
{
    uint32_t cursor = 0;
    for (ent_id id; (id = ent_hiding_next(witness, &cursor));)
        unlist(witness, id, ent_table_get(&witness->hidden, id));
    ent_table_fini(&witness->hidden, &witness->sync->heap);
}

void ent_hiding_apply(ent_witness *witness, ent_id id)
{
    const ent_sync_table *table = &witness->sync->table;
    const ent_entity *entity = ent_world_find(table->world, id);
    if (!entity || witness->is_view_away || witness->status)
        return;
    ent_witness_wake(witness);
    if (ent_override_set(&witness->view, table, entity, ENT_OVERRIDE_HIDDEN, 0))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
}

static bool may_come_again(const ent_entity *entity)
{
    return !ent_has_body(entity, ENT_SIDE_BASE) || ent_type_has_saved_fields(entity->type);
}

void ent_hiding_follow(ent_sync *sync)
{
    const ent_world *world = sync->table.world;
    for (uint32_t i = 0; sync->hiding.entities.count && i < world->turnover.count; i++) {
        const ent_entity *entity = world->slots.items[world->turnover.items[i]].entity;
        const ent_hidden_entity *hidden = find(&sync->hiding, entity->id);
        bool ends = hidden && !ent_world_find(world, entity->id) && !may_come_again(entity);
        for (uint32_t nth = hidden ? hidden->witnesses.count : 0; nth--;)
            (ends ? ent_hiding_remove : ent_hiding_apply)(hidden->witnesses.items[nth], entity->id);
    }
}
