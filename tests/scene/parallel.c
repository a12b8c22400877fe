/* Runs systems on WORKERS threads, and prints a digest of every tick's changes, in their order.
 * With a second argument the systems hide what they write, which ThreadSanitizer must notice. */
#include <entdef/systems.h>

#include "level.h"
#include "task_threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each system writes to some of its parts, and to others on the next tick. */
static bool is_due(ent_part part, uint64_t period)
{
    return (part.entity->id + ent_world_tick_count(part.entity->world)) % period == 0;
}

static ent_status wound(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        level_health health = {parts[i]};
        if (is_due(parts[i], 7))
            level_health_set_hp(health, level_health_get_hp(health) - 1);
    }
    return ENT_OK;
}

static ent_status stagger(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        level_body body = level_body_of(parts[i].entity, 0);
        if (level_body_entity(body))
            level_body_set_at(
                body, (ent_vec3){(float)level_health_get_hp((level_health){parts[i]}), 0, 0});
    }
    return ENT_OK;
}

static ent_status sharpen(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        level_gear gear = {parts[i]};
        level_gear_set_power(gear, level_gear_get_power(gear) + is_due(parts[i], 11));
    }
    return ENT_OK;
}

static ent_status burn(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        level_fuel fuel = {parts[i]};
        level_fuel_set_left(fuel, level_fuel_get_left(fuel) + is_due(parts[i], 5));
    }
    return ENT_OK;
}

static ent_status pack(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    ent_status status = ENT_OK;
    for (size_t i = 0; i < count && !status; i++)
        status =
            is_due(parts[i], 13) ? level_bag_push_words((level_bag){parts[i]}, "word") : ENT_OK;
    return status;
}

static ent_status jot(void *context, const ent_part *parts, size_t count)
{
    (void)context;
    ent_status status = ENT_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = is_due(parts[i], 13) ? level_diary_push_pages((level_diary){parts[i]}, 1) : ENT_OK;
    return status;
}

#define SYSTEM(kind, name, run) \
    .mode = ENT_SYSTEM_##kind, .component = &level_##name##_component, .update = (run)

static const ent_system_def systems[] = {
    {SYSTEM(SHARED, health, wound), .writes = {&level_health_component}},
    {SYSTEM(SHARED, fuel, burn), .writes = {&level_fuel_component}},
    {SYSTEM(SPLIT, gear, sharpen), .writes = {&level_gear_component}},
    {SYSTEM(SPLIT, health, stagger), .only_changed = true, .writes = {&level_body_component}},
    {SYSTEM(SPLIT, bag, pack), .stage = 1, .writes = {&level_bag_component}},
    {SYSTEM(SPLIT, fuel, burn), .stage = 1, .writes = {&level_fuel_component}},
    {SYSTEM(SHARED, bag, pack), .stage = 2, .writes = {&level_bag_component}},
    {SYSTEM(SHARED, diary, jot), .stage = 2, .writes = {&level_diary_component}},
};

/* Fails unless the list of changes holds exactly the entities that have a dirty bit. */
static uint64_t digest_changes(const ent_world *world, uint64_t digest)
{
    size_t count, dirty = 0;
    ent_entity *const *changes = ent_world_changes(world, &count);
    for (ent_entity *each = nullptr; (each = ent_world_next(world, nullptr, each));)
        dirty += *ent_dirty_word(each, 0) != 0;
    if (!count || dirty != count)
        abort();
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[4096];
        ent_writer out = ent_writer_of(bytes, sizeof bytes);
        if (!*ent_dirty_word(changes[i], 0) || ent_encode_dirty(changes[i], ENT_AUDIENCE_ALL, &out))
            abort();
        digest = digest * 31 + changes[i]->id;
        for (const uint8_t *at = out.start; at < out.at; at++)
            digest = digest * 31 + *at;
    }
    return digest;
}

int main(int argc, char **argv)
{
    uint32_t threads = 0, workers = argc > 1 ? (uint32_t)strtoul(argv[1], nullptr, 10) : 1;
    ent_world *world = ent_world_create(&(ent_world_def){.schema = &level_schema});
    ent_schedule *schedule = ent_schedule_create(
        &(ent_schedule_def){.world = world, .workers = {run_on_threads, &threads, workers}});
    for (uint32_t i = 0; i < 600; i++)
        ent_entity_create(world, level_schema.types[i % level_schema.type_count]);
    ent_status status = ent_world_tick(world);
    for (size_t i = 0; i < sizeof systems / sizeof *systems && !status; i++) {
        ent_system_def def = systems[i];
        def.writes[0] = argc > 2 ? nullptr : def.writes[0];
        status = ent_schedule_add(schedule, &def);
    }
    uint64_t digest = 0;
    for (int tick = 0; tick < 20 && !status; tick++) {
        status = ent_schedule_run(schedule);
        digest = digest_changes(world, digest);
        status = status ? status : ent_world_tick(world);
    }
    printf("%" PRIx64 " %" PRIu32 "\n", digest, threads);
    ent_schedule_destroy(schedule);
    ent_world_destroy(world);
    return status != ENT_OK;
}
