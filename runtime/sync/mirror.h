/* The entities that bundles describe, held in the schema that the server speaks. A bundle is read
 * whole before any of it is applied. */
#ifndef ENT_MIRROR_H
#define ENT_MIRROR_H

#include "core/world.h"
#include "protocol.h"
#include "trace.h"
#include "value/patch.h"

/* ent_event.kinds */
enum {
    ENT_EVENT_LEAVE = 1,
    ENT_EVENT_ENTER = 2,
    ENT_EVENT_CHANGE = 4,
    ENT_EVENT_LEVEL = 8
};

/* What one record did. */
typedef struct ent_event {
    ent_entity *entity;
    ent_entity *displaced; /* by an enter: the same entity, as it was under another alias */
    uint32_t bytes;
    uint16_t alias;
    uint8_t kinds;
    uint8_t level;
    bool is_owned;
} ent_event;

typedef struct ent_alias_entry {
    ent_entity *entity;
    uint64_t bundle; /* the last that spoke of it */
} ent_alias_entry;

typedef struct ent_presence {
    uint16_t alias; /* ENT_NO_ALIAS while it is left over from an earlier view */
    uint8_t level;
    bool is_owned; /* as it entered, even if another has since taken its place */
} ent_presence;

typedef struct ent_mirror {
    ent_world *world;
    ENT_ARRAY(ent_alias_entry) aliases;
    ENT_ARRAY(ent_presence) presences; /* by slot */
    ENT_ARRAY(ent_headed) headed;      /* by type */
    ENT_ARRAY(ent_event) events;       /* of the last bundle */
    ent_patches patches;               /* likewise */
    ent_entity *owned;
    uint64_t bundle_count;
    const ent_tracer *tracer; /* or NULL */
} ent_mirror;

ent_status ent_mirror_init(ent_mirror *mirror, const ent_schema *schema,
                           const ent_allocator *allocator);
void ent_mirror_fini(ent_mirror *mirror);

/* Reads records up to the end mark, which must end the bytes, and applies all of them or none.
 * Either way, clear the patches and tick the mirror's world next: that frees what has left, and
 * clears the marks. */
ent_status ent_mirror_apply(ent_mirror *mirror, ent_reader *in);

/* Frees every alias. The entities stay, for a new view to claim. */
void ent_mirror_start_view(ent_mirror *mirror);
/* Has those that it did not claim leave, as a bundle would. */
ent_status ent_mirror_complete_view(ent_mirror *mirror);

#endif
