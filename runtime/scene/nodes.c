/* The tree of paths, and the tables that find a node by its path or by an id. */
#include "tree.h"
#include "world/entity.h"

#include "value/value.h"

const char *ent_path_parse(const char *text, ent_path *path)
{
    if (!text || text[0] != '/')
        return "start it with '/'";
    if (!ent_text_is_valid(text, strlen(text)))
        return "write it in UTF-8";
    path->size = 0;
    for (uint32_t depth = 0; *(text += strspn(text, "/")); depth++) {
        size_t size = strcspn(text, "/");
        if (size <= 2 && strspn(text, ".") == size)
            return "write it without '.' or '..'";
        if (depth == ENT_MAX_PATH_DEPTH || size >= ENT_MAX_PATH_BYTES - path->size)
            return "keep it within 64 names and 1024 bytes";
        memcpy(path->chars + path->size, text - 1, size + 1);
        path->size += size + 1;
        text += size;
    }
    if (!path->size)
        path->chars[path->size++] = '/';
    path->chars[path->size] = 0;
    return nullptr;
}

static uint64_t hash_path(const char *chars, size_t size)
{
    uint64_t hash = ENT_HASH_START;
    for (size_t i = 0; i < size; i++)
        hash = ent_hash_step(hash, (uint8_t)chars[i]);
    return hash;
}

static ent_node *node_in(const ent_scene *scene, const ent_table *table, uint64_t key)
{
    return scene->nodes.items[ent_table_get(table, key)];
}

static ent_node *find(const ent_scene *scene, const char *chars, size_t size)
{
    ent_node *node = node_in(scene, &scene->by_path, hash_path(chars, size));
    while (node && (node->size != size || memcmp(node->path, chars, size) != 0))
        node = node->same_hash;
    return node;
}

/* ---- Making and freeing ---- */

static size_t node_bytes(size_t path_size)
{
    return sizeof(ent_node) + path_size + 1;
}

static bool reserve_node(ent_scene *scene)
{
    ent_heap *heap = &scene->heap;
    size_t total = (size_t)scene->nodes.count + 1;
    return ENT_RESERVE(heap, &scene->nodes, total) &&
           ENT_RESERVE(heap, &scene->free_indices, total) &&
           ent_table_reserve(&scene->by_path, heap, total) &&
           ent_table_reserve(&scene->by_id, heap, (size_t)scene->by_id.count + 1);
}

static void link_node(ent_scene *scene, ent_node *node)
{
    ent_u32_array *spare = &scene->free_indices;
    node->index = spare->count ? spare->items[--spare->count] : scene->nodes.count++;
    scene->nodes.items[node->index] = node;
    ent_table_put(&scene->by_id, node->id, node->index);

    uint64_t hash = hash_path(node->path, node->size);
    ent_node *first = node_in(scene, &scene->by_path, hash), *parent = node->parent;
    if (first) {
        node->same_hash = first->same_hash;
        first->same_hash = node;
    } else {
        ent_table_put(&scene->by_path, hash, node->index);
    }
    if (parent) {
        node->previous = parent->last_child;
        *(node->previous ? &node->previous->next : &parent->first_child) = node;
        parent->last_child = node;
    }
}

static void unlink_node(ent_scene *scene, ent_node *node)
{
    uint64_t hash = hash_path(node->path, node->size);
    ent_node *before = node_in(scene, &scene->by_path, hash), *parent = node->parent;
    if (before == node) {
        ent_table_remove(&scene->by_path, hash);
        if (node->same_hash)
            ent_table_put(&scene->by_path, hash, node->same_hash->index);
    } else {
        while (before->same_hash != node)
            before = before->same_hash;
        before->same_hash = node->same_hash;
    }
    if (parent) {
        *(node->previous ? &node->previous->next : &parent->first_child) = node->next;
        *(node->next ? &node->next->previous : &parent->last_child) = node->previous;
    }
    ent_table_remove(&scene->by_id, node->id);
    scene->nodes.items[node->index] = nullptr;
    scene->free_indices.items[scene->free_indices.count++] = node->index;
}

static ent_node *reach(ent_scene *scene, const char *chars, size_t size, ent_node **top)
{
    ent_node *node = find(scene, chars, size), *parent = nullptr;
    size_t name_at = size;
    while (chars[name_at - 1] != '/')
        name_at--;
    if (node || (size > 1 && !(parent = reach(scene, chars, name_at - (name_at > 1), top))))
        return node;
    ent_id id = reserve_node(scene) ? ent_world_reserve_id(scene->def.world) : 0;
    node = id ? ent_heap_alloc(&scene->heap, node_bytes(size)) : nullptr;
    if (!node)
        return nullptr;
    node->scene = scene;
    node->parent = parent;
    node->id = id;
    node->name_at = (uint16_t)name_at;
    node->size = (uint16_t)size;
    memcpy(node->path, chars, size);
    link_node(scene, node);
    *top = *top ? *top : node;
    return node;
}

ent_node *ent_node_reach(ent_scene *scene, const ent_path *path, ent_node **top)
{
    *top = nullptr;
    ent_node *node = reach(scene, path->chars, path->size, top);
    if (!node && *top)
        ent_node_free(*top);
    return node;
}

static void empty_node(ent_node *node)
{
    for (ent_node *child = node->last_child, *previous; child; child = previous) {
        previous = child->previous;
        ent_node_free(child);
    }
    while (node->attachments)
        ent_node_block_free(node, node->attachments);
}

void ent_node_free(ent_node *node)
{
    empty_node(node);
    ent_node_bind(node, 0);
    unlink_node(node->scene, node);
    ent_heap_free(&node->scene->heap, node, node_bytes(node->size));
}

ent_status ent_scene_add(ent_scene *scene, const char *path, ent_node **node)
{
    ent_path parsed;
    ent_node *top;
    *node = nullptr;
    if (ent_path_parse(path, &parsed))
        return ENT_ERR_ARGUMENT;
    *node = ent_node_reach(scene, &parsed, &top);
    return *node ? ENT_OK : ENT_ERR_MEMORY;
}

/* An on_destroy hook may change the tree in any way, so each step starts again from the top. */
void ent_node_remove(ent_node *node)
{
    ent_scene *scene = node ? node->scene : nullptr;
    for (ent_id top = node ? node->id : 0; node; node = ent_scene_find_id(scene, top)) {
        while (node->last_child)
            node = node->last_child;
        if (ent_entity_destroy(ent_node_entity(node)) == ENT_OK)
            continue;
        for (const ent_node_block *each = node->attachments; each; each = each->next)
            ent_entity_destroy(ent_node_block_memory(scene, each));
        if (!node->parent) {
            empty_node(node);
            return;
        }
        ent_node_free(node);
    }
}

/* ---- Entities ---- */

bool ent_node_reserve_id(ent_node *node)
{
    ent_scene *scene = node->scene;
    return ent_table_reserve(&scene->by_id, &scene->heap, (size_t)scene->by_id.count + 1);
}

void ent_node_bind(ent_node *node, ent_id entity_id)
{
    if (node->entity_id && node->entity_id != node->id)
        ent_table_remove(&node->scene->by_id, node->entity_id);
    node->entity_id = entity_id;
    if (entity_id && entity_id != node->id)
        ent_table_put(&node->scene->by_id, entity_id, node->index);
}

ent_status ent_node_set_entity(ent_node *node, ent_entity *entity)
{
    if (!node || !ent_entity_is_alive(entity) || entity->world != node->scene->def.world)
        return ENT_ERR_ARGUMENT;
    const ent_node *home = ent_scene_find_id(node->scene, entity->id);
    const ent_entity *present = ent_node_entity(node);
    if ((home && home != node) || (present && present != entity) ||
        ent_node_clash(node, entity->type))
        return ENT_ERR_DUPLICATE;
    if (!ent_node_reserve_id(node))
        return ENT_ERR_MEMORY;
    ent_node_bind(node, entity->id);
    return ENT_OK;
}

/* ---- Look-ups ---- */

ent_node *ent_scene_find(const ent_scene *scene, const char *path)
{
    ent_path parsed;
    return ent_path_parse(path, &parsed) ? nullptr : find(scene, parsed.chars, parsed.size);
}

ent_node *ent_scene_find_id(const ent_scene *scene, ent_id id)
{
    return node_in(scene, &scene->by_id, id);
}

ent_node *ent_scene_node_of(const ent_scene *scene, const ent_entity *entity)
{
    if (entity && entity->world == scene->blocks)
        return node_in(scene, &scene->by_block, entity->id);
    return entity && entity->world == scene->def.world ? ent_scene_find_id(scene, entity->id)
                                                       : nullptr;
}

const char *ent_node_path(const ent_node *node)
{
    return node ? node->path : nullptr;
}

const char *ent_node_name(const ent_node *node)
{
    return node ? node->path + node->name_at : nullptr;
}

ent_node *ent_node_parent(const ent_node *node)
{
    return node ? node->parent : nullptr;
}

ent_node *ent_node_next_child(const ent_node *node, const ent_node *previous)
{
    return previous ? previous->next : node ? node->first_child : nullptr;
}

ent_entity *ent_node_entity(const ent_node *node)
{
    return node && node->entity_id ? ent_world_find(node->scene->def.world, node->entity_id)
                                   : nullptr;
}

ent_id ent_node_id(const ent_node *node)
{
    return ent_node_entity(node) ? node->entity_id : node ? node->id : 0;
}
