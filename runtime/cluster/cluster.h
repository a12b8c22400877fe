/* The inside of a cluster.
 *
 * Every entity that has anything to do with another process has a resident here. Its base never
 * moves. The base alone says where the cell is, and all calls to a cell from other processes pass
 * through it, which is what keeps them in order across a migration. */
#ifndef ENT_CLUSTER_H
#define ENT_CLUSTER_H

#include <entdef/cluster.h>

#include "base/sort.h"
#include "link.h"
#include "message.h"
#include "value/patch.h"
#include "world/lifecycle.h"

/* What this process has of a cell. */
typedef enum ent_role {
    ENT_ROLE_NONE,
    ENT_ROLE_GHOST,
    ENT_ROLE_REAL,
    ENT_ROLE_LEAVING /* still the real one, but read-only */
} ent_role;

/* Names one attempt to migrate. */
typedef struct ent_ticket {
    uint64_t number;
    uint16_t source;
} ent_ticket;

typedef struct ent_journey {
    ent_ticket ticket;
    uint16_t target;
    bool is_offered, is_creation, is_teleport, has_position;
    uint32_t space;
    ent_vec3 position;
    uint64_t deadline;
} ent_journey;

/* One entity's calls that wait. Those of its client have a limit of their own. */
typedef struct ent_held {
    ent_call_queue calls;
    uint32_t client_bytes;
} ent_held;

typedef ENT_ARRAY(uint16_t) ent_processes;

/* What the base knows of its cell. */
typedef struct ent_placement {
    uint16_t process; /* zero from when it is known to be gone until `gone_tick` */
    bool is_offered;  /* it is being created, and is not yet active */
    bool is_recalled, is_gone, was_destroyed;
    ent_status why_gone;
    uint32_t space;
    uint32_t open_questions; /* each is answered by a commit or a stay */
    uint64_t epoch;
    uint64_t gone_tick;
    ent_held held; /* until it is known where to send them */
} ent_placement;

typedef struct ent_resident {
    ent_id id;
    ent_entity *entity; /* it may have been destroyed, until the end of that tick */
    uint32_t index;     /* in ent_cluster.residents */
    uint16_t home;      /* the base's process; zero once that is lost */
    uint16_t source;    /* a ghost's */
    uint8_t role;       /* ent_role */
    bool is_arriving;   /* it holds an offered cell, whatever its role */
    bool is_recalled;   /* the cell is to end once this tick's calls have run */
    bool has_yielded;   /* it did, before the game could destroy it */
    bool is_watched;
    uint64_t epoch;
    uint64_t life;               /* the epoch in which the cell was created */
    uint64_t ghost_deadline;     /* by which its new source must speak; or zero */
    ent_processes haunts;        /* those that have its ghosts */
    ent_processes former_haunts; /* and that had them when it last left this process */

    ent_journey journey;
    ent_held held;               /* until the journey ends */
    ENT_ARRAY(ent_timer) timers; /* of an arrival */
    ent_placement cell;          /* at home */

    uint32_t sent_space;
    uint64_t flushed_call_count; /* the world's, at the last flush */
    bool has_history;            /* so containers go as patches from the last flush */

    uint32_t call_number;        /* of its last call to all who see it */
    uint32_t ticked_call_number; /* that, as `call_tick` began */
    uint64_t call_tick;
    /* Places in the log, from one. Any of its calls before the first are of an earlier life, or
     * have been replaced by an offer's. */
    uint64_t first_logged, last_logged;
    uint32_t forgotten_call;  /* the last that the log had no room to keep, */
    uint64_t forgotten_until; /* and the tick by which it would have gone anyway */

    struct ent_tie *stand_in;
} ent_resident;

struct ent_cluster {
    ent_cluster_hooks hooks; /* first, for the world */
    ent_listener listener;
    ent_cluster_def def;
    ent_world *world;
    uint16_t process;
    uint64_t fingerprint;
    uint64_t serial; /* the last session, epoch, ticket or view; they count from `started_us` */
    ent_status drop_status; /* for the next tick to return */
    size_t held_bytes;      /* of all calls that wait, but for clients' */

    ENT_ARRAY(ent_link *) links; /* the first leads back to this process */
    ent_table link_by_process;
    uint32_t next_link;
    ent_scribe out;      /* the message that is being written */
    ent_patches patches; /* of the one that is being read */

    ENT_ARRAY(ent_resident *) residents;
    ent_table resident_by_id;
    ENT_ARRAY(ent_id) watched; /* with room for every resident: those with a deadline */

    ent_call_queue log; /* recent calls to all who see a resident */
    uint64_t log_start;
    ENT_ARRAY(uint64_t) keys, sorted;

    ENT_ARRAY(struct ent_tie *) ties;
    ent_table gate_by_view;

    ent_cluster_stats stats;
    ent_heap heap;
};

typedef void ent_note_handler(ent_cluster *cluster, ent_message *message);

static inline uint64_t ent_cluster_now(const ent_cluster *cluster)
{
    return cluster->world->tick_count;
}

/* The most for held calls, and likewise for the log. An activation has two processes' held calls,
 * and an offer some of the log, and each must fit on a link. */
static inline size_t ent_cluster_call_room(const ent_cluster *cluster)
{
    return cluster->def.max_queued_bytes / 4;
}

static inline bool ent_is_home(const ent_cluster *cluster, const ent_resident *resident)
{
    return resident->home == cluster->process;
}

static inline bool ent_has_cell(const ent_resident *resident)
{
    return resident->role >= ENT_ROLE_REAL;
}

/* The calls to all of an earlier cell are nothing to this one. */
static inline void ent_resident_begin_life(ent_resident *resident, uint64_t life)
{
    resident->life = life;
    resident->call_tick = resident->last_logged = resident->forgotten_until = 0;
}

/* For the numbers of calls, which wrap. */
static inline bool ent_is_after(uint32_t number, uint32_t other)
{
    return number - other - 1 < INT32_MAX;
}

/* cluster.c */

/* Made on first use; NULL when out of memory. */
ent_link *ent_link_to(ent_cluster *cluster, uint16_t process);
/* Starts `cluster->out`, and sends a copy of it. Nothing goes to process zero. A message that
 * cannot be sent loses its link. */
ent_scribe *ent_begin(ent_cluster *cluster, ent_note kind, ent_id id, uint64_t epoch);
void ent_send(ent_cluster *cluster, uint16_t process);
/* Both, for a message with nothing more. */
void ent_tell(ent_cluster *cluster, uint16_t process, ent_note kind, ent_id id, uint64_t epoch);
void ent_run_hook(ent_cluster *cluster, ent_hook *hook, ent_entity *entity);
void ent_run_outcome(ent_cluster *cluster, ent_outcome_hook *hook, ent_entity *entity,
                     ent_status why);

/* resident.c */

/* With its entity dead or alive; and only if it is alive. */
ent_resident *ent_resident_find(const ent_cluster *cluster, ent_id id);
ent_resident *ent_resident_live(const ent_cluster *cluster, ent_id id);
/* A live entity's, or NULL. */
ent_resident *ent_resident_peek(const ent_entity *entity);
/* The resident that the message is for, if its sender is the base, the cell or the ghost's source,
 * in the present epoch. */
ent_resident *ent_resident_for_base(const ent_cluster *cluster, const ent_message *message);
ent_resident *ent_resident_for_cell(const ent_cluster *cluster, const ent_message *message);
ent_resident *ent_resident_for_source(const ent_cluster *cluster, const ent_message *message);
/* The checks of a public function that needs that body, and may name `process`. Gives the entity's
 * resident, made on first use; or NULL with ENT_OK when `process` is this one. */
ent_status ent_resident_prepare(ent_entity *entity, ent_side side, uint16_t process,
                                ent_resident **resident);
ent_resident *ent_resident_of(ent_cluster *cluster, ent_entity *entity);
/* A new entity of another process's, with no role. The id must be free. */
ent_resident *ent_resident_admit(ent_cluster *cluster, const ent_entity_type *type, ent_id id,
                                 uint16_t home);
/* Also makes the entity writable or not. One with no role leaves its space. */
void ent_resident_set_role(ent_cluster *cluster, ent_resident *resident, ent_role role);
void ent_resident_watch(ent_cluster *cluster, ent_resident *resident);
/* Removes it with its entity, if it is neither base, cell, ghost nor arrival. */
void ent_resident_tidy(ent_cluster *cluster, ent_resident *resident);
/* Tells other processes that its entity has been destroyed, and frees it. */
void ent_resident_finish(ent_cluster *cluster, ent_resident *resident);
void ent_resident_free(ent_cluster *cluster, ent_resident *resident);

/* fields.c */

/* Sets of properties. */
typedef enum ent_subset {
    ENT_SUBSET_CELL, /* all of it */
    ENT_SUBSET_GHOSTS,
    ENT_SUBSET_FOR_BASE, /* the cell's that are saved */
    ENT_SUBSET_FOR_CELL, /* the base's that the owner sees */
    /* For reading ENT_SUBSET_FOR_BASE where a ghost of the cell has just had the same patches. */
    ENT_SUBSET_FOR_GHOSTED_BASE
} ent_subset;

/* Sends what has been written in this tick to those who keep copies. Whole values may be sent only
 * just after it, since the next changes are told from these. */
void ent_flush(ent_cluster *cluster, ent_resident *resident);
/* For just after a flush: containers go as patches from now on, or until they are forgotten. */
void ent_remember_flushes(ent_resident *resident);
void ent_forget_flushes(ent_resident *resident);
void ent_put_fields(ent_scribe *out, const ent_entity *entity, ent_subset subset);
/* Stores all or none, whoever may write them, and marks those that differ. */
bool ent_read_fields(ent_reader *in, ent_entity *entity, ent_subset subset);
/* Gives all that a ghost does not have its default. */
void ent_keep_ghosted_fields(ent_entity *entity);

/* routing.c */

void ent_route(ent_cluster_hooks *hooks, ent_queued_call letter, const uint8_t *arguments);
/* Counts a call that goes no further, unless `why` is ENT_OK. Its caller cannot be told any more,
 * so if it was for want of room, that stops the call's one client, or else fails the next tick. */
void ent_drop_call(ent_cluster *cluster, const ent_queued_call *letter, ent_status why);
/* Empties it; and does so into `cluster->out`. */
void ent_forget_held(ent_cluster *cluster, ent_held *held);
void ent_put_held(ent_cluster *cluster, ent_held *held);
/* Runs each held call here, or routes it, as its body's place now asks. */
void ent_release_calls(ent_cluster *cluster, ent_held *held);
/* Reads a call and checks it against the schema. Returns its arguments, or NULL. */
const uint8_t *ent_read_call(ent_cluster *cluster, ent_message *message, ent_queued_call *letter);
/* Takes the calls that make up the rest of a message. */
void ent_accept_calls(ent_cluster *cluster, ent_message *message);
ent_note_handler ent_on_call, ent_on_cell_call;

/* broadcast.c */

ent_status ent_broadcast(ent_cluster_hooks *hooks, ent_entity *entity, ent_queued_call letter,
                         const uint8_t *arguments);
/* The number of the last that this world's witnesses have been through a tick with. */
uint32_t ent_ticked_call_number(const ent_cluster *cluster, const ent_resident *resident);
/* Whether one that came after that number has been pushed out of the log before its time. */
bool ent_has_forgotten(const ent_cluster *cluster, const ent_resident *resident, uint32_t after);
/* Zero for none. */
void ent_note_forgotten(const ent_cluster *cluster, ent_resident *resident, uint32_t number);
/* Adds to `cluster->keys` the kept calls that came after that number. Once sorted, ent_logged gives
 * them in the order that they were made. False when out of memory. */
bool ent_find_logged(ent_cluster *cluster, const ent_resident *resident, uint32_t after);
bool ent_sort_logged(ent_cluster *cluster);
const ent_queued_call *ent_logged(const ent_cluster *cluster, uint32_t nth);
/* A cell's kept calls travel in its offer, and go again to its ghosts on arrival. */
void ent_put_log(ent_cluster *cluster, const ent_resident *resident);
void ent_read_log(ent_cluster *cluster, ent_message *message, ent_resident *resident);
void ent_resend_log(ent_cluster *cluster, const ent_resident *resident);
void ent_trim_log(ent_cluster *cluster);
ent_note_handler ent_on_ghost_call;

/* ghost.c */

/* Sends `cluster->out` to each process that has a ghost. */
void ent_send_to_haunts(ent_cluster *cluster, const ent_resident *resident);
/* What a ghost or an offer starts with. */
void ent_put_identity(ent_cluster *cluster, const ent_resident *resident);
/* Reads that, and gives a resident that is not the real cell to hold it, in the message's epoch.
 * NULL when the message is from the past or the id is taken, as after a failure. */
ent_resident *ent_read_identity(ent_cluster *cluster, ent_message *message, bool is_offer);
void ent_announce_to_haunts(ent_cluster *cluster, ent_resident *resident);
/* These end its ghosts, or have them await another source. */
void ent_end_haunts(ent_cluster *cluster, ent_resident *resident);
void ent_pass_haunts(ent_cluster *cluster, ent_resident *resident);
void ent_forget_haunt(ent_resident *resident, uint16_t process);
/* If it is a ghost, it stops being one. Tidy it afterwards. */
void ent_ghost_end(ent_cluster *cluster, ent_resident *resident);
void ent_ghost_await_source(ent_cluster *cluster, ent_resident *resident);
/* If it awaits one, it ends, with the other ghosts that its cell left. Tidy it afterwards. */
void ent_ghost_stop_waiting(ent_cluster *cluster, ent_resident *resident);
ent_note_handler ent_on_ghost, ent_on_ghost_state, ent_on_ghost_passed, ent_on_ghost_end;

/* placement.c: the base's side of its cell. */

void ent_placement_recall(ent_cluster *cluster, ent_resident *resident);
/* The cell has gone. The base is whole again in the first tick from `tick` on. */
void ent_placement_end(ent_cluster *cluster, ent_resident *resident, ent_status why, uint64_t tick);
void ent_placement_restore(ent_cluster *cluster, ent_resident *resident);
ent_note_handler ent_on_cell_state, ent_on_gone, ent_on_ready, ent_on_commit, ent_on_stay;

/* cell.c: the cell's side of its base. */

void ent_cell_report_end(ent_cluster *cluster, ent_resident *resident);
void ent_cell_refuse(ent_cluster *cluster, const ent_message *message);
/* Destroys a cell that its base no longer counts as its own. */
void ent_cell_abandon(ent_cluster *cluster, ent_resident *resident);
ent_note_handler ent_on_base_state, ent_on_recall;

/* departure.c and arrival.c: the two ends of a migration. */

void ent_put_ticket(ent_scribe *out, ent_ticket ticket);
ent_ticket ent_read_ticket(ent_reader *in);
bool ent_has_ticket(const ent_resident *resident, ent_ticket ticket);
void ent_cancel(ent_cluster *cluster, uint16_t process, ent_id id, ent_ticket ticket);
void ent_send_offer(ent_cluster *cluster, ent_resident *resident);
/* If it is leaving, it stays. ENT_OK runs no hook. */
void ent_departure_give_up(ent_cluster *cluster, ent_resident *resident, ent_status why);
/* If it is arriving, it no longer is. Tidy it afterwards. */
void ent_arrival_drop(ent_cluster *cluster, ent_resident *resident);
ent_note_handler ent_on_offer, ent_on_prepared, ent_on_activate, ent_on_cancel;

/* loss.c */

/* `has_let_go` says that the peer is known to have dropped its side too. */
void ent_lose_link(ent_cluster *cluster, ent_link *link, ent_status why, bool has_let_go);
/* Gives up the links that have failed or fallen silent. */
void ent_check_links(ent_cluster *cluster);
/* Acts on the residents whose time has come. */
void ent_check_deadlines(ent_cluster *cluster);

#endif
