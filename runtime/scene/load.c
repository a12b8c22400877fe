/* A load from end to end: entities first, so that the order of records does not matter; then their
 * values; then the other records, which override those. */
#include "load.h"
#include "world/entity.h"

#include <entdef/lifecycle.h>

/* Past this many faults, a load looks for no more. */
enum {
    MOST_FAULTS = 1000
};

static void report(const ent_scene *scene, const ent_json_error *entry)
{
    if (scene->def.on_report)
        scene->def.on_report(scene->def.context, entry);
}

/* Takes the result of one step. False if the load must stop here. */
static bool carries_on(ent_scene_loader *load, ent_status status)
{
    if (!status)
        return true;
    ent_json_settle(&load->in.error, status);
    report(load->scene, &load->in.error);
    if (!load->fault_count++)
        load->first_fault = load->in.error;
    load->in.error = (ent_json_error){};
    return load->scene->def.on_report && load->fault_count < MOST_FAULTS &&
           status != ENT_ERR_MEMORY && status != ENT_ERR_STATE;
}

static void enter(ent_scene_loader *load, const ent_scene_record *record)
{
    load->current = record;
    load->in.subject = nullptr;
    load->in.subject_names[0] = record ? record->node->path : nullptr;
    load->in.subject_names[1] = record ? record->kind->name : nullptr;
}

static ent_status add_record(ent_scene_loader *load, const cJSON *item)
{
    ent_scene_record record = {};
    enter(load, nullptr);
    if (!ENT_RESERVE_MORE(&load->in.heap, &load->records, 1))
        return ENT_ERR_MEMORY;
    ent_status status = ent_load_record(load, item, &record);
    if (!status && !record.kind->component)
        status = ent_load_entity(load, &record);
    if (!status)
        load->records.items[load->records.count++] = record;
    return status;
}

static bool load_values(ent_scene_loader *load, bool of_entities)
{
    for (uint32_t i = 0; i < load->records.count; i++) {
        const ent_scene_record *record = &load->records.items[i];
        if (of_entities != !record->kind->component)
            continue;
        enter(load, record);
        if (!carries_on(load, ent_load_values(load, record)))
            return false;
    }
    return true;
}

static void load_records(ent_scene_loader *load)
{
    ent_json_reader *in = &load->in;
    if (!cJSON_IsArray(in->root)) {
        carries_on(load, ent_json_expected(in, in->root, "an array of records",
                                           "[{\"entity\": \"/a/b\", \"type\": \"name\"}]"));
        return;
    }
    for (const cJSON *item = in->root->child; item; item = item->next) {
        if (!carries_on(load, add_record(load, item)))
            return;
    }
    if (load_values(load, true) && load_values(load, false) && !load->fault_count)
        carries_on(load, ent_json_commit(in));
}

static void undo_steps(ent_scene_loader *load)
{
    while (load->steps.count) {
        const ent_scene_step *step = &load->steps.items[--load->steps.count];
        if (step->made == ENT_STEP_NODE)
            ent_node_free(step->node);
        else if (step->made == ENT_STEP_ENTITY)
            ent_node_bind(step->node, step->former_id);
        else if (step->made == ENT_STEP_ATTACHMENT)
            ent_node_block_free(step->node, step->attachment);
        else
            ent_node_block_empty(load->scene, step->attachment);
    }
}

/* ---- Notes ---- */

static bool has_block(const ent_node *node)
{
    const ent_node_block *each = node->attachments;
    while (each && !ent_node_block_memory(node->scene, each))
        each = each->next;
    return each != nullptr;
}

/* False if the remark turned out to need no note. */
static bool word_note(const ent_scene *scene, const ent_scene_remark *remark, ent_json_error *note)
{
    ent_node *target = remark->target;
    if (!target) {
        ent_json_print(note->message, sizeof note->message,
                       "this is a block of its own, and leaves the entity's %s alone",
                       remark->name);
    } else if (target->noted_load == scene->load_count || (has_block(target) && !remark->name)) {
        return false;
    } else if (has_block(target)) {
        ent_json_print(note->message, sizeof note->message, "'%s' has no entity of the type %s",
                       target->path, remark->name);
    } else {
        ent_json_print(note->message, sizeof note->message,
                       "no record defines '%s', so it is an empty node", target->path);
    }
    if (target)
        target->noted_load = scene->load_count;
    return true;
}

static void report_notes(ent_scene_loader *load)
{
    for (uint32_t i = 0; load->scene->def.on_report && i < load->remarks.count; i++) {
        const ent_scene_remark *remark = &load->remarks.items[i];
        ent_json_error note = {};
        if (!word_note(load->scene, remark, &note))
            continue;
        enter(load, remark->record);
        ent_json_locate(&load->in, remark->at, &note);
        report(load->scene, &note);
    }
}

/* What was made since the savepoint is next among the changes, which a hook may add to and move. */
static void activate_since(ent_world *world, ent_savepoint point)
{
    size_t end = ent_world_savepoint(world).change_count, count;
    for (size_t i = point.change_count; i < end; i++)
        ent_entity_activate(ent_world_changes(world, &count)[i]);
}

ent_status ent_scene_load(ent_scene *scene, const char *text, size_t size, ent_json_error *error)
{
    ent_scene_loader load = {.scene = scene};
    ent_json_options options = {.refs = {.id_of = ent_load_ref, .context = &load},
                                .allocator = scene->def.allocator,
                                .keep_omitted = true,
                                .allow_huge = scene->def.allow_huge};
    ent_savepoint entities = ent_world_savepoint(scene->def.world);
    ent_savepoint blocks = ent_world_savepoint(scene->blocks);
    scene->load_count++;
    carries_on(&load, ent_json_open(&load.in, text, size, &options));
    if (!load.fault_count)
        load_records(&load);

    if (load.fault_count) {
        undo_steps(&load);
        ent_world_rewind(scene->blocks, blocks);
        ent_world_rewind(scene->def.world, entities);
    } else {
        report_notes(&load);
    }
    ENT_RELEASE(&load.in.heap, &load.records);
    ENT_RELEASE(&load.in.heap, &load.steps);
    ENT_RELEASE(&load.in.heap, &load.remarks);
    load.in.error = load.first_fault;
    ent_status status = ent_json_close(&load.in, load.first_fault.status, error);
    activate_since(scene->def.world, entities);
    return status;
}
