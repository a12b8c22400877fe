/* The life of a scene. */
#include "tree.h"

/* Far from the world's ids, so that a block's id, taken for an entity's, finds nothing. */
#define FIRST_BLOCK_ID (UINT64_C(0xffff) << 48)

static ent_status tick_blocks(void *context, ent_entity *const *changes, size_t count)
{
    (void)changes;
    (void)count;
    return ent_world_tick(((ent_scene *)context)->blocks);
}

static bool start(ent_scene *scene)
{
    if (!ent_kinds_init(&scene->kinds, &scene->heap, ent_world_schema(scene->def.world)) ||
        !ENT_RESERVE(&scene->heap, &scene->nodes, 1))
        return false;
    scene->nodes.items[scene->nodes.count++] = nullptr;
    scene->blocks = ent_world_create(&(ent_world_def){.schema = &scene->kinds.blocks,
                                                      .allocator = scene->def.allocator,
                                                      .first_id = FIRST_BLOCK_ID});
    return scene->blocks && ent_scene_add(scene, "/", &scene->root) == ENT_OK;
}

ent_scene *ent_scene_create(const ent_scene_def *def)
{
    if (!def || !def->world || ent_world_schema(def->world)->is_client)
        return nullptr;
    ent_scene *scene = ent_object_alloc(&def->allocator, sizeof *scene);
    if (!scene)
        return nullptr;
    scene->def = *def;
    ent_heap_init(&scene->heap, &def->allocator);
    if (!start(scene)) {
        ent_scene_destroy(scene);
        return nullptr;
    }
    scene->listener = (ent_listener){.on_tick = tick_blocks, .context = scene};
    ent_world_listen(def->world, &scene->listener);
    return scene;
}

void ent_scene_destroy(ent_scene *scene)
{
    if (!scene)
        return;
    ent_heap *heap = &scene->heap;
    ent_world_unlisten(scene->def.world, &scene->listener);
    if (scene->root)
        ent_node_free(scene->root);
    ent_world_destroy(scene->blocks);
    ent_kinds_fini(&scene->kinds);
    ent_table_fini(&scene->by_path, heap);
    ent_table_fini(&scene->by_id, heap);
    ent_table_fini(&scene->by_block, heap);
    ENT_RELEASE(heap, &scene->nodes);
    ENT_RELEASE(heap, &scene->free_indices);
    ent_heap_fini(heap);
    ent_object_free(scene->def.allocator, scene, sizeof *scene);
}

ent_world *ent_scene_blocks(const ent_scene *scene)
{
    return scene->blocks;
}

const ent_component *ent_scene_component(const ent_scene *scene, const char *name)
{
    const ent_record_kind *rival, *kind = ent_kinds_find(&scene->kinds, name, &rival);
    return kind && !rival ? kind->component : nullptr;
}

bool ent_ref_accepts(const ent_type *ref, const ent_entity *entity)
{
    if (!ref->name || !entity)
        return true;
    const ent_entity_type *type = entity->type;
    while (type && strcmp(type->name, ref->name) != 0)
        type = type->parent;
    return type != nullptr;
}
