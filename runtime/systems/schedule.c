/* Runs systems. Each stage is cut into waves of systems that do not conflict.
 *
 * ent_mark appends an entity to the world's changes unless it is flagged as there already. So
 * before a wave with several writers, their entities are flagged but not appended, and afterwards
 * those that were really written are appended, in an order that no thread had a say in. */
#include "access.h"

#include "base/heap.h"

typedef struct entry {
    ent_system_def def;
    ent_query *query;
    ent_query *written[ENT_MAX_SYSTEM_COMPONENTS]; /* of each in `def.writes`, from zero up */
    uint32_t wave;                                 /* within its stage */
    bool is_split;
    bool is_started;
} entry;

typedef struct task {
    const ent_system_def *def;
    const ent_part *parts;
    size_t count;
    ent_status status;
} task;

struct ent_schedule {
    ent_schedule_def def;
    ent_heap heap;
    ENT_ARRAY(entry) systems; /* by stage, then by wave, then as added */
    ENT_ARRAY(task) tasks;
    ENT_ARRAY(ent_entity *) flagged;
    bool is_running;
};

/* ---- Guarding the list of changes ---- */

static ent_status flag_entities(ent_schedule *schedule, ent_query *query)
{
    const ent_part *parts;
    size_t count;
    ent_status status = ent_query_look(query, &parts, &count);
    if (status || !ENT_RESERVE_MORE(&schedule->heap, &schedule->flagged, count))
        return status ? status : ENT_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        ent_note_saved(parts[i].entity); /* which workers cannot */
        /* Marking it again leaves workers nothing to tell a search. */
        if (parts[i].entity->is_changed) {
            ent_mark_entity(parts[i].entity);
            continue;
        }
        parts[i].entity->is_changed = 1;
        schedule->flagged.items[schedule->flagged.count++] = parts[i].entity;
    }
    return ENT_OK;
}

/* One writer that is not split can have the list to itself. */
static ent_status flag_wave(ent_schedule *schedule, const entry *wave, uint32_t count)
{
    ent_status status = ENT_OK;
    bool is_list_taken = false;
    for (const entry *each = wave; each < wave + count; each++) {
        bool takes_list = !is_list_taken && !each->is_split && each->written[0];
        is_list_taken |= takes_list;
        for (uint32_t i = 0; i < ENT_MAX_SYSTEM_COMPONENTS && !takes_list && !status; i++)
            status = each->written[i] ? flag_entities(schedule, each->written[i]) : ENT_OK;
    }
    return status;
}

static void unflag_wave(ent_schedule *schedule)
{
    for (uint32_t i = 0; i < schedule->flagged.count; i++) {
        ent_entity *entity = schedule->flagged.items[i];
        uint64_t dirty = 0;
        for (uint32_t word = 0; word < entity->type->layout->mask_words; word++)
            dirty |= *ent_dirty_word(entity, word);
        entity->is_changed = 0;
        if (dirty)
            ent_mark_entity(entity);
    }
    schedule->flagged.count = 0;
}

/* ---- Running ---- */

static uint32_t worker_count(const ent_schedule *schedule)
{
    const ent_workers *workers = &schedule->def.workers;
    return workers->run && workers->count ? workers->count : 1;
}

static void tell_removals(const entry *system)
{
    size_t count;
    const ent_removal *removals = ent_query_removals(system->query, &count);
    if (count && system->def.on_removals)
        system->def.on_removals(system->def.context, removals, count);
}

/* No entity is in two shares. */
static ent_status add_tasks(ent_schedule *schedule, const entry *system)
{
    const ent_part *parts = nullptr;
    size_t count = 0, shares = system->is_split ? worker_count(schedule) : 1;
    if (!system->def.update && !system->def.on_removals)
        return ENT_OK;
    if (!ENT_RESERVE_MORE(&schedule->heap, &schedule->tasks, shares))
        return ENT_ERR_MEMORY;
    ent_status status = system->query ? ent_query_look(system->query, &parts, &count) : ENT_OK;
    if (system->query)
        tell_removals(system);
    while (!status && system->def.update) {
        size_t share = (count + shares - 1) / shares;
        while (share < count && parts[share].entity == parts[share - 1].entity)
            share++;
        schedule->tasks.items[schedule->tasks.count++] = (task){&system->def, parts, share, ENT_OK};
        if (share == count)
            break;
        parts += share;
        count -= share;
        shares--;
    }
    return status;
}

static void run_task(void *argument, uint32_t index)
{
    task *work = (task *)argument + index;
    work->status = work->def->update(work->def->context, work->parts, work->count);
}

/* A system that has looked is run even if the next cannot be, or its changes would be lost. */
static ent_status run_wave(ent_schedule *schedule, const entry *wave, uint32_t count)
{
    const ent_workers *workers = &schedule->def.workers;
    schedule->tasks.count = 0;
    ent_status status = worker_count(schedule) > 1 ? flag_wave(schedule, wave, count) : ENT_OK;
    for (uint32_t i = 0; i < count && !status; i++)
        status = add_tasks(schedule, &wave[i]);

    task *tasks = schedule->tasks.items;
    bool is_parallel = schedule->tasks.count > 1 && worker_count(schedule) > 1;
    schedule->def.world->changes.has_workers = is_parallel;
    if (is_parallel)
        workers->run(workers->context, run_task, tasks, schedule->tasks.count);
    schedule->def.world->changes.has_workers = false;
    for (uint32_t i = 0; i < schedule->tasks.count; i++) {
        if (!is_parallel)
            run_task(tasks, i);
        status = status ? status : tasks[i].status;
    }
    unflag_wave(schedule);
    return status;
}

ent_status ent_schedule_run(ent_schedule *schedule)
{
    if (schedule->is_running)
        return ENT_ERR_STATE;
    schedule->is_running = true;
    ent_status status = ENT_OK;
    entry *systems = schedule->systems.items;
    uint32_t count = schedule->systems.count;
    for (uint32_t i = 0; i < count && !status; i++) {
        if (!systems[i].is_started && systems[i].def.init)
            status = systems[i].def.init(systems[i].def.context);
        systems[i].is_started = !status;
    }
    for (uint32_t first = 0, end = 0; first < count && !status; first = end) {
        while (end < count && systems[end].def.stage == systems[first].def.stage &&
               systems[end].wave == systems[first].wave)
            end++;
        status = run_wave(schedule, systems + first, end - first);
    }
    schedule->is_running = false;
    return status;
}

/* ---- Adding systems ---- */

static ent_query *make_query(const ent_schedule *schedule, const ent_component *component,
                             bool only_changed)
{
    const ent_schedule_def *def = &schedule->def;
    return ent_query_create(
        &(ent_query_def){def->world, def->blocks, component, only_changed, def->allocator});
}

static bool make_queries(const ent_schedule *schedule, entry *system)
{
    const ent_system_def *def = &system->def;
    if (def->component &&
        !(system->query = make_query(schedule, def->component, def->only_changed)))
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < ENT_MAX_SYSTEM_COMPONENTS && def->mode != ENT_SYSTEM_ALONE; i++) {
        if (def->writes[i] &&
            !(system->written[count++] = make_query(schedule, def->writes[i], false)))
            return false;
    }
    return true;
}

static void destroy_queries(const entry *system)
{
    ent_query_destroy(system->query);
    for (uint32_t i = 0; i < ENT_MAX_SYSTEM_COMPONENTS; i++)
        ent_query_destroy(system->written[i]);
}

static void insert(ent_schedule *schedule, entry *system)
{
    entry *systems = schedule->systems.items;
    uint32_t stage = system->def.stage, at = schedule->systems.count++;
    for (uint32_t i = 0; i < at; i++) {
        if (systems[i].def.stage == stage && systems[i].wave >= system->wave &&
            ent_systems_conflict(&schedule->def, &systems[i].def, &system->def))
            system->wave = systems[i].wave + 1;
    }
    for (; at; at--) {
        const entry *before = &systems[at - 1];
        if (before->def.stage < stage ||
            (before->def.stage == stage && before->wave <= system->wave))
            break;
        systems[at] = *before;
    }
    systems[at] = *system;
}

ent_status ent_schedule_add(ent_schedule *schedule, const ent_system_def *def)
{
    if (schedule->is_running)
        return ENT_ERR_STATE;
    if (!def || def->mode > ENT_SYSTEM_SPLIT || (def->only_changed && !def->component))
        return ENT_ERR_ARGUMENT;
    entry system = {.def = *def};
    system.is_split = def->mode == ENT_SYSTEM_SPLIT && !ent_system_uses_pool(&schedule->def, def);
    if (!ENT_RESERVE_MORE(&schedule->heap, &schedule->systems, 1) ||
        !make_queries(schedule, &system)) {
        destroy_queries(&system);
        return ENT_ERR_MEMORY;
    }
    insert(schedule, &system);
    return ENT_OK;
}

ent_schedule *ent_schedule_create(const ent_schedule_def *def)
{
    ent_schedule *schedule =
        def && def->world ? ent_object_alloc(&def->allocator, sizeof *schedule) : nullptr;
    if (schedule) {
        schedule->def = *def;
        ent_heap_init(&schedule->heap, &def->allocator);
    }
    return schedule;
}

void ent_schedule_destroy(ent_schedule *schedule)
{
    if (!schedule)
        return;
    for (uint32_t i = 0; i < schedule->systems.count; i++)
        destroy_queries(&schedule->systems.items[i]);
    ENT_RELEASE(&schedule->heap, &schedule->systems);
    ENT_RELEASE(&schedule->heap, &schedule->tasks);
    ENT_RELEASE(&schedule->heap, &schedule->flagged);
    ent_object_free(schedule->def.allocator, schedule, sizeof *schedule);
}
