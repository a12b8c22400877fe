/* What is attached to a node. No node has a block of a component that its entity holds, because a
 * record could not say which of the two it was for. */
#include "tree.h"

ent_node_block *ent_node_block_find(const ent_node *node, const ent_record_kind *kind)
{
    ent_node_block *each = node->attachments;
    while (each && each->kind != kind)
        each = each->next;
    return each;
}

ent_node_block *ent_node_block_add(ent_node *node, const ent_record_kind *kind)
{
    ent_node_block **link = &node->attachments;
    ent_node_block *made = ent_heap_alloc(&node->scene->heap, sizeof *made);
    if (!made)
        return nullptr;
    while (*link && strcmp((*link)->kind->name, kind->name) < 0)
        link = &(*link)->next;
    *made = (ent_node_block){.next = *link, .kind = kind};
    return *link = made;
}

void ent_node_block_empty(ent_scene *scene, ent_node_block *attachment)
{
    if (attachment->block_id)
        ent_table_remove(&scene->by_block, attachment->block_id);
    attachment->block_id = 0;
}

void ent_node_block_free(ent_node *node, ent_node_block *attachment)
{
    ent_node_block **link = &node->attachments;
    while (*link != attachment)
        link = &(*link)->next;
    *link = attachment->next;
    ent_node_block_empty(node->scene, attachment);
    ent_heap_free(&node->scene->heap, attachment, sizeof *attachment);
}

ent_entity *ent_node_block_memory(const ent_scene *scene, const ent_node_block *attachment)
{
    return attachment ? ent_world_find(scene->blocks, attachment->block_id) : nullptr;
}

ent_status ent_node_block_fill(ent_node *node, ent_node_block *attachment)
{
    ent_scene *scene = node->scene;
    if (!ent_table_reserve(&scene->by_block, &scene->heap, (size_t)scene->by_block.count + 1))
        return ENT_ERR_MEMORY;
    ent_entity *block = ent_entity_create(scene->blocks, attachment->kind->type);
    if (!block)
        return ENT_ERR_MEMORY;
    ent_node_block_empty(scene, attachment);
    attachment->block_id = block->id;
    ent_table_put(&scene->by_block, block->id, node->index);
    return ENT_OK;
}

const ent_instance *ent_layout_instance_for(const ent_layout *layout,
                                            const ent_component *component,
                                            const ent_instance **rival)
{
    const ent_instance *found = *rival = nullptr;
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const ent_instance *instance = &layout->instances[i];
        if (instance->component != component)
            continue;
        if (strcmp(instance->name, component->name) == 0) {
            *rival = nullptr;
            return instance;
        }
        if (!*rival)
            *(found ? rival : &found) = instance;
    }
    return found;
}

static bool holds(const ent_entity_type *type, const ent_component *component)
{
    const ent_instance *rival;
    return ent_layout_instance_for(type->layout, component, &rival) != nullptr;
}

const ent_record_kind *ent_node_clash(const ent_node *node, const ent_entity_type *type)
{
    for (const ent_node_block *each = node->attachments; each; each = each->next) {
        if (ent_node_block_memory(node->scene, each) && holds(type, each->kind->component))
            return each->kind;
    }
    return nullptr;
}

ent_status ent_node_attach(ent_node *node, const ent_component *component, ent_part *block)
{
    const ent_record_kind *kind = node ? ent_kinds_of(&node->scene->kinds, component) : nullptr;
    if (block)
        *block = (ent_part){};
    if (!kind)
        return ENT_ERR_ARGUMENT;
    const ent_entity *entity = ent_node_entity(node);
    ent_node_block *had = ent_node_block_find(node, kind);
    if (ent_node_block_memory(node->scene, had) || (entity && holds(entity->type, component)))
        return ENT_ERR_DUPLICATE;

    ent_node_block *attachment = had ? had : ent_node_block_add(node, kind);
    ent_status status = attachment ? ent_node_block_fill(node, attachment) : ENT_ERR_MEMORY;
    if (status && attachment && !had)
        ent_node_block_free(node, attachment);
    if (!status && block)
        *block = ent_entity_part(ent_node_block_memory(node->scene, attachment), component, 0);
    return status;
}

ent_status ent_node_detach(ent_node *node, const ent_component *component)
{
    if (!node)
        return ENT_ERR_NOT_FOUND;
    ent_node_block *attachment =
        ent_node_block_find(node, ent_kinds_of(&node->scene->kinds, component));
    ent_entity *block = ent_node_block_memory(node->scene, attachment);
    if (!block)
        return ENT_ERR_NOT_FOUND;
    ent_entity_destroy(block);
    ent_node_block_free(node, attachment);
    return ENT_OK;
}

ent_part ent_node_part(const ent_node *node, const ent_component *component)
{
    ent_part found = {};
    for (const ent_node_block *each = node ? node->attachments : nullptr; each; each = each->next) {
        ent_part part = ent_entity_part(ent_node_block_memory(node->scene, each), component, 0);
        if (part.entity && (!found.entity || each->kind->component == component))
            found = part;
    }
    return found.entity ? found : ent_entity_part(ent_node_entity(node), component, 0);
}
