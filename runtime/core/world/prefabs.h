/* What a world holds once it has reloaded its prefabs, or has met one that another process added.
 * runtime/core/reload makes all of it.
 *
 * An added prefab has the index of its built type: its nearest ancestor in the schema. So every
 * table by type takes it for that one, and only its name, parent and defaults are its own. */
#ifndef ENT_WORLD_PREFABS_H
#define ENT_WORLD_PREFABS_H

#include "base/table.h"
#include "storage.h"

/* One block, in which the images follow. */
typedef struct ent_defaults {
    ent_entity_type images; /* a copy of the built type that points to them */
    ent_storage_plan storage;
} ent_defaults;

typedef struct ent_added_prefab {
    ent_entity_type type;   /* first */
    ent_defaults *defaults; /* NULL while only its name is known, and it has its built type's */
    struct ent_added_prefab *next_of_hash;
    bool is_listed; /* in the last file. One that is not stays, for the entities that it has */
    char label[];   /* its built type's name, ENT_LABEL_MARK, and its own */
} ent_added_prefab;

#define ENT_LABEL_MARK '/'

typedef struct ent_prefabs {
    void (*destroy)(ent_world *world);
    ent_defaults **built; /* by type index; NULL until the first reload */
    ENT_ARRAY(ent_added_prefab *) added;
    ENT_ARRAY(const ent_entity_type *) listed; /* in the file's order */
    ent_table by_name, by_address;             /* places in `added`, from one */
} ent_prefabs;

#endif
