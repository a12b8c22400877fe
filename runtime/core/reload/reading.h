/* A file of prefabs, checked against a world and built beside it. The world is not changed. */
#ifndef ENT_RELOAD_READING_H
#define ENT_RELOAD_READING_H

#include "added.h"

typedef struct ent_listed_type {
    ent_bytes name; /* in the file */
    const ent_entity_type *built;
    const struct ent_listed_type *parent;
    bool is_added;
    ent_defaults *defaults;   /* the reading's, until the world takes them */
    ent_added_prefab *prefab; /* left to the caller */
} ent_listed_type;

/* Set `world` and `report`, and zero the rest. */
typedef struct ent_prefab_reading {
    ent_world *world;
    ent_reload_report *report;
    ent_reader in;
    ENT_ARRAY(ent_listed_type) types;
    ent_table built_by_name, listed_by_name; /* by hash: an index, from one */
} ent_prefab_reading;

/* A refusal leaves its message in the report. Finish the reading whatever the result. */
ent_status ent_read_prefabs(ent_prefab_reading *self, ent_bytes file);
void ent_prefab_reading_fini(ent_prefab_reading *self);

#endif
