/* The inside of a scene. A node knows its entity and its blocks by id, so the game may destroy them
 * without telling the scene. */
#ifndef ENT_SCENE_TREE_H
#define ENT_SCENE_TREE_H

#include <entdef/scene.h>

#include "kinds.h"

/* A component or variant that has a record of its own. Without a live block, it says only that the
 * entity's instance of the component is saved apart, as it was loaded. */
typedef struct ent_node_block {
    struct ent_node_block *next; /* in order of name */
    const ent_record_kind *kind;
    ent_id block_id;
    uint64_t load; /* the last that had a record for it */
} ent_node_block;

struct ent_node {
    ent_scene *scene;
    ent_node *parent, *first_child, *last_child, *previous, *next;
    ent_node *same_hash;
    ent_node_block *attachments;
    ent_id id;           /* its first entity takes this, so that earlier refs find that */
    ent_id entity_id;    /* of its latest entity, or zero */
    uint64_t noted_load; /* the last that had a ref to it while it was empty */
    uint32_t index;
    uint16_t name_at, size; /* in `path` */
    char path[];
};

struct ent_scene {
    ent_scene_def def;
    ent_heap heap;
    ent_kinds kinds;
    ent_world *blocks;
    ent_listener listener;
    ent_node *root;
    ENT_ARRAY(ent_node *) nodes; /* by index, which the tables hold; zero is no node */
    ent_u32_array free_indices;
    ent_table by_path, by_id, by_block;
    uint64_t load_count;
};

/* ---- Nodes (nodes.c) ---- */

/* A path with no slash doubled or at its end. */
typedef struct ent_path {
    char chars[ENT_MAX_PATH_BYTES + 1];
    size_t size;
} ent_path;

/* Returns NULL, or else what to do about text that is not a path. */
const char *ent_path_parse(const char *text, ent_path *path);

/* Finds or makes the node. `top` is the highest node that this made, or NULL. When out of memory it
 * returns NULL, and has made nothing. */
ent_node *ent_node_reach(ent_scene *scene, const ent_path *path, ent_node **top);
/* Frees it and those below it, and leaves their entities and blocks. */
void ent_node_free(ent_node *node);

/* Makes room for ent_node_bind, which can then also be undone. */
bool ent_node_reserve_id(ent_node *node);
void ent_node_bind(ent_node *node, ent_id entity_id);

/* ---- Attachments (blocks.c) ---- */

ent_node_block *ent_node_block_find(const ent_node *node, const ent_record_kind *kind);
/* It must be absent. NULL when out of memory. */
ent_node_block *ent_node_block_add(ent_node *node, const ent_record_kind *kind);
/* Leaves its block alive. */
void ent_node_block_free(ent_node *node, ent_node_block *attachment);
ent_entity *ent_node_block_memory(const ent_scene *scene, const ent_node_block *attachment);
ent_status ent_node_block_fill(ent_node *node, ent_node_block *attachment);
/* Forgets its block. */
void ent_node_block_empty(ent_scene *scene, ent_node_block *attachment);

/* The instance that a record of the component is for: the one with no slot, or else the first.
 * If there are then several, `rival` is the second. */
const ent_instance *ent_layout_instance_for(const ent_layout *layout,
                                            const ent_component *component,
                                            const ent_instance **rival);
/* The kind of a block on the node that an entity of this type would hold too; or NULL. */
const ent_record_kind *ent_node_clash(const ent_node *node, const ent_entity_type *type);

/* Whether a ref of that type may point to the entity, which may be NULL. */
bool ent_ref_accepts(const ent_type *ref, const ent_entity *entity);

#endif
