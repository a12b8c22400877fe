/* See stage.h. */
#include "stage.h"

#include <stdio.h>

static void keep_report(void *context, const ent_json_error *report)
{
    stage *self = context;
    size_t used = strlen(self->reports);
    char line[1024];
    ent_json_error_format(report, nullptr, report->status ? nullptr : "note", line, sizeof line);
    snprintf(self->reports + used, sizeof self->reports - used, "%s\n", line);
    for (char *c = self->reports; (c = strchr(c, '"'));)
        *c = '`';
}

stage *stage_start(const ent_schema *schema)
{
    rig *game = rig_start("@entity Unused {}");
    stage *self = ARENA_NEW(&game->memory, stage);
    ent_allocator allocator = ledger_allocator(&game->book);
    self->rig = game;
    self->world = ent_world_create(&(ent_world_def){.schema = schema, .allocator = allocator});
    self->scene =
        ent_scene_create(&(ent_scene_def){self->world, allocator, 7, keep_report, .context = self});
    ck_assert_ptr_nonnull(self->scene);
    return self;
}

void stage_stop(stage *self)
{
    ent_scene_destroy(self->scene);
    ent_world_destroy(self->world);
    rig_stop(self->rig);
}

ent_status stage_load(stage *self, const char *text)
{
    char *copy = arena_copy(&self->rig->memory, text, strlen(text));
    for (char *c = copy; (c = strchr(c, '`'));)
        *c = '"';
    self->reports[0] = 0;
    return ent_scene_load(self->scene, copy, strlen(copy), nullptr);
}

const char *stage_save(stage *self, uint32_t flags)
{
    ent_json_text text = {};
    ent_json_error error;
    if (ent_scene_save(self->scene, flags, &text, &error)) {
        ent_json_text_fini(&text);
        return arena_format(&self->rig->memory, "%s: %s", error.path, error.message);
    }
    char *saved = arena_alloc(&self->rig->memory, 1, text.size + 1), *out = saved;
    bool is_string = false;
    for (const char *c = text.chars; *c; c++) {
        is_string ^= *c == '"';
        if (is_string || (*c != ' ' && *c != '\n'))
            *out++ = (char)(*c == '"' ? '`' : *c);
    }
    ent_json_text_fini(&text);
    return saved;
}

ent_entity *stage_entity(const stage *self, const char *path)
{
    return ent_node_entity(ent_scene_find(self->scene, path));
}

size_t stage_change_count(const ent_world *world)
{
    size_t count;
    ent_world_changes(world, &count);
    return count;
}
