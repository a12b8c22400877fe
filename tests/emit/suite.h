/* What the tests of generated code share. Four schemas are linked into the one program. */
#ifndef EMIT_SUITE_H
#define EMIT_SUITE_H

#include "check_main.h"
#include "kinds.h"

typedef struct fixture {
    ent_world *world;
    kinds_thing *thing;
} fixture;

/* A world with one Thing, after a tick. */
fixture fixture_create();

/* The write succeeds and marks that bit alone; the tick then ends. */
#define ASSERT_MARKS(entity, bit, write)        \
    do {                                        \
        ck_assert_int_eq(write, ENT_OK);        \
        ck_assert(ends_tick_with(entity, bit)); \
    } while (0)

/* The write returns that status and marks nothing. */
#define ASSERT_CLEAN(entity, status, write)        \
    do {                                           \
        ck_assert_int_eq(write, status);           \
        ck_assert(ends_tick_with(entity, NO_BIT)); \
    } while (0)

#define NO_BIT UINT32_MAX
bool ends_tick_with(const void *entity, uint32_t bit);

TCase *accessors_case();
TCase *calls_case();
TCase *edits_case();
TCase *tables_case();

#endif
