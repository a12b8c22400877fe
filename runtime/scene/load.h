/* One load. Nodes, entities and blocks are made as their records are met, and logged so that a
 * fault can take them back. Values wait in the reader, and are all written at the very end. */
#ifndef ENT_SCENE_LOAD_H
#define ENT_SCENE_LOAD_H

#include "tree.h"
#include "json/reader.h"

typedef struct ent_scene_record {
    const cJSON *path, *type, *values; /* `values` may be NULL */
    const ent_record_kind *kind;
    ent_node *node;
} ent_scene_record;

typedef struct ent_scene_step {
    enum {
        ENT_STEP_NODE,
        ENT_STEP_ENTITY,
        ENT_STEP_ATTACHMENT,
        ENT_STEP_BLOCK
    } made;
    ent_node *node;
    ent_node_block *attachment;
    ent_id former_id;
} ent_scene_step;

/* What may deserve a note, once every record is in. */
typedef struct ent_scene_remark {
    const ent_scene_record *record;
    ent_node *target; /* of a ref; NULL for a block beside an entity's kindred component */
    const char *name; /* the entity type that the ref wants, or that component */
    uint32_t at;
} ent_scene_remark;

typedef struct ent_scene_loader {
    ent_scene *scene;
    ent_json_reader in;
    ENT_ARRAY(ent_scene_record) records;
    ENT_ARRAY(ent_scene_step) steps;
    ENT_ARRAY(ent_scene_remark) remarks;
    const ent_scene_record *current;
    ent_json_error first_fault;
    uint32_t fault_count;
} ent_scene_loader;

/* ---- records.c ---- */

/* Checks one item of the array, and finds its kind and its node. */
ent_status ent_load_record(ent_scene_loader *load, const cJSON *item, ent_scene_record *record);
ent_status ent_load_entity(ent_scene_loader *load, const ent_scene_record *record);
/* Stages the record's values, and makes its block if it needs one. */
ent_status ent_load_values(ent_scene_loader *load, const ent_scene_record *record);
/* The `id_of` hook. */
ent_status ent_load_ref(void *context, const ent_type *type, const char *name, ent_id *id,
                        ent_json_error *error);

#endif
