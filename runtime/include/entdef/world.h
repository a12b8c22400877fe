/* A world owns entities and ends each tick. It belongs to one thread at a time. */
#ifndef ENTDEF_WORLD_H
#define ENTDEF_WORLD_H

#include <entdef/entity.h>

ENT_BEGIN_DECLS

/* The caller's threads. `run` calls task(argument, i) for each i below `count`, on any threads,
 * and returns when all have. The bytes that a tick builds do not depend on `count`. */
typedef struct ent_workers {
    void (*run)(void *context, void (*task)(void *argument, uint32_t index), void *argument,
                uint32_t count);
    void *context;
    uint32_t count;
} ent_workers;

/* Only `schema` is required. */
typedef struct ent_world_def {
    const ent_schema *schema;
    ent_allocator allocator;
    ent_workers workers;
    ent_id first_id; /* new ids count up from here, or from 1 */
    /* Unless it is zero, the top 16 bits of every new id. Give each process of a game its own. */
    uint16_t process;
    uint32_t max_call_bytes; /* the most that calls waiting in the world may take: 16 MiB */
    float grid_size; /* the side of a square of the spatial grid; best near the view radius: 128 */
    bool no_simd;    /* use the portable loops, which give the same bytes, even where AVX2 runs */
    uint32_t reply_ticks; /* how long a caller waits for a reply before ENT_ERR_TIMEOUT: 1800 */
} ent_world_def;

/* NULL when out of memory, or when the schema is missing or of another ENT_TABLES_VERSION. */
ENT_API ent_world *ent_world_create(const ent_world_def *def);
/* Frees the world with its entities and witnesses. Whoever in it awaits a reply first hears
 * ENT_ERR_PEER. NULL is allowed. */
ENT_API void ent_world_destroy(ent_world *world);

/* Ends the tick: fires timers, delivers calls, builds every witness's bundles, then clears the
 * dirty masks. After ENT_ERR_MEMORY no change is lost, but a witness may have stopped: see
 * ent_witness_status. In a cluster, ENT_ERR_LIMIT says that the tick is done, and that calls have
 * been dropped for want of room. A base whose store has no lease does nothing, and gets ENT_ERR_IO
 * until the database is back in reach, or ENT_ERR_STATE once its entities have been taken. */
ENT_API ent_status ent_world_tick(ent_world *world);

ENT_API const ent_schema *ent_world_schema(const ent_world *world);
/* How many ticks have ended. */
ENT_API uint64_t ent_world_tick_count(const ent_world *world);

/* A new entity with its defaults and a new id, after its on_create hooks. NULL when out of memory,
 * or when the type is not of the world's schema. */
ENT_API ent_entity *ent_entity_create(ent_world *world, const ent_entity_type *type);
/* An entity with an id that it had before, such as one from a save, and that no new id will repeat.
 * It is left Creating, as by ent_entity_prepare. ENT_ERR_DUPLICATE when a live entity has the id.
 */
ENT_API ent_status ent_entity_restore(ent_world *world, const ent_entity_type *type, ent_id id,
                                      ent_entity **entity);
/* Runs the calls that wait for it and then its on_destroy hooks, after which the id stops
 * resolving. The handle stays readable until the tick ends, so keep ids, not handles, from one tick
 * to the next. NULL, or a second call in the same tick, does nothing and returns ENT_ERR_STATE. A
 * base whose cell is in another process stays Destroying until the cell has gone and sent its last
 * values. */
ENT_API ent_status ent_entity_destroy(ent_entity *entity);
ENT_API bool ent_entity_is_alive(const ent_entity *entity);

/* The id that the next new entity gets; and a way to raise it past ids that were given out earlier,
 * which ignores those of another process. */
ENT_API ent_id ent_world_next_id(const ent_world *world);
ENT_API void ent_world_skip_ids(ent_world *world, ent_id next_id);

/* Entities see each other only within one space. A space is any number, and all start in zero.
 * In a cluster, an entity with neither a cell nor a ghost in this world is in ENT_NO_SPACE. */
#define ENT_NO_SPACE UINT32_MAX
ENT_API ent_status ent_entity_set_space(ent_entity *entity, uint32_t space);
ENT_API uint32_t ent_entity_space(const ent_entity *entity);

/* The live entity with that id, or NULL. */
ENT_API ent_entity *ent_world_find(const ent_world *world, ent_id id);
ENT_API size_t ent_world_entity_count(const ent_world *world);
/* The live entity after `previous`, or the first when that is NULL; NULL at the end. With a `type`,
 * only entities of it and its children; others cost no time. Destroying entities on the way is
 * safe. So is creating them, but the loop may or may not come to the new ones. */
ENT_API ent_entity *ent_world_next(const ent_world *world, const ent_entity_type *type,
                                   const ent_entity *previous);

/* The entities created, written or destroyed since the last tick, each once. The array holds until
 * the next entity is created. */
ENT_API ent_entity *const *ent_world_changes(const ent_world *world, size_t *count);

/* Hears of each tick's changes, as storage does. The caller owns it, and keeps it alive and in
 * place while it listens. */
typedef struct ent_listener {
    /* Called in the tick, after the bundles are built and while the masks are still set. It must
     * not write to entities. On failure the changes stay, and every listener hears them again. */
    ent_status (*on_tick)(void *context, ent_entity *const *changes, size_t count);
    void *context;
    struct ent_listener *next; /* the world's */
} ent_listener;

ENT_API void ent_world_listen(ent_world *world, ent_listener *listener);
ENT_API void ent_world_unlisten(ent_world *world, ent_listener *listener);

/* Bytes held from the allocator. */
typedef struct ent_memory_use {
    size_t bytes;
    size_t peak_bytes;
} ent_memory_use;

typedef struct ent_world_memory {
    ent_memory_use entities; /* blocks, and the tables that find them */
    ent_memory_use values;   /* text, bytes, lists and maps */
    ent_memory_use sync;     /* the grid, and what a tick encodes */
    ent_memory_use witnesses;
} ent_world_memory;

ENT_API ent_world_memory ent_world_memory_use(const ent_world *world);

ENT_END_DECLS

#endif
