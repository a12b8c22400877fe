/* What one record does to the scene. */
#include "load.h"
#include "world/entity.h"

static bool reserve_steps(ent_scene_loader *load)
{
    return ENT_RESERVE_MORE(&load->in.heap, &load->steps, 2);
}

static void log_step(ent_scene_loader *load, ent_scene_step step)
{
    load->steps.items[load->steps.count++] = step;
}

static ent_status remark(ent_scene_loader *load, ent_node *target, const char *name, uint32_t at)
{
    if (!ENT_RESERVE_MORE(&load->in.heap, &load->remarks, 1))
        return ENT_ERR_MEMORY;
    load->remarks.items[load->remarks.count++] =
        (ent_scene_remark){load->current, target, name, at};
    return ENT_OK;
}

static ent_status reach_node(ent_scene_loader *load, const char *text, uint32_t at, ent_node **node)
{
    ent_path path;
    ent_node *top;
    const char *advice = ent_path_parse(text, &path);
    if (advice) {
        ent_json_fail(&load->in, at, ENT_ERR_MALFORMED, "'%s' is not a path", text);
        ent_json_suggest(&load->in, "%s", advice);
        return ENT_ERR_MALFORMED;
    }
    if (!reserve_steps(load) || !(*node = ent_node_reach(load->scene, &path, &top)))
        return ENT_ERR_MEMORY;
    if (top)
        log_step(load, (ent_scene_step){.made = ENT_STEP_NODE, .node = top});
    return ENT_OK;
}

/* ---- The record's three keys ---- */

static ent_status read_keys(ent_json_reader *in, const cJSON *item, ent_scene_record *record)
{
    static const char *const names[] = {"entity", "type", "serialized"};
    const cJSON **slots[] = {&record->path, &record->type, &record->values};
    for (const cJSON *key = item->child; key; key = key->next) {
        size_t i = 0;
        while (i < 3 && strcmp(key->string, names[i]) != 0)
            i++;
        if (i == 3) {
            ent_json_guess guess = {.wanted = key->string};
            for (i = 0; i < 3; i++)
                ent_json_offer(in, &guess, names[i]);
            return ent_json_unknown(in, ent_json_key_at(key), "a record", "key", &guess);
        }
        if (*slots[i])
            return ent_json_repeated(in, key);
        *slots[i] = key;
    }
    return ENT_OK;
}

static ent_status check_string(ent_json_reader *in, const cJSON *item, const cJSON *value,
                               const char *key, const char *example)
{
    if (value)
        return cJSON_IsString(value) ? ENT_OK : ent_json_expected(in, value, "a string", example);
    ent_json_fail(in, ent_json_at(item), ENT_ERR_MALFORMED, "this record has no '%s'", key);
    return ent_json_suggest(in, "add \"%s\": %s", key, example);
}

static ent_status find_kind(ent_scene_loader *load, ent_scene_record *record)
{
    ent_kinds *kinds = &load->scene->kinds;
    const ent_record_kind *rival;
    ent_json_guess guess = {.wanted = record->type->valuestring};
    uint32_t at = ent_json_at(record->type);
    if (!ent_kinds_learn(kinds, load->scene->def.world, guess.wanted))
        return ENT_ERR_MEMORY;
    record->kind = ent_kinds_find(kinds, guess.wanted, &rival);
    if (rival) {
        ent_json_fail(&load->in, at, ENT_ERR_MALFORMED, "'%s' could be '%s' or '%s'", guess.wanted,
                      record->kind->name, rival->name);
        return ent_json_suggest(&load->in, "write it as the schema does");
    }
    if (record->kind)
        return ENT_OK;
    for (uint32_t i = 0; i < kinds->count; i++) {
        if (!ent_json_offer(&load->in, &guess, kinds->items[i].name))
            break;
    }
    return ent_json_unknown(&load->in, at, "the schema", "entity, component or variant", &guess);
}

ent_status ent_load_record(ent_scene_loader *load, const cJSON *item, ent_scene_record *record)
{
    ent_json_reader *in = &load->in;
    if (!cJSON_IsObject(item))
        return ent_json_expected(in, item, "a record",
                                 "{\"entity\": \"/a/b\", \"type\": \"name\", \"serialized\": {}}");
    if (read_keys(in, item, record) || check_string(in, item, record->path, "entity", "\"/a/b\""))
        return in->error.status;
    ent_status status =
        reach_node(load, record->path->valuestring, ent_json_at(record->path), &record->node);
    if (status)
        return status;
    in->subject_names[0] = record->node->path;
    status = check_string(in, item, record->type, "type", "\"name\"");
    return status ? status : find_kind(load, record);
}

/* ---- Entities ---- */

ent_status ent_load_entity(ent_scene_loader *load, const ent_scene_record *record)
{
    ent_node *node = record->node;
    ent_world *world = load->scene->def.world;
    ent_entity *entity = ent_node_entity(node);
    const ent_record_kind *clash = ent_node_clash(node, record->kind->type);
    if (entity || clash) {
        ent_json_fail(&load->in, ent_json_at(record->path), ENT_ERR_DUPLICATE,
                      "this path already has the %s %s", entity ? "entity" : "block",
                      entity ? entity->type->name : clash->name);
        return ent_json_suggest(&load->in, "give the %s a path of its own", record->kind->name);
    }
    if (!reserve_steps(load) || !ent_node_reserve_id(node))
        return ENT_ERR_MEMORY;
    bool is_spent = node->entity_id || ent_world_find(world, node->id);
    ent_status status = ent_entity_restore(
        world, record->kind->type, is_spent ? ent_world_reserve_id(world) : node->id, &entity);
    if (status)
        return status;
    ent_entity_set_space(entity, load->scene->def.space);
    log_step(load, (ent_scene_step){ENT_STEP_ENTITY, node, nullptr, node->entity_id});
    ent_node_bind(node, entity->id);
    return ENT_OK;
}

/* ---- Components and variants ---- */

static ent_status claim(ent_scene_loader *load, const ent_scene_record *record,
                        ent_node_block **attachment)
{
    *attachment = ent_node_block_find(record->node, record->kind);
    if (!reserve_steps(load))
        return ENT_ERR_MEMORY;
    if (!*attachment) {
        if (!(*attachment = ent_node_block_add(record->node, record->kind)))
            return ENT_ERR_MEMORY;
        log_step(load, (ent_scene_step){ENT_STEP_ATTACHMENT, record->node, *attachment, 0});
    }
    if ((*attachment)->load == load->scene->load_count) {
        ent_json_fail(&load->in, ent_json_at(record->type), ENT_ERR_DUPLICATE,
                      "this path already has a record of this type");
        return ent_json_suggest(&load->in, "merge the two");
    }
    (*attachment)->load = load->scene->load_count;
    return ENT_OK;
}

static ent_status stage(ent_scene_loader *load, const ent_scene_record *record, ent_entity *entity,
                        const ent_instance *instance)
{
    if (!record->values)
        return ENT_OK;
    load->in.subject = record->values;
    if (record->kind->variant)
        return ent_json_stage(&load->in, record->values, ent_edit(entity, 0));
    return ent_json_stage_properties(&load->in, record->values, entity, instance);
}

static ent_status load_block(ent_scene_loader *load, const ent_scene_record *record,
                             ent_node_block *attachment)
{
    ent_part kindred = ent_entity_part(ent_node_entity(record->node), record->kind->component, 0);
    if (kindred.entity && remark(load, nullptr, ent_part_instance(kindred)->component->name,
                                 ent_json_at(record->type)))
        return ENT_ERR_MEMORY;
    if (!ent_node_block_memory(load->scene, attachment)) {
        if (ent_node_block_fill(record->node, attachment))
            return ENT_ERR_MEMORY;
        log_step(load, (ent_scene_step){ENT_STEP_BLOCK, record->node, attachment, 0});
    }
    ent_entity *block = ent_node_block_memory(load->scene, attachment);
    return stage(load, record, block, block->type->layout->instances);
}

ent_status ent_load_values(ent_scene_loader *load, const ent_scene_record *record)
{
    ent_entity *entity = ent_node_entity(record->node);
    const ent_component *component = record->kind->component;
    if (!component)
        return stage(load, record, entity, nullptr);

    ent_node_block *attachment;
    ent_status status = claim(load, record, &attachment);
    if (status)
        return status;
    const ent_instance *rival;
    const ent_instance *instance =
        entity ? ent_layout_instance_for(entity->type->layout, component, &rival) : nullptr;
    if (!instance)
        return load_block(load, record, attachment);
    if (!rival)
        return stage(load, record, entity, instance);
    ent_json_fail(&load->in, ent_json_at(record->type), ENT_ERR_MALFORMED,
                  "%s has this component in both '%s' and '%s'", entity->type->name, instance->name,
                  rival->name);
    return ent_json_suggest(&load->in, "put \"%s\": {...} in the entity's record", instance->name);
}

ent_status ent_load_ref(void *context, const ent_type *type, const char *name, ent_id *id,
                        ent_json_error *error)
{
    ent_scene_loader *load = context;
    ent_node *node;
    ent_status status = reach_node(load, name, load->in.ref_at, &node);
    if (status)
        return status;
    const ent_entity *entity = ent_node_entity(node);
    if (!ent_ref_accepts(type, entity)) {
        ent_json_print(error->message, sizeof error->message, "'%s' has the type %s", node->path,
                       entity->type->name);
        ent_json_print(error->suggestion, sizeof error->suggestion,
                       "point to an entity of the type %s, or of a child of it", type->name);
        return ENT_ERR_RANGE;
    }
    *id = ent_node_id(node);
    return entity ? ENT_OK : remark(load, node, type->name, load->in.ref_at);
}
