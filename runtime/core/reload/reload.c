/* Puts a file of prefabs into a world. All that can fail comes first, and the last such step is the
 * one that writes to living entities, which does all of its writes or none. */
#include "reading.h"

#include <entdef/edit.h>

#include <stdio.h>

/* A default that the file changes. */
typedef struct change {
    const void *before, *after;
    uint32_t bit;
    bool is_last; /* of its type's */
} change;

typedef struct reload {
    ent_prefab_reading reading;
    const ent_reload_def *def;
    ENT_ARRAY(change) changes;
    ent_table first_change; /* by type; from one */
    ENT_ARRAY(ent_write) writes;
} reload;

static const ent_entity_type *type_of(const ent_listed_type *listed)
{
    return listed->prefab ? &listed->prefab->type : listed->built;
}

/* Makes room for all that the world is to hold. A prefab that is adopted, and then never listed,
 * is not to be seen. */
static ent_status prepare(ent_prefab_reading *reading)
{
    ent_world *world = reading->world;
    uint32_t built_count = world->def.schema->type_count;
    if (!ent_world_need_prefabs(world))
        return ENT_ERR_MEMORY;
    ent_prefabs *prefabs = world->prefabs;
    if (!prefabs->built && built_count &&
        !(prefabs->built = ent_heap_alloc(&world->entities, built_count * sizeof(ent_defaults *))))
        return ENT_ERR_MEMORY;
    ent_status status =
        ENT_RESERVE(&world->entities, &prefabs->listed, reading->types.count - built_count)
            ? ENT_OK
            : ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < reading->types.count && !status; i++) {
        ent_listed_type *listed = &reading->types.items[i];
        if (listed->is_added)
            status = ent_world_adopt_prefab(world, listed->built, listed->name, &listed->prefab);
    }
    return status;
}

static bool note_changes(reload *self, const ent_listed_type *listed)
{
    ent_world *world = self->reading.world;
    const ent_entity_type *type = type_of(listed);
    uint32_t first = self->changes.count;
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++) {
        const ent_property *property = &type->layout->properties[bit];
        change each = {ent_world_default(world, type, property),
                       ent_entity_type_default(&listed->defaults->images, property), .bit = bit};
        if (ent_value_equal(property->type, each.before, each.after))
            continue;
        if (!ENT_RESERVE_MORE(&world->entities, &self->changes, 1))
            return false;
        self->changes.items[self->changes.count++] = each;
    }
    if (listed->prefab && !listed->prefab->is_listed)
        self->reading.report->new_prefabs++;
    else
        self->reading.report->changed_defaults += self->changes.count - first;
    if (first == self->changes.count)
        return true;
    self->changes.items[self->changes.count - 1].is_last = true;
    if (!ent_table_reserve(&self->first_change, &world->entities, self->first_change.count + 1))
        return false;
    ent_table_put(&self->first_change, (uintptr_t)type, first + 1);
    return true;
}

static bool follows(const reload *self, const ent_entity *entity)
{
    for (size_t i = 0; i < self->def->following_count; i++) {
        if (ent_entity_type_is(entity->type, self->def->following[i]))
            return true;
    }
    return false;
}

/* A field whose body is in another process follows there, and comes here as any change does. */
static bool note_writes(reload *self, ent_entity *entity)
{
    uint32_t first = ent_table_get(&self->first_change, (uintptr_t)entity->type);
    if (!first || !follows(self, entity))
        return true;
    for (const change *each = &self->changes.items[first - 1];; each++) {
        ent_cursor at = ent_edit(entity, each->bit);
        if (ent_is_writable(entity, each->bit) &&
            ent_value_equal(at.type, at.value, each->before)) {
            if (!ENT_RESERVE_MORE(&entity->world->entities, &self->writes, 1))
                return false;
            self->writes.items[self->writes.count++] = (ent_write){at, each->after};
        }
        if (each->is_last)
            return true;
    }
}

static ent_status follow(reload *self)
{
    ent_world *world = self->reading.world;
    for (uint32_t i = 0; i < self->reading.types.count; i++) {
        if (!note_changes(self, &self->reading.types.items[i]))
            return ENT_ERR_MEMORY;
    }
    if (!self->changes.count || !self->def->following_count)
        return ENT_OK;
    for (ent_entity *each = NULL; (each = ent_world_next(world, NULL, each));) {
        if (!note_writes(self, each))
            return ENT_ERR_MEMORY;
    }
    self->reading.report->followed_fields = self->writes.count;
    return ent_set_all(self->writes.items, self->writes.count);
}

/* The reading is left with the old defaults. */
static void commit(ent_prefab_reading *reading)
{
    ent_prefabs *prefabs = reading->world->prefabs;
    for (uint32_t i = 0; i < prefabs->added.count; i++)
        prefabs->added.items[i]->is_listed = false;
    prefabs->listed.count = 0;
    for (uint32_t i = 0; i < reading->types.count; i++) {
        ent_listed_type *listed = &reading->types.items[i];
        ent_added_prefab *prefab = listed->prefab;
        ent_defaults *next = listed->defaults;
        ent_defaults **held = prefab ? &prefab->defaults : &prefabs->built[listed->built->index];
        listed->defaults = *held;
        *held = next;
        if (!prefab)
            continue;
        prefab->is_listed = true;
        prefab->type.parent = type_of(listed->parent);
        prefab->type.block_defaults = next->images.block_defaults;
        prefab->type.base_defaults = next->images.base_defaults;
        prefabs->listed.items[prefabs->listed.count++] = &prefab->type;
    }
}

static ent_status check_request(const ent_world *world, const ent_reload_def *def)
{
    if (world->is_ticking || world->def.schema->is_client || world->is_replica)
        return ENT_ERR_STATE;
    for (size_t i = 0; i < def->following_count; i++) {
        if (!ent_world_has_type(world, def->following[i]))
            return ENT_ERR_ARGUMENT;
    }
    return ENT_OK;
}

ent_status ent_world_reload(ent_world *world, const ent_reload_def *def, ent_reload_report *report)
{
    ent_reload_report result = {0};
    reload self = {{world, .report = &result}, .def = def};
    ent_status status = check_request(world, def);
    if (!status && !(status = ent_read_prefabs(&self.reading, def->file)) &&
        !(status = prepare(&self.reading)) && !(status = follow(&self)))
        commit(&self.reading);
    ent_prefab_reading_fini(&self.reading);
    ENT_RELEASE(&world->entities, &self.changes);
    ENT_RELEASE(&world->entities, &self.writes);
    ent_table_fini(&self.first_change, &world->entities);
    if (status)
        result.new_prefabs = result.changed_defaults = result.followed_fields = 0;
    if (status && !*result.message)
        snprintf(result.message, sizeof result.message, "%s", ent_status_text(status));
    if (report)
        *report = result;
    return status;
}
