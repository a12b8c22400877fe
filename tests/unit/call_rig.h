/* What the tests of calls share: a schema, and a record of the calls that a handler has had. */
#ifndef CALL_RIG_H
#define CALL_RIG_H

#include "rig.h"

/* Every method's first argument is a u32 `n`, and some have a text after it. */
extern const char call_schema[];

typedef struct heard {
    ent_id id;
    const char *method;
    uint32_t n;
    size_t text_size;
    double hp; /* as the handler found it */
    ent_witness *witness;
} heard;

typedef struct ear {
    rig *game;
    VEC(heard) calls;
    void (*then)(struct ear *self, const ent_call *call);
} ear;

/* These hear every call. */
ear *ear_on_server(rig *game);
ear *ear_on_client(client *peer);
/* Checks and forgets what it has heard, such as "tell(1) shout(2)". */
void ear_expect(ear *self, const char *calls);

/* `text` may be NULL. */
ent_status call_with(const ent_entity *entity, const char *method, ent_reach reach, uint32_t n,
                     const char *text);
#define CALL(entity, method, n) call_with(entity, method, ENT_REACH_ONE, n, nullptr)
#define CALL_ALL(entity, method, n) call_with(entity, method, ENT_REACH_ALL, n, nullptr)

/* A client that owns a new Hero at the origin, and has it. */
client *join_as_hero(rig *game, ent_witness_def def, const char *schema_text);
/* Hands the server what the client has to say, and returns the first status that is not ENT_OK. */
ent_status client_speak(client *peer);

#endif
