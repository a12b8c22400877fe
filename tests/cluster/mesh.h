/* Several processes of one game in one program, on a network that a test can slow, break and cut.
 * Whatever goes wrong here fails the test. */
#ifndef MESH_H
#define MESH_H

#include <entdef/cluster.h>

#include "rig.h"

#define REQUIRE(condition)            \
    do {                              \
        if (!(condition))             \
            ck_abort_msg(#condition); \
    } while (0)

/* Every method has one argument, `n`. */
extern const char mesh_schema[];

enum {
    BASE = 1,
    WEST,
    EAST,
    NORTH,
    TIMEOUT_TICKS = 40
};
#define PROCESS_END ((uint16_t)5)

typedef struct node {
    struct mesh *mesh;
    uint16_t process;
    ent_world *world; /* NULL while it is dead */
    ent_cluster *cluster;
    bool is_paused; /* it neither ticks nor reads, and its packets wait */
    bool has_crashed;
    bool is_stalled; /* it reads, and does not tick */
} node;

typedef struct flying {
    uint8_t *bytes;
    size_t size;
    uint64_t due;
    uint16_t from, to; /* for a player's: zero, and its lane */
} flying;

typedef struct flights {
    flying *items;
    size_t count, capacity;
} flights;

/* A client, connected to the base. */
typedef struct player {
    struct mesh *mesh;
    ent_witness *witness;
    ent_replica *replica;
    ent_id id;
    flights down, up;
    int enters, leaves;
    bool is_deaf; /* its packets are left in the witness */
    bool is_mute; /* and those that it sends, in the replica */
} player;

typedef struct mesh {
    rig *rig;
    node nodes[PROCESS_END];
    VEC(player *) players;
    flights flights;
    uint64_t tick, random, clock;
    uint32_t most_delay_ticks, loss_percent, repeat_percent;
    bool is_cut[PROCESS_END][PROCESS_END];  /* by sender and receiver: packets are lost */
    bool is_held[PROCESS_END][PROCESS_END]; /* or wait */
    uint32_t fatal_number; /* unless zero, a call with it crashes its process, which starts again */
    int crashes;
    bool expects_failures;
    int failures; /* of ticks and packets, while they are expected */
    ent_status last_failure;
    ent_cluster_def def; /* for processes that start from now on */
    void (*on_start)(node *started);
    void (*on_packet)(struct mesh *self, flying *packet);
    void *user;
    bool is_quiet;
    char story[4096];
    size_t max_packet_bytes; /* between processes; or zero, for all of `packet` */
    uint8_t packet[60000];
} mesh;

/* With no process running; and with all of them. */
mesh *mesh_create(uint64_t seed);
mesh *mesh_start();
mesh *mesh_start_limited(uint64_t seed, uint32_t max_queued_bytes);
/* On another schema, whose first entity is the hero. */
mesh *mesh_start_on(const char *schema);
/* Also checks that every byte went back to the allocator. */
void mesh_stop(mesh *self);

void mesh_boot(mesh *self, uint16_t process);
void mesh_kill(mesh *self, uint16_t process);
/* For more seeds than usual, ENTDEF_SEED=N adds N to each. */
uint64_t mesh_seed(int round);
uint32_t mesh_roll(mesh *self, uint32_t sides);

/* Ticks every process, and moves every packet that is due, that many times. */
void mesh_play(mesh *self, int ticks);
/* Checks and clears what hooks and handlers have said, such as "2:arrive 2:order(7)". */
#define mesh_expect(self, expected) ck_assert_str_eq(mesh_take_story(self), expected)
const char *mesh_take_story(mesh *self);

/* A Hero on the base, with its cell in `process`. */
ent_id mesh_hero(mesh *self, uint16_t process);
/* What a process has of it, or NULL. */
ent_entity *mesh_find(const mesh *self, uint16_t process, ent_id id);
/* The one process that may write its cell, or zero. */
uint16_t mesh_writer(const mesh *self, ent_id id);
ent_status mesh_ghosts(ent_entity *entity, uint16_t first, uint16_t second);

/* A client that owns the entity. */
player *mesh_connect(mesh *self, ent_id id, ent_witness_def def, const char *schema_text);
/* Destroys its witness and its replica, and forgets the packets between them. */
void player_hang_up(player *self);
/* Keeps the calls that it gets out of the story. */
void player_ignore_calls(player *self);
ent_entity *player_copy(const player *self, ent_id id);

/* The side is the method's own. */
ent_status call_one(const ent_entity *entity, const char *method, uint32_t n);
ent_status call_all(const ent_entity *entity, const char *method, uint32_t n);
ent_status call_id(ent_world *world, ent_id id, const char *method, uint32_t n);
/* Whether every property with one of these flags is the same in both, matched by name. */
bool same_values(const ent_entity *real, const ent_entity *copy, uint16_t flags);

#endif
