/* A scene: a tree of paths over a world, loaded from JSON records and saved as them.
 * Link libentdef-scene. docs/scenes.md describes the file. */
#ifndef ENTDEF_SCENE_H
#define ENTDEF_SCENE_H

#include <entdef/json.h>
#include <entdef/world.h>

ENT_BEGIN_DECLS

#define ENT_MAX_PATH_BYTES 1024
#define ENT_MAX_PATH_DEPTH 64

/* It belongs to the thread that has its world. */
typedef struct ent_scene ent_scene;
/* One path. It may have one entity and any number of blocks, and never moves. */
typedef struct ent_node ent_node;

/* Only `world` is required. */
typedef struct ent_scene_def {
    ent_world *world;
    ent_allocator allocator;
    uint32_t space; /* of the entities that are loaded */
    /* Hears each fault of a load that fails, at most one a record; or each note of one that
     * succeeds, whose `status` is ENT_OK. It must not use the scene or the world. */
    void (*on_report)(void *context, const ent_json_error *report);
    void *context;
    bool allow_huge; /* as in ent_json_options */
} ent_scene_def;

/* NULL when out of memory, or when the world is missing or is a client's. */
ENT_API ent_scene *ent_scene_create(const ent_scene_def *def);
/* Frees the nodes and blocks, and leaves the entities. Call it before the world is destroyed.
 * NULL is allowed. */
ENT_API void ent_scene_destroy(ent_scene *scene);

/* Adds the records to what the scene has, and then runs the new entities' on_create hooks. On
 * failure neither the scene nor the world has changed and no hook has run, and `error`, which may
 * be NULL, has the first fault found. */
ENT_API ent_status ent_scene_load(ent_scene *scene, const char *text, size_t size,
                                  ent_json_error *error);

enum {
    ENT_SCENE_OMIT_DEFAULTS = 1 /* write no property that has its default */
};

/* Writes every node's records, in normal form. It fails on a ref that could not be loaded: one to a
 * live entity that has no node, or that is not of the ref's type. */
ENT_API ent_status ent_scene_save(const ent_scene *scene, uint32_t flags, ent_json_text *out,
                                  ent_json_error *error);

/* ---- Nodes ---- */

/* These return NULL when there is none. The root is "/". */
ENT_API ent_node *ent_scene_find(const ent_scene *scene, const char *path);
/* The node that a ref points to. */
ENT_API ent_node *ent_scene_find_id(const ent_scene *scene, ent_id id);
/* The node of an entity, or of a block's `part.entity`. */
ENT_API ent_node *ent_scene_node_of(const ent_scene *scene, const ent_entity *entity);

/* Finds the node, or makes it and those above it. ENT_ERR_ARGUMENT for what is not a path. */
ENT_API ent_status ent_scene_add(ent_scene *scene, const char *path, ent_node **node);
/* Removes the node and all below it, children first, and destroys their blocks and entities; one
 * that ent_entity_destroy refuses just loses its path. The root is only emptied. NULL is allowed.
 */
ENT_API void ent_node_remove(ent_node *node);

/* These take NULL, and give NULL or zero for it, so that they can follow a search. */
ENT_API const char *ent_node_path(const ent_node *node);
ENT_API const char *ent_node_name(const ent_node *node);
ENT_API ent_node *ent_node_parent(const ent_node *node);
/* The child after `previous`, or the first when that is NULL, in the order that they were made. */
ENT_API ent_node *ent_node_next_child(const ent_node *node, const ent_node *previous);
/* Its entity, while that is alive. */
ENT_API ent_entity *ent_node_entity(const ent_node *node);
/* What a ref to it holds: its entity's id, or else one that is kept for the node. */
ENT_API ent_id ent_node_id(const ent_node *node);

/* Puts a live entity of the scene's world at the node. ENT_ERR_DUPLICATE if either already has
 * another, or if the node has a block of one of the entity's components. */
ENT_API ent_status ent_node_set_entity(ent_node *node, ent_entity *entity);

/* ---- Blocks ----
 *
 * A block is a component that belongs to a node and to no entity. Its ent_part works with the
 * component's generated accessors. Systems see it; sync and storage do not. */

/* The component that a record's `type` would name. For a variant it is one that the scene makes,
 * whose one property, at `part.block`, is the variant. NULL for any other name. */
ENT_API const ent_component *ent_scene_component(const ent_scene *scene, const char *name);

/* A new block with its defaults. ENT_ERR_DUPLICATE if the node has one, or its entity has that
 * component. `block` may be NULL. */
ENT_API ent_status ent_node_attach(ent_node *node, const ent_component *component, ent_part *block);
/* Its part stays readable until the tick ends. ENT_ERR_NOT_FOUND if there is none. */
ENT_API ent_status ent_node_detach(ent_node *node, const ent_component *component);
/* The node's block of that component or of a child of it; or else its entity's first instance. */
ENT_API ent_part ent_node_part(const ent_node *node, const ent_component *component);

/* The world in which blocks are kept, for a query or a schedule. It ticks when the scene's does. */
ENT_API ent_world *ent_scene_blocks(const ent_scene *scene);

ENT_END_DECLS

#endif
