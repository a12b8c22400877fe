/* A world on level.def with a scene, all on an allocator that can be made to fail. */
#ifndef SCENE_STAGE_H
#define SCENE_STAGE_H

#include <entdef/scene.h>

#include "level.h"
#include "rig.h"

typedef struct stage {
    rig *rig;
    ent_world *world;
    ent_scene *scene;
    char reports[2048]; /* of the last load, a line each */
} stage;

stage *stage_start(const ent_schema *schema);
void stage_stop(stage *self);

/* In these two, ` stands for ", and a save has no white space outside strings. */
ent_status stage_load(stage *self, const char *text);
const char *stage_save(stage *self, uint32_t flags);

ent_entity *stage_entity(const stage *self, const char *path);
size_t stage_change_count(const ent_world *world);

#endif
