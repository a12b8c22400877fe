/* The load workload: a scene of 10,000 records and one of 100,000, each into an empty world. Every
 * entity has an override, a block and a forward ref. */
#include "bench.h"
#include "town.h"

#include <entdef/scene.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    RECORDS_EACH = 4,
    MOST_BYTES_EACH = 768
};

typedef struct level {
    char *text;
    size_t size;
    uint32_t entity_count;
} level;

static level write_level(uint32_t record_count)
{
    level self = {.entity_count = record_count / RECORDS_EACH};
    self.text = allocate(self.entity_count, MOST_BYTES_EACH);
    for (uint32_t i = 0; i < self.entity_count; i++) {
        char path[48];
        uint32_t friend = (i + self.entity_count / 2) % self.entity_count;
        snprintf(path, sizeof path, "/street%u/folk%u", i / 100, i);
        self.size += (size_t)snprintf(
            self.text + self.size, MOST_BYTES_EACH,
            "%c{\"entity\": \"%s\", \"type\": \"villager\", \"serialized\": "
            "{\"name\": \"folk %u\", \"Body\": {\"position\": [%u.25, 0, -%u.5]}}},\n"
            "{\"entity\": \"%s\", \"type\": \"habits\", \"serialized\": "
            "{\"friend\": \"/street%u/folk%u\", \"hours\": [6, 12, 18]}},\n"
            "{\"entity\": \"%s\", \"type\": \"light\", \"serialized\": {\"angle\": 30}},\n"
            "{\"entity\": \"%s/home\", \"type\": \"body\", \"serialized\": {\"yaw\": 1.5}}%c\n",
            i ? ' ' : '[', path, i, i % 1000, i / 1000, path, friend / 100, friend, path, path,
            i + 1 < self.entity_count ? ',' : ']');
    }
    return self;
}

static double load(void *state)
{
    const level *self = state;
    ent_world *world = present(ent_world_create(&(ent_world_def){.schema = &town_schema}));
    ent_scene *scene = present(ent_scene_create(&(ent_scene_def){.world = world}));
    ent_json_error error;
    elapsed time = {}, start = stopwatch_start();
    ent_scene_load(scene, self->text, self->size, &error);
    stopwatch_stop(start, &time);
    if (error.status)
        die("line %u of the scene: %s", error.line, error.message);

    uint32_t friends = 0;
    for (town_villager *each = nullptr; (each = town_villager_next(world, each)) != nullptr;)
        friends += town_villager_find(world, town_villager_get_habits_friend(each)) != nullptr;
    if (friends != self->entity_count ||
        ent_world_entity_count(ent_scene_blocks(scene)) != (size_t)2 * self->entity_count)
        die("the scene did not load whole");
    ent_scene_destroy(scene);
    ent_world_destroy(world);
    return time.cpu;
}

void run_load(const bench *self)
{
    level small = write_level(10000), large = write_level(100000);
    const contender contenders[] = {{"small", load, &small}, {"large", load, &large}};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    free(small.text);
    free(large.text);
}
