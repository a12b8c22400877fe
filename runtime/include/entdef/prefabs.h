/* Reloading: a running server takes new prefab values, and new prefabs, with no new code. */
#ifndef ENTDEF_PREFABS_H
#define ENTDEF_PREFABS_H

#include <entdef/world.h>

ENT_BEGIN_DECLS

typedef struct ent_reload_def {
    ent_bytes file; /* as `entdef prefabs` writes it; the world keeps no pointer into it */
    /* Living entities of these types and their children follow: each of their fields that still
     * holds its old default gets the new one. No other entity is written. */
    const ent_entity_type *const *following;
    size_t following_count;
} ent_reload_def;

typedef struct ent_reload_report {
    uint32_t new_prefabs;
    uint32_t changed_defaults; /* a prefab that inherits one counts it too */
    uint32_t followed_fields;
    char message[256]; /* why the file was refused; otherwise empty */
} ent_reload_report;

/* Takes all of the file, or changes nothing. ENT_ERR_INCOMPATIBLE if its schema differs from the
 * world's in more than values and added prefabs; ENT_ERR_MALFORMED or ENT_ERR_VERSION if it is not
 * a whole file of this version; ENT_ERR_STATE in a tick or a replica. `report` may be NULL. */
ENT_API ent_status ent_world_reload(ent_world *world, const ent_reload_def *def,
                                    ent_reload_report *report);

/* The file that `entdef prefabs` would write for a server's tables. `*size` is what it needs, and
 * ENT_ERR_FULL says that `capacity` is less. */
ENT_API ent_status ent_schema_write_prefabs(const ent_schema *schema,
                                            const ent_allocator *allocator, void *bytes,
                                            size_t capacity, size_t *size);

/* A type of the world's schema, or a prefab that the last reload added; or NULL. An added prefab
 * is of this world alone, and lasts as long. Its `id` is zero, and its `index` and `alias` are
 * those of its nearest ancestor in the schema, which is the type that clients see. */
ENT_API const ent_entity_type *ent_world_find_type(const ent_world *world, const char *name);
/* Each of those in turn, from zero on, and then NULL. */
ENT_API const ent_entity_type *ent_world_type_at(const ent_world *world, size_t nth);

/* ent_entity_type_default, as it is after the world's reloads. It holds until the next. */
ENT_API const void *ent_world_default(const ent_world *world, const ent_entity_type *type,
                                      const ent_property *property);

ENT_END_DECLS

#endif
