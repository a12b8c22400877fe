/* A world's added prefabs, and the defaults that reloads make. */
#ifndef ENT_RELOAD_ADDED_H
#define ENT_RELOAD_ADDED_H

#include "base/growing_writer.h"
#include "world/world.h"

enum {
    ENT_MAX_TYPE_NAME_BYTES = 255
};

/* False when out of memory. */
bool ent_world_need_prefabs(ent_world *world);

/* The added prefab with that name and built type. If there is none, it is made, with no defaults of
 * its own: so an entity keeps its type in a process that has not yet had the file.
 * ENT_ERR_MALFORMED for what is no name, and ENT_ERR_LIMIT if there are too many. */
ent_status ent_world_adopt_prefab(ent_world *world, const ent_entity_type *built, ent_bytes name,
                                  ent_added_prefab **prefab);
/* NULL if there is none. With no built type, it is the one that the last file listed. */
ent_added_prefab *ent_world_added_prefab(const ent_world *world, const ent_entity_type *built,
                                         ent_bytes name);

bool ent_is_type_name(ent_bytes name);

/* An entity's type, for another process with the same schema. NULL on a failure of the reader. */
void ent_append_entity_type(ent_growing_writer *out, const ent_entity *entity);
const ent_entity_type *ent_read_entity_type(ent_reader *in, ent_world *world);

/* With zeroed images and no storage plan yet. NULL when out of memory, which the second allows. */
ent_defaults *ent_defaults_create(ent_world *world, const ent_entity_type *built);
void ent_defaults_destroy(ent_world *world, ent_defaults *defaults);

#endif
