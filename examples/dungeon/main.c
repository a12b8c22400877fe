/* Loads a level, lets its guards patrol for a few ticks, and prints what became of it. */
#include "dungeon.h"

#include <entdef/scene.h>
#include <entdef/systems.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct game {
    const char *path;
    ent_world *world;
    ent_scene *scene;
    ent_schedule *schedule;
} game;

static void print_report(void *context, const ent_json_error *report)
{
    char line[1024];
    ent_json_error_format(report, ((game *)context)->path, report->status ? "error" : "note", line,
                          sizeof line);
    fprintf(stderr, "%s\n", line);
}

/* Returns whether the body has arrived. */
static bool step_toward(dungeon_body body, ent_vec2 goal, float speed)
{
    ent_vec2 at = dungeon_body_get_position(body);
    float dx = goal.x - at.x, dy = goal.y - at.y, distance = sqrtf(dx * dx + dy * dy);
    if (distance > speed)
        goal = (ent_vec2){at.x + dx * speed / distance, at.y + dy * speed / distance};
    dungeon_body_set_position(body, goal);
    return distance <= speed;
}

static ent_status patrol(void *context, const ent_part *parts, size_t count)
{
    const game *self = context;
    for (size_t i = 0; i < count; i++) {
        dungeon_patrol route = {parts[i]};
        dungeon_body body = dungeon_body_of(parts[i].entity, 0);
        ent_node *node = ent_scene_find_id(self->scene, dungeon_patrol_get_toward(route));
        dungeon_waypoint goal = {ent_node_part(node, &dungeon_waypoint_component)};
        if (!dungeon_waypoint_entity(goal) || !dungeon_body_entity(body) ||
            !step_toward(body, dungeon_waypoint_get_position(goal),
                         dungeon_patrol_get_speed(route)))
            continue;
        dungeon_patrol_set_toward(route, dungeon_waypoint_get_next(goal));
        dungeon_door *door = dungeon_door_find(self->world, dungeon_waypoint_get_opens(goal));
        if (door)
            dungeon_door_set_latch_is_open(door, true);
    }
    return ENT_OK;
}

/* Hears of each door once, and then only when it moves. */
static ent_status announce_doors(void *context, const ent_part *parts, size_t count)
{
    const game *self = context;
    for (size_t i = 0; i < count; i++)
        printf("tick %d: %s is %s\n", (int)ent_world_tick_count(self->world),
               ent_node_path(ent_scene_node_of(self->scene, parts[i].entity)),
               dungeon_latch_get_is_open((dungeon_latch){parts[i]}) ? "open" : "shut");
    return ENT_OK;
}

static ent_status list_lamps(void *context)
{
    const game *self = context;
    const ent_component *light = ent_scene_component(self->scene, "Light");
    const ent_node *route = ent_scene_find(self->scene, "/route");
    for (const ent_node *node = nullptr; (node = ent_node_next_child(route, node)) != nullptr;) {
        const dungeon_light *lamp = ent_node_part(node, light).block;
        if (lamp && lamp->arm == DUNGEON_LIGHT_SPOT)
            printf("the %s has a spotlight of %g degrees\n", ent_node_name(node), lamp->spot.angle);
    }
    return ENT_OK;
}

static ent_status load(const game *self)
{
    FILE *file = fopen(self->path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size >= 0 && size <= ENT_JSON_MAX_BYTES ? malloc((size_t)size + 1) : nullptr;
    ent_status status = ENT_ERR_IO;
    if (text && fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, (size_t)size, file) == (size_t)size)
        status = ent_scene_load(self->scene, text, (size_t)size, nullptr);
    free(text);
    if (file)
        fclose(file);
    return status;
}

static ent_status play(game *self)
{
    const ent_system_def systems[] = {
        {.stage = 1, .component = &dungeon_patrol_component, .update = patrol, .context = self},
        {.stage = 2,
         .component = &dungeon_latch_component,
         .only_changed = true,
         .init = list_lamps,
         .update = announce_doors,
         .context = self},
    };
    ent_status status = load(self);
    for (size_t i = 0; i < sizeof systems / sizeof *systems && !status; i++)
        status = ent_schedule_add(self->schedule, &systems[i]);
    for (int tick = 0; tick < 3 && !status; tick++) {
        status = ent_schedule_run(self->schedule);
        status = status ? status : ent_world_tick(self->world);
    }
    ent_json_text saved = {};
    if (!status &&
        !(status = ent_scene_save(self->scene, ENT_SCENE_OMIT_DEFAULTS, &saved, nullptr)))
        fputs(saved.chars, stdout);
    ent_json_text_fini(&saved);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: dungeon SCENE.json\n", stderr);
        return 2;
    }
    game self = {argv[1], ent_world_create(&(ent_world_def){.schema = &dungeon_schema}), nullptr,
                 nullptr};
    self.scene = ent_scene_create(
        &(ent_scene_def){.world = self.world, .on_report = print_report, .context = &self});
    self.schedule = ent_schedule_create(&(ent_schedule_def){.world = self.world});
    ent_status status = self.scene && self.schedule ? play(&self) : ENT_ERR_MEMORY;
    if (status)
        fprintf(stderr, "dungeon: %s: %s\n", self.path, ent_status_text(status));
    ent_schedule_destroy(self.schedule);
    ent_scene_destroy(self.scene);
    ent_world_destroy(self.world);
    return status ? 1 : 0;
}
