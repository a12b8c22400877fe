/* What the files with the module's functions share. */
#ifndef ENT_SCRIPT_FUNCTIONS_H
#define ENT_SCRIPT_FUNCTIONS_H

#include "binding.h"

/* functions.c */

void *ent_script_give_bool(ent_run *run, bool truth);
void *ent_script_give_unsigned(ent_run *run, uint64_t number);
void *ent_script_give_entity(ent_run *run, ent_id id, const ent_entity_type *type);
/* The argument, if it is this world's and has one of the `roles`, a mask. */
const ent_proxy *ent_script_proxy_in(ent_run *run, const ent_datum *datum, unsigned roles,
                                     const char *what);
/* The live entity that an argument is, or is a component of. */
ent_entity *ent_script_entity_in(ent_run *run, const ent_datum *datum);
/* Adds the entity to a list or, given a component, each of its instances of that. */
bool ent_script_append_matches(ent_run *run, void *found, ent_proxy proxy,
                               const ent_component *component);

/* Where an entity is to be teleported. */
typedef struct ent_destination {
    ent_entity *entity;
    uint32_t space;
    bool has_position;
    ent_vec3 position;
} ent_destination;

/* `place` is two arguments: a space, and a position or none. */
bool ent_script_destination_in(ent_run *run, const ent_datum *holder, const ent_datum *place,
                               ent_destination *to);

/* cells.c */

ent_script_body ent_script_cancel_migration, ent_script_connect, ent_script_create_cell,
    ent_script_destroy_cell, ent_script_has_body, ent_script_is_ghost, ent_script_migrate,
    ent_script_process, ent_script_set_ghosts, ent_script_set_sender, ent_script_teleport_across;

/* calls.c */

/* Holds the function that waits for one reply or load. It then serves another, so that the language
 * keeps no more functions than have waited at once. */
typedef struct ent_hearer {
    ent_script *script;
    uint32_t function;
    struct ent_hearer *next_spare;
} ent_hearer;

ent_hearer *ent_hearer_take(ent_run *run, const ent_datum *function);
void ent_hearer_spare(ent_hearer *hearer);
/* Calls its function with the invocation's `data`, and makes it spare. */
void ent_hearer_run(ent_hearer *hearer, ent_invocation *invocation);
ent_script_body ent_script_answer, ent_script_reply, ent_script_ticket;

/* reloads.c */

ent_script_body ent_script_reload;

/* saves.c */

ent_script_body ent_script_store_add, ent_script_store_delete, ent_script_store_find,
    ent_script_store_list, ent_script_store_load, ent_script_store_load_by;

/* searches.c */

bool ent_script_float_in(ent_run *run, const ent_datum *datum, float *number);
bool ent_script_optional_float(ent_run *run, const ent_datum *datum, float *number);
bool ent_script_place_in(ent_run *run, const ent_datum *datum, float height, ent_viewpoint *place);
ent_entity **ent_script_reserve_found(ent_run *run, size_t count);
void *ent_script_give_found(ent_run *run, size_t count, const ent_component *component);
/* The same of its `listed`, in which one with no type stands for its id. */
void *ent_script_give_listed(ent_run *run, size_t count, const ent_component *component);
ent_script_body ent_script_nearest, ent_script_within, ent_script_within_box;

/* views.c */

ent_script_body ent_script_add_owned, ent_script_caller, ent_script_calling_witness,
    ent_script_hide, ent_script_join_group, ent_script_leave_group, ent_script_level,
    ent_script_list_owned, ent_script_look_from, ent_script_owned, ent_script_past,
    ent_script_remove_owned, ent_script_reset, ent_script_set_budget, ent_script_set_owned,
    ent_script_set_radius, ent_script_set_view, ent_script_set_viewpoint, ent_script_show,
    ent_script_witness, ent_script_world_tick;

#endif
