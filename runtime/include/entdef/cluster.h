/* Joins the worlds of several processes: an entity's base stays where it was made, while its cell
 * may live in another process, migrate, and have ghosts in more. Link libentdef-cluster.
 *
 * A cluster does no I/O. It belongs to its world's thread, works inside ent_world_tick, and is
 * freed with the world. docs/cluster.md has the protocol, and what is lost when a process dies. */
#ifndef ENTDEF_CLUSTER_H
#define ENTDEF_CLUSTER_H

#include <entdef/lifecycle.h>

ENT_BEGIN_DECLS

#define ENT_CLUSTER_MIN_PACKET_BYTES 128

typedef struct ent_cluster ent_cluster;

typedef void ent_outcome_hook(void *context, ent_entity *entity, ent_status why);

/* `world` and `started_us` are required. Hooks may be NULL, and have the freedom of any hook. */
typedef struct ent_cluster_def {
    ent_world *world; /* a server's, with a `process` number that no other running world has */
    /* When this run began, by a clock that does not go back between runs: microseconds since 1970.
     * It tells a restarted process from its former self, and starts its ids above that one's. */
    uint64_t started_us;
    uint32_t timeout_ticks; /* of silence, after which a process counts as dead: 100 */
    /* With this much waiting on a link, calls that need it get ENT_ERR_FULL: 64 MiB. A quarter of
     * it bounds the calls that wait for cells, and likewise the calls to all that are kept. */
    uint32_t max_queued_bytes;

    /* The process that has the base of an entity which this world does not hold, or zero to drop
     * the call. It must not use the world. By default it is the process that made the id; or where
     * bases share a database, whichever of them says that it has the entity. */
    uint16_t (*find_base)(void *context, ent_id id);

    /* A cell's stay in a process starts with on_create or on_arrive, and ends with on_destroy or
     * on_depart, in which it is read-only. */
    ent_hook *on_arrive, *on_depart;
    ent_outcome_hook *on_stay; /* a migration failed, and the cell is Active here again */
    /* The entity starts or stops being a ghost, which includes a cell that leaves or arrives. */
    ent_hook *on_ghost_create, *on_ghost_destroy;
    /* On the base, which is whole again with the cell's last @persistent values. `why` is ENT_OK
     * after ent_entity_destroy_cell. Anything else says that the cell was lost: create another. */
    ent_outcome_hook *on_cell_gone;
    /* ENT_ERR_TIMEOUT for silence; ENT_ERR_PEER when it restarted or gave this process up; or
     * ENT_ERR_MEMORY, ENT_ERR_LIMIT, ENT_ERR_MALFORMED or ENT_ERR_TRUNCATED. */
    void (*on_link_lost)(void *context, uint16_t process, ent_status why);
    void *context;

    /* With this much unacknowledged on a link, its views and copies merge their changes, and new
     * cells wait. Views send no more than this in a tick: an eighth of `max_queued_bytes`. */
    uint32_t backlog_bytes;
} ent_cluster_def;

/* NULL when out of memory, when the def breaks a rule above, or when the world has a cluster. */
ENT_API ent_cluster *ent_cluster_create(const ent_cluster_def *def);
/* Its world's ent_world_def.process. */
ENT_API uint16_t ent_cluster_process(const ent_cluster *cluster);

/* ---- Packets ----
 * The transport may lose, repeat, delay and reorder them, but must keep their boundaries. */

/* Writes the next packet into `bytes`, sets `*process` to where it goes, and returns its size. Call
 * it until that is zero, after each tick and each batch of received packets. `capacity` may differ
 * from call to call; below ENT_CLUSTER_MIN_PACKET_BYTES, every packet waits. */
ENT_API size_t ent_cluster_next_packet(ent_cluster *cluster, void *bytes, size_t capacity,
                                       uint16_t *process);
/* Reads one packet, and runs the hooks that follow from it. A late or repeated one is ENT_OK.
 * One from another version or schema changes nothing: ENT_ERR_VERSION, ENT_ERR_INCOMPATIBLE.
 * Bad content, or no memory for it, loses the link. Inside a tick or a hook, any packet, even an
 * empty one, is ENT_ERR_STATE. */
ENT_API ent_status ent_cluster_receive(ent_cluster *cluster, const void *bytes, size_t size);

/* Whether that process answers; if not, starts asking. Links also open on first use. */
ENT_API bool ent_cluster_connect(ent_cluster *cluster, uint16_t process);

typedef struct ent_cluster_stats {
    uint64_t bytes, resent_bytes; /* handed out so far; and of those, the repeats */
    uint64_t queued_bytes; /* not yet acknowledged, and 8 for each entity that is held back */
    uint64_t arrivals;     /* migrations that ended here */
    /* For an entity that was not where they were sent, for want of memory or room, or with a link.
     * A server's reliable one goes back to its sender, and a client's stops its witness. */
    uint64_t dropped_calls;
} ent_cluster_stats;

ENT_API ent_cluster_stats ent_cluster_get_stats(const ent_cluster *cluster);

/* ---- Cells ----
 * A process is named by its ent_world_def.process. Given this world's own, these work without a
 * cluster too. They return ENT_ERR_ARGUMENT for any other if there is none, ENT_ERR_READ_ONLY where
 * the body that they need is not here, and ENT_ERR_STATE in a state that does not allow them. */

/* On a base that is whole: makes its cell in `process`, from the present values and space. The
 * on_create hooks run there too, and its client's view goes with it. Timers stay with the base. */
ENT_API ent_status ent_entity_create_cell(ent_entity *entity, uint16_t process);
/* On a base, in a cluster: ends the cell wherever it is. on_cell_gone follows. */
ENT_API ent_status ent_entity_destroy_cell(ent_entity *entity);

/* On an Active cell: starts moving it, with its timers, ghosts and client's view. It is Migrating
 * and read-only from now until on_depart or on_stay. A ghost stays behind. */
ENT_API ent_status ent_entity_migrate(ent_entity *entity, uint16_t process);
/* The same, to a place as for ent_entity_teleport. Its ghosts go. */
ENT_API ent_status ent_entity_teleport_across(ent_entity *entity, uint16_t process, uint32_t space,
                                              const ent_vec3 *position);
/* Keeps a cell that has not yet departed, and runs no hook. */
ENT_API ent_status ent_entity_cancel_migration(ent_entity *entity);

/* On a cell: replaces the list of processes that hold a ghost of it. This one is ignored. The same
 * list again costs a look-up, so call it whenever the entity has moved. */
ENT_API ent_status ent_entity_set_ghosts(ent_entity *entity, const uint16_t *processes,
                                         size_t count);
ENT_API bool ent_entity_is_ghost(const ent_entity *entity);

/* Where the base or the cell is, as far as this world knows; zero when it does not. */
ENT_API uint16_t ent_entity_process(const ent_entity *entity, ent_side side);

ENT_END_DECLS

#endif
