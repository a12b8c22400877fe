/* The functions of a world's module that place cells and ghosts in a cluster. */
#include "functions.h"

#include <entdef/cluster.h>

enum {
    MOST_GHOSTS = 256
};

static bool process_in(ent_run *run, const ent_datum *datum, uint16_t *process)
{
    uint64_t number = 0;
    bool is_number = ent_script_unsigned(run, "process", datum, UINT16_MAX, &number);
    *process = (uint16_t)number;
    return is_number;
}

static void *finish(ent_run *run, const ent_datum *holder, ent_status status)
{
    if (status == ENT_ERR_ARGUMENT)
        return ent_script_done(run, ent_script_fail(run, holder->proxy, ENT_FAULT_VALUE, "%s",
                                                    run->script->def.world->cluster
                                                        ? "no process has the number zero"
                                                        : "the world has no cluster"));
    return ent_script_done(run, ent_script_check(run, holder->proxy, status));
}

/* ---- Moving ---- */

static void *send_cell(ent_run *run, const ent_datum *arguments,
                       ent_status (*send)(ent_entity *entity, uint16_t process))
{
    uint16_t process;
    ent_entity *entity =
        process_in(run, &arguments[1], &process) ? ent_script_entity_in(run, arguments) : nullptr;
    return entity ? finish(run, arguments, send(entity, process)) : nullptr;
}

void *ent_script_create_cell(ent_run *run, const ent_datum *arguments)
{
    return send_cell(run, arguments, ent_entity_create_cell);
}

void *ent_script_migrate(ent_run *run, const ent_datum *arguments)
{
    return send_cell(run, arguments, ent_entity_migrate);
}

void *ent_script_destroy_cell(ent_run *run, const ent_datum *arguments)
{
    ent_entity *entity = ent_script_entity_in(run, arguments);
    return entity ? finish(run, arguments, ent_entity_destroy_cell(entity)) : nullptr;
}

void *ent_script_cancel_migration(ent_run *run, const ent_datum *arguments)
{
    ent_entity *entity = ent_script_entity_in(run, arguments);
    return entity ? ent_script_give_bool(run, ent_entity_cancel_migration(entity) == ENT_OK)
                  : nullptr;
}

void *ent_script_teleport_across(ent_run *run, const ent_datum *arguments)
{
    uint16_t process;
    ent_destination to;
    if (!process_in(run, &arguments[1], &process) ||
        !ent_script_destination_in(run, arguments, &arguments[2], &to))
        return nullptr;
    return finish(run, arguments,
                  ent_entity_teleport_across(to.entity, process, to.space,
                                             to.has_position ? &to.position : nullptr));
}

typedef struct process_list {
    uint16_t items[MOST_GHOSTS];
    size_t count;
} process_list;

static bool add_process(ent_run *run, void *context, const ent_datum *key, const ent_datum *value)
{
    process_list *list = context;
    (void)key;
    if (list->count == MOST_GHOSTS)
        return ent_script_fail(run, nullptr, ENT_FAULT_VALUE,
                               "a script may list at most %d processes", MOST_GHOSTS);
    return process_in(run, value, &list->items[list->count++]);
}

void *ent_script_set_ghosts(ent_run *run, const ent_datum *arguments)
{
    process_list list = {.count = 0};
    if (arguments[1].form != ENT_FORM_SEQUENCE && arguments[1].form != ENT_FORM_TABLE)
        return ent_script_done(
            run, ent_script_expected(run, nullptr, "a list of processes", &arguments[1]));
    ent_entity *entity = ent_script_each(run, &arguments[1], ENT_FORM_SEQUENCE, add_process, &list)
                             ? ent_script_entity_in(run, arguments)
                             : nullptr;
    return entity ? finish(run, arguments, ent_entity_set_ghosts(entity, list.items, list.count))
                  : nullptr;
}

/* ---- Asking ---- */

void *ent_script_is_ghost(ent_run *run, const ent_datum *arguments)
{
    const ent_entity *entity = ent_script_entity_in(run, arguments);
    return entity ? ent_script_give_bool(run, ent_entity_is_ghost(entity)) : nullptr;
}

static ent_entity *body_in(ent_run *run, const ent_datum *arguments, ent_side *side)
{
    return ent_script_side_in(run, &arguments[1], side) ? ent_script_entity_in(run, arguments)
                                                        : nullptr;
}

void *ent_script_has_body(ent_run *run, const ent_datum *arguments)
{
    ent_side side;
    const ent_entity *entity = body_in(run, arguments, &side);
    return entity ? ent_script_give_bool(run, ent_has_body(entity, side)) : nullptr;
}

void *ent_script_process(ent_run *run, const ent_datum *arguments)
{
    if (ent_datum_is_none(arguments))
        return ent_script_give_unsigned(run, run->script->def.world->def.process);
    ent_side side;
    const ent_entity *entity = body_in(run, arguments, &side);
    uint16_t process = ent_entity_process(entity, entity ? side : ENT_SIDE_BASE);
    return process || (entity && !entity->world->cluster) ? ent_script_give_unsigned(run, process)
                                                          : ent_script_done(run, entity != nullptr);
}

void *ent_script_connect(ent_run *run, const ent_datum *arguments)
{
    uint16_t process;
    if (!process_in(run, arguments, &process) || !ent_script_is_open(run, run->script))
        return nullptr;
    const ent_world *world = run->script->def.world;
    return ent_script_give_bool(
        run, world->cluster ? ent_cluster_connect((ent_cluster *)world->cluster, process)
                            : process == world->def.process);
}

void *ent_script_set_sender(ent_run *run, const ent_datum *arguments)
{
    ent_side side = ENT_SIDE_BASE;
    const ent_entity *entity = nullptr;
    if (!ent_datum_is_none(arguments) && !(entity = body_in(run, arguments, &side)))
        return nullptr;
    ent_world_set_sender(run->script->def.world, entity, side);
    return ent_script_done(run, true);
}
